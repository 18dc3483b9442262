//! Reads of `name` and `type` from a resource or module that arrives as a value, as in
//! `map(accounts, it => it.name)`.
//!
//! As a value, a resource is what `reference(..., 'full')` returns. That has an `id`, but no `name`
//! or `type`, and what it returns for a module has none of them. The official compiler reads them
//! there anyway, and the deployment fails. This module finds such reads, and decides how the
//! template gets each value instead.
//!
//! Here the *base* is the expression before the `.name`, and a resource's *identity* is an object
//! of its `id`, `name`, `type` and `apiVersion`, which the template can compute without a read.

use super::{RuntimeCause, called_scope, denoted, is_inlined, parent, runtime_reads};
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Entry, Expr, ExprId, LocalId};
use crate::infer::infer;
use crate::resolve::{ExprRef, Part, ValueSource, bindings, cycle_error};
use crate::types::{Kind, Ty, azure_resource};

/// The members of a resource that a template can compute without reading it.
const IDENTITY_MEMBERS: [&str; 4] = ["id", "name", "type", "apiVersion"];

/// How the template gets a `name` or `type` that the value of a resource lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub enum IndirectRead<'db> {
    /// The base is computed once more, with an object of `IDENTITY_MEMBERS` in place of each resource.
    FromIdentity,
    /// The base is the item of a `map` that goes over such objects already: see `maps_identities`.
    FromMappedIdentity,
    /// The name is the last `segments` names in the id. `is_mixed` says that the base may be a plain object too.
    NameFromId { segments: usize, is_mixed: bool },
    /// Every resource that the base may be has the type of this one.
    TypeOf { resource: Decl<'db>, is_mixed: bool },
    /// The template has no way to get it, so `checks` reports the read.
    Unavailable,
    /// The base may be a scope such as `resourceGroup('shared')`, of which nothing but its ids is known.
    UnavailableOnScope,
}

/// Each such access in the declaration, in the order of the arena.
#[salsa::tracked(returns(deref))]
pub(crate) fn indirect_reads<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
) -> Vec<(ExprRef<'db>, IndirectRead<'db>)> {
    let has_resources = uses_whole_resource(db, decl);
    let has_scopes = uses_named_scope(db, decl);
    let mut reads = Vec::new();
    if !has_resources && !has_scopes {
        return reads;
    }
    for (expr, _) in decl.body(db).exprs.iter() {
        let access = decl.expr_ref(expr);
        if has_scopes && let Some(read) = classify_scope_read(db, access) {
            reads.push((access, read));
        } else if has_resources && let Some(read) = classify(db, access) {
            reads.push((access, read));
        }
    }
    reads
}

pub(crate) fn indirect_read<'db>(
    db: &'db dyn Db,
    access: ExprRef<'db>,
) -> Option<IndirectRead<'db>> {
    let reads = indirect_reads(db, access.decl);
    let position = reads
        .binary_search_by_key(&access.expr, |it| it.0.expr)
        .ok()?;
    Some(reads[position].1)
}

/// Whether the value of a resource lacks this member of its symbol.
pub(super) fn is_missing_from_value(member: &str) -> bool {
    member == "name" || member == "type"
}

/// Whether `call` is a `map` whose lambda takes nothing but `IDENTITY_MEMBERS` from its item, and among them one that
/// `reference` lacks.
pub(crate) fn maps_identities<'db>(db: &'db dyn Db, call: ExprRef<'db>) -> bool {
    let body = call.decl.body(db);
    let Some(written) = call.builtin_call(db).filter(|it| it.name.text == "map") else {
        return false;
    };
    let [array, lambda] = *written.args else {
        return false;
    };
    let Expr::Lambda { params, .. } = &body[lambda] else {
        return false;
    };
    let mut needs_identity = false;
    for expr in body.descendants(lambda) {
        if !matches!(body[expr], Expr::Local(local) if params.first() == Some(&local)) {
            continue;
        }
        let access = body.access_into(expr);
        match access.and_then(|it| body.named_access(it)) {
            Some((_, name)) if is_missing_from_value(name) => needs_identity = true,
            Some((_, name)) if IDENTITY_MEMBERS.contains(&name.as_str()) => {}
            _ => return false,
        }
    }
    let array = call.with_expr(array);
    let has_resources = || {
        let items = array.sources_of_part(db, &[Part::Any]);
        items.iter().any(|it| deployed_source(db, it).is_some())
    };
    needs_identity
        && uses_whole_resource(db, call.decl)
        && has_resources()
        && has_identity_form(db, array)
}

