//! A type that nothing uses.

use crate::lints::shared::unused;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::DeclKind;
use tricep_codes::Tags;

pub(super) static LINT: Lint = Lint {
    code: "no-unused-types",
    tags: Tags::ALWAYS_DETECTED.union(Tags::UNNECESSARY),
    documentation: "
A type that is neither used nor exported.

The fix removes it. Where that could change the `languageVersion` of the template, it is offered only in the editor.",
    bad: "
type size = 1 | 2
type tier = 'Free' | 'Standard'

param capacity size",
    good: "
type size = 1 | 2

param capacity size",
    check: Check::File(check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut FileContext<'_>) {
    unused::report(context, &[DeclKind::Type], |name| {
        format!("Nothing uses `{name}`. Remove it, or add `@export()`.")
    });
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    Some(unused::removal(db, finding.place.decl, true))
}
