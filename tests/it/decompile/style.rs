//! The result reads as a person would have written it.

use serde_json::json;

use super::{assert_has, assert_lacks, decompiled, network, run, template, with};

#[test]
fn functions_become_operators_and_interpolation() {
    let cases = [
        ("concat('a', parameters('s'), 1, '${x}')", r"'a${s}1\${x}'"),
        ("format('{{{0}}}-{0}', parameters('n'))", "'{${n}}-${n}'"),
        ("format('{0:D3}', parameters('n'))", "format('{0:D3}', n)"),
        (
            "string(mul(add(parameters('n'), 1), sub(2, sub(3, -4))))",
            "string((n + 1) * (2 - (3 - -4)))",
        ),
        (
            "IF(not(equals(parameters('S'), 'it''s')), 'a', 'b')",
            r"s != 'it\'s' ? 'a' : 'b'",
        ),
        (
            "coalesce(tryGet(parameters('o'), 'a', 'b'), 'c')",
            "o.?a.b ?? 'c'",
        ),
        ("tryGet(parameters('o'), 'a').b", "(o.?a).b"),
        (
            "join(concat(parameters('a'), createArray('z')), '')",
            "join([...a, 'z'], '')",
        ),
        (
            "join(map(parameters('a'), lambda('s', toUpper(lambdaVariables('s')))), '')",
            "join(map(a, sItem => toUpper(sItem)), '')",
        ),
        (
            "concat('<', string(createObject()))",
            "format('<{0}', string({}))",
        ),
        ("resourcegroup().Location", "resourceGroup().location"),
    ];
    for (expression, expected) in cases {
        let text = decompiled(
            "",
            json!({
                "parameters": {
                    "s": { "type": "string" }, "n": { "type": "int" },
                    "o": { "type": "object", "defaultValue": { "a": { "b": "x" } } }, "a": { "type": "array", "defaultValue": ["y"] },
                },
                "outputs": { "result": { "type": "string", "value": format!("[{expression}]") } },
            }),
        );
        assert_has(&text, &[&format!("output result string = {expected}\n")]);
    }
}

#[test]
fn ids_reads_parents_and_dependencies_become_symbols() {
    let text = decompiled(
        "",
        json!({
            "parameters": { "vnetName": { "type": "string" }, "vaultName": { "type": "string" } },
            "variables": { "subnetId": "[resourceId('Microsoft.Network/virtualNetworks/subnets', parameters('vnetName'), 'web')]" },
            "resources": [
                with(network("[parameters('vnetName')]"), json!({ "resources": [
                    { "type": "subnets", "apiVersion": "2023-04-01", "name": "web", "dependsOn": ["[parameters('vnetName')]"] },
                ] })),
                {
                    "type": "Microsoft.Network/networkInterfaces", "apiVersion": "2023-04-01", "name": "nic",
                    "dependsOn": ["[concat('microsoft.network/virtualnetworks/', parameters('vnetName'))]", "[variables('subnetId')]"],
                    "Properties": { "ipConfigurations": [{ "properties": { "subnet": { "id": "[variables('subnetId')]" } } }] },
                },
            ],
            "outputs": {
                "mac": { "type": "string", "value": "[reference('nic').macAddress]" },
                "uri": { "type": "string", "value": "[reference(resourceId('other', 'Microsoft.KeyVault/vaults', parameters('vaultName')), '2023-07-01').vaultUri]" },
            },
        }),
    );
    assert_has(
        &text,
        &[
            "parent: vnet\n  name: 'web'",
            "id: subnet.id",
            "= networkInterface.properties.macAddress",
            "resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {\n  scope: resourceGroup('other')",
            "= vault.properties.vaultUri",
        ],
    );
    assert_lacks(
        &text,
        &["resourceId(", "reference(", "dependsOn", "subnetId"],
    );
}

#[test]
fn an_id_stays_where_a_symbol_would_change_it_or_close_a_circle() {
    let text = decompiled(
        "",
        json!({
            "resources": [with(network("a"), json!({ "tags": { "own": "[resourceId('Microsoft.Network/virtualNetworks', 'a')]" } }))],
            "outputs": { "hash": { "type": "string", "value": "[guid(resourceId('microsoft.network/virtualnetworks', 'a'))]" } },
        }),
    );
    assert_has(
        &text,
        &[
            "own: resourceId(",
            "guid(resourceId('microsoft.network/virtualnetworks', 'a'))",
        ],
    );
}

#[test]
fn a_dependency_stays_if_the_loop_that_implies_it_may_be_empty() {
    let text = decompiled(
        "",
        json!({
            "parameters": { "count": { "type": "int", "defaultValue": 0 } },
            "resources": [
                network("a"),
                with(network("[concat('b', copyIndex())]"), json!({ "copy": { "name": "b", "count": "[parameters('count')]" }, "dependsOn": ["a"] })),
                with(network("c"), json!({ "dependsOn": ["a", "b"] })),
                with(network("d"), json!({ "dependsOn": ["a", "c"] })),
            ],
        }),
    );
    assert_has(
        &text,
        &[
            "[\n    aVirtualNetwork\n    bVirtualNetworks\n  ]",
            "dependsOn: [\n    cVirtualNetwork\n  ]",
        ],
    );
}

