//! The values that exist only once the deployment runs.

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
        DeclKind::Resource if decl.header(db).is_existing => {
            resource_of(db, decl)
                .as_ref()
                .is_ok_and(|resource| resource.is_azure())
                && (["name", "scope", "parent"]
                    .iter()
                    .any(|field| is_runtime_field(db, decl, field))
                    || parent(db, decl).is_some_and(|parent| is_inlined(db, parent.target)))
        }
        _ => false,
    }
}

/// Whether even a symbolic template leaves this `existing` resource out, and reads it by its id.
pub fn is_omitted_from_template<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    is_inlined(db, decl)
        || has_late_guard(db, decl)
        || (decl.header(db).is_existing && is_symbolic_by_dialect(db, decl.file(db)))
}

/// Whether the `if` or `for` of an `existing` resource, or of one around it, reads a runtime value, as no template may.
pub fn has_late_guard<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let is_late = |decl: Decl<'db>| {
        let body = decl.body(db);
        let is_outside = |read: &RuntimeRead<'_>| !body.is_within(read.expr, body.object());
        decl.header(db).is_existing
            && resource_of(db, decl)
                .as_ref()
                .is_ok_and(|resource| resource.is_azure())
            && runtime_reads(db, decl).iter().any(is_outside)
    };
    decl.outwards(db).any(is_late)
}

/// Whether `expr` lies inside `nameof(...)`, which never evaluates it.
pub fn is_inside_nameof(body: &Body, inference: &Inference<'_>, expr: ExprId) -> bool {
    body.ancestors(expr).any(
        |outer| matches!(&body[outer], Expr::Call(_) if inference.builtin(outer) == Some("nameof")),
    )
}

/// `symbol` with the index that picks an item of its loop and any `!`, and that index.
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

fn is_runtime_field(db: &dyn Db, decl: Decl<'_>, name: &str) -> bool {
    let body = decl.body(db);
    let holds = |value: ExprId| {
        runtime_reads(db, decl)
            .iter()
            .any(|it| body.is_within(it.expr, value))
    };
    let holds_late_item = |value: ExprId| match body.value.map(|whole| &body[whole]) {
        Some(&Expr::For { item, iterable, .. }) if holds(iterable) => body
            .descendants(value)
            .any(|it| matches!(body[it], Expr::Local(local) if local == item)),
        _ => false,
    };
    body.field(name)
        .is_some_and(|value| holds(value) || holds_late_item(value))
}

fn is_runtime_call(inference: &Inference<'_>, call: ExprId) -> bool {
    match inference.callee(call) {
        Some(Callee::Builtin { name, .. }) => builtins::function(name)
            .is_some_and(|function| function.flags.contains(FunctionFlags::RUNTIME)),
        Some(Callee::Method { name, .. }) => name != "getSecret",
        _ => false,
    }
}

fn symbol_read<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    symbol: ExprId,
    target: Decl<'db>,
) -> Option<RuntimeRead<'db>> {
    let (body, inference) = (decl.body(db), infer(db, decl));
    let is_deployed = match target.kind(db) {
        DeclKind::Resource | DeclKind::Module => inference.ty(symbol) != Ty::Error,
        DeclKind::Param => inference.ty(symbol).non_null(db).as_resource(db).is_some(),
        DeclKind::Var if is_inlined(db, target) => {
            return Some(RuntimeRead {
                expr: symbol,
                cause: RuntimeCause::Variable(target),
            });
        }
        _ => false,
    };
    if !is_deployed {
        return None;
    }
    let is_loop = target.header(db).is_loop;
    let (whole, index) = whole_use(body, symbol, is_loop);
    if is_loop && index.is_none() {
        return Some(RuntimeRead {
            expr: whole,
            cause: RuntimeCause::Collection(target),
        });
    }
    let identity = |expr| {
        is_inlined(db, target).then_some(RuntimeRead {
            expr,
            cause: RuntimeCause::Identity(target),
        })
    };
    let accessed = |expr: ExprId, names: Option<Vec<&str>>| {
        let flags = |name: &str| {
            inference
                .ty(whole)
                .property(db, name)
                .map(|property| property.flags)
        };
        match names {
            Some(names)
                if names.iter().all(|name| {
                    flags(name).is_some_and(|it| it.contains(Flags::KNOWN_AT_START))
                }) =>
            {
                let is_late = |name: &&str| {
                    *name == "id" || (*name == "name" && is_runtime_field(db, target, "name"))
                };
                identity(expr).filter(|_| names.iter().any(is_late))
            }
            // A misspelt property has been reported as that.
            Some(names)
                if inference.ty(expr) == Ty::Error
                    && names.iter().all(|name| flags(name).is_none()) =>
            {
                None
            }
            _ => Some(RuntimeRead {
                expr,
                cause: RuntimeCause::Property(target),
            }),
        }
    };
    match body.parent(whole).map(|outer| (outer, &body[outer])) {
        Some((_, Expr::Child { .. })) => None,
        Some((_, Expr::Call(call))) if call.receiver == Some(whole) => None,
        Some((outer, Expr::Member { name, .. })) => accessed(outer, Some(vec![&name.text])),
        Some((outer, &Expr::Index { base, index, .. })) if base == whole => {
            let name = |member: Ty<'db>| member.as_str(db).map(|name| name.as_str());
            accessed(
                outer,
                inference
                    .ty(index)
                    .members(db)
                    .into_iter()
                    .map(name)
                    .collect(),
            )
        }
        _ if is_handle(db, decl, whole) => identity(whole),
        _ => Some(RuntimeRead {
            expr: whole,
            cause: RuntimeCause::Whole(target),
        }),
    }
}

/// Whether `expr` is the value of `parent` or `scope`, or a branch of that value.
fn is_handle(db: &dyn Db, decl: Decl<'_>, expr: ExprId) -> bool {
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
