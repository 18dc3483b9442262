//! When a resource is written: what `@onlyIfNotExists` and `@onlyIfModified` come to.
//!
//! [`write_policy`] reads what the decorators ask for. `@onlyIfModified` compares digests of the
//! body and of the live state, which is not always possible or safe: a write-only property cannot
//! be read back, and a digest of a secret lets others test guesses. [`watched`] then gives an
//! [`Obstacle`], and the resource is deployed every time. With a `secretsVersion` the author answers
//! for such values, and they are no obstacle.

use rustc_hash::FxHashSet;

use super::id_types::{id_types, type_name};
use super::live_state::{Watched, watched_state};
use super::{Availability, Read, possible_targets, read_by_name, target};
use crate::catalog::PropertyFlags;
use crate::config::config;
use crate::db::Db;
use crate::files::File;
use crate::finding::Place;
use crate::hir::{
    Anchor, Decl, DeclKind, Entry, Expr, ExprId, Name, declarations, declarations_of,
};
use crate::infer::{TargetSyntax, certain_literal, infer};
use crate::resolve::ExprRef;
use crate::secrets::secrets_in;
use crate::types::{Flags, Kind, Ty, resource_of};

pub const ONLY_IF_NOT_EXISTS: &str = "onlyIfNotExists";
pub const ONLY_IF_MODIFIED: &str = "onlyIfModified";

/// When a resource is sent to its provider. `condition` is the decorator's argument, unless that is
/// a constant: `true` counts as no argument, and `false` as no decorator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WritePolicy {
    Always,
    IfMissing { condition: Option<ExprId> },
    IfModified { condition: Option<ExprId> },
}

/// Why `@onlyIfModified` can never skip a resource.
#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct Obstacle<'db> {
    /// In the resource.
    pub place: Place<'db>,
    /// A clause that can follow "because".
    pub reason: String,
    /// Whether a `secretsVersion` would remove it.
    pub needs_version: bool,
}

/// The arguments of `@onlyIfModified`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModifiedOptions<'db> {
    /// Absent if it is always true.
    pub when: Option<ExprId>,
    /// Absent if it is computed from a secret, which is an error.
    pub secrets_version: Option<ExprId>,
    /// On a module call: each item of `types`, with its text.
    pub types: Vec<(ExprId, &'db Name)>,
}

/// `None` if the resource or module lacks the decorator, or its condition is always false.
pub fn modified_options<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<ModifiedOptions<'db>> {
    let body = decl.body(db);
    let (_, call) = body.decorator(ONLY_IF_MODIFIED)?;
    let mut options = ModifiedOptions {
        when: call.args.first().copied(),
        ..ModifiedOptions::default()
    };
    if let Some(object) = options
        .when
        .filter(|&it| matches!(body[it], Expr::Object(_)))
    {
        options.when = body.property(object, "when");
        options.secrets_version = body
            .property(object, "secretsVersion")
            .filter(|&it| secrets_in(db, decl.expr_ref(it)).is_empty());
        if let Some(Expr::Array(items)) = body.property(object, "types").map(|it| &body[it]) {
            let named = items.iter().filter_map(|&it| Some((it, body.string(it)?)));
            options.types = named.collect();
        }
    }
    match options
        .when
        .and_then(|it| certain_literal(db, decl.expr_ref(it))?.as_bool(db))
    {
        Some(false) => return None,
        Some(true) => options.when = None,
        None => {}
    }
    Some(options)
}

/// What the decorators ask for. `watched` says whether `IfModified` can be granted.
pub fn write_policy<'db>(db: &'db dyn Db, resource: Decl<'db>) -> WritePolicy {
    if resource.kind(db) != DeclKind::Resource {
        return WritePolicy::Always;
    }
    if let Some((_, call)) = resource.body(db).decorator(ONLY_IF_NOT_EXISTS) {
        let condition = call.args.first().copied();
        match condition.and_then(|it| certain_literal(db, resource.expr_ref(it))?.as_bool(db)) {
            Some(false) => {}
            Some(true) => return WritePolicy::IfMissing { condition: None },
            None => return WritePolicy::IfMissing { condition },
        }
    }
    match modified_options(db, resource) {
        Some(options) => WritePolicy::IfModified {
            condition: options.when,
        },
        None => WritePolicy::Always,
    }
}

