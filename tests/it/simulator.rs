//! The simulator refuses what the template reference forbids, and what Microsoft's engine was seen to refuse.

use serde_json::{Value, json};
use tricep_tests::simulator::{Cloud, GROUP, MANAGEMENT_GROUP, Mode, SUBSCRIPTION};

use crate::dialect::built;

mod planned;
mod scenarios;

/// The template with the version that lets it name its resources by symbols.
fn symbolic(template: &Value) -> Value {
    let mut template = template.clone();
    template["languageVersion"] = "2.0".into();
    template
}

fn deploy(cloud: &mut Cloud, scope: &str, template: &Value) -> Result<Value, String> {
    cloud.deploy(scope, &symbolic(template), &json!({}), Mode::Incremental)
}

fn run(scope: &str, template: &Value) -> Result<Value, String> {
    deploy(&mut Cloud::new(0), scope, template)
}

/// With `more` in place of its own members.
fn zone(name: &str, more: Value) -> Value {
    let mut zone =
        json!({ "type": "Microsoft.Network/dnsZones", "apiVersion": "2018-05-01", "name": name });
    zone.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    zone
}

fn zones(count: i64, more: Value) -> Value {
    let mut zones = zone("[string(copyIndex())]", more);
    zones["copy"]["name"] = "all".into();
    zones["copy"]["count"] = count.into();
    zones
}

fn output(value: &str) -> Value {
    json!({ "it": { "value": value } })
}

#[test]
fn limits_and_misplaced_functions_are_refused() {
    let many = |count: usize| {
        (0..count)
            .map(|it| (it.to_string(), json!({ "value": 1 })))
            .collect::<Value>()
    };
    let late_loop =
        json!({ "copy": [{ "name": "a", "count": "[length(reference('one'))]", "input": "a" }] });
    let nested = json!({
        "type": "Microsoft.Resources/deployments", "name": "inner",
        "properties": { "mode": "Complete", "expressionEvaluationOptions": { "scope": "inner" }, "template": {} },
    });
    for (template, reason) in [
        (json!({ "parameters": many(257) }), "257 parameters"),
        (json!({ "variables": many(257) }), "256 variables"),
        (json!({ "outputs": many(65) }), "65 outputs"),
        (
            json!({ "variables": { "a": format!("[string('{}')]", "a".repeat(24_576)) } }),
            "too long",
        ),
        (
            json!({ "resources": { "all": zones(-1, json!({})) } }),
            "count",
        ),
        (
            json!({ "resources": { "all": zones(800, json!({})), "one": zone("one", json!({})) } }),
            "801 resources",
        ),
        (
            json!({ "resources": { "all": zones(800, json!({ "condition": false })), "one": zone("one", json!({})) } }),
            "801 resources",
        ),
        (
            json!({ "resources": { "all": zones(1, json!({ "copy": { "mode": "serial", "batchSize": 2 } })) } }),
            "batch",
        ),
        (
            json!({ "resources": { "all": zones(1, json!({ "properties": "[references('other')]" })) } }),
            "in a loop",
        ),
        (
            json!({ "resources": { "one": zone("one", json!({ "properties": late_loop })) } }),
            "count of a loop",
        ),
        (
            json!({ "resources": { "one": zone("one", json!({ "tags": "[reference('a', 'b')]" })) } }),
            "only in `properties`",
        ),
        (
            json!({ "resources": { "one": zone("one", json!({ "apiVersion": "[string(1)]" })) } }),
            "an expression",
        ),
        (json!({ "resources": { "inner": nested } }), "Incremental"),
        (
            json!({ "outputs": output("[deployment().location]") }),
            "no such property",
        ),
        (
            json!({ "outputs": output("[managementGroup()]") }),
            "this scope",
        ),
    ] {
        let result = run(GROUP, &template);
        assert!(
            result.as_ref().is_err_and(|error| error.contains(reason)),
            "{reason}: {result:?}"
        );
    }
    for (scope, call) in [
        (SUBSCRIPTION, "[resourceGroup()]"),
        (MANAGEMENT_GROUP, "[subscription()]"),
    ] {
        assert!(
            run(scope, &json!({ "outputs": output(call) }))
                .is_err_and(|error| error.contains("this scope"))
        );
    }
    assert!(run(GROUP, &json!({ "outputs": output(&"a".repeat(30_000)) })).is_ok());
}

