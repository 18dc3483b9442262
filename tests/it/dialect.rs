//! The dialect's other lowerings, run in the simulator, and the examples.

use std::path::Path;

use serde_json::{Value, json};
use tricep_analysis::testing::Fixture;
use tricep_compiler::build;
use tricep_tests::simulator::{Cloud, GROUP, Mode};

pub(crate) fn built(fixture: &str) -> Value {
    let fixture = Fixture::new(fixture);
    let text = build::template(&fixture.db, fixture.file)
        .unwrap_or_else(|it| panic!("{:?}", it.diagnostic));
    serde_json::from_str(&text).unwrap()
}

fn deployed(template: &Value) -> Result<Value, String> {
    Cloud::new(0).deploy(GROUP, template, &json!({}), Mode::Complete)
}

const DATABASE: &str = "
param zone string?
resource server 'Microsoft.DBforMySQL/flexibleServers@2023-12-30' = {
  name: 'shop'
  location: 'westeurope'
  properties: { availabilityZone: zone, version: '8.0.21' }
}
output host string = server.properties.fullyQualifiedDomainName
";

#[test]
fn the_host_name_of_a_database_is_lost_in_the_official_form_and_found_in_ours() {
    let official = built(&format!(
        "{DATABASE}//- bicepconfig.json\n{{ \"tricep\": {{ \"freshReads\": false }} }}"
    ));
    assert_eq!(
        official["outputs"]["host"]["value"],
        "[reference('server').fullyQualifiedDomainName]"
    );
    assert!(
        deployed(&official).is_err_and(|error| error.contains("property")),
        "{:?}",
        deployed(&official)
    );
    assert_eq!(
        deployed(&built(DATABASE)),
        Ok(json!({ "host": "shop.mysql.example" }))
    );
}

#[test]
fn only_computed_properties_of_deployed_resources_are_read_fresh() {
    let declarations = "
param on bool?
var body = { kind: 'StorageV2', sku: 'Standard_LRS' }
resource one 'Microsoft.Storage/storageAccounts@2025-01-01' = { name: 'one', location: 'x', kind: body.kind, sku: { name: body.sku } }
resource maybe 'Microsoft.ManagedIdentity/userAssignedIdentities@2024-11-30' = if (on == true) { name: 'maybe', location: 'x' }
resource many 'Microsoft.ManagedIdentity/userAssignedIdentities@2024-11-30' = [for i in range(0, 2): { name: 'many${i}', location: 'x' }]
resource app 'Microsoft.App/containerApps@2025-01-01' = { name: 'app', location: 'x' }
resource old 'Microsoft.Storage/storageAccounts@2025-01-01' existing = { name: 'old' }
resource odd 'My.Own/things@2025-01-01' = { name: 'odd' }
var held = one.properties
";
    for (read, expected) in [
        (
            "one.properties.primaryEndpoints.blob",
            "reference('one', '2025-01-01', 'full').properties.primaryEndpoints.blob",
        ),
        (
            "one.properties.?creationTime",
            "tryGet(reference('one', '2025-01-01', 'full').properties, 'creationTime')",
        ),
        (
            "any(one.properties).creationTime",
            "reference('one', '2025-01-01', 'full').properties.creationTime",
        ),
        (
            "held.creationTime",
            "reference('one', '2025-01-01', 'full').properties.creationTime",
        ),
        (
            "app.properties.configuration.ingress.fqdn",
            "reference('app', '2025-01-01', 'full').properties.configuration.ingress.fqdn",
        ),
        (
            "many[1].properties.clientId",
            "reference(format('many[{0}]', 1), '2024-11-30', 'full').properties.clientId",
        ),
        (
            "on == true ? maybe!.properties.clientId : ''",
            "if(equals(parameters('on'), true()), reference('maybe', '2024-11-30', 'full').properties.clientId, '')",
        ),
        ("maybe!.properties.clientId", "reference('maybe').clientId"),
        ("one.properties.accessTier", "reference('one').accessTier"),
        ("one.properties", "reference('one')"),
        (
            "old.properties.creationTime",
            "reference('old').creationTime",
        ),
        ("odd.properties.state", "reference('odd').state"),
        (
            "map(many, it => it.tags)",
            "map(references('many', 'full'), lambda('it', lambdaVariables('it').tags))",
        ),
        (
            "reference('one').creationTime",
            "reference('one').creationTime",
        ),
    ] {
        let template = built(&format!(
            "{declarations}output it object = {{ it: {read} }}"
        ));
        assert_eq!(
            template["outputs"]["it"]["value"]["it"],
            format!("[{expected}]"),
            "{read}"
        );
    }
}

const TWINS: &str = "
param keep bool
param tier string

@onlyIfNotExists(keep)
resource accounts 'Microsoft.Storage/storageAccounts@2025-01-01' = [for name in ['one', 'off']: if (name != 'off') {
  name: name
  location: 'westeurope'
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: { accessTier: any(tier) }
}]

