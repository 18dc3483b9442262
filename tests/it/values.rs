//! A scope or a name is right however it is reached. Each template runs in the simulator.

mod incomplete;

use serde_json::{Value, json};
use tricep_analysis::edit::apply;
use tricep_analysis::testing::Fixture;
use tricep_compiler::build;
use tricep_compiler::diagnostics::{diagnostics, findings, rule_fixes};
use tricep_tests::simulator::{Cloud, GROUP, Mode, SUBSCRIPTION};

use crate::dialect::built;

const ZONE: &str = "'Microsoft.Network/dnsZones@2018-05-01'";

/// Deploys to a subscription that has each resource group that the tests name.
fn outputs(source: &str, parameters: Value) -> Value {
    let group = |name: &str| {
        let kind = "Microsoft.Resources/resourceGroups";
        json!({ "type": kind, "apiVersion": "2024-03-01", "name": name, "location": "westeurope" })
    };
    let groups = ["right", "wrong", "logs", "other", "a", "b", "c", "d"].map(group);
    let mut cloud = Cloud::new(0);
    let setup = json!({ "resources": groups });
    cloud
        .deploy(SUBSCRIPTION, &setup, &json!({}), Mode::Incremental)
        .unwrap();
    cloud
        .deploy(GROUP, &built(source), &parameters, Mode::Incremental)
        .unwrap_or_else(|reason| panic!("{reason}\n{source}"))
}

/// The line and the code of each diagnostic but those for unused names.
fn reported(source: &str) -> Vec<(usize, &'static str)> {
    let fixture = Fixture::new(source);
    let text = fixture.file.text(&fixture.db);
    diagnostics(&fixture.db, fixture.file)
        .iter()
        .filter(|it| !it.code.has(tricep_codes::Tags::UNNECESSARY))
        .map(|it| {
            let line = text[..it.range.start().into()].matches('\n').count() + 1;
            (line, it.code.name())
        })
        .collect()
}

/// The text after the first fix of the first finding with this code.
fn fixed(source: &str, code: &str) -> Option<String> {
    let fixture = Fixture::new(source);
    let db = &fixture.db;
    let finding = findings(db, fixture.file).find(|it| it.code == code)?;
    let fix = rule_fixes(db, finding).into_iter().next()?;
    Some(apply(db, fixture.file, &fix.edits))
}

/// Passes `wanted` through up to three variables, each of which hides it beside `other` in some way.
/// Gives those variables, and an expression whose value is `wanted` while the parameters have their defaults.
fn hidden(random: &mut fastrand::Rng, wanted: &str, other: &str) -> (String, String) {
    let mut variables = "param yes bool = true\nparam one int = 1\n".to_owned();
    let mut value = wanted.to_owned();
    for level in 0..random.usize(1..=3) {
        let (definition, access) = match random.usize(..9) {
            0 => (format!("yes ? {value} : {other}"), ""),
            1 => (format!("!yes ? {other} : {value}"), ""),
            2 => (format!("{{ a: {other}, b: {value} }}"), ".b"),
            3 => (format!("{{ b: {other}, ...{{ b: {value} }} }}"), ".b"),
            4 => (format!("[{other}, {value}]"), "[one]"),
            5 => (format!("[...[{other}], {value}]"), "[1]"),
            6 => (format!("[{value}, {other}]"), "[^2]"),
            7 => (format!("map([{other}, {value}], it => it)"), "[one]"),
            _ => (format!("filter([{value}], it => yes)"), "[0]"),
        };
        variables += &format!("var v{level} = {definition}\n");
        value = format!("v{level}{access}");
    }
    (variables, value)
}

#[test]
fn a_module_goes_to_the_group_that_its_scope_picks() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..60 {
        let (variables, scope) = hidden(
            &mut random,
            "resourceGroup('right')",
            "resourceGroup('wrong')",
        );
        let source = format!(
            "{variables}module m 'm.bicep' = {{ name: 'm', scope: {scope} }}
resource zone {ZONE} existing = {{ name: 'z', scope: {scope} }}
output group string = m.outputs.group
output id string = zone.id
//- m.bicep
output group string = last(split(resourceGroup().id, '/'))"
        );
        let result = outputs(&source, json!({}));
        assert_eq!(result["group"], "right", "{source}");
        let id = result["id"].as_str().unwrap();
        assert!(
            id.starts_with(&format!("{SUBSCRIPTION}/resourceGroups/right/")),
            "{source}"
        );
    }
}

