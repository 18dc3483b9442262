//! What hover and completion say about a declaration, an export, a property, a function or a decorator.
//!
//! Each function gives a `Description`: a signature as plain text in Bicep's syntax, and
//! documentation as Markdown. The two are kept apart because editors show them in different places.
//! Long enums, types and default values are cut short. Text that users wrote goes through
//! `markdown`, so that it stays harmless.

mod constraints;
mod functions;

use tricep_syntax::{property_key, quote};

pub(crate) use self::constraints::bounds_text;
pub use self::constraints::facts;
use self::constraints::listed;
use self::functions::{function, user_function};
pub(crate) use self::functions::{method_doc, parameter};
use super::markdown::{self, code, paragraphs, prose, shortened};
use super::schema::written_default;
use super::secrets::{showable, showable_at, without_values};
use super::symbol::Symbol;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::{Origin, Place};
use tricep_analysis::hir::{Anchor, Decl, DeclKind, LocalId};
use tricep_analysis::infer::{export_type, infer, type_of};
use tricep_analysis::interface::{assigned_parameter, interface, linked_interface};
use tricep_analysis::resolve::{Export, imported};
use tricep_analysis::secrets::hides_values_in_messages;
use tricep_analysis::template::{field, metadata, template};
use tricep_analysis::types::{
    Detail, Flags, Kind, Namespace, Property, Resource, Ty, declared_type, description, resource_of,
};

/// How many values of an enum, members of a type and lines of a default are shown.
const LISTED: usize = 40;
const DEFAULT_LINES: usize = 12;
const DEFAULT_LENGTH: usize = 600;
const HIDDEN_DEFAULT: &str = "Has a default value, which is not shown.";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    /// Plain text in Bicep's syntax. One line, except for a `type`, whose members are listed.
    pub signature: String,
    /// Markdown, in which all that users wrote is harmless. May be empty.
    pub documentation: String,
}

impl Description {
    pub fn markdown(&self) -> String {
        paragraphs([
            markdown::code_block(&self.signature),
            self.documentation.clone(),
        ])
    }

    fn new(signature: String, documentation: impl IntoIterator<Item = String>) -> Description {
        Description {
            signature,
            documentation: paragraphs(documentation),
        }
    }
}

/// `symbol` as seen from `file`.
pub fn symbol<'db>(db: &'db dyn Db, file: File, symbol: &Symbol<'db>) -> Description {
    match symbol {
        Symbol::Declaration(decl) => declaration(db, *decl),
        Symbol::Local(decl, id) => local(db, *decl, *id),
        Symbol::Export(it) => export(db, it),
        Symbol::Property { property: it, .. } => property(db, it),
        Symbol::Function(callee) => function(db, file, callee),
        Symbol::Namespace(it) => namespace(db, *it),
        Symbol::BuiltInType(name) => built_in_type(name),
        Symbol::ResourceType(resource) => {
            Description::new(quote(&resource.to_string()), [reference_link(resource)])
        }
        Symbol::File(file) => linked_file(db, *file),
    }
}

/// Like `symbol`, for one whose value is a secret: without a literal type or a default that would spell it out.
pub fn secret<'db>(db: &'db dyn Db, file: File, secret: &Symbol<'db>) -> Description {
    match *secret {
        Symbol::Declaration(decl)
        | Symbol::Export(Export {
            decl: Some(decl), ..
        }) => declared(db, decl, true),
        Symbol::Local(decl, id) => {
            let ty = without_values(db, infer(db, decl).local(id));
            local_of_type(db, decl, id, ty)
        }
        Symbol::Property {
            property: ref it, ..
        } => match it.origin {
            Some(Origin::Bicep(Place {
                anchor: Anchor::Expr(_),
                ..
            })) => {
                let ty = without_values(db, it.ty);
                property(db, &Property { ty, ..it.clone() })
            }
            _ => property(db, it),
        },
        _ => symbol(db, file, secret),
    }
}

fn declaration<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Description {
    declared(db, decl, false)
}

