//! Text to tokens. Every word is an `Ident` here: the grammar decides which ones are keywords.

use rowan::{TextRange, TextSize};
use tricep_codes::{self as codes, Code};

use crate::SyntaxKind::{self, *};
use crate::literals::{StringStyle, escape_at, is_identifier_byte};
use crate::{DirectiveCode, DirectiveKind, MAX_ERRORS, SyntaxError};

const MAX_IDENTIFIER_LENGTH: usize = 255;

pub(crate) struct Lexed {
    /// Each `StringStart` has its `StringEnd`, which is empty if the string stops inside a hole.
    pub(crate) tokens: Vec<Token>,
    pub(crate) errors: Vec<SyntaxError>,
    pub(crate) directives: Vec<crate::Directive>,
}

#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub(crate) kind: SyntaxKind,
    pub(crate) range: TextRange,
}

pub(crate) fn lex(text: &str) -> Lexed {
    let lexed = Lexed {
        tokens: Vec::with_capacity(text.len() / 4),
        errors: Vec::new(),
        directives: Vec::new(),
    };
    let mut lexer = Lexer {
        text,
        start: 0,
        offset: 0,
        holes: Vec::new(),
        lexed,
    };
    while let Some(first) = lexer.peek() {
        lexer.offset += 1;
        let kind = lexer.token(first);
        if kind == Newline {
            lexer.abandon_holes(|style| style == StringStyle::SingleLine);
            lexer.refuse_line_break_in_hole();
        }
        lexer.lexed.tokens.push(Token {
            kind,
            range: lexer.range_from(lexer.start),
        });
        lexer.start = lexer.offset;
    }
    lexer.abandon_holes(|_| true);
    lexer.lexed
}

struct Lexer<'a> {
    text: &'a str,
    /// Of the current token.
    start: usize,
    offset: usize,
    holes: Vec<Hole>,
    lexed: Lexed,
}

/// An open `${`.
struct Hole {
    style: StringStyle,
    string_start: usize,
    open_braces: u32,
    has_line_break: bool,
}

