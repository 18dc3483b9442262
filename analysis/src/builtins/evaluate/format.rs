//! `format`, with .NET's placeholders and its common formats for integers.

use serde_json::Value;

use super::convert::{float_text, json_text, scalar_text};
use super::{EvalError, Evaluated, fits, letters, text_at};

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
    Ok((text + rest).into())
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
        Value::Number(number) if !style.is_empty() => {
            (number.as_i64().and_then(|number| styled(number, style))).ok_or_else(|| {
                EvalError::unsupported(
                    "Tricep formats integers only, with a standard format or one like #,##0.00.",
                )
            })?
        }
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

fn styled(number: i64, style: &str) -> Option<String> {
    let (sign, size) = (
        if number < 0 { "-" } else { "" },
        number.unsigned_abs().to_string(),
    );
    if style.starts_with(['0', '#']) {
        return Some(sign.to_owned() + &patterned(&size, style)?);
    }
    let (kind, precision) = style.split_at_checked(1)?;
    let precision = if precision.is_empty() {
        None
    } else {
        Some(usize::from(precision.parse::<u8>().ok()?))
    };
    let (width, zeros) = (precision.unwrap_or(0), fraction(precision.unwrap_or(2)));
    Some(match kind {
        "B" | "b" => format!("{number:0width$b}"),
        "C" | "c" if number < 0 => format!("(¤{}{zeros})", in_thousands(&size)),
        "C" | "c" => format!("¤{}{zeros}", in_thousands(&size)),
        "D" | "d" => format!("{sign}{size:0>width$}"),
        "E" | "e" => format!("{sign}{}", scientific(&size, precision.unwrap_or(6), kind)?),
        "F" | "f" => format!("{number}{zeros}"),
        "G" | "g" | "R" | "r" if width == 0 || width >= size.len() => number.to_string(),
        "N" | "n" => format!("{sign}{}{zeros}", in_thousands(&size)),
        "P" | "p" => format!(
            "{sign}{}{zeros} %",
            in_thousands(&(i128::from(number).abs() * 100).to_string())
        ),
        "X" => format!("{number:0width$X}"),
        "x" => format!("{number:0width$x}"),
        _ => return None,
    })
}

/// A custom format of digits, such as `#,##0.00`. `None` if it holds text, or a comma that divides by a thousand.
fn patterned(digits: &str, pattern: &str) -> Option<String> {
    let (whole, decimals) = pattern.split_once('.').unwrap_or((pattern, ""));
    let places = whole.replace(',', "");
    if whole.ends_with(',')
        || !places
            .chars()
            .chain(decimals.chars())
            .all(|it| it == '0' || it == '#')
    {
        return None;
    }
    let digits = digits.trim_start_matches('0');
    let padded = "0".repeat(
        places
            .trim_start_matches('#')
            .len()
            .saturating_sub(digits.len()),
    ) + digits;
    let grouped = if whole.contains(',') {
        in_thousands(&padded)
    } else {
        padded
    };
    Some(grouped + &fraction(decimals.trim_end_matches('#').len()))
}

/// Rounds a half upwards.
fn scientific(digits: &str, decimals: usize, letter: &str) -> Option<String> {
    let dropped = digits.len().saturating_sub(decimals + 1) as u32;
    let rounded = (digits.parse::<u128>().ok()? + 10u128.pow(dropped) / 2).to_string();
    let kept = format!("{rounded:0<width$.width$}", width = decimals + 1);
    let point = if decimals == 0 { "" } else { "." };
    Some(format!(
        "{}{point}{}{letter}+{:03}",
        &kept[..1],
        &kept[1..],
        rounded.len() - 1
    ))
}

fn fraction(decimals: usize) -> String {
    if decimals == 0 {
        String::new()
    } else {
        ".".to_owned() + &"0".repeat(decimals)
    }
}

fn in_thousands(digits: &str) -> String {
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join(",")
}

fn malformed() -> EvalError {
    EvalError::new("A brace must belong to a placeholder such as `{0}`, or be doubled.")
}
