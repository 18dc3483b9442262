//! When a resource is written: what `@onlyIfNotExists` and `@onlyIfModified` come to.
//!
//! [`write_policy`] reads what the decorators ask for. `@onlyIfModified` compares digests of the
//! body and of the live state, which is not always possible or safe: a write-only property cannot
//! be read back, and a digest of a secret lets others test guesses. [`watched`] then gives an
//! [`Obstacle`], and the resource is deployed every time.

use rustc_hash::FxHashSet;

use super::live_state::{Watched, watched_state};
use crate::config::config;
use crate::db::Db;
use crate::finding::Place;
use crate::hir::{Anchor, Decl, DeclKind, Entry, Expr, ExprId};
use crate::infer::infer;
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
}

/// What the decorators ask for. `watched` says whether `IfModified` can be granted.
pub fn write_policy<'db>(db: &'db dyn Db, resource: Decl<'db>) -> WritePolicy {
    if resource.kind(db) != DeclKind::Resource {
        return WritePolicy::Always;
    }
    for name in [ONLY_IF_NOT_EXISTS, ONLY_IF_MODIFIED] {
        let Some((_, call)) = resource.body(db).decorator(name) else {
            continue;
        };
        let argument = call.args.first().copied();
        let constant = argument.and_then(|it| infer(db, resource).ty(it).as_bool(db));
        let condition = match constant {
            Some(false) => continue,
            Some(true) => None,
            None => argument,
        };
        if name == ONLY_IF_NOT_EXISTS {
            return WritePolicy::IfMissing { condition };
        }
        return WritePolicy::IfModified { condition };
    }
    WritePolicy::Always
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

/// The live state that `@onlyIfModified` compares, or why the resource must be deployed as if undecorated.
#[salsa::tracked]
pub fn watched<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Result<Watched, Obstacle<'db>> {
    let body = resource.body(db);
    let at_type = |reason: &str| Obstacle {
        place: resource.at(body.target.map_or(Anchor::Name, Anchor::Expr)),
        reason: reason.into(),
    };
    let known = resource_of(db, resource)
        .as_ref()
        .ok()
        .and_then(|it| Some((it.catalog?, it.body)));
    let (catalog, declared) =
        known.ok_or_else(|| at_type("its type is unknown, so drift cannot be told from noise"))?;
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
            });
        }
        let mut search = UnreadableSearch {
            db,
            resource,
            seen: FxHashSet::default(),
        };
        search.check_value(resource.expr_ref(object), declared, Anchor::Name, 0)?;
        find_secret(db, resource)?;
    }
    let tag = match declared.kind(db) {
        Kind::Tagged(tagged) => body
            .field(&tagged.tag)
            .and_then(|tag| infer(db, resource).ty(tag).as_str(db)),
        _ => None,
    };
    watched_state(catalog.body(), tag.map(|tag| tag.as_str())).ok_or_else(|| {
        at_type("the secrets in its type cannot be kept out of the digest of its state")
    })
}

const GUESSABLE: &str =
    "and a digest of it in the deployment history would let others test guesses";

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
        let reason = if property.ty.is_secure(self.db) {
            format!("`{name}` is a secret, {GUESSABLE}")
        } else if property.is_write_only() {
            format!("`{name}` is write-only, so its live value cannot be seen")
        } else {
            return Ok(Some(property.ty));
        };
        Err(Obstacle {
            place: self.resource.at(anchor),
            reason,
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
            });
        }
    }
    Ok(())
}