/// Whether the template holds something else in place of the one resource that was declared.
pub(crate) fn uses_apply_deployment<'db>(db: &'db dyn Db, resource: Decl<'db>) -> bool {
    match write_policy(db, resource) {
        WritePolicy::Always => false,
        WritePolicy::IfMissing { condition } => condition.is_some(),
        WritePolicy::IfModified { .. } => {
            !config(db, resource.file(db)).always_deploy && watched(db, resource).is_ok()
        }
    }
}

/// A `reference(id)` without an API version that may be of a resource under `@onlyIfModified`.
pub(crate) enum ReadById<'db> {
    /// It can be given the API version of this resource.
    Compared(Decl<'db>),
    /// It may be of this resource, or of one of another type, so no one API version will do.
    Ambiguous(Decl<'db>),
    /// Nothing tells what it is of, and this resource is among those that the file deploys.
    Unknown(Decl<'db>),
}

pub(crate) fn read_by_id<'db>(db: &'db dyn Db, call: ExprRef<'db>) -> Option<ReadById<'db>> {
    let written = call.builtin_call(db)?;
    let ("reference", &[id]) = (written.name.text.as_str(), &*written.args) else {
        return None;
    };
    let id = call.with_expr(id);
    let compared = compared_resources(db, call.decl.file(db));
    let &first = compared.first()?;
    let certain = target(db, id).filter(|it| it.declared.is_some());
    if let Some(certain) = certain {
        let resource = certain.declared.filter(|it| compared.contains(it));
        let resource = resource.filter(|_| certain.syntax != TargetSyntax::Symbol);
        return resource.map(ReadById::Compared);
    }
    let targets = possible_targets(db, id);
    let named = targets.iter().copied().find(|it| compared.contains(it));
    if let Some(types) = id_types(db, id) {
        let has_type = |it: &Decl<'db>| type_name(db, *it).is_some_and(|it| types.contains(&it));
        let mut candidates = named.into_iter().chain(compared.iter().copied());
        let resource = candidates.find(has_type)?;
        if types.iter().all(|it| *it == types[0]) {
            return Some(ReadById::Compared(resource));
        }
        return Some(ReadById::Ambiguous(resource));
    }
    // Without an API version, only what the template itself deploys can be read.
    let is_deployed = |it: &&Decl<'db>| {
        matches!(it.kind(db), DeclKind::Resource | DeclKind::Module) && !it.header(db).is_existing
    };
    let mut deployed = declarations(db, first.file(db)).iter().filter(is_deployed);
    Some(match named {
        _ if deployed.all(|&it| type_name(db, it) == type_name(db, first)) => {
            ReadById::Compared(named.unwrap_or(first))
        }
        Some(resource) => ReadById::Ambiguous(resource),
        None if read_by_name(db, call).is_some() => return None,
        None => ReadById::Unknown(first),
    })
}

#[salsa::tracked(returns(deref))]
fn compared_resources<'db>(db: &'db dyn Db, file: File) -> Vec<Decl<'db>> {
    let resources = declarations_of(db, file, DeclKind::Resource);
    resources
        .filter(|&it| matches!(write_policy(db, it), WritePolicy::IfModified { .. }))
        .collect()
}

