//! Conditions and loops: what decides whether, and how often, an expression is evaluated.

use super::evaluator::find;
use super::{Error, ErrorKind, Evaluated, Evaluator, Facts, Host, Kind, Unknown, Value};
use crate::arm::{Expression, Loop};

/// Resource Manager's own limit.
const MAX_LOOP_ITEMS: i64 = 800;

impl Evaluator<'_> {
    /// A boolean, which may be unknown.
    pub fn condition(&mut self, host: &mut dyn Host, condition: &Expression) -> Evaluated {
        let value = self.evaluate(host, condition)?;
        match value.kind() {
            None | Some(Kind::Bool) => Ok(value),
            Some(other) => Err(Error::new(format!(
                "A condition must be a boolean, but this is {}.",
                other.described()
            ))),
        }
    }

    /// The number of a loop's items: an integer within Resource Manager's limit, or an unknown.
    pub fn loop_count(&mut self, host: &mut dyn Host, count: &Expression) -> Evaluated {
        let mut value = self.evaluate(host, count)?;
        // A count may stand in quotes.
        if let Some(number) = value.as_str().and_then(|digits| digits.parse().ok()) {
            value = Value::Int(number);
        }
        let mut error = Error::new(match value {
            Value::Unknown(_) if count.any(&Expression::is_read) => {
                "The count of a loop cannot depend on what is read from a resource.".to_owned()
            }
            Value::Int(0..=MAX_LOOP_ITEMS) | Value::Unknown(_) => return Ok(value),
            Value::Int(count) if count > 0 => {
                format!("The loop has {count} items, and the limit is {MAX_LOOP_ITEMS}.")
            }
            _ => format!("A loop needs a count from 0 to {MAX_LOOP_ITEMS}."),
        });
        // In Bicep, the count is the `length` of what the loop runs over.
        if let Expression::Call(_, args) = count
            && let [Expression::Located(items)] = args.as_slice()
        {
            error.source = Some(items.0);
        }
        Err(error)
    }

    /// Places what is evaluated next in this item of a loop of resources, or in none.
    pub fn enter_resource(&mut self, loop_name: &str, index: Option<&Value>) {
        self.locals.copy_indices.clear();
        if let Some(index) = index {
            let names = ["", loop_name].map(|name| (name.into(), index.clone()));
            self.locals.copy_indices.extend(names);
        }
    }

    /// The functions that need not evaluate all their arguments. `None` for any other.
    pub(super) fn call_lazily(
        &mut self,
        host: &mut dyn Host,
        lower_name: &str,
        args: &[Expression],
    ) -> Option<Evaluated> {
        Some(match (lower_name, args) {
            ("if", [condition, then, otherwise]) => self.choose(host, condition, then, otherwise),
            ("and", [_, ..]) => self.logic(host, "and", args, false),
            ("or", [_, ..]) => self.logic(host, "or", args, true),
            ("coalesce", [_, ..]) => self.coalesce(host, args),
            _ => return None,
        })
    }

    /// Evaluates what the deployment may never evaluate. An error there is no error of the whole.
    pub(super) fn speculate(&mut self, host: &mut dyn Host, expression: &Expression) -> Evaluated {
        self.speculation += 1;
        let result = self.evaluate(host, expression);
        self.speculation -= 1;
        match result {
            Err(error) if error.kind == ErrorKind::Fails => {
                Ok(Unknown::call("fail", &[error.message.as_str().into()]).into())
            }
            Err(error) if error.kind == ErrorKind::Unsupported => Ok(self.opaque()),
            result => result,
        }
    }

    /// The value of `if`, where the condition is unknown.
    pub fn either(&self, condition: &Value, then: Value, otherwise: Value) -> Evaluated {
        let facts = then.facts().either(otherwise.facts());
        let args = [condition.clone(), then, otherwise];
        let choice = self.unknown_call("if", &args)?;
        if !args[1].has_secret() && args[1].identity() == args[2].identity() {
            return Ok(args[1].clone());
        }
        Ok(choice.with(facts).into())
    }

    fn choose(
        &mut self,
        host: &mut dyn Host,
        condition: &Expression,
        then: &Expression,
        otherwise: &Expression,
    ) -> Evaluated {
        match self.condition(host, condition)? {
            Value::Bool(true) => self.evaluate(host, then),
            Value::Bool(false) => self.evaluate(host, otherwise),
            unknown => {
                let then = self.speculate(host, then)?;
                let otherwise = self.speculate(host, otherwise)?;
                self.either(&unknown, then, otherwise)
            }
        }
    }

    /// `decisive` as soon as one of the operands is, and otherwise its opposite.
    fn logic(
        &mut self,
        host: &mut dyn Host,
        name: &str,
        operands: &[Expression],
        decisive: bool,
    ) -> Evaluated {
        let mut unknowns = Vec::new();
        for operand in operands {
            let value = if unknowns.is_empty() {
                self.condition(host, operand)?
            } else {
                self.speculate(host, operand)?
            };
            match value {
                Value::Bool(value) if value == decisive => return Ok(decisive.into()),
                Value::Bool(_) => {}
                unknown => unknowns.push(unknown),
            }
        }
        let boolean = Facts::of(Kind::Bool);
        Ok(match unknowns.as_slice() {
            [] => (!decisive).into(),
            [only] => only.assuming(boolean),
            _ => self.unknown_call(name, &unknowns)?.with(boolean).into(),
        })
    }

    fn coalesce(&mut self, host: &mut dyn Host, operands: &[Expression]) -> Evaluated {
        let mut candidates = Vec::new();
        let mut operands = operands.iter();
        for operand in operands.by_ref() {
            let value = if candidates.is_empty() {
                self.evaluate(host, operand)?
            } else {
                self.speculate(host, operand)?
            };
            if value.is_null() {
                continue;
            }
            let is_last: bool = !may_be_null(&value);
            candidates.push(value);
            if is_last {
                break;
            }
        }
        // Resource Manager makes the reads in the other operands too, so the host must hear of them.
        for unused in operands.filter(|operand| operand.any(&Expression::is_read)) {
            self.speculate(host, unused)?;
        }
        if candidates.len() > 1 {
            return Ok(self.unknown_call("coalesce", &candidates)?.into());
        }
        Ok(candidates.pop().unwrap_or_default())
    }

    /// The items of a loop whose `copyIndex` has this name.
    pub(super) fn repeat(&mut self, host: &mut dyn Host, name: &str, repeated: &Loop) -> Evaluated {
        let count = self.loop_count(host, &repeated.count)?;
        let Value::Int(count) = count else {
            return self.repeat_unknown(host, name, count, &repeated.input);
        };
        let mut items = Vec::new();
        for index in 0..count {
            self.locals.copy_indices.push((name.into(), index.into()));
            let item = self.evaluate(host, &repeated.input);
            self.locals.copy_indices.pop();
            items.push(item?);
        }
        Ok(items.into())
    }

    /// Gives `map(range(0, count), lambda('index', input))`.
    fn repeat_unknown(
        &mut self,
        host: &mut dyn Host,
        name: &str,
        count: Value,
        input: &Expression,
    ) -> Evaluated {
        // An inner loop's variable must not hide that of the loop around it.
        let outer = self.locals.copy_indices.iter();
        let outer = outer.filter_map(|(_, index)| index.as_unknown()?.as_call());
        let variable = match outer.filter(|call| call.0 == "lambdaVariables").count() {
            0 => "index".to_owned(),
            depth => format!("index{}", depth + 1),
        };
        let index = self.lambda_variable(&variable).with(Facts::of(Kind::Int));
        self.locals.copy_indices.push((name.into(), index.into()));
        let item = self.speculate(host, input);
        self.locals.copy_indices.pop();
        let lambda = self.unknown_call("lambda", &[variable.as_str().into(), item?])?;
        let range = Unknown::call("range", &[Value::Int(0), count]);
        let items = Unknown::call("map", &[range.into(), lambda.into()]);
        Ok(items.with(Facts::of(Kind::Array)).into())
    }

    pub(super) fn copy_index(&self, args: &[Value]) -> Evaluated {
        let name = args.first().and_then(Value::as_str).unwrap_or_default();
        let Some(index) = find(&self.locals.copy_indices, name) else {
            return Err(Error::new("`copyIndex` stands outside its loop."));
        };
        match args.last().filter(|last| last.as_str().is_none()) {
            Some(offset) => self
                .call_builtin("add", "add", &[index, offset.clone()])
                .expect("`add` is a pure function"),
            None => Ok(index),
        }
    }
}

/// Of a value that is not known to be null. `a ?? b` is null only if `b` can be.
fn may_be_null(mut value: &Value) -> bool {
    while value.kind().is_none() {
        match value.as_unknown().and_then(|it| it.as_call()) {
            Some(("coalesce", [.., last])) => value = last,
            _ => return true,
        }
    }
    false
}
