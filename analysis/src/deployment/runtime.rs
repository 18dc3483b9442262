//! Finds the runtime values: those that exist only once the deployment runs.
//!
//! A resource's id, name, type and API version are computed before anything is deployed. The rest
//! of it, a module's outputs, and calls such as `listKeys()` come later. A template cannot declare
//! a variable that holds such a value, or an `existing` resource that is named by one. Those are
//! *inlined*, and a use of one is a runtime value in turn.

use super::parent;
use super::symbolic::is_symbolic_by_dialect;
use crate::builtins::{self, FunctionFlags};
use crate::db::Db;
use crate::hir::{Body, Decl, DeclKind, Expr, ExprId};
use crate::infer::{Callee, Inference, infer};
use crate::resolve::{bindings, cycle_error};
use crate::types::{Flags, Ty, resource_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct RuntimeRead<'db> {
    pub expr: ExprId,
    pub cause: RuntimeCause<'db>,
}

/// What it is that an expression reads at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub enum RuntimeCause<'db> {
    /// `reference`, `listKeys` or the like, on a resource or not.
    Call,
    /// A property of this resource or module other than its id, name, type and API version.
    Property(Decl<'db>),
    /// This resource or module as a whole.
    Whole(Decl<'db>),
    /// This loop of resources or modules, without an index.
    Collection(Decl<'db>),
    /// A variable that is inlined.
    Variable(Decl<'db>),
    /// The id or name of an `existing` resource that is inlined, or that resource as a `parent` or `scope`.
    Identity(Decl<'db>),
}

/// Each place in the declaration that reads such a value, in the order of the arena.
#[salsa::tracked(returns(deref))]
pub fn runtime_reads<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<RuntimeRead<'db>> {
    if cycle_error(db, decl).is_some() {
        return Vec::new();
    }
    let (body, bindings, inference) = (decl.body(db), bindings(db, decl), infer(db, decl));
    let read = |(expr, node): (ExprId, &Expr)| match node {
        Expr::Call(_) => is_runtime_call(inference, expr).then_some(RuntimeRead {
            expr,
            cause: RuntimeCause::Call,
        }),
        Expr::Name(_) | Expr::Child { .. } => symbol_read(db, decl, expr, bindings.value(expr)?),
        _ => None,
    };
    let mut reads: Vec<RuntimeRead<'db>> = body.exprs.iter().filter_map(read).collect();
    reads.retain(|read| !is_inside_nameof(body, inference, read.expr));
    reads.sort_by_key(|read| read.expr);
    reads
}

/// Whether a variable holds a runtime value, or an `existing` resource is identified by one.
/// A template cannot declare either, so each use repeats its expression.
#[salsa::tracked(returns(copy))]
pub fn is_inlined<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    match decl.kind(db) {
        DeclKind::Var => !runtime_reads(db, decl).is_empty(),
        DeclKind::Resource if decl.header(db).is_existing && is_azure_resource(db, decl) => {
            let has_runtime_id = ["name", "scope", "parent"]
                .iter()
                .any(|field| is_runtime_field(db, decl, field));
            has_runtime_id || parent(db, decl).is_some_and(|parent| is_inlined(db, parent.target))
        }
        _ => false,
    }
}

/// Whether even a symbolic template leaves this `existing` resource out, and reads it by its id.
pub(crate) fn is_omitted_from_template<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    is_inlined(db, decl)
        || has_runtime_guard(db, decl)
        || (decl.header(db).is_existing && is_symbolic_by_dialect(db, decl.file(db)))
}

/// Whether the `if` or `for` of an `existing` resource, or of one around it, reads a runtime
/// value. No template can declare such a resource.
pub(crate) fn has_runtime_guard<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    for resource in decl.outwards(db) {
        if !resource.header(db).is_existing || !is_azure_resource(db, resource) {
            continue;
        }
        let body = resource.body(db);
        let is_in_guard = |read: &RuntimeRead<'_>| !body.is_within(read.expr, body.object());
        if runtime_reads(db, resource).iter().any(is_in_guard) {
            return true;
        }
    }
    false
}

pub(super) fn is_azure_resource<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    resource_of(db, decl).as_ref().is_ok_and(|it| it.is_azure())
}

/// Whether `expr` lies inside `nameof(...)`, which never evaluates it.
pub fn is_inside_nameof(body: &Body, inference: &Inference<'_>, expr: ExprId) -> bool {
    body.ancestors(expr).any(
        |outer| matches!(&body[outer], Expr::Call(_) if inference.builtin(outer) == Some("nameof")),
    )
}

/// Widens a use of a symbol to take in any `!` and, for a loop, the index that picks an item. For
/// the `apps` of `apps[i]!.name`, it returns `apps[i]!` and `i`.
pub(super) fn whole_use(body: &Body, symbol: ExprId, is_loop: bool) -> (ExprId, Option<ExprId>) {
    let (mut whole, mut picked) = (symbol, None);
    while let Some(outer) = body.parent(whole) {
        match body[outer] {
            Expr::NonNull(_) => {}
            Expr::Index { base, index, .. } if base == whole && is_loop && picked.is_none() => {
                picked = Some(index)
            }
            _ => break,
        }
        whole = outer;
    }
    (whole, picked)
}

