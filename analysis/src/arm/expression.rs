//! [`Expression`], the one tree that holds all of a template's content.
//!
//! A template can spell a value as JSON (`{"a": 1}`) or inside brackets (`[createObject('a', 1)]`).
//! The tree does not say which, so lowering need not know where a value will end up. `write` uses
//! JSON as far down as it can, and `Display` gives the form inside brackets.

use std::fmt::{self, Write};
use std::sync::Arc;

use serde_json::Value;

use crate::hir::Name;

/// Literals, arrays and objects are written as JSON where they can be, and as calls inside an
/// expression.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Expression {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// The text itself. The writer escapes it if it stands in brackets.
    String(Name),
    Array(Vec<Expression>),
    Object(Object),
    Call(Name, Vec<Expression>),
    /// `base.key` or `base[key]`.
    Access(Box<(Expression, Expression)>),
    /// Only the value of a property or of an output can be one. Its `copyIndex` is named after that
    /// property.
    Loop(Box<Loop>),
    /// Finished JSON text, such as a module's template.
    Json(Arc<super::JsonText>),
    /// An expression with its place in the source. Only a `source_template` has these.
    Located(Box<(super::SourceRef, Expression)>),
}

/// In the order written. A key may be any expression.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Object(pub Vec<(Expression, Expression)>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    pub count: Expression,
    pub input: Expression,
}

pub fn call(name: impl Into<Name>, args: impl IntoIterator<Item = Expression>) -> Expression {
    Expression::Call(name.into(), args.into_iter().collect())
}

pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, Expression)>) -> Expression {
    Expression::Object(members.into_iter().collect())
}

/// Protects a key that the user wrote. In JSON a plain `copy` would be taken for a loop, so it
/// becomes `[string('copy')]`.
pub(super) fn escape_copy_key(key: Expression) -> Expression {
    if key.as_str().is_some_and(is_copy) {
        call("string", [key])
    } else {
        key
    }
}

/// Undoes `escape_copy_key`.
fn unescape_copy_key(key: &Expression) -> &Expression {
    match key {
        Expression::Call(name, args)
            if name == "string" && key.as_lookup().is_some_and(|(_, it)| is_copy(it)) =>
        {
            &args[0]
        }
        _ => key,
    }
}

pub(super) fn is_copy(key: &str) -> bool {
    key.eq_ignore_ascii_case("copy")
}

impl Expression {
    /// `self.key`, or `self[key]`.
    pub fn get(self, key: impl Into<Expression>) -> Expression {
        Expression::Access(Box::new((self, key.into())))
    }

    /// The same value in a form that is written as an expression, and not as JSON. A string stays
    /// as it is.
    pub(super) fn into_call(self) -> Expression {
        match self {
            Expression::Null => call("null", []),
            Expression::Bool(value) => call(value.to_string(), []),
            Expression::Int(_) => call("int", [self]),
            Expression::Array(items) => call("createArray", items),
            Expression::Object(members) => call(
                "createObject",
                members
                    .0
                    .into_iter()
                    .flat_map(|(key, value)| [unescape_copy_key(&key).clone(), value]),
            ),
            _ => self,
        }
    }

    /// Empty unless this is an object.
    pub(super) fn into_object(self) -> Object {
        match self {
            Expression::Object(members) => members,
            _ => Object::default(),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Expression::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&Object> {
        match self {
            Expression::Object(members) => Some(members),
            _ => None,
        }
    }

    /// The arguments after the name, if this is a `copyIndex` of the loop `name`. There is at most an offset.
    pub(super) fn as_index_of(&self, name: &str) -> Option<&[Expression]> {
        let Expression::Call(function, args) = self else {
            return None;
        };
        let (own, offset) = args.split_first()?;
        let is_meant =
            function.eq_ignore_ascii_case("copyIndex") && own.as_str()?.eq_ignore_ascii_case(name);
        is_meant.then_some(offset)
    }

    /// Puts `index` in place of each `copyIndex` of the loop `name`. An offset becomes an addition.
    pub(super) fn replace_index(&mut self, name: &str, index: &Expression) {
        self.for_each_child_mut(&mut |child| child.replace_index(name, index));
        match self.as_index_of(name) {
            Some([offset]) => *self = call("add", [index.clone(), offset.clone()]),
            Some(_) => *self = index.clone(),
            None => {}
        }
    }

    /// The name and the only argument of a call such as `variables('name')`.
    pub fn as_lookup(&self) -> Option<(&str, &str)> {
        match self {
            Expression::Call(function, args) if args.len() == 1 => {
                Some((function, args[0].as_str()?))
            }
            _ => None,
        }
    }

    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expression)) {
        match self {
            Expression::Array(items) | Expression::Call(_, items) => items.iter().for_each(visit),
            Expression::Object(members) => members
                .0
                .iter()
                .flat_map(|(key, value)| [key, value])
                .for_each(visit),
            Expression::Access(parts) => [&parts.0, &parts.1].into_iter().for_each(visit),
            Expression::Loop(parts) => [&parts.count, &parts.input].into_iter().for_each(visit),
            Expression::Located(located) => visit(&located.1),
            _ => {}
        }
    }

