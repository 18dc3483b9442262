//! Converting a catalog's types, one level at a time.
//!
//! The parts of a converted type are again `Ty::Catalog` handles, so only what a file looks into is
//! ever converted. The result does not depend on any file, and is cached for the whole process.

use std::sync::LazyLock;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::{Bounds, Flags, Kind, Object, Property, Rest, StringType, Tagged, Ty};
use crate::catalog::{self, CatalogType, PropertyFlags, Shape};
use crate::hir::Name;

/// How the read-only and write-only flags of a catalog apply, at every level of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Resource,
    /// `resourceInput<>`: what is write-only can be read.
    Input,
    /// `resourceOutput<>`: what is read-only can be written.
    Output,
}

/// Leaked like the catalog itself, so the cache is bounded by the catalog's size.
pub(super) fn kind(ty: CatalogType, view: View) -> &'static Kind<'static> {
    static KINDS: LazyLock<DashMap<(CatalogType, View), &Kind<'static>, FxBuildHasher>> =
        LazyLock::new(DashMap::default);
    let known = KINDS.get(&(ty, view)).map(|entry| *entry);
    known.unwrap_or_else(|| {
        *KINDS
            .entry((ty, view))
            .or_insert_with(|| Box::leak(Box::new(convert(ty, view))))
    })
}

fn convert(ty: CatalogType, view: View) -> Kind<'static> {
    let inner = |ty: CatalogType| {
        if *ty.shape() == Shape::Null {
            Ty::Null
        } else {
            Ty::Catalog(ty, view)
        }
    };
    let all =
        |properties: &[catalog::Property]| properties.iter().map(|it| property(it, view)).collect();
    match *ty.shape() {
        Shape::Any => Kind::Any,
        Shape::Null => Kind::Null,
        Shape::Bool => Kind::Bool { loose: false },
        Shape::Int { min, max } => Kind::Int {
            range: Bounds { min, max },
        },
        Shape::String {
            min_length: min,
            max_length: max,
            pattern,
            sensitive: secure,
        } => Kind::String(StringType {
            length: Bounds { min, max },
            pattern: pattern.map(Name::new_static),
            loose: false,
            has_suggestions: false,
            secure,
        }),
        Shape::StringLiteral(text) => Kind::StringLiteral(Name::new_static(text)),
        Shape::Array {
            item,
            min_length: min,
            max_length: max,
        } => Kind::Array {
            item: inner(item),
            length: Bounds { min, max },
            loose: false,
        },
        Shape::Object {
            name,
            properties,
            additional,
            sensitive,
        } => {
            let rest = additional.map_or(Rest::Closed, |rest| Rest::Typed(inner(rest)));
            let mut object = Object::new(all(properties), rest).named(Name::new_static(name));
            (object.secure, object.lenient) = (sensitive, true);
            Kind::Object(object)
        }
        Shape::Discriminated {
            name,
            discriminator,
            base_properties,
            variants,
        } => Kind::Tagged(Tagged {
            name: Some(Name::new_static(name)),
            tag: Name::new_static(discriminator),
            common: all(base_properties),
            variants: variants
                .iter()
                .map(|&(tag, variant)| (tag.into(), inner(variant)))
                .collect(),
            secure: false,
        }),
        Shape::Union(&[only]) => convert(only, view),
        Shape::Union([]) => Kind::Never,
        Shape::Union(members) => Kind::Union(members.iter().copied().map(inner).collect()),
    }
}

fn property(property: &catalog::Property, view: View) -> Property<'static> {
    let has = |flag: PropertyFlags| property.flags.contains(flag);
    let mut flags = Flags::empty();
    flags.set(Flags::REQUIRED, has(PropertyFlags::REQUIRED));
    flags.set(
        Flags::READ_ONLY,
        has(PropertyFlags::READ_ONLY) && view != View::Output,
    );
    flags.set(
        Flags::WRITE_ONLY,
        has(PropertyFlags::WRITE_ONLY) && view != View::Input,
    );
    flags.set(
        Flags::REQUIRES_DEPLOY_TIME_CONSTANT,
        has(PropertyFlags::DEPLOY_TIME_CONSTANT),
    );
    flags.set(Flags::IDENTIFIER, has(PropertyFlags::IDENTIFIER));
    flags.set(Flags::NOT_RETURNED, has(PropertyFlags::NOT_RETURNED));
    flags.set(Flags::PUT_ONLY, has(PropertyFlags::PUT_ONLY));
    flags.set(Flags::HOLDS_SECRET, has(PropertyFlags::HOLDS_SECRET));
    Property {
        description: property.description.map(Name::new_static),
        ..Property::new(
            Name::new_static(property.name),
            Ty::Catalog(property.ty, view),
            flags,
        )
    }
}
