//! Completion, and the documentation of the selected item.
//!
//! `tricep_ide` decides what is offered. `Reply` turns that into what this editor can take:
//! snippets or plain text, the item kinds that it knows, and one range for the whole list where it
//! allows that.
//!
//! Lists are long, so documentation is left for the editor to ask for. That second request
//! completes again, which is quick, and so nothing is remembered between the two.

use salsa::plumbing::AsId;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::lsp_types::request::{Completion, Request as _, ResolveCompletionItem};
use tower_lsp::lsp_types::*;
use tricep_analysis::edit::{indent_unit, indentation_at, line_ending};
use tricep_analysis::files::File;
use tricep_ide::completion::{self, Completions, Insert, Item, ItemKind, Request, Snippet};
use tricep_ide::imports::importable;
use tricep_syntax::{TextRange, TextSize};

use crate::lsp::{Result, Router, Snapshot};

/// How many items carry their documentation for an editor that does not say that it will ask.
const DOCUMENTED_AT_ONCE: usize = 150;

pub(super) fn register(router: &mut Router) {
    router.capabilities.completion_provider = Some(CompletionOptions {
        resolve_provider: Some(true),
        trigger_characters: Some(completion::TRIGGERS.map(String::from).into()),
        completion_item: Some(CompletionOptionsCompletionItem {
            label_details_support: Some(true),
        }),
        ..Default::default()
    });
    router.custom(Completion::METHOD, complete);
    router.custom(ResolveCompletionItem::METHOD, resolve);
    router.on_index(|snapshot, file| {
        // An open file changes with each key, and is needed only when another one is completed.
        if snapshot.version(file).is_none() {
            importable(&snapshot.db, file);
        }
    });
}

/// lsp-types lacks `itemDefaults`, which spares each item its copy of the range.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct List {
    is_incomplete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    item_defaults: Option<Defaults>,
    items: Vec<Entry>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Defaults {
    edit_range: EditRange,
}

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
enum EditRange {
    One(Range),
    Either { insert: Range, replace: Range },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(flatten)]
    item: CompletionItem,
    #[serde(skip_serializing_if = "Option::is_none")]
    text_edit_text: Option<String>,
}

/// One answer in the making, and what the editor can take.
struct Reply<'a> {
    snapshot: &'a Snapshot,
    file: File,
    offset: TextSize,
    range: EditRange,
    shares_range: bool,
    expands_snippets: bool,
    /// How the lines of a text are to be indented, if the editor can be told.
    text_mode: Option<InsertTextMode>,
    /// Whether it adds the margin to each line by itself.
    adds_margin: bool,
    has_label_details: bool,
    documented: usize,
}

fn complete(snapshot: &Snapshot, params: CompletionParams) -> Result<List> {
    let (file, offset) = snapshot.cursor(&params.text_document_position);
    let typed = params
        .context
        .filter(|it| it.trigger_kind == CompletionTriggerKind::TRIGGER_CHARACTER);
    let trigger = typed.and_then(|it| it.trigger_character?.chars().next());
    let completions = completions(snapshot, file, offset, trigger);
    let reply = Reply::new(snapshot, file, offset, &completions);
    Ok(List {
        is_incomplete: completions.is_incomplete,
        item_defaults: reply.shares_range.then_some(Defaults {
            edit_range: reply.range,
        }),
        items: completions
            .items
            .into_iter()
            .enumerate()
            .map(|(position, item)| reply.entry(position, item))
            .collect(),
    })
}

/// Completing again is quick, and so nothing has to be remembered between the two requests.
fn resolve(snapshot: &Snapshot, mut entry: Entry) -> Result<Entry> {
    let item = &mut entry.item;
    let Some(data) = item.data.clone().filter(|_| item.documentation.is_none()) else {
        return Ok(entry);
    };
    let (key, offset): (u32, u32) = serde_json::from_value(data)?;
    let Some(file) = snapshot
        .open_files()
        .into_iter()
        .find(|file| file_key(*file) == key)
    else {
        return Ok(entry);
    };
    let is_same = |it: &Item<'_>| {
        it.label == item.label
            && Some(kind(snapshot, it.kind)) == item.kind
            && it.detail == item.detail
    };
    let found = completions(snapshot, file, offset.into(), None)
        .items
        .into_iter()
        .find(is_same);
    item.documentation = found.and_then(|found| documentation(snapshot, file, &found));
    Ok(entry)
}

