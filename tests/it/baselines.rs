//! `change-not-deployed` against git, in the editor and on the command line.

use tricep_tests::Editor;

const ZONE: &str = "//- infra/main.bicep
@onlyIfNotExists()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
  tags: { owner: 'web' }
}
";
const NAME: &str = "infra/main.bicep";

fn is_warned(editor: &mut Editor) -> bool {
    editor
        .diagnostics(NAME)
        .iter()
        .any(|it| it["code"] == "change-not-deployed")
}

const PASSED: &str = "//- prod.bicepparam
using 'main.bicep'
param owner = 'web'
param unrelated = 1
//- main.bicep
param owner string
param unrelated int
param stage string = 'test'
module dns 'dns.bicep' = { params: { tags: { owner: owner, stage: stage }, ttl: 60 } }
output number int = unrelated
//- dns.bicep
param tags object
param ttl int
@onlyIfNotExists()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
  tags: { ...tags, ttl: 'after ${ttl}', kind: 'public' }
}
";

fn warnings_after(name: &str, replacements: &[(&str, &str)]) -> Vec<String> {
    warnings_in(PASSED, name, replacements)
}

/// The place and the first words of each warning since `HEAD`, after these replacements in a file.
fn warnings_in(files: &str, name: &str, replacements: &[(&str, &str)]) -> Vec<String> {
    let project = crate::project(files);
    project.commit();
    for (old, new) in replacements {
        project.write(name, project.read(name).replace(old, new));
    }
    let output = project.run(&[
        "check",
        "--since",
        "HEAD",
        "--diagnostics-format",
        "concise",
    ]);
    let lines = output
        .stdout
        .lines()
        .filter(|it| it.contains("[change-not-deployed]"));
    let starts = lines.filter_map(|it| it.split(", but").next());
    starts
        .map(|it| it.replace(" warning[change-not-deployed]:", ""))
        .collect()
}

#[test]
fn an_edit_is_reported_once_in_the_file_that_passes_the_value() {
    assert_eq!(
        warnings_after("prod.bicepparam", &[("'web'", "'data'"), ("= 1", "= 2")]),
        ["prod.bicepparam:2:7: This changes `tags.owner`"]
    );
    assert_eq!(
        warnings_after("main.bicep", &[("60", "90")]),
        ["main.bicep:4:81: This changes `tags.ttl`"]
    );
    assert_eq!(
        warnings_after("main.bicep", &[("'test'", "'live'")]),
        ["main.bicep:4:44: This changes `tags.stage`"]
    );
    assert_eq!(
        warnings_after("dns.bicep", &[("public", "private")]).len(),
        1
    );
}

#[test]
fn an_edit_that_passes_the_same_values_is_not_reported() {
    assert_eq!(
        warnings_after("prod.bicepparam", &[("= 1", "= 2")]),
        [""; 0]
    );
    let renames = [
        ("param owner", "param team"),
        (": owner", ": team"),
        ("module dns", "module names"),
    ];
    assert_eq!(warnings_after("main.bicep", &renames), [""; 0]);
}

#[test]
fn the_editor_reports_a_value_of_a_parameter_file() {
    let project = crate::project(PASSED);
    project.commit();
    let mut editor = project.editor();
    editor.open("prod.bicepparam");
    editor.replace("prod.bicepparam", "'web'", "'data'");
    editor.wait_for(|message| message.to_string().contains("change-not-deployed"));
}

#[test]
fn check_compares_with_a_revision() {
    let project = crate::project(ZONE);
    project.commit();
    project.write(NAME, project.read(NAME).replace("web", "data"));
    project.commit();
    let warns = |arguments: &[&str]| {
        project
            .run(arguments)
            .stdout
            .contains("`tags.owner` was changed")
    };
    assert!(warns(&["check", "--since", "HEAD~1"]));
    assert!(!warns(&["check", "--since", "HEAD"]) && !warns(&["check"]));
    let output = project.run(&["check", "--since", "no-such-branch"]);
    assert!(
        output.status != 0 && output.stderr.contains("no-such-branch"),
        "{}",
        output.stderr
    );
}

#[test]
fn the_editor_follows_head() {
    let project = crate::project(ZONE);
    project.commit();
    project.write(NAME, project.read(NAME).replace("web", "data"));
    let mut editor = project.editor();
    assert!(is_warned(&mut editor));
    project.commit();
    assert!(!is_warned(&mut editor));
}

#[test]
fn without_git_the_baseline_is_the_text_as_opened() {
    let project = crate::project(&ZONE.replace("@onlyIfNotExists()", "// later"));
    let mut editor = project.editor();
    editor.replace(NAME, "web", "data");
    editor.replace(NAME, "// later", "@onlyIfNotExists()");
    assert!(is_warned(&mut editor));
    editor.replace(NAME, "data", "web");
    assert!(!is_warned(&mut editor));
}

const INCLUDING: &str = "//- prod.bicepparam
using 'main.bicep'
extends 'base.bicepparam'
//- base.bicepparam
using none
param owner = 'web'
//- bicepconfig.json
{ \"experimentalFeaturesEnabled\": { \"extendableParamFiles\": true } }
//- main.bicep
import { team } from 'names.bicep'
param owner string
@onlyIfNotExists()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
  tags: { owner: owner, team: team, cost: loadJsonContent('costs.json').zone }
}
//- names.bicep
@export()
var team = 'red'
//- costs.json
{ \"zone\": \"low\", \"other\": \"none\" }
";

#[test]
fn an_edit_in_a_loaded_imported_or_extended_file_is_reported_once() {
    for (name, old, expected) in [
        ("costs.json", "low", Some(("main.bicep:", "`tags.cost`"))),
        ("names.bicep", "red", Some(("main.bicep:", "`tags.team`"))),
        (
            "base.bicepparam",
            "web",
            Some(("prod.bicepparam:", "`tags.owner`")),
        ),
        ("costs.json", "none", None),
    ] {
        let warnings = warnings_in(INCLUDING, name, &[(old, "edited")]);
        assert_eq!(
            warnings.len(),
            expected.iter().len(),
            "{name}: {warnings:?}"
        );
        for (warning, (file, path)) in warnings.iter().zip(expected) {
            assert!(
                warning.starts_with(file) && warning.contains(path),
                "{warning}"
            );
        }
    }
}

#[test]
fn the_editor_reports_an_edit_in_a_loaded_file() {
    let project = crate::project(INCLUDING);
    project.commit();
    project.write(
        "costs.json",
        project.read("costs.json").replace("low", "high"),
    );
    let mut editor = project.editor();
    editor.open("main.bicep");
    editor.wait_for(|message| message.to_string().contains("This changes `tags.cost`"));
}

#[test]
fn line_endings_that_git_converts_are_no_edit() {
    let files = PASSED.replace("'web'", "'''\nweb\nshop'''") + "//- .gitattributes\n* text=auto\n";
    assert_eq!(
        warnings_in(&files, "prod.bicepparam", &[("\n", "\r\n")]),
        [""; 0]
    );
}