#[test]
fn a_resource_keeps_its_name_and_type_as_a_value() {
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..60 {
        let (variables, value) = hidden(&mut random, "right", "wrong");
        let source = format!(
            "{variables}resource right {ZONE} = {{ name: 'right.org', location: 'global' }}
resource wrong {ZONE} = {{ name: 'wrong.org', location: 'global' }}
output both array = [{value}.name, {value}.type]"
        );
        let expected = json!(["right.org", "Microsoft.Network/dnsZones"]);
        assert_eq!(outputs(&source, json!({}))["both"], expected, "{source}");
    }
}

#[test]
fn each_item_of_a_loop_has_its_own_scope() {
    let result = outputs(
        "var homes = [resourceGroup('a'), resourceGroup('b')]
var named = [for name in ['c', 'd']: { home: resourceGroup(name) }]
module byItem 'm.bicep' = [for (home, i) in homes: { name: 'x${i}', scope: home }]
module byEntry 'm.bicep' = [for (entry, i) in named: { name: 'y${i}', scope: entry.home }]
output groups array = [byItem[1].outputs.group, byEntry[0].outputs.group, byEntry[1].outputs.group]
//- m.bicep
output group string = last(split(resourceGroup().id, '/'))",
        json!({}),
    );
    assert_eq!(result["groups"], json!(["b", "c", "d"]));
}

#[test]
fn subscriptions_and_management_groups_are_chosen_too() {
    let template = built(
        "targetScope = 'tenant'
param first bool
var payer = first ? subscription('a') : subscription('b')
var owner = first ? managementGroup('c') : managementGroup('d')
var group = first ? resourceGroup('e', 'f') : resourceGroup('g', 'h')
resource inside 'Microsoft.Resources/resourceGroups@2024-03-01' existing = { name: 'i', scope: payer }
module s 's.bicep' = { name: 's', scope: payer }
module m 'm.bicep' = { name: 'm', scope: owner }
module g 'g.bicep' = { name: 'g', scope: group }
module i 'g.bicep' = { name: 'i', scope: inside }
//- s.bicep
targetScope = 'subscription'
//- m.bicep
targetScope = 'managementGroup'
//- g.bicep
",
    );
    let modules = &template["resources"];
    let choice = |a: &str, b: &str| format!("if(parameters('first'), '{a}', '{b}')");
    assert_eq!(
        modules[0]["subscriptionId"],
        format!("[{}]", choice("a", "b"))
    );
    assert!(
        modules[1]["scope"]
            .as_str()
            .unwrap()
            .contains(&choice("c", "d"))
    );
    assert_eq!(
        modules[2]["subscriptionId"],
        format!("[{}]", choice("e", "g"))
    );
    assert_eq!(
        modules[2]["resourceGroup"],
        format!("[{}]", choice("f", "h"))
    );
    assert_eq!(modules[3]["subscriptionId"], modules[0]["subscriptionId"]);
}

#[test]
fn a_scope_that_a_spread_may_replace_follows_the_spread_and_is_flagged() {
    let source = "param changes object
var places = { logs: resourceGroup('logs'), ...changes }
module m 'm.bicep' = { name: 'm', scope: places.logs }
output group string = m.outputs.group
//- m.bicep
output group string = last(split(resourceGroup().id, '/'))";
    assert_eq!(reported(source), [(3, "uncertain-scope")]);
    assert_eq!(outputs(source, json!({ "changes": {} }))["group"], "logs");
    let other = json!({ "name": "other", "id": format!("{SUBSCRIPTION}/resourceGroups/other") });
    assert_eq!(
        outputs(source, json!({ "changes": { "logs": other } }))["group"],
        "other"
    );

    let harmless = source.replace("changes object", "changes { size: int }");
    assert_eq!(reported(&harmless), []);
}

#[test]
fn only_a_module_can_deploy_to_a_chosen_group() {
    let source = format!(
        "param own bool
var home = own ? resourceGroup() : resourceGroup('shared')
resource zone {ZONE} existing = {{ name: 'z', scope: home }}
resource record 'Microsoft.Network/dnsZones/A@2018-05-01' = {{ name: 'a', parent: zone }}"
    );
    assert_eq!(reported(&source), [(4, "uncertain-scope")]);
}

