//! The Azure Verified Modules' own tests, with every type decorated. `TRICEP_CORPUS` names a clone.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Value, json};
use tricep::disk::{Disk, find_sources};
use tricep_analysis::arm::deployed_types;
use tricep_analysis::db::Database;
use tricep_analysis::files::File;
use tricep_analysis::hir::declarations;
use tricep_analysis::testing::Fixture;
use tricep_compiler::build;
use tricep_compiler::diagnostics::diagnostics;
use tricep_tests::simulator::{Cataloged, Cloud, Mode, SUBSCRIPTION, Status, Submission};

#[test]
#[ignore = "needs the Azure Verified Modules"]
fn verified_modules_write_the_same_and_then_only_what_is_warned_of() {
    let folder = std::env::var("TRICEP_CORPUS").expect("TRICEP_CORPUS names a folder");
    let step = std::env::var("TRICEP_CORPUS_STEP").map_or(1, |it| it.parse().unwrap());
    let ending = std::env::var("TRICEP_CORPUS_CASE").unwrap_or("defaults".into());
    let mut paths = Vec::from_iter(find_sources(&Path::new(&folder).join("avm/res"), 1).flatten());
    paths.retain(|it| it.ends_with(format!("{ending}/main.test.bicep")));
    paths.sort();
    let (mut proved, mut problems) = (0, 0);
    for path in paths.iter().step_by(step) {
        let db = Database::new(Arc::new(Disk));
        let Ok(text) = build::template(&db, File::at(&db, path)) else {
            continue;
        };
        // The simulator cannot run every module, decorated or not.
        let mut expected = cloud();
        let plain: Value = serde_json::from_str(&text).unwrap();
        let schema = plain["$schema"].as_str().unwrap();
        if !schema.contains("/subscriptionDeploymentTemplate") {
            continue;
        }
        let run = std::panic::AssertUnwindSafe(|| deploy(&mut expected, &plain));
        let Ok(Ok(writes)) = std::panic::catch_unwind(run) else {
            continue;
        };
        // A test that deploys its module twice with different values has to write each time.
        let differs =
            |(id, body): &(String, Value)| writes.iter().any(|it| it.0 == *id && it.1 != *body);
        if writes.iter().any(differs) {
            continue;
        }
        let results = ["", "secretsVersion: 1, "].map(|options| check(&text, options, &expected));
        println!(
            "{}: {results:?}",
            path.strip_prefix(&folder).unwrap().display()
        );
        if results.iter().all(Result::is_ok) {
            proved += 1;
        } else {
            problems += 1;
        }
    }
    println!("{proved} modules are as expected, and {problems} are wrong");
    assert!(proved > 0 && problems == 0);
}

fn cloud() -> Cloud {
    let mut cloud = Cloud::new(0);
    cloud.providers = Rc::new(Cataloged);
    cloud
}

fn deploy(cloud: &mut Cloud, template: &Value) -> Result<Vec<(String, Value)>, String> {
    let outcome = cloud.run(Submission {
        name: "test",
        scope: SUBSCRIPTION,
        template,
        parameters: &json!({}),
        mode: Mode::Incremental,
    });
    match outcome.status() {
        Status::Succeeded => Ok(outcome.writes),
        _ => Err(outcome.errors()),
    }
}

/// Gives the number of resources that the second run writes, and the number of all.
fn check(module: &str, options: &str, expected: &Cloud) -> Result<(usize, usize), String> {
    let caller = |types: &str| {
        Fixture::new(&format!(
            "targetScope = 'subscription'\n@onlyIfModified({{ {options}types: [{types}] }})
module it 'it.json' = {{ name: 'test' }}\n//- it.json\n{module}"
        ))
    };
    let empty = caller("");
    let call = *declarations(&empty.db, empty.file).last().unwrap();
    let types = deployed_types(&empty.db, call).unwrap();
    let fixture = caller(&Vec::from_iter(types.iter().map(|it| format!("'{it}'"))).join(", "));
    let text = build::template(&fixture.db, fixture.file).map_err(|it| it.diagnostic.message)?;
    // The module is deployed by itself, under the name that the undecorated one had.
    let mut call =
        serde_json::from_str::<Value>(&text).unwrap()["resources"][0]["properties"].take();
    let added = &mut call["template"]["parameters"];
    if let Some(options) = added.get_mut("tricepOnlyIfModified") {
        options["defaultValue"] = json!({ "secretsVersion": 1 });
    }
    let warnings = diagnostics(&fixture.db, fixture.file).iter();
    let warnings = warnings.filter(|it| it.code == "always-modified");
    let named = BTreeSet::from_iter(
        warnings.filter_map(|it| Some(it.message.split('`').nth(3)?.to_lowercase())),
    );

    let mut cloud = cloud();
    deploy(&mut cloud, &call["template"])?;
    let written = |cloud: &Cloud| BTreeSet::from_iter(cloud.puts.clone());
    if cloud.writable_state() != expected.writable_state() || written(&cloud) != written(expected) {
        return Err("the first run differs".into());
    }
    deploy(&mut cloud, &call["template"])?;
    if cloud.writable_state() != expected.writable_state() {
        return Err("the second run differs".into());
    }
    let types = cloud.puts.iter().map(|id| &cloud.resources[id].type_name);
    let unnamed = BTreeSet::from_iter(types.filter(|it| !named.contains(*it)));
    if !unnamed.is_empty() {
        return Err(format!("the second run writes {unnamed:?}"));
    }
    Ok((written(&cloud).len(), cloud.resources.len()))
}
