//! Messages on a pair of streams. tower-lsp's own codec ends the connection at the first bad message.

use std::io::{self, BufRead, Read, Write};

use serde_json::Value;

/// Room for the largest file that analysis accepts, with JSON's escapes.
const MESSAGE_BYTES: u64 = 128 << 20;
const HEADER_BYTES: u64 = 8 << 10;

struct Headers {
    length: u64,
    is_utf8: bool,
}

/// The next message, or what is wrong with it. `None` once the client has gone.
pub(crate) fn read(input: &mut impl BufRead) -> Option<Result<Value, String>> {
    let Headers { length, is_utf8 } = read_headers(input)?;
    let mut body = input.take(length);
    if length > MESSAGE_BYTES {
        io::copy(&mut body, &mut io::sink()).ok()?;
        return Some(Err(format!(
            "A message may have at most {} MiB.",
            MESSAGE_BYTES >> 20
        )));
    }
    let mut bytes = Vec::with_capacity(length as usize);
    if body.read_to_end(&mut bytes).ok()? as u64 != length {
        return None;
    }
    if !is_utf8 {
        return Some(Err("A message must be in UTF-8.".to_owned()));
    }
    let parsed =
        serde_json::from_slice(&bytes).or_else(|_| serde_json::from_str(&fix_unicode(&bytes)));
    Some(parsed.map_err(|error| format!("The message is not JSON: {error}.")))
}

pub(crate) fn write(output: &mut dyn Write, body: &str) -> io::Result<()> {
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    output.flush()
}

/// Skips anything before a length, even on its line, and so finds its feet after a message whose length was wrong.
fn read_headers(input: &mut impl BufRead) -> Option<Headers> {
    let (mut length, mut is_utf8, mut line) = (None, true, Vec::new());
    loop {
        line.clear();
        if input.take(HEADER_BYTES).read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
        line.make_ascii_lowercase();
        let line = String::from_utf8_lossy(&line);
        match line.rsplit_once("content-length:") {
            Some((_, value)) => length = value.trim().parse().ok(),
            None if let Some(length) = length
                && line.trim().is_empty() =>
            {
                return Some(Headers { length, is_utf8 });
            }
            None if let Some(media_type) = line.strip_prefix("content-type:") => {
                let charset = media_type
                    .split(';')
                    .find_map(|part| part.trim().strip_prefix("charset="));
                is_utf8 =
                    charset.is_none_or(|name| matches!(name.trim_matches('"'), "utf-8" | "utf8"));
            }
            None => {}
        }
    }
}

/// Editors can hold half of a surrogate pair, or bytes that are not UTF-8. Dropping such an edit would leave the two
/// sides with different texts, so each becomes U+FFFD.
fn fix_unicode(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut fixed, mut rest) = (String::with_capacity(text.len()), &*text);
    while let Some(at) = rest.find('\\') {
        fixed.push_str(&rest[..at]);
        rest = &rest[at..];
        let (taken, replacement) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, None),
            (Some(0xd800..=0xdfff), _) => (6, Some("\u{fffd}")),
            _ => (if rest.starts_with("\\\\") { 2 } else { 1 }, None),
        };
        fixed.push_str(replacement.unwrap_or(&rest[..taken]));
        rest = &rest[taken..];
    }
    fixed + rest
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn messages(mut input: &[u8]) -> Vec<Option<Value>> {
        std::iter::from_fn(|| read(&mut input))
            .map(Result::ok)
            .collect()
    }

    #[test]
    fn headers_come_in_any_case_and_order() {
        let input = b"Content-Type: x\r\ncontent-length: 1\r\n\r\n1Content-Length:1\nOther: y\n\n2";
        assert_eq!(messages(input), [Some(json!(1)), Some(json!(2))]);
    }

    #[test]
    fn recovers_from_a_short_length_and_from_noise() {
        let input = b"Content-Length: 2\r\n\r\n[1,2]Content-Length: x\r\n\r\nnoiseContent-Length: 1\r\n\r\n3";
        assert_eq!(messages(input), [None, Some(json!(3))]);
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let fixed = fix_unicode(br#""\ud83d \ud83d\ude00 \\ud83d \ude00""#);
        assert_eq!(
            serde_json::from_str::<String>(&fixed).unwrap(),
            "\u{fffd} 😀 \\ud83d \u{fffd}"
        );
    }
}
