//! A secret is planted by each route, and each output is searched for it. Every one starts with `hush`.

use tricep_analysis::testing::Fixture;
use tricep_tests::invariants::assert_plan_keeps_secrets;
use tricep_tests::{Output, Project};

use super::{TEST_FEATURES, command, with_input};
use crate::project;

const TEMPLATES: &str = "
@secure()
param password string
@secure()
param fallback string = 'hush-default'
@secure()
param bundle object = { key: 'hush-object' }
param login { user: string, @secure()
  key: string } = { user: 'admin', key: 'hush-property' }
param isShared bool = empty(resourceGroup().tags)
param breaks bool = false
var written = 'hush-variable'
var loaded = loadTextContent('key.txt')
resource server 'Microsoft.Sql/servers@2021-11-01' = {
  name: 'sql-${toLower(password)}'
  location: 'uksouth'
  tags: { '${password}': fallback, upper: toUpper(password), encoded: base64(password), key: login.key }
  properties: isShared ? { administratorLoginPassword: 'hush-branch' } : { administratorLoginPassword: written }
}
var logins = { shared: { administratorLoginPassword: 'hush-table' } }
resource replica 'Microsoft.Sql/servers@2021-11-01' = {
  name: 'replica'
  location: 'uksouth'
  properties: logins[resourceGroup().tags.kind]
}
resource entry 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {
  name: 'vault/entry'
  properties: { value: loaded }
}
resource provider 'Microsoft.ApiManagement/service/identityProviders@2022-08-01' = {
  name: 'api/aad'
  properties: { clientId: 'id', clientSecret: 'hush-in-place' }
}
module inner 'inner.bicep' = { name: 'inner', params: { short: password, literal: 'hush-argument', breaks: breaks } }
#disable-diagnostics outputs-should-not-contain-secrets
output all array = [password, bundle, login, split(password, '-'), inner.outputs.echo]
output number int = breaks ? int(password) : 0
output stopped string = breaks ? fail('no ${password}') : ''
output missing string = breaks ? { a: 'b' }[password] : ''
assert matches = password == 'hush-expected'
assert user = login.user == 'root'
//- inner.bicep
@secure()
@minLength(40)
param short string
@secure()
param literal string
param breaks bool
resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'identity'
  location: 'uksouth'
  tags: { literal: literal, broken: breaks ? substring(literal, 99) : '' }
}
@secure()
output echo string = '${literal}hush-output'
//- key.txt
hush-loaded
//- literal.bicepparam
using 'main.bicep'
param password = 'hush-literal'
param login = { user: 'admin', key: 'hush-nested' }
param breaks = true
//- long.bicepparam
using 'main.bicep'
param password = 'hush-that-is-long-enough-for-the-inner-module'
//- variable.bicepparam
using 'main.bicep'
var chosen = 'hush-chosen'
param password = '${chosen}-hush'
//- environment.bicepparam
using 'main.bicep'
param password = readEnvironmentVariable('TRICEP_PASSWORD')
param fallback = readEnvironmentVariable('TRICEP_UNSET', 'hush-unset')
//- unset.bicepparam
using 'main.bicep'
param password = readEnvironmentVariable('TRICEP_UNSET', 'hush-unset')
//- loaded.bicepparam
using 'main.bicep'
param password = loadTextContent('key.txt')
//- base.bicepparam
using none
param password = 'hush-base'
//- derived.bicepparam
using 'main.bicep'
extends 'base.bicepparam'
//- mistyped.bicepparam
using 'main.bicep'
param password = ['hush-mistyped']
param pasword = 'hush-misspelt'
//- values.json
{ \"parameters\": { \"password\": { \"value\": \"hush-json\" }, \"breaks\": { \"value\": true } } }
//- broken.json
{ \"parameters\": { \"password\": { \"value\": hush-broken } } }
//- tests.bicep
test wrong 'main.bicep' = { params: { password: 'hush-test', isShared: true } }
test failing 'main.bicep' = { params: { password: 'hush-test', breaks: true } }
test mistyped 'main.bicep' = { params: { password: 'hush-test', breaks: 1 } }
";

fn planted() -> Project {
    project(&format!("{TEMPLATES}//- bicepconfig.json\n{TEST_FEATURES}"))
}

/// Both streams, once they are known to hold no secret.
fn searched(command: &mut std::process::Command) -> String {
    let output = Output::of(command.env("TRICEP_PASSWORD", "hush-environment"));
    let all = output.stdout + &output.stderr;
    // The second is how the first starts in Base64.
    for mark in ["hush", "ahvza"] {
        assert!(!all.to_lowercase().contains(mark), "{command:?}\n{all}");
    }
    all
}

#[test]
fn plan_shows_no_secret() {
    let project = planted();
    assert_eq!(project.run(&["build", "main.bicep"]).status, 0);
    for input in [
        ".",
        "main.bicep",
        "main.bicep -p password=hush-pair breaks=true bundle={\"a\":\"hush-bundle\"}",
        "main.bicep -p {\"password\":{\"value\":\"hush-inline\"}}",
        "main.bicep -p values.json",
        "main.json -p values.json",
        "loaded.bicepparam -p password=hush-override",
    ] {
        for flags in ["--bodies", "--format json", "--diagnostics-format sarif"] {
            let all = searched(&mut command(&project, &format!("plan {input} {flags}")));
            assert!(all.contains("Microsoft.Sql/servers"), "{input}: {all}");
            assert!(
                all.contains("<secret>") || all.contains("secret()"),
                "{all}"
            );
        }
    }
}

/// Every secret differs from the committed one.
fn planted_and_edited() -> Project {
    let project = planted();
    assert_eq!(project.run(&["snapshot", "long.bicepparam"]).status, 0);
    project.commit();
    for entry in std::fs::read_dir(&project.root).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if !name.starts_with('.') && !name.contains("snapshot") {
            project.write(&name, project.read(&name).replace("hush", "hush-new"));
        }
    }
    project
}

#[test]
fn no_report_shows_a_secret() {
    let project = planted_and_edited();
    for (line, proof) in [
        ("plan --since HEAD --bodies", "<another secret>"),
        ("plan --since HEAD --bodies --format json", "secret()"),
        (
            "plan --since HEAD --bodies --format markdown",
            "another secret",
        ),
        (
            "plan literal.bicepparam --against loaded.bicepparam",
            "<another secret>",
        ),
        (
            "snapshot long.bicepparam --mode validate",
            "tags.key: <secret> => <secret>",
        ),
        ("check --since HEAD", "secure-parameter-default"),
        (
            "check --diagnostics-format json",
            "secure-parameter-default",
        ),
        (
            "check --diagnostics-format sarif",
            "secure-parameter-default",
        ),
        (
            "check --diagnostics-format github",
            "secure-parameter-default",
        ),
        (
            "check --baseline baseline.json --update-baseline",
            "to the baseline",
        ),
        ("docs generate main.bicep --stdout", "fallback"),
        ("schema main.bicep", "fallback"),
        ("schema main.bicep --format json", "fallback"),
        ("graph main.bicep", "provider"),
        ("upgrade --dry-run main.bicep", "provider"),
    ] {
        let all = searched(&mut command(&project, line));
        assert!(all.contains(proof), "{line}: {all}");
    }
    assert!(!project.read("baseline.json").contains("hush"));
}

#[test]
fn a_snapshot_lists_a_resource_that_is_gone_without_its_secrets() {
    let project = planted_and_edited();
    let source = project.read("main.bicep");
    project.write(
        "main.bicep",
        source.replace("name: 'replica'", "name: 'copy'"),
    );
    let line = "snapshot long.bicepparam --mode validate";
    let all = searched(&mut command(&project, line));
    assert!(all.contains("- properties: <secret>"), "{all}");
}

#[test]
fn an_error_in_the_arguments_shows_no_secret() {
    let project = planted();
    for arguments in [
        "password=hush-stray",
        "-p password hush-apart",
        "-p pasword=hush-misspelt",
        "-p bundle=hush-mistyped",
        "-p {\"password\":\"hush-flat\"}",
        "-p broken.json",
        "-p aHVzaC1lbmNvZGVkLXNlY3JldA==",
        "aHVzaC1lbmNvZGVk+XNlY3JldA==",
    ] {
        for verb in ["plan", "console"] {
            let line = format!("{verb} main.bicep {arguments}");
            assert!(searched(&mut command(&project, &line)).starts_with("error: "));
        }
    }
}

#[test]
fn test_decides_an_assertion_about_a_secret_and_does_not_show_it() {
    let all = searched(&mut command(&planted(), "test tests.bicep"));
    assert!(all.contains("wrong Failed at 2 / 2 assertions!"), "{all}");
    assert!(all.contains("Skipped: 2"), "{all}");
}

#[test]
fn console_shows_no_secret() {
    let project = planted();
    let entries = "password\nfallback\nbundle\nlogin\nwritten\nloaded\nloadTextContent('key.txt')
var copy = toUpper(password)\ncopy\nserver.name\ninner.outputs.echo\nint(password)\nfail(password)
fail(written)\nwritten + 1\nloaded + 1\n{ a: 1 }[password]\nlogin.user";
    for file in ["main.bicep", "literal.bicepparam", "environment.bicepparam"] {
        let line = format!("console {file}");
        let all = searched(&mut with_input(&project, &line, entries));
        assert!(
            all.starts_with("<secret>\n") && all.ends_with("'admin'\n"),
            "{all}"
        );
    }
}

#[test]
fn the_fuzzer_plants_its_secret_in_each_secure_string() {
    let Fixture { db, file, .. } = Fixture::new(
        "@secure()
@maxLength(3)
param short string
@secure()
param password string
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: password, location: toUpper(short) }
output number int = int(password)
",
    );
    assert_eq!(assert_plan_keeps_secrets(&db, file), 2);
}

