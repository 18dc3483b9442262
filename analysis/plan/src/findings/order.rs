//! Whether two resources of a plan are deployed in the same run, and whether one of them waits for the other.

use std::cell::Cell;
use std::iter::once;

use rustc_hash::FxHashSet;

use super::FixHint;
use crate::{DeploymentId, Plan, ResourceId};

/// How many dependencies are followed for one plan. After that, everything counts as ordered.
const MAX_STEPS: usize = 1 << 20;
/// How many of those before it each member of a group is compared with, so that a group takes linear time.
const NEIGHBOURS: usize = 8;

pub(super) struct Order<'p> {
    plan: &'p Plan,
    steps_left: Cell<usize>,
}

impl<'p> Order<'p> {
    pub(super) fn new(plan: &'p Plan) -> Order<'p> {
        Order {
            plan,
            steps_left: Cell::new(MAX_STEPS),
        }
    }

    /// What stands for `id` in `deployment`: itself, or the module call that leads to it.
    pub(super) fn seen_from(&self, deployment: DeploymentId, id: ResourceId) -> Option<ResourceId> {
        self.plan
            .outwards(id)
            .find(|&it| self.plan[it].deployment == deployment)
    }

    /// What stands for each of the two in the innermost deployment that holds both.
    pub(super) fn side_by_side(
        &self,
        left: ResourceId,
        right: ResourceId,
    ) -> Option<(ResourceId, ResourceId)> {
        self.plan.outwards(left).find_map(|left| {
            let right = self.seen_from(self.plan[left].deployment, right)?;
            Some((left, right))
        })
    }

    /// False only if it is certain that none of `starts` is `awaited` or waits for it.
    pub(super) fn may_reach(&self, starts: &[ResourceId], awaited: ResourceId) -> bool {
        let mut pending = starts.to_vec();
        let mut visited = FxHashSet::default();
        while let Some(next) = pending.pop() {
            if !visited.insert(next) {
                continue;
            }
            let resource = &self.plan[next];
            let steps = 1 + resource.depends_on.len();
            self.steps_left
                .set(self.steps_left.get().saturating_sub(steps));
            if next == awaited
                || resource.has_unknown_dependencies
                || resource.depends_on.contains(&awaited)
                || self.steps_left.get() == 0
            {
                return true;
            }
            pending.extend(&resource.depends_on);
        }
        false
    }

    /// If the two are deployed together and neither waits for the other, what stands for them side by side.
    pub(super) fn concurrent(
        &self,
        left: ResourceId,
        right: ResourceId,
    ) -> Option<(ResourceId, ResourceId)> {
        if !self.are_deployed_together(&[left], right) {
            return None;
        }
        let (left, right) = self.side_by_side(left, right)?;
        let is_ordered = self.may_reach(&[right], left) || self.may_reach(&[left], right);
        (!is_ordered).then_some((left, right))
    }

    /// Whether `other` is deployed whenever all of `some` are, or the other way round.
    pub(super) fn are_deployed_together(&self, some: &[ResourceId], other: ResourceId) -> bool {
        let left: Vec<u64> = some.iter().flat_map(|&it| self.premises(it)).collect();
        let right = self.premises(other);
        left.iter().all(|it| right.contains(it)) || right.iter().all(|it| left.contains(it))
    }

    /// The identity of each unknown condition and count that decides whether the resource is deployed.
    fn premises(&self, id: ResourceId) -> Vec<u64> {
        let mut premises = Vec::new();
        for step in self.plan.outwards(id) {
            let resource = &self.plan[step];
            let deciding = once(&resource.condition).chain(&resource.count);
            premises.extend(deciding.filter(|it| !it.is_known()).map(|it| it.identity()));
        }
        premises
    }

    /// How to make `later` run after `earlier`, which is in the same deployment.
    pub(super) fn sequence(&self, earlier: ResourceId, later: ResourceId) -> FixHint {
        let (first, second) = (&self.plan[earlier], &self.plan[later]);
        if first.source == second.source && first.index.is_some() {
            return FixHint::OneAtATime(later);
        }
        FixHint::DependOn {
            waiter: later,
            awaited: earlier,
        }
    }
}

/// For each member of `group`, what `compare` first makes of one of the members before it and of that member.
pub(super) fn compare_neighbours<T>(
    group: &[ResourceId],
    compare: impl Fn(ResourceId, ResourceId) -> Option<T>,
) -> impl Iterator<Item = T> {
    (1..group.len()).filter_map(move |position| {
        let mut earlier = group[..position].iter().rev().take(NEIGHBOURS);
        earlier.find_map(|&other| compare(other, group[position]))
    })
}
