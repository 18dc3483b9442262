//! An output that is a constant.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::DeclKind;
use tricep_analysis::types::literal_value;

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
    if let Some(value) = context
        .body
        .value
        .filter(|&value| literal_value(context.body, value).is_some())
    {
        context.report(
            value,
            "This output never changes. Share it as a variable with `@export()`.",
        );
    }
}
