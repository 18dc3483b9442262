//! A finished plan, as plain data.

use std::ops::{Index, IndexMut};

use tricep_analysis::arm::SourceRef;
use tricep_analysis::arm::eval::{Causes, Scope, Value};
use tricep_analysis::files::File;
use tricep_analysis::hir::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// The outermost comes first.
    pub deployments: Vec<Deployment>,
    /// Of all deployments, with module calls, `existing` resources and those whose condition is false.
    pub resources: Vec<Resource>,
    pub failures: Vec<Failure>,
    /// What the plan leaves out, and why.
    pub gaps: Vec<Gap>,
    /// The budget ran out, so any part may be missing.
    pub is_cut_short: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeploymentId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(pub usize);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deployment {
    /// The module call that starts it. The outermost has none.
    pub call: Option<ResourceId>,
    /// `None` for a template that is written inside another.
    pub file: Option<File>,
    pub name: Value,
    pub scope: Scope,
    /// In the template's order.
    pub parameters: Vec<Binding>,
    pub variables: Vec<Binding>,
    pub outputs: Vec<Binding>,
    pub asserts: Vec<Binding>,
    /// The configuration of each extension, by its alias: an object of settings, or an unknown.
    pub extensions: Vec<(Name, Value)>,
    /// In the template's order, with each item of each loop.
    pub resources: Vec<ResourceId>,
    /// What its outputs read.
    pub output_reads: Vec<Read>,
    /// The value of each call and access, under `Options::is_observed`. Of several for one source, which come
    /// from loops and lambdas, those of the run follow those of the validation.
    pub observed: Vec<(SourceRef, Value)>,
    /// How many of `observed` are from the validation.
    pub observed_in_validation: usize,
    /// The last round in which it made a request. See `Request::round`.
    pub last_round: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub name: Name,
    pub value: Value,
    /// As the template spells it, such as `secureString`. Empty where there is no schema.
    pub type_name: Name,
    pub causes: Causes,
}

/// A resource or a module call, or one item of a loop of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub deployment: DeploymentId,
    /// Its declaration, if that is in a Bicep file.
    pub source: Option<SourceRef>,
    /// The position of its definition among the resources of its template.
    pub definition: usize,
    /// Such as `vault` or `network::subnet`. Empty in a JSON template that only lists its resources.
    pub symbol: Name,
    /// Its position in its loop. Where the count is unknown, so is this, and the one entry stands for all items.
    pub index: Option<Value>,
    /// The number of items in its loop.
    pub count: Option<Value>,
    pub batch_size: Option<usize>,
    /// `true`, `false`, or an unknown.
    pub condition: Value,
    pub is_existing: bool,
    /// The alias of the extension that it belongs to. Such a resource has neither a name nor an id.
    pub extension: Option<Name>,
    pub type_name: Name,
    pub api_version: Value,
    /// With the names of its parents, between slashes.
    pub name: Value,
    pub id: Value,
    /// For a module call, the scope that it deploys to.
    pub scope: Scope,
    /// An object. A member that is null, other than `properties`, is left out, as Resource Manager leaves it out.
    /// That of a module call lacks the template, and the arguments too, which are its deployment's `parameters`.
    /// Only if its template is not known does it keep them, as secrets.
    pub body: Value,
    /// An object with the arguments of each decorator that acts on a write, such as `onlyIfNotExists`.
    pub options: Value,
    /// What it waits for in its own deployment: `dependsOn`, the batch before it, and what it reads.
    pub depends_on: Vec<ResourceId>,
    /// It may wait for more than `depends_on` says.
    pub has_unknown_dependencies: bool,
    /// An `existing` resource is fetched only if something reads it or depends on it.
    pub is_used: bool,
    /// The deployment that a module call starts, if it could be planned.
    pub nested: Option<DeploymentId>,
    /// What its body reads.
    pub reads: Vec<Read>,
    /// The inputs behind its name, scope, condition and count.
    pub causes: Causes,
}

/// A call of `reference` or `list*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    /// As the template spells it.
    pub function: Name,
    /// The id of the resource, which may be unknown.
    pub id: Value,
    /// The resource of the same deployment that it names, if any.
    pub target: Option<ResourceId>,
    /// What the request itself waits for. That does not include what the reader depends on.
    pub waits_for: Vec<ResourceId>,
    /// It stands in a branch that may not be taken.
    pub is_conditional: bool,
    pub source: Option<SourceRef>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    /// The innermost code that Resource Manager gives, such as `InvalidTemplate`.
    pub code: Name,
    /// One or more sentences. They never quote a secret.
    pub message: String,
    pub deployment: DeploymentId,
    pub subject: Subject,
    /// The innermost expression that fails, if it is in a Bicep file. `Plan::place` always gives a place.
    pub source: Option<SourceRef>,
    pub stage: Stage,
    pub certainty: Certainty,
    /// The parameters of the outermost template that the failing expression read.
    pub causes: Causes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// An expression, a constraint, a name, a dependency or a limit.
    Invalid,
    /// The subject has the id of this other resource in its template.
    DuplicateId(ResourceId),
    /// The subject is a module call with the name and scope of a deployment that it runs in.
    DeploymentActive(DeploymentId),
    /// A `Live` refused a request.
    Refused,
}