#[test]
fn the_items_of_a_loop_have_names_in_a_lambda() {
    let source = format!(
        "resource zones {ZONE} = [for name in ['a', 'b', 'c']: if (name != 'b') {{ name: '${{name}}.org', location: 'global' }}]
resource records 'Microsoft.Network/dnsZones/A@2018-05-01' = [for name in ['w']: {{
  name: 'a.org/${{name}}'
  dependsOn: zones
}}]
module apps 'm.bicep' = [for i in range(0, 2): {{ name: 'app${{i}}' }}]
output zones array = map(zones, it => it.name)
output located array = map(zones, it => '${{it.name}} ${{it.location}}')
output records array = map(filter(records, it => it.id != ''), it => it.name)
output apps array = map(apps, it => it.name)
//- m.bicep
"
    );
    let expected = json!({
        "zones": ["a.org", "c.org"],
        "located": ["a.org global", "c.org global"],
        "records": ["a.org/w"],
        "apps": ["app0", "app1"],
    });
    assert_eq!(outputs(&source, json!({})), expected);
}

#[test]
fn the_name_of_a_module_is_flagged_where_it_cannot_be_computed() {
    let source = "module apps 'm.bicep' = [for i in range(0, 2): { name: 'app${i}' }]
output all array = map(apps, it => [it.name, it.outputs.port])
//- m.bicep
output port int = 80";
    assert_eq!(reported(source), [(2, "name-not-available")]);
}

#[test]
fn a_loop_without_a_place_for_copy_becomes_a_map() {
    let template = built(
        "param sizes int[]
resource r 'A.B/c@2020-01-01' = {
  name: 'r'
  zones: [for (size, i) in sizes: size + i]
  properties: { all: [...sizes, { twice: [for size in sizes: size * 2] }] }
}",
    );
    let resource = &template["resources"]["r"];
    assert_eq!(
        resource["zones"],
        "[map(parameters('sizes'), lambda('size', 'i', add(lambdaVariables('size'), lambdaVariables('i'))))]"
    );
    assert!(
        resource["properties"]["all"]
            .as_str()
            .unwrap()
            .contains("'twice', map(")
    );
}

#[test]
fn a_loop_below_a_spread_is_an_error_whose_fix_uses_map() {
    let source = |ranges: &str| {
        format!(
            "param extra object
param ranges array
resource r 'A.B/c@2020-01-01' = {{
  name: 'r'
  properties: {{
    ...extra
    space: {{ ranges: {ranges} }}
  }}
}}"
        )
    };
    let broken = source("[for (text, i) in (ranges): { at: i, text: text }]");
    assert!(reported(&broken).contains(&(6, "BCP417")));
    let corrected = source("map((ranges), (text, i) => { at: i, text: text })");
    assert_eq!(fixed(&broken, "BCP417").unwrap().trim(), corrected);
    built(&corrected);

    let reading = source("[for id in ranges: reference(id, '2020-01-01')]");
    assert_eq!(fixed(&reading, "BCP417"), None);
}

#[test]
fn the_checker_reports_what_a_build_refuses_on_its_line() {
    let source = format!(
        "resource zones {ZONE} = [for i in range(0, 2): {{ name: 'z${{i}}.org', location: 'global' }}]
resource r 'A.B/c@2020-01-01' = {{
  name: 'r'
  properties: {{ all: [...zones[0].properties.nameServers, {{ each: [for i in range(0, 2): zones[i].properties] }}] }}
}}"
    );
    let fixture = Fixture::new(&source);
    let refusal = build::template(&fixture.db, fixture.file).unwrap_err();
    assert!(reported(&source).contains(&(4, &refusal.diagnostic.code)));
    assert!(refusal.diagnostic.message.contains("`for`"), "{refusal:?}");
}

#[test]
fn a_symbol_is_offered_only_for_the_resource_that_the_id_names() {
    let fix = |header: &str, scope: &str, id: &str| {
        let source = format!(
            "param n string
resource store 'Microsoft.Storage/storageAccounts@2023-05-01' {header} {{
  name: n
  {scope}
}}
var keys = listKeys({id}, '2023-05-01')"
        );
        fixed(&source, "use-resource-symbol-reference")
    };
    let by_id = "resourceId('Microsoft.Storage/storageAccounts', n)";
    for here in ["", "scope: resourceGroup()"] {
        assert!(
            fix("existing =", here, by_id)
                .unwrap()
                .contains("store.listKeys()")
        );
    }
    let elsewhere = "scope: resourceGroup('other')";
    assert_eq!(fix("existing =", elsewhere, by_id), None);
    assert_eq!(fix("existing =", elsewhere, "store.name"), None);
    assert!(fix("existing =", elsewhere, "store.id").is_some());
    // The id may name an account that is there although this one is not deployed.
    assert_eq!(fix("= if (n == 'a')", "", by_id), None);
}

