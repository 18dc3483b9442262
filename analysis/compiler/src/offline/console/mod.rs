//! A console evaluates one entry at a time: an expression, or a `var`, `type` or `func` for later entries to use.
//!
//! Each entry is appended to the text of a file in memory, an expression as an output. That file is checked and
//! planned like any other, so the console needs no rules of its own. The file is an empty one, or the template in whose
//! scope the console runs. Of the earlier declarations it gets only those that the entry needs. So a long session does
//! not slow down, and a declaration that was broken by replacing another is reported only where it is used.

mod reader;

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use tricep_analysis::builtins::{Layout, bicep_text};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, DeclKind, decl_at};
use tricep_analysis::resolve::{bindings, reachable};
use tricep_analysis::secrets::hides_values_in_messages;
use tricep_plan::{Plan, Subject};
use tricep_syntax::{Language, Parse, SyntaxKind, SyntaxToken, TextRange, TextSize, ast, parse};

pub use self::reader::Reader;
use super::{Prepared, errors_of};
use crate::lints;

const RESULT_NAME: &str = "__console";

pub struct Console {
    prepared: Prepared,
    /// The text of the template as it is on the disk.
    scope: String,
    declarations: IndexMap<String, Entry>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct EntryError {
    /// Within the entry.
    pub range: Range<usize>,
    pub message: String,
}

struct Entry {
    text: String,
    kind: EntryKind,
    /// Each word in it that may name a declaration.
    words: Vec<String>,
}

enum EntryKind {
    Blank,
    Expression,
    Declaration(String),
    /// Any other statement, with the range of its keyword.
    Refused(Range<usize>),
}

impl Console {
    pub fn new(db: &dyn Db, prepared: Prepared) -> Console {
        Console {
            scope: prepared.template.text(db).to_owned(),
            prepared,
            declarations: IndexMap::new(),
        }
    }

    /// The value of an expression as Bicep text, and `None` for any other entry. One with an error changes nothing.
    pub fn run(&mut self, db: &mut dyn Db, text: &str) -> Result<Option<String>, Vec<EntryError>> {
        let entry = Entry::new(text.trim_end());
        match &entry.kind {
            EntryKind::Blank => return Ok(None),
            EntryKind::Refused(keyword) => {
                return Err(vec![EntryError {
                    range: keyword.clone(),
                    message: "The console takes only expressions, `var`, `type` and `func`.".into(),
                }]);
            }
            EntryKind::Expression | EntryKind::Declaration(_) => {}
        }
        let start = self.write(db, &self.needed_by(&entry), &entry);
        let range = TextRange::at(start, TextSize::of(&entry.text));
        self.check(db, range)?;
        let value = self.evaluate(db, range).map_err(|error| vec![error])?;
        if let EntryKind::Declaration(name) = &entry.kind {
            self.declarations.insert(name.clone(), entry);
        }
        Ok(value)
    }

    /// For completion: the file with all declarations and then `text`, and where `text` starts in it.
    pub fn draft(&self, db: &mut dyn Db, text: &str) -> (File, TextSize) {
        let earlier: Vec<&Entry> = self.declarations.values().collect();
        let start = self.write(db, &earlier, &Entry::new(text));
        (self.prepared.template, start)
    }

    fn needed_by<'a>(&'a self, entry: &'a Entry) -> Vec<&'a Entry> {
        let mut seen: FxHashSet<&String> = FxHashSet::default();
        if let EntryKind::Declaration(replaced) = &entry.kind {
            seen.insert(replaced);
        }
        let mut needed = Vec::new();
        let mut pending: Vec<&String> = entry.words.iter().collect();
        while let Some(word) = pending.pop() {
            if let Some(declaration) = self.declarations.get(word)
                && seen.insert(word)
            {
                needed.push(declaration);
                pending.extend(&declaration.words);
            }
        }
        needed
    }

    /// Gives the template its new text, and returns where the entry starts in it.
    fn write(&self, db: &mut dyn Db, earlier: &[&Entry], entry: &Entry) -> TextSize {
        let mut text = format!("{}\n", self.scope);
        for declaration in earlier {
            text += &declaration.text;
            text.push('\n');
        }
        if matches!(entry.kind, EntryKind::Expression | EntryKind::Blank) {
            text += &format!("output {RESULT_NAME} any = ");
        }
        let start = TextSize::of(&text);
        text += &entry.text;
        text.push('\n');
        let path = self.prepared.template.path(db).to_owned();
        File::edit(db, &path, text.into());
        start
    }

    fn check(&self, db: &dyn Db, entry: TextRange) -> Result<(), Vec<EntryError>> {
        let file = self.prepared.template;
        let mut errors = Vec::new();
        for error in errors_of(db, file).filter(|it| lints::find(&it.code).is_none()) {
            if error.range.end() < entry.start()
                && let Some(decl) = decl_at(db, file, error.range.start())
                && decl.name(db) != RESULT_NAME
            {
                // What the entry's own errors say would only follow from this.
                let message = format!("In `{}`: {}", decl.name(db), error.message);
                return Err(vec![EntryError::new(entry, entry, message)]);
            }
            errors.push(EntryError::new(entry, error.range, error.message.clone()));
        }
        if errors.is_empty() {
            Ok(())
        } else {
            Err(errors)
        }
    }

