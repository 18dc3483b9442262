//! `tricep types`, with a tiny assembly in place of Microsoft's.

use std::io::Write;
use std::sync::mpsc;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use serde_json::{Value, json};
use tricep_analysis::catalog::import::{self, Profile};
use tricep_tests::Project;

use super::mock::{Response, Server};
use super::{assert_ends, online, run};
use crate::project;

const CATALOG: &str = "~/.tricep/azure.catalog";

#[test]
fn a_newer_assembly_is_installed_offline() {
    let project = project("");
    assert_eq!(status(&project)["descriptions"], false);
    project.write("types.dll", assembly("9.1.2.3"));
    let output = project.run(&["types", "update", "types.dll"]);
    assert_eq!(
        output.stdout,
        "Installed Azure's types 9.1.2: 1 resource types, with descriptions.\n"
    );
    let path = project.path("~/.tricep").join("azure.catalog");
    assert_eq!(
        status(&project),
        json!({"version": "9.1.2", "path": path, "descriptions": true, "types": 1, "apiVersions": 1})
    );
}

#[test]
fn the_catalog_beside_the_program_gives_descriptions_unless_the_user_has_a_newer_one() {
    let release = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let original = std::path::Path::new(env!("CARGO_BIN_EXE_tricep"));
    let program = release.path().join(original.file_name().unwrap());
    std::fs::hard_link(original, &program).unwrap();
    let text = "resource thing 'Sample.Cloud/things@2030-01-01' = {\n  col$0our: 'red'\n}\n";
    let project = Project::new(program, text);
    let bundled = release.path().join("azure.catalog");
    project.write("types.dll", assembly("9.0.0"));
    project.run(&[
        "types",
        "update",
        "types.dll",
        "--outfile",
        bundled.to_str().unwrap(),
    ]);
    assert!(!project.path(CATALOG).exists());
    let mut editor = project.editor();
    let hover = editor.ask("hover", json!({})).to_string();
    assert!(
        hover.contains("The paint of the thing") && !hover.contains("types update"),
        "{hover}"
    );

    // A request with overrides has a database of its own.
    project.write(
        "typed.bicep",
        format!("param size int\n{}", text.replace("$0", "")),
    );
    project.write("typed.bicepparam", "using 'typed.bicep'\nparam size = 1\n");
    let mut connection = tricep_tests::Connection::start(project.command().arg("jsonrpc"));
    let request = json!({"path": "typed.bicepparam", "parameterOverrides": {"size": 2}});
    let answer = connection
        .request("bicep/compileParams", request)
        .to_string();
    assert!(
        answer.contains("no-unused-params") && !answer.contains("BCP081"),
        "{answer}"
    );

    project.write("types.dll", assembly("9.1.0"));
    project.run(&["types", "update", "types.dll"]);
    assert_eq!(status(&project)["version"], "9.1.0");
}

#[test]
fn without_descriptions_the_hover_says_how_to_get_them() {
    let vault = "resource vault 'Microsoft.KeyVault/vaults@2023-07-01' = {
  properties: { enablePurge$0Protection: true }
}";
    for (text, is_said) in [(vault, true), ("var a = { b$0: 1 }", false)] {
        let project = project(text);
        let mut editor = project.editor();
        let hover = editor.ask("hover", json!({})).to_string();
        assert_eq!(hover.contains("tricep types update"), is_said, "{hover}");
    }
}

#[test]
fn a_zip_is_downloaded_through_a_redirect() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file(
        "server/Azure.Bicep.Types.Az.dll",
        zip::write::SimpleFileOptions::default(),
    )
    .unwrap();
    zip.write_all(&assembly("9.0.0+abc")).unwrap();
    let zip = zip.finish().unwrap().into_inner();
    let server = Server::start(move |request| match &*request.path {
        "/latest" => Response::redirect("/types.zip"),
        _ => Response::ok(zip.clone()),
    });
    let (project, url) = (project(""), format!("http://{}/latest", server.host));
    assert_ends(&project.run(&["types", "update", &url]), 2, "turned off");
    assert_eq!(run(&project, "", &["types", "update", &url]).status, 0);
    assert_eq!(status(&project)["version"], "9.0.0");
}

