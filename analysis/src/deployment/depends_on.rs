//! What must be deployed before a declaration.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::runtime::whole_use;
use super::{Reference, RuntimeCause, is_omitted_from_template, runtime_reads};
use crate::db::Db;
use crate::hir::{Body, Decl, DeclKind, Expr, ExprId};
use crate::resolve::{bindings, cycle_error};
use crate::types::resource_of;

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
    let body = decl.body(db);
    let mut all: IndexSet<Reference<'db>, FxBuildHasher> = IndexSet::default();
    let mut add = |reference: Reference<'db>, is_read: bool| {
        let target = reference.target;
        let is_passed_through = target.kind(db) == DeclKind::Var
            || (target.header(db).is_existing
                && (naming == Naming::Classic || !is_read || is_omitted_from_template(db, target)));
        if is_passed_through {
            all.extend(
                dependencies(db, target, naming)
                    .iter()
                    .map(|further| further.through(db, &reference)),
            );
        } else {
            all.insert(reference);
        }
    };
    if let Some(target) = decl
        .parent(db)
        .filter(|_| decl.kind(db) == DeclKind::Resource)
    {
        add(
            Reference {
                target,
                index: None,
            },
            false,
        );
    }
    for (symbol, target) in bindings(db, decl).values() {
        if !matches!(
            target.kind(db),
            DeclKind::Var | DeclKind::Resource | DeclKind::Module
        ) {
            continue;
        }
        let declared = target.body(db);
        let is_loop = declared
            .value
            .is_some_and(|value| matches!(declared[value], Expr::For { .. }));
        let (whole, index) = whole_use(body, symbol, is_loop);
        let is_qualifier = body
            .parent(whole)
            .is_some_and(|outer| matches!(body[outer], Expr::Child { .. }));
        if !is_qualifier {
            let index = index
                .filter(|&index| is_known_outside(db, decl, index))
                .map(|it| decl.written(it));
            add(
                Reference { target, index },
                target.header(db).is_existing && is_read(db, decl, whole, target),
            );
        }
    }
    if all.len() > MAX_ITEMS {
        all = all
            .into_iter()
            .map(|it| Reference { index: None, ..it })
            .collect();
    }
    let wholes: FxHashSet<Decl<'db>> = all
        .iter()
        .filter(|it| it.index.is_none())
        .map(|it| it.target)
        .collect();
    all.into_iter()
        .filter(|it| it.index.is_none() || !wholes.contains(&it.target))
        .collect()
}

/// Whether this use of an `existing` resource needs more than its id, which is all that `list*` and `getSecret` take.
fn is_read<'db>(db: &'db dyn Db, decl: Decl<'db>, whole: ExprId, target: Decl<'db>) -> bool {
    let (body, reads) = (decl.body(db), runtime_reads(db, decl));
    let cause = |expr: ExprId| {
        reads
            .binary_search_by_key(&expr, |read| read.expr)
            .ok()
            .map(|at| reads[at].cause)
    };
    !resource_of(db, target)
        .as_ref()
        .is_ok_and(|resource| resource.is_azure())
        || cause(whole).is_some()
        || body
            .parent(whole)
            .is_some_and(|it| cause(it) == Some(RuntimeCause::Property(target)))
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
            Expr::Local(local) => body[local]
                .binder
                .is_some_and(|binder| binder <= index || Some(binder) == body.value),
            _ => reads
                .binary_search_by_key(&inner, |read| read.expr)
                .is_err(),
        })
}
