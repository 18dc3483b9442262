//! Uses of a *collection*, a loop of resources or modules: as a whole, as in `length(apps)`, and by
//! index, as in `apps[i]`.

use tricep_codes as codes;

use super::Context;
use super::functions::lambda_variable;
use crate::db::Db;
use crate::deployment::{RuntimeCause, RuntimeRead, is_inside_nameof, runtime_reads};
use crate::hir::{Decl, DeclKind, Expr, ExprId};

pub(super) fn check(context: &mut Context<'_>) {
    let (db, body) = (context.db, context.body);
    for read in runtime_reads(db, context.decl) {
        if let Some(collection) =
            whole_collection(db, read).filter(|_| !allows_whole(context, read.expr))
        {
            let name = collection.name(db);
            let message = format!(
                "All of the loop `{name}` can be read only in `properties`, `params`, variables and outputs, \
                 and never inside a `for`. Pick one item, as in `{name}[0]`."
            );
            context.report(codes::WHOLE_COLLECTION, read.expr, message);
        }
    }
    for (expr, node) in body.exprs.iter() {
        let Expr::Index { index, safe, .. } = *node else {
            continue;
        };
        let Some((target, _)) = context
            .bindings
            .indexed(body, expr)
            .filter(|(it, _)| it.header(db).is_loop)
        else {
            continue;
        };
        let name = target.name(db);
        if safe {
            context.report(
                codes::SAFE_INDEX_OF_COLLECTION,
                expr,
                format!("`[?]` does not work on the loop `{name}`. Remove the `?`."),
            );
        }
        if let Some(variable) = lambda_variable(context, index)
            .filter(|_| !is_inside_nameof(body, context.inference, expr))
        {
            let message = format!(
                "An index into the loop `{name}` cannot use the lambda's `{variable}`. Use a `for`."
            );
            context.report(codes::LAMBDA_VARIABLE_IN_INDEX, index, message);
        }
    }
}

/// The loop that this reads without an index, itself or through variables.
fn whole_collection<'db>(db: &'db dyn Db, read: &RuntimeRead<'db>) -> Option<Decl<'db>> {
    match read.cause {
        RuntimeCause::Collection(target) => Some(target),
        RuntimeCause::Variable(variable) => collection_in(db, variable),
        _ => None,
    }
}

#[salsa::tracked(returns(copy))]
fn collection_in<'db>(db: &'db dyn Db, variable: Decl<'db>) -> Option<Decl<'db>> {
    runtime_reads(db, variable)
        .iter()
        .find_map(|read| whole_collection(db, read))
}

/// Whether a template can read all the items of a collection at `expr`.
fn allows_whole(context: &Context<'_>, expr: ExprId) -> bool {
    let is_in_loop = context
        .body
        .ancestors(expr)
        .any(|outer| context.is_loop(outer));
    match (context.kind, context.field_around(expr)) {
        (_, Some("dependsOn")) => true,
        _ if is_in_loop => false,
        (DeclKind::Var | DeclKind::Output, _) | (DeclKind::Module, Some("params")) => true,
        (DeclKind::Resource, Some(field)) => {
            field == "properties" || context.azure_resource().is_none()
        }
        _ => false,
    }
}
