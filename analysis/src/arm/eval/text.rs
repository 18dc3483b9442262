//! Functions on partly known strings. Each keeps as much as it can of the known pieces, the length and the alphabet.

use std::hash::{Hash, Hasher};

use serde_json::Value as Json;
use smallvec::SmallVec;

use super::functions::Application;
use super::handles::Marks;
use super::value::identity_hasher;
use super::{Alphabet, Error, Evaluated, Facts, Kind, Unknown, Value};
use crate::builtins;

/// `None` if nothing can be said beyond the type of the result.
pub(super) fn apply(call: &Application<'_>) -> Evaluated<Option<Value>> {
    let is_string = |value: &Value| value.kind() == Some(Kind::String);
    let result = match (call.lower_name, call.args) {
        ("format", [Value::String(pattern), ..]) if has_only_plain_holes(pattern) => {
            run_on_marks(call)?
        }
        ("concat", args) if args.iter().any(is_string) => run_on_marks(call)?,
        ("join", [Value::Array(_), _]) => run_on_marks(call)?,
        ("split", [text, Value::String(sought)]) if lies_in_known_pieces(text, sought) => {
            run_on_marks(call)?
        }
        ("replace", [text, Value::String(sought), _]) if lies_in_known_pieces(text, sought) => {
            run_on_marks(call)?
        }
        ("replace", [text, Value::String(old), Value::String(new)]) => {
            replace_letter(text, old, new)
        }
        ("tolower" | "toupper", [text @ Value::Unknown(_)]) => {
            Some(text.with_case(call.lower_name == "toupper"))
        }
        ("string", [text]) if is_string(text) => Some(text.clone()),
        ("string", [value @ Value::Unknown(_)]) => {
            Some(call.unknown().with(value.text_facts()).into())
        }
        ("trim", [text]) if is_string(text) && !text.facts().alphabet.may_hold_white_space() => {
            Some(text.clone())
        }
        ("take", [text, Value::Int(count)]) if is_string(text) => {
            Some(take(text, usize::try_from(*count).unwrap_or(0)))
        }
        ("substring", [text, Value::Int(start), Value::Int(count)]) if is_string(text) => {
            substring(call, text, *start, *count)?
        }
        ("startswith", [text, Value::String(prefix)]) => {
            ends_match(text.pieces()[0].as_str(), prefix, |a, b| a.starts_with(b))
        }
        ("endswith", [text, Value::String(suffix)]) => {
            let last = text.pieces().last().and_then(Value::as_str);
            ends_match(last, suffix, |a, b| a.ends_with(b))
        }
        ("contains", [text, Value::String(sought)]) if is_string(text) => contains(text, sought),
        _ => None,
    };
    Ok(result.map(|result| call.unknown().spelling(result)))
}

/// Whether two strings differ in their known start or end, or one holds a character that the other cannot.
pub(super) fn are_different(left: &Value, right: &Value) -> bool {
    let cannot_hold = |text: &Value, other: &Value| {
        let alphabet = text.facts().alphabet;
        known_pieces(other).any(|piece| !alphabet.includes(Alphabet::of(piece)))
    };
    let starts = [left, right].map(|text| text.pieces()[0].as_str().unwrap_or(""));
    let ends = [left, right].map(|it| it.pieces().last().and_then(Value::as_str).unwrap_or(""));
    let starts_agree = starts[0].starts_with(starts[1]) || starts[1].starts_with(starts[0]);
    let ends_agree = ends[0].ends_with(ends[1]) || ends[1].ends_with(ends[0]);
    !starts_agree || !ends_agree || cannot_hold(left, right) || cannot_hold(right, left)
}

impl Value {
    /// `toUpper` of a string, or else `toLower`.
    pub fn with_case(&self, is_upper: bool) -> Value {
        let function = if is_upper { "toUpper" } else { "toLower" };
        let change = |piece: &Value| {
            let facts = piece.text_facts();
            match piece {
                Value::String(text) if text.is_ascii() && !is_upper => {
                    text.to_ascii_lowercase().as_str().into()
                }
                Value::String(_) => run(function, std::slice::from_ref(piece)),
                _ if facts.alphabet.is_kept_by_case_change(is_upper) => piece.clone(),
                _ if is_call_of(piece, function) => piece.clone(),
                _ => {
                    let alphabet = facts.alphabet.with_case(is_upper);
                    let changed = Unknown::call(function, std::slice::from_ref(piece));
                    changed.with(Facts { alphabet, ..facts }).into()
                }
            }
        };
        let pieces: Vec<Value> = self.pieces().iter().map(change).collect();
        Value::concatenated(&pieces)
    }

