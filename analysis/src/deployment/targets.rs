//! Which resource of this file the first argument of `reference()` or of a `list*()` function
//! names.
//!
//! Inference reads the argument only as far as a type and a form of syntax (`infer::ReferenceTarget`). Here a
//! `resourceId(...)` is also matched with a declaration, by comparing the fingerprints of the
//! names. [`target`] answers only when it is certain, and [`possible_targets`] lists the
//! candidates.

use indexmap::IndexSet;

use super::fingerprint::fingerprint;
use super::identity::{Place, place};
use super::{ancestors, deployed_source};
use crate::builtins::is_list_function;
use crate::db::Db;
use crate::files::File;
use crate::hir::{Decl, DeclKind, Expr, declarations};
use crate::infer::{ReferenceCall, ReferenceTarget, TargetSyntax};
use crate::resolve::{ExprRef, Part, TargetScope, ValueSource, symbols, target_scope};
use crate::types::resource_of;

/// The `reference()` call at `at`, with its target matched to a declaration as [`target`] does.
pub(crate) fn reference_call<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<ReferenceCall<'db>> {
    let call = ReferenceCall::at(db, at)?;
    let argument = at.with_expr(*at.builtin_call(db)?.args.first()?);
    Some(ReferenceCall {
        target: call.target.map(|it| with_declaration(db, argument, it)),
        ..call
    })
}

/// What `argument` is certain to name. A `resourceId(...)` is matched with the resource whose type and names are written
/// alike.
pub fn target<'db>(db: &'db dyn Db, argument: ExprRef<'db>) -> Option<ReferenceTarget<'db>> {
    Some(with_declaration(
        db,
        argument,
        ReferenceTarget::named_by(db, argument)?,
    ))
}

/// A `reference()` or `list*()` call that gives the bare name of something that its file deploys. Only a classic template
/// looks that up: a symbolic one takes the text for a symbol.
pub struct ReadByName<'db> {
    pub target: Decl<'db>,
    /// The `r` or `r[i]`, if the argument is written as its `name`.
    pub symbol: Option<ExprRef<'db>>,
    /// The name is also the target's symbol, so any template finds it.
    pub is_also_symbol: bool,
}

pub(crate) fn read_by_name<'db>(db: &'db dyn Db, call: ExprRef<'db>) -> Option<ReadByName<'db>> {
    let builtin = call
        .builtin_call(db)
        .filter(|it| it.name.text == "reference" || is_list_function(&it.name.text))?;
    let argument = call.with_expr(*builtin.args.first()?).resolve_value(db);
    let file = call.decl.file(db);
    let (target, symbol) = match ReferenceTarget::named_by(db, argument) {
        Some(ReferenceTarget {
            syntax: TargetSyntax::Member(symbol),
            declared,
            ..
        }) => {
            let (_, member) = argument.decl.body(db).named_access(argument.expr)?;
            (declared.filter(|_| member == "name")?, Some(symbol))
        }
        Some(ReferenceTarget {
            syntax: TargetSyntax::Computed(..),
            ..
        }) => return None,
        _ => (deployed_as(db, file, fingerprint(db, argument))?, None),
    };
    if target.header(db).is_existing {
        return None;
    }
    let name = own_name(db, target).map(|it| it.resolve_value(db));
    let text = name.and_then(|it| it.decl.body(db).string(it.expr));
    Some(ReadByName {
        target,
        symbol,
        is_also_symbol: text.and_then(|it| symbols(db, file).global(it)) == Some(target),
    })
}

/// The only resource or module outside a loop whose name has this fingerprint.
#[salsa::tracked(returns(copy))]
fn deployed_as<'db>(db: &'db dyn Db, file: File, name: u64) -> Option<Decl<'db>> {
    let mut named = declarations(db, file).iter().copied().filter(|&decl| {
        matches!(decl.kind(db), DeclKind::Resource | DeclKind::Module)
            && !decl.header(db).is_existing
            && !decl.header(db).is_loop
            && own_name(db, decl).is_some_and(|it| fingerprint(db, it) == name)
    });
    let first = named.next()?;
    named.next().is_none().then_some(first)
}

/// The resources that `argument` may name, or name a child of: those whose ids go into it on any
/// path, and those with the type and the names of a `resourceId(...)` in it, whatever the scope.
pub fn possible_targets<'db>(db: &'db dyn Db, argument: ExprRef<'db>) -> Vec<Decl<'db>> {
    let mut found = IndexSet::new();
    // Each value, and whether it is the whole argument and not a piece of its text.
    let mut values = IndexSet::from([(argument, true)]);
    let mut next = 0;
    while let Some(&(at, is_whole)) = values.get_index(next) {
        next += 1;
        for source in at.sources(db) {
            if let Some((resource, member)) = member_of_resource(db, &source) {
                let is = |name: &str| member.overlaps(&Part::Property(name.into()));
                // As a piece of the argument, `r.name` is mere text.
                found.extend((is("id") || is_whole && is("name")).then_some(resource));
                continue;
            }
            let value = source.value;
            let named = ReferenceTarget::named_by(db, value);
            match named.as_ref().map(|it| (it, it.syntax)) {
                Some((named, TargetSyntax::Computed(id, position))) => {
                    found.extend(nearest_named(db, &named.type_name, id, position));
                }
                Some((named, _)) => found.extend(named.declared.filter(|_| is_whole)),
                None if hides_text(db, value) => {}
                None => value.node(db).for_each_child(|piece| {
                    values.insert((value.with_expr(piece), false));
                }),
            }
        }
    }
    found.into_iter().collect()
}

