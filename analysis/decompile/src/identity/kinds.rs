//! What can be told of a value before there is Bicep to check: its kind, and whether a secret may be in it.

use rustc_hash::FxHashSet;
use tricep_analysis::arm::Expression;
use tricep_analysis::arm::eval::Kind;
use tricep_analysis::builtins::{Spec, function, is_list_function};
use tricep_analysis::template::pointer_step;

use super::Depth;
use super::text::FUEL;
use crate::read::values::{FOR, INDEX, arguments_of, is_comment, name_in};
use crate::read::{Json, Template};

impl Template<'_> {
    pub(crate) fn kind(&self, value: &Expression) -> Option<Kind> {
        self.kind_within(value, &mut { FUEL })
    }

    /// The kind that a parameter's, an output's or a type's schema allows.
    pub(crate) fn schema_kind<'a>(&'a self, mut schema: &'a Json) -> Option<Kind> {
        for _ in 0..FUEL {
            let Some(pointer) = schema.text("$ref") else {
                break;
            };
            schema = self.pointed_to(pointer)?;
        }
        Some(match schema.text("type")?.to_ascii_lowercase().as_str() {
            "string" | "securestring" => Kind::String,
            "object" | "secureobject" => Kind::Object,
            "int" => Kind::Int,
            "bool" => Kind::Bool,
            "array" => Kind::Array,
            _ => return None,
        })
    }

    fn pointed_to(&self, pointer: &str) -> Option<&Json> {
        let mut steps = pointer.split('/').skip(1);
        steps.try_fold(self.json, |it, step| it.get(&pointer_step(step)))
    }

    /// Whether `schema` is secure in any part.
    fn holds_secret(&self, schema: &Json) -> bool {
        let (mut pending, mut seen) = (vec![schema], FxHashSet::default());
        while let Some(next) = pending.pop() {
            if next.is_secure() {
                return true;
            }
            let pointer = next.text("$ref").filter(|it| seen.insert(*it));
            pending.extend(pointer.and_then(|it| self.pointed_to(it)));
            pending.extend(next.children());
        }
        false
    }

    pub(crate) fn may_be_secret(&self, value: &Expression) -> bool {
        let mut pending = vec![value.clone()];
        let mut seen: Vec<String> = Vec::new();
        let (mut is_secret, mut has_all_variables) = (false, false);
        while let Some(value) = pending.pop() {
            value.walk(&mut |part| {
                if let Some(name) = name_in(part, "variables")
                    && !seen.iter().any(|it| it == name)
                {
                    seen.push(name.to_owned());
                    pending.extend(self.variable(name).cloned());
                }
                let parameter = name_in(part, "parameters").and_then(|name| self.parameter(name));
                // A name that is computed may be any.
                let computes = |function: &str| {
                    part.as_lookup().is_none() && arguments_of(part, function).is_some()
                };
                if computes("variables") && !std::mem::replace(&mut has_all_variables, true) {
                    pending.extend(self.variables.iter().filter_map(|it| it.value.clone()));
                }
                is_secret |= parameter.is_some_and(|it| self.holds_secret(it.json))
                    || computes("parameters")
                        && self.parameters.iter().any(|it| self.holds_secret(it.json))
                    || matches!(part, Expression::Call(name, _) if is_list_function(name));
            });
        }
        is_secret
    }

    fn kind_within(&self, value: &Expression, fuel: &mut usize) -> Option<Kind> {
        *fuel = fuel.checked_sub(1)?;
        match &*self.resolve_within(value, Depth::Variables, fuel) {
            Expression::Bool(_) => Some(Kind::Bool),
            Expression::Int(_) => Some(Kind::Int),
            Expression::String(_) => Some(Kind::String),
            Expression::Array(_) => Some(Kind::Array),
            Expression::Object(_) => Some(Kind::Object),
            Expression::Call(name, args) => self.kind_of_call(name, args, fuel),
            Expression::Access(parts) => self.kind_of_part(&parts.0, &parts.1, fuel),
            _ => None,
        }
    }

    fn kind_of_call(&self, name: &str, args: &[Expression], fuel: &mut usize) -> Option<Kind> {
        match (name, args) {
            (FOR, _) => Some(Kind::Array),
            (INDEX | "add" | "sub" | "mul" | "div" | "mod", _) => Some(Kind::Int),
            ("and" | "or" | "not" | "equals", _) => Some(Kind::Bool),
            ("less" | "lessOrEquals" | "greater" | "greaterOrEquals", _) => Some(Kind::Bool),
            ("parameters", [name]) => self.schema_kind(self.parameter(name.as_str()?)?.json),
            ("if", [_, branches @ ..]) => self.common_kind(branches.iter(), fuel),
            ("coalesce", [.., last]) | ("skip" | "take", [last, _]) => self.kind_within(last, fuel),
            ("union" | "intersection", _) => args.iter().find_map(|it| self.kind_within(it, fuel)),
            ("concat", _) => match args.iter().find_map(|it| self.kind_within(it, fuel))? {
                Kind::Array => Some(Kind::Array),
                Kind::Object => None,
                _ => Some(Kind::String),
            },
            ("first" | "last", [array]) => self.kind_of_part(array, &0.into(), fuel),
            _ => match self.functions.iter().find(|it| it.name == name) {
                Some(own) => self.schema_kind(own.json.get("output")?),
                None => {
                    let mut kinds = function(name)?
                        .overloads
                        .iter()
                        .map(|it| spec_kind(it.returns));
                    let first = kinds.next()?;
                    first.filter(|_| kinds.all(|other| other == first))
                }
            },
        }
    }

    fn kind_of_part(&self, base: &Expression, key: &Expression, fuel: &mut usize) -> Option<Kind> {
        let base = self.resolve_within(base, Depth::Variables, fuel);
        if let Some([_, _, item]) = arguments_of(&base, FOR) {
            return self.kind_within(item, fuel);
        }
        match &*base {
            Expression::Array(items) => {
                self.common_kind(items.iter().filter(|it| !is_comment(it)), fuel)
            }
            Expression::Object(members) => self.common_kind(members.named().map(|it| it.1), fuel),
            _ => spec_kind(
                specs_of(&base)
                    .into_iter()
                    .find_map(|it| part_spec(it, key))?,
            ),
        }
    }

    fn common_kind<'a>(
        &self,
        mut values: impl Iterator<Item = &'a Expression>,
        fuel: &mut usize,
    ) -> Option<Kind> {
        let first = self.kind_within(values.next()?, fuel);
        first.filter(|_| values.all(|it| self.kind_within(it, fuel) == first))
    }
}

