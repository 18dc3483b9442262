//! Requests that can reach Azure too early: before their target exists, or while a sibling is being written.
//!
//! Each read, and each write under a parent or into a group, is a `Need`: it fails unless some id exists. `Races::missed`
//! looks that id up among the plan's writes, and asks `Order` whether the request waits for one of them. The two may lie
//! in different modules, so they are compared, and the fix is offered, in the innermost deployment that holds both.
//!
//! Anything that suggests that the target is there already ends the search, as does any order between the two. A missed
//! race costs one failed deployment, while an undeserved warning stays for good.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::arm::Expression;
use tricep_analysis::arm::eval::{Scope, Value, are_equal};
use tricep_analysis::db::Db;
use tricep_analysis::template::RESOURCE_GROUP_TYPE;

use super::ids::{Id, grouped};
use super::names::{described_resource, is_child_type, own_name};
use super::order::{Order, compare_neighbours};
use super::{DEPLOYMENT_FAILS, DEPLOYMENT_RACE, Finding, FixHint};
use crate::dependencies::key;
use crate::{DeploymentId, Plan, Read, Resource, ResourceId, Subject};

/// Children whose write locks their parent, so that the provider refuses a second one until the first is done.
const WRITTEN_ONE_AT_A_TIME: [&str; 6] = [
    "Microsoft.CognitiveServices/accounts/deployments",
    "Microsoft.DBforPostgreSQL/flexibleServers/configurations",
    "Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials",
    "Microsoft.Network/firewallPolicies/ruleCollectionGroups",
    "Microsoft.Network/virtualNetworks/subnets",
    "Microsoft.Web/sites/hostNameBindings",
];

/// A child with such a name comes with its parent, so a write only changes it.
const BUILT_IN_CHILDREN: [&str; 7] = [
    "$default",
    "appsettings",
    "current",
    "default",
    "master",
    "rootmanagesharedaccesskey",
    "web",
];

struct Races<'a> {
    db: &'a dyn Db,
    plan: &'a Plan,
    order: &'a Order<'a>,
    /// What may create a resource, by the key of its id.
    creators: IndexMap<u64, Vec<ResourceId>>,
    /// In lower case.
    written_types: FxHashSet<String>,
    /// What was reported not to wait for each. Whatever waits for one of those needs no fix of its own.
    reported: FxHashMap<ResourceId, Vec<ResourceId>>,
}

/// Something that fails unless a resource exists already.
struct Need<'a> {
    deployment: DeploymentId,
    /// The resources that must be deployed for the request to be made.
    premises: Vec<ResourceId>,
    /// The resource that makes the request. An output has none.
    requester: Option<ResourceId>,
    /// What the request waits for in its deployment.
    waits_for: &'a [ResourceId],
}

/// A creator that a request does not wait for.
struct Missed {
    creator: ResourceId,
    /// The creator or its module call, in the innermost deployment that holds the request too.
    awaited: ResourceId,
    /// The module call in that deployment that leads to the request, unless the request is made right there.
    call: Option<ResourceId>,
}

pub(super) fn check(db: &dyn Db, plan: &Plan, order: &Order<'_>, findings: &mut Vec<Finding>) {
    let written = plan.written();
    if written.is_empty() {
        return;
    }
    let created_id = |id: ResourceId| (!is_built_in_child(&plan[id])).then(|| key(&plan[id].id));
    let type_of = |&id: &ResourceId| plan[id].type_name.to_ascii_lowercase();
    let mut races = Races {
        db,
        plan,
        order,
        creators: grouped(written.iter().copied(), created_id),
        written_types: written.iter().map(type_of).collect(),
        reported: FxHashMap::default(),
    };
    for (position, deployment) in plan.deployments.iter().enumerate() {
        for &id in &deployment.resources {
            if !plan[id].is_written() {
                continue;
            }
            findings.extend(races.early_write(id));
            findings.extend(races.group_named_after_module(id));
            for read in &plan[id].reads {
                findings.extend(races.early_read(DeploymentId(position), Some(id), read));
            }
        }
        for read in &deployment.output_reads {
            findings.extend(races.early_read(DeploymentId(position), None, read));
        }
    }
    races.check_siblings(&written, findings);
}

