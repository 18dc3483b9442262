//! YAML events to a value. Scalars get the official compiler's types, and aliases count towards the size limit.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};

use crate::builtins::evaluate::{check_size, fits};
use crate::limits::VALUE_DEPTH;

pub(super) fn parse(text: &str) -> Result<Value, String> {
    // The parser would take it for the end of the text, and drop the rest.
    if let Some(line) = text.lines().position(|line| line.contains('\0')) {
        return Err(format!(
            "The YAML cannot be read at line {}: it holds the character U+0000.",
            line + 1
        ));
    }
    let mut builder = Builder {
        parser: Parser::new_from_str(text),
        anchors: FxHashMap::default(),
        copied: 0,
    };
    let mut document = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => {
                return document.ok_or_else(|| "The YAML holds no value.".to_owned());
            }
            (Event::StreamStart | Event::DocumentStart | Event::DocumentEnd, _) => {}
            (_, place) if document.is_some() => {
                return Err(fault(place, "only one document is allowed"));
            }
            start => {
                let value = builder.value(start, 0)?;
                check_size(&value).map_err(|error| error.message)?;
                document = Some(value);
            }
        }
    }
}

struct Builder<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: FxHashMap<usize, Value>,
    /// The size of all copies made for anchors and aliases.
    copied: usize,
}

impl Builder<'_> {
    fn next(&mut self) -> Result<(Event, Marker), String> {
        self.parser
            .next_token()
            .map_err(|error| fault(*error.marker(), error.info()))
    }

    fn value(&mut self, (event, place): (Event, Marker), depth: usize) -> Result<Value, String> {
        let (value, anchor) = match event {
            _ if depth > VALUE_DEPTH => return Err(fault(place, "it is nested too deeply")),
            Event::Scalar(
                text,
                TScalarStyle::SingleQuoted | TScalarStyle::DoubleQuoted,
                anchor,
                _,
            ) => (text.into(), anchor),
            Event::Scalar(text, _, anchor, Some(tag)) if tag.suffix == "str" => {
                (text.into(), anchor)
            }
            Event::Scalar(text, _, anchor, _) => {
                (typed(&text).unwrap_or_else(|| text.into()), anchor)
            }
            Event::SequenceStart(anchor, _) => (self.sequence(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(depth)?, anchor),
            Event::Alias(anchor) => {
                let value = self
                    .anchors
                    .get(&anchor)
                    .ok_or_else(|| fault(place, "an alias lies inside its anchor"))?;
                (copy(value, &mut self.copied)?, 0)
            }
            _ => return Err(fault(place, "a value is missing")),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, copy(&value, &mut self.copied)?);
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, String> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items.into()),
                start => items.push(self.value(start, depth + 1)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, String> {
        let mut object = Map::new();
        loop {
            let (event, place) = self.next()?;
            if event == Event::MappingEnd {
                return Ok(object.into());
            }
            let key = match self.value((event, place), depth + 1)? {
                Value::String(key) => key,
                Value::Number(key) => key.to_string(),
                Value::Bool(key) => if key { "True" } else { "False" }.to_owned(),
                _ => {
                    return Err(fault(
                        place,
                        "a key must be a string, a number or a boolean",
                    ));
                }
            };
            let start = self.next()?;
            if object.insert(key, self.value(start, depth + 1)?).is_some() {
                return Err(fault(place, "this key is repeated"));
            }
        }
    }
}

/// YAML 1.2's core schema, except that an empty value stays a string and an integer may hold `_`.
fn typed(text: &str) -> Option<Value> {
    let text = text.strip_suffix('\n').unwrap_or(text);
    match text {
        "~" | "null" | "Null" | "NULL" => return Some(Value::Null),
        "true" | "True" | "TRUE" => return Some(true.into()),
        "false" | "False" | "FALSE" => return Some(false.into()),
        _ => {}
    }
    let is_decimal = text
        .trim_start_matches(['+', '-'])
        .starts_with(|first| matches!(first, '1'..='9'))
        || text.len() < 3;
    let integer = match text.split_at_checked(2) {
        Some(("0x", digits)) => i64::from_str_radix(digits, 16).ok(),
        Some(("0o", digits)) => i64::from_str_radix(digits, 8).ok(),
        _ if is_decimal && !text.starts_with('_') => text.replace('_', "").parse().ok(),
        _ => None,
    };
    integer.map(Value::from).or_else(|| {
        text.parse::<f64>()
            .ok()
            .filter(|it| it.is_finite())
            .map(Value::from)
    })
}

fn copy(value: &Value, copied: &mut usize) -> Result<Value, String> {
    *copied += check_size(value).map_err(|error| error.message)?;
    fits(*copied)
        .map(|()| value.clone())
        .map_err(|error| error.message)
}

fn fault(place: Marker, reason: &str) -> String {
    format!(
        "The YAML cannot be read at line {}, column {}: {reason}.",
        place.line(),
        place.col() + 1
    )
}
