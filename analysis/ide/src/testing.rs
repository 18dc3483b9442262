//! Shows the results of editor features in tests.

use rowan::TextRange;

use tricep_analysis::edit::{TextEdit, apply};
use tricep_analysis::files::File;
use tricep_analysis::testing::Fixture;

/// Each line that `edits` change, as it is afterwards, behind its file's name.
pub(super) fn edited(fixture: &Fixture, edits: Vec<TextEdit>) -> String {
    let db = &fixture.db;
    let mut shown = String::new();
    for &file in &fixture.files {
        let (name, new) = (
            file.path(db).file_name().unwrap().display(),
            apply(db, file, &edits),
        );
        for (_, line) in file
            .text(db)
            .lines()
            .zip(new.lines())
            .filter(|(old, new)| old != new)
        {
            shown += &format!("{name}: {}\n", line.trim());
        }
    }
    shown
}

/// Each line that holds one of `places`, with those between marks.
pub(super) fn marked(
    fixture: &Fixture,
    places: impl IntoIterator<Item = (File, TextRange)>,
) -> String {
    let mark = |(file, range): (File, TextRange)| {
        TextEdit::replace(file, range, format!("«{}»", &file.text(&fixture.db)[range]))
    };
    edited(fixture, places.into_iter().map(mark).collect())
}
