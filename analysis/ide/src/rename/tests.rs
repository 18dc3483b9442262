//! What a rename changes, and when it is refused.

use expect_test::{Expect, expect};

use super::*;
use crate::references::references;
use crate::testing::{edited, marked};
use tricep_analysis::edit::apply;
use tricep_analysis::files::FileKind;
use tricep_analysis::finding::Severity;
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::diagnostics;

/// Shows the changed lines or the refusal, and checks that the edits bring no error or warning of the compiler.
pub(super) fn check(text: &str, new: &str, expected: Expect) {
    let mut fixture = Fixture::new(text);
    let problems = |fixture: &Fixture| {
        let all = fixture
            .files
            .iter()
            .filter(|it| it.kind(&fixture.db) != FileKind::Json);
        let all = all.flat_map(|file| diagnostics(&fixture.db, *file));
        all.filter(|it| it.code.is_numbered() || it.severity == Severity::Error)
            .map(|it| it.code)
            .collect::<Vec<_>>()
    };
    let edits = match rename(
        &fixture.db,
        fixture.file,
        fixture.cursor(),
        new,
        &sources(&fixture),
    ) {
        Ok(edits) => edits,
        Err(Failure::Refused(reason)) => return expected.assert_eq(&reason),
        Err(failure) => panic!("{failure:?}"),
    };
    expected.assert_eq(&edited(&fixture, edits.clone()));
    let before = problems(&fixture);
    for file in fixture.files.clone() {
        let (path, text) = (
            file.path(&fixture.db).to_owned(),
            apply(&fixture.db, file, &edits),
        );
        File::edit(&mut fixture.db, &path, text.into());
    }
    assert_eq!(problems(&fixture), before);
}

pub(super) fn sources(fixture: &Fixture) -> Vec<File> {
    let files = fixture.files.iter().copied();
    files
        .filter(|file| file.kind(&fixture.db) != FileKind::Json)
        .collect()
}

