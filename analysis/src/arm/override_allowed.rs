//! Overrides `@allowed` for a caller that passes an unlisted value on purpose, and says so with a
//! directive.
//!
//! Silencing the diagnostic is not enough, since Resource Manager checks `allowedValues` too. So in
//! that caller's copy of the template, the list is *opened*: it moves to `metadata`, as
//! suggestions. The same is done wherever the template passes the value on (see `forwarding`): in
//! outputs, functions and nested templates.
//!
//! This works on JSON and not on the IR, because a registry module exists only as JSON.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};
use tricep_codes as codes;

use super::forwarding::{Argument, Flows};
use super::{BuildError, DEPLOYMENT_TYPE, JsonText};
use crate::db::Db;
use crate::deployment::{ConstraintPath, PathStep, rejecting_constraints};
use crate::finding::Finding;
use crate::hir::Decl;
use crate::infer::infer;
use crate::limits;
use crate::template::{
    EXPORT_KEY, ORIGIN_KEY, SUGGESTIONS_KEY, entry, field, field_mut, from_arm_json, pointed,
};

/// Whether a directive on this module or parameter value overrides an `@allowed` of the template.
pub fn overrides_allowed<'db>(db: &'db dyn Db, caller: Decl<'db>) -> bool {
    let mut findings = infer(db, caller).findings.iter();
    findings.any(|finding| !rejecting_constraints(db, finding).is_empty())
}

/// The template `text` as the modules or parameter values `callers` need it.
/// A rejected value that gets as far as a build is one that a directive overrides.
pub fn with_allowed_overridden<'db>(
    db: &'db dyn Db,
    callers: impl IntoIterator<Item = Decl<'db>>,
    text: &Arc<JsonText>,
) -> Result<Arc<JsonText>, BuildError<'db>> {
    let (mut template, mut done) = (None, IndexSet::new());
    for finding in callers
        .into_iter()
        .flat_map(|decl| &infer(db, decl).findings)
    {
        let build_error = |reason: String| {
            Box::new(Finding::new(
                codes::NO_TEMPLATE_FORM,
                finding.place,
                format!("Tricep cannot override this: {reason}."),
            ))
        };
        for path in rejecting_constraints(db, finding)
            .into_iter()
            .filter(|path| done.insert(path.clone()))
        {
            let template: &mut Value = match &mut template {
                Some(template) => template,
                absent => absent.insert(from_arm_json(&text.written()).map_err(build_error)?),
            };
            if !open_in_template(template, &path).map_err(build_error)? {
                return Err(build_error(
                    "the module's template has no `allowedValues` for just this value".into(),
                ));
            }
        }
    }
    Ok(template.map_or_else(
        || text.clone(),
        |template| Arc::new(format!("{template:#}").into()),
    ))
}

/// Opens the list at `path`, which starts with a parameter, and those that the value is passed on
/// to. Returns whether the parameter itself had a list there.
fn open_in_template(template: &mut Value, path: &[PathStep]) -> Result<bool, String> {
    let [PathStep::Property(parameter), inside @ ..] = path else {
        return Ok(false);
    };
    let original = template.clone();
    let mut flows = Flows::new(&original, parameter, inside);
    for output in members(member(template, "outputs")) {
        for path in flows.in_output(output) {
            open_list(output, &path, &original)?;
        }
    }
    let is_deployment = |it: &&mut Value| {
        field(it, "type")
            .and_then(Value::as_str)
            .is_some_and(|it| it.eq_ignore_ascii_case(DEPLOYMENT_TYPE))
    };
    for properties in members(member(template, "resources"))
        .filter(is_deployment)
        .filter_map(|it| member(it, "properties"))
    {
        let paths: Vec<ConstraintPath> = field(properties, "parameters")
            .map(|it| flows.in_arguments(it))
            .unwrap_or_default();
        if let Some(inner) = member(properties, "template") {
            paths
                .iter()
                .try_for_each(|path| open_in_template(inner, path).map(drop))?;
        }
    }
    flows.find_arguments();
    for (argument, in_result) in &flows.arguments {
        if let Some(function) = called_function(template, argument) {
            open_in_function(function, argument, in_result, &original)?;
        }
    }
    let schema =
        member(template, "parameters").and_then(|parameters| member(parameters, parameter));
    schema.map_or(Ok(false), |schema| open_list(schema, inside, &original))
}

fn called_function<'a>(template: &'a mut Value, argument: &Argument) -> Option<&'a mut Value> {
    let namespace = member(template, "functions")?.get_mut(argument.namespace)?;
    member(member(namespace, "members")?, &argument.function)
}

/// Opens the lists of the parameter that takes `argument`, and at the paths `in_result` of the
/// function's output.
fn open_in_function(
    function: &mut Value,
    argument: &Argument,
    in_result: &[ConstraintPath],
    root: &Value,
) -> Result<(), String> {
    if let Some(parameter) = members(member(function, "parameters")).nth(argument.position) {
        open_list(parameter, &argument.path, root)?;
    }
    if let Some(output) = member(function, "output") {
        for path in in_result {
            open_list(output, path, root)?;
        }
    }
    Ok(())
}

/// Opens the list at `path` in `schema`, and returns whether there was one. A definition behind a
/// `$ref` is copied in first, so that its other users keep their list.
fn open_list(schema: &mut Value, path: &[PathStep], root: &Value) -> Result<bool, String> {
    let mut copy = expanded(schema, root)?;
    let is_opened = open_expanded(&mut copy, path, root)?;
    if is_opened {
        *schema = copy;
    }
    Ok(is_opened)
}