impl Lexer<'_> {
    fn token(&mut self, first: u8) -> SyntaxKind {
        match first {
            b' ' | b'\t' | b'\r' | b'\n' => self.white_space(),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(),
            b'0'..=b'9' => {
                self.eat_while(|byte| byte.is_ascii_digit());
                Int
            }
            b'\'' | b'$' => self.string(first),
            b'/' if self.eat("/") => {
                self.eat_while(|byte| !is_line_break(byte));
                LineComment
            }
            b'/' if self.eat("*") => self.block_comment(),
            b'#' => self.directive().unwrap_or_else(|| self.unknown()),
            b'{' => {
                if let Some(hole) = self.holes.last_mut() {
                    hole.open_braces += 1;
                }
                LeftBrace
            }
            b'}' => self.right_brace(),
            b'[' => LeftBracket,
            b']' => RightBracket,
            b'(' => LeftParen,
            b')' => RightParen,
            b'@' => At,
            b',' => Comma,
            b';' => Semicolon,
            b'^' => Caret,
            b'+' => Plus,
            b'-' => Minus,
            b'*' => Star,
            b'/' => Slash,
            b'%' => Percent,
            b'.' if self.eat("..") => Ellipsis,
            b'.' => Dot,
            b':' if self.eat(":") => DoubleColon,
            b':' => Colon,
            b'?' if self.eat("?") => DoubleQuestion,
            b'?' => Question,
            b'=' if self.eat("=") => Equal,
            b'=' if self.eat("~") => EqualIgnoringCase,
            b'=' if self.eat(">") => Arrow,
            b'=' => Assign,
            b'!' if self.eat("=") => NotEqual,
            b'!' if self.eat("~") => NotEqualIgnoringCase,
            b'!' => Bang,
            b'<' if self.eat("=") => LessOrEqual,
            b'<' => Less,
            b'>' if self.eat("=") => GreaterOrEqual,
            b'>' => Greater,
            b'|' if self.eat("|") => Or,
            b'|' => Pipe,
            b'&' if self.eat("&") => And,
            b'"' => self.double_quoted(),
            _ => self.unknown(),
        }
    }

    fn white_space(&mut self) -> SyntaxKind {
        self.offset = self.start;
        self.eat_while(is_blank);
        if !self.peek().is_some_and(is_line_break) {
            return Whitespace;
        }
        self.eat_while(|byte| is_blank(byte) || is_line_break(byte));
        Newline
    }

    fn word(&mut self) -> SyntaxKind {
        self.eat_while(is_identifier_byte);
        if self.offset - self.start > MAX_IDENTIFIER_LENGTH {
            self.error(
                self.start,
                codes::NAME_TOO_LONG,
                format!("A name can have at most {MAX_IDENTIFIER_LENGTH} characters."),
            );
        }
        Ident
    }

    fn block_comment(&mut self) -> SyntaxKind {
        match self.text[self.offset..].find("*/") {
            Some(length) => self.offset += length + 2,
            None => {
                self.error(
                    self.start,
                    codes::UNTERMINATED_COMMENT,
                    "This comment never ends. Close it with `*/`.",
                );
                self.offset = self.text.len();
            }
        }
        BlockComment
    }

    fn directive(&mut self) -> Option<SyntaxKind> {
        let is_code_byte = |byte| is_identifier_byte(byte) || byte == b'-';
        let before = self.text[..self.start]
            .bytes()
            .rfind(|&byte| !is_blank(byte));
        self.eat_while(is_code_byte);
        let name = &self.text[self.start..self.offset];
        let kind = DirectiveKind::ALL
            .into_iter()
            .find(|kind| kind.text() == name)?;
        if !before.is_none_or(is_line_break) {
            return None;
        }
        let mut codes = Vec::new();
        loop {
            let end = self.offset;
            self.eat_while(is_blank);
            let start = self.offset;
            self.eat_while(is_code_byte);
            if self.offset == start {
                self.offset = end;
                break;
            }
            codes.push(DirectiveCode {
                text: self.text[start..self.offset].into(),
                range: self.range_from(start),
            });
        }
        if codes.is_empty() {
            self.error(
                self.start,
                codes::DIRECTIVE_WITHOUT_CODES,
                format!("`{name}` needs one or more codes, as in `{name} BCP081`."),
            );
        }
        self.lexed.directives.push(crate::Directive {
            kind,
            range: self.range_from(self.start),
            codes,
        });
        Some(Directive)
    }

    fn string(&mut self, first: u8) -> SyntaxKind {
        let style = StringStyle::of(&self.text[self.start..]);
        if first == b'$' && style == StringStyle::SingleLine {
            self.eat_while(|byte| byte == b'$');
            return self.unknown();
        }
        self.offset = self.start + style.opening_length();
        if self.string_piece(style, self.start) {
            StringStart
        } else {
            String
        }
    }

    fn right_brace(&mut self) -> SyntaxKind {
        if let Some(hole) = self.holes.pop_if(|hole| hole.open_braces == 0) {
            return if self.string_piece(hole.style, hole.string_start) {
                StringMiddle
            } else {
                StringEnd
            };
        }
        if let Some(hole) = self.holes.last_mut() {
            hole.open_braces -= 1;
        }
        RightBrace
    }

    /// Reads up to the end of the string or the next hole. Returns whether it was a hole.
    fn string_piece(&mut self, style: StringStyle, string_start: usize) -> bool {
        let is_hole = match style {
            StringStyle::SingleLine => self.single_line_piece(),
            StringStyle::MultiLine { dollars } => self.multi_line_piece(dollars),
        };
        match is_hole {
            Some(true) => self.holes.push(Hole {
                style,
                string_start,
                open_braces: 0,
                has_line_break: false,
            }),
            Some(false) => {}
            None => self.unclosed_string(style, string_start, self.offset, "`'`"),
        }
        is_hole == Some(true)
    }

    fn single_line_piece(&mut self) -> Option<bool> {
        loop {
            self.eat_while(|byte| !matches!(byte, b'\'' | b'\\' | b'$' | b'\r' | b'\n'));
            match self.peek()? {
                b'\\' => self.escape(),
                b'\'' if self.eat("'") => return Some(false),
                b'$' if self.eat("${") => return Some(true),
                b'$' => self.offset += 1,
                _ => return None,
            }
        }
    }

    fn multi_line_piece(&mut self, dollars: usize) -> Option<bool> {
        loop {
            self.eat_while(|byte| !matches!(byte, b'\'' | b'$'));
            let (start, repeated) = (self.offset, self.peek()?);
            self.eat_while(|byte| byte == repeated);
            let count = self.offset - start;
            if repeated == b'\'' && count >= 3 {
                return Some(false);
            }
            if repeated == b'$' && (1..=count).contains(&dollars) && self.eat("{") {
                return Some(true);
            }
        }
    }

    fn escape(&mut self) {
        let start = self.offset;
        if let Some((_, length)) = escape_at(&self.text[start..]) {
            self.offset += length;
            return;
        }
        self.offset += 1;
        if self.eat("u") {
            self.error(
                start,
                codes::INVALID_UNICODE_ESCAPE,
                r"Write a code point as `\u{1F600}`: hexadecimal, and at most 10FFFF.",
            );
        } else if self.peek().is_none() {
            self.error(
                start,
                codes::ESCAPE_AT_END_OF_FILE,
                "The file ends in the middle of an escape.",
            );
        } else {
            let message = r"Unknown escape. Write `\\` for a backslash; the others are `\'`, `\$`, `\n`, `\r`, `\t` and `\u{...}`.";
            self.error(start, codes::UNKNOWN_ESCAPE, message);
        }
    }

    /// Even in a multi-line string, `${...}` is one line. The hole stays open, so that the rest parses as it was meant.
    fn refuse_line_break_in_hole(&mut self) {
        let Some(hole) = self.holes.last_mut() else {
            return;
        };
        if !std::mem::replace(&mut hole.has_line_break, true) {
            self.lexed.errors.push(SyntaxError {
                range: range(self.start, self.start),
                code: codes::UNTERMINATED_STRING,
                message: "`${...}` must end on the line where it starts. Move a longer expression into a variable.".into(),
            });
        }
    }

    /// Ends the strings whose holes cannot go on into the current token.
    fn abandon_holes(&mut self, must_end: impl Fn(StringStyle) -> bool) {
        while let Some(hole) = self.holes.pop_if(|hole| must_end(hole.style)) {
            self.unclosed_string(hole.style, hole.string_start, self.start, "`}` and `'`");
            self.lexed.tokens.push(Token {
                kind: StringEnd,
                range: range(self.start, self.start),
            });
        }
    }

    fn unclosed_string(&mut self, style: StringStyle, start: usize, end: usize, missing: &str) {
        let (code, end, message) = match style {
            StringStyle::SingleLine => {
                let code = if end == self.text.len() {
                    codes::STRING_AT_END_OF_FILE
                } else {
                    codes::UNTERMINATED_STRING
                };
                (
                    code,
                    end,
                    format!("This string is not closed. End it with {missing} on the same line."),
                )
            }
            StringStyle::MultiLine { .. } => (
                codes::UNTERMINATED_MULTILINE_STRING,
                start + style.opening_length(),
                "This string never ends. Close it with `'''`.".into(),
            ),
        };
        self.report(SyntaxError {
            range: range(start, end),
            code,
            message,
        });
    }

    fn double_quoted(&mut self) -> SyntaxKind {
        self.eat_while(|byte| byte != b'"' && !is_line_break(byte));
        if !self.eat("\"") {
            self.offset = self.start + 1;
        }
        self.error(
            self.start,
            codes::DOUBLE_QUOTES,
            "Bicep strings take single quotes, as in `'text'`.",
        );
        Unknown
    }

    fn unknown(&mut self) -> SyntaxKind {
        self.eat_while(|byte| !byte.is_ascii());
        let message = match self.text[self.start..].chars().next().unwrap_or_default() {
            '#' => {
                let names = DirectiveKind::ALL.map(DirectiveKind::text).join("`, `");
                format!(
                    "`#` can only begin a line with one of `{names}`. A comment starts with `//`."
                )
            }
            character if character.is_ascii_graphic() => {
                format!("`{character}` has no meaning outside a string.")
            }
            character => {
                format!(
                    "The character U+{:04X} can only stand in a string or a comment.",
                    u32::from(character)
                )
            }
        };
        self.error(self.start, codes::INVALID_CHARACTER, message);
        Unknown
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    fn eat(&mut self, expected: &str) -> bool {
        let found = self.text.as_bytes()[self.offset..].starts_with(expected.as_bytes());
        if found {
            self.offset += expected.len();
        }
        found
    }

    fn eat_while(&mut self, accept: impl Fn(u8) -> bool) {
        let bytes = self.text.as_bytes();
        let mut offset = self.offset;
        while offset < bytes.len() && accept(bytes[offset]) {
            offset += 1;
        }
        self.offset = offset;
    }

    fn range_from(&self, start: usize) -> TextRange {
        range(start, self.offset)
    }

    fn error(&mut self, start: usize, code: Code, message: impl Into<std::string::String>) {
        self.report(SyntaxError {
            range: self.range_from(start),
            code,
            message: message.into(),
        });
    }

    fn report(&mut self, error: SyntaxError) {
        if self.lexed.errors.len() < MAX_ERRORS {
            self.lexed.errors.push(error);
        }
    }
}

fn range(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32))
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}
