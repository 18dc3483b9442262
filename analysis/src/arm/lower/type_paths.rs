//! Where a type's name, or a part picked from it, is defined in the template.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

use super::Lowering;
use super::imports::type_symbol;
use crate::files::File;
use crate::hir::{Decl, DeclKind, Name, TypeExpr, TypeId};
use crate::resolve::Export;
use crate::template::{entry, field, metadata, pointed, split_reference, template};
use crate::types::resource_type_named;

pub(super) const DEFINITIONS: &str = "#/definitions/";
pub(super) const DERIVED_KEY: &str = "__bicep_resource_derived_type!";

pub(super) struct Spot<'db> {
    /// The `$ref` to it, unless it lies outside all definitions.
    pub(super) pointer: Option<String>,
    pub(super) source: Source<'db>,
}

pub(super) enum Source<'db> {
    Declared(Decl<'db>, TypeId),
    Json(File, &'db Value),
    /// A part of a resource's body: `type@version#pointer`, and whether as it is read rather than written.
    Derived(String, bool),
}

impl<'db> Lowering<'db> {
    /// `None` if the path leads through something that a template cannot point into.
    pub(super) fn spot(&mut self, decl: Decl<'db>, ty: TypeId) -> Option<Spot<'db>> {
        self.bounded(decl.at(ty), |lowering| lowering.find_spot(decl, ty))
    }

    /// Follows names and nullability to what is written out.
    pub(super) fn resolved(&mut self, mut spot: Spot<'db>) -> Option<Spot<'db>> {
        // The bound is for a JSON definition that refers to itself.
        for _ in 0..crate::limits::REFERENCE_DEPTH {
            spot = match spot.source {
                Source::Declared(decl, ty) => match &decl.body(self.db)[ty] {
                    TypeExpr::Nullable(base) | TypeExpr::NonNull(base) => Spot {
                        source: Source::Declared(decl, *base),
                        ..spot
                    },
                    written
                        if matches!(written, TypeExpr::Name(_)) || written.accessed().is_some() =>
                    {
                        self.spot(decl, ty)?
                    }
                    _ => return Some(spot),
                },
                Source::Json(file, schema) => {
                    match (field(schema, "$ref"), metadata(schema, DERIVED_KEY)) {
                        (Some(reference), _) => {
                            let (name, rest) = split_reference(reference.as_str()?)?;
                            let name =
                                entry(&template(self.db, file).as_ref().ok()?.definitions, &name)?
                                    .0
                                    .into();
                            self.definition(
                                &Export {
                                    name,
                                    kind: DeclKind::Type,
                                    file,
                                    decl: None,
                                },
                                rest,
                            )?
                        }
                        (None, Some(note)) => {
                            let source =
                                note.as_str().or_else(|| field(note, "source")?.as_str())?;
                            let is_output = field(note, "output") == Some(&Value::Bool(true));
                            Spot {
                                pointer: None,
                                source: Source::Derived(source.into(), is_output),
                            }
                        }
                        (None, None) => return Some(spot),
                    }
                }
                Source::Derived(..) => return Some(spot),
            };
        }
        None
    }

    fn find_spot(&mut self, decl: Decl<'db>, ty: TypeId) -> Option<Spot<'db>> {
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
            let source = Source::Derived(spelt, name.text == "resourceOutput");
            return Some(Spot {
                pointer: None,
                source,
            });
        }
        let Some(base) = body[ty].accessed() else {
            return (!matches!(body[ty], TypeExpr::Name(_))).then_some(Spot {
                pointer: None,
                source: Source::Declared(decl, ty),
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
        let base = self.spot(decl, base)?;
        let Spot { pointer, source } = self.resolved(base)?;
        let step = part.step();
        let source = match source {
            Source::Declared(decl, ty) => {
                Source::Declared(decl, part.within(&decl.body(self.db)[ty])?)
            }
            Source::Json(file, schema) => Source::Json(file, pointed(schema, &format!("/{step}"))?),
            Source::Derived(source, is_output) => Source::Derived(
                format!(
                    "{source}{}{step}",
                    if source.contains('#') { '/' } else { '#' }
                ),
                is_output,
            ),
        };
        // A list of allowed items has no `items` to point at.
        let is_listed = matches!((&part, &source), (Part::Items, Source::Declared(decl, item)) if self.lists_items(*decl, *item));
        Some(Spot {
            pointer: pointer
                .filter(|_| !is_listed)
                .map(|pointer| format!("{pointer}/{step}")),
            source,
        })
    }

    fn definition(&self, symbol: &Export<'db>, rest: &str) -> Option<Spot<'db>> {
        let source = match symbol.decl {
            Some(decl) => Source::Declared(decl, decl.body(self.db).annotation?),
            None => {
                let definitions = &template(self.db, symbol.file).as_ref().ok()?.definitions;
                Source::Json(
                    symbol.file,
                    pointed(definitions.get(symbol.name.as_str())?, rest)?,
                )
            }
        };
        let pointer = format!(
            "{DEFINITIONS}{}{rest}",
            escape_pointer(&self.template_name(symbol))
        );
        Some(Spot {
            pointer: Some(pointer),
            source,
        })
    }
}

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

pub(super) fn escape_pointer(name: &str) -> String {
    const IN_FRAGMENT: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'#')
        .add(b'%')
        .add(b'<')
        .add(b'>')
        .add(b'\\')
        .add(b'^')
        .add(b'`')
        .add(b'{')
        .add(b'|')
        .add(b'}');
    utf8_percent_encode(&name.replace('~', "~0").replace('/', "~1"), IN_FRAGMENT).to_string()
}
