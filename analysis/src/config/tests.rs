//! Finding, merging, checking and editing configuration files.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use expect_test::{Expect, expect};
use salsa::{EventKind, Setter};
use serde_json::json;
use tricep_syntax::{IndentKind, LineEnding};

use super::*;
use crate::db::Database;
use crate::testing::Fixture;

fn check_problems(text: &str, expect: Expect) {
    let fixture = Fixture::new(&format!("//- main.bicep\n//- bicepconfig.json\n{text}"));
    let line = |problem: &ConfigProblem| {
        format!(
            "{:?} {} `{}` {}\n",
            problem.severity,
            problem.code,
            &problem.file.text(&fixture.db)[problem.range],
            problem.message
        )
    };
    expect.assert_eq(
        &config(&fixture.db, fixture.file)
            .problems
            .iter()
            .map(line)
            .collect::<String>(),
    );
}

#[test]
fn a_mocked_module_is_not_downloaded() {
    let fixture = Fixture::new(
        r#"
module site 'br/public:web/site:1.0.0' = {}
//- modules/web/site.bicep
module plan 'br:example.azurecr.io/plan:1' = {}
//- bicepconfig.json
{ "moduleAliasesMock": { "br": { "public": { "mapToFilePath": "modules" } } } }"#,
    );
    let needed = crate::resolve::artifact::dependencies(&fixture.db, &[fixture.file]);
    assert_eq!(
        needed
            .iter()
            .map(|it| it.artifact.to_string())
            .collect::<Vec<_>>(),
        ["br:example.azurecr.io/plan:1"]
    );
}

#[test]
fn the_nearest_file_alone_applies() {
    let fixture = Fixture::new(
        r#"
//- a/b/main.bicep
//- a/other.bicep
//- bicepconfig.json
{ "analyzers": { "core": { "enabled": false } } }
//- a/bicepconfig.json
// A comment.
{ "experimentalFeaturesEnabled": { "Assertions": true, "testFramework": false } }"#,
    );
    let found = config(&fixture.db, fixture.file);
    assert!(found.linter_enabled && found.feature("assertions") && !found.feature("testFramework"));
    assert!(std::ptr::eq(
        found,
        config(&fixture.db, fixture.named("a/other.bicep"))
    ));
}

#[test]
fn a_file_is_merged_over_its_base_and_the_defaults() {
    let fixture = Fixture::new(
        r#"
//- main.bicep
//- bicepconfig.json
{ "extends": "shared/base.json",
  "analyzers": { "core": { "rules": { "a": { "level": "Off" }, "b": { "level": null, "list": [2] } } } },
  "moduleAliases": { "br": { "public": { "registry": "mirror.example" } } },
  "formatting": { "indentKind": "tab" } }
//- shared/base.json
{ "analyzers": { "core": { "rules": { "a": { "level": "error", "days": 3 }, "b": { "level": "info", "list": [1] } } } },
  "extensions": { "mine": "./types.tgz" }, "cacheRootDirectory": "~/cache",
  "formatting": { "newlineKind": "CRLF", "width": 80 },
  "tricep": { "freshReads": false, "diagnostics": { "BCP318": "error" } } }"#,
    );
    let found = config(&fixture.db, fixture.file);
    assert_eq!(found.problems, []);
    assert_eq!(
        ["a", "b", "c"].map(|code| found.rule_level(code)),
        [Some(None), Some(Some(Severity::Info)), None]
    );
    assert_eq!(
        (
            found.rule_option("a", "days"),
            found.rule_option("b", "list")
        ),
        (Some(&json!(3)), Some(&json!([2])))
    );
    let public = RegistryAlias {
        registry: Some("mirror.example".into()),
        module_path: Some("bicep".into()),
    };
    assert_eq!(found.registry_aliases["public"], public);
    assert_eq!(
        found.extensions["mine"].declared_in,
        Some(fixture.named("shared/base.json"))
    );
    assert_eq!(found.cache_root, Some(Fixture::path("~/cache")));
    let FormatOptions {
        indent_kind,
        newline_kind,
        width,
        ..
    } = found.formatting;
    assert_eq!(
        (indent_kind, newline_kind, width),
        (IndentKind::Tab, Some(LineEnding::CrLf), 80)
    );
    assert_eq!(
        (found.fresh_reads, found.warning_level("BCP318")),
        (false, Some(Some(Severity::Error)))
    );
}

