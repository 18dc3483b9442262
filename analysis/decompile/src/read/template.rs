//! The sections of a template, with their values as expressions.

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::arm::Expression;
use tricep_analysis::resolve::TargetScope;

use super::values::{OpenLoop, distinct_members, is_loop_list};
use super::{Extension, Json, Resource};
use crate::Problem;

pub(crate) struct Template<'j> {
    pub(crate) json: &'j Json,
    pub(crate) scope: TargetScope,
    /// It has a `languageVersion` of 2.0 or later.
    pub(crate) is_symbolic: bool,
    pub(crate) extensions: Vec<Extension<'j>>,
    pub(crate) functions: Vec<Function<'j>>,
    pub(crate) parameters: Vec<Declared<'j>>,
    pub(crate) variables: Vec<Declared<'j>>,
    /// With the children that are written inside others.
    pub(crate) resources: Vec<Resource<'j>>,
    pub(crate) outputs: Vec<Declared<'j>>,
    pub(crate) asserts: Vec<Declared<'j>>,
    /// By the name as it is declared.
    pub(crate) parameter_positions: FxHashMap<&'j str, usize>,
    pub(crate) variable_positions: FxHashMap<&'j str, usize>,
}

/// A parameter, a variable, an output or an assertion.
pub(crate) struct Declared<'j> {
    pub(crate) name: &'j str,
    pub(crate) json: &'j Json,
    /// Only a parameter can lack it.
    pub(crate) value: Option<Expression>,
    pub(crate) condition: Option<Expression>,
    /// Those that are not inside the value.
    pub(crate) comments: Vec<String>,
}

pub(crate) struct Function<'j> {
    /// With its namespace.
    pub(crate) name: String,
    pub(crate) json: &'j Json,
    pub(crate) body: Expression,
}

pub(crate) struct Reader<'w> {
    pub(super) warnings: &'w mut Vec<Problem>,
    /// It is pasted among declarations that it does not hold.
    pub(super) is_fragment: bool,
    pub(super) scope: TargetScope,
    /// From the name in lower case to the name as it is declared.
    pub(super) parameter_names: FxHashMap<String, String>,
    pub(super) variable_names: FxHashMap<String, String>,
    pub(super) function_names: Vec<String>,
    pub(super) loops: Vec<OpenLoop>,
    pub(super) loop_count: i64,
}

impl<'j> Template<'j> {
    pub(crate) fn read(
        json: &'j Json,
        scope: TargetScope,
        is_fragment: bool,
        warnings: &mut Vec<Problem>,
    ) -> Result<Template<'j>, Problem> {
        let parameters = declared(json, "parameters");
        let variables = variables(json);
        let functions = functions(json);
        let mut reader = Reader {
            warnings,
            is_fragment,
            scope,
            parameter_names: spellings(parameters.iter().map(|it| it.0)),
            variable_names: spellings(variables.iter().map(|it| it.0)),
            function_names: functions.iter().map(|it| it.0.clone()).collect(),
            loops: Vec::new(),
            loop_count: 0,
        };
        let mut template = Template {
            json,
            scope,
            is_symbolic: json.text("languageVersion").is_some_and(|it| it != "1.0"),
            extensions: reader.extensions(json)?,
            functions: Vec::new(),
            parameters: Vec::new(),
            variables: Vec::new(),
            resources: Vec::new(),
            outputs: Vec::new(),
            asserts: Vec::new(),
            parameter_positions: parameters.iter().map(|it| it.0).zip(0..).collect(),
            variable_positions: variables.iter().map(|it| it.0).zip(0..).collect(),
        };
        for (name, json) in functions {
            template.functions.push(reader.function(name, json)?);
        }
        for (name, json) in parameters {
            let parameter = reader.with_schema(name, json, "defaultValue")?;
            template.parameters.push(parameter);
        }
        for (name, json, is_loop) in variables {
            let value = match is_loop {
                true => reader.copy(json, false)?,
                false => reader.value(json)?,
            };
            template.variables.push(Declared {
                name,
                json,
                value: Some(value),
                condition: None,
                comments: json.outer_comments(),
            });
        }
        reader.resources(json, None, &mut template)?;
        for (name, json) in declared(json, "outputs") {
            let mut output = reader.with_schema(name, json, "value")?;
            output.condition = reader.optional(json, "condition")?;
            if let Some(copy) = json.get("copy") {
                output.value = Some(reader.copy(copy, true)?);
            }
            template.outputs.push(output);
        }
        for (name, json) in declared(json, "asserts") {
            template.asserts.push(Declared {
                name,
                json,
                value: Some(reader.value(json)?),
                condition: None,
                comments: Vec::new(),
            });
        }
        let declarations = template.parameters.iter().chain(&template.outputs);
        let owners = declarations.map(|it| it.json);
        let owners = owners.chain(template.resources.iter().map(|it| it.json));
        let sections = ["parameters", "variables", "outputs"]
            .into_iter()
            .filter_map(|it| json.get(it));
        for owner in owners.chain(sections).chain([json]) {
            reader.warnings.extend(replaced_members(owner));
        }
        Ok(template)
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<&Declared<'j>> {
        Some(&self.parameters[*self.parameter_positions.get(name)?])
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&Expression> {
        let position = *self.variable_positions.get(name)?;
        self.variables.get(position)?.value.as_ref()
    }
}

