//! `tricep publish`. The ignored tests need the program `docker-registry`, from Debian's package of that name.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use tricep_tests::Editor;

use super::editor::open;
use super::mock::{Server, TEMPLATE};
use super::{assert_ends, cached, caller, docker_login, run};
use crate::project;

#[test]
fn nothing_is_sent_for_a_bad_file_or_target() {
    let server = Server::registry();
    let host = &server.host;
    let project =
        project("output a int = b\n//- main.bicepparam\nusing none\n//- other.json\n{}\n");
    project.write("main.json", TEMPLATE);
    project.write(
        "bicepconfig.json",
        json!({"moduleAliases": {"br": {"team": {"registry": host}}}}).to_string(),
    );
    let publish =
        |file: &str, target: &str| run(&project, "", &["publish", file, "--target", target]);
    let target = format!("br:{host}/net:2");
    assert_ends(&publish("main.bicep", &target), 1, "BCP057");
    assert_ends(
        &publish("main.bicepparam", &target),
        2,
        "a parameter file cannot be published",
    );
    assert_ends(&publish("other.json", &target), 2, "is not an ARM template");
    assert_ends(
        &publish("main.json", "net.bicep"),
        2,
        "must be a registry reference with a tag",
    );
    assert_ends(
        &publish("main.json", "br/team:net:2"),
        2,
        "only hosts that you trust",
    );
    assert_ends(
        &project.run(&["publish", "main.json", "--target", &target]),
        2,
        "turned off",
    );
    assert_eq!(server.requests("").len(), 0);
}