/// The part of a deployment that fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Template,
    Parameter(Name),
    Variable(Name),
    Resource(ResourceId),
    /// The name of this resource, or its id.
    Name(ResourceId),
    Output(Name),
    Assert(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The deployment is rejected before any of its resources is written.
    Validation,
    /// One of its resources or reads fails while it runs.
    Run,
    /// Everything is written, and then an output cannot be computed.
    Outputs,
}

/// From the most certain to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Always,
    /// It lies under a condition or in a loop that is unknown, and happens if that declaration is deployed.
    IfDeployed,
    /// It reads something that this run does not deploy, which only an earlier run could have left.
    UnlessLeftOver,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub deployment: DeploymentId,
    pub subject: Subject,
    pub message: String,
}

impl Plan {
    pub const ROOT: DeploymentId = DeploymentId(0);

    /// The module calls that lead to `deployment`, from the innermost outwards.
    pub fn trail(&self, deployment: DeploymentId) -> impl Iterator<Item = ResourceId> {
        std::iter::successors(self[deployment].call, |&call| {
            self[self[call].deployment].call
        })
    }

    /// The resource, and then the module calls around it.
    pub fn outwards(&self, id: ResourceId) -> impl Iterator<Item = ResourceId> {
        std::iter::once(id).chain(self.trail(self[id].deployment))
    }

    /// Whether neither the resource nor a module call around it has an unknown condition or count.
    pub fn is_certain(&self, resource: ResourceId) -> bool {
        self.outwards(resource).all(|it| self[it].is_certain())
    }

    /// Each resource that is or may be written, in the order of the templates. Modules give way to their resources.
    pub fn written(&self) -> Vec<ResourceId> {
        let mut written = Vec::new();
        let mut pending: Vec<ResourceId> = self[Plan::ROOT].resources.clone();
        pending.reverse();
        while let Some(id) = pending.pop() {
            let resource = &self[id];
            if let Some(nested) = resource.nested {
                pending.extend(self[nested].resources.iter().rev());
            } else if resource.is_written() && !resource.is_module() {
                written.push(id);
            }
        }
        written
    }
}

impl Deployment {
    /// The configuration of the extension with this alias.
    pub fn extension(&self, alias: &str) -> Option<&Value> {
        let mut all = self.extensions.iter();
        let (_, config) = all.find(|(it, _)| it.eq_ignore_ascii_case(alias))?;
        Some(config)
    }
}

impl Resource {
    pub fn is_module(&self) -> bool {
        self.type_name
            .eq_ignore_ascii_case(tricep_analysis::arm::DEPLOYMENT_TYPE)
    }

    /// Whether its condition is true or unknown.
    pub fn is_active(&self) -> bool {
        self.condition != Value::Bool(false)
    }

    pub fn is_written(&self) -> bool {
        self.is_active() && !self.is_existing
    }

    /// Whether its own condition and count are known.
    pub fn is_certain(&self) -> bool {
        self.condition.is_known() && !self.has_unknown_count()
    }

    /// Whether it stands for all the items of a loop whose length is unknown.
    pub fn has_unknown_count(&self) -> bool {
        self.count.as_ref().is_some_and(|it| !it.is_known())
    }

    /// Its options as they are written in Bicep, such as `@onlyIfNotExists()`.
    pub fn decorators(&self) -> Vec<String> {
        let mut decorators = Vec::new();
        for (option, arguments) in self.options.as_object().into_iter().flatten() {
            let arguments = arguments.as_array().unwrap_or_default().iter();
            let arguments: Vec<String> = arguments.map(Value::quoted).collect();
            decorators.push(format!("@{option}({})", arguments.join(", ")));
        }
        decorators
    }

    /// Such as `subnets[2]`. Without a symbol, its type and name.
    pub fn label(&self) -> String {
        match &self.index {
            _ if self.symbol.is_empty() => format!("{} {}", self.type_name, self.name.quoted()),
            Some(Value::Int(index)) => format!("{}[{index}]", self.symbol),
            Some(_) => format!("{}[*]", self.symbol),
            None => self.symbol.to_string(),
        }
    }
}

impl Subject {
    pub fn resource(&self) -> Option<ResourceId> {
        match *self {
            Subject::Resource(resource) | Subject::Name(resource) => Some(resource),
            _ => None,
        }
    }
}

impl Index<DeploymentId> for Plan {
    type Output = Deployment;

    fn index(&self, id: DeploymentId) -> &Deployment {
        &self.deployments[id.0]
    }
}

impl IndexMut<DeploymentId> for Plan {
    fn index_mut(&mut self, id: DeploymentId) -> &mut Deployment {
        &mut self.deployments[id.0]
    }
}

impl Index<ResourceId> for Plan {
    type Output = Resource;

    fn index(&self, id: ResourceId) -> &Resource {
        &self.resources[id.0]
    }
}

impl IndexMut<ResourceId> for Plan {
    fn index_mut(&mut self, id: ResourceId) -> &mut Resource {
        &mut self.resources[id.0]
    }
}
