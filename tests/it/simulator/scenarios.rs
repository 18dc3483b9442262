//! Replays recorded runs of Microsoft's deployment engine, which lie outside the repository. See CONTRIBUTING.md.
//!
//! Each line of the input is a scenario: steps that deploy templates, or change the cloud between deployments.

use std::collections::BTreeSet;
use std::io::BufRead;
use std::rc::Rc;

use serde_json::{Value, json};
use tricep_plan::{Context, Offline, Resource};
use tricep_tests::simulator::{
    Cloud, GROUP, Mode, Outcome, Providers, Refusal, Stored, Submission, View,
};

/// The scenarios whose names start with one of these run the dialect's lowerings.
const DIALECT: [&str; 8] = [
    "twins/",
    "modified/",
    "fresh/",
    "allowed/",
    "recovering/",
    "blocks/",
    "hash/",
    "option/",
];
const RECORDS: &str = "/providers/microsoft.resources/deployments/";

#[test]
#[ignore = "reads the recorded scenarios from standard input"]
fn the_simulator_agrees_with_the_engine() {
    let (mut total, mut differing, mut unsound) = (0, Vec::new(), Vec::new());
    for line in std::io::stdin().lock().lines() {
        let scenario: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let name = scenario["name"].as_str().unwrap().to_owned();
        let replay = Replay::of(&scenario);
        total += 1;
        for problem in replay.differences.iter().chain(&replay.wrong_plans) {
            println!("{name}: {problem:.600}");
        }
        if !replay.wrong_plans.is_empty() {
            unsound.push(name.clone());
        }
        if !replay.differences.is_empty() {
            differing.push(name);
        }
    }
    let agreeing = total - differing.len();
    println!("{agreeing} of {total} scenarios agree.");
    assert!(total > 0, "there are no scenarios on standard input");
    assert!(unsound.is_empty(), "the plan is wrong about {unsound:?}");
    assert!(agreeing * 100 >= total * 98, "under 98% agree");
    differing.retain(|name| DIALECT.iter().any(|start| name.starts_with(start)));
    assert!(differing.is_empty(), "the dialect rests on {differing:?}");
}

struct Replay {
    cloud: Cloud,
    /// Between the simulator and the engine.
    differences: Vec<String>,
    /// What the offline plan says of a run that succeeded in the engine, and is not so.
    wrong_plans: Vec<String>,
}

impl Replay {
    fn of(scenario: &Value) -> Replay {
        let mut cloud = Cloud::new(0);
        cloud.location = "westus";
        cloud.providers = Rc::new(Mock(scenario["providers"].clone()));
        let mut replay = Replay {
            cloud,
            differences: Vec::new(),
            wrong_plans: Vec::new(),
        };
        for step in items(&scenario["steps"]) {
            replay.take(step);
        }
        replay
    }

    fn take(&mut self, step: &Value) {
        let recorded = &step["result"];
        if let Some(name) = step["deploy"].as_str() {
            self.deploy(submission(name, step), recorded);
        } else if let Some(name) = step["validate"].as_str() {
            let code = self.cloud.validate(submission(name, step));
            self.compare("the validation", code.into(), &recorded["code"]);
        } else if let Some(id) = step["set"].as_str() {
            self.set(id, &step["body"]);
        } else if let Some(id) = step["delete"].as_str() {
            self.cloud.delete(&id.to_lowercase());
            self.cloud.history.remove(&id.to_lowercase());
        } else if let Some(id) = step["fail"].as_str() {
            self.cloud.refusals.push(Refusal {
                method: step["method"].as_str().unwrap_or("PUT").into(),
                id: id.to_lowercase(),
                code: step["code"].as_str().unwrap_or("MockFailure").into(),
            });
        } else {
            assert!(step.get("records").is_some(), "unknown step: {step}");
            self.compare_records(recorded);
        }
    }

    fn compare(&mut self, what: &str, ours: Value, recorded: &Value) {
        if ours != *recorded {
            let difference = format!("{what}: we have {ours}, the engine {recorded}");
            self.differences.push(difference);
        }
    }

    fn deploy(&mut self, submission: Submission<'_>, recorded: &Value) {
        let outcome = self.cloud.run(submission);
        let status = format!("{:?}", outcome.status());
        if status != recorded["status"] {
            let (recorded, errors) = (&recorded["status"], outcome.errors());
            let difference = format!("we have {status}, the engine {recorded}. {errors}");
            self.differences.push(difference);
        }
        self.compare("the code", outcome.code().into(), &recorded["code"]);
        let codes: BTreeSet<&str> = outcome.plan.failures.iter().map(|it| &*it.code).collect();
        let errors = items(&recorded["errors"]);
        let recorded_codes: BTreeSet<&str> = errors.filter_map(|it| it["code"].as_str()).collect();
        self.compare("the inner codes", json!(codes), &json!(recorded_codes));
        self.compare_writes(&outcome, &recorded["requests"]);
        if recorded["status"] != "Succeeded" {
            return;
        }
        let id = format!("{}{RECORDS}{}", submission.scope, submission.name);
        let record = self.cloud.history.get(&id.to_lowercase());
        let outputs = record.map(|it| it["properties"]["outputs"].clone());
        // The engine gives an empty object if all the outputs have a false condition.
        let recorded_outputs = recorded.get("outputs").filter(|it| **it != json!({}));
        self.compare(
            "the outputs",
            outputs.unwrap_or_default(),
            recorded_outputs.unwrap_or(&Value::Null),
        );

        let mut contexts = vec![self.cloud.context(submission)];
        if submission.scope == GROUP {
            contexts.push(Context::default());
        }
        for context in contexts {
            let confirmed = outcome.confirms(&submission.plan(context, &mut Offline));
            self.wrong_plans.extend(confirmed.err());
        }
    }