/// Like `open_list`, for a schema that has no `$ref` of its own.
fn open_expanded(schema: &mut Value, path: &[PathStep], root: &Value) -> Result<bool, String> {
    let mut is_opened = false;
    if let Some(allowed) = field(schema, "allowedValues").and_then(Value::as_array) {
        // On an array, the list is that of its items.
        let is_own_list = matches!(path, [] | [PathStep::Item(_)]);
        if !is_own_list || allowed.iter().any(|it| it.is_array() || it.is_object()) {
            return Err(
                "the value lies in an object or array that is allowed only as a whole".into(),
            );
        }
        suggest_instead(schema);
        is_opened = true;
    }
    let Some((step, rest)) = path.split_first() else {
        return Ok(is_opened);
    };
    let (parts, rest) = match (step, discriminator_name(schema)) {
        (PathStep::Property(name), Some(tag)) if name.eq_ignore_ascii_case(&tag) => {
            return Err(format!(
                "the module passes it on as `{tag}`, the tag of a tagged union"
            ));
        }
        (PathStep::Variant(tag), Some(_)) => {
            let variant = mapping(schema).and_then(|variants| member(variants, tag));
            (Vec::from_iter(variant), rest)
        }
        // The path names no variant, so the same step is tried in each.
        (_, Some(_)) => (members(mapping(schema)).collect(), path),
        (PathStep::Variant(_), None) => return open_expanded(schema, rest, root),
        (PathStep::Property(name), None) => (Vec::from_iter(property_schema(schema, name)), rest),
        (PathStep::Item(position), None) => (item_schemas(schema, *position), rest),
    };
    for part in parts {
        is_opened |= open_list(part, rest, root)?;
    }
    Ok(is_opened)
}

/// The property that tells the variants apart, if `schema` is a tagged union.
fn discriminator_name(schema: &Value) -> Option<String> {
    let discriminator = field(schema, "discriminator")?;
    let name = field(discriminator, "propertyName").and_then(Value::as_str);
    Some(name.unwrap_or_default().to_owned())
}

/// The schema that the property `name` of an object must fit.
fn property_schema<'a>(schema: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    let declared = field(schema, "properties").and_then(|all| field(all, name));
    if declared.is_none() {
        return member(schema, "additionalProperties");
    }
    member(member(schema, "properties")?, name)
}

/// The schemas that the item at `position` must fit, or any item if that is `None`.
fn item_schemas(schema: &mut Value, position: Option<usize>) -> Vec<&mut Value> {
    // Under a computed key, as `toObject` and `mapValues` give it.
    if field(schema, "additionalProperties").is_some_and(Value::is_object) {
        return Vec::from_iter(member(schema, "additionalProperties"));
    }
    if field(schema, "prefixItems").is_none() {
        return Vec::from_iter(member(schema, "items"));
    }
    let mut items = members(member(schema, "prefixItems"));
    match position {
        Some(position) => Vec::from_iter(items.nth(position)),
        None => items.collect(),
    }
}

fn suggest_instead(schema: &mut Value) {
    let Some(allowed) = member(schema, "allowedValues").map(Value::take) else {
        return;
    };
    if let Value::Object(members) = schema {
        members.retain(|key, _| !key.eq_ignore_ascii_case("allowedValues"));
    }
    match member(schema, "metadata") {
        Some(Value::Object(metadata)) => _ = metadata.insert(SUGGESTIONS_KEY.into(), allowed),
        Some(_) => {}
        None => schema["metadata"] = json!({ SUGGESTIONS_KEY: allowed }),
    }
}

/// `schema` with the definition that it refers to in place of its `$ref`.
fn expanded(schema: &Value, root: &Value) -> Result<Value, String> {
    let Value::Object(mut own) = schema.clone() else {
        return Ok(schema.clone());
    };
    for _ in 0..=limits::JSON_REFERENCE_DEPTH {
        let key = entry(&own, "$ref").map(|(key, _)| key.clone());
        let Some(Value::String(pointer)) = key.and_then(|key| own.shift_remove(&key)) else {
            return Ok(own.into());
        };
        let target = pointed(root, pointer.trim_start_matches('#'));
        let mut shared: Map<String, Value> = target
            .and_then(Value::as_object)
            .cloned()
            .ok_or_else(|| format!("`{pointer}` leads to no definition"))?;
        if let Some(Value::Object(metadata)) = shared.get_mut("metadata") {
            metadata.retain(|key, _| key != EXPORT_KEY && key != ORIGIN_KEY);
            if let Some(Value::Object(notes)) = own.shift_remove("metadata") {
                metadata.extend(notes);
            }
        }
        shared.extend(own);
        own = shared;
    }
    Err("the module's definitions refer to each other in a circle".into())
}

fn mapping(schema: &mut Value) -> Option<&mut Value> {
    member(member(schema, "discriminator")?, "mapping")
}

/// The member `name` in any letter case, for changing.
fn member<'a>(object: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    field_mut(object.as_object_mut()?, name)
}

/// The values of an object, or the items of an array.
fn members(container: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    match container {
        Some(Value::Object(members)) => members.values_mut().collect(),
        Some(Value::Array(items)) => items.iter_mut().collect(),
        _ => Vec::new(),
    }
    .into_iter()
}
