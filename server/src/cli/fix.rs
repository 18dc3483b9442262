//! `tricep check --fix`: applies fixes in memory until none is left, and writes each file once.
//!
//! Safe fixes are applied many at a time, to all files in parallel. An unsafe one may break its file or a caller, as when
//! it removes a parameter that is still passed. So each of those is tried alone, and undone if it adds an error.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use salsa::Setter;
use tricep_analysis::db::Database;
use tricep_analysis::edit::{Fix, TextEdit, apply};
use tricep_analysis::files::{Content, File};
use tricep_analysis::resolve::artifact::local_files;
use tricep_codes::{self as codes, Tags};
use tricep_compiler::diagnostics::{
    Diagnostic, Severity, all_diagnostics, diagnostics, safe_fixes, safe_planned_fix, unsafe_fixes,
};

use super::batch::{Batch, shown};
use super::report::counted;
use super::{Status, complain, print};
use crate::write::{encode_like, rewrite};

/// A fix can uncover another, as along a chain of unused variables. What is left after this many is reported.
const ROUNDS: usize = 100;
/// The unsafe fixes that are tried in one file.
const TRIALS: usize = 1000;

#[derive(Clone, Copy)]
pub(super) struct Fixing {
    pub(super) takes_unsafe: bool,
    /// The one file came from standard input, so its new text is printed, and nothing is written.
    pub(super) prints: bool,
}

struct Draft {
    file: File,
    original: Content,
    errors: usize,
    fixes: usize,
}

/// A file that cannot be read is left for the check to report.
pub(super) fn run(batch: &mut Batch, paths: &[PathBuf], fixing: Fixing) -> Status {
    let start = |db: &Database, file: File| {
        let draft = || Draft {
            file,
            original: file.content(db).clone(),
            errors: errors(db, file),
            fixes: 0,
        };
        let has_work = fixing.prints
            || !next_fixes(db, file).is_empty()
            || fixing.takes_unsafe && unsafe_fixes(db, file).next().is_some();
        Ok(has_work.then(draft))
    };
    let drafts = batch.map(paths, start).into_iter();
    let mut drafts: Vec<Draft> = drafts.flatten().flatten().collect();
    fix_in_memory(batch, &mut drafts);
    if fixing.takes_unsafe {
        try_unsafe_fixes(batch, paths, &mut drafts);
        fix_in_memory(batch, &mut drafts);
    }
    drafts.retain(|draft| draft.fixes > 0 || fixing.prints);

    let outcomes = batch.map(&paths_of(&batch.db, &drafts), |db, file| {
        Ok((file.text(db).to_owned(), errors(db, file)))
    });
    let (mut status, mut fixes, mut files) = (Status::Success, 0, 0);
    for (draft, outcome) in drafts.iter().zip(outcomes) {
        match save(&mut batch.db, draft, outcome, fixing) {
            Ok(()) => (fixes, files) = (fixes + draft.fixes, files + 1),
            Err(error) => status = complain(error),
        }
    }
    if fixes > 0 {
        anstream::eprintln!(
            "Applied {} to {}.",
            fix_count(fixes),
            counted(files, "file")
        );
    }
    report_unsafe_fixes(batch, paths, fixing);
    status
}

fn report_unsafe_fixes(batch: &Batch, paths: &[PathBuf], fixing: Fixing) {
    let counts = batch.map(paths, |db, file| Ok(unsafe_fixes(db, file).count()));
    let left: usize = counts.into_iter().flatten().sum();
    if left == 0 {
        return;
    }
    let reason = if fixing.takes_unsafe {
        "that would add an error, or not end the finding"
    } else {
        "that may change the deployment; apply such fixes with --unsafe-fixes"
    };
    anstream::eprintln!("Left {} {reason}.", fix_count(left));
}

fn fix_count(count: usize) -> String {
    format!("{count} fix{}", if count == 1 { "" } else { "es" })
}

fn paths_of<'a>(db: &Database, drafts: impl IntoIterator<Item = &'a Draft>) -> Vec<PathBuf> {
    let drafts = drafts.into_iter();
    drafts.map(|draft| draft.file.path(db).to_owned()).collect()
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
        let paths = paths_of(&batch.db, open.iter().map(|draft| &**draft));
        let mut steps = batch.map(&paths, step).into_iter();
        open.retain_mut(|draft| {
            let Some(Ok((text, count @ 1..))) = steps.next() else {
                return false;
            };
            set_text(&mut batch.db, draft.file, text);
            draft.fixes += count;
            true
        });
    }
}

/// `paths` are all that are checked, among which a fix must break no caller.
fn try_unsafe_fixes(batch: &mut Batch, paths: &[PathBuf], drafts: &mut [Draft]) {
    let used = batch.map(paths, |db, file| Ok((file, local_files(db, &[file]))));
    let used: Vec<(File, Vec<File>)> = used.into_iter().flatten().collect();
    for draft in drafts {
        let users = used.iter().filter(|(_, used)| used.contains(&draft.file));
        let watched: Vec<File> = users.map(|(user, _)| *user).collect();
        let mut refused = 0;
        for _ in 0..TRIALS {
            let Some((finding, fix)) = unsafe_fixes(&batch.db, draft.file).nth(refused) else {
                break;
            };
            let (code, message) = (finding.code, finding.message.clone());
            let is_target = |it: &Diagnostic| it.code == code && it.message.starts_with(&message);
            if try_fix(&mut batch.db, draft.file, &watched, is_target, &fix) {
                draft.fixes += 1;
            } else {
                refused += 1;
            }
        }
    }
}

/// Keeps the fix if it ends a diagnostic that `is_target`, and adds no error to `watched`.
fn try_fix(
    db: &mut Database,
    file: File,
    watched: &[File],
    is_target: impl Fn(&Diagnostic) -> bool,
    fix: &Fix,
) -> bool {
    // An error of a rule that goes away must not make up for one of the compiler.
    let is_broken = |it: &&Diagnostic| {
        it.severity == Severity::Error
            && !it.code.has(Tags::RULE)
            && it.code != codes::MODULE_HAS_ERRORS
    };
    let measure = |db: &Database| {
        let all = watched.iter().flat_map(|&it| diagnostics(db, it));
        let findings = all_diagnostics(db, file).into_iter().filter(&is_target);
        (
            findings.count(),
            errors(db, file),
            all.filter(is_broken).count(),
        )
    };
    let (findings, own_errors, breaks) = measure(db);
    let before = file.content(db).clone();
    let text = apply(db, file, &fix.edits);
    set_text(db, file, text);
    let after = measure(db);
    let is_kept = after.0 < findings && after.1 <= own_errors && after.2 <= breaks;
    if !is_kept {
        file.set_content(db).to(before);
    }
    is_kept
}

fn set_text(db: &mut Database, file: File, text: String) {
    file.set_content(db).to(Content::Text(text.into()));
}

/// Leaves the database with what is on the disk or was printed, whether or not it could write.
fn save(
    db: &mut Database,
    draft: &Draft,
    outcome: Result<(String, usize)>,
    fixing: Fixing,
) -> Result<()> {
    draft.file.set_content(db).to(draft.original.clone());
    let (text, errors) = outcome?;
    let path = shown(draft.file.path(db));
    ensure!(
        errors <= draft.errors,
        "fixing {path} would add an error, so it was left alone; this is a bug in Tricep"
    );
    if fixing.prints {
        print(std::io::stdout(), encode_like(db, draft.file, &text)?)?;
        set_text(db, draft.file, text);
        return Ok(());
    }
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