    pub fn for_each_child_mut(&mut self, visit: &mut dyn FnMut(&mut Expression)) {
        match self {
            Expression::Array(items) | Expression::Call(_, items) => {
                items.iter_mut().for_each(visit)
            }
            Expression::Object(members) => members
                .0
                .iter_mut()
                .flat_map(|(key, value)| [key, value])
                .for_each(visit),
            Expression::Access(parts) => [&mut parts.0, &mut parts.1].into_iter().for_each(visit),
            Expression::Loop(parts) => [&mut parts.count, &mut parts.input]
                .into_iter()
                .for_each(visit),
            Expression::Located(located) => visit(&mut located.1),
            _ => {}
        }
    }

    /// Visits this expression and everything inside it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Expression)) {
        visit(self);
        self.for_each_child(&mut |child| child.walk(visit));
    }

    /// Visits this expression and then, after any change, everything inside it.
    pub fn rewrite(&mut self, visit: &mut dyn FnMut(&mut Expression)) {
        visit(self);
        self.for_each_child_mut(&mut |child| child.rewrite(visit));
    }

    /// Whether this expression, or any inside it, passes `test`.
    pub fn any(&self, test: &dyn Fn(&Expression) -> bool) -> bool {
        let mut is_found = test(self);
        self.for_each_child(&mut |child| is_found = is_found || child.any(test));
        is_found
    }

    /// Roughly the length of its text.
    pub fn size(&self) -> usize {
        let mut size = NODE_SIZE + self.as_str().map_or(0, str::len);
        self.for_each_child(&mut |child| size += child.size());
        size
    }
}

/// The bytes that `Expression::size` counts for each node, besides the text of a string.
pub(super) const NODE_SIZE: usize = 8;

impl Object {
    pub fn get(&self, key: &str) -> Option<&Expression> {
        self.0
            .iter()
            .find(|(name, _)| name.as_str() == Some(key))
            .map(|(_, value)| value)
    }