@onlyIfNotExists(keep)
resource network 'Microsoft.Network/virtualNetworks@2024-05-01' = {
  name: 'network'
  location: 'westeurope'

  resource kept 'subnets' = { name: 'front' }
}

resource blobs 'Microsoft.Storage/storageAccounts/blobServices@2025-01-01' = { parent: accounts[0], name: 'default' }

output tier string = accounts[0]!.properties.accessTier
output key string = accounts[0]!.listKeys().keys[0].value
";

#[test]
fn a_conditional_only_if_not_exists_skips_only_while_its_condition_holds() {
    let template = built(TWINS);
    for seed in 0..10 {
        let mut cloud = Cloud::new(seed);
        for (keep, given, live, puts) in [
            (seed % 2 == 0, "Hot", "Hot", 4),
            (true, "Cool", "Hot", 2),
            (false, "Cool", "Cool", 4),
            (true, "Cold", "Cool", 2),
        ] {
            let outputs = cloud
                .deploy(
                    GROUP,
                    &template,
                    &json!({ "keep": keep, "tier": given }),
                    Mode::Complete,
                )
                .unwrap();
            assert_eq!(
                (&outputs["tier"], cloud.puts.len(), cloud.deleted.len()),
                (&json!(live), puts, 0)
            );
        }
    }
}

#[test]
fn a_constant_condition_gives_a_single_resource() {
    let zone = |decorator: &str| {
        let resource = "resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }";
        built(&format!(
            "param a string?\nvar yes = true\n{decorator}\n{resource}"
        ))
    };
    assert_eq!(zone("@onlyIfNotExists(yes)"), zone("@onlyIfNotExists()"));
    assert_eq!(zone("@onlyIfNotExists(!yes)"), zone(""));
    assert_eq!(zone("@onlyIfModified(false)"), zone(""));
}

#[test]
fn the_simulator_refuses_one_id_twice_and_deletes_what_is_not_declared() {
    let zone = |symbol: &str, condition: &str| {
        format!(
            "resource {symbol} 'Microsoft.Network/dnsZones@2018-05-01' = if ({condition}) {{ name: 'a.com', location: 'global' }}\n"
        )
    };
    let template = built(&format!(
        "param a bool\nparam b bool\n{}{}",
        zone("one", "a"),
        zone("two", "b")
    ));
    let mut cloud = Cloud::new(0);
    let mut deploy = |a: bool, b: bool| {
        cloud.deploy(GROUP, &template, &json!({ "a": a, "b": b }), Mode::Complete)
    };
    assert!(deploy(true, true).is_err_and(|error| error.contains("only once")));
    deploy(true, false)
        .and_then(|_| deploy(false, false))
        .unwrap();
    assert_eq!((cloud.deleted.len(), cloud.resources.len()), (1, 0));
}

const MACHINE: &str = "
//- vm.bicep
type system = 'win10' | 'linux'
@discriminator('kind')
type source = { kind: 'gallery', os: system } | { kind: 'disk', os: system }

param os system = 'linux'
param other system = 'linux'
param disks { os: system, spare: system? }[] = []
param pair [system, system] = ['linux', 'linux']
param byName { *: system } = {}
param image source?
@allowed([1, 2])
param zones array = []

var held = os
module inner 'inner.bicep' = { params: { os: held, nested: { os: os } } }
module each 'inner.bicep' = [for disk in disks: { params: { os: disk.?os ?? 'linux' } }]

module mapped 'inner.bicep' = { params: { os: 'linux', all: map(disks, disk => { os: disk.os }) } }

output os system = os
//- inner.bicep
@allowed(['win10', 'linux'])
param os string
param nested { os: 'win10' | 'linux' }?
param all { os: 'win10' | 'linux' }[]?
";

fn overriding(params: &str) -> Value {
    built(&format!(
        "var disk = {{ os: 'win11' }}\nmodule vm 'vm.bicep' = {{\n  #disable-next-line BCP088\n  params: {{ {params} }}\n}}\n\
         module plain 'vm.bicep' = {{}}\noutput os string = vm.outputs.os{MACHINE}"
    ))
}

#[test]
fn an_overridden_value_is_accepted_wherever_it_lies_or_is_forwarded() {
    assert_eq!(
        deployed(&overriding("os: 'win11'")),
        Ok(json!({ "os": "win11" }))
    );
    for params in [
        "os: 'win11'",
        "disks: [{ os: 'linux' }, { os: 'win11' }]",
        "disks: [...[disk]]",
        "disks: [for i in range(0, 2): { ...disk }]",
        "pair: ['linux', 'win11']",
        "byName: { first: 'win11' }",
        "image: { kind: 'disk', os: 'win11' }",
        "zones: [1, 3]",
    ] {
        let mut template = overriding(params);
        assert!(
            deployed(&template).is_ok(),
            "{params}: {:?}",
            deployed(&template)
        );
        template["resources"]["vm"]["properties"]["template"] =
            template["resources"]["plain"]["properties"]["template"].clone();
        assert!(
            deployed(&template).is_err_and(|error| error.contains("allows only")),
            "{params} needs no override"
        );
    }
}

