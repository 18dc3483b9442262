//! Names that the decompiler made up.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::{Anchor, DeclKind, Expr, ExprId};

pub(super) static LINT: Lint = Lint {
    code: "decompiler-cleanup",
    documentation: "
A variable whose name ends in `_var`, or a resource whose name ends in `_resource`.

The decompiler adds these endings where two things in a JSON template had one name. Rename the symbol.",
    bad: "var prefix_var = 'app'",
    good: "var prefix = 'app'",
    check: Check::Declaration(&[DeclKind::Var, DeclKind::Resource], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let (name, body) = (context.decl.name(context.db), context.body);
    let ending = if context.kind == DeclKind::Var {
        "_var"
    } else {
        "_resource"
    };
    if name.strip_suffix(ending).is_none_or(str::is_empty) {
        return;
    }
    // A resource is reported on its `name`, which is where existing directives expect it.
    let is_written_out =
        |&name: &ExprId| matches!(body[name], Expr::Str(_) | Expr::Interpolation { .. });
    let at = match context.kind {
        DeclKind::Var => Some(Anchor::Name),
        _ => body.field("name").filter(is_written_out).map(Anchor::Expr),
    };
    if let Some(at) = at {
        context.report(
            at,
            format!("The `{ending}` in `{name}` looks left over from decompiling. Rename it."),
        );
    }
}
