//! What users wrote never becomes a link or a command, and their secrets are never shown.

use serde_json::{Value, json};
use tricep_tests::{Editor, Output, usual_capabilities};

use crate::project;

/// The answers to `features` at the start and the end of each word of the current file.
fn answers_throughout(editor: &mut Editor, features: &[&str]) -> Vec<Value> {
    let name = &editor.project.current;
    let text = editor.text(name);
    let is_edge = |at: &usize| {
        text.as_bytes()[at - 1].is_ascii_alphanumeric()
            != text.as_bytes()[*at].is_ascii_alphanumeric()
    };
    let mut answers = Vec::new();
    for offset in (1..text.len()).filter(is_edge) {
        let position = editor.position(name, offset);
        let range = json!({ "start": position, "end": position });
        let params = json!({ "position": position, "range": range, "context": { "diagnostics": [], "triggerKind": 1, "isRetrigger": false } });
        answers.extend(
            features
                .iter()
                .map(|feature| editor.ask(feature, params.clone())),
        );
    }
    answers
}

/// The Markdown anywhere in an answer.
fn markdown(answer: &Value) -> Vec<&str> {
    match answer {
        Value::Object(_) if answer["kind"] == "markdown" => vec![answer["value"].as_str().unwrap()],
        Value::Object(members) => members.values().flat_map(markdown).collect(),
        Value::Array(items) => items.iter().flat_map(markdown).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn no_description_name_or_value_makes_a_link_in_the_editor() {
    use pulldown_cmark::{Event, Parser, Tag};

    let fixture = "\
@description(§)\n@allowed([§])\nparam a string = §\n\
@description(§)\nfunc f(@description(§) x § | string) string => x\n\
type t = { @description(§)\n §: § }\n\
param b t = { §: § }\n\
resource r 'A.b/c@2020-01-01' = { name: § }\n\
resource s § = { name: a }\n\
module m 'm.bicep' = { params: { c: a } }\n\
output o string = f(b[§] ?? m.outputs.d)\n\
//- m.bicep\nmetadata description = §\n@recommended([§])\n@description(§)\nparam c string = §\n@description(§)\noutput d string = c\n";
    let project = project(&fixture.replace(
        '§',
        r"'`\n```\n\n[x](command:y) <img src=z> ![](https://a.invalid) `'",
    ));
    let answers = answers_throughout(&mut project.editor(), &["hover", "signatureHelp"]);
    let pages: Vec<&str> = answers.iter().flat_map(markdown).collect();
    assert!(pages.iter().filter(|page| page.contains("src=z")).count() > 10);
    for page in pages {
        let is_active = |event: Event<'_>| match event {
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => true,
            Event::Start(Tag::Link { dest_url, .. }) => !dest_url.starts_with("https://"),
            _ => false,
        };
        assert!(!Parser::new(page).any(is_active), "{page}");
    }
}

#[test]
fn no_name_or_value_makes_a_variable_in_a_snippet() {
    let project =
        project(r"output a { '$CLIPBOARD': '\${TM_FILEPATH}' | '|}$HOME', '}': '$HOME' } = $0");
    let list = project.editor().ask("completion", json!({}));
    let snippets = list["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|item| item["insertTextFormat"] == 2);
    let texts: Vec<&str> = snippets
        .map(|item| item["textEdit"]["newText"].as_str().unwrap())
        .collect();
    let filled = texts
        .iter()
        .find(|text| text.contains("CLIPBOARD"))
        .unwrap();
    // Inside a choice only commas, bars and backslashes mean anything.
    let lines: Vec<&str> = filled.lines().map(str::trim).collect();
    assert_eq!(
        lines,
        [
            "{",
            r"'\$CLIPBOARD': ${1|'\\${TM_FILEPATH}','\|}$HOME'|}",
            r"'}': '\$HOME'",
            "}"
        ]
    );
}

#[test]
fn no_name_or_type_makes_markup_in_the_graph() {
    let project = project(
        r#"resource r '"] click n0 call alert()\n%%{init}%% <img src=x> `a`' = { name: 'a' }"#,
    );
    let graph = project.run(&["graph", "main.bicep"]).stdout;
    assert!(
        graph.contains("alert") && graph.lines().count() == 2,
        "{graph}"
    );
    assert!(
        graph.matches('"').count() == 2 && !["<img", "%%", "`"].iter().any(|it| graph.contains(it)),
        "{graph}"
    );
}

#[cfg(unix)]
#[test]
fn no_name_or_value_makes_a_command_in_a_log() {
    let value = r"'\n::stop-commands::a ##vso[task.complete]b ##[error]c \u{1b}[2J'";
    let project = project(&format!(
        "//- ::warning::##[a].bicep\noutput a int = {value} // \u{1b}[2J\n"
    ));
    for format in ["default", "concise", "json", "sarif", "github"] {
        let report = project
            .run(&["check", "--diagnostics-format", format])
            .stdout;
        assert!(
            report.contains("task.complete")
                && !["##vso[", "##[", "\u{1b}"]
                    .iter()
                    .any(|it| report.contains(it)),
            "{report}"
        );
        let commands = report
            .lines()
            .filter(|line| line.trim_start().starts_with("::"))
            .count();
        assert_eq!(commands, usize::from(format == "github"), "{report}");
        if format == "json" {
            let entries: Value = serde_json::from_str(&report).unwrap();
            assert!(
                entries[0]["message"]
                    .as_str()
                    .unwrap()
                    .contains("##vso[task.complete]")
            );
        }
    }
}

const SECRETS: &str = "\
//- main.bicepparam
using 'main.bicep'
var read = readEnvironmentVariable('TOKEN')
var loaded = loadJsonContent('keys.json')
param short = loaded.key
param listed = [loaded.key]
param shaped = { kind: loaded.key, count: -loaded.key, other: loaded.missing }
param stage = read
param count = int(read)
param data = { a: json(read), b: { a: 1 }[read] }
param plain = toUpper('${read}')
//- keys.json
{ \"key\": \"hunter2\" }
//- main.bicep
@secure()
@minLength(30)
param short string
@secure()
param listed string
@secure()
param shaped { kind: 'a', count: int }
param stage 'test' | 'live'
param count int
param data object
param plain string
";

#[test]
fn secure_values_and_the_environment_are_shown_nowhere() {
    let project = project(SECRETS);
    let program = || {
        let mut program = project.command();
        program.env("TOKEN", "hunter2");
        program
    };
    let mut shown = String::new();
    for command in [&["check"][..], &["build-params", "main.bicepparam"]] {
        let output = Output::of(program().args(command));
        assert_eq!(output.status, 1);
        shown += &(output.stdout + &output.stderr);
    }
    let options =
        json!({ "hover.armExpression": true, "inlayHints": { "values": true, "types": true } });
    let params = json!({ "capabilities": usual_capabilities(), "initializationOptions": options });
    let mut editor = project.editor_from(&mut program(), params);
    editor.open("main.bicepparam");
    let all = json!({ "range": { "start": { "line": 0, "character": 0 }, "end": { "line": 99, "character": 0 } } });
    let document = editor.document("main.bicepparam");
    let mut answers = answers_throughout(
        &mut editor,
        &["hover", "signatureHelp", "completion", "codeAction"],
    );
    answers.extend([
        editor.ask("inlayHint", all),
        editor.request("tricep/template", document),
    ]);
    answers.extend(editor.diagnostics("main.bicepparam"));
    shown += &json!([answers, editor.unread]).to_string();
    assert!(shown.contains("the environment gives another value") && shown.contains("'***'"));
    let leak = shown.to_ascii_lowercase().find("hunter2");
    assert_eq!(
        leak.map(|at| &shown[shown.floor_char_boundary(at.saturating_sub(300))..at]),
        None
    );
}

#[test]
fn a_secure_value_that_a_list_rejects_is_not_quoted() {
    let project = project(
        "//- a.bicep\n@secure()\n@allowed(['x'])\nparam key string = 'hunter2'\n\
         //- a.bicepparam\nusing 'a.bicep'\nparam key = 'hunter2'\n\
         //- b.json\n{\"$schema\": \"deploymentTemplate.json\", \"resources\": [], \
         \"parameters\": {\"key\": {\"type\": \"secureString\", \"allowedValues\": [\"x\"]}}}\n\
         //- main.bicep\nmodule a 'a.bicep' = { params: { key: 'hunter2' } }\n\
         module b 'b.json' = { params: { key: 'hunter2' } }\n",
    );
    let shown = project
        .run(&["check", "--diagnostics-format", "concise"])
        .stdout;
    assert!(
        shown.matches("`'x'`").count() == 4 && !shown.contains("hunter2"),
        "{shown}"
    );
}

#[test]
fn a_message_shows_loaded_content_only_where_it_is_passed_as_plain() {
    let project = project(
        "//- main.bicep\nvar loaded = loadJsonContent('keys.json')\nvar same = loaded\nvar slip = same.kye\n\
         var sum = loaded.key + 1\noutput size int = loaded.size\n\
         //- keys.json\n{\"key\": \"hunter2\", \"size\": \"large\"}\n",
    );
    let shown = project.run(&["check"]).stdout;
    assert!(
        ["BCP053", "BCP045", "'large'"]
            .iter()
            .all(|it| shown.contains(it))
            && !shown.contains("hunter2"),
        "{shown}"
    );
}

#[test]
fn a_value_from_the_environment_may_be_any_that_is_allowed() {
    let project = project(
        "//- main.bicepparam\nusing 'main.bicep'\nparam a = toLower(readEnvironmentVariable('A'))\n\
         param b = { c: [readEnvironmentVariable('B')] }\n\
         //- main.bicep\nparam a 'x' | 'y'\nparam b { c: ('x' | 'y')[] }\n",
    );
    let status = |a, b| {
        Output::of(
            project
                .command()
                .env("A", a)
                .env("B", b)
                .args(["build-params", "."]),
        )
        .status
    };
    assert_eq!(
        [status("X", "y"), status("z", "y"), status("x", "z")],
        [0, 1, 1]
    );
}
