//! What works in a classic template, and fails or means something else under `languageVersion` 2.0.

use tricep_codes as codes;

use super::Context;
use crate::deployment::{Naming, is_symbolic_by_dialect, naming, read_by_name, runtime_reads};
use crate::hir::{Expr, ExprId};
use crate::resolve::ExprRef;
use crate::template::DEPLOYMENT_TYPE;

pub(super) fn check(context: &mut Context<'_>) {
    reads_by_name(context);
    outer_scope(context);
}

/// Where only the dialect makes the template symbolic, the build gives these reads an id.
fn reads_by_name(context: &mut Context<'_>) {
    let (db, decl, file) = (context.db, context.decl, context.file);
    for read in runtime_reads(db, decl) {
        if let Some(named) = read_by_name(db, decl.expr_ref(read.expr))
            && !named.is_also_symbol
            && naming(db, file) == Naming::Symbolic
            && !is_symbolic_by_dialect(db, file)
        {
            let message = format!(
                "This file builds to `languageVersion` 2.0, where a bare name finds no resource. \
                 Read it through its symbol, `{}`.",
                named.target.name(db)
            );
            context.report(codes::NEEDS_CLASSIC_TEMPLATE, read.expr, message);
        }
    }
}

/// A nested template is evaluated in the outer scope by default, but in a symbolic template only in its own.
fn outer_scope(context: &mut Context<'_>) {
    let (db, decl, body) = (context.db, context.decl, context.body);
    let resource = context.azure_resource();
    if !resource.is_some_and(|it| it.name.eq_ignore_ascii_case(DEPLOYMENT_TYPE)) {
        return;
    }
    let Some(properties) = body.field("properties") else {
        return;
    };
    let Some(template) = body.property(properties, "template") else {
        return;
    };
    let text = |value: ExprRef<'_>| Some(value.decl.body(db).string(value.expr)?.to_lowercase());
    let is_affected = match body.property(properties, "expressionEvaluationOptions") {
        Some(options) => {
            let scope = body.property(options, "scope");
            let scope = scope.and_then(|it| text(decl.expr_ref(it).resolve_value(db)));
            scope.as_deref() == Some("outer")
        }
        // The rule `nested-deployment-template-scoping` reports the names in it.
        None => {
            let is_call = |it: ExprId| matches!(body[it], Expr::Call(_));
            matches!(body[template], Expr::Object(_)) && body.descendants(template).any(is_call)
        }
    };
    if is_affected && is_symbolic_by_dialect(db, context.file) {
        let message = "`@onlyIfModified` and `@onlyIfNotExists(condition)` need `languageVersion` 2.0, where this \
                       template cannot be evaluated in the outer scope. Write a `module`, or set its scope to `inner`.";
        context.report(codes::NEEDS_CLASSIC_TEMPLATE, template, message);
    }
}
