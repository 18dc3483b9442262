//! Files as people and other programs save them give the result of a clean one, or a message that names the cause.

use std::fs;

use serde_json::{Value, json};
use tricep_tests::{Output, Project};

use crate::{project, utf16};

const PROJECT: &str = r#"
// Größe 😀
@description('名前 👩‍👩‍👧 עברית')
param name string = '😀'
param spare int = 1
#disable-next-line no-unused-vars
var unused = 1
module child 'child.bicep' = {
  params: { name: /* 😀 */ name }
}
output all array = [name, loadJsonContent('data.json'), loadYamlContent('data.yaml')]
//- child.bicep
param name string
output name string = '€${name}'
//- main.bicepparam
using 'main.bicep' // é
param name = 'größe'
//- bicepconfig.json
{
  // é
  "analyzers": { "core": { "rules": { "no-unused-params": { "level": "info" } } } }
}
//- data.json
{
  // é
  "größe": ["😀"]
}
//- data.yaml
größe: |
    é
    😀
ende: 1
"#;
const FILES: [&str; 6] = [
    "main.bicep",
    "child.bicep",
    "main.bicepparam",
    "bicepconfig.json",
    "data.json",
    "data.yaml",
];

/// What `check`, `build` and `build-params` print.
fn results(project: &Project) -> [String; 3] {
    let commands = [
        &["check"][..],
        &["build", "main.bicep", "--stdout"],
        &["build-params", "main.bicepparam", "--stdout"],
    ];
    commands.map(|command| {
        let output = project.run(&[command, &["--diagnostics-format", "concise"]].concat());
        assert_eq!(output.status, 0, "{output:?}");
        output.stdout
    })
}

#[test]
fn marks_line_endings_tabs_and_utf16_change_no_result() {
    let clean = results(&project(PROJECT));
    assert!(
        clean[0].starts_with("main.bicep:4:7: info[no-unused-params]")
            && clean[1].contains(r"é\n😀\n"),
        "{clean:?}"
    );
    let forms: [fn(&str) -> Vec<u8>; 7] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        // YAML forbids tabs.
        |text| {
            if text.contains('|') {
                text.into()
            } else {
                text.replace("\n  ", "\n\t").into()
            }
        },
        |text| {
            if text.contains('|') {
                text.into()
            } else {
                text.trim_end().into()
            }
        },
        |text| utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
        |text| {
            utf16(
                &format!("\u{feff}{}", text.replace('\n', "\r\n")),
                u16::to_be_bytes,
            )
        },
    ];
    for (number, form) in forms.into_iter().enumerate() {
        let project = project(PROJECT);
        FILES
            .iter()
            .for_each(|name| project.write(name, form(&project.read(name))));
        assert_eq!(results(&project), clean, "form {number}");
        assert_eq!(project.run(&["format"]).status, 0);
        assert_eq!(results(&project), clean, "form {number}, formatted");
    }
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| {
            text.chars()
                .map(|it| u8::try_from(it).unwrap_or(b'?'))
                .collect()
        },
        |text| {
            utf16(
                &text.replace(|it: char| !it.is_ascii(), "x"),
                u16::to_le_bytes,
            )
        },
        |text| utf16(text, u16::to_be_bytes),
        |text| {
            format!("\u{feff}{text}")
                .chars()
                .flat_map(|it| u32::from(it).to_le_bytes())
                .collect()
        },
    ];
    for (name, (number, form)) in FILES
        .iter()
        .flat_map(|name| forms.iter().enumerate().map(move |it| (name, it)))
    {
        let project = project(PROJECT);
        let bytes = form(&project.read(name).replace('€', "é"));
        project.write(name, &bytes);
        let report = project
            .run(&["check", "--diagnostics-format", "concise"])
            .stdout;
        assert!(
            report.contains("it as UTF-8"),
            "{name}, form {number}: {report}"
        );
        project.run(&["format"]);
        assert_eq!(fs::read(project.path(name)).unwrap(), bytes);
    }
}

#[test]
fn odd_names_and_upper_case_extensions_work() {
    let project = project(
        "//- a b/100% é#/MAIN.BICEP\nmodule m '../%20 名.Bicep' = { params: { size: loadJsonContent('D.JSON') } }\n\
         module n 'T.JSON' = {}\n\
         //- a b/100% é#/D.JSON\n1\n\
         //- a b/100% é#/T.JSON\n{ \"$schema\": \"deploymentTemplate.json#\", \"resources\": [] }\n\
         //- a b/%20 名.Bicep\nparam size int\noutput   size int = size\n\
         //- P.BICEPPARAM\nusing 'a b/%20 名.Bicep'\nparam size = 1\n",
    );
    assert_eq!(
        project.run(&["check"]).stderr,
        "Checked 3 files: no errors, no warnings.\n"
    );
    for command in ["format", "build", "build-params"] {
        assert_eq!(project.run(&[command, "."]).status, 0, "{command}");
    }
    assert_eq!(
        project.read("a b/%20 名.Bicep"),
        "param size int\noutput size int = size\n"
    );
    assert!(project.path("a b/100% é#/MAIN.json").exists() && project.path("P.json").exists());
    assert_eq!(
        project.editor().diagnostics(&project.current),
        [Value::Null; 0]
    );
}

