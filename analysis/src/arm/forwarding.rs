//! Follows one part of a parameter through a JSON template, to find where it is passed on
//! unchanged.
//!
//! `override_allowed` needs this: a value that a parameter now accepts must also be accepted by the
//! outputs, functions and nested templates that receive it. Below, "the part" is that value.
//!
//! For each expression, [`Flows`] finds the paths at which the part lies in its result. If the part
//! is the `sku` of the parameter `p`, then `parameters('p')` has it at `sku`,
//! `createArray(parameters('p'))` at `[0].sku`, and `parameters('p').sku` at the empty path. A
//! function that computes a new value, such as `toLower`, gives no path.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Expression, read_loop, read_template_value};
use crate::builtins::{Expectation, arm_function};
use crate::deployment::{ConstraintPath, PathStep};
use crate::limits;
use crate::template::field;

/// The most places in one value at which the part is followed.
const MAX_PATHS: usize = 256;

/// The most `Argument`s that are followed into functions.
const MAX_ARGUMENTS: usize = 4096;

/// An argument of one of the template's own functions that holds the part.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Argument {
    pub(super) namespace: usize,
    pub(super) function: String,
    pub(super) position: usize,
    /// Where the part lies in the argument.
    pub(super) path: ConstraintPath,
}

pub(super) struct Flows<'a> {
    template: &'a Value,
    /// The parameter that holds the part: the template's, or that of the function whose body is
    /// being read.
    parameter: String,
    /// Where the part lies in that parameter.
    inside: ConstraintPath,
    /// Each that was met so far, with where the part then lies in the function's result.
    pub(super) arguments: IndexMap<Argument, Vec<ConstraintPath>>,
    /// The variables not yet visited, by their name in lower case. Each is removed on its first
    /// visit, which also cuts cycles.
    variables: FxHashMap<String, Expression>,
    /// Where the part lies in each variable that was visited.
    known: FxHashMap<String, Vec<ConstraintPath>>,
    /// The item of each `map` around the expression, innermost last.
    items: Vec<(Expression, Vec<ConstraintPath>)>,
    depth: usize,
}

