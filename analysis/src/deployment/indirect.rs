//! Reads of `name` and `type` from a resource or module that arrives as a value, as in `map(accounts, it => it.name)`.
//!
//! As a value, a resource is what `reference(..., 'full')` returns. That has an `id`, but no `name` or `type`, and what
//! it returns for a module has none of them. The official compiler reads them there anyway, and the deployment fails.
//! This module finds such reads, and decides how the template gets each value instead.

use super::{RuntimeCause, called_scope, denoted, is_inlined, parent, runtime_reads};
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Expr, ExprId, LocalId};
use crate::infer::{Callee, infer};
use crate::resolve::{ExprRef, Part, ValueSource, bindings, cycle_error};
use crate::types::{Flags, Kind, Property, Ty, azure_resource};

/// The members of a resource that a template can compute without reading it.
const IDENTITY_MEMBERS: [&str; 4] = ["id", "name", "type", "apiVersion"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub enum IndirectRead<'db> {
    /// The base is computed once more, with an object of `IDENTITY_MEMBERS` in place of each resource.
    FromIdentity,
    /// The base is the item of a `map` that goes over such objects already: see `maps_identities`.
    FromMappedIdentity,
    /// The name is the last `segments` names in the id. `is_mixed` says that the base may be a plain object too.
    NameFromId {
        segments: usize,
        is_mixed: bool,
    },
    /// Every resource that the base may be has the type of this one.
    TypeOf {
        resource: Decl<'db>,
        is_mixed: bool,
    },
    Unavailable,
}

/// Each such access in the declaration, in the order of the arena.
#[salsa::tracked(returns(deref))]
pub fn indirect_reads<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
) -> Vec<(ExprRef<'db>, IndirectRead<'db>)> {
    if !uses_whole_resource(db, decl) {
        return Vec::new();
    }
    let accesses = decl
        .body(db)
        .exprs
        .iter()
        .map(|(expr, _)| decl.written(expr));
    accesses
        .filter_map(|access| Some((access, classify(db, access)?)))
        .collect()
}

pub fn indirect_read<'db>(db: &'db dyn Db, access: ExprRef<'db>) -> Option<IndirectRead<'db>> {
    let reads = indirect_reads(db, access.decl);
    let position = reads
        .binary_search_by_key(&access.expr, |it| it.0.expr)
        .ok()?;
    Some(reads[position].1)
}

/// The values that hold a resource or module, and go where its `name` or `type` is needed: to a type that requires it,
/// or to a function that reads it. Nothing there knows that it has a resource, so nothing can compute them.
pub fn passed_without_name<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<ExprId> {
    if !uses_whole_resource(db, decl) {
        return Vec::new();
    }
    let inference = infer(db, decl);
    let holds_resource = |value: ExprId, path: &[Part]| {
        let sources = decl.written(value).sources_of_part(db, path);
        sources.iter().any(|it| deployed_source(db, it).is_some())
    };
    let mut passed = Vec::new();
    for (expr, node) in decl.body(db).exprs.iter() {
        if let Expr::Call(call) = node
            && let Some(Callee::User(function)) = inference.callee(expr)
            && let Some(function) = function.decl
        {
            for (position, path) in named_arguments(db, function) {
                let argument = call.args.get(position).copied();
                passed.extend(argument.filter(|&it| holds_resource(it, &path)));
            }
        }
        if let (Expr::Name(_) | Expr::Child { .. } | Expr::Index { .. }, Some(expected)) =
            (node, inference.expected(expr))
        {
            let (expected, path) = match expected.non_null(db).item(db) {
                Some(item) => (item, &[Part::Any][..]),
                None => (expected, &[][..]),
            };
            if requires_name(db, expected) && holds_resource(expr, path) {
                passed.push(expr);
            }
        }
    }
    passed.sort();
    passed.dedup();
    passed
}

/// Each parameter of a function, by position, with the path to a part of it whose `name` or `type` is read.
fn named_arguments<'db>(db: &'db dyn Db, function: Decl<'db>) -> Vec<(usize, Vec<Part>)> {
    let body = function.body(db);
    let mut named = Vec::new();
    for (expr, _) in body.exprs.iter() {
        let Some((base, _)) = body.named_access(expr).filter(|it| is_lacking(it.1)) else {
            continue;
        };
        for source in function.written(base).sources(db) {
            let is_source = |&local: &LocalId| *source.value.node(db) == Expr::Local(local);
            if source.value.decl == function
                && let Some(position) = body.params.iter().position(is_source)
            {
                named.push((position, source.path));
            }
        }
    }
    named
}

/// Whether a type that the user declared requires `name` or `type`.
fn requires_name<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    let Kind::Object(object) = ty.non_null(db).kind(db) else {
        return false;
    };
    let is_required =
        |it: &Property<'db>| is_lacking(&it.name) && it.flags.contains(Flags::REQUIRED);
    !object.lenient && object.properties().iter().any(is_required)
}

/// Whether the value of a resource lacks this member of its symbol.
fn is_lacking(member: &str) -> bool {
    member == "name" || member == "type"
}

/// Whether `call` is a `map` whose lambda takes nothing but `IDENTITY_MEMBERS` from its item, and among them one that
/// `reference` lacks.
pub fn maps_identities<'db>(db: &'db dyn Db, call: ExprRef<'db>) -> bool {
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
            Some((_, name)) if is_lacking(name) => needs_identity = true,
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
pub fn has_identity_form<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> bool {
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
fn deployed_source<'db>(db: &'db dyn Db, source: &ValueSource<'db>) -> Option<Decl<'db>> {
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
    if !is_lacking(member) || is_direct(db, base) {
        return None;
    }
    let mut holders = Vec::new();
    let mut is_mixed = false;
    for source in base.sources(db) {
        match deployed_source(db, &source) {
            Some(decl) => holders.push(decl),
            None => is_mixed = true,
        }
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
    maps_identities(db, decl.written(call))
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
fn uses_whole_resource<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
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
            has_identity_form(db, variable.written(value))
        }
        _ => true,
    }
}

/// Whether a variable holds a resource, or a scope such as `resourceGroup('shared')`. The value that the template gives
/// the variable tells neither apart from another.
#[salsa::tracked(returns(copy))]
pub fn holds_identities<'db>(db: &'db dyn Db, variable: Decl<'db>) -> bool {
    if variable.kind(db) != DeclKind::Var || cycle_error(db, variable).is_some() {
        return false;
    }
    if is_inlined(db, variable) && uses_whole_resource(db, variable) {
        return true;
    }
    let mut exprs = variable.body(db).exprs.iter();
    let mut used = bindings(db, variable).values();
    exprs.any(|(expr, _)| called_scope(db, variable.written(expr)).is_some())
        || used.any(|(_, other)| holds_identities(db, other))
}

/// Whether a `for` can be a `map`. Resource Manager cannot read a resource that a lambda's variable picks.
pub fn can_be_mapped<'db>(db: &'db dyn Db, repeated: ExprRef<'db>) -> bool {
    let body = repeated.decl.body(db);
    let is_own = |local: LocalId| body[local].binder == Some(repeated.expr);
    !runtime_reads(db, repeated.decl).iter().any(|read| {
        let mut locals = repeated.with_expr(read.expr).free_locals(db);
        locals.any(is_own)
    })
}
