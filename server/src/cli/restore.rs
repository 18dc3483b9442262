//! `tricep restore`, and the restore with which other commands begin.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use indexmap::IndexSet;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tricep_analysis::files::File;
use tricep_analysis::resolve::artifact::{dependencies, uncached};

use super::batch::{Batch, Inputs};
use super::{Status, complain};
use crate::registry::{self, Job, Outcome, Policy};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Also download what is in the cache already
    #[arg(long)]
    force: bool,
}

/// The flag of the commands that restore before their work.
#[derive(Default, clap::Args)]
pub(super) struct Restoring {
    /// Use only the registry modules that are in the cache already
    #[arg(long)]
    pub(super) no_restore: bool,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let (jobs, problems) = jobs(batch, &arguments.inputs.find()?, arguments.force);
    let mut status = problems
        .into_iter()
        .map(complain)
        .max()
        .unwrap_or(Status::Success);
    if jobs.is_empty() {
        anstream::eprintln!("Nothing to download.");
        return Ok(status);
    }
    for Outcome { job, failure } in download(&Policy::from_environment(), &jobs)? {
        if let Some((code, reason)) = failure {
            complain(anyhow!(
                "cannot restore {} ({code}): {reason}",
                job.artifact
            ));
            status = status.max(Status::Findings);
        } else {
            anstream::eprintln!("Restored {}", job.artifact);
        }
    }
    Ok(status)
}

impl Restoring {
    /// Downloads what `paths` need and the cache lacks. Failures, and unreadable files, are left to the diagnostics.
    pub(super) fn restore(&self, batch: &mut Batch, paths: &[PathBuf]) -> Result<()> {
        let policy = Policy::from_environment();
        let jobs = if self.no_restore || policy.is_offline {
            Vec::new()
        } else {
            jobs(batch, paths, false).0
        };
        if !jobs.is_empty() {
            let outcomes = download(&policy, &jobs)?;
            registry::record_failures(&mut batch.db, &outcomes);
            for path in jobs.iter().flat_map(|job| &job.path) {
                File::at(&batch.db, path).reload(&mut batch.db);
            }
        }
        Ok(())
    }
}

/// Also returns why some of `paths` could not be read.
fn jobs(batch: &Batch, paths: &[PathBuf], is_forced: bool) -> (Vec<Job>, Vec<anyhow::Error>) {
    let list = if is_forced { dependencies } else { uncached };
    let (mut jobs, mut problems) = (IndexSet::new(), Vec::new());
    for listed in batch.map(paths, |db, file| Ok(list(db, &[file]))) {
        match listed {
            Ok(listed) => jobs.extend(
                listed
                    .into_iter()
                    .map(|dependency| Job::new(&batch.db, dependency)),
            ),
            Err(problem) => problems.push(problem),
        }
    }
    (jobs.into_iter().collect(), problems)
}

fn download(policy: &Policy, jobs: &[Job]) -> Result<Vec<Outcome>> {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} modules restored")?;
    let bar = ProgressBar::new(jobs.len() as u64)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    bar.tick();
    registry::restore(policy, jobs, &|done| bar.set_position(done as u64))
}
