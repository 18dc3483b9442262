//! What source builds to. The snapshots leave out what every template has.

use expect_test::{Expect, expect};
use serde_json::Value;

use super::*;
use tricep_analysis::files::FileKind;
use tricep_analysis::testing::Fixture;

/// One line for each member of each section.
pub(super) fn built(fixture: &Fixture) -> String {
    let (db, file) = (&fixture.db, fixture.file);
    let output = if file.kind(db) == FileKind::Bicep {
        template(db, file)
    } else {
        parameters(db, file, Environment::Read)
    };
    let mut root: Value = match output {
        Ok(text) => serde_json::from_str(&text).unwrap(),
        Err(failure) => {
            return format!(
                "{}: {}\n",
                failure.diagnostic.code, failure.diagnostic.message
            );
        }
    };
    strip(&mut root);
    let lines = root
        .as_object()
        .unwrap()
        .iter()
        .flat_map(|(section, content)| match content {
            Value::Object(members) => members
                .iter()
                .map(|(name, it)| format!("{section}.{name}: {it}\n"))
                .collect(),
            Value::Array(items) => items
                .iter()
                .map(|it| format!("{section}: {it}\n"))
                .collect(),
            other => vec![format!("{section}: {other}\n")],
        });
    lines.collect::<String>().replace('"', "")
}

fn strip(value: &mut Value) {
    let is_constant = [
        "$schema",
        "contentVersion",
        "_generator",
        "expressionEvaluationOptions",
        "apiVersion",
    ];
    match value {
        Value::Array(items) => items.iter_mut().for_each(strip),
        Value::Object(members) => members.retain(|key, member| {
            strip(member);
            !is_constant.contains(&key.as_str()) && key != "template"
        }),
        _ => {}
    }
}

pub(super) fn check(fixture: &str, expected: Expect) {
    expected.assert_eq(&built(&Fixture::new(fixture)));
}

/// With the stack that the program's own threads have.
fn built_deeply(fixture: String) -> String {
    let thread = std::thread::Builder::new()
        .stack_size(16 << 20)
        .spawn(move || built(&Fixture::new(&fixture)));
    thread.unwrap().join().unwrap()
}