    fn evaluate(&self, db: &dyn Db, entry: TextRange) -> Result<Option<String>, EntryError> {
        let error = |message: String| EntryError::new(entry, entry, message);
        let decl = decl_at(db, self.prepared.template, entry.end());
        let Some(decl) = decl.filter(|it| matches!(it.kind(db), DeclKind::Var | DeclKind::Output))
        else {
            return Ok(None);
        };
        let plan = self.prepared.plan(db).map_err(|it| error(it.summary()))?;
        if plan.is_cut_short {
            return Err(error("This takes more work than Tricep will do.".into()));
        }
        let is_secret = hides_values_in_messages(db, decl);
        let subjects = subjects_behind(db, decl);
        let concerns_entry =
            |deployment, subject| deployment == Plan::ROOT && subjects.contains(subject);
        let mut failures = plan.failures.iter();
        if let Some(failure) = failures.find(|it| concerns_entry(it.deployment, &it.subject)) {
            if is_secret {
                return Err(error(
                    "This fails, for a reason that involves a secret.".into(),
                ));
            }
            let source = failure.source.filter(|it| it.decl(db) == decl);
            let range = source.map_or(entry, |it| it.place(db).range(db));
            return Err(EntryError::new(entry, range, failure.message.clone()));
        }
        let mut gaps = plan.gaps.iter();
        if let Some(gap) = gaps.find(|it| concerns_entry(it.deployment, &it.subject)) {
            return Err(error(gap.message.clone()));
        }
        let mut outputs = plan[Plan::ROOT].outputs.iter();
        Ok(match outputs.find(|it| it.name == RESULT_NAME) {
            Some(_) if is_secret => Some("<secret>".into()),
            result => result.map(|it| bicep_text(&it.value, Layout::Indented)),
        })
    }
}

/// The parts of the plan without which `decl` has no value.
fn subjects_behind<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Subject> {
    let used = reachable(std::iter::once(decl), |it| {
        bindings(db, it).values().map(|(_, target)| target)
    });
    let subject = |decl: Decl<'db>| match decl.kind(db) {
        DeclKind::Param => Some(Subject::Parameter(decl.name(db).clone())),
        DeclKind::Var => Some(Subject::Variable(decl.name(db).clone())),
        DeclKind::Output => Some(Subject::Output(decl.name(db).clone())),
        _ => None,
    };
    used.into_iter().filter_map(subject).collect()
}

impl EntryError {
    /// Both ranges lie in the file. An error outside the entry is shown on all of it.
    fn new(entry: TextRange, error: TextRange, message: String) -> EntryError {
        let range = entry.intersect(error).unwrap_or(entry) - entry.start();
        EntryError {
            range: range.into(),
            message,
        }
    }
}

impl Entry {
    fn new(text: &str) -> Entry {
        let parsed = parse(text, Language::Bicep);
        let is_word =
            |it: &SyntaxToken| matches!(it.kind(), SyntaxKind::Ident | SyntaxKind::Keyword);
        let words = significant_tokens(&parsed).filter(is_word);
        Entry {
            text: text.to_owned(),
            kind: EntryKind::of(&parsed),
            words: words.map(|it| it.text().to_owned()).collect(),
        }
    }
}

impl EntryKind {
    fn of(parsed: &Parse) -> EntryKind {
        if significant_tokens(parsed).next().is_none() {
            return EntryKind::Blank;
        }
        let first = parsed.syntax().first_child();
        let Some(statement) = first.and_then(ast::Declaration::cast) else {
            return EntryKind::Expression;
        };
        // A keyword that no name follows is a name itself, as in `resource.id`.
        match (statement.syntax().kind(), statement.name()) {
            (SyntaxKind::VarDecl | SyntaxKind::TypeDecl | SyntaxKind::FuncDecl, Some(name)) => {
                EntryKind::Declaration(name.text().to_owned())
            }
            (SyntaxKind::ImportDecl | SyntaxKind::TargetScopeDecl, _) | (_, Some(_)) => {
                let keyword = statement.keyword().map(|it| it.text_range());
                EntryKind::Refused(keyword.unwrap_or_default().into())
            }
            (_, None) => EntryKind::Expression,
        }
    }
}

fn significant_tokens(parsed: &Parse) -> impl Iterator<Item = SyntaxToken> + use<> {
    let elements = parsed.syntax().descendants_with_tokens();
    let tokens = elements.filter_map(|element| element.into_token());
    tokens.filter(|token| !token.kind().is_trivia() && token.kind() != SyntaxKind::Newline)
}