#[test]
fn allowed_on_a_member_of_a_type_is_flagged() {
    let source = "param disk {\n  @sys.allowed(['hot', 'cold'])\n  tier: string\n}";
    assert_eq!(reported(source), [(2, "allowed-not-enforced")]);
}

#[test]
fn a_resource_that_a_module_outputs_gives_its_id_and_name() {
    let source = format!(
        "module m 'm.bicep' = {{ name: 'm' }}
output name string = m.outputs.zone.name
output id string = m.outputs.zone.id
//- m.bicep
resource made {ZONE} = {{ name: 'a.org', location: 'global' }}
output zone resource = made
//- bicepconfig.json
{{ \"experimentalFeaturesEnabled\": {{ \"resourceTypedParamsAndOutputs\": true }} }}"
    );
    let result = outputs(&source, json!({}));
    assert_eq!(result["name"], "a.org");
    assert!(result["id"].as_str().unwrap().ends_with("/a.org"));
}

#[test]
fn a_resource_keeps_its_name_in_a_merged_object() {
    let source = format!(
        "resource zone {ZONE} = {{ name: 'a.org', location: 'global' }}
var spread = {{ ...zone, extra: 1 }}
output names array = [spread.name, union(zone, {{ extra: 1 }}).name, union(zone, {{ name: 'own' }}).name]"
    );
    let expected = json!(["a.org", "a.org", "own"]);
    assert_eq!(outputs(&source, json!({}))["names"], expected);
}

#[test]
fn a_chosen_scope_gives_its_name_and_is_flagged_for_the_rest() {
    let home = "param own bool\nvar home = own ? resourceGroup() : resourceGroup('logs')\n";
    let name = format!("{home}output it string = home.name");
    assert_eq!(reported(&name), []);
    assert_eq!(outputs(&name, json!({ "own": false }))["it"], "logs");

    let id = format!("{home}output it string = home.id");
    assert_eq!(reported(&id), [(3, "name-not-available")]);
}

#[test]
fn a_read_by_name_still_finds_its_resource_beside_the_dialect() {
    for decorator in ["@onlyIfModified()", "@onlyIfNotExists(label != '')"] {
        let source = format!(
            "param label string = 'b.org'
{decorator}
resource first {ZONE} = {{ name: 'a.org', location: 'a', properties: {{ zoneType: 'Public' }} }}
resource second {ZONE} = {{ name: label, location: 'b' }}
resource many {ZONE} = [for i in range(0, 2): {{ name: 'z${{i}}.org', location: 'z${{i}}' }}]
output found array = [
  reference('a.org').zoneType
  reference(first.name, '2018-05-01', 'Full').location
  reference(label, '2018-05-01', 'Full').location
  reference(many[1].name, '2018-05-01', 'Full').location
]"
        );
        let expected = json!(["Public", "a", "b", "z1"]);
        assert_eq!(outputs(&source, json!({}))["found"], expected, "{source}");
    }
}

#[test]
fn an_id_that_is_built_by_hand_finds_a_resource_under_only_if_modified() {
    let providers = "${resourceGroup().id}/providers";
    for id in [
        format!("'{providers}/Microsoft.Network/dnsZones/${{label}}'"),
        format!("toLower('{providers}/${{kind}}/a.org')"),
        "concat(resourceGroup().id, '/providers/', kind, '/', label)".to_owned(),
        "format('{0}/providers/{1}/{2}', resourceGroup().id, kind, label)".to_owned(),
        "resourceId(kind, toLower(label))".to_owned(),
        "first([zone.id, zone.id])!".to_owned(),
    ] {
        let source = format!(
            "param label string = 'a.org'
var kind = 'Microsoft.Network/dnsZones'
@onlyIfModified()
resource zone {ZONE} = {{ name: 'a.org', location: 'global', properties: {{ zoneType: 'Public' }} }}
resource record 'Microsoft.Network/dnsZones/A@2018-05-01' = {{ parent: zone, name: 'w', properties: {{ TTL: 5 }} }}
output found array = [reference({id}).zoneType, reference('${{zone.id}}/A/w').TTL]"
        );
        assert_eq!(outputs(&source, json!({}))["found"], json!(["Public", 5]));
    }
}

#[test]
fn an_overridden_value_passes_through_each_function_that_moves_it() {
    for (ty, value) in [
        ("system[]", "array(os)"),
        ("system[]", "sort([os], (a, b) => a < b)"),
        ("system[]", "flatten([[os]])"),
        ("system", "reduce([os], 'linux', (last, it) => it)"),
        ("system", "[os][^1]"),
        ("system", "items({ a: os })[0].value"),
        ("{ *: system }", "toObject([os], it => 'a')"),
        ("{ *: system }", "mapValues({ a: os }, it => it)"),
    ] {
        let source = format!(
            "module vm 'vm.bicep' = {{
  #disable-next-line BCP088
  params: {{ os: 'win11' }}
}}
output text string = string(vm.outputs.same)
//- vm.bicep
type system = 'win10' | 'linux'
param os system
output same {ty} = {value}"
        );
        let text = outputs(&source, json!({}))["text"].to_string();
        assert!(text.contains("win11"), "{source}");
    }
}

