//! Writes a value as the Bicep expression that has it.

use serde_json::Value;
use tricep_syntax::{property_key, quote};

use super::float_text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// `{ a: [1, 2] }`
    OneLine,
    /// Each item and each property on a line of its own, indented by two spaces for each level.
    Indented,
}

/// What the printer must know of a kind of value.
pub trait Printable: Sized {
    fn shape(&self) -> Shape<'_, Self>;
}

pub enum Shape<'a, T> {
    Array(&'a [T]),
    Object(Vec<(&'a str, &'a T)>),
    /// Any other value, as it is to be written.
    Text(String),
}

impl Printable for Value {
    fn shape(&self) -> Shape<'_, Value> {
        match self {
            Value::Array(items) => Shape::Array(items),
            Value::Object(members) => {
                Shape::Object(members.iter().map(|(key, it)| (key.as_str(), it)).collect())
            }
            Value::String(text) => Shape::Text(quote(text)),
            // Bicep has no literal for a fraction.
            Value::Number(number) if !number.is_i64() => {
                let fraction = number.as_f64().filter(|_| number.is_f64());
                let digits = fraction.map_or_else(|| number.to_string(), float_text);
                Shape::Text(format!("json('{digits}')"))
            }
            // The rest are spelt as in JSON.
            _ => Shape::Text(self.to_string()),
        }
    }
}

pub fn bicep_text(value: &impl Printable, layout: Layout) -> String {
    let mut printer = Printer {
        text: String::new(),
        layout,
    };
    printer.value(value, 0);
    printer.text
}

struct Printer {
    text: String,
    layout: Layout,
}

impl Printer {
    fn value(&mut self, value: &impl Printable, depth: usize) {
        match value.shape() {
            Shape::Text(text) => self.text += &text,
            Shape::Array([]) => self.text += "[]",
            Shape::Object(members) if members.is_empty() => self.text += "{}",
            Shape::Array(items) => {
                self.text.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.separate(if index == 0 { "" } else { ", " }, depth + 1);
                    self.value(item, depth + 1);
                }
                self.separate("", depth);
                self.text.push(']');
            }
            Shape::Object(members) => {
                self.text.push('{');
                for (index, (key, member)) in members.into_iter().enumerate() {
                    self.separate(if index == 0 { " " } else { ", " }, depth + 1);
                    self.text += &format!("{}: ", property_key(key));
                    self.value(member, depth + 1);
                }
                self.separate(" ", depth);
                self.text.push('}');
            }
        }
    }

    /// Writes `on_one_line`, or starts a line at `depth`.
    fn separate(&mut self, on_one_line: &str, depth: usize) {
        match self.layout {
            Layout::OneLine => self.text += on_one_line,
            Layout::Indented => self.text += &format!("\n{}", "  ".repeat(depth)),
        }
    }
}