#[test]
fn a_failed_or_killed_update_keeps_the_installed_types() {
    let project = installed();
    project.write("old.dll", assembly("0.1.0"));
    assert_ends(
        &project.run(&["types", "update", "old.dll"]),
        2,
        "older than the built-in",
    );
    assert_ends(
        &project.run(&["types", "update", "main.bicep"]),
        2,
        "expected Azure.Bicep.Types.Az.dll",
    );
    assert_ends(
        &project.run(&["types", "update", "gone"]),
        2,
        "cannot read gone",
    );

    let (reached, midway) = mpsc::channel();
    let server = Server::start(move |_| {
        reached.send(()).unwrap();
        Response {
            stalls: true,
            ..Response::ok(assembly("10.0.0"))
        }
    });
    let mut child = online(&project, "")
        .args(["types", "update", &format!("http://{}/", server.host)])
        .spawn()
        .unwrap();
    midway.recv().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(status(&project)["version"], "9.0.0");
}

/// Windows would not let an update replace a file that is open.
#[cfg(target_os = "linux")]
#[test]
fn a_server_does_not_hold_the_catalog_open() {
    let project = installed();
    project.write(
        "main.bicep",
        "resource a 'Microsoft.Web/sites@2024-04-01' existing = { name: 'a' }",
    );
    let mut editor = project.editor();
    let diagnostics = editor.diagnostics("main.bicep");
    assert!(diagnostics.iter().any(|it| it["code"] == "BCP081"));

    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", editor.process_id())).unwrap();
    let open: Vec<_> = descriptors
        .flatten()
        .flat_map(|it| std::fs::read_link(it.path()))
        .collect();
    assert!(
        !open.is_empty() && !open.contains(&project.path(CATALOG)),
        "{open:?}"
    );
}

#[test]
fn a_build_that_meets_damage_writes_nothing() {
    let project =
        project("resource a 'Microsoft.Web/sites@2024-04-01' = { name: 'a', location: 'b' }");
    let mut bytes = include_bytes!("../../../analysis/data/azure.catalog").to_vec();
    // Spares the directory at the start and the root at the end, which are read when it is opened.
    let end = bytes.len() - 50_000;
    bytes[100_000..end].fill(0);
    project.write(CATALOG, bytes);
    assert_ends(
        &project.run(&["build", "main.bicep"]),
        2,
        "run the command again",
    );
    assert!(!project.path("main.json").exists());
    assert_eq!(project.run(&["build", "main.bicep"]).status, 0);
}

#[test]
fn a_damaged_catalog_is_set_aside() {
    let check = |spoil: fn(&mut Vec<u8>), arguments: &[&str], reason: &str| {
        let project = installed();
        let mut bytes = std::fs::read(project.path(CATALOG)).unwrap();
        spoil(&mut bytes);
        project.write(CATALOG, bytes);
        assert_ends(
            &project.run(arguments),
            0,
            &format!("was set aside: {reason}"),
        );
        assert!(!project.path(CATALOG).exists());
        assert!(!project.run(arguments).stderr.contains("set aside"));
    };
    check(
        |bytes| bytes.truncate(bytes.len() - 1),
        &["check"],
        "it is damaged",
    );
    check(
        |bytes| *bytes.last_mut().unwrap() ^= 1,
        &["check"],
        "it is damaged",
    );
    check(
        |bytes| *bytes.last_mut().unwrap() ^= 1,
        &["types", "status"],
        "it is damaged",
    );
    check(
        |bytes| bytes[8] += 1,
        &["check"],
        "another version of Tricep wrote it",
    );
}

#[test]
fn a_running_server_picks_up_new_types_and_their_descriptions() {
    for is_by_command in [true, false] {
        let project =
            project("resource thing 'Sample.Cloud/things@2030-01-01' = {\n  col$0our: 'red'\n}\n");
        project.write("types.dll", assembly("9.0.0"));
        let mut editor = project.editor();
        assert!(
            json!(editor.diagnostics("main.bicep"))
                .to_string()
                .contains("BCP081")
        );
        if is_by_command {
            let arguments = [project.path("types.dll")];
            editor.request(
                "workspace/executeCommand",
                json!({"command": "tricep.updateTypes", "arguments": arguments}),
            );
        } else {
            assert_eq!(project.run(&["types", "update", "types.dll"]).status, 0);
            editor.ask("hover", json!({}));
        }
        while json!(editor.diagnostics("main.bicep"))
            .to_string()
            .contains("BCP081")
        {}
        assert!(
            editor
                .ask("hover", json!({}))
                .to_string()
                .contains("The paint of the thing")
        );
    }
}

