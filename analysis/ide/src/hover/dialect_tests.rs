//! What hover adds for reads, and under `@onlyIfNotExists` and `@onlyIfModified`.

use expect_test::{Expect, expect};

use super::{reads, write_policies};
use crate::symbol::mention_at;
use tricep_analysis::testing::Fixture;

const SERVER: &str = "
param wanted bool?
resource server 'Microsoft.DBforMySQL/flexibleServers@2023-12-30' = { name: 'shop', location: 'x', properties: { version: '5.7' } }
resource maybe 'Microsoft.DBforMySQL/flexibleServers@2023-12-30' = if (wanted == true) { name: 'other', location: 'x' }
module vaults 'vault.bicep' = {}
";

fn check(fixture: &str, expected: Expect) {
    let fixture = Fixture::new(fixture);
    let mention = mention_at(&fixture.db, fixture.file, fixture.cursor()).unwrap();
    let sections =
        [reads::section, write_policies::section].map(|section| section(&fixture.db, &mention));
    expected.assert_eq(&sections.into_iter().flatten().collect::<String>());
}

fn check_read(read: &str, expected: Expect) {
    let module =
        "//- vault.bicep\nresource it 'Microsoft.KeyVault/vaults@2024-11-01' = { name: 'v' }";
    check(&format!("{SERVER}var it = {read}\n{module}"), expected);
}

#[test]
fn a_partial_read_warns_on_the_call_and_on_the_property() {
    check_read(
        "refer$0ence(server.id).fullyQualifiedDomainName",
        expect![[
            r#"**Warning: partial read.** Reads `Microsoft.DBforMySQL/flexibleServers` from the answer to this deployment's PUT, and gives only its `properties`; `'Full'` as a third argument adds `location`, `identity` and the rest. You can also write `server.properties.fullyQualifiedDomainName`."#
        ]],
    );
    check_read(
        "reference(server.id).sta$0te",
        expect![[r#"
        **Warning:** Without an API version, `reference()` gives the provider's answer to the PUT, which may leave out `state`. Add the API version to make it a separate GET.

        Reads `Microsoft.DBforMySQL/flexibleServers` from the answer to this deployment's PUT, and gives only its `properties`; `'Full'` as a third argument adds `location`, `identity` and the rest. You can also write `server.properties.state`."#]],
    );
    check_read(
        "reference(server.id, '2023-12-30').loca$0tion",
        expect![[
            r#"**Warning: partial read.** Reads `Microsoft.DBforMySQL/flexibleServers` with a separate GET, and gives only its `properties`; `'Full'` as a third argument adds `location`, `identity` and the rest."#
        ]],
    );
}

#[test]
fn a_complete_read_says_so() {
    check_read(
        "reference(server.id, '2023-12-30', 'Full').sk$0u",
        expect![
            "Reads `Microsoft.DBforMySQL/flexibleServers` with a separate GET, and gives its `properties`, with `location`, `sku`, `kind`, `tags`, `identity`, `apiVersion` and `resourceId` around them. The read is complete."
        ],
    );
    check_read(
        "reference(server.id).ver$0sion",
        expect![
            "Reads `Microsoft.DBforMySQL/flexibleServers` from the answer to this deployment's PUT, and gives only its `properties`; `'Full'` as a third argument adds `location`, `identity` and the rest. This property is set in the resource's body, so it is echoed."
        ],
    );
}

#[test]
fn a_target_may_not_be_there_yet_or_at_all() {
    check_read(
        "refer$0ence(maybe.id, '2023-12-30')",
        expect![[r#"
        Reads `Microsoft.DBforMySQL/flexibleServers` with a separate GET, and gives only its `properties`; `'Full'` as a third argument adds `location`, `identity` and the rest. The read is complete.

        **Warning:** If the condition of `maybe` is false, the GET fails, or finds an old resource of the same name. Read it only under the same condition, or with `maybe.?`."#]],
    );
    check_read(
        "refer$0ence(resourceId('Microsoft.KeyVault/vaults', 'v'), '2024-11-01')",
        expect![[r#"
        Reads `Microsoft.KeyVault/vaults` with a separate GET, and gives only its `properties`; `'Full'` as a third argument adds `location`, `identity` and the rest. The read is complete.

        **Warning:** The module `vaults` creates a resource of this type. If it is this one, the GET does not wait for it, not even with `dependsOn`. Read an output of `vaults`, or an `existing` resource with `dependsOn: [vaults]`."#]],
    );
}

#[test]
fn a_read_by_symbol_tells_its_form() {
    check_read(
        "server.properties.fullyQualified$0DomainName",
        expect![
            "Read with a separate GET, as `reference('server', '2023-12-30', 'full')`. The read is complete. The official compiler writes `reference('server')`, the provider's answer to the PUT, which may leave this property out."
        ],
    );
    check_read(
        "server.properties.ver$0sion",
        expect![
            "Read from the provider's answer to the PUT, as `reference('server')`, because it is not a read-only property free of secrets, and some such values are given out only at creation. That holds what the provider cares to echo. For a separate GET, write `server.?properties`."
        ],
    );
    check_read(
        "maybe.?properties.sta$0te",
        expect!["Read with a separate GET, in API version 2023-12-30. The read is complete."],
    );
    check_read("server.na$0me", expect![[""]]);
}

#[test]
fn write_policies_are_explained() {
    let zone = "resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global', tags: { owner: 'web' } }";
    let on_tag = zone.replace("owner", "ow$0ner");
    check(
        &format!("@onlyIfNotExists()\n{on_tag}"),
        expect![
            "**Applied only at creation.** `@onlyIfNotExists` skips `zone` once it exists, so edits and drift stay as they are."
        ],
    );
    check(
        &format!("param force bool\n@onlyIfNotExists(!force)\n{on_tag}"),
        expect![
            "**Applied only at creation.** `@onlyIfNotExists` skips `zone` once it exists, so edits and drift stay as they are. When `!force` is false, it is deployed normally."
        ],
    );
    check(
        &format!("@onlyIf$0Modified()\n{zone}"),
        expect![[r#"
        A nested deployment compares digests of the body and of the live state with a record of the last write, and writes the resource unless both match. The first run writes, and so does the one after a failed write.

        What-if and preflight cannot see this resource: build previews with `--config alwaysDeploy=true`. It takes three of the scope's 800 history entries, and two runs at once collide on their names."#]],
    );
    check(&on_tag, expect![[""]]);
}
