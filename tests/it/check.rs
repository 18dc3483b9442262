//! `tricep check`, and the parts of the command line that every subcommand shares.

mod adopting;

use serde_json::{Value, json};
use tricep_tests::{Output, Project};

use crate::project;

const UNDEFINED: &str = "// 😀\noutput a int = /* 😀 */ missing\n";

/// The files of the errors that `check` finds, in its order.
fn files_with_errors(project: &Project, arguments: &[&str]) -> Vec<String> {
    let output = project.run(&[&["check", "--diagnostics-format", "json"], arguments].concat());
    let entries: Vec<Value> = serde_json::from_str(&output.stdout).unwrap();
    entries
        .iter()
        .map(|entry| entry["file"].as_str().unwrap().replace('\\', "/"))
        .collect()
}

#[test]
fn an_error_is_shown_in_its_line_whatever_the_line_ending() {
    let project = project(UNDEFINED);
    let output = project.run(&["check"]);
    assert_eq!(
        (output.status, &*output.stderr),
        (1, "Checked 1 file: 1 error, no warnings.\n")
    );
    assert!(output.stdout.starts_with("error[BCP057]: "), "{output:?}");
    assert!(
        output
            .stdout
            .contains("2 | output a int = /* 😀 */ missing\n  |                         ^^^^^^^")
    );
    for ending in ["\r\n", "\r"] {
        project.write(
            "main.bicep",
            format!("\u{feff}{}", UNDEFINED.replace('\n', ending)),
        );
        assert_eq!(project.run(&["lint"]).stdout, output.stdout);
    }
    assert!(
        Output::of(project.command().arg("check").env("CLICOLOR_FORCE", "1"))
            .stdout
            .contains("\u{1b}[")
    );
}

#[test]
fn a_very_long_line_is_named_but_not_shown() {
    let stdout = project(&format!("output a int = missing // {}", "x".repeat(5000)))
        .run(&["check"])
        .stdout;
    assert!(
        stdout.contains("main.bicep:1:16") && !stdout.contains("xxx"),
        "{stdout}"
    );
}

#[test]
fn warnings_fail_the_run_only_when_denied() {
    let project = project("resource a 'Unheard.Of/things@2020-01-01' = {\n  name: 'a'\n}\n");
    assert_eq!(project.run(&["check"]).status, 0);
    assert_eq!(project.run(&["check", "--deny-warnings"]).status, 1);
}

#[test]
fn fix_goes_on_until_nothing_is_left_and_skips_files_with_errors() {
    let broken = "var name = json('null')\noutput a string = nmae\n";
    let project = project(&format!(
        "var a = 1\nvar b = a\noutput c string? = json('null')\n//- broken.bicep\n{broken}"
    ));
    let output = project.run(&["check", "--fix"]);
    assert!(
        output.status == 1 && output.stderr.starts_with("Applied 3 fixes to 1 file."),
        "{output:?}"
    );
    assert_eq!(project.read("main.bicep"), "output c string? = null\n");
    assert_eq!(project.read("broken.bicep"), broken);
}

#[test]
fn codes_lead_to_their_documentation() {
    let project = project("var unused = missing\n");
    let stdout = project
        .run(&["check", "--diagnostics-format", "sarif"])
        .stdout;
    assert!(
        stdout.contains("core-diagnostics#BCP057") && stdout.contains("#no-unused-vars"),
        "{stdout}"
    );
    for code in [
        "BCP057",
        "no-unused-vars",
        "partial-reference",
        "read-does-not-wait",
    ] {
        let output = project.run(&["explain", code]);
        assert!(
            output.status == 0 && output.stdout.contains(code),
            "{output:?}"
        );
    }
}

#[test]
fn folders_and_patterns_are_searched_in_order_honouring_gitignore() {
    let project = project("//- .gitignore\nout/\n");
    for name in [
        "b.bicep",
        "a/z.BICEP",
        "a/deep/y.bicep",
        "out/x.bicep",
        "notes.txt",
    ] {
        project.write(name, UNDEFINED);
    }
    assert_eq!(
        files_with_errors(&project, &[]),
        ["a/deep/y.bicep", "a/z.BICEP", "b.bicep"]
    );
    assert_eq!(
        files_with_errors(&project, &["out/x.bicep", "b.bicep", "./a/../b.bicep"]),
        ["b.bicep", "out/x.bicep"]
    );
    assert_eq!(
        files_with_errors(&project, &["--pattern", "*.bicep"]),
        ["b.bicep"]
    );
    assert_eq!(
        files_with_errors(&project, &["--pattern", "./a/**/*.bicep"]),
        ["a/deep/y.bicep"]
    );
    assert_eq!(
        project.run(&["check", "--pattern", "*.bicepparam"]).status,
        2
    );
}

