//! Turns Bicep text into a syntax tree, and formats it. Knows nothing of salsa, LSP or IO.
//!
//! [`parse`] works in three steps. The lexer cuts the text into tokens. The brackets are paired, so
//! that the extent of every object, array and call is known before its contents are read. A
//! recursive-descent grammar then builds a rowan tree. The result is a [`Parse`]: the tree, its
//! errors and its directives.
//!
//! An editor parses broken text most of the time, so two things always hold:
//!
//! - Parsing never fails, and the tree holds every byte of the text. What the grammar cannot read
//!   ends up in an `Error` node.
//! - An error stays inside its pair of brackets and its declaration. That is why brackets are
//!   paired first: one missing `}` does not hide the rest of the file from the checker.
//!
//! After an edit, a [`ParseCache`] parses only the declarations around it, and the others keep their nodes.

pub mod ast;
mod brackets;
mod format;
mod grammar;
mod kind;
mod lexer;
mod line_index;
pub mod literals;
mod parser;
mod reparse;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod tree_builder;

use rowan::GreenNode;
pub use rowan::{TextRange, TextSize};
use tricep_codes::{self as codes, Code};

pub use crate::format::{FormatOptions, IndentKind, format};
pub use crate::kind::{Bicep, SyntaxKind};
pub use crate::line_index::{ColumnUnit, LineColumn, LineEnding, LineIndex};
pub use crate::literals::{is_identifier, property_key, quote};
pub use crate::reparse::ParseCache;

pub type SyntaxNode = rowan::SyntaxNode<Bicep>;
pub type SyntaxToken = rowan::SyntaxToken<Bicep>;

/// How deeply expressions and types may nest. Each link of a chain such as `a + b + c` or `a.b.c` is a level.
pub const MAX_DEPTH: usize = 500;

/// The size of a text that is parsed. Resource Manager takes no larger template either.
pub const MAX_BYTES: usize = 4 << 20;

/// How many tokens a file may have, white space and comments included.
pub const MAX_TOKENS: usize = 1_000_000;

/// How many declarations a file may have. Each takes some kilobytes to check.
pub const MAX_DECLARATIONS: usize = 50_000;

/// How many errors the lexer and the grammar each keep, so that a large file of junk stays cheap.
const MAX_ERRORS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Bicep,
    Parameters,
}

/// A tree that holds every byte of its text. No node but the root begins or ends with trivia, and none is empty:
/// a part that is missing from the text is missing from the tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parse {
    language: Language,
    green: GreenNode,
    errors: Vec<SyntaxError>,
    /// Where each error starts, in order, whether or not it is shown.
    breaks: Vec<TextSize>,
    directives: Vec<Directive>,
    /// Where errors stopped being kept. All that follows counts as broken.
    given_up_at: Option<TextSize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// Empty where something is missing at the end of a line.
    pub range: TextRange,
    pub code: Code,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub kind: DirectiveKind,
    /// From `#` to the end of the last code.
    pub range: TextRange,
    pub codes: Vec<DirectiveCode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    DisableNextLine,
    DisableDiagnostics,
    RestoreDiagnostics,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirectiveCode {
    pub text: String,
    pub range: TextRange,
}

/// What the limits count.
#[derive(Clone, Copy, Default)]
struct Size {
    tokens: usize,
    declarations: usize,
}

struct Parsed {
    parse: Parse,
    size: Size,
    /// Whether the grammar was still silent about errors at the end.
    is_recovering: bool,
}

/// Never fails: what cannot be read ends up in `Error` nodes.
pub fn parse(text: &str, language: Language) -> Parse {
    parse_text(text, language).parse
}

