//! The interface of an ARM template. Its resources, which can be megabytes, are skipped without being stored.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value};

use crate::db::Db;
use crate::files::File;
use crate::hir::{DeclKind, Name};
use crate::limits::{JSON_REFERENCE_DEPTH, JSON_VALUES};

/// The metadata key under which a template keeps the suggestions of an open enum.
pub(crate) const SUGGESTIONS_KEY: &str = "_bicep_autocomplete_suggestions";
pub const DEPLOYMENT_TYPE: &str = "Microsoft.Resources/deployments";
pub const RESOURCE_GROUP_TYPE: &str = "Microsoft.Resources/resourceGroups";
pub const MANAGEMENT_GROUP_TYPE: &str = "Microsoft.Management/managementGroups";
/// Gives a module's outputs, the secure ones too, each without `value` around it.
pub const LIST_OUTPUTS: &str = "listOutputsWithSecureValues";
/// What the deployment engine allows. The documentation says 24,576.
pub const MAX_EXPRESSION_LENGTH: usize = 81_920;
/// The metadata key that names the part of a resource type from which a schema is derived.
pub const DERIVED_KEY: &str = "__bicep_resource_derived_type!";
pub(crate) const ORIGIN_KEY: &str = "__bicep_imported_from!";
pub const EXPORT_KEY: &str = "__bicep_export!";
pub const EXPORTED_VARIABLES_KEY: &str = "__bicep_exported_variables!";
/// The namespace of the functions that a Bicep file declares.
pub const FUNCTION_NAMESPACE: &str = "__bicep";

#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JsonTemplate {
    #[serde(rename = "$schema")]
    pub schema: String,
    pub language_version: Option<String>,
    pub metadata: Value,
    #[serde(deserialize_with = "or_empty")]
    pub definitions: Map<String, Value>,
    #[serde(deserialize_with = "or_empty")]
    pub parameters: Map<String, Value>,
    #[serde(deserialize_with = "or_empty")]
    pub variables: Map<String, Value>,
    #[serde(deserialize_with = "or_empty")]
    pub functions: Vec<Value>,
    #[serde(deserialize_with = "or_empty")]
    pub extensions: Map<String, Value>,
    #[serde(deserialize_with = "or_empty")]
    pub outputs: Map<String, Value>,
    #[serde(deserialize_with = "is_present")]
    resources: bool,
    /// A template spec wraps its template.
    properties: Option<Box<Spec>>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

/// The keys of a `JsonTemplate`, which Resource Manager takes in any letter case.
const SECTIONS: [&str; 10] = [
    "$schema",
    "languageVersion",
    "metadata",
    "definitions",
    "parameters",
    "variables",
    "functions",
    "extensions",
    "outputs",
    "resources",
];

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    main_template: JsonTemplate,
}

/// The template in `file`, or why there is none.
#[salsa::tracked]
pub fn template(db: &dyn Db, file: File) -> Result<JsonTemplate, String> {
    let advice = if file.is_misencoded(db) {
        "; save it as UTF-8"
    } else {
        ""
    };
    let mut template: JsonTemplate =
        from_arm_json(file.text(db)).map_err(|reason| reason + advice)?;
    if let Some(spec) = template.properties {
        template = spec.main_template;
    }
    let section = |key: &str| {
        SECTIONS
            .into_iter()
            .find(|section| section.eq_ignore_ascii_case(key))
    };
    if template.others.keys().any(|key| section(key).is_some()) {
        let all: Value = from_arm_json(file.text(db))?;
        let all = all
            .pointer("/properties/mainTemplate")
            .unwrap_or(&all)
            .as_object()
            .into_iter()
            .flatten();
        let respelt = all.filter_map(|(key, value)| Some((section(key)?, value.clone())));
        template = serde_json::from_value(respelt.collect()).map_err(|error| error.to_string())?;
    }
    if !template
        .schema
        .to_ascii_lowercase()
        .contains("deploymenttemplate.json")
    {
        return Err("its `$schema` is not that of a deployment template".into());
    }
    if !template.resources {
        return Err("it has no `resources`".into());
    }
    if has_endless_reference(&template) {
        return Err(format!(
            "a chain of `$ref` in it is circular, or has more than {JSON_REFERENCE_DEPTH} links"
        ));
    }
    Ok(template)
}

