//! Conversions between types, and values as JSON text.

use std::borrow::Cow;
use std::io;

use serde::Serialize;
use serde_json::Value;

use super::floats::float_text;
use super::{EvalError, Evaluated, bounded, parse_json, text_at, value_at, wrong_type};

pub(crate) fn json(args: &[Value]) -> Evaluated {
    parse_json(text_at(args, 0)?)
}

pub(crate) fn string(args: &[Value]) -> Evaluated {
    match value_at(args, 0)? {
        value @ (Value::Array(_) | Value::Object(_)) => bounded(json_text(value)),
        value => scalar_text(value)
            .map(Value::from)
            .ok_or_else(|| wrong_type(args, 0, "neither null nor a fraction")),
    }
}

pub(crate) fn int(args: &[Value]) -> Evaluated {
    match value_at(args, 0)? {
        Value::String(text) => (text.trim().parse::<i64>().map(Value::from))
            .map_err(|_| EvalError::new("The string must be a whole number that fits in 64 bits.")),
        value => value
            .as_i64()
            .map(Value::from)
            .ok_or_else(|| wrong_type(args, 0, "an integer or a string")),
    }
}

pub(crate) fn float(args: &[Value]) -> Evaluated {
    let value = value_at(args, 0)?;
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())
        .filter(|it: &f64| it.is_finite());
    number
        .map(Value::from)
        .ok_or_else(|| wrong_type(args, 0, "a number, or a string that holds one"))
}

pub(crate) fn bool(args: &[Value]) -> Evaluated {
    let truth = match value_at(args, 0)? {
        Value::String(text) => text.trim().to_ascii_lowercase().parse().ok(),
        Value::Number(number) => number.as_i64().map(|number| number != 0),
        value => value.as_bool(),
    };
    truth.map(Value::Bool).ok_or_else(|| {
        EvalError::new("The value must be `true`, `false`, an integer or a boolean.")
    })
}

pub(crate) fn array(args: &[Value]) -> Evaluated {
    match value_at(args, 0)? {
        array @ Value::Array(_) => Ok(array.clone()),
        item => bounded(vec![item.clone()]),
    }
}

/// A string, an integer or a boolean as text.
pub(super) fn scalar_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Bool(truth) => Some(if *truth { "True" } else { "False" }.into()),
        value => value.as_i64().map(|number| number.to_string().into()),
    }
}

/// Compact JSON, spelt as Azure spells it, because hashes are taken of this text.
pub(super) fn json_text(value: &Value) -> String {
    let mut bytes = Vec::new();
    let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, AzureSpelling);
    value
        .serialize(&mut serializer)
        .expect("writing to memory cannot fail");
    String::from_utf8_lossy(&bytes).into_owned()
}

struct AzureSpelling;

impl serde_json::ser::Formatter for AzureSpelling {
    fn write_f64<W: ?Sized + io::Write>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        let text = float_text(value);
        write!(
            writer,
            "{text}{}",
            if text.contains(['.', 'E']) { "" } else { ".0" }
        )
    }

    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        fragment.chars().try_for_each(|letter| match letter {
            '\u{85}' | '\u{2028}' | '\u{2029}' => write!(writer, "\\u{:04x}", u32::from(letter)),
            _ => writer.write_all(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        })
    }
}
