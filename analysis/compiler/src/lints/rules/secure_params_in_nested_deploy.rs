//! A secret in a nested template that the outer deployment evaluates.

use crate::lints::shared::nested_template::{Evaluation, nested_template};
use crate::lints::shared::secrets::named_secrets;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::{Anchor, DeclKind};

pub(super) static LINT: Lint = Lint {
    code: "secure-params-in-nested-deploy",
    documentation: "
A nested template with the `outer` scope that uses a secure parameter or a `list*` function.

Azure puts the value into the template, and the deployment history shows that. Make the template a module, or give it
the `inner` scope and pass the secret as a secure parameter.",
    bad: "
@secure()
param token string

resource nested 'Microsoft.Resources/deployments@2024-03-01' = {
  name: 'nested'
  properties: {
    mode: 'Incremental'
    template: { variables: { token: token } }
  }
}

//- token.bicep
@secure()
param token string",
    good: "
@secure()
param token string

module nested 'token.bicep' = {
  params: { token: token }
}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    if let Some((template, Evaluation::Outer)) = nested_template(context)
        && let Some((_, secret)) = named_secrets(context, template).first()
    {
        let advice = "Make it a module, or set `expressionEvaluationOptions.scope` to `'inner'`.";
        context.report(
            Anchor::Name,
            format!("The history will show {secret} in this nested template. {advice}"),
        );
    }
}
