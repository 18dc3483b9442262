//! Which files a build may write over.

use serde_json::{Value, json};
use tricep_tests::{Output, Project};

use crate::offline::{run, with_input};
use crate::{project, utf16};

const FILES: &str = "param size int
output o int = size
//- main.bicepparam
using 'main.bicep'
param size = 1
//- other.bicep
// Mine.
";
const TEMPLATE_SCHEMA: &str =
    "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#";
const PARAMETERS_SCHEMA: &str =
    "https://schema.management.azure.com/schemas/2019-04-01/deploymentParameters.json#";
const BUILD: &[&str] = &["build", "main.bicep"];
const BUILD_PARAMS: &[&str] = &["build-params", "main.bicepparam"];

fn built_template(generator: &str) -> String {
    let metadata = json!({"_generator": {"name": generator, "version": "0.1.0"}});
    format!(
        "{:#}",
        json!({"$schema": TEMPLATE_SCHEMA, "metadata": metadata, "resources": []})
    )
}

fn parameters() -> Value {
    json!({"$schema": PARAMETERS_SCHEMA, "contentVersion": "1.0.0.0", "parameters": {"size": {"value": 9}}})
}

/// Whether `command` replaces a `main.json` that holds `content`. A refusal must leave it as it was.
#[track_caller]
fn replaces(project: &Project, command: &[&str], content: impl AsRef<[u8]>) -> bool {
    project.write("main.json", &content);
    let output = project.run(command);
    let is_kept = std::fs::read(project.path("main.json")).unwrap() == content.as_ref();
    assert_eq!(output.status, if is_kept { 2 } else { 0 }, "{output:?}");
    assert_eq!(output.stderr.contains("--outfile"), is_kept, "{output:?}");
    !is_kept
}

#[test]
fn the_output_of_any_compiler_is_replaced_by_its_own_kind_only() {
    let project = project(FILES);
    let official = built_template("bicep");
    let in_utf16: Vec<u8> = utf16(&format!("\u{feff}{official}"), u16::to_le_bytes);
    let templates = [
        built_template("tricep").into_bytes(),
        official.replace('\n', "\r\n").into_bytes(),
        official
            .replace("  \"resources\"", "<<<<<<< HEAD\n  \"resources\"")
            .into_bytes(),
        in_utf16,
    ];
    for template in &templates {
        assert!(replaces(&project, BUILD, template));
        assert!(!replaces(&project, BUILD_PARAMS, template));
        assert!(!replaces(
            &project,
            &[BUILD_PARAMS, &["--outfile", "main.json"]].concat(),
            template
        ));
    }
    assert!(replaces(&project, BUILD, ""));
}

#[test]
fn a_parameter_file_is_replaced_only_while_it_is_as_it_was_built() {
    let project = project(FILES);
    let build = |size: u8| {
        let source = format!("using 'main.bicep'\nparam size = {size}\n");
        project.write("main.bicepparam", source);
        project.run(BUILD_PARAMS).status
    };
    assert_eq!([build(1), build(2)], [0, 0]);
    let built = project.read("main.json");
    assert!(!replaces(&project, BUILD, &built));

    project.write("main.json", built.replace('\n', "\r\n"));
    assert_eq!(build(3), 0);

    // The same values in another layout hold nothing that could be lost.
    let compact = serde_json::from_str::<Value>(&project.read("main.json")).unwrap();
    assert!(replaces(&project, BUILD_PARAMS, compact.to_string()));

    let by_hand = project.read("main.json").replace(": 3", ": 30");
    assert!(!replaces(&project, BUILD_PARAMS, &by_hand));
    let forced = [BUILD_PARAMS, &["--force"]].concat();
    assert!(replaces(&project, &forced, &by_hand));
    assert!(!replaces(&project, &forced, built_template("bicep")));
}

#[test]
fn a_hand_written_file_is_replaced_only_by_name_and_by_its_own_kind() {
    let project = project(FILES);
    let nested: Value = serde_json::from_str(&built_template("bicep")).unwrap();
    let template =
        json!({"$schema": TEMPLATE_SCHEMA, "resources": [{"properties": {"template": nested}}]});
    let commented = format!("{:#}", parameters()).replace('9', "9 // Agreed with finance.");
    for (command, content) in [
        (BUILD, format!("{template:#}")),
        (BUILD, built_template("portal-export")),
        (BUILD_PARAMS, parameters().to_string()),
        (BUILD_PARAMS, format!("{:#}\n", parameters())),
        (BUILD_PARAMS, commented),
    ] {
        assert!(!replaces(&project, command, &content));
        assert!(!replaces(
            &project,
            &[command, &["--outdir", "."]].concat(),
            &content
        ));
        assert!(replaces(
            &project,
            &[command, &["--outfile", "main.json"]].concat(),
            &content
        ));
    }
    for content in [
        r#"{"regions": ["north"]}"#,
        "[1]",
        "\"north\"",
        "// Mine.\n{\"a\": ",
    ] {
        assert!(!replaces(
            &project,
            &[BUILD, &["--outfile", "main.json"]].concat(),
            content
        ));
    }
    assert_eq!(
        project
            .run(&[BUILD, &["--outfile", "other.bicep"]].concat())
            .status,
        2
    );
    assert_eq!(project.read("other.bicep").trim(), "// Mine.");
}

