//! What the evaluator finds in a parameter file: its other values, its imports and the environment.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::assignments::{EXTERNAL_INPUT, Environment, Outcome, READ_VARIABLE, Results};
use super::{
    Evaluated, Evaluator, Expression, Function, Host, Object, Template, call, resource_id,
};
use crate::builtins::{EvalError, footprint};
use crate::db::Db;
use crate::finding::Finding;
use crate::hir::{Decl, DeclKind, Expr, ExprId, Name};
use crate::infer::infer;
use crate::limits;
use crate::resolve::bindings;

pub(super) fn already_reported() -> EvalError {
    EvalError::new("")
}

pub(super) struct Scope<'a, 'db> {
    db: &'db dyn Db,
    environment: Environment,
    /// By the function that looks them up, and their name.
    pub(super) outcomes: FxHashMap<(&'static str, Name), Outcome>,
    inherited: Vec<Name>,
    imported_variables: FxHashMap<&'a str, &'a Expression>,
    functions: FxHashMap<String, &'a Function>,
    /// Those of the function that is running.
    arguments: Option<Vec<(Name, Value)>>,
    /// The calls of `externalInput` in the current declaration.
    pub(super) inputs: Vec<Expression>,
    /// What is left of `limits::FILE_EVALUATION_WORK` and of `limits::FILE_VALUES`.
    work_left: usize,
    memory_left: usize,
}

impl<'a, 'db> Scope<'a, 'db> {
    pub(super) fn new(
        db: &'db dyn Db,
        environment: Environment,
        imported: &'a Template,
        base: Option<&Results>,
    ) -> Self {
        let inherited = || base.into_iter().flat_map(|base| &base.parameters);
        Scope {
            db,
            environment,
            outcomes: inherited()
                .map(|(name, outcome)| (("base", name.clone()), outcome.clone()))
                .collect(),
            inherited: inherited().map(|(name, _)| name.clone()).collect(),
            imported_variables: imported
                .variables
                .0
                .iter()
                .filter_map(|(key, it)| Some((key.as_str()?, it)))
                .collect(),
            functions: imported
                .functions
                .iter()
                .map(|it| (format!("{}.{}", it.namespace, it.name), it))
                .collect(),
            arguments: None,
            inputs: Vec::new(),
            work_left: limits::FILE_EVALUATION_WORK,
            memory_left: limits::FILE_VALUES,
        }
    }

    /// Reports what `decl` reads that has no value before the deployment. Returns whether there is nothing.
    pub(super) fn check_reads(&self, decl: Decl<'db>, findings: &mut Vec<Finding<'db>>) -> bool {
        let (db, reported) = (self.db, findings.len());
        for (expr, target) in bindings(db, decl)
            .values()
            .filter(|(_, it)| it.kind(db) == DeclKind::ParamValue)
        {
            let (code, reason) = match self.outcomes.get(&("parameters", target.name(db).clone())) {
                Some(Outcome::Secret(_)) => ("BCP368", "comes from a key vault"),
                Some(Outcome::Known(Value::Null)) => {
                    ("BCP369", "is null, so it takes the template's default")
                }
                _ => continue,
            };
            let message = format!(
                "`{}` {reason}. Only Azure knows that value, so it cannot be used here.",
                target.name(db)
            );
            findings.push(Finding::error(code, decl.at(expr), message));
        }
        let unset = decl
            .body(db)
            .exprs
            .iter()
            .filter_map(|(expr, _)| self.unset_variable(decl, expr));
        findings.extend(unset.map(|(argument, name)| {
            let message =
                format!("The environment variable `{name}` is not set. Set it, or pass a default after its name.");
            Finding::error("BCP427", decl.at(argument), message)
        }));
        findings.len() == reported
    }

