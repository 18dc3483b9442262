//! Parameter files to fill in. Whatever an existing one holds is kept.

use serde_json::{Map, Value, json};
use tricep_syntax::quote;

use tricep_analysis::arm::PARAMETERS_SCHEMA;
use tricep_analysis::builtins::{Layout, bicep_text};
use tricep_analysis::db::Db;
use tricep_analysis::edit::line_ending;
use tricep_analysis::files::{File, relative_path};
use tricep_analysis::hir::{Name, parse};
use tricep_analysis::interface::interface;
use tricep_analysis::resolve::symbols;
use tricep_analysis::template::{field, from_arm_json};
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
    let mut root = match output
        .map(|output| output.text(db))
        .filter(|text| !text.trim().is_empty())
    {
        Some(text)
            if serde_json::from_str::<Value>(text).is_err()
                && from_arm_json::<Value>(text).is_ok() =>
        {
            return Err("it has comments or other loose JSON, which would be lost".into());
        }
        Some(text) => {
            serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?
        }
        None => {
            json!({"$schema": PARAMETERS_SCHEMA, "contentVersion": "1.0.0.0", "parameters": {}})
        }
    };
    let is_template = field(&root, "resources").is_some();
    let parameters = root
        .as_object_mut()
        .and_then(|it| {
            it.iter_mut()
                .find(|(key, _)| key.eq_ignore_ascii_case("parameters"))
        })
        .map(|(_, parameters)| parameters)
        .and_then(Value::as_object_mut)
        .filter(|_| !is_template);
    let parameters = parameters.ok_or("it is not a parameter file")?;
    for (name, value) in placeholders(db, template, wanted) {
        if !parameters.keys().any(|key| key.eq_ignore_ascii_case(name)) {
            parameters.insert(name.to_string(), json!({"value": value}));
        }
    }
    Ok(format!("{root:#}\n"))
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
    let is_missing = |name: &Name| is_fresh || symbols(db, output).global(name).is_none();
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
