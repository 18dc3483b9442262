//! Formatting keeps code and comments, and is idempotent. The input's length chooses the width.

#![no_main]

use tricep_syntax::testing::assert_formats_faithfully;
use tricep_syntax::{FormatOptions, Language};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let language = if text.starts_with("using") {
        Language::Parameters
    } else {
        Language::Bicep
    };
    let options = FormatOptions {
        width: [120, 40, 10][bytes.len() % 3],
        ..FormatOptions::default()
    };
    assert_formats_faithfully(&text, language, &options);
});
