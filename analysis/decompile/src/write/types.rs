//! From the schemas of parameters, outputs and `definitions` to types and decorators.

use tricep_analysis::arm::Expression;
use tricep_analysis::arm::eval::Kind;
use tricep_analysis::template::{DERIVED_KEY, EXPORT_KEY, pointer_step};
use tricep_syntax::{is_identifier, property_key, quote};

use super::expressions::{block, constant};
use super::{Declaration, Writer};
use crate::names::capitalised;
use crate::read::Json;
use crate::read::values::{between_brackets, literal, unescaped};

pub(super) struct Type {
    /// Each with its line break.
    pub(super) decorators: String,
    pub(super) text: String,
    /// It needs parentheses before a `?` or a `[]`.
    is_union: bool,
}

impl Type {
    fn grouped(&self) -> String {
        if self.is_union {
            format!("({})", self.text)
        } else {
            self.text.clone()
        }
    }

    pub(super) fn make_nullable(&mut self) {
        if !self.text.ends_with('?') && self.text != "any" {
            (self.text, self.is_union) = (self.grouped() + "?", false);
        }
    }
}

/// What a schema belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Parameter,
    Other,
}

impl Writer<'_> {
    /// `name` is that of the owner, for any type that needs a name of its own.
    pub(super) fn schema(&mut self, schema: &Json, name: &str, owner: Owner) -> Type {
        let kind = self.template.schema_kind(schema);
        let mut ty = Type {
            decorators: self.metadata_decorators(schema),
            text: String::new(),
            is_union: false,
        };
        let allowed = schema
            .get("allowedValues")
            .filter(|it| !it.items().is_empty());
        self.note_computed_constraints(schema);
        let derived = self.derived_type(schema);
        if schema.is_secure() {
            ty.decorators += &self.decorator("secure", "");
        }
        match allowed {
            Some(allowed) if owner == Owner::Other => {
                let values = allowed
                    .items()
                    .iter()
                    .map(|it| constant(&literal(it, unescaped)));
                (ty.text, ty.is_union) = (
                    values.collect::<Vec<_>>().join(" | "),
                    allowed.items().len() > 1,
                );
                let lists_items = allowed
                    .items()
                    .iter()
                    .any(|it| it.to_value().as_array().is_none());
                if kind == Some(Kind::Array) && lists_items {
                    (ty.text, ty.is_union) = (ty.grouped() + "[]", false);
                }
            }
            _ => {
                if let Some(allowed) = allowed {
                    ty.decorators +=
                        &self.decorator("allowed", &constant(&literal(allowed, unescaped)));
                }
                ty.text = derived.unwrap_or_else(|| self.structure(schema, kind, name, &mut ty));
            }
        }
        ty.decorators += &self.bounds(schema, kind);
        let has_default = schema.get("defaultValue").is_some();
        if schema.has_flag("nullable") && !has_default {
            ty.make_nullable();
        }
        ty
    }

    fn note_computed_constraints(&mut self, schema: &Json) {
        fn has_expression(json: &Json) -> bool {
            json.as_str().and_then(between_brackets).is_some()
                || json.children().any(has_expression)
        }
        for key in [
            "allowedValues",
            "minLength",
            "maxLength",
            "minValue",
            "maxValue",
        ] {
            if let Some(computed) = schema.get(key).filter(|it| has_expression(it)) {
                let result = if key == "allowedValues" {
                    "now text"
                } else {
                    "left out"
                };
                let message =
                    format!("Bicep allows no expression in `{key}`, so this one is {result}.");
                self.warnings.push(computed.line.problem(message));
            }
        }
    }

    pub(super) fn metadata_decorators(&self, owner: &Json) -> String {
        let Some(metadata) = owner.get("metadata") else {
            return String::new();
        };
        let (mut text, mut rest) = (String::new(), metadata.to_value());
        if metadata.has_flag(EXPORT_KEY) {
            text += &self.decorator("export", "");
        }
        let description = metadata.text("description");
        if let Some(description) = description {
            text += &self.decorator("description", &constant(&unescaped(description).into()));
        }
        if let Some(members) = rest.as_object_mut() {
            let is_written =
                |key: &str| description.is_some() && key.eq_ignore_ascii_case("description");
            members.retain(|key, _| !key.starts_with("__bicep") && !is_written(key));
            if !members.is_empty() {
                let rest = literal(&metadata.derived_from(rest), unescaped);
                text += &self.decorator("metadata", &constant(&rest));
            }
        }
        text
    }

    fn bounds(&self, schema: &Json, kind: Option<Kind>) -> String {
        let keys: &[&str] = match kind {
            Some(Kind::String | Kind::Array) => &["minLength", "maxLength"],
            Some(Kind::Int) => &["minValue", "maxValue"],
            _ => &[],
        };
        let mut text = String::new();
        for key in keys {
            let bound = schema.get(key).map(Json::to_value).unwrap_or_default();
            if let Some(bound) = bound.as_i64().or_else(|| bound.as_str()?.parse().ok()) {
                text += &self.decorator(key, &bound.to_string());
            }
        }
        text
    }

    /// The type itself. It may add to the decorators of `ty`.
    fn structure(
        &mut self,
        schema: &Json,
        kind: Option<Kind>,
        name: &str,
        ty: &mut Type,
    ) -> String {
        if let Some(pointer) = schema.text("$ref") {
            return self.referred_type(pointer);
        }
        match kind {
            Some(Kind::String) => "string".to_owned(),
            Some(Kind::Int) => "int".to_owned(),
            Some(Kind::Bool) => "bool".to_owned(),
            Some(Kind::Array) => self.array_type(schema, name),
            Some(_) => match schema.get("discriminator") {
                Some(discriminator) => {
                    let tag = quote(discriminator.text("propertyName").unwrap_or_default());
                    ty.decorators += &self.decorator("discriminator", &tag);
                    ty.is_union = true;
                    let variants = discriminator.section("mapping").iter();
                    let variants = variants.map(|(tag, it)| {
                        self.bare_type(it, &(name.to_owned() + &capitalised(tag)))
                    });
                    variants.collect::<Vec<_>>().join(" | ")
                }
                None => self.object_type(schema, name, ty),
            },
            None => {
                if let Some(written) = schema.get("type") {
                    self.problem
                        .get_or_insert(written.line.problem("Templates have no such type."));
                }
                "any".to_owned()
            }
        }
    }

    /// A type for a place that takes no decorators. One that has some gets a name.
    pub(super) fn bare_type(&mut self, schema: &Json, name: &str) -> String {
        let ty = self.schema(schema, name, Owner::Other);
        if ty.decorators.is_empty() {
            return ty.grouped();
        }
        let symbol = self.invent(&format!("{name}Type"), "");
        let text = format!("{}type {symbol} = {}", ty.decorators, ty.text);
        self.added_types
            .push(Declaration::new(&schema.line, &[], text));
        symbol
    }

    fn array_type(&mut self, schema: &Json, name: &str) -> String {
        let rest = schema.get("items");
        if let Some(items) = schema.get("prefixItems") {
            if rest.is_some_and(|it| it.is(&false.into())) {
                let items = items.items().iter().map(|item| {
                    let ty = self.schema(item, name, Owner::Other);
                    format!("\n{}{}", ty.decorators, ty.text)
                });
                return block("[", items, "]");
            }
            let message = "Bicep has no tuple with further items, so this is now any `array`.";
            self.warnings.push(items.line.problem(message));
            return "array".to_owned();
        }
        match rest.filter(|it| it.is_object()) {
            Some(item) => {
                let item = self.bare_type(item, &format!("{name}Item"));
                if item.ends_with('?') {
                    format!("({item})[]")
                } else {
                    item + "[]"
                }
            }
            None => "array".to_owned(),
        }
    }

    fn object_type(&mut self, schema: &Json, name: &str, ty: &mut Type) -> String {
        let rest = schema.get("additionalProperties");
        let is_sealed = rest.is_some_and(|it| it.is(&false.into()));
        let rest = rest.filter(|it| it.is_object());
        if is_sealed {
            ty.decorators += &self.decorator("sealed", "");
        } else if rest.is_none() && schema.get("properties").is_none() {
            return "object".to_owned();
        }
        let named = schema
            .section("properties")
            .iter()
            .map(|(key, it)| (property_key(key), it));
        let mut lines = Vec::new();
        for (key, member) in named.chain(rest.map(|it| ("*".to_owned(), it))) {
            let own_name = if is_identifier(&key) { &key } else { name };
            let member = self.schema(member, own_name, Owner::Other);
            let gap = if lines.is_empty() || member.decorators.is_empty() {
                ""
            } else {
                "\n"
            };
            lines.push(format!(
                "{gap}\n{}{key}: {}",
                member.decorators, member.text
            ));
        }
        block("{", lines.into_iter(), "}")
    }

    fn referred_type(&mut self, pointer: &str) -> String {
        let path = pointer.strip_prefix("#/definitions/").unwrap_or(pointer);
        let (name, path) = path.split_once('/').unwrap_or((path, ""));
        let name = pointer_step(name);
        let mut definitions = self.template.json.section("definitions").iter();
        let definition = definitions.find(|it| it.0.eq_ignore_ascii_case(&name));
        match definition.zip(type_path(path)) {
            Some(((name, _), path)) => self.symbol("definitions", name) + &path,
            None => {
                self.refuse(format!("Bicep cannot refer to the type `{pointer}`."));
                String::new()
            }
        }
    }

    /// `resourceInput<...>`, for a schema that was compiled from one.
    fn derived_type(&self, schema: &Json) -> Option<String> {
        let note = schema.get("metadata")?.get(DERIVED_KEY)?;
        let source = note.as_str().or(note.text("source"))?;
        let (resource, path) = source.split_once('#').unwrap_or((source, ""));
        let (type_name, version) = resource.split_once('@')?;
        self.settings.catalog.resource(type_name, version)?;
        let side = if note.has_flag("output") {
            "Output"
        } else {
            "Input"
        };
        // Nothing else would keep it secure.
        (!schema.is_secure()).then_some(())?;
        Some(format!(
            "resource{side}<{}>{}",
            quote(resource),
            type_path(path)?
        ))
    }
}

/// The accesses for a JSON pointer into a schema.
fn type_path(pointer: &str) -> Option<String> {
    let (mut steps, mut path) = (
        pointer.split('/').filter(|it| !it.is_empty()),
        String::new(),
    );
    while let Some(step) = steps.next() {
        path += &match step {
            "properties" => match pointer_step(steps.next()?) {
                name if is_identifier(&name) => format!(".{name}"),
                name => format!("[{}]", constant(&Expression::from(&*name))),
            },
            "items" => "[*]".to_owned(),
            "additionalProperties" => ".*".to_owned(),
            "prefixItems" => format!("[{}]", steps.next()?.parse::<usize>().ok()?),
            _ => return None,
        };
    }
    Some(path)
}
