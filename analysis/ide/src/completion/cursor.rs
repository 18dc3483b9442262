//! The word or string at the cursor, and the token before it.

use std::borrow::Cow;

use rowan::{TextRange, TextSize};
use tricep_syntax::SyntaxKind::{self, *};
use tricep_syntax::{SyntaxNode, SyntaxToken, literals};

use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::parse;

pub(super) struct Cursor<'db> {
    pub(super) text: &'db str,
    pub(super) offset: TextSize,
    /// The word or string that the cursor touches.
    pub(super) token: Option<SyntaxToken>,
    /// What an item replaces: mostly that token, or else nothing.
    pub(super) range: TextRange,
    /// The last token before `range` that is not trivia.
    pub(super) previous: Option<SyntaxToken>,
    /// Whether `previous` is on an earlier line.
    pub(super) starts_line: bool,
    root: SyntaxNode,
}

impl<'db> Cursor<'db> {
    /// `None` in comments, and in the text of a string that has holes or many lines.
    pub(super) fn new(db: &'db dyn Db, file: File, offset: TextSize) -> Option<Cursor<'db>> {
        let (text, root) = (file.text(db), parse(db, file).syntax());
        text.get(..offset.into())?;
        let (left, right) = (token_before(&root, offset), token_from(&root, offset));
        if left
            .as_ref()
            .is_some_and(|left| is_prose(left, left.text_range().end() > offset))
        {
            return None;
        }
        let is_typed = |token: &SyntaxToken| {
            matches!(token.kind(), Ident | Keyword | True | False | Null | Int)
                || (token.kind() == String && !is_multi_line(token))
        };
        let token = left.filter(is_typed).or(right.filter(is_typed));
        let range = match &token {
            // An unclosed string has swallowed the rest of its line.
            Some(token) if token.kind() == String && !is_closed(token, text) => {
                TextRange::new(token.text_range().start(), offset)
            }
            Some(token) => token.text_range(),
            None => TextRange::empty(offset),
        };
        let mut starts_line = false;
        let previous = std::iter::successors(token_before(&root, range.start()), |it| {
            token_before(&root, start(it))
        })
        .inspect(|it| {
            let passed = TextRange::new(start(it), it.text_range().end().min(offset));
            starts_line |= it.kind() == Newline && text[passed].contains(['\n', '\r']);
        })
        .find(|it| !it.kind().is_trivia());
        Some(Cursor {
            text,
            offset,
            token,
            range,
            starts_line: starts_line || previous.is_none(),
            previous,
            root,
        })
    }

    pub(super) fn is_quoted(&self) -> bool {
        self.token
            .as_ref()
            .is_some_and(|token| token.kind() == String)
    }

    pub(super) fn is_after_string(&self) -> bool {
        let is_behind =
            |it: &SyntaxToken| it.text_range().end() == self.offset && is_closed(it, self.text);
        self.is_quoted() && self.token.as_ref().is_some_and(is_behind)
    }

    /// The whole word, or the value of the string.
    pub(super) fn written(&self) -> Cow<'db, str> {
        let text = &self.text[self.range];
        if self.is_quoted() && !text.is_empty() {
            literals::string(text)
        } else {
            text.into()
        }
    }

    /// The word or string up to the cursor, without quotes.
    pub(super) fn typed(&self) -> &'db str {
        self.text[TextRange::new(self.range.start(), self.offset)].trim_matches('\'')
    }

    pub(super) fn line_before(&self) -> &'db str {
        self.text[..self.offset.into()]
            .rsplit(['\n', '\r'])
            .next()
            .unwrap_or_default()
    }

    /// The token after `range`, if it is on the same line.
    pub(super) fn next(&self) -> Option<SyntaxToken> {
        let after = |offset: TextSize| token_from(&self.root, offset);
        let mut rest =
            std::iter::successors(after(self.range.end()), |it| after(it.text_range().end()));
        rest.find(|it| !matches!(it.kind(), Whitespace | BlockComment))
            .filter(|it| !it.kind().is_trivia())
    }

    pub(super) fn is_before(&self, kind: SyntaxKind) -> bool {
        self.next().is_some_and(|next| next.kind() == kind)
    }

    /// Whether an item that spans lines would stand alone, rather than push existing code about.
    pub(super) fn has_room(&self) -> bool {
        self.next().is_none_or(|next| {
            matches!(
                next.kind(),
                RightBrace | RightBracket | RightParen | Comma | Colon
            )
        })
    }

    /// The node of the innermost bracket that is open here. `None` between declarations.
    pub(super) fn bracket(&self) -> Option<SyntaxNode> {
        self.previous
            .as_ref()?
            .parent_ancestors()
            .find(|node| self.is_inside(node))
    }

    fn is_inside(&self, node: &SyntaxNode) -> bool {
        let closing = match node.kind() {
            ObjectExpr | ObjectType | ImportList => RightBrace,
            ArrayExpr | ForExpr | TupleType => RightBracket,
            ArgList | ParamList | ParenExpr | ParenType => RightParen,
            _ => return false,
        };
        if node.text_range().end() > self.range.start() {
            return true;
        }
        // A bracket that was never closed holds the lines that are indented more deeply than its own.
        let indent = |offset: TextSize| {
            let line = self.text[..offset.into()]
                .rsplit(['\n', '\r'])
                .next()
                .unwrap_or_default();
            line.len() - line.trim_start().len()
        };
        node.last_child_or_token()
            .is_none_or(|last| last.kind() != closing)
            && (!self.starts_line || indent(self.offset) > indent(node.text_range().start()))
    }
}

/// The node inside any parentheses, which have no expression or type of their own.
pub(super) fn unparenthesised(node: &SyntaxNode) -> SyntaxNode {
    let inner = |it: &SyntaxNode| {
        it.first_child()
            .filter(|_| matches!(it.kind(), ParenExpr | ParenType))
    };
    std::iter::successors(inner(node), inner)
        .last()
        .unwrap_or_else(|| node.clone())
}

fn start(token: &SyntaxToken) -> TextSize {
    token.text_range().start()
}

pub(crate) fn token_before(root: &SyntaxNode, offset: TextSize) -> Option<SyntaxToken> {
    token_from(root, offset.checked_sub(1.into())?)
}

/// The token that holds the byte at `offset`. Unlike `token_at_offset`, this does not visit every declaration before it.
fn token_from(root: &SyntaxNode, offset: TextSize) -> Option<SyntaxToken> {
    let byte = TextRange::at(offset, 1.into());
    root.text_range()
        .contains_range(byte)
        .then(|| root.covering_element(byte).into_token())?
}

/// Whether the cursor is in free text, given the token before it and whether that goes on after it.
fn is_prose(token: &SyntaxToken, is_inside: bool) -> bool {
    match token.kind() {
        LineComment => true,
        BlockComment => is_inside || !token.text().ends_with("*/"),
        StringStart | StringMiddle => is_inside,
        StringEnd => true,
        String => is_multi_line(token),
        _ => false,
    }
}

fn is_multi_line(string: &SyntaxToken) -> bool {
    string.text().starts_with("'''") || string.text().starts_with('$')
}

fn is_closed(string: &SyntaxToken, text: &str) -> bool {
    let Some(content) = string.text()[1..].strip_suffix('\'') else {
        return false;
    };
    let backslashes = content.len() - content.trim_end_matches('\\').len();
    // In `{ a: 'x, b: 'y' }`, the quote that seems to close the first string opens the second.
    let opens_another = text[string.text_range().end().into()..].starts_with(char::is_alphanumeric);
    backslashes % 2 == 0 && !opens_another
}
