//! Files that are known under several paths: through symbolic links, or in another letter case.
//!
//! Each path is a `File` with declarations of its own. A search reports and edits only the main one, and ties each
//! mention under another path to its twin there.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::symbol::{Mention, MentionSite, mentions_named};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::declarations;

#[derive(Default)]
pub(crate) struct Spellings<'db> {
    main_by_real_path: FxHashMap<&'db Path, File>,
}

impl<'db> Spellings<'db> {
    /// Makes these the main files, where none is chosen yet. One that is open in the editor has the newest text.
    pub(crate) fn prefer(&mut self, db: &'db dyn Db, files: &[File]) {
        let open = files.iter().filter(|file| file.is_buffer(db));
        let direct = files
            .iter()
            .filter(|file| file.real_path(db) == file.path(db));
        for &file in open.chain(direct) {
            self.main(db, file);
        }
    }

    pub(crate) fn main(&mut self, db: &'db dyn Db, file: File) -> File {
        *self
            .main_by_real_path
            .entry(file.real_path(db))
            .or_insert(file)
    }
}

/// The same mention in `main`. `None` if unsaved edits there have changed its declaration.
pub(super) fn twin<'db>(
    db: &'db dyn Db,
    mention: &Mention<'db>,
    main: File,
) -> Option<Mention<'db>> {
    let own = mention.decl;
    let is_same_text = own.file(db).text(db) == main.text(db);
    let is_twin = |other: &Mention<'db>| {
        if other.site != mention.site {
            false
        } else if is_same_text {
            other.range == mention.range
        } else {
            other.site == MentionSite::Name || other.decl.body(db) == own.body(db)
        }
    };
    declarations(db, main)
        .iter()
        .filter(|decl| decl.kind(db) == own.kind(db) && decl.name(db) == own.name(db))
        .flat_map(|&decl| mentions_named(db, decl, mention.name))
        .find(is_twin)
}
