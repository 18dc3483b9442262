//! The template that a JSON parameter file is for. Unlike a `.bicepparam` file, it need not say.

use std::path::Path;

use serde_json::Value as Json;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind, normalise};
use tricep_analysis::template::{field, from_arm_json};

/// Where projects keep the parameter files of the templates beside it.
pub const PARAMETERS_FOLDER: &str = "parameters";

/// The Bicep file that `metadata.template` names, or else the one whose name starts that of `file`: `main.bicep` for
/// `main.parameters.prod.json`. `None` for any other kind of file.
pub fn template_of_json(db: &dyn Db, file: File) -> Option<File> {
    (file.kind(db) == FileKind::Json).then(|| find_template(db, file))?
}

/// The content of `file`, if its `$schema` is that of a parameter file.
pub(super) fn parameter_json(db: &dyn Db, file: File) -> Option<Json> {
    let text = file.text(db);
    // Most JSON files are large templates, which this spares a parse.
    text.find("arameters.json")?;
    let root: Json = from_arm_json(text).ok()?;
    let schema = field(&root, "$schema")?.as_str()?.to_ascii_lowercase();
    schema.contains("deploymentparameters").then_some(root)
}

#[salsa::tracked(returns(copy))]
fn find_template(db: &dyn Db, file: File) -> Option<File> {
    let root: Json = parameter_json(db, file)?;
    let (path, folder) = (file.path(db), file.path(db).parent()?);
    let source = |path: &Path| {
        let file = File::at(db, &normalise(path));
        (file.kind(db) == FileKind::Bicep && file.exists(db)).then_some(file)
    };
    if let Some(named) = field(&root, "metadata").and_then(|it| field(it, "template")) {
        return source(&folder.join(named.as_str()?));
    }
    let outer = folder
        .parent()
        .filter(|_| folder.ends_with(PARAMETERS_FOLDER));
    let name = path.file_name()?.to_str()?;
    name.rmatch_indices(['.', '-', '_']).find_map(|(end, _)| {
        let mut folders = std::iter::once(folder).chain(outer);
        folders.find_map(|it| source(&it.join(format!("{}.bicep", &name[..end]))))
    })
}
