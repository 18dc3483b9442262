//! The decorator on a module call.

use serde_json::json;
use tricep_tests::simulator::Cloud;

use super::histories::{SEEDS, plain_estate, run_history};
use super::{ESTATE, ZONE, always_modified, run};
use crate::dialect::built;

#[test]
fn any_history_of_a_decorated_module_ends_as_it_would_without_the_decorator() {
    let parameters = &ESTATE[..ESTATE.find('@').unwrap()];
    let names = parameters.lines().filter_map(|it| it.split(' ').nth(1));
    let arguments = Vec::from_iter(names.map(|it| format!("{it}: {it}"))).join(", ");
    let caller = |decorator: &str, file: &str| {
        format!(
            "{parameters}{decorator}\nmodule it '{file}' = {{ params: {{ {arguments} }} }}
output tier string = it.outputs.tier\noutput key string = it.outputs.key\noutput ports array = it.outputs.ports"
        )
    };
    let decorator = "@onlyIfModified({ when: !force, types: [
  'Microsoft.Network/networkSecurityGroups', 'Microsoft.Network/virtualNetworks', 'Microsoft.Network/virtualNetworks/subnets'
  'Microsoft.Storage/storageAccounts', 'Microsoft.Storage/storageAccounts/blobServices', 'Microsoft.Authorization/locks'
] })";
    let symbolic = ESTATE.replace("@onlyIfModified(!force)", "");
    let classic = symbolic
        .replace("{ name: string, priority: int, port: string }[]", "array")
        .replace("string[]", "array");
    assert!(built(&classic)["resources"].is_array());
    for (estate, seeds) in [(symbolic, 0..SEEDS / 2), (classic, SEEDS / 2..SEEDS)] {
        let decorated = built(&format!(
            "{}\n//- outer.bicep\n{}\n//- estate.bicep\n{estate}",
            caller(decorator, "outer.bicep"),
            caller("", "estate.bicep")
        ));
        let plain = plain_estate();
        for seed in seeds {
            run_history(seed, &decorated, &plain).unwrap_or_else(|it| panic!("seed {seed}: {it}"));
        }
    }
}

#[test]
fn only_the_listed_types_of_that_one_call_are_skipped() {
    let template = built(&format!(
        "@onlyIfModified({{ types: ['microsoft.network/DNSZONES'] }})
module a 'zone.bicep' = {{ params: {{ name: 'a.com' }} }}
module b 'zone.bicep' = {{ params: {{ name: 'b.com' }} }}
//- zone.bicep
param name string
resource zone '{ZONE}' = {{
  name: name
  location: 'global'
  resource www 'A' = {{ name: 'www' }}
}}"
    ));
    let mut cloud = Cloud::new(0);
    run(&mut cloud, &template, json!({}));
    run(&mut cloud, &template, json!({}));
    let written = cloud
        .puts
        .iter()
        .map(|id| id.split_once("/dnszones/").unwrap().1);
    let mut written = Vec::from_iter(written);
    written.sort();
    assert_eq!(written, ["a.com/a/www", "b.com", "b.com/a/www"]);
}

/// Named loops, resources inside resources, and dependencies and reads by name.
#[test]
fn a_template_that_was_written_by_hand_keeps_its_meaning() {
    let module = json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "parameters": { "name": { "type": "string", "defaultValue": "a.com", "metadata": { "description": "[a] or [b]" } } },
        "resources": [
            {
                "type": "Microsoft.Network/dnsZones", "apiVersion": "2018-05-01", "name": "[parameters('name')]",
                "location": "global", "tags": "[createObject('copy', 'c')]", "properties": { "zoneType": "Public" },
                "resources": [{ "type": "A", "apiVersion": "2018-05-01", "name": "www", "dependsOn": ["[parameters('name')]"] }],
            },
            {
                "type": "Microsoft.Network/dnsZones/TXT", "apiVersion": "2018-05-01",
                "name": "[concat(parameters('name'), '/t', copyIndex('texts', 1))]", "copy": { "name": "texts", "count": 2 },
                "dependsOn": ["[concat('Microsoft.Network/dnsZones/', parameters('name'))]"],
                "properties": { "TTL": "[copyIndex('texts')]" },
            },
            {
                "type": "Microsoft.Network/dnsZones/CNAME", "apiVersion": "2018-05-01",
                "name": "[concat(parameters('name'), '/c', copyIndex('aliases'))]", "copy": { "name": "aliases", "count": 1 },
                "dependsOn": ["texts"], "properties": { "CNAMERecord": { "cname": "[reference(parameters('name')).zoneType]" } },
            },
        ],
        "outputs": { "it": {
            "type": "string", "value": "[reference(resourceId('Microsoft.Network/dnsZones', parameters('name'))).zoneType]",
        } },
    });
    let decorator = "@onlyIfModified({ types: ['Microsoft.Network/dnsZones', 'Microsoft.Network/dnsZones/TXT'] })";
    let [decorated, plain] = [decorator, ""].map(|decorator| {
        built(&format!(
            "{decorator}\nmodule it 'it.json' = {{ name: 'it' }}\noutput it string = it.outputs.it\n//- it.json\n{module}"
        ))
    });
    let parameters = "/resources/0/properties/template/parameters";
    assert_eq!(decorated.pointer(parameters), Some(&module["parameters"]));
    for seed in 0..4 {
        let (mut cloud, mut expected) = (Cloud::new(seed), Cloud::new(seed));
        let outputs = run(&mut expected, &plain, json!({}));
        for puts in [5, 2] {
            assert_eq!(run(&mut cloud, &decorated, json!({})), outputs);
            assert_eq!(cloud.writable_state(), expected.writable_state());
            assert_eq!(cloud.puts.len(), puts);
        }
    }
}

