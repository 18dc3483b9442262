//! `build`, `build-params` and `generate-params`, on the command line and in the editor.

use serde_json::{Value, json};
use tricep_tests::Output;

use crate::project;

const FILES: &str = "param name string
param count int = 1
output o string = '${na$0me}${count}'
//- main.bicepparam
using 'main.bicep'
param name = readEnvironmentVariable('TRICEP_TEST_NAME', 'plain')
";

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

#[test]
fn the_template_goes_where_the_flags_say() {
    let project = project(FILES);
    let printed = project.run(&["build", "main.bicep", "--stdout"]).stdout;
    assert_eq!(
        parsed(&printed)["outputs"]["o"]["value"],
        "[format('{0}{1}', parameters('name'), parameters('count'))]"
    );
    assert!(!project.path("main.json").exists());
    for (flags, path) in [
        (&["main.bicep"][..], "main.json"),
        (&["main.bicep", "--outfile", "a/b.json"], "a/b.json"),
        (&["--pattern", "*", "--outdir", "out"], "out/main.json"),
    ] {
        assert_eq!(project.run(&[&["build"], flags].concat()).status, 0);
        assert_eq!(project.read(path), printed);
    }
}

#[test]
fn an_output_folder_mirrors_the_folder_that_the_inputs_share() {
    let project =
        project("//- infra/a/main.bicep\nparam a int\n//- infra/b/main.bicep\nparam b int");
    for (inputs, folder) in [
        (&["infra"][..], "one"),
        (&["--pattern", "infra/**/*.bicep"], "two"),
        (&["infra/a/main.bicep", "infra/b"], "three"),
    ] {
        assert_eq!(
            project
                .run(&[&["build", "--outdir", folder], inputs].concat())
                .status,
            0
        );
        for name in ["a", "b"] {
            assert_eq!(
                parsed(&project.read(&format!("{folder}/{name}/main.json")))["parameters"][name]["type"],
                "int"
            );
        }
    }
    project.write("infra/a/main.txt", "");
    let output = project.run(&["build", "infra/a/main.bicep", "infra/a/main.txt"]);
    assert!(
        output.status == 2 && output.stderr.contains("would both be written"),
        "{}",
        output.stderr
    );
}

#[test]
fn an_error_or_a_denied_warning_leaves_the_old_output() {
    let project =
        project("module m 'm.bicep' = { name: 'm' }\n//- m.bicep\nvar a = b\n//- main.json\nold");
    let output = project.run(&["build", "main.bicep", "--diagnostics-format", "concise"]);
    assert_eq!((output.status, &*output.stdout), (1, ""));
    assert!(
        output.stderr.contains("m.bicep:1:9: error[BCP057]"),
        "{}",
        output.stderr
    );
    project.write("m.bicep", "var unused = 1");
    assert_eq!(
        project
            .run(&["build", "main.bicep", "--deny-warnings"])
            .status,
        1
    );
    assert_eq!(project.read("main.json"), "old");
}

#[test]
fn an_input_is_never_replaced() {
    let project = project("output o object = loadJsonContent('main.json')\n//- main.json\n{}");
    for flags in [&[][..], &["--outfile", "main.bicep"]] {
        let output = project.run(&[&["build", "main.bicep"], flags].concat());
        assert!(
            output.status == 2 && output.stderr.contains("is an input"),
            "{}",
            output.stderr
        );
    }
    assert_eq!(project.read("main.json"), "{}");
}

#[test]
fn each_verb_takes_its_own_kind_of_file() {
    let project = project(FILES);
    assert!(
        project
            .run(&["build", "main.bicepparam"])
            .stderr
            .contains("use `build-params`")
    );
    assert!(
        project
            .run(&["build-params", "main.bicep"])
            .stderr
            .contains("use `build`")
    );
    assert_eq!(
        project
            .run(&[
                "build-params",
                "main.bicepparam",
                "--bicep-file",
                "other.bicep"
            ])
            .status,
        2
    );
    assert_eq!(
        project
            .run(&[
                "build-params",
                "main.bicepparam",
                "--bicep-file",
                "main.bicep"
            ])
            .status,
        0
    );
    assert_eq!(
        parsed(&project.read("main.json"))["parameters"],
        json!({"name": {"value": "plain"}})
    );
}

