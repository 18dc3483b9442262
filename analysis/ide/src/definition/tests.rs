//! Where each kind of name leads.

use expect_test::{Expect, expect};

use super::*;
use crate::testing::marked;
use tricep_analysis::testing::Fixture;

const LIBRARY: &str = r##"
//- lib.bicep
@export()
type rule = { port: int }
@export()
func twice(n int) int => 2 * n
param rules rule[] = []
output first rule = rules[0]
//- arm.json
{
  "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
  "definitions": {
    "other": { "type": "object", "properties": { "size": { "type": "int" }, "kind": { "type": "string" } } },
    "disk": { "type": "object", "properties": { "size": { "type": "int" } }, "metadata": { "__bicep_export!": true } }
  },
  "parameters": { "name": { "type": "string" }, "disk": { "$ref": "#/definitions/disk" } },
  "resources": [],
  "outputs": { "name": { "type": "string" } }
}
"##;

/// Asks at every `$0`.
fn check_with(text: &str, ask: fn(&Fixture, TextSize) -> Option<Definitions>, expected: Expect) {
    let fixture = Fixture::new(&format!("{text}{LIBRARY}"));
    let answer = |&offset: &TextSize| match ask(&fixture, offset) {
        Some(found) => marked(
            &fixture,
            found
                .targets
                .iter()
                .map(|target| (target.file, target.name)),
        ),
        None => "none\n".to_owned(),
    };
    expected.assert_eq(&fixture.cursors.iter().map(answer).collect::<String>());
}

fn check(text: &str, expected: Expect) {
    check_with(
        text,
        |it, offset| definition(&it.db, it.file, offset, &|_| None),
        expected,
    );
}

#[test]
fn within_a_file() {
    let text = "var tags = { team: 'a' }
resource net 'Microsoft.Network/virtualNetworks@2024-05-01' = {
  name: tags$0.te$0am
  resource subnet 'subnets' = { name: 'b' }
}
output names array = [for it in [net::$0subnet.id, net.$0name]: $0string($0it)]";
    check(
        text,
        expect![[r#"
        main.bicep: var «tags» = { team: 'a' }
        main.bicep: var tags = { «team»: 'a' }
        main.bicep: resource «subnet» 'subnets' = { name: 'b' }
        main.bicep: «name»: tags.team
        none
        main.bicep: output names array = [for «it» in [net::subnet.id, net.name]: string(it)]
    "#]],
    );
}

#[test]
fn into_bicep_files() {
    let text = "import { $0rule as entry } from 'lib.bicep'
import * as lib from $0'lib.bicep'
module web 'lib.bicep' = { params: { $0rules: [{ $0port: lib.$0twice(1) }] } }
output port $0entry.$0port = web.outputs.$0first.port";
    check(
        text,
        expect![[r#"
        lib.bicep: type «rule» = { port: int }
        lib.bicep: «»@export()
        lib.bicep: param «rules» rule[] = []
        lib.bicep: type rule = { «port»: int }
        lib.bicep: func «twice»(n int) int => 2 * n
        lib.bicep: type «rule» = { port: int }
        lib.bicep: type rule = { «port»: int }
        lib.bicep: output «first» rule = rules[0]
    "#]],
    );
    check(
        "//- main.bicepparam\nusing 'lib.bicep'\nparam $0rules = []",
        expect![[r#"
        lib.bicep: param «rules» rule[] = []
    "#]],
    );
}

#[test]
fn into_templates() {
    let text = "import { $0disk } from 'arm.json'
module vm 'arm.json' = { params: { $0name: 'a', disk: { $0size: 1 } } }
output name string = vm.outputs.$0name";
    check(
        text,
        expect![[r##"
        arm.json: «"disk"»: { "type": "object", "properties": { "size": { "type": "int" } }, "metadata": { "__bicep_export!": true } }
        arm.json: "parameters": { «"name"»: { "type": "string" }, "disk": { "$ref": "#/definitions/disk" } },
        arm.json: "disk": { "type": "object", "properties": { «"size"»: { "type": "int" } }, "metadata": { "__bicep_export!": true } }
        arm.json: "outputs": { «"name"»: { "type": "string" } }
    "##]],
    );
}

#[test]
fn into_published_source() {
    let text = "module vm $0'arm.json' = { params: { $0name: 'a' } }
output name string = vm.outputs.$0name
//- source.bicep
param name string
output name string = name";
    check_with(
        text,
        |it, offset| definition(&it.db, it.file, offset, &|_| Some(it.named("source.bicep"))),
        expect![[r#"
            source.bicep: «»param name string
            source.bicep: param «name» string
            source.bicep: output «name» string = name
        "#]],
    );
}

#[test]
fn types_of_values() {
    let text = "import { rule } from 'lib.bicep'
type size = 'S' | 'M'
param $0rules rule[]?
param settings { size: size }
module vm 'arm.json' = { params: { $0disk: { size: 1 } } }
output all array = [for $0it in rules!: settings.$0size]
output $0plain int = 1";
    check_with(
        text,
        |it, offset| type_definition(&it.db, it.file, offset),
        expect![[r#"
        lib.bicep: type «rule» = { port: int }
        arm.json: «"disk"»: { "type": "object", "properties": { "size": { "type": "int" } }, "metadata": { "__bicep_export!": true } }
        lib.bicep: type «rule» = { port: int }
        main.bicep: type «size» = 'S' | 'M'
        none
    "#]],
    );
}
