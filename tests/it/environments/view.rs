//! The plan view.

use expect_test::expect;
use serde_json::{Value, json};
use tricep_tests::Editor;

use super::{PROD, SHOP, choose, eventually, request, start};
use crate::project;

fn view(editor: &mut Editor, extra: Value) -> Value {
    request(editor, "tricep/plan", "main.bicep", extra).unwrap()
}

fn drawn(view: &Value) -> String {
    fn draw(nodes: &Value, depth: usize, keys: &mut Vec<Value>, text: &mut String) {
        for node in nodes.as_array().unwrap() {
            assert!(!keys.contains(&node["key"]), "{node}");
            keys.push(node["key"].clone());
            let parts = ["change", "label", "description"].map(|key| node[key].as_str());
            let parts: Vec<&str> = parts.into_iter().flatten().collect();
            *text += &format!("{}{}\n", "  ".repeat(depth), parts.join(" | "));
            draw(&node["children"], depth + 1, keys, text);
        }
    }
    let mut text = format!("{} {}\n", view["title"], view["summary"]);
    draw(&view["nodes"], 0, &mut Vec::new(), &mut text);
    text
}

#[test]
fn it_lists_resources_by_scope_with_their_bodies_and_sources() {
    let project = project(SHOP);
    let mut editor = start(&project, &["main.bicep", PROD]);
    let alone = view(&mut editor, json!({}));
    assert_eq!(alone["title"], "Plan of main.bicep");
    assert_eq!(alone["environment"], Value::Null);

    choose(&mut editor, "main.bicep", Some(PROD));
    let plan = view(&mut editor, json!({ "instances": true }));
    expect![[r#"
        "Plan of stages/prod.bicepparam" "5 resources, no findings"
        Resource group <unknown> in subscription <unknown>
          ip-prod | Microsoft.Network/publicIPAddresses  (address)
          stprodred | Microsoft.Storage/storageAccounts  (stores[0] > account)
            stprodred/default | Microsoft.Storage/storageAccounts/queueServices  (stores[0] > account::queues)
          stprodblue | Microsoft.Storage/storageAccounts  (stores[1] > account)
            stprodblue/default | Microsoft.Storage/storageAccounts/queueServices  (stores[1] > account::queues)
        Outputs
          first | 'stprodred'
    "#]].assert_eq(&drawn(&plan));
    let account = &plan["nodes"][0]["children"][2];
    assert_eq!(account["location"]["uri"], project.uri("store.bicep"));
    assert_eq!(account["location"]["range"]["start"]["line"], 1);
    let instances = plan["instances"].as_array().unwrap();
    let instance = instances.iter().find(|it| it["key"] == account["key"]);
    assert_eq!(instance.unwrap()["path"], json!(["stores[1]", "account"]));
    assert_eq!(instance.unwrap()["module"], "/stores[1]");

    editor.replace(PROD, "blue", "gold");
    let key = json!({ "key": account["key"] });
    let body = request(&mut editor, "tricep/planBody", PROD, key.clone()).unwrap();
    expect![[r#"
        // Microsoft.Storage/storageAccounts@2023-05-01
        // name: 'stprodgold'
        // id: '/subscriptions/<36 characters>/resourceGroups/<unknown>/providers/Microsoft.Storage/storageAccounts/stprodgold'
        {
          location: <unknown>
          kind: 'StorageV2'
          sku: {
            name: 'Standard_LRS'
          }
        }
    "#]].assert_eq(body["text"].as_str().unwrap());
    editor.replace(PROD, ", 'gold'", "");
    assert!(request(&mut editor, "tricep/planBody", PROD, key).is_err());

    editor.replace("main.bicep", "st${stage}", "st${stag}");
    let error = view(&mut editor, json!({}))["error"].take();
    let error = error.as_str().unwrap();
    assert!(
        error.starts_with("main.bicep has an error on line 4"),
        "{error}"
    );
}

#[test]
fn it_shows_findings_and_the_changes_since_a_revision() {
    let project = project(SHOP);
    let mut editor = start(&project, &["main.bicep", "store.bicep", PROD]);
    choose(&mut editor, "main.bicep", Some(PROD));
    let since = || json!({ "since": "HEAD" });
    assert_eq!(view(&mut editor, since())["nodes"][0]["kind"], "note");

    project.commit();
    let summary = |editor: &mut Editor| view(editor, since())["summary"].as_str().unwrap().into();
    let same = "5 resources, no findings, no changes since HEAD";
    eventually(&mut editor, same, summary);
    editor.replace(PROD, "blue", "Gold");
    editor.replace(PROD, "true", "false");
    editor.replace("store.bicep", "LRS", "ZRS");
    expect![[r#"
        "Plan of stages/prod.bicepparam" "4 resources, 1 finding, 4 changes since HEAD"
        Findings
          The name 'stprodGold' holds the capital `G`, which is not allowed for a `Microsoft.Storage/storageAccounts`. | invalid-resource-name
        Resource group <unknown> in subscription <unknown>
          changed | stprodred | Microsoft.Storage/storageAccounts  (stores[0] > account)
            sku.name: 'Standard_LRS' => 'Standard_ZRS'
            stprodred/default | Microsoft.Storage/storageAccounts/queueServices  (stores[0] > account::queues)
          replaced | stprodGold | Microsoft.Storage/storageAccounts  (stores[1] > account)
            This is a new, empty account. The old one is left behind with its data, or a stack deletes it.
            name: 'stprodblue' => 'stprodGold'
            sku.name: 'Standard_LRS' => 'Standard_ZRS'
            replaced | stprodGold/default | Microsoft.Storage/storageAccounts/queueServices  (stores[1] > account::queues)
              This is a new resource. The old one is left behind, or a stack deletes it.
              name: 'stprodblue/default' => 'stprodGold/default'
          removed | ip-prod | Microsoft.Network/publicIPAddresses  (address)
            It is no longer declared. It stays in Azure, unless a stack or the complete mode deletes it.
        Outputs
          first | 'stprodred'
    "#]].assert_eq(&drawn(&view(&mut editor, since())));
}
