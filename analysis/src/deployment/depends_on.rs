//! What must be deployed before a declaration: the entries of its `dependsOn` in the template.
//!
//! Every mention of a resource or module counts, in the written `dependsOn` or anywhere else.
//! Nothing can wait for a variable, or for an `existing` resource that the template leaves out, so
//! such a mention is replaced by the dependencies of what it names.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::runtime::{is_azure_resource, whole_use};
use super::{Reference, RuntimeCause, is_omitted_from_template, runtime_reads};
use crate::db::Db;
use crate::hir::{Body, Decl, DeclKind, Expr, ExprId};
use crate::resolve::{bindings, cycle_error};

/// Beyond this many, single items are given up for their whole loops. Indexes can multiply along a chain of loops.
const MAX_ITEMS: usize = 1024;

/// How a template names its resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Naming {
    /// By id. `existing` resources are not in the template, so nothing can wait for them.
    Classic,
    /// By symbolic name, as in `languageVersion` 2.0. Whatever reads an `existing` resource waits for it.
    Symbolic,
}

/// The resources and modules that `decl` refers to or is nested in: directly, through variables, and through
/// `existing` resources. Where it waits for a whole loop, no item of that loop is listed. Two items may still be
/// spelt differently and mean the same.
pub fn dependencies<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    naming: Naming,
) -> &'db [Reference<'db>] {
    // A query with two arguments would intern them, and so outlive each half-typed declaration.
    match naming {
        Naming::Classic => classic_dependencies(db, decl),
        Naming::Symbolic => symbolic_dependencies(db, decl),
    }
}

#[salsa::tracked(returns(deref))]
fn classic_dependencies<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Reference<'db>> {
    find_dependencies(db, decl, Naming::Classic)
}

#[salsa::tracked(returns(deref))]
fn symbolic_dependencies<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Reference<'db>> {
    find_dependencies(db, decl, Naming::Symbolic)
}

fn find_dependencies<'db>(db: &'db dyn Db, decl: Decl<'db>, naming: Naming) -> Vec<Reference<'db>> {
    if cycle_error(db, decl).is_some() {
        return Vec::new();
    }
    let mut all = References::default();
    let mut add = |reference: Reference<'db>, is_read: bool| {
        let target = reference.target;
        let is_passed_through = target.kind(db) == DeclKind::Var
            || (target.header(db).is_existing
                && (naming == Naming::Classic || !is_read || is_omitted_from_template(db, target)));
        if is_passed_through {
            for further in dependencies(db, target, naming) {
                all.insert(further.through(db, &reference));
            }
        } else {
            all.insert(reference);
        }
    };
    if decl.kind(db) == DeclKind::Resource
        && let Some(target) = decl.parent(db)
    {
        let parent = Reference {
            target,
            index: None,
        };
        add(parent, false);
    }

    let body = decl.body(db);
    for (symbol, target) in bindings(db, decl).values() {
        if !matches!(
            target.kind(db),
            DeclKind::Var | DeclKind::Resource | DeclKind::Module
        ) {
            continue;
        }
        let target_body = target.body(db);
        let is_loop = target_body
            .value
            .is_some_and(|value| matches!(target_body[value], Expr::For { .. }));
        let (whole, index) = whole_use(body, symbol, is_loop);
        // In `network::subnet`, only the subnet is meant.
        if let Some(outer) = body.parent(whole)
            && matches!(body[outer], Expr::Child { .. })
        {
            continue;
        }
        let index = index
            .filter(|&index| is_known_outside(db, decl, index))
            .map(|index| decl.expr_ref(index));
        let is_read = target.header(db).is_existing && needs_more_than_id(db, decl, whole, target);
        add(Reference { target, index }, is_read);
    }
    without_redundant_items(all)
}

type References<'db> = IndexSet<Reference<'db>, FxBuildHasher>;

/// Drops the single items of each loop that is waited for as a whole.
fn without_redundant_items(mut all: References<'_>) -> Vec<Reference<'_>> {
    if all.len() > MAX_ITEMS {
        all = all
            .into_iter()
            .map(|it| Reference { index: None, ..it })
            .collect();
    }
    let whole_loops: FxHashSet<Decl<'_>> = all
        .iter()
        .filter(|it| it.index.is_none())
        .map(|it| it.target)
        .collect();
    all.into_iter()
        .filter(|it| it.index.is_none() || !whole_loops.contains(&it.target))
        .collect()
}

/// Whether this use of an `existing` resource reads its state. `list*` and `getSecret` do not.
fn needs_more_than_id<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    whole: ExprId,
    target: Decl<'db>,
) -> bool {
    if !is_azure_resource(db, target) {
        return true;
    }
    let reads = runtime_reads(db, decl);
    let cause = |expr: ExprId| {
        let position = reads.binary_search_by_key(&expr, |read| read.expr).ok()?;
        Some(reads[position].cause)
    };
    let access = decl.body(db).parent(whole);
    cause(whole).is_some() || access.and_then(cause) == Some(RuntimeCause::Property(target))
}

/// Whether `dependsOn` can evaluate the index: it is no runtime value, and uses no loop but the declaration's own.
fn is_known_outside(db: &dyn Db, decl: Decl<'_>, index: ExprId) -> bool {
    let body: &Body = decl.body(db);
    let reads = runtime_reads(db, decl);
    let is_from_end = body
        .parent(index)
        .is_some_and(|it| matches!(body[it], Expr::Index { from_end: true, .. }));
    !is_from_end
        && body.descendants(index).all(|inner| match body[inner] {
            // A binder's id follows all that is inside it, so a smaller one lies in the index.
            Expr::Local(local) => body[local]
                .binder
                .is_some_and(|binder| binder <= index || Some(binder) == body.value),
            _ => reads
                .binary_search_by_key(&inner, |read| read.expr)
                .is_err(),
        })
}