impl Races<'_> {
    fn early_read(
        &mut self,
        deployment: DeploymentId,
        reader: Option<ResourceId>,
        read: &Read,
    ) -> Option<Finding> {
        let plan = self.plan;
        let tolerates_absence =
            |it: ResourceId| plan[it].options.member("nullIfNotFound").is_some();
        let is_excused = |it: ResourceId| {
            !plan[it].is_existing || !plan[it].is_active() || tolerates_absence(it)
        };
        if read.is_conditional || read.target.is_some_and(is_excused) {
            return None;
        }
        let premises = reader.into_iter().chain(read.target);
        let need = Need {
            deployment,
            premises: premises.chain(plan[deployment].call).collect(),
            requester: reader,
            waits_for: &read.waits_for,
        };
        let id = Id::of(&read.id);
        let mut keys = std::iter::once(id.key()).chain(id.holder_keys());
        let missed = self.missed(&need, keys.find(|it| self.creators.contains_key(it))?)?;
        if missed.call.is_none() && self.waits_through_parent(deployment, &id, missed.awaited) {
            return None;
        }
        let waiter = missed.call.or(read.target);
        if waiter.is_some_and(|waiter| self.is_repeat(waiter, missed.awaited)) {
            return None;
        }

        let awaited = missed.awaited;
        let (advice, fix_hint) = match waiter {
            Some(waiter) => (
                self.advice(waiter, awaited),
                Some(FixHint::DependOn { waiter, awaited }),
            ),
            None => (
                format!(
                    "A read ignores the `dependsOn` of its reader, so read from an `existing` resource that depends on `{}`.",
                    declared_name(&plan[awaited])
                ),
                read.source.map(|read| FixHint::DelayRead { read, awaited }),
            ),
        };
        let message = format!(
            "This reads {} without waiting for `{}`, which creates it. The first deployment can fail. {advice}",
            described_resource(&plan[missed.creator]),
            plan[awaited].label(),
        );
        let subject = reader.map_or(Subject::Template, Subject::Resource);
        let finding = Finding {
            deployment,
            source: read.source,
            fix_hint,
            ..Finding::new(DEPLOYMENT_RACE, plan, subject, message)
        };
        Some(finding.with_other(plan, missed.creator, "It is created here."))
    }

    /// A read of a child waits for an `existing` parent that is fetched, and so for what that waits for.
    fn waits_through_parent(
        &self,
        deployment: DeploymentId,
        id: &Id<'_>,
        awaited: ResourceId,
    ) -> bool {
        let holders: Vec<u64> = id.holder_keys().collect();
        let is_fetched_parent = |&it: &ResourceId| {
            let resource = &self.plan[it];
            resource.is_existing && resource.is_used && holders.contains(&key(&resource.id))
        };
        let all = self.plan[deployment].resources.iter().copied();
        let parents: Vec<ResourceId> = all.filter(is_fetched_parent).collect();
        self.order.may_reach(&parents, awaited)
    }

    /// A resource or a module that goes into a group, under a parent or onto a resource that is created meanwhile.
    fn early_write(&mut self, id: ResourceId) -> Option<Finding> {
        let plan = self.plan;
        let need = Need {
            deployment: plan[id].deployment,
            premises: vec![id],
            requester: Some(id),
            waits_for: &[id],
        };
        let own_id = Id::of(&plan[id].id);
        let missed = own_id.holder_keys().find_map(|it| self.missed(&need, it))?;
        let (waiter, awaited) = (missed.call.unwrap_or(id), missed.awaited);
        if self.is_meant_to_exist(id, missed.creator) || self.is_repeat(waiter, awaited) {
            return None;
        }
        let message = format!(
            "`{}` needs {}, but does not wait for `{}`, which creates it. The first deployment can fail. {}",
            plan[id].label(),
            described_resource(&plan[missed.creator]),
            plan[awaited].label(),
            self.advice(waiter, awaited),
        );
        let finding = Finding {
            fix_hint: Some(FixHint::DependOn { waiter, awaited }),
            ..Finding::new(DEPLOYMENT_RACE, plan, Subject::Resource(id), message)
        };
        let finding = finding.at_placement(self.db, plan, id);
        Some(finding.with_other(plan, missed.creator, "It is created here."))
    }

    /// Whether a template around `writer` counts on another child of what `creator` writes, which nothing here creates.
    /// Then that parent comes from an earlier deployment, and `creator` only changes it.
    fn is_meant_to_exist(&self, writer: ResourceId, creator: ResourceId) -> bool {
        let plan = self.plan;
        let parent = key(&plan[creator].id);
        let holders: Vec<u64> = Id::of(&plan[writer].id).holder_keys().collect();
        let is_older_child = |child: &Resource| {
            let is_child = is_child_type(&child.type_name);
            if !is_child || !child.is_existing || !child.is_active() || is_built_in_child(child) {
                return false;
            }
            let id = Id::of(&child.id);
            id.parent().key() == parent
                && !holders.contains(&id.key())
                && !self.may_create(creator, &child.type_name)
        };
        let steps = self.plan.outwards(writer);
        let mut neighbours = steps.flat_map(|step| &plan[plan[step].deployment].resources);
        neighbours.any(|&it| is_older_child(&plan[it]))
    }

    /// Whether the plan may create children of this type, by themselves or in the body of `parent`, as subnets can be.
    fn may_create(&self, parent: ResourceId, child_type: &str) -> bool {
        let child_type = child_type.to_ascii_lowercase();
        if self.written_types.contains(&child_type) {
            return true;
        }
        let children = child_type.rsplit('/').next().unwrap_or_default();
        let properties = self.plan[parent].body.member("properties");
        properties.is_some_and(|it| it.as_unknown().is_some() || it.member(children).is_some())
    }

    fn advice(&self, waiter: ResourceId, awaited: ResourceId) -> String {
        let [waiter, awaited] = [waiter, awaited].map(|it| declared_name(&self.plan[it]));
        format!("Add `{awaited}` to the `dependsOn` of `{waiter}`.")
    }

    /// Whether the fix of an earlier finding makes `waiter` wait too. If not, this one counts from now on.
    fn is_repeat(&mut self, waiter: ResourceId, awaited: ResourceId) -> bool {
        let earlier = self.reported.entry(awaited).or_default();
        let is_repeat = earlier
            .iter()
            .any(|&it| self.order.may_reach(&[waiter], it));
        if !is_repeat {
            earlier.push(waiter);
        }
        is_repeat
    }

    /// `None` if the request may be ordered with any of the writes of `target`. One that comes before a write shows
    /// that the resource is meant to exist already.
    fn missed(&self, need: &Need<'_>, target: u64) -> Option<Missed> {
        const MAX_CREATORS: usize = 8;
        let (plan, order) = (self.plan, self.order);
        let creators = self.creators.get(&target)?;
        if creators.len() > MAX_CREATORS {
            return None;
        }
        let mut first = None;
        for &creator in creators {
            let missed = match order.seen_from(need.deployment, creator) {
                Some(awaited) => Missed {
                    creator,
                    awaited,
                    call: None,
                },
                None => {
                    let (call, awaited) =
                        order.side_by_side(plan[need.deployment].call?, creator)?;
                    Missed {
                        creator,
                        awaited,
                        call: Some(call),
                    }
                }
            };
            let (waits_for, requester) = match &missed.call {
                Some(call) => (std::slice::from_ref(call), missed.call),
                None => (need.waits_for, need.requester),
            };
            let comes_first = |&it: &ResourceId| order.may_reach(&[missed.awaited], it);
            let existing = waits_for.iter().filter(|&&it| plan[it].is_existing);
            if order.may_reach(waits_for, missed.awaited)
                || requester.iter().chain(existing).any(comes_first)
                || self.only_updates(creator, target)
            {
                return None;
            }
            if first.is_none() && order.are_deployed_together(&need.premises, creator) {
                first = Some(missed);
            }
        }
        first
    }

    /// Whether the write runs inside its own target or is computed from it, so that the target must exist before.
    fn only_updates(&self, writer: ResourceId, target: u64) -> bool {
        self.plan.outwards(writer).any(|step| {
            let resource = &self.plan[step];
            let scope = self.plan[resource.deployment].scope.id();
            let mut needed = resource.reads.iter().map(|it| &it.id).chain([&scope]);
            needed.any(|id| key(id) == target)
        })
    }

    /// `scope: resourceGroup(group.name)`, where `group` is a module and so `name` is that of its deployment.
    fn group_named_after_module(&self, id: ResourceId) -> Option<Finding> {
        let plan = self.plan;
        let call = &plan[id];
        let Scope::ResourceGroup { name, .. } = &call.scope else {
            return None;
        };
        if !call.is_module() || call.scope == plan[call.deployment].scope {
            return None;
        }
        let is_namesake =
            |it: &&ResourceId| plan[**it].is_module() && key(&plan[**it].name) == key(name);
        let &module = call.depends_on.iter().find(is_namesake)?;
        let inside = plan[plan[module].nested?].resources.iter().copied();
        let mut groups = inside.filter(|&it| {
            plan[it].is_written() && plan[it].type_name.eq_ignore_ascii_case(RESOURCE_GROUP_TYPE)
        });
        let (Some(group), None) = (groups.next(), groups.next()) else {
            return None;
        };
        let is_created = self.creators.contains_key(&key(&call.scope.id()));
        if is_created || !are_different_names(name, &plan[group].name) {
            return None;
        }
        let message = format!(
            "`{}` goes to a resource group named {}, which is the name of the deployment `{}`. \
             The group that this deployment creates is {}.",
            call.label(),
            name.quoted(),
            plan[module].label(),
            plan[group].name.quoted(),
        );
        let finding = Finding::new(DEPLOYMENT_FAILS, plan, Subject::Resource(id), message);
        let finding = finding.at_placement(self.db, plan, id);
        Some(finding.with_other(plan, group, "The group is created here."))
    }

    fn check_siblings(&self, written: &[ResourceId], findings: &mut Vec<Finding>) {
        let (plan, order) = (self.plan, self.order);
        let family = |id: ResourceId| {
            let mut types = WRITTEN_ONE_AT_A_TIME.iter();
            let kind = types.position(|it| it.eq_ignore_ascii_case(&plan[id].type_name))?;
            Some((kind, Id::of(&plan[id].id).parent().key()))
        };
        for group in grouped(written.iter().copied(), family).values() {
            for &id in group {
                if let Some(repeated) = self.parallel_loop_around(id) {
                    let who = format!("The items of `{}`", declared_name(&plan[repeated]));
                    findings.push(self.sibling_race(id, &who, FixHint::OneAtATime(repeated)));
                }
            }
            findings.extend(compare_neighbours(group, |first, second| {
                let (earlier, later) = order.concurrent(first, second)?;
                let who = format!("`{}` and `{}`", plan[earlier].label(), plan[later].label());
                let mut finding = self.sibling_race(second, &who, order.sequence(earlier, later));
                finding.causes |= plan[later].causes;
                Some(finding.with_other(plan, first, "This is written at the same time."))
            }));
        }
    }

    /// The loop of unknown length whose items would each write a child like this one under the same parent.
    fn parallel_loop_around(&self, id: ResourceId) -> Option<ResourceId> {
        let plan = self.plan;
        let has_unknown_count = |&it: &ResourceId| plan[it].has_unknown_count();
        let repeated = plan.outwards(id).find(has_unknown_count)?;
        let own_id = Id::of(&plan[id].id);
        if own_id.is_same_in_each_item() || !own_id.parent().is_same_in_each_item() {
            return None;
        }
        // Each item may wait for the one before it.
        let is_serial =
            plan[repeated].batch_size == Some(1) || plan[repeated].has_unknown_dependencies;
        (!is_serial).then_some(repeated)
    }

    fn sibling_race(&self, id: ResourceId, who: &str, fix_hint: FixHint) -> Finding {
        let plan = self.plan;
        let children = plan[id].type_name.rsplit('/').next().unwrap_or_default();
        let advice = match fix_hint {
            FixHint::OneAtATime(_) => "Put `@batchSize(1)` on the loop.",
            _ => "Make one depend on the other.",
        };
        let message = format!(
            "{who} write `{children}` of one parent at the same time. \
             Azure takes one such write at a time, so the deployment can fail. {advice}"
        );
        Finding {
            fix_hint: Some(fix_hint),
            ..Finding::new(DEPLOYMENT_RACE, plan, Subject::Resource(id), message)
        }
    }
}

fn is_built_in_child(resource: &Resource) -> bool {
    let is_built_in = |name: &str| {
        BUILT_IN_CHILDREN
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name))
    };
    is_child_type(&resource.type_name) && own_name(resource).as_str().is_some_and(is_built_in)
}

/// Without the index of a loop's item.
fn declared_name(resource: &Resource) -> String {
    if resource.symbol.is_empty() {
        return resource.label();
    }
    resource.symbol.to_string()
}

/// Nobody passes a group's name that happens to hold a hash of the deployment's, as a module without a `name` does.
fn are_different_names(deployment: &Value, group: &Value) -> bool {
    let is_deployment_call =
        |it: &Expression| matches!(it, Expression::Call(name, _) if name == "deployment");
    let is_generated = |name: &Value| name.to_expression().any(&is_deployment_call);
    (is_generated(deployment) && !is_generated(group))
        || are_equal(&deployment.with_case(false), &group.with_case(false)) == Some(false)
}
