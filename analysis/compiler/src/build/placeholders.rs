//! Parameter files to fill in. Whatever an existing one holds is kept.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value, json};
use tricep_syntax::quote;

use tricep_analysis::arm::PARAMETERS_SCHEMA;
use tricep_analysis::builtins::{Layout, bicep_text};
use tricep_analysis::db::Db;
use tricep_analysis::edit::line_ending;
use tricep_analysis::files::{File, relative_path};
use tricep_analysis::hir::{Name, parse};
use tricep_analysis::interface::{interface, parameter_values};
use tricep_analysis::resolve::symbols;
use tricep_analysis::types::{Kind, Ty, literal_value};

/// How deeply the required properties of an object are written out.
const DEPTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Required,
    /// Also those that are nullable or have a literal default. A placeholder would displace a computed default.
    All,
}

/// The new text of the JSON file `output`, or why what it holds cannot be kept.
pub fn json_placeholders(
    db: &dyn Db,
    template: File,
    output: Option<File>,
    wanted: Wanted,
) -> Result<String, String> {
    let entries = placeholders(db, template, wanted).map(|(name, it)| (name, json!({"value": it})));
    let stored = output.map(|output| output.text(db));
    let Some(text) = stored.filter(|text| !text.trim().is_empty()) else {
        let entries: Map<String, Value> =
            entries.map(|(name, it)| (name.to_string(), it)).collect();
        let root = json!({"$schema": PARAMETERS_SCHEMA, "contentVersion": "1.0.0.0", "parameters": entries});
        return Ok(format!("{root:#}\n"));
    };
    let root = CstRootNode::parse(text, &ParseOptions::default())
        .map_err(|error| format!("it is not JSON: {error}"))?;
    let sections = root
        .object_value()
        .filter(|it| member(it, "resources").is_none());
    let parameters = sections.and_then(|it| member(&it, "parameters")?.object_value());
    let parameters = parameters.ok_or("it is not a parameter file")?;
    for (name, entry) in entries {
        if member(&parameters, name).is_none() {
            parameters.append(name, to_insert(entry));
        }
    }
    Ok(root.to_string())
}

/// In any letter case.
fn member(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    let key = |it: &CstObjectProp| it.name()?.decoded_value().ok();
    let mut members = object.properties().into_iter();
    members.find(|it| key(it).is_some_and(|key| key.eq_ignore_ascii_case(name)))
}

fn to_insert(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(to_insert).collect()),
        Value::Object(members) => {
            let members = members.into_iter().map(|(key, it)| (key, to_insert(it)));
            CstInputValue::Object(members.collect())
        }
    }
}

/// The new text of the `.bicepparam` file `output`. With `is_fresh`, what it holds now is ignored.
pub fn bicep_placeholders(
    db: &dyn Db,
    template: File,
    output: File,
    is_fresh: bool,
    wanted: Wanted,
) -> Result<String, String> {
    let is_fresh = is_fresh || output.text(db).trim().is_empty();
    if !is_fresh && !parse(db, output).errors().is_empty() {
        return Err("it has syntax errors".into());
    }
    // A placeholder would displace an inherited value.
    let is_set = |name: &Name| {
        symbols(db, output).global(name).is_some()
            || parameter_values(db, output).any(|it| it.name(db).eq_ignore_ascii_case(name))
    };
    let is_missing = |name: &Name| is_fresh || !is_set(name);
    let missing = placeholders(db, template, wanted).filter(|(name, _)| is_missing(name));
    let added: String = missing
        .map(|(name, value)| format!("param {name} = {}\n", bicep_text(&value, Layout::Indented)))
        .collect();
    let (start, ending) = match is_fresh {
        true => (
            format!(
                "using {}\n",
                quote(&relative_path(output.path(db), template.path(db)))
            ),
            "\n",
        ),
        false => (output.text(db).to_owned(), line_ending(db, output)),
    };
    Ok(if added.is_empty() {
        start
    } else {
        format!(
            "{}{}",
            start.trim_end(),
            format!("\n\n{added}").replace('\n', ending)
        )
    })
}

fn placeholders(
    db: &dyn Db,
    template: File,
    wanted: Wanted,
) -> impl Iterator<Item = (&Name, Value)> {
    let parameters = interface(db, template).and_then(|interface| interface.params.as_object(db));
    parameters
        .into_iter()
        .flat_map(|object| object.properties())
        .filter_map(move |parameter| {
            let body = symbols(db, template).global(&parameter.name)?.body(db);
            let value = match body.value {
                _ if parameter.is_required(db) => placeholder(db, parameter.ty, DEPTH),
                _ if wanted == Wanted::Required => return None,
                Some(default) => literal_value(body, default)?,
                None => Value::Null,
            };
            Some((&parameter.name, value))
        })
}

fn placeholder<'db>(db: &'db dyn Db, ty: Ty<'db>, depth: usize) -> Value {
    let first = ty.members(db).first().copied().unwrap_or(ty);
    match first.kind(db) {
        Kind::StringLiteral(_) | Kind::IntLiteral(_) | Kind::BoolLiteral(_) => {
            first.constant(db).unwrap_or_default()
        }
        Kind::Int { range, .. } => range.min.unwrap_or(0).into(),
        Kind::Bool { .. } => false.into(),
        Kind::Array { .. } | Kind::Tuple(_) => json!([]),
        Kind::Object(_) | Kind::Tagged(_) => {
            let objects = first.objects(db);
            let properties = objects
                .first()
                .filter(|_| depth > 0)
                .into_iter()
                .flat_map(|object| object.properties());
            let required = properties.filter(|property| property.is_required(db));
            required
                .map(|it| (it.name.to_string(), placeholder(db, it.ty, depth - 1)))
                .collect::<Map<_, _>>()
                .into()
        }
        _ => "".into(),
    }
}
