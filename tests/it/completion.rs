//! Completion and signature help, as editors with different abilities receive them.

use serde_json::{Value, json};
use tricep_tests::{Editor, Project};

use crate::project;

const MODULE: &str = "
module app 'app.bicep' = {
  params: {
    $0
  }
}
//- app.bicep
@description('How **many**.')
param count int = 3
param os 'win10' | 'linux' | string
";

fn editor_that_completes(project: &Project, abilities: Value) -> Editor<'_> {
    let mut editor = project
        .editor_with(json!({ "capabilities": { "textDocument": { "completion": abilities } } }));
    editor.open("main.bicep");
    editor
}

fn item<'a>(list: &'a Value, label: &str) -> Option<&'a Value> {
    list["items"]
        .as_array()
        .unwrap()
        .iter()
        .find(|item| item["label"] == label)
}

#[test]
fn a_modern_editor_gets_a_small_list_and_asks_for_documentation() {
    let project = project(MODULE);
    let mut editor = editor_that_completes(
        &project,
        json!({
            "completionItem": { "documentationFormat": ["markdown"], "resolveSupport": { "properties": ["documentation"] } },
            "completionList": { "itemDefaults": ["editRange"] },
        }),
    );
    let list = editor.ask("completion", json!({}));
    assert_eq!(
        list["itemDefaults"]["editRange"]["start"],
        json!({ "line": 2, "character": 4 })
    );
    let count = item(&list, "count").unwrap();
    assert_eq!(count["textEditText"], "count: ");
    assert!(count["documentation"].is_null() && count["textEdit"].is_null());
    editor.replace("main.bicep", "    \n", "    co\n");
    let resolved = editor.request("completionItem/resolve", count.clone());
    assert_eq!(resolved["textEditText"], "count: ");
    let text = resolved["documentation"]["value"].as_str().unwrap();
    assert!(
        text.contains("How **many**.") && text.contains("Default: `3`"),
        "{text}"
    );
}

#[test]
fn a_plain_editor_gets_plain_text_at_once() {
    let project = project(MODULE);
    let list = editor_that_completes(&project, json!({})).ask("completion", json!({}));
    let text = item(&list, "count").unwrap()["documentation"]
        .as_str()
        .unwrap();
    assert!(
        text.contains("How many.") && !text.contains("```"),
        "{text}"
    );
}

#[test]
fn without_snippets_the_text_is_laid_out_like_the_file() {
    let project = project("param a { b: { c: int } } = {\r\n\tb: $0\r\n}\r\n");
    let mut editor = editor_that_completes(&project, json!({}));
    let list = editor.ask("completion", json!({}));
    let snippet = item(&list, "required-properties").unwrap();
    assert!(snippet["insertTextFormat"].is_null());
    editor.apply("main.bicep", &json!([snippet["textEdit"]]));
    assert_eq!(
        editor.text("main.bicep"),
        "param a { b: { c: int } } = {\r\n\tb: {\r\n\t\tc: 0\r\n\t}\r\n}\r\n"
    );
}

#[test]
fn the_margin_is_added_once_whoever_adds_it() {
    let project = project("param a { b: { c: int } } = {\n\tb: $0\n}\n");
    for (snippets, modes, default, text, mode) in [
        (false, json!([1, 2]), 2, "{\n\t\tc: 0\n\t}", json!(1)),
        (false, json!([2]), 2, "{\n\tc: 0\n}", Value::Null),
        (true, json!([1, 2]), 1, "{\n\tc: ${1:0}\n}", json!(2)),
    ] {
        let items =
            json!({ "snippetSupport": snippets, "insertTextModeSupport": { "valueSet": modes } });
        let mut editor = editor_that_completes(
            &project,
            json!({ "completionItem": items, "insertTextMode": default }),
        );
        let list = editor.ask("completion", json!({}));
        let snippet = item(&list, "required-properties").unwrap();
        assert_eq!(
            (&snippet["textEdit"]["newText"], &snippet["insertTextMode"]),
            (&json!(text), &mode)
        );
    }
}

