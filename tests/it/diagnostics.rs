//! How diagnostics reach the editor: pushed or pulled, for any kind of document, and after changes elsewhere.

use std::fs;

use serde_json::{Value, json};
use tricep_tests::{Editor, error_codes, pulling};

use crate::project;

const UNDEFINED: &str = "output a int = missing\n";
const CALLER_AND_MODULE: &str = "
module m 'modules/m.bicep' = {}
output size int = m.outputs.size
//- modules/m.bicep
output size int = 1
";
/// The caller's error once the module has no output `size`.
const NO_OUTPUT: &str = "BCP053";

fn pull(editor: &mut Editor, name: &str, previous: &Value) -> Value {
    let mut params = editor.document(name);
    params["previousResultId"] = previous.clone();
    editor.request("textDocument/diagnostic", params)
}

#[test]
fn pushed_diagnostics_follow_each_version_and_end_with_the_document() {
    let project = project(UNDEFINED);
    let mut editor = project.editor();
    assert_eq!(editor.capabilities.get("diagnosticProvider"), None);
    editor.expect_errors("main.bicep", &["BCP057"]);
    editor.replace("main.bicep", "missing", "absent");
    assert!(
        editor.diagnostics("main.bicep")[0]["message"]
            .as_str()
            .unwrap()
            .contains("absent")
    );
    editor.close("main.bicep");
    assert_eq!(editor.diagnostics("main.bicep"), [] as [Value; 0]);
}

#[test]
fn columns_are_in_the_agreed_encoding_and_count_a_byte_order_mark() {
    let project = project("");
    for (encoding, column) in [("utf-8", 30), ("utf-16", 25)] {
        let capabilities = json!({ "general": { "positionEncodings": [encoding] } });
        let mut editor = project.editor_with(json!({ "capabilities": capabilities }));
        editor.open_with("main.bicep", "\u{feff}output a int = /* é😀 */ missing");
        assert_eq!(
            editor.diagnostics("main.bicep")[0]["range"]["start"]["character"],
            column + 1,
            "{encoding}"
        );
    }
}

#[test]
fn a_client_that_cannot_be_told_to_pull_again_is_pushed_to() {
    let project = project(CALLER_AND_MODULE);
    let capabilities = json!({ "textDocument": { "diagnostic": {} } });
    let mut editor = project.editor_with(json!({ "capabilities": capabilities }));
    assert_eq!(editor.capabilities["diagnosticProvider"], Value::Null);
    editor.open("main.bicep");
    editor.expect_errors("main.bicep", &[]);
    editor.open("modules/m.bicep");
    editor.replace("modules/m.bicep", "size", "length");
    editor.expect_errors("main.bicep", &[NO_OUTPUT]);
    editor.replace("modules/m.bicep", "length", "size");
    editor.expect_errors("main.bicep", &[]);
}

#[test]
fn views_are_refreshed_when_a_loaded_file_changes() {
    let project = project("output text string = loadTextContent('note.txt')\n//- note.txt\nold");
    let capabilities = json!({ "experimental": { "tricepRefreshViews": true } });
    let mut editor = project.editor_with(json!({ "capabilities": capabilities }));
    editor.open("main.bicep");
    let document = editor.document("main.bicep");
    editor.request("tricep/template", document.clone());
    project.write("note.txt", "newer");
    editor.report_changed(&["note.txt"]);
    editor.expect("tricep/refreshViews");
    let template = editor.request("tricep/template", document);
    assert!(template["text"].as_str().unwrap().contains("newer"));
}

#[test]
fn a_pulling_client_is_told_to_refresh_and_is_pushed_nothing() {
    let project = project(CALLER_AND_MODULE);
    let mut editor = project.editor_with(json!({ "capabilities": pulling(json!({})) }));
    editor.open("main.bicep");
    editor.open("modules/m.bicep");
    let first = pull(&mut editor, "main.bicep", &Value::Null);
    assert_eq!(error_codes(&first["items"]), [] as [&str; 0]);
    assert_eq!(
        pull(&mut editor, "main.bicep", &first["resultId"])["kind"],
        "unchanged"
    );
    editor.replace("modules/m.bicep", "size", "length");
    editor.expect("workspace/diagnostic/refresh");
    assert_eq!(
        error_codes(&pull(&mut editor, "main.bicep", &first["resultId"])["items"]),
        [NO_OUTPUT]
    );
    editor.close("main.bicep");
    editor.request("shutdown", Value::Null);
    assert!(
        editor
            .unread
            .iter()
            .all(|message| message["method"] != "textDocument/publishDiagnostics")
    );
}

#[test]
fn an_unsaved_edit_updates_open_callers_until_it_is_abandoned() {
    let project = project(CALLER_AND_MODULE);
    let mut editor = project.editor();
    editor.expect_errors("main.bicep", &[]);
    editor.open("modules/m.bicep");
    editor.replace("modules/m.bicep", "size", "length");
    editor.expect_errors("main.bicep", &[NO_OUTPUT]);
    editor.close("modules/m.bicep");
    editor.expect_errors("main.bicep", &[]);
}

