//! Types that are computed only when something looks inside them.
//!
//! This lets a type contain itself, and saves narrowing the parts of a resource's body that nobody
//! reads. *Forcing* a deferred type computes it, once.

use super::{Kind, Property, Ty, annotation, json};
use crate::db::{Db, with_gc_epoch};
use crate::files::File;
use crate::hir::{Decl, Name, TypeId};

#[salsa::interned(debug)]
pub struct Deferred<'db> {
    source: DeferredSource<'db>,
}

/// What a deferred type is computed from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum DeferredSource<'db> {
    /// The member of a recursive type that has this type expression.
    Member(Decl<'db>, TypeId),
    /// The schema that this `$ref` of an ARM template leads to.
    Definition(File, Name),
    /// A schema of an ARM template, as JSON text, that refers to a definition.
    Schema(File, Name),
    /// A declared type, with what is known from the value written for it.
    Narrowed { declared: Ty<'db>, written: Ty<'db> },
}

impl<'db> Ty<'db> {
    /// The same type, computed if it was deferred. Never `Ty::Deferred`.
    pub fn resolved(self, db: &'db dyn Db) -> Ty<'db> {
        match self {
            Ty::Deferred(deferred) => force(db, deferred),
            _ => self,
        }
    }

    /// This declared type, made more exact by the type of the value `written` for it. After `name:
    /// 'a'` in a resource, reading its `name` gives `'a'` and not just `string`.
    pub(crate) fn narrowed_by(self, db: &'db dyn Db, written: Ty<'db>) -> Ty<'db> {
        Ty::deferred(
            db,
            DeferredSource::Narrowed {
                declared: self,
                written,
            },
        )
    }

    pub(super) fn deferred(db: &'db dyn Db, source: DeferredSource<'db>) -> Ty<'db> {
        Ty::Deferred(Deferred::new(with_gc_epoch(db), source))
    }
}

#[salsa::tracked(returns(copy), cycle_result = circular)]
fn force<'db>(db: &'db dyn Db, deferred: Deferred<'db>) -> Ty<'db> {
    let ty = match deferred.source(db) {
        DeferredSource::Member(decl, member) => annotation::member_type(db, *decl, *member),
        DeferredSource::Definition(file, pointer) => json::definition(db, *file, pointer),
        DeferredSource::Schema(file, text) => {
            serde_json::from_str(text).map_or(Ty::Any, |it| json::json_type(db, *file, &it))
        }
        DeferredSource::Narrowed { declared, written } => narrow(db, *declared, *written),
    };
    ty.resolved(db)
}

fn circular<'db>(_db: &'db dyn Db, _id: salsa::Id, _deferred: Deferred<'db>) -> Ty<'db> {
    Ty::Error
}

fn narrow<'db>(db: &'db dyn Db, declared: Ty<'db>, written: Ty<'db>) -> Ty<'db> {
    match (declared.kind(db), written.kind(db)) {
        (Kind::Tagged(tagged), Kind::Object(object)) => {
            let variant = object
                .property(&tagged.tag)
                .and_then(|tag| tagged.variant(db, tag.ty.as_str(db)?));
            variant.map_or(declared, |variant| narrow(db, variant, written))
        }
        (Kind::Object(object), Kind::Object(given)) => {
            let narrowed = |property: &Property<'db>| match given.property(&property.name) {
                Some(value) => Property {
                    ty: property.ty.narrowed_by(db, value.ty),
                    ..property.clone()
                },
                None => property.clone(),
            };
            object
                .with_properties(object.properties().iter().map(narrowed).collect())
                .intern(db)
        }
        (Kind::String(text), Kind::String(_) | Kind::StringLiteral(_)) if text.secure => declared,
        (Kind::String(_) | Kind::Union(_), Kind::StringLiteral(_))
        | (Kind::Int { .. }, Kind::IntLiteral(_))
        | (Kind::Bool { .. }, Kind::BoolLiteral(_))
            if written.fits(db, declared) =>
        {
            written
        }
        (Kind::Union(_), Kind::String(_)) if declared.choices(db).is_some_and(|it| it.is_open) => {
            Ty::String
        }
        (Kind::String(_), Kind::String(text)) if text.length != super::Bounds::NONE => {
            Ty::string_of_length(db, text.length)
        }
        // The provider's limits say nothing of what was written.
        (Kind::String(text), Kind::Any) if !text.secure => Ty::String,
        _ => declared,
    }
}