    fn unset_variable(&self, decl: Decl<'db>, expr: ExprId) -> Option<(ExprId, &'db Name)> {
        let (db, inference) = (self.db, infer(self.db, decl));
        let Expr::Call(written) = &decl.body(db)[expr] else {
            return None;
        };
        let ([argument], Some(READ_VARIABLE)) = (&*written.args, inference.builtin(expr)) else {
            return None;
        };
        let name = inference.ty(*argument).as_str(db)?;
        (self.environment == Environment::Read && db.system().variable(name).is_none())
            .then_some((*argument, name))
    }

    /// `compute`, within what the file's other declarations have left.
    pub(super) fn outcome(&mut self, expression: Expression) -> Result<Outcome, EvalError> {
        if self.work_left == 0 || self.memory_left == 0 {
            return Err(EvalError::unsupported(
                "The file's other values have used up the work that Tricep will do.",
            ));
        }
        let mut evaluator = Evaluator::default();
        let outcome = self.compute(&mut evaluator, expression);
        self.work_left = self.work_left.saturating_sub(evaluator.work());
        self.memory_left = self.memory_left.saturating_sub(match &outcome {
            Ok(Outcome::Known(value)) => footprint(value),
            Ok(Outcome::Pending(expression)) => expression.size(),
            _ => 0,
        });
        outcome
    }

    fn compute(
        &mut self,
        evaluator: &mut Evaluator,
        mut expression: Expression,
    ) -> Result<Outcome, EvalError> {
        expression.rewrite(&mut |inner| self.simplify(inner));
        let is_secret =
            |inner: &Expression| matches!(inner, Expression::Call(name, _) if name == "getSecret");
        match expression {
            Expression::Call(name, mut args) if name == "getSecret" => {
                args.iter_mut()
                    .try_for_each(|arg| self.reduce(evaluator, arg, true))?;
                Ok(Outcome::Secret(args))
            }
            // A secret can only be the whole value.
            _ if expression.any(&is_secret) => Err(already_reported()),
            _ if self.is_pending(&expression) => {
                self.reduce(evaluator, &mut expression, false)?;
                Ok(Outcome::Pending(expression))
            }
            _ => evaluator.evaluate(self, &expression).map(Outcome::Known),
        }
    }

    /// Leaves one spelling for an inherited value, `base('name')`, and one for an external input.
    fn simplify(&self, expression: &mut Expression) {
        let is_base = |inner: &Expression| *inner == call("base", []);
        match expression {
            Expression::Access(parts) if is_base(&parts.0) && parts.1.as_str().is_some() => {
                *expression = call("base", [parts.1.clone()])
            }
            _ if is_base(expression) => {
                let members = self
                    .inherited
                    .iter()
                    .map(|name| (name, call("base", [name.into()])));
                *expression = members.collect::<Object>().into();
            }
            Expression::Call(name, args) if name == "readCliArg" || name == "readEnvVar" => {
                args.insert(
                    0,
                    if name == "readCliArg" {
                        "sys.cliArg"
                    } else {
                        "sys.envVar"
                    }
                    .into(),
                );
                *name = EXTERNAL_INPUT.into();
            }
            _ => {}
        }
    }

    fn is_pending(&self, expression: &Expression) -> bool {
        expression.any(&|inner| match inner {
            Expression::Call(name, _) if name == EXTERNAL_INPUT => true,
            Expression::Call(name, _) if name == READ_VARIABLE => {
                self.environment == Environment::Hidden
            }
            _ => self.pending(inner).is_some(),
        })
    }

    fn pending(&self, lookup: &Expression) -> Option<&Expression> {
        let (function, name) = lookup.as_lookup()?;
        match self.outcomes.get(&(as_lookup(function)?, name.into()))? {
            Outcome::Pending(expression) => Some(expression),
            _ => None,
        }
    }

