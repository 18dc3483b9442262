//! Nested and linked templates, and resources in other scopes.

use serde_json::{Value, json};

use super::{assert_has, assert_lacks, decompiled, network, run, template, warned, with};
use crate::project;

fn deployment(name: &str, properties: Value) -> Value {
    json!({
        "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": name,
        "properties": with(json!({ "mode": "Incremental" }), properties),
    })
}

fn policy(effect: &str) -> Value {
    json!({
        "type": "Microsoft.Authorization/policyDefinitions", "apiVersion": "2021-06-01", "name": "deny",
        "properties": { "policyRule": { "if": { "field": "type", "equals": "x" }, "then": { "effect": effect } } },
    })
}

#[test]
fn an_inner_template_becomes_a_module_with_secrets_and_outputs() {
    let inner = template(
        "",
        json!({
            "parameters": { "key": { "type": "securestring" } },
            "resources": [network("a")],
            "outputs": { "Place": { "type": "string", "value": "[resourceGroup().name]" } },
        }),
    );
    let vault =
        "[resourceId(subscription().subscriptionId, 'keys', 'Microsoft.KeyVault/vaults', 'v')]";
    let call = deployment(
        "my-network",
        json!({
            "expressionEvaluationOptions": { "scope": "inner" },
            "parameters": { "KEY": { "reference": { "keyVault": { "id": vault }, "secretName": "s" } } },
            "template": inner,
        }),
    );
    let text = decompiled(
        "subscription",
        json!({
            "resources": [
                { "type": "Microsoft.Resources/resourceGroups", "apiVersion": "2022-09-01", "name": "shop", "location": "westeurope" },
                with(call, json!({ "resourceGroup": "shop", "dependsOn": ["shop"] })),
            ],
            "outputs": { "place": { "type": "string", "value": "[reference('my-network').outputs.place.value]" } },
        }),
    );
    assert_has(
        &text,
        &[
            "module myNetwork 'nested_my_network.bicep'",
            "scope: group",
            "key: keyVault.getSecret('s')",
            "= myNetwork.outputs.Place",
        ],
    );
    assert_lacks(&text, &["dependsOn"]);
}

#[test]
fn an_outer_template_gets_what_it_uses_as_parameters() {
    let body = json!({ "location": "[resourceGroup().location]", "tags": { "key": "[variables('secret')]" } });
    let nested = template(
        "",
        json!({ "resources": [with(network("[concat(parameters('prefix'), copyIndex())]"), body)] }),
    );
    let call = deployment(
        "[concat('each', copyIndex())]",
        json!({ "template": nested }),
    );
    let text = decompiled(
        "",
        json!({
            "parameters": { "prefix": { "type": "string" }, "password": { "type": "securestring" } },
            "variables": { "secret": "[concat(parameters('password'), '!')]" },
            "resources": [with(call, json!({ "resourceGroup": "other", "copy": { "name": "each", "count": 2 } }))],
        }),
    );
    assert_has(
        &text,
        &[
            "index: i",
            "resourceGroupLocation: resourceGroup().location",
            "@secure()\nparam secret string",
            "name: '${prefix}${index}'",
        ],
    );
}

#[test]
fn a_policy_keeps_its_own_expressions_at_each_depth() {
    let nested = template(
        "managementGroup",
        json!({ "resources": [policy("[[[parameters('effect')]")] }),
    );
    let moved = json!({ "scope": "Microsoft.Management/managementGroups/child", "location": "[deployment().location]" });
    let placed = json!({ "scope": "[concat('Microsoft.Management/managementGroups/', parameters('target'))]" });
    let text = decompiled(
        "managementGroup",
        json!({
            "parameters": { "target": { "type": "string" } },
            "resources": [
                policy("[[parameters('effect')]"),
                with(deployment("child", json!({ "template": nested })), moved),
                with(policy("[[parameters('effect')]"), placed),
            ],
        }),
    );
    assert_has(
        &text,
        &[
            "scope: managementGroup('child')",
            "scope: managementGroup(target)",
        ],
    );
    assert_eq!(
        text.matches(r"effect: '[parameters(\'effect\')]'").count(),
        3,
        "{text}"
    );
    assert_lacks(&text, &["Microsoft.Resources/deployments"]);
}

