//! `tricep snapshot`, as scripts see it.

use serde_json::{Value, json};

use crate::{project, utf16};

const FILES: &str = "param sizes int[]
@secure()
param password string
resource disks 'Microsoft.Compute/disks@2024-03-02' = [for (size, i) in sizes: if (size > 0) {
  name: 'disk${i}'
  location: resourceGroup().location
  tags: { key: password }
  properties: { diskSizeGB: size, creationData: { createOption: 'Empty' } }
}]
output first int = disks[0]!.properties.diskSizeGB
output share int = 100 / length(sizes)
//- prod.eu.bicepparam
using 'main.bicep'
param sizes = [32, 0]
param password = 'hunter2'
";
const PARAMETERS: &str = "prod.eu.bicepparam";
const SNAPSHOT: &str = "prod.eu.snapshot.json";
const GROUP: &str = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/shop";
const COMMAND: [&str; 8] = [
    "snapshot",
    PARAMETERS,
    "--subscription-id",
    "00000000-0000-0000-0000-000000000001",
    "--resource-group",
    "shop",
    "--location",
    "westeurope",
];

#[test]
fn the_snapshot_holds_the_evaluated_resources_and_no_secret() {
    let project = project(FILES);
    let output = project.run(&COMMAND);
    assert_eq!((output.status, &*output.stdout), (0, ""), "{output:?}");
    let expected = json!({
        "predictedResources": [{
            "id": format!("{GROUP}/providers/Microsoft.Compute/disks/disk0"),
            "type": "Microsoft.Compute/disks",
            "name": "disk0",
            "apiVersion": "2024-03-02",
            "location": "westeurope",
            "tags": { "key": "[parameters('password')]" },
            "properties": { "diskSizeGB": 32, "creationData": { "createOption": "Empty" } },
        }],
        "diagnostics": [],
        "outputs": { "first": 32, "share": 50 },
    });
    assert_eq!(project.read(SNAPSHOT), format!("{expected:#}"));
}

#[test]
fn what_needs_an_absent_flag_stays_an_expression() {
    let project = project(FILES);
    assert_eq!(project.run(&["snapshot", PARAMETERS]).status, 0);
    let snapshot: Value = serde_json::from_str(&project.read(SNAPSHOT)).unwrap();
    let disk = &snapshot["predictedResources"][0];
    assert_eq!(disk["location"], "[resourceGroup().location]");
    assert_eq!(
        disk["id"],
        "[resourceId(subscription().subscriptionId, resourceGroup().name, 'Microsoft.Compute/disks', 'disk0')]"
    );
}

#[test]
fn validation_lists_what_has_changed_and_writes_nothing() {
    let project = project(FILES);
    let validate = || project.run(&[&COMMAND[..], &["--mode", "Validate"]].concat());
    assert_eq!(validate().status, 1);
    project.run(&COMMAND);
    let written = project.read(SNAPSHOT);
    let unchanged = validate();
    assert_eq!((unchanged.status, &*unchanged.stdout), (0, ""));

    project.write(
        PARAMETERS,
        project.read(PARAMETERS).replace("[32, 0]", "[64, 8]"),
    );
    let changed = validate();
    assert_eq!(changed.status, 1);
    for line in [
        &format!("Scope: {GROUP}"),
        "  ~ Microsoft.Compute/disks/disk0",
        "    ~ properties.diskSizeGB: 32 => 64",
        "  + Microsoft.Compute/disks/disk1",
    ] {
        assert!(changed.stdout.lines().any(|it| it == line), "{changed:?}");
    }
    assert_eq!(project.read(SNAPSHOT), written);
}

#[test]
fn each_failure_gives_the_status_one_and_no_file() {
    let project = project(FILES);
    let sound = project.read(PARAMETERS);
    for (text, file, reason) in [
        (sound.replace("[32, 0]", "[]"), PARAMETERS, "main.bicep:1"),
        (sound.replace("[32, 0]", "'many'"), PARAMETERS, "BCP033"),
        (
            "using none\n".to_owned(),
            PARAMETERS,
            "is not `using` a template",
        ),
        (sound.clone(), "main.bicep", "is not a .bicepparam file"),
        (sound.clone(), "absent.bicepparam", "does not exist"),
    ] {
        project.write(PARAMETERS, text);
        let output = project.run(&["snapshot", file]);
        assert_eq!(output.status, 1, "{output:?}");
        assert!(output.stderr.contains(reason), "{output:?}");
        assert!(!project.path(SNAPSHOT).exists());
    }
}

#[test]
fn the_list_of_changes_hides_a_password_that_is_written_in_place() {
    let project = project(
        "resource entry 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {
  name: 'vault/entry'
  tags: { copy: 'hunter1' }
  properties: { value: 'hunter1', contentType: 'text1' }
}
//- prod.eu.bicepparam
using 'main.bicep'
",
    );
    project.run(&COMMAND);
    let edited = project
        .read("main.bicep")
        .replace("hunter1", "hunter2")
        .replace("text1", "text2");
    project.write("main.bicep", edited);
    let changed = project.run(&[&COMMAND[..], &["--mode", "validate"]].concat());
    for line in [
        "    ~ properties.value: <secret> => <secret>",
        "    ~ tags.copy: <secret> => <secret>",
        r#"    ~ properties.contentType: "text1" => "text2""#,
    ] {
        assert!(changed.stdout.lines().any(|it| it == line), "{changed:?}");
    }
}

#[test]
fn nothing_secret_is_written_once_a_value_comes_from_the_environment() {
    let project = project(
        "@secure()
#disable-next-line secure-parameter-default
param token string = 'hunter1'
param plain string
resource entry 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {
  name: 'vault/entry'
  tags: { token: token }
  properties: { value: base64(plain), contentType: 'text/plain' }
}
//- prod.eu.bicepparam
using 'main.bicep'
param plain = readEnvironmentVariable('PASSWORD')
",
    );
    let output =
        tricep_tests::Output::of(project.command().args(COMMAND).env("PASSWORD", "hunter2"));
    assert_eq!(output.status, 0, "{output:?}");
    let snapshot: serde_json::Value = serde_json::from_str(&project.read(SNAPSHOT)).unwrap();
    let entry = &snapshot["predictedResources"][0];
    assert_eq!(entry["tags"]["token"], "[parameters('token')]");
    assert_eq!(
        entry["properties"],
        json!({ "value": "[secret()]", "contentType": "text/plain" })
    );
}

#[test]
fn a_snapshot_may_have_comments_and_trailing_commas_in_any_encoding() {
    let project = project(FILES);
    project.run(&COMMAND);
    let written = project.read(SNAPSHOT).replace("\n}", ",\n}");
    let text = format!("\u{feff}// Reviewed.\n{written}").replace('\n', "\r\n");
    let bytes: Vec<u8> = utf16(&text, u16::to_le_bytes);
    project.write(SNAPSHOT, bytes);
    let output = project.run(&[&COMMAND[..], &["--mode", "validate"]].concat());
    assert_eq!(output.status, 0, "{output:?}");
}
