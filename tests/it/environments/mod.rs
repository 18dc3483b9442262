//! Environments in the editor: choosing one, and the hints and diagnostics that follow from it.

#[cfg(unix)]
mod deploy;
mod hover;
mod json_files;
mod view;

use serde_json::{Value, json};
use tricep_tests::{Editor, Project, usual_capabilities};

use crate::project;

const SHOP: &str = "//- main.bicep
param stage string
param isPublic bool = false
param teams string[] = []
var prefix = 'st${stage}'
module stores 'store.bicep' = [for team in teams: {
  params: { accountName: '${prefix}${team}' }
}]
resource address 'Microsoft.Network/publicIPAddresses@2024-01-01' = if (stage != 'lab' && isPublic) {
  name: 'ip-${stage}'
  location: resourceGroup().location
}
output first string = stores[0].outputs.name
//- store.bicep
param accountName string
resource account 'Microsoft.Storage/storageAccounts@2023-05-01' = {
  name: accountName
  location: resourceGroup().location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  resource queues 'queueServices' = { name: 'default' }
}
output name string = account.name
//- stages/prod.bicepparam
using '../main.bicep'
param stage = 'prod'
param isPublic = true
param teams = ['red', 'blue']
//- stages/dev.bicepparam
using '../main.bicep'
param stage = 'dev'
param teams = ['red']
";
const PROD: &str = "stages/prod.bicepparam";
const DEV: &str = "stages/dev.bicepparam";

fn start<'p>(project: &'p Project, open: &[&str]) -> Editor<'p> {
    start_with(project, open, json!({}))
}

fn start_with<'p>(project: &'p Project, open: &[&str], options: Value) -> Editor<'p> {
    let mut capabilities = usual_capabilities();
    capabilities["experimental"] = json!({ "tricepPlan": true });
    let params = json!({ "capabilities": capabilities, "initializationOptions": options });
    let mut editor = project.editor_with(params);
    open.iter().for_each(|name| editor.open(name));
    editor
}

fn request(editor: &mut Editor, method: &str, name: &str, extra: Value) -> Result<Value, Value> {
    let mut params = editor.document(name);
    let members = params.as_object_mut().unwrap();
    members.extend(extra.as_object().unwrap().clone());
    editor.try_request(method, params)
}

fn choose(editor: &mut Editor, name: &str, environment: Option<&str>) -> Value {
    let extra = json!({ "environment": environment.map(|it| editor.project.uri(it)) });
    request(editor, "tricep/chooseEnvironment", name, extra).unwrap()
}

fn active(editor: &mut Editor, name: &str) -> Value {
    request(editor, "tricep/environments", name, json!({})).unwrap()["active"]["name"].take()
}

/// Asks again after each new plan, until `look` gives what is wanted.
fn eventually(editor: &mut Editor, wanted: &str, mut look: impl FnMut(&mut Editor) -> String) {
    loop {
        let found = look(editor);
        if found == wanted {
            return;
        }
        eprintln!("found:\n{found}\nwaiting for:\n{wanted}\n");
        editor.expect("tricep/planChanged");
    }
}

/// Each as `line: label`.
fn hints(editor: &mut Editor, name: &str) -> String {
    let end = editor.position(name, editor.text(name).len());
    let range = json!({ "range": { "start": editor.position(name, 0), "end": end } });
    let hints = request(editor, "textDocument/inlayHint", name, range).unwrap();
    let line = |it: &Value| {
        let label = it["label"].as_str().unwrap();
        format!("{}: {label}", it["position"]["line"])
    };
    let lines: Vec<String> = hints.as_array().unwrap().iter().map(line).collect();
    lines.join("\n")
}

