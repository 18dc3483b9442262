//! The fixes that are applied unseen, for `check --fix` and the editor's "fix all".

use std::collections::BTreeMap;

use rowan::TextSize;
use tricep_codes as codes;

use super::{compiler_findings, planned_findings, shown_findings};
use crate::lints;
use tricep_analysis::checks;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::can_become_map;
use tricep_analysis::edit::{Fix, TextEdit, map_loops_beside_spread};
use tricep_analysis::files::File;
use tricep_analysis::finding::{Finding, Place, Severity};
use tricep_analysis::hir::{Anchor, DeclKind, parse};

/// The fixes that the rule behind `finding` has of its own, best first.
pub fn rule_fixes<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Vec<Fix> {
    [
        lints::fix,
        lints::other_fix,
        checks::fix,
        checks::portability::fix,
        spread_fix,
    ]
    .into_iter()
    .filter_map(|fix| fix(db, finding))
    .collect()
}

fn spread_fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    if finding.code != codes::SPREAD_BESIDE_LOOP {
        return None;
    }
    map_loops_beside_spread(db, finding, can_become_map)
}

/// A file with an error gets no fix unseen: a variable may look unused only because its one use is misspelt.
fn is_fixable(db: &dyn Db, file: File) -> bool {
    // A module that is missing or has errors of its own changes nothing about the names in this file.
    let is_on_path = |Place { decl, anchor }: Place<'_>| {
        decl.kind(db) == DeclKind::Module && decl.body(db).target.map(Anchor::Expr) == Some(anchor)
    };
    parse(db, file).errors().is_empty()
        && compiler_findings(db, file)
            .all(|it| it.severity != Severity::Error || is_on_path(it.place))
}

/// The fixes of rules that lie in `file` and may change what is deployed, each with its finding. They may overlap.
pub fn unsafe_fixes(db: &dyn Db, file: File) -> impl Iterator<Item = (&Finding<'_>, Fix)> {
    let findings = is_fixable(db, file).then(|| {
        let planned = std::iter::once_with(move || planned_findings(db, file));
        shown_findings(db, file).chain(planned.flatten())
    });
    let findings = findings.into_iter().flatten();
    findings
        .filter_map(move |it| Some((it, lints::fix(db, it)?)))
        .filter(move |(_, fix)| !fix.is_safe && fix.edits.iter().all(|edit| edit.file == file))
}

/// Of two fixes that touch, only one is returned, so applying these may uncover more.
pub fn safe_fixes(db: &dyn Db, file: File) -> Vec<Fix> {
    if !is_fixable(db, file) {
        return Vec::new();
    }
    let mut taken: BTreeMap<TextSize, TextSize> = BTreeMap::new();
    let mut take = |fix: &Fix| {
        let is_free = |edit: &TextEdit| {
            let before = taken.range(..=edit.range.end()).next_back();
            edit.file == file && before.is_none_or(|(_, end)| *end < edit.range.start())
        };
        let is_free = fix.edits.iter().all(is_free);
        taken.extend(
            fix.edits
                .iter()
                .filter(|_| is_free)
                .map(|edit| (edit.range.start(), edit.range.end())),
        );
        is_free
    };
    shown_findings(db, file)
        .filter_map(|it| lints::fix(db, it))
        .filter(|fix| fix.is_safe && take(fix))
        .collect()
}
