//! A plan in the form of the official `snapshot` command's file.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value as Json, json};
use tricep_analysis::arm::eval::{Scope, Unknown, Value};
use tricep_analysis::secrets::is_secret_property;

use crate::{Certainty, Failure, FailureKind, Plan, Resource, Stage};

/// Whether the template cannot even be expanded, so that there can be no snapshot.
///
/// The others take a secret, a module's output, a comparison of ids or the run itself. The official command succeeds
/// in spite of those, and tools skip their own checks when it fails, so they go into the snapshot's `diagnostics`.
pub fn is_fatal(failure: &Failure) -> bool {
    let is_found_early = failure.stage != Stage::Run || failure.code == "InvalidTemplate";
    failure.certainty == Certainty::Always
        && is_found_early
        && !failure.causes.is_late
        && failure.kind == FailureKind::Invalid
}

pub fn snapshot(plan: &Plan) -> Json {
    let written = plan.written().into_iter().map(|id| &plan[id]);
    let mut diagnostics = Vec::new();
    let mut resources = Vec::new();
    for resource in written {
        resources.push(predicted(resource));
    }
    for resource in &plan.resources {
        if resource.is_written() && resource.count.as_ref().is_some_and(|it| !it.is_known()) {
            let label = resource.label();
            diagnostics.push(format!(
                "The number of `{label}` is not known, so one entry stands for all."
            ));
        }
    }
    for gap in &plan.gaps {
        diagnostics.push(format!(
            "In {}: {}",
            plan.path(gap.deployment, &gap.subject),
            gap.message
        ));
    }
    for failure in &plan.failures {
        let path = plan.path(failure.deployment, &failure.subject);
        diagnostics.push(format!(
            "The deployment may fail in {path}: {}",
            failure.message
        ));
    }
    let outputs = plan[Plan::ROOT].outputs.iter();
    let outputs: Map<String, Json> = outputs
        .map(|it| (it.name.to_string(), it.value.to_json()))
        .collect();
    json!({ "predictedResources": resources, "diagnostics": diagnostics, "outputs": outputs })
}

fn predicted(resource: &Resource) -> Json {
    let mut members = Map::new();
    let mut add = |key: &str, value: &Value| _ = members.insert(key.to_owned(), value.to_json());
    if resource.extension.is_none() {
        add("id", &spelt_id(resource));
    }
    add("type", &Value::String(resource.type_name.clone()));
    if !resource.condition.is_known() {
        add("condition", &resource.condition);
    }
    if let Some(extension) = &resource.extension {
        add("extension", &extension.as_str().into());
    } else {
        add("name", &resource.name);
        add("apiVersion", &resource.api_version);
    }
    for (key, value) in resource.body.as_object().into_iter().flatten() {
        if key != "metadata" {
            add(key, value);
        }
    }
    members.into()
}

/// An unknown id in a resource group is written as a call of `resourceId`, which scripts may look for.
fn spelt_id(resource: &Resource) -> Value {
    let Scope::ResourceGroup { subscription, name } = &resource.scope else {
        return resource.id.clone();
    };
    let mut args = vec![
        subscription.clone(),
        name.clone(),
        Value::String(resource.type_name.clone()),
    ];
    let names = resource.name.segments();
    let direct =
        tricep_analysis::arm::eval::resource_id(&resource.scope.id(), &resource.type_name, &names);
    if direct.identity() != resource.id.identity() {
        return resource.id.clone();
    }
    args.extend(names);
    Unknown::call("resourceId", &args).spelling(resource.id.clone())
}

/// How one resource differs between two snapshots.
#[derive(Debug, PartialEq, Eq)]
pub struct Change<'a> {
    pub id: &'a str,
    pub old: Option<&'a Json>,
    pub new: Option<&'a Json>,
}

impl Change<'_> {
    /// Whether the value at the path of a `Difference` is, or lies in, a property that is named like a secret.
    pub fn is_secret(&self, path: &str) -> bool {
        let resource = self.new.or(self.old);
        let type_name = resource.and_then(|it| it["type"].as_str());
        let mut holder = "";
        for step in path.split('.') {
            let name = step.split('[').next().unwrap_or_default();
            if is_secret_property(type_name.unwrap_or_default(), holder, name) {
                return true;
            }
            holder = name;
        }
        false
    }
}

/// One value that differs, by its path in the resource.
#[derive(Debug, PartialEq, Eq)]
pub struct Difference<'a> {
    pub path: String,
    pub old: Option<&'a Json>,
    pub new: Option<&'a Json>,
}

/// The resources that differ, sorted by id. Outputs do not count. `None` if either is no snapshot.
pub fn changes<'a>(old: &'a Json, new: &'a Json) -> Option<Vec<Change<'a>>> {
    // Several may have one id, as when two modules write the same resource.
    let mut by_id: BTreeMap<String, [Vec<&Json>; 2]> = BTreeMap::new();
    let id_of = |resource: &'a Json| {
        resource["id"]
            .as_str()
            .or(resource["type"].as_str())
            .unwrap_or_default()
    };
    for (side, snapshot) in [old, new].into_iter().enumerate() {
        for resource in snapshot.get("predictedResources")?.as_array()? {
            by_id.entry(id_of(resource).to_lowercase()).or_default()[side].push(resource);
        }
    }
    let mut changes = Vec::new();
    for [mut old, mut new] in by_id.into_values() {
        old.retain(|&before| {
            let same = new
                .iter()
                .position(|&after| differences(Some(before), Some(after)).is_empty());
            same.map(|position| new.remove(position)).is_none()
        });
        for position in 0..old.len().max(new.len()) {
            let (old, new) = (old.get(position).copied(), new.get(position).copied());
            let id = id_of(new.or(old)?);
            changes.push(Change { id, old, new });
        }
    }
    Some(changes)
}

/// The values that differ between two versions of a resource, of which one may be absent.
pub fn differences<'a>(old: Option<&'a Json>, new: Option<&'a Json>) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    compare(String::new(), old, new, &mut found);
    // They were matched by id, in which letter case means nothing.
    found.retain(|it| it.path != "id" && it.path != "type");
    found
}

fn compare<'a>(
    path: String,
    old: Option<&'a Json>,
    new: Option<&'a Json>,
    found: &mut Vec<Difference<'a>>,
) {
    if old == new {
        return;
    }
    let count_before = found.len();
    let sides = || old.into_iter().chain(new);
    if sides().all(Json::is_object) {
        let keys: BTreeSet<&String> = sides()
            .filter_map(Json::as_object)
            .flat_map(Map::keys)
            .collect();
        for key in keys {
            let inner = if path.is_empty() {
                key.clone()
            } else {
                format!("{path}.{key}")
            };
            compare(
                inner,
                old.and_then(|it| it.get(key)),
                new.and_then(|it| it.get(key)),
                found,
            );
        }
    } else if sides().all(Json::is_array) {
        let length = sides().filter_map(Json::as_array).map(Vec::len).max();
        for index in 0..length.unwrap_or(0) {
            let inner = format!("{path}[{index}]");
            compare(
                inner,
                old.and_then(|it| it.get(index)),
                new.and_then(|it| it.get(index)),
                found,
            );
        }
    }
    if found.len() == count_before {
        found.push(Difference { path, old, new });
    }
}
