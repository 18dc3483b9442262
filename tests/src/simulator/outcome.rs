//! How a run ended, and whether an offline plan was right about it.

use tricep_plan::{Certainty, Plan, Stage, Value};

use super::session::key;

pub struct Outcome {
    /// The planner's account of the run, in which all that was computed is known.
    pub plan: Plan,
    /// The id and the body of each PUT of a resource that was accepted.
    pub writes: Vec<(String, serde_json::Value)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Succeeded,
    Failed,
    /// Before anything ran.
    Rejected,
}

impl Outcome {
    pub fn status(&self) -> Status {
        match self.plan.failures.first() {
            None => Status::Succeeded,
            Some(it) if it.deployment == Plan::ROOT && it.stage == Stage::Validation => {
                Status::Rejected
            }
            Some(_) => Status::Failed,
        }
    }

    /// The outermost error code.
    pub fn code(&self) -> Option<&str> {
        let first = self.plan.failures.first()?;
        if first.deployment == Plan::ROOT && first.stage != Stage::Run {
            return Some(&first.code);
        }
        Some("DeploymentFailed")
    }

    /// One line for each innermost error.
    pub fn errors(&self) -> String {
        let failures = self.plan.failures.iter();
        let lines: Vec<String> = failures
            .map(|it| format!("{}: {}", it.code, it.message))
            .collect();
        lines.join("\n")
    }

    /// Holds an offline plan of the same submission against this run: what it says must fail does, and what it calls
    /// known is what was deployed. Gives the number of known values that were compared.
    pub fn confirms(&self, offline: &Plan) -> Result<usize, String> {
        if self.status() != Status::Succeeded {
            return Ok(0);
        }
        let mut failures = offline.failures.iter();
        if let Some(failure) = failures.find(|it| it.certainty == Certainty::Always) {
            return Err(format!("the plan says that it fails: {}", failure.message));
        }
        let mut compared = 0;
        for planned in &offline[Plan::ROOT].outputs {
            let mut outputs = self.plan[Plan::ROOT].outputs.iter();
            match outputs.find(|it| it.name == planned.name) {
                Some(output) => compared += compare(&planned.value, &output.value)?,
                None if !planned.value.is_known() => {}
                None => return Err(format!("there is no output `{}`", planned.name)),
            }
        }

        let (planned, deployed) = (offline.written(), self.plan.written());
        let is_certain = planned.iter().all(|&it| offline.is_certain(it));
        if is_certain && offline.gaps.is_empty() && planned.len() != deployed.len() {
            return Err(format!("the plan has {} resources", planned.len()));
        }
        for resource in planned.into_iter().filter(|&it| offline.is_certain(it)) {
            let resource = &offline[resource];
            let mut problem = format!("{} was not deployed", resource.id);
            let mut candidates = deployed.iter().map(|&it| &self.plan[it]);
            let found = candidates.find_map(|candidate| {
                let in_id = compare(&resource.id, &candidate.id).ok()?;
                // The body of a resource that was kept has not been computed.
                let mut written_ids = self.writes.iter().map(|(id, _)| id.to_lowercase());
                if !written_ids.any(|id| id == key(&candidate.id)) {
                    return Some(in_id);
                }
                let in_body = compare(&resource.body, &candidate.body);
                Some(in_id + in_body.map_err(|reason| problem = reason).ok()?)
            });
            compared += found.ok_or(problem)?;
        }
        Ok(compared)
    }
}

/// Requires `actual` to have all that is known of `planned`. Gives the number of values in it that are wholly known.
fn compare(planned: &Value, actual: &Value) -> Result<usize, String> {
    let mismatch = || format!("the plan has {planned}, and the run {actual}");
    if let (Some(planned), Some(actual)) = (planned.as_array(), actual.as_array()) {
        if planned.len() != actual.len() {
            return Err(mismatch());
        }
        let pairs = planned.iter().zip(actual);
        return pairs
            .map(|(planned, actual)| compare(planned, actual))
            .sum();
    }
    if let (Some(planned), Some(actual)) = (planned.as_object(), actual.as_object()) {
        if actual.keys().any(|name| !planned.contains_key(name)) {
            return Err(mismatch());
        }
        // An unknown member of a body is left out if it turns out to be null.
        let members = planned.iter();
        return members
            .map(|(name, it)| compare(it, actual.get(name).unwrap_or(&Value::Null)))
            .sum();
    }
    let holds = if planned.is_known() {
        planned.to_json() == actual.to_json()
    } else {
        fits(planned, actual)
    };
    holds
        .then_some(usize::from(planned.is_known()))
        .ok_or_else(mismatch)
}

/// Whether `actual` has the type, the length and the known pieces of an unknown.
fn fits(unknown: &Value, actual: &Value) -> bool {
    let facts = unknown.facts();
    if facts.kind.is_some() && facts.kind != actual.kind() {
        return false;
    }
    let Some(mut rest) = actual.as_str() else {
        return true;
    };
    if !(facts.min_length..=facts.max_length).contains(&rest.encode_utf16().count()) {
        return false;
    }
    for piece in unknown.pieces().iter().filter_map(Value::as_str) {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    true
}