    fn compare_writes(&mut self, outcome: &Outcome, requests: &Value) {
        let (mut writes, mut deleted) = (Vec::new(), BTreeSet::new());
        for request in items(requests) {
            let id = request["id"].as_str().unwrap();
            let is_accepted_put = request["method"] == "PUT" && request["status"] == 200;
            if is_accepted_put && !id.to_lowercase().contains(RECORDS) {
                writes.push((id.to_owned(), request["body"].clone()));
            } else if id == "/bulkDelete" {
                let ids = items(&request["body"]["ids"]).filter_map(Value::as_str);
                deleted.extend(ids.map(str::to_lowercase));
            }
        }
        let sorted = |mut writes: Vec<(String, Value)>| {
            writes.sort_by(|left, right| left.0.cmp(&right.0));
            json!(writes)
        };
        self.compare(
            "the writes",
            sorted(outcome.writes.clone()),
            &sorted(writes),
        );
        self.compare("the deletions", json!(self.cloud.deleted), &json!(deleted));
    }

    fn compare_records(&mut self, recorded: &Value) {
        let recorded = recorded.as_object().unwrap();
        let count = self.cloud.history.len();
        self.compare("the records", count.into(), &recorded.len().into());
        for (id, expected) in recorded {
            let record = self.cloud.history.get(&id.to_lowercase()).cloned();
            let record = record.unwrap_or_default();
            for part in ["provisioningState", "parameters", "outputs"] {
                self.compare(part, record["properties"][part].clone(), &expected[part]);
            }
        }
    }

    /// Merges `body` into a resource, or creates it.
    fn set(&mut self, id: &str, body: &Value) {
        let path = id.rsplit_once("/providers/").map_or("", |(_, path)| path);
        let (namespace, rest) = path.split_once('/').unwrap_or_default();
        let types: Vec<&str> = rest.split('/').step_by(2).collect();
        let type_name = format!("{namespace}/{}", types.join("/"));
        let created = Stored {
            type_name: type_name.to_lowercase(),
            written: Mock::stored(id, &type_name, json!({})),
            has_failed: false,
        };
        let stored = self.cloud.resources.entry(id.to_lowercase());
        merge(&mut stored.or_insert(created).written, body);
    }
}

fn submission<'a>(name: &'a str, step: &'a Value) -> Submission<'a> {
    Submission {
        name,
        scope: step["scope"].as_str().unwrap_or(GROUP),
        template: &step["template"],
        parameters: &step["parameters"],
        mode: match step["mode"].as_str() {
            Some("Complete") => Mode::Complete,
            _ => Mode::Incremental,
        },
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn merge(target: &mut Value, added: &Value) {
    for (name, value) in added.as_object().into_iter().flatten() {
        if value.is_object() && target[name].is_object() {
            merge(&mut target[name], value);
        } else {
            target[name] = value.clone();
        }
    }
}

/// The providers that the engine ran over. They echo what they are given, with the habits that a scenario lists by type.
struct Mock(Value);

impl Mock {
    fn stored(id: &str, type_name: &str, mut body: Value) -> Value {
        body["id"] = id.into();
        body["name"] = id.rsplit('/').next().into();
        body["type"] = type_name.into();
        body["properties"]["provisioningState"] = "Succeeded".into();
        body
    }

    fn habits(&self, resource: &Value) -> &Value {
        &self.0[resource["type"].as_str().unwrap_or_default()]
    }

    fn with_computed(&self, id: &str, resources: &View<'_, Stored>) -> Option<Value> {
        let mut whole = resources.get(&id.to_lowercase())?.written.clone();
        let habits = self.habits(&whole);
        merge(&mut whole["properties"], &habits["computed"]);
        Some(whole)
    }
}

impl Providers for Mock {
    /// Only the topmost parent counts.
    fn required_parent<'a>(&self, id: &'a str) -> Option<&'a str> {
        let (_, path) = id.rsplit_once("/providers/")?;
        let (end, _) = path.match_indices('/').nth(2)?;
        Some(&id[..id.len() - path.len() + end])
    }

    /// The PUTs of one round were taken in the order of their ids.
    fn rounds_of_grace(&self) -> u32 {
        1
    }

    fn is_listed(&self, resource: &Stored) -> bool {
        resource.type_name.matches('/').count() == 1
    }

    fn store(&self, resource: &Resource) -> Value {
        let id = resource.id.as_str().unwrap();
        Mock::stored(id, &resource.type_name, resource.body.to_json())
    }

    fn answer_put(&self, id: &str, resources: &View<'_, Stored>, clock: u64) -> Value {
        let whole = self.with_computed(id, resources).unwrap();
        // The engine polls a slow PUT, and keeps the last answer.
        if self.habits(&whole)["slow"] == true {
            return self.get(id, resources, clock).unwrap();
        }
        whole
    }

    fn get(&self, id: &str, resources: &View<'_, Stored>, _: u64) -> Option<Value> {
        let mut whole = self.with_computed(id, resources)?;
        let habits = self.habits(&whole);
        let properties = &mut whole["properties"];
        merge(properties, &habits["getOnly"]);
        let is_shown = |name: &str| !items(&habits["putOnly"]).any(|hidden| hidden == name);
        properties.as_object_mut()?.retain(|name, _| is_shown(name));
        Some(whole)
    }

    fn list(&self, resource: &Value) -> Value {
        match self.habits(resource).get("listed") {
            Some(listed) => listed.clone(),
            None => json!({ "keys": [{ "keyName": "key1", "value": "listed-secret" }] }),
        }
    }
}
