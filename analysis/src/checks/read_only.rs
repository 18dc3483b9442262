//! A part of one resource that is passed on whole, as in `properties: other.properties`.
//!
//! Its type fits, but it carries the properties that only Azure can set. Inference reports those
//! where they are written out. Here they all get one warning, on the value that holds them.

use tricep_codes as codes;

use super::Context;
use crate::finding::Severity;
use crate::hir::{Expr, ExprId, Name};
use crate::types::list;

pub(super) fn check(context: &mut Context<'_>) {
    let body = context.body;
    for (expr, node) in body.exprs.iter() {
        if !matches!(node, Expr::Member { .. }) {
            continue;
        }
        let is_passed_whole = match body.parent(expr) {
            Some(outer) => matches!(body[outer], Expr::Object(_)),
            None => true,
        };
        if !is_passed_whole || !is_read_from_resource(context, expr) {
            continue;
        }
        let names = read_only_names(context, expr).unwrap_or_default();
        if !names.is_empty() {
            let message = format!(
                "This value also holds {}, which can be read but not set. Pick the properties that you need.",
                list(names)
            );
            let finding = context.report(codes::READ_ONLY_PROPERTY, expr, message);
            finding.severity = Severity::Warning;
        }
    }
}

/// A `resourceInput<>` value has the same read-only properties in its type, but need not hold them.
fn is_read_from_resource(context: &Context<'_>, mut expr: ExprId) -> bool {
    let (db, body) = (context.db, context.body);
    while let Some((base, _)) = body.access(expr) {
        if context
            .inference
            .ty(base)
            .non_null(db)
            .as_resource(db)
            .is_some()
        {
            return true;
        }
        expr = body.unasserted(base);
    }
    false
}

/// The properties that are read-only both in the value and in the place that it goes to.
fn read_only_names<'db>(context: &Context<'db>, expr: ExprId) -> Option<Vec<&'db Name>> {
    let db = context.db;
    let wanted = context
        .inference
        .expected(expr)?
        .non_null(db)
        .as_object(db)?;
    let given = context.inference.ty(expr).non_null(db).as_object(db)?;
    let mut names = Vec::new();
    for property in given.properties().iter().filter(|it| it.is_read_only()) {
        if wanted
            .property(&property.name)
            .is_some_and(|it| it.is_read_only())
        {
            names.push(&property.name);
        }
    }
    Some(names)
}
