//! A parameter that nothing uses.

use crate::lints::shared::unused;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::DeclKind;
use tricep_codes::Tags;

pub(super) static LINT: Lint = Lint {
    code: "no-unused-params",
    tags: Tags::ALWAYS_DETECTED.union(Tags::UNNECESSARY),
    documentation: "
A parameter that nothing uses.

Callers pass a value that has no effect. The fix in the editor removes the parameter, after which they must stop.",
    bad: "
param name string
param region string

output label string = name",
    good: "
param name string

output label string = name",
    check: Check::File(check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut FileContext<'_>) {
    unused::report(context, &[DeclKind::Param], |name| {
        format!("Nothing uses `{name}`, so its value has no effect.")
    });
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    Some(unused::removal(db, finding.place.decl, false))
}
