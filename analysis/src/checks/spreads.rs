//! The objects whose properties the compiler must see one by one.

use super::Context;
use crate::hir::{DeclKind, Entry, Expr};

pub(super) fn check(context: &mut Context<'_>) {
    let body = context.body;
    if !context.is_resource_or_module() {
        return;
    }
    let params = body
        .field("params")
        .filter(|_| context.kind == DeclKind::Module);
    if let Some(params) =
        params.filter(|&params| !matches!(body[params], Expr::Object(_) | Expr::Missing))
    {
        context.error(
            "BCP183",
            params,
            "`params` must be written out, as in `params: { name: value }`.",
        );
    }
    for (object, _) in body.exprs.iter() {
        let entries = body.entries(object);
        let has_loop = entries
            .iter()
            .any(|it| matches!(*it, Entry::Property { value, .. } if context.is_loop(value)));
        for entry in entries {
            let Entry::Spread(operand) = *entry else {
                continue;
            };
            if [body.object(), params].contains(&Some(object)) {
                let message = "The properties at this level must be written one by one. `...` works only inside them.";
                context.error("BCP401", operand, message);
            } else if has_loop {
                let message = "An object cannot have both `...` and a property with a `for`. Use `map` for the loop.";
                context.error("BCP417", operand, message);
            }
        }
    }
}
