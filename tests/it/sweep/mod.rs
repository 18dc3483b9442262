//! The editor's features, tried everywhere in a file.
//!
//! The ignored tests take real files from the folder `TRICEP_CORPUS`: every `TRICEP_CORPUS_STEP`th of those that have
//! at most `TRICEP_CORPUS_BYTES`, or for `plans` at least that many.

mod edits;
mod plans;
mod renames;
mod requests;

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use tricep::disk::{Disk, find_sources};
use tricep_analysis::db::Database;
use tricep_analysis::edit::{TextEdit, apply};
use tricep_analysis::files::File;
use tricep_tests::invariants::actions;

/// All files, and the sample.
fn corpus() -> (Database, Vec<File>, Vec<File>) {
    let largest = setting("TRICEP_CORPUS_BYTES", 8000);
    let db = Database::new(Arc::new(Disk));
    let folder = std::env::var("TRICEP_CORPUS").expect("TRICEP_CORPUS names a folder");
    let mut paths: Vec<_> = find_sources(Path::new(&folder), 1).flatten().collect();
    paths.sort();
    let all: Vec<File> = paths.iter().map(|path| File::at(&db, path)).collect();
    let sample: Vec<File> = all
        .iter()
        .copied()
        .filter(|it| it.text(&db).len() <= largest)
        .step_by(setting("TRICEP_CORPUS_STEP", 100))
        .collect();
    assert!(
        !sample.is_empty(),
        "{folder} holds no Bicep file of that size"
    );
    (db, all, sample)
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |it| it.parse().expect(name))
}

/// Runs `work` with the edits applied, and undoes them.
fn with_edits<T>(db: &mut Database, edits: &[TextEdit], work: impl FnOnce(&Database) -> T) -> T {
    let edited: IndexSet<File> = edits.iter().map(|edit| edit.file).collect();
    let texts: Vec<String> = edited.iter().map(|&it| apply(db, it, edits)).collect();
    for (file, text) in edited.iter().zip(texts) {
        let path = file.path(db).to_owned();
        File::edit(db, &path, text.into());
    }
    let result = work(db);
    for file in edited {
        file.reload(db);
    }
    result
}
