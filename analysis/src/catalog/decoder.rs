//! Turns the bytes of one record into the values of `shape`. `format` describes the layout.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::format::{self, Input, tag};
use super::responses;
use super::shape::Resource;
use super::{
    Catalog, CatalogSettings, CatalogType, Function, Property, PropertyFlags, ResourceType, Scopes,
    Shape,
};

/// The bits of a property's flags that the published types define.
const PUBLISHED_FLAGS: u8 = 0b1_1111;

#[derive(Default)]
pub(super) struct Root {
    pub(super) settings: CatalogSettings,
    pub(super) names: Option<u32>,
}

/// Reads one record. It never follows a link, so it needs no other block.
pub(super) struct Decoder<'a> {
    catalog: &'static Catalog,
    types: &'a mut FxHashMap<u32, CatalogType>,
    links: Input,
    last_link: i64,
    data: Input,
}

impl<'a> Decoder<'a> {
    /// `types` holds the one handle for each record that has been linked to so far.
    pub(super) fn new(
        catalog: &'static Catalog,
        types: &'a mut FxHashMap<u32, CatalogType>,
        mut record: Input,
    ) -> Option<Decoder<'a>> {
        Some(Decoder {
            catalog,
            types,
            links: Input(record.bytes()?),
            last_link: 0,
            data: record,
        })
    }

    pub(super) fn text(&mut self) -> Option<&'static str> {
        self.data.text()
    }

    pub(super) fn root(&mut self) -> Option<(Root, Option<u32>)> {
        let settings = CatalogSettings {
            name: self.data.text()?,
            version: self.data.text()?,
            is_singleton: self.data.flag()?,
            has_descriptions: self.data.flag()?,
            configuration: self.optional(Self::ty)?,
            fallback_resource: None,
        };
        let fallback = self.optional(Self::link)?;
        Some((
            Root {
                settings,
                names: Some(self.link()?),
            },
            fallback,
        ))
    }

    pub(super) fn resource(&mut self) -> Option<ResourceType> {
        Some(ResourceType(Box::leak(Box::new(Resource {
            name: self.data.text()?,
            api_version: self.data.text()?,
            readable_scopes: Scopes::from_bits_retain(self.data.byte()?),
            writable_scopes: Scopes::from_bits_retain(self.data.byte()?),
            catalog: self.catalog,
            record: self.link()?,
            contents: OnceLock::new(),
        }))))
    }

    pub(super) fn function(&mut self) -> Option<Function> {
        Some(Function {
            name: self.data.text()?,
            input: self.optional(Self::ty)?,
            output: self.ty()?,
            parameters: self.optional(|it| it.list(Self::property))?,
        })
    }

    pub(super) fn stored_shape(&mut self) -> Option<Shape> {
        Some(match self.data.byte()? {
            tag::OBJECT => {
                let name = self.data.text()?;
                Shape::Object {
                    name,
                    properties: self.properties_of(name)?,
                    additional: self.optional(Self::ty)?,
                    sensitive: self.data.flag()?,
                }
            }
            tag::DISCRIMINATED => {
                let name = self.data.text()?;
                Shape::Discriminated {
                    name,
                    discriminator: self.data.text()?,
                    base_properties: self.properties_of(name)?,
                    variants: self.list(|it| Some((it.data.text()?, it.ty()?)))?,
                }
            }
            tag::UNION => Shape::Union(self.list(Self::ty)?),
            _ => return None,
        })
    }

    fn properties_of(&mut self, object: &str) -> Option<&'static [Property]> {
        let mut properties = self.items(Self::property)?;
        responses::annotate(object, &mut properties);
        Some(properties.leak())
    }

    fn property(&mut self) -> Option<Property> {
        let (name, ty, flags) = (self.data.text()?, self.ty()?, self.data.byte()?);
        let description = if flags & format::DESCRIBED == 0 {
            None
        } else {
            Some(self.data.text()?)
        };
        Some(Property {
            name,
            ty,
            flags: PropertyFlags::from_bits_retain(flags & PUBLISHED_FLAGS),
            description,
        })
    }

    pub(super) fn ty(&mut self) -> Option<CatalogType> {
        self.ty_within(format::ARRAY_DEPTH)
    }

    fn ty_within(&mut self, depth: usize) -> Option<CatalogType> {
        let shape = match self.data.byte()? {
            tag::LINK => {
                let record = self.link()?;
                return Some(
                    *self
                        .types
                        .entry(record)
                        .or_insert_with(|| CatalogType::stored(self.catalog, record)),
                );
            }
            tag::ANY => Shape::Any,
            tag::NULL => Shape::Null,
            tag::BOOL => Shape::Bool,
            tag::INT => self
                .data
                .bounds()
                .map(|(min, max)| Shape::Int { min, max })?,
            tag::PLAIN_STRING => Shape::String {
                min_length: None,
                max_length: None,
                pattern: None,
                sensitive: false,
            },
            tag::STRING => {
                let (min_length, max_length) = self.data.bounds()?;
                let pattern = Some(self.data.text()?).filter(|pattern| !pattern.is_empty());
                Shape::String {
                    min_length,
                    max_length,
                    pattern,
                    sensitive: self.data.flag()?,
                }
            }
            tag::LITERAL => Shape::StringLiteral(self.data.text()?),
            tag::ARRAY => {
                let (min_length, max_length) = self.data.bounds()?;
                Shape::Array {
                    item: self.ty_within(depth.checked_sub(1)?)?,
                    min_length,
                    max_length,
                }
            }
            _ => return None,
        };
        Some(CatalogType::ready(shape))
    }

    fn link(&mut self) -> Option<u32> {
        self.last_link = self.last_link.checked_add(self.links.signed()?)?;
        self.last_link.try_into().ok()
    }

    fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.data.flag()? {
            read(self).map(Some)
        } else {
            Some(None)
        }
    }

    pub(super) fn list<T>(
        &mut self,
        read: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<&'static [T]> {
        Some(self.items(read)?.leak())
    }

    fn items<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let count = self
            .data
            .count()
            .filter(|&count| count <= self.data.0.len())?;
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(read(self)?);
        }
        Some(items)
    }
}
