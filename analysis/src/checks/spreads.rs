//! Where `...` cannot stand, because the compiler must see an object's properties one by one.
//!
//! Each property of a resource's body, and of a module's `params`, becomes a part of the template
//! by itself. So does a property whose value is a `for`. A spread hides them all in one expression.

use tricep_codes as codes;

use super::Context;
use crate::edit::property_loops;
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
        context.report(
            codes::PARAMS_NOT_AN_OBJECT_LITERAL,
            params,
            "`params` must be written out, as in `params: { name: value }`.",
        );
    }
    for (object, _) in body.exprs.iter() {
        let entries = body.entries(object);
        let has_spread = entries.iter().any(|it| matches!(it, Entry::Spread(_)));
        let has_loop = has_spread && property_loops(body, object).next().is_some();
        for entry in entries {
            let Entry::Spread(operand) = *entry else {
                continue;
            };
            if [body.object(), params].contains(&Some(object)) {
                let message = "The properties at this level must be written one by one. `...` works only inside them.";
                context.report(codes::SPREAD_AT_TOP_OF_BODY, operand, message);
            } else if has_loop {
                let message = "An object cannot have both `...` and, at any depth, a `for`. Use `map` for the loop.";
                context.report(codes::SPREAD_BESIDE_LOOP, operand, message);
            }
        }
    }
}
