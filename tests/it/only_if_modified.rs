//! `@onlyIfModified`, proved by running its templates in the simulator.

mod histories;
mod modules;
mod secrets;
mod siblings;
mod verified;

use serde_json::{Value, json};
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::diagnostics;
use tricep_tests::simulator::{Cloud, GROUP, MANAGEMENT_GROUP, Mode, SUBSCRIPTION, Stored, TENANT};

use crate::dialect::built;

/// Conditions, loops, batches, parents, nested children, an extension resource, and runtime values in a body.
const ESTATE: &str = "
param force bool
param location string
param tags object
param rules { name: string, priority: int, port: string }[]
param settings object
param prefixes string[]
param isGuarded bool
param retention int

@onlyIfModified(!force)
resource guard 'Microsoft.Network/networkSecurityGroups@2024-05-01' = {
  name: 'guard'
  location: location
  tags: tags
  properties: {
    securityRules: [for rule in rules: {
      name: rule.name
      properties: { priority: rule.priority, destinationPortRange: rule.port, access: 'Allow', direction: 'Inbound', protocol: 'Tcp' }
    }]
  }
}

@onlyIfModified(!force)
resource network 'Microsoft.Network/virtualNetworks@2024-05-01' = {
  name: 'network'
  location: location
  properties: { addressSpace: { addressPrefixes: prefixes } }

  @onlyIfModified(!force)
  resource front 'subnets' = {
    name: 'front'
    properties: { addressPrefix: prefixes[0], networkSecurityGroup: isGuarded ? { id: guard.id } : null }
  }
}

@batchSize(1)
@onlyIfModified(!force)
resource accounts 'Microsoft.Storage/storageAccounts@2025-01-01' = [for name in ['logs', 'never', 'files']: if (name != 'never') {
  name: name
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: settings
}]

@onlyIfModified(!force)
resource blobs 'Microsoft.Storage/storageAccounts/blobServices@2025-01-01' = {
  parent: accounts[2]
  name: 'default'
  properties: { deleteRetentionPolicy: { enabled: true, days: retention } }
}

@onlyIfModified(!force)
resource lock 'Microsoft.Authorization/locks@2020-05-01' = {
  scope: accounts[0]
  name: 'keep'
  properties: { level: 'CanNotDelete', notes: '${accounts[0]!.properties.primaryEndpoints.blob} ${accounts[2]!.properties.accessTier}' }
}

output tier string = accounts[0]!.properties.accessTier
output key string = accounts[2]!.listKeys().keys[0].value
output ports array = map(guard.properties.securityRules, rule => rule.properties.destinationPortRange)
";

const EVERYTHING: usize = 7;

fn first_values() -> Value {
    json!({
        "force": false, "location": "West Europe", "tags": { "team": "web" }, "settings": { "accessTier": "Cool" },
        "rules": [{ "name": "b", "priority": 200, "port": "443" }, { "name": "a", "priority": 100, "port": "80" }],
        "prefixes": ["10.0.0.0/24"], "isGuarded": true, "retention": 7,
    })
}

