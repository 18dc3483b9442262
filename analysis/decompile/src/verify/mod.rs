//! The proof: the JSON and the Bicep are planned with the same inputs, and each difference becomes a warning.
//!
//! Parameters have their defaults. A required one gets a made-up value if it is a string, a number or a Boolean, and is
//! unknown otherwise. So a branch that those values do not take is not compared.

mod forms;

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::arm::eval::{Schema, Unknown};
use tricep_analysis::arm::{Expression, Template, read_template};
use tricep_analysis::db::Db;
use tricep_analysis::hir::Name;
use tricep_plan::compare::{Change, ChangeKind, Difference, Entry, Inventory, compare};
use tricep_plan::{Context, Offline, Options, Plan, ResourceId, Value, plan_file, plan_template};

use self::forms::are_alike;
use crate::Problem;
use crate::files::Converted;
use crate::read::Json;
use crate::read::values::MISTAKE_NOTE;

const GUID: &str = "00000000-0000-0000-0000-000000000000";
const MAX_REPORTED: usize = 20;

#[derive(Debug)]
pub(crate) struct Proof {
    /// What differs between the two, or why that is not known. Empty if they are equal.
    pub(crate) differences: Vec<Problem>,
    /// The template's plan has no failure, and the result's contradicts it. Two unknown values contradict nothing.
    pub(crate) is_refuted: bool,
}

/// The template's side of the proof.
pub(crate) struct Original {
    options: Options,
    plan: Plan,
}

impl Original {
    /// The error is the reason why it has no plan.
    pub(crate) fn of(json: &Json) -> Result<Original, String> {
        let template = read_template(&json.to_value().to_string())?;
        let options = options(&template);
        let plan = plan_template(&template, None, &options, &mut Offline);
        Ok(Original { options, plan })
    }
}

/// A mistake in the template that the plan runs into is an error, since no deployment would get past it.
pub(crate) fn prove(
    db: &dyn Db,
    json: &Json,
    original: &Result<Original, String>,
    result: &Converted,
    warnings: &[Problem],
) -> Result<Proof, Problem> {
    let unproven = |reason: &str| {
        let message = format!("The result could not be compared with the template: {reason}.");
        Ok(Proof {
            differences: vec![json.line.problem(message)],
            is_refuted: false,
        })
    };
    let (old, mut options) = match original {
        Ok(it) => (&it.plan, it.options.clone()),
        Err(reason) => return unproven(reason),
    };
    for (name, _) in &mut options.parameters {
        *name = result.interface.parameter(name).unwrap_or(name).into();
    }
    let Ok(new) = plan_file(db, result.file, &options, &mut Offline) else {
        return unproven("it has no plan");
    };
    for warning in warnings {
        if let Some(mistake) = warning.message.strip_suffix(MISTAKE_NOTE)
            && new
                .failures
                .iter()
                .any(|it| it.message.contains(mistake.trim_end_matches('.')))
        {
            let message = mistake.to_owned();
            return Err(Problem {
                message,
                ..warning.clone()
            });
        }
    }
    if old.is_cut_short || new.is_cut_short {
        return unproven("it is too large to plan");
    }
    let (mut before, after) = (Inventory::of(db, old), Inventory::of(db, &new));
    // Renamed outputs have been reported, and one whose condition is false has become null.
    let outputs = result.interface.outputs.iter().map(|(name, symbol)| {
        (
            symbol.as_str(),
            before.outputs.member(name).cloned().unwrap_or_default(),
        )
    });
    before.outputs = Value::object(outputs);
    let mut comparison = compare(&before, &after);
    pair_alike_ids(&mut comparison.resources);
    // What fails is unknown, and no two such unknowns are equal.
    let is_lenient = !old.failures.is_empty();
    let (mut problems, mut is_refuted) = (Vec::new(), false);
    let mut report = |owner: &Json, (message, is_certain): (String, bool)| {
        problems.push(owner.line.problem(message));
        is_refuted |= is_certain && !is_lenient;
    };
    for change in &comparison.resources {
        for message in described(change, is_lenient) {
            let entry = change.old.as_ref();
            let owner = entry.map(|it| declaration(json, old, it.resource));
            report(owner.unwrap_or(json), message);
        }
    }
    for difference in real(&comparison.outputs, is_lenient) {
        let symbol = difference.path.split(['.', '[']).next().unwrap_or_default();
        let name = result.interface.outputs.iter().find(|it| it.1 == symbol);
        let owner = name.and_then(|it| json.get("outputs")?.get(&it.0));
        report(owner.unwrap_or(json), differs("An output", difference));
    }
    for failure in new.failures.iter().filter(|_| !is_lenient) {
        let message = format!(
            "The result would fail, unlike the template: {}",
            failure.message
        );
        report(json, (message, true));
    }
    for (waiting, awaited) in lost_waits(old, &new) {
        let [waiting_name, awaited_name] = [waiting, awaited].map(|it| old[it].name.quoted());
        let message = format!("{waiting_name} no longer waits for {awaited_name}.");
        report(declaration(json, old, waiting), (message, true));
    }
    if problems.len() > MAX_REPORTED {
        let more = problems.len() - MAX_REPORTED;
        problems.truncate(MAX_REPORTED);
        problems.push(
            json.line
                .problem(format!("There are {more} more differences.")),
        );
    }
    Ok(Proof {
        differences: problems,
        is_refuted,
    })
}