#[test]
fn loops_run_over_their_arrays_and_find_each_other() {
    let text = decompiled(
        "",
        json!({
            "parameters": { "sites": { "type": "array", "defaultValue": ["x", "y"] } },
            "variables": { "table": { "copy": [{ "name": "rows", "count": 2, "input": "[copyIndex('rows', 1)]" }] } },
            "resources": [
                with(network("[parameters('sites')[copyIndex()]]"), json!({
                    "copy": { "name": "all", "count": "[length(parameters('sites'))]", "mode": "Serial" },
                    "properties": { "copy": [{ "name": "subnets", "count": "2", "input": { "name": "[concat('s', copyIndex('subnets'))]" } }] },
                })),
                {
                    "type": "Microsoft.Network/virtualNetworks/subnets", "apiVersion": "2023-04-01",
                    "name": "[concat(parameters('sites')[copyIndex()], '/last')]",
                    "copy": { "name": "last", "count": "[length(parameters('sites'))]" },
                },
                { "type": "Microsoft.Network/routeTables", "apiVersion": "2023-04-01", "name": "after", "dependsOn": ["last"] },
            ],
        }),
    );
    assert_has(
        &text,
        &[
            "rows: map(range(0, 2), i => i + 1)",
            "@batchSize(1)",
            "for site in sites: {\n    name: site",
            "for j in range(0, 2)",
            "parent: virtualNetworks[i]",
            "dependsOn: [\n    subnets\n  ]",
        ],
    );
}

#[test]
fn types_and_functions_are_declared() {
    let text = decompiled(
        "",
        json!({
            "languageVersion": "2.0",
            "definitions": { "disk": { "type": "object", "additionalProperties": false, "properties": {
                "tier": { "type": "string", "allowedValues": ["hot", "cool"], "nullable": true },
                "sizes": { "type": "array", "items": { "type": "int", "minValue": 1 } },
            } } },
            "functions": [{ "namespace": "own", "members": { "twice": {
                "parameters": [{ "name": "n", "type": "int" }], "output": { "type": "int", "value": "[mul(parameters('n'), 2)]" },
            } } }],
            "parameters": { "data": { "$ref": "#/definitions/disk", "nullable": true } },
            "resources": {},
            "outputs": { "four": { "type": "int", "value": "[OWN.twice(2)]" } },
        }),
    );
    assert_has(
        &text,
        &[
            "@sealed()\ntype disk = {\n  tier: ('hot' | 'cool')?\n  sizes: sizesItemType[]\n}",
            "@minValue(1)\ntype sizesItemType = int",
            "param data disk?",
            "func twice(n int) int => n * 2",
            "output four int = twice(2)",
        ],
    );
}

#[test]
fn parameters_keep_their_names_and_hide_no_function() {
    let json = template(
        "",
        json!({
            "parameters": {
                "my-size": { "type": "int", "defaultValue": 1 }, "mySize": { "type": "int", "defaultValue": 2 },
                "description": { "type": "string", "metadata": { "description": "Any." } },
                "resourceGroup": { "type": "string", "defaultValue": "[resourceGroup().name]" },
                "tier": { "type": "string", "allowedValues": ["Hot"], "defaultValue": "hot" },
            },
            "variables": { "tier": "[parameters('my-size')]", "sizeA": 1, "sizeB": 2 },
            "outputs": { "tier": { "type": "int", "value": "[variables(concat('size', 'A'))]" } },
        }),
    );
    let output = run(&json.to_string());
    assert_has(
        &output.stdout,
        &[
            "param mySize int = 2",
            "@sys.description('Any.')",
            "= az.resourceGroup().name",
            "param tier string = any('hot')",
            "var tierValue = mySizeParameter",
            "output tier int",
        ],
    );
    assert_eq!(
        output.stderr,
        "main.json(1) : Warning: Bicep cannot have the parameter `my-size`, so it is now called `mySizeParameter`.\n"
    );
}

#[test]
fn old_templates_keep_their_comments_and_odd_values() {
    let json = "\u{feff}// Top.\r
{ \"$schema\": \"http://schema.management.azure.com/schemas/2015-01-01/deploymentTemplate.json#\",\r
  \"Variables\": {\r
    /* Above. */\r
    \"sum\": \"[add(1,\r\n 2)]\", // Behind.\r
    \"table\": { \"cpu\": 0.5, // Inside.\r
      \"text\": \"[[literal]\", },\r
  },\r
  \"Resources\": [{ \"comments\": \"Written.\", \"Type\": \"Microsoft.Network/routeTables\", \"APIVersion\": \"2023-04-01\", \"Name\": \"a\" }]\r
}";
    let output = run(json);
    assert_eq!(output.stderr, "");
    assert_has(
        &output.stdout,
        &[
            "// Top.\n",
            "/* Above. */\n// Behind.\nvar sum = 1 + 2",
            "cpu: json('0.5') // Inside.\n  text: '[literal]'",
            "// Written.\nresource routeTable",
        ],
    );
}

#[test]
fn odd_names_and_keys_are_all_kept() {
    let text = decompiled(
        "",
        json!({
            "metadata": { "1st": 1, "n1st": 2 },
            "parameters": { "s": { "type": "array" }, "item": { "type": "string" } },
            "variables": {
                "proxies": { "http_proxy": "a", "HTTP_PROXY": "b" },
                "mode": "serial",
            },
            "resources": [{
                "type": "Microsoft.Network/dnsZones", "apiVersion": "2018-05-01", "location": "global",
                "name": "[parameters('s')[copyIndex()]]",
                "copy": { "name": "zones", "count": "[length(parameters('s'))]", "mode": "[variables('mode')]" },
            }],
        }),
    );
    assert_has(
        &text,
        &[
            "n1st = 1",
            "n1st2 = 2",
            "http_proxy: 'a'",
            "HTTP_PROXY: 'b'",
            "@batchSize(1)",
            "for value in s",
        ],
    );
}