#[test]
fn watched_files_and_folders_are_read_again() {
    let project = project(CALLER_AND_MODULE);
    let capabilities =
        json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    let mut editor = project.editor_with(json!({ "capabilities": capabilities }));
    assert_eq!(
        editor.expect("client/registerCapability")["registrations"][0]["method"],
        "workspace/didChangeWatchedFiles"
    );
    editor.open("main.bicep");
    editor.expect_errors("main.bicep", &[]);
    project.write("modules/m.bicep", "output length int = 1");
    editor.report_changed(&["modules/m.bicep"]);
    editor.expect_errors("main.bicep", &[NO_OUTPUT]);
    fs::remove_dir_all(project.path("modules")).unwrap();
    editor.report_changed(&["modules"]);
    while !error_codes(&editor.diagnostics("main.bicep").into()).contains(&"BCP091".to_owned()) {}
    project.write("modules/m.bicep", "output size int = 1");
    editor.report_changed(&["modules"]);
    editor.expect_errors("main.bicep", &[]);
}

#[test]
fn without_a_watcher_changes_on_disk_are_found_after_the_next_activity() {
    let project = project(CALLER_AND_MODULE);
    let mut editor = project.editor();
    editor.expect_errors("main.bicep", &[]);
    project.write("modules/m.bicep", "output length int = 100");
    editor.splice("main.bicep", 0..0, "\n");
    editor.expect_errors("main.bicep", &[NO_OUTPUT]);
}

#[test]
fn the_disk_does_not_replace_an_open_buffer() {
    let project = project("output a int = 1");
    let mut editor = project.editor();
    project.write("main.bicep", UNDEFINED);
    editor.report_changed(&["main.bicep"]);
    let params = editor.document("main.bicep");
    assert_eq!(
        editor.request("tricep/test/text", params),
        "output a int = 1"
    );
}

#[test]
fn any_uri_is_checked_and_echoed_as_the_client_spelt_it() {
    let project = project("");
    let mut editor = project.editor();
    let escaped = format!("{}/%6Dy%20100%25%2Bx.BICEP", project.uri(""));
    for uri in [
        "untitled:Untitled-1",
        "git:/repository/main.bicep?%7B%22ref%22%3A%22HEAD%22%7D",
        "file:///c%3A/My%20Files/main.bicep",
        "file:///D:/main.bicep",
        "file://server/share/main.bicep",
        &escaped,
    ] {
        editor.open_with(uri, UNDEFINED);
        editor.expect_errors(uri, &["BCP057"]);
    }
}

#[test]
fn modules_are_found_from_a_folder_with_an_odd_name() {
    let project = project("");
    project.write(
        "50% é #1/main.bicep",
        "module m 'm 2.bicep' = {}\noutput a int = m.outputs.size",
    );
    project.write("50% é #1/m 2.bicep", "output length int = 1");
    let mut editor = project.editor_with(json!({}));
    editor.open("50% é #1/main.bicep");
    editor.expect_errors("50% é #1/main.bicep", &[NO_OUTPUT]);
}

#[test]
fn the_extension_decides_the_language() {
    let project = project("//- a.bicepparam\nusing none\nparam size = 1\n");
    // The editor calls every document `bicep`.
    assert_eq!(
        error_codes(&project.editor().diagnostics("a.bicepparam").into()),
        [] as [&str; 0]
    );
}

#[test]
fn closed_files_are_pushed_while_the_scope_is_the_workspace() {
    let project = project("");
    project.write("closed.bicep", UNDEFINED);
    let mut editor = project.editor();
    let scope =
        |scope: &str| json!({ "settings": { "tricep": { "diagnostics": { "scope": scope } } } });
    editor.notify("workspace/didChangeConfiguration", scope("workspace"));
    editor.expect_errors("closed.bicep", &["BCP057"]);
    editor.notify("workspace/didChangeConfiguration", scope("openFiles"));
    editor.expect_errors("closed.bicep", &[]);
}

#[test]
fn settings_are_asked_for_where_the_client_offers_them() {
    let project = project(UNDEFINED);
    let mut editor =
        project.editor_with(json!({ "capabilities": { "workspace": { "configuration": true } } }));
    editor.answers_requests = false;
    let question = editor.wait_for(|message| message["method"] == "workspace/configuration");
    assert_eq!(question["params"]["items"][0]["section"], "tricep");
    editor.send(
        json!({ "id": question["id"], "result": [{ "diagnostics": { "scope": "workspace" } }] }),
    );
    editor.expect_errors("main.bicep", &["BCP057"]);
}

#[test]
fn a_repeated_workspace_pull_waits_for_news() {
    let project = project(UNDEFINED);
    let options = json!({ "diagnostics": { "scope": "workspace" } });
    let mut editor = project.editor_with(
        json!({ "capabilities": pulling(json!({})), "initializationOptions": options }),
    );
    assert_eq!(
        editor.capabilities["diagnosticProvider"]["workspaceDiagnostics"],
        true
    );
    let first = editor.request("workspace/diagnostic", json!({ "previousResultIds": [] }))["items"]
        [0]
    .take();
    assert_eq!(error_codes(&first["items"]), ["BCP057"]);
    let previous = json!([{ "uri": first["uri"], "value": first["resultId"] }]);
    let id = editor.begin(
        "workspace/diagnostic",
        json!({ "previousResultIds": previous }),
    );
    fs::remove_file(project.path("main.bicep")).unwrap();
    editor.report_changed(&["main.bicep"]);
    let second = editor.answer(id).unwrap()["items"][0].take();
    assert_eq!(
        (&second["uri"], &second["items"]),
        (&first["uri"], &json!([]))
    );
}

