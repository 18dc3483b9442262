//! `format`, with .NET's placeholders.

use serde_json::Value;

use super::convert::{json_text, scalar_text};
use super::floats::float_text;
use super::{EvalError, Evaluated, fits, letters, limited, number_format, text_at};

pub(crate) fn format(args: &[Value]) -> Evaluated {
    let mut rest = text_at(args, 0)?;
    let mut text = String::new();
    while let Some(brace) = rest.find(['{', '}']) {
        text.push_str(&rest[..brace]);
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text.push_str(&rest[..1]);
            rest = &rest[2..];
        } else {
            let (inside, after) = rest
                .strip_prefix('{')
                .and_then(|it| it.split_once('}'))
                .ok_or_else(malformed)?;
            text.push_str(&placeholder(inside, &args[1..])?);
            rest = after;
        }
        fits(text.len() + rest.len())?;
    }
    Ok(limited(text + rest)?.into())
}

/// `INDEX[,WIDTH][:STYLE]`
fn placeholder(inside: &str, values: &[Value]) -> Result<String, EvalError> {
    let (position, style) = inside.split_once(':').unwrap_or((inside, ""));
    let (index, width) = position.split_once(',').unwrap_or((position, "0"));
    let (Ok(index), Ok(width)) = (
        index.trim_end().parse::<usize>(),
        width.trim().parse::<i32>(),
    ) else {
        return Err(malformed());
    };
    let value = values.get(index).ok_or_else(|| {
        EvalError::new(format!(
            "A placeholder has no value: there are {}, numbered from 0.",
            values.len()
        ))
    })?;
    let text = match value {
        Value::Null => String::new(),
        Value::Array(_) | Value::Object(_) => json_text(value).replace('"', "'"),
        Value::Number(number) if !style.is_empty() => number_format::write(number, style)?,
        scalar => scalar_text(scalar).map_or_else(
            || float_text(scalar.as_f64().unwrap_or_default()),
            String::from,
        ),
    };
    let missing = (width.unsigned_abs() as usize).saturating_sub(letters::length(&text));
    fits(missing)?;
    Ok(if width < 0 {
        text + &" ".repeat(missing)
    } else {
        " ".repeat(missing) + &text
    })
}

fn malformed() -> EvalError {
    EvalError::new("A brace must belong to a placeholder such as `{0}`, or be doubled.")
}
