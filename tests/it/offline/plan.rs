use expect_test::expect;
use serde_json::{Value, json};
use tricep_tests::Project;

use super::run;
use crate::{project, utf16};

const SHOP: &str = "
targetScope = 'subscription'
param stage string
param lanes string[] = []
param audited bool = false
resource group 'Microsoft.Resources/resourceGroups@2024-03-01' = {
  name: 'shop-${stage}'
  location: 'westeurope'
}
module store 'store.bicep' = {
  scope: group
  params: { stage: stage, lanes: lanes, audited: audited }
}
output account string = store.outputs.name
//- store.bicep
param stage string
param lanes string[]
param audited bool
resource account 'Microsoft.Storage/storageAccounts@2023-05-01' = {
  name: 'st${stage}${uniqueString(resourceGroup().id)}'
  location: resourceGroup().location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  resource queues 'queueServices' = {
    name: 'default'
    resource queue 'queues' = [for lane in lanes: { name: lane }]
  }
}
@onlyIfNotExists()
resource auditor 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = if (audited) {
  name: 'auditor'
  location: resourceGroup().location
}
output name string = account.name
//- prod.bicepparam
using 'main.bicep'
param stage = 'prod'
param lanes = ['orders', 'refunds']
param audited = true
//- shared.bicepparam
using none
";

const ECHO: &str = "
param text string = 'none'
param count int = 0
param flag bool = false
param list array = []
param map object = {}
output all array = [text, count, flag, list, map]
";

fn echoed(project: &Project, parameters: &str) -> Value {
    let line = format!("plan main.bicep --format json --parameters {parameters}");
    run(project, &line).json()[0]["outputs"]["all"].clone()
}