#[test]
fn suggestions_keep_their_order_and_never_insist() {
    let project = project("@description('😀')\nparam a '😀' | 'b' | 'a' | string = '$0'");
    let mut editor = project.editor();
    let list = editor.ask(
        "completion",
        json!({ "context": { "triggerKind": 2, "triggerCharacter": "'" } }),
    );
    let mut items = list["items"].as_array().unwrap().clone();
    items.sort_by_key(|item| item["sortText"].to_string());
    assert_eq!(
        items.iter().map(|item| &item["label"]).collect::<Vec<_>>(),
        ["'😀'", "'b'", "'a'"]
    );
    assert!(
        items
            .iter()
            .all(|item| item["preselect"].is_null() && item["commitCharacters"].is_null())
    );
    editor.apply("main.bicep", &json!([items[1]["textEdit"]]));
    assert!(editor.text("main.bicep").ends_with("string = 'b'"));
}

#[test]
fn the_extension_makes_a_parameter_file_whatever_the_language_id() {
    let project = project(
        "param a { days: int }?\n//- main.bicepparam\nusing 'main.bicep'\nparam a = { $0 }",
    );
    let mut editor = project.editor();
    for language in ["bicep", "bicepparam", "bicep-params"] {
        editor.close("main.bicepparam");
        let (uri, text) = (
            project.uri("main.bicepparam"),
            project.read("main.bicepparam"),
        );
        let document = json!({ "uri": uri, "languageId": language, "version": 1, "text": text });
        editor.notify("textDocument/didOpen", json!({ "textDocument": document }));
        let params =
            json!({ "textDocument": { "uri": uri }, "position": { "line": 1, "character": 12 } });
        assert!(item(&editor.request("textDocument/completion", params), "days").is_some());
    }
}

#[test]
fn exports_of_closed_files_are_offered_once_they_are_indexed() {
    let project = project("param a si$0\n//- lib/types.bicep\n@export()\ntype size = int");
    let mut editor = project.editor();
    let attempt = |_| {
        // Indexing starts only in a pause.
        std::thread::sleep(std::time::Duration::from_millis(500));
        item(&editor.ask("completion", json!({})), "size").cloned()
    };
    let size = (0..60)
        .find_map(attempt)
        .expect("the index is ready in the end");
    editor.apply(
        "main.bicep",
        &json!([size["additionalTextEdits"][0], size["textEdit"]]),
    );
    assert_eq!(
        editor.text("main.bicep"),
        "import { size } from 'lib/types.bicep'\n\nparam a size\n"
    );
}

#[test]
fn parameters_of_a_signature_are_given_by_text_or_by_offsets() {
    let project = project("func f(a '😀', b int) int => b\nvar a = f('😀', $0)");
    let help = project.editor().ask("signatureHelp", json!({}));
    assert_eq!(help["activeParameter"], 1);
    assert_eq!(help["signatures"][0]["parameters"][1]["label"], "b: int");
    let settings = json!({ "signatureInformation": { "parameterInformation": { "labelOffsetSupport": true } } });
    let mut editor = project
        .editor_with(json!({ "capabilities": { "textDocument": { "signatureHelp": settings } } }));
    assert_eq!(
        editor.ask("signatureHelp", json!({}))["signatures"][0]["parameters"][1]["label"],
        json!([11, 17])
    );
}

#[test]
fn no_parameter_is_marked_past_the_last() {
    let project = project("func f(a int) int => a\nvar b = f(1, $0)");
    let help = project.editor().ask("signatureHelp", json!({}));
    assert_eq!(
        (
            help.get("activeParameter"),
            &help["signatures"][0]["parameters"]
        ),
        (None, &json!([]))
    );
}

#[test]
fn accepting_a_property_opens_the_list_of_its_values() {
    let project = project(MODULE);
    let list = editor_that_completes(&project, json!({})).ask("completion", json!({}));
    let command = &item(&list, "os").unwrap()["command"]["command"];
    assert_eq!(command, "editor.action.triggerSuggest");
}