#[test]
fn one_choice_holds_for_the_whole_deployment_and_over_a_restart() {
    let project = project(&format!(
        "{SHOP}//- other/main.bicep\n//- other/prod.bicepparam\nusing 'main.bicep'\n//- base.bicepparam\nusing none"
    ));
    let mut editor = start(&project, &["store.bicep"]);
    let before = request(&mut editor, "tricep/environments", "store.bicep", json!({})).unwrap();
    let described =
        |name: &str, path: &str| json!({ "uri": project.uri(path), "name": name, "path": path });
    let both = [described("dev", DEV), described("prod", PROD)];
    assert_eq!(
        before,
        json!({ "environments": both, "active": null, "isAutomatic": false })
    );
    let only = request(
        &mut editor,
        "tricep/environments",
        "other/main.bicep",
        json!({}),
    )
    .unwrap();
    assert_eq!(only["active"], described("prod", "other/prod.bicepparam"));
    assert_eq!(only["isAutomatic"], true);

    let choices = choose(&mut editor, "store.bicep", Some(PROD))["choices"].take();
    assert_eq!(active(&mut editor, "main.bicep"), "prod");
    assert_eq!(active(&mut editor, DEV), "dev");
    choose(&mut editor, "other/main.bicep", None);
    assert_eq!(active(&mut editor, "other/main.bicep"), Value::Null);
    assert_eq!(active(&mut editor, "main.bicep"), "prod");
    let base = json!({ "environment": project.uri("base.bicepparam") });
    assert!(request(&mut editor, "tricep/chooseEnvironment", "main.bicep", base).is_err());

    let mut editor = start_with(&project, &[], json!({ "environmentChoices": choices }));
    assert_eq!(active(&mut editor, "store.bicep"), "prod");
    std::fs::remove_file(project.path(PROD)).unwrap();
    editor.report_changed(&[PROD]);
    assert_eq!(active(&mut editor, "store.bicep"), "dev");
}

#[test]
fn environments_with_one_file_name_are_told_apart_by_their_folders() {
    let project = project(
        "//- main.bicep\n//- eu/prod/main.bicepparam\nusing '../../main.bicep'\n//- eu/dev/main.bicepparam\nusing '../../main.bicep'",
    );
    let mut editor = start(&project, &[]);
    let all = choose(&mut editor, "main.bicep", Some("eu/dev/main.bicepparam"));
    assert_eq!(all["environments"][1]["name"], "prod/main");
    assert_eq!(all["active"]["name"], "dev/main");
}

#[test]
fn hints_give_names_and_counts_and_keep_their_places_while_typing() {
    let project = project(SHOP);
    let mut editor = start(&project, &["main.bicep", "store.bicep", PROD]);
    choose(&mut editor, "main.bicep", Some(PROD));
    let store = "2: = 'stprodred', 'stprodblue'\n6: = 'stprodred/default', 'stprodblue/default'";
    eventually(&mut editor, store, |it| hints(it, "store.bicep"));
    assert_eq!(
        hints(&mut editor, "main.bicep"),
        "4: 2 items\n8: = 'ip-prod'"
    );

    editor.replace("main.bicep", "param stage", "// A note.\nparam stage");
    assert_eq!(
        hints(&mut editor, "main.bicep"),
        "5: 2 items\n9: = 'ip-prod'"
    );
    editor.replace(PROD, "'blue'", "'blue', 'gold'");
    let main = "5: 3 items\n9: = 'ip-prod'";
    eventually(&mut editor, main, |it| hints(it, "main.bicep"));
    choose(&mut editor, "main.bicep", None);
    eventually(&mut editor, "", |it| hints(it, "main.bicep"));
}

#[test]
fn what_is_not_deployed_is_dimmed_with_its_reason() {
    let project = project(SHOP);
    let mut editor = start(&project, &["main.bicep", "store.bicep", DEV]);
    choose(&mut editor, "main.bicep", Some(DEV));
    let dimmed = editor
        .await_codes("main.bicep", &["not-deployed"])
        .remove(0);
    assert_eq!(
        dimmed["message"],
        "Not deployed in dev: `isPublic` is false."
    );
    assert_eq!(
        (&dimmed["severity"], &dimmed["tags"]),
        (&json!(4), &json!([1]))
    );
    let range = &dimmed["range"];
    assert_eq!([&range["start"]["line"], &range["end"]["line"]], [7, 10]);

    editor.replace("main.bicep", "stores[0].outputs.name", "stage");
    editor.replace(DEV, "['red']", "[]\nparam isPublic = true");
    let of_module = editor.await_codes("store.bicep", &["not-deployed"; 2]);
    assert_eq!(
        of_module[0]["message"],
        "Not deployed in dev: `teams` is empty for the module `stores` in `main.bicep`."
    );
    choose(&mut editor, "main.bicep", Some(PROD));
    editor.await_codes("main.bicep", &[]);
}