#[test]
fn a_problem_in_a_module_is_shown_where_it_is_and_once() {
    let project = project(&format!(
        "module a 'used.bicep' = {{}}\nmodule b 'used.bicep' = {{}}\n//- used.bicep\n{UNDEFINED}"
    ));
    assert_eq!(
        files_with_errors(&project, &["main.bicep"]),
        ["main.bicep", "main.bicep", "used.bicep"]
    );
}

#[test]
fn an_unreadable_input_fails_alone() {
    let project = project(UNDEFINED);
    let mut cases = vec![("absent.bicep", "does not exist")];
    if cfg!(unix) {
        cases.push(("/dev/zero", "not a regular file"));
    }
    std::fs::File::create(project.path("huge.bicep"))
        .unwrap()
        .set_len(1 << 26)
        .unwrap();
    cases.push(("huge.bicep", "larger than"));
    for (path, reason) in cases {
        let output = project.run(&["check", path, "main.bicep"]);
        assert!(
            output.status == 2
                && output.stderr.contains(reason)
                && output.stdout.contains("BCP057"),
            "{output:?}"
        );
    }
}

#[test]
fn one_line_formats_give_the_place() {
    let project = project(UNDEFINED);
    for (format, start) in [
        ("concise", "main.bicep:2:25: error[BCP057]: "),
        (
            "github",
            "::error title=BCP057,file=main.bicep,line=2,endLine=2,col=25,endColumn=32::",
        ),
    ] {
        let stdout = project
            .run(&["check", "--diagnostics-format", format])
            .stdout;
        assert!(
            stdout.starts_with(start) && stdout.lines().count() == 1,
            "{stdout}"
        );
    }
}

#[test]
fn sarif_names_rules_and_relative_locations() {
    let project = project(&format!("//- my dir/100% [a].bicep\n{UNDEFINED}"));
    let log: Value = serde_json::from_str(
        &project
            .run(&["check", "--diagnostics-format", "Sarif"])
            .stdout,
    )
    .unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "BCP057"
    );
    assert_eq!(
        run["originalUriBaseIds"]["SRCROOT"]["uri"],
        project.uri("") + "/"
    );
    let location = json!({
        "artifactLocation": { "uri": "my%20dir/100%25%20%5Ba%5D.bicep", "uriBaseId": "SRCROOT" },
        "region": { "startLine": 2, "startColumn": 25, "endLine": 2, "endColumn": 32 },
    });
    assert_eq!(
        (
            &result["level"],
            &result["locations"][0]["physicalLocation"]
        ),
        (&json!("error"), &location)
    );
}

#[test]
fn config_overrides_a_setting_and_refuses_an_unknown_one() {
    let project = project("resource a 'Unheard.Of/things@2020-01-01' = {\n  name: 'a'\n}\n");
    assert_eq!(
        project
            .run(&["check", "--config", "diagnostics.BCP081=error"])
            .status,
        1
    );
    assert_eq!(project.run(&["check", "--config", "unheard=1"]).status, 2);
}

#[test]
fn no_home_folder_is_needed() {
    let project = project("output a int = 1\n");
    assert_eq!(
        Output::of(
            project
                .command()
                .arg("check")
                .env("HOME", "/no/such/folder")
        )
        .status,
        0
    );
    assert_eq!(
        Output::of(project.command().arg("check").env_remove("HOME")).status,
        0
    );
}

#[cfg(unix)]
#[test]
fn under_the_name_bicep_it_speaks_as_tools_expect() {
    use std::os::unix::process::CommandExt;

    let project = project(UNDEFINED);
    let bicep =
        |arguments: &[&str]| Output::of(project.command().arg0("/usr/bin/bicep").args(arguments));
    assert!(
        bicep(&["--version"])
            .stdout
            .starts_with("Bicep CLI version 0.49.2 (tricep-")
    );
    assert!(project.run(&["--version"]).stdout.starts_with("tricep "));
    let output = bicep(&["lint", "main.bicep"]);
    let start = format!(
        "{}(2,25) : Error BCP057: ",
        project.path("main.bicep").display()
    );
    assert!(
        output.status == 1 && output.stdout.is_empty() && output.stderr.starts_with(&start),
        "{output:?}"
    );
    let output = bicep(&["local-deploy", "main.json"]);
    assert!(
        output.status == 2 && output.stderr.contains("Tricep has no `local-deploy`"),
        "{output:?}"
    );
}

#[test]
fn shell_completions_know_the_flags() {
    assert!(
        project("")
            .run(&["completions", "bash"])
            .stdout
            .contains("--deny-warnings")
    );
}