impl<'a> Flows<'a> {
    pub(super) fn new(template: &'a Value, parameter: &str, inside: &[PathStep]) -> Flows<'a> {
        let variables = match field(template, "variables").map(read_template_value) {
            Some(Ok(Expression::Object(variables))) => variables.0,
            _ => Vec::new(),
        };
        let variables = variables
            .into_iter()
            .filter_map(|(name, it)| Some((name.as_str()?.to_ascii_lowercase(), it)));
        Flows {
            template,
            parameter: parameter.to_owned(),
            inside: inside.to_vec(),
            arguments: IndexMap::new(),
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
            .map(|value| self.paths_in(&value))
            .unwrap_or_default()
    }

    /// Where it lies among the `parameters` of a nested deployment, starting with the parameter's
    /// name.
    pub(super) fn in_arguments(&mut self, arguments: &Value) -> Vec<ConstraintPath> {
        let paths = read_template_value(arguments)
            .map(|it| self.paths_in(&it))
            .unwrap_or_default();
        let unwrapped = |path: ConstraintPath| match &*path {
            [name, PathStep::Property(value), inside @ ..] if value == "value" => {
                Some([std::slice::from_ref(name), inside].concat())
            }
            _ => None,
        };
        paths.into_iter().filter_map(unwrapped).collect()
    }

    /// Fills `arguments` from the calls in the template's variables and resources.
    pub(super) fn find_arguments(&mut self) {
        if field(self.template, "functions").is_none() {
            return;
        }
        let mut names: Vec<String> = self.variables.keys().cloned().collect();
        names.sort();
        for name in names {
            self.variable(name);
        }
        let resources: Vec<&Value> = match field(self.template, "resources") {
            Some(Value::Object(by_symbol)) => by_symbol.values().collect(),
            Some(Value::Array(listed)) => listed.iter().collect(),
            _ => Vec::new(),
        };
        for resource in resources {
            let mut resource = resource.clone();
            // A nested template has parameters and functions of its own.
            if let Some(template) = resource.pointer_mut("/properties/template") {
                template.take();
            }
            // The loop of a resource is not the loop of a value.
            if let Some(members) = resource.as_object_mut() {
                members.shift_remove("copy");
            }
            if let Ok(resource) = read_template_value(&resource) {
                self.paths_in(&resource);
            }
        }
    }

    /// The paths at which the part lies in the value of `expression`.
    fn paths_in(&mut self, expression: &Expression) -> Vec<ConstraintPath> {
        if self.depth >= limits::EXPRESSION_DEPTH {
            return Vec::new();
        }
        self.depth += 1;
        let paths: IndexSet<ConstraintPath> = self.paths_by_kind(expression).into_iter().collect();
        self.depth -= 1;
        paths.into_iter().take(MAX_PATHS).collect()
    }

    fn paths_by_kind(&mut self, expression: &Expression) -> Vec<ConstraintPath> {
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
            Expression::Access(parts) => {
                self.paths_in(&parts.1);
                picked(self.paths_in(&parts.0), &parts.1)
            }
            Expression::Call(name, args) => self.call(&name.to_ascii_lowercase(), args),
            _ => Vec::new(),
        }
    }

    fn call(&mut self, function: &str, args: &[Expression]) -> Vec<ConstraintPath> {
        match (function, args) {
            ("if", [condition, branches @ ..]) => {
                self.paths_in(condition);
                self.call("coalesce", branches)
            }
            ("coalesce", branches) => branches
                .iter()
                .flat_map(|branch| self.paths_in(branch))
                .collect(),
            ("map", [list, Expression::Call(_, lambda)]) => self.mapped(list, lambda),
            ("lambdavariables", [name]) => self
                .items
                .iter()
                .rfind(|(item, _)| item == name)
                .map(|(_, paths)| paths.clone())
                .unwrap_or_default(),
            ("tryget", [base, keys @ ..]) => keys.iter().fold(self.paths_in(base), picked),
            ("parameters", [Expression::String(name)])
                if name.eq_ignore_ascii_case(&self.parameter) =>
            {
                vec![self.inside.clone()]
            }
            ("variables", [Expression::String(name)]) => self.variable(name.to_ascii_lowercase()),
            _ if function.contains('.') => self.through_function(function, args),
            _ => self.through_arguments(function, args),
        }
    }

    /// For a function that the template defines, which is called as `namespace.name`.
    fn through_function(&mut self, qualified: &str, args: &[Expression]) -> Vec<ConstraintPath> {
        let Some((namespace, function, definition)) = defined_function(self.template, qualified)
        else {
            return Vec::new();
        };
        let mut paths = Vec::new();
        for (position, arg) in args.iter().enumerate() {
            for path in self.paths_in(arg) {
                let argument = Argument {
                    namespace,
                    function: function.to_owned(),
                    position,
                    path,
                };
                paths.extend(self.in_result(definition, argument).unwrap_or_default());
            }
        }
        paths
    }

    fn in_result(&mut self, function: &Value, argument: Argument) -> Option<Vec<ConstraintPath>> {
        if let Some(known) = self.arguments.get(&argument) {
            return Some(known.clone());
        }
        if self.arguments.len() >= MAX_ARGUMENTS {
            return None;
        }
        let parameter = field(function, "parameters")?.get(argument.position)?;
        let name = field(parameter, "name")?.as_str()?.to_owned();
        let output = field(function, "output")?;
        // This ends a recursion.
        self.arguments.insert(argument.clone(), Vec::new());

        let outer_parameter = std::mem::replace(&mut self.parameter, name);
        let outer_inside = std::mem::replace(&mut self.inside, argument.path.clone());
        let paths = self.in_output(output);
        (self.parameter, self.inside) = (outer_parameter, outer_inside);

        self.arguments.insert(argument, paths.clone());
        Some(paths)
    }

    /// For a function whose result is made of parts of its arguments, such as `union` or `first`.
    fn through_arguments(&mut self, function: &str, args: &[Expression]) -> Vec<ConstraintPath> {
        let overload = arm_function(function).and_then(|it| it.overloads.first());
        let mut paths = Vec::new();
        for (index, arg) in args.iter().enumerate() {
            // Even an argument that is used up may call a function of the template.
            let in_argument = self.paths_in(arg);
            let parameter = overload.and_then(|it| it.param_at(index));
            match parameter.map(|it| it.expectation) {
                Some(Expectation::Result) => {
                    paths.extend(in_argument.into_iter().filter_map(at_any_position));
                }
                Some(Expectation::ArrayOfResult) => {
                    paths.extend(picked(in_argument, &Expression::Null));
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
        let in_item = picked(self.paths_in(list), &Expression::Null);
        self.items.push((item.clone(), in_item));
        let paths = self.under(PathStep::Item(None), body);
        self.items.pop();
        paths
    }

    fn variable(&mut self, name: String) -> Vec<ConstraintPath> {
        if let Some(value) = self.variables.remove(&name) {
            let paths = self.paths_in(&value);
            self.known.insert(name.clone(), paths);
        }
        self.known.get(&name).cloned().unwrap_or_default()
    }

    /// The paths in a container that holds `value` at `step`.
    fn under(&mut self, step: PathStep, value: &Expression) -> Vec<ConstraintPath> {
        self.paths_in(value)
            .into_iter()
            .map(|path| [vec![step.clone()], path].concat())
            .collect()
    }
}

/// The position of the function's namespace, its own name, and its definition.
fn defined_function<'t, 'n>(
    template: &'t Value,
    qualified: &'n str,
) -> Option<(usize, &'n str, &'t Value)> {
    let (wanted, name) = qualified.split_once('.')?;
    let namespaces = field(template, "functions")?.as_array()?;
    let position = namespaces.iter().position(|it| {
        let namespace = field(it, "namespace").and_then(Value::as_str);
        namespace.is_some_and(|it| it.eq_ignore_ascii_case(wanted))
    })?;
    let definition = field(field(&namespaces[position], "members")?, name)?;
    Some((position, name, definition))
}

/// The same path into a collection whose items may have moved. `None` for the collection as a
/// whole.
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
