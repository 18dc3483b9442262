//! The type of a resource's body: what its provider describes, plus what the language adds, such as
//! `dependsOn`, `parent` and `scope`.

use super::{Flags, Handle, Kind, Object, Property, Resource, Rest, Tagged, Ty, View, envelope};
use crate::catalog::Scopes;
use crate::db::Db;
use crate::template::DEPLOYMENT_TYPE;

/// How a resource is declared, as far as that changes the type of its body.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement<'a> {
    pub(super) is_existing: bool,
    pub(super) is_nested: bool,
    /// `Some` if the resource has no parent in the file, so that a child's `name` must include its
    /// ancestors', as in `'site/web'`. It holds the text after the last `/`, if that is known.
    pub(super) qualified_name: Option<&'a str>,
}

/// The flags of `name`, `id`, `type` and `apiVersion`.
const IDENTITY: Flags = Flags::SYSTEM
    .union(Flags::REQUIRES_DEPLOY_TIME_CONSTANT)
    .union(Flags::READABLE_AT_DEPLOY_START);
/// The flags of a property that takes a resource itself. See `Handle`.
const HANDLE: Flags = Flags::SYSTEM.union(Flags::WRITE_ONLY);

pub(super) fn resource_body<'db>(
    db: &'db dyn Db,
    resource: &Resource<'db>,
    placement: Placement<'_>,
    view: View,
) -> Ty<'db> {
    match resource.declared_body(view).kind(db) {
        Kind::Object(object) => with_language_properties(db, resource, placement, object),
        Kind::Tagged(tagged)
            if tagged.tag == "name"
                && placement.qualified_name.is_some()
                && resource.parent_name().is_some() =>
        {
            with_language_properties(
                db,
                resource,
                placement,
                &unchecked_variant(db, resource, tagged, placement.qualified_name),
            )
        }
        Kind::Tagged(tagged) if placement.is_existing && tagged.tag != "name" => {
            let common = merged_variants(db, tagged);
            with_language_properties(db, resource, placement, &common)
        }
        Kind::Tagged(tagged) => {
            let mut variants = Vec::new();
            for ((tag, _), variant) in tagged.variants.iter().zip(tagged.complete_variants(db)) {
                if let Some(object) = variant.as_object(db) {
                    variants.push((
                        tag.clone(),
                        with_language_properties(db, resource, placement, object),
                    ));
                }
            }
            Ty::new(
                db,
                Kind::Tagged(Tagged {
                    name: Some(resource.name.clone()),
                    common: Vec::new(),
                    variants,
                    ..tagged.clone()
                }),
            )
        }
        _ if resource.is_azure() => {
            with_language_properties(db, resource, placement, &untyped(db, resource))
        }
        _ => with_language_properties(db, resource, placement, &Object::OPEN),
    }
}

/// One object for all variants, since an `existing` resource cannot say which it is. What only some
/// variants have is a hint.
fn merged_variants<'db>(db: &'db dyn Db, tagged: &Tagged<'db>) -> Object<'db> {
    let own = tagged
        .variants
        .iter()
        .filter_map(|(_, it)| it.as_object(db))
        .flat_map(|it| it.properties());
    let mut properties = tagged.common.clone();
    for property in own {
        if !properties.iter().any(|other| other.name == property.name) {
            let ty = if property.name == tagged.tag {
                tagged.tag_property(db).ty
            } else {
                property.ty
            };
            properties.push(Property {
                ty: ty.as_hint(db),
                ..property.clone()
            });
        }
    }
    let mut common = Object::new(properties, Rest::Typed(Ty::Any));
    common.lenient = true;
    common
}

pub fn depends_on<'db>(db: &'db dyn Db) -> Property<'db> {
    Property::new(
        "dependsOn",
        Ty::array_of(db, Ty::new(db, Kind::Handle(Handle::Dependency))),
        HANDLE,
    )
    .described(
        "Resources and modules to deploy first. Those that this one refers to need not be listed.",
    )
}

pub(crate) fn scope_property<'db>(db: &'db dyn Db, is_required: bool) -> Property<'db> {
    let mut flags = HANDLE | Flags::REQUIRES_DEPLOY_TIME_CONSTANT | Flags::IDENTIFIER;
    flags.set(Flags::REQUIRED, is_required);
    Property::new("scope", Ty::new(db, Kind::Handle(Handle::Scope)), flags)
        .described("Where it lives, if that is not the scope of this file.")
}

fn with_language_properties<'db>(
    db: &'db dyn Db,
    resource: &Resource<'db>,
    placement: Placement<'_>,
    object: &Object<'db>,
) -> Ty<'db> {
    let mut properties: Vec<Property<'db>> = object.properties().to_vec();
    properties.retain(|property| property.name != "dependsOn");
    if resource.is_azure() {
        add_azure_properties(db, resource, placement, &mut properties);
    }
    if placement.is_existing {
        restrict_to_identifiers(db, resource, &mut properties);
    }
    properties.push(depends_on(db));
    let mut body = object
        .with_properties(properties)
        .named(resource.name.clone());
    body.lenient = true;
    body.intern(db)
}

/// An `existing` resource is only looked up, so only what identifies it may be set.
fn restrict_to_identifiers<'db>(
    db: &'db dyn Db,
    resource: &Resource<'db>,
    properties: &mut [Property<'db>],
) {
    for property in properties {
        if property.flags.contains(Flags::READ_ONLY) {
            continue;
        }
        if !resource.is_azure()
            && let Some(ty) = identifiers_only(db, property.ty)
        {
            property.ty = ty;
        } else if !property.flags.contains(Flags::IDENTIFIER) {
            property.flags |= Flags::READ_ONLY_ON_EXISTING;
        }
    }
}

