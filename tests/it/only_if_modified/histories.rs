//! Random histories of edits, drift and failures, which must end as they would without the decorator.

use std::collections::BTreeSet;
use std::fmt::Debug;

use fastrand::Rng;

use super::*;

pub(super) const SEEDS: u64 = 16;

/// The one event after which an ordinary run may fail, once.
const BROKEN: &str = "a resource that something else left failed";

pub(super) fn plain_estate() -> Value {
    built(&ESTATE.replace("@onlyIfModified(!force)", ""))
}

#[test]
fn any_history_ends_as_it_would_without_the_decorator() {
    let (decorated, plain) = (built(ESTATE), plain_estate());
    let mut events = BTreeSet::new();
    for seed in 0..SEEDS {
        events.extend(
            run_history(seed, &decorated, &plain)
                .unwrap_or_else(|problem| panic!("seed {seed}: {problem}")),
        );
    }
    assert_eq!(
        events.len(),
        9,
        "each kind of event must happen: {events:?}"
    );
}

/// Each mutation undoes one part of the lowering, in its output.
#[test]
fn the_histories_expose_a_broken_lowering() {
    let (text, plain) = (built(ESTATE).to_string(), plain_estate());
    let recorded = |digest: &str| format!("equals(tryGet(parameters('recorded'),'{digest}'),");
    let anything = "coalesce(true(), ";
    for (problem, old, new, symptom) in [
        (
            "edits are not compared",
            &*recorded("wanted"),
            anything,
            "differs",
        ),
        (
            "drift is not compared",
            &recorded("seen"),
            anything,
            "differs",
        ),
        (
            "a skip is a plain `if`",
            "\"[parameters('skip')]\"",
            "false",
            "it deleted",
        ),
        (
            "the skipping twin writes",
            "onlyIfNotExists",
            "unknownOption",
            "a repeat wrote",
        ),
        (
            "the condition is ignored",
            "not(parameters('force'))",
            "true()",
            "being forced",
        ),
        (
            "the record is not emptied",
            "\"clear\":{",
            "\"clear\":{\"condition\":false,",
            "it failed",
        ),
        (
            "a child does not wait",
            "\"network::probe\",\"network::front::last\"",
            "\"network::front::last\"",
            "it failed",
        ),
    ] {
        assert!(text.contains(old), "{problem}: the template lacks {old}");
        let mutant = serde_json::from_str(&text.replace(old, new)).unwrap();
        let found = (0..SEEDS).find_map(|seed| run_history(seed, &mutant, &plain).err());
        assert!(
            found.as_ref().is_some_and(|it| it.contains(symptom)),
            "{problem}: {found:?}"
        );
    }
}

/// Gives the events, or what went wrong after them.
pub(super) fn run_history(
    seed: u64,
    decorated: &Value,
    plain: &Value,
) -> Result<Vec<&'static str>, String> {
    let (mut cloud, mut values, mut random) =
        (Cloud::new(seed), first_values(), Rng::with_seed(seed));
    let mut events = Vec::new();
    for _ in 0..5 {
        let settled = events.len();
        for _ in 0..random.usize(1..4) {
            events.push(happen(
                &mut random,
                &mut cloud,
                &mut values,
                decorated,
                plain,
            ));
        }
        // The template's own failures, and any before a forced run, must cost no run at all.
        let mut excuses = events[settled..].iter().filter(|&&it| it == BROKEN).count();
        if values["force"] == true {
            excuses = 0;
        }
        settle(
            &mut cloud,
            &mut values,
            decorated,
            plain,
            excuses,
            random.bool(),
        )
        .map_err(|problem| format!("{problem}, after {events:?}"))?;
    }
    Ok(events)
}

