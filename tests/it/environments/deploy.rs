//! The commands for what-if and deploy. They run in a real shell, with a script in the place of `az`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tricep_tests::{Editor, Output, Project};

use super::json_files::{TEST, write};
use super::{PROD, SHOP, request, start};
use crate::project;

fn ask(editor: &mut Editor, name: &str, action: &str, answers: Value) -> Result<Value, Value> {
    let extra = json!({ "action": action, "answers": answers, "shell": "/bin/sh" });
    request(editor, "tricep/deployCommand", name, extra)
}

/// The arguments that `az` gets, and its standard input.
fn run(project: &Project, answer: &Value) -> (Vec<String>, String) {
    project.write("~/az", "#!/bin/sh\nprintf '%s\\n' \"$@\"\ncat >&2");
    std::fs::set_permissions(project.path("~/az"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", answer["command"].as_str().unwrap()]);
    shell.current_dir(answer["cwd"].as_str().unwrap());
    shell.env("PATH", format!("{}:/usr/bin:/bin", project.home.display()));
    shell.env("HOME", &project.home).env("TRICEP_OFFLINE", "1");
    let output = Output::of(shell.env("ONLY_IN_THE_TERMINAL", "hünter2"));
    assert_eq!(output.status, 0, "{output:?}");
    (
        output.stdout.lines().map(String::from).collect(),
        output.stderr,
    )
}

fn read(argument: &str) -> Value {
    let text = std::fs::read_to_string(argument.trim_start_matches('@')).unwrap();
    serde_json::from_str(&text).unwrap()
}

#[test]
fn it_asks_for_what_is_missing_and_leaves_no_file_behind() {
    let project = project(SHOP);
    let mut editor = start(&project, &["store.bicep"]);
    let first = ask(&mut editor, "store.bicep", "deploy", json!({})).unwrap();
    let choice = &first["questions"][0]["choices"][1];
    assert_eq!(choice["label"], PROD);
    let mut answers = json!({ "environment": choice["value"] });
    let second = ask(&mut editor, "store.bicep", "deploy", answers.clone()).unwrap();
    assert_eq!(second["questions"][0]["key"], "resourceGroup");
    for wrong in ["a\nreboot", "@file", "--debug", "$(id)", ""] {
        answers["resourceGroup"] = wrong.into();
        assert!(ask(&mut editor, "store.bicep", "deploy", answers.clone()).is_err());
    }
    answers["resourceGroup"] = "shop(1)".into();
    let answer = ask(&mut editor, "store.bicep", "deploy", answers.clone()).unwrap();
    assert_eq!(answer["title"], "Deploy: prod");
    let (words, _) = run(&project, &answer);
    assert_eq!(
        words[..6].join(" "),
        "deployment group create --resource-group shop(1) --template-file"
    );
    assert_eq!(read(&words[8])["parameters"]["stage"]["value"], "prod");
    let folder = Path::new(&words[6]).parent().unwrap();
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o077, 0);

    editor.replace("store.bicep", "LRS", "ZRS");
    let refusal = ask(&mut editor, "store.bicep", "deploy", answers).unwrap_err();
    assert_eq!(refusal["message"], "Save store.bicep first.");
    editor.close_input();
    editor.exit_status();
    assert!(!folder.exists());
}

#[test]
fn each_target_scope_has_its_command() {
    let config = r#"{"tricep": {"environments": {"main.bicepparam": {"subscriptionId": "11111111-1111-1111-1111-111111111111",
        "resourceGroup": "shop", "managementGroupId": "top", "location": "westus", "deploymentName": "release"}}}}"#;
    let subscription = "--subscription 11111111-1111-1111-1111-111111111111";
    for (scope, expected) in [
        (
            "resourceGroup",
            format!("group what-if {subscription} --resource-group shop"),
        ),
        (
            "subscription",
            format!("sub what-if {subscription} --location westus"),
        ),
        (
            "managementGroup",
            "mg what-if --management-group-id top --location westus".into(),
        ),
        ("tenant", "tenant what-if --location westus".into()),
    ] {
        let project = project(&format!(
            "targetScope = '{scope}'\n//- main.bicepparam\nusing 'main.bicep'\n//- bicepconfig.json\n{config}"
        ));
        let mut editor = start(&project, &[]);
        let answer = ask(&mut editor, "main.bicep", "whatIf", json!({})).unwrap();
        let command = answer["command"].as_str().unwrap();
        let expected = format!("az deployment {expected} --name release --template-file ");
        assert!(command.starts_with(&expected), "{command}");
    }
}

