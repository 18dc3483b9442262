//! Code actions over the protocol.

use serde_json::{Value, json};
use tricep_tests::{Editor, Project, usual_capabilities};

const REJECTED: &str = "\
module vm 'vm.bicep' = {
  params: {
    os: $0'win11'
  }
}
//- vm.bicep
@allowed(['win10', 'linux'])
param os string
output chosen string = os
";

#[test]
fn a_rejected_value_opens_the_list_in_an_unopened_file() {
    let project = crate::project(REJECTED);
    let mut editor = project.editor();
    editor.expect_errors("main.bicep", &["BCP088"]);
    let respell = action(&mut editor, "Change to `'win10'`");
    assert_eq!(
        (&respell["isPreferred"], &respell["diagnostics"][0]["code"]),
        (&json!(true), &json!("BCP088"))
    );
    let open = action(&mut editor, "Change `@allowed` to `@recommended`");
    editor.apply_workspace_edit(&open["edit"]);
    assert!(
        editor
            .text("vm.bicep")
            .starts_with("@recommended(['win10', 'linux'])\n")
    );
}

#[test]
fn an_override_goes_from_error_to_warning_to_silence() {
    let project = crate::project(REJECTED);
    let mut editor = resolving_editor(&project);
    for (title, code, severity) in [
        ("Override", "BCP088", 1),
        ("for this line", "allowed-value-overridden", 2),
    ] {
        let [shown] = &editor.diagnostics("main.bicep")[..] else {
            panic!("`{code}` is not alone")
        };
        assert_eq!(
            (&shown["code"], &shown["severity"]),
            (&json!(code), &json!(severity))
        );
        let context = json!({ "diagnostics": [shown] });
        let all = editor.ask(
            "codeAction",
            json!({ "range": shown["range"], "context": context }),
        );
        let step = all
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["title"].as_str().unwrap().contains(title));
        let resolved = editor.request("codeAction/resolve", step.unwrap().clone());
        editor.apply_workspace_edit(&resolved["edit"]);
    }
    assert_eq!(json!(editor.diagnostics("main.bicep")), json!([]));
    assert!(
        editor
            .text("main.bicep")
            .contains("\n    #disable-next-line BCP088 allowed-value-overridden\n    os:")
    );
}

#[test]
fn edits_are_resolved_late_and_never_for_an_older_text() {
    let project = crate::project(REJECTED);
    let mut editor = resolving_editor(&project);
    let respell = action(&mut editor, "Change to");
    assert_eq!(respell["edit"], Value::Null);
    let resolved = editor.request("codeAction/resolve", respell.clone());
    editor.apply_workspace_edit(&resolved["edit"]);
    editor.expect_errors("main.bicep", &[]);
    assert!(editor.try_request("codeAction/resolve", respell).is_err());
}

#[test]
fn an_action_that_would_add_an_error_is_refused_or_left_out() {
    let project = crate::project("param $0os 'win10' | 'linux' | string = 'bsd'\n");
    let mut editor = resolving_editor(&project);
    let close = action(&mut editor, "Allow only");
    let refusal = editor.try_request("codeAction/resolve", close).unwrap_err();
    assert!(
        refusal["message"]
            .as_str()
            .unwrap()
            .contains("BCP033 in main.bicep"),
        "{refusal}"
    );
    assert!(
        !list(&mut project.editor(), json!({}))
            .iter()
            .any(|it| it["title"] == "Allow only the listed values")
    );
}

#[test]
fn kinds_are_filtered_by_prefix() {
    let project = crate::project("output a object? = $0json('null')\n");
    let mut editor = project.editor();
    let mut kinds = |context: Value| {
        let mut kinds: Vec<Value> = list(&mut editor, context)
            .iter()
            .map(|it| it["kind"].clone())
            .collect();
        kinds.dedup();
        kinds
    };
    assert_eq!(kinds(json!({ "only": ["quickfix"] })), ["quickfix"]);
    assert_eq!(
        kinds(json!({ "only": ["source"], "triggerKind": 2 })),
        ["source.fixAll"]
    );
    assert!(kinds(json!({ "only": ["quick"] })).is_empty());
    assert!(!kinds(json!({ "triggerKind": 2 })).contains(&json!("source.fixAll")));
}

#[test]
fn the_configuration_is_created_at_the_top_of_the_workspace() {
    let project = crate::project("//- deep/main.bicep\noutput a object? = $0json('null')\n");
    let mut editor = project.editor();
    let disable = action(&mut editor, "Disable `simplify-json-null` for the project");
    editor.apply_workspace_edit(&disable["edit"]);
    let written: Value = serde_json::from_str(&editor.text("bicepconfig.json")).unwrap();
    assert_eq!(
        written["analyzers"]["core"]["rules"]["simplify-json-null"]["level"],
        "off"
    );
}

fn resolving_editor(project: &Project) -> Editor<'_> {
    let mut capabilities = usual_capabilities();
    capabilities["textDocument"]["codeAction"]["dataSupport"] = json!(true);
    capabilities["textDocument"]["codeAction"]["resolveSupport"] =
        json!({ "properties": ["edit"] });
    let mut editor = project.editor_with(json!({ "capabilities": capabilities }));
    editor.open(&project.current);
    editor
}

fn list(editor: &mut Editor<'_>, mut context: Value) -> Vec<Value> {
    context["diagnostics"] = json!([]);
    editor
        .ask("codeAction", json!({ "context": context }))
        .as_array()
        .unwrap()
        .clone()
}

fn action(editor: &mut Editor<'_>, title: &str) -> Value {
    let all = list(editor, json!({}));
    let found = all
        .iter()
        .find(|it| it["title"].as_str().unwrap().starts_with(title));
    found
        .unwrap_or_else(|| panic!("no `{title}` in {all:#?}"))
        .clone()
}
