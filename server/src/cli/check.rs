//! `tricep check`: the diagnostics of the editor, for a terminal or for CI.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use tricep_analysis::deployment::{may_pass_to_skipped_write, needs_baseline};
use tricep_analysis::files::File;
use tricep_compiler::diagnostics::all_diagnostics;
use tricep_compiler::inputs::included_files;

use super::batch::{Batch, Inputs, absolute, ensure_not_json, shown};
use super::fix::Fixing;
use super::report::{Baseline, Report, Reporting, Stream, counted};
use super::restore::Restoring;
use super::stdin::Stdin;
use super::{Status, fix};
use crate::git;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Apply the fixes that keep what is deployed, then report what is left
    #[arg(long)]
    fix: bool,
    /// With --fix, also apply the fixes that may change what is deployed
    #[arg(long, requires = "fix")]
    unsafe_fixes: bool,
    /// Report only the diagnostics that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the current diagnostics to the file of --baseline
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
    #[command(flatten)]
    stdin: Stdin,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    restoring: Restoring,
    /// Warn of edits since this git revision that @onlyIfNotExists will keep from being deployed
    #[arg(long, value_name = "REV")]
    since: Option<String>,
}

pub(super) fn run(batch: &mut Batch, mut arguments: Arguments) -> Result<Status> {
    let is_piped = arguments
        .stdin
        .read(batch, &mut arguments.inputs, "bicep")?;
    let baseline = arguments.baseline.as_deref().map(absolute).transpose()?;
    let baseline = baseline.map(|path| Baseline::read(&batch.db, &path, arguments.update_baseline));
    let baseline = baseline.transpose()?;
    let mut paths = arguments.inputs.find()?;
    arguments.restoring.restore_bounded(batch, &paths)?;
    let fixed = if arguments.fix {
        let fixing = Fixing {
            takes_unsafe: arguments.unsafe_fixes,
            prints: is_piped,
        };
        fix::run(batch, &paths, fixing)
    } else {
        Status::Success
    };
    if let Some(revision) = &arguments.since {
        paths = batch.with_local_modules(paths);
        set_earlier_versions(batch, &paths, revision)?;
    }
    let reporting = arguments.reporting;
    let (paths, results) = batch.map_with_local_modules(paths, |db, file| {
        ensure_not_json(db, file)?;
        Ok(reporting.entries(db, file, &all_diagnostics(db, file)))
    });
    let mut report = Report::new(reporting);
    results.into_iter().for_each(|entries| report.add(entries));
    let note =
        baseline.map(|it| apply_baseline(it, arguments.update_baseline, &mut report, &paths));
    let note = note.transpose()?;
    let stream = if is_piped && arguments.fix {
        Stream::Stderr
    } else {
        Stream::Stdout
    };
    let status = report.print(stream)?;
    report.summarise(paths.len());
    if let Some(note) = note {
        anstream::eprintln!("{note}");
    }
    Ok(status.max(fixed))
}

/// Takes the accepted diagnostics out of the report, and gives a sentence about them.
fn apply_baseline(
    mut baseline: Baseline,
    is_updated: bool,
    report: &mut Report,
    paths: &[PathBuf],
) -> Result<String> {
    let written = is_updated
        .then(|| baseline.update(report, paths))
        .transpose()?;
    let tally = baseline.filter(report, paths);
    let hidden = counted(tally.matched, "diagnostic");
    Ok(match (written, tally.gone) {
        (Some(count), _) => format!("Wrote {} to the baseline.", counted(count, "diagnostic")),
        (None, 0) => format!("The baseline hides {hidden}."),
        (None, gone) => format!(
            "The baseline hides {hidden}, and lists {gone} that you have mended; drop those with --update-baseline."
        ),
    })
}

fn set_earlier_versions(batch: &mut Batch, paths: &[PathBuf], revision: &str) -> Result<()> {
    let needs = batch.map_bounded(paths, |db, file| {
        Ok(needs_baseline(db, file) || may_pass_to_skipped_write(db, file))
    });
    for (path, needs) in paths.iter().zip(needs) {
        // A file that cannot be read is left for the check to report.
        if needs.unwrap_or(false) {
            let earlier = git::content_at(path, revision);
            File::at(&batch.db, path).compare_with(
                &mut batch.db,
                earlier.with_context(|| format!("cannot read {} at {revision}", shown(path)))?,
            );
        }
    }
    // An included file may lie outside the repository.
    let files = paths.iter().map(|path| File::at(&batch.db, path));
    let compared = files.filter(|it| it.baseline(&batch.db).is_some());
    let included: FxHashSet<File> = compared
        .flat_map(|it| included_files(&batch.db, it))
        .collect();
    for file in included {
        let earlier = git::content_at(file.path(&batch.db), revision)
            .ok()
            .flatten();
        file.compare_with(&mut batch.db, earlier);
    }
    Ok(())
}
