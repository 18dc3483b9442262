//! Whether two declarations are one resource, or live in one scope.
//!
//! Each part of an id is a `Segment`: its text where inference knows it, and otherwise the fingerprint of its
//! expression. So equal identities are certainly one resource, and different ones may still be.

use super::fingerprint::fingerprint;
use super::{Reference, Scope, declared_scope, parent, scope};
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Name};
use crate::infer::{infer, module_body};
use crate::resolve::{ExprRef, TargetScope, target_scope};
use crate::template::DEPLOYMENT_TYPE;
use crate::types::azure_resource;

#[derive(Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Identity<'db> {
    /// Its parent if it has one, or else its scope.
    place: Place<'db>,
    /// In lower case.
    type_name: Name,
    name: Segment,
}

#[derive(Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub(super) enum Place<'db> {
    /// With the ids that are written for it.
    Scope(TargetScope, Vec<Segment>),
    /// Under another resource, with the index if that is a loop.
    Resource(Decl<'db>, Option<Segment>),
}

#[derive(Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub(super) enum Segment {
    /// In lower case, since Azure ignores the case of ids.
    Text(String),
    Computed(u64),
}

/// `None` for a module without a name, a resource of an extension, and where an error hides a part of the id.
pub fn identity<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Identity<'db>> {
    let body = decl.body(db);
    let type_name = match decl.kind(db) {
        DeclKind::Module => module_body(db, decl).map(|_| DEPLOYMENT_TYPE)?,
        _ => azure_resource(db, decl)?.name.as_str(),
    };
    let place = match parent(db, decl) {
        Some(parent) => Place::under(db, parent),
        None if body.field("parent").is_some() || declared_scope(db, decl).is_err() => return None,
        None => place(db, decl),
    };
    Some(Identity {
        place,
        type_name: type_name.to_lowercase().as_str().into(),
        name: Segment::of(db, decl.expr_ref(body.field("name")?)),
    })
}

/// Whether two resources or modules are certain to live in one scope.
pub fn same_scope<'db>(db: &'db dyn Db, left: Decl<'db>, right: Decl<'db>) -> bool {
    place(db, left) == place(db, right)
}

/// The scope of a resource or module.
pub(super) fn place<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Place<'db> {
    let own = target_scope(db, decl.file(db));
    match scope(db, decl) {
        Scope::Extension(holder) => Place::under(db, holder),
        scope => {
            let ids = scope.operands().map(|&id| Segment::of(db, id));
            Place::Scope(scope.level(own).unwrap_or(own), ids.collect())
        }
    }
}

impl Identity<'_> {
    /// Whether all of it is known at compile time.
    pub fn is_constant(&self) -> bool {
        let is_text = |segment: &Segment| matches!(segment, Segment::Text(_));
        let is_place_constant = match &self.place {
            Place::Scope(_, ids) => ids.iter().all(is_text),
            Place::Resource(_, index) => index.is_none(),
        };
        is_place_constant && is_text(&self.name)
    }
}

impl<'db> Place<'db> {
    /// The scope of this kind that the deployment runs in.
    pub(super) fn current(level: TargetScope) -> Place<'db> {
        Place::Scope(level, Vec::new())
    }

    fn under(db: &'db dyn Db, holder: &Reference<'db>) -> Place<'db> {
        Place::Resource(holder.target, holder.index.map(|it| Segment::of(db, it)))
    }
}

impl Segment {
    fn of<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> Segment {
        match infer(db, value.decl).ty(value.expr).as_str(db) {
            Some(text) => Segment::Text(text.to_lowercase()),
            None => Segment::Computed(fingerprint(db, value)),
        }
    }
}
