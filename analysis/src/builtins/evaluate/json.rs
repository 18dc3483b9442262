//! Reads JSON as leniently as Azure does.
//!
//! Comments, single quotes, bare keys, trailing commas, line breaks in strings, octal numbers and
//! `undefined` are all accepted. So are brackets left open at the end, and anything at all after the
//! first value. Where that leniency drops or changes something, the reader records a `Misread`.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde_json::{Map, Value};

use super::floats::{float_text, float_value};
use super::{EvalError, Evaluated, check_depth, check_size};
use crate::template::escape_control_characters;

/// What a JSON or YAML text holds.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Document {
    pub(crate) value: Value,
    pub(crate) misreads: Misreads,
}

/// Text that is accepted, but does not give the value that its author would expect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Misread {
    TextAfterValue,
    SecondDocument,
    UnclosedBracket,
    RepeatedKey,
    OctalNumber,
    LeadingZero,
    RoundedInteger,
    NotFinite,
}

/// The first line on which each kind of `Misread` occurs.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Misreads(pub(crate) Vec<(Misread, usize)>);

impl Misreads {
    pub(crate) fn add(&mut self, misread: Misread, line: impl FnOnce() -> usize) {
        if self.0.iter().all(|(known, _)| *known != misread) {
            self.0.push((misread, line()));
        }
    }
}

/// The value of `json(text)`. A number that is not finite becomes its name, as when Azure writes it out.
pub(crate) fn parse_json(text: &str) -> Evaluated {
    let document = read(text, |number| float_text(number).into())?;
    Ok(document.value)
}

/// The content of a loaded file.
pub(crate) fn read_json_document(text: &str) -> Result<Document, EvalError> {
    read(text, float_value)
}

fn read(text: &str, non_finite: fn(f64) -> Value) -> Result<Document, EvalError> {
    let text = escape_control_characters(text);
    let mut reader = Reader {
        text: &text,
        scanner: Scanner::new(&text, &ScannerOptions::default()),
        non_finite,
        misreads: Misreads::default(),
    };
    let Some(first) = reader.next()? else {
        return Err(EvalError::new("The JSON holds no value."));
    };
    let value = reader.value(first, 0)?;
    if !matches!(reader.next(), Ok(None)) {
        reader.note(Misread::TextAfterValue);
    }
    check_size(&value)?;
    Ok(Document {
        value,
        misreads: reader.misreads,
    })
}

struct Reader<'a> {
    text: &'a str,
    scanner: Scanner<'a>,
    non_finite: fn(f64) -> Value,
    misreads: Misreads,
}

impl<'a> Reader<'a> {
    /// The next token that is not a comment.
    fn next(&mut self) -> Result<Option<Token<'a>>, EvalError> {
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {}
                Ok(token) => return Ok(token),
                Err(error) => return Err(self.malformed_at(error.range().start)),
            }
        }
    }

    fn expect_token(&mut self) -> Result<Token<'a>, EvalError> {
        self.next()?.ok_or_else(|| self.malformed())
    }

    fn value(&mut self, first: Token<'a>, depth: usize) -> Evaluated {
        check_depth(depth)?;
        match first {
            Token::OpenBracket => self.array(depth),
            Token::OpenBrace => self.object(depth),
            Token::String(text) => Ok(text.into()),
            Token::Boolean(truth) => Ok(truth.into()),
            Token::Null | Token::Word("undefined") => Ok(Value::Null),
            Token::Number(_) | Token::Word("NaN" | "Infinity") => self.number(),
            _ => Err(self.malformed()),
        }
    }

    fn array(&mut self, depth: usize) -> Evaluated {
        let mut items = Vec::new();
        loop {
            match self.expect_token()? {
                Token::CloseBracket => break,
                first => items.push(self.value(first, depth + 1)?),
            }
            if !self.continues_until(Token::CloseBracket)? {
                break;
            }
        }
        Ok(items.into())
    }

    fn object(&mut self, depth: usize) -> Evaluated {
        let mut members = Map::new();
        loop {
            let key = match self.expect_token()? {
                Token::CloseBrace => break,
                Token::String(key) => key.into_owned(),
                key @ (Token::Word(_) | Token::Number(_) | Token::Boolean(_) | Token::Null) => {
                    key.as_str().to_owned()
                }
                _ => return Err(self.malformed()),
            };
            let key_start = self.scanner.token_start();
            if self.expect_token()? != Token::Colon {
                return Err(self.malformed());
            }
            let first = self.expect_token()?;
            if first != Token::Word("undefined") {
                let value = self.value(first, depth + 1)?;
                if members.get(&key).is_some_and(|earlier| *earlier != value) {
                    self.note_at(Misread::RepeatedKey, key_start);
                }
                members.insert(key, value);
            }
            if !self.continues_until(Token::CloseBrace)? {
                break;
            }
        }
        Ok(members.into())
    }

    /// Reads what follows an item or a member. Returns whether it is a comma.
    fn continues_until(&mut self, closer: Token<'a>) -> Result<bool, EvalError> {
        match self.next()? {
            Some(Token::Comma) => Ok(true),
            Some(token) if token == closer => Ok(false),
            Some(_) => Err(self.malformed()),
            None => {
                self.note_at(Misread::UnclosedBracket, self.text.trim_end().len());
                Ok(false)
            }
        }
    }

    fn number(&mut self) -> Evaluated {
        let start = self.scanner.token_start();
        // The scanner ends a token after each leading zero.
        while self.text[self.scanner.token_end()..].starts_with(|next: char| next.is_ascii_digit())
        {
            self.next()?;
        }
        let text = &self.text[start..self.scanner.token_end()];
        let is_integer = text
            .trim_start_matches(['+', '-'])
            .bytes()
            .all(|byte| byte.is_ascii_digit());
        let integer = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => i64::from_str_radix(&text[2..], 16).ok(),
            [b'0', _, ..] if is_integer => {
                let octal = i64::from_str_radix(text, 8).map_err(|_| self.malformed_at(start))?;
                if octal > 7 {
                    self.note(Misread::OctalNumber);
                }
                Some(octal)
            }
            _ => text.parse().ok(),
        };
        if let Some(integer) = integer {
            return Ok(integer.into());
        }
        if let Ok(large) = text.parse::<u64>() {
            return Ok(large.into());
        }
        let number: f64 = text.parse().map_err(|_| self.malformed_at(start))?;
        if !number.is_finite() {
            self.note(Misread::NotFinite);
            return Ok((self.non_finite)(number));
        }
        if is_integer {
            self.note(Misread::RoundedInteger);
        }
        Ok(number.into())
    }

    fn note(&mut self, misread: Misread) {
        self.note_at(misread, self.scanner.token_start());
    }

    fn note_at(&mut self, misread: Misread, offset: usize) {
        self.misreads.add(misread, || position(self.text, offset).0);
    }

    fn malformed(&self) -> EvalError {
        self.malformed_at(self.scanner.token_start())
    }

    fn malformed_at(&self, offset: usize) -> EvalError {
        let (line, column) = position(self.text, offset);
        EvalError::new(format!(
            "The JSON is malformed at line {line}, column {column}."
        ))
    }
}

/// The line and column of `offset`, both counted from 1.
fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let line = before.matches('\n').count() + 1;
    (line, before[line_start..].chars().count() + 1)
}
