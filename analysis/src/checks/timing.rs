//! Runtime values in places that Resource Manager evaluates before it deploys anything.
//!
//! Those *early places* are, chiefly, a resource's name and scope, its condition, and the array of
//! a loop. `deployment::runtime_reads` lists the values that come too late for them. The rules for
//! an `existing` resource that is named by such a value, and so is not in the template, are here
//! too.

use tricep_codes::{self as codes, Code};

use super::Context;
use super::functions::{reads_resource, takes_argument};
use crate::config::config;
use crate::db::Db;
use crate::deployment::{RuntimeCause, RuntimeRead, denoted, is_inlined, runtime_reads};
use crate::hir::{Decl, DeclKind, Expr, ExprId};
use crate::infer::Callee;
use crate::types::Flags;

pub(super) fn check(context: &mut Context<'_>) {
    for read in runtime_reads(context.db, context.decl) {
        check_read_of_inlined_resource(context, read);
        check_needed_early(context, read);
    }
    check_inlined_dependencies(context);
    check_conditional_dependencies(context);
}

fn check_needed_early<'db>(context: &mut Context<'db>, read: &RuntimeRead<'db>) {
    let db = context.db;
    let Some((code, place)) = early_place(context, read) else {
        return;
    };
    let Some((holder, root)) = root_cause(db, context.decl, read) else {
        return;
    };
    let subject = describe_read(db, holder, root);
    let reason = match read.cause {
        RuntimeCause::Variable(variable) => {
            format!("`{}` uses {subject}, which", variable.name(db))
        }
        _ => subject,
    };
    let hint = match root.cause {
        RuntimeCause::Property(it) | RuntimeCause::Whole(it) if it.kind(db) == DeclKind::Module => {
            " Of a module, only `name` is known by then."
        }
        RuntimeCause::Property(_) | RuntimeCause::Whole(_) => {
            " Of a resource, only `id`, `name`, `type` and `apiVersion` are known by then."
        }
        _ => "",
    };
    let message = format!(
        "{place} must be known before the deployment starts, but {reason} comes later.{hint}"
    );
    let finding = context.report(code, read.expr, message);
    if matches!(read.cause, RuntimeCause::Variable(_)) {
        finding.point_to(holder.at(root.expr), "The runtime value.");
    }
}

/// The innermost place around the read that needs its value early: a code, and what to call the place.
fn early_place(context: &Context<'_>, read: &RuntimeRead<'_>) -> Option<(Code, String)> {
    let (db, body) = (context.db, context.body);
    if context.decl.header(db).is_existing || context.is_untyped() {
        return None;
    }
    for (inner, outer) in context.steps_out(read.expr) {
        match &body[outer] {
            node @ Expr::Call(call)
                if takes_argument(node, inner) && reads_resource(context, outer) =>
            {
                return Some((
                    codes::RUNTIME_VALUE_IN_ARGUMENT,
                    format!("The arguments of `{}`", call.name.text),
                ));
            }
            Expr::Call(_)
                if matches!(
                    context.inference.callee(outer),
                    Some(Callee::Decorator("validate"))
                ) =>
            {
                return Some((
                    codes::RUNTIME_VALUE_IN_PROPERTY,
                    "The test of `@validate`".into(),
                ));
            }
            Expr::For { iterable, .. } if *iterable == inner => {
                return Some((codes::RUNTIME_VALUE_IN_LOOP, "The array of a `for`".into()));
            }
            Expr::For { .. } if context.kind == DeclKind::Var && body.value == Some(outer) => {
                return Some((
                    codes::RUNTIME_VALUE_IN_VARIABLE_LOOP,
                    "The items of a variable's `for`".into(),
                ));
            }
            Expr::If { condition, .. } if *condition == inner => {
                // A built-in function there has a code of its own.
                return context.inference.builtin(read.expr).is_none().then(|| {
                    (
                        codes::RUNTIME_VALUE_IN_CONDITION,
                        "The condition of an `if`".into(),
                    )
                });
            }
            _ => {}
        }
    }
    match context.kind {
        DeclKind::Func => Some((
            codes::RUNTIME_VALUE_IN_FUNCTION,
            "What a function returns".into(),
        )),
        DeclKind::Extension if config(db, context.file).feature("moduleExtensionConfigs") => {
            Some((
                codes::RUNTIME_VALUE_IN_EXTENSION_DEFAULT,
                "An extension's default configuration".into(),
            ))
        }
        _ => {
            if let Some(name) = early_extension_property(context, read.expr) {
                return Some((codes::RUNTIME_VALUE_IN_PROPERTY, format!("`{name}`")));
            }
            let field = context.field_around(read.expr)?;
            if matches!(field, "tags" | "sku")
                && config(db, context.file).feature("runtimeValuesInTagsAndSku")
            {
                return None;
            }
            let is_early = context
                .declared_body()?
                .property(db, field)?
                .flags
                .contains(Flags::REQUIRES_DEPLOY_TIME_CONSTANT);
            is_early.then(|| (codes::RUNTIME_VALUE_IN_PROPERTY, format!("`{field}`")))
        }
    }
}

