use expect_test::{Expect, expect};
use tricep_analysis::hir::line_index;
use tricep_analysis::testing::Fixture;

use super::*;

fn options() -> Options {
    let context = Context {
        subscription_id: Some("00000000-0000-0000-0000-000000000001".into()),
        resource_group: Some("shop".into()),
        deployment_name: Some("main".into()),
        ..Context::default()
    };
    Options {
        context,
        ..Options::default()
    }
}

/// One line for each written resource, output, gap and failure.
fn summary(fixture: &Fixture, options: &Options) -> String {
    let db = &fixture.db;
    let plan = plan_file(db, fixture.file, options, &mut Offline).unwrap();
    let mut text = String::new();
    for id in plan.written() {
        let resource = &plan[id];
        let doubt = if plan.is_certain(id) { "" } else { "maybe " };
        text += &format!(
            "{doubt}{} {} {}\n",
            resource.label(),
            resource.name,
            resource.body
        );
    }
    for output in &plan[Plan::ROOT].outputs {
        text += &format!("output {} = {}\n", output.name, output.value);
    }
    for gap in &plan.gaps {
        text += &format!("gap: {}\n", gap.message);
    }
    for failure in &plan.failures {
        let place = plan.place(db, failure).unwrap();
        let (file, range) = (place.decl.file(db), place.range(db));
        let root = &plan[Plan::ROOT].parameters;
        let causes: Vec<&str> = failure
            .causes
            .parameters()
            .map(|it| &*root[it].name)
            .collect();
        text += &format!(
            "{} {:?} in {}, at line {} `{}`, from {causes:?}: {}\n",
            failure.code,
            failure.certainty,
            plan.path(failure.deployment, &failure.subject),
            line_index(db, file).line(range.start()) + 1,
            &file.text(db)[range],
            failure.message,
        );
    }
    text
}

#[track_caller]
fn check(files: &str, expected: Expect) {
    expected.assert_eq(&summary(&Fixture::new(files), &options()));
}

