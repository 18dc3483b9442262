//! Conversions between types, and JSON text in both directions.

use std::borrow::Cow;
use std::io;

use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde_json::Value;

use super::{EvalError, Evaluated, bounded, text_at, value_at, wrong_type};
use crate::template::repaired;

/// Reads JSON as leniently as Azure does: with comments, single quotes, bare keys, trailing commas, line breaks in
/// strings and brackets left open at the end, and ignoring whatever follows the first value.
pub fn parse_json(text: &str) -> Result<Value, EvalError> {
    let options = ParseOptions {
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    let parse = |text| {
        parse_to_ast(text, &CollectOptions::default(), &options).map(|it| it.value.map(Value::from))
    };
    let (escaped, closers) = repaired(text);
    let text = escaped + &closers;
    let value = parse(&text).or_else(|error: ParseError| {
        let complete = text
            .get(..error.range().start)
            .and_then(|before| parse(before).ok().flatten());
        let (line, column) = (error.line_display(), error.column_display());
        let malformed = || {
            EvalError::new(format!(
                "The JSON is malformed at line {line}, column {column}."
            ))
        };
        complete.map(Some).ok_or_else(malformed)
    })?;
    bounded(value.ok_or_else(|| EvalError::new("The JSON holds no value."))?)
}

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

pub(super) fn float_text(number: f64) -> String {
    let scientific = format!("{number:e}");
    let parts = scientific
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    match parts {
        Some((digits, power)) if !(-4..15).contains(&power) => format!("{digits}E{power:+03}"),
        _ => number.to_string(),
    }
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
