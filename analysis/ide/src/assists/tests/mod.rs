//! The harness of the actions' tests, and the tests that concern them all.

mod properties;

use std::path::PathBuf;

use rowan::TextRange;

use super::{Assist, Kind, Request, Resolve, assists};
use crate::assists::trial::Trial;
use tricep_analysis::db::Db;
use tricep_analysis::edit::{TextEdit, apply};
use tricep_analysis::files::File;
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::Severity;

/// The action whose title starts with `title` must turn `before` into `after`, which holds the files that change.
/// So it must with CRLF, with CR and with tabs, and it may add no error.
pub(super) fn check(title: &str, before: &str, after: &str) {
    let is_alone = |layout: &str| before.contains(layout) && !after.contains(".json\n");
    let crlf = (is_alone("\n") && !after.contains("'''")).then_some(("\n", "\r\n"));
    let cr = crlf
        .filter(|_| ![before, after].concat().contains("//- "))
        .map(|_| ("\n", "\r"));
    let tabs = is_alone("\n  ").then_some(("  ", "\t"));
    for (from, to) in [Some(("\n", "\n")), crlf, cr, tabs].into_iter().flatten() {
        let fixture = Fixture::new(&before.replace(from, to));
        let edits = chosen(&fixture, title)
            .unwrap_or_else(|reason| panic!("`{title}` was refused: {reason}"));
        assert_eq!(
            changed_files(&fixture, &edits),
            after.replace(from, to),
            "for `{title}` in:\n{before}"
        );
        assert_eq!(
            new_error(&fixture, &edits),
            None,
            "for `{title}` in:\n{before}"
        );
    }
}

pub(super) fn check_absent(title: &str, before: &str) {
    let fixture = Fixture::new(before);
    let offered = offered(&fixture, selection(&fixture), Resolve::None);
    assert!(
        !offered.iter().any(|it| it.title.starts_with(title)),
        "`{title}` is offered in:\n{before}"
    );
}

/// The action is offered and adds no error. Returns the files that it changes.
pub(super) fn check_applies(title: &str, before: &str) -> String {
    let fixture = Fixture::new(before);
    let edits = chosen(&fixture, title)
        .unwrap_or_else(|reason| panic!("`{title}` was refused: {reason}\n{before}"));
    assert_eq!(new_error(&fixture, &edits), None, "in:\n{before}");
    changed_files(&fixture, &edits)
}

/// The action is listed, and says when it is chosen why it cannot be done.
pub(super) fn check_refused(title: &str, before: &str) {
    assert!(
        chosen(&Fixture::new(before), title).is_err(),
        "`{title}` is not refused in:\n{before}"
    );
}

#[test]
fn each_action_does_what_its_example_shows() {
    for entry in std::fs::read_dir("src/assists/actions").unwrap() {
        let path = entry.unwrap().path();
        if !path.is_file() || path.ends_with("mod.rs") {
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        let lines = source.lines().map_while(|line| line.strip_prefix("//!"));
        let header: String = lines
            .map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(line)))
            .collect();
        let parts: Vec<&str> = header
            .split("```")
            .map(|part| part.strip_prefix("bicep\n").unwrap_or(part))
            .collect();
        let [_, before, title, after, _] = parts[..] else {
            panic!("{} has no example", path.display())
        };
        check(title.trim(), before, after);
    }
}

#[test]
fn only_the_chosen_action_is_computed_and_a_cheap_list_tries_none() {
    let fixture =
        Fixture::new("@allowed(['a'])\nparam $0size string\noutput chosen string = size\n");
    let computed = |resolve: Resolve<'_>| -> Vec<String> {
        let all = offered(&fixture, selection(&fixture), resolve).into_iter();
        all.filter(|it| it.edits.is_some())
            .map(|it| it.title)
            .collect()
    };
    assert_eq!(computed(Resolve::None), [""; 0]);
    assert_eq!(computed(Resolve::One("Add `@secure`")), ["Add `@secure`"]);
    let is_tried = |title: &String| title.contains("`@recommended`");
    assert!(
        computed(Resolve::All).iter().any(is_tried)
            && !computed(Resolve::Cheap).iter().any(is_tried)
    );
}

fn offered<'db>(fixture: &'db Fixture, range: TextRange, resolve: Resolve<'_>) -> Vec<Assist<'db>> {
    let request = Request {
        file: fixture.file,
        range,
        wants: &|_: Kind| true,
        resolve,
        can_create_files: true,
        uses_plan: true,
        roots: &[PathBuf::from("/project")],
        workspace: &|| fixture.files.clone(),
    };
    assists(&fixture.db, &request)
}

fn selection(fixture: &Fixture) -> TextRange {
    TextRange::new(fixture.cursor(), fixture.cursors[fixture.cursors.len() - 1])
}

/// Lists and then resolves, as an editor does.
fn chosen(fixture: &Fixture, title: &str) -> Result<Vec<TextEdit>, String> {
    let titles: Vec<String> = offered(fixture, selection(fixture), Resolve::None)
        .into_iter()
        .map(|it| it.title)
        .collect();
    let Some(title) = titles.iter().find(|it| it.starts_with(title)) else {
        panic!(
            "`{title}` is not among {titles:#?} in:\n{}",
            fixture.file.text(&fixture.db)
        )
    };
    offered(fixture, selection(fixture), Resolve::One(title))
        .into_iter()
        .find_map(|it| it.edits)
        .unwrap()
}

/// As a fixture, in which the current file has no name.
fn changed_files(fixture: &Fixture, edits: &[TextEdit]) -> String {
    let db: &dyn Db = &fixture.db;
    let mut files: Vec<File> = edits.iter().map(|edit| edit.file).collect();
    files.sort_by_key(|file| (*file != fixture.file, file.path(db)));
    files.dedup();
    let ending = tricep_analysis::edit::line_ending(db, fixture.file);
    let name = |file: File| {
        format!(
            "//- {}{ending}",
            file.path(db).strip_prefix("/project").unwrap().display()
        )
    };
    files
        .into_iter()
        .map(|it| if it == fixture.file { String::new() } else { name(it) } + &apply(db, it, edits))
        .collect()
}

fn new_error(fixture: &Fixture, edits: &[TextEdit]) -> Option<String> {
    Trial::new(&fixture.db).new_problem(&[fixture.file], edits, Severity::Error)
}

#[test]
fn a_new_name_is_neither_reserved_nor_that_of_a_function_in_use() {
    check_applies("Extract a variable", "output o object = { copy: $0'x'$0 }");
    check_applies(
        "Extract a variable",
        "var keys = listKeys('a', '2024-01-01')\noutput o object = { listKeys: $0'x'$0 }",
    );
}

#[test]
fn a_symbol_is_not_offered_where_a_loop_hides_it() {
    let source = |item: &str| {
        format!(
        "param all array
resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {{ name: 'v' }}
output uris array = [for {item} in all: $0reference(resourceId('Microsoft.KeyVault/vaults', 'v'), '2023-07-01').vaultUri]"
    )
    };
    check_applies("Use the symbol", &source("it"));
    check_absent("Use the symbol", &source("vault"));
}

#[test]
fn a_parameter_file_gets_no_action_that_it_cannot_take() {
    check_absent(
        "Extract a parameter",
        "//- main.bicepparam\nusing none\nvar a = $0'x'$0",
    );
    check_absent(
        "Add the required parameters",
        r#"//- main.bicepparam
using $0'main.json'
//- main.json
{ "$schema": "deploymentTemplate.json#", "parameters": { "my-size": { "type": "int" } }, "resources": [] }"#,
    );
}