/// Whether `value` can be computed with an identity in place of each resource. A lambda might read more of one.
pub(crate) fn has_identity_form<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> bool {
    let body = value.decl.body(db);
    let is_lambda = |expr: ExprId| matches!(body[expr], Expr::Lambda { .. });
    body.descendants(value.expr).all(|expr| match body[expr] {
        Expr::Local(local) => !body[local].binder.is_some_and(is_lambda),
        Expr::Name(_) => match value.with_expr(expr).variable_value(db) {
            Some(variable) => variable_has_identity_form(db, variable.decl),
            None => true,
        },
        _ => !is_lambda(expr),
    })
}

/// The resource or module that the source is, or is one item of the loop of.
pub(super) fn deployed_source<'db>(
    db: &'db dyn Db,
    source: &ValueSource<'db>,
) -> Option<Decl<'db>> {
    let decl = bindings(db, source.value.decl).value(source.value.expr)?;
    let is_deployed = match decl.kind(db) {
        DeclKind::Resource => azure_resource(db, decl).is_some(),
        kind => kind == DeclKind::Module,
    };
    (is_deployed && source.path.len() == usize::from(decl.header(db).is_loop)).then_some(decl)
}

fn classify<'db>(db: &'db dyn Db, access: ExprRef<'db>) -> Option<IndirectRead<'db>> {
    let body = access.decl.body(db);
    let (base, member) = body.named_access(access.expr)?;
    let base = access.with_expr(body.unasserted(base));
    if !is_missing_from_value(member) || is_direct(db, base) {
        return None;
    }
    let mut holders = Vec::new();
    let mut is_mixed = false;
    let sources = base.sources(db);
    for source in &sources {
        match deployed_source(db, source) {
            Some(decl) => holders.push(decl),
            None => is_mixed = true,
        }
    }
    if sources.iter().any(|it| merges_resource(db, it, member)) {
        return Some(if has_identity_form(db, base) {
            IndirectRead::FromIdentity
        } else {
            IndirectRead::Unavailable
        });
    }
    let &first = holders.first()?;
    if has_identity_form(db, base) {
        return Some(IndirectRead::FromIdentity);
    }
    if is_item_of_identities(db, base) {
        return Some(IndirectRead::FromMappedIdentity);
    }
    let type_of = |decl: Decl<'db>| Some(azure_resource(db, decl)?.name.to_ascii_lowercase());
    let have_one_type = holders.iter().all(|&it| type_of(it) == type_of(first));
    let segments = name_segments(db, first);
    let have_one_shape = holders.iter().all(|&it| name_segments(db, it) == segments);
    Some(match segments {
        Some(segments) if member == "name" && have_one_shape => {
            IndirectRead::NameFromId { segments, is_mixed }
        }
        Some(_) if member == "type" && have_one_type => IndirectRead::TypeOf {
            resource: first,
            is_mixed,
        },
        _ => IndirectRead::Unavailable,
    })
}

/// Whether `source` is an object that takes `member` from a resource, as `{ ...account }` and `union(account, more)` do.
fn merges_resource<'db>(db: &'db dyn Db, source: &ValueSource<'db>, member: &str) -> bool {
    let (at, body) = (source.value, source.value.decl.body(db));
    if !source.path.is_empty() || body.property(at.expr, member).is_some() {
        return false;
    }
    let mut parts = Vec::new();
    for entry in body.entries(at.expr) {
        if let Entry::Spread(operand) = *entry {
            parts.extend(at.with_expr(operand).sources(db));
        }
    }
    if let Some(call) = at.builtin_call(db) {
        let path = match call.name.text.as_str() {
            "union" => &[][..],
            "shallowMerge" => &[Part::Any][..],
            _ => return false,
        };
        for &argument in &call.args {
            parts.extend(at.with_expr(argument).sources_of_part(db, path));
        }
    }
    parts.iter().any(|it| deployed_source(db, it).is_some())
}

/// A read from a choice such as `isShared ? resourceGroup('shared') : resourceGroup()`. The checker allows it because
/// one branch has the member, but the template's value for the other is `{}`.
fn classify_scope_read<'db>(db: &'db dyn Db, access: ExprRef<'db>) -> Option<IndirectRead<'db>> {
    let body = access.decl.body(db);
    let (base, member) = body.named_access(access.expr)?;
    let inference = infer(db, access.decl);
    let is_scope = |ty: Ty<'db>| matches!(ty.kind(db), Kind::Object(it) if it.scope.is_some());
    if inference.ty(access.expr) == Ty::Error
        || !inference.ty(base).members(db).into_iter().any(is_scope)
    {
        return None;
    }
    let base = access.with_expr(base);
    let sources = base.sources(db);
    let is_named = |it: &ValueSource<'db>| it.path.is_empty() && names_scope(db, it.value);
    if !sources.iter().any(is_named) {
        return None;
    }
    let is_id = matches!(member.as_str(), "name" | "subscriptionId");
    Some(if is_id && has_identity_form(db, base) {
        IndirectRead::FromIdentity
    } else {
        IndirectRead::UnavailableOnScope
    })
}