#[test]
fn a_pull_that_the_server_gives_up_says_whether_to_ask_again() {
    let project = project("");
    let mut editor = project.editor_with(json!({ "capabilities": pulling(json!({})) }));
    let given_up =
        |error: Value| (error["code"] == -32802).then(|| error["data"]["retriggerRequest"].clone());
    editor.open_with("main.bicep", "// 0");
    // Every worker is busy, so the pull cannot finish before the edit.
    let document = editor.document("main.bicep");
    for _ in 0..16 {
        editor.begin("tricep/test/hang", document.clone());
        editor.expect("window/logMessage");
    }
    let outdated = editor.begin("textDocument/diagnostic", document);
    editor.replace("main.bicep", "0", "1");
    assert_eq!(
        given_up(editor.answer(outdated).unwrap_err()),
        Some(json!(true))
    );

    let previous = json!([{ "uri": project.uri("main.bicep"), "value": "0" }]);
    let waiting = editor.begin(
        "workspace/diagnostic",
        json!({ "previousResultIds": previous }),
    );
    editor.request("shutdown", Value::Null);
    assert_eq!(
        given_up(editor.answer(waiting).unwrap_err()),
        Some(json!(false))
    );
}

#[test]
fn our_spelling_of_a_uri_is_strict_and_is_cleared_when_the_editor_uses_another() {
    let project = project("");
    project.write("[a]+^.bicep", UNDEFINED);
    let mut editor = project
        .editor_with(json!({ "initializationOptions": { "diagnostics.scope": "workspace" } }));
    let [ours, own] =
        ["%5Ba%5D+%5E", "%5Ba%5D%2B%5E"].map(|name| format!("{}/{name}.bicep", project.uri("")));
    editor.expect_errors(&ours, &["BCP057"]);
    editor.open_with(&own, UNDEFINED);
    editor.expect_errors(&own, &["BCP057"]);
    editor.expect_errors(&ours, &[]);
}

#[test]
fn after_random_changes_the_server_agrees_with_a_fresh_one() {
    let names = ["a.bicep", "b.bicep", "deep/c.bicep", "bicepconfig.json"];
    let lines = [
        "module b 'b.bicep' = { params: { size: 1 } }\n",
        "module c 'deep/c.bicep' = {}\n",
        "module a '../a.bicep' = {}\n",
        "import { shared } from 'b.bicep'\n",
        "@export()\nvar shared = 1\n",
        "param size int\n",
        "output size int = b.outputs.size\n",
        "output size string = 'text'\n",
        "var text = loadTextContent('deep/c.bicep')\n",
        "var broken = (\n",
    ];
    let configurations = [
        "{}",
        "{",
        r#"{ "analyzers": { "core": { "enabled": false } } }"#,
    ];
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let project = project("");
        let mut editor = project.editor_with(json!({ "capabilities": pulling(json!({})) }));
        let mut open = std::collections::BTreeSet::new();
        for step in 1..=60 {
            let name = names[random.usize(..names.len())];
            let text: String = match name.ends_with(".json") {
                true => configurations[random.usize(..configurations.len())].to_owned(),
                false => lines
                    .into_iter()
                    .filter(|_| random.usize(..3) == 0)
                    .collect(),
            };
            match random.usize(..6) {
                0 | 1 if open.insert(name) => editor.open_with(name, &text),
                0 | 1 => {
                    let length = editor.text(name).len();
                    editor.splice(name, 0..length, &text);
                }
                2 if open.remove(name) => editor.close(name),
                3 => _ = fs::remove_file(project.path(name)),
                4 => {
                    let (old, new) = [
                        (name, names[random.usize(..3)]),
                        ("deep", "away"),
                        ("away", "deep"),
                    ][random.usize(..3)];
                    _ = fs::rename(project.path(old), project.path(new));
                    let moved = json!({ "oldUri": project.uri(old), "newUri": project.uri(new) });
                    editor.notify("workspace/didRenameFiles", json!({ "files": [moved] }));
                }
                _ => project.write(name, text),
            }
            editor.report_changed(&[name]);
            if step % 10 == 0 {
                let mut fresh = project.editor_with(json!({ "capabilities": pulling(json!({})) }));
                open.iter()
                    .for_each(|name| fresh.open_with(name, &editor.text(name)));
                for name in &open {
                    let (old, new) = (
                        pull(&mut editor, name, &Value::Null),
                        pull(&mut fresh, name, &Value::Null),
                    );
                    assert_eq!(old, new, "seed {seed}, step {step}, {name}");
                    assert!(
                        !error_codes(&new["items"]).contains(&"none".to_owned()),
                        "a panic: {new}"
                    );
                }
            }
        }
    }
}
