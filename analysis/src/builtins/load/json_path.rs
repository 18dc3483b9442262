//! JSONPath as Bicep accepts it, which is older than RFC 9535.
//!
//! The `$` may be left out, a name after a dot may hold any punctuation, and a filter may use `<>`,
//! `===`, `!==` and `=~ /pattern/`. A path is rewritten to the RFC's form, and then run by a library.

use std::cell::RefCell;

use regex_lite::Regex;
use rustc_hash::FxHashMap;
use serde_json::Value;
use serde_json_path::JsonPath;
use serde_json_path::functions::{LogicalType, ValueType};

use crate::builtins::evaluate::{check_size, fits};

/// Parsing takes time that doubles with each level.
const MAX_BRACKET_DEPTH: usize = 8;

/// Each of these can multiply the work by the size of the document, or double the result. With how often it may occur.
const MULTIPLIERS: [(&str, usize); 3] = [("..", 2), ("$", 4), (",", 12)];

/// The one value that `path` selects, or an array if it selects several.
pub(super) fn select(document: &Value, path: &str) -> Result<Value, String> {
    let unquoted = outside_quotes(path);
    if let Some((mark, limit)) = MULTIPLIERS
        .iter()
        .find(|(mark, limit)| unquoted.matches(mark).count() > *limit)
    {
        return Err(format!(
            "A JSONPath may hold `{mark}` at most {limit} times outside quotes."
        ));
    }
    let parsed = standard_form(path).and_then(|path| JsonPath::parse(&path).ok());
    let parsed = parsed
        .ok_or("This is not a JSONPath, such as `$.a.b[0]` or `.items[?(@.size > 3)].name`.")?;
    let mut selected = parsed.query(document).all();
    // The RFC lists an object's own matches before those inside it. Bicep lists them as they are written.
    if unquoted.contains("..") && !unquoted.contains([':', ',']) {
        let mut positions = FxHashMap::default();
        number_values(document, &mut positions);
        selected.sort_by_key(|value| positions.get(&std::ptr::from_ref(*value)));
    }
    match selected[..] {
        [] => Err("Nothing in the file is at this JSONPath. Names are case-sensitive.".to_owned()),
        [value] => Ok(value.clone()),
        ref values => {
            let mut size = 0;
            let counted = |value: &&Value| {
                size += check_size(value)?;
                fits(size).map(|()| (*value).clone())
            };
            values
                .iter()
                .map(counted)
                .collect::<Result<_, _>>()
                .map_err(|error| error.message)
        }
    }
}

/// Gives each value its position in the order of the text.
fn number_values(value: &Value, positions: &mut FxHashMap<*const Value, usize>) {
    positions.insert(value, positions.len());
    let items = value.as_array().into_iter().flatten();
    let members = value.as_object().into_iter().flat_map(|it| it.values());
    for child in items.chain(members) {
        number_values(child, positions);
    }
}

pub(super) fn may_select_many(path: &str) -> bool {
    let unquoted = outside_quotes(path);
    unquoted.contains(['*', '?', ':', ',']) || unquoted.contains("..")
}

/// How many values `path` tests, if all its searching is one filter, as in `$.roles[?(@.name == 'a')].id`.
pub(super) fn filtered_count(document: &Value, path: &str) -> Option<usize> {
    let (start, rest) = path.split_once("[?")?;
    if may_select_many(start) || may_select_many(rest) || outside_quotes(rest).contains('$') {
        return None;
    }
    match JsonPath::parse(&standard_form(start)?)
        .ok()?
        .query(document)
        .first()?
    {
        Value::Array(items) => Some(items.len()),
        other => Some(other.as_object()?.len()),
    }
}

fn outside_quotes(path: &str) -> String {
    path.split(['\'', '"']).step_by(2).collect()
}

/// The same path in the form of RFC 9535.
fn standard_form(path: &str) -> Option<String> {
    let path = path.trim();
    let mut rest = path
        .strip_prefix('$')
        .filter(|it| it.is_empty() || it.starts_with(['.', '[']))
        .unwrap_or(path);
    let mut standard = String::from("$");
    while !rest.is_empty() {
        standard += &step(&mut rest, &['.', '['], 0)?;
    }
    Some(standard)
}

