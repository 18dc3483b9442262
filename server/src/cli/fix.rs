//! `tricep check --fix`: applies fixes in memory until none is left, and writes each file once.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use salsa::Setter;
use tricep_analysis::db::Database;
use tricep_analysis::edit::{Fix, TextEdit, apply};
use tricep_analysis::files::{Content, File};
use tricep_compiler::diagnostics::{Severity, diagnostics, safe_fixes, safe_planned_fix};

use super::batch::{Batch, shown};
use super::{Status, complain};
use crate::write::rewrite;

/// A fix can uncover another, as along a chain of unused variables. What is left after this many is reported.
const ROUNDS: usize = 100;

struct Draft {
    file: File,
    original: Content,
    errors: usize,
    fixes: usize,
}

/// A file that cannot be read is left for the check to report.
pub(super) fn run(batch: &mut Batch, paths: &[PathBuf]) -> Status {
    let start = |db: &Database, file: File| {
        let draft = || Draft {
            file,
            original: file.content(db).clone(),
            errors: errors(db, file),
            fixes: 0,
        };
        Ok((!next_fixes(db, file).is_empty()).then(draft))
    };
    let mut drafts: Vec<Draft> = batch
        .map(paths, start)
        .into_iter()
        .flatten()
        .flatten()
        .collect();
    fix_in_memory(batch, &mut drafts);
    let paths: Vec<PathBuf> = drafts
        .iter()
        .map(|draft| draft.file.path(&batch.db).to_owned())
        .collect();
    let outcomes = batch.map(&paths, |db, file| {
        Ok((file.text(db).to_owned(), errors(db, file)))
    });
    let (mut status, mut fixes, mut files) = (Status::Success, 0, 0);
    for (draft, outcome) in drafts.iter().zip(outcomes) {
        match save(&mut batch.db, draft, outcome) {
            Ok(()) => (fixes, files) = (fixes + draft.fixes, files + 1),
            Err(error) => status = complain(error),
        }
    }
    if files > 0 {
        let plural = |count: usize, ending: &'static str| if count == 1 { "" } else { ending };
        anstream::eprintln!(
            "Applied {fixes} fix{} to {files} file{}.",
            plural(fixes, "es"),
            plural(files, "s")
        );
    }
    status
}

/// Those of the plan come last, so that the file is not planned again after each of the others.
fn next_fixes(db: &Database, file: File) -> Vec<Fix> {
    let fixes = safe_fixes(db, file);
    if fixes.is_empty() {
        return Vec::from_iter(safe_planned_fix(db, file));
    }
    fixes
}

fn fix_in_memory(batch: &mut Batch, drafts: &mut [Draft]) {
    let step = |db: &Database, file: File| {
        let fixes = next_fixes(db, file);
        let edits: Vec<TextEdit> = fixes.iter().flat_map(|fix| fix.edits.clone()).collect();
        Ok((apply(db, file, &edits), fixes.len()))
    };
    let mut open: Vec<&mut Draft> = drafts.iter_mut().collect();
    for _ in 0..ROUNDS {
        let paths: Vec<PathBuf> = open
            .iter()
            .map(|draft| draft.file.path(&batch.db).to_owned())
            .collect();
        let mut steps = batch.map(&paths, step).into_iter();
        open.retain_mut(|draft| {
            let Some(Ok((text, count @ 1..))) = steps.next() else {
                return false;
            };
            draft
                .file
                .set_content(&mut batch.db)
                .to(Content::Text(text.into()));
            draft.fixes += count;
            true
        });
    }
}

/// Leaves the database with what is on the disk, whether or not it could write.
fn save(db: &mut Database, draft: &Draft, outcome: Result<(String, usize)>) -> Result<()> {
    draft.file.set_content(db).to(draft.original.clone());
    let (text, errors) = outcome?;
    let path = shown(draft.file.path(db));
    ensure!(
        errors <= draft.errors,
        "fixing {path} would add an error, so it was left alone; this is a bug in Tricep"
    );
    rewrite(db, draft.file, &text)?;
    draft.file.reload(db);
    Ok(())
}

fn errors(db: &Database, file: File) -> usize {
    diagnostics(db, file)
        .iter()
        .filter(|it| it.severity == Severity::Error)
        .count()
}