#[test]
fn a_secret_is_hidden_inside_an_expression_that_stays_unknown() {
    let project = project(
        "param isOn bool
param extra array
resource site 'Microsoft.Web/sites@2023-12-01' = {
  name: 'site'
  location: 'westeurope'
  tags: union({ DB_PASSWORD: 'hush-merged' }, isOn ? {} : { a: 'b' })
  properties: { siteConfig: {
    appSettings: concat([
      { name: 'DB_PASSWORD', value: 'hush-listed' }
      { name: 'API_KEY', value: isOn ? 'hush-chosen' : '' }
      { name: 'TOKEN', value: '${uniqueString(resourceGroup().id)}hush-joined' }
    ], extra)
    appCommandLine: isOn ? 'Server=x;Password=hush-connection' : ''
  } }
}
param dbPassword string = 'hush-key'
output keyed object = union({ '${dbPassword}': 1 }, isOn ? {} : { a: 1 })
output chosen object = isOn ? { password: 'hush-output' } : {}",
    );
    let all = searched(&mut command(&project, "plan main.bicep --format json"));
    assert!(
        all.contains("DB_PASSWORD") && all.contains("secret()"),
        "{all}"
    );
}

#[test]
fn a_finding_quotes_no_value_that_holds_a_secret() {
    let project = project(&format!(
        "@secure()
param password string
param values object
module inner 'inner.bicep' = {{ params: {{ url: values.a, long: values.b, text: values.c, dbPassword: values.d }} }}
//- inner.bicep
@maxLength(10)
param url string
@maxLength(10)
param long string
@maxLength(10)
param text string
@minLength(40)
param dbPassword string
//- main.bicepparam
using 'main.bicep'
var secret = 'hush-that-is-cut-short'
param password = secret
param values = {{ a: 'db://user:${{secret}}@host', b: '{}${{secret}}', c: 'Pwd=hush-connection', d: 'hush-named' }}",
        "x".repeat(110)
    ));
    for line in ["check", "plan main.bicepparam", "snapshot main.bicepparam"] {
        let all = searched(&mut command(&project, line));
        assert!(all.contains("db://user:<secret>@host"), "{line}: {all}");
    }
}

#[test]
fn an_excerpt_hides_a_secret_in_a_spread_and_in_a_loop() {
    let project = project(
        "@secure()
param bundle object
//- main.bicepparam
using 'main.bicep'
var list = ['hush-spread', missing]
var looped = [for i in range(0, 2): { a: 'hush-loop', b: missing }]
param bundle = { a: [...list], b: looped }",
    );
    assert!(searched(&mut command(&project, "check")).contains("'***'"));
}

#[test]
fn a_readme_hides_an_exported_secret() {
    let project = project(
        "@export()\nvar passed = 'hush-passed'
@export()\nvar adminPassword = 'hush-named'
@export()\nvar login = { user: 'a', password: 'hush-member' }
@export()\nvar plain = 'shown'
@secure()\noutput echo string = passed",
    );
    assert!(
        searched(&mut command(&project, "docs generate main.bicep --stdout")).contains("'shown'")
    );
}
