//! Where a value comes from in a template's expressions, as `ExprRef::sources` finds it in Bicep.
//!
//! [`transfers`] is the one step from an expression to its operands. [`Tracer`] repeats it backwards, and
//! `forwarding` forwards.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Expression, Object, Template};
use crate::resolve::{LambdaSource, Part, Transfer, call_transfers, lambda_input};

/// How many expressions one value is followed through.
const MAX_STEPS: usize = 1024;

/// The part at a path of an expression's value.
pub(crate) type Source<'t> = (&'t Expression, Vec<Part>);

pub(crate) struct Tracer<'t> {
    /// By name in lower case.
    variables: FxHashMap<String, &'t Expression>,
    /// What each `lambdaVariables` stands for, in the calls that were entered.
    lambda_variables: FxHashMap<*const Expression, Transfer<&'t Expression>>,
    entered: FxHashSet<*const Expression>,
}

impl<'t> Tracer<'t> {
    pub(crate) fn new(template: &'t Template) -> Tracer<'t> {
        let variables = template.variables.named();
        Tracer {
            variables: variables
                .map(|(name, value)| (name.to_ascii_lowercase(), value))
                .collect(),
            lambda_variables: FxHashMap::default(),
            entered: FxHashSet::default(),
        }
    }

    /// Everything that the part at `path` of `value` may come from.
    pub(crate) fn sources(&mut self, value: &'t Expression, path: &[Part]) -> Vec<Source<'t>> {
        let mut pending = vec![(value, path.to_vec())];
        let mut seen = FxHashSet::default();
        let mut sources = Vec::new();
        while let Some((value, path)) = pending.pop().filter(|_| seen.len() < MAX_STEPS) {
            if !seen.insert((std::ptr::from_ref(value), path.clone())) {
                continue;
            }
            let count = pending.len();
            let operands = self.made_from(value).into_iter();
            pending.extend(operands.filter_map(|it| Some((it.operand, it.backward(&path)?))));
            if pending.len() == count {
                sources.push((value, path));
            }
        }
        sources
    }

    /// Every expression in `outermost`, ready to be asked for its sources.
    pub(crate) fn descendants(&mut self, outermost: &'t Expression) -> Vec<&'t Expression> {
        let mut all = vec![outermost];
        let mut next = 0;
        while let Some(&expression) = all.get(next) {
            next += 1;
            self.enter(expression);
            expression.for_each_child(&mut |child| all.push(child));
        }
        all
    }

    /// The value of the variable that `expression` reads.
    pub(crate) fn variable(&self, expression: &Expression) -> Option<&'t Expression> {
        let name = lookup(expression, "variables")?.to_ascii_lowercase();
        self.variables.get(&name).copied()
    }

    fn made_from(&mut self, value: &'t Expression) -> Vec<Transfer<&'t Expression>> {
        if let Some(variable) = self.variable(value) {
            return vec![Transfer::new(variable, &[], &[])];
        }
        if let Some(input) = self.lambda_variables.get(&std::ptr::from_ref(value)) {
            return vec![input.clone()];
        }
        self.enter(value);
        transfers(value)
    }

    /// Notes what the variables of the lambdas among the arguments of `call` stand for.
    fn enter(&mut self, call: &'t Expression) {
        let Expression::Call(function, args) = call else {
            return;
        };
        let mut lambdas = args.iter().filter_map(lambda).peekable();
        if lambdas.peek().is_none() || !self.entered.insert(call) {
            return;
        }
        for (names, body) in lambdas {
            for (position, name) in names.iter().enumerate() {
                let input = match lambda_input(function, position) {
                    Some(LambdaSource::Item) => Transfer::new(&args[0], &[Part::Any], &[]),
                    Some(LambdaSource::Accumulator) => Transfer::new(call, &[], &[]),
                    None => continue,
                };
                self.bind(body, name, &input);
            }
        }
    }

    fn bind(&mut self, part: &'t Expression, name: &Expression, input: &Transfer<&'t Expression>) {
        if lookup(part, "lambdaVariables").is_some_and(|it| Some(it) == name.as_str()) {
            self.lambda_variables.insert(part, input.clone());
        } else if lambda(part).is_none_or(|(names, _)| !names.contains(name)) {
            part.for_each_child(&mut |child| self.bind(child, name, input));
        }
    }
}

/// What `value` passes on from its operands. Empty if it computes something new, or names a variable or a parameter.
pub(super) fn transfers(value: &Expression) -> Vec<Transfer<&Expression>> {
    if let Some((base, keys)) = access(value) {
        let path: Vec<Part> = keys.iter().map(key_part).collect();
        return vec![Transfer::new(base, &path, &[])];
    }
    match value {
        Expression::Array(items) => items_of(items),
        Expression::Object(_) => members_of(value),
        Expression::Loop(repeated) => vec![Transfer::new(&repeated.input, &[], &[Part::Any])],
        Expression::Call(function, args) => match (&*function.to_ascii_lowercase(), &args[..]) {
            ("if", [_, branches @ ..]) | ("coalesce", branches) => {
                let whole = |branch| Transfer::new(branch, &[], &[]);
                branches.iter().map(whole).collect()
            }
            ("indexfromend" | "tryindexfromend", [array, _]) => {
                vec![Transfer::new(array, &[Part::Any], &[])]
            }
            ("createarray", items) => items_of(items),
            ("createobject", _) => members_of(value),
            _ => {
                let args: Vec<&Expression> = args.iter().collect();
                call_transfers(function, &args, |it| Some(lambda(it)?.1))
            }
        },
        _ => Vec::new(),
    }
}

fn items_of(items: &[Expression]) -> Vec<Transfer<&Expression>> {
    let placed = |(position, item)| Transfer::new(item, &[], &[Part::Position(position)]);
    (0..).zip(items).map(placed).collect()
}

fn members_of(object: &Expression) -> Vec<Transfer<&Expression>> {
    let placed = |(key, value)| Transfer::new(value, &[], &[key_part(key)]);
    members(object).into_iter().map(placed).collect()
}

/// The base and the keys of `base.key`, `base[key]` or `tryGet(base, ...)`.
pub(crate) fn access(value: &Expression) -> Option<(&Expression, &[Expression])> {
    match value {
        Expression::Access(parts) => Some((&parts.0, std::slice::from_ref(&parts.1))),
        Expression::Call(name, args) if name.eq_ignore_ascii_case("tryGet") => args.split_first(),
        _ => None,
    }
}

pub(super) fn key_part(key: &Expression) -> Part {
    match key {
        Expression::String(name) => Part::Property(name.clone()),
        Expression::Int(position) => Part::Position(*position),
        _ => Part::Any,
    }
}

/// The names of a lambda's parameters, and its body.
pub(super) fn lambda(value: &Expression) -> Option<(&[Expression], &Expression)> {
    match value {
        Expression::Call(name, args) if name.eq_ignore_ascii_case("lambda") => {
            args.split_last().map(|(body, names)| (names, body))
        }
        _ => None,
    }
}

/// The name in `parameters('name')`, if `function` is `parameters`.
pub(crate) fn lookup<'t>(expression: &'t Expression, function: &str) -> Option<&'t str> {
    let (called, name) = expression.as_lookup()?;
    called.eq_ignore_ascii_case(function).then_some(name)
}

/// The keys and values of an object, written as JSON or as a call.
pub(crate) fn members(object: &Expression) -> Vec<(&Expression, &Expression)> {
    match object {
        Expression::Object(Object(members)) => members.iter().map(|it| (&it.0, &it.1)).collect(),
        Expression::Call(name, arguments) if name.eq_ignore_ascii_case("createObject") => {
            let (pairs, _) = arguments.as_chunks();
            pairs.iter().map(|[key, value]| (key, value)).collect()
        }
        _ => Vec::new(),
    }
}

/// The member `name` of an object that is written as JSON.
pub(crate) fn member<'t>(object: &'t Expression, name: &str) -> Option<&'t Expression> {
    object.as_object()?.field(name)
}
