//! `tricep snapshot`, which writes or validates the plan of a parameter file in the official program's form.

mod listing;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::Value;
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::line_index;
use tricep_analysis::template::from_arm_json;
use tricep_compiler::build::{Failure, require_sound};
use tricep_plan::snapshot::{changes, is_fatal, snapshot};
use tricep_plan::{Context, Offline, Options, Plan, Unplannable, plan_file};

use self::listing::listing;
use super::batch::{Batch, absolute, ensure_kind, shown, source};
use super::build::diagnose_build;
use super::plan_inputs::ContextFlags;
use super::report::{Report, Reporting, Stream};
use super::restore::Restoring;
use super::{Status, print};
use crate::write;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The .bicepparam file. The snapshot is kept beside it, as NAME.snapshot.json
    file: PathBuf,
    /// Whether to write the snapshot, or to fail if its resources have changed
    #[arg(long, value_enum, ignore_case = true, default_value_t = Mode::Overwrite)]
    mode: Mode,
    #[command(flatten)]
    context: ContextFlags,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    restoring: Restoring,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    Overwrite,
    Validate,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let path = absolute(&arguments.file)?;
    ensure_kind(&batch.db, source(&batch.db, &path)?, FileKind::Parameters)?;
    arguments
        .restoring
        .restore(batch, std::slice::from_ref(&path))?;

    let db = &batch.db;
    let file = source(db, &path)?;
    let options = Options {
        context: arguments.context.over(Context::default()),
        is_snapshot: true,
        ..Options::default()
    };
    let planned = sound_plan(db, file, &options)?;
    let verdict = planned
        .as_ref()
        .map(|_| String::new())
        .map_err(Clone::clone);
    let (entries, accepted) = diagnose_build(db, file, arguments.reporting, verdict);
    let mut report = Report::new(arguments.reporting);
    report.add(Ok(entries));
    let status = report.print(Stream::Stderr)?;
    let (Ok(plan), Some(_)) = (planned, accepted) else {
        return Ok(status.max(Status::Findings));
    };
    require_deployable(db, &plan)?;

    let target = path.with_extension("snapshot.json");
    let snapshot = snapshot(&plan);
    match arguments.mode {
        Mode::Overwrite => {
            write::atomically(&target, format!("{snapshot:#}").as_bytes())?;
            Ok(Status::Success)
        }
        Mode::Validate => validate(db, file, options, &target, &snapshot),
    }
}

/// The inner error is a diagnostic.
pub(super) fn sound_plan(
    db: &Database,
    file: File,
    options: &Options,
) -> Result<Result<Plan, Box<Failure>>> {
    if let Err(failure) = require_sound(db, file) {
        return Ok(Err(failure));
    }
    match plan_file(db, file, options, &mut Offline) {
        Ok(plan) => Ok(Ok(plan)),
        Err(Unplannable::Finding(finding)) => Ok(Err(Box::new(Failure::of(db, &finding)))),
        Err(Unplannable::NoTemplate) => bail!("{} is not `using` a template", shown(file.path(db))),
        Err(Unplannable::Malformed(template, reason)) => {
            bail!("cannot read {}: {reason}", shown(template.path(db)))
        }
    }
}

pub(super) fn require_deployable(db: &Database, plan: &Plan) -> Result<()> {
    ensure!(
        !plan.is_cut_short,
        "the deployment takes more work to plan than Tricep will do"
    );
    let Some(failure) = plan.failures.iter().find(|it| is_fatal(it)) else {
        return Ok(());
    };
    let mut position = String::new();
    if let Some(place) = plan.place(db, failure) {
        let file = place.decl.file(db);
        let line = line_index(db, file).line(place.range(db).start());
        position = format!(" at {}:{}", shown(file.path(db)), line + 1);
    }
    let path = plan.path(failure.deployment, &failure.subject);
    bail!(
        "the deployment would fail{position}, in {path}: {} ({})",
        failure.message,
        failure.code
    )
}

fn validate(
    db: &Database,
    file: File,
    options: Options,
    target: &Path,
    current: &Value,
) -> Result<Status> {
    let advice = "write it with --mode overwrite";
    let stored = source(db, target)
        .with_context(|| format!("there is no snapshot to validate; {advice}"))?;
    let stored: Value = from_arm_json(stored.text(db)).unwrap_or_default();
    let Some(changed) = changes(&stored, current) else {
        bail!("{} is not a snapshot; {advice}", shown(target));
    };
    if changed.is_empty() {
        return Ok(Status::Success);
    }
    let careful: Options = Options {
        hides_written_secrets: true,
        ..options
    };
    let careful: Value = snapshot(&sound_plan(db, file, &careful)?.unwrap_or_default());
    let hidden = changes(current, &careful).unwrap_or_default();
    print(anstream::stdout(), listing(changed, &hidden)?)?;
    bail!(
        "the resources differ from {}; if that is meant, {advice}",
        shown(target)
    )
}
