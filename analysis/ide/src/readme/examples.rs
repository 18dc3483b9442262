//! The examples that lie beside a module.

use std::path::{Path, PathBuf};

use tricep_analysis::db::Db;
use tricep_analysis::edit::{TextEdit, apply};
use tricep_analysis::files::{File, Folder};
use tricep_analysis::secrets::parts_of_secrets;

/// Bounds the search, since links may join folders in a loop.
const MAX_FOLDERS: usize = 1000;

/// `examples/*.bicep`, `examples/**/main.bicep` and `tests/**/*.test.bicep`, apart from `dependencies*.bicep`.
pub(super) fn of(db: &dyn Db, module: File) -> Vec<File> {
    let mut paths = Vec::new();
    let examples = module.sibling(db, "examples");
    search(db, &examples, &mut paths, |folder, name| {
        name == "main.bicep" || folder == examples && name.ends_with(".bicep")
    });
    search(db, &module.sibling(db, "tests"), &mut paths, |_, name| {
        name.ends_with(".test.bicep")
    });
    paths.sort();
    let files = paths.iter().map(|path| File::at(db, path));
    files.filter(|file| file.exists(db)).collect()
}

/// Its text, with a placeholder for each string that spells a secret.
pub(super) fn without_secrets(db: &dyn Db, example: File) -> String {
    let secrets = parts_of_secrets(db, example).into_iter();
    let mut ranges: Vec<_> = secrets.map(|it| it.place().range(db)).collect();
    ranges.sort_by_key(|range| (range.start(), std::cmp::Reverse(range.end())));
    ranges.dedup_by(|inner, outer| outer.contains_range(*inner));
    let hide = |range| TextEdit::replace(example, range, "'<secret>'");
    let edits: Vec<TextEdit> = ranges.into_iter().map(hide).collect();
    apply(db, example, &edits)
}

fn search(
    db: &dyn Db,
    root: &Path,
    found: &mut Vec<PathBuf>,
    is_example: impl Fn(&Path, &str) -> bool,
) {
    let mut pending = vec![root.to_owned()];
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = pending.pop() else {
            return;
        };
        for entry in Folder::at(db, &folder).entries(db).unwrap_or_default() {
            let path = folder.join(&entry.name);
            if entry.is_folder && entry.name != "node_modules" {
                pending.push(path);
            } else if is_example(&folder, &entry.name) && !entry.name.starts_with("dependencies") {
                found.push(path);
            }
        }
    }
}
