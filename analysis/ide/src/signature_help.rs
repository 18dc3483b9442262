//! The signatures of the call that the cursor is in, and which argument is being written.

use std::ops::Range;

use rowan::TextSize;
use tricep_syntax::{SyntaxKind, SyntaxNode, ast};

use super::completion::token_before;
use super::{describe, markdown};
use tricep_analysis::builtins::{self, Arity};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{decl_at, parse};
use tricep_analysis::infer::{Callee, Signature, infer, signatures};

#[derive(Debug)]
pub struct SignatureHelp {
    pub overloads: Vec<Overload>,
    pub active: usize,
    /// Markdown.
    pub documentation: String,
}

#[derive(Debug)]
pub struct Overload {
    pub label: String,
    pub parameters: Vec<Parameter>,
    /// `None` if there are more arguments than it takes.
    pub active_parameter: Option<usize>,
}

#[derive(Debug)]
pub struct Parameter {
    /// Bytes of the overload's label.
    pub range: Range<usize>,
    /// Markdown.
    pub documentation: String,
}

pub fn signature_help(db: &dyn Db, file: File, offset: TextSize) -> Option<SignatureHelp> {
    let list = enclosing_arguments(db, file, offset)?;
    let call = ast::Call::cast(list.parent()?)?;
    let (callee, name) = (callee(db, file, &call)?, call.name()?);
    let position = argument_position(&list, offset);
    let all = signatures(db, file, &callee);
    let overloads: Vec<Overload> = all
        .iter()
        .map(|it| overload(db, &callee, name.text(), it, position))
        .collect();
    let (chosen, documentation) = match &callee {
        Callee::Builtin { name, overload } => (*overload, builtins::function(name)?.doc.to_owned()),
        Callee::Decorator(name) => (0, builtins::decorator(name)?.doc.to_owned()),
        Callee::User(export) => (0, describe::export(db, export).documentation),
        Callee::Method { name, .. } => (0, describe::method_doc(name).to_owned()),
    };
    // While arguments are missing, the checker's choice may not reach as far as the cursor.
    let reaches = |index: &usize| {
        overloads
            .get(*index)
            .is_some_and(|it| it.active_parameter.is_some())
    };
    let active = std::iter::once(chosen)
        .chain(0..overloads.len())
        .find(reaches)
        .unwrap_or(0);
    (!overloads.is_empty()).then_some(SignatureHelp {
        overloads,
        active,
        documentation,
    })
}

/// Which argument of `list` the cursor is at, from 0.
pub(super) fn argument_position(list: &SyntaxNode, offset: TextSize) -> usize {
    let before = list
        .children_with_tokens()
        .take_while(|it| it.text_range().end() <= offset);
    before.filter(|it| it.kind() == SyntaxKind::Comma).count()
}

/// Inside an object that spans lines, the call around it is no longer what the user is thinking about.
fn enclosing_arguments(db: &dyn Db, file: File, offset: TextSize) -> Option<SyntaxNode> {
    let root = parse(db, file).syntax();
    let last = token_before(&root, offset).filter(|token| !token.kind().is_comment())?;
    let mut tokens = std::iter::successors(Some(last), |it| {
        token_before(&root, it.text_range().start())
    });
    let previous = tokens.find(|it| !it.kind().is_trivia())?;
    let spans_lines = |range: Range<usize>| {
        file.text(db)
            .get(range)
            .is_some_and(|it| it.contains(['\n', '\r']))
    };
    for node in previous.parent_ancestors() {
        let (start, end) = (node.text_range().start(), node.text_range().end());
        let is_open = || {
            node.last_child_or_token()
                .is_none_or(|it| it.kind() != SyntaxKind::RightParen)
        };
        let may_go_on = || {
            matches!(previous.kind(), SyntaxKind::Comma | SyntaxKind::LeftParen)
                || !spans_lines(end.into()..offset.into())
        };
        match node.kind() {
            SyntaxKind::ArgList if offset < end || (is_open() && may_go_on()) => return Some(node),
            SyntaxKind::ObjectExpr if offset < end && spans_lines(start.into()..offset.into()) => {
                return None;
            }
            _ => {}
        }
    }
    None
}

