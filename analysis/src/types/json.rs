//! Converting the schemas of an ARM template to types, for a JSON file that is used as a module or
//! imported from.

use serde_json::{Value, json};
use tricep_codes as codes;

use super::constraints::Constraints;
use super::deferred::DeferredSource;
use super::resource::{ResourceTypeError, resource_type_named};
use super::{Bounds, Flags, Kind, Object, Property, Rest, Tagged, Ty, View};
use crate::db::Db;
use crate::files::File;
use crate::finding::Origin;
use crate::hir::Name;
use crate::template::{
    DERIVED_KEY, SUGGESTIONS_KEY, entry, escape_pointer, field, metadata, pointer_step,
    split_reference, template,
};

/// The type of a parameter, an output or any schema inside one. What cannot be understood is `any`.
pub(crate) fn json_type<'db>(db: &'db dyn Db, file: File, schema: &Value) -> Ty<'db> {
    let name = field(schema, "type")
        .and_then(Value::as_str)
        .unwrap_or_default()
        .to_ascii_lowercase();
    let constraints = schema_constraints(schema, &name);
    let plain = match (
        field(schema, "$ref").and_then(Value::as_str),
        resource_derived(db, file, schema),
    ) {
        (Some(reference), _) => {
            Ty::deferred(db, DeferredSource::Definition(file, reference.into()))
        }
        (None, Some(derived)) => derived,
        (None, None) => match name.strip_prefix("secure").unwrap_or(&name) {
            "string" => passed_resource(db, file, schema).unwrap_or(Ty::String),
            "int" => Ty::Int,
            "bool" => Ty::Bool,
            "array" => array_type(db, file, schema),
            "object" => {
                tagged_type(db, file, schema).unwrap_or_else(|| object_type(db, file, schema))
            }
            _ => Ty::Any,
        },
    };
    let ty = constraints.apply(db, plain);
    match field(schema, "nullable").and_then(Value::as_bool) {
        Some(true) => ty.or_null(db),
        // This overrides the definition that it refers to.
        Some(false) => ty.non_null(db),
        None => ty,
    }
}

/// `type_name` is the `type` of the schema, in lower case.
fn schema_constraints(schema: &Value, type_name: &str) -> Constraints {
    let number = |name: &str| {
        field(schema, name).and_then(|it| it.as_i64().or_else(|| it.as_str()?.parse().ok()))
    };
    let values = |list: Option<&Value>| {
        list?
            .as_array()
            .filter(|values| !values.is_empty())
            .cloned()
    };
    Constraints {
        length: Bounds {
            min: number("minLength"),
            max: number("maxLength"),
        },
        range: Bounds {
            min: number("minValue"),
            max: number("maxValue"),
        },
        secure: type_name.starts_with("secure"),
        allowed: values(field(schema, "allowedValues")),
        portable: values(metadata(schema, SUGGESTIONS_KEY)),
        ..Constraints::default()
    }
}

/// Warnings for the resource types that a template's parameters derive their types from, and that
/// we don't know.
#[salsa::tracked(returns(deref))]
pub(crate) fn unknown_resource_types(db: &dyn Db, file: File) -> Vec<ResourceTypeError> {
    let Ok(template) = template(db, file) else {
        return Vec::new();
    };
    let mut pending: Vec<&Value> = template
        .parameters
        .values()
        .chain(template.outputs.values())
        .collect();
    let mut names: indexmap::IndexSet<&str> = indexmap::IndexSet::new();
    let mut seen: rustc_hash::FxHashSet<&str> = rustc_hash::FxHashSet::default();
    while let Some(schema) = pending.pop() {
        if let Some((name, ..)) = derivation(schema) {
            names.insert(name);
        }
        if let Some(reference) = field(schema, "$ref").and_then(Value::as_str)
            && seen.insert(reference)
        {
            pending.extend(template.referred(reference));
        }
        pending.extend(field(schema, "items"));
        pending.extend(field(schema, "additionalProperties"));
        let properties = field(schema, "properties");
        let variants = field(schema, "discriminator").and_then(|it| field(it, "mapping"));
        for members in [properties, variants] {
            if let Some(Value::Object(members)) = members {
                pending.extend(members.values());
            }
        }
    }
    let problem = |name: &str| match resource_type_named(db, file, name) {
        Ok(resource) => resource.missing_types_warning(db),
        Err(_) => Some(ResourceTypeError {
            code: codes::INVALID_DERIVED_TYPE,
            message: format!("The template takes a type from `{name}`, which is no resource type."),
        }),
    };
    names.into_iter().filter_map(problem).collect()
}

