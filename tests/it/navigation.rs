//! Navigation through the protocol. What each feature finds is tested beside its code.

use expect_test::expect;
use serde_json::{Value, json};
use tricep_tests::{Editor, Project, usual_capabilities};

const WORKSPACE: &str = "
//- lib/worker.bicep
param $0count int
@export()
func twice(n int) int => 2 * n
func four() int => twice(2)
output total int = twice(count)
//- main.bicep
module worker 'lib/worker.bicep' = {
  params: { count: length('😀') }
}
//- worker.bicepparam
using 'lib/worker.bicep'
param count = 2
";

/// An answer on one line, with short paths and positions.
fn brief(project: &Project, value: &Value) -> String {
    let all = |parts: Vec<String>| parts.join(" ");
    match value {
        Value::Object(_) if value["line"].is_u64() => {
            format!("{}:{}", value["line"], value["character"])
        }
        Value::Object(_) if value["start"].is_object() => {
            format!(
                "{}-{}",
                brief(project, &value["start"]),
                brief(project, &value["end"])
            )
        }
        Value::Object(members) => {
            format!(
                "{{{}}}",
                all(members
                    .iter()
                    .map(|(key, it)| format!("{key}={}", brief(project, it)))
                    .collect())
            )
        }
        Value::Array(items) => format!(
            "[{}]",
            all(items.iter().map(|item| brief(project, item)).collect())
        ),
        Value::String(text) if text.starts_with("file:") => project.name(text),
        Value::String(text) => text.replace('\\', "/"),
        _ => value.to_string(),
    }
}

#[test]
fn a_parameter_is_found_and_renamed_in_unopened_files() {
    let project = crate::project(WORKSPACE);
    let mut editor = project.editor();
    let mut ask = |feature: &str, extra: Value| brief(&project, &editor.ask(feature, extra));
    expect!["[{uri=lib/worker.bicep range=4:25-4:30} {uri=main.bicep range=1:12-1:17} {uri=worker.bicepparam range=1:6-1:11}]"].assert_eq(&ask("references", json!({ "context": { "includeDeclaration": false } })));
    expect!["[{range=0:6-0:11 kind=3} {range=4:25-4:30 kind=2}]"]
        .assert_eq(&ask("documentHighlight", json!({})));
    expect!["{range=0:6-0:11 placeholder=count}"].assert_eq(&ask("prepareRename", json!({})));
    expect!["[{range=0:0-0:0 command={title=2 callers command=tricep.showReferences arguments=[lib/worker.bicep 0:0 [{uri=main.bicep range=0:14-0:32} {uri=worker.bicepparam range=0:6-0:24}]]}}]"].assert_eq(&ask("codeLens", json!({})));

    let refusal = editor
        .try_ask("rename", json!({ "newName": "twice" }))
        .unwrap_err();
    assert_eq!(
        refusal["message"],
        "`twice` is declared already, on line 3 of worker.bicep."
    );
    let edit = editor.ask("rename", json!({ "newName": "copies" }));
    editor.apply_workspace_edit(&edit);
    assert!(editor.text("main.bicep").contains("{ copies: length"));
    assert!(
        editor
            .text("worker.bicepparam")
            .contains("param copies = 2")
    );
    editor.expect_errors("main.bicep", &[]);
}

#[test]
fn moving_a_folder_updates_the_paths_into_it() {
    let project = crate::project(WORKSPACE);
    let mut editor = project.editor();
    let files = json!([{ "oldUri": project.uri("lib"), "newUri": project.uri("my modules") }]);
    let edit = editor.request("workspace/willRenameFiles", json!({ "files": files }));
    editor.apply_workspace_edit(&edit);
    assert!(
        editor
            .text("main.bicep")
            .starts_with("module worker 'my modules/worker.bicep'")
    );
    assert!(
        editor
            .text("worker.bicepparam")
            .starts_with("using 'my modules/worker.bicep'")
    );
}

#[test]
fn calls_among_functions_and_files() {
    let project = crate::project(WORKSPACE);
    let mut editor = project.editor();
    let mut calls = |position: Value, direction: &str| {
        let item = editor.ask("prepareCallHierarchy", json!({ "position": position }))[0].take();
        let calls = editor.request(
            &format!("callHierarchy/{direction}Calls"),
            json!({ "item": item }),
        );
        let end = if direction == "incoming" {
            "from"
        } else {
            "to"
        };
        brief(
            &project,
            &calls
                .as_array()
                .unwrap()
                .iter()
                .map(|it| json!([it[end]["name"], it["fromRanges"]]))
                .collect(),
        )
    };
    let (file, function) = (
        json!({ "line": 0, "character": 0 }),
        json!({ "line": 2, "character": 6 }),
    );
    expect!["[[four [3:19-3:24]] [lib/worker.bicep [4:19-4:24]]]"]
        .assert_eq(&calls(function, "incoming"));
    expect!["[[main.bicep [0:14-0:32]] [worker.bicepparam [0:6-0:24]]]"]
        .assert_eq(&calls(file.clone(), "incoming"));
    expect!["[[twice [4:19-4:24]]]"].assert_eq(&calls(file, "outgoing"));
}

