//! Holding a parameter or an output against its schema.

use serde_json::Value;

pub(super) fn validate(value: &Value, schema: &Value, template: &Value) -> Result<(), String> {
    if *schema == false {
        return Err(format!("there is no place for {value}"));
    }
    match schema["nullable"].as_bool().filter(|_| value.is_null()) {
        Some(true) => return Ok(()),
        Some(false) => return Err("null is ruled out".into()),
        None => {}
    }
    if let Some(pointer) = schema["$ref"].as_str() {
        validate(
            value,
            template
                .pointer(&pointer[1..])
                .ok_or("a `$ref` leads nowhere")?,
            template,
        )?;
    }
    let has_type = match schema["type"]
        .as_str()
        .unwrap_or_default()
        .to_lowercase()
        .as_str()
    {
        "string" | "securestring" => value.is_string(),
        "object" | "secureobject" => value.is_object(),
        "array" => value.is_array(),
        "int" => value.is_i64(),
        "bool" => value.is_boolean(),
        _ => true,
    };
    if !has_type {
        return Err(format!("{value} is not of type {}", schema["type"]));
    }
    if let Some(allowed) = schema["allowedValues"].as_array() {
        let are_items_allowed = value
            .as_array()
            .is_some_and(|items| items.iter().all(|item| allowed.contains(item)));
        if !allowed.contains(value) && !are_items_allowed {
            return Err(format!("{value} is not among the allowed values"));
        }
    }
    let length = value
        .as_str()
        .map(|text| text.chars().count())
        .or(value.as_array().map(Vec::len));
    for (measure, name) in [
        (length.map(|it| it as i64), "Length"),
        (value.as_i64(), "Value"),
    ] {
        let bound = |side: &str| measure.zip(schema[format!("{side}{name}")].as_i64());
        if bound("min").is_some_and(|(it, least)| it < least)
            || bound("max").is_some_and(|(it, most)| it > most)
        {
            return Err(format!("{value} is out of bounds"));
        }
    }
    if length.is_some_and(|length| schema["prefixItems"].get(length).is_some()) {
        return Err(format!("{value} has too few items"));
    }
    for (name, member) in schema["properties"].as_object().into_iter().flatten() {
        if value.get(name).is_none() {
            validate(&Value::Null, member, template)
                .map_err(|_| format!("{value} lacks `{name}`"))?;
        }
    }
    if let Some(tag) = schema["discriminator"]["propertyName"].as_str() {
        let variant =
            schema["discriminator"]["mapping"].get(value[tag].as_str().unwrap_or_default());
        validate(value, variant.ok_or("the tag names no variant")?, template)?;
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        validate(
            member,
            schema["properties"]
                .get(name)
                .unwrap_or(&schema["additionalProperties"]),
            template,
        )?;
    }
    for (position, item) in value.as_array().into_iter().flatten().enumerate() {
        validate(
            item,
            schema["prefixItems"]
                .get(position)
                .unwrap_or(&schema["items"]),
            template,
        )?;
    }
    Ok(())
}

pub(super) fn is_secure(schema: &Value) -> bool {
    schema["type"]
        .as_str()
        .is_some_and(|name| name.starts_with("secure"))
}
