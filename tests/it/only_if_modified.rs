//! `@onlyIfModified`, proved by running its templates in the simulator.

use std::collections::BTreeSet;
use std::fmt::Debug;

use fastrand::Rng;
use serde_json::{Value, json};
use tricep_tests::simulator::{Cloud, GROUP, MANAGEMENT_GROUP, Mode, SUBSCRIPTION, TENANT};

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

const SEEDS: u64 = 16;

fn plain_estate() -> Value {
    built(&ESTATE.replace("@onlyIfModified(!force)", ""))
}

#[test]
fn any_history_ends_as_it_would_without_the_decorator() {
    let (decorated, plain) = (built(ESTATE), plain_estate());
    let mut events = BTreeSet::new();
    for seed in 0..SEEDS {
        events.extend(
            run_history(seed, &decorated, &plain)
                .unwrap_or_else(|fault| panic!("seed {seed}: {fault}")),
        );
    }
    assert_eq!(
        events.len(),
        8,
        "each kind of event must happen: {events:?}"
    );
}

/// Each mutation undoes one part of the lowering, in its output.
#[test]
fn the_histories_expose_a_faulty_lowering() {
    let (text, plain) = (built(ESTATE).to_string(), plain_estate());
    let recorded = |output: &str| {
        let last = "reference('last', '2025-04-01', 'full')";
        format!(
            "equals(tryGet(tryGet(tryGet(tryGet({last}, 'properties'), 'outputs'), '{output}'), 'value'), "
        )
    };
    let anything = "coalesce(true(), ";
    for (fault, old, new, symptom) in [
        (
            "edits are not compared",
            &*recorded("wanted"),
            anything,
            "differs",
        ),
        (
            "drift is not compared",
            &recorded("seen"),
            anything,
            "differs",
        ),
        (
            "a skip is a plain `if`",
            "\"[parameters('skip')]\"",
            "false",
            "it deleted",
        ),
        (
            "the skipping twin writes",
            "onlyIfNotExists",
            "unknownOption",
            "a repeat wrote",
        ),
        (
            "the condition is ignored",
            "not(parameters('force'))",
            "true()",
            "being forced",
        ),
        (
            "a probe is read under a false condition",
            "[if(not(equals(createArray(",
            "[if(or(true(), equals(createArray(",
            "it failed",
        ),
        (
            "a child does not wait",
            "\"network::apply\"",
            "\"network\"",
            "it failed",
        ),
    ] {
        assert!(text.contains(old), "{fault}: the template lacks {old}");
        let mutant = serde_json::from_str(&text.replace(old, new)).unwrap();
        let found = (0..SEEDS).find_map(|seed| run_history(seed, &mutant, &plain).err());
        assert!(
            found.as_ref().is_some_and(|it| it.contains(symptom)),
            "{fault}: {found:?}"
        );
    }
}

/// Gives the events, or what went wrong after them.
fn run_history(seed: u64, decorated: &Value, plain: &Value) -> Result<Vec<&'static str>, String> {
    let (mut cloud, mut values, mut random) =
        (Cloud::new(seed), first_values(), Rng::with_seed(seed));
    let mut events = Vec::new();
    for _ in 0..5 {
        for _ in 0..random.usize(1..4) {
            events.push(happen(
                &mut random,
                &mut cloud,
                &mut values,
                decorated,
                plain,
            ));
        }
        settle(&mut cloud, &mut values, decorated, plain, random.bool())
            .map_err(|fault| format!("{fault}, after {events:?}"))?;
    }
    Ok(events)
}