#[test]
fn the_editor_replaces_only_what_was_built() {
    let project = project(FILES);
    let build = |command: &str, file: &str| {
        let arguments = json!({"command": command, "arguments": [project.uri(file)]});
        project
            .editor_with(json!({}))
            .try_request("workspace/executeCommand", arguments)
            .is_ok()
    };
    let by_hand = json!({"$schema": TEMPLATE_SCHEMA, "resources": []}).to_string();
    project.write("main.json", &by_hand);
    assert!(!build("tricep.build", "main.bicep"));

    assert!(build("tricep.buildParams", "main.bicepparam"));
    project.write("main.bicepparam", "using 'main.bicep'\nparam size = 2\n");
    assert!(build("tricep.buildParams", "main.bicepparam"));
    assert!(
        project
            .read("main.parameters.json")
            .contains("\"value\": 2")
    );
    assert_eq!(project.read("main.json"), by_hand);

    // As if `generate-params` had started it, and the user had filled it in.
    project.write("main.parameters.json", format!("{:#}\n", parameters()));
    assert!(!build("tricep.buildParams", "main.bicepparam"));
    assert!(
        project
            .read("main.parameters.json")
            .contains("\"value\": 9")
    );
}

#[test]
fn other_tools_take_a_template_for_generated() {
    let printed = project(FILES).run(&[BUILD, &["--stdout"]].concat()).stdout;
    assert_eq!(
        serde_json::from_str::<Value>(&printed).unwrap()["metadata"]["_generator"],
        json!({"name": "bicep", "version": "0.49.2", "tricep": env!("CARGO_PKG_VERSION")})
    );
}

#[test]
fn check_says_that_a_file_is_json() {
    let project = project(FILES);
    project.write("main.json", built_template("bicep"));
    let output = project.run(&["check", "--fix", "main.json"]);
    assert!(
        output.status == 2 && output.stderr.contains("main.json is JSON"),
        "{output:?}"
    );
    assert!(!output.stdout.contains("BCP"), "{output:?}");
}

#[test]
fn the_template_beside_the_parameters_replaces_none_that_is_written_by_hand() {
    let project = project(FILES);
    let own = json!({"$schema": TEMPLATE_SCHEMA, "resources": []}).to_string();
    project.write("out.template.json", &own);
    project.write("main.template.json", &own);
    let named = run(
        &project,
        "build-params main.bicepparam --with-template --outfile out.json",
    );
    let line = "build-params - --stdin-filename main.bicepparam --with-template";
    let piped = Output::of(&mut with_input(
        &project,
        line,
        project.read("main.bicepparam"),
    ));
    assert_eq!((named.status, piped.status), (2, 2), "{named:?} {piped:?}");
    assert_eq!(project.read("out.template.json"), own);
    assert_eq!(project.read("main.template.json"), own);
}

#[test]
fn no_command_writes_over_another_source_file() {
    let project = project(&format!("{FILES}//- out/other.bicep\n// Mine too.\n"));
    for line in [
        "format . --outdir out",
        "generate-params main.bicep --output-format bicepparam --outfile out/other.bicep",
    ] {
        assert_eq!(run(&project, line).status, 2, "{line}");
        assert_eq!(project.read("out/other.bicep"), "// Mine too.\n");
    }
}

#[test]
fn generated_parameters_displace_nothing() {
    let project = project(
        "param size int
param name string
//- base.bicepparam
using none
param size = 1
//- main.bicepparam
using 'main.bicep'
extends 'base.bicepparam'
",
    );
    let stored = "{\r\n\t// Mine.\r\n\t\"parameters\": {\r\n\t\t\"Size\": { \"value\": 1.10 }";
    project.write("main.parameters.json", format!("{stored}\r\n\t}}\r\n}}"));
    assert_eq!(run(&project, "generate-params main.bicep").status, 0);
    let added = project.read("main.parameters.json").replacen(stored, "", 1);
    assert_eq!(
        added,
        ",\r\n\t\t\"name\": {\r\n\t\t\t\"value\": \"\"\r\n\t\t}\r\n\t}\r\n}"
    );
    assert_eq!(
        run(
            &project,
            "generate-params main.bicep --output-format bicepparam"
        )
        .status,
        0
    );
    assert!(
        project
            .read("main.bicepparam")
            .ends_with("'base.bicepparam'\n\nparam name = ''\n")
    );
}