#[test]
fn expressions() {
    check(
        "param o object
var text = ['[a]', '[a', '{${o.a}}', 'it\\'s ${1}']
var chains = [o.?a.b[^1], (o.?a).b, o.?a!.b, o['a-b'][?^1]]
var operators = [o.a !~ 'x', -o.n, o.a ?? 4294967296]
var spread = { copy: 1, ...o }
var keyed = { copy: map([1], x => x) }
var repeated = [for (x, i) in o.items: [x, i]]",
        expect![[r#"
            parameters.o: {type:object}
            variables.copy: [{name:repeated,count:[length(parameters('o').items)],input:[createArray(parameters('o').items[copyIndex('repeated')], copyIndex('repeated'))]}]
            variables.text: [[[a],[a,[format('{{{0}}}', parameters('o').a)],[format('it''s {0}', 1)]]
            variables.chains: [[tryGet(parameters('o'), 'a', 'b', createObject('value', 1, 'fromEnd', true()))],[tryGet(parameters('o'), 'a').b],[tryGet(parameters('o'), 'a', 'b')],[tryIndexFromEnd(parameters('o')['a-b'], 1)]]
            variables.operators: [[not(equals(toLower(parameters('o').a), toLower('x')))],[sub(0, parameters('o').n)],[coalesce(parameters('o').a, json('4294967296'))]]
            variables.spread: [shallowMerge(createArray(createObject('copy', 1), parameters('o')))]
            variables.keyed: {[string('copy')]:[map(createArray(1), lambda('x', lambdaVariables('x')))]}
        "#]],
    );
}

#[test]
fn a_classic_template_reads_by_id_and_inlines_runtime_values() {
    check(
        "param names array
resource old 'A.B/c@2020-01-01' existing = { name: 'old', scope: resourceGroup('other') }
@batchSize(2)
resource all 'A.B/c@2020-01-01' = [for name in names: if (name != '') { name: name }]
var last = all[^1].properties.x
resource child 'A.B/c/d@2020-01-01' = { parent: all[0], name: 'd', properties: { key: old.listKeys().key } }
output read string = last",
        expect![[r#"
            parameters.names: {type:array}
            resources: {copy:{name:all,count:[length(parameters('names'))],mode:serial,batchSize:2},condition:[not(equals(parameters('names')[copyIndex()], ''))],type:A.B/c,name:[parameters('names')[copyIndex()]]}
            resources: {type:A.B/c/d,name:[format('{0}/{1}', parameters('names')[0], 'd')],properties:{key:[listKeys(extensionResourceId(format('/subscriptions/{0}/resourceGroups/{1}', subscription().subscriptionId, 'other'), 'A.B/c', 'old'), '2020-01-01').key]},dependsOn:[[resourceId('A.B/c', parameters('names')[0])]]}
            outputs.read: {type:string,value:[reference(resourceId('A.B/c', parameters('names')[sub(length(parameters('names')), 1)]), '2020-01-01').x]}
        "#]],
    );
}

#[test]
fn a_computed_name_picks_from_what_is_known_at_the_start() {
    check(
        "param key 'id' | 'name'
param other string
var fixed = 'id'
resource r 'A.B/c@2020-01-01' existing = { name: 'r' }
var picked = [for i in range(0, 1): r[key]]
output all array = [r[fixed], r[other]]",
        expect![[r#"
            languageVersion: 2.0
            parameters.key: {type:string,allowedValues:[id,name]}
            parameters.other: {type:string}
            variables.copy: [{name:picked,count:[length(range(0, 1))],input:[createObject('id', resourceId('A.B/c', 'r'), 'name', 'r')[parameters('key')]]}]
            variables.fixed: id
            resources.r: {existing:true,type:A.B/c,name:r}
            outputs.all: {type:array,value:[[resourceId('A.B/c', 'r')],[shallowMerge(createArray(reference('r', '2020-01-01', 'full'), createObject('name', 'r', 'id', resourceId('A.B/c', 'r'), 'type', 'A.B/c', 'apiVersion', '2020-01-01')))[parameters('other')]]]}
        "#]],
    );
}

#[test]
fn a_symbolic_template_reads_by_symbol() {
    check(
        "param on bool
resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = { name: 'v' }
module m 'm.bicep' = if (on) { params: { key: on ? vault.getSecret('s') : '' } }
output plain string? = m.?outputs.plain
@secure()
output hidden string = m.outputs.hidden
//- m.bicep
@secure()
param key string
output plain string = ''
@secure()
output hidden string = key",
        expect![[r#"
            languageVersion: 2.0
            parameters.on: {type:bool}
            resources.vault: {existing:true,type:Microsoft.KeyVault/vaults,name:v}
            resources.m: {condition:[parameters('on')],type:Microsoft.Resources/deployments,name:[format('m-{0}', uniqueString('m', deployment().name))],properties:{mode:Incremental,parameters:{key:[if(parameters('on'), createObject('reference', createObject('keyVault', createObject('id', resourceId('Microsoft.KeyVault/vaults', 'v')), 'secretName', 's')), createObject('value', ''))]}}}
            outputs.plain: {type:string,nullable:true,value:[tryGet(if(parameters('on'), reference('m'), null()), 'outputs', 'plain', 'value')]}
            outputs.hidden: {type:securestring,value:[listOutputsWithSecureValues('m', '2025-04-01').hidden]}
        "#]],
    );
}

#[test]
fn an_existing_resource_under_a_runtime_condition_is_read_by_its_id() {
    let made = "param unused string?\nresource made 'A.B/c@2020-01-01' = { name: 'made' }";
    check(
        &format!(
            "{made}
resource found 'A.B/d@2020-01-01' existing = if (made.properties.on) {{
  name: 'found'
  resource inner 'e' existing = {{ name: 'inner' }}
}}
resource child 'A.B/d/f@2020-01-01' = {{ parent: found, name: 'child', properties: found::inner!.properties }}"
        ),
        expect![[r#"
            languageVersion: 2.0
            parameters.unused: {type:string,nullable:true}
            resources.made: {type:A.B/c,name:made}
            resources.child: {type:A.B/d/f,name:[format('{0}/{1}', 'found', 'child')],properties:[reference(resourceId('A.B/d/e', 'found', 'inner'), '2020-01-01')],dependsOn:[made]}
        "#]],
    );
    check(
        &format!(
            "{made}
resource found 'A.B/d@2020-01-01' existing = if (made.properties.on) {{
  name: 'found'
  resource inner 'e' = {{ name: 'inner' }}
}}"
        ),
        expect![[r#"
            no-template-form: A template cannot express a resource inside one whose condition is a runtime value. Move it out, with `parent`.
        "#]],
    );
}

fn output_value(fixture: &str) -> String {
    let all = built(&Fixture::new(fixture));
    all.split_once("value:[")
        .map_or(all.clone(), |(_, value)| value.replace("],[", "]\n["))
}

#[test]
fn a_resource_is_still_that_resource_inside_any() {
    let value = output_value(
        "type symbolic = int
resource r 'Microsoft.Kusto/clusters@2024-04-13' = { name: 'name', location: 'x', sku: { name: 'a', tier: 'Basic' } }
var loose = any(r)
output o array = [any(r).id, loose.name, any(r).properties.unknown, loose.properties.uri]",
    );
    expect![[r#"
        [resourceId('Microsoft.Kusto/clusters', 'name')],name,[reference('r').unknown]
        [reference('r', '2024-04-13', 'full').properties.uri]]}
    "#]]
    .assert_eq(&value);
}

#[test]
fn the_id_or_name_of_a_choice_is_that_of_each_branch() {
    let value = output_value(
        "param on bool
resource a 'A.B/c@2020-01-01' existing = { name: 'a' }
resource b 'A.B/c@2020-01-01' = if (!on) { name: 'b' }
module m 'm.bicep' = { name: 'm' }
module n 'm.bicep' = { name: 'n' }
var either = on ? a : b
output o array = [either!.id, (on ? null : either).?name, (on ? m : n).name, (b ?? a).name, (on ? a : b!).location]
//- m.bicep
",
    );
    expect![[r#"
        [if(parameters('on'), resourceId('A.B/c', 'a'), resourceId('A.B/c', 'b'))]
        [if(parameters('on'), null(), if(parameters('on'), 'a', if(not(parameters('on')), 'b', null())))]
        [if(parameters('on'), 'm', 'n')]
        [coalesce(if(not(parameters('on')), 'b', null()), 'a')]
        [if(parameters('on'), reference(resourceId('A.B/c', 'a'), '2020-01-01', 'full'), reference(resourceId('A.B/c', 'b'), '2020-01-01', 'full')).location]]}
    "#]].assert_eq(&value);
}

#[test]
fn a_later_spread_replaces_a_resource_in_an_object() {
    let value = output_value(
        "resource a 'A.B/c@2020-01-01' existing = { name: 'a' }
resource b 'A.B/c@2020-01-01' existing = { name: 'b' }
var kept = { ...{ r: b }, r: a, ...{ other: 1 } }
var replaced = { r: a, ...{ r: b } }
output o array = [kept.r.id, replaced.r.location]",
    );
    assert!(
        value.starts_with("[resourceId('A.B/c', 'a')]\n[reference(resourceId('A.B/c', 'b')"),
        "{value}"
    );
}

#[test]
fn outputs_are_unwrapped_however_they_are_reached() {
    let read = |value: &str| {
        output_value(&format!(
            "param on bool
type outputs = {{ x: string }}
param namesake outputs
module a 'a.bicep' = {{}}
module b 'b.bicep' = {{}}
module s 's.bicep' = {{}}
var either = on ? a.outputs : b.outputs
var held = {{ a: a.outputs }}
var secret = s.outputs
output o array = [{value}]
//- a.bicep
output x string = ''
//- b.bicep
output x string = ''
//- s.bicep
output x string = ''
@secure()
output y string = ''"
        ))
    };
    expect![[r#"
        [if(parameters('on'), reference('a').outputs, reference('b').outputs).x.value]
        [createObject('a', reference('a').outputs).a.x.value]
        [listOutputsWithSecureValues('s', '2025-04-01').x]
        [parameters('namesake').x]]}
    "#]]
    .assert_eq(&read("either.x, held.a.x, secret.x, namesake.x"));
    assert!(read("(on ? a.outputs : secret).x").starts_with("no-template-form"));
}

#[test]
fn a_loop_that_is_read_whole_needs_symbols_and_one_that_is_awaited_does_not() {
    let all = "resource all 'A.B/c@2020-01-01' = [for i in range(0, 2): { name: 'r${i}' }]";
    let read = built(&Fixture::new(&format!(
        "{all}\noutput o array = map(all, it => it.tags)"
    )));
    assert!(
        read.contains("languageVersion: 2.0") && read.contains("references('all', 'full')"),
        "{read}"
    );
    let awaited =
        format!("{all}\nresource last 'A.B/c@2020-01-01' = {{ name: 'r', dependsOn: [all] }}");
    assert!(!built(&Fixture::new(&awaited)).contains("languageVersion"));
}

#[test]
fn every_spelling_of_an_open_enum_suggests_and_allows_all() {
    check(
        "@recommended(['z', 'a'])
@maxLength(5)
@description('d')
param decorated string
param joined 'z' | 'a' | string
@openEnum()
param opened ('z' | 'a')?
type closed = 2 | 1
@openEnum()
param aliased closed
@recommend(['z'])
param untyped array
param items ('z' | string)[]
@openEnum()
param aliasedItems closed[]
type holder = {
  @openEnum()
  member: closed
}",
        expect![[r#"
            languageVersion: 2.0
            definitions.closed: {type:int,allowedValues:[1,2]}
            definitions.holder: {type:object,properties:{member:{type:int,metadata:{_bicep_autocomplete_suggestions:[2,1]}}}}
            parameters.decorated: {type:string,maxLength:5,metadata:{_bicep_autocomplete_suggestions:[z,a],description:d}}
            parameters.joined: {type:string,metadata:{_bicep_autocomplete_suggestions:[z,a]}}
            parameters.opened: {type:string,nullable:true,metadata:{_bicep_autocomplete_suggestions:[z,a]}}
            parameters.aliased: {type:int,metadata:{_bicep_autocomplete_suggestions:[2,1]}}
            parameters.untyped: {type:array,metadata:{_bicep_autocomplete_suggestions:[z]}}
            parameters.items: {type:array,items:{type:string},metadata:{_bicep_autocomplete_suggestions:[z]}}
            parameters.aliasedItems: {type:array,items:{type:int},metadata:{_bicep_autocomplete_suggestions:[2,1]}}
        "#]],
    );
}

#[test]
fn suggestions_survive_a_trip_through_json() {
    let module = Fixture::new("@openEnum()\nparam os 'a' | 'b'\nparam all ('a' | string)[]");
    let json = template(&module.db, module.file).unwrap();
    let caller = Fixture::new(&format!(
        "module m 'm.json' = {{ params: {{ os: 'c', all: ['c'] }} }}\n//- m.json\n{json}"
    ));
    assert_eq!(diagnostics(&caller.db, caller.file), []);
    let params = tricep_analysis::interface::interface(&caller.db, caller.named("m.json"))
        .unwrap()
        .params;
    let choices = params
        .property(&caller.db, "os")
        .unwrap()
        .ty
        .choices(&caller.db)
        .unwrap();
    assert_eq!((choices.is_open, choices.values.len()), (true, 2));
}

#[test]
fn what_would_be_a_guess_is_refused() {
    check(
        "resource all 'A.B/c@2020-01-01' existing = [for i in range(0, 2): { name: reference('x').names[i] }]
output o array = map(all, it => it.tags)",
        expect![[r#"
        no-template-form: A template cannot express a read of this whole loop, because runtime values identify its resources. Read them in a module.
    "#]],
    );
}

#[test]
fn a_validation_is_built_and_never_lost() {
    let check = |text: &str, expected| {
        let features = r#"{ "experimentalFeaturesEnabled": { "userDefinedConstraints": true } }"#;
        check(
            &format!("{text}\n//- bicepconfig.json\n{features}"),
            expected,
        )
    };
    check(
        "type range = {
  @validate(x => x % 2 == 0)
  low: int
}
@validate(x => x.low < 9, 'Too high.')
param ports range",
        expect![[r#"
            languageVersion: 2.1-experimental
            definitions.range: {type:object,properties:{low:{type:int,validate:[[lambda('x', equals(mod(lambdaVariables('x'), 2), 0))]]}}}
            parameters.ports: {$ref:#/definitions/range,validate:[[lambda('x', less(lambdaVariables('x').low, 9))],Too high.]}
        "#]],
    );
    check(
        "@validate(x => x > 0)\n@sys.validate(x => x < 9)\nparam port int",
        expect![[r#"
        no-template-form: A template cannot express two `@validate` on one value.
    "#]],
    );
    check(
        "@validate(x => x > 0)\ntype port = int\n@recommended([80])\nparam web port",
        expect![[r#"
        no-template-form: A template cannot express suggestions for a named type while `@validate` is enabled.
    "#]],
    );
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let text = "module m 'm.json' = { name: 'm' }\n//- m.json\n{\n\"$schema\": \"deploymentTemplate.json\",\n\"resources\": []\n}\n";
    let [clean, marked] = [
        text.to_owned(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ]
    .map(|it| Fixture::new(&it));
    assert_eq!(
        template(&clean.db, clean.file).unwrap(),
        template(&marked.db, marked.file).unwrap()
    );
}

#[test]
fn growth_that_doubles_ends_at_a_limit() {
    let steps = |line: fn(usize, usize) -> String| {
        (1..60).map(|step| line(step, step - 1)).collect::<String>()
    };
    let variables = steps(|new, old| format!("var v{new} = any([v{old}, v{old}])\n"));
    let names = steps(|new, old| {
        format!(
            "resource r{new} 'A.B/c@2020-01-01' = {{ name: concat(r{old}.name, r{old}.name) }}\n"
        )
    });
    let modules = steps(|new, old| {
        format!(
            "//- m{new}.bicep\nmodule a 'm{old}.bicep' = {{ name: 'a' }}\nmodule b 'm{old}.bicep' = {{ name: 'b' }}\n"
        )
    });
    let chain: String = (1..400)
        .map(|step| format!("var v{step} = any([[[v{}]]])\n", step - 1))
        .collect();
    for fixture in [
        format!("var v0 = reference('x')\n{variables}output o array = v59"),
        format!("param p string\nresource r0 'A.B/c@2020-01-01' = {{ name: p }}\n{names}"),
        format!("module m 'm59.bicep' = {{ name: 'm' }}\n{modules}//- m0.bicep\n"),
        format!("var v0 = reference('x')\n{chain}output o array = v399"),
    ] {
        assert!(built_deeply(fixture).starts_with("limit-exceeded"));
    }
    for start in ["1", "externalInput('k')"] {
        let fixture =
            format!("//- main.bicepparam\nusing none\nvar v0 = {start}\n{variables}param p = v59");
        assert!(built_deeply(fixture).starts_with("BCP338"));
    }
}

#[test]
fn parameter_files_are_computed() {
    check(
        "//- main.bicepparam
using none
extends 'base.bicepparam'
import { label, squares } from 'lib.bicep'
param list = [...base.list, label('[x]'), last(squares)]
param fallback = readEnvironmentVariable('UNSET', '[default]')
param secret = getSecret('s', 'g', 'v', 'name${base.list[0]}')
var input = externalInput('a.b', { n: 2 })
param later = '${label(fallback)}-${input}'
//- base.bicepparam
using none
param list = [1]
param inherited = true
//- lib.bicep
@export()
func label(text string) string => toUpper(text)
@export()
var squares = [for n in range(0, 4): n * n]",
        expect![[r#"
            parameters.list: {value:[1,[X],9]}
            parameters.fallback: {value:[default]}
            parameters.secret: {reference:{keyVault:{id:/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/v},secretName:name1}}
            parameters.later: {expression:[format('{0}-{1}', '[DEFAULT]', externalInputs('a_b_0'))]}
            parameters.inherited: {value:true}
            externalInputDefinitions.a_b_0: {kind:a.b,config:{n:2}}
        "#]],
    );
}

#[test]
fn problems_in_values_are_diagnostics_that_quote_no_value() {
    let fixture = Fixture::new(
        "//- main.bicepparam
using none
param number = int(readEnvironmentVariable('SET'))
param follows = number + 1
param stopped = fail(readEnvironmentVariable('SET'))
param unset = readEnvironmentVariable('UNSET')
param secret = getSecret('s', 'g', 'v', 'name')
param empty = null
param both = [secret, empty]",
    );
    fixture.system.set_variable("SET", "hunter2");
    let all = diagnostics(&fixture.db, fixture.file)
        .iter()
        .map(|it| format!("{}: {}\n", it.code, it.message));
    expect![[r#"
        BCP338: This value cannot be computed. `int` failed. The string must be a whole number that fits in 64 bits.
        BCP338: This value cannot be computed. It reaches a call of `fail`.
        BCP427: The environment variable `UNSET` is not set. Set it, or pass a default after its name.
        BCP368: `secret` comes from a key vault. Only Azure knows that value, so it cannot be used here.
        BCP369: `empty` is null, so it takes the template's default. Only Azure knows that value, so it cannot be used here.
    "#]].assert_eq(&all.collect::<String>());
}

#[test]
fn a_preview_leaves_the_environment_unread() {
    let fixture = Fixture::new(
        "//- main.bicepparam\nusing none\nvar key = readEnvironmentVariable('SET')\nparam p = '${key}!'",
    );
    fixture.system.set_variable("SET", "hunter2");
    let text = |environment| parameters(&fixture.db, fixture.file, environment).unwrap();
    assert!(text(Environment::Read).contains("\"hunter2!\""));
    assert!(text(Environment::Hidden).contains("[format('{0}!', readEnvironmentVariable('SET'))]"));
}

#[test]
fn a_key_that_no_input_can_change_picks_its_resource() {
    for key in ["length(names) - 1", "settings.pick", "pick()"] {
        let template = built(&Fixture::new(&format!(
            "param first string\nparam settings {{ pick: 1 }}\nfunc pick() 1 => 1\nvar names = [first, 'b']
resource a 'Microsoft.Storage/storageAccounts@2024-01-01' existing = {{ name: 'aaa' }}
resource b 'Microsoft.Storage/storageAccounts@2024-01-01' existing = {{ name: 'bbb' }}
var all = [a, b]\n@secure()\noutput keys object = all[{key}].listKeys()"
        )));
        assert!(template.contains("listKeys('b'"), "{key}: {template}");
    }
}
