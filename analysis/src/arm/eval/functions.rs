//! Applies the pure functions, and accesses, to values that may be partly unknown.

use serde_json::Value as Json;

use super::handles::Handles;
use super::{Alphabet, Budget, Error, Evaluated, Facts, Kind, Unknown, Value, text};
use crate::builtins::{self, Evaluate, Spec};
use crate::limits;

/// How many names of properties a message lists.
const MAX_LISTED: usize = 8;
/// Among more items than this, no attempt is made to show that partly unknown ones all differ.
const MAX_COMPARED: usize = 100;

/// One call of a function in `builtins`.
pub(super) struct Application<'a> {
    /// As the template spells it.
    pub(super) name: &'a str,
    pub(super) lower_name: &'a str,
    pub(super) args: &'a [Value],
    pub(super) function: &'static builtins::Function,
    pub(super) evaluate: Evaluate,
    pub(super) budget: &'a Budget<'a>,
}

/// The commonest calls, and those that would cost the size of a container when they need only look at it.
pub(super) fn shortcut(lower_name: &str, args: &[Value]) -> Option<Value> {
    match (lower_name, args) {
        ("not", [Value::Bool(value)]) => Some((!value).into()),
        ("equals", [left, right]) => are_equal(left, right).map(Value::Bool),
        (
            "length" | "empty",
            [value @ (Value::Array(_) | Value::Object(_) | Value::Unknown(_))],
        ) => {
            let facts = value.facts();
            if !matches!(facts.kind?, Kind::String | Kind::Array | Kind::Object) {
                return None;
            }
            if lower_name == "length" {
                return Some(Value::Int(facts.exact_length()? as i64));
            }
            let is_settled = facts.min_length > 0 || facts.max_length == 0;
            is_settled.then_some((facts.max_length == 0).into())
        }
        ("contains", [object @ Value::Object(_), Value::String(name)]) => {
            Some(object.member(name).is_some().into())
        }
        _ => None,
    }
}

impl Application<'_> {
    pub(super) fn result(&self) -> Evaluated {
        if let Some(levels) = self.levels_seen() {
            return self.run_on_handles(levels);
        }
        for arg in self.args {
            self.budget.spend(arg.size())?;
        }
        if self.args.iter().all(Value::is_known) {
            let args: Vec<Json> = self.args.iter().map(Value::to_json).collect();
            return Ok((&self.run(&args)?).into());
        }
        if self.lower_name == "union" && is_union_certain(self.args) {
            return self.run_on_handles(usize::MAX);
        }
        if let ("contains", [Value::Array(items), wanted]) = (self.lower_name, self.args)
            && let Some(is_found) = any_equals(items, wanted)
        {
            return Ok(is_found.into());
        }
        Ok(text::apply(self)?.unwrap_or_else(|| self.unknown().into()))
    }

    /// The call as an unknown, with what its function always gives.
    pub(super) fn unknown(&self) -> Unknown {
        Unknown::call(self.name, self.args).with(self.result_facts())
    }

    pub(super) fn run(&self, args: &[Json]) -> Evaluated<Json> {
        let result = (self.evaluate)(args).map_err(|it| Error::in_function(self.name, it))?;
        let size = builtins::check_size(&result).map_err(|it| Error::in_function(self.name, it))?;
        self.budget.spend(size)?;
        Ok(result)
    }

    /// For a function that only rearranges containers, how many of their levels it looks into, if those are known.
    fn levels_seen(&self) -> Option<usize> {
        let is_container = |value: &Value| matches!(value, Value::Array(_) | Value::Object(_));
        let first = self.args.first().filter(|first| is_container(first))?;
        if self.args.iter().any(|arg| arg.as_unknown().is_some()) {
            return None;
        }
        match self.lower_name {
            "concat" if self.args.iter().all(|arg| arg.as_array().is_some()) => Some(1),
            "array" | "first" | "last" | "take" | "skip" | "items" | "objectkeys" => Some(1),
            "indexfromend" | "tryindexfromend" if self.args.len() == 2 => Some(1),
            "flatten" | "shallowmerge" if first.as_array()?.iter().all(is_container) => Some(2),
            _ => None,
        }
    }

    fn run_on_handles(&self, levels: usize) -> Evaluated {
        let mut handles = Handles::default();
        let mut args = Vec::new();
        for arg in self.args {
            let encoded = handles.encode(arg, levels);
            self.budget.spend(builtins::footprint(&encoded) / 4)?;
            args.push(encoded);
        }
        Ok(handles.decode(&self.run(&args)?))
    }

    fn result_facts(&self) -> Facts {
        const UNIQUE_STRING: Alphabet = Alphabet::LOWER_CASE.union(Alphabet::of("234567"));
        match self.lower_name {
            "uniquestring" => Facts::string(13, 13, UNIQUE_STRING),
            "guid" => Facts::GUID,
            "not" | "equals" | "less" | "lessorequals" | "greater" | "greaterorequals" => {
                Facts::of(Kind::Bool)
            }
            "add" | "sub" | "mul" | "div" | "mod" => Facts::of(Kind::Int),
            "concat" | "union" | "intersection" | "take" | "skip" => {
                let first = self.args.first().and_then(Value::kind);
                let kind =
                    first.filter(|it| matches!(it, Kind::String | Kind::Array | Kind::Object));
                kind.map_or(Facts::NONE, Facts::of)
            }
            _ => {
                let overloads = self.function.overloads.iter();
                let results = overloads.map(|overload| spec_facts(overload.returns));
                results.reduce(Facts::either).unwrap_or(Facts::NONE)
            }
        }
    }
}

