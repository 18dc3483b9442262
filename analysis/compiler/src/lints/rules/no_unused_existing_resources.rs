//! An `existing` resource that nothing refers to.

use crate::lints::shared::unused;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::DeclKind;
use tricep_codes::Tags;

pub(super) static LINT: Lint = Lint {
    code: "no-unused-existing-resources",
    tags: Tags::ALWAYS_DETECTED.union(Tags::UNNECESSARY),
    documentation: "
A top-level `existing` resource that nothing refers to.

The fix in the editor removes it. In a template of `languageVersion` 2.0, Azure then no longer checks that it exists.",
    bad: "
resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = {
  name: 'example.com'
}

output name string = 'www'",
    good: "output name string = 'www'",
    check: Check::File(check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut FileContext<'_>) {
    unused::report(context, &[DeclKind::Resource], |name| {
        format!("Nothing refers to `{name}`.")
    });
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    Some(unused::removal(db, finding.place.decl, false))
}