/// The property around `expr` that an extension needs at the start. Unlike Azure's it may be nested, as `metadata.name` is.
fn early_extension_property<'db>(context: &Context<'db>, expr: ExprId) -> Option<&'db str> {
    if context.kind != DeclKind::Resource || context.azure_resource().is_some() {
        return None;
    }
    context.steps_out(expr).find_map(|(value, object)| {
        let name = context.body.name_of(value)?;
        let property = context
            .inference
            .expected(object)?
            .property(context.db, name)?;
        property
            .flags
            .contains(Flags::REQUIRES_DEPLOY_TIME_CONSTANT)
            .then_some(name.as_str())
    })
}

/// The read of a resource that this one comes down to, past any variables, and the declaration that
/// holds it. A whole loop does not count, since `collections` has a rule for it.
fn root_cause<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    read: &RuntimeRead<'db>,
) -> Option<(Decl<'db>, RuntimeRead<'db>)> {
    match read.cause {
        RuntimeCause::Collection(_) => None,
        RuntimeCause::Variable(variable) => root_cause_in(db, variable),
        _ => Some((decl, *read)),
    }
}

#[salsa::tracked(returns(copy))]
fn root_cause_in<'db>(
    db: &'db dyn Db,
    variable: Decl<'db>,
) -> Option<(Decl<'db>, RuntimeRead<'db>)> {
    runtime_reads(db, variable)
        .iter()
        .find_map(|read| root_cause(db, variable, read))
}

fn describe_read(db: &dyn Db, holder: Decl<'_>, read: RuntimeRead<'_>) -> String {
    let body = holder.body(db);
    match (read.cause, &body[read.expr], body.named_access(read.expr)) {
        (RuntimeCause::Property(target), _, Some((_, name))) => {
            format!("`{}.{name}`", target.name(db))
        }
        (RuntimeCause::Property(target), ..) => format!("a property of `{}`", target.name(db)),
        (RuntimeCause::Whole(target), ..) => format!("`{}` as a whole", target.name(db)),
        (RuntimeCause::Identity(target), ..) => format!("the id of `{}`", target.name(db)),
        (_, Expr::Call(call), _) => format!("the result of `{}`", call.name.text),
        _ => "this value".into(),
    }
}

/// Of an `existing` resource that a runtime value identifies, only the identity can be read.
fn check_read_of_inlined_resource<'db>(context: &mut Context<'db>, read: &RuntimeRead<'db>) {
    let db = context.db;
    let target = match (read.cause, &context.body[read.expr]) {
        (RuntimeCause::Property(target), _) => Some(target),
        (RuntimeCause::Call, Expr::Call(call)) => call
            .receiver
            .and_then(|receiver| denoted(db, context.decl, receiver))
            .map(|it| it.target),
        _ => None,
    };
    if let Some(target) = target.filter(|&target| is_inlined(db, target)) {
        let message = format!(
            "A runtime value identifies `{}`, so only its `id`, `name`, `type` and `apiVersion` can be read. \
             To read more, pass that value to a module.",
            target.name(db)
        );
        context.report(codes::RUNTIME_IDENTITY_READ, read.expr, message);
    }
}

/// An `existing` resource that a runtime value identifies is not in the template, so it can neither
/// have `dependsOn` nor stand in a resource's. A module may name it there, and then waits for
/// whatever identifies it.
fn check_inlined_dependencies(context: &mut Context<'_>) {
    let (db, body) = (context.db, context.body);
    let Some(value) = body
        .field("dependsOn")
        .filter(|_| context.kind == DeclKind::Resource)
    else {
        return;
    };
    if is_inlined(db, context.decl) {
        let message = "A runtime value identifies this resource, so it is not in the template and cannot wait for others.";
        context.report(codes::DEPENDS_ON_IN_INLINED_RESOURCE, value, message);
    }
    let items: &[ExprId] = if let Expr::Array(items) = &body[value] {
        items
    } else {
        &[]
    };
    for &item in items {
        if let Some(reference) =
            denoted(db, context.decl, item).filter(|it| is_inlined(db, it.target))
        {
            let name = reference.target.name(db);
            let message = format!(
                "A runtime value identifies `{name}`, so it is not in the template to be waited for."
            );
            context.report(codes::DEPENDS_ON_INLINED_RESOURCE, item, message);
        }
    }
}

/// An entry of `dependsOn` cannot be one of two resources.
fn check_conditional_dependencies(context: &mut Context<'_>) {
    let (db, decl, body) = (context.db, context.decl, context.body);
    let Some(Expr::Array(items)) = body.field("dependsOn").map(|value| &body[value]) else {
        return;
    };
    for &item in items {
        let Expr::Ternary {
            condition,
            then,
            otherwise,
        } = body[item]
        else {
            continue;
        };
        let is_decided = context.inference.ty(condition).as_bool(db).is_some();
        let [then, otherwise] =
            [then, otherwise].map(|it| denoted(db, decl, it).map(|it| it.target));
        if !is_decided && then.is_some() && otherwise.is_some() && then != otherwise {
            let message = "An entry of `dependsOn` must be one resource or module. List both: one that is not deployed is ignored.";
            context.report(codes::ITEM_TYPE_MISMATCH, item, message);
        }
    }
}