#[test]
fn an_editor_without_capabilities_gets_the_plain_forms() {
    let project = crate::project(&WORKSPACE.replace("$0", "").replace("{ count", "{ $0count"));
    let mut editor = project.editor_with(json!({}));
    editor.open("main.bicep");
    let mut ask = |feature: &str, extra: Value| brief(&project, &editor.ask(feature, extra));
    expect!["{contents=```bicep\nparam count int\n``` range=1:12-1:17}"]
        .assert_eq(&ask("hover", json!({})));
    expect!["[{uri=lib/worker.bicep range=0:6-0:11}]"].assert_eq(&ask("definition", json!({})));
    expect!["[{name=worker kind=2 location={uri=main.bicep range=0:0-2:1}}]"]
        .assert_eq(&ask("documentSymbol", json!({})));
    expect!["[{range=0:14-0:32 target=lib/worker.bicep}]"]
        .assert_eq(&ask("documentLink", json!({})));
    expect!["[{startLine=0 endLine=1}]"].assert_eq(&ask("foldingRange", json!({})));
    let outside = json!({ "positions": [{ "line": 99, "character": 0 }] });
    expect!["[{range=0:0-3:0}]"].assert_eq(&ask("selectionRange", outside));
    expect!["[{name=total kind=7 location={uri=lib/worker.bicep range=4:7-4:12} containerName=lib/worker.bicep}]"]
        .assert_eq(&brief(&project, &editor.request("workspace/symbol", json!({ "query": "tot" }))));
}

#[test]
fn a_delta_turns_the_old_tokens_into_the_new() {
    let project = crate::project("var a = '''😀\r\n\r\nb''' // c\r\nvar b = a\r\nvar c = b\r\n");
    let mut editor = project.editor();
    let old = editor.ask("semanticTokens/full", json!({}));
    expect!["[0,0,3,8,0,0,4,1,3,1,0,4,5,11,0,2,0,4,11,0,0,5,4,9,0,1,0,3,8,0,0,4,1,3,1,0,4,1,3,0,1,0,3,8,0,0,4,1,3,1,0,4,1,3,0]"].assert_eq(&old["data"].to_string());

    editor.replace("main.bicep", "b = a", "b = [a, 1]");
    let delta = editor.ask(
        "semanticTokens/full/delta",
        json!({ "previousResultId": old["resultId"] }),
    );
    let (edit, mut data) = (&delta["edits"][0], old["data"].as_array().unwrap().clone());
    let [start, count] = ["start", "deleteCount"].map(|key| edit[key].as_u64().unwrap() as usize);
    assert_eq!(count, 5);
    data.splice(
        start..start + count,
        edit["data"].as_array().unwrap().clone(),
    );
    let stale = editor.ask(
        "semanticTokens/full/delta",
        json!({ "previousResultId": old["resultId"] }),
    );
    assert_eq!(stale["data"], Value::from(data));

    let line =
        json!({ "start": { "line": 4, "character": 0 }, "end": { "line": 4, "character": 5 } });
    expect!["[4,0,3,8,0,0,4,1,3,1]"].assert_eq(
        &editor.ask("semanticTokens/range", json!({ "range": line }))["data"].to_string(),
    );
}

#[test]
fn inlay_hints_follow_the_settings() {
    let project = crate::project("$0var sum = 1 + 2$0\n");
    assert_eq!(project.editor().ask("inlayHint", json!({})), json!([]));
    let mut editor = project
        .editor_with(json!({ "initializationOptions": { "inlayHints": { "values": true } } }));
    editor.open("main.bicep");
    expect!["[{position=0:15 label== 3 paddingLeft=true}]"]
        .assert_eq(&brief(&project, &editor.ask("inlayHint", json!({}))));
}

