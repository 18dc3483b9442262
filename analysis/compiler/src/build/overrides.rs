//! Values that the Azure CLI passes beside a parameter file. They give the text to build in place of the file's own.

use serde_json::{Map, Value};
use tricep_syntax::is_identifier;

use tricep_analysis::db::Db;
use tricep_analysis::edit::{TextEdit, apply};
use tricep_analysis::files::File;
use tricep_analysis::hir::{DeclKind, declarations_of};

/// Holds a JSON object whose members replace, or add to, the values of a parameter file.
pub const OVERRIDES_VARIABLE: &str = "BICEP_PARAMETERS_OVERRIDES";

/// `None` if nothing is overridden. The new text only reads the variable, so no message or excerpt can show a value.
pub fn with_overrides(db: &dyn Db, file: File) -> Result<Option<String>, String> {
    let Some(json) = db
        .system()
        .variable(OVERRIDES_VARIABLE)
        .filter(|it| !it.trim().is_empty())
    else {
        return Ok(None);
    };
    let mut overrides: Map<String, Value> = serde_json::from_str(&json)
        .map_err(|_| format!("{OVERRIDES_VARIABLE} must hold a JSON object"))?;
    if !overrides.keys().all(|name| is_identifier(name)) {
        return Err(format!(
            "each key in {OVERRIDES_VARIABLE} must be the name of a parameter"
        ));
    }
    let value = |name: &str| {
        format!("sys.json(sys.readEnvironmentVariable('{OVERRIDES_VARIABLE}')).{name}")
    };
    let mut edits = Vec::new();
    for decl in declarations_of(db, file, DeclKind::ParamValue) {
        if let (Some(old), Some(_)) = (
            decl.body(db).value,
            overrides.shift_remove(decl.name(db).as_str()),
        ) {
            let range = decl.source(db).range(old);
            // The lines below keep their numbers.
            let padding = "\n".repeat(file.text(db)[range].matches('\n').count());
            edits.push(TextEdit::replace(
                file,
                range,
                format!("({padding}{})", value(decl.name(db))),
            ));
        }
    }
    let added = overrides
        .keys()
        .map(|name| format!("\nparam {name} = {}", value(name)));
    Ok(Some(apply(db, file, &edits) + &added.collect::<String>()))
}
