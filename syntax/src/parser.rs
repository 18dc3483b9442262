//! The cursor over tokens that the grammar drives, with its means of recovery.

use rowan::{GreenNode, TextRange, TextSize};
use tricep_codes::{self as codes, Code};

use crate::SyntaxKind::{self, *};
use crate::brackets::{self, Extent, closes};
use crate::lexer::Token;
use crate::tree_builder::{Marker, TreeBuilder};
use crate::{MAX_DEPTH, MAX_ERRORS, SyntaxError};

/// A token that is not trivia.
#[derive(Clone, Copy)]
pub(crate) struct Lexeme {
    pub(crate) kind: SyntaxKind,
    pub(crate) range: TextRange,
    pub(crate) starts_line: bool,
    /// Of its line, where the `? ` or `: ` that starts a branch counts as indentation.
    pub(crate) indent: u16,
    pub(crate) extent: Extent,
}

/// Shows the grammar `Newline` between lines, until it asks to go on, and `End` at the end of the current bracket.
pub(crate) struct Parser<'a> {
    text: &'a str,
    /// Those that are not yet in the tree.
    tokens: &'a [Token],
    /// The last is `End`.
    lexemes: Vec<Lexeme>,
    position: usize,
    limit: usize,
    is_before_newline: bool,
    /// Set by an error, and cleared by the next item on a line of its own. It silences the errors between them.
    is_recovering: bool,
    /// The position after the latest unary minus.
    negated: Option<usize>,
    is_in_hole: bool,
    depth: usize,
    tree: TreeBuilder,
    errors: Vec<SyntaxError>,
}

impl Lexeme {
    pub(crate) fn text<'a>(&self, text: &'a str) -> &'a str {
        &text[self.range]
    }
}

