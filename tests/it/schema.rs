//! `tricep schema`.

use expect_test::expect;
use serde_json::Value;

use crate::project;

const MODULE: &str = "metadata description = 'A store.'
@description('Its name.')
@minLength(3)
param name string
param tier 'hot' | 'cool' | string = 'hot'
@secure()
param key string = 'hunter2'
param backend backendType[] = []
param tree node?
@export()
type node = { children: node[]? }
@discriminator('kind')
type backendType = { kind: 'blob', container: string } | {
  kind: 'file'
  @maxValue(5)
  quota: int?
}
output id string = name
";

#[test]
fn a_module_looks_the_same_as_source_and_as_a_template() {
    let project = project(MODULE);
    let source = project.run(&["schema", "main.bicep"]).stdout;
    expect![[r#"
        // main.bicep
        // A store.
        // targetScope: resourceGroup

        parameters {
          // Its name.
          name: string  // required, length at least 3
          tier: 'hot' | 'cool' | string = 'hot'
          key: string = <secret>  // secure
          backend: object[] = [] {
            kind: 'blob' | 'file'  // required
            when kind == 'blob' {
              container: string  // required
            }
            when kind == 'file' {
              quota: int  // value at most 5
            }
          }
          tree: object {
            children: object[] { ... }
          }
        }

        outputs {
          id: string
        }

        types {
          node: object {
            children: object[] { ... }
          }
        }
    "#]]
    .assert_eq(&source);
    project.run(&["build", "main.bicep"]);
    let built = project.run(&["schema", "main.json"]).stdout;
    assert_eq!(built.replace("main.json", "main.bicep"), source);
}

#[test]
fn a_registry_module_is_read_from_the_cache() {
    let project = project(MODULE);
    let cached = project.path("~/.bicep/br/mcr.microsoft.com/bicep$store/1.0$/main.json");
    project.run(&["build", "main.bicep", "--outfile", cached.to_str().unwrap()]);
    let output = project.run(&["schema", "br/public:store:1.0", "--format", "json"]);
    let schema: Value = output.json();
    assert_eq!(schema["parameters"][0]["required"], true);
    assert_eq!(schema["parameters"][2]["default"], "<secret>");
    let missing = project.run(&["schema", "br/public:store:2.0"]);
    assert!(missing.status == 2 && missing.stderr.contains("not downloaded"));
}

#[test]
fn a_resource_type_has_its_versions_and_can_be_narrowed() {
    let project = project("");
    let schema = |arguments: &[&str]| project.run(&[&["schema"], arguments].concat());
    let newest = schema(&["microsoft.keyvault/VAULTS"]).stdout;
    let title = newest.lines().next().unwrap();
    assert!(title.starts_with("// Microsoft.KeyVault/vaults@20") && !title.contains("preview"));
    assert!(newest.contains("enablePurgeProtection: bool") && !newest.contains("systemData"));

    let vault = "Microsoft.KeyVault/vaults@2023-07-01";
    assert!(
        schema(&[vault, "--read-only"])
            .stdout
            .contains("systemData")
    );
    assert!(
        !schema(&[vault, "--depth", "1"])
            .stdout
            .contains("enablePurgeProtection")
    );
    let part = schema(&[vault, "--property", "properties.networkAcls.ipRules"]).stdout;
    assert!(
        part.contains("value: string  // required") && !part.contains("bypass"),
        "{part}"
    );

    for (arguments, advice) in [
        (
            &["Microsoft.KeyVault/vaulst"][..],
            "`Microsoft.KeyVault/vaults`",
        ),
        (&["storageAccounts"], "`Microsoft.Storage/storageAccounts`"),
        (&["Microsoft.KeyVault/vaults@1999-01-01"], "it has `20"),
        (
            &[vault, "--property", "properties.networkAcl"],
            "try `networkAcls`",
        ),
    ] {
        let output = schema(arguments);
        assert!(
            output.status == 2 && output.stderr.contains(advice),
            "{output:?}"
        );
    }
}

#[test]
fn types_that_multiply_are_cut_short() {
    let level = |n: usize| format!("type t{n} = {{ a: t{0}, b: t{0}, c: t{0} }}\n", n + 1);
    let types: String = (0..30).map(level).collect();
    let project = project(&format!(
        "{types}type t30 = int\nparam p t0\nparam last int"
    ));
    let output = project
        .run(&["schema", "main.bicep", "--depth", "32"])
        .stdout;
    assert!(output.lines().count() < 20_000 && output.contains("{ ... }"));
    assert!(output.contains("last: int"));
}

#[test]
fn a_secret_in_the_default_of_a_plain_parameter_is_left_out() {
    let project = project(
        r#"param adminPassword string = 'hunter1'
param login object = { user: 'me', password: 'hunter2' }
param phrase string = 'hunter3'
param server string = 'plain1'
param requirePassword bool = true
param API_KEY string = 'hunter7'
param githubToken string = 'hunter8'
module user 'user.bicep' = { params: { a: phrase, b: 'Server=${server}' } }
//- user.bicep
@secure()
param a string
@secure()
param b string
//- examples/one.bicep
param word string = 'hunter4'
module user '../user.bicep' = { params: { a: word, b: word } }
//- old.json
{
  "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
  "contentVersion": "1.0.0.0",
  "parameters": {
    "adminPassword": { "type": "string", "defaultValue": "hunter5" },
    "logins": { "type": "array", "defaultValue": [{ "password": "hunter6" }] },
    "server": { "type": "string", "defaultValue": "plain1" }
  },
  "resources": []
}
"#,
    );
    for command in [
        "schema main.bicep",
        "schema old.json",
        "docs generate main.bicep --stdout",
    ] {
        let text = project.run(&Vec::from_iter(command.split(' '))).stdout;
        assert!(
            text.contains("plain1") && !text.contains("hunter"),
            "{text}"
        );
    }
}
