//! `tricep eject`: rewrites a project as standard Bicep, and lists what then behaves differently.
//!
//! All edits are made in a fork of the database. Only if that has no errors under `tricep.dialect: "portable"` is anything
//! written, so a project is never left half converted. The plans of both sides are compared as well, so that the list of
//! differences does not rest on the rewrites' own word.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tricep_analysis::config::config;
use tricep_analysis::db::{Database, Db};
use tricep_analysis::deployment::{ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS};
use tricep_analysis::edit::{TextEdit, apply};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::parse;
use tricep_analysis::resolve::artifact::local_files;
use tricep_codes::{self as codes, Tags};
use tricep_compiler::diagnostics::{Diagnostic, Severity, diagnostics};
use tricep_compiler::offline::{Prepared, is_base_file};
use tricep_ide::assists::eject::{Step, fresh_reads, next_removal, next_step};
use tricep_plan::Plan;
use tricep_plan::compare::{ChangeKind, Difference, Inventory, compare};
use tricep_syntax::format;

use super::batch::{Batch, Inputs, ensure_not_json, shown};
use super::report::{Report, Reporting, Stream, printable};
use super::restore::Restoring;
use super::{Status, print};
use crate::write;

/// Each round follows an overridden value one module further, or removes one code from a file's directives.
const ROUNDS: usize = 1000;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Write nothing, and exit with 1 if any file would change
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    restoring: Restoring,
}

/// The project as it will be.
struct Draft {
    batch: Batch,
    changed: BTreeSet<PathBuf>,
    differences: BTreeMap<PathBuf, Vec<String>>,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let paths = arguments.inputs.find()?;
    batch.db.override_setting("dialect", "full".into());
    arguments.restoring.restore(batch, &paths)?;
    let paths = batch.with_local_modules(paths);
    if report(batch, &paths, |_, _, it| is_blocking(it))? != Status::Success {
        anstream::eprintln!("Nothing was changed. Correct these errors first.");
        return Ok(Status::Findings);
    }

    let mut draft = Draft {
        batch: Batch {
            db: batch.db.fork(),
        },
        changed: BTreeSet::new(),
        differences: BTreeMap::new(),
    };
    draft.rewrite(&paths, next_step)?;
    draft.rewrite(&paths, next_removal)?;
    draft.keep_formatted(&batch.db);
    draft
        .batch
        .db
        .override_setting("dialect", "portable".into());
    if report(&draft.batch, &paths, |_, _, it| is_blocking(it))? != Status::Success {
        anstream::eprintln!(
            "Nothing was changed, because these errors would remain. Rewrite those places by hand first."
        );
        return Ok(Status::Findings);
    }
    draft.compare_plans(batch, &paths)?;
    for (path, sentences) in paths.iter().zip(
        draft
            .batch
            .map(&paths, |db, file| Ok(fresh_reads(db, file))),
    ) {
        draft.note(path, sentences?);
    }

    if !arguments.check {
        draft.save(&batch.db)?;
    }
    print(std::io::stdout(), draft.summary(arguments.check))?;
    draft.report_new_warnings(batch, &paths)?;
    let would_change = arguments.check && !draft.changed.is_empty();
    Ok(if would_change {
        Status::Findings
    } else {
        Status::Success
    })
}

impl Draft {
    /// Applies the edits of `next` until it has none.
    fn rewrite(&mut self, paths: &[PathBuf], next: fn(&dyn Db, File) -> Step) -> Result<()> {
        for _ in 0..ROUNDS {
            let mut edits: Vec<TextEdit> = Vec::new();
            for (path, step) in paths
                .iter()
                .zip(self.batch.map(paths, |db, file| Ok(next(db, file))))
            {
                let step = step?;
                self.note(path, step.differences);
                for edit in step.edits {
                    if !edits.contains(&edit) {
                        edits.push(edit);
                    }
                }
            }
            if edits.is_empty() {
                break;
            }
            let db = &mut self.batch.db;
            let files: BTreeMap<PathBuf, File> = edits
                .iter()
                .map(|it| (it.file.path(db).to_owned(), it.file))
                .collect();
            for (path, file) in files {
                let text = apply(db, file, &edits);
                File::edit(db, &path, text.into());
                self.changed.insert(path);
            }
        }
        Ok(())
    }

    /// Formats the changed files that were formatted before, so that `format --check` still passes.
    fn keep_formatted(&mut self, original: &Database) {
        let formatted =
            |db: &Database, file: File| format(parse(db, file), &config(db, file).formatting);
        for path in &self.changed {
            let (before, db) = (File::at(original, path), &mut self.batch.db);
            if before.kind(original) != FileKind::Json
                && formatted(original, before) == before.text(original)
            {
                let text = formatted(db, File::at(db, path));
                File::edit(db, path, text.into());
            }
        }
    }