#[test]
fn a_resource_that_a_parallel_loop_repeats_is_left_undecorated() {
    let decorator = "@onlyIfModified({ types: ['Microsoft.Network/dnsZones', 'Microsoft.Network/dnsZones/A'] })";
    let record = format!(
        "//- record.bicep\nparam domain string\nparam host string\nvar name = toLower(domain)
resource zone '{ZONE}' = {{\n  name: name\n  location: 'global'\n  resource a 'A' = {{ name: host }}\n}}"
    );
    for (batches, domain, shared) in [
        ("", "'a.com'", 2),
        ("@batchSize(1)", "'a.com'", 0),
        ("", "'${it}.com'", 0),
    ] {
        let each = format!(
            "{batches}\nmodule each 'record.bicep' = [for it in ['a', 'b']: {{ params: {{ domain: {domain}, host: it }} }}]"
        );
        for source in [
            format!("{decorator}\n{each}\n{record}"),
            format!(
                "{decorator}\nmodule it 'outer.bicep' = {{}}\n//- outer.bicep\n{each}\n{record}"
            ),
        ] {
            let warnings = always_modified(&source);
            assert_eq!(warnings.len(), shared / 2, "{warnings:?}");
            assert!(warnings.iter().all(|it| it.contains("dnsZones` every")));
            let (template, mut cloud) = (built(&source), Cloud::new(0));
            // The records may change their zone, so skipping is certain only in the third run.
            for _ in 0..3 {
                run(&mut cloud, &template, json!({}));
            }
            assert_eq!(cloud.puts.len(), shared, "{source}");
        }
    }
}

#[test]
fn a_loop_is_serial_only_if_its_iterations_share_a_decorated_resource() {
    let zone = format!(
        "//- zone.bicep\nparam domain string\n@onlyIfModified()
resource zone '{ZONE}' = {{ name: domain, location: 'global' }}
//- outer.bicep\nparam domain string\nmodule it 'zone.bicep' = {{ params: {{ domain: domain }} }}"
    );
    for file in ["zone.bicep", "outer.bicep"] {
        for (domain, zones) in [("'a.com'", 1), ("'${it}.com'", 2)] {
            let template = built(&format!(
                "module each '{file}' = [for it in ['a', 'b']: {{ params: {{ domain: {domain} }} }}]\n{zone}"
            ));
            assert_eq!(template.to_string().contains("\"serial\""), zones == 1);
            let mut cloud = Cloud::new(0);
            for puts in [zones, 0] {
                run(&mut cloud, &template, json!({}));
                assert_eq!(cloud.puts.len(), puts, "{file}, {domain}");
            }
        }
    }
}

#[test]
fn an_id_that_may_be_of_several_resources_becomes_a_dependency_on_each() {
    let zone = |name: &str| json!({ "type": "Microsoft.Network/dnsZones", "apiVersion": "2018-05-01", "name": name, "location": "global" });
    let module = json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "resources": [zone("a.com"), zone("b.com"), {
            "type": "Microsoft.Network/dnsZones/A", "apiVersion": "2018-05-01", "name": "b.com/www",
            "dependsOn": ["[resourceId('Microsoft.Network/dnsZones', toLower('B.com'))]"],
        }],
    });
    for listed in ["dnsZones", "dnsZones/A"] {
        let source = format!(
            "@onlyIfModified({{ types: ['Microsoft.Network/{listed}'] }})\nmodule it 'it.json' = {{}}\n//- it.json\n{module}"
        );
        assert_eq!(always_modified(&source), [""; 0]);
        let template = built(&source);
        assert!(!template.to_string().contains("[resourceId("));
        for seed in 0..4 {
            run(&mut Cloud::new(seed), &template, json!({}));
        }
    }
}