/// Whether a `$ref` among the definitions leads to no type within the limit.
fn has_endless_reference(template: &JsonTemplate) -> bool {
    let mut followed: FxHashSet<&str> = FxHashSet::default();
    let mut pending: Vec<&Value> = template.definitions.values().collect();
    while let Some(schema) = pending.pop() {
        if let Some(reference) = field(schema, "$ref").and_then(Value::as_str)
            && followed.insert(reference)
            && template.resolved(schema).is_none()
        {
            return true;
        }
        match schema {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values()),
            _ => {}
        }
    }
    false
}

/// Reads JSON as Resource Manager does, with comments and line breaks in strings.
pub fn from_arm_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let starts_value = |byte: &u8| matches!(byte, b',' | b'[' | b'{');
    if text.len() > 2 * JSON_VALUES && text.bytes().filter(starts_value).count() > JSON_VALUES {
        return Err(format!("it holds more than {JSON_VALUES} values"));
    }
    // Generated templates are large and strict, and the strict reader is several times faster.
    serde_json::from_str(text).or_else(|_| {
        jsonc_parser::parse_to_serde_value(
            &escape_control_characters(text),
            &jsonc_parser::ParseOptions::default(),
        )
        .map_err(|error| error.to_string())
    })
}

/// Whether JSON that `from_arm_json` reads has comments, which writing it again would lose.
pub fn has_comments(text: &str) -> bool {
    let options = jsonc_parser::ParseOptions {
        allow_comments: false,
        ..jsonc_parser::ParseOptions::default()
    };
    jsonc_parser::parse_to_value(&escape_control_characters(text), &options).is_err()
}

/// JSON with the raw tabs and line breaks in its strings escaped. The parser has no option for those.
pub fn escape_control_characters(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut quote = None;
    let mut rest = text;
    let is_special = |byte: u8| matches!(byte, b'/' | b'\\' | b'"' | b'\'' | ..b' ');
    while let Some(offset) = rest.bytes().position(is_special) {
        escaped.push_str(&rest[..offset]);
        rest = &rest[offset..];
        let letter = char::from(rest.as_bytes()[0]);
        let through = |end: &str| {
            rest[2..]
                .find(end)
                .map_or(rest.len(), |offset| 2 + offset + end.len())
        };
        let length = match (letter, quote) {
            ('/', None) if rest.starts_with("//") => through("\n"),
            ('/', None) if rest.starts_with("/*") => through("*/"),
            ('\\', Some(_)) => rest.ceil_char_boundary(2),
            _ => 1,
        };
        match (letter, quote) {
            ('\0'..' ', Some(_)) => escaped.push_str(&format!("\\u{:04x}", u32::from(letter))),
            _ => escaped.push_str(&rest[..length]),
        }
        match (letter, quote) {
            ('"' | '\'', None) => quote = Some(letter),
            _ => quote = quote.filter(|open| *open != letter),
        }
        rest = &rest[length..];
    }
    escaped + rest
}

/// A member of a JSON object. Resource Manager ignores the letter case of keys.
pub fn field<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    entry(object.as_object()?, name).map(|(_, value)| value)
}

/// Like `field`, with the key as it is spelt there.
pub fn entry<'a>(members: &'a Map<String, Value>, name: &str) -> Option<(&'a String, &'a Value)> {
    members.get_key_value(name).or_else(|| {
        members
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
    })
}

/// Like `field`, for changing.
pub(crate) fn field_mut<'a>(
    members: &'a mut Map<String, Value>,
    name: &str,
) -> Option<&'a mut Value> {
    let key = entry(members, name)?.0.clone();
    members.get_mut(&key)
}

