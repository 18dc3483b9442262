//! The JSON parameter files of a template.
//!
//! Unlike a `.bicepparam` file, one need not say which template it is for. So the files near the template are judged
//! by the first of these that tells anything: `metadata.template`, the file's name, and the parameters that it sets.

use std::path::{Path, PathBuf};

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use rowan::TextRange;

use super::Identity;
use crate::json;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind, Folder};
use tricep_analysis::interface::interface;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ParameterFile {
    pub(crate) file: File,
    /// Another template that the file suits just as well.
    pub(crate) rival: Option<File>,
}

/// The name of a parameter or of a property in a parameter file, with its quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct JsonKey {
    pub(crate) source: ParameterFile,
    pub(crate) range: TextRange,
}

impl JsonKey {
    /// Whether this is a parameter, and another in its file is called `name`.
    pub(crate) fn has_namesake(self, db: &dyn Db, name: &str) -> bool {
        let entries = self.source.entries(db);
        let is_own = |it: &ObjectProp<'_>| self.source.key(it) == Identity::JsonKey(self);
        entries.iter().any(is_own)
            && entries
                .iter()
                .any(|it| !is_own(it) && it.name.as_str().eq_ignore_ascii_case(name))
    }
}

impl ParameterFile {
    /// One member for each parameter.
    pub(super) fn entries(self, db: &dyn Db) -> Vec<ObjectProp<'_>> {
        let root = json::root(db, self.file);
        root.as_ref().and_then(entries).unwrap_or_default().to_vec()
    }

    pub(super) fn key<'db>(self, member: &ObjectProp<'_>) -> Identity<'db> {
        Identity::JsonKey(JsonKey {
            source: self,
            range: json::text_range(member.name.range()),
        })
    }
}

pub(super) fn parameter_files(db: &dyn Db, template: File) -> Vec<ParameterFile> {
    let Some(folder) = template.path(db).parent() else {
        return Vec::new();
    };
    if template.kind(db) != FileKind::Bicep {
        return Vec::new();
    }
    let mut found = Vec::new();
    for nearby in nearby_folders(db, folder) {
        for file in File::all_in(db, &nearby, &[FileKind::Json]) {
            found.extend(match_template(db, file, template, folder));
        }
    }
    found
}

/// The template's folder, and those inside or beside it that have no templates of their own, such as `parameters`.
fn nearby_folders(db: &dyn Db, folder: &Path) -> Vec<PathBuf> {
    let mut nearby = Vec::new();
    for outer in folder.ancestors().take(2) {
        for entry in Folder::at(db, outer).entries(db).unwrap_or_default() {
            // Beside it may lie hundreds of folders that have nothing to do with it.
            let name = entry.name.to_ascii_lowercase();
            let is_for_parameters = name.contains("param") || name.starts_with("env");
            if entry.is_folder && (outer == folder || is_for_parameters) {
                nearby.push(outer.join(&entry.name));
            }
        }
    }
    nearby.retain(|other| File::all_in(db, other, &[FileKind::Bicep]).is_empty());
    nearby.push(folder.to_owned());
    nearby
}

/// `Some` if `file` holds parameters that may be for `template`, which lies in `folder`.
fn match_template(db: &dyn Db, file: File, template: File, folder: &Path) -> Option<ParameterFile> {
    // Built templates can be megabytes long, and are not worth parsing.
    let text = file.text(db);
    if text[..text.floor_char_boundary(200)].contains("eploymentTemplate.json") {
        return None;
    }
    let root = json::root(db, file)?;
    let entries = entries(&root)?;
    let is_own_stem = |other: &File| stem(db, *other) == stem(db, template);

    let metadata = root.get_object("metadata");
    if let Some(path) = metadata.and_then(|metadata| metadata.get_string("template")) {
        let named = File::at(db, &file.sibling(db, &path.value));
        let named = File::at(db, &named.path(db).with_extension("bicep"));
        if named.exists(db) {
            let is_ours = named.real_path(db) == template.real_path(db);
            return is_ours.then_some(ParameterFile { file, rival: None });
        }
    }

    // A JSON template that has the name of a Bicep file is taken to be built from it.
    let mut owners = File::all_in(db, folder, &[FileKind::Bicep, FileKind::Json]);
    owners.retain(|other| interface(db, *other).is_some() && *other != file);
    let namesakes = owners
        .iter()
        .filter(|other| is_named_after(db, file, **other));
    if let Some(namesake) = namesakes.max_by_key(|other| stem(db, **other).len()) {
        return is_own_stem(namesake).then_some(ParameterFile { file, rival: None });
    }

    owners.retain(|other| declares_all(db, *other, entries));
    if owners.iter().any(|other| is_satisfied(db, *other, entries)) {
        owners.retain(|other| is_satisfied(db, *other, entries));
    }
    let rival = owners.iter().copied().find(|other| !is_own_stem(other));
    let is_owner = owners.iter().any(is_own_stem);
    is_owner.then_some(ParameterFile { file, rival })
}

/// The Azure CLI also takes the entries alone, with no `parameters` around them.
fn entries<'a, 'text>(root: &'a Object<'text>) -> Option<&'a [ObjectProp<'text>]> {
    let entries = &root.get_object("parameters").unwrap_or(root).properties;
    let gives_value = |entry: &ObjectProp<'_>| match &entry.value {
        Value::Object(object) => object.get("value").or(object.get("reference")).is_some(),
        _ => false,
    };
    entries.iter().any(gives_value).then_some(entries)
}

fn stem(db: &dyn Db, file: File) -> String {
    let stem = file.path(db).file_stem().unwrap_or_default();
    stem.to_string_lossy().to_lowercase()
}

/// As `main.parameters.json`, `main-dev.json` and `dev.main.json` are after `main.bicep`.
fn is_named_after(db: &dyn Db, file: File, template: File) -> bool {
    let words = |file: File| format!(".{}.", stem(db, file).replace(['-', '_'], "."));
    words(file).contains(&words(template))
}

fn declares_all(db: &dyn Db, template: File, entries: &[ObjectProp<'_>]) -> bool {
    let parameters = parameters(db, template);
    entries.iter().all(|entry| {
        let mut names = parameters.iter().map(|parameter| &parameter.name);
        names.any(|name| name.eq_ignore_ascii_case(entry.name.as_str()))
    })
}

/// Whether `entries` set every required parameter.
fn is_satisfied(db: &dyn Db, template: File, entries: &[ObjectProp<'_>]) -> bool {
    let parameters = parameters(db, template).iter();
    parameters.filter(|it| it.is_required(db)).all(|parameter| {
        let mut names = entries.iter().map(|entry| entry.name.as_str());
        names.any(|name| name.eq_ignore_ascii_case(&parameter.name))
    })
}

fn parameters(db: &dyn Db, template: File) -> &[tricep_analysis::types::Property<'_>] {
    let object = interface(db, template).and_then(|it| it.params.as_object(db));
    object.map_or(&[], |object| object.properties())
}