#[test]
#[ignore = "needs docker-registry"]
fn a_published_version_is_replaced_only_by_force() {
    let registry = DockerRegistry::start(None);
    let (host, project) = (&registry.host, caller(&registry.host));
    let target = format!("br:{host}/net:1");
    let publish = |flags: &[&str]| {
        run(
            &project,
            "",
            &[&["publish", "net.json", "--target", &target], flags].concat(),
        )
    };
    project.write("net.json", TEMPLATE);
    assert_eq!(publish(&[]).stderr, format!("Published {target}\n"));

    let second = TEMPLATE.replacen('{', r#"{"metadata": {"description": "A network"},"#, 1);
    project.write("net.json", &second);
    assert_ends(&publish(&[]), 2, "exists already");
    assert_eq!(
        publish(&["--force", "--documentation-uri", "https://docs.example/net"]).status,
        0
    );

    assert_eq!(run(&project, host, &["check"]).status, 0);
    assert_eq!(project.read(&cached(host, "main.json")), second);
    let manifest: Value = serde_json::from_str(&project.read(&cached(host, "manifest"))).unwrap();
    assert_eq!(
        manifest["artifactType"],
        "application/vnd.ms.bicep.module.artifact"
    );
    assert_eq!(
        manifest["annotations"]["org.opencontainers.image.description"],
        "A network"
    );
    assert_eq!(
        manifest["annotations"]["org.opencontainers.image.documentation"],
        "https://docs.example/net"
    );
}

#[test]
#[ignore = "needs docker-registry"]
fn a_private_registry_takes_the_docker_login() {
    let registry = DockerRegistry::start(Some(PASSWORDS));
    let (host, project) = (&registry.host, caller(&registry.host));
    let publish = || {
        run(
            &project,
            "",
            &[
                "publish",
                "net.json",
                "--target",
                &format!("br:{host}/net:1"),
                "--force",
            ],
        )
    };
    project.write("net.json", TEMPLATE);
    assert_ends(&publish(), 2, "the registry refused access");
    assert_ends(
        &run(&project, host, &["restore"]),
        1,
        "the registry refused access",
    );

    docker_login(&project, host);
    assert_ends(&publish(), 0, "Published");
    assert_ends(&run(&project, host, &["restore"]), 0, "Restored");
}

#[test]
#[ignore = "needs docker-registry"]
fn a_closed_list_is_overridden_until_an_open_one_is_published() {
    let registry = DockerRegistry::start(None);
    let host = &registry.host;
    let publish = |decorator: &str, tag: &str| {
        let source = format!(
            "@{decorator}(['small', 'large'])\nparam size string\noutput size string = size\n"
        );
        let target = format!("br:{host}/net:{tag}");
        let output = run(
            &project(&source),
            "",
            &[
                "publish",
                "main.bicep",
                "--target",
                &target,
                "--with-source",
            ],
        );
        assert_eq!(output.status, 0, "{output:?}");
        source
    };
    publish("allowed", "1");
    let user = project(&format!(
        "module net 'br:{host}/net:1' = {{\n  params: {{\n    size: '$0huge'\n  }}\n}}\n"
    ));
    let original = user.read("main.bicep");
    let mut editor = open(&user, json!({"trustedRegistries": [host]}));
    editor.expect_errors("main.bicep", &["BCP036"]);
    let cache_entry = user.read(&cached(host, "main.json"));

    for title in [
        "Override",
        "Disable `allowed-value-overridden` for this line",
    ] {
        let position = editor.position(
            "main.bicep",
            editor.text("main.bicep").find("huge").unwrap(),
        );
        let chosen = action_at(&mut editor, &position, title);
        editor.apply_workspace_edit(&chosen["edit"]);
    }
    assert_eq!(editor.diagnostics("main.bicep"), [Value::Null; 0]);
    user.write("main.bicep", editor.text("main.bicep"));
    let built: Value = user.run(&["build", "main.bicep", "--stdout"]).json();
    let call = &built["resources"]["net"]["properties"];
    assert_eq!(call["parameters"]["size"]["value"], "huge");
    let suggested = json!({"type": "string", "metadata": {"_bicep_autocomplete_suggestions": ["small", "large"]}});
    assert_eq!(call["template"]["parameters"]["size"], suggested);
    assert_eq!(user.read(&cached(host, "main.json")), cache_entry);

    let source = publish("recommended", "2");
    editor.splice(
        "main.bicep",
        0..editor.text("main.bicep").len(),
        &original.replace("net:1", "net:2"),
    );
    editor.expect_errors("main.bicep", &[]);
    let completions = editor.ask("completion", json!({})).to_string();
    assert!(
        completions.contains("'small'") && completions.contains("'large'"),
        "{completions}"
    );
    let on_path = editor.position("main.bicep", original.find("br:").unwrap());
    let definitions = editor.ask("definition", json!({ "position": on_path }));
    let uri: reqwest::Url = definitions[0]["uri"].as_str().unwrap().parse().unwrap();
    assert_eq!(
        std::fs::read_to_string(uri.to_file_path().unwrap()).unwrap(),
        source
    );
}

fn action_at(editor: &mut Editor<'_>, position: &Value, title: &str) -> Value {
    let params =
        json!({"range": {"start": position, "end": position}, "context": {"diagnostics": []}});
    let actions = editor.ask("codeAction", params);
    let found = actions
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["title"].as_str().unwrap().starts_with(title));
    found
        .unwrap_or_else(|| panic!("no {title} in {actions}"))
        .clone()
}

/// The bcrypt hash of the password in `DOCKER_LOGIN`.
const PASSWORDS: &str = "user:$2b$04$ohreBZhH21ePO31R0Aq91euQPB3kOwTDrv05LKSowr0scAIM/gfBy";

struct DockerRegistry {
    host: String,
    process: Child,
    _folder: TempDir,
}

impl DockerRegistry {
    /// With `passwords`, in the format of htpasswd, it demands a login.
    fn start(passwords: Option<&str>) -> DockerRegistry {
        let folder = TempDir::new().unwrap();
        let host = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let storage = json!({"filesystem": {"rootdirectory": folder.path()}});
        let mut settings = json!({"version": 0.1, "storage": storage, "http": {"addr": host}});
        if let Some(passwords) = passwords {
            let path = folder.path().join("htpasswd");
            std::fs::write(&path, passwords).unwrap();
            settings["auth"] = json!({"htpasswd": {"realm": "test", "path": path}});
        }
        let config = folder.path().join("config.yml");
        std::fs::write(&config, settings.to_string()).unwrap();
        let mut command = Command::new("docker-registry");
        let process = command
            .arg("serve")
            .arg(config)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let mut registry = DockerRegistry {
            host,
            process: process.expect("docker-registry is installed"),
            _folder: folder,
        };
        while TcpStream::connect(&registry.host).is_err() {
            assert_eq!(
                registry.process.try_wait().unwrap(),
                None,
                "docker-registry ended"
            );
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        registry
    }
}

impl Drop for DockerRegistry {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
