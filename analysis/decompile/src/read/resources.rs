//! A template's resources, as one flat list.

use std::borrow::Cow;

use serde_json::{Value, json};
use tricep_analysis::arm::{DEPLOYMENT_TYPE, Expression, Object, call};

use super::json::Content;
use super::values::{OpenLoop, is_comment, unescaped};
use super::{Json, Line, Reader, Template};
use crate::Problem;

/// The members of a resource that are not part of its body.
const ENVELOPE: [&str; 14] = [
    "type",
    "apiVersion",
    "name",
    "scope",
    "subscriptionId",
    "resourceGroup",
    "condition",
    "copy",
    "dependsOn",
    "existing",
    "resources",
    "comments",
    "metadata",
    "@options",
];

#[derive(Clone)]
pub(crate) struct Resource<'j> {
    /// For a resource that the decompiler adds, the one that needs it.
    pub(crate) json: &'j Json,
    /// Its key in a symbolic template.
    pub(crate) symbol: Option<&'j str>,
    /// The alias of the extension that deploys it. Its name then only stands in for one.
    pub(crate) extension: Option<&'j str>,
    pub(crate) type_name: String,
    pub(crate) api_version: Option<Expression>,
    /// With the names of its parents.
    pub(crate) name: Expression,
    pub(crate) scope: Option<Expression>,
    pub(crate) subscription: Option<Expression>,
    pub(crate) group: Option<Expression>,
    pub(crate) condition: Option<Expression>,
    pub(crate) repeat: Option<Repeat>,
    pub(crate) depends_on: Vec<(Expression, Line)>,
    pub(crate) is_existing: bool,
    pub(crate) options: Object,
    /// Without a nested template that has the inner scope.
    pub(crate) body: Object,
    pub(crate) nested: Option<Nested<'j>>,
    /// Those that are not inside the body.
    pub(crate) comments: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Repeat {
    pub(crate) id: i64,
    pub(crate) name: Option<Expression>,
    pub(crate) count: Expression,
    pub(crate) batch_size: Option<Expression>,
}

/// The template of a nested deployment, in a form that has the inner scope.
#[derive(Clone)]
pub(crate) struct Nested<'j> {
    pub(crate) template: Cow<'j, Json>,
    pub(crate) was_inner: bool,
    /// The parameters that were added to it, with their values in the outer template.
    pub(crate) captured: Vec<(String, Expression)>,
}

impl<'j> Resource<'j> {
    pub(crate) fn new(json: &'j Json, type_name: String, name: Expression) -> Resource<'j> {
        Resource {
            json,
            symbol: None,
            extension: None,
            type_name,
            api_version: None,
            name,
            scope: None,
            subscription: None,
            group: None,
            condition: None,
            repeat: None,
            depends_on: Vec::new(),
            is_existing: false,
            options: Object::default(),
            body: Object::default(),
            nested: None,
            comments: Vec::new(),
        }
    }

    pub(crate) fn has_type(&self, type_name: &str) -> bool {
        self.type_name.eq_ignore_ascii_case(type_name)
    }

    /// It lies in another scope than the template, where Bicep can deploy only with a module.
    pub(crate) fn is_elsewhere(&self) -> bool {
        self.nested.is_some() && !self.has_type(DEPLOYMENT_TYPE)
    }

    /// How many names it has, with those of its parents.
    pub(crate) fn levels(&self) -> usize {
        self.type_name.matches('/').count()
    }

    /// A member of its `properties`, if those are written out.
    pub(crate) fn property(&self, key: &str) -> Option<&Expression> {
        match self.body.field("properties")? {
            Expression::Object(properties) => properties.field(key),
            _ => None,
        }
    }

    /// The `location` of a deployment, unless it is the one that Bicep gives to a module.
    pub(crate) fn own_location(&self) -> Option<&Expression> {
        let usual = ["deployment", "resourceGroup"].map(|owner| call(owner, []).get("location"));
        self.body.field("location").filter(|it| !usual.contains(it))
    }

    /// All but `dependsOn`.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let parts = [
            &self.scope,
            &self.subscription,
            &self.group,
            &self.condition,
        ];
        let members = self.body.0.iter().flat_map(|(key, value)| [key, value]);
        let count = self.repeat.iter().map(|it| &it.count);
        let parts = parts.into_iter().flatten();
        parts.chain([&self.name]).chain(count).chain(members)
    }
}

