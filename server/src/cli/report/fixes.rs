//! The fixes of a file's diagnostics, for the formats that programs read.

use rustc_hash::FxHashMap;
use tricep_analysis::db::Db;
use tricep_analysis::edit::{Fix, TextEdit};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::Finding;
use tricep_codes::Code;
use tricep_compiler::diagnostics::{
    Diagnostic, UNUSED_SUPPRESSION, planned_findings, rule_fixes, shown_findings,
    unused_suppressions,
};
use tricep_plan::FINDING_CODES;
use tricep_syntax::TextRange;

use super::Span;
use super::excerpt::without_secrets;

/// A fix that needs no database any more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Suggestion {
    pub(super) title: String,
    pub(super) is_safe: bool,
    /// Each range with its new text, in order.
    pub(super) edits: Vec<(Span, String)>,
}

/// The fixes of each of `diagnostics`, which are all in `file`.
pub(super) fn suggestions(
    db: &dyn Db,
    file: File,
    diagnostics: &[Diagnostic],
) -> Vec<Vec<Suggestion>> {
    if diagnostics.is_empty() || file.kind(db) == FileKind::Json {
        return diagnostics.iter().map(|_| Vec::new()).collect();
    }
    // A build must not plan.
    let is_planned = diagnostics
        .iter()
        .any(|it| FINDING_CODES.contains(&it.code.name()));
    let planned = if is_planned {
        planned_findings(db, file)
    } else {
        &[]
    };
    let mut findings: FxHashMap<(Code, TextRange), &Finding<'_>> = FxHashMap::default();
    for finding in shown_findings(db, file).chain(planned) {
        findings
            .entry((finding.code, finding.place.range(db)))
            .or_insert(finding);
    }
    let unused = unused_suppressions(db, file);
    let fixes = |diagnostic: &Diagnostic| -> Vec<Fix> {
        if diagnostic.code == UNUSED_SUPPRESSION {
            let own = unused.iter().filter(|it| it.range == diagnostic.range);
            return own.map(|it| it.removal.clone()).collect();
        }
        let finding = findings.get(&(diagnostic.code, diagnostic.range));
        finding.map(|it| rule_fixes(db, it)).unwrap_or_default()
    };
    let suggest = |diagnostic| {
        let shown = fixes(diagnostic).into_iter();
        let shown = shown.filter(|fix| !fix.edits.iter().any(|edit| may_repeat_secret(db, edit)));
        shown.map(|fix| suggestion(db, fix)).collect()
    };
    diagnostics.iter().map(suggest).collect()
}

/// New text is often the old text in another form.
fn may_repeat_secret(db: &dyn Db, edit: &TextEdit) -> bool {
    !edit.text.is_empty()
        && without_secrets(db, edit.file, edit.range) != edit.file.text(db)[edit.range]
}

fn suggestion(db: &dyn Db, fix: Fix) -> Suggestion {
    let edits = fix.edits.into_iter();
    let mut edits: Vec<(Span, String)> = edits
        .map(|it| (Span::new(db, it.file, it.range), it.text))
        .collect();
    edits.sort_by(|left, right| left.0.cmp(&right.0));
    Suggestion {
        title: fix.title,
        is_safe: fix.is_safe,
        edits,
    }
}