    /// For each of the `segments`, an identity of the string up to its end, in which letter case means nothing.
    pub fn prefix_keys(&self) -> SmallVec<[u64; 16]> {
        let (mut keys, mut hasher) = (SmallVec::new(), identity_hasher());
        for piece in self.pieces() {
            let lower = match piece {
                Value::String(text) if text.is_ascii() => text.to_ascii_lowercase(),
                Value::String(_) => piece.with_case(false).as_str().unwrap_or("").to_owned(),
                _ => {
                    match piece.as_unknown().and_then(Unknown::as_call) {
                        Some(("toLower", [inner])) => inner.digest(&mut hasher),
                        _ => piece.digest(&mut hasher),
                    }
                    continue;
                }
            };
            for (position, part) in lower.as_bytes().split(|&it| it == b'/').enumerate() {
                if position > 0 {
                    keys.push(hasher.finish());
                    hasher.write_u8(b'/');
                }
                if !part.is_empty() {
                    part.hash(&mut hasher);
                }
            }
        }
        keys.push(hasher.finish());
        keys
    }

    /// The parts between the slashes that a string is known to have. Its unknown pieces may hide more.
    pub fn segments(&self) -> Vec<Value> {
        let joined = |pieces: &mut SmallVec<[Value; 4]>| match &std::mem::take(pieces)[..] {
            [known @ Value::String(_)] => known.clone(),
            pieces => Value::concatenated(pieces),
        };
        let mut segments = Vec::new();
        let mut current = SmallVec::new();
        for piece in self.pieces() {
            let Value::String(text) = piece else {
                current.push(piece.clone());
                continue;
            };
            for (position, part) in text.split('/').enumerate() {
                if position > 0 {
                    segments.push(joined(&mut current));
                }
                current.push(part.into());
            }
        }
        segments.push(joined(&mut current));
        segments
    }
}

fn is_call_of(value: &Value, function: &str) -> bool {
    let call = value.as_unknown().and_then(Unknown::as_call);
    call.is_some_and(|(name, _)| name == function)
}

/// Runs a function that cannot fail on these known arguments, except by making a value that is too large.
fn run(function: &str, args: &[Value]) -> Value {
    let json: Vec<Json> = args.iter().map(Value::to_json).collect();
    let evaluate = builtins::arm_function(function).and_then(|it| it.evaluate);
    match evaluate.map(|evaluate| evaluate(&json)) {
        Some(Ok(result)) => (&result).into(),
        _ => Unknown::call(function, args).into(),
    }
}

fn known_pieces(text: &Value) -> impl Iterator<Item = &str> {
    text.pieces().iter().filter_map(Value::as_str)
}

/// Runs the function itself, with one character in place of each unknown piece.
fn run_on_marks(call: &Application<'_>) -> Evaluated<Option<Value>> {
    let mut marks = Marks::default();
    let mut encode_scalar = |value: &Value| match value {
        Value::String(_) | Value::Unknown(_) => marks.encode(value).map(Json::from),
        Value::Array(_) | Value::Object(_) => None,
        scalar => Some(scalar.to_json()),
    };
    let mut encode = |value: &Value| match value {
        Value::Array(items) if call.lower_name == "join" => {
            items.iter().map(&mut encode_scalar).collect()
        }
        scalar => encode_scalar(scalar),
    };
    let Some(args) = call
        .args
        .iter()
        .map(&mut encode)
        .collect::<Option<Vec<Json>>>()
    else {
        return Ok(None);
    };
    let decode = |text: &Json| Some(marks.decode(text.as_str()?));
    Ok(match call.run(&args)? {
        Json::Array(items) => items
            .iter()
            .map(decode)
            .collect::<Option<Vec<_>>>()
            .map(Value::from),
        text => decode(&text),
    })
}

/// Whether no placeholder has a width or a style, whose effect depends on the value.
fn has_only_plain_holes(pattern: &str) -> bool {
    pattern.split('{').skip(1).all(|after_brace| {
        let after_digits = after_brace.trim_start_matches(|it: char| it.is_ascii_digit());
        after_digits.len() == after_brace.len() || after_digits.starts_with('}')
    })
}

