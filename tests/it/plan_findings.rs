//! The findings of plans in `check` and in the editor. `tests/specs/plan` says what is found.

use serde_json::{Value, json};
use tricep_tests::{Project, pulling};

use crate::project;

const PARALLEL_SUBNETS: &str = "param names string[]
resource network 'Microsoft.Network/virtualNetworks@2024-01-01' existing = { name: 'hub' }
resource subnets 'Microsoft.Network/virtualNetworks/subnets@2024-01-01' = [
  for name in names: { parent: network, name: name }
]
";

const ZONE_MODULE: &str = "//- zone.bicep
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.example', location: 'global' }
";

fn codes(diagnostics: &[Value]) -> Vec<&str> {
    let each = diagnostics.iter();
    each.map(|it| it["code"].as_str().unwrap()).collect()
}

fn check(project: &Project, name: &str) -> Vec<Value> {
    let output = project.run(&["check", "--diagnostics-format", "json", name]);
    serde_json::from_value(output.json()).unwrap()
}

#[test]
fn a_build_does_not_plan_even_if_the_rule_is_an_error() {
    let config = r#"{"analyzers":{"core":{"rules":{"deployment-race":{"level":"error"}}}}}"#;
    let project = project(&format!("{PARALLEL_SUBNETS}//- bicepconfig.json\n{config}"));
    assert_eq!(project.run(&["check"]).status, 1);
    let build = project.run(&["build", "main.bicep", "--stdout"]);
    assert_eq!((build.status, &*build.stderr), (0, ""));
    project.write("bicepconfig.json", config.replace("error", "off"));
    assert_eq!(check(&project, "main.bicep"), [] as [Value; 0]);
}

#[test]
fn fixes_remove_each_kind_of_race() {
    let project = project(&format!(
        "{PARALLEL_SUBNETS}module maker 'zone.bicep' = {{}}
resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = {{
  name: 'a.example'
}}
resource record 'Microsoft.Network/dnsZones/A@2018-05-01' = {{
  parent: zone
  name: 'www'
  dependsOn: [subnets]
}}
output servers array = zone.properties.nameServers
{ZONE_MODULE}"
    ));
    assert_eq!(
        codes(&check(&project, "main.bicep")),
        ["deployment-race"; 3]
    );
    project.run(&["check", "--fix"]);
    assert_eq!(check(&project, "main.bicep"), [] as [Value; 0]);
    let fixed = project.read("main.bicep");
    for part in [
        "@batchSize(1)\nresource subnets",
        "  name: 'a.example'\n  dependsOn: [maker]\n}",
        "dependsOn: [subnets, maker]",
    ] {
        assert!(fixed.contains(part), "{fixed}");
    }
}

#[test]
fn a_template_is_weighed_without_white_space_and_with_each_copy() {
    let calls = |count: usize| -> String {
        let call = |n: usize| format!("module page{n} 'page.bicep' = {{}}\n");
        (0..count).map(call).collect()
    };
    let project = project("//- page.bicep\noutput data array = loadJsonContent('data.json')");
    // 400 kB as it is sent, and several times that when it is indented.
    project.write("data.json", json!(vec!["1234567"; 40_000]).to_string());
    project.write("main.bicep", calls(10));
    assert_eq!(check(&project, "main.bicep"), [] as [Value; 0]);
    project.write("main.bicep", calls(11));
    let found = check(&project, "main.bicep");
    assert_eq!(codes(&found), ["template-too-large"]);
    let message = found[0]["message"].as_str().unwrap();
    assert!(
        message.contains("`page0` and its like (11 calls"),
        "{message}"
    );
}

#[test]
fn a_resource_and_an_expression_have_limits_of_their_own() {
    let project = project("");
    let found = |text: String| {
        project.write("main.bicep", text);
        let mut found = check(&project, "main.bicep");
        found.retain(|it| it["code"] == "template-too-large");
        found
            .pop()
            .map(|it| it["message"].as_str().unwrap().to_owned())
    };
    let expression = |length: usize| {
        found(format!(
            "param a string\noutput b string = '${{a}}{}'",
            "x".repeat(length)
        ))
    };
    assert_eq!(expression(81_000), None);
    assert!(expression(82_000).unwrap().contains("the limit is 81920"));
    let resource = |count: usize| {
        found(format!(
            "var line = '{}'
resource book 'Microsoft.Insights/workbooks@2023-06-01' = {{
  name: guid('a')
  location: 'westeurope'
  properties: {{ category: 'a', displayName: 'a', serializedData: '', tags: [for _ in range(0, {count}): line] }}
}}",
            "x".repeat(10_000)
        ))
    };
    assert_eq!(resource(100), None);
    assert!(resource(110).unwrap().contains("the limit for one is 1 MB"));
}

#[test]
fn no_secret_is_shown() {
    let project = project(
        "@secure()
param token string
param position int
@secure()
output part string = [token][position]
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: '${token}!', location: 'global' }
//- main.bicepparam
using 'main.bicep'
param token = 'hunter2'
param position = 3",
    );
    for format in ["default", "json", "sarif"] {
        let output = project.run(&["check", "--diagnostics-format", format]);
        for code in ["deployment-fails", "invalid-resource-name"] {
            assert!(output.stdout.contains(code), "{output:?}");
        }
        assert!(!output.stdout.contains("hunter2"), "{output:?}");
    }
}

#[test]
fn a_mistake_in_the_environments_is_only_a_warning() {
    let project = project(
        r#"//- main.bicep
//- bicepconfig.json
{"tricep": {"environments": {"prod": {}, "a.bicepparam": {"group": "x", "location": 1}, "b.bicepparam": []}}}"#,
    );
    assert_eq!(
        codes(&check(&project, "main.bicep")),
        ["invalid-setting"; 4]
    );
}

#[test]
fn pushed_findings_follow_the_other_diagnostics_and_last_through_an_edit() {
    let project = project(PARALLEL_SUBNETS);
    let mut editor = project.editor();
    editor.await_codes("main.bicep", &["deployment-race"]);

    editor.replace("main.bicep", "param names", "var unused = 1\nparam names");
    let first = editor.diagnostics("main.bicep");
    assert_eq!(codes(&first), ["no-unused-vars", "deployment-race"]);

    let range = &first[1]["range"];
    assert_eq!(range["start"]["line"], 3);
    let context = json!({ "diagnostics": [], "only": ["quickfix"] });
    let actions = editor.ask("codeAction", json!({ "range": range, "context": context }));
    assert_eq!(actions[0]["title"], "Put `@batchSize(1)` on `subnets`");

    editor.replace(
        "main.bicep",
        "resource subnets",
        "@batchSize(1)\nresource subnets",
    );
    editor.await_codes("main.bicep", &["no-unused-vars"]);
}

#[test]
fn a_pulling_client_is_told_when_the_plan_has_news() {
    let project =
        project(&PARALLEL_SUBNETS.replace("resource subnets", "@batchSize(1)\nresource subnets"));
    let mut editor = project.editor_with(json!({ "capabilities": pulling(json!({})) }));
    editor.open("main.bicep");
    editor.replace("main.bicep", "@batchSize(1)\n", "");
    let document = editor.document("main.bicep");
    // The first answer has the finding only if this client was slower than the plan.
    loop {
        let report = editor.request("textDocument/diagnostic", document.clone());
        if codes(report["items"].as_array().unwrap()) == ["deployment-race"] {
            break;
        }
        editor.wait_for(|it| it["method"] == "workspace/diagnostic/refresh");
    }
}
