//! Changes a template so that it stays JSON and its expressions still parse, which few changes of bytes do.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::Value;
use tricep_analysis::arm::{Expression, parse_expression};

/// Between bars. The first `_` stands for the expression that is replaced, and each other for any in the template.
const FORMS: &str = "0|1|-1|''|'a'|'A/b'|'[a]'|'{0}'|'${'''|true()|false()|null()|copyIndex()|copyIndex(1)|copyIndex('l')|\
    resourceGroup().id|resourceGroup().name|subscription().subscriptionId|deployment().name|deployment().location|\
    _[0]|_[_]|_.a|_.id|_.properties|_.outputs.o.value|tryGet(_, 'a')|tryGet(_, _, _)|concat(_)|concat(_, _)|\
    concat(_, '/', _)|format('{0}', _)|format('{1}/{0}', _, _)|format(_, _)|string(_)|int(_)|bool(_)|float(_)|json(_)|\
    array(_)|toLower(_)|length(_)|empty(_)|not(_)|and(_, _)|or(_, _)|equals(_, _)|equals(toLower(_), toLower(_))|\
    less(_, _)|add(_, 1)|sub(_, _)|mul(_, _)|if(true(), _, _)|if(_, _, _)|coalesce(_, _)|createArray(_)|\
    createArray(_, _)[1]|createObject('a', _)|createObject(_, _)|union(_, _)|range(0, _)|split(_, '/')|first(_)|last(_)|\
    guid(_)|map(createArray(_), lambda('x', lambdaVariables('x')))|parameters(_)|variables(_)|resourceId('A.B/c', _)|\
    resourceId('A.B/c/d', _, _)|resourceId(_, 'A.B/c', _)|subscriptionResourceId('A.B/c', _)|\
    extensionResourceId(_, 'A.B/e', _)|reference(_)|reference(_, '2020-01-01')|reference(_, '2020-01-01', 'Full')|listKeys(_, '2020-01-01')";

/// What an object may gain.
const MEMBERS: &str = r#"[
    ["condition", false], ["copy", { "name": "l", "count": 2 }], ["copy", { "count": 2, "input": "[copyIndex()]" }],
    ["copy", [{ "name": "l", "count": 2, "input": "[copyIndex('l')]" }]], ["mode", "serial"], ["batchSize", 1],
    ["dependsOn", ["l"]], ["scope", "A.B/c/a"], ["scope", "/"], ["resourceGroup", "a"], ["subscriptionId", "a"],
    ["location", "a"], ["tags", { "a": null }], ["properties", { "a": 0.5 }], ["existing", true], ["nullable", true],
    ["resources", [{ "type": "d", "apiVersion": "2020-01-01", "name": "e" }]], ["languageVersion", "2.0"],
    ["expressionEvaluationOptions", { "scope": "inner" }], ["type", "secureString"], ["type", "object"],
    ["type", "array"], ["type", "string"], ["type", "int"], ["defaultValue", "a"], ["allowedValues", ["a", 1]],
    ["minLength", 1], ["maxValue", 1], ["$schema", "/subscriptionDeploymentTemplate.json"],
    ["$schema", "/managementGroupDeploymentTemplate.json"], ["$schema", "/tenantDeploymentTemplate.json"]
]"#;