#[test]
fn each_constraint_of_a_schema_holds() {
    let template = built(
        "type maybe = string?
@sealed()
type closed = {
  @minLength(2)
  @maxLength(3)
  name: string
  @minValue(1)
  @maxValue(9)
  size: int?
  note: maybe
  pair: [int, bool]?
}
param it closed",
    );
    let deploy = |value: &Value| {
        Cloud::new(0).deploy(GROUP, &template, &json!({ "it": value }), Mode::Incremental)
    };
    deploy(&json!({ "name": "ab", "size": 9, "pair": [1, true] })).unwrap();
    for value in [
        json!({}),
        json!({ "name": "a" }),
        json!({ "name": "abcd" }),
        json!({ "name": "ab", "size": 0 }),
        json!({ "name": "ab", "size": 10 }),
        json!({ "name": "ab", "pair": [1] }),
        json!({ "name": "ab", "pair": [1, true, 2] }),
        json!({ "name": "ab", "other": 1 }),
    ] {
        assert!(deploy(&value).is_err(), "{value}");
    }
}

const ONE: &str = "resourceId('Microsoft.Network/dnsZones', 'one')";

/// Requires the same outcome in every order: success, or an error that contains `reason`.
#[track_caller]
fn expect(resources: Value, value: &str, reason: Option<&str>) {
    let template = json!({ "resources": resources, "outputs": output(value) });
    for seed in 0..4 {
        let result = deploy(&mut Cloud::new(seed), GROUP, &template);
        match (&result, reason) {
            (Ok(_), None) => {}
            (Err(error), Some(reason)) if error.contains(reason) => {}
            _ => panic!("{value}: {result:?}"),
        }
    }
}

fn nested(parameters: Value, template: Value) -> Value {
    json!({
        "type": "Microsoft.Resources/deployments", "name": "inner",
        "properties": {
            "mode": "Incremental", "expressionEvaluationOptions": { "scope": "inner" },
            "parameters": parameters, "template": symbolic(&template),
        },
    })
}

#[test]
fn a_read_gives_only_what_is_deployed() {
    let one = json!({ "one": zone("one", json!({})) });
    expect(one.clone(), "[reference('one', 'v', 'full').id]", None);
    expect(
        one,
        "[reference('one', 'v', 'full').name]",
        Some("no such property"),
    );

    let some = zones(3, json!({ "condition": "[not(equals(copyIndex(), 1))]" }));
    let all =
        json!({ "resources": { "all": some }, "outputs": output("[length(references('all'))]") });
    assert_eq!(run(GROUP, &all), Ok(json!({ "it": 2 })));

    let off = zone(
        "one",
        json!({ "condition": false, "properties": "[reference('/gone', 'v')]" }),
    );
    expect(json!({ "one": off }), "unread", None);
    expect(
        json!({ "one": off }),
        "[reference('one', 'v')]",
        Some("not found"),
    );
    expect(
        json!({ "one": off }),
        "[reference('one')]",
        Some("condition is false"),
    );
}

#[test]
fn only_a_guard_that_is_known_at_the_start_spares_a_read() {
    let one = json!({ "one": zone("one", json!({})) });
    let gone = "empty(reference('/gone', 'v'))";
    expect(one.clone(), &format!("[if(false(), {gone}, 1)]"), None);
    expect(one.clone(), &format!("[or(true(), {gone})]"), None);
    expect(
        one.clone(),
        &format!("[coalesce(1, {gone})]"),
        Some("not found"),
    );
    expect(
        one,
        &format!("[and(empty(reference('one')), {gone})]"),
        Some("not found"),
    );
}

#[test]
fn a_read_by_id_waits_for_its_target_and_for_parents_that_stay() {
    let by_id = format!("reference({ONE}, 'v')");
    let child_by_id = format!("reference(concat({ONE}, '/a/www'), 'v')");
    expect(
        json!({ "one": zone("one", json!({})) }),
        &format!("[{by_id}]"),
        None,
    );

    let child = zone(
        "one/www",
        json!({ "type": "Microsoft.Network/dnsZones/A", "dependsOn": ["one"] }),
    );
    let module = nested(
        json!({}),
        json!({ "resources": { "one": zone("one", json!({})), "child": child } }),
    );
    let reader = zone(
        "two",
        json!({ "dependsOn": ["module"], "properties": format!("[{by_id}]") }),
    );
    expect(
        json!({ "module": module, "two": reader }),
        "",
        Some("not found"),
    );

    let found = zone("one", json!({ "existing": true, "dependsOn": ["module"] }));
    let both = json!({ "module": module, "found": found });
    expect(both.clone(), &format!("[{by_id}]"), None);
    expect(both.clone(), &format!("[{child_by_id}]"), Some("not found"));
    expect(
        both,
        &format!("[createArray({child_by_id}, reference('found'))]"),
        None,
    );
}

