//! Evaluates the declarations of a parameter file for `assignments`, one at a time.
//!
//! Most give plain JSON. One that needs an *external input*, which a tool supplies at deployment,
//! is *pending*: it stays an expression in the shape that its author gave it. That tool knows
//! nothing of this file, so the variables, parameters and user functions in the expression are
//! replaced by their values.

use rustc_hash::FxHashMap;
use serde_json::Value;
use tricep_codes as codes;

use super::assignments::{EXTERNAL_INPUT, Environment, Outcome, READ_VARIABLE, Results};
use super::eval::{self, Budget, Causes, Error, Evaluated, Evaluator, Settings, Unknown};
use super::parameter_values::Surroundings;
use super::{Expression, Object, Template, call};
use crate::builtins::footprint;
use crate::db::Db;
use crate::finding::Finding;
use crate::hir::{Decl, DeclKind, Expr, ExprId, Name};
use crate::infer::infer;
use crate::limits;
use crate::resolve::bindings;

/// The error of a value that fails because of another error, which has its own diagnostic.
pub(super) fn already_reported() -> Box<Error> {
    Error::new("")
}

/// The outcomes of the declarations so far, and the evaluator that later ones read them through.
pub(super) struct Scope<'a, 'db> {
    db: &'db dyn Db,
    environment: Environment,
    evaluator: Evaluator<'a>,
    budget: &'a Budget<'a>,
    surroundings: Surroundings<'db>,
    /// Keyed by the ARM function that reads them and its argument: `("variables", name)` for
    /// `variables('name')`.
    outcomes: FxHashMap<(&'static str, Name), Outcome>,
    inherited: Vec<Name>,
    /// The calls of `externalInput` in the current declaration.
    pub(super) inputs: Vec<Expression>,
    /// What is left of `limits::FILE_VALUES`.
    memory_left: usize,
}

impl<'a, 'db> Scope<'a, 'db> {
    pub(super) fn new(
        db: &'db dyn Db,
        environment: Environment,
        imported: &'a Template,
        budget: &'a Budget<'a>,
        base: Option<&Results>,
    ) -> Self {
        let inherited = || base.into_iter().flat_map(|base| &base.parameters);
        let values = inherited().map(|(name, outcome)| (name.as_str(), value_of(name, outcome)));
        Scope {
            db,
            environment,
            evaluator: Evaluator::new(imported, budget, Settings::default()),
            budget,
            surroundings: Surroundings {
                db,
                base: eval::Value::object(values),
                has_read_variable: false,
                conceals_secrets: false,
            },
            outcomes: inherited()
                .map(|(name, outcome)| (("base", name.clone()), outcome.clone()))
                .collect(),
            inherited: inherited().map(|(name, _)| name.clone()).collect(),
            inputs: Vec::new(),
            memory_left: limits::FILE_VALUES,
        }
    }

    /// Makes `outcome` what the function `lookup` finds under this name.
    pub(super) fn bind(&mut self, lookup: &'static str, name: &Name, outcome: Outcome) {
        let value = value_of(name, &outcome);
        match lookup {
            "variables" => self.evaluator.set_variable(name, value),
            "parameters" => self.evaluator.set_parameter(name, value, Causes::default()),
            _ => {}
        }
        self.outcomes.insert((lookup, name.clone()), outcome);
    }

    pub(super) fn take(&mut self, lookup: &'static str, name: &Name) -> Option<Outcome> {
        self.outcomes.remove(&(lookup, name.clone()))
    }