/// The live state that `@onlyIfModified` compares, or why the resource must be deployed as if undecorated.
#[salsa::tracked]
pub fn watched<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Result<Watched, Obstacle<'db>> {
    let body = resource.body(db);
    let at_type = |reason: &str| Obstacle {
        place: resource.at(body.target.map_or(Anchor::Name, Anchor::Expr)),
        reason: reason.into(),
        needs_version: false,
    };
    let known = resource_of(db, resource)
        .as_ref()
        .ok()
        .and_then(|it| Some((it.catalog?, it.body)))
        // The body can replace the type with any other.
        .filter(|_| body.field("type").is_none() && body.field("apiVersion").is_none());
    let (catalog, declared) = known.ok_or_else(|| at_type(UNKNOWN_TYPE))?;
    // Most types have no such property, and then edits elsewhere need not run this again.
    if catalog
        .body()
        .reaches(PropertyFlags::empty(), PropertyFlags::NOT_RETURNED)
    {
        let readers = declarations(db, resource.file(db)).iter();
        let mut reads = readers.flat_map(|&reader| reads_that_a_get_breaks(db, reader));
        if let Some((_, name)) = reads.find(|(target, _)| *target == resource) {
            return Err(at_type(&read_from_put_response(name)));
        }
    }
    if let Some(object) = body.object() {
        for entry in body.entries(object) {
            let computed = match *entry {
                Entry::Property { key, .. } if body.string(key).is_some() => continue,
                Entry::Property { key, .. } => key,
                Entry::Spread(operand) => operand,
            };
            return Err(Obstacle {
                place: resource.at(computed),
                reason: "a name at the top of its body is computed".into(),
                needs_version: false,
            });
        }
        if modified_options(db, resource).is_none_or(|it| it.secrets_version.is_none()) {
            let mut search = UnreadableSearch {
                db,
                resource,
                seen: FxHashSet::default(),
            };
            search.check_value(resource.expr_ref(object), declared, Anchor::Name, 0)?;
            find_secret(db, resource)?;
        }
    }
    let tag = match declared.kind(db) {
        Kind::Tagged(tagged) => body
            .field(&tagged.tag)
            .and_then(|tag| infer(db, resource).ty(tag).as_str(db)),
        _ => None,
    };
    let tag = tag.and_then(|tag| tag.rsplit('/').next());
    Ok(watched_state(catalog.body(), tag))
}

/// The resources of which `reader` reads a property that a GET leaves out, with that property.
#[salsa::tracked(returns(deref))]
pub(super) fn reads_that_a_get_breaks<'db>(
    db: &'db dyn Db,
    reader: Decl<'db>,
) -> Vec<(Decl<'db>, String)> {
    let body = reader.body(db);
    let mut found = Vec::new();
    for (expr, _) in body.exprs.iter() {
        if body.access(expr).is_some()
            && body.access_into(expr).is_none()
            && let Some(read) = Read::around(db, reader.expr_ref(expr))
            && read.availability(db) != Availability::Any
        {
            found.extend(read.declared().zip(read.property(db).map(Name::to_string)));
        }
    }
    found
}

// The reasons that resources and module calls share.
pub(crate) const UNKNOWN_TYPE: &str = "its type is unknown, so drift cannot be told from noise";
pub(crate) const HOLDS_A_SECRET: &str = "its body holds a secret, and a digest of it in the deployment \
    history would let others test guesses";
const GUESSABLE: &str =
    "and a digest of it in the deployment history would let others test guesses";

pub(crate) fn unreadable(property: &str) -> String {
    format!("its body sets `{property}`, whose live value cannot be compared")
}

pub(crate) fn read_from_put_response(property: &str) -> String {
    format!(
        "its `{property}` is read, which a GET leaves out, and a skipped resource has no other answer"
    )
}

/// Looks for a property that the body sets and that is write-only or sensitive.
struct UnreadableSearch<'db> {
    db: &'db dyn Db,
    resource: Decl<'db>,
    seen: FxHashSet<(Ty<'db>, Ty<'db>)>,
}