    /// Notes how the plan of each file differs that uses a changed one.
    fn compare_plans(&mut self, original: &Batch, paths: &[PathBuf]) -> Result<()> {
        let outcome = |db: &Database, file: File| {
            let is_affected = local_files(db, &[file])
                .iter()
                .any(|it| self.changed.contains(it.path(db)));
            let plan = (is_affected && !is_base_file(db, file))
                .then(|| plan(db, file))
                .flatten();
            Ok(plan.map(|plan| {
                (!plan.is_cut_short).then(|| (Inventory::of(db, &plan), plan.failures))
            }))
        };
        let outcomes = original
            .map(paths, outcome)
            .into_iter()
            .zip(self.batch.map(paths, outcome));
        for (path, (before, after)) in paths.iter().zip(outcomes) {
            let (Some(before), Some(after)) = (before?, after?) else {
                continue;
            };
            // Two plans that stop early need not stop at the same place.
            let Some(((old, old_failures), (new, failures))) = before.zip(after) else {
                let sentence =
                    "Its plan takes more work than Tricep will do, so it was not compared.";
                self.note(path, [sentence.to_owned()]);
                continue;
            };
            let mut comparison = compare(&old, &new);
            comparison.resources.retain_mut(|change| {
                let options = change.new.as_ref().map(|it| &it.options);
                let is_skipped = options.is_some_and(|it| it.member(ONLY_IF_NOT_EXISTS).is_some());
                change
                    .differences
                    .retain(|it| !is_listed_already(it, is_skipped));
                change.kind != ChangeKind::Changed || !change.differences.is_empty()
            });
            if !comparison.is_empty() {
                let lines = comparison.to_string().trim_end().replace('\n', "\n  ");
                self.note(path, [format!("The plan differs:\n  {lines}")]);
            }
            let is_new = |message: &String| old_failures.iter().all(|it| it.message != *message);
            let new_failures = failures.into_iter().map(|it| it.message).filter(is_new);
            self.note(
                path,
                new_failures.map(|message| format!("The deployment now fails: {message}")),
            );
        }
        Ok(())
    }

    fn note(&mut self, path: &Path, sentences: impl IntoIterator<Item = String>) {
        for sentence in sentences {
            let known = self.differences.entry(path.to_owned()).or_default();
            if !known.contains(&sentence) {
                known.push(sentence);
            }
        }
    }

    /// Writes no file unless all can be written, as far as that can be told beforehand.
    fn save(&self, original: &Database) -> Result<()> {
        let db = &self.batch.db;
        let text = |path: &Path| File::at(db, path).text(db);
        let (existing, new): (Vec<_>, Vec<_>) = self
            .changed
            .iter()
            .partition(|it| File::at(original, it).exists(original));
        for path in &existing {
            write::encode_like(original, File::at(original, path), text(path))?;
            let is_writable = path.metadata().is_ok_and(|it| !it.permissions().readonly());
            ensure!(
                is_writable,
                "{} is read-only, so nothing was changed",
                shown(path)
            );
        }
        for path in new {
            write::atomically(path, text(path).as_bytes())?;
        }
        for path in existing {
            write::rewrite(original, File::at(original, path), text(path))?;
        }
        Ok(())
    }

    fn summary(&self, is_check: bool) -> String {
        let verb = if is_check { "Would write" } else { "Wrote" };
        let mut lines: Vec<String> = self
            .changed
            .iter()
            .map(|path| format!("{verb} {}", shown(path)))
            .collect();
        if lines.is_empty() {
            lines.push("This is standard Bicep already.".into());
        }
        if !self.differences.is_empty() {
            lines.extend([String::new(), "What behaves differently:".into()]);
        }
        for (path, sentences) in &self.differences {
            lines.push(format!("  {}", shown(path)));
            lines.extend(
                sentences
                    .iter()
                    .flat_map(|it| it.lines())
                    .map(|line| format!("    {line}")),
            );
        }
        lines.iter().map(|line| printable(line) + "\n").collect()
    }

    /// Such as a parameter that only a removed condition used.
    fn report_new_warnings(&self, original: &Batch, paths: &[PathBuf]) -> Result<()> {
        let known = original.map(paths, |db, file| Ok(diagnostics(db, file).to_vec()));
        let known: BTreeMap<&Path, Vec<Diagnostic>> = paths
            .iter()
            .map(PathBuf::as_path)
            .zip(known.into_iter().map(Result::unwrap_or_default))
            .collect();
        let is_new = |db: &Database, file: File, it: &Diagnostic| {
            let is_same = |old: &Diagnostic| old.code == it.code && old.message == it.message;
            !known[file.path(db)].iter().any(is_same)
        };
        report(&self.batch, paths, is_new).map(drop)
    }
}

fn plan(db: &Database, file: File) -> Option<Plan> {
    Prepared::as_configured(db, file).ok()?.plan(db).ok()
}

/// A write policy's change has its own sentence. A dropped condition that is false in this very plan deserves more.
fn is_listed_already(difference: &Difference, is_skipped: bool) -> bool {
    let is_about = |decorator: &str| difference.path.starts_with(&format!("@{decorator}"));
    let was_false = difference
        .old
        .as_ref()
        .is_some_and(|it| it.to_string() == "false");
    is_about(ONLY_IF_MODIFIED) || (is_about(ONLY_IF_NOT_EXISTS) && !(was_false && is_skipped))
}

/// An error of the compiler itself. That of a module is reported in the module, and a base file needs no `using`.
fn is_blocking(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Error
        && !diagnostic.code.has(Tags::RULE)
        && ![codes::MISSING_USING, codes::MODULE_HAS_ERRORS].contains(&diagnostic.code)
}

fn report(
    batch: &Batch,
    paths: &[PathBuf],
    is_wanted: impl Fn(&Database, File, &Diagnostic) -> bool + Sync,
) -> Result<Status> {
    let reporting = Reporting::default();
    let mut report = Report::new(reporting);
    for entries in batch.map(paths, |db, file| {
        ensure_not_json(db, file)?;
        let wanted = diagnostics(db, file)
            .iter()
            .filter(|it| is_wanted(db, file, it));
        Ok(reporting.entries(db, file, &Vec::from_iter(wanted.cloned())))
    }) {
        report.add(entries);
    }
    report.print(Stream::Stderr)
}