fn declared<'db>(db: &'db dyn Db, decl: Decl<'db>, is_secret: bool) -> Description {
    let (name, body, header) = (decl.name(db), decl.body(db), decl.header(db));
    let written = prose(description(body, &body.decorators));
    let target = header.target.as_deref().map(quote).unwrap_or_default();
    let many = if header.is_loop { "[]" } else { "" };
    let typed = |keyword: &str, ty: Ty<'db>| {
        format!("{keyword} {name} {}", ty.display_with(db, Detail::FULL))
    };
    match decl.kind(db) {
        DeclKind::Param => {
            let ty = declared_type(db, decl);
            let default = body
                .value
                .map(|value| &decl.file(db).text(db)[decl.source(db).range(value)]);
            let default = match default {
                Some(_) if is_secret => HIDDEN_DEFAULT.to_owned(),
                _ => default_value(db, ty, default),
            };
            Description::new(typed("param", ty), [written, default, facts(db, ty)])
        }
        DeclKind::ParamValue => match assigned_parameter(db, decl) {
            Some(parameter) => property(db, parameter),
            None => Description::new(
                typed("param", showable(db, decl, type_of(db, decl))),
                [written],
            ),
        },
        DeclKind::Output => Description::new(
            typed("output", type_of(db, decl)),
            [written, facts(db, type_of(db, decl))],
        ),
        DeclKind::Var => {
            let is_text = type_of(db, decl).as_str(db).is_some();
            let ty = match is_secret || (is_text && hides_values_in_messages(db, decl)) {
                true => without_values(db, type_of(db, decl)),
                false => showable(db, decl, type_of(db, decl)),
            };
            Description::new(
                typed("var", ty),
                [written, facts(db, declared_type(db, decl))],
            )
        }
        DeclKind::Type => type_alias(db, name, declared_type(db, decl), written),
        DeclKind::Func => {
            let export = Export {
                name: name.clone(),
                kind: DeclKind::Func,
                file: decl.file(db),
                decl: Some(decl),
            };
            user_function(db, &export, written)
        }
        DeclKind::Resource => {
            let resource = resource_of(db, decl).as_ref().ok();
            let ty = resource.map_or(target, |resource| quote(&resource.to_string()));
            let existing = if header.is_existing { " existing" } else { "" };
            let link = resource.map(reference_link).unwrap_or_default();
            Description::new(
                format!("resource {name} {ty}{many}{existing}"),
                [written, link],
            )
        }
        kind @ (DeclKind::Module | DeclKind::Test) => {
            let keyword = if kind == DeclKind::Test {
                "test"
            } else {
                "module"
            };
            let own = prose(
                linked_interface(db, decl).and_then(|interface| interface.description.as_ref()),
            );
            Description::new(format!("{keyword} {name} {target}{many}"), [written, own])
        }
        DeclKind::ImportedName => imported(db, decl).map_or_else(
            || Description::new(format!("import {name}"), []),
            |it| export(db, it),
        ),
        DeclKind::ImportedAll => {
            let path = decl
                .parent(db)
                .and_then(|import| import.header(db).target.as_deref())
                .unwrap_or_default();
            let own = prose(
                linked_interface(db, decl).and_then(|interface| interface.description.as_ref()),
            );
            Description::new(format!("import * as {name} from {}", quote(path)), [own])
        }
        DeclKind::Extension => Description::new(format!("extension {target} as {name}"), [written]),
        DeclKind::Metadata => Description::new(format!("metadata {name}"), [written]),
        DeclKind::Assert => Description::new(format!("assert {name}"), [written]),
        _ => Description::new(name.to_string(), [written]),
    }
}

/// A variable of a loop, a lambda or a function.
fn local<'db>(db: &'db dyn Db, decl: Decl<'db>, local: LocalId) -> Description {
    let ty = showable_at(
        db,
        decl,
        decl.body(db)[local].binder,
        infer(db, decl).local(local),
    );
    local_of_type(db, decl, local, ty)
}

