//! Gives a nested template the inner scope, which is the only one that a module can have.
//!
//! With the outer scope, the parent evaluates the nested template like any other property, and Resource Manager then
//! deploys the result, which it evaluates once more. So whatever only the parent knows becomes a new parameter of the
//! nested template, and each string loses one level of escaping.

use std::borrow::Cow;

use serde_json::{Value, json};
use tricep_analysis::arm::eval::Kind;
use tricep_analysis::arm::{Expression, call, object, parse_expression};

use super::json::Content;
use super::values::{between_brackets, name_in, parsed, unescaped};
use super::{Json, Line, Nested, Reader, Resource, Template};
use crate::Problem;
use crate::names::{Names, hint};

/// Functions whose result depends on where the deployment runs.
const SCOPED_FUNCTIONS: [&str; 6] = [
    "resourceGroup",
    "subscription",
    "managementGroup",
    "resourceId",
    "subscriptionResourceId",
    "managementGroupResourceId",
];

struct Capture<'a, 'w> {
    reader: &'a mut Reader<'w>,
    outer: &'a Template<'a>,
    deployment: &'a Resource<'a>,
    names: Names,
    captured: Vec<(String, Expression)>,
    /// An escaped string names a parameter or a variable of the nested template itself.
    uses_own_sections: bool,
}

impl Reader<'_> {
    pub(super) fn with_inner_scope<'j>(
        &mut self,
        nested: &Json,
        deployment: &Resource<'_>,
        outer: &Template<'_>,
    ) -> Result<Nested<'j>, Problem> {
        let mut template = nested.clone();
        let uses_own_sections =
            !nested.section("parameters").is_empty() || !nested.section("variables").is_empty();
        let mut capture = Capture {
            reader: self,
            outer,
            deployment,
            names: Names::default(),
            captured: Vec::new(),
            uses_own_sections: uses_own_sections && has_escaped_lookup(nested),
        };
        for section in ["parameters", "variables"] {
            if !capture.uses_own_sections {
                template.remove(section);
            }
            for (name, _) in template.section(section) {
                capture.names.claim(name, "");
            }
        }
        capture.rewrite(&mut template, false)?;
        let captured = capture.captured;
        for (name, value) in &captured {
            let schema = schema_of(value, outer, nested);
            add_parameter(&mut template, name, schema);
        }
        Ok(Nested {
            template: Cow::Owned(template),
            was_inner: false,
            captured,
        })
    }

    /// A module cannot say where its deployment is recorded. If its template reads that place, it is passed instead.
    pub(super) fn with_own_location<'j>(
        &self,
        nested: &'j Json,
        deployment: &Resource<'_>,
    ) -> Nested<'j> {
        const NAME: &str = "deploymentLocation";
        let mut result = Nested {
            template: Cow::Borrowed(nested),
            was_inner: true,
            captured: Vec::new(),
        };
        let is_taken = nested
            .get("parameters")
            .is_some_and(|it| it.get(NAME).is_some());
        if let Some(location) = deployment.own_location().filter(|_| !is_taken) {
            let mut template = nested.clone();
            if replace_location(&mut template, NAME) {
                add_parameter(
                    &mut template,
                    NAME,
                    nested.derived_from(json!({ "type": "string" })),
                );
                result.template = Cow::Owned(template);
                result.captured.push((NAME.to_owned(), location.clone()));
            }
        }
        result
    }
}

