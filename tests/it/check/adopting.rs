//! What a project needs to start using `check`: baselines, fixes, standard input and variables that are not set.

use std::fs;

use expect_test::expect;
use serde_json::{Value, json};
use tricep_tests::{Output, Project};

use crate::offline::{run, with_input};
use crate::project;

const OLD: &str = "//- infra/main.bicep
var unused = 1
output nothing object = { a: json('null'), b: json('null') }
//- infra/other.bicep
output broken int = missing
";

fn piped(project: &Project, line: &str, input: impl AsRef<[u8]>) -> Output {
    Output::of(&mut with_input(project, line, input))
}

fn json_of(project: &Project, line: &str) -> Value {
    run(project, line).json()
}

const WITH_BASELINE: &str =
    "check --baseline known.json --deny-warnings --diagnostics-format concise";
const UPDATE: &str = "check --baseline known.json --update-baseline";

#[test]
fn a_baseline_hides_old_findings_wherever_they_move_and_no_new_one() {
    let project = project(OLD);
    let written = run(&project, UPDATE);
    assert_eq!((written.status, &*written.stdout), (0, ""));
    expect![[r#"
        {
          "version": 1,
          "findings": [
            {"file":"infra/main.bicep","code":"no-unused-vars","declaration":"unused","text":"unused"},
            {"file":"infra/main.bicep","code":"simplify-json-null","declaration":"nothing","text":"json('null')"},
            {"file":"infra/main.bicep","code":"simplify-json-null","declaration":"nothing","text":"json('null')"},
            {"file":"infra/other.bicep","code":"BCP057","declaration":"broken","text":"missing"}
          ]
        }
    "#]].assert_eq(&project.read("known.json"));

    let moved = "// A comment.\r\n\r\noutput nothing object = {\r\n\ta: json( 'null' )\r\n\tb: json('null')\r\n}\r\nvar unused = 2\r\n";
    project.write("infra/main.bicep", moved);
    let output = run(&project, WITH_BASELINE);
    assert_eq!((output.status, &*output.stdout), (0, ""));
    let mut elsewhere = project.command();
    elsewhere.current_dir(project.path("infra"));
    assert_eq!(
        Output::of(elsewhere.args(["check", "--baseline", "../known.json"])).status,
        0
    );

    project.write(
        "infra/main.bicep",
        moved
            .replace("\tb:", "\tc: json('null')\r\n\tb:")
            .replace("unused", "spare"),
    );
    let output = run(&project, WITH_BASELINE);
    assert_eq!(
        (output.status, output.stdout.lines().count()),
        (1, 2),
        "{output:?}"
    );
    assert!(
        output.stderr.contains("lists 1 that you have mended"),
        "{output:?}"
    );
}

#[test]
fn a_baseline_survives_formatting() {
    let (name, default) = ("a".repeat(50), "b".repeat(50));
    let project = project(&format!(
        "param {name} object\noutput size string = contains({name}, 'size') ? {name}.size : '{default}'\n"
    ));
    run(&project, UPDATE);
    run(&project, "format");
    assert!(project.read("main.bicep").lines().count() > 2);
    let output = run(&project, WITH_BASELINE);
    assert!(
        output.status == 0 && output.stderr.contains("hides 1 "),
        "{output:?}"
    );
}

#[test]
fn updating_for_some_files_keeps_the_entries_of_the_others_while_they_exist() {
    let project = project(OLD);
    run(&project, UPDATE);
    project.write("infra/main.bicep", "");
    run(&project, &format!("{UPDATE} infra/main.bicep"));
    let baseline = project.read("known.json");
    assert!(baseline.contains("other.bicep") && !baseline.contains("main.bicep"));
    fs::remove_file(project.path("infra/other.bicep")).unwrap();
    run(&project, UPDATE);
    assert!(!project.read("known.json").contains(".bicep"));
    assert_eq!(run(&project, WITH_BASELINE).status, 0);
}

#[test]
fn a_baseline_that_cannot_be_used_is_refused_and_left_alone() {
    let project = project(OLD);
    assert!(
        run(&project, WITH_BASELINE)
            .stderr
            .contains("--update-baseline")
    );
    assert_eq!(run(&project, &format!("{UPDATE} . absent.bicep")).status, 2);
    assert!(!project.path("known.json").exists());
    for text in [
        "{ \"other\": true }",
        "<<<<<<< HEAD",
        "{ \"version\": 2, \"findings\": [] }",
    ] {
        project.write("known.json", text);
        assert_eq!(
            (run(&project, UPDATE).status, &*project.read("known.json")),
            (2, text)
        );
    }
}

#[test]
fn sarif_describes_its_rules_and_keeps_its_fingerprints_when_lines_move() {
    let project = project(OLD);
    let log = || json_of(&project, "check --diagnostics-format sarif")["runs"][0].take();
    let fingerprints = |log: &Value| -> Vec<String> {
        let results = log["results"].as_array().unwrap().iter();
        results
            .map(|it| it["partialFingerprints"].to_string())
            .collect()
    };
    let before = log();
    for rule in before["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!(
            rule["shortDescription"]["text"]
                .as_str()
                .unwrap()
                .ends_with('.'),
            "{rule}"
        );
        assert!(
            rule["help"]["markdown"]
                .as_str()
                .unwrap()
                .contains("```bicep"),
            "{rule}"
        );
    }
    let change = &before["results"][1]["fixes"][0]["artifactChanges"][0];
    assert_eq!(change["artifactLocation"]["uri"], "infra/main.bicep");
    assert_eq!(
        change["replacements"],
        json!([{
            "deletedRegion": { "startLine": 2, "startColumn": 30, "endLine": 2, "endColumn": 42 },
            "insertedContent": { "text": "null" },
        }])
    );
    project.write(
        "infra/main.bicep",
        format!("\n\n{}", project.read("infra/main.bicep")),
    );
    let mut after = fingerprints(&log());
    assert_eq!(after, fingerprints(&before));
    after.dedup();
    assert_eq!(after.len(), 4);
}

#[test]
fn json_gives_each_fix_and_whether_it_is_safe() {
    let project = project("param spare string\noutput a object = { b: json('null') }\n");
    let entries = json_of(&project, "check --diagnostics-format json");
    assert_eq!(entries[0]["fixes"][0]["safe"], false);
    let fix = &entries[1]["fixes"][0];
    assert_eq!(fix["safe"], true);
    assert_eq!(
        fix["edits"],
        json!([{ "file": "main.bicep", "start": { "line": 2, "column": 24 }, "end": { "line": 2, "column": 36 }, "text": "null" }])
    );
}

#[test]
fn neither_a_baseline_nor_a_fix_holds_a_secret() {
    let project = project(
        "param name string
@secure()
param word string = 'hunter1'
resource server 'Microsoft.Sql/servers@2021-11-01' = {
  name: name
  location: 'global'
  properties: { administratorLogin: word, administratorLoginPassword: concat('hunter2', name) }
}",
    );
    run(&project, UPDATE);
    let mut all = project.read("known.json");
    assert!(all.contains("secure-parameter-default") && all.contains("prefer-interpolation"));
    for format in ["json", "sarif"] {
        all += &run(&project, &format!("check --diagnostics-format {format}")).stdout;
    }
    assert!(
        !all.contains("hunter1") && !all.contains("hunter2"),
        "{all}"
    );
}

#[test]
fn unsafe_fixes_are_counted_and_applied_on_request_unless_they_break_a_caller() {
    let project = project(
        "//- main.bicep
param passed string
param spare string = helper
param helper string = 'b'
//- main.bicepparam
using 'main.bicep'
param passed = 'x'
",
    );
    let output = run(&project, "check --fix");
    assert!(
        output.stderr.starts_with("Left 2 fixes that may change"),
        "{output:?}"
    );
    let output = run(&project, "check --fix --unsafe-fixes");
    assert!(
        output
            .stderr
            .starts_with("Applied 2 fixes to 1 file.\nLeft 1 fix that would add"),
        "{output:?}"
    );
    assert_eq!(project.read("main.bicep").trim(), "param passed string");
    assert_eq!(run(&project, "check --unsafe-fixes").status, 2);
}

#[test]
fn standard_input_stands_in_for_a_file_and_no_file_is_written() {
    let project = project(
        "//- infra/main.bicep\noutput kept int = 1\n//- infra/part.bicep\nparam size int = 1\n",
    );
    let stored = project.read("infra/main.bicep");
    let named = "- --stdin-filename infra/main.bicep";
    let call = "module part 'part.bicep' = { params: { size:   json('null') } }\n";

    let unnamed = piped(&project, "check - --diagnostics-format concise", call);
    assert!(
        unnamed.status == 1 && unnamed.stdout.starts_with("stdin.bicep:1:"),
        "{unnamed:?}"
    );
    assert_eq!(piped(&project, &format!("check {named}"), call).status, 0);
    let fixed = piped(&project, &format!("check --fix {named}"), call);
    assert_eq!(fixed.stdout, call.replace("json('null')", "null"));
    assert_eq!(piped(&project, "check --fix -", &stored).stdout, stored);
    assert_eq!(
        piped(&project, &format!("format {named}"), call).stdout,
        call.replace("   ", " ")
    );
    assert_eq!(piped(&project, "format --check -", call).status, 1);
    assert!(
        piped(&project, &format!("build {named}"), call)
            .stdout
            .contains("\"resources\"")
    );
    let values = piped(
        &project,
        "build-params -",
        "\u{feff}using 'infra/part.bicep'\r\nparam size = 27",
    );
    assert!(values.stdout.contains("27"), "{values:?}");

    assert_eq!(project.read("infra/main.bicep"), stored);
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 1);
    for line in [
        "check - infra",
        "check --stdin-filename a.bicep",
        "check - --stdin-filename infra",
    ] {
        assert_eq!(piped(&project, line, "").status, 2, "{line}");
    }
}

