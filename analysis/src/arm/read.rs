//! Parses a template's JSON values, and the expressions in their strings, into `Expression`s.
//!
//! This is the inverse of `write`. It is needed wherever a template exists only as JSON: imports
//! from one, overrides of `@allowed`, and plans of registry modules. `read_template` builds on it
//! to read a whole template.

use serde_json::Value;

use super::expression::{is_copy, is_in_name};
use super::{Expression, Loop, Object, call};
use crate::limits;
use crate::template::{MAX_EXPRESSION_LENGTH, field};

/// Reads a part of a template in which expressions count. A `copy` array becomes a `Loop` for each
/// of its entries.
pub fn read_template_value(value: &Value) -> Result<Expression, String> {
    read_value(value, read_string)
}

/// Like `read_template_value`, but a malformed expression is an error only once it is evaluated.
pub(super) fn read_leniently(value: &Value) -> Expression {
    fn failing(reason: String) -> Expression {
        call("fail", [reason.as_str().into()])
    }
    let read_text = |text: &str| {
        if text.len() > MAX_EXPRESSION_LENGTH && is_expression(text) {
            let reason = format!("an expression is longer than {MAX_EXPRESSION_LENGTH} characters");
            return Ok(failing(reason));
        }
        Ok(read_string(text).unwrap_or_else(failing))
    };
    read_value(value, read_text).unwrap_or_else(failing)
}

type ReadText = fn(&str) -> Result<Expression, String>;

fn read_value(value: &Value, read_text: ReadText) -> Result<Expression, String> {
    Ok(match value {
        Value::String(text) => read_text(text)?,
        Value::Array(items) => Expression::Array(
            items
                .iter()
                .map(|item| read_value(item, read_text))
                .collect::<Result<_, _>>()?,
        ),
        Value::Object(members) => {
            let mut object = Object::default();
            for (key, value) in members {
                match value
                    .as_array()
                    .filter(|copies| is_copy(key) && copies.iter().all(is_loop))
                {
                    Some(copies) if !copies.is_empty() => {
                        for copy in copies {
                            let name = read_member(copy, "name", read_text)?;
                            object.push(name, read_loop_with(copy, read_text)?);
                        }
                    }
                    _ => object.push(read_text(key)?, read_value(value, read_text)?),
                }
            }
            object.into()
        }
        _ => value.into(),
    })
}

/// Reads the `count` and `input` of one `copy`.
pub(crate) fn read_loop(copy: &Value) -> Result<Expression, String> {
    read_loop_with(copy, read_string)
}

fn read_loop_with(copy: &Value, read_text: ReadText) -> Result<Expression, String> {
    let count = read_member(copy, "count", read_text)?;
    // A count may stand in quotes.
    let count = count
        .as_str()
        .and_then(|digits| digits.parse().ok())
        .map_or(count, Expression::Int);
    Ok(Expression::Loop(Box::new(Loop {
        count,
        input: read_member(copy, "input", read_text)?,
    })))
}

/// Parses what stands between a template's brackets.
pub fn parse_expression(text: &str) -> Result<Expression, String> {
    let mut parser = Parser { text, rest: text };
    let expression = parser.expression(0)?;
    if parser.rest.trim().is_empty() {
        Ok(expression)
    } else {
        Err(parser.expected("the end"))
    }
}

fn is_expression(text: &str) -> bool {
    text.starts_with('[') && !text.starts_with("[[") && text.ends_with(']')
}

fn is_loop(entry: &Value) -> bool {
    field(entry, "input").is_some()
}

fn read_member(copy: &Value, name: &str, read_text: ReadText) -> Result<Expression, String> {
    let member = field(copy, name).ok_or_else(|| format!("a `copy` has no `{name}`"))?;
    read_value(member, read_text)
}

fn read_string(text: &str) -> Result<Expression, String> {
    match text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        Some(inner) if inner.starts_with('[') => Ok(text[1..].into()),
        Some(inner) => parse_expression(inner),
        None => Ok(text.into()),
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn expression(&mut self, mut depth: usize) -> Result<Expression, String> {
        let mut expression = self.operand(deeper(&mut depth)?)?;
        loop {
            let key = if self.take('.') {
                self.word(&[])?.into()
            } else if self.take('[') {
                let index = self.expression(depth)?;
                self.require(']')?;
                index
            } else {
                return Ok(expression);
            };
            deeper(&mut depth)?;
            expression = expression.get(key);
        }
    }

    fn operand(&mut self, depth: usize) -> Result<Expression, String> {
        if self.take('\'') {
            return self.string();
        }
        if self
            .rest
            .starts_with(|first: char| first == '-' || first.is_ascii_digit())
        {
            let digits = self.word(&['-'])?;
            return digits
                .parse()
                .map(Expression::Int)
                .map_err(|_| self.expected("an integer"));
        }
        let name = self.word(&['.'])?;
        self.require('(')?;
        let mut args = Vec::new();
        while !self.take(')') {
            if !args.is_empty() {
                self.require(',')?;
            }
            args.push(self.expression(depth)?);
        }
        let is = |function: &str| name.eq_ignore_ascii_case(function);
        Ok(match args.len() {
            0 if is("null") => Expression::Null,
            0 if is("true") || is("false") => is("true").into(),
            _ if is("createArray") => args.into(),
            count if is("createObject") && count % 2 == 0 => {
                let mut args = args.into_iter();
                Object(std::iter::from_fn(|| args.next().zip(args.next())).collect()).into()
            }
            _ => Expression::Call(name.into(), args),
        })
    }

    fn string(&mut self) -> Result<Expression, String> {
        let mut text = String::new();
        loop {
            let (piece, rest) = self
                .rest
                .split_once('\'')
                .ok_or_else(|| self.expected("a closing quote"))?;
            text.push_str(piece);
            self.rest = rest.strip_prefix('\'').unwrap_or(rest);
            if !rest.starts_with('\'') {
                return Ok(text.as_str().into());
            }
            text.push('\'');
        }
    }

    fn word(&mut self, extra: &[char]) -> Result<&'a str, String> {
        let start = self.rest.trim_start();
        self.rest = start.trim_start_matches(|it: char| is_in_name(it) || extra.contains(&it));
        Some(&start[..start.len() - self.rest.len()])
            .filter(|it| !it.is_empty())
            .ok_or_else(|| self.expected("a name"))
    }

    fn take(&mut self, sign: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest
            .strip_prefix(sign)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn require(&mut self, sign: char) -> Result<(), String> {
        if self.take(sign) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{sign}`")))
        }
    }

    fn expected(&self, wanted: &str) -> String {
        let read = self.text[..self.text.len() - self.rest.len()]
            .chars()
            .count();
        format!("an expression needs {wanted} after {read} characters")
    }
}

fn deeper(depth: &mut usize) -> Result<usize, String> {
    *depth += 1;
    if *depth > limits::EXPRESSION_DEPTH {
        return Err(format!(
            "an expression nests more than {} levels deep",
            limits::EXPRESSION_DEPTH
        ));
    }
    Ok(*depth)
}
