//! Computes an `Expression` as Resource Manager would. A `Host` answers what depends on the template or on Azure.

use serde_json::{Map, Value};

use super::{Expression, Loop, Object};
use crate::builtins::{EvalError, access, apply_higher_order, arm_function, check_size};
use crate::hir::Name;
use crate::limits;

pub type Evaluated = Result<Value, EvalError>;

pub trait Host {
    /// Any function that its arguments alone do not decide: `parameters`, `variables`, `reference`, `resourceId`,
    /// `namespace.function` and so on. `name` is spelt as in the expression, and its letter case should not matter.
    /// Further expressions go through `evaluator`, so that its bounds hold.
    fn call(&mut self, evaluator: &mut Evaluator, name: &str, args: &[Value]) -> Evaluated;
}

/// Bounds the work of everything that it evaluates, so take a new one for each independent job.
#[derive(Default)]
pub struct Evaluator {
    /// The position in each loop that is running, innermost last. That of a resource or an output has an empty name.
    pub copy_indices: Vec<(Name, i64)>,
    lambda_variables: Vec<(Name, Value)>,
    work: usize,
    depth: usize,
}

/// Resource Manager's own limit.
const LOOP_ITEMS: i64 = 800;

impl Evaluator {
    pub fn evaluate(&mut self, host: &mut dyn Host, expression: &Expression) -> Evaluated {
        if self.depth >= limits::EXPRESSION_DEPTH {
            return Err(EvalError::unsupported("The calls nest too deeply."));
        }
        self.depth += 1;
        let result = self.compute(host, expression);
        self.depth -= 1;
        // Each result costs its size, since it was built or copied.
        let value = result?;
        self.spend(check_size(&value)? + limits::EVALUATION_STEP)
            .map(|()| value)
    }

    /// Counts work, in bytes, that is done on behalf of this evaluation.
    pub fn spend(&mut self, work: usize) -> Result<(), EvalError> {
        self.work += work;
        if self.work > limits::EVALUATION_WORK {
            return Err(EvalError::unsupported(
                "The value takes more work than Tricep will do.",
            ));
        }
        Ok(())
    }

    pub fn work(&self) -> usize {
        self.work
    }

    /// The items of a loop whose `copyIndex` has this name.
    pub fn repeat(&mut self, host: &mut dyn Host, name: &str, repeated: &Loop) -> Evaluated {
        let count = self
            .evaluate(host, &repeated.count)?
            .as_i64()
            .filter(|count| (0..=LOOP_ITEMS).contains(count));
        let count = count.ok_or_else(|| {
            EvalError::new(format!("A loop needs a count from 0 to {LOOP_ITEMS}."))
        })?;
        let item = |index| {
            self.copy_indices.push((name.into(), index));
            let item = self.evaluate(host, &repeated.input);
            self.copy_indices.pop();
            item
        };
        (0..count).map(item).collect()
    }

    fn compute(&mut self, host: &mut dyn Host, expression: &Expression) -> Evaluated {
        match expression {
            Expression::Null => Ok(Value::Null),
            Expression::Bool(value) => Ok((*value).into()),
            Expression::Int(value) => Ok((*value).into()),
            Expression::String(text) => Ok(text.as_str().into()),
            Expression::Array(items) => self.all(host, items).map(Value::Array),
            Expression::Object(members) => self.object(host, members),
            Expression::Call(name, args) => self.call(host, name, args),
            Expression::Access(parts) => access(
                &self.evaluate(host, &parts.0)?,
                &self.evaluate(host, &parts.1)?,
            )
            .cloned(),
            Expression::Loop(repeated) => self.repeat(host, "", repeated),
            Expression::Located(located) => self.compute(host, &located.1),
            Expression::Json(text) => crate::builtins::parse_json(&text.written()),
        }
    }

    fn object(&mut self, host: &mut dyn Host, members: &Object) -> Evaluated {
        let mut object = Map::with_capacity(members.0.len());
        for (key, value) in &members.0 {
            let Value::String(key) = self.evaluate(host, key)? else {
                return Err(EvalError::new("The name of a property must be a string."));
            };
            let value = match value {
                Expression::Loop(repeated) => self.repeat(host, &key, repeated)?,
                _ => self.evaluate(host, value)?,
            };
            if object.insert(key, value).is_some() {
                return Err(EvalError::new(
                    "Two properties of one object have the same name.",
                ));
            }
        }
        Ok(object.into())
    }

