//! `reference`, `references` and `list*`.
//!
//! Resource Manager collects a template's reads before it runs, and makes each as soon as its target is ready, whatever
//! the reader itself waits for. So the validation only notes a read, and the run answers it.

use rustc_hash::FxHashMap;
use tricep_analysis::arm::eval::{
    Causes, Error, Evaluated, Evaluator, Facts, Kind, Members, Unknown, Value,
};
use tricep_analysis::template::LIST_OUTPUTS;

use crate::dependencies::{Found, is_full_id, key};
use crate::live::fetch;
use crate::loop_items::LoopItem;
use crate::nested;
use crate::planner::Frame;
use crate::{Certainty, FailureKind, Read, Request, ResourceId, Stage, Subject};

#[derive(Default)]
pub(crate) struct Reads {
    /// What is being evaluated, while that is a place where reads are allowed.
    reader: Option<Subject>,
    /// Those that the validation has noted, with their readers.
    pub(crate) noted: Vec<(Subject, Query)>,
    /// The answer to each request, and its round. Equal requests are made once.
    answers: FxHashMap<u64, (Evaluated<Option<Value>>, u32)>,
}

/// One read, with its target looked up.
#[derive(Clone)]
pub(crate) struct Query {
    read: Read,
    /// `None` asks for the response to the target's own PUT or GET.
    api_version: Option<Value>,
    /// That of a `list*` call.
    body: Option<Value>,
    /// How to spell a target that is some item of a loop.
    item: Option<LoopItem>,
    is_full: bool,
    is_by_symbol: bool,
}

impl Reads {
    pub(crate) fn open(&mut self, reader: Subject) {
        self.reader = Some(reader);
    }

    pub(crate) fn close(&mut self) {
        self.reader = None;
    }
}

impl Query {
    fn is_action(&self) -> bool {
        !self.read.function.eq_ignore_ascii_case("reference")
    }

    /// Whether it is a request of its own, which knows its target only by the id.
    fn is_by_id(&self) -> bool {
        !self.is_by_symbol && self.api_version.is_some()
    }
}

impl Frame<'_, '_> {
    pub(crate) fn read_function(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        name: &str,
        args: &[Value],
    ) -> Evaluated {
        let Some(reader) = self.reads.reader.clone() else {
            return Err(Error::new(format!(
                "`{name}` has no value at the start, so it can stand only in `properties` and in outputs."
            )));
        };
        if let Some(id) = reader.resource() {
            self.instance(id).needs_reads = true;
        }
        let [target, rest @ ..] = args else {
            return Err(Error::new(format!("`{name}` needs a resource.")));
        };
        if !name.eq_ignore_ascii_case("references") {
            let query = self.query(evaluator, name, target, rest);
            // The validation looks up every read, even in an output or in a branch that may not be taken.
            if let Err(error) = &query
                && self.stage == Stage::Validation
                && self.planner.live.deploys()
            {
                self.fail(reader.clone(), error.clone());
            }
            return self.read(evaluator, &reader, query?);
        }
        let Found::Symbol(items) = self.find(target)? else {
            return Ok(self.opaque());
        };
        let mut values = Vec::new();
        for &item in &items {
            if self.planner.plan[item].is_active() {
                let mut query = self.query(
                    evaluator,
                    "reference",
                    &self.planner.plan[item].label().as_str().into(),
                    &[],
                )?;
                query.is_full = !rest.is_empty();
                query.read.is_conditional |= !self.planner.plan[item].is_certain();
                values.push(self.read(evaluator, &reader, query)?);
            }
        }
        if items
            .iter()
            .all(|&item| self.planner.plan[item].is_certain())
        {
            return Ok(values.into());
        }
        let all = Unknown::call(name, args).distinguished_by(self.record_id.identity());
        Ok(all.with(Facts::of(Kind::Array)).into())
    }

    /// `target()`, the resource as it is before its own write.
    pub(crate) fn read_own_target(&mut self, args: &[Value]) -> Evaluated {
        let Some(id) = self.reads.reader.as_ref().and_then(Subject::resource) else {
            return Ok(self.opaque());
        };
        self.instance(id).needs_reads = true;
        let round = self.ready_round(id) + 1;
        let resource = &self.planner.plan[id];
        let unknown = Unknown::call("target", args).distinguished_by(key(&resource.id));
        if self.stage == Stage::Validation {
            return Ok(unknown.into());
        }
        let (id, api_version) = (&resource.id, &resource.api_version);
        match self.planner.live.get(&Request {
            id,
            api_version,
            round,
        }) {
            Ok(Some(whole)) if args.is_empty() => Ok(properties(&whole)),
            Ok(Some(whole)) => Ok(whole),
            Ok(None) => Ok(unknown.into()),
            Err(error) if error.is_not_found => Ok(Value::Null),
            Err(error) => Err(error.into()),
        }
    }