/// What a JSON pointer from a `$ref` leads to, in any letter case. It is empty, or starts with a slash.
pub(crate) fn pointed<'a>(root: &'a Value, pointer: &str) -> Option<&'a Value> {
    pointer
        .split('/')
        .skip(1)
        .map(pointer_step)
        .try_fold(root, |value, step| match value {
            Value::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ => field(value, &step),
        })
}

/// The definition that a `$ref` starts at, and the pointer into it.
pub(crate) fn split_reference(reference: &str) -> Option<(Name, &str)> {
    let (section, pointer) = reference.strip_prefix("#/")?.split_once('/')?;
    let (name, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
    section
        .eq_ignore_ascii_case("definitions")
        .then(|| (Name::new(pointer_step(name)), rest))
}

/// The name that one step of a JSON pointer stands for.
pub fn pointer_step(step: &str) -> Cow<'_, str> {
    if !step.contains(['%', '~']) {
        return step.into();
    }
    let decoded = percent_decode_str(step).decode_utf8_lossy();
    decoded.replace("~1", "/").replace("~0", "~").into()
}

/// The inverse of `pointer_step`.
pub(crate) fn escape_pointer(name: &str) -> String {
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

/// A member of a definition's `metadata`.
pub fn metadata<'a>(definition: &'a Value, name: &str) -> Option<&'a Value> {
    field(field(definition, "metadata")?, name)
}

impl JsonTemplate {
    /// The last schema on the chain of `$ref` from this one. `None` if the chain is too long.
    pub fn resolved<'a>(&'a self, mut schema: &'a Value) -> Option<&'a Value> {
        for _ in 0..=JSON_REFERENCE_DEPTH {
            let reference = field(schema, "$ref").and_then(Value::as_str);
            match reference.and_then(|it| self.referred(it)) {
                Some(next) => schema = next,
                None => return Some(schema),
            }
        }
        None
    }

    /// The schema that a `$ref` leads to.
    pub(crate) fn referred(&self, reference: &str) -> Option<&Value> {
        let (name, rest) = split_reference(reference)?;
        pointed(entry(&self.definitions, &name)?.1, rest)
    }

    pub fn exports(&self) -> impl Iterator<Item = (Name, DeclKind)> {
        let is_exported =
            |definition: &Value| metadata(definition, EXPORT_KEY) == Some(&Value::Bool(true));
        let types = self
            .definitions
            .iter()
            .filter(move |(_, it)| is_exported(it))
            .map(|(name, _)| Name::new(name));
        let variables = self.exported_variables().map(|(name, _)| Name::new(name));
        let functions = self
            .all_functions()
            .filter(move |(_, it)| is_exported(it))
            .map(|(name, _)| name);
        let tagged = |kind: DeclKind| move |name: Name| (name, kind);
        types
            .map(tagged(DeclKind::Type))
            .chain(variables.map(tagged(DeclKind::Var)))
            .chain(functions.map(tagged(DeclKind::Func)))
    }

    /// Each exported variable's name, and its entry in the template's metadata.
    pub fn exported_variables(&self) -> impl Iterator<Item = (&str, &Value)> {
        let entries = field(&self.metadata, EXPORTED_VARIABLES_KEY).and_then(Value::as_array);
        entries
            .into_iter()
            .flatten()
            .filter_map(|entry| Some((field(entry, "name")?.as_str()?, entry)))
    }

    /// Each function under the name that imports it: `namespace.name` unless Bicep declared it.
    pub fn all_functions(&self) -> impl Iterator<Item = (Name, &Value)> {
        self.functions.iter().flat_map(|group| {
            let namespace = field(group, "namespace")
                .and_then(Value::as_str)
                .filter(|it| *it != FUNCTION_NAMESPACE);
            let members = field(group, "members")
                .and_then(Value::as_object)
                .into_iter()
                .flatten();
            members.map(move |(name, function)| {
                (
                    namespace.map_or_else(
                        || Name::new(name),
                        |namespace| format!("{namespace}.{name}").into(),
                    ),
                    function,
                )
            })
        })
    }
}

fn is_present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(deserializer).map(|_| true)
}

/// A section that is null counts as absent.
fn or_empty<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
