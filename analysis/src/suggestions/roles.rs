//! The built-in roles that a declaration gives by their GUIDs.

use crate::azure::role_name;
use crate::hir::{Anchor, Body, Expr, TypeExpr};

/// Each string that ends with such a GUID, and the role's name.
pub fn roles_in(body: &Body) -> impl Iterator<Item = (Anchor, &'static str)> {
    let values = body.exprs.iter().filter_map(|(id, expr)| {
        let text = match expr {
            Expr::Str(text) => text,
            Expr::Interpolation { segments, .. } => segments.last()?,
            _ => return None,
        };
        Some((id.into(), role_name(text)?))
    });
    let types = body.types.iter().filter_map(|(id, ty)| match ty {
        TypeExpr::Str(text) => Some((id.into(), role_name(text)?)),
        _ => None,
    });
    values.chain(types)
}
