//! A model of Azure that runs emitted templates. `docs/dialect.md` lists what it assumes.
//!
//! Resource Manager's part (evaluation, validation, ids and ordering) is played by the product's planner. The simulator
//! is only what lies behind it: a [`Cloud`] that keeps resources and the records of deployments, [`Providers`] that
//! decide what a write stores and a read gives, and the failures that a test injects.
//!
//! [`Cloud::run`] does what the recorded runs of Microsoft's engine show. [`Cloud::deploy`] is for proving a template,
//! and is less forgiving: it takes the resources in a random order, and holds the template to the documented limits.

mod cataloged;
mod documented;
mod journal;
mod outcome;
mod providers;
mod session;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;
use tricep_analysis::arm::read_template;
use tricep_plan::{
    Context, FailureKind, Live, Offline, Options, Plan, Scope, Stage, plan_template,
};

pub use self::cataloged::Cataloged;
pub use self::journal::View;
pub use self::outcome::{Outcome, Status};
pub use self::providers::{Providers, Stored};
use self::session::Session;

pub const SUBSCRIPTION: &str = "/subscriptions/00000000-0000-0000-0000-000000000001";
/// The one resource group that is always there.
pub const GROUP: &str = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg";
pub const MANAGEMENT_GROUP: &str = "/providers/Microsoft.Management/managementGroups/top";
pub const TENANT: &str = "";
const TENANT_ID: &str = "00000000-0000-0000-0000-00000000000a";
const USER_ID: &str = "00000000-0000-0000-0000-00000000000b";

/// Azure ignores the letter case of ids, so those in these fields are in lower case.
#[derive(Clone)]
pub struct Cloud {
    pub resources: BTreeMap<String, Stored>,
    /// The record of each deployment, as a GET gives it.
    pub history: BTreeMap<String, Value>,
    /// What the last deployment wrote, in order.
    pub puts: Vec<String>,
    /// What the last deployment read with a GET.
    pub gets: Vec<String>,
    /// What the last deployment deleted.
    pub deleted: Vec<String>,
    /// Makes one step of the next deployment fail, after this many others. Whatever does not wait for it goes on.
    pub fail_after: Option<usize>,
    /// Each makes one request fail.
    pub refusals: Vec<Refusal>,
    /// That of `GROUP`, and where deployments above a resource group keep their records.
    pub location: &'static str,
    pub providers: Rc<dyn Providers>,
    random: fastrand::Rng,
    clock: u64,
}

/// The next request with this method and id changes nothing, and gets this error code.
#[derive(Clone)]
pub struct Refusal {
    pub method: String,
    pub id: String,
    pub code: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Incremental,
    /// Deletes whatever the group holds and the template does not declare, as a stack can too.
    Complete,
}

/// What a user asks Resource Manager to deploy.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    pub name: &'a str,
    /// An id such as `GROUP`.
    pub scope: &'a str,
    pub template: &'a Value,
    /// An object with the value of each parameter.
    pub parameters: &'a Value,
    pub mode: Mode,
}

impl Cloud {
    pub fn new(seed: u64) -> Cloud {
        Cloud {
            resources: BTreeMap::new(),
            history: BTreeMap::new(),
            puts: Vec::new(),
            gets: Vec::new(),
            deleted: Vec::new(),
            fail_after: None,
            refusals: Vec::new(),
            location: "westeurope",
            providers: Rc::new(providers::Realistic),
            random: fastrand::Rng::with_seed(seed),
            clock: 0,
        }
    }

    /// Takes the value of each parameter, and gives that of each output.
    pub fn deploy(
        &mut self,
        scope: &str,
        template: &Value,
        parameters: &Value,
        mode: Mode,
    ) -> Result<Value, String> {
        documented::check_template(template)?;
        let mut template = template.clone();
        shuffle_resources(&mut template, &mut self.random);
        let outcome = self.run(Submission {
            name: "main",
            scope,
            template: &template,
            parameters,
            mode,
        });
        documented::check_run(&outcome.plan)?;
        if outcome.status() != Status::Succeeded {
            return Err(outcome.errors());
        }
        let outputs = outcome.plan[Plan::ROOT].outputs.iter();
        Ok(outputs
            .map(|it| (it.name.as_str(), it.value.to_json()))
            .collect())
    }

    /// Panics if the template needs something that is not simulated.
    pub fn run(&mut self, submission: Submission<'_>) -> Outcome {
        (self.puts, self.gets, self.deleted) = Default::default();
        let context = self.context(submission);
        let mut session = Session::new(self);
        let plan = submission.plan(context, &mut session);
        let writes = session.writes;
        self.fail_after = None;
        assert!(!plan.is_cut_short, "the run is over its budget");
        assert!(plan.gaps.is_empty(), "not simulated: {:?}", plan.gaps);
        let outcome = Outcome { plan, writes };
        if submission.mode == Mode::Complete && outcome.status() == Status::Succeeded {
            self.delete_undeclared(submission.scope, &outcome.plan);
        }
        outcome
    }

