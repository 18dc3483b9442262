//! What the template reference forbids in any template, whatever its parameters.

use serde_json::Value;
use tricep_analysis::arm::{Expression, read_loop, read_template_value};

pub(super) const MAX_RESOURCES: i64 = 800;
pub(super) const MAX_NAME_CHARACTERS: usize = 64;
const MAX_EXPRESSION_CHARACTERS: usize = 24_576;
const MAX_MEMBERS: [(&str, usize); 3] = [("parameters", 256), ("variables", 256), ("outputs", 64)];

pub(super) fn check(template: &Value) -> Result<(), String> {
    check_lengths(template)?;
    for (section, most) in MAX_MEMBERS {
        if members(&template[section]).len() > most {
            return Err(format!("there are more than {most} {section}"));
        }
    }
    for resource in members(&template["resources"]) {
        if ["type", "apiVersion"]
            .iter()
            .any(|key| resource[key].as_str().is_some_and(is_expression))
        {
            return Err("the type or API version of a resource is an expression".into());
        }
        let properties = read_template_value(own_properties(resource))?;
        if resource.get("copy").is_some() && calls(&properties, |name| name == "references") {
            return Err("`references` stands in a loop of resources".into());
        }
        check_counts(&properties)?;
    }
    let loops = members(&template["outputs"])
        .into_iter()
        .filter_map(|output| output.get("copy"));
    loops
        .into_iter()
        .try_for_each(|copy| check_counts(&read_loop(copy)?))
}

/// The part of a resource in which this template may read others. A nested template is evaluated by itself.
pub(super) fn own_properties(resource: &Value) -> &Value {
    let properties = &resource["properties"];
    if properties["expressionEvaluationOptions"]["scope"] == "inner" {
        &properties["parameters"]
    } else {
        properties
    }
}

fn check_counts(part: &Expression) -> Result<(), String> {
    let is_read = |name: &str| name.starts_with("reference") || name.starts_with("list");
    let is_late = |it: &Expression| matches!(it, Expression::Loop(repeated) if calls(&repeated.count, is_read));
    if part.any(&is_late) {
        Err("the count of a loop reads a resource".into())
    } else {
        Ok(())
    }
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

fn calls(part: &Expression, is_wanted: fn(&str) -> bool) -> bool {
    part.any(&|it| matches!(it, Expression::Call(name, _) if is_wanted(&name.to_lowercase())))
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
