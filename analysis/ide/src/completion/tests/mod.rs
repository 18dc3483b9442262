//! Tests of completion, and the helpers that they share.

mod addresses;
mod enums;
mod names;
mod snippets;
mod well_formed;

use expect_test::Expect;

use super::*;
use tricep_analysis::testing::Fixture;

const VAULT: &str = "resource vault 'Microsoft.KeyVault/vaults@2023-07-01'";

fn at<'db>(fixture: &'db Fixture, offset: TextSize, trigger: Option<char>) -> Completions<'db> {
    complete(
        &fixture.db,
        Request {
            file: fixture.file,
            offset,
            trigger,
            workspace: &|| fixture.files.clone(),
        },
    )
}

/// The labels in order, without those that nearly every list ends with.
fn labels(fixture: &str) -> String {
    labels_where(fixture, |item| item.rank != Rank::Unlikely)
}

fn labels_where(fixture: &str, accept: impl Fn(&Item<'_>) -> bool) -> String {
    let fixture = Fixture::new(fixture);
    let items = at(&fixture, fixture.cursor(), None).items;
    items
        .iter()
        .filter(|item| accept(item))
        .map(|item| item.label.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

fn check(fixture: &str, expected: Expect) {
    expected.assert_eq(&labels(fixture));
}

/// The lines that change when the item is accepted in an editor without snippets.
fn check_applied(fixture: &str, label: &str, expected: Expect) {
    let fixture = Fixture::new(fixture);
    let completions = at(&fixture, fixture.cursor(), None);
    let item = completions
        .items
        .iter()
        .find(|item| item.label == label)
        .expect("the item is offered");
    let (before, after) = (
        fixture.file.text(&fixture.db),
        applied(&fixture, &completions, item),
    );
    let changed: Vec<&str> = after
        .lines()
        .filter(|line| !before.lines().any(|it| it == *line))
        .collect();
    expected.assert_eq(&changed.join("\n"));
}

fn applied(fixture: &Fixture, completions: &Completions<'_>, item: &Item<'_>) -> String {
    let mut text = fixture.file.text(&fixture.db).to_owned();
    let range = item.range.unwrap_or(completions.range);
    let inserted = match &item.insert {
        Insert::Label => item.label.to_string(),
        Insert::Text(text) => text.clone(),
        Insert::Snippet(it) => it.plain(
            tricep_analysis::edit::indentation_at(&fixture.db, fixture.file, range.start()),
            "  ",
            "\n",
        ),
    };
    text.replace_range(std::ops::Range::<usize>::from(range), &inserted);
    if let Some(import) = &item.extra_edit {
        text.replace_range(std::ops::Range::<usize>::from(import.range), &import.text);
    }
    text
}

fn documentation(fixture: &str, label: &str) -> String {
    let fixture = Fixture::new(fixture);
    let item = at(&fixture, fixture.cursor(), None)
        .items
        .into_iter()
        .find(|item| item.label == label);
    item.and_then(|item| item.documentation(&fixture.db, fixture.file))
        .expect("the item is offered and documented")
}
