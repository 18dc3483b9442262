//! Where a `for` may stand, and whether the items of a resource's or module's loop can differ.

use tricep_codes::{self as codes, Code};

use super::Context;
use crate::hir::{Anchor, DeclKind, Expr, ExprId};
use crate::types::{Flags, list};

pub(super) fn check(context: &mut Context<'_>) {
    let (db, body) = (context.db, context.body);
    for (expr, _) in body
        .exprs
        .iter()
        .filter(|(_, node)| matches!(node, Expr::For { .. }))
    {
        if let Some((code, message)) = misplacement(context, expr) {
            context.report(code, expr, message);
        }
    }
    if context
        .decl
        .parent(db)
        .is_some_and(|parent| parent.header(db).is_loop)
    {
        let message =
            "A loop cannot have nested resources. Declare this one outside, with `parent`.";
        context.report(codes::NESTED_RESOURCE_IN_LOOP, Anchor::Name, message);
    }
    check_items_differ(context);
}

/// The error for the `for` at `expr`, if a template cannot have a loop there.
fn misplacement(context: &Context<'_>, expr: ExprId) -> Option<(Code, &'static str)> {
    use DeclKind::{Module, Output, ParamValue, Resource, Var};
    let body = context.body;
    let misplaced = Some((
        codes::MISPLACED_LOOP,
        "A `for` must be the whole value of a variable, output, resource or module, or of a property written out in \
         a resource or module. Move it to a variable, or use `map`.",
    ));
    if body.is_grouped(expr) {
        return Some((
            codes::MISPLACED_LOOP,
            "A `for` cannot stand in parentheses. Remove them.",
        ));
    }
    if body.value == Some(expr) {
        return misplaced
            .filter(|_| !matches!(context.kind, Resource | Module | Var | Output | ParamValue));
    }
    let is_written_out = |(inner, outer): (ExprId, ExprId)| match body[outer] {
        Expr::Object(_) => body.key_of(inner).is_some(),
        Expr::Array(_) => true,
        Expr::For { body: item, .. } | Expr::If { body: item, .. } => item == inner,
        _ => false,
    };
    let Some(key) = body.key_of(expr) else {
        return misplaced;
    };
    if !context.is_resource_or_module() || !context.steps_out(expr).all(is_written_out) {
        misplaced
    } else if context
        .steps_out(expr)
        .any(|(_, outer)| context.is_loop(outer) && body.value != Some(outer))
    {
        Some((
            codes::NESTED_PROPERTY_LOOP,
            "A property's loop cannot hold another. Use `map` for the inner one.",
        ))
    } else if matches!(body[key], Expr::Interpolation { .. }) {
        Some((
            codes::LOOP_UNDER_COMPUTED_NAME,
            "A property whose value is a loop needs a plain name, without `${...}`.",
        ))
    } else {
        None
    }
}

/// Reports a loop whose items all get one id, since no identifying property uses its variables.
fn check_items_differ(context: &mut Context<'_>) {
    let (db, body) = (context.db, context.body);
    let header = context.decl.header(db);
    if !header.is_loop || header.is_existing {
        return;
    }
    let (Some(declared), Some(object)) = (context.declared_body(), body.object()) else {
        return;
    };
    let is_loop_variable =
        |expr: ExprId| matches!(body[expr], Expr::Local(local) if body[local].binder == body.value);
    let mut identifiers = Vec::new();
    for (name, _, value) in body.properties(object) {
        let property = declared.property(db, name);
        if !property.is_some_and(|it| it.flags.contains(Flags::IDENTIFIER)) {
            continue;
        }
        if body.descendants(value).any(is_loop_variable) {
            return;
        }
        identifiers.push(name);
    }
    // Without a name, one is generated for each item, or its lack has been reported.
    if identifiers
        .iter()
        .all(|name| matches!(name.as_str(), "scope" | "parent"))
    {
        return;
    }

    let locals = body.locals.values().filter(|it| it.binder == body.value);
    let variables = list(locals.map(|it| &it.name.text));
    let fields = list(identifiers);
    let message = format!(
        "Every item of this loop gets the same {fields}. Make them differ with {variables}."
    );
    context.report(codes::LOOP_IDENTITY_NOT_UNIQUE, Anchor::Name, message);
}
