//! Renames that depend on where values go, on JSON parameter files, or on other paths to a file.

use expect_test::expect;

use super::tests::{check, sources};
use super::*;
use crate::testing::edited;
use tricep_analysis::testing::Fixture;

const RULES: &str = "type rule = { $0port: int?, host: string }
param rules rule[] = [{ port: 1, host: 'a' }]
param spare array = []
param choose bool = true
param key string = 'host'
";

/// The changed lines, or the reason for refusing.
fn outcome(fixture: &Fixture, new: &str) -> Result<String, String> {
    match rename(
        &fixture.db,
        fixture.file,
        fixture.cursor(),
        new,
        &sources(fixture),
    ) {
        Ok(edits) => Ok(edited(fixture, edits)),
        Err(Failure::Refused(reason)) => Err(reason),
        Err(failure) => panic!("{failure:?}"),
    }
}

fn with_rules(code: &str) -> Result<String, String> {
    outcome(&Fixture::new(&format!("{RULES}{code}")), "number")
}

#[test]
fn reads_behind_untyped_code_are_renamed() {
    for list in [
        "concat(rules, spare)",
        "union(spare, rules)",
        "intersection(rules, spare)",
        "[...rules, ...spare]",
        "choose ? rules : spare",
        "any(rules) ?? spare",
        "flatten([rules, spare])",
        "array(first(any(rules)))",
        "reduce(rules, spare, (all, next) => [...all, next])",
        "map(any(rules), it => { ...it, more: 1 })",
        "sort(filter(any(rules), it => choose), (a, b) => true)",
        "map(items(toObject(rules, it => it.host)), it => it.value)",
        "groupBy(rules, it => it.host)[key]",
        "[mapValues({ only: rules }, it => it[0]).only]",
        "[shallowMerge(any(rules))]",
        "same(rules)",
    ] {
        let code = format!(
            "func same(list array) array => list\nvar list = {list}\noutput all array = [for it in list: it.?port]"
        );
        let changed = with_rules(&code).unwrap_or_else(|reason| panic!("{list}: {reason}"));
        assert!(changed.contains("it.?number]"), "{list}: {changed}");
    }
}

