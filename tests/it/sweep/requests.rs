//! Every request, everywhere in half-typed code: nothing panics, and every range lies in its file.

use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::testing::Fixture;
use tricep_syntax::testing::{SAMPLE, damaged_sample};
use tricep_tests::invariants::{ask_about_file, ask_at};

use super::corpus;

#[test]
fn prefixes_and_damaged_text() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut fixture = Fixture::new("");
    for round in 0..160 {
        let prefix = SAMPLE[..SAMPLE.floor_char_boundary(random.usize(..SAMPLE.len()))].to_owned();
        let text = if round % 2 == 0 {
            prefix
        } else {
            damaged_sample(|limit| random.usize(..limit))
        };
        let file = fixture.edit(
            if round % 8 < 6 {
                "main.bicep"
            } else {
                "main.bicepparam"
            },
            &text,
        );
        ask_about_file(&fixture.db, file);
        let length = file.text(&fixture.db).len();
        for offset in std::iter::repeat_with(|| random.usize(..=length))
            .take(8)
            .chain([length])
        {
            ask_at(
                &fixture.db,
                file,
                file.text(&fixture.db).floor_char_boundary(offset),
            );
        }
    }
}

#[test]
fn a_type_of_nested_brackets_is_typed_key_by_key() {
    let mut fixture = Fixture::new("type grid = {\n  rows: [string[], [bool[]?]?]?\n}\n");
    type_out(&mut fixture.db, fixture.file);
}

#[test]
#[ignore = "needs a corpus"]
fn every_offset_and_prefix_of_a_corpus() {
    let (mut db, _, sample) = corpus();
    for file in sample {
        println!(
            "{}: {} bytes",
            file.path(&db).display(),
            file.text(&db).len()
        );
        offsets(file.text(&db)).for_each(|offset| ask_at(&db, file, offset));
        type_out(&mut db, file);
    }
}

/// Asks at the end of each prefix, the last of which is the whole text again.
fn type_out(db: &mut dyn Db, file: File) {
    let (path, text) = (file.path(db).to_owned(), file.text(db).to_owned());
    for length in offsets(&text) {
        File::edit(db, &path, text[..length].into());
        ask_about_file(db, file);
        ask_at(db, file, length);
    }
}

fn offsets(text: &str) -> impl Iterator<Item = usize> {
    text.char_indices()
        .map(|(offset, _)| offset)
        .chain([text.len()])
}
