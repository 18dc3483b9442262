//! Functions on arrays, most of which also take strings.

use serde_json::Value;

use super::convert::scalar_text;
use super::operators::{property, same};
use super::text::without_case;
use super::{
    Evaluated, array_at, bounded, each, int_at, items_as, letters, limited, text_at, value_at,
    wrong_type,
};

const SEQUENCE: &str = "an array or a string";
const CONTAINER: &str = "an array, an object or a string";

pub(crate) fn concat(args: &[Value]) -> Evaluated {
    if value_at(args, 0)?.is_array() {
        return bounded(each(args, array_at)?.concat());
    }
    let piece = |index| {
        scalar_text(&args[index]).ok_or_else(|| wrong_type(args, index, "text, like the first"))
    };
    let text = (0..args.len()).map(piece).collect::<Result<String, _>>()?;
    Ok(limited(text)?.into())
}

pub(crate) fn contains(args: &[Value]) -> Evaluated {
    let wanted = value_at(args, 1)?;
    Ok(Value::Bool(match &args[0] {
        Value::Array(items) => items.iter().any(|item| same(item, wanted)),
        Value::Object(object) => property(object, text_at(args, 1)?).is_some(),
        Value::String(text) => text.contains(text_at(args, 1)?),
        _ => return Err(wrong_type(args, 0, CONTAINER)),
    }))
}

pub(crate) fn empty(args: &[Value]) -> Evaluated {
    Ok((value_at(args, 0)?.is_null() || length(args)? == 0).into())
}

pub(crate) fn length(args: &[Value]) -> Evaluated {
    match value_at(args, 0)? {
        Value::Array(items) => Ok(items.len().into()),
        Value::Object(object) => Ok(object.len().into()),
        Value::String(text) => Ok(letters::length(text).into()),
        _ => Err(wrong_type(args, 0, CONTAINER)),
    }
}

pub(crate) fn first(args: &[Value]) -> Evaluated {
    part(args, |_| 0, 1).map(only_item)
}

pub(crate) fn last(args: &[Value]) -> Evaluated {
    part(args, |length| length.saturating_sub(1), 1).map(only_item)
}

pub(crate) fn skip(args: &[Value]) -> Evaluated {
    let count = int_at(args, 1)?.max(0) as usize;
    part(args, |_| count, usize::MAX)
}

pub(crate) fn take(args: &[Value]) -> Evaluated {
    part(args, |_| 0, int_at(args, 1)?.max(0) as usize)
}

pub(crate) fn index_of(args: &[Value]) -> Evaluated {
    let wanted = value_at(args, 1)?;
    if let Value::Array(items) = &args[0] {
        return Ok(position(items.iter().position(|item| same(item, wanted))));
    }
    let (text, wanted) = without_case(args)?;
    Ok(position(
        text.find(&wanted)
            .map(|offset| letters::length(&text[..offset])),
    ))
}

pub(crate) fn last_index_of(args: &[Value]) -> Evaluated {
    let wanted = value_at(args, 1)?;
    if let Value::Array(items) = &args[0] {
        return Ok(position(items.iter().rposition(|item| same(item, wanted))));
    }
    let (text, wanted) = without_case(args)?;
    // Official quirk: Azure finds the empty string at the last character, not after it.
    let shift = usize::from(wanted.is_empty());
    Ok(position(text.rfind(&wanted).map(|offset| {
        letters::length(&text[..offset]).saturating_sub(shift)
    })))
}

pub(crate) fn flatten(args: &[Value]) -> Evaluated {
    Ok(items_as(args, "an array", Value::as_array)?
        .into_iter()
        .flatten()
        .cloned()
        .collect())
}

/// Up to `count` items or characters of the first argument, whose length decides the `start`.
fn part(args: &[Value], start: impl Fn(usize) -> usize, count: usize) -> Evaluated {
    match value_at(args, 0)? {
        Value::Array(items) => Ok(items
            .iter()
            .skip(start(items.len()))
            .take(count)
            .cloned()
            .collect()),
        Value::String(text) => Ok(letters::slice(text, start(letters::length(text)), count).into()),
        _ => Err(wrong_type(args, 0, SEQUENCE)),
    }
}

fn only_item(part: Value) -> Value {
    match part {
        Value::Array(mut items) => items.pop().unwrap_or_default(),
        text => text,
    }
}

fn position(found: Option<usize>) -> Value {
    found.map_or(Value::from(-1), Value::from)
}