#[cfg(unix)]
#[test]
fn linked_files_and_folders_are_read_like_any_other() {
    use std::os::unix::fs::symlink;

    let (clean, project) = (results(&project(PROJECT)), project(PROJECT));
    for name in FILES {
        fs::rename(project.path(name), project.home.join(name)).unwrap();
        symlink(format!("../home/{name}"), project.path(name)).unwrap();
    }
    symlink("nowhere", project.path("dangling.bicep")).unwrap();
    assert_eq!(results(&project), clean);
    symlink(&project.root, project.path("~/linked")).unwrap();
    assert_eq!(
        project
            .run(&["build", "../home/linked/main.bicep", "--stdout"])
            .stdout,
        clean[1]
    );
}

#[cfg(unix)]
#[test]
fn reading_writes_nothing_beside_the_files_or_at_home() {
    use std::os::unix::fs::PermissionsExt;

    let project = project(PROJECT);
    let allow = |mode| {
        [&project.root, &project.home]
            .map(|it| fs::set_permissions(it, PermissionsExt::from_mode(mode)).unwrap())
    };
    allow(0o555);
    results(&project);
    assert_eq!(project.editor().diagnostics("main.bicep").len(), 1);
    allow(0o755);
    assert_eq!(
        [&project.root, &project.home].map(|it| fs::read_dir(it).unwrap().count()),
        [FILES.len(), 0]
    );
}

#[test]
fn the_server_and_build_need_no_home_folder() {
    let project = project("module m 'br/public:avm/res/a:1' = {}\n//- plain.bicep\n");
    fs::remove_dir(&project.home).unwrap();
    for home in [project.home.as_os_str(), "".as_ref(), "relative".as_ref()] {
        let mut editor = project.editor_from(project.command().env("HOME", home), json!({}));
        editor.open("main.bicep");
        assert!(
            editor.diagnostics("main.bicep")[0]["code"]
                .as_str()
                .unwrap()
                .starts_with("BCP19")
        );
        assert_eq!(
            Output::of(
                project
                    .command()
                    .env("HOME", home)
                    .args(["build", "plain.bicep"])
            )
            .status,
            0
        );
    }
}

const JSON_INPUTS: &str = r#"param stage string
var unused = 1
module zone 'zone.json' = { name: 'zone', params: { stage: stage } }
//- zone.bicepparam
using 'zone.json'
param stage = 'dev'
//- zone.json
{
  "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
  "contentVersion": "1.0.0.0",
  "parameters": { "stage": { "type": "string" } },
  "resources": [
    {
      "type": "Microsoft.Network/dnsZones",
      "apiVersion": "2018-05-01",
      "name": "[concat(parameters('stage'), '.example')]",
      "location": "global",
      "tags": { "owner": "名前" }
    }
  ]
}
//- main.parameters.json
{
  "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentParameters.json#",
  "contentVersion": "1.0.0.0",
  "parameters": { "stage": { "value": "prod" } }
}
"#;

#[test]
fn each_command_reads_json_however_it_was_saved() {
    let project = project(JSON_INPUTS);
    project.run(&["check", "--baseline", "baseline.json", "--update-baseline"]);
    project.run(&["snapshot", "zone.bicepparam"]);
    project.commit();
    let results = || {
        [
            "plan zone.json -p stage=dev --bodies",
            "plan main.bicep -p main.parameters.json --bodies",
            "plan main.parameters.json --since HEAD --exit-code",
            "plan main.parameters.json --against zone.bicepparam",
            "snapshot zone.bicepparam --mode validate",
            "decompile zone.json --stdout",
            "decompile-params main.parameters.json --stdout",
            "schema zone.json",
            "docs generate main.bicep --stdout",
            "check --baseline baseline.json --deny-warnings",
        ]
        .map(|line| {
            let output = project.run(&Vec::from_iter(line.split(' ')));
            assert_eq!(output.status, 0, "{line}: {output:?}");
            let lines = output
                .stdout
                .lines()
                .filter(|it| !it.is_empty() && !it.contains("// note"));
            Vec::from_iter(lines.map(str::to_owned))
        })
    };
    let expected = results();
    let names = [
        "zone.json",
        "main.parameters.json",
        "baseline.json",
        "zone.snapshot.json",
    ];
    let texts = names.map(|name| project.read(name));
    let forms: [fn(&str) -> Vec<u8>; 6] = [
        |it| format!("\u{feff}{}", it.replace("  ", "\t").replace('\n', "\r\n")).into(),
        // As Windows PowerShell writes it.
        |it| {
            utf16(
                &format!("\u{feff}{}", it.replace('\'', "\\u0027")),
                u16::to_le_bytes,
            )
        },
        |it| utf16(&format!("\u{feff}{it}"), u16::to_be_bytes),
        |it| format!("// note\n{}", it.replace("\n}", ",\n}")).into(),
        |it| {
            it.replace("\"parameters\"", "\"Parameters\"")
                .replace("\"value\"", "\"Value\"")
                .into()
        },
        |it| {
            serde_json::from_str::<Value>(it)
                .unwrap()
                .to_string()
                .into()
        },
    ];
    for (number, form) in forms.iter().enumerate() {
        for (name, text) in names.iter().zip(&texts) {
            project.write(name, form(text));
        }
        assert_eq!(results(), expected, "form {number}");
    }

    project.write("main.parameters.json", forms[4](&texts[1]));
    assert_eq!(project.run(&["generate-params", "main.bicep"]).status, 0);
}
