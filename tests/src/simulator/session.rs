//! The cloud's answers to the planner during one deployment.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use tricep_plan::{Answer, DeploymentId, Live, LiveError, Plan, Request, ResourceId, Scope, Value};

use super::journal::Journal;
use super::{Cloud, GROUP, Stored, TENANT_ID, USER_ID};

const RECORDS: &str = "/providers/microsoft.resources/deployments/";

pub(super) struct Session<'a> {
    cloud: &'a mut Cloud,
    resources: Journal<Stored>,
    history: Journal<Json>,
    /// The id of each nested deployment that is over, with its first and its last round.
    spans: Vec<(String, u32, u32)>,
    first_rounds: BTreeMap<DeploymentId, u32>,
    /// The outputs of those deployments by their ids. The records lack the secure ones.
    outputs: BTreeMap<String, Value>,
    pub(super) writes: Vec<(String, Json)>,
}

/// An id as the cloud keeps it.
pub(super) fn key(id: &Value) -> String {
    text(id).to_lowercase()
}

fn text(value: &Value) -> &str {
    let text = value.as_str();
    text.unwrap_or_else(|| panic!("not simulated: {value}"))
}

fn refusal(code: &str, message: String) -> LiveError {
    LiveError {
        code: code.into(),
        message,
        is_not_found: code.ends_with("NotFound"),
    }
}

fn known(value: &Json) -> Answer {
    Ok(Some(value.into()))
}

impl<'a> Session<'a> {
    pub(super) fn new(cloud: &'a mut Cloud) -> Session<'a> {
        Session {
            cloud,
            resources: Journal::new(),
            history: Journal::new(),
            spans: Vec::new(),
            first_rounds: BTreeMap::new(),
            outputs: BTreeMap::new(),
            writes: Vec::new(),
        }
    }

    /// Counts down to the failure that `fail_after` asks for.
    fn step(&mut self) -> Result<(), LiveError> {
        self.cloud.clock += 1;
        let left = self.cloud.fail_after;
        self.cloud.fail_after = left.and_then(|left| left.checked_sub(1));
        if left == Some(0) {
            return Err(refusal("Injected", "A step was made to fail.".into()));
        }
        Ok(())
    }

    /// What any request needs: that no test refuses it, and that its resource group and its parent are there.
    fn admit(&mut self, method: &str, id: &str, round: u32) -> Result<(), LiveError> {
        let refusals = &mut self.cloud.refusals;
        let is_for_this = |it: &super::Refusal| it.method == method && it.id == id;
        if let Some(position) = refusals.iter().position(is_for_this) {
            let code = refusals.remove(position).code;
            return Err(refusal(&code, "A request was made to fail.".into()));
        }
        let resources = self.resources.before(&self.cloud.resources, round);
        if let Some((group, _)) = id.split_once("/providers/")
            && group.contains("/resourcegroups/")
            && !group.eq_ignore_ascii_case(GROUP)
            && resources.get(group).is_none()
        {
            let message = format!("The group `{group}` was not found.");
            return Err(refusal("ResourceGroupNotFound", message));
        }
        if let Some(parent) = self.cloud.providers.required_parent(id)
            && resources.get(parent).is_none()
        {
            let message = format!("`{parent}`, which holds `{id}`, was not found.");
            return Err(refusal("ParentResourceNotFound", message));
        }
        Ok(())
    }

    fn find(&mut self, method: &str, request: &Request<'_>) -> Result<Json, LiveError> {
        let (id, round) = (key(request.id), request.round);
        self.admit(method, &id, round)?;
        let cloud = &*self.cloud;
        let (found, code) = if id.contains(RECORDS) {
            let record = self.history.before(&cloud.history, round).get(&id);
            (record.cloned(), "DeploymentNotFound")
        } else {
            let resources = self.resources.before(&cloud.resources, round);
            let found = cloud
                .providers
                .get(text(request.id), &resources, cloud.clock);
            (found, "ResourceNotFound")
        };
        found.ok_or_else(|| refusal(code, format!("`{id}` was not found.")))
    }

    /// A record above a resource group has a location, and keeps it.
    fn location(&self, scope: &Scope) -> Option<&'static str> {
        let is_in_group = matches!(scope, Scope::ResourceGroup { .. });
        (!is_in_group).then_some(self.cloud.location)
    }

    fn group(&self, id: &Value, name: &Value) -> Json {
        let location = match self.cloud.resources.get(&key(id)) {
            Some(group) => group.written["location"].as_str(),
            None => None,
        };
        json!({
            "id": text(id),
            "name": text(name),
            "type": "Microsoft.Resources/resourceGroups",
            "location": location.unwrap_or(self.cloud.location),
            "provisioningState": "Succeeded",
            "properties": { "provisioningState": "Succeeded" },
        })
    }
}