impl<'a> Parser<'a> {
    pub(crate) fn new(text: &'a str, tokens: &'a [Token]) -> Parser<'a> {
        let mut lexemes = lexemes(text, tokens);
        brackets::pair(text, &mut lexemes);
        Parser {
            text,
            tokens,
            limit: lexemes.len() - 1,
            lexemes,
            position: 0,
            is_before_newline: false,
            is_recovering: false,
            negated: None,
            is_in_hole: false,
            depth: 0,
            tree: TreeBuilder::new(),
            errors: Vec::new(),
        }
    }

    pub(crate) fn into_tree(mut self) -> (GreenNode, Vec<SyntaxError>) {
        for token in self.tokens {
            self.tree.token(token.kind, &self.text[token.range]);
        }
        (self.tree.finish(), self.errors)
    }

    pub(crate) fn declaration_count(&self) -> usize {
        self.tree.declarations
    }

    pub(crate) fn current(&self) -> SyntaxKind {
        if self.is_before_newline && self.position < self.limit {
            Newline
        } else {
            self.upcoming()
        }
    }

    /// The next token, on whichever line.
    pub(crate) fn upcoming(&self) -> SyntaxKind {
        if self.position < self.limit {
            self.lexemes[self.position].kind
        } else {
            End
        }
    }

    /// The token after the upcoming one.
    pub(crate) fn second(&self) -> SyntaxKind {
        self.kind_at(self.position + 1)
    }

    /// The token after the closing partner of the upcoming bracket.
    pub(crate) fn after_bracket(&self) -> SyntaxKind {
        match self.lexemes[self.position].extent {
            Extent::Closed(end) => self.kind_at(end as usize + 1),
            _ => End,
        }
    }

    /// The text of the token after the upcoming one, on whichever line.
    pub(crate) fn second_text(&self) -> &'a str {
        self.lexemes[self.position + 1].text(self.text)
    }

    /// The text of the upcoming token.
    pub(crate) fn text(&self) -> &'a str {
        self.lexemes[self.position].text(self.text)
    }

    /// Where the upcoming token starts.
    pub(crate) fn offset(&self) -> TextSize {
        self.lexemes[self.position].range.start()
    }

    pub(crate) fn source(&self, range: TextRange) -> &'a str {
        &self.text[range]
    }

    /// The indentation of the upcoming token's line.
    pub(crate) fn indent(&self) -> u16 {
        self.lexemes[self.position].indent
    }

    pub(crate) fn at(&self, kind: SyntaxKind) -> bool {
        self.current() == kind
    }

    pub(crate) fn at_word(&self, word: &str) -> bool {
        self.at(Ident) && self.text() == word
    }

    pub(crate) fn at_string(&self) -> bool {
        matches!(self.current(), String | StringStart)
    }

    pub(crate) fn at_line_end(&self) -> bool {
        matches!(self.current(), Newline | End)
    }

    pub(crate) fn is_last_on_line(&self) -> bool {
        self.lexemes[self.position + 1].starts_line
    }

    pub(crate) fn before_declaration(&self) -> bool {
        self.upcoming() == At
            || crate::grammar::starts_declaration(self.text, &self.lexemes[self.position..])
    }

    /// Unlike `at(Newline)`, this is also true just before the bracket that ends the current content.
    pub(crate) fn is_before_newline(&self) -> bool {
        self.is_before_newline
    }

    /// The first comment that has a line to itself before the upcoming token.
    pub(crate) fn comment_line(&self) -> Option<TextRange> {
        self.tokens
            .iter()
            .take_while(|token| token.kind.is_trivia())
            .skip_while(|token| token.kind != Newline)
            .find(|token| !matches!(token.kind, Newline | Whitespace))
            .map(|token| token.range)
    }

    pub(crate) fn skip_newlines(&mut self) {
        self.is_before_newline = false;
    }

    /// Moves on to the next declaration or item. Returns whether there is one.
    pub(crate) fn next_item(&mut self) -> bool {
        if self.at(Newline) {
            self.is_recovering = false;
        }
        self.skip_newlines();
        !self.at(End)
    }

    pub(crate) fn is_recovering(&self) -> bool {
        self.is_recovering
    }

    /// Takes the upcoming token.
    pub(crate) fn bump(&mut self) {
        self.bump_as(self.lexemes[self.position].kind);
    }

    pub(crate) fn bump_as(&mut self, kind: SyntaxKind) {
        let range = self.lexemes[self.position].range;
        // The empty end of an unclosed string must not draw the trivia before it into the string's node.
        while !range.is_empty()
            && let [token, rest @ ..] = self.tokens
        {
            self.tokens = rest;
            let is_trivia = token.range != range;
            self.tree.token(
                if is_trivia { token.kind } else { kind },
                &self.text[token.range],
            );
            if !is_trivia {
                break;
            }
        }
        self.position += 1;
        self.is_before_newline = self.lexemes[self.position].starts_line;
    }

    /// Takes a prefix operator.
    pub(crate) fn bump_prefix(&mut self) {
        self.negated = self.at(Minus).then_some(self.position + 1);
        self.bump();
    }

    pub(crate) fn is_after_negation(&self) -> bool {
        self.negated == Some(self.position)
    }

    pub(crate) fn eat(&mut self, kind: SyntaxKind) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    pub(crate) fn eat_keyword(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.bump_as(Keyword);
        }
        found
    }

    pub(crate) fn expect(&mut self, kind: SyntaxKind, description: &str) -> bool {
        self.eat(kind) || self.expected(codes::EXPECTED_CHARACTER, description)
    }

    pub(crate) fn start(&self) -> Marker {
        self.tree.marker()
    }

    pub(crate) fn finish(&mut self, marker: Marker, kind: SyntaxKind) {
        self.tree.node(marker, kind);
    }

    /// Reads the upcoming bracket, its `content`, and its closing partner.
    pub(crate) fn bracketed(&mut self, content: impl FnOnce(&mut Self)) {
        let opening = self.lexemes[self.position];
        let closing = match opening.kind {
            LeftBrace => "`}`",
            LeftBracket => "`]`",
            _ => "`)`",
        };
        self.enclosed(|parser| {
            content(parser);
            if !parser.at(End) {
                parser.expected(codes::EXPECTED_CHARACTER, closing);
            }
        });
        if let Extent::Closed(_) = opening.extent {
            self.bump();
        } else {
            let next = self.lexemes[self.position];
            self.is_before_newline = next.starts_line;
            let range = if closes(next.kind) {
                next.range
            } else {
                self.previous_end()
            };
            let message = format!(
                "{closing} is missing: an earlier `{}` is still open.",
                opening.text(self.text)
            );
            self.error_at(range, codes::EXPECTED_CHARACTER, &message);
        }
    }

    /// Reads the upcoming piece of a string, and the `content` of the hole after it.
    pub(crate) fn hole(&mut self, content: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_in_hole, true);
        self.enclosed(content);
        self.is_in_hole = outer;
    }

    pub(crate) fn is_in_hole(&self) -> bool {
        self.is_in_hole
    }

    /// Reads the upcoming bracket or string piece and its `content`, and skips whatever is left inside.
    fn enclosed(&mut self, content: impl FnOnce(&mut Self)) {
        let outer = self.limit;
        self.limit = match self.lexemes[self.position].extent {
            Extent::Closed(end) | Extent::Unclosed(end) => end as usize,
            Extent::None => self.position + 1,
        };
        self.bump();
        content(self);
        self.skip_while(|_| true);
        self.limit = outer;
    }

    /// Runs a rule that may recurse, unless the tree is too deep already.
    pub(crate) fn nested(&mut self, rule: impl FnOnce(&mut Self)) {
        if self.depth >= MAX_DEPTH {
            return self.too_deep();
        }
        self.depth += 1;
        rule(self);
        self.depth -= 1;
    }

    /// Whether the last node may become the first operand of another.
    pub(crate) fn may_extend_chain(&mut self) -> bool {
        let fits = self.depth + self.tree.last_height() <= MAX_DEPTH;
        if !fits {
            self.too_deep();
        }
        fits
    }

    /// Puts tokens into an `Error` node, a whole bracket at a time.
    pub(crate) fn skip_while(&mut self, condition: impl Fn(&Self) -> bool) {
        let marker = self.start();
        while !self.at(End) && condition(self) {
            let mut end = self.position + 1;
            // The piece that closes a hole may open the next.
            while let Extent::Closed(closing) = self.lexemes[end - 1].extent {
                end = closing as usize + 1;
            }
            if let Extent::Unclosed(outside) = self.lexemes[end - 1].extent {
                end = outside as usize;
            }
            while self.position < end.min(self.limit) {
                self.bump();
            }
        }
        self.finish(marker, Error);
    }

    pub(crate) fn skip_line(&mut self) {
        self.skip_while(|parser| !parser.at(Newline));
    }

    /// Skips the lines that look like the rest of a broken item, and the closing brackets that it left over.
    pub(crate) fn skip_lines_deeper_than(&mut self, indent: u16) {
        self.skip_while(|parser| {
            !parser.at(Newline) || parser.indent() > indent || closes(parser.upcoming())
        });
    }

    /// Reports that `description` should stand here. Returns false.
    pub(crate) fn expected(&mut self, code: Code, description: &str) -> bool {
        if !self.is_recovering {
            let lexeme = self.lexemes[self.position];
            let found = match lexeme.kind {
                End => "the file ends".into(),
                _ if self.is_before_newline => "the line ends".into(),
                String | StringStart => "found a string".into(),
                StringMiddle | StringEnd => "found `}`".into(),
                Int => "found a number".into(),
                _ => format!("found `{}`", lexeme.text(self.text)),
            };
            self.error(code, &format!("Expected {description}, but {found}."));
        }
        false
    }

    /// Reports an error at the current token, or at the end of the line.
    pub(crate) fn error(&mut self, code: Code, message: &str) {
        let lexeme = self.lexemes[self.position];
        let is_missing = self.is_before_newline || self.at(End) && !closes(lexeme.kind);
        self.error_at(
            if is_missing {
                self.previous_end()
            } else {
                lexeme.range
            },
            code,
            message,
        );
    }

    pub(crate) fn error_at(&mut self, range: TextRange, code: Code, message: &str) {
        if !std::mem::replace(&mut self.is_recovering, true) && self.errors.len() < MAX_ERRORS {
            self.errors.push(SyntaxError {
                range,
                code,
                message: message.into(),
            });
        }
    }

    fn too_deep(&mut self) {
        let message = format!(
            "This nests or chains more than {MAX_DEPTH} levels. Move a part into its own declaration."
        );
        self.error(codes::NESTING_TOO_DEEP, &message);
        self.skip_line();
    }

    pub(crate) fn previous_end(&self) -> TextRange {
        TextRange::empty(self.lexemes[self.position.saturating_sub(1)].range.end())
    }

    fn kind_at(&self, index: usize) -> SyntaxKind {
        match self.lexemes.get(index) {
            Some(lexeme) if index < self.limit => {
                if lexeme.starts_line {
                    Newline
                } else {
                    lexeme.kind
                }
            }
            _ => End,
        }
    }
}

fn lexemes(text: &str, tokens: &[Token]) -> Vec<Lexeme> {
    let mut lexemes = Vec::with_capacity(tokens.len() * 2 / 3 + 1);
    let (mut starts_line, mut indent) = (true, 0);
    for &Token { kind, range } in tokens {
        if kind == Newline || kind == Whitespace && range.start() == 0.into() {
            let blanks = text[range]
                .bytes()
                .rev()
                .take_while(|byte| matches!(byte, b' ' | b'\t'))
                .count();
            (starts_line, indent) = (true, blanks.try_into().unwrap_or(u16::MAX));
        } else if !kind.is_trivia() {
            lexemes.push(Lexeme {
                kind,
                range,
                starts_line,
                indent,
                extent: Extent::None,
            });
            if starts_line && matches!(kind, Question | Colon) {
                indent = indent.saturating_add(2);
            }
            starts_line = false;
        }
    }
    let range = TextRange::empty(TextSize::of(text));
    lexemes.push(Lexeme {
        kind: End,
        range,
        starts_line: true,
        indent: 0,
        extent: Extent::None,
    });
    lexemes
}