/// The resource or module, if `source` is one member of it.
pub(super) fn member_of_resource<'db, 's>(
    db: &'db dyn Db,
    source: &'s ValueSource<'db>,
) -> Option<(Decl<'db>, &'s Part)> {
    let (member, path) = source.path.split_last()?;
    let holder = ValueSource {
        value: source.value,
        path: path.to_vec(),
    };
    Some((deployed_source(db, &holder)?, member))
}

/// Whether this is a call whose result shows nothing of its arguments.
fn hides_text<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let call = at.builtin_call(db);
    call.is_some_and(|it| matches!(it.name.text.as_str(), "guid" | "uniqueString" | "length"))
}

/// Whether `argument` is the bare name of an `existing` resource in another scope. Azure looks that up in this one.
fn is_foreign_name<'db>(db: &'db dyn Db, argument: ExprRef<'db>, resource: Decl<'db>) -> bool {
    let at = argument.resolve_value(db);
    let member = at.decl.body(db).named_access(at.expr);
    let here = Place::current(target_scope(db, resource.file(db)));
    member.is_some_and(|(_, name)| name == "name")
        && resource.header(db).is_existing
        && place(db, resource) != here
}

/// `target`, with the resource of this file that `argument` is certain to name, or with none.
fn with_declaration<'db>(
    db: &'db dyn Db,
    argument: ExprRef<'db>,
    target: ReferenceTarget<'db>,
) -> ReferenceTarget<'db> {
    if target
        .declared
        .is_some_and(|it| is_foreign_name(db, argument, it))
    {
        return ReferenceTarget {
            declared: None,
            ..target
        };
    }
    let TargetSyntax::Computed(id, 0) = target.syntax else {
        return target;
    };
    let own = target_scope(db, id.decl.file(db));
    // Without further arguments, each function names something in one scope of the running deployment.
    let level = match id.builtin_call(db).map(|call| call.name.text.as_str()) {
        Some("subscriptionResourceId") => TargetScope::Subscription,
        Some("managementGroupResourceId") => TargetScope::ManagementGroup,
        Some("tenantResourceId") => TargetScope::Tenant,
        _ if own == TargetScope::ManagementGroup => TargetScope::Tenant,
        _ => own,
    };
    let is_here = |decl: &&Decl<'db>| place(db, **decl) == Place::current(level);
    let named = resources_named(
        db,
        id.decl.file(db),
        target.type_name.to_ascii_lowercase(),
        name_fingerprints(db, id, 0),
    );
    ReferenceTarget {
        declared: named.iter().find(is_here).copied(),
        ..target
    }
}

/// The resources that the call `id` spells out, or else its nearest ancestors that this file declares.
fn nearest_named<'db>(
    db: &'db dyn Db,
    type_name: &str,
    id: ExprRef<'db>,
    position: usize,
) -> &'db [Decl<'db>] {
    let file = id.decl.file(db);
    let names = name_fingerprints(db, id, position);
    let mut type_name = type_name;
    for level in 0..names.len() {
        let named = resources_named(
            db,
            file,
            type_name.to_ascii_lowercase(),
            names[level..].to_vec(),
        );
        if !named.is_empty() {
            return named;
        }
        let Some((parent_type, _)) = type_name.rsplit_once('/') else {
            break;
        };
        type_name = parent_type;
    }
    &[]
}

/// Fingerprints of the arguments of `id` after the type, which is at `position`. Last one first.
fn name_fingerprints<'db>(db: &'db dyn Db, id: ExprRef<'db>, position: usize) -> Vec<u64> {
    let Expr::Call(call) = id.node(db) else {
        return Vec::new();
    };
    call.args[position + 1..]
        .iter()
        .rev()
        .map(|&arg| name_fingerprint(db, id.with_expr(arg)))
        .collect()
}

/// `r.name` counts as the name that `r` is given.
fn name_fingerprint<'db>(db: &'db dyn Db, name: ExprRef<'db>) -> u64 {
    let at = name.resolve_value(db);
    let is_name = at
        .decl
        .body(db)
        .named_access(at.expr)
        .is_some_and(|(_, member)| member == "name");
    let owner = ReferenceTarget::named_by(db, at)
        .filter(|_| is_name)
        .and_then(|it| it.declared);
    fingerprint(db, owner.and_then(|it| own_name(db, it)).unwrap_or(name))
}

/// `names` are fingerprints, that of the resource's own name first.
#[salsa::tracked(returns(deref))]
fn resources_named<'db>(
    db: &'db dyn Db,
    file: File,
    type_name: String,
    names: Vec<u64>,
) -> Vec<Decl<'db>> {
    let is_it = |&decl: &Decl<'db>| {
        let name = |it: Decl<'db>| Some(fingerprint(db, own_name(db, it)?));
        decl.kind(db) == DeclKind::Resource
            && resource_of(db, decl)
                .as_ref()
                .is_ok_and(|it| it.name.eq_ignore_ascii_case(&type_name))
            && lineage(db, decl)
                .map(name)
                .eq(names.iter().copied().map(Some))
    };
    declarations(db, file)
        .iter()
        .copied()
        .filter(is_it)
        .collect()
}

fn own_name<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<ExprRef<'db>> {
    Some(decl.expr_ref(decl.body(db).field("name")?))
}

fn lineage<'db>(db: &'db dyn Db, decl: Decl<'db>) -> impl Iterator<Item = Decl<'db>> {
    std::iter::once(decl).chain(ancestors(db, decl).map(|it| it.target))
}