/// Takes one name, index or filter from the start of `rest`. A name runs up to one of `name_ends`.
fn step(rest: &mut &str, name_ends: &[char], depth: usize) -> Option<String> {
    let descent = if take(rest, "..") { ".." } else { "" };
    take(rest, ".");
    if take(rest, "[") {
        return Some(format!("{descent}[{}]", bracketed(rest, ']', depth + 1)?));
    }
    let (name, after) = rest.split_at(rest.find(name_ends).unwrap_or(rest.len()));
    *rest = after;
    match name {
        "" => None,
        "*" => Some(format!("{descent}[*]")),
        _ => Some(format!("{descent}[{}]", Value::from(name))),
    }
}

/// Takes everything through `closer`, and gives it without that.
fn bracketed(rest: &mut &str, closer: char, depth: usize) -> Option<String> {
    if depth > MAX_BRACKET_DEPTH {
        return None;
    }
    let mut standard = String::new();
    loop {
        let letter = rest.chars().next()?;
        *rest = &rest[letter.len_utf8()..];
        match letter {
            _ if letter == closer => return Some(standard),
            '\'' | '"' => standard += &format!("{letter}{}{letter}", quoted(rest, letter)?),
            '(' => standard += &format!("({})", bracketed(rest, ')', depth + 1)?),
            '@' | '$' => standard += &comparison(rest, letter, depth)?,
            '[' => return None,
            _ => standard.push(letter),
        }
    }
}

/// Takes a path inside a filter, after its `root`, with any operator that the RFC spells otherwise.
fn comparison(rest: &mut &str, root: char, depth: usize) -> Option<String> {
    const NAME_ENDS: &[char] = &['.', '[', ']', ')', ',', ' ', '=', '!', '<', '>', '&', '|'];
    let mut path = root.to_string();
    while rest.starts_with(['.', '[']) {
        path += &step(rest, NAME_ENDS, depth)?;
    }
    *rest = rest.trim_start();
    if take(rest, "===") {
        Some(format!("{path} =="))
    } else if take(rest, "!==") || take(rest, "!=") || take(rest, "<>") {
        // In the RFC, a missing value differs from everything. In Bicep it matches nothing.
        Some(format!("{path} && {path} !="))
    } else if take(rest, "=~") {
        Some(format!(
            "has_pattern({path}, {})",
            Value::from(regex(rest)?)
        ))
    } else {
        Some(path)
    }
}

/// Takes `/pattern/flags`, and gives the pattern with its flags inline.
fn regex(rest: &mut &str) -> Option<String> {
    *rest = rest.trim_start().strip_prefix('/')?;
    let mut pattern = quoted(rest, '/')?.to_owned();
    for flag in std::iter::from_fn(|| ["i", "m", "s"].into_iter().find(|flag| take(rest, flag))) {
        pattern.insert_str(0, &format!("(?{flag})"));
    }
    Regex::new(&pattern).is_ok().then_some(pattern)
}

/// Takes everything through the next `quote` that is not escaped, and gives it without that.
fn quoted<'a>(rest: &mut &'a str, quote: char) -> Option<&'a str> {
    let mut letters = rest.char_indices();
    loop {
        match letters.next()? {
            (_, '\\') => _ = letters.next(),
            (offset, letter) if letter == quote => {
                let text = &rest[..offset];
                *rest = &rest[offset + 1..];
                return Some(text);
            }
            _ => {}
        }
    }
}

/// Removes `prefix` from `rest`. Returns whether it was there.
fn take(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix)
        .map(|after| *rest = after)
        .is_some()
}

/// What `=~` is rewritten to. The attribute registers it with the library.
#[serde_json_path::function]
fn has_pattern(value: ValueType, pattern: ValueType) -> LogicalType {
    thread_local! {
        /// A filter tests every entry against the same few patterns.
        static COMPILED: RefCell<FxHashMap<String, Option<Regex>>> = RefCell::default();
    }
    const MAX_COMPILED: usize = 16;
    let (Some(Value::String(text)), Some(Value::String(pattern))) =
        (value.as_value(), pattern.as_value())
    else {
        return LogicalType::False;
    };
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() > MAX_COMPILED {
            compiled.clear();
        }
        let regex = compiled
            .entry(pattern.clone())
            .or_insert_with(|| Regex::new(pattern).ok());
        regex.as_ref().is_some_and(|it| it.is_match(text)).into()
    })
}
