//! What the template reference forbids, although the engine allows it or was not seen to refuse it.
//!
//! The planner reports only what is sure to fail. A template that Tricep emits must also keep to these rules.

use serde_json::Value;
use tricep_analysis::arm::{DEPLOYMENT_TYPE, Expression, read_template_value};
use tricep_plan::{Plan, Scope};

const MAX_EXPRESSION_CHARACTERS: usize = 24_576;
const MAX_VARIABLES: usize = 256;

pub(super) fn check_template(template: &Value) -> Result<(), String> {
    if has_bracketed_argument_key(template) {
        return Err(
            "a key in brackets among a deployment's parameters fails its validation".into(),
        );
    }
    check_lengths(template)?;
    check_declarations(template)
}

fn check_declarations(template: &Value) -> Result<(), String> {
    if members(&template["variables"]).len() > MAX_VARIABLES {
        return Err(format!("there are more than {MAX_VARIABLES} variables"));
    }
    for resource in members(&template["resources"]) {
        let is_computed = |key: &str| resource[key].as_str().is_some_and(is_expression);
        if is_computed("type") || is_computed("apiVersion") {
            return Err("the type or API version of a resource is an expression".into());
        }
        let mut properties = &resource["properties"];
        if resource["type"] == DEPLOYMENT_TYPE && properties["template"].is_object() {
            if properties["mode"] != "Incremental" {
                return Err("the mode of a nested deployment must be Incremental".into());
            }
            check_declarations(&properties["template"])?;
            properties = &properties["parameters"];
        }
        let is_references = |it: &Expression| matches!(it, Expression::Call(name, _) if name.eq_ignore_ascii_case("references"));
        if resource.get("copy").is_some() && read_template_value(properties)?.any(&is_references) {
            return Err("`references` stands in a loop of resources".into());
        }
    }
    Ok(())
}

/// The rules that depend on computed values.
pub(super) fn check_run(run: &Plan) -> Result<(), String> {
    for resource in &run.resources {
        let count = resource.count.as_ref().and_then(|it| it.as_int());
        if let (Some(size), Some(count)) = (resource.batch_size, count)
            && size as i64 > count
        {
            return Err(format!(
                "a batch of `{}` is larger than its loop",
                resource.symbol
            ));
        }
        let is_in_group = matches!(resource.scope, Scope::ResourceGroup { .. });
        if resource.is_module() && is_in_group && resource.body.member("location").is_some() {
            return Err("a deployment in a resource group has a location".into());
        }
    }
    Ok(())
}

/// The validate call evaluates the arguments of a nested deployment twice, and so takes such a key for an expression.
pub(super) fn has_bracketed_argument_key(template: &Value) -> bool {
    let resources = members(&template["resources"]).into_iter();
    let mut calls = resources.filter(|it| it["type"] == DEPLOYMENT_TYPE);
    calls.any(|call| {
        let properties = &call["properties"];
        has_bracketed_key(&properties["parameters"])
            || has_bracketed_argument_key(&properties["template"])
    })
}

fn has_bracketed_key(part: &Value) -> bool {
    let mut keys = part.as_object().into_iter().flat_map(|it| it.keys());
    keys.any(|key| key.starts_with("[[")) || members(part).into_iter().any(has_bracketed_key)
}

fn check_lengths(part: &Value) -> Result<(), String> {
    match part {
        Value::String(text)
            if is_expression(text) && text.chars().count() > MAX_EXPRESSION_CHARACTERS =>
        {
            Err("an expression is too long".into())
        }
        _ => members(part).into_iter().try_for_each(check_lengths),
    }
}

fn is_expression(text: &str) -> bool {
    text.starts_with('[') && text.ends_with(']') && !text.starts_with("[[")
}

fn members(container: &Value) -> Vec<&Value> {
    match container {
        Value::Object(members) => members.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    }
}