#[test]
fn loops_conditions_and_the_outputs_of_modules_are_worked_out() {
    check(
        "//- prod.bicepparam
using 'main.bicep'
param names = ['a', 'skipped', 'b']
param region = readEnvironmentVariable('NOT_SET')
//- main.bicep
param names string[]
param region string
module part 'part.bicep' = [for name in names: if (name != 'skipped') {
  params: { name: name, region: region }
}]
resource link 'My.Things/links@2024-01-01' = {
  name: 'link'
  properties: { to: last(split(part[2]!.outputs.id, '/')), host: part[0]!.outputs.host }
}
//- part.bicep
param name string
param region string
resource thing 'My.Things/items@2024-01-01' = {
  name: '${name}-${uniqueString(region)}'
  location: region
}
output id string = thing.id
output host string = 'https://${thing.properties.host}'
",
        expect![[r#"
            link 'link' { properties: { to: 'b-<13 characters>', host: 'https://<unknown>' } }
            thing 'a-<13 characters>' { location: <unknown> }
            thing 'b-<13 characters>' { location: <unknown> }
        "#]],
    );
}

#[test]
fn a_failure_has_its_expression_its_trail_and_its_causes() {
    check(
        "//- prod.bicepparam
using 'main.bicep'
param unrelated = 1
param subnetIds = ['a/b/c', 'd']
param sku = 'Premium'
//- main.bicep
param unrelated int
param subnetIds string[]
param sku string
module part 'part.bicep' = [for id in subnetIds: {
  params: { id: id, sku: 'Basic' }
}]
module other 'part.bicep' = {
  params: { id: 'a/b/${unrelated}', sku: sku }
}
//- part.bicep
param id string
@maxLength(5)
param sku string
var network = split(id, '/')[2]
output twice string = '${network}${network}${sku}'
",
        expect![[r#"
            InvalidTemplate Always in module `part[1]`, variable `network`, at line 4 `split(id, '/')[2]`, from ["subnetIds"]: The index 2 is outside the array, whose length is 1.
            InvalidTemplate Always in module `other`, parameter `sku`, at line 8 `sku`, from ["sku"]: The parameter `sku` must have at most 5 characters, but 'Premium' has 7.
        "#]],
    );
}

#[test]
fn what_resource_manager_rejects_is_found() {
    check(
        "param isOn bool = false
param names string[] = ['a', 'A']
resource twice 'My.Things/items@2024-01-01' = [for name in names: { name: name }]
resource parted 'My.Things/items@2024-01-01' = { name: join(names, '/') }
resource many 'My.Things/items@2024-01-01' = [for i in range(0, 801): { name: 'n${i}' }]
module off 'empty.bicep' = if (isOn) {}
module long 'empty.bicep' = { name: '${guid(names[0])}-${guid(names[1])}' }
module same 'empty.bicep' = { name: deployment().name }
output unguarded int = off!.outputs.one
output guarded int = isOn ? off!.outputs.one : 0
//- empty.bicep
output one int = 1
",
        expect![[r#"
            twice[0] 'a' {}
            twice[1] 'A' {}
            parted 'a/A' {}
            maybe many[*] 'n<unknown>' {}
            output unguarded = <unknown>
            output guarded = 0
            InvalidTemplate Always in resource `parted`, at line 4 `join(names, '/')`, from []: The name 'a/A' has 2 parts between its slashes, but `My.Things/items` needs 1.
            InvalidTemplate Always in resource `many[*]`, at line 5 `range(0, 801)`, from []: The loop has 801 items, and the limit is 800.
            InvalidTemplate Always in output `unguarded`, at line 9 `off!.outputs.one`, from []: `off` is read, but it is not deployed: its condition is false.
            InvalidTemplate Always in resource `twice[1]`, at line 3 `name`, from []: `twice[0]` and `twice[1]` are the same resource, 'A'. A template may name each only once.
            InvalidDeployment Always in module `long`, at line 7 `'${guid(names[0])}-${guid(names[1])}'`, from []: The deployment name '3703365d-5a9f-59b4-bca7-b9681389e4c1-7caad06f-ff62-5c82-b2b4-dacb56c15ffc' has 73 characters, and the limit is 64.
            DeploymentActive Always in module `same`, at line 8 `deployment().name`, from []: The deployment 'main' is started from one with the same name and scope, which is still running.
        "#]],
    );
}

#[test]
fn a_file_alone_fails_only_where_no_parameters_can_help() {
    let fixture = Fixture::new(
        "param names string[] = []
param isOn bool = false
resource each 'My.Things/items@2024-01-01' = [for name in names: { name: name }]
resource first 'My.Things/items@2024-01-01' = { name: 'x${names[0]}' }
resource child 'My.Things/items@2024-01-01' = if (isOn) { name: 'a/b${names[0]}' }
",
    );
    let options = Options {
        is_for_any_parameters: true,
        ..Options::default()
    };
    expect![[r#"
        maybe each[*] <unknown> {}
        first 'x<unknown>' {}
        maybe child 'a/b<unknown>' {}
        InvalidTemplate IfDeployed in resource `child`, at line 5 `'a/b${names[0]}'`, from ["names"]: The name 'a/b<unknown>' has 2 parts between its slashes, but `My.Things/items` needs 1.
    "#]].assert_eq(&summary(&fixture, &options));
}

#[test]
fn a_plan_is_the_same_whatever_its_secrets_are() {
    let files = "//- prod.bicepparam
using 'main.bicep'
param password = 'SECRET'
param copied = 'x${password}'
param login = { user: 'admin', key: 'SECRET' }
//- main.bicep
@secure()
@maxLength(20)
param password string
param copied string
param login {
  user: string
  @secure()
  key: string
}
@secure()
param generated string = 'SECRET-${uniqueString(resourceGroup().id)}'
module part 'part.bicep' = if (!empty(password)) { params: { plain: password } }
resource thing 'My.Things/items@2024-01-01' = {
  name: uniqueString(password)
  properties: { login: login, copied: copied, generated: generated, back: part!.outputs.hidden }
}
output length int = length(password)
//- part.bicep
@minLength(30)
param plain string
@secure()
output hidden string = 'SECRET'
";
    let shown = |secret: &str| {
        let fixture = Fixture::new(&files.replace("SECRET", secret));
        let plan = plan_file(&fixture.db, fixture.file, &options(), &mut Offline).unwrap();
        (summary(&fixture, &options()), snapshot::snapshot(&plan))
    };
    assert_eq!(shown("hunter2"), shown("other-one"));
    let (summary, _) = shown("hunter2");
    assert!(
        summary.contains("login: { user: 'admin', key: <secret> }"),
        "{summary}"
    );
    assert!(
        summary.contains("`plain` must have at least 30 characters."),
        "{summary}"
    );
}

#[test]
fn a_decorated_resource_is_planned_as_it_was_written() {
    check(
        "param keeps bool = true
@onlyIfModified()
resource watched 'Microsoft.Network/routeTables@2024-01-01' = { name: 'a', location: 'here' }
@onlyIfNotExists(keeps)
resource kept 'Microsoft.Network/routeTables@2024-01-01' = {
  name: 'b'
  location: 'here'
  dependsOn: [watched]
}
output state string = kept.properties.provisioningState
",
        expect![[r#"
            watched 'a' { location: 'here' }
            kept 'b' { location: 'here' }
            output state = <unknown>
        "#]],
    );
}

#[test]
fn a_json_module_may_nest_resources_and_use_the_outer_scope() {
    check(
        r#"module old 'old.json' = { params: { name: 'a' } }
output inner string = old.outputs.inner
//- old.json
{
  "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
  // Comments are allowed.
  "parameters": { "Name": { "type": "String" } },
  "resources": [
    { "type": "My.Things/items", "apiVersion": "1", "name": "[parameters('name')]",
      "resources": [{ "type": "parts", "apiVersion": "1", "name": "p", "dependsOn": ["a"] }] },
    { "type": "My.Things/items", "apiVersion": "1", "name": "b", "dependsOn": ["absent"] },
    { "type": "Microsoft.Resources/deployments", "apiVersion": "1", "name": "nested",
      "properties": { "mode": "Incremental", "template": {
        "resources": [{ "type": "My.Things/links", "apiVersion": "1", "name": "[parameters('name')]",
                        "properties": { "host": "[concat('//', reference('a').host)]" } }],
        "outputs": { "o": { "type": "string", "value": "[deployment().name]" } } } } }
  ],
  "outputs": { "inner": { "type": "string", "value": "[take(reference('nested').outputs.o.value, 4)]" } }
}
"#,
        expect![[r#"
            My.Things/items 'a' 'a' {}
            My.Things/items/parts 'a/p' 'a/p' {}
            My.Things/items 'b' 'b' {}
            My.Things/links 'a' 'a' { properties: { host: '//<unknown>' } }
            output inner = 'old-'
            InvalidTemplate Always in module `old`, resource `My.Things/items 'b'`, at line 1 `old`, from []: This depends on 'absent', which is not in the template.
        "#]],
    );
}

#[test]
fn each_scope_gives_its_own_ids() {
    let fixture = Fixture::new(
        "targetScope = 'subscription'
resource group 'Microsoft.Resources/resourceGroups@2024-03-01' = { name: 'new', location: 'West Europe' }
resource top 'Microsoft.Management/managementGroups@2023-04-01' = { scope: tenant(), name: 'top' }
module part 'part.bicep' = { scope: group }
//- part.bicep
resource thing 'My.Things/items@2024-01-01' = { name: resourceGroup().location }
resource lock 'Microsoft.Authorization/locks@2020-05-01' = {
  scope: thing
  name: 'lock'
  properties: { level: 'ReadOnly' }
}
",
    );
    let plan = plan_file(&fixture.db, fixture.file, &Options::default(), &mut Offline).unwrap();
    let ids = plan
        .written()
        .into_iter()
        .map(|id| format!("{}\n", plan[id].id));
    expect![[r#"
        '/subscriptions/<36 characters>/resourceGroups/new'
        '/providers/Microsoft.Management/managementGroups/top'
        '/subscriptions/<36 characters>/resourceGroups/new/providers/My.Things/items/westeurope'
        '/subscriptions/<36 characters>/resourceGroups/new/providers/My.Things/items/westeurope/providers/Microsoft.Authorization/locks/lock'
    "#]].assert_eq(&ids.collect::<String>());
}

#[test]
fn a_plan_that_would_never_end_is_cut_short() {
    let call = |next: &str| format!("module m '{next}.bicep' = [for i in range(0, 800): {{}}]\n");
    let files = format!(
        "{}//- b.bicep\n{}//- c.bicep\n{}//- d.bicep\n",
        call("b"),
        call("c"),
        call("d")
    );
    let fixture = Fixture::new(&files);
    let plan = plan_file(&fixture.db, fixture.file, &options(), &mut Offline).unwrap();
    assert!(plan.is_cut_short);
}

#[test]
fn a_module_whose_scope_fails_fails_once_and_goes_to_an_unknown_group() {
    let fixture = Fixture::new(
        "
targetScope = 'subscription'
param id string = 'short'
module part 'part.bicep' = { name: 'part', scope: resourceGroup(split(id, '/')[4]) }
//- part.bicep
output group string = resourceGroup().name
",
    );
    let plan = plan_file(&fixture.db, fixture.file, &options(), &mut Offline).unwrap();
    let messages: Vec<&str> = plan.failures.iter().map(|it| &*it.message).collect();
    assert_eq!(
        messages,
        ["The index 4 is outside the array, whose length is 1."]
    );
    assert!(!plan.deployments[1].outputs[0].value.is_known());
}

#[test]
fn two_secrets_with_one_content_keep_their_own_names() {
    let fixture = Fixture::new(
        "@secure()\nparam a string = 'same'\n@secure()\nparam b string = 'same'
output both object = union({ first: a }, { second: b })",
    );
    let plan = plan_file(&fixture.db, fixture.file, &options(), &mut Offline).unwrap();
    let both = plan[Plan::ROOT].outputs[0].value.to_json();
    assert_eq!(both["second"], "[parameters('b')]");
}

#[test]
fn an_index_from_the_end_may_be_unknown_after_a_safe_access() {
    check(
        "var lists = any({ a: ['x', 'y'] })\noutput last string = lists.?a[^length(resourceGroup().tags)]",
        expect!["output last = <unknown>\n"],
    );
}

#[test]
fn an_additional_property_that_is_null_counts_as_absent() {
    check(
        "param p { a: string, *: string } = any({ a: 'x', b: null })",
        expect![""],
    );
}

#[test]
fn the_given_location_is_read_back_as_azure_spells_it() {
    let mut options = options();
    options.context.location = Some("West Europe".into());
    let fixture = Fixture::new("output place string = resourceGroup().location");
    assert_eq!(summary(&fixture, &options), "output place = 'westeurope'\n");
}

#[test]
fn a_malformed_loop_fails_alone() {
    let fixture = Fixture::new(
        r#"//- main.json
{ "$schema": "deploymentTemplate.json#", "resources": [],
  "variables": { "good": "fine", "copy": [{ "name": "bad", "count": 1, "input": "[concat('a']" }] },
  "outputs": { "good": { "type": "string", "value": "[variables('good')]" } } }"#,
    );
    let plan = plan_file(&fixture.db, fixture.file, &options(), &mut Offline).unwrap();
    assert_eq!(plan[Plan::ROOT].outputs[0].value.as_str(), Some("fine"));
}

#[test]
fn the_variable_of_a_mapped_loop_is_not_captured() {
    check(
        "param parts string[] = ['p', 'q']
resource zones 'Microsoft.Network/dnsZones@2018-05-01' existing = [for n in ['a', 'b']: {
  name: join(map(parts, x => '${x}${n}'), '.')
}]
resource ip 'Microsoft.Network/publicIPAddresses@2024-05-01' = {
  name: 'ip'
  zones: [for x in range(0, 2): zones[x].name]
}",
        expect!["ip 'ip' { zones: ['pa.qa', 'pb.qb'] }\n"],
    );
}

#[test]
fn a_key_that_an_input_can_change_is_no_constant() {
    check(
        "param overrides object = { pick: 'b' }
var settings = { pick: 'a', ...overrides }
resource a 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
resource b 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'b.com' }
output picked string = { a: a, b: b }[settings.pick].name",
        expect!["output picked = 'b.com'\n"],
    );
}

#[test]
fn a_type_in_the_body_replaces_the_declared_one() {
    let fixture = Fixture::new(
        "resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', type: 'A.B/c', apiVersion: '1' }",
    );
    let plan = plan_file(&fixture.db, fixture.file, &options(), &mut Offline).unwrap();
    let zone = &plan[plan.written()[0]];
    assert_eq!(
        format!("{} {} {}", zone.type_name, zone.api_version, zone.body),
        "A.B/c '1' {}"
    );
}