#[test]
fn a_parameter_with_its_callers_and_parameter_files() {
    let text = "param $0size int
output size int = size
//- caller.bicep
var size = 1
var shared = { size: 2 }
module a 'main.bicep' = { params: { 'size': size } }
module b 'main.bicep' = { params: { ...shared } }
output size int = a.outputs.size
//- base.bicepparam
using none
param size = 1
//- inherits.bicepparam
using 'main.bicep'
extends 'base.bicepparam'
//- overrides.bicepparam
using 'main.bicep'
extends 'base.bicepparam'
param size = base.size + 1";
    check(
        text,
        "count",
        expect![[r#"
        main.bicep: param count int
        main.bicep: output size int = count
        caller.bicep: var shared = { count: 2 }
        caller.bicep: module a 'main.bicep' = { params: { 'count': size } }
        base.bicepparam: param count = 1
        overrides.bicepparam: param count = base.count + 1
    "#]],
    );
}

#[test]
fn an_output_from_a_caller() {
    let text = "module a 'lib.bicep' = [for i in [1]: {}]
var all = a[0].outputs
output id string = '${all.$0id}${a[0].outputs['id']}'
//- lib.bicep
param id string = ''
output id string = id";
    check(
        text,
        "key",
        expect![[r#"
        main.bicep: output id string = '${all.key}${a[0].outputs['key']}'
        lib.bicep: output key string = id
    "#]],
    );
}

#[test]
fn exports_and_aliases() {
    let files = "
//- lib.bicep
@export()
type size = int
//- aliased.bicep
import { size as amount } from 'lib.bicep'
import * as lib from 'lib.bicep'
param a amount
param b lib.size";
    check(
        &format!("import {{ size }} from 'lib.bicep'\nparam p $0size{files}"),
        "count",
        expect![[r#"
        main.bicep: import { count } from 'lib.bicep'
        main.bicep: param p count
        lib.bicep: type count = int
        aliased.bicep: import { count as amount } from 'lib.bicep'
        aliased.bicep: param b lib.count
    "#]],
    );
    check(
        &files.replace("a amount", "a $0amount"),
        "count",
        expect![[r#"
        aliased.bicep: import { size as count } from 'lib.bicep'
        aliased.bicep: param a count
    "#]],
    );
    check(
        &files.replace("b lib", "b $0lib"),
        "types",
        expect![[r#"
        aliased.bicep: import * as types from 'lib.bicep'
        aliased.bicep: param b types.size
    "#]],
    );
}

#[test]
fn a_templates_export_gets_an_alias() {
    let text = r#"import { size } from 'lib.json'
param p $0size
//- lib.json
{"$schema": "deploymentTemplate.json", "resources": [], "definitions": {"size": {"type": "int", "metadata": {"__bicep_export!": true}}}}"#;
    check(
        text,
        "count",
        expect![[r#"
        main.bicep: import { size as count } from 'lib.json'
        main.bicep: param p count
    "#]],
    );
}

#[test]
fn a_property_wherever_values_of_its_type_go() {
    let text = "type rule = { $0port: int? }
param rules rule[] = [{ port: 1 }]
var unrelated = { port: 2 }
output first rule.port = contains(rules[0], 'port') ? rules[0].?port : unrelated.port
output all array = map(rules, it => it['port'])
//- caller.bicep
param own { port: int }
var literal = { port: 3 }
module a 'main.bicep' = { params: { rules: [own, literal] } }";
    check(
        text,
        "number",
        expect![[r#"
        main.bicep: type rule = { number: int? }
        main.bicep: param rules rule[] = [{ number: 1 }]
        main.bicep: output first rule.number = contains(rules[0], 'number') ? rules[0].?number : unrelated.port
        main.bicep: output all array = map(rules, it => it['number'])
        caller.bicep: param own { number: int }
        caller.bicep: var literal = { number: 3 }
    "#]],
    );
}

#[test]
fn the_tag_of_a_union_in_every_variant() {
    let text = "type a = { $0kind: 'a' }
type b = { kind: 'b' }
@discriminator('kind')
param either a | b = { kind: 'b' }
output kind string = either.kind";
    check(
        text,
        "sort",
        expect![[r#"
        main.bicep: type a = { sort: 'a' }
        main.bicep: type b = { sort: 'b' }
        main.bicep: @discriminator('sort')
        main.bicep: param either a | b = { sort: 'b' }
        main.bicep: output kind string = either.sort
    "#]],
    );
}

#[test]
fn locals_and_nested_resources() {
    check(
        "var a = [for $0i in [1]: map([i], i => i)]",
        "n",
        expect![[r#"
        main.bicep: var a = [for n in [1]: map([n], i => i)]
    "#]],
    );
    check(
        "var n = [1]\nvar a = [for $0i in n: i]",
        "n",
        expect![[r#"
        main.bicep: var a = [for n in n: n]
    "#]],
    );
    let text = "resource net 'Microsoft.Network/virtualNetworks@2024-05-01' existing = {
  name: 'a'
  resource $0one 'subnets' existing = { name: 'b' }
  resource two 'subnets' existing = { name: one.name }
}
output id string = net::one.id";
    check(
        text,
        "first",
        expect![[r#"
        main.bicep: resource first 'subnets' existing = { name: 'b' }
        main.bicep: resource two 'subnets' existing = { name: first.name }
        main.bicep: output id string = net::first.id
    "#]],
    );
    check(
        text,
        "two",
        expect!["`two` is declared already, on line 4 of main.bicep."],
    );
}

#[test]
fn hidden_functions_are_qualified() {
    check(
        "@description('')\nparam $0text string",
        "description",
        expect![[r#"
        main.bicep: @sys.description('')
        main.bicep: param description string
    "#]],
    );
    check(
        "var $0group = 1\nvar place = resourceGroup().location",
        "resourceGroup",
        expect![[r#"
        main.bicep: var resourceGroup = 1
        main.bicep: var place = az.resourceGroup().location
    "#]],
    );
}

#[test]
fn names_that_clash_or_capture() {
    let text = "param $0title string\nparam Other int\nvar end = 1\nvar all = map([1], item => '${item}${title}')";
    check(
        text,
        "2x",
        expect!["A name starts with a letter or `_`, and holds only letters, digits and `_`."],
    );
    check(
        text,
        "null",
        expect!["`null` is a word of the language, not a name."],
    );
    check(text, "sys", expect!["`sys` is the name of a namespace."]);
    check(
        text,
        "end",
        expect!["`end` is declared already, on line 3 of main.bicep."],
    );
    check(
        text,
        "other",
        expect!["`Other` is declared already, on line 2 of main.bicep."],
    );
    check(
        text,
        "item",
        expect!["The `item` declared on line 4 of main.bicep would hide this one from a use."],
    );
    check(
        "var outer = 1\nvar all = map([1], $0item => item + outer)",
        "outer",
        expect!["This would hide the `outer` used on line 2 of main.bicep."],
    );
    check(
        "type $0size = int",
        "string",
        expect!["`string` is a built-in type."],
    );
    check(
        "type rule = { $0port: int, host: string }",
        "Host",
        expect!["The object on line 1 of main.bicep has a `host` already."],
    );
    check(
        "@export()\nvar $0a = 1\n//- user.bicep\nimport { a } from 'main.bicep'\nvar b = a",
        "b",
        expect!["`b` is declared already, on line 2 of user.bicep."],
    );
}

#[test]
fn what_is_not_ours_to_rename() {
    let account =
        "resource account 'Microsoft.Storage/storageAccounts@2024-01-01' = { name: 'a', sku: sku }";
    check(
        &format!("param sku {{ $0name: string }}\n{account}"),
        "size",
        expect!["`name` cannot be renamed, because it is sent to Azure on line 2 of main.bicep."],
    );
    check(
        &account.replace("name", "$0name"),
        "size",
        expect![
            "`name` belongs to `Microsoft.Storage/storageAccounts`, which cannot be changed here."
        ],
    );
    check(
        "var a = $0string(1)",
        "text",
        expect!["`string` is a built-in function."],
    );
    check(
        "var a = $0unknown",
        "text",
        expect!["`unknown` cannot be renamed, because its declaration is not known."],
    );
}

#[test]
fn a_property_that_is_read_without_its_type() {
    let text = "param rules { $0port: int }[]
module a 'lib.bicep' = { params: { rules: rules } }
output all array = rules
//- lib.bicep
param rules array
output first int = rules[0].port";
    check(
        text,
        "number",
        expect![[r#"
        main.bicep: param rules { number: int }[]
        lib.bicep: output first int = rules[0].number
    "#]],
    );
    check(
        &text.replace("[0].port", "[0].other"),
        "number",
        expect![[r#"
        main.bicep: param rules { number: int }[]
    "#]],
    );
    let text =
        "param rule { $0port: int }\nparam other object\nvar sum = length(rule) + other.port";
    check(
        text,
        "number",
        expect![[r#"
        main.bicep: param rule { number: int }
    "#]],
    );
}

#[test]
fn a_symbolic_name_in_a_string() {
    let text = "resource $0net 'Microsoft.Network/virtualNetworks@2024-05-01' = { name: 'net' }
output state object = reference('net')";
    check(
        text,
        "network",
        expect![[r#"
        main.bicep: resource network 'Microsoft.Network/virtualNetworks@2024-05-01' = { name: 'net' }
    "#]],
    );
    check(
        &format!("{text}\ntype size = int"),
        "network",
        expect![[r#"
        main.bicep: resource network 'Microsoft.Network/virtualNetworks@2024-05-01' = { name: 'net' }
        main.bicep: output state object = reference('network')
    "#]],
    );
}

#[test]
fn references_follow_aliases() {
    let fixture = Fixture::new(
        "@export()\nvar $0a = 1\n//- user.bicep\nimport { a as b } from 'main.bicep'\nvar a = b",
    );
    let found = references(&fixture.db, fixture.file, fixture.cursor(), &fixture.files).unwrap();
    expect![[r#"
        main.bicep: var «a» = 1
        user.bicep: import { «a» as b } from 'main.bicep'
        user.bicep: var a = «b»
    "#]]
    .assert_eq(&marked(
        &fixture,
        found.iter().map(|it| (it.file, it.range)),
    ));
}

#[test]
fn only_what_other_files_see_waits_for_the_workspace() {
    struct Unlisted;
    impl Workspace for Unlisted {
        fn files(&self) -> Result<Vec<File>, Failure> {
            Err(Failure::AwaitsWorkspace)
        }
    }
    let text = "type $0inner = { $0a: int }\nvar $0x inner = { a: 1 }\nvar y = { $0b: 1 }\ntype outer = { $0c: int }\nparam $0p outer";
    let fixture = Fixture::new(text);
    let waits = fixture
        .cursors
        .iter()
        .map(|&at| references(&fixture.db, fixture.file, at, &Unlisted).is_err());
    assert_eq!(
        waits.collect::<Vec<_>>(),
        [false, false, false, false, true, true]
    );
}

#[test]
fn no_string_is_left_naming_the_old_symbol() {
    let start = "type t = int
resource $0net 'Microsoft.Network/virtualNetworks@2024-05-01' existing = {
  name: 'a'
  resource front 'subnets' existing = { name: 'b' }
}
var symbol = 'net'\n";
    for read in [
        "listKeys('net', '2024-05-01')",
        "reference('net::front')",
        "reference(symbol)",
    ] {
        let fixture = Fixture::new(&format!("{start}var read = {read}"));
        let renamed = rename(
            &fixture.db,
            fixture.file,
            fixture.cursor(),
            "web",
            &sources(&fixture),
        );
        assert!(
            matches!(renamed, Err(Failure::Refused(it)) if it.contains("names `net`")),
            "{read}"
        );
    }
    check(
        "type t = int\nmodule $0app 'app.bicep' = { name: 'a' }\nvar read = reference('app')\n//- app.bicep",
        "web",
        expect![[r#"
            main.bicep: module web 'app.bicep' = { name: 'a' }
            main.bicep: var read = reference('web')
        "#]],
    );
}

#[test]
fn a_name_that_means_something_else_is_refused() {
    check(
        "var $0a = 1",
        "copy",
        expect!["Templates keep their loops under the name `copy`, so a variable cannot have it."],
    );
    check(
        "param $0a int",
        "this",
        expect!["`this` stands for the resource that it is written in. Choose another name."],
    );
    check(
        "//- main.bicepparam\nusing none\nextends 'base.bicepparam'\nvar $0x = { a: 5 }\nparam b = base.a + x.a
//- base.bicepparam\nusing none\nparam a = 1",
        "base",
        expect!["This would hide the `base` used on line 4 of main.bicepparam."],
    );
    check(
        r#"param $0a int
//- main.parameters.json
{ "$schema": "deploymentParameters.json#", "parameters": { "a": { "value": 1 }, "b": { "value": 2 } } }"#,
        "b",
        expect!["main.parameters.json has a `b` already."],
    );
}