#[test]
fn an_error_yields_the_defaults() {
    let fixture = Fixture::new(
        "//- main.bicep\n//- bicepconfig.json\n{\"formatting\": {\"width\": 9, \"indentSize\": []}}",
    );
    assert_eq!(
        config(&fixture.db, fixture.file).formatting,
        FormatOptions::default()
    );
}

#[test]
fn problems_name_the_place() {
    check_problems(
        "",
        expect![[r#"
            Error BCP271 `` In /project/bicepconfig.json, line 1, column 1: the file is empty; write `{}` for the defaults.
        "#]],
    );
    check_problems(
        "\u{feff}{\r\n  \"é\": 1,\r\n}",
        expect![[r#"
        Error BCP271 `,` In /project/bicepconfig.json, line 2, column 9: this is not valid JSON (Trailing commas are not allowed).
    "#]],
    );
    check_problems(
        "[]",
        expect![[r#"
        Error BCP273 `[]` In /project/bicepconfig.json, line 1, column 1: the file must hold one JSON object.
    "#]],
    );
    check_problems(
        r#"{"formatting": {"indentKind": "tabs"}, "cloud": {"currentProfile": "Mars"}}"#,
        expect![[r#"
            Error BCP273 `"tabs"` In /project/bicepconfig.json, line 1, column 31: `indentKind` must be one of Space, Tab.
            Error BCP273 `"Mars"` In /project/bicepconfig.json, line 1, column 68: `currentProfile` must be one of AzureBleuCloud, AzureChinaCloud, AzureCloud, AzureUSGovernment.
        "#]],
    );
    check_problems(
        r#"{"tricep": {"freshRead": true}, "analyzers": {"core": {"rules": {"a": {"level": "loud"}, "b": "off"}}}}"#,
        expect![[r#"
            Warning invalid-setting `true` In /project/bicepconfig.json, line 1, column 26: `freshRead` is not a setting; there are dialect, freshReads, alwaysDeploy, environments and diagnostics.CODE.
            Warning invalid-setting `"loud"` In /project/bicepconfig.json, line 1, column 81: a level must be off, hint, info, warning or error.
            Warning invalid-setting `"off"` In /project/bicepconfig.json, line 1, column 95: a rule's settings must be an object, such as { "level": "off" }.
        "#]],
    );
}

#[test]
fn chains_must_be_relative_whole_and_finite() {
    check_problems(
        r#"{"extends": "/base.json"}"#,
        expect![[r#"
            Error BCP453 `"/base.json"` In /project/bicepconfig.json, line 1, column 13: `extends` must be a path relative to this file.
        "#]],
    );
    check_problems(
        r#"{"extends": "base.json"}"#,
        expect![[r#"
        Error BCP272 `"base.json"` In /project/bicepconfig.json, line 1, column 13: there is no file at /project/base.json.
    "#]],
    );
    check_problems(
        "{\"extends\": \"base.json\"}\n//- base.json\n{\"extends\": \"bicepconfig.json\"}",
        expect![[r#"
            Error BCP454 `"bicepconfig.json"` In /project/base.json, line 1, column 13: `extends` leads back to this file.
        "#]],
    );
    let chain: String = (0..70)
        .map(|n| format!("{{\"extends\": \"{n}.json\"}}\n//- {n}.json\n"))
        .collect();
    check_problems(
        &chain,
        expect![[r#"
            Error BCP455 `"63.json"` In /project/62.json, line 1, column 13: a chain of `extends` may hold at most 64 files.
        "#]],
    );
}

#[test]
fn overrides_win_even_without_a_file() {
    let mut fixture = Fixture::new(
        "//- main.bicep\n//- a/bicepconfig.json\n{\"tricep\": {\"alwaysDeploy\": false}}",
    );
    let overrides = ["alwaysDeploy=true", "tricep.diagnostics.bcp081=off"]
        .map(|it| parse_override(it).unwrap());
    Settings::get(&fixture.db)
        .set_overrides(&mut fixture.db)
        .to(overrides.to_vec());
    for name in ["main.bicep", "a/main.bicep"] {
        let found = config(&fixture.db, fixture.named(name));
        assert_eq!(
            (found.always_deploy, found.warning_level("BCP081")),
            (true, Some(None))
        );
    }
}

#[test]
fn bad_overrides_say_what_is_valid() {
    let bad = [
        "freshReads",
        "freshReads=no",
        "fresh=true",
        "diagnostics.BCP1=loud",
        "diagnostics.no-unused-vars=off",
    ];
    expect![[r#"
        write KEY=VALUE, such as freshReads=false
        `freshReads` must be true or false
        `fresh` is not a setting; there are dialect, freshReads, alwaysDeploy, environments and diagnostics.CODE
        a level must be off, hint, info, warning or error
        `no-unused-vars` is not a code such as BCP318; rules belong under analyzers.core.rules
    "#]]
    .assert_eq(
        &bad.map(|it| parse_override(it).unwrap_err() + "\n")
            .concat(),
    );
}

#[test]
fn typing_reads_nothing_again_but_a_new_file_is_found() {
    let runs = Arc::new(AtomicUsize::new(0));
    let counter = runs.clone();
    let count = move |event: salsa::Event| {
        counter.fetch_add(
            matches!(event.kind, EventKind::WillExecute { .. }).into(),
            Ordering::Relaxed,
        );
    };
    let text = "//- a/main.bicep\n//- bicepconfig.json\n{}";
    let mut fixture =
        Fixture::with_database(text, |system| Database::observed(system, Box::new(count)));
    config(&fixture.db, fixture.file);
    let before = runs.load(Ordering::Relaxed);
    fixture.edit("a/main.bicep", "var a = 1");
    config(&fixture.db, fixture.file);
    assert_eq!(runs.load(Ordering::Relaxed), before);
    let nearer = fixture.edit("a/bicepconfig.json", "{}");
    assert_eq!(config(&fixture.db, fixture.file).source, Some(nearer));
}

#[test]
fn setting_a_level_keeps_comments() {
    let text = "{\n  // Ours.\n  \"tricep\": {\n    \"diagnostics\": { \"BCP081\": \"info\" } // Why.\n  }\n}\n";
    let edited = with_level(text, "BCP081", None).unwrap();
    expect![[r#"
        {
          // Ours.
          "tricep": {
            "diagnostics": { "BCP081": "off" } // Why.
          },
          "analyzers": {
            "core": {
              "rules": {
                "no-unused-vars": {
                  "level": "error"
                }
              }
            }
          }
        }
    "#]]
    .assert_eq(&with_level(&edited, "no-unused-vars", Some(Severity::Error)).unwrap());
    expect![[r#"
        {
          "tricep": {
            "diagnostics": {
              "BCP318": "info"
            }
          }
        }
    "#]]
    .assert_eq(&with_level("", "BCP318", Some(Severity::Info)).unwrap());
    assert_eq!(
        ["{", "[]", r#"{"analyzers": 1}"#].map(|broken| with_level(broken, "a", None)),
        [None, None, None]
    );
}

#[test]
fn a_repeated_section_does_not_get_a_cloud_past_the_check() {
    let fixture = Fixture::new(
        r#"//- main.bicep
//- bicepconfig.json
{ "cloud": {}, "cloud": { "currentProfile": "X", "profiles": { "X": {
  "resourceManagerEndpoint": "https://a.invalid", "activeDirectoryAuthority": "https://b.invalid" } } } }"#,
    );
    let problems = &config(&fixture.db, fixture.file).problems;
    assert_eq!(problems[0].code, tricep_codes::UNTRUSTED_CLOUD);
}

#[test]
fn a_note_may_stand_in_any_section() {
    check_problems(
        r#"{ "moduleAliases": { "$comment": "a", "br": { "//": "b" } }, "cloud": { "profiles": { "//": "c" } },
             "tricep": { "//": "d", "diagnostics": { "_why": "e" } } }"#,
        expect![""],
    );
}

#[test]
fn the_path_of_an_environment_may_start_with_a_dot() {
    let fixture = Fixture::new(
        r#"//- main.bicep
//- bicepconfig.json
{ "tricep": { "environments": { "./dev.json": { "resourceGroup": "shop" } } } }"#,
    );
    let environments = &config(&fixture.db, fixture.file).environments;
    assert_eq!(
        environments[&Fixture::path("dev.json")]["resourceGroup"],
        "shop"
    );
}