#[test]
fn a_missing_variable_can_be_a_warning_but_never_in_a_build() {
    let project = project(
        "//- prod.bicepparam
using 'main.bicep'
extends 'base.bicepparam'
var key = readEnvironmentVariable('TRICEP_UNSET')
param first = '${key}-a'
//- base.bicepparam
using none
param second = readEnvironmentVariable('TRICEP_UNSET_TOO')
//- main.bicep
param first string
param second string
output both string = '${first}${second}'
",
    );
    assert_eq!(run(&project, "check").status, 1);
    for (level, warnings) in [("warning", 2), ("off", 0)] {
        let config = json!({ "tricep": { "diagnostics": { "BCP427": level } } });
        project.write("bicepconfig.json", config.to_string());
        let checked = run(&project, "check --diagnostics-format concise");
        assert_eq!(
            (checked.status, checked.stdout.lines().count()),
            (0, warnings),
            "{checked:?}"
        );
        assert_eq!(
            run(&project, "plan").stdout.matches("is not set.").count(),
            2
        );

        let built = run(
            &project,
            "build-params prod.bicepparam --diagnostics-format concise",
        );
        assert!(
            built.status == 1 && built.stderr.contains("error[BCP427]"),
            "{built:?}"
        );
        assert_eq!(
            built.stderr.matches("`TRICEP_UNSET`").count(),
            1,
            "{built:?}"
        );
        let mut inheriting = project.command();
        inheriting
            .args(["build-params", "prod.bicepparam"])
            .env("TRICEP_UNSET", "set");
        assert_eq!(Output::of(&mut inheriting).status, 1);
        assert!(!project.path("prod.json").exists());
    }
}

