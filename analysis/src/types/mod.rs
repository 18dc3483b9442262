//! Types: how they are represented, where they come from, and how they relate.
//!
//! Everything that can describe a value is turned into the one type [`Ty`]: annotations and their
//! decorators ([`declared_type`]), Azure's catalog of resource types ([`resource_of`]), the schemas
//! of ARM templates, the signatures of built-in functions, and constants. This module never infers
//! the type of an expression. [`crate::infer`] does, on top of it.
//!
//! # The main types
//!
//! - [`Ty`] is a small `Copy` handle, cheap to compare and hash.
//! - [`Kind`] is the structure behind the handle. Get it with [`Ty::kind`] and match on it.
//! - [`Object`] and [`Property`] describe objects; [`Tagged`] is a discriminated union of them.
//!
//! A literal such as `'a'` or `3` is a type with one value. That is how constants are known while
//! compiling, and an enum is just a union of literals.
//!
//! # Hinted, loose and lenient
//!
//! Three different things relax checking.
//!
//! - A *hinted* type ([`Ty::Hinted`]) is `any`, with a note of what the value probably is. We use
//!   it where the official compiler infers `any` and we know better. Checking sees `any`;
//!   completion and hover see the note.
//! - A *loose* type belongs to a **value** that comes from a parameter or the environment. A loose
//!   `string` is accepted for `'a' | 'b'` without any report, since the caller may well pass `'a'`.
//! - A *lenient* type ([`Ty::is_lenient`]) is a **target** described by a resource provider. Such
//!   descriptions are often inexact, so a mismatch is reported as a warning instead of an error.
//!
//! # How one annotation travels
//!
//! For `@minLength(3) param name string?`, [`annotations`] lowers each type expression, giving
//! `string | null`, and collects errors. [`declared_type`] applies the decorators, which bounds the
//! string's length. `infer::type_of` then makes it loose, as the value of a parameter.
//!
//! # What must stay true
//!
//! - Build types with [`Ty::new`] and [`Ty::union`]. They pick one handle for one structure, and
//!   keep unions flat and free of duplicates.
//! - `==` compares handles. A `string` from the catalog, or a deferred one, is not `Ty::String`. To
//!   ask what a type is, use [`Ty::kind`], [`Ty::base`] or [`Ty::fits`].
//! - A type may contain itself, or be exponentially large when written out. A walk over one needs a
//!   visited set, a depth limit or a budget.
//!
//! # Why it is built this way
//!
//! Azure's types are huge and a file touches little of them, so [`Ty::Catalog`] points into the
//! catalog and is decoded a level at a time. An interned value cannot contain itself, so recursive
//! types go through [`Ty::Deferred`], which is computed on first use. [`Ty::kind`] hides both.

mod annotation;
mod bounds;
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
mod secure;
mod spec;
mod type_access;
mod union;
mod union_annotation;

pub use self::annotation::{Annotations, annotations, declared_type};
pub(crate) use self::annotation::{exported_type, required_flag};
pub use self::bounds::Bounds;
pub use self::catalog::View;
pub use self::choices::Choices;
pub use self::constant::literal_value;
pub use self::constraints::{constrained, description};
use self::cost::{Contents, MAX_FREE_MEMBERS};
pub use self::deferred::Deferred;
pub use self::display::{Detail, list};
pub use self::extension::{Extension, Provider, extensions};
pub(crate) use self::json::{json_property, json_type, unknown_resource_types};
pub use self::object::{Flags, OUTPUTS, Object, Property, Rest, Tagged};
pub use self::resource::{
    Resource, ResourceTypeError, azure_resource, resource_of, resource_type_named,
};
pub use self::resource_body::depends_on;
pub(crate) use self::resource_body::scope_property;
pub(crate) use self::type_access::missing_member;
use crate::catalog::CatalogType;
use crate::db::{Db, with_gc_epoch};
use crate::hir::{Decl, Name};

