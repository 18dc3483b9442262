//! What can be told of a template's values without running it: where they may hold a secret, which
//! properties they may set, and which are constant.
//!
//! `crate::secrets` answers the first question for Bicep source. A registry module exists only as
//! JSON, so this works on the IR. A [`Sketch`] errs on one side: it may call a value set or secret
//! that is not, and never the reverse.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::stand_ins::{read_call, symbol_in, type_in, type_of};
use crate::arm::{DEPLOYMENT_TYPE, Expression, Object, Template};
use crate::builtins::arm_function;
use crate::catalog::{Catalog, CatalogType, PropertyFlags, Shape};
use crate::hir::Name;

/// Beyond these, a value is taken for a secret.
const MAX_DEPTH: usize = 200;
const MAX_TYPE_LEVELS: usize = 6;
/// Beyond this many nodes, a sketch loses its detail.
const MAX_SIZE: usize = 4096;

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

/// An array shares one sketch with its items.
#[derive(Clone, Debug, Default)]
pub(super) struct Sketch {
    pub(super) constant: Option<Value>,
    pub(super) is_list: bool,
    /// It may be a number, a Boolean or text that is not empty.
    has_scalar: bool,
    /// It may be anything.
    is_open: bool,
    pub(super) is_secret: bool,
    pub(super) members: Vec<(Name, Sketch)>,
    /// The members whose names are computed.
    pub(super) others: Option<Box<Sketch>>,
}

impl Sketch {
    pub(super) fn unknown() -> Sketch {
        Sketch {
            is_open: true,
            ..Sketch::default()
        }
    }

    pub(super) fn secret() -> Sketch {
        Sketch {
            is_secret: true,
            ..Sketch::unknown()
        }
    }

    fn of_scalar(value: Value) -> Sketch {
        Sketch {
            has_scalar: !value.is_null() && value != "",
            constant: Some(value),
            ..Sketch::default()
        }
    }

    fn parts(&self) -> impl Iterator<Item = &Sketch> {
        let named = self.members.iter().map(|(_, member)| member);
        named.chain(self.others.as_deref())
    }

    pub(super) fn holds_secret(&self) -> bool {
        self.is_secret || self.parts().any(Sketch::holds_secret)
    }

    pub(super) fn may_be_set(&self) -> bool {
        self.has_scalar || self.is_open || self.parts().any(Sketch::may_be_set)
    }

    fn size(&self) -> usize {
        1 + self.parts().map(Sketch::size).sum::<usize>()
    }

    /// A value that is computed from this one in an unknown way.
    fn blurred(&self) -> Sketch {
        Sketch {
            is_secret: self.holds_secret(),
            ..Sketch::unknown()
        }
    }

    /// Either this value or the other, or a mix of them.
    fn joined(mut self, other: Sketch) -> Sketch {
        self.constant = None;
        self.is_list |= other.is_list;
        self.has_scalar |= other.has_scalar;
        self.is_open |= other.is_open;
        self.is_secret |= other.is_secret;
        for (name, member) in other.members {
            self.add(Some(&name), member);
        }
        if let Some(others) = other.others {
            self.add(None, *others);
        }
        self
    }

    fn add(&mut self, name: Option<&str>, member: Sketch) {
        let Some(name) = name else {
            let others = self.others.take().unwrap_or_default();
            self.others = Some(Box::new(others.joined(member)));
            return;
        };
        let mut members = self.members.iter_mut();
        match members.find(|(key, _)| key.eq_ignore_ascii_case(name)) {
            Some((_, known)) => *known = std::mem::take(known).joined(member),
            None => self.members.push((name.into(), member)),
        }
    }

    /// The member `name`, or any member.
    pub(super) fn member(&self, name: Option<&str>) -> Sketch {
        let mut found = Sketch {
            is_open: self.is_open,
            is_secret: self.is_secret,
            ..Sketch::default()
        };
        for (key, member) in &self.members {
            if name.is_none_or(|name| key.eq_ignore_ascii_case(name)) {
                found = found.joined(member.clone());
            }
        }
        if let Some(others) = &self.others {
            found = found.joined((**others).clone());
        }
        if let (Some(whole), Some(name)) = (&self.constant, name) {
            let value = crate::template::field(whole, name);
            found.constant = Some(value.cloned().unwrap_or_default());
        }
        found
    }

    fn item(&self) -> Sketch {
        Sketch {
            constant: None,
            is_list: false,
            ..self.clone()
        }
    }