fn spec_facts(spec: Spec) -> Facts {
    match spec {
        Spec::Bool => Facts::of(Kind::Bool),
        Spec::Int | Spec::NonNegativeInt => Facts::of(Kind::Int),
        Spec::String | Spec::StringOfLength(..) => Facts::of(Kind::String),
        Spec::Array | Spec::ArrayOf(_) => Facts::of(Kind::Array),
        Spec::Object | Spec::Shape { .. } => Facts::of(Kind::Object),
        _ => Facts::NONE,
    }
}

/// What `equals` gives in a deployment. `None` if that depends on an unknown.
pub fn are_equal(left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => Some(left == right),
        (Value::Int(left), Value::Int(right)) => Some(left == right),
        (Value::Bool(left), Value::Bool(right)) => Some(left == right),
        (Value::Null, other) | (other, Value::Null) => Some(other.kind()? == Kind::Null),
        _ if left.is_known() && right.is_known() => {
            let equals = builtins::arm_function("equals")?.evaluate?;
            equals(&[left.to_json(), right.to_json()]).ok()?.as_bool()
        }
        // Whether two secrets are equal is a secret too.
        _ if !left.has_secret() && left.identity() == right.identity() => Some(true),
        _ => are_different(left, right).then_some(false),
    }
}

/// Whether two values, of which at least one is partly unknown, cannot be equal.
fn are_different(left: &Value, right: &Value) -> bool {
    let (left_facts, right_facts) = (left.facts(), right.facts());
    let (Some(left_kind), Some(right_kind)) = (left_facts.kind, right_facts.kind) else {
        return false;
    };
    if left_kind != right_kind {
        let is_number = |kind| matches!(kind, Kind::Int | Kind::Number);
        return !(is_number(left_kind) && is_number(right_kind));
    }
    let common = left_facts.both(right_facts);
    if common.min_length > common.max_length {
        return true;
    }
    let differ = |left: &Value, right: &Value| are_equal(left, right) == Some(false);
    match (left, right) {
        (Value::Array(left), Value::Array(right)) => {
            left.iter().zip(right.iter()).any(|(a, b)| differ(a, b))
        }
        (Value::Object(left), Value::Object(right)) => left
            .iter()
            .any(|(key, a)| right.get(key).is_some_and(|b| differ(a, b))),
        _ => left_kind == Kind::String && text::are_different(left, right),
    }
}

pub(super) fn any_equals(items: &[Value], wanted: &Value) -> Option<bool> {
    let mut answer = Some(false);
    for item in items {
        match are_equal(item, wanted) {
            Some(true) => return Some(true),
            Some(false) => {}
            None => answer = None,
        }
    }
    answer
}

/// Whether `union` gives the same shape whatever the unknowns in its arguments turn out to be.
fn is_union_certain(args: &[Value]) -> bool {
    if let Some(arrays) = args.iter().map(Value::as_array).collect::<Option<Vec<_>>>() {
        let items = arrays.concat();
        let is_settled = |position: usize| {
            let mut earlier = items[..position].iter();
            earlier.all(|other| are_equal(other, &items[position]).is_some())
        };
        return items.len() <= MAX_COMPARED && (0..items.len()).all(is_settled);
    }
    if args.len() > MAX_COMPARED || !args.iter().all(|arg| arg.as_object().is_some()) {
        return false;
    }
    (0..args.len()).all(|position| {
        let mut earlier = args[..position].iter();
        earlier.all(|old| is_merge_certain(old, &args[position]))
    })
}

