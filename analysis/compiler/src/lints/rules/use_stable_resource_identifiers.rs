//! A name that changes with every deployment.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::finding::Origin;
use tricep_analysis::hir::{Anchor, Decl, DeclKind};
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::{bindings, cycle_error};

pub(super) static LINT: Lint = Lint {
    code: "use-stable-resource-identifiers",
    documentation: "
A resource name that depends on `newGuid()` or `utcNow()`, through a parameter's default.

Each deployment then creates another resource, and leaves the last one behind. `uniqueString` and `guid` give the same
name for the same input.",
    bad: "
param suffix string = newGuid()

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'app-${suffix}'
  location: resourceGroup().location
}",
    good: "
param suffix string = uniqueString(resourceGroup().id)

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'app-${suffix}'
  location: resourceGroup().location
}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let db = context.db;
    let Some(name) = context.body.field("name") else {
        return;
    };
    let mut used = context
        .body
        .descendants(name)
        .filter_map(|part| context.bindings.value(part));
    if let Some(param) = used.find_map(|target| changing_param(db, target)) {
        let message = format!(
            "The default of `{}` differs each time, so each deployment names another resource.",
            param.name(db)
        );
        context.report(name, message).related = Some((
            Origin::Bicep(param.at(Anchor::Name)),
            "The parameter.".into(),
        ));
    }
}

/// The parameter whose default calls `newGuid` or `utcNow`, if this parameter or variable leads to one.
#[salsa::tracked(returns(copy))]
fn changing_param<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Decl<'db>> {
    if !matches!(decl.kind(db), DeclKind::Param | DeclKind::Var) || cycle_error(db, decl).is_some()
    {
        return None;
    }
    let inference = infer(db, decl);
    let changes = decl
        .body(db)
        .exprs
        .iter()
        .any(|(expr, _)| matches!(inference.builtin(expr), Some("newGuid" | "utcNow")));
    changes.then_some(decl).or_else(|| {
        bindings(db, decl)
            .values()
            .find_map(|(_, target)| changing_param(db, target))
    })
}
