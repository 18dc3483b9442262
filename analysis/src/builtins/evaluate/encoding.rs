//! Base64, data URIs and percent-encoding.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::convert::{json_text, scalar_text};
use super::{EvalError, Evaluated, bounded, limited, parse_json, text_at, value_at, wrong_type};

pub(crate) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

pub(crate) fn base64(args: &[Value]) -> Evaluated {
    Ok(limited(BASE64.encode(text_at(args, 0)?))?.into())
}

pub(crate) fn base64_to_string(args: &[Value]) -> Evaluated {
    decode(text_at(args, 0)?).and_then(bounded)
}

pub(crate) fn base64_to_json(args: &[Value]) -> Evaluated {
    parse_json(&decode(text_at(args, 0)?)?)
}

pub(crate) fn data_uri(args: &[Value]) -> Evaluated {
    let (media, data) = match value_at(args, 0)? {
        Value::String(text) => ("text/plain", BASE64.encode(text)),
        Value::Null => return Err(wrong_type(args, 0, "other than null")),
        value => {
            let text = scalar_text(value).unwrap_or_else(|| json_text(value).into());
            ("application/json", BASE64.encode(&*text))
        }
    };
    bounded(format!("data:{media};charset=utf-8;base64,{data}"))
}

pub(crate) fn data_uri_to_string(args: &[Value]) -> Evaluated {
    let parts = text_at(args, 0)?
        .split_once(',')
        .map(|(header, data)| (header.to_ascii_lowercase(), data));
    let Some((header, data)) = parts.filter(|(header, _)| header.starts_with("data:")) else {
        return Err(EvalError::new(
            "A data URI must have the form `data:TYPE;base64,DATA`.",
        ));
    };
    let charset = header
        .split(';')
        .find_map(|part| part.strip_prefix("charset="));
    if charset.is_some_and(|charset| !["utf-8", "utf8", "us-ascii"].contains(&charset)) {
        return Err(EvalError::unsupported(
            "Tricep decodes only data URIs whose character set is UTF-8.",
        ));
    }
    bounded(if header.ends_with(";base64") {
        decode(data)?
    } else {
        unescape(data)
    })
}

pub(crate) fn uri_component(args: &[Value]) -> Evaluated {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    bounded(utf8_percent_encode(text_at(args, 0)?, RESERVED).to_string())
}

pub(crate) fn uri_component_to_string(args: &[Value]) -> Evaluated {
    Ok(unescape(&text_at(args, 0)?.replace('+', " ")).into())
}

fn decode(text: &str) -> Result<String, EvalError> {
    let bytes = BASE64.decode(text.replace([' ', '\t', '\r', '\n'], ""));
    let bytes = bytes.map_err(|_| {
        EvalError::new("The text must be Base64, padded with `=` to a multiple of 4.")
    })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