#[test]
fn only_what_changed_is_written_and_the_body_stays_out_of_the_history() {
    let (template, mut cloud, mut values) = (built(ESTATE), Cloud::new(0), first_values());
    let mut deploy = |values: &Value| {
        cloud
            .deploy(GROUP, &template, values, Mode::Complete)
            .unwrap();
        let nested = cloud
            .history
            .iter()
            .filter(|(id, _)| !id.ends_with("/main"));
        assert_eq!(nested.clone().count(), 3 * EVERYTHING);
        assert!(
            nested
                .into_iter()
                .all(|(_, record)| !record.to_string().contains("Cool"))
        );
        cloud
            .puts
            .iter()
            .map(|id| id.rsplit('/').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(deploy(&values).len(), EVERYTHING);
    assert_eq!(deploy(&values), ["network"]);
    assert!(deploy(&values).is_empty());
    values["tags"] = json!({});
    assert_eq!(deploy(&values), ["guard"]);
    // The lock's body holds a value that is read from an account.
    values["settings"] = json!({});
    assert_eq!(deploy(&values), ["logs", "files", "keep"]);
}

#[test]
fn a_runtime_condition_a_whole_loop_and_an_existing_child_all_wait() {
    let template = built(
        "param tier string
param count int

resource gate 'Microsoft.Storage/storageAccounts@2025-01-01' = {
  name: 'gate'
  location: 'westeurope'
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: { accessTier: any(tier) }
}

@onlyIfModified(gate.properties.accessTier == 'Hot')
resource zones 'Microsoft.Network/dnsZones@2018-05-01' = [for i in range(0, count): { name: '${i}.com', location: 'global' }]

@onlyIfModified()
resource network 'Microsoft.Network/virtualNetworks@2024-05-01' = { name: 'network', location: 'westeurope' }
module subnet 'subnet.bicep' = { params: { network: network.name } }
resource front 'Microsoft.Network/virtualNetworks/subnets@2024-05-01' existing = {
  parent: network
  name: 'front'
  dependsOn: [subnet]
}

output places array = map(zones, zone => zone.location)
output prefix string = front.properties.addressPrefix
//- subnet.bicep
param network string
@onlyIfModified()
resource front 'Microsoft.Network/virtualNetworks/subnets@2024-05-01' = {
  name: '${network}/front'
  properties: { addressPrefix: '10.0.0.0/24' }
}",
    );
    for seed in 0..4 {
        let mut cloud = Cloud::new(seed);
        for (tier, count, written) in [
            ("Hot", 0, 0),
            ("Hot", 2, 2),
            ("Hot", 2, 0),
            ("Cool", 2, 2),
            ("Hot", 3, 1),
        ] {
            let outputs = cloud.deploy(
                GROUP,
                &template,
                &json!({ "tier": tier, "count": count }),
                Mode::Complete,
            );
            assert_eq!(
                outputs,
                Ok(json!({ "places": vec!["global"; count], "prefix": "10.0.0.0/24" }))
            );
            assert_eq!(
                cloud
                    .puts
                    .iter()
                    .filter(|id| id.contains("/dnszones/"))
                    .count(),
                written,
                "{tier} {count}"
            );
            assert!(cloud.deleted.is_empty());
        }
    }
}

#[test]
fn it_works_above_a_resource_group_and_from_another_location() {
    let policy = "@onlyIfModified()\nresource policy 'Microsoft.Authorization/policyDefinitions@2023-04-01' = {\n  name: 'p'\n  properties: { mode: 'All' }\n}";
    let management = |scope: &str| {
        format!(
            "@onlyIfModified()\nresource group 'Microsoft.Management/managementGroups@2023-04-01' = {{\n  {scope}\n  name: 'g'\n}}"
        )
    };
    let group = "
@onlyIfModified()
resource group 'Microsoft.Resources/resourceGroups@2025-04-01' = { name: 'new', location: 'westeurope' }
module zone 'zone.bicep' = { scope: group }
//- zone.bicep
@onlyIfModified()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'example.com', location: 'global' }";
    for (target, scope, source, count) in [
        ("subscription", SUBSCRIPTION, group, 2),
        ("managementGroup", MANAGEMENT_GROUP, policy, 1),
        (
            "managementGroup",
            MANAGEMENT_GROUP,
            &management("scope: tenant()"),
            1,
        ),
        ("tenant", TENANT, &management(""), 1),
    ] {
        let (template, mut cloud) = (
            built(&format!("targetScope = '{target}'\n{source}")),
            Cloud::new(0),
        );
        for (location, puts) in [("westeurope", count), ("westeurope", 0), ("eastus", 1)] {
            cloud.location = location;
            cloud
                .deploy(scope, &template, &json!({}), Mode::Incremental)
                .unwrap();
            assert_eq!(cloud.puts.len(), puts, "{target} from {location}");
        }
    }
}

#[test]
fn a_secret_or_the_setting_leaves_the_resource_undecorated() {
    let zone = "@onlyIfModified()\nresource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global', tags: { a: a } }";
    let setting = "\n//- bicepconfig.json\n{ \"tricep\": { \"alwaysDeploy\": true } }";
    for source in [
        format!("@secure()\nparam a string\n{zone}"),
        format!("param a string\n{zone}{setting}"),
    ] {
        let expected = json!({ "zone": {
            "type": "Microsoft.Network/dnsZones", "apiVersion": "2018-05-01", "name": "a.com", "location": "global",
            "tags": { "a": "[parameters('a')]" },
        } });
        assert_eq!(built(&source)["resources"], expected);
    }
}

const IDENTITY: &str = "Microsoft.ManagedIdentity/userAssignedIdentities@2024-11-30";
const ZONE: &str = "Microsoft.Network/dnsZones@2018-05-01";

fn run(cloud: &mut Cloud, template: &Value, values: Value) -> Value {
    cloud
        .deploy(GROUP, template, &values, Mode::Incremental)
        .unwrap_or_else(|error| panic!("{values}: {error}"))
}

/// The messages of that warning.
fn always_modified(source: &str) -> Vec<String> {
    let fixture = Fixture::new(source);
    let all = diagnostics(&fixture.db, fixture.file).iter();
    let warnings = all.filter(|it| it.code == "always-modified");
    warnings.map(|it| it.message.to_string()).collect()
}

fn symbols(template: &Value) -> Vec<&str> {
    let resources = template["resources"].as_object().unwrap();
    resources.keys().map(String::as_str).collect()
}

#[test]
fn a_skip_reads_the_record_and_the_resource_once_each() {
    let lock = "'Microsoft.Authorization/locks@2020-05-01' = { name: 'a.com', properties: { level: 'ReadOnly' } }";
    let zone = format!("'{ZONE}' = {{ name: 'a.com', location: 'global' }}");
    for resource in [lock, &zone] {
        let template = built(&format!("@onlyIfModified()\nresource it {resource}"));
        let mut cloud = Cloud::new(0);
        // A write is read back. A skip is checked by the probe, and once more by `@onlyIfNotExists`.
        for reads in [1, 2] {
            run(&mut cloud, &template, json!({}));
            let count = |end: &str| cloud.gets.iter().filter(|id| id.contains(end)).count();
            assert_eq!((count("/tricep-record-"), count("/a.com")), (1, reads));
        }
        assert!(cloud.puts.is_empty());
        let id = cloud.resources.keys().next().cloned().unwrap();
        cloud.delete(&id);
        for puts in [1, 0] {
            run(&mut cloud, &template, json!({}));
            assert_eq!(cloud.puts.len(), puts, "{resource}");
        }
    }
}

#[test]
fn a_failure_at_any_step_costs_no_later_run() {
    let template = built(&format!(
        "param team string\nparam force bool\n@onlyIfModified(!force)
resource zone '{ZONE}' = {{ name: 'a.com', location: 'global', tags: {{ team: team }} }}"
    ));
    for step in 0..10 {
        for (team, force) in [("old", false), ("new", false), ("old", true), ("new", true)] {
            let mut cloud = Cloud::new(step as u64);
            run(
                &mut cloud,
                &template,
                json!({ "team": "old", "force": false }),
            );
            cloud.fail_after = Some(step);
            let values = json!({ "team": "new", "force": false });
            cloud
                .deploy(GROUP, &template, &values, Mode::Incremental)
                .unwrap_err();
            run(
                &mut cloud,
                &template,
                json!({ "team": team, "force": force }),
            );
            let zone = cloud.resources.values().next().unwrap();
            assert!(
                zone.written["tags"]["team"] == team && !zone.has_failed,
                "step {step}"
            );
        }
    }
}

/// Release 0.1.0 kept the digests in the outputs of `tricep-apply-*`, and left it and `tricep-probe-*` failed.
#[test]
fn the_records_of_the_first_release_cause_one_write_and_no_failure() {
    let template = built(&format!(
        "@onlyIfModified()\nresource zone '{ZONE}' = {{ name: 'a.com', location: 'global' }}"
    ));
    for state in ["Succeeded", "Failed"] {
        let mut cloud = Cloud::new(0);
        run(&mut cloud, &template, json!({}));
        let record = cloud
            .history
            .keys()
            .find(|id| id.contains("/tricep-record-"))
            .cloned();
        let record = cloud.history.remove(&record.unwrap()).unwrap();
        // Even digests that match must not be trusted from there.
        let digests = &record["properties"]["outputs"]["digests"]["value"];
        let outputs = json!({ "wanted": { "value": digests["wanted"] }, "seen": { "value": digests["seen"] } });
        for old in cloud.history.values_mut() {
            old["properties"] = json!({ "provisioningState": state, "outputs": outputs });
        }
        cloud
            .resources
            .values_mut()
            .for_each(|it| it.has_failed = state == "Failed");
        for puts in [1, 0] {
            run(&mut cloud, &template, json!({}));
            assert_eq!(cloud.puts.len(), puts, "{state}");
        }
    }
}

#[test]
fn resources_with_one_id_deploy_under_any_exclusive_conditions() {
    let decorators = ["@onlyIfModified(!force)", "@onlyIfNotExists(!force)", ""];
    for (first, second) in [(0, 0), (0, 1), (1, 1), (0, 2), (1, 2)] {
        let (first, second) = (decorators[first], decorators[second]);
        for output in [
            "",
            "output it string = pick == 'a' && force ? a!.properties.provisioningState : ''",
        ] {
            let template = built(&format!(
                "param pick string
param force bool
var names = filter(['www'], name => pick != 'none')
resource zone '{ZONE}' = {{ name: 'a.com', location: 'global' }}
{first}
resource a 'Microsoft.Network/dnsZones/A@2018-05-01' = if (pick == 'a') {{ parent: zone, name: 'www' }}
{second}
resource b 'Microsoft.Network/dnsZones/A@2018-05-01' = if (pick == 'b') {{ parent: zone, name: names[0] }}
{first}
resource many '{IDENTITY}' = [for i in range(0, 2): if (pick == 'many') {{ name: pick == 'many' ? 'n${{i}}' : 'off', location: 'x' }}]
resource last '{ZONE}' = {{ name: 'last.com', location: 'global', dependsOn: [a, b, many] }}
{output}"
            ));
            for (pick, resources) in [("a", 3), ("b", 3), ("many", 4), ("none", 2)] {
                let mut cloud = Cloud::new(0);
                for force in [false, false, true] {
                    run(
                        &mut cloud,
                        &template,
                        json!({ "pick": pick, "force": force }),
                    );
                    assert_eq!(cloud.resources.len(), resources, "{first} {second} {pick}");
                }
            }
        }
    }
}

#[test]
fn a_body_or_a_live_state_of_any_length_is_compared_to_its_end() {
    let template = built(&format!(
        "param tags object\n@onlyIfModified()\nresource zone '{ZONE}' = {{ name: 'a.com', location: 'global', tags: tags }}"
    ));
    let long = |end: &str| json!({ "note": "é".repeat(210_000) + end });
    let mut cloud = Cloud::new(0);
    for (tags, drift, puts) in [
        (long("a"), None, 1),
        (long("a"), None, 0),
        (long("b"), None, 1),
        (long("b"), Some(long("c")), 1),
        (json!({}), None, 1),
        (json!({}), Some(long("a")), 1),
    ] {
        if let Some(drift) = drift {
            cloud.resources.values_mut().next().unwrap().written["tags"] = drift;
        }
        run(&mut cloud, &template, json!({ "tags": tags }));
        assert_eq!(cloud.puts.len(), puts);
    }
}

#[test]
fn keys_in_brackets_arrive_as_written() {
    for members in [
        "tags: { '[a]': '[b]', copy: 'c' }",
        "tags: { '${key}': 'b' }",
        "zones: [for i in range(1, 2): { '[a]': i }]",
        "properties: { registrationVirtualNetworks: [for i in range(0, 2): any({ '[a]': i })] }",
        "properties: { '[a]': 1, registrationVirtualNetworks: [for i in range(3, 2): { id: '${i}' }] }",
    ] {
        let [decorated, plain] = ["@onlyIfModified()", ""].map(|decorator| {
            let template = built(&format!(
                "param key string = '[k]'\n{decorator}\nresource zone '{ZONE}' = {{\n name: 'a.com'\n location: 'global'\n {members}\n}}"
            ));
            let mut cloud = Cloud::new(0);
            run(&mut cloud, &template, json!({}));
            cloud.resources.into_values().next().unwrap().written
        });
        assert_eq!(decorated, plain, "{members}");
    }
}

#[test]
fn existing_resources_are_read_as_they_are_without_the_decorator() {
    for decorator in ["@onlyIfModified()", "@onlyIfNotExists(name != '')"] {
        let template = built(&format!(
            "param name string = 'OLD.com'
resource old '{ZONE}' existing = {{ name: 'old.com' }}
resource again '{ZONE}' existing = {{ name: name }}
resource many '{ZONE}' existing = [for i in range(0, 2): {{ name: name }}]
resource gone '{IDENTITY}' existing = {{ name: 'gone' }}
{decorator}
resource new '{ZONE}' = {{ name: 'new.com', location: 'new', properties: {{ zoneType: name == '' ? any(gone.location) : 'Public' }} }}
resource newAgain '{ZONE}' existing = {{ name: 'new.com' }}
output places array = [old.location, again.location, many[0].location, many[1].location, new.location, newAgain.location]"
        ));
        let mut cloud = Cloud::new(0);
        let old = built(&format!(
            "resource old '{ZONE}' = {{ name: 'old.com', location: 'old' }}"
        ));
        run(&mut cloud, &old, json!({}));
        let outputs = run(&mut cloud, &template, json!({}));
        assert_eq!(
            outputs["places"],
            json!(["old", "old", "old", "old", "new", "new"])
        );
    }
}

#[test]
fn every_read_waits_and_only_reads_cost_a_stand_in() {
    let id = format!("{GROUP}/providers/Microsoft.Network/dnsZones/a.com");
    for (read, extra) in [
        ("zone.id", &[][..]),
        ("zone.location", &["zone"]),
        ("reference('zone')", &["zone"]),
        ("reference(zone.id, '2018-05-01')", &["zone"]),
        ("reference(zone.id)", &["zone"]),
        ("listKeys(zone.id, '2018-05-01')", &["zone", "zone::ready"]),
        ("reference(id, '2018-05-01')", &["zone", "zone::ready"]),
        (
            "reference('${id}/A/www', '2018-05-01')",
            &["zone", "zone::ready"],
        ),
        (
            "reference(resourceId('Microsoft.Network/dnsZones/A', 'a.com', 'www'), '2018-05-01')",
            &["zone", "zone::ready"],
        ),
    ] {
        let template = built(&format!(
            "param id string\n@onlyIfModified()\nresource zone '{ZONE}' = {{ name: 'a.com', location: 'global' }}\noutput it array = [{read}]"
        ));
        assert_eq!(symbols(&template)[2..], *extra, "{read}");
        // The child is there already, but unreadable until its parent has been written.
        let mut cloud = Cloud::new(0);
        let child = Stored {
            type_name: "microsoft.network/dnszones/a".into(),
            written: json!({}),
            has_failed: false,
        };
        cloud
            .resources
            .insert(format!("{id}/A/www").to_lowercase(), child);
        run(&mut cloud, &template, json!({ "id": id }));
    }
}

#[test]
fn an_id_that_starts_with_a_type_waits_only_for_resources_of_that_type() {
    let template = built(&format!(
        "param name string
@onlyIfModified()\nresource zone '{ZONE}' = {{ name: 'a.com', location: 'global' }}
@onlyIfModified()\nresource user '{IDENTITY}' = {{ name: 'user', location: 'westeurope' }}
output it object = reference('Microsoft.Network/dnsZones/${{name}}', '2018-05-01')"
    ));
    let mut waits = symbols(&template);
    waits.retain(|it| it.ends_with("::ready"));
    assert_eq!(waits, ["zone::ready"]);
}

#[test]
fn a_condition_that_an_input_can_change_is_no_constant() {
    for condition in [
        "{ on: false, ...settings }.on",
        "toObject(objectKeys(settings), it => it, it => true).?on ?? false",
        "reduce(objectKeys(settings), false, (all, it) => true)",
    ] {
        for decorator in ["onlyIfModified", "onlyIfNotExists"] {
            let template = built(&format!(
                "param settings object\nvar skips = {condition}\n@{decorator}(skips)
resource zone '{ZONE}' = {{ name: 'a.com', location: 'global' }}"
            ));
            let mut cloud = Cloud::new(0);
            let on = json!({ "on": true });
            for (settings, writes) in [(on.clone(), 1), (on, 0), (json!({}), 1)] {
                run(&mut cloud, &template, json!({ "settings": settings }));
                assert_eq!(cloud.puts.len(), writes, "@{decorator}({condition})");
            }
        }
    }
}
