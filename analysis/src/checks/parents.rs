//! A resource's `parent`, and the segments of its name.

use tricep_codes as codes;

use super::Context;
use crate::deployment::parent;
use crate::hir::{DeclKind, Expr, ExprId};
use crate::resolve::cycle_error;
use crate::types::Ty;

pub(super) fn check(context: &mut Context<'_>) {
    let (db, decl, body) = (context.db, context.decl, context.body);
    let Some(resource) = context
        .azure_resource()
        .filter(|_| cycle_error(db, decl).is_none())
    else {
        return;
    };
    let has_parent = parent(db, decl).is_some();
    if let Some(value) = body.field("parent") {
        // Official quirk: even `!` and parentheses make it an expression.
        let is_plain = body.unasserted(value) == value && !body.is_grouped(value);
        let is_named = has_parent && is_plain;
        if !is_named && !reject_resource_parameter(context, value) {
            if context.inference.ty(value) != Ty::Error {
                let message = "`parent` must be just the name of a resource of this file, as in `network` or `networks[i]`.";
                context.report(codes::PARENT_NOT_A_SYMBOL, value, message);
            }
            return;
        }
    }
    if let Some(scope) = body.field("scope").filter(|_| has_parent) {
        context.report(
            codes::SCOPE_ON_CHILD,
            scope,
            "A child lives where its parent does. Put `scope` on the topmost resource.",
        );
    }
    check_name_segments(context, &resource.name, has_parent);
}

/// A child's name has one segment. Without a parent, a name has one for each level of its type.
fn check_name_segments(context: &mut Context<'_>, type_name: &str, has_parent: bool) {
    let body = context.body;
    let Some(name) = body.field("name") else {
        return;
    };
    // The holes of an interpolation may hold more slashes, so there only too many is an error.
    let (segments, is_whole) = match &body[name] {
        Expr::Str(text) => (std::slice::from_ref(text), true),
        Expr::Interpolation { segments, .. } => (&**segments, false),
        _ => return,
    };
    let found: usize = segments
        .iter()
        .map(|segment| segment.matches('/').count())
        .sum();
    let wanted = type_name.matches('/').count().saturating_sub(1);
    if has_parent && found > 0 {
        context.report(
            codes::CHILD_NAME_WITH_SLASH,
            name,
            "The parent gives the start of the name. Write only the child's own, without `/`.",
        );
    } else if !has_parent && (found > wanted || (is_whole && found < wanted)) {
        let message = match wanted {
            0 => format!("`{type_name}` is not a child type, so its name has no `/`."),
            _ => format!(
                "`{type_name}` needs a name of {} parts joined by `/`, or a `parent` and only the last part.",
                wanted + 1
            ),
        };
        context.report(codes::WRONG_NAME_SEGMENT_COUNT, name, message);
    }
}

/// Reports `value`, a `parent` or `scope`, if it is a parameter that holds a resource. Returns
/// whether it did.
pub(super) fn reject_resource_parameter(context: &mut Context<'_>, value: ExprId) -> bool {
    let db = context.db;
    let is_parameter = context
        .bindings
        .value(value)
        .is_some_and(|target| target.kind(db) == DeclKind::Param)
        && context.inference.ty(value).as_resource(db).is_some();
    if is_parameter {
        let message = "A resource from a parameter cannot be a parent or a scope. Declare it here as `existing`.";
        context.report(codes::PARAMETER_AS_PARENT, value, message);
    }
    is_parameter
}
