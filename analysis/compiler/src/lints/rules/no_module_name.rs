//! A deployment name that could be generated.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::{Fix, delete_item};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "no-module-name",
    documentation: "
A `name` in a module call.

Without one, each call gets a name of its own, and two cannot overwrite each other's deployment. The fix in the editor
removes it, which renames the deployment.",
    bad: "
module site 'site.bicep' = {
  name: 'site'
  params: { location: 'westus' }
}

//- site.bicep
param location string = resourceGroup().location",
    good: "
module site 'site.bicep' = {
  params: { location: 'westus' }
}",
    check: Check::Declaration(&[DeclKind::Module], check),
    fix: Some(fix),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>) {
    if let Some(key) = context
        .body
        .field("name")
        .and_then(|name| context.body.key_of(name))
    {
        context.report(
            key,
            "Leave `name` out, and the module gets one that no other deployment has.",
        );
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let edit = delete_item(
        db,
        finding.place.decl.file(db),
        finding.place.property_range(db)?,
    );
    Some(Fix::manual(
        "Remove the name, which renames the deployment",
        [edit],
    ))
}