/// Deploys, perhaps repeatedly, and holds the result against that of the undecorated template.
fn settle(
    cloud: &mut Cloud,
    values: &mut Value,
    decorated: &Value,
    plain: &Value,
    repeats: bool,
) -> Result<(), String> {
    let mut expected = cloud.clone();
    let expected_outputs = expected
        .deploy(GROUP, plain, values, Mode::Complete)
        .unwrap();
    let mut deploy = |values: &Value| {
        let outputs = cloud
            .deploy(GROUP, decorated, values, Mode::Complete)
            .map_err(|it| format!("it failed: {it}"))?;
        require(cloud.deleted.is_empty(), "it deleted", &cloud.deleted)?;
        require(
            cloud.writable_state() == expected.writable_state(),
            "the state differs",
            cloud.writable_state(),
        )?;
        require(outputs == expected_outputs, "an output differs", outputs)?;
        Ok::<_, String>(cloud.puts.clone())
    };
    let first = deploy(values)?;
    require(
        values["force"] == false || first.len() == EVERYTHING,
        "being forced wrote only",
        &first,
    )?;
    values["force"] = false.into();
    if !repeats {
        return Ok(());
    }
    let mut puts = deploy(values)?;
    // A subnet is a writable part of its network, and is written after it.
    if first.iter().any(|id| id.contains("/subnets/"))
        && matches!(&*puts, [only] if only.ends_with("/network"))
    {
        puts = deploy(values)?;
    }
    require(puts.is_empty(), "a repeat wrote", puts)
}

fn require(holds: bool, fault: &str, evidence: impl Debug) -> Result<(), String> {
    if holds {
        Ok(())
    } else {
        Err(format!("{fault}: {evidence:?}"))
    }
}

fn happen(
    random: &mut Rng,
    cloud: &mut Cloud,
    values: &mut Value,
    decorated: &Value,
    plain: &Value,
) -> &'static str {
    let resource = random.choice(cloud.resources.keys().cloned());
    match (random.usize(..9), resource) {
        (0, _) => {
            remove(random, values);
            "removal"
        }
        (1 | 2, Some(id)) => {
            drift(random, &mut cloud.resources.get_mut(&id).unwrap().written);
            "drift"
        }
        (3, Some(id)) => {
            cloud.delete(&id);
            "deletion"
        }
        (4, _) => {
            // The failed run has other values, and is not repeated.
            let mut others = values.clone();
            edit(random, &mut others);
            cloud.fail_after = Some(random.usize(..35));
            match cloud.deploy(GROUP, decorated, &others, Mode::Complete) {
                Ok(_) => "edit",
                Err(_) => "failure",
            }
        }
        (5, _) => {
            cloud.history.retain(|_, _| random.bool());
            "pruning"
        }
        (6, _) => {
            let mut others = values.clone();
            edit(random, &mut others);
            cloud.deploy(GROUP, plain, &others, Mode::Complete).unwrap();
            "a run without the decorator"
        }
        (7, _) => {
            values["force"] = true.into();
            "force"
        }
        _ => {
            edit(random, values);
            "edit"
        }
    }
}

fn edit(random: &mut Rng, values: &mut Value) {
    let number = random.u32(1..100);
    match random.usize(..7) {
        0 => values["tags"][format!("tag{}", number % 3)] = number.to_string().into(),
        1 => {
            let rule = json!({ "name": format!("rule{number}"), "priority": 300 + number, "port": number.to_string() });
            values["rules"].as_array_mut().unwrap().push(rule);
        }
        2 => values["settings"]["minimumTlsVersion"] = "TLS1_2".into(),
        3 => values["settings"]["accessTier"] = random.choice(["Cool", "Cold"]).into(),
        4 => values["prefixes"] = json!([format!("10.{number}.0.0/24"), "10.200.0.0/24"]),
        5 => values["isGuarded"] = random.bool().into(),
        _ => values["retention"] = number.into(),
    }
}

fn remove(random: &mut Rng, values: &mut Value) {
    match &mut values[random.choice(["tags", "settings", "rules"]).unwrap()] {
        Value::Object(members) => {
            _ = random
                .choice(members.keys().cloned())
                .map(|name| members.shift_remove(&name))
        }
        Value::Array(items) => _ = items.pop(),
        _ => unreachable!(),
    }
}

/// Changes or removes one value at any depth.
fn drift(random: &mut Rng, value: &mut Value) {
    match value {
        Value::Object(members) if let Some(name) = random.choice(members.keys().cloned()) => {
            if !members[&name].is_object() && !members[&name].is_array() && random.usize(..4) == 0 {
                members.shift_remove(&name);
            } else {
                drift(random, &mut members[&name]);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            let position = random.usize(..items.len());
            if random.bool() {
                _ = items.remove(position)
            } else {
                drift(random, &mut items[position])
            }
        }
        Value::String(text) => text.push('x'),
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(_) => *value = random.u32(1000..2000).into(),
        _ => {}
    }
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
        assert_eq!(nested.clone().count(), 2 * EVERYTHING);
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
