//! Modules that deploy one decorated resource at the same time.

use serde_json::json;
use tricep_tests::simulator::Cloud;

use super::{ZONE, always_modified, run};
use crate::dialect::built;

const ON_CALL: &str = "@onlyIfModified({ types: ['Microsoft.Network/dnsZones'] })\n";

fn modules(decorator: &str) -> String {
    format!(
        "//- zone.bicep\nparam domain string\n{decorator}
resource zone '{ZONE}' = {{ name: domain, location: 'global' }}
//- outer.bicep\nparam label string\nvar domain = '${{label}}.com'
module inner 'zone.bicep' = {{ params: {{ domain: domain }} }}"
    )
}

#[test]
fn siblings_wait_for_each_other_only_if_they_share_a_resource() {
    let direct = |domain: &str| format!("'zone.bicep' = {{ params: {{ domain: {domain} }} }}");
    let looped =
        |list: &str| format!("'outer.bicep' = [for it in {list}: {{ params: {{ label: it }} }}]");
    let elsewhere =
        "'outer.bicep' = { scope: resourceGroup(resourceGroup().name), params: { label: label } }";
    let only_if =
        |condition: &str| direct("label").replace("= {", &format!("= if ({condition}) {{"));
    for (calls, zones, waits) in [
        (vec![direct("'a.com'"), direct("'a.com'")], 1, 1),
        (vec![direct("label"); 3], 1, 2),
        (vec![direct("'${label}.com'"), elsewhere.into()], 1, 1),
        (vec![looped("['a', 'b']"), looped("['b', 'c']")], 3, 1),
        (vec![looped("labels"), looped("labels")], 2, 1),
        (vec![only_if("isOn"), only_if("label != ''")], 1, 1),
        (vec![only_if("isOn"), only_if("!isOn")], 1, 0),
        (vec![direct("'b.com'"), direct("label")], 2, 0),
        (vec![looped("['a', 'b']"), looped("['c']")], 3, 0),
    ] {
        // A classic caller with decorated modules, and a symbolic one that decorates its calls.
        for (on_call, inside, labels) in [
            ("", "@onlyIfModified()", "array"),
            (ON_CALL, "", "string[]"),
        ] {
            let mut source =
                format!("param label string\nparam isOn bool\nparam labels {labels}\n");
            for (position, call) in calls.iter().enumerate() {
                source += &format!("{on_call}module m{position} {call}\n");
            }
            let template = built(&(source.clone() + &modules(inside)));
            let resources = match &template["resources"] {
                serde_json::Value::Object(all) => Vec::from_iter(all.values()),
                all => Vec::from_iter(all.as_array().unwrap()),
            };
            let entries = resources.iter().filter_map(|it| it["dependsOn"].as_array());
            assert_eq!(entries.flatten().count(), waits, "{source}");
            let mut cloud = Cloud::new(0);
            for puts in [zones, 0] {
                let values = json!({ "label": "a", "isOn": true, "labels": ["a", "b"] });
                run(&mut cloud, &template, values);
                assert_eq!(cloud.puts.len(), puts, "{source}");
            }
        }
    }
}

#[test]
fn an_order_that_the_author_gave_is_kept_and_the_file_s_own_resources_take_part() {
    let template = built(&format!(
        "module a 'zone.bicep' = {{ params: {{ domain: 'a.com' }}, dependsOn: [between] }}
resource between '{ZONE}' = {{ name: 'b.com', location: 'global', dependsOn: [b] }}
module b 'zone.bicep' = {{ params: {{ domain: 'a.com' }} }}
@onlyIfModified()
resource own '{ZONE}' = {{ name: 'a.com', location: 'global' }}\n{}",
        modules("@onlyIfModified()")
    ));
    for seed in 0..4 {
        let mut cloud = Cloud::new(seed);
        for puts in [2, 1] {
            run(&mut cloud, &template, json!({}));
            assert_eq!(cloud.puts.len(), puts);
        }
    }
}

#[test]
fn siblings_inside_a_decorated_call_leave_what_they_share_undecorated() {
    for (second, order, is_shared) in [
        ("label", "", true),
        ("label", ", dependsOn: [a]", false),
        ("'other'", "", false),
    ] {
        let source = format!(
            "param label string\n{ON_CALL}module it 'both.bicep' = {{ params: {{ one: label, two: {second} }} }}
//- both.bicep\nparam one string\nparam two string
module a 'outer.bicep' = {{ params: {{ label: one }} }}
module b 'outer.bicep' = {{ params: {{ label: two }}{order} }}\n{}",
            modules("")
        );
        assert_eq!(always_modified(&source).len(), usize::from(is_shared));
        let (template, mut cloud) = (built(&source), Cloud::new(0));
        for _ in 0..2 {
            run(&mut cloud, &template, json!({ "label": "a" }));
        }
        assert_eq!(cloud.puts.is_empty(), !is_shared, "{source}");
    }
}
