//! What can be written at the cursor.
//!
//! `cursor` finds the word being typed, `context` decides from the tokens before it what kind of thing belongs there,
//! and one file for each kind lists the items. The file is analysed as it stands: nothing is parsed a second time.

mod auto_import;
mod azure_values;
mod context;
mod cursor;
mod declarations;
mod decorators;
mod directives;
mod item;
mod members;
mod names;
mod paths;
mod properties;
mod registries;
mod resource_types;
mod search;
mod skeleton;
mod snippet;
mod starting_points;
#[cfg(test)]
mod tests;
mod type_names;
mod values;

use rowan::{TextRange, TextSize};
use tricep_syntax::{SyntaxKind, SyntaxNode};

use self::context::Context;
use self::cursor::Cursor;
pub(super) use self::cursor::token_before;
pub use self::item::{Insert, Item, ItemKind, Rank, Subject};

pub(super) use self::skeleton::{placeholder, required_properties};
pub use self::snippet::Snippet;
use crate::secrets::{hides_values, without_values};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, ExprId, decl_at};
use tricep_analysis::types::Ty;

/// Typing one of these may open the list. Whether it does depends on where it is typed.
pub const TRIGGERS: [char; 8] = ['.', '\'', ':', '@', '/', '#', '?', ' '];

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub file: File,
    pub offset: TextSize,
    /// The character that made the editor ask, unless the user did or is typing a word.
    pub trigger: Option<char>,
    /// The files whose exports may be imported. Called only if that is of use.
    pub workspace: &'a dyn Fn() -> Vec<File>,
}

#[derive(Debug, Default)]
pub struct Completions<'db> {
    /// What an item replaces, unless it has a range of its own. It holds the cursor, and lies on one line.
    pub range: TextRange,
    /// Whether `range` is a word, whose part after the cursor the user may prefer to keep.
    pub is_word: bool,
    /// The best first.
    pub items: Vec<Item<'db>>,
    /// Whether the items depend on what was typed, so that the editor must ask again after the next character.
    pub is_incomplete: bool,
}

pub fn complete<'db>(db: &'db dyn Db, request: Request<'_>) -> Completions<'db> {
    let Some(cursor) = Cursor::new(db, request.file, request.offset) else {
        return Completions::default();
    };
    let Some(context) = Context::at(&cursor)
        .filter(|it| request.trigger.is_none_or(|key| it.opens_on(key, &cursor)))
    else {
        return Completions::default();
    };
    let result = Completions {
        range: cursor.range,
        is_word: !cursor.is_quoted(),
        ..Completions::default()
    };
    let hides_values =
        decl_at(db, request.file, request.offset).is_some_and(|decl| hides_values(db, decl));
    let mut completer = Completer {
        db,
        file: request.file,
        cursor,
        request,
        hides_values,
        result,
    };
    completer.fill(context);
    let mut result = completer.result;
    result.items.sort_by_key(|item| item.rank);
    // Typing the bracket must close the list, or the Enter that follows it would accept the item.
    for item in result
        .items
        .iter_mut()
        .filter(|item| item.label.starts_with(['{', '[']))
    {
        item.filter.get_or_insert_with(|| " ".to_owned());
    }
    result
}

struct Completer<'a, 'db> {
    db: &'db dyn Db,
    file: File,
    cursor: Cursor<'db>,
    request: Request<'a>,
    /// Whether a literal type here may spell out a secret.
    hides_values: bool,
    result: Completions<'db>,
}

impl<'db> Completer<'_, 'db> {
    fn fill(&mut self, context: Context) {
        match context {
            Context::Declaration => self.declarations(),
            Context::Keywords(words) => words
                .iter()
                .for_each(|word| self.add(Item::new(*word, ItemKind::Keyword))),
            Context::Directive => self.directives(),
            Context::Decorator { node, is_qualified } => self.decorators(&node, is_qualified),
            Context::Value(holder) => _ = self.values(&holder),
            Context::Body {
                declaration,
                may_loop,
                may_branch,
            } => _ = self.bodies(&declaration, may_loop, may_branch),
            Context::Key(object) => _ = self.properties(&object),
            Context::Member(base) => _ = self.members(&base),
            Context::Child(base) => _ = self.children(&base),
            Context::Type(holder) => self.types(&holder),
            Context::TypeMember(base) => _ = self.type_members(&base),
            Context::ResourceType(holder) => self.resource_types(&holder),
            Context::Path(purpose) => self.paths(purpose),
            Context::ImportForm => self.import_forms(),
            Context::ImportedName(list) => _ = self.imported_names(&list),
            Context::Parameter => _ = self.unassigned_parameters(),
            Context::Extension => self.extensions(),
        }
    }

    /// Adds an item that is not a string. Once a quote is typed, none of those applies.
    fn add(&mut self, item: Item<'db>) {
        if !self.cursor.is_quoted() {
            self.result.items.push(item);
        }
    }

    /// Adds an item that writes `text`, which is a whole string literal, whether or not a quote was typed.
    fn add_string(&mut self, item: Item<'db>, text: &str) {
        let filter = if self.cursor.is_quoted() {
            text
        } else {
            text.trim_matches('\'')
        };
        let insert = match item.insert {
            Insert::Label if item.label != text => Insert::Text(text.into()),
            insert => insert,
        };
        let filter = item
            .filter
            .or_else(|| (item.label != filter).then(|| filter.into()));
        self.result.items.push(Item {
            insert,
            filter,
            ..item
        });
    }

    fn shown(&self, ty: Ty<'db>) -> String {
        if self.hides_values {
            without_values(self.db, ty)
        } else {
            ty.hint_or_self(self.db)
        }
        .display(self.db)
    }

    /// `expected` as items may show it. Beside an operator or in a call, it can be the type of another value.
    fn offerable(&self, expected: Ty<'db>, holder: &SyntaxNode) -> Ty<'db> {
        let is_inferred = || {
            holder
                .ancestors()
                .any(|it| matches!(it.kind(), SyntaxKind::BinaryExpr | SyntaxKind::ArgList))
        };
        if self.hides_values && is_inferred() {
            without_values(self.db, expected)
        } else {
            expected.hint_or_self(self.db)
        }
    }

    /// The innermost declaration that `node` is, or lies in.
    fn decl_of(&self, node: &SyntaxNode) -> Option<Decl<'db>> {
        let declaration = node.ancestors().find(|it| it.kind().is_declaration())?;
        decl_at(self.db, self.file, declaration.text_range().start())
    }

    fn expr_of(&self, node: &SyntaxNode) -> Option<(Decl<'db>, ExprId)> {
        let (decl, range) = (
            self.decl_of(node)?,
            cursor::unparenthesised(node).text_range(),
        );
        Some((decl, decl.source(self.db).expr_spanning(range)?))
    }
}