#[test]
fn the_graph_in_the_editor_and_on_the_command_line() {
    let project = crate::project(
        "module app 'app.bicep' = if (true) {}
module after 'app.json' = { dependsOn: [app] }
//- app.bicep
@onlyIfNotExists()
resource logs 'Microsoft.Storage/storageAccounts@2024-01-01' = { name: 'logs' }
",
    );
    let mut editor = project.editor();
    let document = editor.document("main.bicep");
    expect![[r#"
        {nodes=[{id=app name=app kind=module type=app.bicep isExisting=false isConditional=true isLoop=false location={uri=main.bicep range=0:7-0:10}}
        {id=after name=after kind=module type=app.json isExisting=false isConditional=false isLoop=false location={uri=main.bicep range=1:7-1:12}}
        {id=app/logs name=logs kind=resource type=Microsoft.Storage/storageAccounts parent=app isExisting=false isConditional=false isLoop=false decorator=onlyIfNotExists location={uri=app.bicep range=1:9-1:13}}] edges=[{from=after to=app}]}"#]].assert_eq(&brief(&project, &editor.request("tricep/graph", document)).replace("} {", "}\n{"));
    expect![[r#"
        flowchart BT
          subgraph n0 ["app app.bicep (conditional)"]
            n2["logs<br>Microsoft.Storage/storageAccounts<br>(onlyIfNotExists)"]
          end
          n1[["after<br>app.json"]]
          n1 --> n0
    "#]]
    .assert_eq(&project.run(&["graph", "main.bicep"]).stdout);
    assert_eq!(
        project.run(&["graph", "gone.bicep"]).stderr,
        "error: gone.bicep does not exist\n"
    );
}

#[test]
fn the_editors_graph_says_what_it_lacks() {
    let level = |n: usize| {
        let next = n + 1;
        format!("//- {n}.bicep\nmodule a '{next}.bicep' = {{}}\nmodule b '{next}.bicep' = {{}}\n")
    };
    let levels: String = (0..14).map(level).collect();
    let project = crate::project(&format!("module top '0.bicep' = {{}}\n{levels}"));
    let mut editor = project.editor();
    let document = editor.document("main.bicep");
    let graph = editor.request("tricep/graph", document.clone());
    let nodes = graph["nodes"].as_array().unwrap();
    assert_eq!((nodes.len(), &graph["error"]), (2999, &Value::Null));
    assert_eq!(nodes[0]["isCutShort"], Value::Null);
    assert_eq!(nodes[2998]["isCutShort"], true);

    editor.open_with("main.bicep", "param a int\nmodule top '0.bicep' = ]\n");
    assert_eq!(
        editor.request("tricep/graph", document)["error"],
        "main.bicep has a syntax error on line 2."
    );
    let gone = editor.document("gone.bicep");
    assert_eq!(
        editor.request("tricep/graph", gone)["error"],
        "gone.bicep does not exist."
    );
}

/// An editor whose watcher is registered but reports nothing, once the server has read every file.
fn editor_with_silent_watcher(project: &Project) -> Editor<'_> {
    let mut capabilities = usual_capabilities();
    capabilities["workspace"]["didChangeWatchedFiles"] = json!({ "dynamicRegistration": true });
    let mut editor = project.editor_with(json!({ "capabilities": capabilities }));
    editor.expect("client/registerCapability");
    editor.open(&project.current);
    let context = json!({ "context": { "includeDeclaration": true } });
    editor.ask("references", context);
    editor
}

#[test]
fn a_rename_sees_changes_that_no_watcher_reported() {
    let call = "module worker 'lib/worker.bicep' = { params: { count: 1 } }\n";
    let project = crate::project(&format!(
        "//- lib/worker.bicep\nparam $0count int\n//- moved.bicep\n{call}//- changed.bicep\n"
    ));
    let mut editor = editor_with_silent_watcher(&project);
    project.write("moved.bicep", format!("// A new first line.\n{call}"));
    project.write("changed.bicep", call);
    project.write("created.bicep", call);
    let edit = editor.ask("rename", json!({ "newName": "copies" }));
    editor.apply_workspace_edit(&edit);
    for name in ["moved.bicep", "changed.bicep", "created.bicep"] {
        let expected = project.read(name).replace("count", "copies");
        assert_eq!(editor.text(name), expected);
    }
}

#[test]
fn a_move_reads_again_a_file_whose_time_and_size_are_unchanged() {
    let (call, comment) = ("module worker 'worker.bicep' = {}\n", "// A comment.\n");
    let project = crate::project(&format!(
        "//- worker.bicep\nparam $0count int = 1\n//- main.bicep\n{call}{comment}"
    ));
    let mut editor = editor_with_silent_watcher(&project);
    let path = project.path("main.bicep");
    let modified = path.metadata().unwrap().modified().unwrap();
    project.write("main.bicep", format!("{comment}{call}"));
    let file = std::fs::File::options().write(true).open(path).unwrap();
    file.set_modified(modified).unwrap();
    let files =
        json!([{ "oldUri": project.uri("worker.bicep"), "newUri": project.uri("job.bicep") }]);
    let edit = editor.request("workspace/willRenameFiles", json!({ "files": files }));
    editor.apply_workspace_edit(&edit);
    assert_eq!(
        editor.text("main.bicep"),
        format!("{comment}module worker 'job.bicep' = {{}}\n")
    );
}

#[test]
fn a_code_action_reads_a_closed_file_again_before_editing_it() {
    let module = "@allowed(['small'])\nparam size string\n";
    let project = crate::project(&format!(
        "module vm 'vm.bicep' = {{ params: {{ size: $0'large' }} }}\n//- vm.bicep\n{module}"
    ));
    let mut editor = editor_with_silent_watcher(&project);
    project.write("vm.bicep", format!("// A new first line.\n{module}"));
    let actions = editor.ask("codeAction", json!({ "context": { "diagnostics": [] } }));
    let opens_list = |action: &&Value| action["title"].as_str().unwrap().contains("@recommended");
    let action = actions.as_array().unwrap().iter().find(opens_list).unwrap();
    editor.apply_workspace_edit(&action["edit"]);
    assert_eq!(
        editor.text("vm.bicep"),
        "// A new first line.\n@recommended(['small'])\nparam size string\n"
    );
}
