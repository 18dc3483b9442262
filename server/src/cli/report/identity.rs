//! What tells a diagnostic from others after its lines have moved, for baselines and for SARIF's fingerprints.
//!
//! The message is no part of it, since that can hold a line number or an age in days, and changes between versions.

use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{decl_at, line_index};
use tricep_syntax::TextRange;

use super::excerpt::without_secrets;

/// The characters of the marked text that count.
const MAX_TEXT: usize = 80;

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Identity {
    /// The name of the declaration around it, which may be empty.
    pub(super) declaration: String,
    /// The start of the text that it marks, without white space or secrets.
    pub(super) text: String,
}

impl Identity {
    pub(super) fn of(db: &dyn Db, file: File, range: TextRange) -> Identity {
        // What concerns the whole file has an empty range at its start, whatever is declared there.
        let decl = decl_at(db, file, range.start()).filter(|_| range != TextRange::default());
        let lines = line_index(db, file);
        let first_line = lines.line_range(lines.line(range.start()));
        let text = without_secrets(db, file, range.intersect(first_line).unwrap_or(range));
        Identity {
            declaration: decl.map(|it| it.name(db).to_string()).unwrap_or_default(),
            text: text
                .chars()
                .filter(|it| !it.is_whitespace())
                .take(MAX_TEXT)
                .collect(),
        }
    }
}
