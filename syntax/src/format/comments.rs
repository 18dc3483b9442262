//! Gives each comment in a node to one of the node's children.

use crate::DirectiveKind;
use crate::SyntaxKind::{self, *};
use crate::ast::Element;

/// A child, with the comments around it.
pub(super) struct Part<'a> {
    /// `None` for the end of the file.
    pub(super) element: Option<Element<'a>>,
    /// Comments on lines of their own.
    pub(super) above: Vec<CommentLine<'a>>,
    pub(super) starts_line: bool,
    pub(super) follows_blank_line: bool,
    /// Before it on its line.
    pub(super) leading: Vec<Element<'a>>,
    /// After it on its line.
    pub(super) trailing: Vec<Element<'a>>,
}

pub(super) struct CommentLine<'a> {
    pub(super) follows_blank_line: bool,
    pub(super) comments: Vec<Element<'a>>,
}

impl Part<'_> {
    pub(super) fn kind(&self) -> SyntaxKind {
        self.element.map_or(End, Element::kind)
    }

    pub(super) fn ends_with_line_comment(&self) -> bool {
        self.trailing
            .last()
            .is_some_and(|comment| comment.kind() == LineComment)
    }

    /// Whether `#disable-next-line` stands right above it.
    pub(super) fn is_suppressed(&self) -> bool {
        let directive = self
            .above
            .last()
            .map(|line| line.comments[0])
            .filter(|it| it.kind() == Directive);
        directive.is_some_and(|it| it.text().starts_with(DirectiveKind::DisableNextLine.text()))
    }

    fn end_comment_line(&mut self) {
        if !self.leading.is_empty() {
            let follows_blank_line = std::mem::take(&mut self.follows_blank_line);
            self.above.push(CommentLine {
                follows_blank_line,
                comments: std::mem::take(&mut self.leading),
            });
        }
    }
}

/// The children of `node`. Commas are left out, since the layout writes its own.
pub(super) fn parts(node: Element<'_>) -> Vec<Part<'_>> {
    let fresh = || Part {
        element: None,
        above: Vec::new(),
        starts_line: false,
        follows_blank_line: false,
        leading: Vec::new(),
        trailing: Vec::new(),
    };
    let mut parts: Vec<Part> = Vec::new();
    let mut next = fresh();
    let mut takes_trailing = false;
    for child in node.children_with_trivia() {
        match child.kind() {
            Whitespace => {}
            Comma => takes_trailing = false,
            Newline => {
                next.end_comment_line();
                next.starts_line = true;
                next.follows_blank_line |= has_blank_line(child.text());
                takes_trailing = false;
            }
            LineComment | BlockComment | Directive => {
                match parts.last_mut().filter(|_| takes_trailing) {
                    Some(previous) => previous.trailing.push(child),
                    None => next.leading.push(child),
                }
            }
            kind => {
                let is_closing = matches!(kind, RightBrace | RightBracket | RightParen | Greater);
                if is_closing && !matches!(node.kind(), BinaryExpr | ArrayType) {
                    next.end_comment_line();
                }
                takes_trailing = !matches!(
                    kind,
                    LeftBrace | LeftBracket | LeftParen | Dot | Assign | Arrow | Colon
                ) && (kind != Less || node.kind() != TypeArgList);
                parts.push(Part {
                    element: Some(child),
                    ..std::mem::replace(&mut next, fresh())
                });
            }
        }
    }
    if node.kind() == File {
        next.end_comment_line();
        parts.push(next);
    }
    parts
}

fn has_blank_line(white_space: &str) -> bool {
    white_space.matches(['\r', '\n']).count() - white_space.matches("\r\n").count() > 1
}
