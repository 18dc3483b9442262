//! The findings of the latest plan of each file.
//!
//! A file is planned only when the user pauses, and its other diagnostics are sent at once after each edit. So that
//! the plan's findings do not blink meanwhile, those whose line is untouched go along until the next plan replaces them.

use std::sync::Mutex;

use rustc_hash::FxHashMap;
use tower_lsp::lsp_types::Diagnostic;
use tricep_analysis::files::File;
use tricep_analysis::hir::line_index;
use tricep_compiler::diagnostics::planned_diagnostics;
use tricep_syntax::{TextRange, TextSize};

use super::Snapshot;
use crate::threads::locked;

/// Only files with findings have an entry.
#[derive(Default)]
pub(super) struct Planned(Mutex<FxHashMap<File, Vec<Remembered>>>);

#[derive(Clone)]
struct Remembered {
    diagnostic: Diagnostic,
    /// The whole lines that it covers.
    lines: String,
    range_in_lines: TextRange,
    /// The lengths of the text around `lines`. One edit leaves one of them as it is.
    bytes_before: usize,
    bytes_after: usize,
}

impl Planned {
    /// Plans the file, which may take long.
    pub(super) fn update(&self, snapshot: &Snapshot, file: File) {
        let found = planned_diagnostics(&snapshot.db, file).iter();
        let found = found.map(|it| (it.range, snapshot.diagnostic(file, it)));
        self.remember(snapshot, file, found.collect());
    }

    /// Replaces those of the file. Each comes with its range in the present text.
    pub(super) fn remember(
        &self,
        snapshot: &Snapshot,
        file: File,
        found: Vec<(TextRange, Diagnostic)>,
    ) {
        let db = &snapshot.db;
        let mut all = Vec::new();
        for (range, diagnostic) in found {
            let (text, index) = (file.text(db), line_index(db, file));
            let line_of = |offset: TextSize| index.line_range(index.line(offset));
            let ends = line_of(range.start()).cover(line_of(range.end()));
            all.push(Remembered {
                diagnostic,
                lines: text[ends].to_owned(),
                range_in_lines: range - ends.start(),
                bytes_before: ends.start().into(),
                bytes_after: text.len() - usize::from(ends.end()),
            });
        }
        if all.is_empty() {
            self.forget(file);
        } else {
            locked(&self.0).insert(file, all);
        }
    }

    pub(super) fn forget(&self, file: File) {
        locked(&self.0).remove(&file);
    }

    pub(super) fn has_findings(&self, file: File) -> bool {
        locked(&self.0).contains_key(&file)
    }

    /// Where they are in the present text.
    pub(super) fn diagnostics(&self, snapshot: &Snapshot, file: File) -> Vec<Diagnostic> {
        let remembered = locked(&self.0).get(&file).cloned().unwrap_or_default();
        let mut all = Vec::new();
        for old in remembered {
            if let Some(range) = old.range_in(file.text(&snapshot.db)) {
                all.push(Diagnostic {
                    range: snapshot.range(file, range),
                    ..old.diagnostic
                });
            }
        }
        all
    }
}

impl Remembered {
    fn range_in(&self, text: &str) -> Option<TextRange> {
        let from_end = text.len().checked_sub(self.bytes_after + self.lines.len());
        let holds_lines = |&start: &usize| {
            text.get(start..)
                .is_some_and(|rest| rest.starts_with(&self.lines))
        };
        let mut starts = from_end.into_iter().chain([self.bytes_before]);
        let start = TextSize::try_from(starts.find(holds_lines)?).ok()?;
        Some(self.range_in_lines + start)
    }
}
