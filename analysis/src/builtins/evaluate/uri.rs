//! Resolving, splitting and building URIs.

use serde_json::{Value, json};
use url::{Position, Url};

use super::operators::property;
use super::{EvalError, Evaluated, bounded, object_at, text_at};

pub(crate) fn uri(args: &[Value]) -> Evaluated {
    if !is_escaped(text_at(args, 0)?.trim()) {
        return Err(EvalError::new(
            "The base URI holds a character that must be percent-encoded, such as a space.",
        ));
    }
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
    let mut parts = json!({
        "scheme": url.scheme(),
        "host": url.host_str().unwrap_or_default().to_ascii_lowercase(),
        "port": url.port(),
    });
    let path = path(&url);
    if path != "/" {
        parts["path"] = path.into();
    }
    let query = escape(&url[Position::AfterPath..Position::AfterQuery]);
    if !query.is_empty() {
        parts["query"] = with_apostrophes(query, &[text_at(args, 0)?])?.into();
    }
    bounded(parts)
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
    let uri = with_apostrophes(canonical(&url), &[query, text("path")?])?;
    bounded(readable(&uri))
}

/// Whether no ASCII character stands bare that a URI must escape.
fn is_escaped(text: &str) -> bool {
    let mut escapes = text.split('%').skip(1);
    !text.contains([' ', '"', '<', '>', '{', '}', '|', '^', '`', '\\'])
        && escapes.all(|rest| escaped_byte(rest).is_some())
}

/// The byte that the two hexadecimal digits at the start of `text` stand for.
fn escaped_byte(text: &str) -> Option<u8> {
    let digits = text.get(..2).filter(|digits| !digits.starts_with('+'))?;
    u8::from_str_radix(digits, 16).ok()
}

/// Unescapes all that has no meaning in a URI, such as spaces and letters outside ASCII.
fn readable(uri: &str) -> String {
    let mut pieces = uri.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match escaped_byte(piece) {
            Some(byte) if !byte.is_ascii() || b" \"<>{}|^`".contains(&byte) => {
                bytes.push(byte);
                bytes.extend(piece[2..].bytes());
            }
            _ => bytes.extend(format!("%{piece}").bytes()),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| uri.to_owned())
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
        match (letter, text.get(offset + 1..).and_then(escaped_byte)) {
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
