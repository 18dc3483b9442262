//! Types: what they are, where they come from, how they relate, and how they are shown.

mod annotation;
mod catalog;
mod choices;
mod constant;
mod constraints;
mod cost;
mod deferred;
mod display;
mod envelope;
mod extension;
mod json;
mod object;
mod relate;
mod resource;
mod resource_body;
mod spec;
mod type_access;
mod union;
mod union_annotation;

pub use self::annotation::{Annotations, annotations, declared_type, exported_type, presence};
pub use self::catalog::View;
pub use self::choices::Choices;
pub use self::constant::literal_value;
pub use self::constraints::{constrained, description};
use self::cost::{Contents, NARROW};
pub use self::deferred::Deferred;
pub use self::display::{Detail, list};
pub use self::extension::{Extension, Provider, extensions};
pub use self::json::{json_property, json_type, unknown_resource_types};
pub use self::object::{Flags, OUTPUTS, Object, Property, Rest, Tagged};
pub use self::resource::{
    Resource, ResourceFault, azure_resource, resource_of, resource_type_named,
};
pub use self::resource_body::{depends_on, scope_property};
pub use self::type_access::missing_member;
use crate::catalog::CatalogType;
use crate::db::{Db, with_gc_epoch};
use crate::hir::{Decl, Name};

/// A handle to a type. Match on `kind` to look inside; the plain variants only spare a lookup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Ty<'db> {
    Any,
    /// A fault has been reported, so nothing more is said about this value.
    Error,
    Never,
    Null,
    Bool,
    Int,
    String,
    Array,
    Object,
    Interned(Interned<'db>),
    /// Decoded when it is looked into, one level at a time.
    Catalog(CatalogType, View),
    /// Computed when it is looked into, which is how a type can contain itself.
    Deferred(Deferred<'db>),
    /// `any` to the checker, which must not be stricter than the official one. The editor uses the hint.
    Hinted(Hint<'db>),
}

#[salsa::interned(debug)]
pub struct Hint<'db> {
    #[returns(copy)]
    ty: Ty<'db>,
}

#[salsa::interned(debug)]
pub struct Interned<'db> {
    kind: Kind<'db>,
    #[returns(copy)]
    contents: Contents,
}

