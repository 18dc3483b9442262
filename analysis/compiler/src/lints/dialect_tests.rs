//! What specifications cannot say of the dialect's rules: their fixes, and comparisons with a baseline.

use expect_test::{Expect, expect};

use crate::diagnostics::{Severity, diagnostics, rule_fixes, shown_findings, unused_suppressions};
use tricep_analysis::edit::apply;
use tricep_analysis::files::Content;
use tricep_analysis::testing::Fixture;

const ACCOUNT: &str = "resource account 'Microsoft.Storage/storageAccounts@2025-01-01' = { name: 'logs', location: 'x', kind: 'StorageV2', sku: { name: 'Standard_LRS' } }\n";

/// Shows what each fix makes of the lines that it changes. None may leave an error, or the finding.
fn check_fixes(mut fixture: Fixture, code: &str, expected: Expect) {
    let (db, file) = (&fixture.db, fixture.file);
    let before = file.text(db).to_owned();
    let finding = shown_findings(db, file)
        .find(|it| it.code == code)
        .expect("a finding");
    let results: Vec<String> = rule_fixes(db, finding)
        .iter()
        .map(|fix| apply(db, file, &fix.edits))
        .collect();
    let mut shown = String::new();
    for after in results {
        shown.extend(
            after
                .lines()
                .filter(|line| !before.lines().any(|it| it == *line))
                .map(|line| format!("{line}\n")),
        );
        fixture.edit("main.bicep", &after);
        let left = diagnostics(&fixture.db, file)
            .iter()
            .find(|it| it.code == code || it.severity == Severity::Error);
        assert_eq!(left, None, "{after}");
    }
    expected.assert_eq(&shown);
}

fn reading(decorator: &str, read: &str) -> Fixture {
    Fixture::new(&format!("{decorator}\n{ACCOUNT}var it = {read}\n"))
}