fn parse_text(text: &str, language: Language) -> Parsed {
    if text.len() > MAX_BYTES {
        let excess = format!("is larger than {} MiB", MAX_BYTES >> 20);
        return too_large(text, language, &excess);
    }
    let lexer::Lexed {
        tokens,
        mut errors,
        directives,
    } = lexer::lex(text);
    let mut size = Size {
        tokens: tokens.len(),
        declarations: 0,
    };
    if let Some(excess) = size.excess() {
        return too_large(text, language, &excess);
    }
    let mut parser = parser::Parser::new(text, &tokens);
    grammar::file(&mut parser, language);
    size.declarations = parser.declaration_count();
    if let Some(excess) = size.excess() {
        return too_large(text, language, &excess);
    }
    let is_recovering = parser.is_recovering();
    let (green, grammar_errors) = parser.into_tree();
    let last_kept = [&errors, &grammar_errors]
        .into_iter()
        .filter_map(|errors| errors.get(MAX_ERRORS - 1));
    let given_up_at = last_kept.map(|error| error.range.start()).min();
    errors.extend(grammar_errors);
    // A directive that still lacks its codes breaks nothing around it.
    let mut breaks: Vec<TextSize> = errors
        .iter()
        .filter(|it| it.code != codes::DIRECTIVE_WITHOUT_CODES)
        .map(|it| it.range.start())
        .collect();
    breaks.sort_unstable();
    if errors.len() > 1 {
        // A line's later errors nearly always follow from its first, and the grammar's from the lexer's.
        let lines = LineIndex::new(text);
        errors.sort_by_key(|error| lines.line(error.range.start()));
        errors.dedup_by_key(|error| lines.line(error.range.start()));
    }
    let parse = Parse {
        language,
        green,
        errors,
        breaks,
        directives,
        given_up_at,
    };
    Parsed {
        parse,
        size,
        is_recovering,
    }
}

/// The whole text as one token.
fn too_large(text: &str, language: Language, excess: &str) -> Parsed {
    let mut tree = tree_builder::TreeBuilder::new();
    let start = tree.marker();
    tree.token(SyntaxKind::Unknown, text);
    tree.node(start, SyntaxKind::Error);
    let message = format!("This file {excess}, so it is not read. Split it into modules.");
    let errors = vec![SyntaxError {
        range: TextRange::default(),
        code: codes::LIMIT_EXCEEDED,
        message,
    }];
    let parse = Parse {
        language,
        green: tree.finish(),
        errors,
        breaks: Vec::new(),
        directives: Vec::new(),
        given_up_at: Some(TextSize::new(0)),
    };
    Parsed {
        parse,
        size: Size::default(),
        is_recovering: true,
    }
}

impl Size {
    fn excess(self) -> Option<String> {
        if self.tokens > MAX_TOKENS {
            return Some(format!("has more than {MAX_TOKENS} tokens"));
        }
        (self.declarations > MAX_DECLARATIONS)
            .then(|| format!("has more than {MAX_DECLARATIONS} declarations"))
    }
}

impl Parse {
    pub fn syntax(&self) -> SyntaxNode {
        SyntaxNode::new_root(self.green.clone())
    }

    pub fn green(&self) -> &GreenNode {
        &self.green
    }

    /// In source order, at most one a line.
    pub fn errors(&self) -> &[SyntaxError] {
        &self.errors
    }

    /// In source order.
    pub fn directives(&self) -> &[Directive] {
        &self.directives
    }

    fn is_too_large(&self) -> bool {
        self.errors
            .first()
            .is_some_and(|error| error.code == codes::LIMIT_EXCEEDED)
    }

    /// Whether an error starts in `range` or at its end.
    pub fn has_error_in(&self, range: TextRange) -> bool {
        let first = self.breaks.get(
            self.breaks
                .partition_point(|&offset| offset < range.start()),
        );
        first
            .into_iter()
            .chain(&self.given_up_at)
            .any(|&offset| offset <= range.end())
    }
}

impl Directive {
    /// The same directive after the text at `from` has moved to `to`.
    fn moved(&self, from: TextSize, to: TextSize) -> Directive {
        let mut moved = self.clone();
        let codes = moved.codes.iter_mut().map(|code| &mut code.range);
        for range in codes.chain([&mut moved.range]) {
            *range = *range - from + to;
        }
        moved
    }
}

impl DirectiveKind {
    pub const ALL: [DirectiveKind; 3] = [
        Self::DisableNextLine,
        Self::DisableDiagnostics,
        Self::RestoreDiagnostics,
    ];

    pub fn text(self) -> &'static str {
        match self {
            DirectiveKind::DisableNextLine => "#disable-next-line",
            DirectiveKind::DisableDiagnostics => "#disable-diagnostics",
            DirectiveKind::RestoreDiagnostics => "#restore-diagnostics",
        }
    }
}
