//! Follows one part of a parameter through a JSON template, to find where it is passed on
//! unchanged.
//!
//! `override_allowed` needs this: a value that a parameter now accepts must also be accepted by the
//! outputs, functions and nested templates that receive it. Below, "the part" is that value.
//!
//! For each expression, [`Flows`] finds the paths at which the part lies in its result. If the part
//! is the `sku` of the parameter `p`, then `parameters('p')` has it at `sku`,
//! `createArray(parameters('p'))` at `[0].sku`, and `parameters('p').sku` at the empty path. A
//! function that computes a new value, such as `toLower`, gives no path. Each step is one of
//! `value_sources::transfers`, taken forwards.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::value_sources::{lambda, lookup, transfers};
use super::{Expression, read_loop, read_template_value};
use crate::deployment::{ConstraintPath, PathStep};
use crate::limits;
use crate::resolve::{LambdaSource, Part, Transfer, lambda_input};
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
    /// The variables of the lambdas around the expression, innermost last.
    lambda_variables: Vec<(Expression, Vec<ConstraintPath>)>,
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
            lambda_variables: Vec::new(),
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
        if let Some(name) = lookup(expression, "parameters") {
            let is_holder = name.eq_ignore_ascii_case(&self.parameter);
            return Vec::from_iter(is_holder.then(|| self.inside.clone()));
        }
        if let Some(name) = lookup(expression, "variables") {
            return self.variable(name.to_ascii_lowercase());
        }
        if let Some(name) = lookup(expression, "lambdaVariables") {
            let mut bound = self.lambda_variables.iter();
            let variable = bound.rfind(|(it, _)| it.as_str() == Some(name));
            return variable.map(|it| it.1.clone()).unwrap_or_default();
        }
        if let Expression::Call(function, args) = expression
            && function.contains('.')
        {
            return self.through_function(function, args);
        }
        let in_operands = self.in_operands(expression);
        let mut paths = Vec::new();
        for transfer in transfers(expression) {
            let inside = in_operands.get(&std::ptr::from_ref(transfer.operand));
            let inside = inside.into_iter().flatten();
            paths.extend(inside.filter_map(|path| forward(&transfer, path)));
        }
        paths
    }

    /// Where the part lies in each operand, or in its body if that is a lambda. All are visited,
    /// since even one that is used up may call a function of the template.
    fn in_operands(
        &mut self,
        expression: &Expression,
    ) -> FxHashMap<*const Expression, Vec<ConstraintPath>> {
        let mut found: FxHashMap<*const Expression, Vec<ConstraintPath>> = FxHashMap::default();
        expression.for_each_child(&mut |operand| {
            let (Expression::Call(function, args), Some((names, body))) =
                (expression, lambda(operand))
            else {
                found.insert(operand, self.paths_in(operand));
                return;
            };
            let in_argument = |position: usize| {
                let argument = args.get(position).map(std::ptr::from_ref);
                argument.and_then(|it| found.get(&it)).into_iter().flatten()
            };
            let outer = self.lambda_variables.len();
            for (position, name) in names.iter().enumerate() {
                let paths = match lambda_input(function, position) {
                    Some(LambdaSource::Item) => {
                        let in_item = |path: &ConstraintPath| picked(path, &Part::Any);
                        in_argument(0).filter_map(in_item).collect()
                    }
                    Some(LambdaSource::Accumulator) => in_argument(1).cloned().collect(),
                    None => Vec::new(),
                };
                self.lambda_variables.push((name.clone(), paths));
            }
            found.insert(body, self.paths_in(body));
            self.lambda_variables.truncate(outer);
        });
        found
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

    fn variable(&mut self, name: String) -> Vec<ConstraintPath> {
        if let Some(value) = self.variables.remove(&name) {
            let paths = self.paths_in(&value);
            self.known.insert(name.clone(), paths);
        }
        self.known.get(&name).cloned().unwrap_or_default()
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

/// Where the part lies after `transfer`, if that moves what lies at `path` in its operand.
fn forward(transfer: &Transfer<&Expression>, path: &[PathStep]) -> Option<ConstraintPath> {
    let mut keys = transfer.from.iter();
    let mut inside = keys.try_fold(path.to_vec(), |path, key| picked(&path, key))?;
    if transfer.is_merged
        && let PathStep::Item(position) = inside.first_mut()?
    {
        *position = None;
    }
    let place = transfer.to.iter().map(|part| match part {
        Part::Property(name) => PathStep::Property(name.clone()),
        Part::Position(position) => PathStep::Item(usize::try_from(*position).ok()),
        Part::Any => PathStep::Item(None),
    });
    Some(place.chain(inside).collect())
}

/// The path that is left once `key` has been picked.
fn picked(path: &[PathStep], key: &Part) -> Option<ConstraintPath> {
    let (first, rest) = path.split_first()?;
    let place = match first {
        PathStep::Variant(_) => return picked(rest, key),
        PathStep::Property(name) => Part::Property(name.clone()),
        PathStep::Item(Some(position)) => Part::Position(*position as i64),
        PathStep::Item(None) => Part::Any,
    };
    place.overlaps(key).then(|| rest.to_vec())
}
