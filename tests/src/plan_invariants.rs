//! Two plans of one file must not contradict each other. Property tests and the fuzz target `planner` share this check.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use fastrand::Rng;
use tricep_analysis::arm::read_template;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_plan::{Certainty, Context, Offline, Options, Plan, Value, plan_file, plan_template};

use crate::invariants::built;

/// Plans a template for any parameters, with made-up ones, and with those again from the JSON that it builds to.
/// Gives whether there were such plans to compare.
pub fn assert_plans_agree(db: &dyn Db, file: File) -> bool {
    let Some(json) = built(db, file).filter(|_| file.kind(db) == FileKind::Bicep) else {
        return false;
    };
    let for_any = Options {
        is_for_any_parameters: true,
        ..Options::default()
    };
    let Ok(general) = plan_file(db, file, &for_any, &mut Offline) else {
        return false;
    };
    let seed = BuildHasherDefault::<DefaultHasher>::new().hash_one(file.text(db));
    let options = made_up(&general, &mut Rng::with_seed(seed));
    let particular = plan_file(db, file, &options, &mut Offline).expect("it was planned before");
    assert_foretells("for any parameters", &general, &particular);
    // JSON that is nested too deeply cannot be read.
    if let Ok(template) = read_template(&json) {
        let compiled = plan_template(&template, None, &options, &mut Offline);
        assert_foretells("of the source", &particular, &compiled);
        assert_foretells("of the JSON", &compiled, &particular);
    }
    true
}

fn made_up(plan: &Plan, random: &mut Rng) -> Options {
    let mut parameters = Vec::new();
    for parameter in plan
        .deployments
        .iter()
        .take(1)
        .flat_map(|it| &it.parameters)
    {
        let text = Value::from(["", "a", "A-1", "a/b"][random.usize(..4)]);
        let value = match parameter.type_name.as_str() {
            "string" => text,
            "int" => Value::Int(random.i64(-1..4)),
            "bool" => random.bool().into(),
            "array" => vec![text; random.usize(..3)].into(),
            "object" => Value::object([("a", text)]),
            _ => continue,
        };
        if random.u8(..4) > 0 {
            parameters.push((parameter.name.clone(), value));
        }
    }
    let given = |text: &str| Some(text.to_owned());
    let guid = "00000000-0000-0000-0000-000000000000";
    Options {
        context: Context {
            tenant_id: given(guid),
            management_group_id: given("group"),
            subscription_id: given(guid),
            resource_group: given("group"),
            location: given("westeurope"),
            deployment_name: given("outermost"),
        },
        parameters,
        ..Options::default()
    }
}

/// What `plan` is certain of is also in `other`, which knows at least as much: a failure, each resource, each output.
fn assert_foretells(label: &str, plan: &Plan, other: &Plan) {
    if plan.is_cut_short || other.is_cut_short || !other.failures.is_empty() {
        return;
    }
    if let Some(failure) = plan.failures.iter().min_by_key(|it| it.certainty) {
        let is_false_alarm = failure.certainty == Certainty::Always;
        assert!(
            !is_false_alarm,
            "only the plan {label} fails: {}",
            failure.message
        );
        return;
    }
    let others = other.written();
    for id in plan.written().into_iter().filter(|&it| plan.is_certain(it)) {
        let resource = &plan[id];
        let mut candidates = others.iter().map(|&it| &other[it]);
        assert!(
            candidates.any(|it| fits(&resource.id, &it.id) && fits(&resource.body, &it.body)),
            "only the plan {label} has {} with {}",
            resource.label(),
            resource.body.to_json()
        );
    }
    for (output, twin) in plan[Plan::ROOT]
        .outputs
        .iter()
        .zip(&other[Plan::ROOT].outputs)
    {
        assert!(
            fits(&output.value, &twin.value),
            "the plan {label} has the output {} in place of {}",
            output.value.to_json(),
            twin.value.to_json()
        );
    }
}

/// Whether the two can be one value.
fn fits(one: &Value, other: &Value) -> bool {
    if let Some((one, other)) = one.as_array().zip(other.as_array()) {
        return one.len() == other.len() && one.iter().zip(other).all(|(a, b)| fits(a, b));
    }
    if let Some((one, other)) = one.as_object().zip(other.as_object()) {
        // A body leaves out what turns out to be null.
        let mut keys = one.keys().chain(other.keys());
        return keys.all(|key| match (one.get(key), other.get(key)) {
            (Some(one), Some(other)) => fits(one, other),
            (one, other) => one.or(other).is_some_and(|it| !it.is_known()),
        });
    }
    match (one, other) {
        (Value::Unknown(_), _) | (_, Value::Unknown(_)) => {
            one.kind().zip(other.kind()).is_none_or(|(a, b)| a == b)
        }
        _ => one == other,
    }
}
