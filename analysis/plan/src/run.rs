//! The run of a deployment that has been validated: its resources are read and written in dependency order.

use tricep_analysis::arm::eval::{Evaluated, Evaluator, Value};

use crate::dependencies::key;
use crate::planner::{Frame, Planner};
use crate::reads::Query;
use crate::{Certainty, FailureKind, Plan, Request, ResourceId, Subject};

impl<'f> Frame<'f, '_> {
    pub(crate) fn run(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        order: &[ResourceId],
    ) -> Evaluated<()> {
        let mut resource_reads: Vec<Vec<Query>> = vec![Vec::new(); order.len()];
        let mut output_reads = Vec::new();
        for (reader, query) in std::mem::take(&mut self.reads.noted) {
            match reader.resource() {
                Some(id) => resource_reads[self.position(id)].push(query),
                None => output_reads.push(query),
            }
        }
        for &id in order {
            let reads = &resource_reads[self.position(id)];
            let last_round = self.run_resource(evaluator, id, reads)?;
            self.instance(id).has_failed |= last_round.is_none();
            let last_round = last_round.unwrap_or(self.first_round);
            self.instance(id).last_round = Some(last_round);
            self.note_round(last_round);
        }
        for query in &output_reads {
            self.perform(query);
        }
        Ok(())
    }

    pub(crate) fn note_round(&mut self, round: u32) {
        let last = &mut self.planner.plan[self.id].last_round;
        *last = round.max(*last);
    }

    /// The round in which the last of the resource's dependencies was done.
    pub(crate) fn ready_round(&self, id: ResourceId) -> u32 {
        let awaited = self.planner.plan[id].depends_on.iter();
        let rounds = awaited.filter_map(|&it| self.instances[self.position(it)].last_round);
        rounds.max().unwrap_or(self.first_round)
    }

    /// Gives the round in which it is done, or `None` if it has failed.
    fn run_resource(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        id: ResourceId,
        reads: &[Query],
    ) -> Evaluated<Option<u32>> {
        let deploys = self.planner.live.deploys();
        let mut ready = Some(self.ready_round(id));
        for query in reads {
            ready = ready.zip(self.perform(query)).map(|(a, b)| a.max(b));
        }
        let resource = &self.planner.plan[id];
        let has_failed = |&it: &ResourceId| self.instances[self.position(it)].has_failed;
        let is_blocked = deploys && resource.depends_on.iter().any(has_failed);
        let Some(ready) = ready.filter(|_| !is_blocked) else {
            return Ok(None);
        };
        let is_doubtful = self.id != Plan::ROOT && resource.is_module() && !resource.is_certain();
        let is_skipped = self.planner.is_for_findings && is_doubtful;
        if !resource.is_active() || !resource.is_used || is_skipped {
            return Ok(Some(ready));
        }

        self.enter(evaluator, id);
        // Offline, only the outputs of modules can have become known.
        let plan = &self.planner.plan;
        let reads_module = plan[id]
            .reads
            .iter()
            .any(|it| it.target.is_some_and(|it| plan[it].nested.is_some()));
        if self.instance(id).needs_reads
            && (deploys || reads_module || evaluator.settings.uses_guesses)
        {
            self.evaluate_body(evaluator, id)?;
        }
        if deploys && self.instance(id).has_failed {
            return Ok(None);
        }
        let resource = &self.planner.plan[id];
        if resource.is_module() && !resource.is_existing {
            return self.run_module(evaluator, id, ready + 1);
        }
        Ok(self.send(id, ready + 1))
    }

    /// The PUT of a resource, or the GET of an `existing` one.
    fn send(&mut self, id: ResourceId, round: u32) -> Option<u32> {
        let options = &self.instance(id).definition.options;
        let may_be_absent = options.field("nullIfNotFound").is_some();
        let Planner {
            live,
            plan,
            written,
            ..
        } = &mut *self.planner;
        let resource = &plan[id];
        let request = Request {
            id: &resource.id,
            api_version: &resource.api_version,
            round,
        };
        let answer = if resource.is_existing {
            live.get(&request)
        } else {
            live.put(&request, plan, id)
        };
        if !resource.is_existing {
            written.insert(key(&resource.id), id);
        }
        self.instance(id).response = match answer {
            Ok(response) => response,
            Err(error) if error.is_not_found && may_be_absent => Some(Value::Null),
            Err(error) => {
                self.record(
                    FailureKind::Refused,
                    Subject::Resource(id),
                    error.into(),
                    Certainty::Always,
                );
                return None;
            }
        };
        Some(round)
    }
}
