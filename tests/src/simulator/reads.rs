//! `reference`, `references` and `list*`: which are made, what they wait for, and what they give.
//!
//! Resource Manager finds the reads of a template before it starts. It spares only those behind a guard that is known
//! by then, so a read can fail a deployment although its value is never used.

use serde_json::Value;
use tricep_analysis::arm::{Evaluator, Expression, Loop};

use super::run::{Run, evaluator_at};

/// A call whose text arguments have been computed.
#[derive(Clone)]
pub(super) struct Read {
    function: String,
    args: Vec<String>,
}

impl Read {
    /// A symbol or an id.
    pub(super) fn target(&self) -> &str {
        self.args.first().map_or("", String::as_str)
    }
}

impl Run<'_> {
    pub(super) fn reads_in(&mut self, part: &Expression, index: Option<i64>) -> Vec<Read> {
        let mut reads = Vec::new();
        self.collect_reads(&mut evaluator_at(index), part, &mut reads);
        reads
    }

    pub(super) fn make_reads(&mut self, reads: &[Read]) -> Result<(), String> {
        self.is_runtime = true;
        for read in reads {
            let args: Vec<&str> = read.args.iter().map(String::as_str).collect();
            self.function(&read.function, &args)?;
        }
        self.is_runtime = false;
        Ok(())
    }

    /// Evaluation fails on any runtime value here, so whatever succeeds is known at the start.
    fn collect_reads(
        &mut self,
        evaluator: &mut Evaluator,
        part: &Expression,
        reads: &mut Vec<Read>,
    ) {
        match part {
            Expression::Loop(repeated) => self.collect_loop_reads(evaluator, "", repeated, reads),
            Expression::Object(members) => {
                for (key, value) in &members.0 {
                    self.collect_reads(evaluator, key, reads);
                    match (key.as_str(), value) {
                        (Some(name), Expression::Loop(repeated)) => {
                            self.collect_loop_reads(evaluator, name, repeated, reads)
                        }
                        _ => self.collect_reads(evaluator, value, reads),
                    }
                }
            }
            Expression::Call(name, args) => {
                self.collect_call_reads(evaluator, &name.to_lowercase(), args, reads)
            }
            _ => part.for_each_child(&mut |child| self.collect_reads(evaluator, child, reads)),
        }
    }

    fn collect_loop_reads(
        &mut self,
        evaluator: &mut Evaluator,
        name: &str,
        repeated: &Loop,
        reads: &mut Vec<Read>,
    ) {
        let count = evaluator
            .evaluate(self, &repeated.count)
            .unwrap_or_default();
        for index in 0..count.as_i64().unwrap_or(0) {
            evaluator.copy_indices.push((name.into(), index));
            self.collect_reads(evaluator, &repeated.input, reads);
            evaluator.copy_indices.pop();
        }
    }

    fn collect_call_reads(
        &mut self,
        evaluator: &mut Evaluator,
        function: &str,
        args: &[Expression],
        reads: &mut Vec<Read>,
    ) {
        if let ("if", [guard, then, otherwise]) = (function, args)
            && let Ok(Value::Bool(holds)) = evaluator.evaluate(self, guard)
        {
            let chosen = if holds { then } else { otherwise };
            return self.collect_reads(evaluator, chosen, reads);
        }
        let decisive = match function {
            "and" => Some(Value::Bool(false)),
            "or" => Some(Value::Bool(true)),
            _ => None,
        };
        for arg in args {
            if decisive.is_some() && evaluator.evaluate(self, arg).ok() == decisive {
                return;
            }
            self.collect_reads(evaluator, arg, reads);
        }
        if !function.starts_with("reference") && !function.starts_with("list") {
            return;
        }
        let values: Result<Vec<Value>, _> = args
            .iter()
            .map(|arg| evaluator.evaluate(self, arg))
            .collect();
        if let Ok(values) = values {
            let texts = values.iter().filter_map(Value::as_str);
            reads.push(Read {
                function: function.to_owned(),
                args: texts.map(str::to_owned).collect(),
            });
        }
    }

    /// A read without an API version: the answer to the PUT, or a GET of an `existing` resource.
    pub(super) fn answer(&mut self, target: &str) -> Result<Value, String> {
        let position = self.find(target).filter(|&it| self.instances[it].is_active);
        let position = position.ok_or_else(|| {
            format!("`{target}` is not deployed by this template, so it needs an API version")
        })?;
        if self.instances[position].is_existing() {
            Ok(self.fetch(target)?["properties"].clone())
        } else {
            self.finish(position)
        }
    }

    /// A GET in its envelope, which has no `name`.
    pub(super) fn full(&mut self, target: &str) -> Result<Value, String> {
        let mut whole = self.fetch(target)?;
        if let Value::Object(members) = &mut whole {
            members.shift_remove("name");
        }
        Ok(whole)
    }

    /// A GET. It waits for its target and the target's parents in this template, and for nothing else.
    pub(super) fn fetch(&mut self, target: &str) -> Result<Value, String> {
        let named = self.find(target).map(|position| &self.instances[position]);
        if named.is_some_and(|it| !it.is_active) {
            return Err(format!("`{target}` is read, but its condition is false"));
        }
        let may_be_absent = named.is_some_and(|it| it.has_option("nullIfNotFound"));
        let id = named.map_or_else(|| target.to_lowercase(), |it| it.id.clone());
        let mut has_waited = false;
        for position in 0..self.instances.len() {
            let instance = &self.instances[position];
            if instance.is_present() && is_same_or_parent(&instance.id, &id) {
                self.finish(position)?;
                has_waited = true;
            }
        }
        let cloud = if has_waited {
            &*self.cloud
        } else {
            &self.at_start
        };
        match cloud.read(&id)? {
            Some(found) => Ok(found),
            None if may_be_absent => Ok(Value::Null),
            None => Err(format!("`{id}` was not found")),
        }
    }

    fn find(&self, target: &str) -> Option<usize> {
        self.instances.iter().position(|it| {
            it.symbol == target || (it.is_present() && it.id.eq_ignore_ascii_case(target))
        })
    }
}

/// The scope of an extension resource is not its parent.
fn is_same_or_parent(candidate: &str, id: &str) -> bool {
    match id.strip_prefix(candidate) {
        Some("") => true,
        Some(rest) => rest.starts_with('/') && !rest.contains("/providers/"),
        None => false,
    }
}
