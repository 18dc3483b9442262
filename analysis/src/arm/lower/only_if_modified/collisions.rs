//! Finds the modules that may run one probe at the same time.
//!
//! Resource Manager lets two modules write one resource at once, but not run two deployments with
//! one name, and the name of a probe derives from its resource's id. So the ids are computed, with
//! the outermost template's parameters as unknowns. Two that come out the same collide, unless one
//! waits for the other. The iterations of one loop are the job of `module_calls::repeats`.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::finished::{MAX_LEVELS, PROBE_PREFIX, probed_id};
use super::order::Order;
use crate::arm::eval::{
    Budget, Causes, Evaluated, Evaluator, Host, Scope, Settings, Unknown, Value, id_function,
};
use crate::arm::{Expression, Module, Resource, Template};
use crate::db::Db;
use crate::limits;
use crate::resolve::TargetScope;

/// A resource, by its position and those of the deployments around it, from the outside in.
pub(super) type Path = Vec<usize>;

/// Pairs of resources whose probes may collide. `modules` has the template of each module of
/// `template` that matters, by position. `planned` has the ids of those that are yet to get a probe.
pub(super) fn collisions(
    db: &dyn Db,
    template: &Template,
    modules: &[Option<&Template>],
    planned: &FxHashMap<Path, Expression>,
) -> Vec<[Path; 2]> {
    let check_cancelled = || db.unwind_if_revision_cancelled();
    let budget: Budget<'_> = Budget::new(limits::EVALUATION_WORK, &check_cancelled);
    let unknown = |name: &str| Value::from(Unknown::call(name, &[]));
    let scope: Scope = match template.scope {
        TargetScope::Tenant => Scope::Tenant,
        TargetScope::ManagementGroup => Scope::ManagementGroup {
            name: unknown("managementGroupName"),
        },
        TargetScope::Subscription => Scope::Subscription {
            id: unknown("subscriptionId"),
        },
        _ => Scope::ResourceGroup {
            subscription: unknown("subscriptionId"),
            name: unknown("resourceGroupName"),
        },
    };
    let parameters = template.parameters.named();
    let arguments =
        parameters.map(|(name, _)| (name, Unknown::call("parameters", &[name.into()]).into()));
    let mut search: Search<'_> = Search {
        budget: &budget,
        modules,
        planned,
        path: Vec::new(),
        conditions: Vec::new(),
        pairs: Vec::new(),
    };
    let name: Value = unknown("deploymentName");
    search.probes(template, Deployment { scope, name }, arguments.collect());
    search.pairs.sort();
    search.pairs.dedup();
    search.pairs
}

struct Probe {
    /// Equal for two with one name in one scope.
    key: [u64; 2],
    path: Path,
    /// The unknown conditions on the way to it.
    conditions: Vec<Value>,
}

impl Probe {
    /// Whether it runs only under the negation of one of the other's conditions.
    fn excludes(&self, other: &Probe) -> bool {
        let mut calls = self.conditions.iter().filter_map(Value::as_unknown);
        calls.any(|it| {
            matches!(it.as_call(), Some(("not", [inner]))
                if other.conditions.iter().any(|it| it.identity() == inner.identity()))
        })
    }
}

struct Search<'a> {
    budget: &'a Budget<'a>,
    modules: &'a [Option<&'a Template>],
    planned: &'a FxHashMap<Path, Expression>,
    path: Path,
    conditions: Vec<Value>,
    pairs: Vec<[Path; 2]>,
}

