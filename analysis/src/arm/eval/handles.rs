//! Stand-ins that let the functions of `builtins`, which take plain JSON, move unknown values around.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::Value;

/// A handle is an integer above `i64::MAX`. A real one of that size gets a handle too, so that none is mistaken.
const FIRST_HANDLE: u64 = 1 << 63;

/// Stands in for whole values, in a function that does not look into them.
#[derive(Default)]
pub(super) struct Handles {
    values: Vec<Value>,
    /// The handle of each unknown by its identity, so that the function sees equal ones as equal.
    unknowns: FxHashMap<u64, Json>,
}

impl Handles {
    /// Opens `levels` levels of arrays and objects, below which those become handles. So does every unknown.
    pub(super) fn encode(&mut self, value: &Value, levels: usize) -> Json {
        match value {
            Value::Array(items) if levels > 0 => {
                items.iter().map(|it| self.encode(it, levels - 1)).collect()
            }
            Value::Object(members) if levels > 0 => members
                .iter()
                .map(|(key, it)| (key.as_str(), self.encode(it, levels - 1)))
                .collect(),
            // Two secrets with one content must not become one.
            Value::Unknown(_) if value.has_secret() => self.add(value),
            Value::Unknown(unknown) => {
                if let Some(handle) = self.unknowns.get(&unknown.identity) {
                    return handle.clone();
                }
                let handle = self.add(value);
                self.unknowns.insert(unknown.identity, handle.clone());
                handle
            }
            Value::Array(_) | Value::Object(_) => self.add(value),
            Value::Number(number) if number.is_u64() => self.add(value),
            scalar => scalar.to_json(),
        }
    }

    pub(super) fn decode(&self, json: &Json) -> Value {
        match json {
            Json::Array(items) => {
                let items = items.iter().map(|item| self.decode(item));
                items.collect::<Vec<_>>().into()
            }
            Json::Object(members) => {
                Value::object(members.iter().map(|(key, it)| (&**key, self.decode(it))))
            }
            scalar => {
                let position = scalar.as_u64().and_then(|it| it.checked_sub(FIRST_HANDLE));
                let value = position.and_then(|position| self.values.get(position as usize));
                value.cloned().unwrap_or_else(|| scalar.into())
            }
        }
    }

    fn add(&mut self, value: &Value) -> Json {
        let handle = FIRST_HANDLE + self.values.len() as u64;
        self.values.push(value.clone());
        handle.into()
    }
}

/// A mark is a character of Unicode's last two planes, which are for private use.
const FIRST_MARK: u32 = 0xF_0000;

/// Stands in for the unknown pieces of strings, each as one character.
#[derive(Default)]
pub(super) struct Marks {
    pieces: Vec<Value>,
}

impl Marks {
    /// The text of a string or an unknown. `None` for other values, and for text that could be taken for a mark.
    pub(super) fn encode(&mut self, value: &Value) -> Option<String> {
        let mut text = String::new();
        for piece in value.pieces() {
            match piece {
                Value::String(known) if !known.contains(is_mark) => text.push_str(known),
                Value::Unknown(_) => {
                    text.push(char::from_u32(FIRST_MARK + self.pieces.len() as u32)?);
                    self.pieces.push(piece.clone());
                }
                _ => return None,
            }
        }
        Some(text)
    }

    pub(super) fn decode(&self, text: &str) -> Value {
        let mut parts = Vec::new();
        let mut start = 0;
        for (offset, letter) in text.char_indices() {
            let position = u32::from(letter).checked_sub(FIRST_MARK);
            if let Some(piece) = position.and_then(|it| self.pieces.get(it as usize)) {
                parts.push(text[start..offset].into());
                parts.push(piece.clone());
                start = offset + letter.len_utf8();
            }
        }
        parts.push(text[start..].into());
        Value::concatenated(&parts)
    }
}

fn is_mark(letter: char) -> bool {
    u32::from(letter) >= FIRST_MARK
}
