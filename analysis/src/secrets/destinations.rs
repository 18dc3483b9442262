//! The expressions whose values go to a place that takes a secret.

use rustc_hash::FxHashSet;

use super::flow::suppliers;
use super::names::is_secret_property;
use crate::db::Db;
use crate::files::File;
use crate::hir::{Body, Decl, DeclKind, Expr, ExprId, declarations};
use crate::infer::{findings_if_over_budget, infer};
use crate::resolve::{ExprRef, bindings};
use crate::types::{Flags, Ty, azure_resource, declared_type};

/// Whether the value of `at` becomes a secret, or a part of one, within its own declaration.
pub(crate) fn is_in_secure_place<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    secure_exprs(db, at.decl).binary_search(&at.expr).is_ok()
}

/// Also true if it gets there through variables or a parameter's default. That needs the types of the whole file.
pub fn goes_to_secure_place<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    if is_in_secure_place(db, at) {
        return true;
    }
    if !lends_value(db, at.decl) {
        return false;
    }
    let file = at.decl.file(db);
    // In a file that is too large to check, there is no telling.
    findings_if_over_budget(db, file).is_some()
        || all_secure_sources(db, file).contains(&at.decl.expr_ref(at.expr))
}

#[salsa::tracked]
fn all_secure_sources<'db>(db: &'db dyn Db, file: File) -> FxHashSet<ExprRef<'db>> {
    secure_sources(db, declarations(db, file).iter().copied())
}

/// The expressions in the secure places of `users`, and all that their values are computed from.
pub(super) fn secure_sources<'db>(
    db: &'db dyn Db,
    users: impl Iterator<Item = Decl<'db>>,
) -> FxHashSet<ExprRef<'db>> {
    let mut pending: Vec<ExprRef<'db>> = users
        .flat_map(|user| {
            secure_places(db, user)
                .iter()
                .map(move |&it| user.expr_ref(it))
        })
        .collect();
    let mut seen = FxHashSet::default();
    while let Some(at) = pending.pop() {
        // Every iteration of a loop counts, so the one that a read picked is dropped.
        let at = at.decl.expr_ref(at.expr);
        if !seen.insert(at) {
            continue;
        }
        // Of `settings.password`, only that property is secret, if it can be told from the others.
        let source = at.resolve_value(db);
        if (source.decl, source.expr) != (at.decl, at.expr) {
            pending.push(source);
            continue;
        }
        for_each_ingredient(at.decl.body(db), at.expr, |it| {
            pending.push(at.with_expr(it))
        });
        if let Some(target) = bindings(db, at.decl).value(at.expr)
            && lends_value(db, target)
            && let Some(value) = target.body(db).value
        {
            pending.push(target.expr_ref(value));
        }
    }
    seen
}

/// Whether a use of `decl` may give the value that is written in it.
fn lends_value<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    matches!(decl.kind(db), DeclKind::Var | DeclKind::Param)
}

/// The secure places with all that is written in them, sorted.
#[salsa::tracked(returns(deref))]
fn secure_exprs<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<ExprId> {
    let mut pending = secure_places(db, decl).to_vec();
    let mut seen = FxHashSet::default();
    while let Some(expr) = pending.pop() {
        if seen.insert(expr) {
            for_each_ingredient(decl.body(db), expr, |it| pending.push(it));
        }
    }
    let mut sorted = Vec::from_iter(seen);
    sorted.sort();
    sorted
}

/// Visits what the value of `expr` is made of. A condition or an index only chooses, and is left out.
fn for_each_ingredient(body: &Body, expr: ExprId, mut visit: impl FnMut(ExprId)) {
    match body[expr] {
        Expr::Local(local) => suppliers(body, local).into_iter().for_each(visit),
        Expr::Ternary {
            then, otherwise, ..
        } => [then, otherwise].into_iter().for_each(visit),
        Expr::For { body: inner, .. }
        | Expr::If { body: inner, .. }
        | Expr::Index { base: inner, .. } => visit(inner),
        ref other => other.for_each_child(visit),
    }
}

/// The expressions that are given where a secret is asked for.
#[salsa::tracked(returns(deref))]
pub(super) fn secure_places<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<ExprId> {
    let (body, inference) = (decl.body(db), infer(db, decl));
    let mut places = Vec::new();
    for (expr, node) in body.exprs.iter() {
        let expected = if body.value == Some(expr) && body.annotation.is_some() {
            Some(declared_type(db, decl))
        } else {
            inference.expected(expr)
        };
        // The parts of these have expected types of their own, so a plain property beside a secure one stays plain.
        let has_checked_parts = matches!(
            node,
            Expr::Object(_)
                | Expr::Array(_)
                | Expr::For { .. }
                | Expr::If { .. }
                | Expr::Ternary { .. }
        );
        if let Some(ty) = expected
            && (ty.is_secure(db) || (!has_checked_parts && ty.contains_secrets(db)))
        {
            places.push(expr);
        }
        // A secure parameter with a list of allowed values has only that list as its type.
        if let Some(parameters) = expected
            && decl.kind(db) == DeclKind::Module
        {
            for (name, _, value) in body.properties(expr) {
                let parameter = parameters.non_null(db).property(db, name);
                if parameter.is_some_and(|it| it.flags.contains(Flags::SECURE)) {
                    places.push(value);
                }
            }
        }
        if decl.kind(db) == DeclKind::Resource {
            for (name, _, value) in body.properties(expr) {
                let is_text = !matches!(inference.ty(value).base(db), Some(Ty::Bool | Ty::Int));
                if is_text && is_named_like_secret(db, decl.expr_ref(expr), name) {
                    places.push(value);
                }
            }
        }
    }
    places
}

/// Whether the property `name` of `object`, in a resource, takes a secret to judge by its name.
fn is_named_like_secret<'db>(db: &'db dyn Db, object: ExprRef<'db>, name: &str) -> bool {
    let body = object.decl.body(db);
    let holder = body.ancestors(object.expr).find_map(|it| body.name_of(it));
    let type_name = azure_resource(db, object.decl).map_or("", |it| &it.name);
    is_secret_property(type_name, holder.map_or("", |it| it), name)
}
