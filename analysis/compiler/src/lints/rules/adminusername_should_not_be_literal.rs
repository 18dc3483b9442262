//! An administrator's name that every deployment shares.

use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::hir::{DeclKind, ExprId};

pub(super) static LINT: Lint = Lint {
    code: "adminusername-should-not-be-literal",
    documentation: "
An `adminUsername` in a resource that is a fixed string, directly or through variables.

Every machine made from the file then has an account name that anyone can read. Take it from a parameter.",
    bad: "
resource machine 'Microsoft.Compute/virtualMachines@2024-07-01' = {
  name: 'machine'
  location: resourceGroup().location
  properties: { osProfile: { adminUsername: 'admin' } }
}",
    good: "
param administrator string

resource machine 'Microsoft.Compute/virtualMachines@2024-07-01' = {
  name: 'machine'
  location: resourceGroup().location
  properties: { osProfile: { adminUsername: administrator } }
}",
    check: Check::Expr(&[Form::Object], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    if context.kind != DeclKind::Resource {
        return;
    }
    for (name, _, value) in context.body.properties(expr) {
        if name.eq_ignore_ascii_case("adminUsername") && context.known_text(value).is_some() {
            context.report(
                value,
                "Every deployment gets this same administrator name. Take it from a parameter.",
            );
        }
    }
}
