//! `loadDirectoryFileInfo`.

use globset::Glob;
use serde_json::{Value, json};
use tricep_codes as codes;

use super::LoadFinding;
use crate::builtins::evaluate::letters;
use crate::db::Db;
use crate::files::{File, Folder, relative_path};
use crate::resolve::check_spelling;

pub(super) fn describe(
    db: &dyn Db,
    from: File,
    path: &str,
    pattern: &str,
) -> Result<Value, LoadFinding> {
    check_spelling(path)?;
    let folder = from.sibling(db, path);
    let Some(entries) = Folder::at(db, &folder).entries(db) else {
        if File::at(db, &folder).exists(db) {
            let message = format!("`{path}` is a file, but a folder is needed here.");
            return Err(LoadFinding::error(codes::PATH_IS_A_FILE, 0, message));
        }
        let message = format!("There is no readable folder at `{path}`.");
        return Err(LoadFinding::error(codes::UNREADABLE_FOLDER, 0, message));
    };
    let glob = Glob::new(&only_wildcards(pattern))
        .map_err(|error| LoadFinding::error(codes::FOLDER_NOT_LISTED, 1, error.to_string()))?;
    let matcher = glob.compile_matcher();
    let files = entries
        .iter()
        .filter(|entry| !entry.is_folder && matcher.is_match(&entry.name));
    let mut names: Vec<&str> = files.map(|entry| entry.name.as_str()).collect();
    names.sort_by_cached_key(|name| letters::upper(name));
    let info = |name: &str| {
        let extension = name.rfind('.').map_or("", |dot| &name[dot..]);
        let path = relative_path(from.path(db), &folder.join(name));
        json!({ "relativePath": path, "baseName": name, "extension": extension })
    };
    Ok(names.into_iter().map(info).collect())
}

/// A glob in which only `*` and `?` are special. As on Windows, `*.*` also matches a name without a dot.
fn only_wildcards(pattern: &str) -> String {
    match pattern {
        "" | "*.*" => "*".to_owned(),
        _ => globset::escape(pattern)
            .replace("[*]", "*")
            .replace("[?]", "?"),
    }
}