impl<'a> Search<'a> {
    /// The probes that `template` runs at any depth.
    fn probes(
        &mut self,
        template: &'a Template,
        mut deployment: Deployment,
        arguments: Vec<(&str, Value)>,
    ) -> Vec<Probe> {
        let settings: Settings = Settings {
            is_lenient: true,
            ..Settings::default()
        };
        let mut evaluator: Evaluator<'_> = Evaluator::new(template, self.budget, settings);
        for (name, value) in arguments {
            evaluator.set_parameter(name, value, Causes::default());
        }
        let mut found: Vec<Probe> = Vec::new();
        for (position, resource) in template.resources.iter().enumerate() {
            let outer_conditions: usize = self.conditions.len();
            self.path.push(position);
            if self.may_lead_to_probe(resource) {
                for index in deployment.indexes(&mut evaluator, resource) {
                    evaluator.enter_resource(resource.loop_name(), index.as_ref());
                    let probes: Option<Vec<Probe>> =
                        self.of_item(resource, &mut evaluator, &mut deployment);
                    found.extend(probes.unwrap_or_default());
                    self.conditions.truncate(outer_conditions);
                }
            }
            self.path.pop();
        }
        self.compare(template, &found);
        found
    }

    fn may_lead_to_probe(&self, resource: &Resource) -> bool {
        let holds_probe: bool = match (&resource.module, &self.path[..]) {
            (_, &[position]) => self.modules[position].is_some(),
            (Some(Module::Inline(inline)), _) => inline.text().contains(PROBE_PREFIX),
            _ => false,
        };
        holds_probe
            || probed_id(resource).is_some()
            || self.planned.keys().any(|it| it.starts_with(&self.path))
    }

    /// The probes of the resource at `self.path`, or of the current item of its loop.
    fn of_item(
        &mut self,
        resource: &'a Resource,
        evaluator: &mut Evaluator<'_>,
        around: &mut Deployment,
    ) -> Option<Vec<Probe>> {
        self.budget.spend(limits::EVALUATION_STEP).ok()?;
        if let Some(condition) = &resource.condition {
            match around.value(evaluator, condition) {
                Value::Bool(false) => return None,
                value => self.conditions.push(value),
            }
        }
        if let Some(id) = self.planned.get(&self.path).or_else(|| probed_id(resource)) {
            let id: Value = evaluator.evaluate(around, id).ok()?;
            return Some(vec![Probe {
                key: [around.scope.id(), id].map(|it| it.id_fingerprint()),
                path: self.path.clone(),
                conditions: self.conditions.clone(),
            }]);
        }
        let inner: &Template = match self.path[..] {
            [position] => self.modules[position],
            _ => resource
                .nested_template()
                .filter(|_| self.path.len() <= MAX_LEVELS + 1),
        }?;
        let given: Option<&Expression> = resource.arguments();
        let mut arguments: Vec<(&str, Value)> = Vec::new();
        for (name, _) in inner.parameters.named() {
            let entry: Option<Expression> = match given.map(|it| (it, it.as_object())) {
                Some((_, Some(entries))) => entries.field(name).cloned(),
                computed => computed.map(|it| it.0.clone().get(name)),
            };
            let value: Option<Value> = entry.map(|it| around.value(evaluator, &it.get("value")));
            arguments.extend(value.filter(|it| !it.is_null()).map(|it| (name, it)));
        }
        let deployment: Deployment = around.nested(evaluator, resource, inner.scope);
        Some(self.probes(inner, deployment, arguments))
    }

    /// Notes the collisions between different resources of `template`.
    fn compare(&mut self, template: &Template, found: &[Probe]) {
        let level: usize = self.path.len();
        let mut by_key: IndexMap<[u64; 2], Vec<&Probe>> = IndexMap::new();
        for probe in found {
            let namesakes: &mut Vec<&Probe> = by_key.entry(probe.key).or_default();
            if namesakes.last().is_none_or(|it| it.path != probe.path) {
                namesakes.push(probe);
            }
        }
        by_key.retain(|_, it| it.len() > 1);
        if by_key.is_empty() {
            return;
        }
        let order: Order<'_> = Order::of(template);
        for namesakes in by_key.values() {
            for (count, later) in namesakes.iter().enumerate() {
                for earlier in &namesakes[..count] {
                    if self.budget.spend(template.resources.len()).is_err() {
                        return;
                    }
                    // Two in one template have one id there, so they never run together.
                    let are_beside: bool =
                        [earlier, later].iter().all(|it| it.path.len() == level + 1);
                    if !are_beside
                        && !earlier.excludes(later)
                        && !later.excludes(earlier)
                        && !order.separates(earlier.path[level], later.path[level])
                    {
                        self.pairs.push([earlier.path.clone(), later.path.clone()]);
                    }
                }
            }
        }
    }
}

