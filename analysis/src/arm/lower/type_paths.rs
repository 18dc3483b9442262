//! Finds where a type such as `Settings.ports[*]` is defined, so that a schema can refer to it.
//!
//! A template refers to a type with a JSON pointer:
//! `#/definitions/Settings/properties/ports/items`. A pointer cannot pass through another `$ref`,
//! so each step of the path first follows names to the definition that spells the type out. That
//! may be Bicep, an imported ARM template, or the body of a resource type.

use serde_json::Value;

use super::Lowering;
use super::imports::type_symbol;
use crate::files::File;
use crate::hir::{Decl, DeclKind, Name, TypeExpr, TypeId};
use crate::resolve::Export;
use crate::template::{
    DERIVED_KEY, entry, escape_pointer, field, metadata, pointed, split_reference, template,
};
use crate::types::resource_type_named;

pub(super) const DEFINITIONS: &str = "#/definitions/";

/// Where a type is defined, in the template and in the source.
pub(super) struct TypeLocation<'db> {
    /// The `$ref` to it, unless it lies outside all definitions.
    pub(super) pointer: Option<String>,
    pub(super) source: TypeSource<'db>,
}

pub(super) enum TypeSource<'db> {
    Declared(Decl<'db>, TypeId),
    Json(File, &'db Value),
    /// A part of a resource's body: `type@version#pointer`, and whether as it is read rather than
    /// written.
    Derived(String, bool),
}

impl<'db> Lowering<'db> {
    /// `None` if the path leads through something that a template cannot point into.
    pub(super) fn locate_type(&mut self, decl: Decl<'db>, ty: TypeId) -> Option<TypeLocation<'db>> {
        self.within_limits(decl.at(ty), |lowering| lowering.find_type(decl, ty))
    }

    /// Follows type names, `$ref`s, `?` and `!` to the place that spells the type out.
    pub(super) fn resolved(
        &mut self,
        mut location: TypeLocation<'db>,
    ) -> Option<TypeLocation<'db>> {
        // The bound is for a JSON definition that refers to itself.
        for _ in 0..crate::limits::REFERENCE_DEPTH {
            match location.source {
                TypeSource::Declared(decl, ty) => {
                    let written = &decl.body(self.db)[ty];
                    if let TypeExpr::Nullable(base) | TypeExpr::NonNull(base) = written {
                        location.source = TypeSource::Declared(decl, *base);
                    } else if matches!(written, TypeExpr::Name(_)) || written.accessed().is_some() {
                        location = self.locate_type(decl, ty)?;
                    } else {
                        return Some(location);
                    }
                }
                TypeSource::Json(file, schema) => {
                    if let Some(reference) = field(schema, "$ref") {
                        location = self.json_definition(file, reference.as_str()?)?;
                    } else if let Some(note) = metadata(schema, DERIVED_KEY) {
                        location = derived_location(note)?;
                    } else {
                        return Some(location);
                    }
                }
                TypeSource::Derived(..) => return Some(location),
            }
        }
        None
    }

    /// What a `$ref` in the ARM template `file` points at.
    fn json_definition(&self, file: File, reference: &str) -> Option<TypeLocation<'db>> {
        let (name, rest) = split_reference(reference)?;
        let definitions = &template(self.db, file).as_ref().ok()?.definitions;
        let (declared_name, _) = entry(definitions, &name)?;
        let symbol = Export {
            name: declared_name.into(),
            kind: DeclKind::Type,
            file,
            decl: None,
        };
        self.definition(&symbol, rest)
    }

    fn find_type(&mut self, decl: Decl<'db>, ty: TypeId) -> Option<TypeLocation<'db>> {
        let body = decl.body(self.db);
        if let Some(symbol) = type_symbol(self.db, decl, ty) {
            return self.definition(&symbol, "");
        }
        if let TypeExpr::Generic { name, args, .. } = &body[ty] {
            let TypeExpr::Str(written) = &body[*args.first()?] else {
                return None;
            };
            let resource = resource_type_named(self.db, decl.file(self.db), written).ok()?;
            let spelt = resource.catalog.map_or_else(
                || resource.to_string(),
                |it| format!("{}@{}", it.name(), it.api_version()),
            );
            let source = TypeSource::Derived(spelt, name.text == "resourceOutput");
            return Some(TypeLocation {
                pointer: None,
                source,
            });
        }
        let Some(base) = body[ty].accessed() else {
            return (!matches!(body[ty], TypeExpr::Name(_))).then_some(TypeLocation {
                pointer: None,
                source: TypeSource::Declared(decl, ty),
            });
        };
        let part = match &body[ty] {
            TypeExpr::Member { name, .. } => Part::Property(&name.text),
            TypeExpr::Index { index, .. } => match &body[*index] {
                TypeExpr::Str(name) => Part::Property(name),
                TypeExpr::Int(position) => Part::Position(usize::try_from(*position).ok()?),
                _ => return None,
            },
            TypeExpr::Items(_) => Part::Items,
            _ => Part::Rest,
        };
        let base = self.locate_type(decl, base)?;
        let TypeLocation { pointer, source } = self.resolved(base)?;
        let step = part.step();
        let source = match source {
            TypeSource::Declared(decl, ty) => {
                TypeSource::Declared(decl, part.within(&decl.body(self.db)[ty])?)
            }
            TypeSource::Json(file, schema) => {
                TypeSource::Json(file, pointed(schema, &format!("/{step}"))?)
            }
            TypeSource::Derived(source, is_output) => {
                let separator = if source.contains('#') { '/' } else { '#' };
                TypeSource::Derived(format!("{source}{separator}{step}"), is_output)
            }
        };
        // An array that lists its `allowedValues` has no `items` to point at.
        if let (Part::Items, TypeSource::Declared(decl, item)) = (&part, &source)
            && self.lists_items(*decl, *item)
        {
            return Some(TypeLocation {
                pointer: None,
                source,
            });
        }
        let pointer = pointer.map(|pointer| format!("{pointer}/{step}"));
        Some(TypeLocation { pointer, source })
    }

    /// The location of a named type, or of the part at the JSON pointer `rest` inside it.
    fn definition(&self, symbol: &Export<'db>, rest: &str) -> Option<TypeLocation<'db>> {
        let source = match symbol.decl {
            Some(decl) => TypeSource::Declared(decl, decl.body(self.db).annotation?),
            None => {
                let definitions = &template(self.db, symbol.file).as_ref().ok()?.definitions;
                TypeSource::Json(
                    symbol.file,
                    pointed(definitions.get(symbol.name.as_str())?, rest)?,
                )
            }
        };
        let pointer = format!(
            "{DEFINITIONS}{}{rest}",
            escape_pointer(&self.template_name(symbol))
        );
        Some(TypeLocation {
            pointer: Some(pointer),
            source,
        })
    }
}

/// Reads the metadata that marks a schema as `resourceInput<...>` or `resourceOutput<...>`.
fn derived_location<'db>(note: &Value) -> Option<TypeLocation<'db>> {
    let source = note.as_str().or_else(|| field(note, "source")?.as_str())?;
    let is_output = field(note, "output") == Some(&Value::Bool(true));
    Some(TypeLocation {
        pointer: None,
        source: TypeSource::Derived(source.into(), is_output),
    })
}

/// What one step of a type path picks: `.name`, `.*`, `[*]` or `[0]`.
enum Part<'a> {
    Property(&'a Name),
    Rest,
    Items,
    Position(usize),
}

impl Part<'_> {
    fn step(&self) -> String {
        match self {
            Part::Property(name) => format!("properties/{}", escape_pointer(name)),
            Part::Rest => "additionalProperties".into(),
            Part::Items => "items".into(),
            Part::Position(position) => format!("prefixItems/{position}"),
        }
    }

    fn within(&self, owner: &TypeExpr) -> Option<TypeId> {
        let member = match (self, owner) {
            (Part::Items, TypeExpr::Array(item)) => return Some(*item),
            (Part::Position(position), TypeExpr::Tuple(items)) => items.get(*position),
            (Part::Rest, TypeExpr::Object(members)) => members.iter().find(|it| it.name.is_none()),
            (Part::Property(name), TypeExpr::Object(members)) => members
                .iter()
                .find(|it| it.name.as_ref().is_some_and(|it| it.text == **name)),
            _ => None,
        };
        member.map(|member| member.ty)
    }
}
