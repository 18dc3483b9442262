//! A nested deployment written by hand.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::DeclKind;
use tricep_analysis::template::DEPLOYMENT_TYPE;

pub(super) static LINT: Lint = Lint {
    code: "no-deployments-resources",
    documentation: "
A resource of the type `Microsoft.Resources/deployments`.

A module makes the same deployment, and its parameters and outputs are checked. It can be a Bicep file, an ARM template
or a template spec.",
    bad: "
resource nested 'Microsoft.Resources/deployments@2024-03-01' = {
  name: 'nested'
  properties: {
    mode: 'Incremental'
    template: loadJsonContent('site.json')
  }
}

//- site.json
{ \"$schema\": \"deploymentTemplate.json#\", \"resources\": [] }",
    good: "module nested 'site.json' = {}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    if let Some(target) = context
        .body
        .target
        .filter(|_| context.is_resource_type(DEPLOYMENT_TYPE))
    {
        context.report(
            target,
            "Nothing inside a deployment resource is checked. Write a `module` instead.",
        );
    }
}