impl Live for Session<'_> {
    fn deploys(&self) -> bool {
        true
    }

    fn function(&mut self, name: &str, _: &[Value], scope: &Scope) -> Answer {
        match (name, scope) {
            ("resourcegroup", Scope::ResourceGroup { name, .. }) => {
                known(&self.group(&scope.id(), name))
            }
            ("subscription", _) if let Some(id) = scope.subscription() => known(&json!({
                "id": format!("/subscriptions/{}", text(id)),
                "subscriptionId": text(id),
                "displayName": "Mock",
                "tenantId": TENANT_ID,
                "state": "Enabled",
            })),
            ("tenant", _) => {
                known(&json!({ "id": format!("/tenants/{TENANT_ID}"), "tenantId": TENANT_ID }))
            }
            ("deployer", _) => known(&json!({ "objectId": USER_ID, "tenantId": TENANT_ID })),
            ("utcnow", _) => known(&"2026-01-01T00:00:00Z".into()),
            ("newguid", _) => known(&"00000000-0000-0000-0000-00000000000c".into()),
            _ => Ok(None),
        }
    }

    fn get(&mut self, request: &Request<'_>) -> Answer {
        self.cloud.gets.push(key(request.id));
        known(&self.find("GET", request)?)
    }

    fn post(&mut self, request: &Request<'_>, _: &str, _: Option<&Value>) -> Answer {
        let found = self.find("POST", request)?;
        match self.outputs.get(&key(request.id)) {
            Some(outputs) => Ok(Some(outputs.clone())),
            None => known(&self.cloud.providers.list(&found)),
        }
    }

    /// It has two steps. If the second fails, the resource is left in the state `Failed`.
    fn put(&mut self, request: &Request<'_>, plan: &Plan, resource: ResourceId) -> Answer {
        let (resource, id) = (&plan[resource], key(request.id));
        assert!(resource.body.is_known(), "not simulated: {}", resource.body);
        let providers = self.cloud.providers.clone();
        self.admit("PUT", &id, request.round + providers.rounds_of_grace())?;
        self.step()?;
        let outcome = self.step();
        let stored = Stored {
            type_name: resource.type_name.to_lowercase(),
            written: providers.store(resource),
            has_failed: outcome.is_err(),
        };
        self.resources
            .write(&mut self.cloud.resources, &id, stored, request.round);
        self.cloud.puts.push(id);
        outcome?;
        let id = text(request.id);
        self.writes.push((id.to_owned(), resource.body.to_json()));
        let resources = self.resources.before(&self.cloud.resources, u32::MAX);
        known(&providers.answer_put(id, &resources, self.cloud.clock))
    }

    fn start(
        &mut self,
        request: &Request<'_>,
        plan: &Plan,
        deployment: DeploymentId,
    ) -> Result<(), LiveError> {
        let (id, round) = (key(request.id), request.round);
        self.admit("PUT", &id, round)?;
        let mut spans = self.spans.iter();
        if spans.any(|(other, first, last)| *other == id && (*first..=*last).contains(&round)) {
            let message = format!("`{id}` is still running.");
            return Err(refusal("DeploymentActive", message));
        }
        let location = self.location(&plan[deployment].scope);
        // The outermost deployment stands for one that the user names anew.
        if let Some(old) = self.cloud.history.get(&id)
            && deployment != Plan::ROOT
            && old["location"].as_str() != location
        {
            let message = format!("The name of `{id}` is bound to another location.");
            return Err(refusal("InvalidDeploymentLocation", message));
        }
        self.step()?;
        self.first_rounds.insert(deployment, round);
        // Nothing can be had from a record until its deployment is over.
        let record =
            json!({ "location": location, "properties": { "provisioningState": "Failed" } });
        self.history
            .write(&mut self.cloud.history, &id, record, round);
        Ok(())
    }

    fn finish(
        &mut self,
        id: &Value,
        plan: &Plan,
        deployment: DeploymentId,
        record: &Value,
        has_failed: bool,
    ) -> Result<(), LiveError> {
        let (id, first_round) = (key(id), self.first_rounds[&deployment]);
        let deployment = &plan[deployment];
        let mut record = record.to_json();
        record["location"] = self.location(&deployment.scope).into();
        let properties = &mut record["properties"];
        // A deployment without resources makes no request that could fail.
        let mut outcome = Ok(());
        if !has_failed && !deployment.resources.is_empty() {
            outcome = self.step();
        }
        if has_failed || outcome.is_err() {
            properties["provisioningState"] = "Failed".into();
            properties["outputs"] = Json::Null;
        }
        self.history
            .write(&mut self.cloud.history, &id, record, deployment.last_round);
        let outputs = deployment.outputs.iter();
        let outputs = Value::object(outputs.map(|it| (it.name.as_str(), it.value.clone())));
        self.outputs.insert(id.clone(), outputs);
        self.spans.push((id, first_round, deployment.last_round));
        outcome
    }
}