fn options(template: &Template) -> Options {
    let given = |text: &str| Some(text.to_owned());
    let mut parameters = Vec::new();
    for (name, definition) in template.parameters.named() {
        let schema = Schema::new(template, definition);
        if !schema.is_nullable() && schema.own("defaultValue").is_none() {
            parameters.push((Name::new(name), sample(name, definition)));
        }
    }
    Options {
        context: Context {
            tenant_id: given(GUID),
            management_group_id: given("group"),
            subscription_id: given(GUID),
            resource_group: given("group"),
            location: given("westeurope"),
            deployment_name: given("deployment"),
        },
        parameters,
        ..Options::default()
    }
}

fn sample(name: &str, definition: &Expression) -> Value {
    let unknown = || Unknown::call("parameters", &[name.into()]).into();
    let Expression::Object(schema) = definition else {
        return unknown();
    };
    let bound = |key: &str| match schema.field(key) {
        Some(Expression::Int(bound)) => Some(*bound),
        _ => None,
    };
    let allowed = match schema.field("allowedValues") {
        Some(Expression::Array(values)) => values.first(),
        _ => None,
    };
    let type_name = schema
        .field("type")
        .and_then(Expression::as_str)
        .unwrap_or_default();
    let lower_name = name.to_ascii_lowercase();
    match (type_name.to_ascii_lowercase().as_str(), allowed) {
        ("string", Some(Expression::String(first))) => first.as_str().into(),
        ("int", Some(Expression::Int(first))) => Value::Int(*first),
        ("int", None) => Value::Int(
            bound("minValue")
                .unwrap_or(2)
                .max(2)
                .min(bound("maxValue").unwrap_or(i64::MAX)),
        ),
        ("bool", None) => true.into(),
        // An id has a form that a made-up word lacks.
        ("string", None)
            if !lower_name.ends_with("id")
                && !lower_name.contains("subscription")
                && !lower_name.contains("scope") =>
        {
            let length = (name.len() as i64).max(bound("minLength").unwrap_or(0));
            let length = length
                .min(bound("maxLength").unwrap_or(i64::MAX))
                .clamp(0, 1000);
            let letters = lower_name
                .chars()
                .filter(char::is_ascii_alphanumeric)
                .chain(std::iter::repeat('x'));
            letters
                .take(length as usize)
                .collect::<String>()
                .as_str()
                .into()
        }
        _ => unknown(),
    }
}

/// The resource of the main template that is, or holds, this one of its plan.
fn declaration<'j>(json: &'j Json, plan: &Plan, resource: ResourceId) -> &'j Json {
    fn flatten<'j>(owner: &'j Json, all: &mut Vec<&'j Json>) {
        for resource in owner.get("resources").into_iter().flat_map(Json::children) {
            all.push(resource);
            flatten(resource, all);
        }
    }
    let outermost = &plan[plan
        .trail(plan[resource].deployment)
        .last()
        .unwrap_or(resource)];
    let mut all = Vec::new();
    flatten(json, &mut all);
    all.get(outermost.definition).copied().unwrap_or(json)
}

/// Joins a removed and an added resource whose ids are, or else may be, only computed in different ways.
fn pair_alike_ids(changes: &mut Vec<Change>) {
    let mut added: Vec<Change> = changes
        .extract_if(.., |it| it.kind == ChangeKind::Added)
        .collect();
    let tests: [fn(&Entry, &Entry) -> bool; 2] = [
        |old, new| are_alike(&old.id, &new.id),
        |old, new| {
            !(old.id.is_known() && new.id.is_known())
                && old.type_name.eq_ignore_ascii_case(&new.type_name)
        },
    ];
    for is_twin in tests {
        for change in changes
            .iter_mut()
            .filter(|it| it.kind == ChangeKind::Removed)
        {
            let mut first = added.iter().take(MAX_REPORTED);
            if let Some(position) = first.position(|it| is_twin(change.entry(), it.entry())) {
                let twin = added.remove(position);
                let [old, new] = [&*change, &twin].map(|it| it.entry().content());
                change.differences = tricep_plan::compare::differences(Some(&old), Some(&new));
                (change.kind, change.new) = (ChangeKind::Replaced, twin.new);
            }
        }
    }
    changes.extend(added);
}