    /// Replaces all that only this file knows, and with `is_eager` all that can be computed, by its value.
    fn reduce(
        &mut self,
        evaluator: &mut Evaluator,
        expression: &mut Expression,
        is_eager: bool,
    ) -> Result<(), EvalError> {
        if let Some(pending) = self.pending(expression) {
            *expression = pending.clone();
            return evaluator
                .spend(expression.size() * (limits::EVALUATION_WORK / limits::VALUE_SIZE));
        }
        let name = if let Expression::Call(name, _) = expression {
            name.clone()
        } else {
            Name::default()
        };
        let is_own = as_lookup(&name).is_some() || name == READ_VARIABLE || name.contains('.');
        if (is_own || is_eager) && !self.is_pending(expression) {
            *expression = (&evaluator.evaluate(self, expression)?).into();
            return Ok(());
        }
        let (is_input, is_read) = (
            name == EXTERNAL_INPUT,
            self.environment == Environment::Read,
        );
        let mut result = Ok(());
        expression.for_each_child_mut(&mut |child| {
            result = result.clone().and_then(|()| {
                match is_read && (is_input || is_own) && self.is_pending(child) {
                    true => Err(EvalError::new(format!(
                        "An external input cannot be passed to `{name}`."
                    ))),
                    false => self.reduce(evaluator, child, is_input),
                }
            })
        });
        self.inputs.extend(is_input.then(|| expression.clone()));
        result
    }

    fn look_up(
        &mut self,
        evaluator: &mut Evaluator,
        lookup: &'static str,
        name: &str,
    ) -> Evaluated {
        if let (Some(arguments), "parameters") = (&self.arguments, lookup) {
            let found = arguments
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(name));
            return found
                .map(|(_, value)| value.clone())
                .ok_or_else(already_reported);
        }
        let key = (lookup, Name::new(name));
        let value = match (
            self.outcomes.get(&key),
            self.imported_variables.get(name).copied(),
        ) {
            (Some(Outcome::Known(value)), _) => return Ok(value.clone()),
            (Some(Outcome::Failed), _) | (None, None) => return Err(already_reported()),
            (Some(_), _) => {
                return Err(EvalError::new(format!(
                    "`{name}` is known only during the deployment."
                )));
            }
            (None, Some(Expression::Loop(repeated))) => evaluator.repeat(self, name, repeated)?,
            (None, Some(expression)) => evaluator.evaluate(self, expression)?,
        };
        self.outcomes.insert(key, Outcome::Known(value.clone()));
        Ok(value)
    }

    fn run(&mut self, evaluator: &mut Evaluator, function: &Function, args: &[Value]) -> Evaluated {
        let names = function
            .parameters
            .iter()
            .map(|it| Name::new(it.get("name").and_then(Expression::as_str).unwrap_or("")));
        let outer = self
            .arguments
            .replace(names.zip(args.iter().cloned()).collect());
        let result = evaluator.evaluate(
            self,
            function.output.get("value").unwrap_or(&Expression::Null),
        );
        self.arguments = outer;
        result
    }
}

impl Host for Scope<'_, '_> {
    fn call(&mut self, evaluator: &mut Evaluator, name: &str, args: &[Value]) -> Evaluated {
        if let Some(function) = self.functions.get(name).copied() {
            return self.run(evaluator, function, args);
        }
        match (as_lookup(name), name, args) {
            (Some(lookup), _, [Value::String(key)]) => self.look_up(evaluator, lookup, key),
            (_, READ_VARIABLE, [Value::String(variable), default @ ..])
                if self.environment == Environment::Read =>
            {
                let value = self
                    .db
                    .system()
                    .variable(variable)
                    .map(Value::from)
                    .or(default.first().cloned());
                value.ok_or_else(|| {
                    EvalError::new("The environment variable that it names is not set.")
                })
            }
            (_, "fail", _) => Err(EvalError::new("It reaches a call of `fail`.")),
            _ => resource_id(name, args).unwrap_or_else(|| {
                Err(EvalError::new(format!(
                    "`{name}` has no result here, before the deployment."
                )))
            }),
        }
    }
}

fn as_lookup(function: &str) -> Option<&'static str> {
    ["variables", "parameters", "base"]
        .into_iter()
        .find(|lookup| lookup.eq_ignore_ascii_case(function))
}
