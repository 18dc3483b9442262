//! `this`, the experimental features, and the places where a template is spelt as the official compiler spells it.

use expect_test::{Expect, expect};

use super::tests::{built, check};
use tricep_analysis::testing::Fixture;

fn check_with(feature: &str, fixture: &str, expected: Expect) {
    let settings = format!(r#"{{ "experimentalFeaturesEnabled": {{ "{feature}": true }} }}"#);
    check(
        &format!("{fixture}\n//- bicepconfig.json\n{settings}"),
        expected,
    );
}

#[test]
fn this_reads_the_live_resource() {
    check(
        "resource queue 'A.B/queues@2020-01-01' = {
  name: 'jobs'
  properties: { isNew: !this.exists(), size: this.existingResource().?properties.size ?? 1 }
}",
        expect![[r#"
            languageVersion: 2.0
            resources.queue: {type:A.B/queues,name:jobs,properties:{isNew:[not(not(empty(target('full'))))],size:[coalesce(tryGet(target('full'), 'properties', 'size'), 1)]}}
        "#]],
    );
}

#[test]
fn patch_changes_the_method_and_wait_until_is_an_option() {
    let queue = "resource queue 'A.B/queues@2020-01-01' = { name: 'jobs' }";
    check_with(
        "patch",
        &format!("@patch()\n{queue}"),
        expect![[r#"
        resources: {method:PATCH,type:A.B/queues,name:jobs}
    "#]],
    );
    check_with(
        "waitUntil",
        &format!("@waitUntil(it => it.isOpen, 'PT1M')\n{queue}"),
        expect![[r#"
            languageVersion: 2.1-experimental
            resources.queue: {@options:{waitUntil:[[lambda('it', lambdaVariables('it').isOpen)],PT1M]},type:A.B/queues,name:jobs}
        "#]],
    );
    check_with(
        "patch",
        &format!("@patch()\n@onlyIfModified()\n{queue}"),
        expect![[r#"
            invalid-only-if-modified: `@onlyIfModified` cannot stand here: `@patch` and `@waitUntil` cannot be moved into the nested deployment that writes the resource.
        "#]],
    );
}

#[test]
fn resource_info_is_used_only_once_resources_are_named() {
    check_with(
        "resourceInfoCodegen",
        "resource queues 'A.B/queues@2020-01-01' = [for i in range(0, 2): { name: 'q${i}' }]
resource reader 'A.B/readers@2020-01-01' = { name: queues[0].name, properties: { queue: queues[0].id } }
output kind string = reader.type",
        expect![[r#"
            languageVersion: 2.1-experimental
            resources.queues: {copy:{name:queues,count:[length(range(0, 2))]},type:A.B/queues,name:[format('q{0}', range(0, 2)[copyIndex()])]}
            resources.reader: {type:A.B/readers,name:[format('q{0}', range(0, 2)[0])],properties:{queue:[resourceInfo(format('queues[{0}]', 0)).id]},dependsOn:[[format('queues[{0}]', 0)],[format('queues[{0}]', 0)]]}
            outputs.kind: {type:string,value:[resourceInfo('reader').type]}
        "#]],
    );
}

#[test]
fn a_module_gets_settings_that_are_written_secret_or_inherited() {
    check_with(
        "moduleExtensionConfigs",
        "param isShared bool
extension kubernetes as cluster
resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = { name: 'keys' }
var settings = { namespace: 'jobs', kubeConfig: '' }
module all 'app.bicep' = { name: 'all', extensionConfigs: { own: cluster.config } }
module held 'app.bicep' = { name: 'held', extensionConfigs: { own: settings } }
module mixed 'app.bicep' = {
  name: 'mixed'
  extensionConfigs: {
    own: {
      namespace: isShared ? cluster.config.namespace : '${cluster.config.namespace}-2'
      kubeConfig: vault.getSecret('admin')
    }
  }
}
resource map 'core/ConfigMap@v1' = { metadata: { name: 'map' } }
//- app.bicep
extension kubernetes as own",
        expect![[r#"
            languageVersion: 2.2-experimental
            parameters.isShared: {type:bool}
            variables.settings: {namespace:jobs,kubeConfig:}
            extensions.cluster: {name:Kubernetes,version:1.0.0}
            resources.vault: {existing:true,type:Microsoft.KeyVault/vaults,name:keys}
            resources.map: {extension:cluster,type:core/ConfigMap,properties:{metadata:{name:map}}}
            resources.all: {type:Microsoft.Resources/deployments,name:all,properties:{mode:Incremental,extensionConfigs:{own:[extensions('cluster').config]}}}
            resources.held: {type:Microsoft.Resources/deployments,name:held,properties:{mode:Incremental,extensionConfigs:{own:[mapValues(variables('settings'), lambda('setting', createObject('value', lambdaVariables('setting'))))]}}}
            resources.mixed: {type:Microsoft.Resources/deployments,name:mixed,properties:{mode:Incremental,extensionConfigs:{own:{namespace:[if(parameters('isShared'), extensions('cluster').config.namespace, createObject('value', format('{0}-2', extensions('cluster').config.namespace.value)))],kubeConfig:{keyVaultReference:{keyVault:{id:[resourceId('Microsoft.KeyVault/vaults', 'keys')]},secretName:admin}}}}}}
        "#]],
    );
}

#[test]
fn a_resource_that_a_module_outputs_has_its_identity() {
    check_with(
        "resourceTypedParamsAndOutputs",
        "module app 'app.bicep' = { name: 'app' }
output all array = [app.outputs.zone.type, app.outputs.zone.apiVersion, app.outputs.zone.?name]
//- app.bicep
resource zone 'Microsoft.Network/dnsZones@2018-05-01' existing = { name: 'a.com' }
output zone resource 'Microsoft.Network/dnsZones@2018-05-01' = zone",
        expect![[r#"
            resources: {type:Microsoft.Resources/deployments,name:app,properties:{mode:Incremental}}
            outputs.all: {type:array,value:[Microsoft.Network/dnsZones,2018-05-01,[if(equals(reference(resourceId('Microsoft.Resources/deployments', 'app'), '2025-04-01').outputs.zone.value, null()), null(), last(split(reference(resourceId('Microsoft.Resources/deployments', 'app'), '2025-04-01').outputs.zone.value, '/')))]]}
        "#]],
    );
}

#[test]
fn a_local_deployment_names_its_own_extension() {
    check_with(
        "localDeploy",
        "targetScope = 'local'",
        expect![[r#"
        languageVersion: 2.1-experimental
        imports.az0synthesized: {provider:LocalNested,version:0.0.0}
    "#]],
    );
}

#[test]
fn imports_bring_whole_files_and_order_functions_by_their_own_names() {
    check(
        "import { area } from 'shapes.bicep'
//- shapes.bicep
import * as math from 'math.bicep'
@export()
@metadata({ unit: 'm' })
func area(side int) int => math.square(side)
//- math.bicep
@export()
func square(n int) int => n * n
@export()
var zero = 0",
        expect![[r#"
            languageVersion: 2.0
            functions: {namespace:__bicep,members:{area:{parameters:[{type:int,name:side}],output:{type:int,value:[_1.square(parameters('side'))]},metadata:{__bicep_imported_from!:{sourceTemplate:shapes.bicep}}}}}
            functions: {namespace:_1,members:{square:{parameters:[{type:int,name:n}],output:{type:int,value:[mul(parameters('n'), parameters('n'))]},metadata:{__bicep_imported_from!:{sourceTemplate:math.bicep}}}}}
            variables._1.zero: 0
        "#]],
    );
}

#[test]
fn an_output_that_may_hold_a_secret_needs_symbols() {
    check(
        "output site resourceOutput<'Microsoft.Web/sites@2024-04-01'>.properties = any({})",
        expect![[r#"
            languageVersion: 2.0
            outputs.site: {type:object,metadata:{__bicep_resource_derived_type!:{source:Microsoft.Web/sites@2024-04-01#properties/properties,output:true}},value:{}}
        "#]],
    );
}

#[test]
fn the_first_line_of_a_description_keeps_its_indentation() {
    check(
        "@description('''\n  One.\n  Two.\n  ''')\nparam it int",
        expect![[r#"
            parameters.it: {type:int,metadata:{description:  One.\nTwo.\n}}
        "#]],
    );
}

#[test]
fn a_parameter_file_configures_extensions() {
    check_with(
        "moduleExtensionConfigs",
        "//- main.bicepparam
using 'main.bicep'
var team = 'Jobs'
extensionConfig cluster with { namespace: toLower(team), kubeConfig: az.getSecret('s', 'g', 'keys', 'admin') }
//- main.bicep
extension kubernetes as cluster",
        expect![[r#"
            extensionConfigs.cluster: {namespace:{value:jobs},kubeConfig:{keyVaultReference:{keyVault:{id:/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/keys},secretName:admin}}}
        "#]],
    );
}

#[test]
fn an_item_of_a_loop_is_awaited_once_for_each_written_index() {
    let text = built(&Fixture::new(
        "resource queues 'A.B/queues@2020-01-01' = [for i in range(0, 2): { name: 'q${i}' }]
resource rules 'A.B/queues/rules@2020-01-01' existing = [for i in range(0, 2): { parent: queues[i], name: 'all' }]
resource direct 'A.B/c@2020-01-01' = { name: 'direct', properties: { a: queues[0].id, b: queues[0].name } }
resource through 'A.B/c@2020-01-01' = { name: 'through', properties: { a: rules[0].id, b: rules[0].name } }",
    ));
    let counts: Vec<usize> = text
        .lines()
        .filter_map(|line| {
            Some(
                line.split_once("dependsOn")?
                    .1
                    .matches("resourceId")
                    .count(),
            )
        })
        .collect();
    assert_eq!(counts, [2, 1]);
}
