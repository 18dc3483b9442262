//! Writes an `Expression` as the JSON text of a template.
//!
//! Literals, arrays and objects become JSON, and anything else a string in brackets. A literal
//! string that looks like such an expression gets a second `[`. The loops among an object's members
//! are gathered into its `copy` array.

use std::fmt::Write;
use std::sync::Arc;

use super::json_text::{Embedded, JsonText};
use super::{Expression, Loop, Object, object};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteError {
    /// Over `limits::TEMPLATE_BYTES`.
    TooLarge,
    /// A loop stands where a template has no `copy`.
    MisplacedLoop,
}

/// Indented by two spaces, without a final line break.
pub fn write(root: &Expression) -> Result<JsonText, WriteError> {
    let mut writer = Writer::default();
    writer.value(root)?;
    Ok(JsonText::new(
        String::from_utf8(writer.bytes).expect("only text was written"),
        writer.embedded,
    ))
}

/// On one line, for a generated part of a template.
pub(super) fn write_compact(root: &Expression) -> Result<JsonText, WriteError> {
    let mut writer = Writer {
        is_compact: true,
        ..Writer::default()
    };
    writer.value(root)?;
    let text = String::from_utf8(writer.bytes).expect("only text was written");
    Ok(JsonText::new(text, writer.embedded))
}

/// The `count` and `input` of a `copy`.
pub(super) fn copy_members(repeated: &Loop) -> [(&'static str, Expression); 2] {
    // Resource Manager takes only an object or a string as the input.
    let input = match &repeated.input {
        object @ Expression::Object(_) => object.clone(),
        other => other.clone().into_call(),
    };
    [("count", repeated.count.clone()), ("input", input)]
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    embedded: Vec<Embedded>,
    embedded_bytes: usize,
    depth: usize,
    is_compact: bool,
    scratch: String,
}

type WriteResult = Result<(), WriteError>;

impl Writer {
    fn value(&mut self, expression: &Expression) -> WriteResult {
        match expression {
            Expression::Null => self.bytes.extend_from_slice(b"null"),
            Expression::Bool(value) => _ = serde_json::to_writer(&mut self.bytes, value),
            Expression::Int(value) => _ = serde_json::to_writer(&mut self.bytes, value),
            Expression::Array(items) => self.list(*b"[]", items, Writer::value)?,
            Expression::Object(members) => self.object(members)?,
            Expression::Json(text) => self.embed(text),
            _ => self.string(expression)?,
        }
        if self.bytes.len() + self.embedded_bytes > limits::TEMPLATE_BYTES {
            Err(WriteError::TooLarge)
        } else {
            Ok(())
        }
    }

    fn object(&mut self, members: &Object) -> WriteResult {
        let copy = |(key, value): &(Expression, Expression)| match value {
            Expression::Loop(repeated) => Some(object(
                [("name", key.clone())]
                    .into_iter()
                    .chain(copy_members(repeated)),
            )),
            _ => None,
        };
        let copies: Vec<Expression> = members.0.iter().filter_map(copy).collect();
        let copies = (!copies.is_empty()).then(|| ("copy".into(), copies.into()));
        let others = members
            .0
            .iter()
            .filter(|(_, value)| !matches!(value, Expression::Loop(_)));
        self.list(
            *b"{}",
            copies.iter().chain(others),
            |writer, (key, value)| {
                writer.string(key)?;
                let colon: &[u8] = if writer.is_compact { b":" } else { b": " };
                writer.bytes.extend_from_slice(colon);
                writer.value(value)
            },
        )
    }

    fn string(&mut self, expression: &Expression) -> WriteResult {
        self.scratch.clear();
        let text = match expression.as_str() {
            Some(text) if !(text.starts_with('[') && text.ends_with(']')) => text,
            escaped => {
                let written = match escaped {
                    Some(text) => write!(self.scratch, "[{text}"),
                    None => write!(self.scratch, "[{expression}]"),
                };
                written.map_err(|_| WriteError::MisplacedLoop)?;
                if self.is_compact && escaped.is_none() {
                    let mut is_quoted = false;
                    self.scratch.retain(|letter| {
                        is_quoted ^= letter == '\'';
                        is_quoted || letter != ' '
                    });
                }
                &self.scratch
            }
        };
        _ = serde_json::to_writer(&mut self.bytes, text);
        Ok(())
    }

    fn embed(&mut self, text: &Arc<JsonText>) {
        let embedded = Embedded {
            offset: self.bytes.len(),
            indent: 2 * self.depth,
            text: text.clone(),
        };
        self.embedded_bytes += embedded.bytes();
        self.embedded.push(embedded);
    }

    fn list<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Writer, T) -> WriteResult,
    ) -> WriteResult {
        self.bytes.push(open);
        self.depth += 1;
        let mut is_empty = true;
        for item in items {
            if !std::mem::take(&mut is_empty) {
                self.bytes.push(b',');
            }
            self.new_line();
            write(self, item)?;
        }
        self.depth -= 1;
        if !is_empty {
            self.new_line();
        }
        self.bytes.push(close);
        Ok(())
    }

    fn new_line(&mut self) {
        if self.is_compact {
            return;
        }
        self.bytes.push(b'\n');
        self.bytes.resize(self.bytes.len() + 2 * self.depth, b' ');
    }
}