pub(super) fn is_deployment(resource: &Json) -> bool {
    let type_name = resource.text("type");
    type_name.is_some_and(|it| it.eq_ignore_ascii_case(DEPLOYMENT_TYPE))
}

impl Reader<'_> {
    /// Adds the resources that are listed in `owner`, and theirs.
    pub(super) fn resources<'j>(
        &mut self,
        owner: &'j Json,
        parent: Option<usize>,
        template: &mut Template<'j>,
    ) -> Result<(), Problem> {
        let named = owner.section("resources").iter();
        let named = named.map(|(symbol, json)| (Some(symbol.as_str()), json));
        let listed = owner.list("resources").iter().map(|json| (None, json));
        for (symbol, json) in named.chain(listed) {
            let outer_loops: Vec<OpenLoop> = self.loops.clone();
            let parent = parent.map(|it| &template.resources[it]);
            let mut resource = self.resource(json, parent, template)?;
            resource.symbol = symbol;
            template.resources.push(resource);
            self.resources(json, Some(template.resources.len() - 1), template)?;
            self.loops = outer_loops;
        }
        Ok(())
    }

    /// Leaves its loop open, for its children.
    fn resource<'j>(
        &mut self,
        json: &'j Json,
        parent: Option<&Resource<'j>>,
        template: &Template<'j>,
    ) -> Result<Resource<'j>, Problem> {
        let repeat = match json.get("copy").filter(|it| it.is_object()) {
            Some(copy) => Some(self.repeat(copy, template)?),
            None => parent.and_then(|it| it.repeat.clone()),
        };
        let type_name = self.optional(json, "type")?;
        let Some(type_name) = type_name.and_then(|it| template.constant_text(&it)) else {
            let message = "A resource needs a `type` that no parameter can change.";
            return Err(json.line.problem(message));
        };
        let stand_in = template.owner_of(json).map(|it| it.alias.into());
        let Some(name) = self.optional(json, "name")?.or(stand_in) else {
            return Err(json.line.problem("This resource has no `name`."));
        };
        let mut resource = Resource {
            api_version: self.optional(json, "apiVersion")?,
            scope: self.placement(json, "scope")?,
            subscription: self.placement(json, "subscriptionId")?,
            group: self.placement(json, "resourceGroup")?,
            condition: self.optional(json, "condition")?,
            repeat,
            is_existing: json.has_flag("existing"),
            comments: comments(json),
            ..Resource::new(json, type_name.trim_matches('/').to_owned(), name)
        };
        resource.condition.take_if(|it| *it == true.into());
        if let Some(options) = json.get("@options") {
            resource.options = self.object_without(options, &[])?;
        }
        let computed = json.get("dependsOn").filter(|it| it.as_str().is_some());
        for entry in json.list("dependsOn").iter().chain(computed) {
            let value = self.value(entry)?;
            resource.depends_on.push((value, entry.line.clone()));
        }
        if let Some(parent) = parent {
            place_in_parent(&mut resource, parent);
        }
        self.body(&mut resource, template)?;
        template.unwrap_for_extension(&mut resource)?;
        if parent.is_none()
            && !resource.is_existing
            && !is_deployment(json)
            && template.needs_module(&resource)
        {
            resource.nested =
                Some(self.with_inner_scope(&alone(json, template.json), &resource, template)?);
        }
        Ok(resource)
    }

    fn placement(&mut self, json: &Json, key: &str) -> Result<Option<Expression>, Problem> {
        Ok(self
            .optional(json, key)?
            .filter(|it| it.as_str() != Some("")))
    }

    fn repeat(&mut self, copy: &Json, template: &Template<'_>) -> Result<Repeat, Problem> {
        let mode = self
            .optional(copy, "mode")?
            .map(|it| template.constant_text(&it));
        if mode == Some(None) {
            let message =
                "Bicep cannot compute the `mode` of a loop, so this one is always serial.";
            self.warnings.push(copy.line.problem(message));
        }
        let is_serial =
            mode.is_some_and(|it| it.is_none_or(|it| it.eq_ignore_ascii_case("serial")));
        let batch_size = self.optional(copy, "batchSize")?.unwrap_or(1.into());
        Ok(Repeat {
            count: self.count(copy)?,
            id: self.open_loop(copy, true),
            name: self.optional(copy, "name")?,
            batch_size: is_serial.then_some(batch_size),
        })
    }

    fn body<'j>(
        &mut self,
        resource: &mut Resource<'j>,
        outer: &Template<'j>,
    ) -> Result<(), Problem> {
        let json = resource.json;
        let properties = json.get("properties");
        let properties = properties.filter(|_| resource.has_type(DEPLOYMENT_TYPE));
        let nested = properties.and_then(|it| it.get("template"));
        let Some((properties, nested)) = properties.zip(nested.filter(|it| it.is_object())) else {
            resource.body = self.object_without(json, &ENVELOPE)?;
            return Ok(());
        };
        let options = properties.get("expressionEvaluationOptions");
        let scope = options.and_then(|it| it.text("scope"));
        let is_inner = scope.map_or(outer.is_symbolic, |it| it.eq_ignore_ascii_case("inner"));
        resource.body = self.object_without(json, &[&ENVELOPE[..], &["properties"]].concat())?;
        let skipped: &[&str] = if is_inner { &["template"] } else { &[] };
        let read = self.object_without(properties, skipped)?;
        resource.body.push("properties", read);
        resource.nested = Some(match is_inner {
            true => self.with_own_location(nested, resource),
            false => self.with_inner_scope(nested, resource, outer)?,
        });
        Ok(())
    }
}