/// Deploys, perhaps repeatedly, and holds the result against that of the undecorated template.
fn settle(
    cloud: &mut Cloud,
    values: &mut Value,
    decorated: &Value,
    plain: &Value,
    mut excuses: usize,
    repeats: bool,
) -> Result<(), String> {
    let was_broken = excuses > 0;
    let mut expected = cloud.clone();
    let expected_outputs = expected
        .deploy(GROUP, plain, values, Mode::Complete)
        .unwrap();
    let mut deploy = |values: &Value| {
        let outputs = loop {
            match cloud.deploy(GROUP, decorated, values, Mode::Complete) {
                Ok(outputs) => break outputs,
                Err(_) if excuses > 0 => excuses -= 1,
                Err(error) => return Err(format!("it failed: {error}")),
            }
        };
        require(cloud.deleted.is_empty(), "it deleted", &cloud.deleted)?;
        require(
            cloud.writable_state() == expected.writable_state(),
            "the state differs",
            cloud.writable_state(),
        )?;
        require(outputs == expected_outputs, "an output differs", outputs)?;
        Ok::<_, String>(cloud.puts.clone())
    };
    let first = deploy(values)?;
    require(
        values["force"] == false || first.len() == EVERYTHING,
        "being forced wrote only",
        &first,
    )?;
    values["force"] = false.into();
    if !repeats {
        return Ok(());
    }
    let mut puts = deploy(values)?;
    // A subnet is a writable part of its network, and is written after it.
    if (was_broken || first.iter().any(|id| id.contains("/subnets/")))
        && matches!(&*puts, [only] if only.ends_with("/network"))
    {
        puts = deploy(values)?;
    }
    require(puts.is_empty(), "a repeat wrote", puts)
}

fn require(holds: bool, problem: &str, evidence: impl Debug) -> Result<(), String> {
    if holds {
        Ok(())
    } else {
        Err(format!("{problem}: {evidence:?}"))
    }
}

fn happen(
    random: &mut Rng,
    cloud: &mut Cloud,
    values: &mut Value,
    decorated: &Value,
    plain: &Value,
) -> &'static str {
    let resource = random.choice(cloud.resources.keys().cloned());
    match (random.usize(..11), resource) {
        (0, _) => {
            remove(random, values);
            "removal"
        }
        (1 | 2, Some(id)) => {
            drift(random, &mut cloud.resources.get_mut(&id).unwrap().written);
            "drift"
        }
        (3, Some(id)) => {
            cloud.delete(&id);
            "deletion"
        }
        (8, Some(id)) => {
            cloud.resources.get_mut(&id).unwrap().has_failed = true;
            BROKEN
        }
        (4 | 9, _) => {
            // The failed run has other values, and is not repeated.
            let mut others = values.clone();
            edit(random, &mut others);
            others["force"] = (random.usize(..4) == 0).into();
            cloud.fail_after = Some(random.usize(..56));
            match cloud.deploy(GROUP, decorated, &others, Mode::Complete) {
                Ok(_) => "edit",
                Err(_) => "failure",
            }
        }
        (5, _) => {
            cloud.history.retain(|_, _| random.bool());
            "pruning"
        }
        (6, _) => {
            let mut others = values.clone();
            edit(random, &mut others);
            cloud.deploy(GROUP, plain, &others, Mode::Complete).unwrap();
            "a run without the decorator"
        }
        (7, _) => {
            values["force"] = true.into();
            "force"
        }
        _ => {
            edit(random, values);
            "edit"
        }
    }
}

fn edit(random: &mut Rng, values: &mut Value) {
    let number = random.u32(1..100);
    match random.usize(..7) {
        0 => values["tags"][format!("tag{}", number % 3)] = number.to_string().into(),
        1 => {
            let rule = json!({ "name": format!("rule{number}"), "priority": 300 + number, "port": number.to_string() });
            values["rules"].as_array_mut().unwrap().push(rule);
        }
        2 => values["settings"]["minimumTlsVersion"] = "TLS1_2".into(),
        3 => values["settings"]["accessTier"] = random.choice(["Cool", "Cold"]).into(),
        4 => values["prefixes"] = json!([format!("10.{number}.0.0/24"), "10.200.0.0/24"]),
        5 => values["isGuarded"] = random.bool().into(),
        _ => values["retention"] = number.into(),
    }
}

fn remove(random: &mut Rng, values: &mut Value) {
    match &mut values[random.choice(["tags", "settings", "rules"]).unwrap()] {
        Value::Object(members) => {
            _ = random
                .choice(members.keys().cloned())
                .map(|name| members.shift_remove(&name))
        }
        Value::Array(items) => _ = items.pop(),
        _ => unreachable!(),
    }
}

/// Changes or removes one value at any depth.
fn drift(random: &mut Rng, value: &mut Value) {
    match value {
        Value::Object(members) if let Some(name) = random.choice(members.keys().cloned()) => {
            if !members[&name].is_object() && !members[&name].is_array() && random.usize(..4) == 0 {
                members.shift_remove(&name);
            } else {
                drift(random, &mut members[&name]);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            let position = random.usize(..items.len());
            if random.bool() {
                _ = items.remove(position)
            } else {
                drift(random, &mut items[position])
            }
        }
        Value::String(text) => text.push('x'),
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(_) => *value = random.u32(1000..2000).into(),
        _ => {}
    }
}
