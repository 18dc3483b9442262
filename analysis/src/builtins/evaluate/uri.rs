//! Resolving, splitting and building URIs.

use serde_json::{Value, json};
use url::{Position, Url};

use super::operators::property;
use super::{EvalError, Evaluated, bounded, object_at, text_at};

pub(crate) fn uri(args: &[Value]) -> Evaluated {
    let joined = absolute(text_at(args, 0)?)?.join(text_at(args, 1)?);
    let url = &joined
        .map_err(|_| EvalError::new("The second argument must be a URI or a relative path."))?;
    bounded(with_apostrophes(
        canonical(url),
        &[text_at(args, 0)?, text_at(args, 1)?],
    )?)
}

pub(crate) fn parse_uri(args: &[Value]) -> Evaluated {
    let url = absolute(text_at(args, 0)?)?;
    bounded(json!({
        "scheme": url.scheme(),
        "host": url.host_str().unwrap_or_default().to_ascii_lowercase(),
        "port": url.port(),
        "path": path(&url),
        "query": with_apostrophes(escape(&url[Position::AfterPath..Position::AfterQuery]), &[text_at(args, 0)?])?,
    }))
}

pub(crate) fn build_uri(args: &[Value]) -> Evaluated {
    let object = object_at(args, 0)?;
    let part = |name| property(object, name).filter(|value| !value.is_null());
    let text = |name| match part(name) {
        Some(value) => value
            .as_str()
            .ok_or_else(|| EvalError::new(format!("The {name} must be a string."))),
        None => Ok(""),
    };
    let port = part("port").map_or(String::new(), |port| format!(":{port}"));
    let mut url =
        Url::parse(&format!("{}://{}{port}", text("scheme")?, text("host")?)).map_err(|_| {
            EvalError::new(
                "A URI needs a valid scheme and host, and any port must be from 0 to 65535.",
            )
        })?;
    url.set_path(text("path")?);
    let query = text("query")?;
    url.set_query(Some(query.strip_prefix('?').unwrap_or(query)).filter(|query| !query.is_empty()));
    bounded(with_apostrophes(canonical(&url), &[query, text("path")?])?)
}

fn absolute(text: &str) -> Result<Url, EvalError> {
    Url::parse(text)
        .map_err(|_| EvalError::new("The URI must be absolute, with a scheme such as `https://`."))
}

/// .NET follows RFC 3986 where browsers, and so the `url` crate, are laxer.
fn canonical(url: &Url) -> String {
    let host = url[Position::BeforeHost..Position::BeforePath].to_ascii_lowercase();
    [
        &url[..Position::BeforeHost],
        &host,
        &path(url),
        &escape(&url[Position::AfterPath..]),
    ]
    .concat()
}

/// The `url` crate escapes `'` in a query, and .NET leaves it as it was written.
fn with_apostrophes(text: String, written: &[&str]) -> Result<String, EvalError> {
    match ["'", "%27"].map(|spelling| written.iter().any(|part| part.contains(spelling))) {
        [false, _] => Ok(text),
        [true, false] => Ok(text.replace("%27", "'")),
        [true, true] => Err(EvalError::unsupported(
            "Tricep cannot compute a URI that holds both ' and %27.",
        )),
    }
}

fn path(url: &Url) -> String {
    if url.path().is_empty() && url.has_host() {
        "/".to_owned()
    } else {
        escape(url.path())
    }
}

/// Escapes what must be escaped, and nothing that need not be.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut letters = text.char_indices();
    while let Some((offset, letter)) = letters.next() {
        let digits = text
            .get(offset + 1..offset + 3)
            .filter(|it| it.bytes().all(|digit| digit.is_ascii_hexdigit()));
        match (
            letter,
            digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()),
        ) {
            ('%', Some(byte)) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => {
                escaped.push(byte.into());
                letters.nth(1);
            }
            ('%', None) | ('{' | '}' | '|' | '^' | '`' | '\\' | ' ', _) => {
                escaped.push_str(percent_encoding::percent_encode_byte(letter as u8));
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}