#[test]
fn an_id_is_shared_only_where_the_engine_allows_it() {
    let on = zone("one", json!({}));
    let off = zone("one", json!({ "condition": false }));
    let found = zone("one", json!({ "existing": true }));
    let dependant = zone("two", json!({ "dependsOn": ["a"] }));
    expect(json!({ "a": off, "b": on, "c": dependant }), "", None);
    expect(json!({ "a": off, "b": off }), "", None);
    expect(
        json!({ "a": off, "b": off, "c": dependant }),
        "",
        Some("left out twice"),
    );
    expect(json!({ "a": on, "b": found }), "", None);
    expect(
        json!({ "a": on, "b": found }),
        "[reference('b')]",
        Some("only once"),
    );
    expect(
        json!({ "a": on, "b": found, "c": dependant }),
        "",
        Some("only once"),
    );
    expect(json!({ "a": found, "c": dependant }), "", Some("not found"));
}

#[test]
fn a_dependant_of_a_false_resource_inherits_its_dependencies() {
    let off = zone("off", json!({ "condition": false, "dependsOn": ["one"] }));
    let child = zone(
        "one/www",
        json!({ "type": "Microsoft.Network/dnsZones/A", "dependsOn": ["off"] }),
    );
    expect(
        json!({ "child": child, "off": off, "one": zone("one", json!({})) }),
        "",
        None,
    );
}

#[test]
fn what_has_failed_cannot_be_read_and_stops_only_its_dependants() {
    let deploy = |cloud: &mut Cloud, template: Value| deploy(cloud, GROUP, &template);
    let mut cloud = Cloud::new(0);
    // The steps are the start of both deployments, and the request and the end of the PUT.
    cloud.fail_after = Some(3);
    let module = nested(
        json!({}),
        json!({ "resources": { "one": zone("one", json!({})) } }),
    );
    deploy(&mut cloud, json!({ "resources": { "module": module } })).unwrap_err();

    let optional = json!({ "existing": true, "@options": { "nullIfNotFound": [] } });
    let mut record = zone("inner", optional.clone());
    record["type"] = "Microsoft.Resources/deployments".into();
    let kept = zone("one", json!({ "@options": { "onlyIfNotExists": [] } }));
    for failed in [zone("one", optional), record, kept] {
        let dependant = zone("two", json!({ "dependsOn": ["failed"] }));
        let resources =
            json!({ "failed": failed, "two": dependant, "other": zone("other", json!({})) });
        let error = deploy(&mut cloud, json!({ "resources": resources })).unwrap_err();
        assert!(error.contains("state Failed"), "{error}");
        assert!(matches!(&*cloud.puts, [only] if only.ends_with("/other")));
    }
}

#[test]
fn long_strings_and_bracketed_keys_are_refused() {
    let long = "string(map(range(0, 8000), lambda('i', padLeft('', 16))))";
    expect(json!({}), &format!("[guid(take({long}, 100000))]"), None);
    expect(json!({}), &format!("[guid({long})]"), Some("131072"));

    let taker = json!({ "parameters": { "it": { "type": "object" } } });
    let passing = |value: Value| json!({ "module": nested(json!({ "it": { "value": value } }), taker.clone()) });
    expect(passing(json!("[createObject('[k]', 1)]")), "", None);
    expect(passing(json!({ "[[k]": 1 })), "", Some("brackets"));
}

#[test]
fn a_chosen_resource_gives_its_id() {
    let template = built(
        "param isNew bool = true
resource new 'Microsoft.Network/dnsZones@2018-05-01' = if (isNew) { name: 'new', location: 'global' }
resource old 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'old' }
output id string = (isNew ? new! : old).id",
    );
    assert_eq!(
        run(GROUP, &template),
        Ok(json!({ "id": format!("{GROUP}/providers/Microsoft.Network/dnsZones/new") }))
    );
}