#[test]
fn a_finding_stands_at_the_failing_expression_until_it_is_mended() {
    let project = project(SHOP);
    let mut editor = start(&project, &["store.bicep", PROD]);
    choose(&mut editor, "store.bicep", Some(PROD));
    editor.replace(PROD, "'blue'", "'Blue'");
    let found = editor
        .await_codes("store.bicep", &["invalid-resource-name"])
        .remove(0);
    assert_eq!(
        found["range"]["start"],
        json!({ "line": 2, "character": 8 })
    );
    let message = found["message"].as_str().unwrap();
    assert!(
        message.starts_with("In prod: The name 'stprodBlue'"),
        "{message}"
    );
    let related = found["relatedInformation"].as_array().unwrap();
    let mut files = related.iter().map(|it| &it["location"]["uri"]);
    assert!(files.any(|it| *it == project.uri(PROD)), "{found}");
    editor.replace(PROD, "'Blue'", "'blue'");
    editor.await_codes("store.bicep", &[]);
}

#[test]
fn a_finding_that_holds_for_any_values_is_shown_once() {
    let project = project(
        "param isOn bool
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a b', location: 'global' }
resource other 'Microsoft.Network/dnsZones@2018-05-01' = if (isOn) { name: 'a.b', location: 'global' }
//- main.bicepparam
using 'main.bicep'
param isOn = false",
    );
    let mut editor = start(&project, &["main.bicep"]);
    let codes = ["invalid-resource-name", "not-deployed"];
    editor.await_codes("main.bicep", &codes);
}

/// It takes all the work that a plan may do, which is far more than checking it takes.
const SLOW: &str = "param width int
var cells = [for row in range(0, width): length(map(range(0, width), a => length(filter(range(0, width), b => a + b == row))))]
output total int = length(cells)
//- main.bicepparam
using 'main.bicep'
param width = 800
";

#[test]
fn a_plan_that_stopped_early_calls_no_loop_empty() {
    let zones = "resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [
  for n in range(0, width): { name: '${n}.example', location: 'global' }
]
output";
    let project = project(&SLOW.replacen("output", zones, 1));
    let mut editor = start(&project, &["main.bicep"]);
    eventually(&mut editor, "1: 800 items", |it| hints(it, "main.bicep"));
    let at = json!({ "position": { "line": 2, "character": 10 } });
    let hover = request(&mut editor, "textDocument/hover", "main.bicep", at).unwrap();
    assert!(!hover.to_string().contains("Not deployed"), "{hover}");
}

#[test]
fn a_plan_holds_up_nothing_and_a_newer_edit_cancels_it() {
    let project = project(SLOW);
    let mut editor = start(&project, &["main.bicep"]);
    assert_eq!(active(&mut editor, "main.bicep"), "main");
    let document = editor.document("main.bicep");
    let slow = editor.begin("tricep/plan", document);

    let at = json!({ "position": { "line": 0, "character": 8 } });
    let hover = request(&mut editor, "textDocument/hover", "main.bicep", at.clone()).unwrap();
    assert_eq!(hover["contents"]["value"], "```bicep\nparam width int\n```");
    request(&mut editor, "textDocument/completion", "main.bicep", at).unwrap();
    editor.replace("main.bicep", "output", "var unused = 1\noutput");
    editor.await_codes("main.bicep", &["no-unused-vars"]);
    const CONTENT_MODIFIED: i64 = -32801;
    assert_eq!(editor.answer(slow).unwrap_err()["code"], CONTENT_MODIFIED);

    editor.replace("main.bicep", "row in range(0, width)", "row in range(0, 0)");
    eventually(&mut editor, "1: 0 items", |it| hints(it, "main.bicep"));
}