#[test]
fn a_template_in_the_outer_scope_is_an_obstacle_only_if_it_has_expressions() {
    for (note, puts) in [("'Plain.'", 0), ("resourceGroup().name", 1)] {
        let source = format!(
            "@onlyIfModified({{ types: ['Microsoft.Network/dnsZones'] }})\nmodule it 'it.bicep' = {{}}
//- it.bicep\nresource zone '{ZONE}' = {{ name: 'a.com', location: 'global' }}
resource telemetry 'Microsoft.Resources/deployments@2025-04-01' = {{
  name: 'telemetry'
  properties: {{ mode: 'Incremental', template: {{ resources: [], outputs: {{ note: {{ type: 'string', value: {note} }} }} }} }}
}}"
        );
        assert_eq!(always_modified(&source).len(), puts);
        let (template, mut cloud) = (built(&source), Cloud::new(0));
        for _ in 0..2 {
            run(&mut cloud, &template, json!({}));
        }
        assert_eq!(cloud.puts.len(), puts);
    }
}

#[test]
fn a_resource_that_lies_too_deep_is_said_to() {
    let mut source = "@onlyIfModified({ types: ['Microsoft.Network/dnsZones'] })\n".to_owned();
    for level in 0..40 {
        source += &format!("module m{level} '{level}.bicep' = {{}}\n//- {level}.bicep\n");
    }
    source += &format!("resource zone '{ZONE}' = {{ name: 'a.com', location: 'global' }}");
    let warnings = always_modified(&source);
    assert!(
        matches!(&warnings[..], [only] if only.contains("more than 32 modules deep")),
        "{warnings:?}"
    );
}

#[test]
fn a_secret_of_an_imported_type_stays_out_of_the_digest_and_its_neighbour_counts() {
    let template = built(
        "import { Logins } from 'types.bicep'
param login Logins['my db']
param host string
@onlyIfModified({ secretsVersion: 1, types: ['Microsoft.Network/dnsZones'] })
module it 'zone.bicep' = { params: { text: 'Server=${host};Pwd=${login.password}' } }
//- types.bicep
@export()
type Logins = { 'my db': { @secure()
password: string } }
//- zone.bicep
@secure()
param text string
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global', tags: { text: text } }",
    );
    let mut cloud = Cloud::new(0);
    for (host, password, writes) in [("a", "one", 1), ("a", "two", 0), ("b", "two", 1)] {
        run(
            &mut cloud,
            &template,
            json!({ "host": host, "login": { "password": password } }),
        );
        assert_eq!(cloud.puts.len(), writes, "{host} {password}");
    }
}

#[test]
fn the_loop_of_a_property_may_have_the_name_of_its_resource() {
    let source = "module it 'rules.bicep' = {}
output names array = it.outputs.names
//- rules.bicep
resource securityRules 'Microsoft.Network/networkSecurityGroups@2024-05-01' = [for group in ['a']: {
  name: group
  location: 'westeurope'
  properties: { securityRules: [for port in ['80', '443']: { name: port }] }
}]
output names array = map(securityRules[0].properties.securityRules, it => it.name)";
    let decorator = "@onlyIfModified({ types: ['Microsoft.Network/networkSecurityGroups'] })";
    let outputs = run(
        &mut Cloud::new(0),
        &built(&format!("{decorator}\n{source}")),
        json!({}),
    );
    assert_eq!(outputs, run(&mut Cloud::new(0), &built(source), json!({})));
    assert!(outputs.to_string().contains("443"), "{outputs}");
}

/// An offset in a loop with a secret, a computed `mode`, and `parameters` that are no object.
#[test]
fn odd_forms_in_a_template_that_was_written_by_hand_survive() {
    let schema = "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#";
    let group = |name: &str, rules: &str| {
        json!({
            "type": "Microsoft.Network/networkSecurityGroups", "apiVersion": "2024-05-01", "name": name,
            "location": "westeurope", "properties": { "securityRules": rules },
        })
    };
    let module = json!({
        "$schema": schema,
        "parameters": { "key": { "type": "securestring", "defaultValue": "k" } },
        "variables": { "copy": [{ "name": "rules", "count": 2, "input": {
            "name": "[concat('r', copyIndex('rules', 1))]", "properties": { "description": "[parameters('key')]" },
        } }] },
        "resources": [
            group("outer", "[variables('rules')]"),
            { "type": "Microsoft.Network/dnsZones", "apiVersion": "2018-05-01", "name": "[concat(copyIndex(), '.com')]",
              "location": "global", "copy": { "name": "zones", "count": 2, "mode": "[toLower('Serial')]" } },
            { "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "inner", "properties": {
                "mode": "Incremental", "expressionEvaluationOptions": { "scope": "inner" },
                "template": { "$schema": schema, "parameters": [], "resources": [group("inner", "[createArray()]")] },
            } },
        ],
    });
    let template = built(&format!(
        "@onlyIfModified({{ secretsVersion: 1, types: ['Microsoft.Network/networkSecurityGroups'] }})
module it 'hand.json' = {{}}\n//- hand.json\n{module}"
    ));
    assert!(template.to_string().contains(r#""mode":"serial""#));
    let mut cloud = Cloud::new(0);
    for writes in [4, 2] {
        run(&mut cloud, &template, json!({}));
        assert_eq!(cloud.puts.len(), writes);
    }
}
