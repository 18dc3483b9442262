//! A project, written as a `Fixture`, is checked and gets every editor request at two offsets.

#![no_main]

mod source_mutator;

use tricep_analysis::files::FileKind;
use tricep_analysis::testing::Fixture;
use tricep_tests::invariants::{ask_about_file, ask_at};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Fixture {
        db, file, cursors, ..
    } = Fixture::new(&String::from_utf8_lossy(bytes));
    if file.kind(&db) != FileKind::Json {
        ask_about_file(&db, file);
        let (text, sum) = (
            file.text(&db),
            bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>(),
        );
        for offset in [
            sum % (text.len() + 1),
            cursors.first().map_or(text.len(), |&cursor| cursor.into()),
        ] {
            ask_at(&db, file, text.floor_char_boundary(offset));
        }
    }
});
