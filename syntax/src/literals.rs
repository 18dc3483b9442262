//! From the text of a literal to its value, and back.

use std::borrow::Cow;
use std::fmt::Write;

/// The single-line string literal whose value is `text`.
pub fn quote(text: &str) -> String {
    format!("'{}'", escape(text))
}

/// `text` as it must be written between single quotes.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (offset, character) in text.char_indices() {
        match character {
            '\n' => escaped.push_str("\\n"),
            '\r' => escaped.push_str("\\r"),
            '\t' => escaped.push_str("\\t"),
            '\\' | '\'' => escaped.extend(['\\', character]),
            '$' if text[offset..].starts_with("${") => escaped.push_str("\\$"),
            _ if character.is_control() => _ = write!(escaped, "\\u{{{:X}}}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Whether `text` can be written as a name, without quotes. `true`, `false` and `null` cannot.
pub fn is_identifier(text: &str) -> bool {
    text.bytes()
        .next()
        .is_some_and(|first| !first.is_ascii_digit())
        && text.bytes().all(is_identifier_byte)
        && !matches!(text, "true" | "false" | "null")
}

/// `name` as the key of a property, in quotes only if it needs them.
pub fn property_key(name: &str) -> String {
    if is_identifier(name) {
        name.to_owned()
    } else {
        quote(name)
    }
}

/// The value of an integer literal, or `None` if it does not fit 64 bits.
pub fn integer(digits: &str, is_negated: bool) -> Option<i64> {
    let magnitude: u64 = digits.parse().ok()?;
    if is_negated {
        0i64.checked_sub_unsigned(magnitude)
    } else {
        magnitude.try_into().ok()
    }
}

/// The value of a `String` token. An unclosed string gives what it has, and a bad escape stays as written.
pub fn string(token: &str) -> Cow<'_, str> {
    let style = StringStyle::of(token);
    style.decode(style.without_closing(style.without_opening(token)))
}

/// The texts around the holes of an interpolated string, from its tokens. There is one more than there are holes.
pub fn segments<'a>(pieces: &[&'a str]) -> Vec<Cow<'a, str>> {
    let style = StringStyle::of(pieces.first().unwrap_or(&""));
    let mut segments = Vec::with_capacity(pieces.len());
    for (index, piece) in pieces.iter().enumerate() {
        let inner = if index == 0 {
            style.without_opening(piece)
        } else {
            piece.get(1..).unwrap_or("")
        };
        let is_last = index + 1 == pieces.len();
        segments.push(style.decode(if is_last {
            style.without_closing(inner)
        } else {
            style.without_hole(inner)
        }));
    }
    segments
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StringStyle {
    SingleLine,
    /// As many dollar signs as stand before the quotes open a hole. With none, there are no holes.
    MultiLine {
        dollars: usize,
    },
}

pub(crate) fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The code point and the length of the escape that `text` starts with, backslash included.
pub(crate) fn escape_at(text: &str) -> Option<(u32, usize)> {
    let simple = match *text.as_bytes().get(1)? {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        byte @ (b'\\' | b'\'' | b'$') => byte,
        b'u' => {
            let rest = text[2..].strip_prefix('{')?;
            let (digits, rest) =
                rest.split_at(rest.bytes().take_while(u8::is_ascii_hexdigit).count());
            let code = u32::from_str_radix(digits, 16)
                .ok()
                .filter(|&code| code <= u32::from(char::MAX))?;
            return rest.starts_with('}').then_some((code, digits.len() + 4));
        }
        _ => return None,
    };
    Some((simple.into(), 2))
}

impl StringStyle {
    /// The style of the string that `text` starts with.
    pub(crate) fn of(text: &str) -> StringStyle {
        let dollars = text.bytes().take_while(|&byte| byte == b'$').count();
        if text[dollars..].starts_with("'''") {
            StringStyle::MultiLine { dollars }
        } else {
            StringStyle::SingleLine
        }
    }

    pub(crate) fn opening_length(self) -> usize {
        match self {
            StringStyle::SingleLine => 1,
            StringStyle::MultiLine { dollars } => dollars + 3,
        }
    }

    fn without_opening(self, piece: &str) -> &str {
        let rest = piece.get(self.opening_length()..).unwrap_or("");
        // A line break directly after the quotes is not part of the value.
        ["\r\n", "\n", "\r"]
            .iter()
            .find_map(|ending| rest.strip_prefix(ending))
            .unwrap_or(rest)
    }

    fn without_closing(self, piece: &str) -> &str {
        let is_unescaped =
            |rest: &&str| rest.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0;
        match self {
            StringStyle::SingleLine => piece
                .strip_suffix('\'')
                .filter(is_unescaped)
                .unwrap_or(piece),
            StringStyle::MultiLine { .. } => piece.strip_suffix("'''").unwrap_or(piece),
        }
    }

    fn without_hole(self, piece: &str) -> &str {
        let dollars = match self {
            StringStyle::SingleLine => 1,
            StringStyle::MultiLine { dollars } => dollars,
        };
        piece
            .get(..piece.len().saturating_sub(dollars + 1))
            .unwrap_or(piece)
    }

    fn decode(self, mut text: &str) -> Cow<'_, str> {
        if self != StringStyle::SingleLine || !text.contains('\\') {
            return Cow::Borrowed(text);
        }
        // Two escapes may spell the halves of a surrogate pair, so the value is gathered as UTF-16.
        let mut units: Vec<u16> = Vec::with_capacity(text.len());
        while let Some(backslash) = text.find('\\') {
            units.extend(text[..backslash].encode_utf16());
            let (code, length) = escape_at(&text[backslash..]).unwrap_or((b'\\'.into(), 1));
            match char::from_u32(code) {
                Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
                None => units.push(code as u16),
            }
            text = &text[backslash + length..];
        }
        units.extend(text.encode_utf16());
        Cow::Owned(String::from_utf16_lossy(&units))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_decoded() {
        assert_eq!(string(r"'a\n\'\\\$\u{41}\u{D83D}\u{DE00}'"), "a\n'\\$A😀");
        assert_eq!(string("'''\r\n\\n${a}''''"), "\\n${a}'");
        assert_eq!(string(r"'unclosed \d\'"), r"unclosed \d'");
        assert_eq!(segments(&[r"'a\t${", "}${", "}b'"]), ["a\t", "", "b"]);
        assert_eq!(segments(&["$$'''\n${a}$$${", "}\n'''"]), ["${a}$", "\n"]);
    }

    #[test]
    fn quoting_is_the_reverse_of_decoding() {
        let mut random = fastrand::Rng::with_seed(3);
        let alphabet: Vec<char> = "'\\${}\n\r\t\0u é😀".chars().collect();
        for _ in 0..500 {
            let text: String = (0..random.usize(..8))
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect();
            assert_eq!(string(&quote(&text)), text);
            assert_eq!(
                crate::parse(&format!("var a = {}", quote(&text)), crate::Language::Bicep).errors(),
                []
            );
        }
    }

    #[test]
    fn integers_span_64_bits() {
        assert_eq!(integer("9223372036854775808", true), Some(i64::MIN));
        assert_eq!(integer("9223372036854775808", false), None);
    }

    #[test]
    fn identifiers_are_ascii_words() {
        assert!(["a", "_1", "resource"].into_iter().all(is_identifier));
        assert!(
            !["", "1a", "a-b", "é", "null"]
                .into_iter()
                .any(is_identifier)
        );
    }
}
