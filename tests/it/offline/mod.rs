//! `tricep plan`, `test` and `console`.

mod compare;
mod console;
mod plan;
mod plan_agreement;
mod review;
mod secrets;
mod test;

use std::fs::File;
use std::process::Command;

use tricep_tests::{Output, Project};

const TEST_FEATURES: &str =
    r#"{ "experimentalFeaturesEnabled": { "testFramework": true, "assertions": true } }"#;

/// Runs a command line whose arguments hold no spaces.
pub(crate) fn run(project: &Project, line: &str) -> Output {
    Output::of(&mut command(project, line))
}

fn command(project: &Project, line: &str) -> Command {
    let mut command = project.command();
    command.args(line.split(' '));
    command
}

pub(crate) fn with_input(project: &Project, line: &str, input: impl AsRef<[u8]>) -> Command {
    project.write("~/input", input);
    let mut command = command(project, line);
    command.stdin(File::open(project.path("~/input")).unwrap());
    command
}
