//! Where a plan is deployed, and the functions that tell a template so.

use tricep_analysis::arm::eval::{
    Alphabet, Error, Evaluated, Facts, Kind, Members, Scope, Unknown, Value,
};
use tricep_analysis::config::config;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::resolve::TargetScope;
use tricep_analysis::template::{MANAGEMENT_GROUP_TYPE, RESOURCE_GROUP_TYPE};

use crate::dependencies::key;
use crate::planner::Frame;

pub(crate) const MAX_DEPLOYMENT_NAME: usize = 64;
const LETTERS_AND_DIGITS: Alphabet = Alphabet::LOWER_CASE
    .union(Alphabet::UPPER_CASE)
    .union(Alphabet::DIGITS);
pub(crate) const DEPLOYMENT_NAME_ALPHABET: Alphabet =
    LETTERS_AND_DIGITS.union(Alphabet::of("-_.()"));
const SEGMENT: Alphabet = Alphabet::ALL.without(Alphabet::of("/"));
const TEXT: Facts = Facts::string(1, usize::MAX, Alphabet::ALL);
const NAME: Facts = Facts::string(1, usize::MAX, SEGMENT);
const GROUP_NAME: Facts = Facts::string(1, 90, SEGMENT);

/// What is not given is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Context {
    pub tenant_id: Option<String>,
    pub management_group_id: Option<String>,
    pub subscription_id: Option<String>,
    pub resource_group: Option<String>,
    /// Of the resource group, or of a deployment above one.
    pub location: Option<String>,
    pub deployment_name: Option<String>,
}

/// `given`, or else the unknown `function().member`.
fn given_or(given: &Option<String>, function: &str, member: &str, facts: Facts) -> Value {
    match given {
        Some(text) => text.as_str().into(),
        None => {
            let owner = Unknown::call(function, &[]).into();
            Unknown::access(&owner, &member.into()).with(facts).into()
        }
    }
}

impl Context {
    /// What `tricep.environments` in `bicepconfig.json` says about this parameter file.
    pub fn of(db: &dyn Db, file: File) -> Context {
        let Some(settings) = config(db, file).environments.get(file.path(db)) else {
            return Context::default();
        };
        let given = |key: &str| settings.get(key).cloned();
        Context {
            tenant_id: given("tenantId"),
            management_group_id: given("managementGroupId"),
            subscription_id: given("subscriptionId"),
            resource_group: given("resourceGroup"),
            location: given("location"),
            deployment_name: given("deploymentName"),
        }
    }

    pub(crate) fn scope(&self, level: TargetScope) -> Scope {
        let subscription = || {
            given_or(
                &self.subscription_id,
                "subscription",
                "subscriptionId",
                Facts::GUID,
            )
        };
        match level {
            TargetScope::ResourceGroup => Scope::ResourceGroup {
                subscription: subscription(),
                name: given_or(&self.resource_group, "resourceGroup", "name", GROUP_NAME),
            },
            TargetScope::Subscription => Scope::Subscription { id: subscription() },
            TargetScope::ManagementGroup => Scope::ManagementGroup {
                name: given_or(
                    &self.management_group_id,
                    "managementGroup",
                    "name",
                    GROUP_NAME,
                ),
            },
            TargetScope::Tenant | TargetScope::Local => Scope::Tenant,
        }
    }

    pub(crate) fn name(&self) -> Value {
        let facts = Facts::string(1, MAX_DEPLOYMENT_NAME, DEPLOYMENT_NAME_ALPHABET);
        given_or(&self.deployment_name, "deployment", "name", facts)
    }

    pub(crate) fn deployment_location(&self) -> Value {
        given_or(&self.location, "deployment", "location", NAME)
    }

    fn tenant(&self) -> Value {
        given_or(&self.tenant_id, "tenant", "tenantId", Facts::GUID)
    }
}

/// An object of which some members are known, and others only by their facts.
struct OpenObject {
    whole: Unknown,
    members: Members,
}

impl OpenObject {
    /// `owner` tells it from the results of the same function elsewhere.
    fn new(function: &str, owner: &Value) -> OpenObject {
        OpenObject {
            whole: Unknown::call(function, &[]).distinguished_by(owner.identity()),
            members: Members::default(),
        }
    }

    fn access(&self, name: &str) -> Unknown {
        Unknown::access(&self.whole.clone().into(), &name.into())
    }

    fn known(mut self, name: &str, value: Value) -> OpenObject {
        let value = self.access(name).spelling(value);
        self.members.insert(name.into(), value);
        self
    }

    fn unknown(self, name: &str, facts: Facts) -> OpenObject {
        let value = self.access(name).with(facts).into();
        self.known(name, value)
    }

    fn finish(self) -> Value {
        self.whole.with_members(self.members).into()
    }
}

impl Frame<'_, '_> {
    /// A function that asks about the surroundings of this deployment, as far as they are known offline.
    pub(crate) fn context_function(
        &mut self,
        name: &str,
        lower_name: &str,
        args: &[Value],
    ) -> Evaluated {
        let is_steady = args.is_empty() && lower_name != "newguid";
        let mut known = self.surroundings.iter();
        if is_steady && let Some((_, value)) = known.find(|(it, _)| it == name) {
            return Ok(value.clone());
        }
        let value = self.describe_surroundings(name, lower_name, args)?;
        if is_steady {
            self.surroundings.push((name.into(), value.clone()));
        }
        Ok(value)
    }

