//! A project, written as a `Fixture`, builds to well-formed output or not at all, and to the same once formatted.

#![no_main]

mod source_mutator;

use tricep_analysis::testing::Fixture;
use tricep_syntax::FormatOptions;
use tricep_tests::invariants::{assert_formatting_keeps_output, built};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let Fixture { mut db, files, .. } = Fixture::new(&text);
    for file in files.into_iter().take(3) {
        // A file may load its own text, and a new line break can take a diagnostic out of a directive's reach.
        if text.contains("load") || text.contains("#disable-next-line") {
            built(&db, file);
        } else {
            assert_formatting_keeps_output(
                &mut db,
                file,
                &FormatOptions {
                    width: 30,
                    ..FormatOptions::default()
                },
            );
        }
    }
});