#[test]
fn overrides_replace_and_add_values_and_are_never_shown() {
    let project = project(FILES);
    let run = |overrides: &str| {
        let arguments = ["build-params", "main.bicepparam", "--stdout"];
        Output::of(
            project
                .command()
                .args(arguments)
                .env("BICEP_PARAMETERS_OVERRIDES", overrides),
        )
    };
    let both = parsed(&run(r#"{"name": "${x}", "count": 7}"#).stdout);
    let values = parsed(both["parametersJson"].as_str().unwrap());
    assert_eq!(
        values["parameters"],
        json!({"name": {"value": "${x}"}, "count": {"value": 7}})
    );
    assert_eq!(
        parsed(both["templateJson"].as_str().unwrap())["parameters"]["count"]["type"],
        "int"
    );
    assert_eq!(both["templateSpecId"], Value::Null);
    for broken in [
        r#"{"count": "hunter2"}"#,
        r#"{"unknown": "hunter2"}"#,
        "hunter2",
    ] {
        let output = run(broken);
        assert!(
            output.status > 0 && !output.stderr.contains("hunter2"),
            "{broken}: {}",
            output.stderr
        );
    }
}

#[test]
fn generated_parameter_files_keep_what_is_there() {
    let project = project(
        "param a 'x' | 'y'\nparam b { n: int, m: int? }\nparam c int = 4\nparam d string = deployment().name",
    );
    project.write(
        "main.parameters.json",
        r#"{"parameters": {"A": {"value": "mine"}}}"#,
    );
    assert_eq!(project.run(&["generate-params", "main.bicep"]).status, 0);
    let expected = json!({"parameters": {"A": {"value": "mine"}, "b": {"value": {"n": 0}}}});
    assert_eq!(parsed(&project.read("main.parameters.json")), expected);

    project.write(
        "main.bicepparam",
        "using 'main.bicep'\r\n// Mine.\r\nparam a = 'y'\r\n",
    );
    project.run(&[
        "generate-params",
        "main.bicep",
        "--output-format",
        "bicepparam",
        "--include-params",
        "all",
    ]);
    let expected =
        "using 'main.bicep'\n// Mine.\nparam a = 'y'\n\nparam b = {\n  n: 0\n}\nparam c = 4\n";
    assert_eq!(
        project.read("main.bicepparam"),
        expected.replace('\n', "\r\n")
    );

    project.write("main.parameters.json", "{ // Mine.\n\"parameters\": {} }");
    assert_eq!(project.run(&["generate-params", "main.bicep"]).status, 0);
    assert!(project.read("main.parameters.json").contains("// Mine."));
}

#[test]
fn the_editor_builds_and_previews_the_buffer() {
    let project = project(FILES);
    let mut editor = project.editor_from(
        project.command().env("TRICEP_TEST_NAME", "hunter2"),
        json!({}),
    );
    let command =
        |name: &str, file: &str| json!({"command": name, "arguments": [project.uri(file)]});
    let preview = |file: &str| json!({"textDocument": {"uri": project.uri(file)}});
    editor.open("main.bicep");
    editor.replace("main.bicep", "= 1", "= 2");
    let path = editor.request(
        "workspace/executeCommand",
        command("tricep.build", "main.bicep"),
    );
    assert_eq!(path, project.path("main.json").to_str().unwrap());
    assert_eq!(
        parsed(&project.read("main.json"))["parameters"]["count"]["defaultValue"],
        2
    );
    assert_eq!(
        editor.request("tricep/template", preview("main.bicep"))["text"],
        project.read("main.json").trim_end()
    );

    let hidden = editor
        .request("tricep/template", preview("main.bicepparam"))
        .to_string();
    assert!(
        hidden.contains("readEnvironmentVariable") && !hidden.contains("hunter2"),
        "{hidden}"
    );
    editor.request(
        "workspace/executeCommand",
        command("tricep.buildParams", "main.bicepparam"),
    );
    assert_eq!(
        parsed(&project.read("main.parameters.json"))["parameters"]["name"]["value"],
        "hunter2"
    );

    editor.replace("main.bicep", "= 2", "");
    editor.request(
        "workspace/executeCommand",
        command("tricep.generateParams", "main.bicep"),
    );
    assert!(
        project
            .read("main.bicepparam")
            .ends_with("'plain')\n\nparam count = 0\n")
    );

    editor.replace("main.bicep", "${count}", "${missing}");
    assert!(
        editor.request("tricep/template", preview("main.bicep"))["error"]
            .as_str()
            .unwrap()
            .contains("line 3 (BCP057)")
    );
    assert!(
        editor
            .try_request(
                "workspace/executeCommand",
                command("tricep.build", "main.bicep")
            )
            .is_err()
    );
}

#[test]
fn hover_shows_the_arm_expression_only_when_asked() {
    let project = project(FILES);
    let shows = |options: Value| {
        let hover = project
            .editor_with(json!({"initializationOptions": options}))
            .ask("hover", json!({}));
        hover["contents"]
            .as_str()
            .unwrap()
            .contains("[parameters('name')]")
    };
    assert!(shows(json!({"hover": {"armExpression": true}})));
    assert!(!shows(json!({})));
}

#[test]
fn a_shared_base_gives_each_template_only_its_own_parameters() {
    let project = project(
        "param region string
param label string
output o string = '${region}${label}'
//- main.bicepparam
using 'main.bicep'
extends 'shared.bicepparam'
param label = '${team}-${region}'
//- shared.bicepparam
param region = 'north'
param team = 'web'
",
    );
    assert_eq!(project.run(&["check", "main.bicepparam"]).status, 0);
    let built = project.run(&["build-params", "main.bicepparam", "--outfile", "out.json"]);
    assert_eq!(built.status, 0, "{}", built.stderr);
    assert_eq!(
        parsed(&project.read("out.json"))["parameters"],
        json!({ "label": { "value": "web-north" }, "region": { "value": "north" } })
    );
    assert_eq!(project.run(&["check", "shared.bicepparam"]).status, 1);
}

#[test]
fn json_that_is_not_utf8_gets_a_warning_wherever_it_is_read() {
    let template = b"{\"$schema\": \"deploymentTemplate.json#\", \"resources\": [], \"variables\": {\"a\": \"caf\xe9\"}}";
    let configuration = b"{} // caf\xe9";
    for (source, text, name, bytes) in [
        (
            "main.bicep",
            "module m 't.json' = {}",
            "t.json",
            &template[..],
        ),
        (
            "main.bicep",
            "import * as t from 't.json'",
            "t.json",
            template,
        ),
        ("main.bicepparam", "using 't.json'", "t.json", template),
        ("main.bicep", "", "bicepconfig.json", configuration),
    ] {
        let project = project("");
        project.write(source, text);
        project.write(name, bytes);
        let checked = project.run(&["check", source]);
        let printed = checked.stdout + &checked.stderr;
        assert_eq!(checked.status, 0, "{printed}");
        assert_eq!(
            printed.matches("warning[invalid-encoding]").count(),
            1,
            "{printed}"
        );
    }
}

#[test]
fn loaded_fractions_are_spelt_as_azure_spells_them() {
    let project = project(
        "output o array = loadYamlContent('n.yaml')\n//- n.yaml\n[0.25, 3e-9, 4e21, -.inf, .nan]",
    );
    let printed = project.run(&["build", "main.bicep", "--stdout"]).stdout;
    let wanted = ["0.25", "3E-09", "4E+21", "-Infinity", "NaN"].map(|it| format!("[json('{it}')]"));
    assert_eq!(parsed(&printed)["variables"]["$fxv#0"], json!(wanted));
}

#[test]
fn the_help_promises_no_default_path() {
    let project = crate::project("");
    for command in ["build", "build-params"] {
        let help = project.run(&[command, "--help"]).stdout;
        assert!(
            help.contains("folders to search") && !help.contains("[default: .]"),
            "{help}"
        );
    }
}
