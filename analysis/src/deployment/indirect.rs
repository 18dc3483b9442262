//! Reads of `name` and `type` from a resource or module that arrives as a value, as in
//! `map(accounts, it => it.name)`.
//!
//! As a value, a resource is what `reference(..., 'full')` returns. That has an `id`, but no `name`
//! or `type`, and what it returns for a module has none of them. The official compiler reads them
//! there anyway, and the deployment fails. This module finds the reads that a template can compute
//! without asking Azure. `arm::incomplete` deals with all others.
//!
//! Here the *base* is the expression before the `.name`, and a resource's *identity* is an object
//! of its `id`, `name`, `type` and `apiVersion`, which the template can compute without a read.

use super::{RuntimeCause, called_scope, denoted, is_inlined, runtime_reads};
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Entry, Expr, ExprId, LocalId};
use crate::infer::infer;
use crate::resolve::{ExprRef, Part, ValueSource, bindings, cycle_error};
use crate::types::{Kind, Ty, azure_resource, declared_type};

/// The members of a resource that a template can compute without reading it.
const IDENTITY_MEMBERS: [&str; 4] = ["id", "name", "type", "apiVersion"];

/// How the template computes a member that the value of a resource or a scope lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IndirectRead {
    /// The base is computed once more, with an object of `IDENTITY_MEMBERS` in place of each resource.
    FromIdentity,
    /// The base is the item of a `map` that goes over such objects already: see `maps_identities`.
    FromMappedIdentity,
}

/// Each such access in the declaration, in the order of the arena.
#[salsa::tracked(returns(deref))]
fn indirect_reads<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<(ExprId, IndirectRead)> {
    let has_resources = uses_whole_resource(db, decl);
    let has_scopes = uses_named_scope(db, decl);
    let mut reads = Vec::new();
    if !has_resources && !has_scopes {
        return reads;
    }
    for (expr, _) in decl.body(db).exprs.iter() {
        let access = decl.expr_ref(expr);
        if has_scopes && let Some(read) = classify_scope_read(db, access) {
            reads.push((expr, read));
        } else if has_resources && let Some(read) = classify(db, access) {
            reads.push((expr, read));
        }
    }
    reads
}

pub(crate) fn indirect_read<'db>(db: &'db dyn Db, access: ExprRef<'db>) -> Option<IndirectRead> {
    let reads = indirect_reads(db, access.decl);
    let position = reads.binary_search_by_key(&access.expr, |it| it.0).ok()?;
    Some(reads[position].1)
}

/// Whether the value of a resource lacks this member of its symbol.
pub(crate) fn is_missing_from_value(member: &str) -> bool {
    member.eq_ignore_ascii_case("name") || member.eq_ignore_ascii_case("type")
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
pub(crate) fn deployed_source<'db>(
    db: &'db dyn Db,
    source: &ValueSource<'db>,
) -> Option<Decl<'db>> {
    let decl = bindings(db, source.value.decl).value(source.value.expr)?;
    let is_deployed = match decl.kind(db) {
        DeclKind::Resource => azure_resource(db, decl).is_some(),
        DeclKind::Param => declared_type(db, decl)
            .non_null(db)
            .as_resource(db)
            .is_some(),
        kind => kind == DeclKind::Module,
    };
    (is_deployed && source.path.len() == usize::from(decl.header(db).is_loop)).then_some(decl)
}

fn classify<'db>(db: &'db dyn Db, access: ExprRef<'db>) -> Option<IndirectRead> {
    let body = access.decl.body(db);
    let (base, member) = body.named_access(access.expr)?;
    let base = access.with_expr(body.unasserted(base));
    if !is_missing_from_value(member) || is_direct(db, base) {
        return None;
    }
    let mut sources = base.sources(db);
    sources.extend(sources.clone().iter().flat_map(|it| merged_sources(db, it)));
    let is_resource = |it: &ValueSource<'db>| deployed_source(db, it).is_some();
    if !sources.iter().any(is_resource) {
        return None;
    }
    if has_identity_form(db, base) {
        return Some(IndirectRead::FromIdentity);
    }
    is_item_of_identities(db, base).then_some(IndirectRead::FromMappedIdentity)
}

/// The objects whose members `source` takes over, as `{ ...account }` and `union(account, more)` do.
pub(crate) fn merged_sources<'db>(
    db: &'db dyn Db,
    source: &ValueSource<'db>,
) -> Vec<ValueSource<'db>> {
    let (at, body) = (source.value, source.value.decl.body(db));
    let mut parts = Vec::new();
    if !source.path.is_empty() {
        return parts;
    }
    for entry in body.entries(at.expr) {
        if let Entry::Spread(operand) = *entry {
            parts.extend(at.with_expr(operand).sources(db));
        }
    }
    if let Some(call) = at.builtin_call(db) {
        let path = match call.name.text.as_str() {
            "union" | "intersection" => &[][..],
            "shallowMerge" => &[Part::Any][..],
            _ => return parts,
        };
        for &argument in &call.args {
            parts.extend(at.with_expr(argument).sources_of_part(db, path));
        }
    }
    parts
}

/// A read from a choice such as `isShared ? resourceGroup('shared') : resourceGroup()`. The checker allows it because
/// one branch has the member, but the template's value for the other is `{}`.
fn classify_scope_read<'db>(db: &'db dyn Db, access: ExprRef<'db>) -> Option<IndirectRead> {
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
    (is_id && has_identity_form(db, base)).then_some(IndirectRead::FromIdentity)
}

/// Whether `at` is a call such as `resourceGroup('shared')`, with arguments.
pub(crate) fn names_scope<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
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
pub(crate) fn is_direct<'db>(db: &'db dyn Db, base: ExprRef<'db>) -> bool {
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

/// Whether a resource, a module or a loop of them is a value in `decl`, or in a variable that it uses. A computed key
/// picks from such a value too.
#[salsa::tracked(returns(copy))]
pub(crate) fn uses_whole_resource<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let body = decl.body(db);
    runtime_reads(db, decl).iter().any(|read| {
        let is_whole = match read.cause {
            RuntimeCause::Whole(_) | RuntimeCause::Collection(_) => true,
            RuntimeCause::Property(_) => body.named_access(read.expr).is_none(),
            RuntimeCause::Variable(variable) => uses_whole_resource(db, variable),
            _ => false,
        };
        is_whole && !is_in_field(db, decl.expr_ref(read.expr), &["dependsOn"])
    })
}

/// Whether `at` only says where a resource or module goes, or what it waits for.
pub(crate) fn is_structural_use<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    is_in_field(db, at, &["parent", "scope", "dependsOn"])
}

fn is_in_field<'db>(db: &'db dyn Db, at: ExprRef<'db>, names: &[&str]) -> bool {
    let body = at.decl.body(db);
    matches!(at.decl.kind(db), DeclKind::Resource | DeclKind::Module)
        && names
            .iter()
            .any(|name| body.is_within(at.expr, body.field(name)))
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