/// Whether `at` is a call such as `resourceGroup('shared')`, with arguments.
fn names_scope<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    called_scope(db, at).is_some_and(|scope| scope.operands().next().is_some())
}

/// Whether such a call stands in `decl`, or in a variable that it uses.
#[salsa::tracked(returns(copy))]
fn uses_named_scope<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    if cycle_error(db, decl).is_some() {
        return false;
    }
    let mut exprs = decl.body(db).exprs.iter();
    let mut used = bindings(db, decl).values();
    exprs.any(|(expr, _)| names_scope(db, decl.expr_ref(expr)))
        || used.any(|(_, it)| it.kind(db) == DeclKind::Var && uses_named_scope(db, it))
}

/// Whether the compiler knows which resource `base` is.
fn is_direct<'db>(db: &'db dyn Db, base: ExprRef<'db>) -> bool {
    let ty = infer(db, base.decl).ty(base.expr).non_null(db);
    matches!(ty.kind(db), Kind::Resource(_) | Kind::Module(_))
        && denoted(db, base.decl, base.expr).is_some()
}

fn is_item_of_identities<'db>(db: &'db dyn Db, base: ExprRef<'db>) -> bool {
    let body = base.decl.body(db);
    let Expr::Local(local) = *base.node(db) else {
        return false;
    };
    let call = body[local].binder.and_then(|lambda| body.parent(lambda));
    call.is_some_and(|call| mapping_is_of_identities(db, base.decl, call))
}

/// Memoised, since each use of the item asks.
#[salsa::tracked(returns(copy))]
fn mapping_is_of_identities<'db>(db: &'db dyn Db, decl: Decl<'db>, call: ExprId) -> bool {
    maps_identities(db, decl.expr_ref(call))
}

/// How many parts the `name` of a resource has. `None` for a module.
fn name_segments<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<usize> {
    let resource = azure_resource(db, decl)?;
    if parent(db, decl).is_some() {
        return Some(1);
    }
    Some(resource.name.matches('/').count().max(1))
}

/// Whether a resource, a module or a loop of them is a value in `decl`, or in a variable that it uses.
#[salsa::tracked(returns(copy))]
pub(super) fn uses_whole_resource<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    runtime_reads(db, decl).iter().any(|read| match read.cause {
        RuntimeCause::Whole(_) | RuntimeCause::Collection(_) => true,
        RuntimeCause::Variable(variable) => uses_whole_resource(db, variable),
        _ => false,
    })
}

#[salsa::tracked(returns(copy))]
fn variable_has_identity_form<'db>(db: &'db dyn Db, variable: Decl<'db>) -> bool {
    match variable.body(db).value {
        Some(value) if uses_whole_resource(db, variable) => {
            has_identity_form(db, variable.expr_ref(value))
        }
        _ => true,
    }
}

/// Whether a variable holds a resource, or a scope such as `resourceGroup('shared')`. The value that the template gives
/// the variable tells neither apart from another.
#[salsa::tracked(returns(copy))]
pub(crate) fn holds_identities<'db>(db: &'db dyn Db, variable: Decl<'db>) -> bool {
    if variable.kind(db) != DeclKind::Var || cycle_error(db, variable).is_some() {
        return false;
    }
    if is_inlined(db, variable) && uses_whole_resource(db, variable) {
        return true;
    }
    let mut exprs = variable.body(db).exprs.iter();
    let mut used = bindings(db, variable).values();
    exprs.any(|(expr, _)| called_scope(db, variable.expr_ref(expr)).is_some())
        || used.any(|(_, other)| holds_identities(db, other))
}

/// Whether a `for` can be a `map`. Resource Manager cannot read a resource that a lambda's variable picks.
pub fn can_become_map<'db>(db: &'db dyn Db, repeated: ExprRef<'db>) -> bool {
    let body = repeated.decl.body(db);
    let is_own = |local: LocalId| body[local].binder == Some(repeated.expr);
    !runtime_reads(db, repeated.decl).iter().any(|read| {
        let mut locals = repeated.with_expr(read.expr).free_locals(db);
        locals.any(is_own)
    })
}
