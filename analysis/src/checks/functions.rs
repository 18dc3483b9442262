//! Where functions may be called, where lambdas may stand, and what a parameter's default may use.

use tricep_codes as codes;

use super::Context;
use crate::builtins::is_list_function;
use crate::builtins::{self, FunctionFlags};
use crate::deployment::is_inside_nameof;
use crate::hir::{Call, DeclKind, Expr, ExprId, Name};
use crate::infer::Callee;
use crate::resolve::imported;
use crate::types::{Kind, Namespace};

pub(super) fn check(context: &mut Context<'_>) {
    let body = context.body;
    for (expr, node) in body.exprs.iter() {
        match node {
            Expr::Call(call) if !context.is_untyped() => check_call(context, expr, call),
            Expr::Lambda { .. }
                if !body
                    .parent(expr)
                    .is_some_and(|it| takes_argument(&body[it], expr)) =>
            {
                context.report(
                    codes::MISPLACED_LAMBDA,
                    expr,
                    "A lambda must itself be an argument, as in `map(items, x => x.id)`.",
                );
            }
            Expr::Name(name) => check_name(context, expr, name),
            // Official quirk: not even the default's own variables are allowed.
            Expr::Local(local)
                if context.kind == DeclKind::Param
                    && body.is_within(expr, body.value)
                    && !is_inside_nameof(body, context.inference, expr) =>
            {
                let message = format!(
                    "A default value can refer only to other parameters, and `{}` is not one. Compute the value in a variable.",
                    body[*local].name.text
                );
                context.report(codes::DEFAULT_REFERS_TO_NON_PARAMETER, expr, message);
            }
            _ => {}
        }
    }
}

/// Whether the call asks Azure about a resource, which a deployment must plan before it starts.
pub(super) fn reads_resource(context: &Context<'_>, call: ExprId) -> bool {
    match context.inference.callee(call) {
        Some(Callee::Builtin { name, .. }) => matches!(*name, "reference" | "list*"),
        Some(Callee::Method { name, .. }) => is_list_function(name),
        _ => false,
    }
}

/// A variable that `expr` uses and that a lambda around it binds.
pub(super) fn lambda_variable<'db>(context: &Context<'db>, expr: ExprId) -> Option<&'db Name> {
    let body = context.body;
    body.descendants(expr).find_map(|inner| match body[inner] {
        Expr::Local(local) => {
            let is_outside =
                |binder: ExprId| binder > expr && matches!(body[binder], Expr::Lambda { .. });
            body[local]
                .binder
                .is_some_and(is_outside)
                .then_some(&body[local].name.text)
        }
        _ => None,
    })
}

/// Whether `expr`, a child of `outer`, is an argument of a call and not its receiver.
pub(super) fn takes_argument(outer: &Expr, expr: ExprId) -> bool {
    matches!(outer, Expr::Call(call) if call.receiver != Some(expr))
}

fn check_call(context: &mut Context<'_>, expr: ExprId, call: &Call) {
    let (name, at) = (&call.name.text, call.name.span);
    let flags = context
        .inference
        .builtin(expr)
        .and_then(builtins::function)
        .map_or(FunctionFlags::empty(), |it| it.flags);
    if flags.contains(FunctionFlags::RUNTIME) {
        if context.kind == DeclKind::Param {
            context.report(
                codes::RUNTIME_FUNCTION_TOO_EARLY,
                at,
                format!("`{name}` runs during the deployment, too late for a default value."),
            );
        } else if context.body.is_within(expr, context.body.condition()) {
            context.report(
                codes::RUNTIME_FUNCTION_TOO_EARLY,
                at,
                format!("`{name}` runs during the deployment, too late for an `if`."),
            );
        }
    }
    if reads_resource(context, expr)
        && let Some(variable) = call
            .args
            .iter()
            .find_map(|&arg| lambda_variable(context, arg))
    {
        let message = format!(
            "The arguments of `{name}` cannot use the lambda's `{variable}`. Use a `for` loop."
        );
        context.report(codes::LAMBDA_VARIABLE_IN_RUNTIME_CALL, expr, message);
    }
}

fn check_name(context: &mut Context<'_>, expr: ExprId, name: &Name) {
    let db = context.db;
    let is_extension = || {
        matches!(
            context.inference.ty(expr).kind(db),
            Kind::Namespace(Namespace::Extension(_))
        )
    };
    match context.kind {
        DeclKind::Param if context.body.is_within(expr, context.body.value) => {
            let is_forbidden =
                context
                    .bindings
                    .value(expr)
                    .is_some_and(|target| match target.kind(db) {
                        DeclKind::Var | DeclKind::Resource | DeclKind::Module => true,
                        DeclKind::ImportedName => {
                            imported(db, target).is_some_and(|export| export.kind == DeclKind::Var)
                        }
                        _ => is_extension(),
                    });
            if is_forbidden && !is_inside_nameof(context.body, context.inference, expr) {
                let message = format!(
                    "A default value can refer only to other parameters, and `{name}` is not one."
                );
                context.report(codes::DEFAULT_REFERS_TO_NON_PARAMETER, expr, message);
            }
        }
        DeclKind::Resource | DeclKind::Output if is_extension() => {
            let message = "Only a module's `extensionConfigs` can read an extension's configuration. Pass the value as a parameter.";
            context.report(codes::EXTENSION_CONFIGURATION_IN_RESOURCE, expr, message);
        }
        _ => {}
    }
}