    /// Reports each read in `decl` of something that has no value before the deployment. Returns
    /// whether there was none.
    pub(super) fn check_reads(&self, decl: Decl<'db>, findings: &mut Vec<Finding<'db>>) -> bool {
        let (db, reported) = (self.db, findings.len());
        for (expr, target) in bindings(db, decl)
            .values()
            .filter(|(_, it)| it.kind(db) == DeclKind::ParamValue)
        {
            let (code, reason) = match self.outcomes.get(&("parameters", target.name(db).clone())) {
                Some(Outcome::Secret(_)) => {
                    (codes::READ_OF_KEY_VAULT_PARAMETER, "comes from a key vault")
                }
                Some(Outcome::Known(Value::Null)) => (
                    codes::READ_OF_NULL_PARAMETER,
                    "is null, so it takes the template's default",
                ),
                _ => continue,
            };
            let message = format!(
                "`{}` {reason}. Only Azure knows that value, so it cannot be used here.",
                target.name(db)
            );
            findings.push(Finding::new(code, decl.at(expr), message));
        }
        let unset = decl
            .body(db)
            .exprs
            .iter()
            .filter_map(|(expr, _)| self.unset_variable(decl, expr));
        findings.extend(unset.map(|(argument, name)| {
            let message =
                format!("The environment variable `{name}` is not set. Set it, or pass a default after its name.");
            Finding::new(codes::MISSING_ENVIRONMENT_VARIABLE, decl.at(argument), message)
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

    /// Evaluates one declaration, within the work and memory that the file's earlier ones have
    /// left.
    pub(super) fn outcome(&mut self, expression: Expression) -> Evaluated<Outcome> {
        if self.budget.spent() >= limits::FILE_EVALUATION_WORK || self.memory_left == 0 {
            return Err(Error::unsupported(
                "The file's other values have used up the work that Tricep will do.",
            ));
        }
        self.budget.renew(limits::EVALUATION_WORK);
        let outcome = self.compute(expression)?;
        self.memory_left = self.memory_left.saturating_sub(match &outcome {
            Outcome::Known(value) => footprint(value),
            Outcome::Pending(expression) => expression.size(),
            Outcome::Secret(_) | Outcome::Failed => 0,
        });
        Ok(outcome)
    }

    fn compute(&mut self, mut expression: Expression) -> Evaluated<Outcome> {
        expression.rewrite(&mut |inner| self.simplify(inner));
        let is_secret =
            |inner: &Expression| matches!(inner, Expression::Call(name, _) if name == "getSecret");
        match expression {
            Expression::Call(name, mut args) if name == "getSecret" => {
                for arg in &mut args {
                    self.reduce(arg, true)?;
                }
                Ok(Outcome::Secret(args))
            }
            // A secret can only be the whole value.
            _ if expression.any(&is_secret) => Err(already_reported()),
            _ if self.is_pending(&expression) => {
                self.reduce(&mut expression, false)?;
                Ok(Outcome::Pending(expression))
            }
            _ => self.known_value(&expression).map(Outcome::Known),
        }
    }

    fn known_value(&mut self, expression: &Expression) -> Evaluated<Value> {
        let value = self
            .evaluator
            .evaluate(&mut self.surroundings, expression)?;
        if value.is_known() {
            self.budget.spend(value.size())?;
            return Ok(value.to_json());
        }
        let reads = |wanted: fn(&Outcome) -> bool| {
            expression.any(&|inner| self.looked_up(inner).is_some_and(wanted))
        };
        if reads(|outcome| *outcome == Outcome::Failed) {
            return Err(already_reported());
        }
        if reads(|outcome| matches!(outcome, Outcome::Secret(_))) {
            return Err(Error::new(
                "It reads a secret that is known only during the deployment.",
            ));
        }
        Err(Error::new(
            "The environment variable that it names is not set.",
        ))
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
                let kind = if name == "readCliArg" {
                    "sys.cliArg"
                } else {
                    "sys.envVar"
                };
                args.insert(0, kind.into());
                *name = EXTERNAL_INPUT.into();
            }
            _ => {}
        }
    }

    /// Whether `expression` needs an external input, or an environment variable that is hidden.
    fn is_pending(&self, expression: &Expression) -> bool {
        expression.any(&|inner| match inner {
            Expression::Call(name, _) if name == EXTERNAL_INPUT => true,
            Expression::Call(name, _) if name == READ_VARIABLE => {
                self.environment == Environment::Hidden
            }
            _ => self.pending(inner).is_some(),
        })
    }

    fn looked_up(&self, lookup: &Expression) -> Option<&Outcome> {
        let (function, name) = lookup.as_lookup()?;
        self.outcomes.get(&(as_lookup(function)?, name.into()))
    }

    fn pending(&self, lookup: &Expression) -> Option<&Expression> {
        match self.looked_up(lookup)? {
            Outcome::Pending(expression) => Some(expression),
            _ => None,
        }
    }

    /// Partly evaluates a pending expression. Reads of this file's declarations are replaced by
    /// their values. With `is_eager`, so is every other part that is not pending.
    fn reduce(&mut self, expression: &mut Expression, is_eager: bool) -> Evaluated<()> {
        if let Some(pending) = self.pending(expression) {
            *expression = pending.clone();
            let cost = limits::EVALUATION_WORK / limits::VALUE_SIZE;
            return self.budget.spend(expression.size() * cost);
        }
        let name = match expression {
            Expression::Call(name, _) => name.clone(),
            _ => Name::default(),
        };
        let is_own = as_lookup(&name).is_some() || name == READ_VARIABLE || name.contains('.');
        if (is_own || is_eager) && !self.is_pending(expression) {
            *expression = (&self.known_value(expression)?).into();
            return Ok(());
        }

        let is_input = name == EXTERNAL_INPUT;
        let needs_known_arguments = self.environment == Environment::Read && (is_input || is_own);
        let mut result = Ok(());
        expression.for_each_child_mut(&mut |child| {
            if result.is_err() {
                return;
            }
            result = if needs_known_arguments && self.is_pending(child) {
                Err(Error::new(format!(
                    "An external input cannot be passed to `{name}`."
                )))
            } else {
                self.reduce(child, is_input)
            };
        });
        if is_input {
            self.inputs.push(expression.clone());
        }
        result
    }
}

/// What the evaluator sees of another declaration.
fn value_of(name: &str, outcome: &Outcome) -> eval::Value {
    match outcome {
        Outcome::Known(value) => value.into(),
        _ => Unknown::call("unknown", &[name.into()]).into(),
    }
}

fn as_lookup(function: &str) -> Option<&'static str> {
    ["variables", "parameters", "base"]
        .into_iter()
        .find(|lookup| lookup.eq_ignore_ascii_case(function))
}
