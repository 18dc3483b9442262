//! JSON text that shares the templates embedded in it.
//!
//! A module's template appears, indented further, in the template of each caller above it. Copying
//! the text at every level would cost the cube of the depth. So a [`JsonText`] holds only its own
//! text and pointers to the embedded ones, and the whole is put together once, by `written`.

use std::sync::Arc;

/// Strict JSON. It has no line break inside a string, so its lines can be indented without reading
/// it.
#[derive(Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct JsonText {
    own: String,
    embedded: Vec<Embedded>,
    /// Of the whole, when it is written out.
    bytes: usize,
    line_breaks: usize,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Embedded {
    /// In the text around it.
    pub(super) offset: usize,
    pub(super) indent: usize,
    pub(super) text: Arc<JsonText>,
}

impl JsonText {
    pub(super) fn new(own: String, embedded: Vec<Embedded>) -> JsonText {
        let bytes = own.len() + embedded.iter().map(Embedded::bytes).sum::<usize>();
        let line_breaks = memchr::memchr_iter(b'\n', own.as_bytes()).count();
        let line_breaks =
            line_breaks + embedded.iter().map(|it| it.text.line_breaks).sum::<usize>();
        JsonText {
            own,
            embedded,
            bytes,
            line_breaks,
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Its length without the white space between its tokens.
    pub fn compact_bytes(&self) -> usize {
        let embedded = self.embedded.iter().map(|it| it.text.compact_bytes());
        token_bytes(&self.own).count() + embedded.sum::<usize>()
    }

    /// Without the white space between its tokens, which is most of a deeply nested template.
    pub(super) fn compact(&self) -> String {
        let mut output = Vec::new();
        self.write_compact(&mut output);
        String::from_utf8(output).expect("only ASCII was left out")
    }

    fn write_compact(&self, output: &mut Vec<u8>) {
        let mut start = 0;
        for inner in &self.embedded {
            output.extend(token_bytes(&self.own[start..inner.offset]));
            inner.text.write_compact(output);
            start = inner.offset;
        }
        output.extend(token_bytes(&self.own[start..]));
    }

    pub fn written(&self) -> String {
        // With room for the final line break of a file.
        let mut output = String::with_capacity(self.bytes + 1);
        self.write(&mut output, 0);
        output
    }

    fn write(&self, output: &mut String, indent: usize) {
        let margin = " ".repeat(indent);
        let copy = |output: &mut String, text: &str| {
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
                output.extend([&text[start..=end], &margin]);
                start = end + 1;
            }
            output.push_str(&text[start..]);
        };
        let mut start = 0;
        for inner in &self.embedded {
            copy(output, &self.own[start..inner.offset]);
            inner.text.write(output, indent + inner.indent);
            start = inner.offset;
        }
        copy(output, &self.own[start..]);
    }
}

/// `text` starts outside a string.
fn token_bytes(text: &str) -> impl Iterator<Item = u8> {
    let (mut is_in_string, mut is_escaped) = (false, false);
    text.bytes().filter(move |&byte| {
        if byte == b'"' && !is_escaped {
            is_in_string = !is_in_string;
        }
        is_escaped = byte == b'\\' && !is_escaped;
        is_in_string || !byte.is_ascii_whitespace()
    })
}

impl Embedded {
    pub(super) fn bytes(&self) -> usize {
        self.text.bytes + self.text.line_breaks * self.indent
    }
}

impl From<String> for JsonText {
    fn from(text: String) -> JsonText {
        JsonText::new(text, Vec::new())
    }
}
