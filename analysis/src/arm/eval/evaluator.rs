//! The walk over an expression, and the parameters, variables and functions of one template.

use smol_str::StrExt;

use super::functions::{self, Application};
use super::slots::{Slots, State};
use super::{
    Budget, Causes, Error, ErrorKind, Evaluated, Facts, Kind, Members, Schema, Unknown, Value,
};
use crate::arm::{Expression, Function, SourceRef, Template};
use crate::builtins::{arm_function, parse_json};
use crate::hir::Name;
use crate::limits;

pub trait Host {
    /// Any function that the template and the arguments do not decide, such as `reference` or `resourceId`.
    /// `name` is spelt as in the expression, and its letter case should not matter.
    fn call(&mut self, evaluator: &mut Evaluator<'_>, name: &str, args: &[Value]) -> Evaluated;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Errors may quote values. That is safe only where every secret is concealed.
    pub quotes_values: bool,
    /// What Tricep cannot compute is unknown, and not an error.
    pub is_lenient: bool,
    /// The values of secure parameters become secrets.
    pub conceals_secrets: bool,
    /// So is a default that stands in the template. Otherwise it is as secret as what it is computed from.
    pub conceals_defaults: bool,
    /// The host may guess at what only Azure knows. An expression that fails on a guess is computed again without.
    pub uses_guesses: bool,
    /// Closed lists of values are not enforced, because a caller overrides one.
    pub ignores_allowed_values: bool,
    /// The value of each expression that has a source is recorded in `Evaluator::observed`.
    pub is_observed: bool,
}

pub struct Evaluator<'a> {
    pub settings: Settings,
    pub observed: Vec<(SourceRef, Value)>,
    pub(super) template: &'a Template,
    pub(super) budget: &'a Budget<'a>,
    pub(super) locals: Locals,
    /// How many branches that may not be taken lie around the current expression.
    pub(super) speculation: usize,
    parameters: Slots<'a>,
    variables: Slots<'a>,
    /// What the current expression has read so far.
    causes: Causes,
    source: Option<SourceRef>,
}

/// The names that an expression sees because of where it stands.
#[derive(Default)]
pub(super) struct Locals {
    /// The position in each loop that is running, innermost last. That of a resource or an output has an empty name.
    pub(super) copy_indices: Vec<(Name, Value)>,
    pub(super) lambda_variables: Vec<(Name, Value)>,
    /// In a user's function, these take the place of the template's parameters.
    arguments: Option<Vec<(Name, Value)>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Parameters,
    Variables,
}

impl<'a> Evaluator<'a> {
    /// Until `set_parameter` gives it a value, a parameter has its default.
    pub fn new(template: &'a Template, budget: &'a Budget<'a>, settings: Settings) -> Self {
        Evaluator {
            settings,
            observed: Vec::new(),
            template,
            budget,
            locals: Locals::default(),
            speculation: 0,
            parameters: Slots::of(&template.parameters),
            variables: Slots::of(&template.variables),
            causes: Causes::default(),
            source: None,
        }
    }

    pub fn set_parameter(&mut self, name: &str, value: Value, causes: Causes) {
        self.parameters.set(name, State::Done(value, causes));
    }

    pub fn set_variable(&mut self, name: &str, value: Value) {
        let state = State::Done(value, Causes::default());
        self.variables.set(name, state);
    }

    pub fn parameter(&mut self, host: &mut dyn Host, name: &str) -> Evaluated {
        self.look_up(host, Section::Parameters, name)
    }

    pub fn variable(&mut self, host: &mut dyn Host, name: &str) -> Evaluated {
        self.look_up(host, Section::Variables, name)
    }

    /// The innermost expression with a source that is being evaluated.
    pub fn source(&self) -> Option<SourceRef> {
        self.source
    }

    /// Whether the current expression lies in a branch that may not be taken.
    pub fn is_speculating(&self) -> bool {
        self.speculation > 0
    }

    /// For a host: its answer depends on these.
    pub fn add_causes(&mut self, causes: Causes) {
        self.causes |= causes;
    }