/// Whether a top-level property holds a runtime value, or the item of a loop over one.
fn is_runtime_field(db: &dyn Db, decl: Decl<'_>, name: &str) -> bool {
    let body = decl.body(db);
    let Some(value) = body.field(name) else {
        return false;
    };
    let reads = runtime_reads(db, decl);
    let holds_read = |outer: ExprId| reads.iter().any(|it| body.is_within(it.expr, outer));
    if holds_read(value) {
        return true;
    }
    let Some(&Expr::For { item, iterable, .. }) = body.value.map(|whole| &body[whole]) else {
        return false;
    };
    holds_read(iterable)
        && body
            .descendants(value)
            .any(|it| body[it] == Expr::Local(item))
}

fn is_runtime_call(inference: &Inference<'_>, call: ExprId) -> bool {
    match inference.callee(call) {
        Some(Callee::Builtin { name, .. }) => builtins::function(name)
            .is_some_and(|function| function.flags.contains(FunctionFlags::RUNTIME)),
        Some(Callee::Method { name, .. }) => name != "getSecret",
        _ => false,
    }
}

/// The runtime read that `symbol`, a use of `target` in `decl`, is the start of.
fn symbol_read<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    symbol: ExprId,
    target: Decl<'db>,
) -> Option<RuntimeRead<'db>> {
    let (body, inference) = (decl.body(db), infer(db, decl));
    let read = |expr: ExprId, cause: RuntimeCause<'db>| Some(RuntimeRead { expr, cause });
    let is_deployed = match target.kind(db) {
        DeclKind::Resource | DeclKind::Module => inference.ty(symbol) != Ty::Error,
        DeclKind::Param => inference.ty(symbol).non_null(db).as_resource(db).is_some(),
        DeclKind::Var if is_inlined(db, target) => {
            return read(symbol, RuntimeCause::Variable(target));
        }
        _ => false,
    };
    if !is_deployed {
        return None;
    }
    let is_loop = target.header(db).is_loop;
    let (whole, index) = whole_use(body, symbol, is_loop);
    if is_loop && index.is_none() {
        return read(whole, RuntimeCause::Collection(target));
    }

    if let Some(outer) = body.parent(whole) {
        let access = |names: &[&str]| {
            let cause = access_cause(db, target, inference.ty(whole), names, inference.ty(outer))?;
            read(outer, cause)
        };
        match &body[outer] {
            // The nested resource, or the call, is judged by itself.
            Expr::Child { .. } => return None,
            Expr::Call(call) if call.receiver == Some(whole) => return None,
            Expr::Member { name, .. } => return access(&[name.text.as_str()]),
            &Expr::Index { base, index, .. } if base == whole => {
                return match string_literals(db, inference.ty(index)) {
                    Some(names) => access(&names),
                    None => read(outer, RuntimeCause::Property(target)),
                };
            }
            _ => {}
        }
    }
    if !is_parent_or_scope(db, decl, whole) {
        return read(whole, RuntimeCause::Whole(target));
    }
    if is_inlined(db, target) {
        return read(whole, RuntimeCause::Identity(target));
    }
    None
}

/// Why reading any of `names` from `target` must wait for the deployment, if it must.
fn access_cause<'db>(
    db: &'db dyn Db,
    target: Decl<'db>,
    target_type: Ty<'db>,
    names: &[&str],
    result_type: Ty<'db>,
) -> Option<RuntimeCause<'db>> {
    let property = |name: &str| target_type.property(db, name);
    let is_known_at_start = |name: &&str| {
        property(name).is_some_and(|it| it.flags.contains(Flags::READABLE_AT_DEPLOY_START))
    };
    if names.iter().all(is_known_at_start) {
        let reads_runtime_id = is_inlined(db, target)
            && (names.contains(&"id")
                || (names.contains(&"name") && is_runtime_field(db, target, "name")));
        return reads_runtime_id.then_some(RuntimeCause::Identity(target));
    }
    // A misspelt property has an error already.
    if result_type == Ty::Error && names.iter().all(|name| property(name).is_none()) {
        return None;
    }
    Some(RuntimeCause::Property(target))
}

/// The strings that a value of this type may be, if the type lists them all.
fn string_literals<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Option<Vec<&'db str>> {
    let members = ty.members(db).into_iter();
    members.map(|it| Some(it.as_str(db)?.as_str())).collect()
}

/// Whether `expr` is the value of `parent` or `scope`, or a branch of that value.
fn is_parent_or_scope(db: &dyn Db, decl: Decl<'_>, expr: ExprId) -> bool {
    let body = decl.body(db);
    let is_passed_on =
        |outer: &ExprId| matches!(body[*outer], Expr::NonNull(_) | Expr::Ternary { .. });
    let value = body
        .ancestors(expr)
        .skip(1)
        .take_while(is_passed_on)
        .last()
        .unwrap_or(expr);
    matches!(decl.kind(db), DeclKind::Resource | DeclKind::Module)
        && body.parent(value) == body.object()
        && [body.field("parent"), body.field("scope")].contains(&Some(value))
}
