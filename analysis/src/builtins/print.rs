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

/// Bicep has no literal for a fraction, so one is written as a call of `json`.
pub fn bicep_text(value: &Value, layout: Layout) -> String {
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
    fn value(&mut self, value: &Value, depth: usize) {
        match value {
            Value::String(text) => self.text += &quote(text),
            Value::Number(number) if !number.is_i64() => {
                let fraction = number.as_f64().filter(|_| number.is_f64());
                let digits = fraction.map_or_else(|| number.to_string(), float_text);
                self.text += &format!("json('{digits}')");
            }
            Value::Array(items) if !items.is_empty() => {
                self.text.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.separate(if index == 0 { "" } else { ", " }, depth + 1);
                    self.value(item, depth + 1);
                }
                self.separate("", depth);
                self.text.push(']');
            }
            Value::Object(members) if !members.is_empty() => {
                self.text.push('{');
                for (index, (key, member)) in members.iter().enumerate() {
                    self.separate(if index == 0 { " " } else { ", " }, depth + 1);
                    self.text += &format!("{}: ", property_key(key));
                    self.value(member, depth + 1);
                }
                self.separate(" ", depth);
                self.text.push('}');
            }
            // The rest are spelt as in JSON.
            _ => self.text += &value.to_string(),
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