fn completions(
    snapshot: &Snapshot,
    file: File,
    offset: TextSize,
    trigger: Option<char>,
) -> Completions<'_> {
    let workspace = &|| snapshot.indexed_files().collect();
    completion::complete(
        &snapshot.db,
        Request {
            file,
            offset,
            trigger,
            workspace,
        },
    )
}

impl<'a> Reply<'a> {
    fn new(
        snapshot: &'a Snapshot,
        file: File,
        offset: TextSize,
        completions: &Completions<'_>,
    ) -> Reply<'a> {
        let client = snapshot
            .capabilities()
            .text_document
            .as_ref()
            .and_then(|it| it.completion.as_ref());
        let items = client.and_then(|it| it.completion_item.as_ref());
        let has = |flag: fn(&CompletionItemCapability) -> Option<bool>| {
            items.and_then(flag) == Some(true)
        };
        let lists = |names: Option<&Vec<String>>, name: &str| {
            names.is_some_and(|names| names.iter().any(|it| it == name))
        };
        let replace = snapshot.range(file, completions.range);
        let range = match completions.is_word
            && offset < completions.range.end()
            && has(|it| it.insert_replace_support)
        {
            true => EditRange::Either {
                insert: snapshot.range(file, TextRange::new(completions.range.start(), offset)),
                replace,
            },
            false => EditRange::One(replace),
        };
        let resolves = lists(
            items.and_then(|it| Some(&it.resolve_support.as_ref()?.properties)),
            "documentation",
        );
        // A snippet's lines lack the margin, and those of plain text have it if the editor will leave them alone.
        let expands_snippets = has(|it| it.snippet_support);
        let wanted = if expands_snippets {
            InsertTextMode::ADJUST_INDENTATION
        } else {
            InsertTextMode::AS_IS
        };
        let modes = items.and_then(|it| it.insert_text_mode_support.as_ref());
        let text_mode = modes
            .is_some_and(|it| it.value_set.contains(&wanted))
            .then_some(wanted);
        Reply {
            snapshot,
            file,
            offset,
            range,
            shares_range: lists(
                client.and_then(|it| it.completion_list.as_ref()?.item_defaults.as_ref()),
                "editRange",
            ),
            expands_snippets,
            text_mode,
            adds_margin: text_mode.or(client.and_then(|it| it.insert_text_mode))
                == Some(InsertTextMode::ADJUST_INDENTATION),
            has_label_details: has(|it| it.label_details_support),
            documented: if resolves { 0 } else { DOCUMENTED_AT_ONCE },
        }
    }

    /// No item is ever preselected or has commit characters, so the list never takes over what the user types.
    fn entry(&self, position: usize, item: Item<'a>) -> Entry {
        let (snapshot, file) = (self.snapshot, self.file);
        let documentation = (position < self.documented)
            .then(|| documentation(snapshot, file, &item))
            .flatten();
        let is_lazy = documentation.is_none() && item.has_documentation();
        let (text, format) = match item.insert {
            Insert::Label => (None, None),
            Insert::Text(text) => (Some(text), None),
            Insert::Snippet(it) if self.expands_snippets => (
                Some(it.marked().to_owned()),
                Some(InsertTextFormat::SNIPPET),
            ),
            Insert::Snippet(it) => (Some(self.laid_out(&it)), None),
        };
        let insert_text_mode = self
            .text_mode
            .filter(|_| text.as_ref().is_some_and(|it| it.contains(['\n', '\r'])));
        let own_range = item
            .range
            .map(|range| EditRange::One(snapshot.range(file, range)));
        let (text_edit, text_edit_text) =
            match own_range.or((!self.shares_range).then_some(self.range)) {
                Some(range) => (
                    Some(range.edit(text.unwrap_or_else(|| item.label.to_string()))),
                    None,
                ),
                None => (None, text),
            };
        let beside_label = item.detail.clone().filter(|_| self.has_label_details);
        let item = CompletionItem {
            label: item.label.into(),
            label_details: beside_label.map(|it| CompletionItemLabelDetails {
                detail: None,
                description: Some(it),
            }),
            kind: Some(kind(snapshot, item.kind)),
            detail: item.detail,
            documentation,
            sort_text: Some(format!("{position:05}")),
            filter_text: item.filter,
            insert_text_format: format,
            insert_text_mode,
            text_edit,
            additional_text_edits: item
                .extra_edit
                .map(|it| vec![snapshot.positions(file).text_edit(it.range, it.text)]),
            command: item.reopens_list.then(|| Command {
                title: "Suggest a value".into(),
                command: "editor.action.triggerSuggest".into(),
                arguments: None,
            }),
            data: is_lazy.then(|| json!([file_key(file), u32::from(self.offset)])),
            ..Default::default()
        };
        Entry {
            item,
            text_edit_text,
        }
    }

    fn laid_out(&self, snippet: &Snippet) -> String {
        let (db, file) = (&self.snapshot.db, self.file);
        let margin = if self.adds_margin {
            ""
        } else {
            indentation_at(db, file, self.offset)
        };
        snippet.plain(margin, indent_unit(db, file), line_ending(db, file))
    }
}