#[test]
fn fixes_of_reads() {
    let missing = |read: &str, expected| {
        check_fixes(reading("", read), "reference-property-missing", expected)
    };
    check_fixes(
        reading("", "reference((account.id)).accessTier"),
        "partial-reference",
        expect![[r#"
            var it = account.properties.accessTier
            var it = reference((account.id), account.apiVersion).accessTier
        "#]],
    );
    missing(
        "reference(account.id).sku",
        expect![[r#"
        var it = reference(account.id, account.apiVersion, 'Full').sku
    "#]],
    );
    missing(
        "reference(account.id, account.apiVersion, 'Full').?accessTier",
        expect![[r#"
        var it = reference(account.id, account.apiVersion, 'Full').properties.?accessTier
    "#]],
    );
    missing(
        "reference(account.id, '2025-01-01').properties.accessTier",
        expect![[r#"
        var it = reference(account.id, '2025-01-01').accessTier
    "#]],
    );
    missing(
        "reference(account.id, '2025-01-01')['acessTier']",
        expect![[r#"
        var it = reference(account.id, '2025-01-01')['accessTier']
    "#]],
    );
}

#[test]
fn fixes_of_errors() {
    check_fixes(
        reading(
            "@onlyIfNotExists(empty(deployment().name))",
            "reference('account').accessTier",
        ),
        "read-does-not-wait",
        expect![[r#"
        var it = account.properties.accessTier
    "#]],
    );
    check_fixes(
        reading("@onlyIfModified()\n@onlyIfNotExists()", "1"),
        "invalid-only-if-modified",
        expect![[""]],
    );
}

#[test]
fn a_secrets_version_is_added_to_any_form_of_the_decorator() {
    let zone = "resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global', tags: { a: a } }";
    let decorated = |options: &str, declaration: &str| {
        let parameter = "@secure()\nparam a string";
        Fixture::new(&format!(
            "{parameter}\nparam on bool\n@onlyIfModified({options})\n{declaration}\n//- zone.bicep\n{parameter}\n{zone}"
        ))
    };
    check_fixes(
        decorated("!on", zone),
        "always-modified",
        expect![[r#"
            @onlyIfModified({ when: !on, secretsVersion: 1 })
        "#]],
    );
    check_fixes(
        decorated(
            "{ types: ['Microsoft.Network/dnsZones'] }",
            "module zone 'zone.bicep' = { params: { a: a } }",
        ),
        "always-modified",
        expect![[r#"
            @onlyIfModified({ types: ['Microsoft.Network/dnsZones'], secretsVersion: 1 })
        "#]],
    );
}

#[test]
fn an_unused_code_goes_alone_or_with_its_line() {
    for (before, after) in [
        (
            "  #disable-next-line BCP081\r\noutput a int = 1",
            "output a int = 1",
        ),
        (
            "#disable-next-line BCP081 other // why\noutput a int = 1",
            "#disable-next-line other // why\noutput a int = 1",
        ),
        (
            "#disable-next-line other BCP081\noutput a int = 1",
            "#disable-next-line other\noutput a int = 1",
        ),
    ] {
        let Fixture { db, file, .. } = Fixture::new(before);
        assert_eq!(
            apply(&db, file, &unused_suppressions(&db, file)[0].removal.edits),
            after
        );
    }
}

const BASELINE: &str = "
param place string
param minimum string = 'TLS1_2'
param access object = { isPublic: false, unused: 1 }
param containers array = [{ name: 'in', level: 'None' }]
var settings = { tier: 'Hot', other: 1 }
var shares = [{ name: 'one', quota: 1 }]

@onlyIfNotExists()
resource account 'Microsoft.Storage/storageAccounts@2025-01-01' = {
  name: 'logs'
  location: place
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: { accessTier: settings.tier, isHnsEnabled: true }
}

@onlyIfNotExists()
resource container 'Microsoft.Storage/storageAccounts/blobServices/containers@2025-01-01' = [for one in containers: {
  name: 'logs/default/${one.name}'
  properties: { publicAccess: one.level, metadata: { minimum: minimum, open: string(access.isPublic) } }
}]

@onlyIfNotExists()
resource share 'Microsoft.Storage/storageAccounts/fileServices/shares@2025-01-01' = [for it in shares: {
  name: 'logs/default/${it.name}'
  properties: { shareQuota: it.quota }
}]
";

fn edited(edits: &[(&str, &str)]) -> Fixture {
    let replace = |text: String, (old, new): &(&str, &str)| {
        Some(text.replace(old, new))
            .filter(|it| *it != text)
            .expect(old)
    };
    let mut fixture = Fixture::new(&edits.iter().fold(BASELINE.to_owned(), replace));
    fixture
        .file
        .compare_with(&mut fixture.db, Some(Content::Text(BASELINE.into())));
    fixture
}

fn changes(edits: &[(&str, &str)]) -> Vec<String> {
    let Fixture { db, file, .. } = edited(edits);
    let found = diagnostics(&db, file)
        .iter()
        .filter(|it| it.code == "change-not-deployed");
    found
        .map(|it| {
            format!(
                "{}: {}",
                &file.text(&db)[it.range],
                it.message.split(',').next().unwrap()
            )
        })
        .collect()
}

#[test]
fn each_edited_property_is_marked() {
    assert_eq!(
        changes(&[("'Hot'", "'Cool'")]),
        ["accessTier: `properties.accessTier` was changed"]
    );
    assert_eq!(
        changes(&[(", isHnsEnabled: true", "")]),
        ["properties: `properties.isHnsEnabled` was removed"]
    );
    assert_eq!(
        changes(&[("  location: place\n", "")]),
        ["account: `location` was removed"]
    );
    assert_eq!(
        changes(&[("  kind:", "  tags: {}\n  kind:")]),
        ["tags: `tags` was added"]
    );
    assert_eq!(
        changes(&[("quota: 1", "quota: 2")]),
        ["shareQuota: `properties.shareQuota` was changed"]
    );
    assert_eq!(
        changes(&[("resource account", "resource renamed"), ("_LRS", "_GRS")]),
        ["name: `sku.name` was changed"]
    );
}

#[test]
fn a_changed_default_is_marked_where_it_is_used() {
    let marked = |key: &str, path: &str| {
        [format!(
            "{key}: `{path}` was changed through a parameter's default"
        )]
    };
    let minimum = marked("minimum", "properties.metadata.minimum");
    assert_eq!(changes(&[("TLS1_2", "TLS1_3")]), minimum);
    assert_eq!(
        changes(&[
            ("TLS1_2", "TLS1_3"),
            ("param minimum", "param least"),
            (": minimum", ": least")
        ]),
        minimum
    );
    assert_eq!(
        changes(&[("isPublic: false", "isPublic: true")]),
        marked("open", "properties.metadata.open")
    );
    assert_eq!(
        changes(&[("'None'", "'Blob'")]),
        marked("publicAccess", "properties.publicAccess")
    );
}

#[test]
fn another_parameter_is_an_edit_even_if_it_is_new() {
    assert_eq!(
        changes(&[("location: place", "location: minimum")]),
        ["location: `location` was changed"]
    );
    assert_eq!(
        changes(&[
            ("location: place", "location: region"),
            ("param place", "param region string\nparam place")
        ]),
        ["location: `location` was changed"]
    );
}

#[test]
fn what_is_no_edit_of_an_existing_resource_is_not() {
    for edits in [
        &[(
            "accessTier: settings.tier, isHnsEnabled: true",
            "\n// why\n'isHnsEnabled': (true)\naccessTier: 'Hot'\n",
        )][..],
        &[
            ("settings", "options"),
            ("other: 1", "other: 2"),
            ("for it", "for each"),
            ("it.", "each."),
        ],
        &[
            ("place", "region"),
            ("param minimum", "param least"),
            (": minimum", ": least"),
        ],
        &[
            ("unused: 1", "unused: 2"),
            ("place string", "place string = 'westeurope'"),
        ],
        &[("'None' }]", "'None' }, { name: 'out', level: 'Blob' }]")],
        &[("name: 'logs'", "name: 'audit'"), ("'Hot'", "'Cool'")],
        &[("quota: 1 }]", "quota: 1 }, { name: 'two', quota: 2 }]")],
        &[(
            "  properties: { shareQuota",
            "  dependsOn: [account]\n  properties: { shareQuota",
        )],
        &[
            ("@onlyIfNotExists()", "@onlyIfNotExists(empty(place))"),
            ("'Hot'", "'Cool'"),
        ],
    ] {
        assert_eq!(changes(edits), [""; 0], "{edits:?}");
    }
}

#[test]
fn fixes_of_an_edit_that_would_be_lost() {
    check_fixes(
        edited(&[("'Hot'", "'Cool'")]),
        "change-not-deployed",
        expect![[r#"
        @onlyIfModified()
        @description('Deploy account even if it exists.')
        param updateAccount bool = false
        @onlyIfNotExists(!updateAccount)
    "#]],
    );
}

#[test]
fn the_new_parameter_respects_the_names_of_the_file() {
    check_fixes(
        edited(&[
            ("'Hot'", "'Cool'"),
            (
                "param place",
                "param description string\nparam updateaccount bool\nparam place",
            ),
        ]),
        "change-not-deployed",
        expect![[r#"
        @onlyIfModified()
        @sys.description('Deploy account even if it exists.')
        param updateAccount2 bool = false
        @onlyIfNotExists(!updateAccount2)
    "#]],
    );
}

#[test]
fn a_checkout_with_other_line_endings_is_no_edit() {
    let text = BASELINE.replace("'Hot'", "'''a\nb'''");
    let mut fixture = Fixture::new(&text.replace('\n', "\r\n"));
    fixture
        .file
        .compare_with(&mut fixture.db, Some(Content::Text(text.into())));
    assert!(
        diagnostics(&fixture.db, fixture.file)
            .iter()
            .all(|it| it.code != "change-not-deployed")
    );
}
