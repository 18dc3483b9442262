//! The functions that take lambdas. `builtins` arranges the items, which it sees only as handles.

use serde_json::Value as Json;

use super::handles::Handles;
use super::{Error, Evaluated, Evaluator, Facts, Host, Kind, Unknown, Value};
use crate::arm::Expression;
use crate::builtins::{EvalError, apply_higher_order};
use crate::hir::Name;

#[derive(Clone, Copy)]
pub(super) struct Lambda<'a> {
    parameters: &'a [Expression],
    body: &'a Expression,
}

/// Why a lambda gave `builtins` no answer.
enum Interruption {
    Failed(Box<Error>),
    /// The result depends on a test or a key that is unknown.
    Undecided,
}

impl<'a> Lambda<'a> {
    pub(super) fn of(expression: &'a Expression) -> Option<Lambda<'a>> {
        match expression.unlocated() {
            Expression::Call(name, args) if name.eq_ignore_ascii_case("lambda") => {
                let (body, parameters) = args.split_last()?;
                Some(Lambda { parameters, body })
            }
            _ => None,
        }
    }

    fn names(self) -> impl Iterator<Item = &'a str> {
        let parameters = self.parameters.iter();
        parameters.map(|name| name.as_str().unwrap_or_default())
    }
}

impl Evaluator<'_> {
    /// `None` if no argument is a lambda.
    pub(super) fn call_with_lambdas(
        &mut self,
        host: &mut dyn Host,
        name: &str,
        args: &[Expression],
    ) -> Option<Evaluated> {
        let lambdas: Vec<Lambda<'_>> = args.iter().filter_map(Lambda::of).collect();
        if lambdas.is_empty() {
            return None;
        }
        let others = args.iter().filter(|arg| Lambda::of(arg).is_none());
        Some(self.evaluate_all(host, others).and_then(|values| {
            match self.run_over_items(host, name, &values, &lambdas) {
                Ok(value) => Ok(value),
                Err(Interruption::Failed(error)) => Err(error),
                Err(Interruption::Undecided) => self.unknown_result(host, name, values, &lambdas),
            }
        }))
    }

    pub(super) fn apply_lambda(
        &mut self,
        host: &mut dyn Host,
        lambda: Lambda<'_>,
        args: impl IntoIterator<Item = Value>,
    ) -> Evaluated {
        let outer = self.locals.lambda_variables.len();
        let variables = lambda.names().map(Name::new).zip(args);
        self.locals.lambda_variables.extend(variables);
        let result = self.evaluate(host, lambda.body);
        self.locals.lambda_variables.truncate(outer);
        result
    }

    /// Stands for any item. It differs from a variable of the same name in a lambda around this one.
    pub(super) fn lambda_variable(&self, name: &str) -> Unknown {
        Unknown::call("lambdaVariables", &[name.into()]).distinguished_by(self.speculation)
    }

    fn run_over_items(
        &mut self,
        host: &mut dyn Host,
        name: &str,
        values: &[Value],
        lambdas: &[Lambda<'_>],
    ) -> Result<Value, Interruption> {
        if values
            .first()
            .is_some_and(|items| items.as_unknown().is_some())
        {
            return Err(Interruption::Undecided);
        }
        let inspects_result = ["filter", "sort", "toObject", "groupBy"]
            .iter()
            .any(|function| function.eq_ignore_ascii_case(name));
        let mut handles = Handles::default();
        let mut encoded = Vec::new();
        for (position, value) in values.iter().enumerate() {
            encoded.push(handles.encode(value, usize::from(position == 0)));
        }
        let mut interruption = None;
        let mut run_lambda = |position: usize, given: &[Json]| {
            let Some(&lambda) = lambdas.get(position) else {
                return Ok(given[0].clone());
            };
            let args: Vec<Value> = given.iter().map(|it| handles.decode(it)).collect();
            let result = self.apply_lambda(host, lambda, args.iter().cloned());
            // Strings are copied on their way to and from `builtins`.
            let strings = args.iter().chain(&result).filter_map(Value::as_str);
            let paid = self.budget.spend(strings.map(str::len).sum());
            let is_inspected = inspects_result && position == 0;
            interruption = Some(match paid.and(result) {
                Ok(Value::Unknown(_)) if is_inspected => Interruption::Undecided,
                Ok(value) => return Ok(handles.encode(&value, usize::from(is_inspected))),
                Err(error) => Interruption::Failed(error),
            });
            Err(EvalError::new("The lambda gave no result."))
        };
        let error = match apply_higher_order(name, &encoded, &mut run_lambda) {
            Some(Ok(result)) => return Ok(handles.decode(&result)),
            Some(Err(error)) => Error::in_function(name, error),
            None => Error::new(format!("`{name}` takes no lambda.")),
        };
        Err(interruption.unwrap_or(Interruption::Failed(error)))
    }

    /// The call as an unknown, in whose lambdas all that is known has been put in.
    fn unknown_result(
        &mut self,
        host: &mut dyn Host,
        name: &str,
        mut args: Vec<Value>,
        lambdas: &[Lambda<'_>],
    ) -> Evaluated {
        for &lambda in lambdas {
            let variables = lambda
                .names()
                .map(|name| (name.into(), self.lambda_variable(name).into()));
            let variables: Vec<(Name, Value)> = variables.collect();
            let outer = self.locals.lambda_variables.len();
            self.locals.lambda_variables.extend(variables);
            let body = self.speculate(host, lambda.body);
            self.locals.lambda_variables.truncate(outer);
            let mut parts: Vec<Value> = lambda.names().map(Value::from).collect();
            parts.push(body?);
            args.push(self.unknown_call("lambda", &parts)?.into());
        }
        let facts = match name.to_ascii_lowercase().as_str() {
            "map" | "filter" | "sort" => Facts::of(Kind::Array),
            "toobject" | "groupby" | "mapvalues" => Facts::of(Kind::Object),
            _ => Facts::NONE,
        };
        Ok(self.unknown_call(name, &args)?.with(facts).into())
    }
}
