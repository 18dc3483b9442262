//! What tells a diagnostic from others after its lines have moved, for baselines and for SARIF's fingerprints.
//!
//! The message is no part of it, since that can hold a line number or an age in days, and changes between versions.

use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::decl_at;
use tricep_syntax::{TextRange, TextSize};

use super::excerpt::without_secrets;

/// The characters of the marked text that count.
const MAX_TEXT: usize = 80;
/// The bytes that are searched for those.
const MAX_READ: usize = 2000;

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Identity {
    /// The name of the declaration around it, which may be empty.
    pub(super) declaration: String,
    /// The start of the text that it marks, without secrets, and without the white space and commas that formatting changes.
    pub(super) text: String,
}

impl Identity {
    pub(super) fn of(db: &dyn Db, file: File, range: TextRange) -> Identity {
        // What concerns the whole file has an empty range at its start, whatever is declared there.
        let decl = decl_at(db, file, range.start()).filter(|_| range != TextRange::default());
        let marked = &file.text(db)[range];
        let length = TextSize::of(&marked[..marked.floor_char_boundary(MAX_READ)]);
        let text = without_secrets(db, file, TextRange::at(range.start(), length));
        // What is in an object is edited for other reasons.
        let mut braces = text.match_indices('{').map(|(offset, _)| offset);
        let object = braces.find(|&offset| !text[..offset].ends_with('$'));
        let text = &text[..object.unwrap_or(text.len())];
        Identity {
            declaration: decl.map(|it| it.name(db).to_string()).unwrap_or_default(),
            text: text
                .chars()
                .filter(|it| !it.is_whitespace() && *it != ',')
                .take(MAX_TEXT)
                .collect(),
        }
    }
}