    /// The error code of the validate call, which changes nothing. It looks into the nested deployments that need no
    /// value from the run.
    pub fn validate(&self, submission: Submission<'_>) -> Option<String> {
        if documented::has_bracketed_argument_key(submission.template) {
            return Some("InvalidTemplate".into());
        }
        let trial = self.clone().run(submission).plan;
        let refused = trial
            .failures
            .iter()
            .filter(|it| it.deployment == Plan::ROOT || it.kind == FailureKind::Refused);
        let offline = submission.plan(self.context(submission), &mut Offline);
        let foreseen = offline.failures.iter().filter(|it| {
            let mut calls = offline.trail(it.deployment);
            calls.all(|call| offline[call].reads.is_empty())
        });
        let mut failures = refused.chain(foreseen);
        let first = failures.find(|it| it.stage == Stage::Validation)?;
        Some(first.code.to_string())
    }

    /// All that a user could tell `tricep plan` about this submission.
    pub fn context(&self, submission: Submission<'_>) -> Context {
        let mut context = Context {
            tenant_id: Some(TENANT_ID.into()),
            location: Some(self.location.into()),
            deployment_name: Some(submission.name.into()),
            ..Context::default()
        };
        let segments: Vec<&str> = submission.scope.split('/').collect();
        let owned = |name: &str| Some(name.to_owned());
        match segments[..] {
            [_, _, subscription] => context.subscription_id = owned(subscription),
            [_, "providers", _, _, group] => context.management_group_id = owned(group),
            [_, _, subscription, _, group] => {
                context.subscription_id = owned(subscription);
                context.resource_group = owned(group);
            }
            _ => {}
        }
        context
    }

    /// With its children and extension resources.
    pub fn delete(&mut self, id: &str) {
        let below = format!("{id}/");
        self.resources
            .retain(|other, _| other != id && !other.starts_with(&below));
    }

    /// What is left when all that a provider computes is ignored.
    pub fn writable_state(&self) -> BTreeMap<&str, (&Value, bool)> {
        self.resources
            .iter()
            .map(|(id, stored)| (id.as_str(), (&stored.written, stored.has_failed)))
            .collect()
    }

    fn delete_undeclared(&mut self, scope: &str, plan: &Plan) {
        let written = plan.resources.iter().filter(|it| it.is_written());
        let declared: BTreeSet<String> = written.map(|it| session::key(&it.id)).collect();
        let inside = format!("{}/", scope.to_lowercase());
        for (id, stored) in &self.resources {
            let is_candidate = id.starts_with(&inside) && self.providers.is_listed(stored);
            if is_candidate && !declared.contains(id) {
                self.deleted.push(id.clone());
            }
        }
        for id in self.deleted.clone() {
            self.delete(&id);
        }
    }
}

impl Submission<'_> {
    /// With `Offline`, this is what `tricep plan` says.
    pub fn plan(&self, context: Context, live: &mut dyn Live) -> Plan {
        let template = read_template(&self.template.to_string()).expect("a template");
        let parameters = self.parameters.as_object().into_iter().flatten();
        let options = Options {
            parameters: parameters
                .map(|(name, value)| (name.as_str().into(), value.into()))
                .collect(),
            context,
            ..Options::default()
        };
        plan_template(&template, scope(&options.context), &options, live)
    }
}

/// The scope that a whole context names. It wins over the template's `$schema`, as in Azure.
fn scope(context: &Context) -> Option<Scope> {
    context.tenant_id.as_ref()?;
    let value = |given: &Option<String>| given.as_deref().map(tricep_plan::Value::from);
    if let Some(name) = value(&context.management_group_id) {
        return Some(Scope::ManagementGroup { name });
    }
    let scope = match (
        value(&context.subscription_id),
        value(&context.resource_group),
    ) {
        (Some(subscription), Some(name)) => Scope::ResourceGroup { subscription, name },
        (Some(id), None) => Scope::Subscription { id },
        (None, _) => Scope::Tenant,
    };
    Some(scope)
}

/// The planner takes resources in the template's order where it is free to choose. Resource Manager promises no order.
fn shuffle_resources(template: &mut Value, random: &mut fastrand::Rng) {
    let resources: Vec<&mut Value> = match template.get_mut("resources") {
        Some(Value::Array(listed)) => {
            random.shuffle(listed);
            listed.iter_mut().collect()
        }
        Some(Value::Object(named)) => {
            let mut members: Vec<_> = std::mem::take(named).into_iter().collect();
            random.shuffle(&mut members);
            named.extend(members);
            named.values_mut().collect()
        }
        _ => return,
    };
    for resource in resources {
        if let Some(nested) = resource.pointer_mut("/properties/template") {
            shuffle_resources(nested, random);
        }
    }
}