/// A *loose* value comes straight from a parameter or the environment. It is accepted where only some literals are allowed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Kind<'db> {
    Any,
    Error,
    Never,
    Null,
    Bool {
        loose: bool,
    },
    Int {
        range: Bounds,
    },
    String(Text),
    BoolLiteral(bool),
    IntLiteral(i64),
    StringLiteral(Name),
    Array {
        item: Ty<'db>,
        length: Bounds,
        loose: bool,
    },
    Tuple(Box<[Ty<'db>]>),
    Object(Object<'db>),
    Tagged(Tagged<'db>),
    /// Two or more distinct members in the author's order, none of them a union.
    Union(Box<[Ty<'db>]>),
    Resource(Box<Resource<'db>>),
    /// With the object that reading the module gives.
    Module(Ty<'db>),
    Lambda {
        arity: usize,
        returns: Ty<'db>,
    },
    Namespace(Namespace<'db>),
    /// Only ever expected, by the properties that take a resource itself rather than a value.
    Handle(Handle),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text {
    pub length: Bounds,
    pub pattern: Option<Name>,
    pub loose: bool,
    pub secure: bool,
}

/// Inclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub min: Option<i64>,
    pub max: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Namespace<'db> {
    Sys,
    Az,
    /// `this`, inside the body of this resource.
    This(Decl<'db>),
    /// An `import * as name`.
    Imports(Decl<'db>),
    /// With its declaration, unless it is implicit.
    Extension(Option<Decl<'db>>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Scope,
    /// A resource, a module, or a loop of either.
    Dependency,
    /// A resource of this type.
    Parent(Name),
}

impl<'db> Ty<'db> {
    pub fn new(db: &'db dyn Db, kind: Kind<'db>) -> Ty<'db> {
        match kind {
            Kind::Any => Ty::Any,
            Kind::Error => Ty::Error,
            Kind::Never => Ty::Never,
            Kind::Null => Ty::Null,
            Kind::Bool { loose: false } => Ty::Bool,
            Kind::Int {
                range: Bounds::NONE,
            } => Ty::Int,
            Kind::Array {
                item: Ty::Any,
                length: Bounds::NONE,
                loose: false,
            } => Ty::Array,
            Kind::String(_) if kind == STRING => Ty::String,
            Kind::Object(ref object) if *object == OBJECT => Ty::Object,
            _ => {
                let contents = kind.contents(db);
                Ty::Interned(Interned::new(with_gc_epoch(db), kind, contents))
            }
        }
    }

    pub fn kind(self, db: &'db dyn Db) -> &'db Kind<'db> {
        static PLAIN_STRING: Kind<'static> = STRING;
        static PLAIN_OBJECT: Kind<'static> = Kind::Object(OBJECT);
        match self {
            Ty::Any | Ty::Hinted(_) => &Kind::Any,
            Ty::Error => &Kind::Error,
            Ty::Never => &Kind::Never,
            Ty::Null => &Kind::Null,
            Ty::Bool => &Kind::Bool { loose: false },
            Ty::Int => &Kind::Int {
                range: Bounds::NONE,
            },
            Ty::String => &PLAIN_STRING,
            Ty::Array => &Kind::Array {
                item: Ty::Any,
                length: Bounds::NONE,
                loose: false,
            },
            Ty::Object => &PLAIN_OBJECT,
            Ty::Interned(interned) => interned.kind(db),
            Ty::Catalog(ty, view) => catalog::kind(ty, view),
            Ty::Deferred(_) => self.forced(db).kind(db),
        }
    }

    pub fn string_literal(db: &'db dyn Db, text: impl Into<Name>) -> Ty<'db> {
        Ty::new(db, Kind::StringLiteral(text.into()))
    }

    pub fn secure_string(db: &'db dyn Db) -> Ty<'db> {
        Ty::new(
            db,
            Kind::String(Text {
                secure: true,
                ..Text::default()
            }),
        )
    }

    /// `any`, remembering that the value is probably of this type.
    pub fn as_hint(self, db: &'db dyn Db) -> Ty<'db> {
        if *self.kind(db) == Kind::Any {
            self
        } else {
            Ty::Hinted(Hint::new(with_gc_epoch(db), self))
        }
    }

    /// The best that is known of a value, for the editor.
    pub fn unhinted(self, db: &'db dyn Db) -> Ty<'db> {
        match self {
            Ty::Hinted(hint) => hint.ty(db),
            _ => self,
        }
    }

    pub fn string_of_length(db: &'db dyn Db, length: Bounds) -> Ty<'db> {
        Ty::new(
            db,
            Kind::String(Text {
                length,
                ..Text::default()
            }),
        )
    }

    pub fn int_in(db: &'db dyn Db, range: Bounds) -> Ty<'db> {
        Ty::new(db, Kind::Int { range })
    }

    pub fn array_of(db: &'db dyn Db, item: Ty<'db>) -> Ty<'db> {
        Ty::new(
            db,
            Kind::Array {
                item,
                length: Bounds::NONE,
                loose: false,
            },
        )
    }

    /// The type of any item, if every member is an array.
    pub fn item(self, db: &'db dyn Db) -> Option<Ty<'db>> {
        match self.kind(db) {
            _ if self != self.unhinted(db) => Some(
                self.unhinted(db)
                    .item(db)
                    .map_or(Ty::Any, |item| item.as_hint(db)),
            ),
            Kind::Any | Kind::Error | Kind::Never => Some(self),
            Kind::Array { item, .. } => Some(item.forced(db)),
            Kind::Tuple(items) => Some(Ty::union(db, items.iter().copied())),
            Kind::Union(members) => {
                let items: Option<Vec<Ty<'db>>> =
                    members.iter().map(|member| member.item(db)).collect();
                Some(Ty::union(db, items?))
            }
            _ => None,
        }
    }

    /// What is known of the length of a string, in UTF-16 units, or of an array.
    pub fn length(self, db: &'db dyn Db) -> Bounds {
        match self.kind(db) {
            Kind::String(Text { length, .. }) | Kind::Array { length, .. } => *length,
            Kind::StringLiteral(text) => Bounds::exactly(text.encode_utf16().count() as i64),
            Kind::Tuple(items) => Bounds::exactly(items.len() as i64),
            Kind::Union(members) => members
                .iter()
                .map(|it| it.length(db))
                .reduce(Bounds::span)
                .unwrap_or_default(),
            _ => Bounds::NONE,
        }
    }

    /// What is known of the value of an integer.
    pub fn range(self, db: &'db dyn Db) -> Bounds {
        match self.kind(db) {
            Kind::Int { range, .. } => *range,
            Kind::IntLiteral(value) => Bounds::exactly(*value),
            Kind::Union(members) => members
                .iter()
                .map(|it| it.range(db))
                .reduce(Bounds::span)
                .unwrap_or_default(),
            _ => Bounds::NONE,
        }
    }

    pub fn as_str(self, db: &'db dyn Db) -> Option<&'db Name> {
        match self.kind(db) {
            Kind::StringLiteral(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(self, db: &'db dyn Db) -> Option<bool> {
        match self.kind(db) {
            Kind::BoolLiteral(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_resource(self, db: &'db dyn Db) -> Option<&'db Resource<'db>> {
        match self.kind(db) {
            Kind::Resource(resource) => Some(resource),
            _ => None,
        }
    }

    /// Whether the value itself is marked `@secure()`, or as sensitive by Azure.
    pub fn is_secure(self, db: &'db dyn Db) -> bool {
        match self.kind(db) {
            Kind::Union(members) => {
                self.may_hold_secrets(db) && members.iter().any(|member| member.is_secure(db))
            }
            kind => kind.is_marked_secure(),
        }
    }

    /// Whether a secure value can lie anywhere inside. Types from the catalog count only at the top.
    pub fn holds_secrets(self, db: &'db dyn Db) -> bool {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![self];
        while let Some(ty) = pending.pop() {
            if ty.is_secure(db) {
                return true;
            }
            if !matches!(ty, Ty::Catalog(..)) && ty.may_hold_secrets(db) && seen.insert(ty) {
                ty.kind(db).for_each_part(|part| pending.push(part));
            }
        }
        false
    }

    /// Whether a value that does not fit is only worth a warning, because Azure's own types are often inexact.
    pub fn is_lenient(self, db: &'db dyn Db) -> bool {
        matches!(self.forced(db), Ty::Catalog(..))
            || match self.kind(db) {
                Kind::Object(object) => object.lenient,
                Kind::Union(members) => members.iter().any(|member| member.is_lenient(db)),
                _ => false,
            }
    }

    pub fn is_loose_string(self, db: &'db dyn Db) -> bool {
        matches!(self.kind(db), Kind::String(Text { loose: true, .. }))
    }

    /// The same type as the value of a parameter. See `Kind`.
    pub fn loosened(self, db: &'db dyn Db) -> Ty<'db> {
        match self.kind(db) {
            _ if matches!(self.forced(db), Ty::Catalog(..)) => self,
            Kind::Bool { .. } => Ty::new(db, Kind::Bool { loose: true }),
            Kind::String(text) => Ty::new(
                db,
                Kind::String(Text {
                    loose: true,
                    ..text.clone()
                }),
            ),
            Kind::Array { item, length, .. } => Ty::new(
                db,
                Kind::Array {
                    item: *item,
                    length: *length,
                    loose: true,
                },
            ),
            Kind::Union(members) => Ty::union(db, members.iter().map(|member| member.loosened(db))),
            _ => self,
        }
    }
}

impl<'db> Kind<'db> {
    fn is_marked_secure(&self) -> bool {
        match self {
            Kind::String(Text { secure, .. }) | Kind::Object(Object { secure, .. }) => *secure,
            Kind::Tagged(tagged) => tagged.secure,
            _ => false,
        }
    }

    /// The types of its items, members, properties or variants.
    fn for_each_part(&self, mut visit: impl FnMut(Ty<'db>)) {
        match self {
            Kind::Array { item, .. } => visit(*item),
            Kind::Tuple(parts) | Kind::Union(parts) => parts.iter().copied().for_each(visit),
            Kind::Object(object) => object
                .properties()
                .iter()
                .map(|it| it.ty)
                .chain(object.rest.ty())
                .for_each(visit),
            Kind::Tagged(tagged) => tagged
                .variants
                .iter()
                .for_each(|&(_, variant)| visit(variant)),
            _ => {}
        }
    }
}

impl Bounds {
    pub const NONE: Bounds = Bounds {
        min: None,
        max: None,
    };

    pub fn exactly(value: i64) -> Bounds {
        Bounds {
            min: Some(value),
            max: Some(value),
        }
    }

    /// The bounds of a value that lies in either.
    pub fn span(self, other: Bounds) -> Bounds {
        Bounds {
            min: self.min.zip(other.min).map(|(left, right)| left.min(right)),
            max: self.max.zip(other.max).map(|(left, right)| left.max(right)),
        }
    }

    /// The length of two strings or arrays joined.
    pub fn joined(self, other: Bounds) -> Bounds {
        Bounds {
            min: self
                .min
                .or(other.min)
                .map(|_| self.min.unwrap_or(0).saturating_add(other.min.unwrap_or(0))),
            max: self
                .max
                .zip(other.max)
                .and_then(|(left, right)| left.checked_add(right)),
        }
    }

    pub fn contains(self, value: i64) -> bool {
        self.min.is_none_or(|min| min <= value) && self.max.is_none_or(|max| value <= max)
    }
}

const STRING: Kind<'static> = Kind::String(Text {
    length: Bounds::NONE,
    pattern: None,
    loose: false,
    secure: false,
});
const OBJECT: Object<'static> = Object::OPEN;