    fn call(&mut self, host: &mut dyn Host, name: &str, args: &[Expression]) -> Evaluated {
        match (name.to_ascii_lowercase().as_str(), args) {
            ("if", [condition, then, otherwise]) => {
                let chosen = if self.test(host, condition)? {
                    then
                } else {
                    otherwise
                };
                self.evaluate(host, chosen)
            }
            ("and", _) => self.until(host, args, false),
            ("or", _) => self.until(host, args, true),
            ("coalesce", _) => {
                let mut values = args.iter().map(|arg| self.evaluate(host, arg));
                values
                    .find(|value| !matches!(value, Ok(Value::Null)))
                    .unwrap_or(Ok(Value::Null))
            }
            ("lambdavariables", [Expression::String(name)]) => {
                let found = self
                    .lambda_variables
                    .iter()
                    .rev()
                    .find(|(known, _)| known.eq_ignore_ascii_case(name));
                found
                    .map(|(_, value)| value.clone())
                    .ok_or_else(|| EvalError::new("No lambda has this variable."))
            }
            ("copyindex", _) => self.all(host, args).and_then(|args| self.copy_index(&args)),
            _ if args.iter().any(|arg| lambda(arg).is_some()) => {
                self.higher_order(host, name, args)
            }
            _ => {
                let args = self.all(host, args)?;
                match arm_function(name).and_then(|function| function.evaluate) {
                    Some(evaluate) => evaluate(&args).map_err(|error| in_function(name, error)),
                    None => host
                        .call(self, name, &args)
                        .or_else(|error| super::resource_id(name, &args).unwrap_or(Err(error))),
                }
            }
        }
    }

    fn higher_order(&mut self, host: &mut dyn Host, name: &str, args: &[Expression]) -> Evaluated {
        let lambdas: Vec<_> = args.iter().filter_map(lambda).collect();
        let values = self.all(host, args.iter().filter(|arg| lambda(arg).is_none()))?;
        let mut run = |position: usize, given: &[Value]| {
            let Some((body, names)) = lambdas.get(position) else {
                return Ok(given[0].clone());
            };
            let outer = self.lambda_variables.len();
            let names = names
                .iter()
                .map(|name| Name::new(name.as_str().unwrap_or_default()));
            self.lambda_variables
                .extend(names.zip(given.iter().cloned()));
            let result = self.evaluate(host, body);
            self.lambda_variables.truncate(outer);
            result
        };
        apply_higher_order(name, &values, &mut run)
            .unwrap_or_else(|| Err(EvalError::new(format!("`{name}` takes no lambda."))))
    }

    fn copy_index(&self, args: &[Value]) -> Evaluated {
        let name = args.first().and_then(Value::as_str).unwrap_or_default();
        let found = self
            .copy_indices
            .iter()
            .rev()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        let (_, index) =
            found.ok_or_else(|| EvalError::new("`copyIndex` stands outside its loop."))?;
        Ok(index
            .saturating_add(args.last().and_then(Value::as_i64).unwrap_or(0))
            .into())
    }

    /// `decisive`, as soon as one of `conditions` is, and otherwise its opposite.
    fn until(
        &mut self,
        host: &mut dyn Host,
        conditions: &[Expression],
        decisive: bool,
    ) -> Evaluated {
        for condition in conditions {
            if self.test(host, condition)? == decisive {
                return Ok(decisive.into());
            }
        }
        Ok((!decisive).into())
    }

    fn test(&mut self, host: &mut dyn Host, condition: &Expression) -> Result<bool, EvalError> {
        self.evaluate(host, condition)?
            .as_bool()
            .ok_or_else(|| EvalError::new("A condition must be a boolean."))
    }

    fn all<'a>(
        &mut self,
        host: &mut dyn Host,
        items: impl IntoIterator<Item = &'a Expression>,
    ) -> Result<Vec<Value>, EvalError> {
        items
            .into_iter()
            .map(|item| self.evaluate(host, item))
            .collect()
    }
}

/// The body, and the names of the parameters.
fn lambda(expression: &Expression) -> Option<(&Expression, &[Expression])> {
    match expression {
        Expression::Call(name, args) if name.eq_ignore_ascii_case("lambda") => args.split_last(),
        _ => None,
    }
}

fn in_function(name: &str, error: EvalError) -> EvalError {
    EvalError {
        message: format!("`{name}` failed. {}", error.message),
        ..error
    }
}
