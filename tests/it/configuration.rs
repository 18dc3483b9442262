//! `bicepconfig.json` as a user meets it: `--config FILE`, misspelt keys, trusted clouds and version constraints.

use serde_json::{Value, json};
use tricep_tests::{Output, Project};

use crate::project;

const CHECK: [&str; 4] = ["check", "main.bicep", "--diagnostics-format", "json"];

fn reported(output: &Output, field: &str) -> Vec<String> {
    let all: Vec<Value> = serde_json::from_str(&output.stdout).unwrap();
    all.iter()
        .map(|it| it[field].as_str().unwrap().to_owned())
        .collect()
}

/// What is said of `settings`, without the places.
fn warnings(settings: Value) -> Vec<String> {
    let project = project(&format!("//- main.bicep\n//- bicepconfig.json\n{settings}"));
    let output = project.run(&CHECK);
    assert_eq!(output.status, 0, "{output:?}");
    let reason = |message: &String| message.split_once(": ").unwrap().1.to_owned();
    let mut reasons: Vec<String> = reported(&output, "message").iter().map(reason).collect();
    reasons.sort();
    reasons
}

#[test]
fn a_named_file_replaces_every_configuration() {
    let project = project(
        r#"module inner 'inner/main.bicep' = {}
//- inner/main.bicep
var unused = 1
//- inner/bicepconfig.json
{"analyzers": {"core": {"enabled": false}}}
//- env=ci/strict.json
{"analyzers": {"core": {"rules": {"no-unused-vars": {"level": "error"}}}}, "formatting": {"indentSize": 8}}"#,
    );
    let strict = [
        "--config",
        "env=ci/strict.json",
        "--config",
        "freshReads=false",
    ];
    for command in ["lint", "build", "generate-params"] {
        assert_eq!(project.run(&[command, "main.bicep"]).status, 0);
        assert_eq!(
            project
                .run(&[&[command, "main.bicep"], &strict[..]].concat())
                .status,
            1
        );
    }
    project.write("list.bicep", "var a = [\n1\n]\n");
    let formatted = project.run(&[&["format", "list.bicep", "--stdout"], &strict[..]].concat());
    assert_eq!(formatted.stdout, "var a = [\n        1\n]\n");

    for (wrong, reason) in [
        ("gone.json", "does not exist"),
        ("freshRead=false", "is not a setting"),
    ] {
        let output = project.run(&["build", "main.bicep", "--config", wrong]);
        assert!(
            output.status == 2 && output.stderr.contains(reason),
            "{output:?}"
        );
    }
}

#[test]
fn misspelt_keys_are_reported() {
    let rules = json!({
        "no-unused-parameters": {"level": "off"},
        "no-unused-vars": {"Level": "off"},
        "BCP081": {"level": "off"},
        "be-nice": {},
    });
    let settings = json!({
        "analyzers": {"core": {"rules": rules}, "rules": {}},
        "formating": {},
        "formatting": {"indentsize": 4},
        "experimentalFeaturesEnabled": {"asertions": true},
        "moduleAliases": {"br": {"team": {"registry": "a.example", "modulesPath": "x"}}},
    });
    assert_eq!(
        warnings(settings),
        [
            "`BCP081` is not a rule; set the level of a compiler warning under `tricep.diagnostics`.",
            "`Level` is not a setting of this rule; write `level`.",
            "`asertions` is not a setting; write `assertions`.",
            "`formating` is not a setting; write `formatting`.",
            "`indentsize` is not a setting; write `indentSize`.",
            "`modulesPath` is not a setting; write `modulePath`.",
            "`rules` has no effect here; move it into `analyzers.core`.",
            "there is no rule `be-nice`; `tricep explain` lists them.",
            "there is no rule `no-unused-parameters`; write `no-unused-params`.",
        ]
    );
}

