//! JSON in which any part may be unknown. Cloning a value never copies its content.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use foldhash::quality::{FixedState, FoldHasher};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde_json::{Number, Value as Json};

use super::{Kind, Unknown};
use crate::builtins::same_ignoring_case;
use crate::hir::Name;
use crate::limits;

pub type Members = IndexMap<Name, Value, FxBuildHasher>;

/// `==` compares representations. Whether two values are equal in a deployment is [`are_equal`](super::are_equal).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Any number but a 64-bit integer.
    Number(Number),
    String(Name),
    Array(Arc<Container<Vec<Value>>>),
    Object(Arc<Container<Members>>),
    Unknown(Arc<Unknown>),
}

/// The content of an array or an object, with what would otherwise take a walk over it.
#[derive(Debug, PartialEq, Eq)]
pub struct Container<T> {
    content: T,
    summary: Summary,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Summary {
    /// Roughly the length of the text, in which shared parts count each time.
    pub(super) size: usize,
    pub(super) depth: usize,
    pub(super) has_unknown: bool,
    pub(super) has_secret: bool,
}

impl Summary {
    /// That of a value which holds `parts`.
    pub(super) fn around<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Summary {
        let mut whole = Summary {
            size: limits::ITEM_SIZE,
            ..Summary::default()
        };
        for part in parts {
            let part = part.summary();
            whole.size = whole.size.saturating_add(part.size);
            whole.depth = whole.depth.max(part.depth + 1);
            whole.has_unknown |= part.has_unknown;
            whole.has_secret |= part.has_secret;
        }
        whole
    }
}

impl<T> Deref for Container<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.content
    }
}

impl Value {
    pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
        let members = members.into_iter().map(|(key, value)| (key.into(), value));
        members.collect::<Members>().into()
    }

    /// Whether every part of it is known.
    pub fn is_known(&self) -> bool {
        !self.summary().has_unknown
    }

    /// Whether any part of it is a secret, or was computed from one.
    pub fn has_secret(&self) -> bool {
        self.summary().has_secret
    }

    /// Roughly the length of its text.
    pub fn size(&self) -> usize {
        self.summary().size
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// `None` for an unknown of which not even the type is known, and which may be null.
    pub fn kind(&self) -> Option<Kind> {
        Some(match self {
            Value::Null => Kind::Null,
            Value::Bool(_) => Kind::Bool,
            Value::Int(_) => Kind::Int,
            Value::Number(_) => Kind::Number,
            Value::String(_) => Kind::String,
            Value::Array(_) => Kind::Array,
            Value::Object(_) => Kind::Object,
            Value::Unknown(unknown) => return unknown.facts.kind,
        })
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Value::Bool(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self {
            Value::Int(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&[Value]> {
        match self {
            Value::Array(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&Members> {
        match self {
            Value::Object(members) => Some(members),
            _ => None,
        }
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        match self {
            Value::Unknown(unknown) => Some(unknown),
            _ => None,
        }
    }

    /// A member that the value is known to have. Letter case does not matter, as in a template.
    pub fn member(&self, name: &str) -> Option<&Value> {
        let members = match self {
            Value::Object(members) => members,
            Value::Unknown(unknown) => unknown.known_members()?,
            _ => return None,
        };
        members.get(name).or_else(|| {
            let mut members = members.iter();
            let (_, value) = members.find(|(key, _)| same_ignoring_case(key, name))?;
            Some(value)
        })
    }

    /// A number that is the same for equal expressions, to use as a key. It covers secrets, so it must never be shown.
    pub fn identity(&self) -> u64 {
        let mut hasher = identity_hasher();
        self.digest(&mut hasher);
        hasher.finish()
    }

    pub(super) fn digest(&self, hasher: &mut impl Hasher) {
        std::mem::discriminant(self).hash(hasher);
        match self {
            Value::Null => {}
            Value::Bool(value) => value.hash(hasher),
            Value::Int(value) => value.hash(hasher),
            Value::Number(value) => value.hash(hasher),
            Value::String(text) => text.hash(hasher),
            Value::Array(items) => {
                items.len().hash(hasher);
                for item in items.iter() {
                    item.digest(hasher);
                }
            }
            Value::Object(members) => {
                members.len().hash(hasher);
                for (key, value) in members.iter() {
                    key.hash(hasher);
                    value.digest(hasher);
                }
            }
            Value::Unknown(unknown) => unknown.identity.hash(hasher),
        }
    }

    pub(super) fn summary(&self) -> Summary {
        match self {
            Value::Array(items) => items.summary,
            Value::Object(members) => members.summary,
            Value::Unknown(unknown) => unknown.summary,
            scalar => Summary {
                size: limits::ITEM_SIZE + scalar.as_str().map_or(0, str::len),
                ..Summary::default()
            },
        }
    }
}

/// An identity stands for its value in comparisons, so it needs a hash that mixes better than those of our tables.
pub(super) fn identity_hasher() -> FoldHasher<'static> {
    FixedState::default().build_hasher()
}

impl From<Vec<Value>> for Value {
    fn from(content: Vec<Value>) -> Value {
        let summary = Summary::around(&content);
        Value::Array(Arc::new(Container { content, summary }))
    }
}

impl From<Members> for Value {
    fn from(content: Members) -> Value {
        let mut summary = Summary::around(content.values());
        let keys: usize = content.keys().map(|key| key.len()).sum();
        summary.size = summary.size.saturating_add(keys);
        Value::Object(Arc::new(Container { content, summary }))
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(value) => Value::Bool(*value),
            Json::Number(number) => match number.as_i64() {
                Some(value) => Value::Int(value),
                None => Value::Number(number.clone()),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(Value::from).collect::<Vec<_>>().into(),
            Json::Object(members) => {
                Value::object(members.iter().map(|(key, it)| (key.as_str(), it.into())))
            }
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.into())
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::Bool(value)
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Value {
        Value::Int(value)
    }
}