/// An extension may identify a resource by parts of an object, as Kubernetes does by
/// `metadata.name`. This is `ty` for an `existing` resource, whose other parts can only be read;
/// `None` if no part identifies it.
fn identifiers_only<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Option<Ty<'db>> {
    // The types of Kubernetes mark them only as needed at the start.
    let identifies = |property: &Property<'db>| {
        property
            .flags
            .intersects(Flags::IDENTIFIER | Flags::REQUIRES_DEPLOY_TIME_CONSTANT)
            && !property.flags.contains(Flags::READ_ONLY)
    };
    let object = ty.as_object(db)?;
    if !object.properties().iter().any(identifies) {
        return None;
    }
    let mut properties = object.properties().to_vec();
    for property in properties.iter_mut().filter(|it| !identifies(it)) {
        property.flags.remove(Flags::REQUIRED);
        property.flags.insert(Flags::READ_ONLY);
    }
    Some(object.with_properties(properties).intern(db))
}

fn add_azure_properties<'db>(
    db: &'db dyn Db,
    resource: &Resource<'db>,
    placement: Placement<'_>,
    properties: &mut Vec<Property<'db>>,
) {
    for property in properties.iter_mut() {
        match property.name.as_str() {
            "name" => {
                property.flags |= IDENTITY | Flags::IDENTIFIER;
                if placement.qualified_name.is_some() && resource.parent_name().is_some() {
                    property.ty = Ty::String;
                }
            }
            "id" | "type" | "apiVersion" => property.flags |= IDENTITY,
            "resourceGroup" | "subscriptionId" => {
                property.flags |= Flags::REQUIRES_DEPLOY_TIME_CONSTANT
            }
            name if envelope::is_member(name) => {
                property.flags |= Flags::REQUIRES_DEPLOY_TIME_CONSTANT
            }
            _ => {}
        }
    }
    let mut add = |property: Property<'db>| {
        if !properties.iter().any(|other| other.name == property.name) {
            properties.push(property);
        }
    };
    let scopes = resource.catalog.map_or(Scopes::ALL, |it| {
        if placement.is_existing {
            it.readable_scopes()
        } else {
            it.writable_scopes()
        }
    });
    if placement.is_existing || scopes != Scopes::RESOURCE_GROUP {
        add(scope_property(
            db,
            scopes == Scopes::EXTENSION && resource.parent_name().is_none(),
        ));
    }
    if let Some(parent) = resource.parent_name().filter(|_| !placement.is_nested) {
        let ty = Ty::new(db, Kind::Handle(Handle::Parent(parent.into())));
        let flags = HANDLE | Flags::REQUIRES_DEPLOY_TIME_CONSTANT | Flags::IDENTIFIER;
        add(Property::new("parent", ty, flags).described(
            "The resource that this is a child of. `name` is then only the child's own.",
        ));
    }
    if resource.name.eq_ignore_ascii_case(DEPLOYMENT_TYPE) {
        add(Property::new(
            "resourceGroup",
            Ty::String,
            Flags::REQUIRES_DEPLOY_TIME_CONSTANT,
        ));
        add(Property::new(
            "subscriptionId",
            Ty::String,
            Flags::REQUIRES_DEPLOY_TIME_CONSTANT,
        ));
    }
    add(Property::new(
        "asserts",
        Object::new(Vec::new(), Rest::Typed(Ty::Bool)).intern(db),
        Flags::empty(),
    )
    .described("Conditions that must hold for this resource. Experimental."));
    for member in envelope::members(db) {
        add(Property {
            flags: member.flags | Flags::FALLBACK,
            ..member.clone()
        });
    }
}

/// The body of a child resource whose `name` is the tag of its type, but also holds the parent's
/// name. The likely variant is kept as a hint.
fn unchecked_variant<'db>(
    db: &'db dyn Db,
    resource: &Resource<'db>,
    tagged: &Tagged<'db>,
    name: Option<&str>,
) -> Object<'db> {
    // Official quirk: such a name picks no variant, so `properties` is not checked.
    let likely = name.and_then(|name| tagged.variant(db, name));
    let variants: Vec<Ty<'db>> = tagged.complete_variants(db).collect();
    let known = |property: &Property<'db>| {
        variants
            .iter()
            .find_map(|it| it.property(db, &property.name))?;
        let hint = likely
            .filter(|_| property.name == "properties")
            .and_then(|it| it.property(db, "properties"));
        Some(Property {
            ty: hint.map_or(property.ty, |it| it.ty.as_hint(db)),
            ..property.clone()
        })
    };
    Object::new(
        untyped(db, resource)
            .properties()
            .iter()
            .filter_map(known)
            .collect(),
        Rest::Closed,
    )
}

/// The body of an Azure resource that the catalog lacks.
fn untyped<'db>(db: &'db dyn Db, resource: &Resource<'db>) -> Object<'db> {
    let mut properties = vec![
        Property::new("id", Ty::String, Flags::READ_ONLY),
        Property::new("name", Ty::String, Flags::REQUIRED),
        Property::new(
            "type",
            Ty::string_literal(db, resource.name.clone()),
            Flags::READ_ONLY,
        ),
        Property::new(
            "apiVersion",
            Ty::string_literal(db, resource.version.clone()),
            Flags::READ_ONLY,
        ),
        Property::new("properties", Ty::Object, Flags::empty()),
    ];
    properties.extend_from_slice(envelope::members(db));
    Object::new(properties, Rest::Closed)
}
