//! A name of this file inside a template that cannot see it.

use crate::lints::shared::nested_template::{Evaluation, nested_template};
use crate::lints::{Check, Context, Lint};
use tricep_analysis::deployment::is_inside_nameof;
use tricep_analysis::hir::{DeclKind, Expr};

pub static LINT: Lint = Lint {
    code: "nested-deployment-template-scoping",
    documentation: "
A parameter, variable, resource or function of the file, used inside a nested template that has the `inner` scope.

Azure evaluates that template on its own, where the name means nothing, and the deployment fails. `inner` is the default
once the file needs `languageVersion` 2.0, as it does with any `type`. Make the template a module.",
    bad: "
param label string

resource nested 'Microsoft.Resources/deployments@2024-03-01' = {
  name: 'nested'
  properties: {
    mode: 'Incremental'
    expressionEvaluationOptions: { scope: 'inner' }
    template: { outputs: { label: { type: 'string', value: label } } }
  }
}

//- label.bicep
param label string
output label string = label",
    good: "
param label string

module nested 'label.bicep' = {
  params: { label: label }
}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    ..Lint::ERROR
};

fn check(context: &mut Context<'_>) {
    let Some((template, Evaluation::Inner)) = nested_template(context) else {
        return;
    };
    let (db, body) = (context.db, context.body);
    // A whole template from a variable or a file is evaluated before it is nested.
    if !matches!(body[template], Expr::Object(_)) {
        return;
    }
    for expr in body.descendants(template) {
        let name = match body[expr] {
            Expr::Local(local) if body[local].binder.is_some_and(|binder| binder > template) => {
                &body[local].name.text
            }
            _ => match context.bindings.value(expr) {
                Some(target) if !is_inside_nameof(body, context.inference, expr) => target.name(db),
                _ => continue,
            },
        };
        context.report(
            expr,
            format!("The nested template has the `inner` scope, so it cannot see `{name}`."),
        );
    }
}
