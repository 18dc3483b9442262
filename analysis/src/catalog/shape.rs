//! What a catalog says about resources and their types.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::Catalog;

/// One API version of one resource type.
#[derive(Clone, Copy)]
pub struct ResourceType(pub(super) &'static Resource);

/// A type in a catalog. Equal handles have one shape, but two handles may also have the same shape.
#[derive(Clone, Copy)]
pub struct CatalogType(&'static Node);

/// Objects, and arrays within unions, can contain themselves: never walk a type to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Any,
    Null,
    Bool,
    Int {
        min: Option<i64>,
        max: Option<i64>,
    },
    String {
        min_length: Option<i64>,
        max_length: Option<i64>,
        pattern: Option<&'static str>,
        sensitive: bool,
    },
    StringLiteral(&'static str),
    Array {
        item: CatalogType,
        min_length: Option<i64>,
        max_length: Option<i64>,
    },
    Object {
        name: &'static str,
        properties: &'static [Property],
        additional: Option<CatalogType>,
        sensitive: bool,
    },
    Discriminated {
        name: &'static str,
        discriminator: &'static str,
        base_properties: &'static [Property],
        /// The discriminator's value, and an object that lacks the base properties.
        variants: &'static [(&'static str, CatalogType)],
    },
    /// In the source's order. No member is a union. An open enum ends with a plain string.
    Union(&'static [CatalogType]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    pub name: &'static str,
    pub ty: CatalogType,
    pub flags: PropertyFlags,
    pub description: Option<&'static str>,
}

/// A function of a resource, such as `listKeys`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: &'static str,
    /// The request body, which follows the API version in a call of a list function.
    pub input: Option<CatalogType>,
    pub output: CatalogType,
    /// Only for the methods that an extension declares: these take exactly the given arguments.
    pub parameters: Option<&'static [Property]>,
}

// The bits are those of the source's JSON.
bitflags::bitflags! {
    /// Where a resource can be.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Scopes: u8 {
        const TENANT = 1;
        const MANAGEMENT_GROUP = 1 << 1;
        const SUBSCRIPTION = 1 << 2;
        const RESOURCE_GROUP = 1 << 3;
        const EXTENSION = 1 << 4;
        const ALL = 0b11111;
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct PropertyFlags: u8 {
        const REQUIRED = 1;
        const READ_ONLY = 1 << 1;
        const WRITE_ONLY = 1 << 2;
        const DEPLOY_TIME_CONSTANT = 1 << 3;
        const IDENTIFIER = 1 << 4;

        // These are not in the file: `responses` adds them.
        /// A GET leaves it out, wholly or mostly, though this API version may not call it write-only.
        const NOT_RETURNED = 1 << 5;
        /// The response to the PUT has it. Always set together with `NOT_RETURNED`.
        const PUT_ONLY = 1 << 6;
        /// A secret, though this API version may not mark its type as sensitive.
        const HOLDS_SECRET = 1 << 7;
    }
}

impl PropertyFlags {
    /// Any of these keeps a property out of a digest of live state.
    pub const UNCOMPARABLE: Self = Self::WRITE_ONLY
        .union(Self::NOT_RETURNED)
        .union(Self::HOLDS_SECRET);
}

impl ResourceType {
    /// Without the version, and spelt as this version spells it.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Empty for an extension's type that has none.
    pub fn api_version(self) -> &'static str {
        self.0.api_version
    }

    pub fn body(self) -> CatalogType {
        self.contents().body
    }

    pub fn readable_scopes(self) -> Scopes {
        self.0.readable_scopes
    }

    /// Empty for a resource that can only be `existing`.
    pub(crate) fn writable_scopes(self) -> Scopes {
        self.0.writable_scopes
    }

    pub fn functions(self) -> &'static [Function] {
        self.contents().functions
    }

    fn contents(self) -> &'static Contents {
        self.0
            .contents
            .get_or_init(|| self.0.catalog.contents(self.0.record))
    }
}

