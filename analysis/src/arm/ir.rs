//! The intermediate representation (IR): a template as plain data.
//!
//! `lower` builds it from Bicep and `read_template` from JSON. Only what later steps inspect has a
//! field of its own, such as a resource's condition and dependencies. The rest stays an [`Object`]
//! in the shape of the JSON. `Template::into_expression` fixes the order and spelling of the
//! output.

use std::sync::Arc;

use super::{Expression, InlineTemplate, Object, SourceRef, object};
use crate::files::File;
use crate::hir::Name;
use crate::resolve::TargetScope;
use crate::template::DEPLOYMENT_TYPE;

pub const DEPLOYMENT_API_VERSION: &str = "2025-04-01";

/// A whole template, to write or to evaluate. `crate::template` reads only the interface of a JSON
/// template, for the checker.
#[derive(Clone, Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub struct Template {
    pub scope: TargetScope,
    pub language: LanguageVersion,
    pub metadata: Object,
    pub definitions: Object,
    pub functions: Vec<Function>,
    pub parameters: Object,
    pub variables: Object,
    pub extensions: Object,
    pub resources: Vec<Resource>,
    /// Each is a schema with a `value`, or with a `copy` for a loop.
    pub outputs: Object,
    pub asserts: Object,
}

/// The `languageVersion`. All but the first name resources by their symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum LanguageVersion {
    #[default]
    V1,
    V2,
    V2_1Experimental,
    V2_2Experimental,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub namespace: Name,
    pub name: Name,
    /// Schemas, each with a `name`.
    pub parameters: Vec<Object>,
    /// A schema with a `value`.
    pub output: Object,
    pub metadata: Object,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resource {
    /// Its key in a symbolic template, and the name of its loop.
    pub symbol: Name,
    pub copy_loop: Option<CopyLoop>,
    pub condition: Option<Expression>,
    pub is_existing: bool,
    /// `@options`: the arguments of each decorator that Resource Manager acts on.
    pub options: Object,
    /// `type`, `apiVersion`, whatever places it in a scope, and `name`.
    pub identity: Object,
    /// The rest, such as `location` and `properties`.
    pub body: Object,
    pub depends_on: Vec<Expression>,
    /// The name of its loop, where a JSON template gives one.
    pub loop_name: Option<Name>,
    /// Its declaration, in a `source_template`.
    pub source: Option<SourceRef>,
    /// The template of a nested deployment, where that is not among its `properties`.
    pub module: Option<Module>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Module {
    File {
        file: File,
        /// The call overrides an `@allowed`, so its copy of the template must accept the unlisted
        /// value.
        overrides_allowed: bool,
    },
    Inline(Arc<InlineTemplate>),
}

/// The `copy` of a resource, which deploys it `count` times.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CopyLoop {
    pub count: Expression,
    pub batch_size: Option<Expression>,
}

impl Template {
    /// What to write, or to put in a nested deployment.
    pub(super) fn into_expression(self) -> Expression {
        let mut root = Object::default();
        root.push("$schema", self.scope.schema_url().as_str());
        if let Some(version) = self.language.version() {
            root.push("languageVersion", version);
        }
        root.push("contentVersion", "1.0.0.0");
        // arm-ttk, PSRule and the official extension treat a template as generated only under the
        // name `bicep`.
        let generator = object([
            ("name", "bicep".into()),
            ("version", crate::config::OFFICIAL_VERSION.into()),
            ("tricep", env!("CARGO_PKG_VERSION").into()),
        ]);
        let metadata = Object(
            [("_generator".into(), generator)]
                .into_iter()
                .chain(self.metadata.0)
                .collect(),
        );
        root.push("metadata", metadata);
        push_unless_empty(&mut root, "definitions", self.definitions);
        if !self.functions.is_empty() {
            root.push("functions", namespaces(self.functions));
        }
        push_unless_empty(&mut root, "parameters", self.parameters);
        push_unless_empty(&mut root, "variables", self.variables);
        let key = if self.language == LanguageVersion::V2_2Experimental {
            "extensions"
        } else {
            "imports"
        };
        push_unless_empty(&mut root, key, self.extensions);
        let resources = self
            .resources
            .into_iter()
            .map(|it| (Expression::from(&it.symbol), it.into_expression()));
        match self.language {
            LanguageVersion::V1 => {
                root.push("resources", resources.map(|(_, it)| it).collect::<Vec<_>>())
            }
            _ => root.push("resources", resources.collect::<Object>()),
        }
        push_unless_empty(&mut root, "outputs", self.outputs);
        push_unless_empty(&mut root, "asserts", self.asserts);
        root.into()
    }
}

impl LanguageVersion {
    fn version(self) -> Option<&'static str> {
        match self {
            LanguageVersion::V1 => None,
            LanguageVersion::V2 => Some("2.0"),
            LanguageVersion::V2_1Experimental => Some("2.1-experimental"),
            LanguageVersion::V2_2Experimental => Some("2.2-experimental"),
        }
    }
}

impl Resource {
    pub fn loop_name(&self) -> &str {
        self.loop_name.as_ref().unwrap_or(&self.symbol)
    }

    pub(super) fn is_deployment(&self) -> bool {
        let type_name = self.identity.field("type").and_then(Expression::as_str);
        type_name.is_some_and(|it| it.eq_ignore_ascii_case(DEPLOYMENT_TYPE))
    }

    /// Its `parameters`, given that it is a nested deployment.
    pub fn arguments(&self) -> Option<&Expression> {
        let properties = self.body.field("properties")?.as_object()?;
        properties.field("parameters")
    }

    /// The template that is written inside this deployment, if it can be read.
    pub fn nested_template(&self) -> Option<&Template> {
        match self.module.as_ref()? {
            Module::Inline(inline) => inline.template().ok(),
            Module::File { .. } => None,
        }
    }

    fn into_expression(self) -> Expression {
        let mut members = Object::default();
        let loop_name = Expression::from(self.loop_name());
        if let Some(CopyLoop { count, batch_size }) = self.copy_loop {
            let batches = batch_size
                .into_iter()
                .flat_map(|size| [("mode", "serial".into()), ("batchSize", size)]);
            members.push(
                "copy",
                object(
                    [("name", loop_name), ("count", count)]
                        .into_iter()
                        .chain(batches),
                ),
            );
        }
        if let Some(condition) = self.condition {
            members.push("condition", condition);
        }
        if self.is_existing {
            members.push("existing", true);
        }
        push_unless_empty(&mut members, "@options", self.options);
        members
            .0
            .extend(self.identity.0.into_iter().chain(self.body.0));
        if !self.depends_on.is_empty() {
            members.push("dependsOn", self.depends_on);
        }
        members.into()
    }
}

fn namespaces(functions: Vec<Function>) -> Vec<Expression> {
    let mut namespaces: indexmap::IndexMap<Name, Object> = indexmap::IndexMap::new();
    for Function {
        namespace,
        name,
        parameters,
        output,
        metadata,
    } in functions
    {
        let mut function = Object::default();
        function.push(
            "parameters",
            parameters
                .into_iter()
                .map(Expression::from)
                .collect::<Vec<_>>(),
        );
        function.push("output", output);
        push_unless_empty(&mut function, "metadata", metadata);
        namespaces
            .entry(namespace)
            .or_default()
            .push(&name, function);
    }
    let group = |(name, members): (Name, Object)| {
        object([("namespace", (&name).into()), ("members", members.into())])
    };
    namespaces.into_iter().map(group).collect()
}

fn push_unless_empty(owner: &mut Object, key: &str, members: Object) {
    if !members.is_empty() {
        owner.push(key, members);
    }
}
