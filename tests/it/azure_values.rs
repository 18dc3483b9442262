//! Azure's lists of values: where they are offered, what hovers say, and which typos are caught and fixed.

use serde_json::{Value, json};
use tricep_analysis::azure::{self, near_miss};

use crate::project;

const PLATFORM: [(&str, &str); 5] = [
    (
        "main.bicep",
        include_str!("../../examples/web-platform/main.bicep"),
    ),
    (
        "vault.bicep",
        include_str!("../../examples/web-platform/vault.bicep"),
    ),
    (
        "dev.bicepparam",
        include_str!("../../examples/web-platform/dev.bicepparam"),
    ),
    (
        "test.bicepparam",
        include_str!("../../examples/web-platform/test.bicepparam"),
    ),
    (
        "prod.bicepparam",
        include_str!("../../examples/web-platform/prod.bicepparam"),
    ),
];
const ACR_PULL: &str = "7f951dda-4ed3-4680-a7ca-43fe172d538d";

/// The web platform as a fixture, with one replacement in the file `name`, which comes first.
fn platform(name: &str, old: &str, new: &str) -> String {
    let mut fixture = String::new();
    for (file, text) in PLATFORM {
        if file == name {
            assert!(text.contains(old), "{old}");
            fixture.insert_str(0, &format!("//- {file}\n{}", text.replacen(old, new, 1)));
        } else {
            fixture += &format!("//- {file}\n{text}");
        }
    }
    fixture
}

/// The label of each item at the cursor and the text that it inserts, best first.
fn offered(fixture: &str) -> Vec<(String, String)> {
    let list = project(fixture).editor().ask("completion", json!({}));
    let mut items = list["items"].as_array().unwrap().clone();
    items.sort_by_key(|item| item["sortText"].to_string());
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let pair = |item: &Value| (text(&item["label"]), text(&item["textEdit"]["newText"]));
    items.iter().map(pair).collect()
}

fn inserted(fixture: &str, label: &str) -> Option<String> {
    let mut items = offered(fixture).into_iter();
    Some(items.find(|item| item.0 == format!("'{label}'"))?.1)
}

fn hover(fixture: &str) -> String {
    let hover = project(fixture).editor().ask("hover", json!({}));
    hover["contents"]["value"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

#[test]
fn each_list_is_offered_at_each_of_its_sites() {
    let table = include_str!("../../analysis/data/azure-values.tsv");
    let (_, sites) = table.split_once("[sites]\n").unwrap();
    for site in sites.lines() {
        let [type_name, path, list] = site.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{site}");
        };
        let mut body = "'$0'".to_owned();
        for step in path.rsplit('.') {
            body = match step.strip_suffix("[]") {
                Some(name) => format!("{{ {name}: [{body}] }}"),
                None => format!("{{ {step}: {body} }}"),
            };
        }
        let type_name = type_name.replace('*', "Microsoft.Web/sites");
        let existing = if path == "name" { "existing" } else { "" };
        let fixture = format!("resource a '{type_name}@2099-01-01' {existing} = {body}");
        let list = if list.starts_with("role") {
            azure::ROLE
        } else {
            list
        };
        let value = azure::list(list).unwrap().offered().next().unwrap().value;
        assert!(inserted(&fixture, value).is_some(), "{site}");
    }
}

#[test]
fn the_lists_reach_defaults_parameter_files_and_modules() {
    for (file, old, new, value) in [
        ("main.bicep", "'westeurope'", "'$0'", "swedencentral"),
        ("main.bicep", "'westeurope'", "$0", "swedencentral"),
        ("main.bicep", "'NODE|22-lts'", "'NO$0'", "NODE|24-lts"),
        (
            "main.bicep",
            "'Microsoft.Web/serverFarms'",
            "'$0'",
            "Microsoft.App/environments",
        ),
        ("main.bicep", "role: vaultRole", "role: '$0'", "AcrPull"),
        (
            "main.bicep",
            "param planSize",
            "@recommended([$0])\nparam planSize",
            "P1v3",
        ),
        ("prod.bicepparam", "'westeurope'", "'$0'", "swedencentral"),
        ("prod.bicepparam", "'P1V3'", "'$0'", "P2v3"),
        (
            "prod.bicepparam",
            "'Standard_D2ds_v5'",
            "'$0'",
            "Standard_E2ds_v5",
        ),
        ("vault.bicep", "['vault']", "[$0]", "vault"),
    ] {
        assert!(
            inserted(&platform(file, old, new), value).is_some(),
            "{new}"
        );
    }
    assert_eq!(offered(&platform("dev.bicepparam", "'dev'", "'$0'")), []);
}

#[test]
fn a_parameter_comes_before_the_regions_and_a_closed_enum_hides_them() {
    let items = offered(&platform(
        "vault.bicep",
        "location: location",
        "location: $0",
    ));
    let position = |label: &str| items.iter().position(|item| item.0 == label).unwrap();
    assert!(position("location") < position("'australiacentral'"));
    let closed = "@allowed(['a', 'b'])\nparam location string = '$0'";
    let closed = platform("main.bicep", "param location string = 'westeurope'", closed);
    assert_eq!(offered(&closed).len(), 2);
}

#[test]
fn a_role_is_inserted_in_the_form_that_its_place_takes() {
    let assignment = "resource a 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  properties: { roleDefinitionId: '$0' }
}";
    let guid = format!("'{ACR_PULL}'");
    let id = format!("ResourceId('Microsoft.Authorization/roleDefinitions', {guid})");
    let passed = assignment.replace("'$0'", "role");
    for (fixture, text) in [
        (assignment.to_owned(), format!("subscription{id}")),
        (
            format!("targetScope = 'managementGroup'\n{assignment}"),
            format!("tenant{id}"),
        ),
        (
            format!(
                "//- a.bicepparam\nusing 'a.bicep'\nparam role = '$0'\n//- a.bicep\nparam role string\n{passed}"
            ),
            format!("'/providers/Microsoft.Authorization/roleDefinitions/{ACR_PULL}'"),
        ),
        (
            "var a = resourceId('Microsoft.Authorization/roleDefinitions', '$0')".into(),
            guid.clone(),
        ),
        ("var a = roleDefinitions('$0')".into(), "'AcrPull'".into()),
    ] {
        assert_eq!(inserted(&fixture, "AcrPull"), Some(text), "{fixture}");
    }
}

