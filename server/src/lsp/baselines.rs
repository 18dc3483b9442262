//! What `change-not-deployed` compares an open document with: git's `HEAD`, or else the text as it was opened.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use tricep_analysis::db::Database;
use tricep_analysis::deployment::needs_baseline;
use tricep_analysis::files::{Content, File};

use crate::git;

/// Editors do not report changes under `.git`, so a commit is found by looking.
const PERIOD: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Baselines {
    opened: FxHashMap<File, Arc<str>>,
    next_look: Option<Instant>,
}

impl Baselines {
    /// Git is first read when the decorator appears in the text.
    pub(super) fn edited(&mut self, db: &mut Database, file: File, text: Arc<str>) {
        self.opened.entry(file).or_insert(text);
        if file.baseline(db).is_none() && needs_baseline(db, file) {
            let baseline = self.read(db, file);
            file.compare_with(db, Some(baseline));
            self.next_look
                .get_or_insert_with(|| Instant::now() + PERIOD);
        }
    }

    pub(super) fn closed(&mut self, db: &mut Database, file: File) {
        self.opened.remove(&file);
        file.compare_with(db, None);
    }

    /// `None` while no open document has a baseline.
    pub(super) fn next_look(&self) -> Option<Instant> {
        self.next_look
    }

    /// The baselines that a new `HEAD` has changed, if it is time to look.
    pub(super) fn moved(&mut self, db: &Database) -> Vec<(File, Content)> {
        if self.next_look.is_none_or(|due| Instant::now() < due) {
            return Vec::new();
        }
        let compared: Vec<(File, File)> = self
            .opened
            .keys()
            .filter_map(|&it| Some((it, it.baseline(db)?)))
            .collect();
        self.next_look = (!compared.is_empty()).then(|| Instant::now() + PERIOD);
        let moved = |(file, baseline): (File, File)| {
            let content = self.read(db, file);
            (content != *baseline.content(db)).then_some((file, content))
        };
        compared.into_iter().filter_map(moved).collect()
    }

    fn read(&self, db: &Database, file: File) -> Content {
        let committed = git::content_at(file.path(db), "HEAD").ok().flatten();
        committed.unwrap_or_else(|| Content::Text(self.opened[&file].clone()))
    }
}
