//! From the JSON of a whole template to a `Template`.
//!
//! A registry module can hold megabytes of nested templates, most of them under conditions that are
//! false. So each is kept as text until a deployment needs it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::read::read_leniently;
use super::{
    CopyLoop, DEPLOYMENT_TYPE, Expression, Function, LanguageVersion, Module, Object, Resource,
    Template, call,
};
use crate::hir::Name;
use crate::resolve::TargetScope;
use crate::template::field;

/// The members of a resource that say which one it is.
const IDENTITY: [&str; 8] = [
    "type",
    "apiVersion",
    "name",
    "scope",
    "subscriptionId",
    "resourceGroup",
    "import",
    "extension",
];
/// How deeply Resource Manager lets resources be written inside one another.
const MAX_CHILD_DEPTH: usize = 16;

/// The template of a nested deployment with the inner scope.
#[derive(Debug)]
pub struct InlineTemplate {
    /// The outermost template's text. A copy at each level would cost its size times the depth.
    whole: Arc<str>,
    range: Range<usize>,
    read: OnceLock<Result<Template, String>>,
}

impl InlineTemplate {
    /// `part` is a slice of `whole`.
    fn new(whole: &Arc<str>, part: &str) -> InlineTemplate {
        let start = part.as_ptr().addr() - whole.as_ptr().addr();
        InlineTemplate {
            whole: whole.clone(),
            range: start..start + part.len(),
            read: OnceLock::new(),
        }
    }

    pub fn template(&self) -> Result<&Template, &str> {
        let read = self
            .read
            .get_or_init(|| read_part(&self.whole, self.text()));
        read.as_ref().map_err(String::as_str)
    }

    pub fn text(&self) -> &str {
        &self.whole[self.range.clone()]
    }
}

impl PartialEq for InlineTemplate {
    fn eq(&self, other: &InlineTemplate) -> bool {
        self.text() == other.text()
    }
}

impl Eq for InlineTemplate {}

/// Reads strict JSON, which may also be a template spec. A malformed expression becomes a call of
/// `fail`.
pub fn read_template(text: &str) -> Result<Template, String> {
    let whole = Arc::from(text);
    read_part(&whole, &whole)
}

/// Here and below, all text is a slice of `whole`.
fn read_part(whole: &Arc<str>, text: &str) -> Result<Template, String> {
    let root: RawObject<'_> = parse(text)?;
    if let Some(properties) = root.get("properties")
        && let Some(main) = parse::<RawObject<'_>>(properties)?.get("mainTemplate")
    {
        return read_sections(whole, &parse(main)?);
    }
    read_sections(whole, &root)
}

/// Whether the template inside the deployment `properties` has its own parameters and variables.
pub fn has_inner_scope(options: Option<&Expression>, outer: LanguageVersion) -> bool {
    let scope = match options {
        Some(Expression::Object(options)) => options.field("scope").and_then(Expression::as_str),
        _ => None,
    };
    scope.map_or(outer != LanguageVersion::V1, |it| {
        it.eq_ignore_ascii_case("inner")
    })
}

fn read_sections(whole: &Arc<str>, root: &RawObject<'_>) -> Result<Template, String> {
    let section = |name: &str| Ok::<_, String>(root.expression(name)?.into_object());
    let schema = root.json("$schema")?;
    let mut template = Template {
        scope: TargetScope::of_schema(schema.as_str().unwrap_or_default()),
        language: match root.json("languageVersion")?.as_str() {
            None | Some("1.0") => LanguageVersion::V1,
            Some(_) => LanguageVersion::V2,
        },
        definitions: section("definitions")?,
        functions: read_functions(&root.json("functions")?),
        parameters: section("parameters")?,
        variables: section("variables")?,
        extensions: match root.get("extensions") {
            Some(_) => section("extensions")?,
            None => section("imports")?,
        },
        outputs: section("outputs")?,
        asserts: section("asserts")?,
        ..Template::default()
    };
    let resources = root.get("resources").unwrap_or("[]");
    read_resources(whole, resources, None, 0, &mut template)?;
    Ok(template)
}

fn read_functions(namespaces: &Value) -> Vec<Function> {
    let mut functions = Vec::new();
    for namespace in namespaces.as_array().into_iter().flatten() {
        let namespace_name = field(namespace, "namespace").and_then(Value::as_str);
        let members = field(namespace, "members").and_then(Value::as_object);
        for (name, function) in members.into_iter().flatten() {
            let parameters = field(function, "parameters").and_then(Value::as_array);
            let parameters = parameters.into_iter().flatten();
            let output = field(function, "output").unwrap_or(&Value::Null);
            functions.push(Function {
                namespace: namespace_name.unwrap_or_default().into(),
                name: name.into(),
                parameters: parameters
                    .map(|it| read_leniently(it).into_object())
                    .collect(),
                output: read_leniently(output).into_object(),
                metadata: Object::default(),
            });
        }
    }
    functions
}

/// Adds the resources of an array or of an object by symbol, and those written inside them.
fn read_resources(
    whole: &Arc<str>,
    text: &str,
    parent: Option<&Resource>,
    depth: usize,
    template: &mut Template,
) -> Result<(), String> {
    if depth > MAX_CHILD_DEPTH {
        return Err("its resources are nested too deeply".to_owned());
    }
    let entries: Vec<(String, &RawValue)> = if text.starts_with('{') {
        parse::<RawObject<'_>>(text)?.0
    } else {
        let listed: Vec<&RawValue> = parse(text)?;
        listed.into_iter().map(|it| (String::new(), it)).collect()
    };
    for (symbol, entry) in entries {
        let members: RawObject<'_> = parse(entry.get())?;
        let mut resource = read_resource(whole, symbol.into(), &members, template.language)?;
        if let Some(parent) = parent {
            place_in_parent(&mut resource, parent);
        }
        let children = members
            .get("resources")
            .map(|text| (text, resource.clone()));
        template.resources.push(resource);
        if let Some((children, parent)) = children {
            read_resources(whole, children, Some(&parent), depth + 1, template)?;
        }
    }
    Ok(())
}