impl Reader<'_> {
    fn with_schema<'j>(
        &mut self,
        name: &'j str,
        json: &'j Json,
        value_key: &str,
    ) -> Result<Declared<'j>, Problem> {
        let value = json.member(value_key);
        let is_kept = |key: &str, _: &Json| {
            key.eq_ignore_ascii_case(value_key) || key.eq_ignore_ascii_case("allowedValues")
        };
        let mut comments = json.comments_except(&is_kept);
        for kept in [value, json.member("allowedValues")].into_iter().flatten() {
            comments.extend(kept.outer_comments());
        }
        Ok(Declared {
            name,
            json,
            value: value.map(|it| self.value(it)).transpose()?,
            condition: None,
            comments,
        })
    }

    fn function<'j>(&mut self, name: String, json: &'j Json) -> Result<Function<'j>, Problem> {
        let own = spellings(
            json.list("parameters")
                .iter()
                .filter_map(|it| it.text("name")),
        );
        let outer = std::mem::replace(&mut self.parameter_names, own);
        let body = json.get("output").map(|it| self.optional(it, "value"));
        self.parameter_names = outer;
        let body = body.transpose()?.flatten().unwrap_or_default();
        Ok(Function { name, json, body })
    }
}

/// A warning for each member of `owner` that is lost, since a later one has its name.
fn replaced_members(owner: &Json) -> impl Iterator<Item = Problem> {
    let mut seen: FxHashSet<String> = FxHashSet::default();
    let members = owner.members().iter().rev();
    let replaced = members.filter(move |(key, _)| !seen.insert(key.to_ascii_lowercase()));
    replaced.map(|(key, value)| {
        let message = format!("`{key}` is given again further on, so this one is left out.");
        value.line.problem(message)
    })
}

fn spellings<'a>(names: impl Iterator<Item = &'a str>) -> FxHashMap<String, String> {
    names.map(|it| (it.to_lowercase(), it.to_owned())).collect()
}

fn declared<'j>(template: &'j Json, section: &str) -> Vec<(&'j str, &'j Json)> {
    template.get(section).map_or(Vec::new(), distinct_members)
}

/// Each with whether it is an entry of `copy`.
fn variables(template: &Json) -> Vec<(&str, &Json, bool)> {
    let mut variables = Vec::new();
    for (name, value) in declared(template, "variables") {
        if is_loop_list(name, value) {
            let loops = value.items().iter();
            variables.extend(loops.map(|it| (it.text("name").unwrap_or(name), it, true)));
        } else {
            variables.push((name, value, false));
        }
    }
    variables
}

fn functions(template: &Json) -> Vec<(String, &Json)> {
    let mut functions = Vec::new();
    for namespace in template.list("functions") {
        let prefix = namespace.text("namespace").unwrap_or_default();
        for (name, function) in declared(namespace, "members") {
            functions.push((format!("{prefix}.{name}"), function));
        }
    }
    functions
}
