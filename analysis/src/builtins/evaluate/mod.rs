//! What the pure functions compute, exactly as Azure Resource Manager does.
//!
//! Each function takes its arguments as JSON values, and checks their number and types itself, because a
//! template can pass it anything. The helpers at the end of this file read one argument each.
//!
//! Azure runs on .NET, and its results show it: lengths count UTF-16 units, `true` becomes `True`, and
//! numbers and dates have .NET's formats. Those details are copied, since resource names are built from
//! them. A call fails here when it fails in Azure, and otherwise only with `EvalError::unsupported`.

pub(super) mod cidr;
pub(super) mod convert;
mod date_format;
pub(super) mod dates;
pub(super) mod encoding;
pub(super) mod floats;
pub(super) mod format;
pub(super) mod hashes;
pub(super) mod json;
pub(super) mod lambdas;
pub(super) mod letters;
mod number_format;
pub(super) mod numbers;
pub(super) mod operators;
pub(super) mod sequences;
pub(super) mod sets;
#[cfg(test)]
mod tests;
pub(super) mod text;
pub(super) mod uri;

use serde_json::{Map, Value};

pub(crate) use self::floats::float_text;
pub(crate) use self::json::parse_json;
pub(crate) use self::lambdas::apply_higher_order;
pub use self::operators::access;
use crate::limits::{ITEM_SIZE, VALUE_DEPTH, VALUE_SIZE};

/// Azure's limit on a string in a template, in UTF-16 units.
pub(super) const MAX_TEXT_LENGTH: usize = 131_072;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EvalError {
    /// A sentence. It never quotes an argument, which may be a secret.
    pub message: String,
    /// Azure might succeed here, and only Tricep gives up. So this is no reason to warn about a template.
    pub is_unsupported: bool,
}

type Evaluated = Result<Value, EvalError>;
type Object = Map<String, Value>;

impl EvalError {
    pub fn new(message: impl Into<String>) -> Self {
        EvalError {
            message: message.into(),
            is_unsupported: false,
        }
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        EvalError {
            message: message.into(),
            is_unsupported: true,
        }
    }
}

/// The size of a value, in bytes of text plus items, if it is within the limits on size and depth.
pub(crate) fn check_size(value: &Value) -> Result<usize, EvalError> {
    fn measure(value: &Value, depth: usize, size: &mut usize) -> Result<(), EvalError> {
        check_depth(depth)?;
        *size += ITEM_SIZE + value.as_str().map_or(0, str::len);
        match value {
            Value::Array(items) => items
                .iter()
                .try_for_each(|item| measure(item, depth + 1, size))?,
            Value::Object(object) => {
                for (key, item) in object {
                    *size += key.len();
                    measure(item, depth + 1, size)?;
                }
            }
            _ => {}
        }
        fits(*size)
    }
    let mut size = 0;
    measure(value, 0, &mut size).map(|()| size)
}

fn check_depth(depth: usize) -> Result<(), EvalError> {
    if depth > VALUE_DEPTH {
        return Err(EvalError::unsupported(format!(
            "The value is nested more than {VALUE_DEPTH} levels deep."
        )));
    }
    Ok(())
}

/// Roughly the bytes of memory that a value takes, once `check_size` has accepted it.
pub(crate) fn footprint(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(footprint).sum(),
            Value::Object(object) => object
                .iter()
                .map(|(key, it)| size_of::<Value>() + key.len() + footprint(it))
                .sum(),
            _ => 0,
        }
}

pub(super) fn fits(size: usize) -> Result<(), EvalError> {
    if size > VALUE_SIZE {
        let limit = VALUE_SIZE >> 20;
        return Err(EvalError::unsupported(format!(
            "The value is over the {limit} MiB that Tricep will compute."
        )));
    }
    Ok(())
}

/// For the text that `concat`, `format`, `replace`, `base64` and the hashes build, whose length Azure limits.
fn limited(text: String) -> Result<String, EvalError> {
    if text.len() > MAX_TEXT_LENGTH && letters::length(&text) > MAX_TEXT_LENGTH {
        return Err(EvalError::new(format!(
            "The text would be longer than the {MAX_TEXT_LENGTH} characters that Azure allows."
        )));
    }
    Ok(text)
}

/// For the result of a function that can return more than it was given.
fn bounded(value: impl Into<Value>) -> Evaluated {
    let value = value.into();
    check_size(&value).map(|_| value)
}

fn value_at(args: &[Value], index: usize) -> Result<&Value, EvalError> {
    args.get(index)
        .ok_or_else(|| EvalError::new(format!("Argument {} is missing.", index + 1)))
}

fn text_at(args: &[Value], index: usize) -> Result<&str, EvalError> {
    value_at(args, index)?
        .as_str()
        .ok_or_else(|| wrong_type(args, index, "a string"))
}

fn int_at(args: &[Value], index: usize) -> Result<i64, EvalError> {
    value_at(args, index)?
        .as_i64()
        .ok_or_else(|| wrong_type(args, index, "an integer"))
}

fn bool_at(args: &[Value], index: usize) -> Result<bool, EvalError> {
    value_at(args, index)?
        .as_bool()
        .ok_or_else(|| wrong_type(args, index, "a boolean"))
}

fn array_at(args: &[Value], index: usize) -> Result<&[Value], EvalError> {
    value_at(args, index)?
        .as_array()
        .map(Vec::as_slice)
        .ok_or_else(|| wrong_type(args, index, "an array"))
}

fn object_at(args: &[Value], index: usize) -> Result<&Object, EvalError> {
    value_at(args, index)?
        .as_object()
        .ok_or_else(|| wrong_type(args, index, "an object"))
}

/// Reads one argument as some type.
type Reader<'a, T> = fn(&'a [Value], usize) -> Result<T, EvalError>;

fn optional<'a, T>(
    args: &'a [Value],
    index: usize,
    read: Reader<'a, T>,
) -> Result<Option<T>, EvalError> {
    (index < args.len()).then(|| read(args, index)).transpose()
}

/// Every argument, of which there must be at least one.
fn each<'a, T>(args: &'a [Value], read: Reader<'a, T>) -> Result<Vec<T>, EvalError> {
    (0..args.len().max(1))
        .map(|index| read(args, index))
        .collect()
}

/// The items of the first argument.
fn items_as<'a, T>(
    args: &'a [Value],
    wanted: &str,
    read: fn(&'a Value) -> Option<T>,
) -> Result<Vec<T>, EvalError> {
    let wrong = |item| {
        EvalError::new(format!(
            "Each item must be {wanted}, but one is {}.",
            kind_of(item)
        ))
    };
    array_at(args, 0)?
        .iter()
        .map(|item| read(item).ok_or_else(|| wrong(item)))
        .collect()
}

fn wrong_type(args: &[Value], index: usize, wanted: &str) -> EvalError {
    let found = args.get(index).map_or("missing", kind_of);
    EvalError::new(format!(
        "Argument {} must be {wanted}, but it is {found}.",
        index + 1
    ))
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.is_i64() => "an integer",
        Value::Number(_) => "a number that is not a 64-bit integer",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}