/// Whether there was a `deployment().location` to replace, outside further nested templates.
fn replace_location(json: &mut Json, parameter: &str) -> bool {
    if let Content::Scalar(Value::String(text)) = &mut json.content {
        let Some(Ok(mut value)) = between_brackets(text).map(parse_expression) else {
            return false;
        };
        let mut is_found = false;
        value.rewrite(&mut |part| {
            if let Expression::Access(parts) = part
                && matches!(&parts.0, Expression::Call(name, _) if name.eq_ignore_ascii_case("deployment"))
                && parts.1.as_str().is_some_and(|it| it.eq_ignore_ascii_case("location"))
            {
                *part = call("parameters", [parameter.into()]);
                is_found = true;
            }
        });
        if is_found {
            *text = format!("[{value}]");
        }
        return is_found;
    }
    let has_nested = json.get("expressionEvaluationOptions").is_some();
    let children = match has_nested {
        true => Vec::from_iter(json.get_mut("parameters")),
        false => json.children_mut(),
    };
    let results = children
        .into_iter()
        .map(|it| replace_location(it, parameter));
    results.filter(|&is_found| is_found).count() > 0
}

fn add_parameter(template: &mut Json, name: &str, schema: Json) {
    if template.get("parameters").is_none() {
        template.set("parameters", template.derived_from(json!({})));
    }
    if let Some(parameters) = template.get_mut("parameters") {
        parameters.set(name, schema);
    }
}

fn has_escaped_lookup(json: &Json) -> bool {
    let text = json.as_str().unwrap_or_default().to_ascii_lowercase();
    let is_lookup = text.contains("parameters(") || text.contains("variables(");
    let is_escaped_once = text.starts_with("[[") && !text.starts_with("[[[");
    is_escaped_once && is_lookup || json.children().any(has_escaped_lookup)
}

/// The declaration of the parameter that takes `value`.
fn schema_of(value: &Expression, outer: &Template<'_>, place: &Json) -> Json {
    let is_secret = outer.may_be_secret(value);
    let type_name = match (outer.kind(value), is_secret) {
        (Some(Kind::Object), true) => "secureObject",
        (Some(Kind::Object), false) => "object",
        (Some(Kind::String) | None, true) => "securestring",
        (Some(Kind::String), false) => "string",
        (Some(Kind::Int), _) => "int",
        (Some(Kind::Bool), _) => "bool",
        (Some(Kind::Array), _) => "array",
        _ => return place.derived_from(json!({})),
    };
    let mut schema = place.derived_from(json!({ "type": type_name }));
    let parameter = name_in(value, "parameters").and_then(|name| outer.parameter(name));
    for key in ["metadata", "nullable"] {
        if let Some(member) = parameter.and_then(|it| it.json.get(key)) {
            schema.set(key, member.clone());
        }
    }
    schema
}

impl Capture<'_, '_> {
    fn rewrite(&mut self, json: &mut Json, is_dependency: bool) -> Result<(), Problem> {
        let line = json.line.clone();
        match &mut json.content {
            Content::Scalar(Value::String(text)) => self.string(text, &line, is_dependency)?,
            Content::Scalar(_) => {}
            Content::Array(items) => {
                for item in items {
                    self.rewrite(item, is_dependency)?;
                }
            }
            Content::Object(members) => {
                for (key, value) in members {
                    self.string(key, &line, false)?;
                    if key.eq_ignore_ascii_case("apiVersion") || key.eq_ignore_ascii_case("type") {
                        self.fold(value);
                    }
                    self.rewrite(value, key.eq_ignore_ascii_case("dependsOn"))?;
                }
            }
        }
        Ok(())
    }

    /// Bicep needs a type and its version as constants, which a parameter would not be.
    fn fold(&mut self, json: &mut Json) {
        let value = json
            .as_str()
            .and_then(between_brackets)
            .and_then(|_| self.reader.value(json).ok());
        let text = value.and_then(|it| self.outer.constant_text(&it));
        // Written back, it would be taken for an expression.
        if let Some(text) = text.filter(|it| !it.starts_with('[')) {
            json.content = Content::Scalar(text.into());
        }
    }