    /// The result of `work`, and the inputs that it read. An error that has no causes yet gets those.
    pub fn traced<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Evaluated<T>,
    ) -> (Evaluated<T>, Causes) {
        let outer = std::mem::take(&mut self.causes);
        let mut result = work(self);
        let causes = self.causes;
        self.causes |= outer;
        if let Err(error) = &mut result {
            if error.causes.is_empty() {
                error.causes = causes;
            }
            error.causes.is_late |= causes.is_late;
            error.causes.is_guessed |= causes.is_guessed;
        }
        (result, causes)
    }

    pub fn evaluate(&mut self, host: &mut dyn Host, expression: &Expression) -> Evaluated {
        let budget = self.budget;
        let value = budget.descend(|| {
            if self.settings.uses_guesses {
                self.compute_with_guesses(host, expression)
            } else {
                self.compute(host, expression)
            }
        })?;
        let summary = value.summary();
        if summary.size > limits::VALUE_SIZE {
            let limit = limits::VALUE_SIZE >> 20;
            let message = format!("The value is over the {limit} MiB that Tricep will compute.");
            return Err(Error::unsupported(message));
        }
        if summary.depth > limits::VALUE_DEPTH {
            let limit = limits::VALUE_DEPTH;
            let message = format!("The value is nested more than {limit} levels deep.");
            return Err(Error::unsupported(message));
        }
        Ok(value)
    }

    /// The value of a property or a variable, after which a loop there names its `copyIndex`.
    pub fn evaluate_member(
        &mut self,
        host: &mut dyn Host,
        name: &str,
        expression: &Expression,
    ) -> Evaluated {
        match expression {
            Expression::Loop(repeated) => self.repeat(host, name, repeated),
            _ => self.evaluate(host, expression),
        }
    }

    pub(super) fn evaluate_all<'e>(
        &mut self,
        host: &mut dyn Host,
        expressions: impl IntoIterator<Item = &'e Expression>,
    ) -> Evaluated<Vec<Value>> {
        let expressions = expressions.into_iter();
        let mut values = Vec::with_capacity(expressions.size_hint().0);
        for expression in expressions {
            values.push(self.evaluate(host, expression)?);
        }
        Ok(values)
    }

    fn compute(&mut self, host: &mut dyn Host, expression: &Expression) -> Evaluated {
        match expression {
            Expression::Null => Ok(Value::Null),
            Expression::Bool(value) => Ok((*value).into()),
            Expression::Int(value) => Ok((*value).into()),
            Expression::String(text) => Ok(Value::String(text.clone())),
            Expression::Array(items) => Ok(self.evaluate_all(host, items)?.into()),
            Expression::Object(members) => {
                self.object(host, members.0.iter().map(|(key, value)| (key, value)))
            }
            Expression::Call(name, args) => self.call(host, name, args),
            Expression::Access(parts) => {
                let base = self.evaluate(host, &parts.0)?;
                let key = self.evaluate(host, &parts.1)?;
                functions::access(self.budget, &base, &key, self.settings.quotes_values)
            }
            Expression::Loop(repeated) => self.repeat(host, "", repeated),
            Expression::Located(located) => self.located(host, located.0, &located.1),
            Expression::Json(text) => {
                self.budget.spend(text.bytes())?;
                let json = parse_json(&text.written());
                Ok((&json.map_err(|error| Error::in_function("json", error))?).into())
            }
        }
    }

    fn compute_with_guesses(&mut self, host: &mut dyn Host, expression: &Expression) -> Evaluated {
        let (result, causes) = self.traced(|evaluator| evaluator.compute(host, expression));
        if result.is_ok() || !causes.is_guessed {
            return result;
        }
        self.settings.uses_guesses = false;
        let result = self.compute(host, expression);
        self.settings.uses_guesses = true;
        match result {
            // The guess came in through a parameter.
            Err(error) if error.kind != ErrorKind::Exhausted => Ok(self.opaque()),
            result => result,
        }
    }

    fn located(&mut self, host: &mut dyn Host, source: SourceRef, inner: &Expression) -> Evaluated {
        let outer = self.source.replace(source);
        let (mut result, _) = self.traced(|evaluator| evaluator.compute(host, inner));
        self.source = outer;
        match &mut result {
            Err(error) => _ = error.source.get_or_insert(source),
            Ok(value) if self.settings.is_observed => {
                self.observed.push((source, value.clone()));
            }
            Ok(_) => {}
        }
        result
    }

    fn object<'e>(
        &mut self,
        host: &mut dyn Host,
        entries: impl ExactSizeIterator<Item = (&'e Expression, &'e Expression)>,
    ) -> Evaluated {
        let mut members = Members::with_capacity_and_hasher(entries.len(), Default::default());
        // Keys and values by turns.
        let mut with_unknown_keys = Vec::new();
        for (key, value) in entries {
            let key = self.evaluate(host, key)?;
            let value = self.evaluate_member(host, key.as_str().unwrap_or_default(), value)?;
            if key.kind().is_some_and(|kind| kind != Kind::String) {
                return Err(Error::new("The name of a property must be a string."));
            }
            let Value::String(name) = key else {
                with_unknown_keys.extend([key, value]);
                continue;
            };
            if members.insert(name, value).is_some() {
                return Err(Error::new(
                    "Two properties of one object have the same name.",
                ));
            }
        }
        if with_unknown_keys.is_empty() {
            return Ok(members.into());
        }
        let known = members.iter();
        let known = known.flat_map(|(key, value)| [Value::String(key.clone()), value.clone()]);
        let entries: Vec<Value> = known.chain(with_unknown_keys).collect();
        let facts = Facts {
            min_length: 1,
            ..Facts::NONE
        };
        let object = self.unknown_call("createObject", &entries)?;
        Ok(object.with(facts).with_members(members).into())
    }

    /// An unknown that equals no other.
    pub(super) fn opaque(&self) -> Value {
        // Each step spends something.
        Unknown::call("unknown", &[])
            .distinguished_by(self.budget.spent())
            .into()
    }

    /// Pays for the hash of the arguments.
    pub(super) fn unknown_call(&self, name: &str, args: &[Value]) -> Evaluated<Unknown> {
        for arg in args.iter().filter(|arg| arg.as_unknown().is_none()) {
            self.budget.spend(arg.size())?;
        }
        Ok(Unknown::call(name, args))
    }

    fn call(&mut self, host: &mut dyn Host, name: &str, args: &[Expression]) -> Evaluated {
        // Half of all calls are these.
        match (name, args) {
            ("parameters", [Expression::String(name)]) => return self.parameter(host, name),
            ("variables", [Expression::String(name)]) => return self.variable(host, name),
            _ => {}
        }
        let lower_name = name.to_ascii_lowercase_smolstr();
        if let Some(result) = self.call_lazily(host, &lower_name, args) {
            return result;
        }
        if let Some(result) = self.call_with_lambdas(host, name, args) {
            return result;
        }
        if let ("createobject", (entries, [])) = (lower_name.as_str(), args.as_chunks()) {
            return self.object(host, entries.iter().map(|[key, value]| (key, value)));
        }
        let args = self.evaluate_all(host, args)?;
        match (lower_name.as_str(), args.as_slice()) {
            ("parameters", [Value::String(name)]) => self.parameter(host, name),
            ("variables", [Value::String(name)]) => self.variable(host, name),
            ("parameters" | "variables", [key])
                if key.kind().is_none_or(|it| it == Kind::String) =>
            {
                Ok(self.opaque())
            }
            ("parameters" | "variables", _) => {
                Err(Error::new(format!("`{name}` takes one name, as a string.")))
            }
            ("lambdavariables", [Value::String(name)]) => find(&self.locals.lambda_variables, name)
                .ok_or_else(|| Error::new("No lambda has this variable.")),
            ("createarray", _) => Ok(args.into()),
            ("copyindex", _) => self.copy_index(&args),
            ("fail", [message]) if self.settings.quotes_values => Err(Error::new(format!(
                "It reaches a call of `fail`: {}",
                message.quoted()
            ))),
            ("fail", _) => Err(Error::new("It reaches a call of `fail`.")),
            _ if let Some(function) = self.user_function(name) => {
                self.call_user_function(host, function, args)
            }
            _ => match self.call_builtin(name, &lower_name, &args) {
                Some(result) => result,
                None => host.call(self, name, &args),
            },
        }
    }

    /// `None` unless the arguments alone decide the result.
    pub(super) fn call_builtin(
        &self,
        name: &str,
        lower_name: &str,
        args: &[Value],
    ) -> Option<Evaluated> {
        if lower_name == "tryget"
            && let Some(result) = functions::try_get(self.budget, args, self.settings.quotes_values)
        {
            return Some(result);
        }
        if let Some(value) = functions::shortcut(lower_name, args) {
            let is_comparison = lower_name == "equals";
            let work = args.iter().map(Value::size).min().filter(|_| is_comparison);
            return Some(self.budget.spend(work.unwrap_or(0)).map(|()| value));
        }
        let function = arm_function(lower_name)?;
        let application = Application {
            name,
            lower_name,
            args,
            function,
            evaluate: function.evaluate?,
            budget: self.budget,
        };
        Some(match application.result() {
            Err(error) if error.kind == ErrorKind::Unsupported && self.settings.is_lenient => {
                Ok(application.unknown().into())
            }
            result => result,
        })
    }

    fn look_up(&mut self, host: &mut dyn Host, section: Section, name: &str) -> Evaluated {
        let noun = match section {
            Section::Parameters => "parameter",
            Section::Variables => "variable",
        };
        let missing = || Error::new(format!("There is no {noun} `{name}`."));
        if let (Section::Parameters, Some(arguments)) = (section, &self.locals.arguments) {
            return find(arguments, name).ok_or_else(missing);
        }
        let position = self.slots(section).position(name).ok_or_else(missing)?;
        let definition = match self.slots(section).states[position].clone() {
            State::Waiting(definition) => definition,
            State::Running => {
                return Err(Error::new(format!(
                    "The {noun} `{name}` depends on itself."
                )));
            }
            State::Failed(error) => return Err(error),
            State::Done(value, causes) => {
                self.causes |= causes;
                return Ok(value);
            }
        };

        self.slots(section).states[position] = State::Running;
        let locals = std::mem::take(&mut self.locals);
        let (result, causes) = self.traced(|evaluator| match section {
            Section::Parameters => evaluator.default_value(host, name, definition),
            Section::Variables => evaluator.evaluate_member(host, name, definition),
        });
        self.locals = locals;
        self.slots(section).states[position] = match &result {
            Ok(value) => State::Done(value.clone(), causes),
            Err(error) => State::Failed(error.clone()),
        };
        result
    }

    fn slots(&mut self, section: Section) -> &mut Slots<'a> {
        match section {
            Section::Parameters => &mut self.parameters,
            Section::Variables => &mut self.variables,
        }
    }

    fn default_value(
        &mut self,
        host: &mut dyn Host,
        name: &str,
        definition: &'a Expression,
    ) -> Evaluated {
        let schema = Schema::new(self.template, definition);
        match schema.own("defaultValue") {
            Some(default) => {
                let value = self.evaluate_member(host, "defaultValue", default)?;
                if !self.settings.conceals_defaults {
                    return Ok(value);
                }
                let spelling = || Unknown::call("parameters", &[name.into()]);
                self.conceal(&value, schema, &spelling)
            }
            None if schema.is_nullable() => Ok(Value::Null),
            None => Err(Error::new(format!("The parameter `{name}` needs a value."))),
        }
    }

    fn user_function(&self, name: &str) -> Option<&'a Function> {
        let (namespace, name) = name.split_once('.')?;
        self.template.functions.iter().find(|function| {
            function.name.eq_ignore_ascii_case(name)
                && function.namespace.eq_ignore_ascii_case(namespace)
        })
    }

    fn call_user_function(
        &mut self,
        host: &mut dyn Host,
        function: &'a Function,
        args: Vec<Value>,
    ) -> Evaluated {
        self.budget.spend(self.template.functions.len())?;
        let name = &function.name;
        if args.len() != function.parameters.len() {
            let (wanted, given) = (function.parameters.len(), args.len());
            let message = format!("`{name}` takes {wanted} arguments, but it is given {given}.");
            return Err(Error::new(message));
        }
        let mut arguments = Vec::new();
        for (schema, value) in function.parameters.iter().zip(args) {
            let parameter = schema
                .field("name")
                .and_then(Expression::as_str)
                .unwrap_or_default();
            let subject = format_args!("The argument `{parameter}` of `{name}`");
            self.validate(host, &value, Schema::of(self.template, schema), subject)?;
            arguments.push((parameter.into(), value));
        }
        let inner = Locals {
            arguments: Some(arguments),
            ..Locals::default()
        };
        let outer = std::mem::replace(&mut self.locals, inner);
        let result = self.evaluate(
            host,
            function.output.field("value").unwrap_or(&Expression::Null),
        );
        self.locals = outer;
        let value = result?;
        let schema = Schema::of(self.template, &function.output);
        self.validate(host, &value, schema, format_args!("The result of `{name}`"))?;
        Ok(value)
    }
}

/// The innermost value of this name.
pub(super) fn find(values: &[(Name, Value)], name: &str) -> Option<Value> {
    let mut values = values.iter().rev();
    let (_, value) = values.find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    Some(value.clone())
}
