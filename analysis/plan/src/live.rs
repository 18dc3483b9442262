//! What the planner asks about the live state.

use tricep_analysis::arm::eval::{Error, Scope, Value};

use crate::{DeploymentId, Plan, ResourceId};

/// `Ok(None)` means that the answer is unknown.
pub type Answer = Result<Option<Value>, LiveError>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveError {
    pub code: String,
    pub message: String,
    /// It is a 404, which `@nullIfNotFound` and `@onlyIfNotExists` expect.
    pub is_not_found: bool,
}

pub struct Request<'a> {
    pub id: &'a Value,
    pub api_version: &'a Value,
    /// One more than that of the last request that this one waits for. Requests come in an order that respects what
    /// each waits for, but not by their rounds: a read should not see a write of its own round or of a later one.
    pub round: u32,
}

/// Every answer is unknown unless it is overridden.
pub trait Live {
    /// Whether requests are really carried out. Then secrets are plain values, a deployment that fails its validation
    /// does not run, and what waits for a failure is not attempted.
    fn deploys(&self) -> bool {
        false
    }

    /// A function such as `resourceGroup`, `environment` or `newGuid`, whose name is given in lower case.
    fn function(&mut self, _name: &str, _args: &[Value], _scope: &Scope) -> Answer {
        Ok(None)
    }

    /// The whole resource, with its `properties`.
    fn get(&mut self, _request: &Request<'_>) -> Answer {
        Ok(None)
    }

    /// An action such as `listKeys`.
    fn post(&mut self, _request: &Request<'_>, _action: &str, _body: Option<&Value>) -> Answer {
        Ok(None)
    }

    /// Writes `plan[resource].body`, and gives the whole resource.
    fn put(&mut self, _request: &Request<'_>, _plan: &Plan, _resource: ResourceId) -> Answer {
        Ok(None)
    }

    /// A deployment has passed its validation. `id` is that of its record.
    fn start(
        &mut self,
        _request: &Request<'_>,
        _plan: &Plan,
        _deployment: DeploymentId,
    ) -> Result<(), LiveError> {
        Ok(())
    }

    /// A deployment that has started is over, in its `last_round`. `record` is what a `get` of it gives, unless it has failed.
    fn finish(
        &mut self,
        _id: &Value,
        _plan: &Plan,
        _deployment: DeploymentId,
        _record: &Value,
        _has_failed: bool,
    ) -> Result<(), LiveError> {
        Ok(())
    }
}

/// Knows nothing of Azure.
pub struct Offline;

impl Live for Offline {}

/// A GET on behalf of a template. Resource Manager refuses to hand over what has failed.
pub(crate) fn fetch(live: &mut dyn Live, request: &Request<'_>) -> Answer {
    let found = live.get(request)?;
    let state = found
        .as_ref()
        .and_then(|whole| whole.member("properties")?.member("provisioningState"));
    match state.and_then(Value::as_str) {
        Some(state @ ("Failed" | "Canceled")) => Err(LiveError {
            code: "ResourceDeploymentFailure".into(),
            message: format!("{} cannot be read in the state {state}.", request.id),
            is_not_found: false,
        }),
        _ => Ok(found),
    }
}

impl From<LiveError> for Box<Error> {
    fn from(error: LiveError) -> Box<Error> {
        Error::with_code(&error.code, error.message)
    }
}
