//! The encodings that a `load*` function can name.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Encoding {
    Utf8,
    Utf16,
    Utf16BigEndian,
    Ascii,
    Latin1,
}

impl Encoding {
    pub(super) fn named(name: &str) -> Option<Encoding> {
        let all = [
            Encoding::Utf8,
            Encoding::Utf16,
            Encoding::Utf16BigEndian,
            Encoding::Ascii,
            Encoding::Latin1,
        ];
        all.into_iter().find(|encoding| encoding.name() == name)
    }

    pub(super) fn marked_in(bytes: &[u8]) -> Option<Encoding> {
        let (marked, _) = encoding_rs::Encoding::for_bom(bytes)?;
        let known = [
            (UTF_8, Encoding::Utf8),
            (UTF_16LE, Encoding::Utf16),
            (UTF_16BE, Encoding::Utf16BigEndian),
        ];
        known
            .into_iter()
            .find_map(|(codec, encoding)| (codec == marked).then_some(encoding))
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Encoding::Utf8 => "utf-8",
            Encoding::Utf16 => "utf-16",
            Encoding::Utf16BigEndian => "utf-16BE",
            Encoding::Ascii => "us-ascii",
            Encoding::Latin1 => "iso-8859-1",
        }
    }

    /// The text, and whether some of the bytes do not fit. A byte order mark takes precedence, and is dropped.
    pub(super) fn decode(self, bytes: &[u8]) -> (String, bool) {
        let codec = match Encoding::marked_in(bytes).unwrap_or(self) {
            Encoding::Utf8 => UTF_8,
            Encoding::Utf16 => UTF_16LE,
            Encoding::Utf16BigEndian => UTF_16BE,
            Encoding::Ascii => {
                let text = bytes
                    .iter()
                    .map(|&byte| {
                        if byte.is_ascii() {
                            char::from(byte)
                        } else {
                            '?'
                        }
                    })
                    .collect();
                return (text, !bytes.is_ascii());
            }
            Encoding::Latin1 => {
                return (encoding_rs::mem::decode_latin1(bytes).into_owned(), false);
            }
        };
        let (text, _, replaced) = codec.decode(bytes);
        (text.into_owned(), replaced)
    }
}
