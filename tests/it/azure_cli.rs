//! The real Azure CLI, with Tricep in the place of `bicep`.
#![cfg(unix)]

use std::env;
use std::process::Command;

use serde_json::Value;
use tricep_tests::Output;

use crate::project;

#[test]
#[ignore = "needs `az` on the PATH"]
fn the_azure_cli_takes_the_dialect() {
    let project = project(
        "param os   'win' | string\noutput o string = os
//- main.bicepparam
using 'main.bicep'
param os = 'linux'
//- broken.bicep
output o string = missing
//- ~/bin/.keep
",
    );
    std::os::unix::fs::symlink(project.command().get_program(), project.path("~/bin/bicep"))
        .unwrap();
    let search = env::var_os("PATH").unwrap();
    let search = env::join_paths(
        [project.path("~/bin")]
            .into_iter()
            .chain(env::split_paths(&search)),
    )
    .unwrap();
    let az = |arguments: &[&str]| {
        let mut command = Command::new("az");
        command
            .arg("bicep")
            .args(arguments)
            .current_dir(project.path(""))
            .env("PATH", &search);
        command
            .env("HOME", project.path("~/"))
            .env("AZURE_CONFIG_DIR", project.path("~/.azure"));
        command.envs([
            ("AZURE_BICEP_USE_BINARY_FROM_PATH", "true"),
            ("AZURE_BICEP_CHECK_VERSION", "false"),
        ]);
        Output::of(command.envs([
            ("AZURE_CORE_COLLECT_TELEMETRY", "false"),
            ("TRICEP_OFFLINE", "1"),
        ]))
    };
    let succeed = |arguments: &[&str]| {
        let output = az(arguments);
        assert_eq!(output.status, 0, "{arguments:?}: {}", output.stderr);
        output.stdout
    };

    succeed(&["build", "--file", "main.bicep", "--no-restore"]);
    assert!(
        project
            .read("main.json")
            .contains("_bicep_autocomplete_suggestions")
    );
    let both: Value = serde_json::from_str(&succeed(&[
        "build-params",
        "--file",
        "main.bicepparam",
        "--stdout",
    ]))
    .unwrap();
    assert!(both["parametersJson"].as_str().unwrap().contains("linux"));
    assert_eq!(both["templateJson"], project.read("main.json").trim_end());
    succeed(&[
        "generate-params",
        "--file",
        "main.bicep",
        "--output-format",
        "json",
        "--include-params",
        "RequiredOnly",
    ]);
    assert!(project.read("main.parameters.json").contains("\"win\""));
    succeed(&["format", "--file", "main.bicep"]);
    assert!(
        project
            .read("main.bicep")
            .starts_with("param os 'win' | string\n")
    );
    succeed(&["lint", "--file", "main.bicep"]);
    project.write("again.json", project.read("main.json"));
    succeed(&["decompile", "--file", "again.json"]);
    assert!(project.read("again.bicep").contains("output o string = os"));
    project.write(
        "prod.json",
        r#"{ "parameters": { "os": { "value": "bsd" } } }"#,
    );
    succeed(&[
        "decompile-params",
        "--file",
        "prod.json",
        "--bicep-file",
        "again.bicep",
    ]);
    succeed(&["snapshot", "--file", "prod.bicepparam"]);
    assert!(project.read("prod.snapshot.json").contains("\"bsd\""));
    let broken = az(&["lint", "--file", "broken.bicep"]);
    assert!(
        broken.status != 0 && broken.stderr.contains("broken.bicep(1,19) : Error BCP057"),
        "{}",
        broken.stderr
    );
}