    fn query(
        &self,
        evaluator: &Evaluator<'_>,
        function: &str,
        target: &Value,
        rest: &[Value],
    ) -> Evaluated<Query> {
        let plan = &self.planner.plan;
        let api_version = rest
            .first()
            .filter(|it| !it.is_null() && it.as_str() != Some(""))
            .cloned();
        // In a real validation, only what another read gives is unknown.
        if self.planner.live.deploys() && !target.is_known() {
            return Err(Error::new(format!(
                "The resource that `{function}` reads must be known at the start."
            )));
        }
        let found = self.find(target)?;
        let is_by_symbol = matches!(found, Found::Symbol(_));
        let declared = match found {
            Found::Symbol(found) | Found::Id(found) => {
                // Of several with one id, at most one is written.
                let rank = |&it: &ResourceId| (!plan[it].is_written(), !plan[it].is_active());
                found.into_iter().min_by_key(rank)
            }
            Found::Nothing
                if api_version.is_none() || target.as_str().is_some_and(|it| it.ends_with(']')) =>
            {
                let target = target.quoted();
                return Err(Error::new(format!(
                    "This reads {target}, which is not in the template."
                )));
            }
            Found::Nothing | Found::Unknown => None,
        };
        let id = match declared {
            Some(declared) => plan[declared].id.clone(),
            None if is_full_id(target) => target.clone(),
            None if target.as_str().is_some_and(|it| it.contains('/')) => Value::concatenated(&[
                self.deployment().scope.id(),
                "/providers/".into(),
                target.clone(),
            ]),
            // It may be a symbol, which means something else in each deployment.
            None => Unknown::call("string", std::slice::from_ref(target))
                .distinguished_by(self.record_id.identity())
                .into(),
        };
        let waits_for = match declared {
            Some(declared) if is_by_symbol || api_version.is_none() => vec![declared],
            _ => self.awaited_by_id(&id),
        };
        let is_reference = function.eq_ignore_ascii_case("reference");
        Ok(Query {
            read: Read {
                function: function.into(),
                id,
                target: declared,
                waits_for,
                is_conditional: evaluator.is_speculating(),
                source: evaluator.source(),
            },
            api_version,
            body: rest.get(1).filter(|_| !is_reference).cloned(),
            item: declared.is_none().then(|| self.loop_item(target)).flatten(),
            is_full: is_reference && rest.len() > 1,
            is_by_symbol,
        })
    }

    /// A read by id waits for a resource with that id, and for the written ones that it is a child of.
    fn awaited_by_id(&self, id: &Value) -> Vec<ResourceId> {
        let plan = &self.planner.plan;
        let mut awaited: Vec<ResourceId> = self.with_id(id).to_vec();
        awaited.retain(|&it| plan[it].is_active());
        let parents = self.declared_parents(id).into_iter();
        awaited.extend(parents.filter(|&it| plan[it].is_written()));
        awaited
    }

    /// A read by id also waits for its `existing` parents, but only for those that are fetched for another reason.
    /// Tells whether that has added a dependency.
    pub(crate) fn await_fetched_parents(&mut self) -> bool {
        let mut noted = std::mem::take(&mut self.reads.noted);
        let mut has_added = false;
        for (reader, query) in noted.iter_mut().filter(|(_, query)| query.is_by_id()) {
            let mut parents = self.declared_parents(&query.read.id);
            let plan = &mut self.planner.plan;
            parents.retain(|&it| plan[it].is_existing && plan[it].is_active() && plan[it].is_used);
            if parents.is_empty() {
                continue;
            }
            let reads = match reader.resource() {
                Some(id) => {
                    has_added = true;
                    plan[id].depends_on.extend(&parents);
                    &mut plan[id].reads
                }
                None => &mut plan[self.id].output_reads,
            };
            for read in reads.iter_mut().filter(|read| **read == query.read) {
                read.waits_for.extend(&parents);
            }
            query.read.waits_for.extend(parents);
        }
        if self.planner.live.deploys() {
            self.reads.noted = noted;
        }
        has_added
    }

    /// The resources of this deployment that `id` is a child of, at any depth.
    fn declared_parents(&self, id: &Value) -> Vec<ResourceId> {
        let is_provider = |it: &Value| {
            it.as_str()
                .is_some_and(|it| it.eq_ignore_ascii_case("providers"))
        };
        // The topmost parent ends with the provider's namespace, a type and a name.
        let topmost = id
            .segments()
            .iter()
            .rposition(is_provider)
            .map_or(usize::MAX, |it| it + 4);
        let keys = id.prefix_keys().into_iter().skip(topmost - 1);
        let parents = keys.rev().step_by(2).skip(1);
        parents
            .flat_map(|key| self.with_key(key))
            .copied()
            .collect()
    }

