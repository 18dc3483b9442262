use expect_test::expect;
use tricep_tests::Project;

use super::{TEST_FEATURES, run};
use crate::project;

const APP: &str = "
param stage string
param replicas int = 1
param location string = resourceGroup().location
var settings = { site: { name: 'web-${stage}' }, zones: range(1, 6 / replicas) }
assert named = startsWith(settings.site.name, 'web-p')
assert spread = length(filter(settings.zones, zone => zone > replicas)) > 0
assert placed = stage != 'placed' || location == 'uksouth'
";

fn with_tests(tests: &str) -> Project {
    project(&format!(
        "{tests}\n//- app.bicep{APP}//- bicepconfig.json\n{TEST_FEATURES}"
    ))
}

#[test]
fn passing_tests_may_compute_their_parameters() {
    let project = with_tests(
        "var stage = toLower('PROD')
func double(n int) int => n * 2
test plain 'app.bicep' = { params: { stage: 'prod' } }
test computed 'app.bicep' = { params: { stage: stage, replicas: double(1) } }
test loaded 'app.bicep' = { params: { stage: loadJsonContent('stage.json').name } }
//- stage.json
{ \"name\": \"preview\" }",
    );
    for line in ["test main.bicep", "test"] {
        let output = run(&project, line);
        assert_eq!((output.status, &*output.stderr), (0, ""));
        expect![[r#"
            [✓] Evaluation plain Passed!
            [✓] Evaluation computed Passed!
            [✓] Evaluation loaded Passed!
            All 3 evaluations passed!
        "#]]
        .assert_eq(&output.stdout);
    }
}

#[test]
fn a_failure_shows_its_values_and_an_undecided_test_is_skipped() {
    let project = with_tests(
        "test good 'app.bicep' = { params: { stage: 'prod' } }
test wrong 'app.bicep' = { params: { stage: 'dev', replicas: 3 } }
test mistyped 'app.bicep' = { params: { stage: 1 } }
test failing 'app.bicep' = { params: { stage: 'prod', replicas: 0 } }
test open 'app.bicep' = { params: { stage: 'placed' } }",
    );
    let output = run(&project, "test main.bicep --diagnostics-format concise");
    assert_eq!(output.status, 1);
    assert_eq!(output.stdout, "[✓] Evaluation good Passed!\n");
    expect![[r#"
        main.bicep:3:48: error[BCP036]: `stage` must be `string`, but this is `1`.
        [✗] Evaluation wrong Failed at 2 / 3 assertions!
        	[✗] Assertion named failed!
        	    app.bicep:5: startsWith(settings.site.name, 'web-p')
        	      settings.site.name is 'web-dev'
        	[✗] Assertion spread failed!
        	    app.bicep:6: length(filter(settings.zones, zone => zone > replicas)) > 0
        	      settings.zones is [1, 2]
        	      replicas is 3
        	      filter(settings.zones, zone => zone > replicas) is []
        	      length(filter(settings.zones, zone => zone > replicas)) is 0
        [-] Evaluation mistyped Skipped!
        Reason: The errors above keep it from running.
        [-] Evaluation failing Skipped!
        Reason: It fails in variable `settings`: `div` failed. The divisor must not be zero.
        [-] Evaluation open Skipped!
        Reason: The assertion `placed` depends on a value that only Azure knows.
        Evaluation Summary: Failure!
        Total: 5 - Success: 1 - Skipped: 3 - Failed: 4
    "#]]
    .assert_eq(&output.stderr);

    let placed = run(&project, "test main.bicep --location uksouth").stdout;
    assert!(placed.contains("Evaluation open Passed!"), "{placed}");
}

#[test]
fn an_error_outside_the_tests_skips_them_all() {
    let project = with_tests("var a = b\ntest good 'app.bicep' = { params: { stage: 'prod' } }");
    let output = run(&project, "test main.bicep");
    assert_eq!((output.status, &*output.stdout), (1, ""));
    let totals = "Total: 1 - Success: 0 - Skipped: 1 - Failed: 1\n";
    assert!(output.stderr.ends_with(totals), "{output:?}");
}

#[test]
fn the_feature_must_be_on_even_without_tests() {
    let project = project(&format!("// No tests.\n//- features.json\n{TEST_FEATURES}"));
    let output = run(&project, "test main.bicep");
    assert_eq!(output.status, 1);
    assert!(output.stderr.contains("`testFramework`"), "{output:?}");

    let output = run(&project, "test main.bicep --config features.json");
    assert_eq!(output.status, 0);
    assert_eq!(output.stdout, "All 0 evaluations passed!\n");
    for line in ["test missing.bicep", "test features.json", "test ."] {
        assert_eq!(run(&project, line).status, 1, "{line}");
    }
}
