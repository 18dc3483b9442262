//! `tricep upgrade`, and its actions and its hint in the editor.

use expect_test::expect;
use serde_json::{Value, json};
use tricep_tests::{Project, usual_capabilities};

use super::mock::{Artifact, Response, Server, TEMPLATE_LAYER};
use super::{assert_ends, online, run};
use crate::project;

const FIRST: &str = "param name string
param vaultSku string = 'standard'
param enableTelemetry bool = true
param retention int = 7
param tier 'a' | 'b' = 'a'
@secure()
param key string = ''
param network { ipRules: string[]?, subnetResourceId: string? }?
resource it 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name, location: 'westus', tags: { days: '${retention}' }
}
output resourceId string = it.id";

/// `1.1.0` only changes defaults, `1.2.0` renames the resource, and `2.0.0` breaks its callers.
fn source(tag: &str) -> String {
    let compatible = FIRST.replace("= 7", "= 90").replace("= ''", "= 'hunter2'");
    match tag {
        "1.0.0" => FIRST.to_owned(),
        "1.1.0" => compatible,
        "1.2.0" => compatible.replace("name: name", "name: 'id-${name}'"),
        _ => compatible
            .replace("vaultSku", "sku")
            .replace(
                "param enableTelemetry bool = true",
                "param owner string\nparam enableLogs bool = true",
            )
            .replace("subnetResourceId", "subnetId")
            .replace("'a' | 'b'", "'a' | 'c'")
            .replace("output resourceId", "output id"),
    }
}

/// It lists its tags on two pages.
fn registry() -> Server {
    let built = ["1.0.0", "1.1.0", "1.2.0", "2.0.0"].map(|tag| {
        let template = project(&source(tag))
            .run(&["build", "main.bicep", "--stdout"])
            .stdout;
        (tag, Artifact::new(TEMPLATE_LAYER, template.into()))
    });
    Server::start(move |request| {
        let (path, last) = request.path.rsplit_once('/').unwrap();
        let artifact = built
            .iter()
            .find(|(tag, it)| *tag == last || it.manifest["layers"][0]["digest"] == last);
        match (path, artifact) {
            ("/v2", _) => Response::ok("{}"),
            ("/v2/net/tags", _) if last.contains("last=") => {
                Response::ok(json!({"tags": ["2.0.0", "3.0.0-beta", "latest", "v9"]}).to_string())
            }
            ("/v2/net/tags", _) => {
                Response::ok(json!({"tags": ["1.0.0", "1.1.0", "1.2.0"]}).to_string())
                    .with("Link", "</v2/net/tags/list?last=1.2.0>; rel=\"next\"")
            }
            ("/v2/net/manifests", Some((_, artifact))) => {
                Response::ok(artifact.manifest.to_string())
            }
            ("/v2/net/blobs", Some((_, artifact))) => Response::ok(artifact.layer.clone()),
            _ => Response::error(404, "MANIFEST_UNKNOWN"),
        }
    })
}

fn caller(host: &str) -> Project {
    project(&format!(
        "param name string
module vault 'br:{host}/net:$01.0.0' = {{
  name: 'vault'
  params: {{ name: name, vaultSku: 'premium', tier: 'b', network: {{ subnetResourceId: 'x' }} }}
}}
//- prod.bicepparam
using 'main.bicep'
param name = 'shop'
"
    ))
}