#[test]
fn a_function_that_needs_no_argument_leaves_the_cursor_after_it() {
    let project = project("var a = $0");
    let abilities = json!({ "completionItem": { "snippetSupport": true } });
    let list = editor_that_completes(&project, abilities).ask("completion", json!({}));
    let inserted = |label| &item(&list, label).unwrap()["textEdit"]["newText"];
    assert_eq!(inserted("resourceGroup"), "resourceGroup()");
    assert_eq!(inserted("toLower"), "toLower($0)");
}

/// The file after accepting each snippet that `is_wanted`, by label.
fn accepted(fixture: &str, is_wanted: impl Fn(&Value) -> bool) -> Vec<(String, String)> {
    let project = project(fixture);
    let mut editor = editor_that_completes(&project, json!({}));
    let list = editor.ask("completion", json!({}));
    let before = editor.text("main.bicep");
    let wanted = list["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| is_wanted(it));
    wanted
        .map(|item| {
            let mut edits = item["additionalTextEdits"]
                .as_array()
                .cloned()
                .unwrap_or_default();
            edits.push(item["textEdit"].clone());
            editor.apply("main.bicep", &edits.into());
            let after = editor.text("main.bicep");
            editor.splice("main.bicep", 0..after.len(), &before);
            (item["label"].as_str().unwrap().to_owned(), after + "\n")
        })
        .collect()
}

fn assert_clean(files: &[(String, String)]) {
    let project = project("metadata name = 'empty'\n");
    for (label, text) in files {
        project.write(&format!("{label}.bicep"), text);
    }
    for command in [&["check", "--deny-warnings"], &["format", "--check"]] {
        let output = project.run(command);
        assert_eq!(output.status, 0, "{}{}", output.stdout, output.stderr);
    }
}

#[test]
fn every_starting_point_has_no_finding_as_it_is_inserted() {
    let is_resource = |item: &Value| {
        item["detail"]
            .as_str()
            .is_some_and(|it| it.starts_with("Microsoft."))
    };
    let files = accepted("$0", is_resource);
    assert!(files.len() > 50, "{}", files.len());
    assert_clean(&files);
}

#[test]
fn a_starting_point_uses_what_the_file_declares() {
    let is_container = |item: &Value| item["label"] == "blobContainer";
    let store = "resource files 'Microsoft.Storage/storageAccounts@2024-01-01' existing = {\n  name: 'files'\n}";
    let files = accepted(&format!("{store}\n\n$0"), is_container);
    assert!(files[0].1.contains("  parent: files\n"), "{}", files[0].1);
    assert_eq!(files[0].1.matches("resource ").count(), 3);
    assert_clean(&files);
}

#[test]
fn a_role_assignment_fits_each_target_scope() {
    for scope in ["subscription", "managementGroup", "tenant"] {
        let fixture = format!("targetScope = '{scope}'\n\n$0");
        assert_clean(&accepted(&fixture, |item| {
            item["label"] == "roleAssignment"
        }));
    }
}

#[test]
fn a_starting_point_is_also_offered_as_a_body() {
    let whole = accepted("$0", |item| item["label"] == "webApp").remove(0).1;
    let (_, header) = whole.split_once("resource webApp").unwrap();
    let header = header.split_once('{').unwrap().0;
    let is_start = |item: &Value| item["label"] == "starting-point";
    let files = accepted(&format!("resource webApp{header}$0"), is_start);
    assert_eq!(files[0].1, whole);
}

#[test]
fn above_a_group_only_what_can_be_deployed_there_is_offered() {
    let is_tried = |item: &Value| item["label"] == "resourceGroup" || item["label"] == "keyVault";
    let files = accepted("targetScope = 'subscription'\n\n$0", is_tried);
    let labels: Vec<&str> = files.iter().map(|(label, _)| label.as_str()).collect();
    assert_eq!(labels, ["resourceGroup"]);
    assert_clean(&files);
}
