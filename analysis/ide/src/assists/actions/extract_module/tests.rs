use crate::assists::tests::{check, check_absent, check_applies, check_refused};

const TITLE: &str = "Extract into a module";
const VAULT: &str =
    "resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {\n  name: 'v'\n}\n";

fn identity(symbol: &str, more: &str) -> String {
    let ty = "'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31'";
    format!("resource {symbol} {ty} = {{\n  name: '{symbol}'\n  location: 'x'\n{more}}}\n")
}

#[test]
fn a_parent_is_declared_again_and_a_secret_stays_secure() {
    let secret = "resource key 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {\n  parent: vault\n  name: 'k'\n  \
                      properties: { value: text }\n}\n";
    let start = format!("@secure()\nparam password string\nvar text = 'p=${{password}}'\n{VAULT}");
    let call = "module keyModule 'key.bicep' = {\n  name: 'keyModule-${uniqueString(deployment().name)}'\n  params: {\n    vaultName: vault.name\n    text: text\n  }\n}\n";
    let module = format!(
        "param vaultName string\n@secure()\nparam text string\n\n{}\n{secret}",
        VAULT.replace("'v'", "vaultName")
    );
    check(
        TITLE,
        &format!("{start}$0{secret}"),
        &format!("{start}{call}//- key.bicep\n{module}"),
    );
}

#[test]
fn the_ancestors_of_a_parent_come_along() {
    let ancestors = |[account, service, share]: [&str; 3]| {
        format!(
            "resource account 'Microsoft.Storage/storageAccounts@2023-05-01' existing = {{\n  name: {account}\n  \
                 resource files 'fileServices' existing = {{\n    name: {service}\n  }}\n}}\n\n\
                 resource share 'Microsoft.Storage/storageAccounts/fileServices/shares@2023-05-01' existing = {{\n  \
                 parent: account::files\n  name: {share}\n}}\n\n"
        )
    };
    let start = ancestors(["'logs'", "'default'", "'daily'"]);
    let lock = "resource lock 'Microsoft.Authorization/locks@2020-05-01' = {\n  scope: share\n  name: 'keep'\n  \
                    properties: { level: 'ReadOnly' }\n}\n";
    let call = "module lockModule 'lock.bicep' = {\n  name: 'lockModule-${uniqueString(deployment().name)}'\n  params: {\n    accountName: account.name\n    \
                    filesName: account::files.name\n    shareName: share.name\n  }\n}\n";
    let params = "param accountName string\nparam filesName string\nparam shareName string\n\n";
    let module = [
        params,
        &ancestors(["accountName", "filesName", "shareName"]),
        lock,
    ]
    .concat();
    check(
        TITLE,
        &format!("{start}$0{lock}"),
        &format!("{start}{call}//- lock.bicep\n{module}"),
    );
}

#[test]
fn the_order_of_deployment_is_kept() {
    let [first, second, third] = [
        identity("a", ""),
        identity("b", "  dependsOn: [a]\n"),
        identity("c", "  dependsOn: [b]\n"),
    ];
    let call = "module bModule 'b.bicep' = {\n  dependsOn: [\n    a\n  ]\n}\n";
    let after = format!(
        "{first}{call}{}//- b.bicep\n{}",
        third.replace("[b]", "[bModule]"),
        identity("b", "")
    );
    check(TITLE, &format!("{first}$0{second}$0{third}"), &after);
}

#[test]
fn what_a_module_would_change_is_not_moved() {
    check_refused(
        TITLE,
        &format!("$0{}", identity("a", "  tags: { by: deployment().name }\n")),
    );
    check_absent(
        TITLE,
        &format!("$0{VAULT}$0output key object = vault.listKeys()"),
    );
    check_absent(TITLE, &format!("$0var v = 1\n{}$0", identity("a", "")));
    let (around, inside) = (
        identity("a", "") + &identity("c", "  dependsOn: [b]\n"),
        identity("b", "  dependsOn: [a]\n"),
    );
    check_refused(TITLE, &format!("$0{around}$0{inside}"));
}

#[test]
fn a_read_keeps_its_guard_and_its_name() {
    let start = format!("param wanted bool\n$0{}", identity("a", ""));
    check_absent(
        TITLE,
        &format!("{start}output b string = wanted ? a.properties.clientId : ''"),
    );
    check_absent(
        TITLE,
        &format!("{start}output b string = nameof(a.location)"),
    );
    let reader = identity("a", "  tags: { uri: vault.?properties.vaultUri ?? '' }\n");
    check_absent(TITLE, &format!("@nullIfNotFound()\n{VAULT}$0{reader}"));
}

const SITE: &str =
    "resource site 'Microsoft.Web/sites@2023-12-01' = {\n  name: 'site'\n  location: 'x'\n}\n";