#[test]
fn a_scope_in_text_becomes_an_existing_resource() {
    let text = decompiled(
        "",
        json!({
            "parameters": { "accounts": { "type": "array", "defaultValue": ["one", "two"] } },
            "resources": [{
                "type": "Microsoft.Authorization/locks", "apiVersion": "2020-05-01", "name": "keep",
                "scope": "[concat('Microsoft.Storage/storageAccounts/', parameters('accounts')[copyIndex()])]",
                "copy": { "name": "locks", "count": "[length(parameters('accounts'))]" },
                "properties": { "level": "CanNotDelete" },
            }],
        }),
    );
    assert_has(
        &text,
        &[
            "existing = [\n  for account in accounts",
            "scope: storageAccounts[i]",
        ],
    );
}

#[test]
fn what_bicep_cannot_declare_is_still_deployed_and_keeps_its_secrets() {
    let json = template(
        "",
        json!({
            "parameters": { "version": { "type": "string" }, "password": { "type": "securestring" } },
            "resources": [with(network("a"), json!({ "apiVersion": "[parameters('version')]", "tags": { "key": "[parameters('password')]" } }))],
        }),
    );
    let output = run(&json.to_string());
    assert_eq!(output.stderr.lines().count(), 1, "{}", output.stderr);
    assert_has(&output.stderr, &["whose API version is computed"]);
    assert_has(
        &output.stdout,
        &[
            "apiVersion: version",
            r#""type": "securestring""#,
            "secret0: password",
            "module virtualNetwork 'nested_virtualnetworks.json'",
        ],
    );
}

#[test]
fn a_deployment_that_stays_a_resource_keeps_the_outer_scope_in_a_symbolic_file() {
    let deployment = json!({
        "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "all", "resourceGroup": "other",
        "properties": { "mode": "Complete", "template": { "resources": [network("[parameters('name')]")] } },
    });
    let (text, warnings) = warned(
        "",
        json!({
            "parameters": { "name": { "type": "string" }, "note": { "type": "string", "nullable": true } },
            "resources": [deployment],
        }),
    );
    assert_has(&text, &["'nested_deployments.json'"]);
    assert_eq!(warnings.len(), 1, "{warnings:?}");
}

#[test]
fn alike_resources_share_a_json_module_that_replaces_no_other_file() {
    let lock = |name: &str| {
        json!({
            "type": "Microsoft.Authorization/locks", "apiVersion": "2020-05-01", "name": name,
            "scope": "[parameters('owner')]", "properties": { "level": "ReadOnly" },
        })
    };
    let members = json!({ "parameters": { "owner": { "type": "string" } }, "resources": [lock("a"), lock("b")] });
    let project = project("");
    project.write("main.json", template("", members).to_string());
    project.write("nested_locks.json", "mine");
    for _ in 0..2 {
        let output = project.run(&["decompile", "main.json", "--force"]);
        assert_eq!(output.stderr.lines().count(), 1, "{}", output.stderr);
        let text = project.read("main.bicep");
        assert_eq!(text.matches("'nested_locks_2.json'").count(), 2, "{text}");
    }
    assert_eq!(project.read("nested_locks.json"), "mine");
    assert_eq!(project.run(&["build", "main.bicep", "--stdout"]).status, 0);
}

#[test]
fn a_linked_template_becomes_a_module_only_if_it_lies_here() {
    let project = project("");
    let link = |path: &str| json!({ "templateLink": { "uri": format!("[uri(deployment().properties.templateLink.uri, '{path}')]") } });
    let far = with(
        deployment("far", link("missing.json")),
        json!({ "resourceGroup": "other" }),
    );
    let near = with(
        deployment("near", link("parts/net.json")),
        json!({ "dependsOn": ["far"] }),
    );
    let main = template("", json!({ "resources": [near, far] }));
    project.write("main.json", main.to_string());
    project.write(
        "parts/net.json",
        template("", json!({ "resources": [network("a")] })).to_string(),
    );
    let output = project.run(&["decompile", "main.json", "--outdir", "out"]);
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
    assert_has(
        &project.read("out/main.bicep"),
        &[
            "module near 'parts/net.bicep'",
            "resourceGroup: 'other'",
            "'missing.json'",
        ],
    );
    assert_has(&project.read("out/parts/net.bicep"), &["name: 'a'"]);
}

