//! The types `object` and `array`, which say nothing of what is inside.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "use-user-defined-types",
    documentation: "
The type `object` or `array`.

A type that lists the properties or names the items gives callers completion, and finds their mistakes before a deployment.",
    bad: "param subnets array",
    good: "param subnets { name: string, prefix: string }[]",
    check: Check::Declaration(&[DeclKind::Param, DeclKind::Var, DeclKind::Type, DeclKind::Func, DeclKind::Output], check),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>) {
    for (ty, _) in context.body.types.iter() {
        match context.built_in_type(ty) {
            Some("object") => context.report(
                ty,
                "`object` allows any properties. List them, as in `{ name: string }`.",
            ),
            Some("array") => context.report(
                ty,
                "`array` allows any items. Give their type, as in `string[]`.",
            ),
            _ => continue,
        };
    }
}
