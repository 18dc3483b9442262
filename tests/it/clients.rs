//! The official clients of `tricep jsonrpc` and `tricep mcp`, run by the programs in `tests/clients`.

use std::path::Path;
use std::process::Command;

use tricep_tests::{Output, Project};

use crate::project;

const FILES: &str = r#"param   name string
resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  #disable-next-line no-loc-expr-outside-params
  location: resourceGroup().location
}
//- main.bicepparam
using 'main.bicep'
param name = 'shop'
//- old.json
{
  "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
  "contentVersion": "1.0.0.0",
  "parameters": {"size": {"type": "int"}},
  "resources": []
}"#;

#[test]
#[ignore = "needs Node, and `npm ci && npm run build` in tests/clients"]
fn the_bicep_rpc_client_calls_each_method() {
    run(&project(FILES), "jsonrpc.js");
}

#[test]
#[ignore = "needs Node, and `npm ci && npm run build` in tests/clients"]
fn the_mcp_sdk_lists_and_calls_each_tool_and_no_file_changes() {
    let project = project(FILES);
    let contents = || {
        let entries = [&project.root, &project.home].map(|it| it.read_dir().unwrap());
        let paths = entries
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths
            .map(|path| (std::fs::read(&path).ok(), path))
            .collect();
        files.sort();
        files
    };
    let before = contents();
    run(&project, "mcp.js");
    assert_eq!(contents(), before);
}

fn run(project: &Project, script: &str) {
    let built = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/clients/out");
    let (tricep, mut node) = (project.command(), Command::new("node"));
    node.arg(built.join(script))
        .arg(&project.program)
        .current_dir(&project.root);
    node.envs(
        tricep
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    let output = Output::of(&mut node);
    assert_eq!(output.status, 0, "{}", output.stderr);
}