fn read_resource(
    whole: &Arc<str>,
    symbol: Name,
    members: &RawObject<'_>,
    language: LanguageVersion,
) -> Result<Resource, String> {
    let mut resource = Resource {
        symbol,
        ..Resource::default()
    };
    let type_name = members.json("type")?;
    let is_deployment = type_name
        .as_str()
        .is_some_and(|it| it.eq_ignore_ascii_case(DEPLOYMENT_TYPE));
    for (key, raw) in &members.0 {
        let lower_key = key.to_ascii_lowercase();
        if lower_key == "resources" || lower_key == "comments" {
            continue;
        }
        if is_deployment && lower_key == "properties" && raw.get().starts_with('{') {
            read_deployment_properties(whole, raw.get(), language, &mut resource)?;
            continue;
        }
        let value = read_leniently(&parse(raw.get())?);
        match (lower_key.as_str(), value) {
            ("copy", Expression::Object(copy)) => read_copy(&copy, &mut resource),
            ("condition", condition) => resource.condition = Some(condition),
            ("existing", value) => resource.is_existing = value == Expression::Bool(true),
            ("@options", options) => resource.options = options.into_object(),
            ("dependson", Expression::Array(entries)) => resource.depends_on = entries,
            ("dependson", entries) => resource.depends_on = vec![entries],
            (_, value) => match IDENTITY.iter().find(|it| it.eq_ignore_ascii_case(key)) {
                Some(&key) => resource.identity.push(key, value),
                None => resource.body.push(key.as_str(), value),
            },
        }
    }
    Ok(resource)
}

fn read_copy(copy: &Object, resource: &mut Resource) {
    // A mode that is computed counts as serial, which is never unsafe.
    let mode = copy.field("mode").filter(|it| **it != Expression::Null);
    let is_serial = mode.is_some_and(|it| {
        it.as_str()
            .is_none_or(|it| it.eq_ignore_ascii_case("serial"))
    });
    let batch_size = copy.field("batchSize").cloned().unwrap_or(1.into());
    resource.loop_name = copy
        .field("name")
        .and_then(Expression::as_str)
        .map(Name::new);
    resource.copy_loop = Some(CopyLoop {
        count: copy.field("count").cloned().unwrap_or_default(),
        batch_size: is_serial.then_some(batch_size),
    });
}

/// A template with the outer scope is evaluated like any other property, so it stays among them.
fn read_deployment_properties(
    whole: &Arc<str>,
    text: &str,
    language: LanguageVersion,
    resource: &mut Resource,
) -> Result<(), String> {
    let members: RawObject<'_> = parse(text)?;
    let options = members.expression("expressionEvaluationOptions")?;
    let is_inner = has_inner_scope(Some(&options), language);
    let mut properties = serde_json::Map::new();
    for (key, raw) in members.0 {
        if is_inner && key.eq_ignore_ascii_case("template") && raw.get().starts_with('{') {
            let inline = InlineTemplate::new(whole, raw.get());
            resource.module = Some(Module::Inline(Arc::new(inline)));
        } else {
            properties.insert(key, parse(raw.get())?);
        }
    }
    resource
        .body
        .push("properties", read_leniently(&properties.into()));
    Ok(())
}

/// A resource inside another shares its scope and its loop, and may leave out the parent's type and
/// name.
fn place_in_parent(child: &mut Resource, parent: &Resource) {
    let own_type = child.identity.get("type").and_then(Expression::as_str);
    let namespace = own_type.and_then(|it| it.split('/').next());
    if !namespace.is_some_and(|it| it.contains('.')) {
        for key in ["type", "name"] {
            let [outer, own] =
                [parent, child].map(|it| it.identity.get(key).cloned().unwrap_or_default());
            let joined = match (outer.as_str(), own.as_str()) {
                (Some(outer), Some(own)) => format!("{outer}/{own}").as_str().into(),
                _ => call("format", ["{0}/{1}".into(), outer, own]),
            };
            child.identity.set(key, joined);
        }
    }
    for key in ["scope", "subscriptionId", "resourceGroup"] {
        if let (None, Some(inherited)) = (child.identity.get(key), parent.identity.get(key)) {
            child.identity.push(key, inherited.clone());
        }
    }
    if child.copy_loop.is_none() {
        child.copy_loop = parent.copy_loop.clone();
        child.loop_name = parent.loop_name.clone();
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| match error.classify() {
        // The library's message would quote the value.
        serde_json::error::Category::Data => "a part of it has the wrong type".to_owned(),
        _ => error.to_string(),
    })
}

/// The members of a JSON object in their order, each still as text.
struct RawObject<'a>(Vec<(String, &'a RawValue)>);

impl<'a> RawObject<'a> {
    /// A member that is null counts as absent. Of two with one name the later counts, as in the objects inside.
    fn get(&self, name: &str) -> Option<&'a str> {
        let (_, raw) = self
            .0
            .iter()
            .rfind(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(raw.get()).filter(|&text| text != "null")
    }

    fn json(&self, name: &str) -> Result<Value, String> {
        self.get(name).map_or(Ok(Value::Null), parse)
    }

    fn expression(&self, name: &str) -> Result<Expression, String> {
        Ok(read_leniently(&self.json(name)?))
    }
}

impl<'a> Deserialize<'a> for RawObject<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(RawObject(Vec::new()))
    }
}

impl<'a> Visitor<'a> for RawObject<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
