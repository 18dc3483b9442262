//! Values that lack members which their type promises.
//!
//! As a value, a resource is what `reference(..., 'full')` returns, which has no `name` or `type`. A module has no `name`
//! either, and a scope such as `resourceGroup('shared')` is `{}`. The official compiler passes these on, and the
//! deployment fails wherever the member is read, perhaps three modules away.
//!
//! `needs` finds the values whose members are read, here or by whatever receives them, and `origins` finds what such a
//! value may be. If it is a resource or module of this file, the expression is *completed*: lowering merges the missing
//! members into each resource in it. Where that cannot help, the value gets a warning.
//!
//! Completing every value would be simpler, but would change templates that work, and the names hashed from them.

mod json;
mod needs;
mod origins;

use indexmap::IndexMap;
use tricep_codes as codes;

use self::needs::{MAX_DEPTH, Need, needs};
use self::origins::{Origin, origins};
use crate::db::Db;
use crate::deployment::{
    RuntimeCause, indirect_read, is_structural_use, names_scope, runtime_reads, uses_whole_resource,
};
use crate::files::{File, FileKind};
use crate::finding::Finding;
use crate::hir::{Decl, DeclKind, Expr, ExprId, declarations_of};
use crate::infer::infer;
use crate::resolve::{ExprRef, bindings, cycle_error, link};

/// The expressions in which each resource and module must come with its `name` and `type`.
#[salsa::tracked(returns(deref))]
pub(super) fn completed<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<ExprId> {
    if !uses_whole_resource(db, decl) {
        return Vec::new();
    }
    let mut found: Vec<ExprId> = needs(db, decl, MAX_DEPTH)
        .iter()
        .filter(|need| need.is_for_identity())
        .filter(|need| origins(db, &need.holder).contains(&Origin::Resource))
        .map(|need| lowered_with(db, need.holder.value))
        .collect();
    found.sort();
    found.dedup();
    found
}

/// The values whose members are needed, and which no template can give them.
pub fn incomplete_values<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Finding<'db>> {
    if !may_be_incomplete(db, decl) {
        return Vec::new();
    }
    let mut messages = IndexMap::new();
    for need in needs(db, decl, MAX_DEPTH) {
        let origins = origins(db, &need.holder);
        if let Some(message) = origins.iter().find_map(|it| message(db, &need, it)) {
            let place = need.read.unwrap_or(need.holder.value.expr);
            messages.entry(place).or_insert(message);
        }
    }
    let finding = |(at, message)| Finding::new(codes::NAME_NOT_AVAILABLE, decl.at(at), message);
    messages.into_iter().map(finding).collect()
}

fn message<'db>(db: &'db dyn Db, need: &Need<'db>, origin: &Origin) -> Option<&'static str> {
    let is_computed = || {
        let read = need.read.map(|it| need.holder.value.with_expr(it));
        read.and_then(|it| indirect_read(db, it)).is_some()
    };
    Some(match origin {
        Origin::Output if need.is_for_identity() => {
            "This needs the `name` or `type` of a resource or module that a module outputs as a value, and Azure gives \
             neither with it. Output an object, as in `{ name: app.name }`."
        }
        Origin::ModuleLoop if need.is_for_identity() && !is_computed() => {
            "This needs the `name` of a module, which Azure does not give with a whole loop of them. Read it from the \
             symbol, as in `apps[i].name`."
        }
        Origin::Scope if !is_computed() => {
            "A property of this is read, but it may be a scope such as `resourceGroup('shared')`, which has none. Use \
             its name, or declare it as an `existing` resource."
        }
        _ => return None,
    })
}

/// The expression around `value` whose lowering includes all that `value` stands for.
fn lowered_with<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> ExprId {
    let body = value.decl.body(db);
    let mut expr = value.expr;
    loop {
        // A chain of accesses is lowered as one, and a lambda's variable comes from the call that binds it.
        let mut binders = value.with_expr(expr).free_locals(db);
        let outer = body.access_into(expr).or_else(|| {
            binders.find_map(|local| match body[local].binder? {
                lambda if matches!(body[lambda], Expr::Lambda { .. }) => body.parent(lambda),
                repeated => Some(repeated).filter(|&it| body.value != Some(it)),
            })
        });
        match outer {
            Some(outer) => expr = outer,
            None => return expr,
        }
    }
}

/// False for most declarations, which spares them the search.
#[salsa::tracked(returns(copy))]
fn may_be_incomplete<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    if cycle_error(db, decl).is_some() {
        return false;
    }
    let is_value = |expr: ExprId| !is_structural_use(db, decl.expr_ref(expr));
    let mut exprs = decl.body(db).exprs.iter();
    let mut used = bindings(db, decl).values();
    uses_whole_resource(db, decl)
        || exprs.any(|(expr, _)| names_scope(db, decl.expr_ref(expr)) && is_value(expr))
        || used.any(|(expr, it)| {
            matches!(it.kind(db), DeclKind::Var | DeclKind::Func)
                && may_be_incomplete(db, it)
                && is_value(expr)
        })
        || runtime_reads(db, decl).iter().any(|read| match read.cause {
            RuntimeCause::Property(module) if module.kind(db) == DeclKind::Module => {
                may_read_incomplete_output(db, decl.expr_ref(read.expr), module)
            }
            _ => false,
        })
}

/// `outputs` is `module.outputs`.
fn may_read_incomplete_output<'db>(
    db: &'db dyn Db,
    outputs: ExprRef<'db>,
    module: Decl<'db>,
) -> bool {
    let Some(file) = link(db, module).file() else {
        return false;
    };
    // Reading a registry module's template takes time.
    let output = outputs.decl.body(db).access_into(outputs.expr);
    let is_plain = || output.is_some_and(|it| needs::is_scalar(db, infer(db, outputs.decl).ty(it)));
    may_be_incomplete(db, module)
        || match file.kind(db) {
            FileKind::Json => !is_plain() && json::outputs_resource(db, file),
            _ => has_incomplete_output(db, file),
        }
}

#[salsa::tracked(returns(copy))]
fn has_incomplete_output(db: &dyn Db, file: File) -> bool {
    declarations_of(db, file, DeclKind::Output).any(|it| may_be_incomplete(db, it))
}