    /// Like `get`, in any letter case, as Resource Manager reads a template.
    pub fn field(&self, key: &str) -> Option<&Expression> {
        let (_, value) = self
            .named()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))?;
        Some(value)
    }

    /// The members whose keys are not computed.
    pub fn named(&self) -> impl Iterator<Item = (&str, &Expression)> {
        let members = self.0.iter();
        members.filter_map(|(key, value)| Some((unescape_copy_key(key).as_str()?, value)))
    }

    /// Adds a member whose key is known to be new.
    pub fn push(&mut self, key: impl Into<Expression>, value: impl Into<Expression>) {
        self.0.push((key.into(), value.into()));
    }

    /// Replaces the member, or adds it at the end.
    pub fn set(&mut self, key: &str, value: impl Into<Expression>) {
        *self.entry(key) = value.into();
    }

    pub fn remove(&mut self, key: &str) -> Option<Expression> {
        let position = self
            .0
            .iter()
            .position(|(name, _)| name.as_str() == Some(key))?;
        Some(self.0.remove(position).1)
    }

    /// Sets a member of the `metadata` member, unless that is computed.
    pub(super) fn annotate(&mut self, key: &str, value: impl Into<Expression>) {
        match self.entry("metadata") {
            Expression::Object(metadata) => metadata.set(key, value),
            absent @ Expression::Null => *absent = object([(key, value.into())]),
            _ => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn entry(&mut self, key: &str) -> &mut Expression {
        let position = self
            .0
            .iter()
            .position(|(name, _)| name.as_str() == Some(key))
            .unwrap_or_else(|| {
                self.push(key, Expression::Null);
                self.0.len() - 1
            });
        &mut self.0[position].1
    }
}

/// The text between a template's brackets. It fails on a `Loop`, which no expression can hold.
impl fmt::Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Expression::Null => out.write_str("null()"),
            Expression::Bool(value) => write!(out, "{value}()"),
            // Resource Manager reads only 32-bit literals in an expression.
            Expression::Int(value) if i32::try_from(*value).is_err() => {
                write!(out, "json('{value}')")
            }
            Expression::Int(value) => write!(out, "{value}"),
            Expression::String(text) => write_quoted(out, text),
            Expression::Array(items) => write_call(out, "createArray", items),
            Expression::Object(members) => write_call(
                out,
                "createObject",
                members
                    .0
                    .iter()
                    .flat_map(|(key, value)| [unescape_copy_key(key), value]),
            ),
            Expression::Call(name, args) => write_call(out, name, args),
            Expression::Access(parts) => {
                match &parts.0 {
                    // Only a call can be followed by an access.
                    text @ Expression::String(_) => write_call(out, "string", [text])?,
                    number @ Expression::Int(_) => write_call(out, "int", [number])?,
                    base => base.fmt(out)?,
                }
                match parts.1.as_str().filter(|name| may_follow_dot(name)) {
                    Some(name) => write!(out, ".{name}"),
                    None => write!(out, "[{}]", parts.1),
                }
            }
            Expression::Located(located) => located.1.fmt(out),
            Expression::Loop(_) | Expression::Json(_) => Err(fmt::Error),
        }
    }
}

/// Whether `letter` can be part of the name of a function, or of a property after a dot.
pub(super) fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

fn may_follow_dot(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(is_in_name)
}

fn write_call<'a>(
    out: &mut fmt::Formatter<'_>,
    name: &str,
    args: impl IntoIterator<Item = &'a Expression>,
) -> fmt::Result {
    out.write_str(name)?;
    out.write_char('(')?;
    for (position, arg) in args.into_iter().enumerate() {
        if position > 0 {
            out.write_str(", ")?;
        }
        fmt::Display::fmt(arg, out)?;
    }
    out.write_char(')')
}

fn write_quoted(out: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    out.write_char('\'')?;
    for (position, piece) in text.split('\'').enumerate() {
        if position > 0 {
            out.write_str("''")?;
        }
        out.write_str(piece)?;
    }
    out.write_char('\'')
}

/// The expression that has this value. For a part of a template, see `read_template_value`.
impl From<&Value> for Expression {
    fn from(value: &Value) -> Expression {
        match value {
            Value::Null => Expression::Null,
            Value::Bool(value) => Expression::Bool(*value),
            Value::Number(number) => {
                match (number.as_i64(), number.as_f64().filter(|_| number.is_f64())) {
                    (Some(value), _) => Expression::Int(value),
                    (None, Some(fraction)) => call(
                        "json",
                        [crate::builtins::float_text(fraction).as_str().into()],
                    ),
                    (None, None) => call("json", [number.to_string().as_str().into()]),
                }
            }
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => Expression::Array(items.iter().map(Expression::from).collect()),
            Value::Object(members) => Object(
                members
                    .iter()
                    .map(|(key, value)| (escape_copy_key(key.as_str().into()), value.into()))
                    .collect(),
            )
            .into(),
        }
    }
}

impl From<&str> for Expression {
    fn from(text: &str) -> Expression {
        Expression::String(text.into())
    }
}

impl From<&Name> for Expression {
    fn from(text: &Name) -> Expression {
        Expression::String(text.clone())
    }
}

impl From<bool> for Expression {
    fn from(value: bool) -> Expression {
        Expression::Bool(value)
    }
}

impl From<i64> for Expression {
    fn from(value: i64) -> Expression {
        Expression::Int(value)
    }
}

impl From<Vec<Expression>> for Expression {
    fn from(items: Vec<Expression>) -> Expression {
        Expression::Array(items)
    }
}

impl From<Object> for Expression {
    fn from(members: Object) -> Expression {
        Expression::Object(members)
    }
}

impl<Key: Into<Expression>> FromIterator<(Key, Expression)> for Object {
    fn from_iter<Members: IntoIterator<Item = (Key, Expression)>>(members: Members) -> Object {
        Object(
            members
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
        )
    }
}