#[test]
fn a_baseline_may_have_comments_and_trailing_commas() {
    let project = project(OLD);
    run(&project, UPDATE);
    let written = project.read("known.json");
    let loose = written.replace("}\n  ]", "},\n  ]");
    let commented = format!("\u{feff}// Until the next release.\r\n{loose}");
    project.write("known.json", &commented);
    assert_eq!(run(&project, WITH_BASELINE).status, 0);
    let refused = run(&project, UPDATE);
    assert!(refused.stderr.contains("has comments"), "{refused:?}");
    assert_eq!(project.read("known.json"), commented);

    project.write("known.json", loose);
    assert_eq!(run(&project, UPDATE).status, 0);
    assert_eq!(project.read("known.json"), written);
}

#[test]
fn a_baseline_holds_a_warning_about_a_setting_whichever_file_is_checked() {
    let project = project(
        "//- a.bicep\n//- b.bicep\n//- bicepconfig.json\n{ \"tricep\": { \"nothing\": 1 } }",
    );
    assert_eq!(run(&project, "check --deny-warnings").status, 1);
    run(&project, "check --baseline known.json --update-baseline");
    assert_eq!(
        run(
            &project,
            "check b.bicep --baseline known.json --deny-warnings"
        )
        .status,
        0
    );
}

#[test]
fn a_computed_key_is_not_fixed_into_a_constant_that_may_be_missing() {
    let source = "var stage = 'dev'\nvar sizes = { 'app-prod': 3 }
output size int = stage == 'prod' ? sizes[concat('app-', stage)] : 1\n";
    let project = project(source);
    assert_eq!(run(&project, "check --fix").status, 0);
    assert_eq!(project.read("main.bicep"), source);
}