#[test]
fn what_is_lost_is_reported_at_its_line() {
    let second = with(network("b"), json!({ "dependsOn": ["nothing"] }));
    let text = format!(
        "{:#}",
        template("", json!({ "resources": [network("a"), second] }))
    );
    let line = text.lines().position(|it| it.contains("nothing")).unwrap() + 1;
    assert_has(
        &run(&text).stderr,
        &[&format!(
            "main.json({line}) : Warning: This entry of `dependsOn` is left out"
        )],
    );
}

#[test]
fn a_difference_between_the_plans_is_reported() {
    // Bicep has no `float`, and the nearest that it has gives a whole number here.
    let scaled = with(
        network("a"),
        json!({ "properties": { "factor": "[float('2')]" } }),
    );
    let output = run(&template("", json!({ "resources": [scaled] })).to_string());
    assert_has(
        &output.stderr,
        &["virtualNetworks 'a' differs: properties.factor"],
    );
}

#[test]
fn a_secret_of_any_form_reaches_a_new_module_in_a_secure_parameter() {
    for value in [
        "[parameters('login').key]",
        "[parameters(concat('k', 'ey'))]",
        "[variables('keys')]",
    ] {
        let members = json!({
            "languageVersion": "2.0",
            "definitions": { "a key": { "type": "securestring" } },
            "parameters": {
                "key": { "$ref": "#/definitions/a%20key" },
                "login": { "type": "object", "properties": { "key": { "type": "securestring" } } },
            },
            "variables": { "keys": ["[parameters('key')]"] },
            "resources": { "zone": {
                "type": "Microsoft.Network/dnsZones", "apiVersion": "2018-05-01", "name": "a.com",
                "location": "global", "resourceGroup": "other", "properties": { "hidden": value },
            } },
        });
        let (text, _) = warned("", members);
        let module = &text[text.rfind("nested_").unwrap()..];
        assert_eq!(module.matches("\nparam ").count(), 1, "{text}");
        assert_has(module, &["@secure()\nparam "]);
    }
}

#[test]
fn only_a_real_read_of_the_location_is_replaced() {
    let value = "[concat('see deployment().location ', deployment().location)]";
    let inner = template(
        "",
        json!({ "outputs": { "text": { "type": "string", "value": value } } }),
    );
    let (text, _) = warned(
        "subscription",
        json!({ "resources": [{
        "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "inner", "location": "eastus",
        "properties": { "mode": "Incremental", "expressionEvaluationOptions": { "scope": "inner" }, "template": inner },
    }] }),
    );
    assert_has(
        &text,
        &["'see deployment().location ${deploymentLocation}'"],
    );
}

#[test]
fn a_value_beside_a_secret_keeps_its_type_and_a_list_of_secrets_its_length() {
    let text = decompiled(
        "",
        json!({
            "parameters": { "key": { "type": "securestring" }, "stage": { "type": "string", "defaultValue": "dev" } },
            "variables": { "size_dev": 2, "keys": ["a", "[parameters('key')]"] },
            "resources": [{
                "type": "Microsoft.Network/dnsZones", "apiVersion": "2018-05-01", "name": "a.com",
                "location": "global", "resourceGroup": "other",
                "properties": {
                    "size": "[variables(concat('size_', parameters('stage')))]",
                    "copy": [{ "name": "all", "count": "[length(variables('keys'))]", "input": "[variables('keys')[copyIndex('all')]]" }],
                },
            }],
        }),
    );
    assert_has(&text, &["@secure()\nparam keys object", "keys.value["]);
    assert_lacks(&text, &["@secure()\nparam stage string"]);
}
