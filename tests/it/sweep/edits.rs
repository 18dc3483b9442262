//! No rename and no code action breaks a real file, or the files that call it.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexSet;
use tricep_analysis::db::Database;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{decl_at, declarations, parse};
use tricep_compiler::diagnostics::{Diagnostic, Severity, diagnostics};
use tricep_compiler::lints;
use tricep_ide::assists::{Kind, Resolve};
use tricep_ide::symbol::{MentionSite, mentions};
use tricep_ide::{calls, rename};
use tricep_syntax::{TextRange, TextSize};

use super::{actions, corpus, with_edits};

#[test]
#[ignore = "needs a corpus"]
fn renaming_each_symbol_of_a_corpus_adds_no_problem() {
    let (mut db, all, sample) = corpus();
    let (mut renamed, mut broken) = (0, Vec::new());
    for &file in &sample {
        for (name, offset) in declared_names(&db, file) {
            let subject = format!("{name} at {offset:?} of {}", file.path(&db).display());
            match rename::rename(&db, file, offset, "freshName", &all) {
                Ok(edits) => {
                    renamed += 1;
                    broken.extend(
                        added(&mut db, &edits, &all, Severity::Warning)
                            .map(|it| format!("{subject}: {it}")),
                    );
                }
                Err(refusal) => println!("{subject}: {refusal:?}"),
            }
        }
    }
    println!("{renamed} symbols renamed in {} files", sample.len());
    assert!(renamed > 0 && broken.is_empty(), "{broken:#?}");
}

/// Each name that the file declares, with its offset.
fn declared_names(db: &Database, file: File) -> Vec<(String, TextSize)> {
    let all = declarations(db, file)
        .iter()
        .flat_map(|&decl| mentions(db, decl));
    let declared = all.filter(|it| {
        matches!(
            it.site,
            MentionSite::Name | MentionSite::Local(_) | MentionSite::TypeMember(..)
        )
    });
    declared
        .map(|it| (it.name.to_owned(), it.range.start()))
        .collect()
}

#[test]
#[ignore = "needs a corpus"]
fn applying_each_action_in_a_corpus_adds_no_error() {
    let (mut db, all, sample) = corpus();
    let (mut applied, mut broken) = (BTreeMap::<String, usize>::new(), Vec::new());
    for &file in &sample {
        let mut seen = HashSet::new();
        for (title, range) in choices(&db, file, &all) {
            let subject = format!("{title} at {range:?} of {}", file.path(&db).display());
            let resolved = actions(&db, file, range, Resolve::One(&title), &all)
                .into_iter()
                .find_map(|it| it.edits);
            match resolved.expect(&subject) {
                Ok(edits) if seen.insert(format!("{edits:?}")) => {
                    *applied
                        .entry(title.split(' ').next().unwrap().to_owned())
                        .or_default() += 1;
                    broken.extend(
                        added(&mut db, &edits, &all, Severity::Error)
                            .map(|it| format!("{subject}: {it}")),
                    );
                }
                Ok(_) => {}
                Err(refusal) => println!("{subject}: {refusal}"),
            }
        }
    }
    println!(
        "{} actions applied in {} files: {applied:?}",
        applied.values().sum::<usize>(),
        sample.len()
    );
    assert!(!applied.is_empty() && broken.is_empty(), "{broken:#?}");
}

/// A cursor at each token, and each node.
pub(super) fn selections(db: &Database, file: File) -> IndexSet<TextRange> {
    let elements = parse(db, file)
        .syntax()
        .descendants_with_tokens()
        .filter(|it| !it.kind().is_trivia());
    elements
        .map(|it| {
            if it.as_node().is_some() {
                it.text_range()
            } else {
                TextRange::empty(it.text_range().start())
            }
        })
        .collect()
}

/// The actions at each of the `selections`. Those that are the same in several places are listed once.
fn choices(db: &Database, file: File, all: &[File]) -> Vec<(String, TextRange)> {
    let (mut seen, mut choices) = (HashSet::new(), Vec::new());
    for range in selections(db, file) {
        for action in actions(db, file, range, Resolve::None, all) {
            let place = match (action.kind, action.fixes_problem) {
                (Kind::FixAll | Kind::OrganizeImports | Kind::Source, _) => None,
                (_, Some(diagnostic)) => Some(diagnostic.range),
                (Kind::Fix, None) => decl_at(db, file, range.start()).map(|it| it.source(db).full),
                _ => Some(range),
            };
            if seen.insert((action.title.clone(), place)) {
                choices.push((action.title, range));
            }
        }
    }
    choices
}

/// An error, or a finding of the compiler from the level `severity`, that the edits add to their files or to the callers
/// of those. The edits are undone again.
fn added(
    db: &mut Database,
    edits: &[TextEdit],
    all: &Vec<File>,
    severity: Severity,
) -> Option<String> {
    let edited: IndexSet<File> = edits.iter().map(|edit| edit.file).collect();
    let callers = edited
        .iter()
        .flat_map(|&file| calls::callers(db, file, all).unwrap())
        .map(|(caller, _)| caller);
    let mut watched: IndexSet<File> = edited.iter().copied().chain(callers).collect();
    watched.retain(|file| file.kind(db) != FileKind::Json);
    let problems = |db: &Database| -> Vec<Diagnostic> {
        let found = watched.iter().flat_map(|&file| diagnostics(db, file));
        found
            .filter(|it| {
                it.severity == Severity::Error
                    || (it.severity >= severity && lints::find(&it.code).is_none())
            })
            .cloned()
            .collect()
    };
    let before = problems(db);
    let after = with_edits(db, edits, problems);
    let count =
        |problems: &[Diagnostic], code: &str| problems.iter().filter(|it| it.code == code).count();
    let new = after
        .iter()
        .find(|it| count(&after, &it.code) > count(&before, &it.code))?;
    Some(format!("{} {}", new.code, new.message))
}
