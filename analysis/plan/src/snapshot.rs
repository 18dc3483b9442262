//! A plan in the form of the official `snapshot` command's file.

use serde_json::{Map, Value as Json, json};
use tricep_analysis::arm::eval::{Scope, Unknown, Value};
use tricep_analysis::secrets::is_secret_property;

use crate::compare::{self, Difference, take_pairs};
use crate::{Certainty, Failure, FailureKind, Plan, Resource, SecretTexts, Stage};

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
        if resource.is_written() && resource.has_unknown_count() {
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
    pub fn differences(&self) -> Vec<Difference> {
        let [old, new] = [self.old, self.new].map(|side| side.map(content));
        compare::differences(old.as_ref(), new.as_ref())
    }

    /// The paths of the values that must not be shown. `hidden` are the changes from the new snapshot to one that hides
    /// every secret. The old snapshot's source is gone, so there only names and texts tell.
    pub fn secret_paths(&self, hidden: &[Change<'_>]) -> Vec<String> {
        let own = hidden.iter().filter(|it| it.id == self.id);
        let mut found: Vec<Difference> = own.flat_map(Change::differences).collect();
        if let Some(resource) = self.old {
            let (old, type_name) = (content(resource), resource["type"].as_str());
            let shown: Value = SecretTexts::default().hide(&old);
            let is_secret = |it: &Difference| {
                it.new.as_ref().is_some_and(|value| {
                    value.has_secret()
                        || has_secret_name(type_name.unwrap_or_default(), &it.path, value)
                })
            };
            found.extend(
                compare::differences(None, Some(&shown))
                    .into_iter()
                    .filter(is_secret),
            );
        }
        found.into_iter().map(|it| it.path).collect()
    }
}

/// Whether a property on the way to `value` is named like a secret, or one in the expression that it is.
fn has_secret_name(type_name: &str, path: &str, value: &Value) -> bool {
    let steps = path.split('.').filter_map(|it| it.split('[').next());
    let expression: Option<&str> = value.as_str().filter(|it| it.starts_with('['));
    let built: Option<&str> = expression.filter(|it| it.contains("createObject("));
    let mut holder: &str = "";
    for name in steps.chain(built.unwrap_or_default().split('\'').skip(1).step_by(2)) {
        if is_secret_property(type_name, holder, name) {
            return true;
        }
        holder = name;
    }
    false
}

/// The resources that differ, sorted by id. Outputs do not count. `None` if either is no snapshot.
pub fn changes<'a>(old: &'a Json, new: &'a Json) -> Option<Vec<Change<'a>>> {
    let resources = |snapshot: &'a Json| {
        let resources = snapshot.get("predictedResources")?.as_array()?;
        Some(Vec::from_iter(resources))
    };
    let (mut old, mut new) = (resources(old)?, resources(new)?);
    let id_of = |resource: &'a Json| {
        let id = resource["id"].as_str().or(resource["type"].as_str());
        id.unwrap_or_default()
    };
    // Several may have one id, as when two modules write the same resource.
    take_pairs(&mut old, &mut new, |it| {
        Some((id_of(it).to_lowercase(), content(it).fingerprint()))
    });
    let changed = take_pairs(&mut old, &mut new, |it| Some(id_of(it).to_lowercase()));

    let mut sides = Vec::new();
    sides.extend(
        changed
            .into_iter()
            .map(|(old, new)| (id_of(new), Some(old), Some(new))),
    );
    sides.extend(old.into_iter().map(|it| (id_of(it), Some(it), None)));
    sides.extend(new.into_iter().map(|it| (id_of(it), None, Some(it))));
    sides.sort_by_cached_key(|(id, ..)| id.to_lowercase());
    Some(
        sides
            .into_iter()
            .map(|(id, old, new)| Change { id, old, new })
            .collect(),
    )
}

/// Without the id and the type, by which resources are matched whatever their letter case.
fn content(resource: &Json) -> Value {
    let members = resource.as_object().into_iter().flatten();
    let members = members.filter(|(key, _)| !matches!(key.as_str(), "id" | "type"));
    Value::object(members.map(|(key, value)| (key.as_str(), value.into())))
}
