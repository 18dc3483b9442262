//! The *envelope* of a resource: the members that Resource Manager allows beside `properties` on
//! any resource, such as `location`, `tags` and `sku`.
//!
//! They make up the body of a resource without types, and fill in for those that a provider's type
//! leaves out.

use super::{Flags, Object, Property, Rest, Ty};
use crate::db::Db;

type Field = (&'static str, Ty<'static>);

/// Each member's name, and the fields of those that are objects with known ones.
const MEMBERS: [(&str, Ty<'static>, &[Field]); 13] = [
    ("location", Ty::String, &[]),
    ("tags", Ty::Object, &[]),
    (
        "sku",
        Ty::Object,
        &[
            ("name", Ty::String),
            ("tier", Ty::String),
            ("size", Ty::String),
            ("family", Ty::String),
            ("model", Ty::String),
            ("capacity", Ty::Int),
        ],
    ),
    ("kind", Ty::String, &[]),
    (
        "identity",
        Ty::Object,
        &[
            ("type", Ty::String),
            ("principalId", Ty::String),
            ("tenantId", Ty::String),
            ("userAssignedIdentities", Ty::Object),
            ("identityIds", Ty::Array),
            ("delegatedResources", Ty::Object),
        ],
    ),
    ("managedBy", Ty::String, &[]),
    ("managedByExtended", Ty::Array, &[]),
    (
        "extendedLocation",
        Ty::Object,
        &[("type", Ty::String), ("name", Ty::String)],
    ),
    ("zones", Ty::Array, &[]),
    ("placement", Ty::Object, &[]),
    ("plan", Ty::Object, &[]),
    ("eTag", Ty::String, &[]),
    (
        "scale",
        Ty::Object,
        &[
            ("capacity", Ty::Int),
            ("minimum", Ty::Int),
            ("maximum", Ty::Int),
        ],
    ),
];

pub(super) fn is_member(name: &str) -> bool {
    MEMBERS.iter().any(|(member, ..)| *member == name)
}

#[salsa::tracked(returns(deref))]
pub(super) fn members<'db>(db: &'db dyn Db) -> Vec<Property<'db>> {
    let member = |(name, plain, fields): (&'static str, Ty<'db>, &[(&'static str, Ty<'db>)])| {
        let ty = match (name, fields) {
            ("tags", _) => Object::new(Vec::new(), Rest::Typed(Ty::String))
                .named("Tags")
                .intern(db),
            (_, []) => plain,
            _ => {
                let fields = fields.iter().map(|&(field, ty)| match (name, field) {
                    ("identity" | "extendedLocation", "type") | ("scale", "capacity") => {
                        Property::new(field, ty, Flags::IN_ENVELOPE | Flags::REQUIRED)
                    }
                    (_, "userAssignedIdentities") => {
                        Property::new(field, assigned_identities(db), Flags::IN_ENVELOPE)
                    }
                    _ => Property::new(field, ty, Flags::IN_ENVELOPE),
                });
                let mut object = Object::new(fields.collect(), Rest::Closed).named(name);
                object.lenient = true;
                object.intern(db)
            }
        };
        Property::new(name, ty, Flags::REQUIRES_DEPLOY_TIME_CONSTANT)
    };
    MEMBERS.map(member).into()
}

fn assigned_identities<'db>(db: &'db dyn Db) -> Ty<'db> {
    let ids =
        ["clientId", "principalId"].map(|name| Property::new(name, Ty::String, Flags::empty()));
    let identity = Object::new(ids.into(), Rest::Closed).named("userAssignedIdentity");
    let mut all = Object::new(Vec::new(), Rest::Typed(identity.intern(db)));
    all.lenient = true;
    all.intern(db)
}
