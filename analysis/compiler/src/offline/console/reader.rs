//! Joins the lines of a console's input into entries: an expression or a declaration may span several.

use tricep_codes as codes;
use tricep_syntax::{Language, SyntaxKind, parse};

use super::significant_tokens;

/// How often the rest of the input is read again after an entry that never ends. Each time takes a pass over it.
const MAX_RESTARTS: usize = 32;

#[derive(Default)]
pub struct Reader {
    /// The lines of the entry so far.
    text: String,
    /// Where the part of `text` starts that the fields below do not cover yet.
    scanned: usize,
    open_brackets: isize,
    /// The last line that started outside all brackets is a decorator.
    awaits_declaration: bool,
    awaits_function_body: bool,
}

impl Reader {
    /// Takes a line without its ending, and gives the entry that it completes.
    pub fn push(&mut self, line: &str) -> Option<String> {
        self.text += line;
        self.text.push('\n');
        if !self.scan() || self.open_brackets > 0 {
            return None;
        }
        if self.awaits_declaration || self.awaits_function_body {
            return None;
        }
        Some(std::mem::take(self).text)
    }

    pub fn is_inside_entry(&self) -> bool {
        !self.text.is_empty()
    }

    /// The entries that are left when the input ends. A bracket that is never closed spoils only its own line.
    pub fn finish(mut self) -> Vec<String> {
        let mut entries = Vec::new();
        for _ in 0..MAX_RESTARTS {
            let text = std::mem::take(&mut self).text;
            let mut lines = text.lines();
            entries.extend(lines.next().map(str::to_owned));
            entries.extend(lines.filter_map(|line| self.push(line)));
        }
        if self.is_inside_entry() {
            entries.push(self.text);
        }
        entries
    }

    /// Returns false if the text ends inside a comment or a string.
    fn scan(&mut self) -> bool {
        let parsed = parse(&self.text[self.scanned..], Language::Bicep);
        let mut codes = parsed.errors().iter().map(|error| error.code);
        if codes.any(|code| {
            code == codes::UNTERMINATED_COMMENT || code == codes::UNTERMINATED_MULTILINE_STRING
        }) {
            return false;
        }
        self.scanned = self.text.len();
        for (position, token) in significant_tokens(&parsed).enumerate() {
            let kind = token.kind();
            if position == 0 && self.open_brackets == 0 {
                self.awaits_declaration = kind == SyntaxKind::At;
            }
            self.awaits_function_body = kind == SyntaxKind::Arrow;
            match kind {
                SyntaxKind::LeftBrace | SyntaxKind::LeftBracket | SyntaxKind::LeftParen => {
                    self.open_brackets += 1;
                }
                SyntaxKind::RightBrace | SyntaxKind::RightBracket | SyntaxKind::RightParen => {
                    self.open_brackets -= 1;
                }
                SyntaxKind::Keyword => self.awaits_declaration = false,
                _ => {}
            }
        }
        true
    }
}
