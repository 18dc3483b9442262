//! Finding a resource by what a template calls it, and the order in which a deployment's resources can run.

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::arm::LanguageVersion;
use tricep_analysis::arm::eval::{Error, ErrorKind, Evaluated, Evaluator, Value};
use tricep_analysis::hir::Name;

use crate::planner::Frame;
use crate::{Certainty, FailureKind, ResourceId, Subject};

/// The resources of one deployment, by each thing that can name them.
#[derive(Default)]
pub(crate) struct Directory {
    /// Symbols such as `a` and `a[0]`, and the names of loops. Letter case matters.
    symbols: FxHashMap<Name, Vec<ResourceId>>,
    /// By `key` of the id.
    ids: FxHashMap<u64, Vec<ResourceId>>,
    /// A name that is not found may still mean one of the resources.
    has_unknown_ids: bool,
}

/// What a string names.
pub(crate) enum Found {
    /// By a symbol or the name of a loop, which may be empty.
    Symbol(Vec<ResourceId>),
    /// By an id, or the end of one.
    Id(Vec<ResourceId>),
    /// Nothing in this template, for certain.
    Nothing,
    Unknown,
}

/// The same for ids that are equal, in any letter case.
pub(crate) fn key(id: &Value) -> u64 {
    id.prefix_keys().pop().unwrap_or_default()
}

impl Frame<'_, '_> {
    pub(crate) fn fill_directory(&mut self) {
        let plan = &self.planner.plan;
        let directory = &mut self.directory;
        for definition in self
            .template
            .resources
            .iter()
            .filter(|it| it.copy_loop.is_some())
        {
            directory
                .symbols
                .entry(definition.loop_name().into())
                .or_default();
        }
        let is_symbolic = self.template.language != LanguageVersion::V1;
        for (&id, instance) in plan[self.id].resources.iter().zip(&self.instances) {
            let resource = &plan[id];
            if resource.index.is_some() {
                let name = instance.definition.loop_name().into();
                directory.symbols.entry(name).or_default().push(id);
            }
            if is_symbolic {
                directory
                    .symbols
                    .entry(resource.label().into())
                    .or_default()
                    .push(id);
            }
            directory.ids.entry(key(&resource.id)).or_default().push(id);
            directory.has_unknown_ids |= !resource.id.is_known();
        }
    }

    pub(crate) fn with_id(&self, id: &Value) -> &[ResourceId] {
        self.with_key(key(id))
    }

