//! The template written inside a `Microsoft.Resources/deployments` resource.

use crate::lints::Context;
use tricep_analysis::deployment::{Naming, naming};
use tricep_analysis::hir::ExprId;
use tricep_analysis::template::DEPLOYMENT_TYPE;

/// Whose parameters and variables the template's expressions see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lints) enum Evaluation {
    Inner,
    Outer,
}

/// `None` also if the evaluation is not known before the deployment.
pub(in crate::lints) fn nested_template(context: &Context<'_>) -> Option<(ExprId, Evaluation)> {
    let template = context
        .field(&["properties", "template"])
        .filter(|_| context.is_resource_type(DEPLOYMENT_TYPE))?;
    let is_inner = match context.field(&["properties", "expressionEvaluationOptions", "scope"]) {
        Some(scope) => context.known_text(scope)?.eq_ignore_ascii_case("inner"),
        None => naming(context.db, context.file()) == Naming::Symbolic,
    };
    Some((
        template,
        if is_inner {
            Evaluation::Inner
        } else {
            Evaluation::Outer
        },
    ))
}
