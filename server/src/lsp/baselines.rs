//! What `change-not-deployed` compares an open document with: git's `HEAD`, or else the text as it was opened.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::db::Database;
use tricep_analysis::deployment::{may_pass_to_skipped_write, needs_baseline};
use tricep_analysis::files::{Content, File};
use tricep_compiler::inputs::included_files;

use crate::git;

/// Editors do not report changes under `.git`, so a commit is found by looking.
const PERIOD: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Baselines {
    opened: FxHashMap<File, Arc<str>>,
    /// What the compared documents import, extend or load. These have a baseline without being open.
    included: FxHashSet<File>,
    next_look: Option<Instant>,
}

impl Baselines {
    /// Git is first read when the decorator appears in the text. Whether it is in a module is left to the next look,
    /// since no edit may wait for the modules.
    pub(super) fn edited(&mut self, db: &mut Database, file: File, text: Arc<str>) {
        self.opened.entry(file).or_insert(text);
        if file.baseline(db).is_none() && needs_baseline(db, file) {
            let baseline = self.read(db, file);
            file.compare_with(db, baseline);
        }
        self.next_look
            .get_or_insert_with(|| Instant::now() + PERIOD);
    }

    pub(super) fn closed(&mut self, db: &mut Database, file: File) {
        self.opened.remove(&file);
        file.compare_with(db, None);
        // The next look restores those that another document needs.
        for file in self.included.extract_if(|it| !self.opened.contains_key(it)) {
            file.compare_with(db, None);
        }
    }

    /// `None` while no open document has a baseline, or has been edited since the last look.
    pub(super) fn next_look(&self) -> Option<Instant> {
        self.next_look
    }

    /// The baselines that are newly needed, or that a new `HEAD` has changed, if it is time to look.
    pub(super) fn moved(&mut self, db: &Database) -> Vec<(File, Content)> {
        if self.next_look.is_none_or(|due| Instant::now() < due) {
            return Vec::new();
        }
        let is_compared =
            |&it: &File| it.baseline(db).is_some() || may_pass_to_skipped_write(db, it);
        let compared: Vec<File> = self.opened.keys().copied().filter(is_compared).collect();
        self.next_look = (!compared.is_empty()).then(|| Instant::now() + PERIOD);
        self.included
            .extend(compared.iter().flat_map(|&it| included_files(db, it)));
        let all: FxHashSet<File> = compared.iter().chain(&self.included).copied().collect();
        let moved = |file: File| {
            let content = self.read(db, file)?;
            let is_known = file
                .baseline(db)
                .is_some_and(|it| *it.content(db) == content);
            (!is_known).then_some((file, content))
        };
        all.into_iter().filter_map(moved).collect()
    }

    fn read(&self, db: &Database, file: File) -> Option<Content> {
        let committed = git::content_at(file.path(db), "HEAD").ok().flatten();
        committed.or_else(|| self.opened.get(&file).cloned().map(Content::Text))
    }
}
