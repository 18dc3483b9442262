//! Values that can travel only one way: key vault references, and a module's secure outputs and
//! resources.
//!
//! `getSecret` compiles to a reference that Resource Manager resolves as it passes a parameter, so
//! no expression can compute with it. A secure output is fetched by a call that names its module,
//! so the compiler must see which module that is.

use tricep_codes as codes;

use super::Context;
use crate::hir::{Anchor, DeclKind, Expr, ExprId};
use crate::infer::Callee;
use crate::interface::linked_interface;
use crate::resolve::{TargetScope, target_scope};
use crate::types::{Flags, Kind, Ty};

pub(super) fn check(context: &mut Context<'_>) {
    let db = context.db;
    for (expr, node) in context.body.exprs.iter() {
        match node {
            Expr::Call(call) if call.name.text == "getSecret" => check_get_secret(context, expr),
            Expr::Member { .. } | Expr::Index { .. } => _ = check_module_output(context, expr),
            _ => {}
        }
    }
    if context.kind == DeclKind::Module
        && target_scope(db, context.file) == TargetScope::Local
        && linked_interface(db, context.decl)
            .is_some_and(|interface| interface.outputs.contains_secrets(db))
    {
        context.report(
            codes::SECURE_OUTPUT_IN_LOCAL_DEPLOYMENT,
            Anchor::Name,
            "A local deployment cannot use a module that has secure outputs.",
        );
    }
}

fn check_get_secret(context: &mut Context<'_>, call: ExprId) {
    match (context.inference.callee(call), context.kind) {
        (Some(Callee::Method { .. }), _) if !is_passed_securely(context, call) => {
            let message = "`getSecret` gives a reference, not the secret, so it can only be the whole value of \
                           a module's `@secure()` parameter, or a branch of `?:` there, without parentheses.";
            context.report(codes::MISPLACED_GET_SECRET, call, message);
        }
        (Some(Callee::Builtin { .. }), DeclKind::ParamValue)
            if context.body.value == Some(call) => {}
        (Some(Callee::Builtin { .. }), DeclKind::ParamValue | DeclKind::Var) => {
            let message = "`getSecret` gives a reference, not the secret, so it can only be the whole value of a `param`.";
            let code = if context.kind == DeclKind::Var {
                codes::MISPLACED_GET_SECRET_IN_PARAMETERS
            } else {
                codes::PARAMETER_NOT_COMPUTABLE
            };
            context.report(code, call, message);
        }
        _ => {}
    }
}

/// Whether the call is the whole value of a module's secure parameter or of an extension's setting,
/// or a branch of a `?:` that is.
fn is_passed_securely(context: &Context<'_>, call: ExprId) -> bool {
    let (db, body) = (context.db, context.body);
    let is_branch = |&(inner, outer): &(ExprId, ExprId)| {
        // Official quirk: parentheses hide the call.
        !body.is_grouped(inner)
            && matches!(body[outer], Expr::Ternary { condition, .. } if condition != inner)
    };
    let Some((value, object)) = context.steps_out(call).find(|step| !is_branch(step)) else {
        return false;
    };
    if body.is_grouped(value) {
        return false;
    }
    let Some(name) = body.name_of(value) else {
        return false;
    };
    match context
        .field_around(call)
        .filter(|_| context.kind == DeclKind::Module)
    {
        Some("params") if body.field("params") == Some(object) => {
            linked_interface(db, context.decl).is_none_or(|it| {
                it.params
                    .property(db, name)
                    .is_some_and(|param| param.ty.is_secure(db))
            })
        }
        field => field == Some("extensionConfigs"),
    }
}

/// Checks `expr` if it reads an output of a module. The result serves only for `?`.
fn check_module_output(context: &mut Context<'_>, expr: ExprId) -> Option<()> {
    let (db, body, inference) = (context.db, context.body, context.inference);
    let (outputs, name) = body.named_access(expr)?;
    let (module, _) = body
        .named_access(body.unasserted(outputs))
        .filter(|(_, member)| *member == "outputs")?;
    let modules = inference
        .ty(module)
        .members(db)
        .into_iter()
        .filter(|it| matches!(it.kind(db), Kind::Module(_)));
    let types: Vec<Ty<'_>> = modules
        .filter_map(|it| Some(it.property(db, "outputs")?.ty.property(db, name)?.ty))
        .collect();
    // Official quirk: a `!` is seen through only after an index.
    let is_direct = context
        .bindings
        .indexed(body, module)
        .is_some_and(|(it, index)| {
            it.kind(db) == DeclKind::Module
                && (index.is_some() || body.unasserted(module) == module)
        });
    if !is_direct && types.iter().any(|ty| ty.contains_secrets(db)) {
        let message = format!(
            "`{name}` is secure, so it must be read from the module's own name, with no variable or `!` between."
        );
        context.report(codes::INDIRECT_SECURE_OUTPUT, expr, message);
    }
    let resource = types.first()?.as_resource(db)?;
    let (_, property) = body.named_access(body.parent(expr)?)?;
    if !resource
        .body
        .property(db, property)?
        .flags
        .contains(Flags::READABLE_AT_DEPLOY_START)
    {
        let message = "A resource that a module outputs has only its id, name, type and API version here. \
                       Pass it to another module to read the rest.";
        context.report(codes::MODULE_OUTPUT_RESOURCE_PROPERTY, expr, message);
    }
    Some(())
}