pub(crate) fn json_property<'db>(
    file: File,
    name: &str,
    schema: &Value,
    ty: Ty<'db>,
) -> Property<'db> {
    let has_default = field(schema, "defaultValue").is_some_and(|it| !it.is_null());
    let is_optional = has_default || field(schema, "nullable") == Some(&Value::Bool(true));
    let mut flags = if is_optional {
        Flags::empty()
    } else {
        Flags::REQUIRED
    };
    let type_name = field(schema, "type")
        .and_then(Value::as_str)
        .unwrap_or_default();
    flags.set(
        Flags::SECURE,
        type_name.to_ascii_lowercase().starts_with("secure"),
    );
    let description = metadata(schema, "description")
        .and_then(Value::as_str)
        .map(Name::new);
    Property {
        description,
        origin: Some(Origin::Json(file)),
        ..Property::new(name, ty, flags)
    }
}

pub(super) fn definition_named<'db>(db: &'db dyn Db, file: File, name: &str) -> Ty<'db> {
    let step = escape_pointer(name);
    Ty::deferred(
        db,
        DeferredSource::Definition(file, format!("#/definitions/{step}").into()),
    )
    .resolved(db)
}

/// The type of what a `$ref` leads to.
pub(super) fn definition<'db>(db: &'db dyn Db, file: File, reference: &str) -> Ty<'db> {
    let Ok(template) = template(db, file) else {
        return Ty::Any;
    };
    let Some(found) = template.referred(reference) else {
        return Ty::Any;
    };
    let ty = json_type(db, file, found);
    let whole = split_reference(reference).filter(|(_, inner)| inner.is_empty());
    match (
        ty.as_object(db),
        whole.and_then(|(name, _)| entry(&template.definitions, &name)),
    ) {
        (Some(object), Some((name, _)))
            if object.name.is_none() && !object.properties().is_empty() =>
        {
            // An imported definition is called `_1.name`.
            object
                .clone()
                .named(name.rsplit('.').next().unwrap_or_default())
                .intern(db)
        }
        _ => ty,
    }
}

/// A member that refers to a definition is left for later, since it may lead back to the one that
/// it is in.
fn member_type<'db>(db: &'db dyn Db, file: File, schema: &Value) -> Ty<'db> {
    match field(schema, "$ref") {
        Some(_) => Ty::deferred(
            db,
            DeferredSource::Schema(file, without_description(schema).to_string().into()),
        ),
        None => json_type(db, file, schema),
    }
}

fn without_description(schema: &Value) -> Value {
    let mut schema = schema.clone();
    if let Some(metadata) = schema.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.remove("description");
    }
    schema
}

fn array_type<'db>(db: &'db dyn Db, file: File, schema: &Value) -> Ty<'db> {
    match (
        field(schema, "prefixItems").and_then(Value::as_array),
        field(schema, "items"),
    ) {
        (Some(items), _) => Ty::new(
            db,
            Kind::Tuple(
                items
                    .iter()
                    .map(|item| member_type(db, file, item))
                    .collect(),
            ),
        ),
        (None, Some(item @ Value::Object(_))) => Ty::array_of(db, member_type(db, file, item)),
        _ => Ty::Array,
    }
}