#[test]
fn a_breaking_upgrade_is_explained_and_held_back() {
    let server = registry();
    let (host, project) = (&server.host, caller(&server.host));
    let before = project.read("main.bicep");
    let output = run(&project, host, &["upgrade"]);
    assert_ends(&output, 1, "1 held back");
    expect![[r#"
        main.bicep:2: vault br:HOST/net: 1.0.0 => 2.0.0 is held back, because it brings new problems
          Removed, and set here:
            `vaultSku`, perhaps now `sku`
            `network.subnetResourceId`, perhaps now `network.subnetId`
          Removed, and not set here:
            `enableTelemetry`
          Newly required:
            `owner`: string
          Changed defaults that apply here:
            `retention`: 7 => 90
            `key`: '' => <secret>
          Changed types:
            `tier` no longer lists `'b'`
          Removed outputs:
            `resourceId`
          New and optional: `network.subnetId`, `sku` and `enableLogs`
          New problems:
            line 4: This object lacks `owner`, which `params` requires. (BCP035)
            line 4: `params` has no property `vaultSku`. You can still set `sku`, `owner`, `enableLogs`, `retention` and `key`. (BCP037)
            line 4: `tier` must be one of `'a'` and `'c'`, but this is `'b'`. Did you mean `'a'`? (BCP088)
            line 4: The expected type has no property `subnetResourceId`. You can still set `ipRules` and `subnetId`. (BCP037)
          The plans of prod.bicepparam cannot be compared, because it has errors with the new version.

    "#]].assert_eq(&output.stdout.replace(host, "HOST"));
    assert_eq!(project.read("main.bicep"), before);
    assert_eq!(run(&project, host, &["upgrade", "--force"]).status, 0);
    assert_eq!(
        project.read("main.bicep"),
        before.replace("net:1.0.0", "net:2.0.0")
    );
}

#[test]
fn a_compatible_upgrade_shows_the_plans_and_changes_only_the_tag() {
    let server = registry();
    let (host, project) = (&server.host, caller(&server.host));
    let before = format!(
        "\u{feff}{}",
        project.read("main.bicep").replace('\n', "\r\n")
    );
    project.write("main.bicep", &before);
    let upgrade = |flags: &[&str]| {
        run(
            &project,
            host,
            &[&["upgrade", "main.bicep", "--only", "vault"], flags].concat(),
        )
    };
    let preview = upgrade(&["--to", "1.1.0", "--dry-run"]);
    expect![[r#"
        main.bicep:2: vault br:HOST/net: 1.0.0 => 1.1.0
          Changed defaults that apply here:
            `retention`: 7 => 90
            `key`: '' => <secret>
          The plan of prod.bicepparam:
            ~ Microsoft.ManagedIdentity/userAssignedIdentities 'shop'  (vault > it)
                ~ tags.days: '7' => '90'

    "#]]
    .assert_eq(&preview.stdout.replace(host, "HOST"));
    let replacing = upgrade(&["--to", "1.2.0"]);
    assert!(
        replacing.status == 1 && replacing.stdout.contains("would replace a resource"),
        "{replacing:?}"
    );
    assert_ends(
        &upgrade(&["--to", "7.0.0", "--force"]),
        2,
        "no such path or version",
    );
    assert_ends(&upgrade(&["--to", "1' = {}"]), 2, "--to takes");
    assert_ends(&upgrade(&["--only", "vaullt"]), 2, "matches `vaullt`");
    assert_eq!(project.read("main.bicep"), before);
    assert_eq!(upgrade(&["--to", "1.1.0"]).stdout, preview.stdout);
    assert_eq!(
        project.read("main.bicep"),
        before.replace("net:1.0.0", "net:1.1.0")
    );
}

#[test]
fn a_registry_that_is_not_trusted_is_not_asked() {
    let server = Server::registry();
    assert_ends(
        &run(&caller(&server.host), "", &["upgrade"]),
        2,
        "cannot list its versions",
    );
    assert_eq!(server.requests("").len(), 0);
}

#[test]
fn an_api_version_moves_as_far_as_it_checks() {
    let account = |version: &str| {
        format!(
            "resource a 'Microsoft.Storage/storageAccounts@{version}' = {{\n  name: 'abc'\n  location: 'westus'\n  \
             properties: {{ accountType: 'Standard_LRS' }}\n}}\n"
        )
    };
    let project = project(&account("2015-05-01-preview"));
    assert_eq!(project.run(&["upgrade", "--modules"]).stdout, "");
    assert_eq!(project.run(&["upgrade"]).status, 0);
    assert_eq!(project.read("main.bicep"), account("2015-06-15"));
    let held = project.run(&["upgrade", "--only", "storageAccounts", "--to", "2016-01-01"]);
    expect![[r#"
        main.bicep:1: a Microsoft.Storage/storageAccounts: 2015-06-15 => 2016-01-01 is held back, because it brings new problems
          Removed, and set here:
            `properties.accountType`
          Newly required:
            `sku`: object
            `kind`: 'Storage' | 'BlobStorage'
          New and optional: `properties.customDomain`, `properties.encryption` and `properties.accessTier`
          New problems:
            line 1: This object lacks `sku` and `kind`, which `Microsoft.Storage/storageAccounts` requires. (BCP035)
            line 4: `StorageAccountPropertiesCreateParametersOrStorageAccountProperties` has no property `accountType`. You can still set `customDomain`, `encryption` and `accessTier`. (BCP037)
          The plan of main.bicep:
            ~ Microsoft.Storage/storageAccounts 'abc'  (a)
                ~ apiVersion: '2015-06-15' => '2016-01-01'

    "#]].assert_eq(&held.stdout);
    assert_eq!(
        (held.status, project.read("main.bicep")),
        (1, account("2015-06-15"))
    );
}

#[test]
fn the_editor_hints_upgrades_and_shows_the_report() {
    let server = registry();
    let (host, project) = (&server.host, caller(&server.host));
    // The editor knows the versions of a private module from the cache. The old one must be downloaded again.
    run(&project, host, &["upgrade", "--dry-run"]);
    let mut capabilities = usual_capabilities();
    capabilities["window"] = json!({"showDocument": {"support": true}});
    let params = json!({"capabilities": capabilities, "initializationOptions": {"trustedRegistries": [host]}});
    let mut editor = project.editor_from(&mut online(&project, ""), params);
    editor.open("main.bicep");
    let diagnostics = editor.diagnostics("main.bicep");
    let hint = diagnostics
        .iter()
        .find(|it| it["code"] == "use-recent-module-versions")
        .unwrap();
    assert!(hint["severity"] == 4 && hint["message"].as_str().unwrap().contains("2.0.0"));

    let actions = editor.ask(
        "codeAction",
        json!({"range": hint["range"], "context": {"diagnostics": []}}),
    );
    let is_upgrade = |action: &&Value| action["title"] == "Upgrade to 2.0.0, and show what changes";
    let action = actions.as_array().unwrap().iter().find(is_upgrade).unwrap();
    editor.apply_workspace_edit(&action["edit"]);
    assert!(editor.text("main.bicep").contains("/net:2.0.0'"));
    let entry = format!("~/.bicep/br/{}/net/1.0.0$", host.replace(':', "$"));
    std::fs::remove_dir_all(project.path(&entry)).unwrap();
    editor.report_changed(&[&format!("{entry}/main.json")]);
    editor.request("workspace/executeCommand", action["command"].clone());
    assert_eq!(
        editor.expect("window/showDocument")["uri"],
        project.uri("~/.tricep/upgrade.txt")
    );
    let report = project.read("~/.tricep/upgrade.txt");
    assert!(
        report.contains("`vaultSku`, perhaps now `sku`") && report.contains("prod.bicepparam"),
        "{report}"
    );
}

#[test]
fn a_public_module_is_compared_with_the_index() {
    let project = project(
        r#"module a 'br/public:store:0.9.0' = {}
module b 'br/public:store:0.10.0' = {}
//- ~/.tricep/public-modules.json
[{"moduleName": "store", "tags": ["0.9.0", "0.10.0"]}]"#,
    );
    let found = project
        .run(&["check", "--diagnostics-format", "concise"])
        .stdout;
    let hints: Vec<&str> = found
        .lines()
        .filter(|line| line.contains("hint["))
        .collect();
    assert!(
        matches!(hints[..], [only] if only.starts_with("main.bicep:1:") && only.contains("0.10.0")),
        "{found}"
    );
}

#[test]
fn a_vault_that_relies_on_access_policies_by_default_is_held_back() {
    let vault = "resource a 'Microsoft.KeyVault/vaults@2023-07-01' = {
  name: 'abc'
  location: 'westus'
  properties: { tenantId: tenant().tenantId, sku: { family: 'A', name: 'standard' }, accessPolicies: [] }
}";
    let held = project(vault).run(&["upgrade"]);
    let names_it = held
        .stdout
        .contains("enableRbacAuthorization`: false => true");
    assert!(held.status == 1 && names_it, "{held:?}");
    let stated = vault.replace("[]", "[], enableRbacAuthorization: false");
    assert_eq!(project(&stated).run(&["upgrade"]).status, 0);
}

#[test]
fn without_the_index_a_public_module_is_compared_with_the_cache() {
    let mut fixture = "module a 'br/public:store:0.9.0' = {}\n".to_owned();
    for tag in ["0.9.0", "0.10.0"] {
        let folder = format!("~/.bicep/br/mcr.microsoft.com/bicep$store/{tag}$");
        let schema =
            "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#";
        let template = json!({"$schema": schema, "contentVersion": "1.0.0.0", "resources": []});
        fixture += &format!("//- {folder}/main.json\n{template}\n");
        fixture += &format!("//- {folder}/manifest\n{{}}\n//- {folder}/metadata\n{{}}\n");
    }
    let output = project(&fixture).run(&["upgrade", "--no-restore"]);
    assert!(output.stdout.contains("0.9.0 => 0.10.0"), "{output:?}");
    assert!(output.stderr.contains("No registry was asked"));
}