/// What a template's expressions can ask about the deployment that runs it.
struct Deployment {
    scope: Scope,
    name: Value,
}

impl Deployment {
    /// What cannot be computed equals nothing outside this deployment.
    fn value(&mut self, evaluator: &mut Evaluator<'_>, expression: &Expression) -> Value {
        evaluator.evaluate(self, expression).unwrap_or_else(|_| {
            let unknown: Unknown = Unknown::call("unknown", std::slice::from_ref(&self.name));
            unknown.distinguished_by(expression).into()
        })
    }

    /// Loops of an unknown length share one index, so two over one list have the same items.
    fn indexes(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        resource: &Resource,
    ) -> Vec<Option<Value>> {
        let Some(copy_loop) = &resource.copy_loop else {
            return vec![None];
        };
        match evaluator.loop_count(self, &copy_loop.count) {
            Ok(Value::Int(count)) => (0..count).map(|it| Some(it.into())).collect(),
            _ => vec![Some(Unknown::call("copyIndex", &[]).into())],
        }
    }

    /// The deployment `resource`, whose template is for `level`.
    fn nested(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        resource: &Resource,
        level: TargetScope,
    ) -> Deployment {
        let [name, holder, subscription, group]: [Option<Value>; 4] =
            ["name", "scope", "subscriptionId", "resourceGroup"]
                .map(|key| Some(self.value(evaluator, resource.identity.get(key)?)));
        let subscription: Option<Value> =
            subscription.or_else(|| self.scope.subscription().cloned());
        let scope: Scope = match (level, holder, subscription, group) {
            (TargetScope::Tenant, ..) => Scope::Tenant,
            (_, Some(name), ..) => Scope::ManagementGroup { name },
            (_, _, Some(subscription), Some(name)) => Scope::ResourceGroup { subscription, name },
            (TargetScope::Subscription, _, Some(id), _) => Scope::Subscription { id },
            _ => self.scope.clone(),
        };
        let name: Value = name.unwrap_or_else(|| Unknown::call("moduleName", &[]).into());
        Deployment { scope, name }
    }
}

impl Host for Deployment {
    fn call(&mut self, _: &mut Evaluator<'_>, name: &str, args: &[Value]) -> Evaluated {
        if let Some(id) = id_function(name, args, Some(&self.scope)) {
            return id;
        }
        let function: String = name.to_ascii_lowercase();
        let members: [(&str, Value); 2] =
            match (function.as_str(), &self.scope, self.scope.subscription()) {
                ("resourcegroup", Scope::ResourceGroup { name, .. }, _) => {
                    [("name", name.clone()), ("id", self.scope.id())]
                }
                ("subscription", _, Some(id)) => {
                    let whole: Value = Scope::Subscription { id: id.clone() }.id();
                    [("subscriptionId", id.clone()), ("id", whole)]
                }
                ("deployment", ..) => {
                    let location: Value = Unknown::call("deploymentLocation", &[]).into();
                    [("name", self.name.clone()), ("location", location)]
                }
                ("managementgroup", ..) => {
                    return Ok(Unknown::call(name, &[self.scope.id()]).into());
                }
                ("deployer" | "environment" | "tenant", ..) => {
                    return Ok(Unknown::call(name, args).into());
                }
                // A symbol means something else in each template, and so does `newGuid()`.
                _ => {
                    let is_by_id: bool = args.first().is_some_and(|it| it.as_str().is_none());
                    let place: Option<Value> = (!is_by_id).then(|| self.name.clone());
                    let args: Vec<Value> = Vec::from_iter(args.iter().cloned().chain(place));
                    return Ok(Unknown::call(name, &args).into());
                }
            };
        let whole: Unknown = Unknown::call(name, &members.clone().map(|it| it.1));
        let members = members.into_iter().map(|(key, it)| (key.into(), it));
        Ok(whole.with_members(members.collect()).into())
    }
}