pub fn mutate(template: &mut Value, random: &mut Rng) {
    let original = template.clone();
    let mut nodes = Vec::new();
    collect_nodes(&original, String::new(), &mut nodes);
    let [(pointer, _), (donor_pointer, donor)] = [(); 2].map(|()| pick(&nodes, random));
    let Some(node) = template.pointer_mut(pointer) else {
        return;
    };
    match (&mut *node, random.u8(..8)) {
        (Value::Object(members), 0 | 1) if !members.is_empty() => {
            let key = members.keys().nth(random.usize(..members.len())).cloned();
            let (key, value) = members.remove_entry(&key.unwrap()).unwrap();
            match random.u8(..4) {
                0 => members.insert(key.to_uppercase(), value),
                1 => members.insert(with_other_bytes(&key), value),
                _ => None,
            };
        }
        (Value::Object(members), 2 | 3) => {
            let key = donor_pointer.rsplit('/').next().unwrap_or_default();
            members.insert(key.to_owned(), (*donor).clone());
        }
        (Value::Object(members), _) => {
            let all: Vec<(String, Value)> = serde_json::from_str(MEMBERS).unwrap();
            members.extend([pick(&all, random).clone()]);
        }
        (Value::Array(items), 0..3) if !items.is_empty() => {
            items.swap_remove(random.usize(..items.len()));
        }
        (Value::Array(items), 3 | 4) if !items.is_empty() => {
            items.push(pick(items, random).clone())
        }
        (Value::Array(items), 5 | 6) => items.push((*donor).clone()),
        (Value::String(text), 0) => *text = with_other_bytes(text),
        (Value::String(text), 1) => *text = text.to_lowercase(),
        (_, 2 | 7) => *node = (*donor).clone(),
        _ => {
            let all: Vec<String> = nodes.iter().flat_map(|it| parts(it.1)).collect();
            *node = with_other_part(&parts(node), &all, random).into();
        }
    }
}

/// Adds about half of the declarations of `other`.
pub fn merge(template: &mut Value, other: &Value, random: &mut Rng) {
    let (Some(template), Some(other)) = (template.as_object_mut(), other.as_object()) else {
        return;
    };
    for (key, section) in other {
        if random.u8(..4) == 0 {
            continue;
        }
        match (template.entry(key).or_insert(section.clone()), section) {
            (Value::Object(own), Value::Object(more)) => own.extend(more.clone()),
            (Value::Array(own), Value::Array(more)) if own != more => {
                own.extend(more.iter().filter(|_| random.bool()).cloned());
            }
            _ => {}
        }
    }
}

fn pick<'a, T>(items: &'a [T], random: &mut Rng) -> &'a T {
    &items[random.usize(..items.len())]
}

/// Each with its JSON pointer.
fn collect_nodes<'a>(node: &'a Value, pointer: String, nodes: &mut Vec<(String, &'a Value)>) {
    for (key, member) in node.as_object().into_iter().flatten() {
        collect_nodes(member, format!("{pointer}/{key}"), nodes);
    }
    for (index, item) in node.as_array().into_iter().flatten().enumerate() {
        collect_nodes(item, format!("{pointer}/{index}"), nodes);
    }
    nodes.push((pointer, node));
}

/// The text of a scalar as an expression, and then that of each expression inside it.
fn parts(node: &Value) -> Vec<String> {
    fn collect(expression: &Expression, parts: &mut Vec<String>) {
        parts.push(expression.to_string());
        expression.for_each_child(&mut |child| collect(child, parts));
    }
    let mut parts = Vec::new();
    if !node.is_object() && !node.is_array() {
        let inner = node
            .as_str()
            .and_then(|it| it.strip_prefix('[')?.strip_suffix(']'));
        let parsed = inner.and_then(|it| parse_expression(it).ok());
        collect(&parsed.unwrap_or_else(|| node.into()), &mut parts);
    }
    parts
}

fn with_other_part(own: &[String], all: &[String], random: &mut Rng) -> String {
    let Some(whole) = own.first() else {
        return "[createArray()]".to_owned();
    };
    let old = pick(own, random);
    if random.u8(..4) == 0 {
        return format!("[{}]", whole.replacen(old, pick(all, random).as_str(), 1));
    }
    let forms: Vec<&str> = FORMS.split('|').collect();
    let mut pieces = pick(&forms, random).split('_');
    let mut new = pieces.next().unwrap_or_default().to_owned();
    for (position, piece) in pieces.enumerate() {
        let part: &String = if position == 0 {
            old
        } else {
            pick(all, random)
        };
        new += part;
        new += piece;
    }
    format!("[{}]", whole.replacen(old, &new, 1))
}

/// By libFuzzer's own changes, which use the dictionary and what the code compared.
fn with_other_bytes(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let room = text.len() + 32;
    bytes.resize(room, 0);
    let length = fuzzer_mutate(&mut bytes, text.len(), room);
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}