    fn list(self) -> Sketch {
        Sketch {
            constant: None,
            is_list: true,
            ..self
        }
    }

    fn picked(&self, key: &Sketch) -> Sketch {
        match &key.constant {
            Some(Value::String(name)) => self.member(Some(name)),
            _ if self.is_list => self.item(),
            _ => self.member(None).joined(self.item()),
        }
    }

    pub(super) fn is_empty_list(&self) -> bool {
        let items = self.constant.as_ref().and_then(Value::as_array);
        items.is_some_and(Vec::is_empty)
    }
}

/// The values of one template, for one set of arguments.
pub(super) struct Values<'a> {
    catalog: &'static Catalog,
    pub(super) template: &'a Template,
    /// An object with a member for each parameter, which is `{ value }` or `{ reference }`.
    arguments: Sketch,
    /// By function and name.
    known: FxHashMap<(&'static str, String), Sketch>,
    pub(super) lambda_variables: Vec<(Name, Sketch)>,
    sensitive: FxHashMap<CatalogType, bool>,
    depth: usize,
}

impl<'a> Values<'a> {
    pub(super) fn new(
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

    pub(super) fn of(&mut self, expression: &Expression) -> Sketch {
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

    pub(super) fn of_object(&mut self, members: &Object) -> Sketch {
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
    pub(super) fn with_item<T>(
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

    fn memoised(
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

    fn parameter(&mut self, name: &str) -> Sketch {
        let Some(schema @ Expression::Object(members)) = self.template.parameters.field(name)
        else {
            return Sketch::unknown();
        };
        let arguments = &self.arguments;
        let mut given = arguments.members.iter();
        let argument = match given.find(|(key, _)| key.eq_ignore_ascii_case(name)) {
            _ if arguments.is_open || arguments.others.is_some() => arguments.member(Some(name)),
            Some((_, argument)) => argument.clone(),
            None => Sketch::of_scalar(Value::Null),
        };
        let mut parts = argument.members.iter();
        if parts.any(|(key, _)| key.eq_ignore_ascii_case("reference")) {
            return Sketch::secret();
        }
        let mut value = argument.member(Some("value"));
        if let Some(default) = members.field("defaultValue") {
            match value.constant {
                Some(Value::Null) => value = self.of(default),
                Some(_) => {}
                None => value = value.joined(self.of(default)),
            }
        }
        self.secured(value, schema, 0)
    }

    /// Marks the parts of `value` that `schema` declares secure.
    fn secured(&self, mut value: Sketch, schema: &Expression, level: usize) -> Sketch {
        let Some(schema) = self.resolved(schema) else {
            return value;
        };
        let declared = schema.field("type").and_then(Expression::as_str);
        value.is_list |= declared.is_some_and(|it| it.eq_ignore_ascii_case("array"));
        if !value.may_be_set() || !self.reaches_secure(schema, &mut FxHashSet::default()) {
            return value;
        }
        if is_secure(schema) || level > 2 * MAX_TYPE_LEVELS || value.size() > MAX_SIZE {
            value.is_secret = true;
            return value;
        }
        for (step, inner) in subschemas(schema) {
            let name = match step {
                Step::Same => {
                    value = self.secured(value, inner, level + 1);
                    continue;
                }
                Step::Member(name) => name,
            };
            // A type that contains itself in several places would grow too fast level by level.
            let member = self.secured(value.member(name), inner, level + 2);
            if member.holds_secret() {
                value.add(name, member);
            }
        }
        value
    }

    fn reaches_secure<'s>(
        &'s self,
        schema: &'s Object,
        seen: &mut FxHashSet<*const Object>,
    ) -> bool {
        if !seen.insert(schema) {
            return false;
        }
        let inner = subschemas(schema).into_iter();
        let mut inner = inner.filter_map(|(_, it)| self.resolved(it));
        is_secure(schema) || inner.any(|it| self.reaches_secure(it, seen))
    }

    /// The schema, or the one that its `$ref` leads to.
    fn resolved<'s>(&'s self, mut schema: &'s Expression) -> Option<&'s Object> {
        for _ in 0..crate::limits::JSON_REFERENCE_DEPTH {
            let members = as_object(schema)?;
            let Some(pointer) = members.field("$ref").and_then(Expression::as_str) else {
                return Some(members);
            };
            let mut steps = pointer.split('/').skip(2);
            schema = self.template.definitions.field(steps.next()?)?;
            for step in steps {
                schema = match schema {
                    Expression::Array(items) => items.get(step.parse::<usize>().ok()?)?,
                    _ => as_object(schema)?.field(step)?,
                };
            }
        }
        None
    }

    /// A read may give back what its type calls sensitive, and any secret that was written.
    fn of_read(&mut self, function: &str, args: &[Expression]) -> Sketch {
        let function = function.to_ascii_lowercase();
        if !function.starts_with("reference") {
            return Sketch::secret();
        }
        let template = self.template;
        let (symbol, type_name) = (symbol_in(&args[0]), type_in(&args[0]));
        let version = args.get(1).and_then(Expression::as_str);
        let mut whole = self.of_type(type_name.as_deref(), version);
        for (position, resource) in template.resources.iter().enumerate() {
            let own_type = type_of(resource);
            let is_target =
                symbol == Some(&resource.symbol) || type_name.as_ref() == Some(&own_type);
            if is_target && !own_type.eq_ignore_ascii_case(DEPLOYMENT_TYPE) {
                let version = resource.identity.get("apiVersion");
                whole = whole.joined(self.memoised("reference", &position.to_string(), |values| {
                    let typed = values.of_type(Some(&own_type), version.and_then(|it| it.as_str()));
                    typed.joined(values.of_object(&resource.body))
                }));
            }
        }
        match (function.as_str(), args.len()) {
            ("references", 1) => whole.member(Some("properties")).list(),
            ("references", _) => whole.list(),
            (_, 1 | 2) => whole.member(Some("properties")),
            _ => whole,
        }
    }

    fn of_type(&mut self, type_name: Option<&str>, version: Option<&str>) -> Sketch {
        let known = type_name.zip(version);
        match known.and_then(|(name, version)| self.catalog.resource(name, version)) {
            Some(known) => Sketch::unknown().joined(self.sensitive_parts(known.body(), 0)),
            None => Sketch::unknown(),
        }
    }

    fn sensitive_parts(&mut self, ty: CatalogType, level: usize) -> Sketch {
        let memo = self.sensitive.entry(ty);
        if !*memo.or_insert_with(|| ty.reaches_sensitive()) {
            return Sketch::default();
        }
        if ty.is_sensitive() || level > MAX_TYPE_LEVELS {
            return Sketch::secret();
        }
        let mut inner = |ty| self.sensitive_parts(ty, level + 1);
        let mut sketch = match *ty.shape() {
            Shape::Array { item, .. } => inner(item).list(),
            Shape::Union(members) => joined(members.iter().map(|&it| inner(it))),
            Shape::Discriminated { variants, .. } => joined(variants.iter().map(|it| inner(it.1))),
            _ => Sketch::default(),
        };
        if let Shape::Object { additional, .. } = *ty.shape() {
            sketch.others = additional.map(|it| Box::new(inner(it)));
        }
        for property in ty.properties() {
            if !property.flags.contains(PropertyFlags::WRITE_ONLY) {
                sketch.add(Some(property.name), inner(property.ty));
            }
        }
        sketch
    }
}

fn joined(all: impl IntoIterator<Item = Sketch>) -> Sketch {
    all.into_iter().fold(Sketch::default(), Sketch::joined)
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

pub(super) fn as_object(expression: &Expression) -> Option<&Object> {
    match expression {
        Expression::Object(members) => Some(members),
        _ => None,
    }
}

fn is_secure(schema: &Object) -> bool {
    let declared = schema.field("type").and_then(Expression::as_str);
    declared.is_some_and(|it| it.to_ascii_lowercase().starts_with("secure"))
}

/// What a schema inside another describes.
enum Step<'a> {
    /// A variant, or an item.
    Same,
    /// The member with this name, or any.
    Member(Option<&'a str>),
}

fn subschemas(schema: &Object) -> Vec<(Step<'_>, &Expression)> {
    let section = |name: &str| schema.field(name).and_then(as_object);
    let mut all = Vec::new();
    for (name, property) in section("properties").into_iter().flat_map(Object::named) {
        all.push((Step::Member(Some(name)), property));
    }
    all.extend(
        schema
            .field("additionalProperties")
            .map(|it| (Step::Member(None), it)),
    );
    all.extend(schema.field("items").map(|it| (Step::Same, it)));
    if let Some(Expression::Array(items)) = schema.field("prefixItems") {
        all.extend(items.iter().map(|it| (Step::Same, it)));
    }
    let variants = section("discriminator").and_then(|it| as_object(it.field("mapping")?));
    for (_, variant) in variants.into_iter().flat_map(Object::named) {
        all.push((Step::Same, variant));
    }
    all
}
