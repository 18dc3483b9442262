//! The resource types that a module deploys. They are read from its template, in which Bicep, JSON and registry
//! modules all look alike.

use std::collections::BTreeMap;

use serde_json::Value;
use tricep_analysis::template::{field, from_arm_json};

/// Each type with its API version, sorted. `existing` resources and the deployments that hold modules are left out.
pub(super) fn deployed_by(template: &str) -> Vec<(String, String)> {
    let root: Value = from_arm_json(template).unwrap_or_default();
    let mut found = BTreeMap::new();
    // Each holder of resources, with its type if it is a resource itself.
    let mut pending = vec![(&root, String::new())];
    while let Some((holder, parent)) = pending.pop() {
        for resource in resources(holder) {
            let text = |key| field(resource, key).and_then(Value::as_str);
            if let Some(nested) = field(resource, "properties").and_then(|it| field(it, "template"))
                && text("type").is_some_and(is_deployment)
            {
                pending.push((nested, String::new()));
                continue;
            }
            let written = text("type").unwrap_or_default();
            // An extension's type holds its version.
            let (name, version) = written
                .split_once('@')
                .unwrap_or((written, text("apiVersion").unwrap_or_default()));
            let name = if parent.is_empty() || name.contains('.') {
                name.to_owned()
            } else {
                format!("{parent}/{name}")
            };
            if field(resource, "existing") != Some(&Value::Bool(true)) {
                let key = (name.to_lowercase(), version.to_owned());
                found.entry(key).or_insert_with(|| name.clone());
            }
            pending.push((resource, name));
        }
    }
    let found = found.into_iter();
    found.map(|((_, version), name)| (name, version)).collect()
}

fn resources(holder: &Value) -> Vec<&Value> {
    match field(holder, "resources") {
        Some(Value::Array(items)) => items.iter().collect(),
        Some(Value::Object(members)) => members.values().collect(),
        _ => Vec::new(),
    }
}

fn is_deployment(name: &str) -> bool {
    name.eq_ignore_ascii_case(tricep_analysis::template::DEPLOYMENT_TYPE)
}
