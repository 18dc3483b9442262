//! `tricep restore`, and the restore with which other commands begin.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use indexmap::IndexSet;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tricep_analysis::db::Database;
use tricep_analysis::files::File;
use tricep_analysis::resolve::artifact::{Dependency, dependencies, uncached};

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
    let list = if arguments.force {
        dependencies
    } else {
        uncached
    };
    let paths = arguments.inputs.find()?;
    let (jobs, problems) =
        distinct_jobs(batch.map_bounded(&paths, |db, file| jobs(db, list(db, &[file]))));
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
        self.restore_listed(batch, |batch| batch.map(paths, missing))
    }

    /// The same in bounded memory, for a caller that holds no `File`. See `Batch::map_bounded`.
    pub(super) fn restore_bounded(&self, batch: &mut Batch, paths: &[PathBuf]) -> Result<()> {
        self.restore_listed(batch, |batch| batch.map_bounded(paths, missing))
    }

    fn restore_listed(
        &self,
        batch: &mut Batch,
        list: impl FnOnce(&mut Batch) -> Vec<Result<Vec<Job>>>,
    ) -> Result<()> {
        let policy = Policy::from_environment();
        let jobs = if self.no_restore || policy.is_offline {
            Vec::new()
        } else {
            distinct_jobs(list(batch)).0
        };
        if !jobs.is_empty() {
            let outcomes = download(&policy, &jobs)?;
            registry::record_outcomes(&mut batch.db, &outcomes);
        }
        Ok(())
    }
}

fn jobs(db: &Database, dependencies: Vec<Dependency>) -> Result<Vec<Job>> {
    let job = |dependency| Job::new(db, dependency);
    Ok(dependencies.into_iter().map(job).collect())
}

fn missing(db: &Database, file: File) -> Result<Vec<Job>> {
    Ok(Job::for_missing(db, file))
}

/// The jobs of all files, each once, and why some files could not be read.
fn distinct_jobs(of_files: Vec<Result<Vec<Job>>>) -> (Vec<Job>, Vec<anyhow::Error>) {
    let (mut jobs, mut problems) = (IndexSet::new(), Vec::new());
    for listed in of_files {
        match listed {
            Ok(listed) => jobs.extend(listed),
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