/// `union` merges objects deeply, and treats null in its own way, so an unknown that meets a value may do anything.
fn is_merge_certain(old: &Value, new: &Value) -> bool {
    let is_container = |value: &Value| matches!(value.kind(), Some(Kind::Array | Kind::Object));
    match (old, new) {
        (Value::Object(_), Value::Object(members)) => members.iter().all(|(key, new)| {
            let old = old.member(key);
            old.is_none_or(|old| is_merge_certain(old, new))
        }),
        (_, Value::Unknown(_)) | (Value::Unknown(_), _) => {
            new.kind().is_some() && !is_container(new) && !is_container(old)
        }
        _ => true,
    }
}

/// `base[key]`, or `None` if there is certainly nothing there.
fn look_up(base: &Value, key: &Value) -> Option<Value> {
    if let Some(member) = key.as_str().and_then(|name| base.member(name)) {
        return Some(member.clone());
    }
    if let Some(content) = base.revealed().filter(|_| key.is_known()) {
        return Some(Unknown::access(base, key).concealing(&look_up(content, key)?));
    }
    match (base, key) {
        (Value::Array(items), Value::Int(index)) => {
            items.get(usize::try_from(*index).ok()?).cloned()
        }
        (Value::Unknown(_), _) | (Value::Array(_) | Value::Object(_), Value::Unknown(_)) => {
            Some(Unknown::access(base, key).into())
        }
        _ => None,
    }
}

/// Pays for the search of an object, or for the hash of an expression.
fn pay_for_access(budget: &Budget<'_>, base: &Value, key: &Value) -> Evaluated<()> {
    match (base, key) {
        (Value::Object(members), Value::String(name)) if !members.contains_key(name) => {
            budget.spend(members.len())
        }
        (Value::Array(_) | Value::Object(_), Value::Unknown(_)) => budget.spend(base.size()),
        _ => budget.spend(base.revealed().map_or(0, Value::size)),
    }
}

/// `base[key]`. With `may_quote`, an error names the key and what the object has instead.
pub(super) fn access(budget: &Budget<'_>, base: &Value, key: &Value, may_quote: bool) -> Evaluated {
    pay_for_access(budget, base, key)?;
    if let Some(found) = look_up(base, key) {
        return Ok(found);
    }
    let message = match (base, key) {
        (Value::Unknown(_), _) if may_quote => format!("The secret has no {}.", key.quoted()),
        (Value::Object(members), Value::String(_)) if may_quote => {
            let names = members.keys().take(MAX_LISTED);
            let mut names: Vec<String> = names.map(|it| Value::from(&**it).quoted()).collect();
            if members.len() > MAX_LISTED {
                names.push(format!("and {} more", members.len() - MAX_LISTED));
            }
            let present = if names.is_empty() {
                "It is empty".to_owned()
            } else {
                format!("It has {}", names.join(", "))
            };
            format!("The object has no property {}. {present}.", key.quoted())
        }
        (Value::Array(items), Value::Int(index)) if may_quote => format!(
            "The index {index} is outside the array, whose length is {}.",
            items.len()
        ),
        (_, Value::String(_)) if may_quote => format!(
            "The property {} is read from {}.",
            key.quoted(),
            base.kind().map_or("a value that has none", Kind::described)
        ),
        _ => {
            let error = builtins::access(&base.to_json(), &key.to_json()).err();
            error.map_or_else(|| "There is no such item.".to_owned(), |it| it.message)
        }
    };
    Err(Error::new(message))
}

/// `tryGet`, where the first step is a usual one. Only that step may find nothing.
pub(super) fn try_get(budget: &Budget<'_>, args: &[Value], may_quote: bool) -> Option<Evaluated> {
    let [base, key, rest @ ..] = args else {
        return None;
    };
    match (base.revealed().unwrap_or(base), key) {
        (Value::Null | Value::Object(_), Value::String(_)) => {}
        (Value::Null | Value::Array(_), Value::Int(_)) => {}
        (_, Value::String(name)) if base.member(name).is_some() => {}
        _ => return None,
    }
    let follow = || {
        pay_for_access(budget, base, key)?;
        let mut value = look_up(base, key).unwrap_or_default();
        if value.is_null() {
            return Ok(value);
        }
        if value.kind().is_none() && !rest.is_empty() {
            budget.spend(base.size().min(limits::VALUE_SIZE))?;
            return Ok(Unknown::call("tryGet", args).into());
        }
        for key in rest {
            // `[^index]` is written as an object here.
            let key = match (key.member("value"), value.as_array()) {
                (Some(Value::Int(index)), Some(items)) => {
                    &Value::Int((items.len() as i64).saturating_sub(*index))
                }
                (Some(_), _) if !value.is_known() || !key.is_known() => {
                    budget.spend(base.size().min(limits::VALUE_SIZE))?;
                    return Ok(Unknown::call("tryGet", args).into());
                }
                _ => key,
            };
            value = access(budget, &value, key, may_quote)?;
        }
        Ok(value)
    };
    Some(follow())
}
