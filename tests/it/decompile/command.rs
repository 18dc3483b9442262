//! Files, flags and failures.

use serde_json::json;

use super::{assert_has, network, run, template};
use crate::{project, utf16};

fn with_module() -> String {
    let properties = json!({ "mode": "Incremental", "template": template("", json!({ "resources": [network("a")] })) });
    let call = json!({ "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "inner", "properties": properties });
    template("", json!({ "resources": [call] })).to_string()
}

#[test]
fn no_file_is_replaced_without_force() {
    let project = project("//- nested_inner.bicep\n// Mine.\n");
    project.write("a.b.json", with_module());
    let refused = project.run(&["decompile", "a.b.json"]);
    assert_eq!(refused.status, 1);
    assert_has(&refused.stderr, &["nested_inner.bicep exists"]);
    assert!(!project.path("a.b.bicep").exists());
    assert_eq!(project.read("nested_inner.bicep"), "// Mine.\n");

    assert_eq!(project.run(&["decompile", "a.b.json", "--force"]).status, 0);
    assert_eq!(project.run(&["build", "a.b.bicep", "--stdout"]).status, 0);
    assert_ne!(
        project
            .run(&["decompile", "a.b.json", "--force", "--outfile", "a.b.json"])
            .status,
        0
    );
    assert_eq!(project.read("a.b.json"), with_module());
}

#[test]
fn utf_16_gives_the_same_result() {
    let project = project("");
    let units = format!("\u{feff}{}", with_module());
    project.write("main.json", utf16(&units, u16::to_le_bytes));
    assert_eq!(
        project.run(&["decompile", "main.json", "--stdout"]).stdout,
        run(&with_module()).stdout
    );
}

#[test]
fn an_error_names_its_line_and_writes_nothing() {
    let cases = [
        ("\"[concat('a',]\"", "malformed"),
        ("\"[frobnicate()]\"", "no function `frobnicate`"),
        ("\"[parameters('absent')]\"", "`absent` is not among"),
        ("]", "not JSON"),
    ];
    for (value, message) in cases {
        let project = project("");
        let schema =
            "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#";
        let text = format!(
            "{{ \"$schema\": \"{schema}\", \"resources\": [],\n\"variables\": {{ \"a\": \"two\nlines\" }},\n\"outputs\": {{ \"o\": {{ \"type\": \"string\", \"value\": {value} }} }} }}"
        );
        project.write("bad.json", text);
        let output = project.run(&["decompile", "bad.json"]);
        assert_eq!(output.status, 1);
        assert_has(&output.stderr, &["bad.json(4) : Error: ", message]);
        assert!(!project.path("bad.bicep").exists());
    }
    assert_has(&run("{}").stderr, &["`$schema`"]);
}

#[test]
fn a_parameter_file_builds_to_the_same_values() {
    let project = project("param size object\n@secure()\nparam key string\nparam myText string\n");
    let vault = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/g/providers/Microsoft.KeyVault/vaults/v";
    let key = json!({ "reference": { "keyVault": { "id": vault }, "secretName": "s" } });
    let (size, text) = (
        json!({ "value": { "cpu": 0.5 } }),
        json!({ "value": "[[it's ${x}]" }),
    );
    let described = json!({ "value": size["value"], "metadata": { "description": "Small." } });
    project.write(
        "json/p.parameters.json",
        json!({ "parameters": { "SIZE": described, "key": key, "my-text": text } }).to_string(),
    );
    let output = project.run(&[
        "decompile-params",
        "json/p.parameters.json",
        "--bicep-file",
        "main.bicep",
    ]);
    assert_has(&output.stderr, &["`my-text`, so it is now called `myText`"]);
    assert_has(
        &project.read("json/p.parameters.bicepparam"),
        &["using '../main.bicep'", "// Small.\nparam size"],
    );

    let built = project.run(&[
        "build-params",
        "json/p.parameters.bicepparam",
        "--outfile",
        "again.json",
    ]);
    assert_eq!(built.status, 0, "{}", built.stderr);
    let again: serde_json::Value = serde_json::from_str(&project.read("again.json")).unwrap();
    assert_eq!(
        again["parameters"],
        json!({ "size": size, "key": key, "myText": text })
    );
    assert_has(
        &project
            .run(&["decompile-params", "again.json", "--stdout"])
            .stdout,
        &["using '' // TODO"],
    );
}

#[test]
fn a_link_is_followed_unless_a_parameter_gives_its_path() {
    for (path, is_followed) in [
        ("[variables('fixed')]", true),
        ("[variables('chosen')]", false),
    ] {
        let project = project("");
        project.write("part.json", template("", json!({})).to_string());
        let members = json!({
            "parameters": { "path": { "type": "string", "defaultValue": "part.json" } },
            "variables": { "fixed": "part.json", "chosen": "[parameters('path')]" },
            "resources": [{
                "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "part",
                "properties": { "mode": "Incremental", "templateLink": { "relativePath": path } },
            }],
        });
        project.write("main.json", template("", members).to_string());
        let text = project.run(&["decompile", "main.json", "--stdout"]).stdout;
        assert_eq!(text.contains("'part.bicep'"), is_followed, "{text}");
        assert_eq!(
            text.contains("relativePath: chosen"),
            !is_followed,
            "{text}"
        );
    }
}

#[test]
fn no_part_of_a_parameter_file_is_dropped_in_silence() {
    let project = project("");
    let decompile = |json: serde_json::Value| {
        project.write("values.json", json.to_string());
        project.run(&["decompile-params", "values.json", "--stdout"])
    };
    let output = decompile(json!({
        "parameters": { "proxies": { "value": { "http_proxy": "a", "HTTP_PROXY": "b" } } },
        "extensionConfigs": { "k8s": { "namespace": { "value": "shop" } } },
    }));
    super::assert_has(
        &output.stdout,
        &[
            "http_proxy",
            "HTTP_PROXY",
            "extensionConfig k8s with {\n  namespace: 'shop'\n}",
        ],
    );
    assert_eq!(decompile(json!({ "size": { "value": 1 } })).status, 1);
}
