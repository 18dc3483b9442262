//! The console on a terminal, with line editing, history and the editor's completion.
//!
//! The history is kept in memory only. Nothing tells which of the strings that a user types is a password.

use std::cell::RefCell;
use std::io;

use anyhow::{Context as _, Result};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::DefaultHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Behavior, CompletionType, Config, Context, Editor, Helper};
use tricep_compiler::offline::console::Reader;
use tricep_ide::completion::{Insert, ItemKind, Request, complete};
use tricep_syntax::TextSize;

use super::Session;
use crate::cli::print;

const GREETING: &str =
    "Type an expression, or a `var`, `type` or `func`. Tab completes, and `exit` or Ctrl-D ends.\n";

pub(super) fn run(session: Session<'_>) -> Result<()> {
    let session = RefCell::new(session);
    let config = Config::builder()
        .auto_add_history(true)
        .behavior(Behavior::PreferTerm)
        .completion_type(CompletionType::List)
        .build();
    let mut editor: Editor<Assistant<'_, '_>, DefaultHistory> =
        Editor::with_config(config).context("cannot use the terminal")?;
    editor.set_helper(Some(Assistant { session: &session }));
    print(io::stderr(), GREETING)?;
    loop {
        let input = match editor.readline("> ") {
            Ok(input) if input.trim() == "exit" => return Ok(()),
            Ok(input) => input,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(ReadlineError::Interrupted) => continue,
            Err(error) => return Err(error).context("cannot read from the terminal"),
        };
        // Pasted text may hold several entries.
        let (entries, reader) = read(&input);
        for entry in entries.into_iter().chain(reader.finish()) {
            session.borrow_mut().answer(&entry)?;
        }
    }
}

/// The complete entries in `input`, and the reader that holds the rest.
fn read(input: &str) -> (Vec<String>, Reader) {
    let mut reader = Reader::default();
    let entries = input.lines().filter_map(|line| reader.push(line)).collect();
    (entries, reader)
}

struct Assistant<'a, 'db> {
    session: &'a RefCell<Session<'db>>,
}

impl Completer for Assistant<'_, '_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        position: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let Session { db, console } = &mut *self.session.borrow_mut();
        let (file, line_start) = console.draft(*db, line);
        let request = Request {
            file,
            offset: line_start + TextSize::of(&line[..position]),
            trigger: None,
            workspace: &Vec::new,
        };
        let completions = complete(*db, request);
        let start = completions.range.start().checked_sub(line_start);
        let start = start.map_or(position, usize::from);
        let typed = line[start..position].to_lowercase();
        let mut candidates = Vec::new();
        for item in completions.items {
            // A line editor has no tab stops, and can replace only the word at the cursor.
            if item.kind == ItemKind::Snippet || item.range.is_some() || item.extra_edit.is_some() {
                continue;
            }
            let text = match item.insert {
                Insert::Text(text) => text,
                Insert::Label | Insert::Snippet(_) => item.label.into(),
            };
            if text.to_lowercase().starts_with(&typed) && !text.contains(char::is_control) {
                candidates.push(text);
            }
        }
        Ok((start, candidates))
    }
}

impl Validator for Assistant<'_, '_> {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let (_, reader) = read(context.input());
        if reader.is_inside_entry() {
            return Ok(ValidationResult::Incomplete);
        }
        Ok(ValidationResult::Valid(None))
    }
}

impl Hinter for Assistant<'_, '_> {
    type Hint = String;
}

impl Highlighter for Assistant<'_, '_> {}

impl Helper for Assistant<'_, '_> {}
