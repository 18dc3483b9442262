//! Any text gives a lossless tree, and its offsets survive the way to positions and back.

#![no_main]

use tricep_syntax::testing::assert_lossless;
use tricep_syntax::{ColumnUnit, Language, LineIndex, TextSize};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    assert_lossless(&text, Language::Bicep);
    assert_lossless(&text, Language::Parameters);
    let (lines, middle) = (
        LineIndex::new(&text),
        text.floor_char_boundary(text.len() / 2),
    );
    if !text[..middle].ends_with('\r') {
        let offset = TextSize::new(middle as u32);
        for unit in [ColumnUnit::Utf8, ColumnUnit::Utf16] {
            assert_eq!(lines.offset(lines.position(offset, unit), unit), offset);
        }
    }
});