impl EditRange {
    fn edit(self, new_text: String) -> CompletionTextEdit {
        match self {
            EditRange::One(range) => TextEdit { range, new_text }.into(),
            EditRange::Either { insert, replace } => InsertReplaceEdit {
                new_text,
                insert,
                replace,
            }
            .into(),
        }
    }
}

fn documentation<'db>(
    snapshot: &'db Snapshot,
    file: File,
    item: &Item<'db>,
) -> Option<Documentation> {
    let markdown = item.documentation(&snapshot.db, file)?;
    Some(snapshot.documentation(markdown, |it| {
        it.completion
            .as_ref()?
            .completion_item
            .as_ref()?
            .documentation_format
            .as_ref()
    }))
}

/// Stands for the file in each item, where its address would make up most of the reply.
fn file_key(file: File) -> u32 {
    file.as_id().index()
}

fn kind(snapshot: &Snapshot, kind: ItemKind) -> CompletionItemKind {
    // An editor that lists no kinds knows only those of the protocol's first version.
    let knows_later_kinds = || {
        snapshot.supports(|it| {
            let kinds = it
                .text_document
                .as_ref()?
                .completion
                .as_ref()?
                .completion_item_kind
                .as_ref()?;
            Some(kinds.value_set.is_some())
        })
    };
    match kind {
        ItemKind::Keyword => CompletionItemKind::KEYWORD,
        ItemKind::Snippet => CompletionItemKind::SNIPPET,
        ItemKind::Parameter => CompletionItemKind::FIELD,
        ItemKind::Variable => CompletionItemKind::VARIABLE,
        ItemKind::Resource => CompletionItemKind::INTERFACE,
        ItemKind::Module | ItemKind::Namespace => CompletionItemKind::MODULE,
        ItemKind::Type => CompletionItemKind::CLASS,
        ItemKind::Function => CompletionItemKind::FUNCTION,
        ItemKind::Method => CompletionItemKind::METHOD,
        ItemKind::Property => CompletionItemKind::PROPERTY,
        ItemKind::Allowed if knows_later_kinds() => CompletionItemKind::ENUM_MEMBER,
        ItemKind::Allowed => CompletionItemKind::ENUM,
        ItemKind::Value => CompletionItemKind::VALUE,
        ItemKind::Folder if knows_later_kinds() => CompletionItemKind::FOLDER,
        ItemKind::File | ItemKind::Folder => CompletionItemKind::FILE,
    }
}
