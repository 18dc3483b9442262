//! JSON parameter files as environments.

use serde_json::{Value, json};
use tricep_tests::Project;

use super::{SHOP, active, choose, eventually, hints, request, start};
use crate::project;

pub(super) const TEST: &str = "parameters/main.test.json";

pub(super) fn write(project: &Project, name: &str, stage: &str, metadata: Value) {
    let text = json!({
        "$schema": tricep_analysis::arm::PARAMETERS_SCHEMA,
        "metadata": metadata,
        "parameters": { "stage": { "value": stage }, "teams": { "value": ["red"] } },
    });
    project.write(name, text.to_string());
}

#[test]
fn they_are_offered_by_their_names_and_never_chosen_unasked() {
    let project = project(SHOP);
    std::fs::remove_file(project.path(super::DEV)).unwrap();
    for name in [
        TEST,
        "main.parameters.json",
        "mainland.parameters.json",
        "store-params.json",
    ] {
        write(&project, name, "test", json!({}));
    }
    write(
        &project,
        "far/lab.json",
        "lab",
        json!({ "template": "../main.bicep" }),
    );
    let config = json!({ "tricep": { "environments": { "far/lab.json": {} } } });
    project.write("bicepconfig.json", config.to_string());
    let mut editor = start(&project, &["main.bicep"]);
    let found = request(&mut editor, "tricep/environments", "main.bicep", json!({})).unwrap();
    let paths = found["environments"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(paths.map(|it| &it["path"])),
        ["far/lab.json", "main.parameters.json", TEST, super::PROD]
    );
    assert_eq!(found["active"]["name"], "prod");
}

#[test]
fn a_chosen_one_gives_hints_findings_and_changes_in_its_modules() {
    let project = project(&SHOP.replace("store.bicep", "inner/store.bicep"));
    let store = "inner/store.bicep";
    write(&project, TEST, "test", json!({}));
    project.commit();
    let mut editor = start(&project, &["main.bicep", store]);
    choose(&mut editor, "main.bicep", Some(TEST));
    assert_eq!(active(&mut editor, store), "main.test");
    eventually(
        &mut editor,
        "2: = 'sttestred'\n6: = 'sttestred/default'",
        |it| hints(it, store),
    );

    write(&project, TEST, "Test", json!({}));
    editor.report_changed(&[TEST]);
    editor.await_codes(store, &["invalid-resource-name"]);
    write(&project, TEST, "lab", json!({}));
    editor.report_changed(&[TEST]);
    let summary = "2 resources, no findings, 3 changes since HEAD";
    eventually(&mut editor, summary, |it| {
        let view = request(it, "tricep/plan", store, json!({ "since": "HEAD" }));
        view.unwrap()["summary"].as_str().unwrap().to_owned()
    });
}

#[test]
fn the_command_line_plans_and_compares_them() {
    let project = project(SHOP);
    write(&project, TEST, "Test", json!({}));
    let output = project.run(&["plan", TEST]);
    assert!(output.stdout.contains("'stTestred'"), "{output:?}");
    assert!(
        output.stderr.contains("invalid-resource-name"),
        "{output:?}"
    );
    let output = project.run(&["plan", super::DEV, "--against", TEST]);
    assert!(
        output.stdout.contains("name: 'stTestred' => 'stdevred'"),
        "{output:?}"
    );
}

#[test]
fn one_whose_template_cannot_be_told_is_refused_with_advice() {
    let project = project(SHOP);
    write(&project, "values.json", "test", json!({}));
    let output = project.run(&["plan", "values.json"]);
    assert!(
        output.status == 2 && output.stderr.contains("pass this file with --parameters"),
        "{output:?}"
    );
}
