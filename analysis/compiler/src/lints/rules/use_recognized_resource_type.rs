//! A read of a resource type that Azure may not have.

use crate::lints::shared::resources::{possible_types, read_by_id, type_in_id};
use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::catalog::azure;
use tricep_analysis::hir::ExprId;

pub(super) static LINT: Lint = Lint {
    code: "use-recognized-resource-type",
    documentation: "
A call of `reference` or a `list*` function on a resource type that is not among the known ones.

The type is probably misspelt. If it is new, `tricep types update` may know it.",
    bad: "var keys = listKeys(resourceId('Microsoft.Storage/storageAcounts', 'logs'), '2024-01-01')",
    good: "var keys = listKeys(resourceId('Microsoft.Storage/storageAccounts', 'logs'), '2024-01-01')",
    check: Check::Expr(&[Form::Call], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    if let Some(&id) = read_by_id(context, expr).and_then(|call| call.args.first())
        && let Some(type_name) = type_in_id(context, id)
        && !possible_types(type_name).any(|name| azure(context.db).has_type(name))
    {
        context.report(
            expr,
            format!("`{type_name}` is not a known resource type. Check its spelling."),
        );
    }
}