/// A registry module is a built template, so this builds one.
#[test]
fn a_built_module_takes_the_names_in_its_table_and_the_groups_of_its_target() {
    let module = platform("vault.bicep", "['vault']", "[group] ").replacen(
        "param role",
        "param group string\nparam role",
        1,
    );
    let template = project(&module)
        .run(&["build", "vault.bicep", "--stdout"])
        .stdout;
    let call = |params: &str| {
        format!("module a 'a.json' = {{ params: {{ {params} }} }}\n//- a.json\n{template}")
    };
    let (role, known) = (call("role: '$0'"), "Key Vault Secrets User");
    assert_eq!(inserted(&role, known), Some(format!("'{known}'")));
    assert_eq!(inserted(&role, "AcrPull"), Some(format!("'{ACR_PULL}'")));
    assert_eq!(
        offered(&call("group: '$0'")),
        [("'vault'".into(), "'vault'".into())]
    );
}

#[test]
fn groups_and_zones_follow_from_the_target() {
    let storage = "resourceId('Microsoft.Storage/storageAccounts', 'logs'), groupIds: [";
    let old = "vault.id, groupIds: ['vault']";
    let groups = offered(&platform("vault.bicep", old, &format!("{storage}'$0']")));
    assert_eq!((groups[0].0.as_str(), groups.len()), ("'blob'", 11));

    let zone = platform("vault.bicep", "'privatelink.vaultcore.azure.net'", "'$0'");
    assert_eq!(offered(&zone)[0].1, "'privatelink.vaultcore.azure.net'");
    let zone = zone.replace(old, &format!("{storage}'queue']"));
    assert_eq!(
        offered(&zone)[0].1,
        "'privatelink.queue.${environment().suffixes.storage}'"
    );
}

#[test]
fn a_guid_shows_its_role() {
    let fixture = format!("$0var a = '${{prefix}}/{}'$0", ACR_PULL.to_uppercase());
    let hints = project(&fixture).editor().ask("inlayHint", json!({}));
    assert_eq!(hints[0]["label"], "AcrPull");
    assert_eq!(
        hover(&format!("var a = ['$0{ACR_PULL}']")),
        "The built-in role **AcrPull**."
    );
    assert_eq!(
        hover("var a = '$000000000-0000-0000-0000-000000000001'"),
        ""
    );
}

#[test]
fn hovers_give_naming_rules_and_lists() {
    let rule = hover(&platform("vault.bicep", "  name: name", "  $0name: name"));
    assert!(
        rule.contains("3 to 24 characters. Only letters, digits and `-`."),
        "{rule}"
    );
    assert!(
        rule.contains("No `--`. It must be unique in all of Azure."),
        "{rule}"
    );
    let list = hover(&platform("main.bicep", "param stack", "param $0stack"));
    assert!(list.contains("each known runtime stack"), "{list}");
    let region = hover(&platform("prod.bicepparam", "westeurope", "west$0europe"));
    assert!(region.contains("West Europe, 3 zones"), "{region}");
}