/// A handle to a type. Match on `kind` to look inside. The variants from `Any` to `Object` are
/// shortcuts for the commonest types, which need no interning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Ty<'db> {
    Any,
    /// An error has been reported for this value. It fits everything, so that no more follow.
    Error,
    /// The type without values, such as that of an item of `[]`.
    Never,
    Null,
    Bool,
    Int,
    String,
    Array,
    Object,
    /// Any other type that is built from a `Kind`.
    Interned(Interned<'db>),
    /// A type of a resource provider. It is decoded on demand, one level at a time.
    Catalog(CatalogType, View),
    /// Computed on demand, which is how a type can contain itself.
    Deferred(Deferred<'db>),
    /// `any` to the checker, which must not be stricter than the official one. The editor uses the
    /// hint.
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

/// The structure of a type. The module's overview defines `loose`.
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
    String(StringType),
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
    /// A module, with the object type of its properties, such as `outputs`.
    Module(Ty<'db>),
    Lambda {
        arity: usize,
        returns: Ty<'db>,
    },
    Namespace(Namespace<'db>),
    /// What `scope`, `parent` and `dependsOn` require: a resource itself and not a value. No
    /// expression has this type.
    Handle(Handle),
}

/// What is known of a string that is not a literal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StringType {
    pub length: Bounds,
    pub pattern: Option<Name>,
    pub loose: bool,
    /// It is the loose member of a parameter's open enum, whose literals are no more likely than any other string.
    pub has_suggestions: bool,
    pub secure: bool,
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

/// What a property that refers to a resource accepts.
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
            Ty::Deferred(_) => self.resolved(db).kind(db),
        }
    }

    pub(crate) fn string_literal(db: &'db dyn Db, text: impl Into<Name>) -> Ty<'db> {
        Ty::new(db, Kind::StringLiteral(text.into()))
    }

    pub(crate) fn secure_string(db: &'db dyn Db) -> Ty<'db> {
        Ty::new(
            db,
            Kind::String(StringType {
                secure: true,
                ..StringType::default()
            }),
        )
    }

    /// `any`, remembering that the value is probably of this type.
    pub(crate) fn as_hint(self, db: &'db dyn Db) -> Ty<'db> {
        if *self.kind(db) == Kind::Any {
            self
        } else {
            Ty::Hinted(Hint::new(with_gc_epoch(db), self))
        }
    }

    /// The best that is known of a value, for the editor.
    pub fn hint_or_self(self, db: &'db dyn Db) -> Ty<'db> {
        match self {
            Ty::Hinted(hint) => hint.ty(db),
            _ => self,
        }
    }

    pub(crate) fn string_of_length(db: &'db dyn Db, length: Bounds) -> Ty<'db> {
        Ty::new(
            db,
            Kind::String(StringType {
                length,
                ..StringType::default()
            }),
        )
    }

    pub(crate) fn int_in(db: &'db dyn Db, range: Bounds) -> Ty<'db> {
        Ty::new(db, Kind::Int { range })
    }

    pub(crate) fn array_of(db: &'db dyn Db, item: Ty<'db>) -> Ty<'db> {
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
        if let Ty::Hinted(hint) = self {
            let item = hint.ty(db).item(db);
            return Some(item.map_or(Ty::Any, |item| item.as_hint(db)));
        }
        match self.kind(db) {
            Kind::Any | Kind::Error | Kind::Never => Some(self),
            Kind::Array { item, .. } => Some(item.resolved(db)),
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
            Kind::String(StringType { length, .. }) | Kind::Array { length, .. } => *length,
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

    pub(crate) fn as_resource(self, db: &'db dyn Db) -> Option<&'db Resource<'db>> {
        match self.kind(db) {
            Kind::Resource(resource) => Some(resource),
            _ => None,
        }
    }

    /// Whether a value that does not fit is only worth a warning, because Azure's own types are
    /// often inexact.
    pub fn is_lenient(self, db: &'db dyn Db) -> bool {
        if matches!(self.resolved(db), Ty::Catalog(..)) {
            return true;
        }
        match self.kind(db) {
            Kind::Object(object) => object.lenient,
            Kind::Union(members) => members.iter().any(|member| member.is_lenient(db)),
            _ => false,
        }
    }

    pub(crate) fn is_loose_string(self, db: &'db dyn Db) -> bool {
        matches!(self.kind(db), Kind::String(StringType { loose: true, .. }))
    }

    /// This type made loose, as the value of a parameter is. See the module's overview.
    pub(crate) fn loosened(self, db: &'db dyn Db) -> Ty<'db> {
        match self.kind(db) {
            _ if matches!(self.resolved(db), Ty::Catalog(..)) => self,
            Kind::Bool { .. } => Ty::new(db, Kind::Bool { loose: true }),
            Kind::String(text) => Ty::new(
                db,
                Kind::String(StringType {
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
            Kind::Union(members) => {
                let has_suggestions = members.iter().any(|member| member.is_choice(db));
                let loosened = |member: &Ty<'db>| match member.loosened(db).kind(db) {
                    Kind::String(text) if has_suggestions && text.loose => {
                        let text = StringType {
                            has_suggestions,
                            ..text.clone()
                        };
                        Ty::new(db, Kind::String(text))
                    }
                    _ => member.loosened(db),
                };
                Ty::union(db, members.iter().map(loosened))
            }
            _ => self,
        }
    }
}

impl<'db> Kind<'db> {
    /// Visits the types of its items, members, properties or variants.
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

const STRING: Kind<'static> = Kind::String(StringType {
    length: Bounds::NONE,
    pattern: None,
    has_suggestions: false,
    loose: false,
    secure: false,
});
const OBJECT: Object<'static> = Object::OPEN;