impl CatalogType {
    pub fn shape(self) -> &'static Shape {
        match self.0 {
            Node::Ready(shape) => shape,
            Node::Stored(stored) => stored
                .shape
                .get_or_init(|| stored.catalog.shape(stored.record)),
        }
    }

    /// Of an object, or those that all variants share.
    pub fn properties(self) -> &'static [Property] {
        match *self.shape() {
            Shape::Object { properties, .. }
            | Shape::Discriminated {
                base_properties: properties,
                ..
            } => properties,
            _ => &[],
        }
    }

    pub(crate) fn is_sensitive(self) -> bool {
        match *self.shape() {
            Shape::String { sensitive, .. } | Shape::Object { sensitive, .. } => sensitive,
            Shape::Union(members) => members.iter().any(|member| member.is_sensitive()),
            _ => false,
        }
    }

    /// Whether a readable value that is marked as sensitive can lie anywhere inside.
    pub fn reaches_sensitive(self) -> bool {
        self.reaches(PropertyFlags::WRITE_ONLY, PropertyFlags::empty())
    }

    /// Whether a secret, marked or not, can lie anywhere in what a GET returns of this.
    pub fn reaches_secret(self) -> bool {
        let absent = PropertyFlags::WRITE_ONLY | PropertyFlags::NOT_RETURNED;
        self.reaches(absent, PropertyFlags::HOLDS_SECRET)
    }

    /// Whether a sensitive value or a `wanted` property lies inside, past no `skipped` property.
    pub(crate) fn reaches(self, skipped: PropertyFlags, wanted: PropertyFlags) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![self]);
        while let Some(ty) = pending.pop() {
            if ty.is_sensitive() {
                return true;
            }
            if !seen.insert(ty) {
                continue;
            }
            for property in ty.properties() {
                if property.flags.intersects(skipped) {
                    continue;
                }
                if property.flags.intersects(wanted) {
                    return true;
                }
                pending.push(property.ty);
            }
            pending.extend(ty.unnamed_parts());
        }
        false
    }

    /// The types directly inside, other than those of properties: items, variants and members.
    pub(super) fn unnamed_parts(self) -> Vec<CatalogType> {
        match *self.shape() {
            Shape::Array { item, .. } => vec![item],
            Shape::Object { additional, .. } => Vec::from_iter(additional),
            Shape::Discriminated { variants, .. } => variants.iter().map(|it| it.1).collect(),
            Shape::Union(members) => members.to_vec(),
            _ => Vec::new(),
        }
    }

    /// Unlike `shape`, this decodes nothing, so the decoder may call it.
    pub(super) fn is_string(self) -> bool {
        matches!(self.0, Node::Ready(Shape::String { .. }))
    }

    pub(super) fn ready(shape: Shape) -> Self {
        static ANY: Node = Node::Ready(Shape::Any);
        static NULL: Node = Node::Ready(Shape::Null);
        static BOOL: Node = Node::Ready(Shape::Bool);
        static INT: Node = Node::Ready(Shape::Int {
            min: None,
            max: None,
        });
        static STRING: Node = Node::Ready(Shape::String {
            min_length: None,
            max_length: None,
            pattern: None,
            sensitive: false,
        });
        let mut plain = [&STRING, &BOOL, &INT, &ANY, &NULL].into_iter().map(Self);
        plain
            .find(|ty| *ty.shape() == shape)
            .unwrap_or_else(|| Self(Box::leak(Box::new(Node::Ready(shape)))))
    }

    pub(super) fn stored(catalog: &'static Catalog, record: u32) -> Self {
        Self(Box::leak(Box::new(Node::Stored(Stored {
            catalog,
            record,
            shape: OnceLock::new(),
        }))))
    }
}

impl fmt::Debug for CatalogType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Node::Ready(shape) => shape.fmt(formatter),
            Node::Stored(stored) => write!(formatter, "#{}", stored.record),
        }
    }
}

impl fmt::Debug for ResourceType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}@{}", self.name(), self.api_version())
    }
}

macro_rules! equal_by_address {
    ($($handle:ident),*) => {$(
        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $handle {}

        impl Hash for $handle {
            fn hash<H: Hasher>(&self, state: &mut H) {
                std::ptr::hash(self.0, state);
            }
        }
    )*};
}

equal_by_address!(CatalogType, ResourceType);

pub(super) struct Resource {
    pub(super) name: &'static str,
    pub(super) api_version: &'static str,
    pub(super) readable_scopes: Scopes,
    pub(super) writable_scopes: Scopes,
    pub(super) catalog: &'static Catalog,
    pub(super) record: u32,
    pub(super) contents: OnceLock<Contents>,
}

pub(super) struct Contents {
    pub(super) body: CatalogType,
    pub(super) functions: &'static [Function],
}

enum Node {
    Ready(Shape),
    Stored(Stored),
}

struct Stored {
    catalog: &'static Catalog,
    record: u32,
    shape: OnceLock<Shape>,
}
