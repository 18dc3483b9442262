//! What Bicep cannot say is reported, and nothing else is.

use serde_json::{Value, json};

use super::{assert_has, decompiled, network, run, template, warned, with};

fn deployment(name: &str, properties: Value) -> Value {
    json!({
        "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": name,
        "location": "[deployment().location]", "properties": with(json!({ "mode": "Incremental" }), properties),
    })
}

#[test]
fn a_conditional_output_is_reported() {
    let output = |condition: Value| json!({ "condition": condition, "type": "int", "value": 1 });
    let (text, warnings) = warned(
        "",
        json!({
            "parameters": { "on": { "type": "bool" } },
            "outputs": { "maybe": output(json!("[parameters('on')]")), "always": output(json!(true)) },
        }),
    );
    assert_has(&text, &["output maybe int? = on ? 1 : null"]);
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert_has(&warnings[0], &["`maybe` is now `null` where it was absent"]);
}

#[test]
fn a_lost_location_of_a_deployment_is_reported() {
    let nested = json!({ "template": template("subscription", json!({})) });
    let usual = deployment("inner", nested);
    decompiled("subscription", json!({ "resources": [usual] }));
    let elsewhere = with(usual, json!({ "location": "norwayeast" }));
    let (_, warnings) = warned("subscription", json!({ "resources": [elsewhere] }));
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert_has(&warnings[0], &["A module has no `location`"]);
}

#[test]
fn a_function_of_another_scope_is_mended_or_explained() {
    let with_default = |value: &str| json!({ "parameters": { "place": { "type": "string", "defaultValue": value } } });
    let (text, warnings) = warned("subscription", with_default("[ResourceGroup().Location]"));
    assert_has(&text, &["param place string = deployment().location"]);
    assert_has(&warnings.concat(), &["has no `resourceGroup()`"]);
    let members =
        json!({ "outputs": { "id": { "type": "string", "value": "[managementGroup().id]" } } });
    let output = run(&template("", members).to_string());
    assert_eq!((output.status, output.stdout.as_str()), (1, ""));
    assert_has(&output.stderr, &["has no `managementGroup()`", "`$schema`"]);
}

#[test]
fn a_resource_of_another_scope_gets_one_warning_with_advice() {
    let pricing = json!({
        "type": "Microsoft.Security/pricings", "apiVersion": "2018-06-01", "name": "VirtualMachines",
        "properties": { "pricingTier": "Standard" },
    });
    let (_, warnings) = warned("", json!({ "resources": [pricing] }));
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert_has(
        &warnings[0],
        &["nested deployment", "correct its `$schema`"],
    );
}

#[test]
fn resources_with_the_same_error_are_written_again_in_one_round() {
    let linked = (0..30).map(|number| {
        let link = json!({ "templateLink": { "uri": "https://example.com/policy.json" } });
        let scope = format!("Microsoft.Management/managementGroups/group{number}");
        with(
            deployment(&format!("policy{number}"), link),
            json!({ "scope": scope }),
        )
    });
    let members = json!({ "resources": linked.collect::<Vec<_>>() });
    let project = crate::project("");
    project.write("main.json", format!("{:#}", template("tenant", members)));
    let mut command = project.command();
    command.args(["decompile", "main.json", "--stdout"]);
    let output = command.env("TRICEP_LOG", "debug").output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert_eq!(log.matches("Warning: ").count(), 30, "{log}");
    assert_eq!(log.matches("cannot repair").count(), 1);
}

#[test]
fn a_loop_with_a_computed_name_is_still_waited_for() {
    for name in [
        "[variables('loop')]",
        "[concat(parameters('prefix'), 'Loop')]",
    ] {
        let copy = json!({ "copy": { "name": name, "count": 2 } });
        let text = decompiled(
            "",
            json!({
                "parameters": { "prefix": { "type": "string" } },
                "variables": { "loop": "spokeLoop" },
                "resources": [
                    with(network("[concat('spoke', copyIndex())]"), copy),
                    with(network("hub"), json!({ "dependsOn": [name] })),
                ],
            }),
        );
        assert_has(&text, &["dependsOn: [\n    spokeVirtualNetworks\n"]);
    }
}

#[test]
fn an_expression_in_a_constraint_is_reported() {
    let size =
        json!({ "type": "string", "allowedValues": ["['a']", "[[b]"], "maxLength": "[add(1, 2)]" });
    let (_, warnings) = warned("", json!({ "parameters": { "size": size } }));
    assert_has(
        &warnings.concat(),
        &[
            "`allowedValues`, so this one is now text",
            "`maxLength`, so this one is left out",
        ],
    );
}

#[test]
fn unknown_values_that_bicep_only_spells_differently_are_equal() {
    let values = [
        "[createArray(coalesce(parameters('x')[0], parameters('x')[1], 1))]",
        "[createArray(and(parameters('x')[0], parameters('x')[1], parameters('x')[2]))]",
        "[concat(parameters('x'), createArray(1), createArray(2))]",
        "[map(parameters('x'), lambda('x', coalesce(lambdaVariables('x'), parameters('x'), 1)))]",
    ];
    for value in values {
        decompiled(
            "",
            json!({
                "parameters": { "x": { "type": "array" } },
                "outputs": { "o": { "type": "array", "value": value } },
            }),
        );
    }
}

#[test]
fn a_template_with_only_if_modified_keeps_its_plan() {
    let project = crate::project(
        "@onlyIfModified()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }",
    );
    let output = run(&project.run(&["build", "main.bicep", "--stdout"]).stdout);
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
}

#[test]
fn a_difference_between_unknown_values_is_not_called_certain() {
    let name = "[string(float(parameters('sizes')[0]))]";
    let members =
        json!({ "parameters": { "sizes": { "type": "array" } }, "resources": [network(name)] });
    let (_, warnings) = warned("", members);
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert_has(&warnings[0], &["may have another id"]);
}

#[test]
fn of_two_members_with_one_name_the_later_counts_and_the_other_is_reported() {
    let output = |name: &str| json!({ name: { "type": "int", "value": 1 } });
    let members = json!({ "OUTPUTS": output("lost"), "outputs": output("kept") });
    let (text, warnings) = warned("", members);
    assert_eq!(text.trim(), "output kept int = 1");
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert_has(&warnings[0], &["`OUTPUTS` is given again"]);
}

#[test]
fn a_name_or_a_version_that_reads_its_own_resource_is_an_error() {
    for key in ["name", "apiVersion"] {
        let own = with(
            network("a"),
            json!({ key: "[concat('a', reference('own').name)]" }),
        );
        let members = json!({ "languageVersion": "2.0", "resources": { "own": own } });
        let output = run(&super::template("", members).to_string());
        assert_eq!(output.status, 1, "{output:?}");
        assert_has(&output.stderr, &["must itself be read"]);
    }
}
