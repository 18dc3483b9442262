//! Comparison, logic, literals and access, as templates call them.

use std::cmp::Ordering;

use serde_json::Value;

use super::{
    EvalError, Evaluated, Object, array_at, bool_at, bounded, each, int_at, kind_of, letters,
    text_at, value_at, wrong_type,
};

/// `base[key]`, where the letter case of a property's name does not matter.
pub fn access<'a>(base: &'a Value, key: &Value) -> Result<&'a Value, EvalError> {
    match (base, key, key.as_i64()) {
        (Value::Object(object), Value::String(name), _) => {
            property(object, name).ok_or_else(|| EvalError::new("The object has no such property."))
        }
        (Value::Array(items), _, Some(index)) => {
            let item = usize::try_from(index).ok().and_then(|at| items.get(at));
            item.ok_or_else(|| {
                let length = items.len();
                EvalError::new(format!(
                    "The index is outside the array, whose length is {length}."
                ))
            })
        }
        _ => Err(EvalError::new(format!(
            "The value is {}, which {} cannot index.",
            kind_of(base),
            kind_of(key)
        ))),
    }
}

pub(crate) fn try_get(args: &[Value]) -> Evaluated {
    let key = value_at(args, 1)?;
    if !key.is_string() && !key.is_i64() {
        return Err(wrong_type(args, 1, "a string or an integer"));
    }
    follow(access(&args[0], key).ok(), &args[2..])
}

pub(crate) fn index_from_end(args: &[Value]) -> Evaluated {
    from_end(args).cloned()
}

pub(crate) fn try_index_from_end(args: &[Value]) -> Evaluated {
    value_at(args, 1)?;
    follow(from_end(args).ok(), &args[2..])
}

pub(crate) fn compare(args: &[Value]) -> Result<Ordering, EvalError> {
    match value_at(args, 0)? {
        Value::String(left) => Ok(letters::collate(left, text_at(args, 1)?)),
        _ => Ok(int_at(args, 0)?.cmp(&int_at(args, 1)?)),
    }
}

pub(crate) fn equals(args: &[Value]) -> Evaluated {
    let (left, right) = (value_at(args, 0)?, value_at(args, 1)?);
    // Resource Manager compares the types first, so 1 is not 1.0 here.
    let has_same_type = left.is_f64() == right.is_f64();
    Ok((has_same_type && same(left, right)).into())
}

pub(crate) fn not(args: &[Value]) -> Evaluated {
    Ok((!bool_at(args, 0)?).into())
}

pub(crate) fn and(args: &[Value]) -> Evaluated {
    Ok((!each(args, bool_at)?.contains(&false)).into())
}

pub(crate) fn or(args: &[Value]) -> Evaluated {
    Ok(each(args, bool_at)?.contains(&true).into())
}

pub(crate) fn choose(args: &[Value]) -> Evaluated {
    value_at(args, if bool_at(args, 0)? { 1 } else { 2 }).cloned()
}

pub(crate) fn coalesce(args: &[Value]) -> Evaluated {
    Ok(each(args, value_at)?
        .into_iter()
        .find(|value| !value.is_null())
        .cloned()
        .unwrap_or_default())
}

pub(crate) fn create_array(args: &[Value]) -> Evaluated {
    bounded(args)
}

pub(crate) fn create_object(args: &[Value]) -> Evaluated {
    let mut object = Object::new();
    for index in (0..args.len()).step_by(2) {
        let key = text_at(args, index)?.to_owned();
        object.insert(key, value_at(args, index + 1)?.clone());
    }
    bounded(object)
}

/// The property called `name`, or else the first that differs from it only in letter case.
pub(super) fn property<'a>(object: &'a Object, name: &str) -> Option<&'a Value> {
    if let Some(value) = object.get(name) {
        return Some(value);
    }
    let mut members = object.iter();
    let (_, value) = members.find(|(key, _)| letters::same_ignoring_case(key, name))?;
    Some(value)
}

/// Deep equality. Letter case matters, the order of keys does not, and 1.0 equals 1.
pub(super) fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) if left.is_f64() || right.is_f64() => {
            left.as_f64() == right.as_f64()
        }
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len()
                && left
                    .iter()
                    .zip(right)
                    .all(|(left, right)| same(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left
                    .iter()
                    .all(|(key, left)| right.get(key).is_some_and(|it| same(left, it)))
        }
        _ => left == right,
    }
}

fn from_end(args: &[Value]) -> Result<&Value, EvalError> {
    let index = (array_at(args, 0)?.len() as i64).saturating_sub(int_at(args, 1)?);
    access(&args[0], &index.into())
}

/// Only the first step of a safe access may find nothing; the steps after it are ordinary ones.
fn follow(found: Option<&Value>, keys: &[Value]) -> Evaluated {
    match found {
        None | Some(Value::Null) => Ok(Value::Null),
        Some(value) => keys.iter().try_fold(value, access).cloned(),
    }
}
