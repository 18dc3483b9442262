//! Object types, their properties, and tagged (discriminated) unions of them.

use super::{Kind, Ty};
use crate::db::Db;
use crate::finding::Origin;
use crate::hir::Name;
use crate::resolve::TargetScope;

/// The name of the object that holds a module's outputs.
pub const OUTPUTS: &str = "outputs";

/// Up to this many properties, a scan finds one faster than a binary search.
const MAX_UNINDEXED_PROPERTIES: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Object<'db> {
    /// What messages call it.
    pub name: Option<Name>,
    pub rest: Rest<'db>,
    pub secure: bool,
    /// Whether a provider described it, so that mismatches are warnings. See `Ty::is_lenient`.
    pub lenient: bool,
    /// Set on what `resourceGroup()` and its kin return, which can also stand for a scope.
    pub scope: Option<TargetScope>,
    properties: Vec<Property<'db>>,
    /// Positions in `properties`, sorted by name. Empty while a scan is quicker.
    by_name: Vec<u32>,
}

/// What an object allows besides its named properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Rest<'db> {
    /// Nothing else.
    Closed,
    /// A declared type that is neither sealed nor has a `*` entry: others are accepted with a
    /// warning.
    Unlisted,
    /// Any other name, with a value of this type.
    Typed(Ty<'db>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Property<'db> {
    pub name: Name,
    pub ty: Ty<'db>,
    pub flags: Flags,
    pub description: Option<Name>,
    pub origin: Option<Origin<'db>>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// It must be given, unless its type is nullable: ask `Property::is_required`.
        const REQUIRED = 1;
        const READ_ONLY = 1 << 1;
        const WRITE_ONLY = 1 << 2;
        /// Its value must be known when the deployment starts.
        const REQUIRES_DEPLOY_TIME_CONSTANT = 1 << 3;
        /// Reading it needs no deployed resource.
        const READABLE_AT_DEPLOY_START = 1 << 4;
        /// Part of what identifies a resource.
        const IDENTIFIER = 1 << 5;
        /// Defined by the language and not by a provider, so a mismatch is always an error.
        const SYSTEM = 1 << 6;
        /// Not in the provider's type, though many resources have it.
        const FALLBACK = 1 << 7;
        /// Writable, but not on a resource that is `existing`.
        const READ_ONLY_ON_EXISTING = 1 << 8;
        /// Probably there, as in the result of `union`. For the editor only.
        const HINT = 1 << 9;
        /// A parameter or output that is declared secure. With `@allowed`, its type is only the
        /// list.
        const SECURE = 1 << 10;
        /// A field of `identity`, `sku` or their like, as `envelope` defines them. Such an object
        /// allows no other fields.
        const IN_ENVELOPE = 1 << 11;
        /// A GET leaves it out, wholly or mostly. Unlike `WRITE_ONLY`, this does not forbid reading it.
        const NOT_RETURNED = 1 << 12;
        /// The response to the PUT has it. Always set together with `NOT_RETURNED`.
        const PUT_ONLY = 1 << 13;
        /// A secret, though the provider may not mark its type as sensitive.
        const HOLDS_SECRET = 1 << 14;
    }
}

/// Objects told apart by the string in one property.
#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Tagged<'db> {
    pub name: Option<Name>,
    pub tag: Name,
    /// What every variant has without listing it.
    pub common: Vec<Property<'db>>,
    /// Each tag's value and object. Use `variant` for one with the common properties.
    pub variants: Vec<(Box<str>, Ty<'db>)>,
    pub secure: bool,
}

impl<'db> Object<'db> {
    /// The type `object`.
    pub(super) const OPEN: Object<'db> = Object {
        name: None,
        rest: Rest::Typed(Ty::Any),
        secure: false,
        lenient: false,
        scope: None,
        properties: Vec::new(),
        by_name: Vec::new(),
    };

    pub fn new(properties: Vec<Property<'db>>, rest: Rest<'db>) -> Object<'db> {
        Object {
            rest,
            ..Object::OPEN
        }
        .with_properties(properties)
    }

    /// A copy that differs only in its properties.
    pub fn with_properties(&self, properties: Vec<Property<'db>>) -> Object<'db> {
        let mut by_name: Vec<u32> = if properties.len() > MAX_UNINDEXED_PROPERTIES {
            (0..properties.len() as u32).collect()
        } else {
            Vec::new()
        };
        by_name.sort_by_key(|&position| &properties[position as usize].name);
        Object {
            name: self.name.clone(),
            properties,
            by_name,
            ..*self
        }
    }

    pub fn named(self, name: impl Into<Name>) -> Object<'db> {
        Object {
            name: Some(name.into()),
            ..self
        }
    }

    /// In the order declared.
    pub fn properties(&self) -> &[Property<'db>] {
        &self.properties
    }

    pub fn property(&self, name: &str) -> Option<&Property<'db>> {
        if self.by_name.is_empty() {
            return self
                .properties
                .iter()
                .find(|property| property.name == name);
        }
        let at = |position: u32| &self.properties[position as usize];
        let found = self
            .by_name
            .binary_search_by(|&position| at(position).name.as_str().cmp(name))
            .ok()?;
        Some(at(self.by_name[found]))
    }

    pub(crate) fn intern(self, db: &'db dyn Db) -> Ty<'db> {
        Ty::new(db, Kind::Object(self))
    }
}