#[test]
fn an_override_relaxes_nothing_else() {
    let template = overriding("disks: [{ os: 'win11' }]");
    let module = |name: &str| template["resources"][name]["properties"]["template"].clone();
    assert_eq!(
        module("vm")["parameters"]["disks"]["items"]["properties"]["os"],
        json!({ "type": "string", "metadata": { "_bicep_autocomplete_suggestions": ["linux", "win10"] } })
    );
    assert_eq!(module("vm")["definitions"], module("plain")["definitions"]);
    assert_eq!(
        module("vm")["resources"]["inner"],
        module("plain")["resources"]["inner"]
    );
    for values in [
        json!({ "os": "win11" }),
        json!({ "disks": [{ "os": "linux", "spare": "win11" }] }),
    ] {
        assert!(
            Cloud::new(0)
                .deploy(GROUP, &module("vm"), &values, Mode::Incremental)
                .is_err()
        );
    }
}

#[test]
fn a_json_or_registry_module_is_overridden_and_left_untouched() {
    let json = built(MACHINE).to_string();
    let cached = "~/.bicep/br/mcr.microsoft.com/bicep$vm/1.0.0$/";
    for (path, file) in [
        ("vm.json", "vm.json".to_owned()),
        ("br/public:vm:1.0.0", format!("{cached}main.json")),
    ] {
        let call = format!(
            "module vm '{path}' = {{\n  #disable-next-line BCP036\n  params: {{ os: 'win11' }}\n}}"
        );
        let template = built(&format!(
            "{call}\n//- {file}\n{json}\n//- {cached}manifest\n{{}}\n//- {cached}metadata\n{{}}"
        ));
        assert_eq!(deployed(&template), Ok(json!({})), "{path}");
    }
}

#[test]
fn an_override_follows_a_reference_in_any_letter_case() {
    let template = built(
        r##"module vm 'vm.json' = {
  #disable-next-line BCP036
  params: { os: 'win11' }
}
//- vm.json
{ "$schema": "deploymentTemplate.json", "languageVersion": "2.0", "resources": {},
  "definitions": { "System": { "type": "string", "allowedValues": ["linux", "dos"] } },
  "parameters": { "os": { "$Ref": "#/Definitions/system" } } }"##,
    );
    assert_eq!(
        template["resources"]["vm"]["properties"]["template"]["parameters"]["os"],
        json!({ "type": "string", "metadata": { "_bicep_autocomplete_suggestions": ["linux", "dos"] } })
    );
}

#[test]
fn build_params_returns_the_relaxed_template() {
    let project = crate::project(&format!(
        "//- main.bicepparam\nusing 'vm.bicep'\n#disable-next-line BCP033\nparam os = 'win11'{MACHINE}"
    ));
    let output = project.run(&["build-params", "main.bicepparam", "--stdout"]);
    let both: Value = output.json();
    let part = |name: &str| serde_json::from_str::<Value>(both[name].as_str().unwrap()).unwrap();
    let values = json!({ "os": part("parametersJson")["parameters"]["os"]["value"] });
    assert_eq!(
        Cloud::new(0).deploy(GROUP, &part("templateJson"), &values, Mode::Incremental),
        Ok(json!({ "os": "win11" }))
    );
}

#[test]
fn an_override_that_would_become_a_tag_is_refused() {
    let fixture = Fixture::new(
        "module outer 'outer.bicep' = {\n  #disable-next-line BCP036\n  params: { kind: 'tape' }\n}
//- outer.bicep
param kind 'disk' | 'gallery'
module inner 'inner.bicep' = { params: { image: { kind: any(kind) } } }
//- inner.bicep
@discriminator('kind')
param image { kind: 'disk' } | { kind: 'gallery' }",
    );
    let failure = build::template(&fixture.db, fixture.file).unwrap_err();
    assert!(
        failure
            .diagnostic
            .message
            .contains("the tag of a tagged union"),
        "{failure:?}"
    );
}

#[test]
fn the_examples_check_and_build() {
    let (examples, project) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples"),
        crate::project(""),
    );
    let output = project.run(&["check", examples.to_str().unwrap()]);
    assert_eq!(output.status, 0, "{}", output.stdout);
    for folder in std::fs::read_dir(examples)
        .unwrap()
        .map(|it| it.unwrap().path())
        .filter(|it| it.is_dir())
    {
        let output = project.run(&[
            "build",
            folder.join("main.bicep").to_str().unwrap(),
            "--stdout",
        ]);
        let template: Value = output.json();
        assert!(
            deployed(&template).is_ok(),
            "{}: {:?}",
            folder.display(),
            deployed(&template)
        );
    }
}
