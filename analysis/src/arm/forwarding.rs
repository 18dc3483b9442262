//! Where a template passes a part of one of its parameters on unchanged.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Expression, read_loop, read_template_value};
use crate::builtins::{Expectation, arm_function};
use crate::deployment::{ConstraintPath, PathStep};
use crate::limits;
use crate::template::field;

/// Copies of a value within one other value that are followed.
const MAX_PATHS: usize = 256;

pub(super) struct Flows<'a> {
    parameter: &'a str,
    /// Where the part lies in that parameter.
    inside: &'a [PathStep],
    /// By lowered name. Each is taken out when it is first asked for, which also cuts cycles.
    variables: FxHashMap<String, Expression>,
    known: FxHashMap<String, Vec<ConstraintPath>>,
    /// The item of each `map` around the expression, innermost last.
    items: Vec<(Expression, Vec<ConstraintPath>)>,
    depth: usize,
}

impl<'a> Flows<'a> {
    pub(super) fn new(template: &Value, parameter: &'a str, inside: &'a [PathStep]) -> Flows<'a> {
        let variables = match field(template, "variables").map(read_template_value) {
            Some(Ok(Expression::Object(variables))) => variables.0,
            _ => Vec::new(),
        };
        let variables = variables
            .into_iter()
            .filter_map(|(name, it)| Some((name.as_str()?.to_ascii_lowercase(), it)));
        Flows {
            parameter,
            inside,
            variables: variables.collect(),
            known: FxHashMap::default(),
            items: Vec::new(),
            depth: 0,
        }
    }

    /// Where it lies in the value of an output.
    pub(super) fn in_output(&mut self, output: &Value) -> Vec<ConstraintPath> {
        let value = field(output, "value")
            .map(read_template_value)
            .or_else(|| field(output, "copy").map(read_loop));
        value
            .and_then(Result::ok)
            .map(|value| self.within(&value))
            .unwrap_or_default()
    }

    /// Where it lies among the `parameters` of a nested deployment, starting with the parameter's name.
    pub(super) fn in_arguments(&mut self, arguments: &Value) -> Vec<ConstraintPath> {
        let paths = read_template_value(arguments)
            .map(|it| self.within(&it))
            .unwrap_or_default();
        let unwrapped = |path: ConstraintPath| match &*path {
            [name, PathStep::Property(value), inside @ ..] if value == "value" => {
                Some([std::slice::from_ref(name), inside].concat())
            }
            _ => None,
        };
        paths.into_iter().filter_map(unwrapped).collect()
    }

    fn within(&mut self, expression: &Expression) -> Vec<ConstraintPath> {
        if self.depth >= limits::EXPRESSION_DEPTH {
            return Vec::new();
        }
        self.depth += 1;
        let paths: IndexSet<ConstraintPath> = self.unbounded(expression).into_iter().collect();
        self.depth -= 1;
        paths.into_iter().take(MAX_PATHS).collect()
    }

    fn unbounded(&mut self, expression: &Expression) -> Vec<ConstraintPath> {
        match expression {
            Expression::Object(members) => {
                let named = members
                    .0
                    .iter()
                    .filter_map(|(key, value)| Some((key.as_str()?, value)));
                named
                    .flat_map(|(name, value)| self.under(PathStep::Property(name.into()), value))
                    .collect()
            }
            Expression::Array(items) => items
                .iter()
                .enumerate()
                .flat_map(|(at, item)| self.under(PathStep::Item(Some(at)), item))
                .collect(),
            Expression::Loop(repeated) => self.under(PathStep::Item(None), &repeated.input),
            Expression::Access(parts) => picked(self.within(&parts.0), &parts.1),
            Expression::Call(name, args) => self.call(&name.to_ascii_lowercase(), args),
            _ => Vec::new(),
        }
    }

    fn call(&mut self, function: &str, args: &[Expression]) -> Vec<ConstraintPath> {
        match (function, args) {
            ("if", [_, branches @ ..]) | ("coalesce", branches) => branches
                .iter()
                .flat_map(|branch| self.within(branch))
                .collect(),
            ("map", [list, Expression::Call(_, lambda)]) => self.mapped(list, lambda),
            ("lambdavariables", [name]) => self
                .items
                .iter()
                .rfind(|(item, _)| item == name)
                .map(|(_, paths)| paths.clone())
                .unwrap_or_default(),
            ("tryget", [base, keys @ ..]) => keys.iter().fold(self.within(base), picked),
            ("parameters", [Expression::String(name)])
                if name.eq_ignore_ascii_case(self.parameter) =>
            {
                vec![self.inside.to_vec()]
            }
            ("variables", [Expression::String(name)]) => self.variable(name.to_ascii_lowercase()),
            _ => self.through_arguments(function, args),
        }
    }

    /// For a function whose result is made of parts of its arguments, such as `union` or `first`.
    fn through_arguments(&mut self, function: &str, args: &[Expression]) -> Vec<ConstraintPath> {
        let Some(overload) = arm_function(function).and_then(|it| it.overloads.first()) else {
            return Vec::new();
        };
        let mut paths = Vec::new();
        for (index, arg) in args.iter().enumerate() {
            match overload.param_at(index).map(|param| param.expectation) {
                Some(Expectation::Result) => {
                    paths.extend(self.within(arg).into_iter().filter_map(at_any_position));
                }
                Some(Expectation::ArrayOfResult) => {
                    paths.extend(picked(self.within(arg), &Expression::Null));
                }
                _ => {}
            }
        }
        paths
    }

    fn mapped(&mut self, list: &Expression, lambda: &[Expression]) -> Vec<ConstraintPath> {
        let [item, .., body] = lambda else {
            return Vec::new();
        };
        let in_item = picked(self.within(list), &Expression::Null);
        self.items.push((item.clone(), in_item));
        let paths = self.under(PathStep::Item(None), body);
        self.items.pop();
        paths
    }

    fn variable(&mut self, name: String) -> Vec<ConstraintPath> {
        if let Some(value) = self.variables.remove(&name) {
            let paths = self.within(&value);
            self.known.insert(name.clone(), paths);
        }
        self.known.get(&name).cloned().unwrap_or_default()
    }

    fn under(&mut self, step: PathStep, value: &Expression) -> Vec<ConstraintPath> {
        self.within(value)
            .into_iter()
            .map(|path| [vec![step.clone()], path].concat())
            .collect()
    }
}

/// The same path into a collection whose items may have moved. `None` for the collection as a whole.
fn at_any_position(mut path: ConstraintPath) -> Option<ConstraintPath> {
    if let PathStep::Item(position) = path.first_mut()? {
        *position = None;
    }
    Some(path)
}

/// The paths that are left once `key` has been picked. A computed key may pick anything.
fn picked(paths: Vec<ConstraintPath>, key: &Expression) -> Vec<ConstraintPath> {
    let rest = |path: ConstraintPath| {
        let mut steps = path
            .into_iter()
            .skip_while(|step| matches!(step, PathStep::Variant(_)));
        let is_picked = match (steps.next()?, key) {
            (PathStep::Property(name), Expression::String(key)) => name.eq_ignore_ascii_case(key),
            (PathStep::Item(Some(position)), Expression::Int(key)) => position as i64 == *key,
            (_, key) => key.as_str().is_none(),
        };
        is_picked.then(|| steps.collect())
    };
    paths.into_iter().filter_map(rest).collect()
}
