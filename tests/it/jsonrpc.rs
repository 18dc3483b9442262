//! `tricep jsonrpc`. `clients` drives it with the official client.

use std::io::{BufReader, Read, Write};
use std::net::TcpListener;

use expect_test::expect;
use serde_json::{Value, json};
use tricep_tests::{Connection, Project, read_message};

use crate::project;

const FILES: &str = "metadata name = 'Shop'
@description('How many.')
param count int
param shape shapeType?
@secure()
param password string = ''
@export()
type shapeType = { sides: int }
resource net 'Microsoft.Network/virtualNetworks@2024-05-01' existing = { name: 'net' }
module store 'lib/store.bicep' = { name: 'store', params: { name: 'st${count}${length(net.id)}' } }
output note string = loadTextContent('note.txt')
//- lib/store.bicep
param name string
resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = { name: name, location: 'westus' }
//- main.bicepparam
using 'main.bicep'
param count = 1
//- note.txt
first
//- bicepconfig.json
{\"extends\": \"base.json\"}
//- base.json
{}
//- unrelated.bicep
";

fn connect(project: &Project) -> Connection {
    Connection::start(project.command().args(["jsonrpc", "--stdio"]))
}

fn ask(connection: &mut Connection, method: &str, path: &str) -> Value {
    connection.request(&format!("bicep/{method}"), json!({"path": path}))
}

fn parsed(text: &Value) -> Value {
    serde_json::from_str(text.as_str().unwrap()).unwrap()
}

#[test]
fn answers_are_those_of_the_commands() {
    let project = project(FILES);
    let mut connection = connect(&project);
    let printed = |arguments: &[&str]| project.run(&[arguments, &["--stdout"]].concat()).stdout;
    let compiled = ask(&mut connection, "compile", "main.bicep");
    assert_eq!(
        compiled["contents"],
        printed(&["build", "main.bicep"]).trim_end()
    );
    assert_eq!(
        ask(&mut connection, "format", "main.bicep")["contents"],
        printed(&["format", "main.bicep"])
    );
    let page = printed(&["docs", "generate", "main.bicep"]);
    assert_eq!(
        ask(&mut connection, "generateDocs", "main.bicep")["contents"],
        page
    );
    project.run(&["snapshot", "main.bicepparam", "--resource-group", "shop"]);
    let params =
        json!({"path": "main.bicepparam", "metadata": {"resourceGroup": "shop", "location": null}});
    let snapshot = connection.request("bicep/getSnapshot", params);
    assert_eq!(snapshot["snapshot"], project.read("main.snapshot.json"));
    connection.close_input();
    assert_eq!(connection.exit_status(), 0);
}

#[test]
fn a_file_is_described() {
    let project = project(FILES);
    let mut connection = connect(&project);
    let mut text = String::new();
    for method in ["getMetadata", "getDeploymentGraph"] {
        for (key, items) in ask(&mut connection, method, "main.bicep")
            .as_object()
            .unwrap()
        {
            for item in items.as_array().unwrap() {
                text += &format!("{key} {item}\n");
            }
        }
    }
    expect![[r#"
        metadata {"name":"name","value":"Shop"}
        parameters {"range":{"start":{"line":1,"char":0},"end":{"line":2,"char":15}},"name":"count","type":{"name":"int"},"description":"How many."}
        parameters {"range":{"start":{"line":3,"char":0},"end":{"line":3,"char":22}},"name":"shape","type":{"name":"shapeType | null"}}
        parameters {"range":{"start":{"line":4,"char":0},"end":{"line":5,"char":26}},"name":"password","type":{"name":"string"}}
        outputs {"range":{"start":{"line":10,"char":0},"end":{"line":10,"char":48}},"name":"note","type":{"name":"string"}}
        exports {"range":{"start":{"line":6,"char":0},"end":{"line":7,"char":31}},"name":"shapeType","kind":"Type"}
        nodes {"range":{"start":{"line":8,"char":0},"end":{"line":8,"char":86}},"name":"net","type":"Microsoft.Network/virtualNetworks","isExisting":true}
        nodes {"range":{"start":{"line":9,"char":0},"end":{"line":9,"char":99}},"name":"store","type":"<module>","isExisting":false,"relativePath":"lib/store.bicep"}
        edges {"source":"store","target":"net"}
    "#]].assert_eq(&text);
    let names = [
        "base.json",
        "bicepconfig.json",
        "lib/store.bicep",
        "main.bicep",
        "main.bicepparam",
        "note.txt",
    ];
    let paths = names.map(|name| tricep_analysis::files::normalise(&project.path(name)));
    assert_eq!(
        ask(&mut connection, "getFileReferences", "main.bicepparam")["filePaths"],
        json!(paths)
    );
}

#[test]
fn diagnostics_count_from_zero_and_name_their_file() {
    let project = project("module m 'm.bicep' = {}\n//- m.bicep\n\noutput o int = /*😀*/ x");
    let mut result = ask(&mut connect(&project), "compile", "main.bicep");
    assert!(result["success"] == false && result.get("contents").is_none());
    let mut inner = result["diagnostics"][0].take();
    inner["message"].take();
    let range = json!({"start": {"line": 1, "char": 22}, "end": {"line": 1, "char": 23}});
    let source = project.path("m.bicep");
    assert_eq!(
        inner,
        json!({"source": source, "range": range, "level": "Error", "code": "BCP057", "message": null})
    );
}

/// The edits follow each other within one tick of the disk's clock, and keep the file's length.
#[test]
fn each_request_sees_the_disk_as_it_is() {
    let project = project(
        "module m 'm.bicep' = {}\noutput o array = loadDirectoryFileInfo('data')\n//- data/a",
    );
    let mut connection = connect(&project);
    let mut random = fastrand::Rng::with_seed(21);
    for _ in 0..40 {
        let digit = random.u8(..10);
        match random.u8(..6) {
            0 => _ = std::fs::remove_file(project.path("m.bicep")),
            1 => project.write(&format!("data/{digit}"), ""),
            2 => project.write(
                "bicepconfig.json",
                json!({"experimentalFeaturesEnabled": {"symbolicNameCodegen": digit < 5}})
                    .to_string(),
            ),
            _ => project.write("m.bicep", format!("output n int = {digit}")),
        }
        let warm = ask(&mut connection, "compile", "main.bicep");
        assert_eq!(warm, ask(&mut connect(&project), "compile", "main.bicep"));
    }
}

#[test]
fn supplied_values_count_for_their_own_request_only() {
    let project = project(FILES);
    let mut connection = connect(&project);
    let mut compile = |overrides: Value| {
        connection.request(
            "bicep/compileParams",
            json!({"path": "main.bicepparam", "parameterOverrides": overrides}),
        )
    };
    let overridden = compile(json!({"count": 7, "password": "it's ${x}"}));
    let values = json!({"count": {"value": 7}, "password": {"value": "it's ${x}"}});
    assert_eq!(parsed(&overridden["parameters"])["parameters"], values);
    assert!(parsed(&overridden["template"])["resources"].is_object());
    assert_eq!(
        parsed(&compile(json!({}))["parameters"])["parameters"],
        json!({"count": {"value": 1}})
    );
    let wrong = compile(json!({"count": "hunter2"}));
    assert!(wrong["success"] == false && !wrong.to_string().contains("hunter2"));
}

#[test]
fn a_snapshot_takes_external_inputs_and_hides_secret_ones() {
    let project = project(
        "//- m.bicep\nparam a string\nparam b string\n@secure()\nparam c string\n\
         output both string = '${a}-${b}'\n@secure()\noutput c string = c",
    );
    project.write(
        "p.bicepparam",
        "using 'm.bicep'\nparam a = externalInput('k', { n: 1 })\nparam b = externalInput('k')\nparam c = externalInput('s')",
    );
    let inputs = json!([
        {"kind": "k", "config": {"n": 1}, "value": "one"}, {"kind": "k", "value": "two"}, {"kind": "s", "value": "hunter2"},
    ]);
    let params = json!({"path": "p.bicepparam", "metadata": {}, "externalInputs": inputs});
    let result = connect(&project).request("bicep/getSnapshot", params);
    assert_eq!(parsed(&result["snapshot"])["outputs"]["both"], "one-two");
    assert!(!result.to_string().contains("hunter2"));
}

#[test]
fn a_bad_request_gets_an_error_and_the_next_an_answer() {
    let project = project(FILES);
    let mut connection = connect(&project);
    for (method, params, code) in [
        ("bicep/deploy", json!({}), -32601),
        ("bicep/compile", json!({"path": 1}), -32602),
        ("bicep/compile", json!({"path": "gone.bicep"}), -32000),
        ("bicep/compile", json!({"path": "main.bicepparam"}), -32000),
        ("bicep/getSnapshot", json!({"path": "main.bicep"}), -32000),
    ] {
        assert_eq!(
            connection.try_request(method, params).unwrap_err()["code"],
            code
        );
    }
    connection.send_body("{");
    connection.wait_for(|message| message["error"]["code"] == -32700);
    connection.notify("$/cancelRequest", json!({"id": 1}));
    assert_eq!(
        connection.request("bicep/version", Value::Null)["version"],
        "0.49.2"
    );
    assert!(connection.unread.is_empty());
}

fn assert_serves(mut stream: impl Read + Write) {
    let body = json!({"jsonrpc": "2.0", "id": "a", "method": "bicep/version"}).to_string();
    write!(stream, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    let (_, response) = read_message(&mut BufReader::new(stream)).unwrap();
    assert!(response["id"] == "a" && response["result"]["version"].is_string());
}

#[test]
fn it_connects_to_a_port_and_ends_with_the_connection() {
    let (project, listener) = (project(""), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = listener.local_addr().unwrap().port().to_string();
    let mut process = Connection::start(project.command().args(["jsonrpc", "--socket", &port]));
    assert_serves(listener.accept().unwrap().0);
    assert_eq!(process.exit_status(), 0);
}

#[cfg(unix)]
#[test]
fn it_connects_to_a_pipe_by_path_or_by_name() {
    let project = project("");
    let path = project.path("~/CoreFxPipe_mine");
    let listener = std::os::unix::net::UnixListener::bind(&path).unwrap();
    for name in [path.to_str().unwrap(), "mine"] {
        let mut command = project.command();
        command
            .env("TMPDIR", &project.home)
            .args(["jsonrpc", "--pipe", name]);
        let mut process = Connection::start(&mut command);
        assert_serves(listener.accept().unwrap().0);
        assert_eq!(process.exit_status(), 0);
    }
    let missing = project.run(&["jsonrpc", "--pipe", "./none.sock"]);
    assert!(missing.status == 2 && missing.stderr.contains("cannot connect"));
}