#[test]
fn a_folder_gives_a_tree_for_each_parameter_file_with_a_template() {
    let output = run(&project(SHOP), "plan");
    assert_eq!((output.status, &*output.stderr), (0, ""));
    expect![[r#"
        Plan of prod.bicepparam

        Subscription <unknown>
          + Microsoft.Resources/resourceGroups 'shop-prod'  (group)

        Resource group 'shop-prod' in subscription <unknown>
          + Microsoft.Storage/storageAccounts 'stprod<13 characters>'  (store > account)
            + Microsoft.Storage/storageAccounts/queueServices 'stprod<13 characters>/default'  (store > account::queues)
              + Microsoft.Storage/storageAccounts/queueServices/queues 'stprod<13 characters>/default/orders'  (store > account::queues::queue[0])
              + Microsoft.Storage/storageAccounts/queueServices/queues 'stprod<13 characters>/default/refunds'  (store > account::queues::queue[1])
          + Microsoft.ManagedIdentity/userAssignedIdentities 'auditor'  (store > auditor) @onlyIfNotExists()

        Outputs
          account = 'stprod<13 characters>'

        Planned 6 resources, with no findings.
    "#]].assert_eq(&output.stdout);
}

#[test]
fn bodies_are_shown_on_request() {
    let line = "plan store.bicep --bodies --location uksouth -p stage=dev lanes=[] audited=false";
    expect![[r#"
        Plan of store.bicep

        Resource group <unknown> in subscription <unknown>
          + Microsoft.Storage/storageAccounts@2023-05-01 'stdev<13 characters>'  (account)
            {
              location: 'uksouth'
              kind: 'StorageV2'
              sku: {
                name: 'Standard_LRS'
              }
            }
            + Microsoft.Storage/storageAccounts/queueServices@2023-05-01 'stdev<13 characters>/default'  (account::queues)
              {}

        Outputs
          name = 'stdev<13 characters>'

        Planned 2 resources, with no findings.
    "#]].assert_eq(&run(&project(SHOP), line).stdout);
}

#[test]
fn a_template_alone_has_unknown_values_for_its_required_parameters() {
    let output = run(&project(SHOP), "plan store.bicep");
    assert_eq!(output.status, 0);
    expect![[r#"
        Plan of store.bicep

        Resource group <unknown> in subscription <unknown>
          + Microsoft.Storage/storageAccounts 'st<unknown><13 characters>'  (account)
            + Microsoft.Storage/storageAccounts/queueServices 'st<unknown><13 characters>/default'  (account::queues)
              ? Microsoft.Storage/storageAccounts/queueServices/queues 'st<unknown><13 characters>/default/<unknown>'  (account::queues::queue[*]), for each item of an unknown loop
          ? Microsoft.ManagedIdentity/userAssignedIdentities 'auditor'  (auditor) @onlyIfNotExists(), if an unknown condition holds

        Outputs
          name = 'st<unknown><13 characters>'

        Unknown inputs
          The parameter `stage` has no value.
          The parameter `lanes` has no value.
          The parameter `audited` has no value.

        Planned 4 resources (2 uncertain), with no findings.
    "#]].assert_eq(&output.stdout);
}

#[test]
fn a_json_template_is_planned_like_its_source() {
    let project = project(SHOP);
    run(&project, "build main.bicep");
    run(&project, "build-params prod.bicepparam --outfile prod.json");
    let bodies = |line: &str| {
        let documents = run(&project, &format!("{line} --format json")).json();
        let resources = documents[0]["resources"].as_array().unwrap().iter();
        Vec::from_iter(resources.map(|it| (it["name"].clone(), it["body"].clone())))
    };
    let from_source = bodies("plan prod.bicepparam --subscription-id s");
    assert_eq!(from_source.len(), 6);
    assert_eq!(
        bodies("plan main.json --subscription-id s -p prod.json"),
        from_source
    );
}

#[test]
fn flags_replace_the_settings_of_an_environment() {
    let project = project(SHOP);
    let environments = json!({ "prod.bicepparam": { "subscriptionId": "configured" } });
    let config = json!({ "tricep": { "environments": environments } });
    project.write("other.json", config.to_string());
    let group = |flags: &str| {
        let line = format!("plan prod.bicepparam --format json --config other.json{flags}");
        run(&project, &line).json()[0]["resources"][0].clone()
    };
    assert_eq!(group("")["scope"], "/subscriptions/configured");
    expect![[r#"
        {
          "id": "/subscriptions/given/resourceGroups/shop-prod",
          "type": "Microsoft.Resources/resourceGroups",
          "name": "shop-prod",
          "apiVersion": "2024-03-01",
          "scope": "/subscriptions/given",
          "extension": null,
          "file": "main.bicep",
          "path": [
            "group"
          ],
          "certain": true,
          "options": {},
          "body": {
            "location": "westeurope"
          }
        }"#]]
    .assert_eq(&format!("{:#}", group(" --subscription-id given")));
}

#[test]
fn an_unset_environment_variable_is_unknown_also_through_other_declarations_and_files() {
    let project = project(&format!(
        "{ECHO}//- base.bicepparam
using none
param count = int(readEnvironmentVariable('TRICEP_UNSET_COUNT'))
//- dev.bicepparam
using 'main.bicep'
extends 'base.bicepparam'
var stage = readEnvironmentVariable('TRICEP_UNSET_STAGE')
param text = 'app-${{stage}}'
"
    ));
    let output = run(&project, "plan dev.bicepparam");
    assert_eq!((output.status, &*output.stderr), (0, ""));
    expect![[r#"
        Plan of dev.bicepparam

        Outputs
          all = ['app-<unknown>', <unknown>, false, [], {}]

        Unknown inputs
          The environment variable 'TRICEP_UNSET_COUNT' is not set.
          The environment variable 'TRICEP_UNSET_STAGE' is not set.

        Planned no resources, with no findings.
    "#]]
    .assert_eq(&output.stdout);
}

#[test]
fn a_finding_gives_the_status_1_unless_it_is_suppressed() {
    let project = project(SHOP);
    let line = "plan prod.bicepparam --format json -p stage=far-too-long-a-name";
    let output = run(&project, line);
    assert_eq!(output.status, 1);
    assert!(
        output.stderr.contains("[invalid-resource-name]"),
        "{output:?}"
    );
    let code = &output.json()[0]["diagnostics"][0]["code"];
    assert_eq!(code, "invalid-resource-name");

    let source = project.read("store.bicep");
    let directive = "#disable-diagnostics invalid-resource-name\n";
    project.write("store.bicep", format!("{directive}{source}"));
    assert_eq!(run(&project, line).status, 0);
}

#[test]
fn a_file_with_errors_has_no_plan_and_does_not_stop_the_others() {
    let project = project(SHOP);
    project.write("bad.bicepparam", "using 'main.bicep'\nparam stage = 1\n");
    let output = run(&project, "plan . --format json");
    assert_eq!(output.status, 1);
    assert!(output.stderr.contains("error[BCP033]"), "{output:?}");
    let documents = output.json();
    assert_eq!(documents[0]["complete"], false);
    assert_eq!(documents[1]["complete"], true);
}

#[test]
fn a_value_is_read_as_its_parameter_is_typed() {
    let values = r#"text=a=007 COUNT=-4 flag=True list=[1,"b"] map={"k":null} count=5"#;
    let expected = json!(["a=007", 5, true, [1, "b"], { "k": null }]);
    assert_eq!(echoed(&project(ECHO), values), expected);
}

#[test]
fn a_parameter_file_is_read_however_it_was_saved() {
    let project = project(ECHO);
    let strict = r#"{ "parameters": { "text": { "value": "é" }, "count": { "value": 2 } } }"#;
    let loose = "{\r\n// note\r\n\"Parameters\": { \"Text\": { \"Value\": \"é\", }, /* two */ \"count\": { \"value\": 2 }, },\r\n}";
    let bare = r#"{ "text": { "value": "é" }, "count": { "value": 2 } }"#;
    let marked = format!("\u{feff}{strict}");
    let wide = utf16(&marked, u16::to_le_bytes);
    for bytes in [loose.as_bytes(), bare.as_bytes(), marked.as_bytes(), &wide] {
        project.write("p.json", bytes);
        assert_eq!(echoed(&project, "@p.json"), json!(["é", 2, false, [], {}]));
    }
    assert_eq!(echoed(&project, "p.json count=3")[1], 3);

    project.write("p.json", r#"{ "count": { "value": "${REPLICAS=2}" } }"#);
    assert_eq!(echoed(&project, "p.json")[1], "[parameters('count')]");
}

#[test]
fn a_parameter_file_that_lacks_a_value_is_a_finding() {
    let project = project("param size int\noutput twice int = size * 2\n//- p.json\n{}");
    let output = run(&project, "plan main.bicep -p p.json");
    assert_eq!(output.status, 1);
    assert!(output.stderr.contains("`size` needs a value"), "{output:?}");
}

#[test]
fn bad_input_gets_one_clear_error() {
    let project = project(&format!(
        "{ECHO}//- none.bicepparam\nusing none\n//- cut.json\n{{ \"a\": \n//- flat.json\n{{ \"text\": \"a\" }}"
    ));
    let mut errors = String::new();
    for arguments in [
        ".",
        "missing.bicepparam",
        "none.bicepparam",
        "flat.json",
        "main.bicep count=1",
        "-p count=1 main.bicep",
        "main.bicep -p coumt=1",
        "main.bicep -p count=many",
        "main.bicep -p list={}",
        "main.bicep -p count 1",
        "main.bicep -p missing.json",
        "main.bicep -p cut.json",
        "main.bicep -p flat.json",
        "main.bicep -p none.bicepparam",
    ] {
        let output = run(&project, &format!("plan {arguments}"));
        assert_eq!((output.status, &*output.stdout), (2, ""), "{arguments}");
        errors += &output.stderr;
    }
    expect![[r#"
        error: found no .bicepparam file that is `using` a template; to plan a template, name it
        error: missing.bicepparam does not exist
        error: cannot plan none.bicepparam: it is not `using` a template
        error: cannot plan flat.json: it is not a deployment template: its `$schema` is not that of a deployment template
        error: an argument with `=` is no file; put --parameters before a parameter's value
        error: main.bicep is not a JSON parameter file; name it before --parameters
        error: cannot plan main.bicep: the template has no parameter `coumt`; did you mean `count`?
        error: cannot plan main.bicep: the value of the parameter `count` must be a whole number
        error: cannot plan main.bicep: the value of the parameter `list` must be a JSON array
        error: value 1 of --parameters is neither a file nor NAME=VALUE
        error: missing.json does not exist
        error: cannot plan main.bicep: cut.json is not a parameter file: unexpected end of input on line 2 column 1
        error: cannot plan main.bicep: flat.json is not a parameter file: `text` must be an object with a `value` or a `reference`
        error: none.bicepparam is not a JSON parameter file; name it before --parameters
    "#]].assert_eq(&errors);
}

#[test]
fn what_is_left_out_is_named() {
    let linked = json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "resources": [{
            "type": "Microsoft.Resources/deployments",
            "apiVersion": "2022-09-01",
            "name": "remote",
            "properties": { "mode": "Incremental", "templateLink": { "relativePath": "a.json" } },
        }],
    });
    let project = project(
        "output n array = map(range(0, 9000), a => length(map(range(0, 9000), b => '${a}${b}')))",
    );
    project.write("linked.json", linked.to_string());
    let output = run(&project, "plan linked.json");
    assert_eq!(output.status, 0);
    expect![[r#"
        Plan of linked.json

        Not planned
          In module `Microsoft.Resources/deployments 'remote'`: The template of this deployment is not known offline.

        Planned no resources, with no findings.
    "#]].assert_eq(&output.stdout);

    let output = run(&project, "plan main.bicep");
    assert_eq!(output.status, 2);
    assert!(output.stdout.contains("stopped early"), "{output:?}");
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let hostile = "a\u{1b}[2J\u{9b}\r\n##vso[task.complete]";
    let template = json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "languageVersion": "2.0",
        "resources": { hostile: {
            "type": format!("Example.Things/{hostile}"),
            "apiVersion": hostile,
            "name": hostile,
            "properties": { hostile: hostile },
        } },
        "outputs": { hostile: { "type": "string", "value": hostile } },
    });
    let project = project("");
    project.write("t.json", template.to_string());
    for flag in ["--bodies", "--format=tree", "--format=json"] {
        let output = run(&project, &format!("plan t.json {flag}"));
        let all = output.stdout + &output.stderr;
        assert!(all.contains("Example.Things"), "{all}");
        assert!(
            !all.contains(|it: char| it.is_control() && it != '\n'),
            "{all}"
        );
        assert!(!all.contains("##vso["), "{all}");
    }
    let documents = run(&project, "plan t.json --format json").json();
    assert_eq!(documents[0]["outputs"][hostile], hostile);
}
