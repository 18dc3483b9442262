//! One entry of the list.

use rowan::TextRange;

use super::Snippet;
use crate::imports::Importable;
use crate::symbol::Symbol;
use crate::{describe, markdown};
use tricep_analysis::db::Db;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::File;
use tricep_analysis::hir::{DeclKind, Name};
use tricep_analysis::resolve::exports;
use tricep_analysis::types::Property;

#[derive(Debug)]
pub struct Item<'db> {
    pub label: Name,
    pub kind: ItemKind,
    pub rank: Rank,
    /// One short line of plain text beside the label.
    pub detail: Option<String>,
    pub insert: Insert,
    /// What the typed text is matched against, if not the label.
    pub filter: Option<String>,
    /// What it replaces, if not `Completions::range`.
    pub range: Option<TextRange>,
    /// A further change elsewhere in the file: the import of this name, or the declarations that it needs.
    pub extra_edit: Option<TextEdit>,
    /// Whether a value must follow, so that the editor should open the list again.
    pub reopens_list: bool,
    pub subject: Option<Subject<'db>>,
}

#[derive(Debug)]
pub enum Insert {
    Label,
    Text(String),
    Snippet(Snippet),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Keyword,
    Snippet,
    Parameter,
    Variable,
    Resource,
    Module,
    Namespace,
    Type,
    Function,
    Method,
    Property,
    /// A value of a closed enum.
    Allowed,
    /// A value of an open enum, or any other value that is only an offer.
    Value,
    File,
    Folder,
}

/// Items of one rank keep the order in which they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// What this place asks for by name: a listed value, or a required property.
    Asked,
    /// A local variable, or a declaration of the right type.
    Fitting,
    Usual,
    Unlikely,
    Imported,
}

/// What an item's documentation is made from, when the editor asks for it.
#[derive(Debug)]
pub enum Subject<'db> {
    Symbol(Symbol<'db>),
    Property(Property<'db>),
    Importable(&'db Importable),
    /// Our own Markdown.
    Note(&'static str),
    /// Someone else's plain text.
    Text(&'db str),
}

impl<'db> Item<'db> {
    pub(super) fn new(label: impl Into<Name>, kind: ItemKind) -> Item<'db> {
        let (label, rank, insert) = (label.into(), Rank::Usual, Insert::Label);
        Item {
            label,
            kind,
            rank,
            detail: None,
            insert,
            filter: None,
            range: None,
            extra_edit: None,
            reopens_list: false,
            subject: None,
        }
    }

    pub(super) fn snippet(label: impl Into<Name>, snippet: Snippet) -> Item<'db> {
        Item::new(label, ItemKind::Snippet).expanding(snippet)
    }

    pub(super) fn ranked(self, rank: Rank) -> Item<'db> {
        Item { rank, ..self }
    }

    pub(super) fn detailed(self, detail: impl Into<String>) -> Item<'db> {
        Item {
            detail: Some(detail.into()),
            ..self
        }
    }

    pub(super) fn about(self, subject: Subject<'db>) -> Item<'db> {
        Item {
            subject: Some(subject),
            ..self
        }
    }

    pub(super) fn naming(self, symbol: Symbol<'db>) -> Item<'db> {
        self.about(Subject::Symbol(symbol))
    }

    pub(super) fn inserting(self, text: String) -> Item<'db> {
        Item {
            insert: Insert::Text(text),
            ..self
        }
    }

    /// `text` ends where the value starts.
    pub(super) fn assigning(self, text: String) -> Item<'db> {
        Item {
            reopens_list: true,
            ..self.inserting(text)
        }
    }

    pub(super) fn expanding(self, snippet: Snippet) -> Item<'db> {
        Item {
            insert: Insert::Snippet(snippet),
            ..self
        }
    }

    pub fn has_documentation(&self) -> bool {
        self.subject.is_some() || self.kind == ItemKind::Snippet
    }

    /// Markdown. It costs more than all else of an item, so ask only for the one that is selected.
    pub fn documentation(&self, db: &'db dyn Db, file: File) -> Option<String> {
        Some(match (&self.subject, &self.insert) {
            (Some(Subject::Symbol(symbol)), _) => describe::symbol(db, file, symbol).markdown(),
            (Some(Subject::Property(property)), _) => describe::property(db, property).markdown(),
            (Some(Subject::Importable(it)), _) => describe::export(
                db,
                exports(db, it.file)
                    .iter()
                    .find(|export| export.name == it.name)?,
            )
            .markdown(),
            (Some(Subject::Note(note)), _) => (*note).to_owned(),
            (Some(Subject::Text(text)), _) => markdown::text(text),
            (None, Insert::Snippet(snippet)) if self.kind == ItemKind::Snippet => {
                markdown::code_block(&snippet.plain("", "  ", "\n"))
            }
            (None, _) => return None,
        })
    }
}

impl ItemKind {
    pub(super) fn of(kind: DeclKind) -> ItemKind {
        match kind {
            DeclKind::Param | DeclKind::ParamValue => ItemKind::Parameter,
            DeclKind::Resource => ItemKind::Resource,
            DeclKind::Module | DeclKind::Test => ItemKind::Module,
            DeclKind::ImportedAll | DeclKind::Extension => ItemKind::Namespace,
            DeclKind::Type => ItemKind::Type,
            DeclKind::Func => ItemKind::Function,
            _ => ItemKind::Variable,
        }
    }
}
