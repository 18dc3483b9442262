//! Functions on strings alone.

use serde_json::Value;

use super::convert::scalar_text;
use super::{
    EvalError, Evaluated, bounded, fits, int_at, items_as, letters, limited, optional, text_at,
    value_at, wrong_type,
};

/// Azure refuses to pad to a greater length.
const MAX_PADDED_LENGTH: i64 = 16;

pub(crate) fn join(args: &[Value]) -> Evaluated {
    let pieces = items_as(args, "a string, an integer or a boolean", scalar_text)?;
    let delimiter = text_at(args, 1)?;
    fits(pieces.len().saturating_mul(delimiter.len()))?;
    bounded(pieces.join(delimiter))
}

pub(crate) fn split(args: &[Value]) -> Evaluated {
    let text = text_at(args, 0)?;
    let delimiters = match value_at(args, 1)? {
        Value::String(delimiter) if delimiter.is_empty() => return bounded(vec![text]),
        Value::String(delimiter) => {
            return bounded(text.split(delimiter.as_str()).collect::<Vec<_>>());
        }
        Value::Array(items) if items.is_empty() => {
            return bounded(text.split(char::is_whitespace).collect::<Vec<_>>());
        }
        Value::Array(_) => items_as(&args[1..], "a string", Value::as_str)?,
        _ => return Err(wrong_type(args, 1, "a string or an array")),
    };
    fits(text.len().saturating_mul(delimiters.len()) / 64)?;
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (offset, _) in text.char_indices() {
        if offset >= start
            && let Some(found) = delimiters
                .iter()
                .find(|it| !it.is_empty() && text[offset..].starts_with(**it))
        {
            pieces.push(&text[start..offset]);
            start = offset + found.len();
        }
    }
    pieces.push(&text[start..]);
    bounded(pieces)
}

pub(crate) fn replace(args: &[Value]) -> Evaluated {
    let (text, old, new) = (text_at(args, 0)?, text_at(args, 1)?, text_at(args, 2)?);
    if old.is_empty() {
        return Err(EvalError::new("The string to look for must not be empty."));
    }
    let count = text.matches(old).count();
    if count == 0 {
        return Ok(text.into());
    }
    fits(count.saturating_mul(new.len()))?;
    Ok(limited(text.replace(old, new))?.into())
}

pub(crate) fn substring(args: &[Value]) -> Evaluated {
    let (text, start) = (text_at(args, 0)?, int_at(args, 1)?);
    let available = (letters::length(text) as i64).saturating_sub(start);
    let count = optional(args, 2, int_at)?.unwrap_or(available);
    if start < 0 || !(0..=available).contains(&count) {
        return Err(EvalError::new(
            "The start and the length must lie within the string; `take` and `skip` need not.",
        ));
    }
    Ok(letters::slice(text, start as usize, count as usize).into())
}

pub(crate) fn starts_with(args: &[Value]) -> Evaluated {
    let (text, prefix) = without_case(args)?;
    Ok(text.starts_with(&prefix).into())
}

pub(crate) fn ends_with(args: &[Value]) -> Evaluated {
    let (text, suffix) = without_case(args)?;
    Ok(text.ends_with(&suffix).into())
}

pub(crate) fn like(args: &[Value]) -> Evaluated {
    let (text, pattern) = without_case(args)?;
    let Some((prefix, rest)) = pattern.split_once('*') else {
        return Ok((text == pattern).into());
    };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut rest) = text
        .strip_prefix(prefix)
        .and_then(|it| it.strip_suffix(suffix))
    else {
        return Ok(false.into());
    };
    for piece in middle.split('*') {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return Ok(false.into()),
        }
    }
    Ok(true.into())
}

pub(crate) fn to_lower(args: &[Value]) -> Evaluated {
    Ok(letters::lower(text_at(args, 0)?).into())
}

pub(crate) fn to_upper(args: &[Value]) -> Evaluated {
    Ok(letters::upper(text_at(args, 0)?).into())
}

pub(crate) fn trim(args: &[Value]) -> Evaluated {
    Ok(text_at(args, 0)?.trim().into())
}

pub(crate) fn pad_left(args: &[Value]) -> Evaluated {
    let text = Some(value_at(args, 0)?)
        .filter(|value| !value.is_boolean())
        .and_then(scalar_text);
    let text = text.ok_or_else(|| wrong_type(args, 0, "a string or an integer"))?;
    let (width, padding) = (int_at(args, 1)?, optional(args, 2, text_at)?.unwrap_or(" "));
    if !(1..=MAX_PADDED_LENGTH).contains(&width) {
        return Err(EvalError::new(format!(
            "The total length must be from 1 to {MAX_PADDED_LENGTH}."
        )));
    }
    if letters::length(padding) != 1 {
        return Err(EvalError::new("The padding must be exactly one character."));
    }
    Ok((padding.repeat((width as usize).saturating_sub(letters::length(&text))) + &text).into())
}

/// The first two arguments, ready to be compared.
pub(super) fn without_case(args: &[Value]) -> Result<(String, String), EvalError> {
    Ok((
        letters::upper(text_at(args, 0)?),
        letters::upper(text_at(args, 1)?),
    ))
}
