//! The background work that plans the environments of the open files.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, DiagnosticTag, NumberOrString};
use tricep_analysis::files::{File, FileKind};
use tricep_ide::environment::{self, Hints, Planned, Sample};
use tricep_syntax::TextRange;

use super::Selection;
use crate::lsp::{Snapshot, publish};
use crate::threads::locked;

const NOT_DEPLOYED: &str = "not-deployed";
/// How many environments a hover compares.
const COMPARED_FOR_FILE: usize = 6;
/// How many are planned for that over all open files, beside the active ones.
const COMPARED_IN_ALL: usize = 10;

/// Plans the active environment of each open file. The caller delivers the diagnostics.
pub(in crate::lsp) fn refresh(snapshot: &Snapshot, files: &[File]) {
    let state = &snapshot.session.environments;
    let hints_of_all = || files.iter().map(|&it| state.hints(it)).collect::<Vec<_>>();
    let hints_before = hints_of_all();
    for &file in files {
        publish::run_hook(snapshot, refresh_file, file);
    }
    if hints_of_all() != hints_before {
        publish::refresh_inlay_hints(&snapshot.session);
    }
    snapshot.session.announce_plan();
}

fn refresh_file(snapshot: &Snapshot, file: File) {
    let (db, state) = (&snapshot.db, &snapshot.session.environments);
    let Ok(selection) = snapshot.selection(file) else {
        return;
    };
    let active = selection.active;
    let Some(sample) = active.and_then(|it| sample(snapshot, &selection, it)) else {
        return state.forget(file);
    };
    if file.kind(db) == FileKind::Bicep {
        let hints = Hints::of(db, &sample, file);
        let mut all = findings(snapshot, &sample, file);
        if snapshot.settings.get("plan.dimNotDeployed") != Some(false) {
            all.extend(dimmed(snapshot, &sample, file));
        }
        state.diagnostics.remember(snapshot, file, all);
        locked(&state.hints).insert(file, Arc::new(hints));
    }
    locked(&state.samples).insert(file, vec![sample]);
}

/// Plans the other environments of the open files too, for the tables in hovers. It is the least urgent work.
pub(in crate::lsp) fn compare_environments(snapshot: &Snapshot, files: &[File]) {
    let state = &snapshot.session.environments;
    let mut compared = FxHashSet::default();
    for &file in files {
        let Ok(selection) = snapshot.selection(file) else {
            return;
        };
        if selection.is_chosen && selection.active.is_none() {
            continue;
        }
        let others = selection.all.iter().copied();
        let others = others.filter(|&it| Some(it) != selection.active);
        let mut samples = Vec::new();
        for root in selection.active.into_iter().chain(others) {
            let is_other = Some(root) != selection.active;
            if is_other && compared.len() < COMPARED_IN_ALL {
                compared.insert(root);
            }
            if !is_other || compared.contains(&root) {
                samples.extend(sample(snapshot, &selection, root));
            }
            if samples.len() == COMPARED_FOR_FILE {
                break;
            }
        }
        locked(&state.samples).insert(file, samples);
    }
}

/// `None` if the environment has errors.
fn sample(snapshot: &Snapshot, selection: &Selection, root: File) -> Option<Sample> {
    let db = &snapshot.db;
    let planned: &Arc<Planned> = environment::planned(db, root).as_ref().ok()?;
    Some(Sample {
        name: environment::name(db, root, &selection.all),
        is_active: selection.active == Some(root),
        planned: planned.clone(),
        secrets: environment::secrets_of(db, root).clone(),
    })
}

fn findings(snapshot: &Snapshot, sample: &Sample, file: File) -> Vec<(TextRange, Diagnostic)> {
    let mut all = Vec::new();
    for found in environment::findings(&snapshot.db, sample.planned.root) {
        if found.file == file {
            let mut diagnostic = snapshot.diagnostic(file, &found.diagnostic);
            diagnostic.message = format!("In {}: {}", sample.name, diagnostic.message);
            all.push((found.diagnostic.range, diagnostic));
        }
    }
    all
}

/// Editors dim a hint that is tagged as unnecessary, and do not list it among the problems.
fn dimmed(snapshot: &Snapshot, sample: &Sample, file: File) -> Vec<(TextRange, Diagnostic)> {
    let db = &snapshot.db;
    let mut all: Vec<(TextRange, Diagnostic)> = Vec::new();
    for skipped in environment::skipped(db, &sample.planned, file) {
        let source = skipped.decl.source(db);
        // A file that is grey from top to bottom would be hard to work on.
        let range = if skipped.is_with_file {
            source.name.cover_offset(source.whole.start())
        } else {
            source.whole
        };
        if all.iter().any(|(outer, _)| outer.contains_range(range)) {
            continue;
        }
        let diagnostic = Diagnostic {
            severity: Some(DiagnosticSeverity::HINT),
            code: Some(NumberOrString::String(NOT_DEPLOYED.to_owned())),
            source: Some("tricep".to_owned()),
            message: format!("Not deployed in {}: {}.", sample.name, skipped.reason),
            tags: Some(vec![DiagnosticTag::UNNECESSARY]),
            ..Diagnostic::default()
        };
        all.push((range, diagnostic));
    }
    all
}
