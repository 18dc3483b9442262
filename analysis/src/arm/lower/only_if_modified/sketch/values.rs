//! The sketch of each expression of a template.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::super::stand_ins::read_call;
use super::{MAX_SIZE, Sketch, joined};
use crate::arm::{Expression, Object, Template};
use crate::builtins::arm_function;
use crate::catalog::{Catalog, CatalogType};
use crate::hir::Name;

/// Beyond this, a value is taken for a secret.
const MAX_DEPTH: usize = 200;

/// They tell at most one bit of a secret, and conditions are made of them.
const TESTS: [&str; 6] = ["and", "contains", "empty", "equals", "not", "or"];
/// Their result is made of their arguments' items or properties, under the same names.
const MERGING: [&str; 6] = [
    "array",
    "concat",
    "flatten",
    "intersection",
    "shallowmerge",
    "union",
];

/// The values of one template, for one set of arguments.
pub(crate) struct Values<'a> {
    pub(crate) catalog: &'static Catalog,
    pub(crate) template: &'a Template,
    /// An object with a member for each parameter, which is `{ value }` or `{ reference }`.
    pub(super) arguments: Sketch,
    /// By function and name.
    known: FxHashMap<(&'static str, String), Sketch>,
    pub(crate) lambda_variables: Vec<(Name, Sketch)>,
    pub(super) sensitive: FxHashMap<CatalogType, bool>,
    depth: usize,
}

