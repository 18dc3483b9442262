//! What imports build to.

use expect_test::expect;

use super::tests::{built, check};
use tricep_analysis::testing::Fixture;

#[test]
fn imports_bring_what_they_refer_to() {
    check(
        "import { shown as t, twice } from 'lib/a.bicep'
import * as j from 'j.json'
param p t.inner
output o int = twice(j.n)
//- lib/a.bicep
@export()
type shown = { inner: hidden }
type hidden = ('b' | 'a')[]
var two = 2
@export()
func twice(n int) int => n * two
//- j.json
{ \"$schema\": \"deploymentTemplate.json\", \"resources\": [], // loose
  \"metadata\": { \"__bicep_exported_variables!\": [{ \"name\": \"n\" }] },
  \"variables\": { \"n\": \"[add(variables('m'), 1)]\", \"m\": 1, \"unused\": 0 } }",
        expect![[r#"
            languageVersion: 2.0
            definitions._2.hidden: {type:array,allowedValues:[a,b],metadata:{__bicep_imported_from!:{sourceTemplate:lib/a.bicep}}}
            definitions.t: {type:object,properties:{inner:{$ref:#/definitions/_2.hidden}},metadata:{__bicep_imported_from!:{sourceTemplate:lib/a.bicep,originalIdentifier:shown}}}
            functions: {namespace:__bicep,members:{twice:{parameters:[{type:int,name:n}],output:{type:int,value:[mul(parameters('n'), variables('_2.two'))]},metadata:{__bicep_imported_from!:{sourceTemplate:lib/a.bicep}}}}}
            parameters.p: {$ref:#/definitions/t/properties/inner}
            variables._1.m: 1
            variables._1.n: [add(variables('_1.m'), 1)]
            variables._2.two: 2
            outputs.o: {type:int,value:[__bicep.twice(variables('_1.n'))]}
        "#]],
    );
}

const LOOSE_LIBRARY: &str = r##"
//- j.json
{ "$schema": "deploymentTemplate.json", "resources": [],
  "metadata": { "__bicep_exported_variables!": [
    { "name": "all" }, { "name": "spec" }, { "name": "given" }, { "name": "picked" }] },
  "definitions": {
    "Size": { "type": "string", "allowedValues": ["[[s]"], "metadata": { "description": "[no expression]" } },
    "box": { "Type": "object", "Properties": { "size": { "$REF": "#/Definitions/size" } },
      "Metadata": { "__bicep_export!": true } } },
  "functions": [{ "Namespace": "Own", "Members": { "Twice": {
    "Parameters": [{ "Name": "n", "Type": "int" }], "Output": { "Type": "int", "Value": "[mul(parameters('N'), 2)]" } } } }],
  "variables": {
    "all": "[createArray(variables('EVENS'), variables('evens'))]",
    "Copy": [{ "name": "Evens", "count": "2", "input": "[own.twice(copyIndex('evens', 1))]" }],
    "spec": { "$ref": "#/definitions/Pet" },
    "given": "[parameters('p')]",
    "picked": "[variables(concat('a', 'll'))]" } }"##;

#[test]
fn imported_json_may_spell_its_keys_and_names_in_any_case() {
    check(
        &format!("import {{ all, box, spec }} from 'j.json'\nparam size box.size{LOOSE_LIBRARY}"),
        expect![[r#"
            languageVersion: 2.0
            definitions._1.Size: {type:string,allowedValues:[[[s]],metadata:{description:[[no expression],__bicep_imported_from!:{sourceTemplate:j.json}}}
            definitions.box: {Type:object,properties:{size:{$ref:#/definitions/_1.Size}},metadata:{__bicep_imported_from!:{sourceTemplate:j.json}}}
            functions: {namespace:_1,members:{_2:{parameters:[{name:n,Type:int}],output:{Type:int,value:[mul(parameters('N'), 2)]},metadata:{__bicep_imported_from!:{sourceTemplate:j.json}}}}}
            parameters.size: {$ref:#/definitions/box/properties/size}
            variables.copy: [{name:_1.Evens,count:[length(range(0, 2))],input:[_1._2(add(copyIndex('_1.Evens'), 1))]}]
            variables.all: [[variables('_1.Evens')],[variables('_1.Evens')]]
            variables.spec: {$ref:#/definitions/Pet}
        "#]],
    );
    check(
        &format!(
            "//- main.bicepparam\nusing none\nimport {{ all }} from 'j.json'\nparam p = all{LOOSE_LIBRARY}"
        ),
        expect![[r#"
            parameters.p: {value:[[2,4],[2,4]]}
        "#]],
    );
}

#[test]
fn an_imported_variable_that_needs_more_than_can_be_copied_is_refused() {
    for (name, reason) in [
        ("given", "reads a parameter"),
        ("picked", "computes the name"),
    ] {
        let build_error = built(&Fixture::new(&format!(
            "import {{ {name} }} from 'j.json'{LOOSE_LIBRARY}"
        )));
        assert!(
            build_error.starts_with("no-template-form") && build_error.contains(reason),
            "{build_error}"
        );
    }
}

#[test]
fn one_count_numbers_imported_files_and_what_has_no_identifier() {
    check(
        "import { a } from 'a.bicep'
import { j } from 'j.json'
//- a.bicep
@export()
var a = [loadTextContent('t.txt')]
//- t.txt
text
//- j.json
{ \"$schema\": \"deploymentTemplate.json\", \"resources\": [],
  \"metadata\": { \"__bicep_exported_variables!\": [{ \"name\": \"j\" }] },
  \"variables\": { \"j\": [\"[variables('$fxv#0')]\", \"[variables('_1.b')]\"], \"$fxv#0\": 1, \"_1.b\": 2 } }",
        expect![[r#"
            languageVersion: 2.0
            variables._1._2: text\n
            variables._3._4: 2
            variables._3._5: 1
            variables.a: [[variables('_1._2')]]
            variables.j: [[variables('_3._5')],[variables('_3._4')]]
        "#]],
    );
}
