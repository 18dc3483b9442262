//! An editor gets the forms that it announces.

use serde_json::{Value, json};
use tricep_tests::{Editor, Project, usual_capabilities};

use crate::project;

fn editor_that_has(project: &Project, capabilities: Value) -> Editor<'_> {
    let mut editor = project.editor_with(json!({ "capabilities": capabilities }));
    editor.open("main.bicep");
    editor
}

/// Which of `keys` occur anywhere in `answer`.
fn present<'a>(answer: &Value, keys: &[&'a str]) -> Vec<&'a str> {
    let text = answer.to_string();
    keys.iter()
        .copied()
        .filter(|key| text.contains(&format!("\"{key}\":")))
        .collect()
}

#[test]
fn values_from_a_later_protocol_are_ignored() {
    let edits = json!({ "documentChanges": true, "resourceOperations": ["copy", "create"], "failureHandling": "ask" });
    let capabilities = json!({
        "general": { "positionEncodings": ["utf-8"], "markdown": 7 },
        "workspace": { "workspaceEdit": edits },
        "textDocument": { "hover": { "contentFormat": ["html", "markdown"] }, "rename": { "prepareSupport": true } },
        "window": [],
    });
    let project = project("param $0a int");
    let mut editor =
        project.editor_with(json!({ "capabilities": capabilities, "trace": "compact" }));
    assert_eq!(editor.capabilities["positionEncoding"], "utf-8");
    assert_eq!(
        editor.capabilities["renameProvider"]["prepareProvider"],
        true
    );
    assert_eq!(
        editor.ask("hover", json!({}))["contents"]["kind"],
        "markdown"
    );
    assert!(editor.ask("rename", json!({ "newName": "b" }))["documentChanges"].is_array());
}

#[test]
fn the_barest_editor_gets_the_oldest_forms_and_is_asked_nothing() {
    let project = project("func f(a 'x' | 'y') string => a\noutput b string = f($0)");
    let mut editor = editor_that_has(&project, json!({}));
    assert_eq!(editor.capabilities.get("codeActionProvider"), None);
    let list = editor.ask("completion", json!({}));
    let items = list["items"].as_array().unwrap();
    assert_eq!(items[0]["label"], "'x'");
    assert!(
        items.iter().all(|item| item["kind"].as_u64() <= Some(18)),
        "{list}"
    );
    let later = [
        "itemDefaults",
        "textEditText",
        "labelDetails",
        "insertTextFormat",
        "insertTextMode",
        "insert",
        "value",
    ];
    assert_eq!(present(&list, &later), [""; 0]);
    let help = editor.ask("signatureHelp", json!({}));
    assert_eq!(help["activeParameter"], 0);
    assert_eq!(
        present(&help["signatures"], &["activeParameter", "value"]),
        [""; 0]
    );
    let edit = editor.ask(
        "rename",
        json!({ "position": { "line": 0, "character": 5 }, "newName": "g" }),
    );
    assert_eq!(present(&edit, &["changes", "documentChanges"]), ["changes"]);
    editor.request("shutdown", Value::Null);
    let is_pushed = |message: &Value| message["method"] == "textDocument/publishDiagnostics";
    assert!(editor.unread.iter().all(is_pushed), "{:?}", editor.unread);
}

#[test]
fn a_part_of_a_diagnostic_is_left_out_if_the_editor_declines_it() {
    const PARTS: [&str; 3] = ["relatedInformation", "codeDescription", "tags"];
    let project = project("param unused int\noutput a int = 1\noutput a int = 2\n");
    let pushed = |parts: Value| {
        let mut editor = editor_that_has(
            &project,
            json!({ "textDocument": { "publishDiagnostics": parts } }),
        );
        present(&editor.diagnostics("main.bicep").into(), &PARTS)
    };
    assert_eq!(pushed(json!({})), PARTS);
    assert_eq!(
        pushed(json!({ "relatedInformation": false })),
        ["codeDescription", "tags"]
    );
    assert_eq!(
        pushed(json!({ "codeDescriptionSupport": false })),
        ["relatedInformation", "tags"]
    );
    let mut pulling = editor_that_has(&project, json!({ "textDocument": { "diagnostic": {} } }));
    assert_eq!(
        present(&pulling.ask("diagnostic", json!({})), &PARTS),
        PARTS
    );
}

#[test]
fn a_fix_is_marked_as_preferred_unless_the_editor_declines_the_mark() {
    let project = project("param a 'win10' | 'linux' = $0'win11'");
    for knows in [true, false] {
        let mut capabilities = usual_capabilities();
        capabilities["textDocument"]["codeAction"]["isPreferredSupport"] = knows.into();
        let actions = editor_that_has(&project, capabilities)
            .ask("codeAction", json!({ "context": { "diagnostics": [] } }));
        assert_eq!(
            present(&actions, &["isPreferred"]).len(),
            usize::from(knows),
            "{actions}"
        );
    }
}

#[test]
fn each_signature_has_its_own_active_parameter_where_that_is_understood() {
    let project = project("var a = substring('text', $0)");
    let settings = json!({ "signatureInformation": { "activeParameterSupport": true } });
    let mut editor = editor_that_has(
        &project,
        json!({ "textDocument": { "signatureHelp": settings } }),
    );
    assert_eq!(
        editor.ask("signatureHelp", json!({}))["signatures"][0]["activeParameter"],
        1
    );
}

#[test]
fn the_first_format_is_the_preferred_one() {
    let project = project("param $0a int");
    let hover = json!({ "contentFormat": ["plaintext", "markdown"] });
    let hover = editor_that_has(&project, json!({ "textDocument": { "hover": hover } }))
        .ask("hover", json!({}));
    assert_eq!(
        hover["contents"],
        json!({ "kind": "plaintext", "value": "param a int" })
    );
}

#[test]
fn the_server_registers_for_changes_of_the_settings() {
    let project = project("");
    let workspace =
        json!({ "configuration": true, "didChangeConfiguration": { "dynamicRegistration": true } });
    let mut editor = editor_that_has(&project, json!({ "workspace": workspace }));
    let method = editor.expect("client/registerCapability")["registrations"][0]["method"].take();
    assert_eq!(method, "workspace/didChangeConfiguration");
    editor.expect("workspace/configuration");
    editor.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": null }),
    );
    editor.expect("workspace/configuration");
}