    fn describe_surroundings(&mut self, name: &str, lower_name: &str, args: &[Value]) -> Evaluated {
        let context = self.planner.context;
        let scope = self.deployment().scope.clone();
        let scope_id = self.scope_id.clone();
        Ok(match (lower_name, &scope) {
            ("resourcegroup", Scope::ResourceGroup { name, .. }) => {
                let group = OpenObject::new("resourceGroup", &scope_id)
                    .known("id", scope_id.clone())
                    .known("name", name.clone())
                    .known("type", RESOURCE_GROUP_TYPE.into());
                match self.group_location(&scope_id) {
                    Some(location) => group.known("location", location).finish(),
                    None => group.unknown("location", NAME).finish(),
                }
            }
            ("subscription", _) if let Some(id) = scope.subscription() => {
                OpenObject::new("subscription", id)
                    .known("id", Scope::Subscription { id: id.clone() }.id())
                    .known("subscriptionId", id.clone())
                    .known("tenantId", context.tenant())
                    .unknown("displayName", TEXT)
                    .finish()
            }
            ("managementgroup", Scope::ManagementGroup { name }) => {
                OpenObject::new("managementGroup", name)
                    .known("id", scope_id)
                    .known("name", name.clone())
                    .known("type", MANAGEMENT_GROUP_TYPE.into())
                    .finish()
            }
            ("resourcegroup" | "subscription" | "managementgroup", _) => {
                return Err(Error::new(format!(
                    "A deployment at this scope has no `{name}()`."
                )));
            }
            ("tenant", _) => OpenObject::new("tenant", &Value::Null)
                .known(
                    "id",
                    Value::concatenated(&["/tenants/".into(), context.tenant()]),
                )
                .known("tenantId", context.tenant())
                .finish(),
            ("deployment", _) => {
                let deployment = OpenObject::new("deployment", &self.record_id)
                    .known("name", self.deployment().name.clone());
                let deployment = match self.location.clone() {
                    Some(location) => deployment.known("location", location),
                    None => deployment,
                };
                // A real run has no unknowns, so any other member is missing.
                if self.planner.live.deploys() {
                    return Ok(deployment.members.into());
                }
                deployment.finish()
            }
            ("deployer", _) => OpenObject::new("deployer", &Value::Null)
                .unknown("objectId", Facts::GUID)
                .known("tenantId", context.tenant())
                .finish(),
            ("environment", _) => environment(),
            ("newguid", _) => {
                self.fresh_values += 1;
                let difference = (self.record_id.identity(), self.fresh_values);
                Unknown::call(name, args)
                    .distinguished_by(difference)
                    .with(Facts::GUID)
                    .into()
            }
            ("utcnow", _) => {
                let now = Unknown::call(name, args).distinguished_by(self.record_id.identity());
                now.with(time_facts(args)).into()
            }
            _ => Unknown::call(name, args)
                .distinguished_by(scope.subscription().map(Value::identity))
                .into(),
        })
    }

    /// Known for the group that the user named, and for one that this plan creates.
    fn group_location(&self, id: &Value) -> Option<Value> {
        let plan = &self.planner.plan;
        // A write to a group fails unless it has that location, but one that may be skipped says nothing.
        if let Some(&group) = self.planner.written.get(&key(id))
            && plan.is_certain(group)
            && plan[group].options.facts().max_length == 0
        {
            return plan[group].body.member("location").map(region_name);
        }
        let given = self.planner.context.location.as_deref()?;
        (key(id) == key(&plan[crate::Plan::ROOT].scope.id())).then(|| region_name(&given.into()))
    }
}

/// Azure takes `West Europe`, and answers with `westeurope`.
fn region_name(location: &Value) -> Value {
    match location.as_str() {
        Some(name) => name.replace(' ', "").to_lowercase().as_str().into(),
        None => location.clone(),
    }
}

/// It differs from one of Azure's clouds to the next.
fn environment() -> Value {
    const HOST: Facts = Facts::string(1, usize::MAX, LETTERS_AND_DIGITS.union(Alphabet::of(".-")));
    let environment = OpenObject::new("environment", &Value::Null);
    let mut suffixes = OpenObject {
        whole: environment.access("suffixes"),
        members: Members::default(),
    };
    for name in [
        "storage",
        "keyvaultDns",
        "sqlServerHostname",
        "acrLoginServer",
    ] {
        suffixes = suffixes.unknown(name, HOST);
    }
    environment
        .unknown("name", NAME)
        .unknown("resourceManager", TEXT)
        .known("suffixes", suffixes.finish())
        .finish()
}

/// Those of `utcNow`, for the formats whose length does not depend on the moment.
fn time_facts(args: &[Value]) -> Facts {
    const FIXED_WIDTH: [&str; 8] = ["yyyy", "fff", "yy", "MM", "dd", "HH", "mm", "ss"];
    let format = match args {
        [] => "yyyyMMddTHHmmssZ",
        [Value::String(format)] if format == "u" => "yyyy-MM-dd HH:mm:ssZ",
        [Value::String(format)] if format.len() > 1 => format,
        _ => return Facts::of(Kind::String),
    };
    let mut alphabet = Alphabet::DIGITS;
    for run in format.as_bytes().chunk_by(|left, right| left == right) {
        let run = std::str::from_utf8(run).unwrap_or("?");
        if run.starts_with(['-', '_', ':', '/', '.', ' ', 'T', 'Z']) {
            alphabet = alphabet.union(Alphabet::of(run));
        } else if !FIXED_WIDTH.contains(&run) {
            return Facts::of(Kind::String);
        }
    }
    Facts::string(format.len(), format.len(), alphabet)
}
