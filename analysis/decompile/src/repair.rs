//! Makes the checker accept what Resource Manager accepts.
//!
//! Templates are untyped and take names in any case. Where the checker objects to a name that differs only in case, the
//! name is respelt. Where it objects to a type, the value goes into `any(...)`, which compiles to the value itself. So
//! neither changes what is deployed. An error that is left is one that only another form of the declaration can cure.

use std::path::Path;

use rustc_hash::FxHashSet;
use tricep_analysis::db::Database;
use tricep_analysis::edit::{TextEdit, apply};
use tricep_analysis::files::File;
use tricep_analysis::finding::{Finding, FixHint};
use tricep_analysis::hir::{parse, syntax_errors};
use tricep_codes::{self as codes, Code, Severity};
use tricep_compiler::diagnostics::compiler_findings;
use tricep_compiler::lints::{NESTED_TEMPLATE_SCOPING, forced_findings};
use tricep_syntax::{SyntaxKind, SyntaxNode, TextRange, TextSize, quote};

/// One error can hide another. Real templates need three rounds at most.
const MAX_ROUNDS: usize = 10;

/// Errors about a value as a whole, and not about its operands.
const WRONG_VALUE: [Code; 13] = [
    codes::TYPE_MISMATCH,
    codes::ITEM_TYPE_MISMATCH,
    codes::PROPERTY_TYPE_MISMATCH,
    codes::CONDITION_NOT_BOOLEAN,
    codes::ARGUMENT_TYPE_MISMATCH,
    codes::MISSPELT_VALUE,
    codes::LOOP_OVER_NON_ARRAY,
    codes::VALUE_TOO_LARGE,
    codes::VALUE_TOO_SMALL,
    codes::VALUE_TOO_LONG,
    codes::VALUE_TOO_SHORT,
    codes::INVALID_SPREAD,
    codes::SPREAD_ITEM_MISMATCH,
];
/// Errors about the members of an object.
const WRONG_MEMBERS: [Code; 4] = [
    codes::MISSING_PROPERTY,
    codes::UNKNOWN_PROPERTY,
    codes::MISSPELT_PROPERTY,
    codes::MISSING_DISCRIMINATOR,
];
const WRONG_OPERANDS: [Code; 17] = [
    codes::INVALID_OPERAND,
    codes::INVALID_OPERANDS,
    codes::NO_MATCHING_OVERLOAD,
    codes::INVALID_INDEX_TYPE,
    codes::NO_SUCH_PROPERTY,
    codes::NO_SUCH_PROPERTY_AMONG_OTHERS,
    codes::PROPERTY_OF_NON_OBJECT,
    codes::ARRAY_INDEX_NOT_INTEGER,
    codes::OBJECT_INDEX_NOT_STRING,
    codes::NOT_INDEXABLE,
    codes::WRITE_ONLY_PROPERTY,
    codes::MISSPELT_PROPERTY_READ,
    codes::NOT_FLATTENABLE,
    codes::INDEX_OUT_OF_BOUNDS,
    codes::NEGATIVE_INDEX,
    codes::FROM_END_OF_NON_ARRAY,
    codes::FROM_END_NOT_INTEGER,
];

/// An error that no repair cures.
pub(crate) struct Remaining {
    /// Among the file's declarations.
    pub(crate) declaration: usize,
    /// `None` for a syntax error.
    pub(crate) code: Option<Code>,
    pub(crate) message: String,
}