impl<'db> Rest<'db> {
    pub fn ty(self) -> Option<Ty<'db>> {
        match self {
            Rest::Typed(ty) => Some(ty),
            Rest::Closed | Rest::Unlisted => None,
        }
    }
}

impl<'db> Property<'db> {
    pub fn new(name: impl Into<Name>, ty: Ty<'db>, flags: Flags) -> Property<'db> {
        Property {
            name: name.into(),
            ty,
            flags,
            description: None,
            origin: None,
        }
    }

    pub fn described(self, description: &'static str) -> Property<'db> {
        Property {
            description: Some(Name::new_static(description)),
            ..self
        }
    }

    pub fn is_required(&self, db: &'db dyn Db) -> bool {
        self.flags.contains(Flags::REQUIRED) && !self.is_read_only() && !self.ty.is_nullable(db)
    }

    pub fn contains_secrets(&self, db: &'db dyn Db) -> bool {
        self.flags.contains(Flags::SECURE) || self.ty.contains_secrets(db)
    }

    pub fn is_read_only(&self) -> bool {
        self.flags
            .intersects(Flags::READ_ONLY | Flags::READ_ONLY_ON_EXISTING)
    }

    pub fn is_write_only(&self) -> bool {
        self.flags.contains(Flags::WRITE_ONLY)
    }
}

impl<'db> Tagged<'db> {
    /// The whole object for one value of the tag.
    pub fn variant(&self, db: &'db dyn Db, tag: &str) -> Option<Ty<'db>> {
        self.variants
            .iter()
            .find(|(name, _)| **name == *tag)
            .map(|&(_, variant)| self.with_common_properties(db, variant))
    }

    pub fn complete_variants(&self, db: &'db dyn Db) -> impl Iterator<Item = Ty<'db>> {
        self.variants
            .iter()
            .map(move |&(_, variant)| self.with_common_properties(db, variant))
    }

    /// The tag as a property that accepts the value of any variant.
    pub fn tag_property(&self, db: &'db dyn Db) -> Property<'db> {
        let ty = Ty::union(
            db,
            self.variants
                .iter()
                .map(|(name, _)| Ty::string_literal(db, &**name)),
        );
        let declared = self
            .variants
            .first()
            .and_then(|(_, variant)| variant.as_object(db)?.property(&self.tag));
        Property {
            ty,
            ..declared
                .cloned()
                .unwrap_or_else(|| Property::new(self.tag.clone(), ty, Flags::REQUIRED))
        }
    }

    fn with_common_properties(&self, db: &'db dyn Db, variant: Ty<'db>) -> Ty<'db> {
        let Some(object) = variant.as_object(db).filter(|_| !self.common.is_empty()) else {
            return variant;
        };
        let common = self
            .common
            .iter()
            .filter(|property| object.property(&property.name).is_none());
        object
            .with_properties(common.chain(object.properties()).cloned().collect())
            .intern(db)
    }
}

impl<'db> Ty<'db> {
    pub fn as_object(self, db: &'db dyn Db) -> Option<&'db Object<'db>> {
        match self.kind(db) {
            Kind::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The object whose properties a resource or a module has; any other type as it is.
    pub fn body(self, db: &'db dyn Db) -> Ty<'db> {
        match self.kind(db) {
            Kind::Resource(resource) => resource.body,
            Kind::Module(body) => *body,
            _ => self,
        }
    }

    /// The objects that a value may be: through null, unions, tagged unions, resources and modules.
    pub fn objects(self, db: &'db dyn Db) -> Vec<&'db Object<'db>> {
        let bodies = self.members(db).into_iter().map(|member| member.body(db));
        let objects = bodies.flat_map(|body| match body.kind(db) {
            Kind::Tagged(tagged) => tagged.complete_variants(db).collect(),
            _ => vec![body],
        });
        objects.filter_map(|ty| ty.as_object(db)).collect()
    }

    /// The declaration of the property `name` in the first of `objects` that has one.
    pub fn property(self, db: &'db dyn Db, name: &str) -> Option<&'db Property<'db>> {
        match self.as_object(db) {
            Some(object) => object.property(name),
            None => self
                .objects(db)
                .into_iter()
                .find_map(|object| object.property(name)),
        }
    }
}
