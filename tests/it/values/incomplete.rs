//! A resource that travels as a value arrives with its name, or the place that needs the name is flagged.

use serde_json::{Value, json};

use super::{ZONE, outputs, reported};
use crate::dialect::built;

const FUNCTIONS: &str = "
func label(it object) string => it.name
func labels(all array) array => map(all, it => it.name)
func relay(it object) string => label(it.inner)
func same(it object) object => it
func pick(it object, key string) string => it[key]
func parse(text string) string => json(text).name
func typed(it { inner: { name: string } }) string => string(it)
";

const READER: &str = "param item object = { name: '' }
param all array = []
module inner 'inner.bicep' = [for it in all: { params: { item: it } }]
output name string = empty(all) ? item.name : inner[0].outputs.name
//- inner.bicep
param item object
output name string = item.name
";

const MAKER: &str =
    "resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'b.org', location: 'global' }
param given object = {}
output zone object = zone
output wrapped object = { all: [zone], own: { name: zone.name } }
output given object = given
";

fn with_zone(rest: &str) -> String {
    format!(
        "param key string = 'name'
resource zone {ZONE} = {{ name: 'a.org', location: 'global' }}
resource zones {ZONE} = [for name in ['a.org2']: {{ name: name, location: 'global' }}]
{rest}"
    )
}

fn flagged_lines(source: &str) -> Vec<usize> {
    let all = reported(source).into_iter();
    all.filter_map(|(line, code)| (code == "name-not-available").then_some(line))
        .collect()
}

/// A module as Bicep source, and as the template that it builds to.
fn in_both_forms(module: &str) -> [(&'static str, String); 2] {
    [
        ("m.bicep", module.to_owned()),
        ("m.json", built(module).to_string()),
    ]
}

#[track_caller]
fn assert_named(source: &str) {
    assert_eq!(flagged_lines(source), [0; 0], "{source}");
    let found = outputs(source, json!({}))["found"].to_string();
    assert!(found.contains("a.org"), "{found}\n{source}");
}

#[test]
fn the_name_goes_through_functions_text_and_computed_keys() {
    for value in [
        "label(zone)",
        "labels([zone])",
        "labels(zones)",
        "relay({ inner: zones[0] })",
        "same(zone).name",
        "same({ ...zone }).name",
        "label(union(zone, { extra: 1 }))",
        "map(zones, it => label(it))",
        "map([zone], it => [it[key], it.location])",
        "zone[key]",
        "zones[0][?key]",
        "any(zone).NAME",
        "pick(zone, 'name')",
        "array(zone)[0].name",
        "json(string(zone)).name",
        "json('[${string(zone)}]')[0].name",
        "base64ToJson(base64(string({ a: zone }))).a.name",
        "parse(string(zone))",
        "contains(zone, 'name') ? 'a.org' : ''",
        "filter(items(zone), it => it.key == 'name')",
        "json(typed({ inner: zone })).inner.name",
    ] {
        let rest = format!("{FUNCTIONS}var held = {value}\noutput found array = [held]");
        assert_named(&with_zone(&rest));
    }
}

#[test]
fn the_name_goes_into_bicep_and_json_modules() {
    for (path, module) in in_both_forms(READER) {
        for params in [
            "item: zone",
            "item: key == '' ? zones[0] : zone",
            "item: { ...zone }",
            "all: [zone]",
            "all: zones",
        ] {
            assert_named(&with_zone(&format!(
                "module m '{path}' = {{ params: {{ {params} }} }}
output found string = m.outputs.name
//- {path}\n{module}"
            )));
        }
    }
}

#[test]
fn a_module_has_its_name_beside_its_outputs() {
    let source = "module a 'm.bicep' = { name: 'a.org' }
output found array = map([a], it => [it.name, it.outputs.port])
//- m.bicep
output port int = 80";
    assert_eq!(outputs(source, json!({}))["found"], json!([["a.org", 80]]));
}

#[test]
fn a_missing_resource_stays_null() {
    let source = format!(
        "@nullIfNotFound()
resource gone {ZONE} existing = {{ name: 'gone.org' }}
func label(it object?) string => it.?name ?? 'none'
output found string = label(gone)"
    );
    assert_eq!(outputs(&source, json!({}))["found"], "none");
}

#[test]
fn a_value_whose_name_nobody_needs_keeps_the_official_form() {
    for (path, module) in in_both_forms("param item object\noutput at string = item.location") {
        let template: Value = built(&with_zone(&format!(
            "module m '{path}' = {{ params: {{ item: zone }} }}
output all array = [zone, string(zone), zone[key == '' ? 'location' : 'tags']]
//- {path}\n{module}"
        )));
        assert!(!template.to_string().contains("shallowMerge"), "{template}");
    }
}

#[test]
fn a_name_is_flagged_behind_the_output_of_a_module() {
    let outer = format!(
        "param given object = {{}}
module inner 'maker.bicep' = {{ params: {{ given: given }} }}
output zone object = inner.outputs.zone
output wrapped object = inner.outputs.wrapped
output given object = inner.outputs.given
//- maker.bicep\n{MAKER}"
    );
    for (path, module) in [in_both_forms(MAKER), in_both_forms(&outer)].concat() {
        for (value, is_flagged) in [
            ("m.outputs.zone.name", true),
            ("m.outputs.zone[key]", true),
            ("label(m.outputs.zone)", true),
            ("m.outputs.wrapped.all[0].type", true),
            ("m.outputs.given.inside.name", true),
            ("m.outputs.zone.location", false),
            ("m.outputs.wrapped.own.name", false),
            ("m.outputs.given.name", false),
        ] {
            let source = with_zone(&format!(
                "output found string = {value}
module m '{path}' = {{ params: {{ given: {{ inside: zone, name: 'own' }} }} }}
{FUNCTIONS}//- {path}\n{module}"
            ));
            let expected = Vec::from_iter(is_flagged.then_some(4));
            assert_eq!(flagged_lines(&source), expected, "{source}");
        }
    }
}

#[test]
fn a_named_scope_is_flagged_wherever_a_property_of_it_is_read() {
    let source = format!(
        "var home = resourceGroup('logs')
module a 'm.bicep' = {{ params: {{ item: home }} }}
module b 'm.bicep' = {{ scope: home, params: {{ item: resourceGroup() }} }}
output c string = label(subscription('other'))
output d string = any(home).id
output e string = b.outputs.place.name
{FUNCTIONS}//- m.bicep
param item object
output at string = item.location
output place object = resourceGroup('other')"
    );
    assert_eq!(flagged_lines(&source), [2, 4, 5, 6]);
}