    fn read(&mut self, evaluator: &mut Evaluator<'_>, reader: &Subject, query: Query) -> Evaluated {
        if self.stage == Stage::Validation {
            self.note(reader, &query);
            return Ok(self.unknown_answer(&query).into());
        }
        let target = query.read.target.map(|it| &self.planner.plan[it]);
        if let Some(target) =
            target.filter(|it| !it.is_active() && query.is_by_symbol && !query.is_action())
            && self.planner.live.deploys()
        {
            return Err(Error::new(format!(
                "`{}` is read, but its condition is false.",
                target.label()
            )));
        }
        if let Some(nested) = target.and_then(|it| it.nested) {
            let outputs = self.planner.plan[nested].outputs.iter();
            evaluator.add_causes(outputs.fold(Causes::LATE, |all, output| all | output.causes));
        }
        let mut answer = self.answer(&query).0?;
        if answer.is_none()
            && evaluator.settings.uses_guesses
            && let Some(guess) = self.echo(&query)
        {
            evaluator.add_causes(Causes::GUESSED);
            answer = Some(guess);
        }
        Ok(match answer {
            Some(whole) if query.is_action() => whole,
            Some(whole) if query.is_full => envelope(whole),
            Some(whole) => properties(&whole),
            None => self.offline_answer(&query),
        })
    }

    // Official quirk: a snapshot takes a resource to read back as it was written, with nothing that Azure adds.
    fn echo(&self, query: &Query) -> Option<Value> {
        let written = self.planner.written.get(&key(&query.read.id))?;
        let properties = self.planner.plan[*written].body.member("properties")?;
        (!query.is_action()).then(|| Value::object([("Properties", properties.clone())]))
    }

    fn note(&mut self, reader: &Subject, query: &Query) {
        let deploys = self.planner.live.deploys();
        // What is unknown in a real validation is only known later, and the read is made anyway.
        if !query.read.is_conditional || deploys {
            self.check_target_is_deployed(reader, query);
        }
        let plan = &mut self.planner.plan;
        for &awaited in &query.read.waits_for {
            plan[awaited].is_used |= deploys || query.read.target == Some(awaited);
        }
        if let Some(id) = reader.resource() {
            let resource = &mut plan[id];
            if resource.reads.last() != Some(&query.read) {
                resource.reads.push(query.read.clone());
            }
            // A resource may read the state of its own parent or of itself in a branch that is not taken.
            let awaited = query
                .read
                .waits_for
                .iter()
                .filter(|&&it| it != id || !query.read.is_conditional);
            resource.depends_on.extend(awaited);
            resource.has_unknown_dependencies |=
                query.read.target.is_none() && !is_full_id(&query.read.id);
        } else {
            plan[self.id].output_reads.push(query.read.clone());
        }
        if deploys || query.is_by_id() {
            self.reads.noted.push((reader.clone(), query.clone()));
        }
    }

    fn check_target_is_deployed(&mut self, reader: &Subject, query: &Query) {
        let target = query.read.target.map(|it| &self.planner.plan[it]);
        let Some(target) = target.filter(|it| !it.is_active()) else {
            return;
        };
        let not_found = if target.is_module() {
            "DeploymentNotFound"
        } else {
            "ResourceNotFound"
        };
        let mut namesakes = self.with_id(&target.id).iter();
        let has_active_twin = namesakes.any(|&it| self.planner.plan[it].is_active());
        let (code, certainty) = match &query.api_version {
            // The validation finds the twin, so this fails only when it is evaluated.
            None if has_active_twin && self.planner.live.deploys() => return,
            None => ("InvalidTemplate", Certainty::Always),
            // The request is made, and shows what happens.
            Some(_) if self.planner.live.deploys() => return,
            Some(_) if query.is_by_symbol && !query.is_action() => (not_found, Certainty::Always),
            // Another declaration may stand for a resource that exists already.
            Some(_) if !query.is_by_symbol && !target.is_module() || target.is_existing => return,
            Some(_) => (not_found, Certainty::UnlessLeftOver),
        };
        let message = format!(
            "`{}` is read, but it is not deployed: its condition is false.",
            target.label()
        );
        let mut error = Error::with_code(code, message);
        error.source = query.read.source;
        error.causes = target.causes;
        let stage = if query.api_version.is_some() {
            Stage::Run
        } else {
            Stage::Validation
        };
        let outer = std::mem::replace(&mut self.stage, stage);
        self.record(FailureKind::Invalid, reader.clone(), error, certainty);
        self.stage = outer;
    }

    /// Makes a read that the validation has noted. Gives its round, or `None` if it fails or cannot be made.
    pub(crate) fn perform(&mut self, query: &Query) -> Option<u32> {
        if query
            .read
            .waits_for
            .iter()
            .any(|&it| self.instance(it).has_failed)
        {
            return None;
        }
        let (answer, round) = self.answer(query);
        answer.ok().map(|_| round)
    }

