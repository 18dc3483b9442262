//! Changes to source text as plain data, and the pieces that fixes and code actions build them from.

mod declaring;
mod layout;
mod loops;
mod reads;
mod removal;
mod suggestions;
#[cfg(test)]
mod tests;

use rowan::{TextRange, TextSize};
use tricep_syntax::{SyntaxKind, SyntaxNode, ast};

pub use self::declaring::{
    Names, camel_case, declare_above, declare_below, declare_with_its_kind, decorator_name,
    outermost, plain_type, secured, singular,
};
pub use self::layout::{
    append, has_comments, indent_unit, indentation_at, insert_decorator, insert_item,
    insert_line_above, line_ending, line_start, past_comment, reindented, start_with_comments,
    starts_line,
};
pub use self::loops::map_loops_beside_spread;
pub(crate) use self::loops::property_loops;
pub use self::reads::{
    extend_reference, is_in_loop, may_be_hidden, nested_name, read_by_symbol, symbol_text,
};
pub use self::removal::{delete_declaration, delete_item, replace_decorator};
pub use self::suggestions::{EnumSite, OPEN_ENUM_DECORATORS};
use crate::db::Db;
use crate::files::File;
use crate::finding::Place;
use crate::hir::{Decl, ExprId, parse};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub file: File,
    pub range: TextRange,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    /// In any order, and not overlapping.
    pub edits: Vec<TextEdit>,
    /// Whether it may be applied unseen: it changes neither what is deployed nor what other files may ask of this one.
    pub is_safe: bool,
}

impl TextEdit {
    pub fn replace(file: File, range: TextRange, text: impl Into<String>) -> TextEdit {
        TextEdit {
            file,
            range,
            text: text.into(),
        }
    }

    pub fn insert(file: File, offset: TextSize, text: impl Into<String>) -> TextEdit {
        TextEdit::replace(file, TextRange::empty(offset), text)
    }

    pub fn delete(file: File, range: TextRange) -> TextEdit {
        TextEdit::replace(file, range, "")
    }
}

impl Fix {
    pub fn safe(title: impl Into<String>, edits: impl IntoIterator<Item = TextEdit>) -> Fix {
        Fix {
            title: title.into(),
            edits: edits.into_iter().collect(),
            is_safe: true,
        }
    }

    /// A fix that the user must choose in the editor.
    pub fn manual(title: impl Into<String>, edits: impl IntoIterator<Item = TextEdit>) -> Fix {
        Fix {
            is_safe: false,
            ..Fix::safe(title, edits)
        }
    }
}

/// The text of `file` after those of `edits` that belong to it. Insertions at one offset keep their order.
pub fn apply(db: &dyn Db, file: File, edits: &[TextEdit]) -> String {
    let mut edits: Vec<&TextEdit> = edits.iter().filter(|edit| edit.file == file).collect();
    edits.sort_by_key(|edit| (edit.range.start(), edit.range.end()));
    let (text, mut done) = (file.text(db), 0);
    let mut result = String::with_capacity(text.len());
    for edit in edits {
        result.push_str(&text[done..done.max(edit.range.start().into())]);
        result.push_str(&edit.text);
        done = done.max(edit.range.end().into());
    }
    result + &text[done..]
}

/// Turns `a.b` into `a.?b`, or `a[b]` into `a[?b]`. `None` if it is safe already.
pub fn make_safe(db: &dyn Db, decl: Decl<'_>, access: ExprId) -> Option<TextEdit> {
    let node = decl.at(access).node(db);
    let operator = ast::token(&node, SyntaxKind::Dot)
        .or_else(|| ast::token(&node, SyntaxKind::LeftBracket))?;
    let (_, is_safe) = decl.body(db).access(access)?;
    (!is_safe).then(|| TextEdit::insert(decl.file(db), operator.text_range().end(), "?"))
}

impl<'db> Place<'db> {
    /// The source text, without any parentheses around it.
    pub fn text(self, db: &'db dyn Db) -> &'db str {
        &self.decl.file(db).text(db)[self.decl.source(db).range(self.anchor)]
    }

    pub fn replace(self, db: &dyn Db, text: impl Into<String>) -> TextEdit {
        TextEdit::replace(
            self.decl.file(db),
            self.decl.source(db).range(self.anchor),
            text,
        )
    }

    /// The innermost node of the syntax tree that holds all of it.
    pub fn node(self, db: &dyn Db) -> SyntaxNode {
        let root = parse(db, self.decl.file(db)).syntax();
        match root.covering_element(self.decl.source(db).range(self.anchor)) {
            rowan::NodeOrToken::Node(node) => node,
            rowan::NodeOrToken::Token(token) => token.parent().unwrap_or(root),
        }
    }

    /// Whether writing it anew would lose a comment or a directive.
    pub fn has_comment(self, db: &dyn Db) -> bool {
        has_comments(&self.node(db))
    }

    /// The range of an expression or a type with the parentheses around it.
    pub fn outer_range(self, db: &dyn Db) -> TextRange {
        let is_group = |node: &SyntaxNode| {
            matches!(node.kind(), SyntaxKind::ParenExpr | SyntaxKind::ParenType)
        };
        let groups = self.node(db).ancestors().skip(1).take_while(is_group);
        groups.last().map_or_else(
            || self.decl.source(db).range(self.anchor),
            |group| group.text_range(),
        )
    }

    /// The range of the whole `key: value` that has this key or value.
    pub fn property_range(self, db: &dyn Db) -> Option<TextRange> {
        Some(
            self.node(db)
                .ancestors()
                .find(|node| node.kind() == SyntaxKind::Property)?
                .text_range(),
        )
    }
}