#[test]
fn values_are_followed_through_modules_and_their_other_callers() {
    let text = "param rules { $0port: int }[]
module inner 'inner.bicep' = { name: 'inner', params: { list: rules } }
output port int = inner.outputs.first.port
//- inner.bicep
param list array
output first object = contains(list[0], 'port') ? list[0] : { port: 0 }
//- other.bicep
var unrelated = { port: 3 }
module inner 'inner.bicep' = { name: 'inner', params: { list: [{ port: unrelated.port }] } }
//- inner.bicepparam
using 'inner.bicep'
param list = [{ port: 4 }]";
    check(
        text,
        "number",
        expect![[r#"
        main.bicep: param rules { number: int }[]
        main.bicep: output port int = inner.outputs.first.number
        inner.bicep: output first object = contains(list[0], 'number') ? list[0] : { number: 0 }
        other.bicep: module inner 'inner.bicep' = { name: 'inner', params: { list: [{ number: unrelated.port }] } }
        inner.bicepparam: param list = [{ number: 4 }]
    "#]],
    );
}

const TAGGED: &str = "resource id 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'id'
  location: 'here'
  tags: VALUE
}";

#[test]
fn a_key_that_no_edit_can_follow_is_not_renamed() {
    let through_module = format!(
        "module m 'm.bicep' = {{ params: {{ list: rules }} }}\n//- m.bicep\nparam list array\n{}",
        TAGGED.replace("VALUE", "list[0]")
    );
    let to_template = r#"module m 'm.json' = { params: { list: rules } }
//- m.json
{"$schema": "deploymentTemplate.json", "parameters": {"list": {"type": "array"}}, "resources": []}"#;
    for (code, reason) in [
        (
            &*TAGGED.replace("VALUE", "rules[0]"),
            "sent to Azure on line 6",
        ),
        (
            &TAGGED.replace("VALUE", "{ a: any({ b: rules }) }"),
            "sent to Azure",
        ),
        (
            &TAGGED.replace("VALUE", "mapValues(rules[0], it => 'a')"),
            "sent to Azure",
        ),
        (&through_module, "sent to Azure on line 2 of m.bicep"),
        (to_template, "to a template"),
        ("var a = items(rules[0])", "part of a value"),
        ("var a = objectKeys(any(rules)[0])", "part of a value"),
        ("var a = string({ all: rules })", "part of a value"),
        ("var a = '${rules}'", "part of a value"),
        ("var a = format('{0}', rules)", "part of a value"),
        ("var a = rules[0][key]", "computed key"),
        ("var a = contains(rules[0], key)", "computed key"),
        (
            "var name = 'port'\nvar a = any(rules[0])[name]",
            "computed key",
        ),
        ("var a = any(rules[0]).PORT", "letter case"),
        ("var a = any(rules[0]).?number", "already read"),
        ("var a = union(rules[0], { number: 1 })", "new name already"),
        ("var a = union(rules[0], json(key))", "keys are not known"),
        ("var a = rules[0] == json(key)", "keys are not known"),
        ("var a = { ...rules[0], '${key}': 2 }", "keys are not known"),
        (
            "param more array\nvar a = concat(rules, more)[0].port",
            "keys are not known",
        ),
        (
            "var a = union(rules[0], json('{\"port\": 1}'))",
            "not written in Bicep",
        ),
    ] {
        let refusal = with_rules(code).expect_err(code);
        assert!(refusal.contains(reason), "{code}: {refusal}");
    }
}

#[test]
fn harmless_uses_do_not_stand_in_the_way() {
    let waits_for_module = format!(
        "module m 'm.bicep' = {{ params: {{ list: rules }} }}\n{}\n//- m.bicep\nparam list array\noutput list array = list",
        TAGGED.replace("VALUE", "{}\n  dependsOn: [m]")
    );
    for code in [
        &*TAGGED.replace("VALUE", "{ port: string(rules[0].port) }"),
        &TAGGED.replace("VALUE", "mapValues({ a: rules[0] }, it => it.host)"),
        &TAGGED.replace("VALUE", "toObject(rules, it => it.host, it => it.host)"),
        &format!(
            "var own = {{ a: 'b' }}\nvar both = union(own, rules[0])\n{}",
            TAGGED.replace("VALUE", "own")
        ),
        &waits_for_module,
        "var a = [length(rules[0]), empty(rules), rules[0] == null, contains(rules[0], 'host')]",
        "var a = objectKeys({ outer: rules[0] })",
        "param more array\nvar a = concat(rules, more)[0].host",
        "var name = 'host'\nvar a = rules[0][name]",
        "output all array = rules",
    ] {
        let changed = with_rules(code).unwrap_or_else(|reason| panic!("{code}: {reason}"));
        assert!(!changed.contains("tags: { number"), "{code}: {changed}");
    }
}

#[test]
fn keys_that_are_compared_or_replace_each_other_change_together() {
    let text = "var defaults = { $0size: 1 }
var merged = union(defaults, any({ size: 2 }))
var isDefault = any(defaults) == { size: 1 }
var isListed = contains([{ size: 3 }], defaults)
@allowed([{ size: 1 }])
param choice object = defaults
var apart = { size: 4 }";
    let changed = outcome(&Fixture::new(text), "count").unwrap();
    assert_eq!(changed.matches("count").count(), 5, "{changed}");
    assert!(!changed.contains("apart"), "{changed}");
}

#[test]
fn an_output_is_a_key_where_all_outputs_are_used() {
    let text = "module m 'm.bicep' = { name: 'm' }\nUSE\n//- m.bicep\noutput $0id string = ''";
    check(
        &text.replace("USE", "output names array = objectKeys(m.outputs)"),
        "key",
        expect![
            "`id` cannot be renamed, because its name becomes part of a value on line 2 of main.bicep."
        ],
    );
    check(
        &text.replace("USE", "output id string = any(m.outputs).id"),
        "key",
        expect![[r#"
        main.bicep: output id string = any(m.outputs).key
        m.bicep: output key string = ''
    "#]],
    );
}

#[test]
fn nameof_keeps_its_value_except_in_messages() {
    let text = "param $0site { site: string }
var a = nameof(site)
var b = '${nameof(site)}-plan'
var c = nameof(site.site)
var d = empty(site) ? fail('${nameof(site)} is empty') : 1";
    check(
        text,
        "app",
        expect![[r#"
        main.bicep: param app { site: string }
        main.bicep: var a = 'site'
        main.bicep: var b = 'site-plan'
        main.bicep: var c = nameof(app.site)
        main.bicep: var d = empty(app) ? fail('${nameof(app)} is empty') : 1
    "#]],
    );
    check(
        &text.replace("$0site { ", "site { $0"),
        "host",
        expect![[r#"
        main.bicep: param site { host: string }
        main.bicep: var c = 'site'
    "#]],
    );
}

#[test]
fn a_module_without_a_name_keeps_that_of_its_deployment() {
    let renamed = |text: &str, new: &str| {
        let fixture = Fixture::new(&format!("{text}\n//- m.bicep\nparam p int = 1"));
        let (db, file) = (&fixture.db, fixture.file);
        let edits = rename(db, file, fixture.cursor(), new, &fixture.files).unwrap();
        tricep_analysis::edit::apply(db, file, &edits)
    };
    assert_eq!(
        renamed("module $0api 'm.bicep' = {}", "web"),
        "module web 'm.bicep' = {\n  name: 'api-${uniqueString('api', deployment().name)}'\n}\n"
    );
    assert_eq!(
        renamed(
            "module $0api 'm.bicep' = [for i in [1]: { params: { p: i } }]",
            "deployment"
        ),
        "module deployment 'm.bicep' = [for (i, index) in [1]: { \
         name: 'api-${index}-${uniqueString('api', az.deployment().name)}', params: { p: i } }]\n"
    );
    assert_eq!(
        renamed("module $0api 'm.bicep' = { name: 'api' }", "web"),
        "module web 'm.bicep' = { name: 'api' }\n"
    );
}

const SETS_DISK: &str = r#"{ "parameters": { "Disk": { "value": { "size": 1 } } } }"#;

#[test]
fn json_parameter_files_of_the_template_follow() {
    let text = format!(
        r#"param disk {{ size: int }}
//- main-db.bicep
param disk object
param zone int
//- main.parameters.json
{SETS_DISK}
//- parameters/prod.json
{SETS_DISK}
//- odd.json
{{ "metadata": {{ "template": "./main.json" }}, "parameters": {{ "disk": {{ "value": {{}} }}, "zone": {{ "value": 1 }} }} }}
//- main-db.parameters.json
{SETS_DISK}
//- parameters/test.json
{{ "parameters": {{ "disk": {{ "value": {{ "size": 1 }} }}, "zone": {{ "value": 1 }} }} }}
"#
    );
    check(
        &text.replacen("disk", "$0disk", 1),
        "volume",
        expect![[r#"
        main.bicep: param volume { size: int }
        main.parameters.json: { "parameters": { "volume": { "value": { "size": 1 } } } }
        prod.json: { "parameters": { "volume": { "value": { "size": 1 } } } }
        odd.json: { "metadata": { "template": "./main.json" }, "parameters": { "volume": { "value": {} }, "zone": { "value": 1 } } }
    "#]],
    );
    check(
        &text.replacen("size", "$0size", 1),
        "bytes",
        expect![[r#"
        main.bicep: param disk { bytes: int }
        main.parameters.json: { "parameters": { "Disk": { "value": { "bytes": 1 } } } }
        prod.json: { "parameters": { "Disk": { "value": { "bytes": 1 } } } }
    "#]],
    );
}

#[test]
fn a_json_parameter_file_that_suits_two_templates_is_not_guessed_at() {
    check(
        &format!(
            "param $0disk object\n//- twin.bicep\nparam disk object\n//- prod.json\n{SETS_DISK}"
        ),
        "volume",
        expect![
            "prod.json sets `disk`, but it may be meant for twin.bicep instead. Put its template's name into its own, or into its `metadata.template`."
        ],
    );
}

#[test]
fn callers_are_found_under_any_path_to_the_file() {
    let text = "//- lib/vm.bicep
param disk { size: int }
output bytes int = disk.size
//- direct.bicep
module vm 'lib/vm.bicep' = { params: { disk: { size: 1 } } }
//- linked.bicep
module vm 'link/vm.bicep' = { params: { disk: { size: 2 } } }
//- shouted.bicep
module vm 'LIB/VM.bicep' = { params: { disk: { size: 3 } } }";
    let fixture = |cursor_before: &str| {
        let fixture = Fixture::new(&text.replacen(cursor_before, &format!("$0{cursor_before}"), 1));
        for (alias, real) in [("link", "lib"), ("LIB/VM.bicep", "lib/vm.bicep")] {
            fixture
                .system
                .add_alias(&Fixture::path(alias), &Fixture::path(real));
        }
        fixture
    };
    for (cursor_before, count) in [
        ("disk {", 5),
        ("size: int", 5),
        ("disk: { size: 2", 5),
        ("size: 3", 5),
    ] {
        let changed = outcome(&fixture(cursor_before), "fresh").unwrap();
        assert_eq!(
            changed.matches("fresh").count(),
            count,
            "{cursor_before}: {changed}"
        );
    }

    let mut unsaved = fixture("disk: { size: 2");
    unsaved.edit(
        "lib/vm.bicep",
        "// New\nparam disk { size: int }\noutput bytes int = 2 * disk.size\n",
    );
    let edits = rename(
        &unsaved.db,
        unsaved.file,
        unsaved.cursor(),
        "fresh",
        &unsaved.files,
    )
    .unwrap();
    assert_eq!(
        tricep_analysis::edit::apply(&unsaved.db, unsaved.named("lib/vm.bicep"), &edits),
        "// New\nparam fresh { size: int }\noutput bytes int = 2 * fresh.size\n"
    );
    assert_eq!(edits.len(), 5);
}

#[test]
fn a_caller_is_found_through_a_mocked_registry() {
    let text = r#"//- modules/vm.bicep
param $0size int
//- main.bicep
module vm 'br/team:vm:1.0.0' = { params: { size: 1 } }
//- bicepconfig.json
{ "moduleAliasesMock": { "br": { "team": { "mapToFilePath": "modules" } } } }"#;
    check(
        text,
        "count",
        expect![[r#"
        vm.bicep: param count int
        main.bicep: module vm 'br/team:vm:1.0.0' = { params: { count: 1 } }
    "#]],
    );
}

#[test]
fn what_is_read_from_the_record_of_a_deployment_keeps_its_name() {
    let caller = |read: &str| {
        format!(
            "output $0host string = 'a'\n//- top.bicep\nmodule web 'main.bicep' = {{ name: 'web' }}\n\
             var record = reference('web', '2022-09-01')\noutput copy string = {read}"
        )
    };
    for file in [
        caller("reference('web').outputs.host.value"),
        caller("reference('web', '2022-09-01', 'Full').properties.outputs['Host'].value"),
        caller("record.outputs.host.value"),
        "param $0host string\nvar copy = deployment().properties.parameters.host.value".to_owned(),
    ] {
        let reason = outcome(&Fixture::new(&file), "server").unwrap_err();
        assert!(reason.contains("a deployment's record"), "{reason}");
    }
    let unrelated = Fixture::new(&caller("record.outputs.port.value"));
    assert!(outcome(&unrelated, "server").is_ok());
}