fn object_type<'db>(db: &'db dyn Db, file: File, schema: &Value) -> Ty<'db> {
    let listed = field(schema, "properties").and_then(Value::as_object);
    let property = |(name, schema): (&String, &Value)| {
        json_property(file, name, schema, member_type(db, file, schema))
    };
    let rest = match field(schema, "additionalProperties") {
        Some(Value::Bool(false)) => Rest::Closed,
        Some(rest @ Value::Object(_)) => Rest::Typed(member_type(db, file, rest)),
        None if listed.is_some_and(|listed| !listed.is_empty()) => Rest::Unlisted,
        _ => Rest::Typed(Ty::Any),
    };
    Object::new(listed.into_iter().flatten().map(property).collect(), rest).intern(db)
}

fn tagged_type<'db>(db: &'db dyn Db, file: File, schema: &Value) -> Option<Ty<'db>> {
    let discriminator = field(schema, "discriminator")?;
    let tag = Name::new(field(discriminator, "propertyName")?.as_str()?);
    let mapping = field(discriminator, "mapping")?.as_object()?;
    let variant = |name: &str, schema: &Value| match with_tag(db, file, schema, &tag, name) {
        Some(whole) => Ty::deferred(db, DeferredSource::Schema(file, whole.to_string().into())),
        None => member_type(db, file, schema),
    };
    let variants = mapping
        .iter()
        .map(|(name, schema)| (name.as_str().into(), variant(name, schema)))
        .collect();
    Some(Ty::new(
        db,
        Kind::Tagged(Tagged {
            name: None,
            tag,
            common: Vec::new(),
            variants,
            secure: false,
        }),
    ))
}

/// A variant need not list the tag among its properties. `None` if it does.
fn with_tag(db: &dyn Db, file: File, variant: &Value, tag: &str, value: &str) -> Option<Value> {
    let variant = template(db, file).as_ref().ok()?.resolved(variant)?;
    if field(variant, "properties")
        .and_then(|it| field(it, tag))
        .is_some()
    {
        return None;
    }
    let mut whole = variant.as_object()?.clone();
    let key = entry(&whole, "properties")
        .map_or("properties", |(key, _)| key)
        .to_owned();
    let properties = whole
        .entry(key)
        .or_insert_with(|| json!({}))
        .as_object_mut()?;
    properties.insert(
        tag.to_owned(),
        json!({ "type": "string", "allowedValues": [value] }),
    );
    Some(whole.into())
}

fn passed_resource<'db>(db: &'db dyn Db, file: File, schema: &Value) -> Option<Ty<'db>> {
    let resource =
        resource_type_named(db, file, metadata(schema, "resourceType")?.as_str()?).ok()?;
    Some(Ty::new(db, Kind::Resource(Box::new(resource))))
}

/// Reads back `resourceInput<'type@version'>.a[*].b`, which a template records as
/// `type@version#properties/a/items/...`.
fn derivation(schema: &Value) -> Option<(&str, &str, View)> {
    let note = metadata(schema, DERIVED_KEY)?;
    let source = note.as_str().or_else(|| field(note, "source")?.as_str())?;
    let view = if field(note, "output") == Some(&Value::Bool(true)) {
        View::Output
    } else {
        View::Input
    };
    let (name, pointer) = source.split_once('#').unwrap_or((source, ""));
    Some((name, pointer, view))
}

fn resource_derived<'db>(db: &'db dyn Db, file: File, schema: &Value) -> Option<Ty<'db>> {
    let (name, pointer, view) = derivation(schema)?;
    let mut ty = resource_type_named(db, file, name)
        .ok()
        .filter(|it| it.catalog.is_some())?
        .derived_body(db, view);
    let mut steps = pointer.split('/').filter(|step| !step.is_empty());
    while let Some(step) = steps.next() {
        ty = match step {
            "properties" => ty.property(db, &pointer_step(steps.next()?))?.ty,
            "items" => ty.item(db)?,
            "additionalProperties" => ty.as_object(db)?.rest.ty()?,
            _ => return None,
        };
    }
    Some(ty).filter(|ty| *ty.kind(db) != Kind::Any)
}