/// Each message with whether what it says is certain.
fn described(change: &Change, is_lenient: bool) -> Vec<(String, bool)> {
    let entry = change.entry();
    let subject = format!("The {} {}", entry.type_name, entry.name.quoted());
    let is_certain = entry.condition.is_known() && entry.count.is_known();
    let mut messages = Vec::new();
    match (change.kind, &change.old) {
        _ if is_lenient
            && !(entry.id.is_known() && change.old.as_ref().is_none_or(|it| it.id.is_known())) =>
        {
            return messages;
        }
        (ChangeKind::Replaced, Some(old)) if !are_alike(&old.id, &entry.id) => {
            let is_certain = old.id.is_known() && entry.id.is_known();
            let verb = if is_certain { "has" } else { "may have" };
            let [old, new] = [old, entry].map(|it| it.id.quoted());
            messages.push((
                format!("{subject} {verb} another id: {old} => {new}"),
                is_certain,
            ));
        }
        (ChangeKind::Removed, _) => {
            messages.push((format!("{subject} is no longer deployed."), is_certain));
        }
        (ChangeKind::Added, _) => {
            messages.push((
                format!("{subject} is deployed only by the result."),
                is_certain,
            ));
        }
        _ => {}
    }
    for difference in real(&change.differences, is_lenient) {
        // The writer has said why a version is another.
        if difference.path != "apiVersion" {
            messages.push(differs(&subject, difference));
        }
    }
    messages
}

fn differs(subject: &str, difference: &Difference) -> (String, bool) {
    let mut sides = difference.old.iter().chain(&difference.new);
    let is_certain = sides.all(Value::is_known);
    let verb = if is_certain { "differs" } else { "may differ" };
    (format!("{subject} {verb}: {difference}"), is_certain)
}

/// Without properties that were only respelt, and unknown values that are only computed in another way.
fn real(differences: &[Difference], is_lenient: bool) -> Vec<&Difference> {
    let mut by_path: FxHashMap<String, [Option<&Value>; 2]> = FxHashMap::default();
    for difference in differences {
        let sides = by_path.entry(difference.path.to_lowercase()).or_default();
        *sides = [
            sides[0].or(difference.old.as_ref()),
            sides[1].or(difference.new.as_ref()),
        ];
    }
    let is_real = |difference: &&Difference| match by_path[&difference.path.to_lowercase()] {
        sides if is_lenient && sides.iter().flatten().any(|it| !it.is_known()) => false,
        [Some(old), Some(new)] => !are_alike(old, new),
        _ => true,
    };
    differences.iter().filter(is_real).collect()
}

/// The pairs of written resources of `old` in which the first waits for the second, and does not in `new`.
fn lost_waits(old: &Plan, new: &Plan) -> Vec<(ResourceId, ResourceId)> {
    let key = |plan: &Plan, id: ResourceId| {
        let resource = &plan[id];
        (resource.is_written() && resource.id.is_known()).then(|| resource.id.id_fingerprint())
    };
    let mut by_key: FxHashMap<u64, Vec<ResourceId>> = FxHashMap::default();
    for id in (0..new.resources.len()).map(ResourceId) {
        if let Some(key) = key(new, id) {
            by_key.entry(key).or_default().push(id);
        }
    }
    let twins = |id| {
        key(old, id)
            .and_then(|it| by_key.get(&it))
            .map_or(&[][..], Vec::as_slice)
    };
    let mut lost = Vec::new();
    for waiting in (0..old.resources.len()).map(ResourceId) {
        // The result may have put a deployment around either.
        let with_callers = |id: ResourceId| -> Vec<ResourceId> {
            let each = twins(id).iter();
            each.flat_map(|&it| new.trail(new[it].deployment).chain([it]))
                .collect()
        };
        let mut pending = with_callers(waiting);
        let own = pending.clone();
        let mut reached: FxHashSet<ResourceId> = pending.iter().copied().collect();
        let mut is_unknown = pending.is_empty();
        while let Some(id) = pending.pop() {
            is_unknown |= new[id].has_unknown_dependencies;
            pending.extend(new[id].depends_on.iter().filter(|&&it| reached.insert(it)));
        }
        for &awaited in &old[waiting].depends_on {
            let mut others = with_callers(awaited);
            others.retain(|it| !own.contains(it));
            if !is_unknown && !others.is_empty() && !others.iter().any(|it| reached.contains(it)) {
                lost.push((waiting, awaited));
            }
        }
    }
    lost
}
