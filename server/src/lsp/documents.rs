//! The editor's open buffers.

use std::path::PathBuf;

use ropey::Rope;
use rustc_hash::FxHashMap;
use tower_lsp::lsp_types::{Position, TextDocumentContentChangeEvent, Url};
use tricep_analysis::files::File;
use tricep_syntax::ColumnUnit;

pub(super) type Documents = FxHashMap<PathBuf, Document>;

#[derive(Clone)]
pub(super) struct Document {
    /// As the editor spells it.
    pub(super) uri: Url,
    pub(super) version: i32,
    pub(super) file: File,
    pub(super) text: Rope,
    /// The number of the last edit, counted over all documents.
    pub(super) edit: u64,
}

/// Positions past the end of a line or of the text mean that end, as the protocol says.
pub(super) fn apply(
    text: &mut Rope,
    change: &TextDocumentContentChangeEvent,
    encoding: ColumnUnit,
) {
    let Some(range) = change.range else {
        return *text = Rope::from_str(&change.text);
    };
    let (start, end) = (
        character(text, range.start, encoding),
        character(text, range.end, encoding),
    );
    text.remove(start.min(end)..start.max(end));
    text.insert(start.min(end), &change.text);
}

fn character(text: &Rope, position: Position, encoding: ColumnUnit) -> usize {
    let Some(line) = text.get_line(position.line as usize) else {
        return text.len_chars();
    };
    let column = position.character as usize;
    let column = match encoding {
        ColumnUnit::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
        ColumnUnit::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
    };
    let ending = line
        .chars_at(line.len_chars())
        .reversed()
        .take_while(|it| matches!(it, '\r' | '\n'))
        .count();
    text.line_to_char(position.line as usize) + column.min(line.len_chars() - ending)
}

#[cfg(test)]
mod tests {
    use tower_lsp::lsp_types::Range;

    use super::*;

    fn check(before: &str, encoding: ColumnUnit, start: (u32, u32), end: (u32, u32), after: &str) {
        let range = Range::new(Position::new(start.0, start.1), Position::new(end.0, end.1));
        let change = TextDocumentContentChangeEvent {
            range: Some(range),
            range_length: None,
            text: "_".to_owned(),
        };
        let mut text = Rope::from_str(before);
        apply(&mut text, &change, encoding);
        assert_eq!(text, after);
    }

    #[test]
    fn columns_count_units_of_the_encoding() {
        check("é😀ab", ColumnUnit::Utf16, (0, 3), (0, 4), "é😀_b");
        check("é😀ab", ColumnUnit::Utf8, (0, 6), (0, 7), "é😀_b");
        check("😀a", ColumnUnit::Utf16, (0, 1), (0, 1), "_😀a");
    }

    #[test]
    fn only_the_protocols_line_endings_count() {
        check(
            "a\u{2028}\u{c}b\rc\r\nd",
            ColumnUnit::Utf16,
            (1, 0),
            (2, 0),
            "a\u{2028}\u{c}b\r_d",
        );
    }

    #[test]
    fn positions_out_of_range_are_clamped() {
        check("ab\r\ncd", ColumnUnit::Utf16, (0, 99), (0, 99), "ab_\r\ncd");
        check("ab\ncd", ColumnUnit::Utf8, (99, 0), (1, 1), "ab\nc_");
    }
}