#[test]
fn the_editor_hears_of_an_outdated_catalog() {
    let project = project("");
    project.write(
        CATALOG,
        import::azure(&assembly("0.1.0"), Profile::Described, &mut |_, _| {}).unwrap(),
    );
    let message = project.editor().expect("window/showMessage");
    assert!(
        message["message"]
            .as_str()
            .unwrap()
            .contains("set aside: the built-in types are newer"),
        "{message}"
    );
}

#[test]
fn a_changed_assembly_never_crashes_the_importer() {
    let (whole, mut random) = (assembly("9.0.0"), fastrand::Rng::with_seed(7));
    let imports = |bytes: &[u8]| import::azure(bytes, Profile::Described, &mut |_, _| {}).is_ok();
    assert!((0..whole.len()).all(|length| !imports(&whole[..length])));
    let survivors = (0..3000).filter(|_| {
        let mut bytes = whole.clone();
        (0..3).for_each(|_| {
            bytes[random.usize(..whole.len())] = [0, 0xff, random.u8(..)][random.usize(..3)]
        });
        imports(&bytes)
    });
    assert!((1..3000).contains(&survivors.count()));
}

fn installed() -> Project {
    let project = project("");
    project.write("types.dll", assembly("9.0.0"));
    assert_eq!(project.run(&["types", "update", "types.dll"]).status, 0);
    project
}

fn status(project: &Project) -> Value {
    project.run(&["types", "status", "--json"]).json()
}

/// A .NET assembly with one resource type, and only the parts that the importer reads.
fn assembly(version: &str) -> Vec<u8> {
    let index = json!({"resources": {"Sample.Cloud/things@2030-01-01": {"$ref": "types.json#/0"}}});
    let types = json!([
        {"$type": "ResourceType", "body": {"$ref": "#/1"}, "readableScopes": 8, "writableScopes": 8},
        {"$type": "ObjectType", "name": "Thing", "properties": {
            "name": {"type": {"$ref": "#/2"}, "flags": 9},
            "colour": {"type": {"$ref": "#/2"}, "flags": 1, "description": "The paint of the thing."},
        }},
        {"$type": "StringType"},
    ]);
    let words = |numbers: &[usize]| -> Vec<u8> {
        numbers
            .iter()
            .flat_map(|&it| (it as u32).to_le_bytes())
            .collect()
    };
    // The tables' header says that there is one attribute and there are two resources. The attribute's row follows.
    let mut tables = [words(&[0, 0, 1 << 12, 1 << 8, 0, 0, 1, 2]), vec![0; 6]].concat();
    let (mut strings, mut resources) = (Vec::new(), Vec::new());
    for (name, json) in [
        ("index.json.deflated\0", index),
        ("types.json.deflated\0", types),
    ] {
        let mut deflated = DeflateEncoder::new(Vec::new(), Compression::fast());
        deflated.write_all(json.to_string().as_bytes()).unwrap();
        let deflated = deflated.finish().unwrap();
        tables.extend(words(&[resources.len(), 0, strings.len()]));
        strings.extend(name.bytes());
        resources.extend([words(&[deflated.len()]), deflated].concat());
    }
    let blob = [
        &[version.len() as u8 + 3, 1, 0, version.len() as u8],
        version.as_bytes(),
    ]
    .concat();
    let streams = [
        ("#~\0\0", tables),
        ("#Strings\0\0\0\0", strings),
        ("#Blob\0\0\0", blob),
    ];
    let mut metadata = words(&[0, 0, 0, 0, 3 << 16]);
    let mut offset = 68;
    for (name, content) in &streams {
        metadata.extend([&words(&[offset, content.len()]), name.as_bytes()].concat());
        offset += content.len();
    }
    metadata.extend(streams.into_iter().flat_map(|(_, content)| content));
    let runtime_header = words(&[
        0,
        0,
        32,
        metadata.len(),
        0,
        0,
        32 + metadata.len(),
        resources.len(),
    ]);
    let section = [runtime_header, metadata, resources].concat();

    let mut image = vec![0; 352];
    let mut put = |at: usize, bytes: &[u8]| image[at..at + bytes.len()].copy_from_slice(bytes);
    put(0x3c, b"\x40\0\0\0PE\0\0\0\0\x01");
    put(84, &[224, 0, 0, 0, 0x0b, 0x01]);
    put(88 + 208, &words(&[0, 32]));
    put(88 + 224 + 16, &words(&[section.len(), 352]));
    [image, section].concat()
}