impl Json {
    /// Whether this schema is that of a secure string or object.
    pub(crate) fn is_secure(&self) -> bool {
        let type_name = self.text("type").unwrap_or_default();
        type_name.to_ascii_lowercase().starts_with("secure")
    }
}

/// The type of a built-in function's result, or of a part of one. What `deployment()` has depends on the scope.
fn specs_of(value: &Expression) -> Vec<Spec> {
    match value {
        Expression::Call(name, _) => {
            let overloads = function(name).map_or(&[][..], |it| it.overloads);
            overloads.iter().map(|it| it.returns).collect()
        }
        Expression::Access(parts) => {
            let wholes = specs_of(&parts.0).into_iter();
            wholes.filter_map(|it| part_spec(it, &parts.1)).collect()
        }
        _ => Vec::new(),
    }
}

fn part_spec(whole: Spec, key: &Expression) -> Option<Spec> {
    match whole {
        Spec::ArrayOf(item) => Some(*item),
        Spec::Shape { fields, .. } => {
            let key = key.as_str()?;
            Some(
                fields
                    .iter()
                    .find(|it| it.name.eq_ignore_ascii_case(key))?
                    .spec,
            )
        }
        _ => None,
    }
}

fn spec_kind(spec: Spec) -> Option<Kind> {
    Some(match spec {
        Spec::Bool => Kind::Bool,
        Spec::Int | Spec::NonNegativeInt => Kind::Int,
        Spec::String | Spec::StringOfLength(..) | Spec::Literal(_) => Kind::String,
        Spec::Object | Spec::Shape { .. } => Kind::Object,
        Spec::Array | Spec::ArrayOf(_) => Kind::Array,
        _ => return None,
    })
}