/// A nested template with the outer scope that deploys only this resource, and leaves its placement to the deployment.
fn alone(resource: &Json, template: &Json) -> Json {
    fn escape(json: &mut Json) {
        if let Content::Scalar(Value::String(text)) = &mut json.content
            && unescaped(text) != text
        {
            text.insert(0, '[');
        }
        json.children_mut().into_iter().for_each(escape);
    }
    let mut moved = resource.derived(resource.content.clone());
    for key in ENVELOPE
        .iter()
        .filter(|it| !["type", "apiVersion", "name", "@options"].contains(it))
    {
        moved.remove(key);
    }
    escape(&mut moved);
    let mut nested = resource.derived_from(json!({ "apiProfile": template.text("apiProfile") }));
    nested.set("resources", resource.derived(Content::Array(vec![moved])));
    nested
}

fn comments(json: &Json) -> Vec<String> {
    let has_own = |key: &str, _: &Json| {
        key.eq_ignore_ascii_case("resources")
            || !ENVELOPE.iter().any(|it| it.eq_ignore_ascii_case(key))
    };
    let mut comments = json.comments_except(&has_own);
    // These stay at the end of the body.
    comments.retain(|it| !json.comments.closing.contains(it));
    let written = json.text("comments").unwrap_or_default();
    let lines = written
        .split(['\r', '\n'])
        .filter(|it| !it.trim().is_empty());
    comments.extend(lines.map(|line| format!("// {}", line.trim())));
    if let Some(children) = json.get("resources") {
        comments.extend(children.outer_comments());
        comments.extend_from_slice(&children.comments.closing);
    }
    comments
}

/// A resource inside another shares its scope, and may leave out the parent's type and name.
fn place_in_parent(child: &mut Resource<'_>, parent: &Resource<'_>) {
    let namespace = child.type_name.split('/').next().unwrap_or_default();
    if !namespace.contains('.') {
        child.type_name = format!("{}/{}", parent.type_name, child.type_name);
        let own = std::mem::take(&mut child.name);
        child.name = call("concat", [parent.name.clone(), "/".into(), own]);
    }
    for (own, inherited) in [
        (&mut child.scope, &parent.scope),
        (&mut child.subscription, &parent.subscription),
        (&mut child.group, &parent.group),
    ] {
        if own.is_none() {
            own.clone_from(inherited);
        }
    }
}

impl Nested<'_> {
    /// Whether the entries of the deployment's own `parameters` still have a parameter to go to.
    pub(crate) fn takes(&self, key: &Expression) -> bool {
        let is_captured = |name: &str| {
            self.captured
                .iter()
                .any(|it| it.0.eq_ignore_ascii_case(name))
        };
        let is_declared = |name: &str| {
            let parameters = self.template.get("parameters");
            parameters.is_some_and(|it| it.get(name).is_some()) && !is_captured(name)
        };
        self.was_inner || is_comment(key) || key.as_str().is_some_and(is_declared)
    }
}
