//! The editor's features, tried everywhere in a file.
//!
//! The ignored tests take real files from the folder `TRICEP_CORPUS`: every `TRICEP_CORPUS_STEP`th of those that have
//! at most `TRICEP_CORPUS_BYTES`.

mod edits;
mod renames;
mod requests;

use std::path::Path;
use std::sync::Arc;

use tricep::disk::{Disk, find_sources};
use tricep_analysis::db::Database;
use tricep_analysis::files::File;
use tricep_tests::invariants::actions;

/// All files, and the sample.
fn corpus() -> (Database, Vec<File>, Vec<File>) {
    let db = Database::new(Arc::new(Disk));
    let folder = std::env::var("TRICEP_CORPUS").expect("TRICEP_CORPUS names a folder");
    let mut paths: Vec<_> = find_sources(Path::new(&folder), 1).flatten().collect();
    paths.sort();
    let all: Vec<File> = paths.iter().map(|path| File::at(&db, path)).collect();
    let number = |name: &str, default: usize| {
        std::env::var(name).map_or(default, |it| it.parse().expect(name))
    };
    let (step, bytes) = (
        number("TRICEP_CORPUS_STEP", 100),
        number("TRICEP_CORPUS_BYTES", 8000),
    );
    let sample: Vec<File> = all
        .iter()
        .copied()
        .filter(|it| it.text(&db).len() <= bytes)
        .step_by(step)
        .collect();
    assert!(
        !sample.is_empty(),
        "{folder} holds no Bicep file that is small enough"
    );
    (db, all, sample)
}