#[test]
fn comments_and_the_keys_of_other_versions_and_tools_are_not() {
    let rules = json!({
        "//": "Agreed in the team.",
        "use-protectedsettings-for-commandtoexecute-secrets": {"level": "error"},
        "no-hardcoded-env-urls": {"level": "off", "message": "Ours.", "excludedhosts": []},
    });
    let settings = json!({
        "$schema": "schema.json",
        "_formatting": {},
        "otherTool": {"widht": 1},
        "implicitProviders": [],
        "analyzers": {"core": {"verbose": false, "rules": rules}},
        "experimentalFeaturesEnabled": {"userDefinedFunctions": true, "extensibility": true, "Assertions": true},
    });
    assert_eq!(warnings(settings), [""; 0]);
}

#[test]
fn a_cloud_is_trusted_by_its_endpoints() {
    let lab = json!({"resourceManagerEndpoint": "https://arm.example/", "activeDirectoryAuthority": "https://login.example"});
    let codes = |cloud: Value, trusted: &str| {
        let rules = json!({"no-unused-vars": {"level": "off"}});
        let settings = json!({"cloud": cloud, "analyzers": {"core": {"rules": rules}}});
        let project = project(&format!("var unused = 1\n//- bicepconfig.json\n{settings}"));
        let output = Output::of(
            project
                .command()
                .args(CHECK)
                .env("BICEP_TRUSTED_CLOUDS", trusted),
        );
        reported(&output, "code").join(" ")
    };
    let custom = json!({"currentProfile": "Lab", "profiles": {"Lab": lab}});
    let listed = json!([lab]).to_string();
    assert_eq!(codes(custom.clone(), ""), "BCP458");
    assert_eq!(
        codes(
            custom.clone(),
            &listed.replace("arm.example/", "ARM.example")
        ),
        ""
    );
    assert_eq!(
        codes(custom.clone(), &listed.replace("login", "other")),
        "BCP458"
    );
    assert_eq!(codes(custom, "Lab"), "BCP459");
    assert_eq!(
        codes(json!({"profiles": {"AzureCloud": lab}}), ""),
        "BCP458"
    );
    assert_eq!(codes(json!({"profiles": {"Unused": lab}}), ""), "");
    assert_eq!(codes(json!({"currentProfile": "AzureBleuCloud"}), ""), "");
}

#[test]
fn version_constraints_are_compared_through_modules() {
    let project = project(
        "module outer 'outer/main.bicep' = {}
//- outer/main.bicep
module inner 'inner/main.bicep' = {}
//- outer/inner/main.bicep
",
    );
    let constrain = |project: &Project, folder: &str, version: &str| {
        project.write(
            &format!("{folder}/bicepconfig.json"),
            json!({"bicep": {"version": version}}).to_string(),
        );
    };
    constrain(&project, "outer/inner", ">0.40.1");
    let (wider, conflict) = (
        "no-incompatible-entrypoint-version",
        "no-conflicting-version-constraints",
    );
    for (version, is_wider, conflicts) in [
        (">=0.40.2", false, false),
        ("0.49.2", false, false),
        (">=0.40.1", true, false),
        ("<=0.40.2", true, false),
        ("<0.40.2", true, true),
    ] {
        constrain(&project, ".", version);
        let codes = reported(&project.run(&CHECK), "code");
        assert_eq!(
            codes.iter().any(|code| code == wider),
            is_wider,
            "{version}"
        );
        assert_eq!(
            codes.iter().any(|code| code == conflict),
            conflicts,
            "{version}"
        );
    }
}

#[test]
fn a_misspelt_key_is_reported_once_for_each_configuration() {
    let settings = json!({"analysers": {}});
    let project = project(&format!(
        "//- a.bicep\n//- b.bicep\n//- bicepconfig.json\n{settings}\n\
         //- inner/c.bicep\n//- inner/d.bicep\n//- inner/bicepconfig.json\n{settings}"
    ));
    let output = project.run(&["check", ".", "--diagnostics-format", "json"]);
    assert_eq!(reported(&output, "code"), ["invalid-setting"; 2]);
}