fn local_of_type<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    local: LocalId,
    ty: Ty<'db>,
) -> Description {
    Description::new(
        format!(
            "{}: {}",
            decl.body(db)[local].name.text,
            ty.display_with(db, Detail::FULL)
        ),
        [],
    )
}

pub fn export<'db>(db: &'db dyn Db, export: &Export<'db>) -> Description {
    if let Some(decl) = export.decl {
        return declaration(db, decl);
    }
    let written = prose(json_description(db, export).as_ref());
    match export.kind {
        DeclKind::Func => user_function(db, export, written),
        DeclKind::Type => type_alias(db, &export.name, export_type(db, export), written),
        _ => {
            let ty = export_type(db, export).display_with(db, Detail::FULL);
            Description::new(format!("var {} {ty}", export.name), [written])
        }
    }
}

/// Also a module's parameter or output, with its default value.
pub fn property<'db>(db: &'db dyn Db, property: &Property<'db>) -> Description {
    let (mut ty, mut default) = (property.ty.hint_or_self(db), None);
    match property.origin {
        Some(Origin::Bicep(Place {
            decl,
            anchor: Anchor::Name,
        })) if decl.kind(db) != DeclKind::ParamValue => {
            return declaration(db, decl);
        }
        Some(Origin::Bicep(Place {
            decl,
            anchor: Anchor::Name,
        })) => ty = showable(db, decl, ty),
        Some(Origin::Bicep(Place {
            decl,
            anchor: Anchor::Expr(key),
        })) => ty = showable_at(db, decl, Some(key), ty),
        Some(Origin::Json(_)) if !property.flags.contains(Flags::REQUIRED) => {
            default = written_default(db, property);
        }
        _ => {}
    }
    let is_literal = matches!(
        property.origin,
        Some(Origin::Bicep(Place {
            anchor: Anchor::Expr(_),
            ..
        }))
    );
    let access = match () {
        _ if property.is_read_only() => "Read-only.",
        _ if property.is_write_only() && !property.flags.contains(Flags::SYSTEM) => "Write-only.",
        _ => "",
    };
    let required = if property.is_required(db) && !is_literal {
        "Required. "
    } else {
        ""
    };
    Description::new(
        format!(
            "{}: {}",
            property_key(&property.name),
            ty.display_with(db, Detail::FULL)
        ),
        [
            prose(property.description.as_ref()),
            format!("{required}{access}").trim_end().to_owned(),
            default_value(db, ty, default.as_deref()),
            if is_literal {
                String::new()
            } else {
                facts(db, ty)
            },
        ],
    )
}

fn built_in_type(name: &str) -> Description {
    let doc = match name {
        "any" => "Any value. Nothing about it is checked.",
        "array" => "A list of any values. For items of one type, write `string[]` or the like.",
        "bool" => "`true` or `false`.",
        "int" => "A whole number of 64 bits.",
        "object" => "An object with any properties.",
        "string" => "Text.",
        "resourceInput" => {
            "What can be written to a resource type, as in `resourceInput<'type@version'>.properties`."
        }
        "resourceOutput" => {
            "What can be read from a resource type, as in `resourceOutput<'type@version'>.properties`."
        }
        _ => "",
    };
    Description::new(format!("type {name}"), [doc.to_owned()])
}

fn namespace<'db>(db: &'db dyn Db, namespace: Namespace<'db>) -> Description {
    let (name, doc) = match namespace {
        Namespace::Imports(decl) => return declaration(db, decl),
        Namespace::Sys => (
            "sys",
            "The functions, decorators and types of the language itself.",
        ),
        Namespace::Az => ("az", "The functions and resource types of Azure."),
        Namespace::This(_) => (
            "this",
            "This resource, as it is in Azure before the deployment.",
        ),
        Namespace::Extension(_) => (
            "extension",
            "An extension, which brings resource types of its own.",
        ),
    };
    Description::new(name.to_owned(), [doc.to_owned()])
}

