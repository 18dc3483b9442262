//! Sharing the module cache, and the list of trusted registries, with the official tools.

use serde_json::json;
use tricep_tests::Output;

use super::mock::{Artifact, Server, TEMPLATE, TYPES_LAYER};
use super::{cached, caller, online, run};

#[test]
fn an_interrupted_restore_of_the_official_tools_is_done_again() {
    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    for part in ["", &TEMPLATE[..40]] {
        _ = std::fs::remove_file(project.path(&cached(host, "metadata")));
        project.write(&cached(host, "main.json"), part);
        assert!(project.run(&["check"]).stdout.contains("BCP190"));
        assert_eq!(run(&project, host, &["check"]).status, 0);
        assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
    }

    // A whole template is enough.
    std::fs::remove_file(project.path(&cached(host, "metadata"))).unwrap();
    assert_eq!(
        run(&project, host, &["restore"]).stderr,
        "Nothing to download.\n"
    );
}

#[test]
fn an_extension_without_its_programs_does_not_look_complete() {
    for has_program in [false, true] {
        let mut artifact = Artifact::new(TYPES_LAYER, empty_types());
        if has_program {
            let layers = artifact.manifest["layers"].as_array_mut().unwrap();
            let mut program = layers[0].clone();
            program["mediaType"] =
                json!("application/vnd.ms.bicep.provider.layer.v1.linux-x64.binary");
            layers.push(program);
        }
        let server = Server::start(move |request| artifact.answer(request));
        let host = &server.host;
        let project = crate::project(&format!("extension 'br:{host}/net:1'\n"));
        project.write(&cached(host, "types.tgz"), &empty_types()[..20]);

        assert_eq!(run(&project, host, &["check"]).status, 0);
        assert_eq!(
            project.path(&cached(host, "metadata")).exists(),
            !has_program
        );
        assert_eq!(
            run(&project, host, &["restore"]).stderr,
            "Nothing to download.\n"
        );
    }
}

#[test]
fn the_official_list_of_trusted_registries_ignores_ports() {
    let server = Server::registry();
    let project = caller(&server.host);
    for (list, status) in [
        ("a.example;127.0.0.1", 0),
        ("a.example, 127.0.0.1:9 ;", 0),
        ("*;;127.0.0.2", 1),
    ] {
        let mut command = online(&project, "");
        command
            .env("BICEP_TRUSTED_REGISTRIES", list)
            .args(["restore", "--force"]);
        assert_eq!(Output::of(&mut command).status, status, "{list}");
    }
}

fn empty_types() -> Vec<u8> {
    let index = br#"{"resources": {}, "settings": {"name": "net", "version": "1.0.0"}}"#;
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::fast(),
    ));
    let mut header = tar::Header::new_gnu();
    header.set_size(index.len() as u64);
    archive
        .append_data(&mut header, "index.json", &index[..])
        .unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn a_comparison_restores_the_modules_of_the_revision() {
    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    project.commit();
    project.write("main.bicep", "output done bool = true\n");
    let mut arguments = vec!["plan", "main.bicep", "--since", "HEAD", "--no-restore"];
    let output = run(&project, host, &arguments);
    assert!(
        output
            .stdout
            .contains("Not compared. It could not be planned then"),
        "{output:?}"
    );
    assert!(server.requests("/blobs/").is_empty());

    arguments.pop();
    let output = run(&project, host, &arguments);
    assert!(output.stdout.contains("+ done: true"), "{output:?}");
    assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
}
