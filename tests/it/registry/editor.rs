//! Restoring in the background.

use serde_json::{Value, json};
use tricep_tests::{Editor, Project, poll, usual_capabilities};

use super::mock::{Response, Server, TEMPLATE};
use super::{cached, caller, online};

#[test]
fn opening_a_file_restores_its_modules() {
    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    let mut editor = open(&project, json!({"trustedRegistries": [host]}));
    editor.wait_for(|message| message["params"]["value"]["title"] == "Restoring Bicep modules");
    editor.expect_errors("main.bicep", &["BCP190"]);
    editor.expect_errors("main.bicep", &[]);

    editor.replace("main.bicep", "net:1", "net:2");
    editor.expect_errors("main.bicep", &["BCP192"]);
    assert_eq!(server.requests("/manifests/").len(), 2);
}

#[test]
fn the_changes_since_a_revision_restore_its_modules() {
    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    project.commit();
    project.write("main.bicep", "output done bool = true\n");
    let mut editor = open(&project, json!({"trustedRegistries": [host]}));
    let mut params = editor.document("main.bicep");
    params["since"] = "HEAD".into();
    let view = poll(
        || editor.request("tricep/plan", params.clone()),
        |it| !it["summary"].to_string().contains("comparing"),
    );
    assert_eq!(
        view["summary"],
        "no resources, no findings, 1 change since HEAD"
    );
    assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
}

#[test]
fn the_command_replaces_a_damaged_entry() {
    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    project.write(&cached(host, "main.json"), "{");
    let mut editor = open(&project, json!({"trustedRegistries": [host]}));
    assert_eq!(editor.diagnostics("main.bicep").len(), 1);
    assert_eq!(restore_by_command(&mut editor), "Restored 1 of 1.");
    editor.expect_errors("main.bicep", &[]);
    assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
}

#[test]
fn public_modules_are_completed_from_the_downloaded_index() {
    let index = json!([{"moduleName": "avm/res/vault", "tags": ["1.0.0"]}]).to_string();
    let answer = index.clone();
    let server = Server::start(move |_| Response::ok(answer.clone()));
    // The reference is unfinished, so no registry is asked for it.
    let project = crate::project("module vault 'br/public:$0' = {}\n");
    let mut command = online(&project, "");
    command.env(
        "TRICEP_MODULE_INDEX",
        format!("http://{}/index", server.host),
    );
    let mut editor =
        project.editor_from(&mut command, json!({"capabilities": usual_capabilities()}));
    editor.open("main.bicep");
    let is_offered = (0..1000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        editor
            .ask("completion", json!({}))
            .to_string()
            .contains("avm/res/vault")
    });
    assert!(is_offered);
    assert_eq!(project.read("~/.tricep/public-modules.json"), index);
}

#[test]
fn an_endless_index_is_cut_off() {
    let server = Server::start(|_| Response {
        is_endless: true,
        ..Response::ok("[")
    });
    let project = crate::project("module vault 'br/public:' = {}\n");
    let mut command = online(&project, "");
    command.env(
        "TRICEP_MODULE_INDEX",
        format!("http://{}/index", server.host),
    );
    let mut editor = project.editor_from(&mut command, json!({}));
    editor.open("main.bicep");
    let message = editor.expect("window/logMessage")["message"].take();
    assert_eq!(
        message,
        "Cannot list the public modules: it is larger than the limit of 32 MiB."
    );
}

#[test]
fn later_configuration_cannot_add_trusted_hosts() {
    let server = Server::registry();
    let project = caller(&server.host);
    let mut editor = open(&project, json!({}));
    let settings = json!({"tricep": {"trustedRegistries": [server.host]}});
    editor.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": settings }),
    );
    assert!(restore_by_command(&mut editor).contains("only hosts that you trust"));
    editor.expect_errors("main.bicep", &["BCP446"]);
    assert_eq!(server.requests("").len(), 0);
}

#[test]
fn the_offline_option_stops_everything() {
    let server = Server::registry();
    let project = caller(&server.host);
    let mut editor = open(
        &project,
        json!({"trustedRegistries": [server.host], "offline": true}),
    );
    let refusal = editor
        .try_request(
            "workspace/executeCommand",
            json!({"command": "tricep.restore"}),
        )
        .unwrap_err();
    assert!(refusal["message"].as_str().unwrap().contains("turned off"));
    let arguments = [format!("http://{}/types.zip", server.host)];
    editor.request(
        "workspace/executeCommand",
        json!({"command": "tricep.updateTypes", "arguments": arguments}),
    );
    assert!(
        editor.expect("window/showMessage")["message"]
            .as_str()
            .unwrap()
            .contains("turned off")
    );
    assert_eq!(server.requests("").len(), 0);
}

pub(super) fn open(project: &Project, options: Value) -> Editor<'_> {
    let mut capabilities = usual_capabilities();
    capabilities["window"] = json!({"workDoneProgress": true});
    let params = json!({"capabilities": capabilities, "initializationOptions": options});
    let mut editor = project.editor_from(&mut online(project, ""), params);
    editor.open("main.bicep");
    editor
}

fn restore_by_command(editor: &mut Editor<'_>) -> String {
    let arguments = [editor.project.uri("main.bicep")];
    editor.request(
        "workspace/executeCommand",
        json!({"command": "tricep.restore", "arguments": arguments}),
    );
    editor.expect("window/showMessage")["message"]
        .as_str()
        .unwrap()
        .to_owned()
}