#[test]
fn the_template_has_relaxed_overrides_and_what_if_sees_every_resource() {
    let project = project(
        "@allowed(['small'])
param size string
@onlyIfModified()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.example', location: 'global', tags: { size: size } }
//- main.bicepparam
using 'main.bicep'
#disable-next-line BCP033 BCP088 allowed-value-overridden
param size = 'large'",
    );
    let mut editor = start(&project, &[]);
    let mut template = |action: &str| {
        let answer = ask(
            &mut editor,
            "main.bicep",
            action,
            json!({ "resourceGroup": "a" }),
        );
        let template = read(&run(&project, &answer.unwrap()).0[6]);
        let allowed = &template["parameters"]["size"]["allowedValues"];
        assert_ne!(*allowed, json!(["small"]));
        template["resources"].to_string()
    };
    assert!(template("deploy").contains("tricep-probe"));
    assert!(!template("whatIf").contains("tricep-probe"));
}

#[test]
fn secrets_go_through_a_pipe_and_any_path_stays_one_word() {
    let name = "it's $(a) `b` \\c.bicepparam";
    let project = project("@secure()\n#disable-next-line no-unused-params\nparam token string");
    let text = "using 'main.bicep'\nparam token = readEnvironmentVariable('ONLY_IN_THE_TERMINAL')";
    project.write(name, text);
    let mut editor = start(&project, &[]);
    let answers = json!({ "resourceGroup": "a" });
    let answer = ask(&mut editor, "main.bicep", "deploy", answers.clone()).unwrap();
    let (words, input) = run(&project, &answer);
    assert_eq!(words[7..], ["--parameters", "@-"]);
    assert!(input.is_ascii(), "{input}");
    let parameters: Value = serde_json::from_str(&input).unwrap();
    assert_eq!(parameters["parameters"]["token"]["value"], "hünter2");
    let folder = Path::new(&words[6]).parent().unwrap();
    assert_eq!(folder.read_dir().unwrap().count(), 1);

    for (shell, quoted, input) in [
        ("fish", r"it\'s $(a) `b` \\c.bicepparam' ", " @-"),
        (
            r"C:\bin\pwsh.exe",
            r"it''s $(a) `b` \c.bicepparam' ",
            " '@-'",
        ),
        ("cmd.exe", r#"it's $(a) `b` \c.bicepparam" "#, " @-"),
    ] {
        let extra = json!({ "action": "deploy", "answers": answers, "shell": shell });
        let answer = request(&mut editor, "tricep/deployCommand", "main.bicep", extra).unwrap();
        let command = answer["command"].as_str().unwrap();
        assert!(
            command.contains(quoted) && command.ends_with(input),
            "{command}"
        );
    }
}

#[test]
fn a_file_s_name_gives_a_valid_deployment_name_and_no_second_command() {
    let (project, name) = (project(""), "a&b (1).bicep");
    project.write(name, "output one int = 1");
    let mut editor = start(&project, &[]);
    let answer = ask(&mut editor, name, "deploy", json!({ "resourceGroup": "a" })).unwrap();
    let (words, _) = run(&project, &answer);
    assert!(words[6].ends_with("/a-b--1-.json"), "{words:?}");
    assert_eq!(read(&words[6])["outputs"]["one"]["value"], 1);
}

#[test]
fn a_json_parameter_file_is_passed_as_it_is_unless_a_tool_must_fill_it_in() {
    let project = project(SHOP);
    write(&project, TEST, "test", json!({}));
    write(
        &project,
        "main.parameters.json",
        "${AZURE_ENV_NAME}",
        json!({}),
    );
    let mut editor = start(&project, &["main.bicep"]);
    let mut deploy = |name: &str| {
        let answers = json!({ "environment": project.uri(name), "resourceGroup": "shop" });
        ask(&mut editor, "main.bicep", "deploy", answers)
    };
    let (words, _) = run(&project, &deploy(TEST).unwrap());
    assert!(
        read(&words[6])["resources"]
            .to_string()
            .contains("publicIPAddresses")
    );
    assert_eq!(words[8], format!("@{}", project.path(TEST).display()));
    assert_eq!(
        deploy("main.parameters.json").unwrap_err()["message"],
        "The value of `stage` is a placeholder that a tool fills in. Deploy with that tool."
    );
}

#[test]
fn it_deploys_to_the_group_that_the_configuration_names_now() {
    let project =
        project("param size int\n//- main.bicepparam\nusing 'main.bicep'\nparam size = 1");
    let name_group = |group: &str| {
        let environments = json!({ "main.bicepparam": { "resourceGroup": group } });
        project.write(
            "bicepconfig.json",
            json!({ "tricep": { "environments": environments } }).to_string(),
        );
    };
    name_group("old");
    let mut editor = start(&project, &["main.bicepparam"]);
    for group in ["old", "new"] {
        name_group(group);
        let answer = ask(&mut editor, "main.bicepparam", "deploy", json!({})).unwrap();
        assert_eq!(run(&project, &answer).0[4], group);
    }
}
