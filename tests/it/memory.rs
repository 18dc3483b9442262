//! Work on many files goes on in new databases, so that memory levels off. Nothing that the user sees may differ.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tricep_tests::{Editor, Output, Project, error_codes, pulling};

use crate::project;

const MODULE: &str = "param name string\noutput text string = name\n";
const RENAMED: &str = "param title string\noutput text string = title\n";
const KEPT: &str = "@onlyIfNotExists()
resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'identity'
  location: 'global'
  tags: { owner: 'before' }
}
";

/// `count` callers in `apps`, with a parameter file each. What they use lies outside that folder.
fn callers(count: usize) -> Project {
    let project = project("//- shared/base.bicepparam\nparam size = 1\n");
    project.write("shared/module.bicep", MODULE);
    project.write("shared/untidy.bicep", "param   unused int = 1\n");
    project.write("shared/note.txt", "note");
    for index in 0..count {
        let template = format!(
            "param size int
param   unused{index} int = size
module first '../shared/module.bicep' = {{ params: {{ name: loadTextContent('../shared/note.txt') }} }}
module second '../shared/untidy.bicep' = {{}}
"
        );
        project.write(&format!("apps/{index}.bicep"), template);
        let parameters = format!("using '{index}.bicep'\nextends '../shared/base.bicepparam'\n");
        project.write(&format!("apps/{index}.bicepparam"), parameters);
    }
    project
}

/// The program with a budget that every few files spend.
fn frugal(project: &Project) -> Command {
    let mut command = project.command();
    command.env("TRICEP_TEST_BUDGET", "1");
    command
}

fn same_output(project: &Project, arguments: &[&str]) -> Output {
    let usual = project.run(arguments);
    let renewed = Output::of(frugal(project).args(arguments));
    assert_eq!(
        (renewed.status, &renewed.stdout, &renewed.stderr),
        (usual.status, &usual.stdout, &usual.stderr)
    );
    renewed
}

#[test]
fn commands_print_the_same_whatever_the_budget() {
    let project = callers(12);
    let checked = same_output(&project, &["check", "apps"]);
    assert!(checked.stdout.contains("unused11"), "{checked:?}");
    let formatted = same_output(&project, &["format", "--check"]);
    assert_eq!(formatted.stdout.lines().count(), 13, "{formatted:?}");
    let planned = same_output(&project, &["plan", "apps"]);
    assert!(planned.stdout.contains("11.bicepparam"), "{planned:?}");
    same_output(&project, &["build", "apps"]);
    assert!(project.read("apps/11.json").contains("unused11"));
}

#[test]
fn the_modules_of_many_files_are_checked_as_those_of_a_few() {
    let project = callers(101);
    let output = same_output(&project, &["check", "apps", "--diagnostics-format=concise"]);
    assert_eq!(output.stdout.matches("untidy.bicep").count(), 1);
    assert!(!output.stdout.contains("base.bicepparam"), "{output:?}");
    assert!(output.stderr.contains("Checked 204 files"), "{output:?}");
}

#[test]
fn settings_and_earlier_versions_outlast_a_renewal() {
    let project = callers(12);
    project.write("shared/kept.bicep", KEPT);
    project.commit();
    project.write("shared/kept.bicep", KEPT.replace("before", "after"));
    let rules =
        r#"{ "analyzers": { "core": { "rules": { "no-unused-params": { "level": "off" } } } } }"#;
    project.write("other.json", rules);
    let output = same_output(&project, &["check", "--since=HEAD", "--config=other.json"]);
    assert!(output.stdout.contains("change-not-deployed"), "{output:?}");
    assert!(!output.stdout.contains("no-unused-params"), "{output:?}");
}

#[test]
fn standard_input_outlasts_a_renewal() {
    let project = callers(1);
    let mut text = "var piped = 1\n".to_owned();
    for index in 0..20 {
        project.write(&format!("modules/{index}.bicep"), "");
        text += &format!("module call{index} 'modules/{index}.bicep' = {{}}\n");
    }
    project.write("input.txt", text);
    let mut command = frugal(&project);
    command.args(["check", "-", "--stdin-filename=piped.bicep"]);
    let output = Output::of(command.stdin(fs::File::open(project.path("input.txt")).unwrap()));
    assert!(output.stdout.contains("var piped"), "{output:?}");
}

fn editor<'a>(project: &'a Project, mut command: Command, capabilities: Value) -> Editor<'a> {
    let options = json!({ "diagnostics": { "scope": "workspace" } });
    let params = json!({ "capabilities": capabilities, "initializationOptions": options });
    project.editor_from(&mut command, params)
}

#[test]
fn closed_files_follow_edits_and_the_disk() {
    let project = callers(6);
    let mut editor = editor(&project, frugal(&project), json!({}));
    let expect = |editor: &mut Editor, codes: &[&str]| {
        (0..6).for_each(|index| editor.expect_errors(&format!("apps/{index}.bicep"), codes));
    };
    expect(&mut editor, &[]);
    editor.open_with("shared/module.bicep", RENAMED);
    expect(&mut editor, &["BCP035", "BCP037"]);
    editor.close("shared/module.bicep");
    expect(&mut editor, &[]);
    fs::remove_file(project.path("shared/note.txt")).unwrap();
    editor.report_changed(&["shared/note.txt"]);
    expect(&mut editor, &["BCP091"]);
    project.write("shared/note.txt", "back");
    editor.report_changed(&["shared/note.txt"]);
    expect(&mut editor, &[]);
    let rules =
        r#"{ "analyzers": { "core": { "rules": { "no-unused-params": { "level": "error" } } } } }"#;
    project.write("apps/bicepconfig.json", rules);
    editor.report_changed(&["apps/bicepconfig.json"]);
    expect(&mut editor, &["no-unused-params"]);
}

#[test]
fn a_change_that_the_server_has_read_for_an_open_file_reaches_the_closed_ones() {
    let project = callers(1);
    let mut editor = editor(&project, frugal(&project), json!({}));
    editor.expect_errors("apps/0.bicep", &[]);
    fs::remove_file(project.path("shared/note.txt")).unwrap();
    editor.open_with(
        "new.bicep",
        "output note string = loadTextContent('shared/note.txt')",
    );
    editor.expect_errors("apps/0.bicep", &["BCP091"]);
}

#[test]
fn a_pull_gives_the_same_reports_whatever_the_budget() {
    let project = callers(6);
    let pulling = pulling(json!({}));
    let pull = |editor: &mut Editor, previous: Vec<Value>| {
        let params = json!({ "previousResultIds": previous });
        let items = editor.request("workspace/diagnostic", params)["items"].take();
        items.as_array().unwrap().clone()
    };
    let mut usual = editor(&project, project.command(), pulling.clone());
    let mut editor = editor(&project, frugal(&project), pulling);
    let first = pull(&mut editor, Vec::new());
    assert_eq!(first, pull(&mut usual, Vec::new()));
    assert_eq!(first, pull(&mut editor, Vec::new()), "the kept reports");

    editor.open_with("apps/3.bicep", "param size string\n");
    let known = |it: &Value| json!({ "uri": it["uri"], "value": it["resultId"] });
    let news = pull(&mut editor, first.iter().map(known).collect());
    assert_eq!(news.len(), 1, "{news:?}");
    assert_eq!(news[0]["uri"], project.uri("apps/3.bicepparam"));
    assert_eq!(error_codes(&news[0]["items"]).len(), 1, "{news:?}");
}
