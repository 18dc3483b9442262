//! The type `any`, written out.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "no-explicit-any",
    documentation: "
The type `any`.

Nothing is checked about such a value, here or in Azure. Name the type that it has.",
    bad: "param replicas any",
    good: "param replicas int",
    check: Check::Declaration(
        &[
            DeclKind::Param,
            DeclKind::Var,
            DeclKind::Type,
            DeclKind::Func,
            DeclKind::Output,
        ],
        check,
    ),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    for (ty, _) in context.body.types.iter() {
        if context.built_in_type(ty) == Some("any") {
            context.report(
                ty,
                "`any` turns off all checks of this value. Write the type that it has.",
            );
        }
    }
}
