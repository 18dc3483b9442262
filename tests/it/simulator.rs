//! The simulator refuses what the template reference says that Azure refuses.

use serde_json::{Value, json};
use tricep_tests::simulator::{Cloud, GROUP, MANAGEMENT_GROUP, Mode, SUBSCRIPTION};

use crate::dialect::built;

fn run(scope: &str, template: &Value) -> Result<Value, String> {
    Cloud::new(0).deploy(scope, template, &json!({}), Mode::Incremental)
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
        (json!({ "parameters": many(257) }), "256 parameters"),
        (json!({ "variables": many(257) }), "256 variables"),
        (json!({ "outputs": many(65) }), "64 outputs"),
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
            "800 resources",
        ),
        (
            json!({ "resources": { "all": zones(1, json!({ "copy": { "batchSize": 2 } })) } }),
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
            "stand here",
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

#[test]
fn reads_give_and_wait_for_only_what_is_documented() {
    let one = || zone("one", json!({}));
    let full = json!({ "resources": { "one": one() }, "outputs": output("[reference('one', 'v', 'full').id]") });
    assert!(run(GROUP, &full).is_err_and(|error| error.contains("no such property")));

    let some = zones(3, json!({ "condition": "[not(equals(copyIndex(), 1))]" }));
    let all =
        json!({ "resources": { "all": some }, "outputs": output("[length(references('all'))]") });
    assert_eq!(run(GROUP, &all), Ok(json!({ "it": 2 })));

    let reader = |read: &str, is_on: bool| {
        zone(
            "two",
            json!({ "condition": is_on, "properties": { "a": read } }),
        )
    };
    let off = json!({ "resources": { "two": reader("[reference('/gone', 'v')]", false) } });
    assert!(run(GROUP, &off).is_err_and(|error| error.contains("not found")));

    let by_id = "[reference(resourceId('Microsoft.Network/dnsZones', 'one'), 'v')]";
    for (read, is_safe) in [("[reference('one', 'v')]", true), (by_id, false)] {
        let template = json!({ "resources": { "one": one(), "two": reader(read, true) } });
        let succeeds = |seed| {
            Cloud::new(seed)
                .deploy(GROUP, &template, &json!({}), Mode::Incremental)
                .is_ok()
        };
        assert_eq!((0..8).all(succeeds), is_safe, "{read}");
    }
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
        Ok(json!({ "id": format!("{GROUP}/providers/microsoft.network/dnszones/new") }))
    );
}
