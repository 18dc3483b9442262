//! The run of a deployment that has been validated: its resources are read and written in dependency order.

use tricep_analysis::arm::eval::{Evaluated, Evaluator, Value};
use tricep_analysis::deployment::ONLY_IF_NOT_EXISTS;

use crate::dependencies::key;
use crate::live::fetch;
use crate::planner::{Frame, Planner};
use crate::reads::Query;
use crate::{Answer, LiveError, Plan, Request, Resource, ResourceId, Subject};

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

        let mut round = ready + 1;
        if resource.is_existing {
            let answer = self.get(id, round);
            return Ok(self.accept(id, answer, round));
        }
        // The body of a resource that is kept is never computed, so it cannot fail.
        if deploys && resource.options.member(ONLY_IF_NOT_EXISTS).is_some() {
            match self.get(id, round) {
                Err(error) if error.is_not_found => round += 1,
                answer => return Ok(self.accept(id, answer, round)),
            }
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
        if self.planner.plan[id].is_module() {
            return self.run_module(evaluator, id, round);
        }
        let (answer, round) = self.put(id, round);
        Ok(self.accept(id, answer, round))
    }

    /// The GET of an `existing` resource, or of one that is written only if it is missing.
    fn get(&mut self, id: ResourceId, round: u32) -> Answer {
        let Planner { live, plan, .. } = &mut *self.planner;
        fetch(*live, &request(&plan[id], round))
    }

    /// Writes the resource, again if its `retryOn` says so. Gives the last answer, and its round.
    fn put(&mut self, id: ResourceId, mut round: u32) -> (Answer, u32) {
        let Planner {
            live,
            plan,
            written,
            ..
        } = &mut *self.planner;
        let resource = &plan[id];
        written.insert(key(&resource.id), id);
        let retry = resource.options.member("retryOn").and_then(Value::as_array);
        let (codes, mut retries) = match retry {
            Some([codes, Value::Int(count)]) => (codes.as_array().unwrap_or_default(), *count),
            _ => (&[][..], 0),
        };
        loop {
            let answer = live.put(&request(resource, round), plan, id);
            let is_listed = |error: &LiveError| codes.contains(&error.code.as_str().into());
            if retries <= 0 || !answer.as_ref().is_err_and(is_listed) {
                return (answer, round);
            }
            retries -= 1;
            round += 1;
        }
    }

    /// Keeps the answer to the resource's own request. Gives `round`, or `None` if the answer is an error.
    fn accept(&mut self, id: ResourceId, answer: Answer, round: u32) -> Option<u32> {
        self.note_round(round);
        let options = &self.instance(id).definition.options;
        let may_be_absent = options.field("nullIfNotFound").is_some();
        self.instance(id).response = match answer {
            Ok(response) => response,
            Err(error) if error.is_not_found && may_be_absent => Some(Value::Null),
            Err(error) => {
                self.record_refusal(Subject::Resource(id), error);
                return None;
            }
        };
        Some(round)
    }
}

fn request(resource: &Resource, round: u32) -> Request<'_> {
    Request {
        id: &resource.id,
        api_version: &resource.api_version,
        round,
    }
}