fn vault_secret(value: &str) -> String {
    format!(
        "resource saved 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {{\n  name: 'v/s'\n  \
         properties: {{ contentType: {value}, value: {value} }}\n}}\n"
    )
}

#[test]
fn a_value_for_a_secure_place_crosses_the_border_securely() {
    let read = "site.properties.customDomainVerificationId";
    let saved = vault_secret(read);
    let after = check_applies(TITLE, &format!("{SITE}$0{saved}"));
    assert!(after.contains("@secure()\nparam site"), "{after}");
    let after = check_applies(TITLE, &format!("$0{SITE}{saved}"));
    assert!(after.contains("@secure()\noutput site"), "{after}");
}

#[test]
fn a_property_that_was_set_to_a_secret_leaves_as_a_secure_output() {
    let moved = identity("a", "  tags: { code: 'x${code}', team: 'web' }\n");
    let start = format!("@secure()\nparam code string\n$0{moved}");
    for (read, is_secure) in [("tags.code", true), ("tags", true), ("tags.team", false)] {
        let after = check_applies(
            TITLE,
            &format!("{start}output copy string = string(a.{read})"),
        );
        assert_eq!(after.contains("@secure()\noutput"), is_secure, "{after}");
    }
}

#[test]
fn a_read_by_id_is_not_parted_from_its_target() {
    let reader = |read: &str| vault_secret(&format!("{read}.defaultHostName"));
    let computed = "resourceId('Microsoft.Web/sites', 'site')";
    for read in [
        "reference(site.id)".to_owned(),
        "reference('site')".to_owned(),
        format!("reference({computed}, '2023-12-01')"),
        format!("listKeys({computed}, '2023-12-01')"),
    ] {
        let reader = reader(&read);
        check_refused(TITLE, &format!("{SITE}$0{reader}"));
        check_refused(TITLE, &format!("$0{SITE}{reader}"));
    }
    let versioned = reader("reference(site.id, '2023-12-01')");
    check_applies(TITLE, &format!("{SITE}$0{versioned}"));
    check_applies(
        TITLE,
        &format!("$0{SITE}{}$0", reader("reference(site.id)")),
    );
}

#[test]
fn a_deployment_keeps_its_name() {
    check_refused(TITLE, "$0module app 'app.bicep' = {}$0\n//- app.bicep\n");
    check_applies(
        TITLE,
        "$0module app 'app.bicep' = { name: 'app' }$0\n//- app.bicep\n",
    );
    let user = identity("a", "  tags: { run: label() }\n");
    let file = |value: &str| {
        format!(
            "import {{ label }} from 'lib.bicep'\n$0{user}//- lib.bicep\n\
             func run() string => {value}\n@export()\nfunc label() string => run()"
        )
    };
    check_refused(TITLE, &file("deployment().name"));
    check_applies(TITLE, &file("'fixed'"));
}

#[test]
fn an_id_that_may_fail_stays_under_its_guard() {
    let vault = VAULT.replace("'v'", "split(id, '/')[8]");
    let reader = identity("a", "  tags: { vault: empty(id) ? '' : vault.id }\n");
    check_absent(TITLE, &format!("param id string\n{vault}$0{reader}"));
}

#[test]
fn a_parameter_with_a_secret_anywhere_stays_secure() {
    let login = "type login = {\n  @secure()\n  key: string\n  user: string\n}\n";
    let file = |param: &str, read: &str| {
        let resource = identity("a", &format!("  tags: {{ by: {read} }}\n"));
        format!("{login}{param}\n$0{resource}")
    };
    for (param, read) in [
        ("param p login", "p.key"),
        ("param p login", "p.user"),
        ("param q login\nvar p = { inner: q }", "p.inner.user"),
        ("@secure()\n@allowed(['a', 'b'])\nparam p string", "p"),
    ] {
        let after = check_applies(TITLE, &file(param, read));
        assert!(after.contains("a.bicep\n@secure()\nparam p "), "{after}");
    }
    check_absent(TITLE, &file("param p login[]", "p[0].user"));
}

#[test]
fn lists_on_one_line_stay_well_formed_and_suppressions_come_along() {
    let [a, b] = ["a", "b"].map(|it| identity(it, ""));
    let c = identity("c", "  dependsOn: [d, a, b]\n");
    let d = identity("d", "");
    let moved = check_applies(
        TITLE,
        &format!("#disable-diagnostics BCP081\n{d}$0{a}{b}$0{c}"),
    );
    assert!(moved.contains("[d, aModule]"), "{moved}");
    assert!(
        moved.contains("a.bicep\n#disable-diagnostics BCP081\n"),
        "{moved}"
    );
    let moved = check_applies(TITLE, &format!("{a}{b}$0{d}{c}$0"));
    assert!(moved.contains("dependsOn: [d]"), "{moved}");
}
