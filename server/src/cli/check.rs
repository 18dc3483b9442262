//! `tricep check`: the diagnostics of the editor, for a terminal or for CI.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tricep_analysis::deployment::needs_baseline;
use tricep_analysis::files::File;
use tricep_compiler::diagnostics::all_diagnostics;

use super::batch::{Batch, Inputs, ensure_not_json, shown};
use super::report::{Report, Reporting, Stream};
use super::restore::Restoring;
use super::{Status, fix};
use crate::git;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Apply the fixes that keep what is deployed, then report what is left
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    restoring: Restoring,
    /// Warn of edits since this git revision that @onlyIfNotExists will keep from being deployed
    #[arg(long, value_name = "REV")]
    since: Option<String>,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let paths = arguments.inputs.find()?;
    arguments.restoring.restore(batch, &paths)?;
    let fixed = if arguments.fix {
        fix::run(batch, &paths)
    } else {
        Status::Success
    };
    let paths = batch.with_local_modules(paths);
    if let Some(revision) = &arguments.since {
        set_baselines(batch, &paths, revision)?;
    }
    let reporting = arguments.reporting;
    let mut report = Report::new(reporting);
    for entries in batch.map(&paths, |db, file| {
        ensure_not_json(db, file)?;
        Ok(reporting.entries(db, file, &all_diagnostics(db, file)))
    }) {
        report.add(entries);
    }
    let status = report.print(Stream::Stdout)?;
    report.summarise(paths.len());
    Ok(status.max(fixed))
}

fn set_baselines(batch: &mut Batch, paths: &[PathBuf], revision: &str) -> Result<()> {
    for path in paths {
        let file = File::at(&batch.db, path);
        if needs_baseline(&batch.db, file) {
            let earlier = git::content_at(path, revision);
            file.compare_with(
                &mut batch.db,
                earlier.with_context(|| format!("cannot read {} at {revision}", shown(path)))?,
            );
        }
    }
    Ok(())
}