#[test]
fn what_a_symbolic_template_would_break_is_flagged() {
    let is_flagged = |source: String| {
        let mut codes = reported(&source).into_iter();
        codes.any(|(_, code)| code == "needs-classic-template")
    };
    let read = |ty: &str, argument: &str| {
        format!(
            "param p {ty}\nresource zone {ZONE} = {{ name: 'a.org', location: 'global' }}
output it object = reference({argument})"
        )
    };
    assert!(is_flagged(read("string?", "'a.org'")));
    assert!(is_flagged(read("string?", "zone.name")));
    assert!(!is_flagged(read("string?", "'zone'")));
    assert!(!is_flagged(read("string?", "zone.id")));
    assert!(!is_flagged(read("string", "'a.org'")));

    let nested = |decorator: &str, options: &str| {
        format!(
            "{decorator}\nresource zone {ZONE} = {{ name: 'a.org', location: 'global' }}
resource inner 'Microsoft.Resources/deployments@2022-09-01' = {{
  name: 'inner'
  properties: {{
    mode: 'Incremental'
    {options}
    template: {{ resources: [], outputs: {{ run: {{ type: 'string', value: deployment().name }} }} }}
  }}
}}"
        )
    };
    let scope = |name: &str| format!("expressionEvaluationOptions: {{ scope: '{name}' }}");
    assert!(is_flagged(nested("@onlyIfModified()", "")));
    assert!(is_flagged(nested("@onlyIfModified()", &scope("outer"))));
    assert!(!is_flagged(nested("@onlyIfModified()", &scope("inner"))));
    assert!(!is_flagged(nested("", "")));
}

#[test]
fn an_overridden_value_passes_through_typed_functions() {
    let source = "module vm 'vm.bicep' = {
  #disable-next-line BCP088
  params: { os: 'win11' }
}
//- vm.bicep
type system = 'win10' | 'linux'
param os system
func wrap(it system) { os: system } => { os: it }
func keep(it system) system => wrap(it).os
func shout(it system) string => toUpper(it)
func tag(it system) string => it
func other(it system) string => it
output fixed string = other('linux')
resource r 'A.B/c@2020-01-01' = [for i in range(0, 1): { name: 'r', properties: { os: '${tag(os)}!' } }]
output same system = keep(os)
output label string = '${shout(os)}!'";
    let template = built(source);
    let module = &template["resources"]["vm"]["properties"]["template"];
    let functions = &module["functions"][0]["members"];
    let is_open = |schema: &Value| schema["type"] == "string" && schema["allowedValues"].is_null();
    for name in ["wrap", "keep", "shout", "tag"] {
        assert!(is_open(&functions[name]["parameters"][0]), "{name}");
    }
    assert!(is_open(&functions["wrap"]["output"]["properties"]["os"]));
    assert!(is_open(&functions["keep"]["output"]));
    assert!(is_open(&module["outputs"]["same"]));
    assert!(!is_open(&functions["other"]["parameters"][0]));
}