/// An object type is shown by its name everywhere else, so here its members are listed.
fn type_alias<'db>(db: &'db dyn Db, name: &str, ty: Ty<'db>, written: String) -> Description {
    let definition = match ty.kind(db) {
        Kind::Object(object) if !object.properties().is_empty() => {
            let named = object
                .properties()
                .iter()
                .map(|property| (property_key(&property.name), property.ty));
            let members = named.chain(object.rest.ty().map(|rest| ("*".to_owned(), rest)));
            let lines: String = members
                .take(LISTED)
                .map(|(key, ty)| format!("  {key}: {}\n", ty.display(db)))
                .collect();
            format!(
                "{{\n{lines}{}}}",
                if object.properties().len() > LISTED {
                    "  ...\n"
                } else {
                    ""
                }
            )
        }
        Kind::Tagged(tagged) => {
            let variants = tagged
                .variants
                .iter()
                .take(LISTED)
                .map(|(_, variant)| variant.display(db));
            variants.collect::<Vec<_>>().join(" | ")
        }
        _ => ty.display_with(db, Detail::FULL),
    };
    Description::new(
        format!("type {name} = {definition}"),
        [written, facts(db, ty)],
    )
}

fn linked_file(db: &dyn Db, file: File) -> Description {
    let name = file.name(db);
    let is_template = FileKind::of(file.path(db)).is_some_and(|kind| kind != FileKind::Parameters);
    let Some(interface) = is_template.then(|| interface(db, file)).flatten() else {
        return Description::new(quote(&name), []);
    };
    let params = interface
        .params
        .as_object(db)
        .into_iter()
        .flat_map(|params| params.properties());
    let required: Vec<String> = params
        .filter(|param| param.is_required(db))
        .map(|param| code(&param.name))
        .collect();
    let required = if required.is_empty() {
        String::new()
    } else {
        format!("Requires {}.", listed(required))
    };
    let scope = format!("targetScope = '{}'", interface.scope.name());
    Description::new(scope, [prose(interface.description.as_ref()), required])
}

fn default_value<'db>(db: &'db dyn Db, ty: Ty<'db>, text: Option<&str>) -> String {
    let Some(text) = text.filter(|text| !text.is_empty()) else {
        return String::new();
    };
    if ty.contains_secrets(db) {
        return HIDDEN_DEFAULT.to_owned();
    }
    let text = shortened(text, DEFAULT_LENGTH);
    let mut lines: Vec<&str> = text.lines().collect();
    if lines.len() == 1 {
        return format!("Default: {}", code(&text));
    }
    if lines.len() > DEFAULT_LINES {
        lines.splice(DEFAULT_LINES.., ["..."]);
    }
    format!("Default:\n\n{}", markdown::code_block(&lines.join("\n")))
}

fn json_description(db: &dyn Db, export: &Export<'_>) -> Option<String> {
    let template = template(db, export.file).as_ref().ok()?;
    let text = match export.kind {
        DeclKind::Type => metadata(
            template.definitions.get(export.name.as_str())?,
            "description",
        ),
        DeclKind::Func => metadata(
            template
                .all_functions()
                .find(|(name, _)| *name == export.name)?
                .1,
            "description",
        ),
        _ => field(
            template
                .exported_variables()
                .find(|(name, _)| *name == export.name)?
                .1,
            "description",
        ),
    };
    Some(text?.as_str()?.to_owned())
}

/// The page of Microsoft's reference for one of Azure's own types.
pub(crate) fn reference_url(resource: &Resource<'_>) -> Option<String> {
    let full_name = resource.name.to_lowercase();
    let (provider, name) = full_name.split_once('/')?;
    let version = &resource.version;
    (resource.is_azure() && resource.catalog.is_some()).then(|| {
        format!(
            "https://learn.microsoft.com/azure/templates/{provider}/{version}/{name}?pivots=deployment-language-bicep"
        )
    })
}

fn reference_link(resource: &Resource<'_>) -> String {
    reference_url(resource)
        .map(|url| markdown::link("Reference for this resource type", &url))
        .unwrap_or_default()
}