#[test]
fn each_mistake_in_the_platform_is_caught_once_and_fixed() {
    assert!(
        !project(&platform("main.bicep", "", ""))
            .run(&["check"])
            .stdout
            .contains("warning[")
    );
    for (file, right, wrong) in [
        ("prod.bicepparam", "'westeurope'", "'westeurop'"),
        ("prod.bicepparam", "'P1V3'", "'P1V33'"),
        (
            "prod.bicepparam",
            "'Key Vault Secrets User'",
            "'Key Vault Secret User'",
        ),
        ("prod.bicepparam", "'GeneralPurpose'", "'Burstable'"),
        ("test.bicepparam", "'northeurope'", "'notrheurope'"),
        ("main.bicep", "'NODE|22-lts'", "'NODE:22-lts'"),
        (
            "main.bicep",
            "'Microsoft.Web/serverFarms'",
            "'Microsoft.Web/serverFarm'",
        ),
        ("vault.bicep", "'vault']", "'vaults']"),
        (
            "vault.bicep",
            "'privatelink.vaultcore.azure.net'",
            "'privatelink.vaultcore.azure.ent'",
        ),
    ] {
        let project = project(&platform(file, right, wrong));
        let report = project.run(&["check"]).stdout;
        assert_eq!(report.matches("warning[").count(), 1, "{report}");

        let mut editor = project.editor();
        let typo = loop {
            if let Some(typo) = editor.diagnostics(file).pop() {
                break typo;
            }
        };
        let context = json!({ "diagnostics": [typo] });
        let actions = editor.ask(
            "codeAction",
            json!({ "range": typo["range"], "context": context }),
        );
        let mut fixes = actions.as_array().unwrap().iter();
        let fix = fixes.find(|it| it["title"].as_str().unwrap().starts_with("Change to"));
        editor.apply_workspace_edit(&fix.unwrap()["edit"]);
        let (_, original) = PLATFORM.iter().find(|it| it.0 == file).unwrap();
        assert!(
            editor
                .text(file)
                .trim()
                .eq_ignore_ascii_case(original.trim()),
            "{wrong}"
        );
    }
}

/// Each listed value once was newer than the rest of its list.
#[test]
fn no_listed_value_would_be_a_typo_if_the_list_lacked_it() {
    let mut mistaken = Vec::new();
    for list in azure::lists() {
        let values = || list.entries.iter().map(|entry| entry.value);
        for value in values() {
            let others = values().filter(|other| *other != value);
            mistaken.extend(
                near_miss(value, others, list.spelling).map(|other| format!("{value} {other}")),
            );
        }
    }
    // The two zones of Log Analytics.
    let pair = ["oms", "ods"].map(|it| format!("privatelink.{it}.opinsights.azure.com"));
    assert_eq!(
        mistaken,
        [pair.join(" "), format!("{} {}", pair[1], pair[0])]
    );
}

#[test]
fn the_quick_test_misses_no_typo() {
    let mut random = fastrand::Rng::with_seed(20);
    let mut typos = 0;
    for list in azure::lists() {
        for _ in 0..40 {
            let mut letters: Vec<char> = random
                .choice(&list.entries)
                .unwrap()
                .value
                .chars()
                .collect();
            let (at, letter) = (
                random.usize(..letters.len()),
                random.choice(['e', 'é', '3', ' ', '_']).unwrap(),
            );
            match random.u8(..4) {
                0 => _ = letters.remove(at),
                1 => letters.insert(at, letter),
                2 => letters[at] = letter,
                _ => letters.swap(at, at.saturating_sub(1)),
            }
            let written = String::from_iter(letters);
            if list.near_miss(&written).is_some() {
                assert!(azure::is_near_any_list(&written), "{written}");
                typos += 1;
            }
        }
    }
    assert!(typos > 300, "{typos}");
}

#[test]
fn the_enum_of_a_property_or_a_module_reaches_what_is_passed_on_to_it() {
    let store = "param size string
param sku object
param action string
var rules = { defaultAction: action }
resource a 'Microsoft.Storage/storageAccounts@2024-01-01' = [for i in range(0, 2): {
  kind: size
  sku: sku
  properties: { networkAcls: rules }
}]";
    let values =
        |text: &str| format!("//- a.bicepparam\nusing 'a.bicep'\n{text}\n//- a.bicep\n{store}");
    let call = "param a string = '$0'\nmodule m 'a.bicep' = { params: { size: a } }\n//- a.bicep\n";
    for (fixture, value) in [
        (
            store.replace("size string", "size string = '$0'"),
            "StorageV2",
        ),
        (values("param size = '$0'"), "StorageV2"),
        (values("param sku = { name: '$0' }"), "Standard_ZRS"),
        (values("param action = '$0'"), "Deny"),
        (format!("{call}{store}"), "StorageV2"),
        (format!("{call}param size 'small' | '{{large}}'"), "small"),
    ] {
        assert_eq!(
            inserted(&fixture, value),
            Some(format!("'{value}'")),
            "{fixture}"
        );
    }
    let chosen = store.replace("size string", "size 'BlobStorage' | string = '$0'");
    assert_eq!(offered(&chosen).len(), 1);
}
