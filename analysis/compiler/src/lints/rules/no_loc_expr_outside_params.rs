//! The ambient location, where the user cannot override it.

use crate::lints::shared::locations::ambient_location;
use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::hir::{DeclKind, ExprId};

pub(super) static LINT: Lint = Lint {
    code: "no-loc-expr-outside-params",
    documentation: "
`resourceGroup().location` or `deployment().location` anywhere but in a parameter's default.

Resources often belong in another region than their group or their deployment. A parameter leaves that choice open.",
    bad: "
resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'app'
  location: resourceGroup().location
}",
    good: "
param location string = resourceGroup().location

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'app'
  location: location
}",
    check: Check::Expr(&[Form::Member], check),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    if let Some(function) =
        ambient_location(context.body, expr).filter(|_| context.kind != DeclKind::Param)
    {
        context.report(
            expr,
            format!("Make `{function}().location` the default of a parameter, and use that here."),
        );
    }
}
