//! Values as JSON, as expressions and in messages. Nothing here can reach the content of a secret.

use std::fmt;

use serde_json::Value as Json;

use super::unknown::Term;
use super::{Unknown, Value};
use crate::arm::{Expression, Object, call};
use crate::builtins::{Layout, Printable, Shape, bicep_text};

/// How many characters of a value a message quotes.
const MAX_QUOTED: usize = 120;

impl Value {
    /// Each unknown becomes its expression, between brackets.
    pub fn to_json(&self) -> Json {
        self.to_json_with(&mut |unknown| format!("[{}]", unknown.to_expression()))
    }

    /// Each unknown becomes the string that `write` gives. An object with unknown keys stays an object.
    pub fn to_json_with(&self, write: &mut dyn FnMut(&Value) -> String) -> Json {
        match self {
            Value::Null => Json::Null,
            Value::Bool(value) => (*value).into(),
            Value::Int(value) => (*value).into(),
            Value::Number(number) => number.clone().into(),
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => items.iter().map(|it| it.to_json_with(write)).collect(),
            Value::Object(members) => members
                .iter()
                .map(|(key, value)| (key.as_str(), value.to_json_with(write)))
                .collect(),
            Value::Unknown(unknown) => {
                let Some(("createObject", entries)) = unknown.as_call() else {
                    return write(self).into();
                };
                let entry = |[key, value]: &[Value; 2]| {
                    let key = key.as_str().map_or_else(|| write(key), str::to_owned);
                    (key, value.to_json_with(write))
                };
                entries.as_chunks().0.iter().map(entry).collect()
            }
        }
    }

    /// An expression that has this value.
    pub fn to_expression(&self) -> Expression {
        match self {
            Value::Array(items) => Expression::Array(expressions(items)),
            Value::Object(members) => {
                let members = members.iter().map(|(key, it)| (key, it.to_expression()));
                members.collect::<Object>().into()
            }
            Value::Unknown(unknown) => unknown.to_expression(),
            scalar => (&scalar.to_json()).into(),
        }
    }

    /// For a message: its `Display` on one line, cut short if it is long.
    pub fn quoted(&self) -> String {
        let mut text = self.to_string();
        if let Some((end, _)) = text.char_indices().nth(MAX_QUOTED) {
            text.truncate(end);
            text.push('…');
        }
        text
    }

    /// What stands for an unknown in text for people, such as `<13 characters>`.
    fn placeholder(&self) -> String {
        if self.has_secret() {
            return "<secret>".to_owned();
        }
        match self.text_facts().exact_length() {
            Some(1) => "<1 character>".to_owned(),
            Some(length) => format!("<{length} characters>"),
            None => "<unknown>".to_owned(),
        }
    }
}

impl Unknown {
    pub(super) fn to_expression(&self) -> Expression {
        match (&self.term, self.pieces()) {
            (Term::Call(name, args), _) => call(name.clone(), expressions(args)),
            (Term::Access(base, key), _) => base.to_expression().get(key.to_expression()),
            (Term::Omitted, Some(pieces)) => format_call(pieces),
            (Term::Omitted, None) => call("unknown", []),
        }
    }
}

fn expressions(values: &[Value]) -> Vec<Expression> {
    values.iter().map(Value::to_expression).collect()
}

fn format_call(pieces: &[Value]) -> Expression {
    let mut pattern = String::new();
    let mut holes = Vec::new();
    for piece in pieces {
        if let Value::String(text) = piece {
            pattern += &text.replace('{', "{{").replace('}', "}}");
        } else {
            pattern += &format!("{{{}}}", holes.len());
            holes.push(piece.to_expression());
        }
    }
    call("format", [pattern.as_str().into()].into_iter().chain(holes))
}

/// With a placeholder for each unknown: `'kv-shop-<13 characters>'`.
impl Printable for Value {
    fn shape(&self) -> Shape<'_, Value> {
        match self {
            Value::Array(items) => Shape::Array(items),
            Value::Object(members) => {
                Shape::Object(members.iter().map(|(key, it)| (key.as_str(), it)).collect())
            }
            Value::Unknown(unknown) if unknown.pieces().is_none() => {
                Shape::Text(self.placeholder())
            }
            Value::Unknown(_) => {
                let mut text = String::new();
                for piece in self.pieces() {
                    match piece {
                        Value::String(known) => text += known,
                        unknown => text += &unknown.placeholder(),
                    }
                }
                Shape::Text(tricep_syntax::quote(&text))
            }
            scalar => Shape::Text(bicep_text(&scalar.to_json(), Layout::OneLine)),
        }
    }
}

/// On one line in Bicep's syntax.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&bicep_text(self, Layout::OneLine))
    }
}