    fn string(
        &mut self,
        text: &mut String,
        line: &Line,
        is_dependency: bool,
    ) -> Result<(), Problem> {
        let Some(mut value) = parsed(text, line)? else {
            *text = unescaped(text).to_owned();
            return Ok(());
        };
        // A read may be guarded by what stands around it, so that goes with it.
        if value.any(&Expression::is_read) && !self.uses_inner_local(&value) {
            self.capture(&mut value, line)?;
        } else {
            self.expression(&mut value, line, is_dependency)?;
        }
        *text = format!("[{value}]");
        Ok(())
    }

    fn expression(
        &mut self,
        value: &mut Expression,
        line: &Line,
        is_dependency: bool,
    ) -> Result<(), Problem> {
        if self.belongs_to_parent(value, is_dependency) && !self.uses_inner_local(value) {
            return self.capture(value, line);
        }
        let mut result = Ok(());
        value.for_each_child_mut(&mut |child| {
            if result.is_ok() {
                result = self.expression(child, line, is_dependency);
            }
        });
        result
    }

    fn belongs_to_parent(&self, value: &Expression, is_dependency: bool) -> bool {
        let (name, args) = match value {
            Expression::Call(name, args) => (name, args),
            // Such as `resourceGroup().location`, which reads better as one parameter than the whole group does.
            Expression::Access(parts) if parts.1.as_str().is_some() => {
                let is_lookup = parts.0.any(&|it| it.as_lookup().is_some());
                return !is_lookup && self.belongs_to_parent(&parts.0, is_dependency);
            }
            _ => return false,
        };
        let is = |function: &&str| name.eq_ignore_ascii_case(function);
        // Inside the module, the length of a secret could no longer be seen.
        if is(&"length")
            && let [array] = &args[..]
            && self.outer.may_be_secret(array)
        {
            return self.belongs_to_parent(array, is_dependency);
        }
        if is(&"copyIndex") {
            return self.reader.counted_loop(args).is_some();
        }
        let Resource {
            scope,
            subscription,
            group,
            ..
        } = self.deployment;
        let leaves_subscription = scope.is_some() || subscription.is_some();
        let stays_in_subscription =
            !leaves_subscription && name.to_ascii_lowercase().starts_with("subscription");
        let is_moved = (leaves_subscription || group.is_some()) && !stays_in_subscription;
        ["parameters", "variables", "deployment"].iter().any(is)
            || name.contains('.')
            || is_moved && !is_dependency && SCOPED_FUNCTIONS.iter().any(is)
    }

    /// Whether it uses the variable of a loop or a lambda in the nested template.
    fn uses_inner_local(&self, value: &Expression) -> bool {
        let calls = |function: &'static str| move |it: &Expression| matches!(it, Expression::Call(name, _) if name.eq_ignore_ascii_case(function));
        let is_inner_index = |it: &Expression| match it {
            Expression::Call(_, args) if calls("copyIndex")(it) => {
                self.reader.counted_loop(args).is_none()
            }
            _ => false,
        };
        value.any(&is_inner_index)
            || value.any(&calls("lambdaVariables")) && !value.any(&calls("lambda"))
    }

    fn capture(&mut self, value: &mut Expression, line: &Line) -> Result<(), Problem> {
        self.reader.bind(value, line)?;
        // Only strings and objects can be secure, so any other secret travels in an object. A listed key is a string.
        let is_wrapped = self.outer.may_be_secret(value)
            && match self.outer.kind(value) {
                Some(kind) => kind == Kind::Array,
                None => !value.any(&Expression::is_read),
            };
        let wanted = hint(value);
        if is_wrapped {
            *value = object([("value", std::mem::take(value))]);
        }
        let known = self.captured.iter().find(|(_, other)| other == value);
        let name = match known {
            Some((name, _)) => name.clone(),
            None => {
                let name = self.names.claim(&wanted, "Value");
                self.captured.push((name.clone(), value.clone()));
                name
            }
        };
        let passed = call("parameters", [name.as_str().into()]);
        *value = if is_wrapped {
            passed.get("value")
        } else {
            passed
        };
        Ok(())
    }
}
