//! What hover shows.

use expect_test::{Expect, expect};

use super::*;
use crate::inlay_hints::{HintKind, inlay_hints};
use tricep_analysis::testing::Fixture;

/// Hovers at every `$0`.
fn check(text: &str, expected: Expect) {
    let fixture = Fixture::new(text);
    let shown = |&offset: &TextSize| {
        hover(&fixture.db, fixture.file, offset).map_or("none".into(), |it| it.markdown)
    };
    let all = fixture
        .cursors
        .iter()
        .map(shown)
        .collect::<Vec<_>>()
        .join("\n---\n");
    expected.assert_eq(
        &all.replace("```bicep\n", "")
            .replace("\n```", "")
            .replace("\n\n", "\n"),
    );
}

#[test]
fn parameters_show_defaults_limits_and_which_kind_of_enum() {
    let text = "@description('The *system*. <img src=x>')
@recommended(['win10', 'linux'])
@maxLength(9)
param $0os string = 'linux'
@allowed([1, 2])
param $0zones array = [
  1
]";
    check(
        text,
        expect![[r#"
        param os 'win10' | 'linux' | string
        The *system*. \<img src=x>
        Default: `'linux'`
        **Open enum.** Suggested values: `'win10'`, `'linux'`. Others are accepted too.
        Length: at most 9.
        ---
        param zones (1 | 2)[]
        Default:
        [
          1
        ]
        **Closed enum.** The only items allowed: `1`, `2`."#]],
    );
}

#[test]
fn a_caller_sees_the_same_of_bicep_and_of_templates() {
    let text = r#"module a 'a.bicep' = { params: { $0size: 1 } }
module $0b $0'b.json' = { params: { $0tier: 'x' } }
//- a.bicep
@minValue(1)
param size int = 3
//- b.json
{"$schema": "deploymentTemplate.json", "resources": [], "metadata": {"description": "A plan."}, "parameters": {
  "name": {"type": "string"},
  "tier": {"type": "string", "defaultValue": "x", "metadata": {"_bicep_autocomplete_suggestions": ["x", "y"]}}}}"#;
    check(
        text,
        expect![[r#"
        param size int
        Default: `3`
        Value: at least 1.
        ---
        module b 'b.json'
        A plan.
        ---
        targetScope = 'resourceGroup'
        A plan.
        Requires `name`.
        ---
        tier: 'x' | 'y' | string
        Default: `'x'`
        **Open enum.** Suggested values: `'x'`, `'y'`. Others are accepted too."#]],
    );
}

#[test]
fn types_functions_and_resources() {
    let text = "type $0rule = { @description('To open.')\n port: int?, *: string }
func $0open(rule rule) int => $0rule.$0port ?? $0length('')
@$0description('Logs.')
resource $0logs 'Microsoft.Storage/storageAccounts@2024-01-01' existing = { name: 'a' }
var id = logs.$0id $0";
    check(
        text,
        expect![[r#"
        type rule = {
          port: int | null
          *: string
        }
        ---
        func open(rule rule) int
        ---
        rule: rule
        ---
        port: int | null
        To open.
        ---
        length(arg: object | string): int
        How many characters a string has, items an array, or properties an object.
        - `arg`: The value to measure.
        ---
        @description(text: string)
        Describes the declaration, in Markdown. Editors show the text on hover.
        - `text`: The description.
        ---
        resource logs 'Microsoft.Storage/storageAccounts@2024-01-01' existing
        Logs.
        [Reference for this resource type](https://learn.microsoft.com/azure/templates/microsoft.storage/2024-01-01/storageaccounts?pivots=deployment-language-bicep)
        ---
        id: string
        Read-only.
        ---
        none"#]],
    );
}

#[test]
fn secure_values_never_appear() {
    let text = "//- main.bicepparam
using 'main.bicep'
var $0variable = readEnvironmentVariable('KEY', 'hunter2')
param $0login = { password: 'hunter2' }
var $0copy = { $0text: login.$0password }
var each = map([copy.$0text], $0it => it)
//- main.bicep
@secure()
param login object = { password: 'hunter2' }";
    check(
        text,
        expect![[r#"
        var variable string
        ---
        param login object
        Has a default value, which is not shown.
        Secure: kept out of logs and the deployment history.
        ---
        var copy object
        ---
        text: string
        ---
        password: string
        ---
        text: string
        ---
        it: string"#]],
    );
    let text = "@secure()\nparam $0key string = 'hunter2'\nparam $0login { @secure()\n key: string } = { key: 'hunter2' }";
    check(
        text,
        expect![[r#"
        param key string
        Has a default value, which is not shown.
        Secure: kept out of logs and the deployment history.
        ---
        param login { key: string }
        Has a default value, which is not shown."#]],
    );
}

#[test]
fn nor_do_the_parts_of_secure_values() {
    check(
        "@secure()\nparam login object = { $0password: 'hunter2', all: map(['hunter2'], $0it => it) }",
        expect![[r#"
            password: string
            ---
            it: string"#]],
    );
    let text = "//- main.bicepparam
using 'main.bicep'
var $0stored = loadTextContent('key.txt')
var $0plain = 'shown'
param key = stored
//- key.txt
hunter2
//- main.bicep
@secure()
param key string";
    check(
        text,
        expect![[r#"
        var stored string
        ---
        var plain 'shown'"#]],
    );
}

#[test]
fn nor_does_loaded_content_that_is_passed_on_as_secure() {
    let start = "var $0keys = $0loadJsonContent('keys.json')
var $0copy = '${keys.$0key}!'
var $0plain = loadTextContent('plain.txt')";
    let files = r#"//- keys.json
{"key": "hunter2"}
//- plain.txt
greeting
//- m.bicep
param text string
@secure()
param key string = ''
param login { @secure()
key: string }?"#;
    let shown = |passed: &str| {
        let call = format!("module m 'm.bicep' = {{ params: {{ text: plain, {passed} }} }}");
        let Fixture {
            db, file, cursors, ..
        } = &Fixture::new(&format!("{start}\n{call}\n{files}"));
        let hovers = cursors
            .iter()
            .map(|&at| with_arm_expression(db, *file, at, hover(db, *file, at).unwrap()));
        let hints = inlay_hints(
            db,
            *file,
            TextRange::up_to(TextSize::of(file.text(db))),
            &[HintKind::Value],
        );
        format!("{:?} {hints:?}", hovers.collect::<Vec<_>>())
    };
    assert!(shown("key: ''").contains("hunter2"));
    for passed in [
        "key: keys.key",
        "key: toLower(copy)",
        "login: keys",
        "login: { ...keys }",
        "...keys",
    ] {
        let shown = shown(passed);
        assert!(
            !shown.contains("hunter2") && shown.contains("greeting"),
            "{passed}: {shown}"
        );
    }
}

#[test]
fn nor_does_the_template_form_of_a_secure_value() {
    let shown = |decorator: &str| {
        let Fixture {
            db, file, cursors, ..
        } = &Fixture::new(&format!("{decorator}param a string = $0trim('hunter2')"));
        with_arm_expression(db, *file, cursors[0], hover(db, *file, cursors[0]).unwrap()).markdown
    };
    assert!(shown("").contains("hunter2") && !shown("@secure()\n").contains("hunter2"));
}

#[test]
fn nor_does_imported_content() {
    let files = "@secure()\noutput key string = $0copy
//- keys.bicep\n@export()\nvar loaded = loadTextContent('key.txt')\n//- key.txt\nhunter2";
    for start in [
        "import { $0loaded } from 'keys.bicep'\nvar $0copy = $0loaded",
        "import * as $0keys from 'keys.bicep'\nvar $0copy = $0keys.$0loaded",
    ] {
        let Fixture {
            db, file, cursors, ..
        } = &Fixture::new(&format!("{start}\n{files}"));
        let shown = format!(
            "{:?}",
            cursors
                .iter()
                .map(|&at| hover(db, *file, at).unwrap())
                .collect::<Vec<_>>()
        );
        assert!(
            shown.contains("string") && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[test]
fn a_property_does_not_show_the_default_of_a_parameter_of_its_name() {
    let text = r#"module m 'm.json' = { params: { $0size: 2, login: { $0key: 'a' } } }
//- m.json
{"$schema": "deploymentTemplate.json#", "languageVersion": "2.0", "resources": {}, "parameters": {
  "size": {"type": "int", "defaultValue": 1},
  "key": {"type": "securestring", "defaultValue": "hunter2"},
  "login": {"type": "object", "properties": {"key": {"type": "string", "nullable": true}}}}}"#;
    check(
        text,
        expect!["size: int\nDefault: `1`\n---\nkey: string | null"],
    );
}
