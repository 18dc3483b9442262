//! `tricep mcp`, down to its lines of JSON. `clients` drives it with the official SDK.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};
use tricep_tests::Project;

use crate::project;

const FILES: &str = "param   size int = 1
@secure()
param password string
output doubled int = size * 2
//- broken.bicep
output o int = missing
//- --fix
var unused = 1
";

struct Agent {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Agent {
    fn start(project: &Project) -> Agent {
        let mut command = project.command();
        command
            .arg("mcp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let mut agent = Agent { process, output };
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        assert_eq!(
            agent.request("initialize", hello)["result"]["serverInfo"]["name"],
            "tricep"
        );
        agent.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        agent
    }

    fn send(&mut self, message: Value) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let blocks = response["result"]["content"].as_array().unwrap().iter();
        let text = blocks.map(|it| it["text"].as_str().unwrap()).collect();
        if response["result"]["isError"] == true {
            Err(text)
        } else {
            Ok(text)
        }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.process.stdin = None;
        let status = self.process.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

#[test]
fn tools_answer_from_the_files_as_they_are_now() {
    let project = project(FILES);
    let mut agent = Agent::start(&project);
    let broken = json!({"path": "broken.bicep"});
    let found = agent.call("check", broken.clone()).unwrap();
    assert!(
        found.contains("broken.bicep:1:16: error[BCP057]"),
        "{found}"
    );
    project.write("broken.bicep", "output o int = 1");
    assert!(agent.call("check", broken).unwrap().contains("no errors"));

    let values = json!({"size": 21, "password": "hunter2"});
    let plan = agent
        .call("plan", json!({"path": "main.bicep", "parameters": values}))
        .unwrap();
    assert!(plan.contains("42") && !plan.contains("hunter2"), "{plan}");
    let schema = agent.call("schema", json!({"name": "main.bicep"})).unwrap();
    assert!(schema.contains("size: int = 1"), "{schema}");
    assert!(agent.call("values", json!({})).unwrap().contains("vm-size"));
    let anywhere = agent.call("values", json!({"search": "acrpull"}));
    assert!(anywhere.unwrap().starts_with("role\tAcrPull\t7f951dda"));
    let near = agent.call("values", json!({"list": "region", "search": "westeuorpe"}));
    assert!(near.unwrap().contains("The nearest value is westeurope"));
}

#[test]
fn no_tool_changes_a_file() {
    let project = project(FILES);
    let mut agent = Agent::start(&project);
    let listed = agent.request("tools/list", json!({}));
    for tool in listed["result"]["tools"].as_array().unwrap() {
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
    }
    let formatted = agent.call("format", json!({"path": "main.bicep"})).unwrap();
    assert!(formatted.starts_with("param size int"));
    assert!(project.read("main.bicep").starts_with("param   size"));
    // It is taken as a file's name.
    let found = agent.call("check", json!({"path": "--fix"})).unwrap();
    assert!(found.contains("no-unused-vars") && project.read("--fix").contains("unused"));
}

#[test]
fn wrong_calls_are_explained() {
    let project = project(FILES);
    let mut agent = Agent::start(&project);
    for (tool, arguments, reason) in [
        ("check", json!({}), "`path` is required"),
        ("check", json!({"path": "gone.bicep"}), "does not exist"),
        (
            "check",
            json!({"path": ".", "fix": true}),
            "no argument `fix`",
        ),
        ("schema", json!({"name": "a", "depth": "x"}), "integer"),
        ("format", json!({"path": "."}), "one input file"),
    ] {
        let error = agent.call(tool, arguments).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
    let unknown = agent.request("tools/call", json!({"name": "deploy"}));
    assert_eq!(unknown["error"]["code"], -32602);
}