fn callee<'db>(db: &'db dyn Db, file: File, call: &ast::Call) -> Option<Callee<'db>> {
    // A decorator is often written before its declaration, and then the checker knows nothing of it.
    if call.syntax().parent()?.kind() == SyntaxKind::Decorator {
        return Some(Callee::Decorator(
            builtins::decorator(call.name()?.text())?.name,
        ));
    }
    let range = call.syntax().text_range();
    let decl = decl_at(db, file, range.start())?;
    infer(db, decl)
        .callee(decl.source(db).expr_spanning(range)?)
        .cloned()
}

fn overload<'db>(
    db: &'db dyn Db,
    callee: &Callee<'db>,
    name: &str,
    signature: &Signature<'db>,
    position: usize,
) -> Overload {
    let is_decorator = matches!(callee, Callee::Decorator(_));
    let mut label = format!("{}{name}(", if is_decorator { "@" } else { "" });
    let mut parameters = Vec::new();
    for param in &signature.params {
        label += if parameters.is_empty() { "" } else { ", " };
        let start = label.len();
        label += &describe::parameter(db, param);
        let documentation =
            markdown::paragraphs([param.doc.to_owned(), describe::facts(db, param.ty)]);
        parameters.push(Parameter {
            range: start..label.len(),
            documentation,
        });
    }
    label.push(')');
    if !is_decorator {
        label += &format!(": {}", signature.returns.display(db));
    }
    let is_taken = |(index, arity): (usize, Arity)| {
        index == position || matches!(arity, Arity::Variadic { .. })
    };
    let active_parameter = signature
        .params
        .iter()
        .map(|param| param.arity)
        .enumerate()
        .position(is_taken);
    Overload {
        label,
        parameters,
        active_parameter,
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use tricep_analysis::testing::Fixture;

    fn check(fixture: &str, expected: Expect) {
        let fixture = Fixture::new(fixture);
        let shown = signature_help(&fixture.db, fixture.file, fixture.cursor()).map(|help| {
            let Overload {
                label,
                parameters,
                active_parameter,
            } = &help.overloads[help.active];
            let Some(Range { start, end }) =
                active_parameter.map(|it| parameters[it].range.clone())
            else {
                return label.clone();
            };
            format!(
                "{}«{}»{}",
                &label[..start],
                &label[start..end],
                &label[end..]
            )
        });
        expected.assert_eq(&shown.unwrap_or_default());
    }

    #[test]
    fn follows_the_argument_in_unfinished_calls() {
        check(
            "var a = substring($0",
            expect!["substring(«stringToParse: string», startIndex: int, [length: int]): string"],
        );
        check(
            "var a = substring('x,y', $0\nvar b = 1",
            expect!["substring(stringToParse: string, «startIndex: int», [length: int]): string"],
        );
        check(
            "var a = substring(\n  'x',\n  1,\n  $0\n)",
            expect!["substring(stringToParse: string, startIndex: int, «[length: int]»): string"],
        );
        check(
            "var a = format('', 1, 2, $0)",
            expect!["format(formatString: string, «...values: any»): string"],
        );
        check(
            "var a = toLower('', $0)",
            expect!["toLower(stringToChange: string): string"],
        );
    }

    #[test]
    fn the_innermost_open_call_counts() {
        check(
            "var a = take(toLower('A$0'), 1)",
            expect!["toLower(«stringToChange: string»): string"],
        );
        check(
            "var a = take(toLower('A')$0, 1)",
            expect!["take(«originalValue: string», numberToTake: int): string"],
        );
        check("var a = toLower('A')$0", expect![""]);
        check("var a = union({\n  b: $0\n}, {})", expect![""]);
    }

    #[test]
    fn knows_every_kind_of_callee() {
        check("@minLength($0)", expect!["@minLength(«length: int»)"]);
        check(
            "func f(a int, b 'é' | 'y') bool => true\nvar a = f(1, $0)",
            expect!["f(a: int, «b: 'é' | 'y'»): bool"],
        );
        check(
            "import { f as g } from 'a.bicep'\nvar a = g($0)\n//- a.bicep\n@export()\nfunc f(a int) int => a",
            expect!["g(«a: int»): int"],
        );
        check(
            "resource v 'Microsoft.KeyVault/vaults@2023-07-01' existing = { name: 'v' }\nvar a = v.getSecret($0)",
            expect!["getSecret(«secretName: string», [secretVersion: string]): string"],
        );
    }
}
