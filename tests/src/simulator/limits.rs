//! What the template reference forbids in any template, whatever its parameters.

use serde_json::Value;
use tricep_analysis::arm::{DEPLOYMENT_TYPE, Expression, call, read_loop, read_template_value};

pub(super) const MAX_RESOURCES: i64 = 800;
pub(super) const MAX_NAME_CHARACTERS: usize = 64;
const MAX_EXPRESSION_CHARACTERS: usize = 24_576;
const MAX_STRING_CHARACTERS: usize = 131_072;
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
        if has_bracketed_key(&resource["properties"]["parameters"])
            && resource["type"] == DEPLOYMENT_TYPE
        {
            return Err(
                "a key in brackets among a deployment's parameters is taken for an expression"
                    .into(),
            );
        }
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

/// The simulator's own function, which fails on a string that is too long and otherwise gives its argument.
pub(super) const LIMITED_STRING: &str = "limitedString";

/// Wraps each string that Resource Manager limits in `LIMITED_STRING`. `string`, `take` and `skip` have no limit.
pub(super) fn limit_strings(expression: &mut Expression) {
    expression.for_each_child_mut(&mut limit_strings);
    let limit = |text: &mut Expression| *text = call(LIMITED_STRING, [std::mem::take(text)]);
    let Expression::Call(name, args) = expression else {
        return;
    };
    match name.to_lowercase().as_str() {
        "guid" | "uniquestring" => args.iter_mut().for_each(limit),
        "concat" | "format" => limit(expression),
        _ => {}
    }
}

pub(super) fn limited_string(value: &Value) -> Result<Value, String> {
    let length = value.as_str().map_or(0, |text| text.encode_utf16().count());
    if length > MAX_STRING_CHARACTERS {
        return Err(format!(
            "a string is over {MAX_STRING_CHARACTERS} characters"
        ));
    }
    Ok(value.clone())
}

fn has_bracketed_key(part: &Value) -> bool {
    let mut keys = part.as_object().into_iter().flat_map(|it| it.keys());
    keys.any(|key| key.starts_with("[[")) || members(part).into_iter().any(has_bracketed_key)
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
