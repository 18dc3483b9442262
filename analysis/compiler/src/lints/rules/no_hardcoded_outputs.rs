//! An output that is a constant.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::{DeclKind, Expr};

pub(super) static LINT: Lint = Lint {
    code: "no-hardcoded-outputs",
    documentation: "
An output that is written with literals alone.

Reading it takes a deployment. An exported variable gives other files the same value without one.",
    bad: "output tier string = 'Standard'",
    good: "
@export()
var tier = 'Standard'",
    check: Check::Declaration(&[DeclKind::Output], check),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>) {
    let body = context.body;
    let Some(value) = body.value else {
        return;
    };
    let is_hardcoded = body.descendants(value).all(|part| {
        matches!(
            body[part],
            Expr::Null
                | Expr::Bool(_)
                | Expr::Int(_)
                | Expr::Str(_)
                | Expr::Array(_)
                | Expr::Object(_)
                | Expr::Unary { .. }
        )
    });
    if is_hardcoded {
        context.report(
            value,
            "This output never changes. Share it as a variable with `@export()`.",
        );
    }
}
