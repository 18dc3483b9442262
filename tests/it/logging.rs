//! `TRICEP_LOG` shows what ran, and nothing of the users' values.

use tricep_tests::Output;

use crate::project;

const PROJECT: &str = "
//- main.bicepparam
using 'main.bicep'
param password = '${readEnvironmentVariable('PASSWORD')}-typed-s3cret'
//- main.bicep
@secure()
param password string
@secure()
output again string = password
";

fn check_with_log(level: &str) -> Output {
    let project = project(PROJECT);
    let mut command = project.command();
    command.env("TRICEP_LOG", level).env("PASSWORD", "s3cret");
    Output::of(command.args(["check", "main.bicepparam"]))
}

#[test]
fn the_log_names_queries_and_holds_no_value() {
    let log = check_with_log("trace").stderr;
    for span in ["diagnostics{", "parse{", "infer{name=password}", "plan{"] {
        assert!(log.contains(span), "no {span} in {log}");
    }
    assert!(!log.contains("s3cret"), "{log}");
}

#[test]
fn the_level_chooses_the_detail() {
    let log = check_with_log("info").stderr;
    assert!(log.contains("diagnostics{") && !log.contains("infer{"));
    assert!(!check_with_log("").stderr.contains("diagnostics{"));
    let refused = check_with_log("loud");
    assert!(refused.status == 2 && refused.stderr.contains("TRICEP_LOG must be"));
}