/// Whether each place where `text` holds `sought` lies within one known piece.
fn lies_in_known_pieces(text: &Value, sought: &str) -> bool {
    let letters = Alphabet::of(sought);
    let mut unknowns = text.pieces().iter().filter(|piece| !piece.is_known());
    unknowns.all(|piece| {
        let facts = piece.text_facts();
        let separates_neighbours = facts.min_length > 0 || sought.len() == 1;
        separates_neighbours && !facts.alphabet.overlaps(letters)
    })
}

/// A single character cannot span two pieces, so it is replaced in each.
fn replace_letter(text: &Value, old: &str, new: &str) -> Option<Value> {
    if old.len() != 1 || new.len() > 1 || text.as_unknown().is_none() {
        return None;
    }
    let replace = |piece: &Value| {
        let args = [piece.clone(), old.into(), new.into()];
        let facts = piece.text_facts();
        if piece.is_known() {
            return run("replace", &args);
        }
        if !facts.alphabet.overlaps(Alphabet::of(old)) {
            return piece.clone();
        }
        let alphabet = facts.alphabet.without(Alphabet::of(old));
        let alphabet = alphabet.union(Alphabet::of(new));
        let facts = match (new, old) {
            ("", "-") if is_call_of(piece, "guid") || is_call_of(piece, "newGuid") => {
                Facts::string(32, 32, alphabet)
            }
            ("", _) => Facts::string(0, facts.max_length, alphabet),
            _ => Facts { alphabet, ..facts },
        };
        Unknown::call("replace", &args).with(facts).into()
    };
    let pieces: Vec<Value> = text.pieces().iter().map(replace).collect();
    Some(Value::concatenated(&pieces))
}

fn take(text: &Value, count: usize) -> Value {
    let mut kept = Vec::new();
    let mut room = count;
    let mut rest = text.pieces();
    while let [first, others @ ..] = rest
        && let Some(length) = first.text_facts().exact_length()
        && length <= room
    {
        kept.push(first.clone());
        room -= length;
        rest = others;
    }
    // A piece that fills the room makes those after it irrelevant.
    if rest
        .first()
        .is_some_and(|first| first.text_facts().min_length >= room)
    {
        rest = &rest[..1];
    }
    let rest = Value::concatenated(rest);
    let facts = rest.facts();
    let args = [rest.clone(), Value::Int(room as i64)];
    if facts.max_length <= room {
        kept.push(rest);
    } else if rest.is_known() {
        kept.push(run("take", &args));
    } else if room > 0 {
        let facts = Facts::string(facts.min_length.min(room), room, facts.alphabet);
        kept.push(Unknown::call("take", &args).with(facts).into());
    }
    Value::concatenated(&kept)
}

fn substring(
    call: &Application<'_>,
    text: &Value,
    start: i64,
    count: i64,
) -> Evaluated<Option<Value>> {
    let (Ok(start), Ok(count)) = (usize::try_from(start), usize::try_from(count)) else {
        return Ok(None);
    };
    let facts = text.facts();
    let end = start.saturating_add(count);
    if end > facts.max_length {
        return Err(Error::new(format!(
            "`substring` needs {end} characters, but the string has at most {}. `take` accepts a shorter one.",
            facts.max_length
        )));
    }
    if start == 0 && count <= facts.min_length {
        return Ok(Some(take(text, count)));
    }
    let facts = Facts::string(count, count, facts.alphabet);
    Ok(Some(call.unknown().with(facts).into()))
}

/// `startsWith` or `endsWith`, from the known piece at that end.
fn ends_match(end: Option<&str>, sought: &str, matches: fn(&str, &str) -> bool) -> Option<Value> {
    let end = end.filter(|end| end.is_ascii() && sought.is_ascii())?;
    let (end, sought) = (end.to_ascii_lowercase(), sought.to_ascii_lowercase());
    if matches(&end, &sought) {
        return Some(true.into());
    }
    (!matches(&sought, &end)).then_some(false.into())
}

fn contains(text: &Value, sought: &str) -> Option<Value> {
    if known_pieces(text).any(|piece| piece.contains(sought)) {
        return Some(true.into());
    }
    let is_absent = !sought.is_empty() && lies_in_known_pieces(text, sought);
    is_absent.then_some(false.into())
}
