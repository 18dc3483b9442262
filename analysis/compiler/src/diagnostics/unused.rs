//! The codes in directives that suppress nothing.

use rowan::TextRange;
use rustc_hash::FxHashSet;
use tricep_codes::{self as codes, Code, Tags};
use tricep_syntax::{Directive, DirectiveKind};

use super::overriding::{is_membership_code, overrides};
use super::{Severity, Suppressions, compiler_findings, findings};
use crate::lints;
use tricep_analysis::config::config;
use tricep_analysis::db::Db;
use tricep_analysis::edit::{Fix, TextEdit, delete_item};
use tricep_analysis::files::File;
use tricep_analysis::hir::{declarations, directives, syntax_errors};
use tricep_analysis::infer::infer;

pub const UNUSED_SUPPRESSION: Code = lints::UNUSED_SUPPRESSION.as_code();

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnusedSuppression {
    /// Of the code.
    pub range: TextRange,
    pub message: String,
    pub removal: Fix,
}

/// Empty for a file with errors, since an error hides the warnings around it.
pub fn unused_suppressions(db: &dyn Db, file: File) -> Vec<UnusedSuppression> {
    let (directives, config) = (directives(db, file), config(db, file));
    if directives.is_empty()
        || !syntax_errors(db, file).is_empty()
        || compiler_findings(db, file).any(|finding| finding.severity == Severity::Error)
    {
        return Vec::new();
    }
    let used = used_codes(db, file);
    let is_judged = |code: &str| match lints::find(&code.to_ascii_lowercase()) {
        // A directive in a module may be there for the plan of any caller.
        Some(lint) if tricep_plan::FINDING_CODES.contains(&lint.code) => false,
        Some(lint) => lint.level(config).is_some() && lint.tags.contains(Tags::ALWAYS_DETECTED),
        None => codes::find(code).is_some_and(|it| it.code.has(Tags::ALWAYS_DETECTED)),
    };
    let mut unused = Vec::new();
    for directive in directives
        .iter()
        .filter(|it| it.kind != DirectiveKind::RestoreDiagnostics)
    {
        let place = if directive.kind == DirectiveKind::DisableNextLine {
            "on the next line"
        } else {
            "below"
        };
        for (position, code) in directive.codes.iter().enumerate() {
            if !used.contains(&code.range) && is_judged(&code.text) {
                let removal = Fix::manual(
                    format!("Remove the unused `{}`", code.text),
                    [removal(db, file, directive, position)],
                );
                let message = format!("There is no `{}` {place} to suppress.", code.text);
                unused.push(UnusedSuppression {
                    range: code.range,
                    message,
                    removal,
                });
            }
        }
    }
    unused
}

fn used_codes(db: &dyn Db, file: File) -> FxHashSet<TextRange> {
    let suppressions = Suppressions::of(db, file);
    // Straight from inference, to count the null warnings that guards drop later.
    let unguarded = declarations(db, file)
        .iter()
        .flat_map(|&decl| &infer(db, decl).findings);
    let all = findings(db, file).chain(unguarded);
    let covering = all.filter_map(|finding| {
        suppressions.covering(&finding.code, finding.place.range(db).start())
    });
    let overriding = overrides(db, file)
        .iter()
        .filter_map(|it| suppressions.above(it.error.place.range(db).start()));
    let overriding = overriding
        .flat_map(|directive| &directive.codes)
        .filter(|code| is_membership_code(&code.text));
    covering.chain(overriding).map(|code| code.range).collect()
}

fn removal(db: &dyn Db, file: File, directive: &Directive, position: usize) -> TextEdit {
    let range = |position: usize| directive.codes[position].range;
    match position.checked_sub(1) {
        _ if directive.codes.len() == 1 => delete_item(db, file, directive.range),
        Some(before) => TextEdit::delete(
            file,
            TextRange::new(range(before).end(), range(position).end()),
        ),
        None => TextEdit::delete(file, TextRange::new(range(0).start(), range(1).start())),
    }
}