    pub(crate) fn with_key(&self, key: u64) -> &[ResourceId] {
        self.directory.ids.get(&key).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn with_symbol(&self, symbol: &str) -> Option<&[ResourceId]> {
        self.directory.symbols.get(symbol).map(Vec::as_slice)
    }

    pub(crate) fn find(&self, name: &Value) -> Evaluated<Found> {
        let symbols = &self.directory.symbols;
        if let Some(found) = name.as_str().and_then(|symbol| symbols.get(symbol)) {
            return Ok(Found::Symbol(found.clone()));
        }
        let by_id = self.with_id(name);
        if !by_id.is_empty() {
            return Ok(Found::Id(by_id.to_vec()));
        }
        let start = name.pieces()[0].as_str().unwrap_or_default();
        if let Some((symbol, _)) = start.split_once('[')
            && let Some(items) = symbols.get(symbol)
        {
            let is_count_known = items.iter().all(|&it| {
                self.planner.plan[it]
                    .index
                    .as_ref()
                    .is_some_and(Value::is_known)
            });
            return Ok(if name.is_known() && is_count_known {
                Found::Nothing
            } else {
                Found::Unknown
            });
        }
        if !start.starts_with('/') {
            let by_name = self.find_by_name(name)?;
            if !by_name.is_empty() {
                return Ok(Found::Id(by_name));
            }
        }
        Ok(if name.is_known() && !self.directory.has_unknown_ids {
            Found::Nothing
        } else {
            Found::Unknown
        })
    }

    /// Hand-written templates name a resource by its name, its last name, or its type and name.
    fn find_by_name(&self, wanted: &Value) -> Evaluated<Vec<ResourceId>> {
        let plan = &self.planner.plan;
        let mut wanted = wanted.with_case(false).segments();
        wanted.retain(|segment| segment.as_str() != Some(""));
        let mut found = Vec::new();
        for &id in &plan[self.id].resources {
            let resource = &plan[id];
            self.planner.budget.spend(resource.id.size())?;
            let ends_with_wanted = |text: &Value| {
                let segments = text.with_case(false).segments();
                let mut pairs = segments.iter().rev().zip(wanted.iter().rev());
                segments.len() >= wanted.len() && pairs.all(|(a, b)| a.identity() == b.identity())
            };
            if !wanted.is_empty()
                && (ends_with_wanted(&resource.id) || ends_with_wanted(&resource.name))
            {
                found.push(id);
            }
        }
        Ok(found)
    }

    /// A nested deployment that runs elsewhere is waited for by the id that it would have here. The official compiler
    /// writes that id for a deployment that is declared as a resource.
    fn find_deployment(&self, id: &Value) -> Evaluated<Option<Vec<ResourceId>>> {
        const MARK: &str = "microsoft.resources/deployments/";
        let id = id.as_str().unwrap_or_default().to_ascii_lowercase();
        let Some(start) = id.rfind(MARK) else {
            return Ok(None);
        };
        let found = self.find_by_name(&id[start..].into())?;
        Ok((!found.is_empty()).then_some(found))
    }

    pub(crate) fn resolve_depends_on(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        id: ResourceId,
    ) -> Evaluated<()> {
        let is_active = self.planner.plan[id].is_active();
        let mut awaited = self.earlier_batch(id);
        for entry in &self.instance(id).definition.depends_on {
            let (result, _) = evaluator.traced(|evaluator| {
                let value = evaluator.evaluate(self, entry)?;
                for name in value.as_array().unwrap_or(std::slice::from_ref(&value)) {
                    match self.find(name)? {
                        Found::Symbol(found) => awaited.extend(self.with_twins(found)),
                        // A name that a resource shares with its parent or its child does not mean itself.
                        Found::Id(found) if found.len() > 1 && !is_full_id(name) => {
                            awaited.extend(found.into_iter().filter(|&other| other != id))
                        }
                        Found::Id(found) => awaited.extend(found),
                        Found::Unknown => self.planner.plan[id].has_unknown_dependencies = true,
                        // A read of a resource elsewhere is something that can be waited for.
                        Found::Nothing if self.is_read_by(id, name) => {}
                        Found::Nothing if let Some(found) = self.find_deployment(name)? => {
                            awaited.extend(found)
                        }
                        Found::Nothing => {
                            let name = name.quoted();
                            let message =
                                format!("This depends on {name}, which is not in the template.");
                            return Err(Error::new(message));
                        }
                    }
                }
                Ok(Value::Null)
            });
            // The entry may have meant any resource, so the lack of an edge is no second mistake.
            self.planner.plan[id].has_unknown_dependencies |= result.is_err();
            let is_excused = !is_active
                && result
                    .as_ref()
                    .is_err_and(|it| it.kind != ErrorKind::Exhausted);
            if !is_excused {
                self.recover(Subject::Resource(id), result)?;
            }
        }
        self.planner.budget.spend(size_of_val(awaited.as_slice()))?;
        self.planner.plan[id].depends_on.extend(awaited);
        Ok(())
    }

    /// Resource Manager's graph knows only ids, so a resource whose condition is false stands for its twins too.
    fn with_twins(&self, mut named: Vec<ResourceId>) -> Vec<ResourceId> {
        let plan = &self.planner.plan;
        let deploys = self.planner.live.deploys();
        let mut twins = Vec::new();
        for left_out in named
            .iter()
            .map(|&it| &plan[it])
            .filter(|it| !it.is_active())
        {
            for &twin in self.with_id(&left_out.id) {
                // The same is likely for `existing` resources, but too unsure for a finding.
                let is_sure = !left_out.is_existing && !plan[twin].is_existing;
                if plan[twin].is_active() && (is_sure || deploys) {
                    twins.push(twin);
                }
            }
        }
        twins.sort_unstable();
        twins.dedup();
        named.extend(twins);
        named
    }

    fn is_read_by(&self, reader: ResourceId, name: &Value) -> bool {
        let lower = |text: &Value| text.as_str().map(str::to_lowercase);
        let mut ids = self.planner.plan[reader]
            .reads
            .iter()
            .map(|read| lower(&read.id));
        ids.any(|id| {
            id.zip(lower(name))
                .is_none_or(|(id, name)| id.ends_with(&name))
        })
    }

    /// The items that `@batchSize` makes this one wait for.
    fn earlier_batch(&self, id: ResourceId) -> Vec<ResourceId> {
        let resource = &self.planner.plan[id];
        let (Some(size), Some(Value::Int(index))) = (resource.batch_size, &resource.index) else {
            return Vec::new();
        };
        let index = *index as usize;
        if index < size {
            return Vec::new();
        }
        let batch_start = id.0 - index % size;
        (batch_start - size..batch_start).map(ResourceId).collect()
    }

    /// Each resource after all that it waits for. Reports cycles, and ids that occur twice.
    pub(crate) fn order(&mut self) -> Vec<ResourceId> {
        let all = self.deployment().resources.clone();
        let mut order = self.sorted(&all);
        self.mark_used(&order);
        if self.await_fetched_parents() {
            order = self.sorted(&all);
        }
        self.report_duplicates(&all);
        if self.planner.live.deploys() {
            self.report_false_twins(&all);
        }
        order
    }

    fn sorted(&mut self, all: &[ResourceId]) -> Vec<ResourceId> {
        for &id in all {
            let awaited = &mut self.planner.plan[id].depends_on;
            awaited.sort_unstable();
            awaited.dedup();
        }
        let mut order = Vec::with_capacity(all.len());
        let mut visited = vec![false; all.len()];
        let mut on_path = vec![false; all.len()];
        for &root in all {
            // Each entry is a resource, and how many of its dependencies have been visited.
            let mut path = Vec::new();
            if !std::mem::replace(&mut visited[self.position(root)], true) {
                path.push((root, 0));
            }
            while let Some((id, next)) = path.pop() {
                let Some(&awaited) = self.planner.plan[id].depends_on.get(next) else {
                    on_path[self.position(id)] = false;
                    order.push(id);
                    continue;
                };
                on_path[self.position(id)] = true;
                path.push((id, next + 1));
                if on_path[self.position(awaited)] {
                    let cycle = path.iter().map(|it| it.0).skip_while(|&it| it != awaited);
                    self.report_cycle(&cycle.collect::<Vec<_>>());
                } else if !std::mem::replace(&mut visited[self.position(awaited)], true) {
                    path.push((awaited, 0));
                }
            }
        }
        order
    }

    /// Resource Manager cannot place a dependency on an id that only resources with a false condition have, if there
    /// are several. It has a switch that allows it, whose state in Azure is unknown, so a plan says nothing of this.
    fn report_false_twins(&mut self, all: &[ResourceId]) {
        let plan = &self.planner.plan;
        let dependants = all.iter().filter(|&&id| !plan[id].depends_on.is_empty());
        let awaited = all.iter().flat_map(|&id| &plan[id].depends_on);
        let ambiguous = dependants.chain(awaited).copied().find(|&id| {
            let twins = self.with_id(&plan[id].id);
            let is_present = |&it: &ResourceId| plan[it].is_active() && plan[it].is_used;
            let has_false = twins.iter().any(|&it| !plan[it].is_active());
            twins.len() > 1 && has_false && !twins.iter().any(is_present)
        });
        if let Some(id) = ambiguous {
            let name = plan[id].name.quoted();
            let message = format!("{name} is left out twice, and a dependency touches it.");
            self.fail(Subject::Name(id), Error::new(message));
        }
    }

    fn report_cycle(&mut self, cycle: &[ResourceId]) {
        const MAX_NAMED: usize = 5;
        let plan = &self.planner.plan;
        if self.instances[self.position(cycle[0])].has_failed {
            return;
        }
        let labels = cycle.iter().skip(1).take(MAX_NAMED);
        let labels: Vec<String> = labels
            .map(|&it| format!("`{}`", plan[it].label()))
            .collect();
        let mut message = format!("`{}` depends on itself", plan[cycle[0]].label());
        if !labels.is_empty() {
            message += &format!(", through {}", labels.join(", "));
        }
        let mut error = Error::new(message + ".");
        for &id in cycle {
            error.causes |= plan[id].causes;
        }
        if cycle.iter().all(|&id| plan[id].is_certain()) {
            self.fail(Subject::Resource(cycle[0]), error);
        }
    }

    /// An `existing` resource is used if something that is used waits for it.
    fn mark_used(&mut self, order: &[ResourceId]) {
        let plan = &mut self.planner.plan;
        for &id in order.iter().rev() {
            if plan[id].is_used {
                for awaited in plan[id].depends_on.clone() {
                    plan[awaited].is_used = true;
                }
            }
        }
    }

    fn report_duplicates(&mut self, all: &[ResourceId]) {
        let plan = &self.planner.plan;
        let awaited: FxHashSet<ResourceId> = all
            .iter()
            .flat_map(|&id| &plan[id].depends_on)
            .copied()
            .collect();
        let mut duplicates = Vec::new();
        for sharing in self.directory.ids.values().filter(|it| it.len() > 1) {
            // Resource Manager finds a dependency by its id, and so meets even an unused resource that has it.
            let is_awaited = sharing
                .iter()
                .any(|it| awaited.contains(it) && plan[*it].is_written());
            let counts = |&&id: &&ResourceId| {
                let resource = &plan[id];
                resource.is_active() && resource.is_certain() && (resource.is_used || is_awaited)
            };
            let mut counted = sharing.iter().filter(counts);
            if let (Some(&first), Some(&second)) = (counted.next(), counted.next()) {
                duplicates.push((first, second));
            }
        }
        duplicates.sort_unstable();
        for (first, second) in duplicates {
            let (earlier, later) = (&self.planner.plan[first], &self.planner.plan[second]);
            let mut error = Error::new(format!(
                "`{}` and `{}` are the same resource, {}. A template may name each only once.",
                earlier.label(),
                later.label(),
                later.name.quoted(),
            ));
            error.causes = earlier.causes | later.causes;
            self.record(
                FailureKind::DuplicateId(first),
                Subject::Name(second),
                error,
                Certainty::Always,
            );
        }
    }
}

pub(crate) fn is_full_id(name: &Value) -> bool {
    name.pieces()[0]
        .as_str()
        .is_some_and(|start| start.starts_with('/'))
}