impl<'a> Values<'a> {
    pub(crate) fn new(
        catalog: &'static Catalog,
        template: &'a Template,
        arguments: Sketch,
    ) -> Values<'a> {
        Values {
            catalog,
            template,
            arguments,
            known: FxHashMap::default(),
            lambda_variables: Vec::new(),
            sensitive: FxHashMap::default(),
            depth: 0,
        }
    }

    pub(crate) fn of(&mut self, expression: &Expression) -> Sketch {
        if self.depth > MAX_DEPTH {
            return Sketch::secret();
        }
        self.depth += 1;
        let sketch = match expression {
            Expression::Null => Sketch::of_scalar(Value::Null),
            Expression::Bool(value) => Sketch::of_scalar((*value).into()),
            Expression::Int(value) => Sketch::of_scalar((*value).into()),
            Expression::String(text) => Sketch::of_scalar(text.as_str().into()),
            Expression::Array(items) => self.of_array(items),
            Expression::Object(members) => self.of_object(members),
            Expression::Access(parts) => self.of(&parts.0).picked(&self.of(&parts.1)),
            Expression::Loop(_) if self.is_empty_loop(expression) => self.of_array(&[]),
            Expression::Loop(repeated) => self.of(&repeated.input).list(),
            Expression::Call(name, args) => match read_call(expression) {
                Some((function, _)) => self.of_read(function, args),
                None => self.of_call(&name.to_ascii_lowercase(), args),
            },
            Expression::Json(_) | Expression::Located(_) => Sketch::unknown(),
        };
        self.depth -= 1;
        sketch
    }

    fn is_empty_loop(&mut self, expression: &Expression) -> bool {
        matches!(expression, Expression::Loop(it) if self.of(&it.count).constant == Some(0.into()))
    }

    fn of_array(&mut self, items: &[Expression]) -> Sketch {
        let items: Vec<Sketch> = items.iter().map(|it| self.of(it)).collect();
        let constant = items.iter().map(|it| it.constant.clone()).collect();
        Sketch {
            constant,
            ..joined(items).list()
        }
    }

    pub(crate) fn of_object(&mut self, members: &Object) -> Sketch {
        let mut sketch = Sketch::default();
        let mut constant = Some(serde_json::Map::new());
        for (key, value) in &members.0 {
            let (key, value) = (self.of(key), self.of(value));
            let name = key.constant.as_ref().and_then(Value::as_str);
            match (&mut constant, name, &value.constant) {
                (Some(all), Some(name), Some(value)) => _ = all.insert(name.into(), value.clone()),
                _ => constant = None,
            }
            sketch.is_secret |= key.holds_secret();
            sketch.add(name, value);
        }
        sketch.constant = constant.map(Value::Object);
        sketch
    }

    fn of_call(&mut self, function: &str, args: &[Expression]) -> Sketch {
        match (function, args) {
            ("parameters", [Expression::String(name)]) => {
                return self.memoised("parameters", name, |values| values.parameter(name));
            }
            ("variables", [Expression::String(name)]) => {
                let value = self.template.variables.field(name);
                return self.memoised("variables", name, |values| {
                    value.map_or(Sketch::unknown(), |it| values.of(it))
                });
            }
            // The name is computed, so it may be any of them.
            ("parameters" | "variables", _) => return Sketch::secret(),
            ("lambdavariables", [Expression::String(name)]) => {
                let mut bound = self.lambda_variables.iter().rev();
                let found = bound.find(|(key, _)| key == name);
                return found.map_or(Sketch::unknown(), |(_, it)| it.clone());
            }
            ("if", [condition, then, otherwise]) => {
                return match self.of(condition).constant {
                    Some(Value::Bool(true)) => self.of(then),
                    Some(Value::Bool(false)) => self.of(otherwise),
                    _ => self.of(then).joined(self.of(otherwise)),
                };
            }
            ("map", [list, Expression::Call(_, lambda)]) if let [name, .., body] = &lambda[..] => {
                let list = self.of(list);
                if list.is_empty_list() {
                    return list;
                }
                return self.with_item(name, &list, |values| values.of(body)).list();
            }
            _ => {}
        }
        let mut args: Vec<Sketch> = args.iter().map(|it| self.of(it)).collect();
        let constant = folded(function, &args);
        let sketch = match (function, &args[..]) {
            ("tryget", [base, keys @ ..]) => {
                return keys.iter().fold(base.clone(), |it, key| it.picked(key));
            }
            ("coalesce", _) => {
                args.retain(|it| it.constant != Some(Value::Null));
                match args.first() {
                    Some(first) if first.constant.is_some() => return first.clone(),
                    Some(_) => joined(args),
                    None => return Sketch::of_scalar(Value::Null),
                }
            }
            ("first" | "last", [list]) if list.is_list => list.item(),
            ("filter" | "sort" | "skip" | "take", [list, ..]) if list.is_empty_list() => {
                return list.clone();
            }
            ("filter" | "sort" | "skip" | "take", [list, ..]) => list.clone(),
            ("shallowmerge", _) => joined(args).item(),
            ("array", _) => joined(args).list(),
            _ if MERGING.contains(&function) => joined(args),
            _ if TESTS.contains(&function) => Sketch::of_scalar(true.into()),
            _ => joined(args).blurred(),
        };
        Sketch { constant, ..sketch }
    }

    /// Runs `inside` with the lambda's variable `name` bound to an item of `list`.
    pub(crate) fn with_item<T>(
        &mut self,
        name: &Expression,
        list: &Sketch,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let name = name.as_str().unwrap_or_default();
        self.lambda_variables.push((name.into(), list.item()));
        let result = inside(self);
        self.lambda_variables.pop();
        result
    }

    pub(super) fn memoised(
        &mut self,
        function: &'static str,
        name: &str,
        compute: impl FnOnce(&mut Self) -> Sketch,
    ) -> Sketch {
        let key = (function, name.to_ascii_lowercase());
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        // What a cycle finds.
        self.known.insert(key.clone(), Sketch::unknown());
        let mut sketch = compute(self);
        if sketch.size() > MAX_SIZE {
            sketch = sketch.blurred();
        }
        // Variables that repeat each other could double a constant at each step.
        sketch.constant = sketch.constant.filter(|it| node_count(it) <= MAX_SIZE);
        self.known.insert(key, sketch.clone());
        sketch
    }
}

/// The result of one of the functions that conditions and counts are made of, if it is certain.
fn folded(function: &str, args: &[Sketch]) -> Option<Value> {
    let is_among = |value: bool| args.iter().any(|it| it.constant == Some(value.into()));
    match function {
        "and" if is_among(false) => return Some(false.into()),
        "or" if is_among(true) => return Some(true.into()),
        // As in the key `[string('copy')]`.
        "string" => return args.first()?.constant.clone().filter(Value::is_string),
        "length" => {}
        _ if TESTS.contains(&function) => {}
        _ => return None,
    }
    let args: Option<Vec<Value>> = args.iter().map(|it| it.constant.clone()).collect();
    (arm_function(function)?.evaluate?)(&args?).ok()
}

fn node_count(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(node_count).sum(),
        Value::Object(members) => members.values().map(node_count).sum(),
        _ => 0,
    }
}
