//! A module that is left to choose its own location.

use crate::lints::shared::lacks;
use crate::lints::shared::locations::module_locations;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::{Anchor, DeclKind};

pub(super) static LINT: Lint = Lint {
    code: "explicit-values-for-loc-params",
    documentation: "
A module call that leaves a location parameter to its default.

A parameter counts as a location if its default uses `resourceGroup().location` or `deployment().location`, or if a
resource's `location` uses it. The module's resources may then land in another region than the rest.",
    bad: "
module site 'site.bicep' = {}

//- site.bicep
param location string = resourceGroup().location",
    good: "
param location string

module site 'site.bicep' = {
  params: { location: location }
}",
    check: Check::Declaration(&[DeclKind::Module], check),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>) {
    let (body, given) = (context.body, context.body.field("params"));
    let at = given
        .and_then(|given| body.key_of(given))
        .map_or(Anchor::Name, Anchor::Expr);
    for param in module_locations(context) {
        if given.is_none_or(|given| lacks(body, given, param)) {
            context.report(
                at,
                format!("Pass `{param}`, or the module picks a location by itself."),
            );
        }
    }
}
