//! Resource types, paths and registry references.

use expect_test::expect;

use super::*;

#[test]
fn resource_types_are_searched_and_capped() {
    let first = |fixture| {
        labels(fixture)
            .split(' ')
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    assert_eq!(
        first("resource a stor$0"),
        "Microsoft.Storage/storageAccounts"
    );
    assert_eq!(
        first("resource a 'network/subnets$0'"),
        "Microsoft.Network/virtualNetworks/subnets"
    );
    assert_eq!(
        first("param a resourceInput<'keyvault$0'>"),
        "Microsoft.KeyVault/vaults"
    );
    let fixture = Fixture::new("resource a '$0'");
    let completions = at(&fixture, fixture.cursor(), None);
    assert!(completions.is_incomplete && completions.items.len() == 50);
    let fixture = Fixture::new("resource a 'sql data$0'");
    let items = at(&fixture, fixture.cursor(), None).items;
    assert_eq!(items[0].label, "Microsoft.Sql/servers/databases");
    assert!(
        items
            .iter()
            .all(|it| it.filter.as_ref().unwrap().starts_with("'sql data"))
    );
}

#[test]
fn an_id_takes_a_type_without_a_version() {
    let expected = expect!["var a = resourceId('group', 'Microsoft.KeyVault/vaults', 'v')"];
    check_applied(
        "var a = resourceId('group', 'keyv$0', 'v')",
        "Microsoft.KeyVault/vaults",
        expected,
    );
    assert_eq!(
        labels("var a = resourceId('Microsoft.KeyVault/vaults', '$0')"),
        ""
    );
}

#[test]
fn a_child_type_takes_the_version_of_its_parent() {
    let nested = format!("{VAULT} = {{\n  resource a 'se$0'\n}}");
    check_applied(&nested, "secrets", expect!["  resource a 'secrets'"]);
    check(
        &nested,
        expect!["secrets networkSecurityPerimeterConfigurations"],
    );
    let apart = format!("{VAULT} existing = {{}}\nresource a 'sec$0' = {{ parent: vault }}");
    check_applied(
        &apart,
        "Microsoft.KeyVault/vaults/secrets",
        expect!["resource a 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = { parent: vault }"],
    );
}

#[test]
fn versions_come_newest_first() {
    for fixture in [
        "resource a 'Microsoft.KeyVault/vaults@$0'".into(),
        format!("{VAULT} = {{\n  resource a 'secrets@20$0\n}}"),
    ] {
        let labels = labels(&fixture);
        let dates: Vec<&str> = labels.split(' ').map(|version| &version[..10]).collect();
        assert!(
            dates.len() > 5 && dates.iter().rev().is_sorted(),
            "{labels}"
        );
    }
    check_applied(
        "resource a 'Microsoft.KeyVault/vaults@2$0019-09-01' = {}",
        "2023-07-01",
        expect!["resource a 'Microsoft.KeyVault/vaults@2023-07-01' = {}"],
    );
}

const FILES: &str = "\n//- a.bicep\n//- b.json\n//- it's.bicep\n//- c.bicepparam\n//- bicepconfig.json\n{}\n//- .git/x\n//- d/e.txt\n//- d/f.bicep\n";

#[test]
fn paths_of_the_right_kind() {
    check(
        &format!("module m '$0'{FILES}"),
        expect!["a.bicep b.json it's.bicep d/ ../"],
    );
    check(
        &format!("import * as a from './d/$0'{FILES}"),
        expect!["f.bicep ../"],
    );
    check(
        &format!("var a = loadTextContent('d/$0'){FILES}"),
        expect!["e.txt f.bicep ../"],
    );
    check(
        &format!("//- main.bicepparam\nextends $0{FILES}"),
        expect!["c.bicepparam d/ ../"],
    );
    check_applied(
        &format!("module m i$0 = {{}}{FILES}"),
        "it's.bicep",
        expect![[r#"module m 'it\'s.bicep' = {}"#]],
    );
}

const INDEX: &str = r#"
//- ~/.tricep/public-modules.json
[{"moduleName": "avm/res/vault", "tags": ["0.9.0", "0.10.0"], "properties": {"0.10.0": {"description": "<b>Vault"}}},
 {"moduleName": "avm/res/site", "tags": ["1.0.0"]}]
//- ~/.bicep/br/own.example/team$app/v1$/main.json
//- bicepconfig.json
{"moduleAliases": {"br": {"own": {"registry": "own.example", "modulePath": "team"}}}}
"#;

#[test]
fn public_and_cached_modules() {
    let module = |path| format!("module m '{path}$0' = {{}}{INDEX}");
    expect!["br/own: br/public:"].assert_eq(&labels_where(&module("br/"), |_| true));
    check(&module("br:"), expect!["mcr.microsoft.com own.example"]);
    check(&module("br/public:"), expect!["avm/res/site avm/res/vault"]);
    check(&module("br/public:avm/res/vault:"), expect!["0.10.0 0.9.0"]);
    check(&module("br/own:"), expect!["app"]);
    check(&module("br:own.example/team/app:"), expect!["v1"]);
    check_applied(
        &module("br/public:vau"),
        "avm/res/vault",
        expect!["module m 'br/public:avm/res/vault:0.10.0' = {}"],
    );
    assert_eq!(
        documentation(&module("br/public:"), "avm/res/vault"),
        r"\<b>Vault"
    );
}