/// Leaves the repaired text in the file at `path`.
pub(crate) fn repair(db: &mut Database, path: &Path, mut text: String) -> (File, Vec<Remaining>) {
    let mut round = 0;
    loop {
        let file = File::edit(db, path, text.as_str().into());
        let root = parse(db, file).syntax();
        let (mut edits, mut loosened, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        errors.extend(
            syntax_errors(db, file)
                .iter()
                .map(|it| (it.range, None, it.message.clone())),
        );
        let is_parsed = errors.is_empty();
        // A type can make the file `languageVersion` 2.0, where a nested template no longer sees the outer names.
        let scoping: Vec<Finding<'_>> = forced_findings(db, file, &NESTED_TEMPLATE_SCOPING);
        for finding in compiler_findings(db, file)
            .chain(&scoping)
            .filter(|_| is_parsed)
        {
            let range = finding.place.range(db);
            // A build downloads the extension that is missing.
            let is_error = finding.severity == Severity::Error
                && ![codes::NOT_RESTORED, codes::RESTORE_FAILED].contains(&finding.code);
            if let Some(spelt) = respelt(finding, &text[range]) {
                edits.push(TextEdit::replace(file, range, spelt));
            } else if is_error {
                loosened.extend(to_loosen(finding.code, &root, range));
            }
            if is_error {
                let message = format!("{} ({})", finding.message, finding.code);
                errors.push((range, Some(finding.code), message));
            }
        }
        round += 1;
        if edits.is_empty() && loosened.is_empty() || round == MAX_ROUNDS {
            errors.sort_by_key(|it| it.0.start());
            let remaining = errors.into_iter().map(|(range, code, message)| Remaining {
                declaration: declaration_at(&root, range.start()),
                code,
                message,
            });
            return (file, remaining.collect());
        }
        let hides_any = tricep_analysis::hir::declarations(db, file)
            .iter()
            .any(|it| it.name(db) == "any");
        let opening: &str = if hides_any { "sys.any(" } else { "any(" };
        let mut seen: FxHashSet<TextRange> = FxHashSet::default();
        edits.retain(|it| seen.insert(it.range));
        seen.clear();
        for range in loosened.into_iter().filter(|it| seen.insert(*it)) {
            edits.push(TextEdit::insert(file, range.start(), opening));
            edits.push(TextEdit::insert(file, range.end(), ")"));
        }
        text = apply(db, file, &edits);
    }
}

fn declaration_at(root: &SyntaxNode, offset: TextSize) -> usize {
    let declarations = root.children().filter(|it| it.kind().is_declaration());
    declarations
        .take_while(|it| it.text_range().start() <= offset)
        .count()
        .saturating_sub(1)
}

/// The name of a property as its type spells it. A value keeps its case, since it is deployed.
fn respelt(finding: &Finding<'_>, written: &str) -> Option<String> {
    let is_name = matches!(
        finding.code,
        codes::MISSPELT_PROPERTY | codes::MISSPELT_PROPERTY_READ
    );
    let Some(FixHint::Respell(guess)) = finding.fix_hint.as_ref().filter(|_| is_name) else {
        return None;
    };
    let spellings = [guess.to_string(), quote(guess)];
    spellings
        .into_iter()
        .find(|it| it != written && it.eq_ignore_ascii_case(written))
}

/// The expressions to put in `any(...)` for an error at `range`.
fn to_loosen(code: Code, root: &SyntaxNode, range: TextRange) -> Vec<TextRange> {
    let covering = root.covering_element(range);
    let expressions = covering.ancestors().filter(|it| it.kind().is_expression());
    let mut candidates: Vec<Vec<SyntaxNode>> = Vec::new();
    if WRONG_VALUE.contains(&code) {
        let spread = covering.as_node().filter(|it| !it.kind().is_expression());
        candidates.extend(spread.map(operands));
        candidates.extend(expressions.take(3).map(|it| vec![it]));
    } else if WRONG_MEMBERS.contains(&code) {
        let declaration = covering.ancestors().find(|it| it.kind().is_declaration());
        let owner = covering
            .ancestors()
            .find(|it| it.kind() == SyntaxKind::Property);
        let is_missing = code == codes::MISSING_PROPERTY || code == codes::MISSING_DISCRIMINATOR;
        let value = owner
            .filter(|_| is_missing)
            .or(declaration.filter(|_| is_missing));
        let value =
            value.and_then(|it| it.children().filter(|it| it.kind().is_expression()).last());
        candidates.extend(value.or(expressions.into_iter().next()).map(|it| vec![it]));
    } else if WRONG_OPERANDS.contains(&code) {
        let is_access =
            |it: &SyntaxNode| matches!(it.kind(), SyntaxKind::MemberExpr | SyntaxKind::IndexExpr);
        for node in expressions.take(3) {
            // The error is at the index or the base itself, and not inside it.
            let outer = node
                .parent()
                .filter(|it| it.kind() == SyntaxKind::IndexExpr && node.text_range() == range);
            let is_operator = code == codes::INVALID_OPERAND || code == codes::INVALID_OPERANDS;
            let node = outer.filter(|_| !is_operator).unwrap_or(node);
            let operands = operands(&node);
            if is_access(&node) {
                candidates.extend(operands.into_iter().map(|it| vec![it]));
            } else {
                candidates.push(operands);
            }
        }
    }
    let usable = |nodes: Vec<SyntaxNode>| -> Vec<TextRange> {
        nodes
            .into_iter()
            .filter(can_loosen)
            .map(|it| it.text_range())
            .collect()
    };
    candidates
        .into_iter()
        .map(usable)
        .find(|it| !it.is_empty())
        .unwrap_or_default()
}

fn operands(node: &SyntaxNode) -> Vec<SyntaxNode> {
    match tricep_syntax::ast::Call::cast(node.clone()) {
        Some(call) => call.arguments().collect(),
        None => node
            .children()
            .filter(|it| it.kind().is_expression())
            .collect(),
    }
}

fn is_any_call(node: &SyntaxNode) -> bool {
    let name = tricep_syntax::ast::Call::cast(node.clone()).and_then(|it| it.name());
    name.is_some_and(|it| it.text() == "any")
}

/// Not what is loose already, nor a part that Bicep wants written out.
fn can_loosen(node: &SyntaxNode) -> bool {
    use SyntaxKind::{
        Decorator, ForExpr, IfExpr, LambdaExpr, ModuleDecl, ParenExpr, Property, ResourceDecl,
    };
    let outer: Vec<SyntaxNode> = node.ancestors().skip(1).collect();
    let is_loose = is_any_call(node)
        || outer
            .iter()
            .find(|it| it.kind().is_expression())
            .is_some_and(is_any_call);
    let is_declared = outer
        .iter()
        .any(|it| matches!(it.kind(), ResourceDecl | ModuleDecl));
    let properties: Vec<&SyntaxNode> = outer.iter().filter(|it| it.kind() == Property).collect();
    let is_envelope = match properties.as_slice() {
        [] => {
            node.kind() == SyntaxKind::ObjectExpr
                || node.kind() == ParenExpr && outer[0].kind() == IfExpr
        }
        [only] if outer[0] == **only => only
            .first_token()
            .is_some_and(|it| ["params", "scope", "parent", "dependsOn"].contains(&it.text())),
        _ => false,
    };
    !(is_loose
        || is_declared && is_envelope
        || matches!(node.kind(), LambdaExpr | IfExpr)
        || node.descendants().any(|it| it.kind() == ForExpr)
        || outer.iter().any(|it| it.kind() == Decorator))
}