    /// The whole resource or the result of the action, and the round after which it is known.
    fn answer(&mut self, query: &Query) -> (Evaluated<Option<Value>>, u32) {
        let awaited = query.read.waits_for.iter();
        let rounds = awaited.filter_map(|&it| self.instances[self.position(it)].last_round);
        let ready = rounds.max().unwrap_or(self.first_round);
        let Some(api_version) = &query.api_version else {
            let response = query
                .read
                .target
                .and_then(|it| self.instance(it).response.clone());
            return (Ok(response), ready);
        };
        if !self.planner.live.deploys() || !query.read.id.is_known() {
            return (Ok(None), ready);
        }
        let function = query.read.function.to_ascii_lowercase();
        let parts = [
            function.as_str().into(),
            query.read.id.with_case(false),
            api_version.clone(),
            query.body.clone().unwrap_or_default(),
        ];
        let request_key = Value::from(parts.to_vec()).identity();
        if let Some(known) = self.reads.answers.get(&request_key) {
            return known.clone();
        }

        let round = ready + 1;
        let request = Request {
            id: &query.read.id,
            api_version,
            round,
        };
        let answer = if query.is_action() {
            self.planner
                .live
                .post(&request, &query.read.function, query.body.as_ref())
        } else {
            fetch(self.planner.live, &request)
        };
        let answer = match answer {
            Err(error) if error.is_not_found && !query.is_action() && self.may_be_absent(query) => {
                Ok(Some(Value::Null))
            }
            Err(error) => {
                self.record_refusal(Subject::Template, error.clone());
                Err(error.into())
            }
            Ok(answer) => Ok(answer),
        };
        self.note_round(round);
        self.reads
            .answers
            .insert(request_key, (answer.clone(), round));
        (answer, round)
    }

    fn may_be_absent(&self, query: &Query) -> bool {
        let target = query
            .read
            .target
            .map(|it| &self.instances[self.position(it)]);
        target.is_some_and(|it| it.definition.options.field("nullIfNotFound").is_some())
    }

    /// The read as an expression. It names its target by id, so that it is the same value in every module.
    fn unknown_answer(&self, query: &Query) -> Unknown {
        let target = query.read.target.map(|it| &self.planner.plan[it]);
        let api_version = query
            .api_version
            .as_ref()
            .or(target.map(|it| &it.api_version))
            .or(query.item.as_ref().map(|it| &it.api_version));
        let id = query.item.as_ref().map_or(&query.read.id, |it| &it.id);
        let mut args = vec![id.clone()];
        args.extend(api_version.cloned());
        args.extend(query.body.clone());
        if query.is_full {
            args.push("full".into());
        }
        let call = Unknown::call(&query.read.function, &args);
        if query.is_action() {
            return call.secret();
        }
        if self.may_be_absent(query) {
            return call;
        }
        call.with(Facts::of(Kind::Object))
    }

    /// All that is known without Azure: the outputs of a module that was planned.
    fn offline_answer(&self, query: &Query) -> Value {
        let unknown = self.unknown_answer(query);
        let plan = &self.planner.plan;
        let is_done = |&it: &ResourceId| self.instances[self.position(it)].last_round.is_some();
        let nested = query
            .read
            .target
            .filter(is_done)
            .and_then(|it| plan[it].nested);
        let Some(deployment) = nested.map(|it| &plan[it]) else {
            return unknown.into();
        };
        if query.read.function.eq_ignore_ascii_case(LIST_OUTPUTS) {
            let outputs = deployment.outputs.iter();
            return Value::object(outputs.map(|it| (it.name.as_str(), it.value.clone())));
        }
        if query.is_action() {
            return unknown.into();
        }
        let outputs =
            Members::from_iter([("outputs".into(), nested::recorded(&deployment.outputs))]);
        if !query.is_full {
            return unknown.with_members(outputs).into();
        }
        let inner =
            Unknown::access(&unknown.clone().into(), &"properties".into()).with_members(outputs);
        unknown
            .with_members(Members::from_iter([("properties".into(), inner.into())]))
            .into()
    }
}

/// What `reference(.., 'full')` gives of a resource.
fn envelope(whole: Value) -> Value {
    let Some(members) = whole.as_object() else {
        return whole;
    };
    let mut members = members.clone();
    members.retain(|key, _| !matches!(key.as_str(), "name" | "type"));
    let id = whole.member("id").and_then(Value::as_str);
    if let Some((_, path)) = id.and_then(|id| id.rsplit_once("/providers/")) {
        members.insert("resourceId".into(), path.into());
    }
    members.into()
}

fn properties(whole: &Value) -> Value {
    whole.member("properties").cloned().unwrap_or_default()
}
