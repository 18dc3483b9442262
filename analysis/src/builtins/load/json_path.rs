//! JSONPath as Bicep accepts it: the `$` may be left out, and a name after a dot may hold any punctuation.

use serde_json::Value;
use serde_json_path::JsonPath;

use crate::builtins::evaluate::{check_size, fits};

/// Parsing takes time that doubles with each level.
const DEEPEST_BRACKETS: usize = 8;

/// Each of these can multiply the work by the size of the document, or double the result. With how often it may occur.
const MULTIPLIERS: [(&str, usize); 3] = [("..", 2), ("$", 4), (",", 12)];

/// The one value that `path` selects, or an array if it selects several.
pub(super) fn select(document: &Value, path: &str) -> Result<Value, String> {
    let unquoted = outside_quotes(path);
    if let Some((mark, most)) = MULTIPLIERS
        .iter()
        .find(|(mark, most)| unquoted.matches(mark).count() > *most)
    {
        return Err(format!(
            "A JSONPath may hold `{mark}` at most {most} times outside quotes."
        ));
    }
    let parsed = standard_form(path).and_then(|path| JsonPath::parse(&path).ok());
    let parsed = parsed
        .ok_or("This is not a JSONPath, such as `$.a.b[0]` or `.items[?(@.size > 3)].name`.")?;
    match parsed.query(document).all()[..] {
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
        if rest.starts_with("..") {
            standard.push_str("..");
        }
        rest = rest
            .strip_prefix("..")
            .or_else(|| rest.strip_prefix('.'))
            .unwrap_or(rest);
        let end = if rest.starts_with('[') {
            brackets_end(rest)?
        } else {
            rest.find(['.', '[']).unwrap_or(rest.len())
        };
        match &rest[..end] {
            "" => return None,
            "*" => standard.push_str("[*]"),
            step if step.starts_with('[') => standard.push_str(step),
            name => standard.push_str(&format!("[{}]", Value::from(name))),
        }
        rest = &rest[end..];
    }
    Some(standard)
}

fn brackets_end(text: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0, None);
    let mut letters = text.char_indices();
    while let Some((offset, letter)) = letters.next() {
        match (letter, quote) {
            ('\\', Some(_)) => _ = letters.next(),
            (_, Some(open)) => quote = quote.filter(|_| letter != open),
            ('\'' | '"', None) => quote = Some(letter),
            ('[' | '(', None) if depth == DEEPEST_BRACKETS => return None,
            ('[' | '(', None) => depth += 1,
            (']' | ')', None) if depth == 1 => return Some(offset + 1),
            (']' | ')', None) => depth -= 1,
            _ => {}
        }
    }
    None
}