impl<'db> UnreadableSearch<'db> {
    /// Checks `value`, which is given for a property of type `expected`. It goes by the literal
    /// where there is one, since a type forgets what a loop or a spread of `any` holds.
    fn check_value(
        &mut self,
        value: ExprRef<'db>,
        expected: Ty<'db>,
        anchor: Anchor,
        depth: usize,
    ) -> Result<(), Obstacle<'db>> {
        let db = self.db;
        let (body, inference) = (value.decl.body(db), infer(db, value.decl));
        let mut inner = |expr: ExprId, expected: Ty<'db>| {
            self.check_value(value.with_expr(expr), expected, anchor, depth + 1)
        };
        match &body[value.expr] {
            Expr::Object(entries) => {
                for entry in entries {
                    match *entry {
                        Entry::Spread(operand) => {
                            self.check_value(value.with_expr(operand), expected, anchor, depth + 1)?
                        }
                        Entry::Property {
                            key, value: given, ..
                        } => {
                            let narrowed = expected
                                .non_null(db)
                                .narrowed_by(db, inference.ty(value.expr));
                            let name = body.string(key).map_or("", |name| name.as_str());
                            if let Some(expected) =
                                self.property(narrowed, name, inference.ty(given), key.into())?
                            {
                                self.check_value(
                                    value.with_expr(given),
                                    expected,
                                    key.into(),
                                    depth + 1,
                                )?;
                            }
                        }
                    }
                }
                Ok(())
            }
            Expr::Array(items) => items
                .iter()
                .try_for_each(|&it| inner(it, expected.non_null(db).item(db).unwrap_or(Ty::Any))),
            Expr::For { body, .. } => {
                inner(*body, expected.non_null(db).item(db).unwrap_or(Ty::Any))
            }
            Expr::Spread(operand) => inner(*operand, Ty::array_of(db, expected)),
            Expr::Ternary {
                then, otherwise, ..
            } => inner(*then, expected).and_then(|()| inner(*otherwise, expected)),
            Expr::Call(call)
                if matches!(
                    inference.builtin(value.expr),
                    Some("union" | "concat" | "any")
                ) =>
            {
                call.args.iter().try_for_each(|&arg| inner(arg, expected))
            }
            _ => self.check_type(inference.ty(value.expr), expected, anchor, depth),
        }
    }

    fn check_type(
        &mut self,
        given: Ty<'db>,
        expected: Ty<'db>,
        anchor: Anchor,
        depth: usize,
    ) -> Result<(), Obstacle<'db>> {
        let db = self.db;
        let (given, expected) = (given.hint_or_self(db).non_null(db), expected.non_null(db));
        if *expected.kind(db) == Kind::Any
            || depth > crate::limits::VALUE_DEPTH
            || !self.seen.insert((given, expected))
        {
            return Ok(());
        }
        if let (Some(given), Some(expected)) = (given.item(db), expected.item(db)) {
            return self.check_type(given, expected, anchor, depth + 1);
        }
        for property in given
            .objects(db)
            .into_iter()
            .flat_map(|object| object.properties())
        {
            if let Some(expected) = self.property(
                expected.narrowed_by(db, given),
                &property.name,
                property.ty,
                anchor,
            )? {
                self.check_type(property.ty, expected, anchor, depth + 1)?;
            }
        }
        Ok(())
    }

    /// The type of the property `name` of `owner`, unless setting it is an obstacle.
    fn property(
        &self,
        owner: Ty<'db>,
        name: &str,
        given: Ty<'db>,
        anchor: Anchor,
    ) -> Result<Option<Ty<'db>>, Obstacle<'db>> {
        let Some(property) = owner.property(self.db, name) else {
            return Ok(owner
                .objects(self.db)
                .into_iter()
                .find_map(|object| object.rest.ty()));
        };
        if given == Ty::Null || property.flags.contains(Flags::SYSTEM) {
            return Ok(None);
        }
        let reason =
            if property.ty.is_secure(self.db) || property.flags.contains(Flags::HOLDS_SECRET) {
                format!("`{name}` is a secret, {GUESSABLE}")
            } else if property.is_write_only() {
                format!("`{name}` is write-only, so its live value cannot be seen")
            } else if property.flags.contains(Flags::NOT_RETURNED) {
                format!("a GET does not return `{name}`, so its live value cannot be seen")
            } else {
                return Ok(Some(property.ty));
            };
        Err(Obstacle {
            place: self.resource.at(anchor),
            reason,
            needs_version: true,
        })
    }
}

/// Looks in everything that the body is computed from.
fn find_secret<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Result<(), Obstacle<'db>> {
    let body = resource.body(db);
    let iterable = body.value.and_then(|value| match body[value] {
        Expr::For { iterable, .. } => Some(iterable),
        _ => None,
    });
    let roots = body.object().into_iter().chain(iterable);
    // A part that is picked from is judged by what is picked, and the innermost of the rest is the place to show.
    let values = roots
        .flat_map(|root| body.descendants(root))
        .filter(|&expr| body.access_into(expr).is_none());
    for expr in values {
        if let Some(secret) = secrets_in(db, resource.expr_ref(expr)).first() {
            return Err(Obstacle {
                place: resource.at(expr),
                reason: format!("its body holds {}, {GUESSABLE}", secret.kind.description()),
                needs_version: true,
            });
        }
    }
    Ok(())
}
