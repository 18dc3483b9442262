//! `tricep snapshot`, which writes or validates the plan of a parameter file in the official program's form.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::builder::styling::{AnsiColor, Style};
use serde_json::Value;
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::line_index;
use tricep_analysis::template::from_arm_json;
use tricep_compiler::build::{Failure, require_sound};
use tricep_plan::snapshot::{Change, changes, is_fatal, snapshot};
use tricep_plan::{Context, Offline, Options, Plan, Unplannable, plan_file};

use super::batch::{Batch, absolute, shown, source};
use super::build::judge;
use super::report::{Report, Reporting, Stream, printable};
use super::restore::Restoring;
use super::{Status, complain, print};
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

/// Where the deployment would run. What depends on a flag that is left out stays an expression.
#[derive(clap::Args)]
pub(super) struct ContextFlags {
    /// The tenant to deploy to
    #[arg(long, value_name = "ID")]
    tenant_id: Option<String>,
    /// The management group to deploy to
    #[arg(long, value_name = "ID")]
    management_group_id: Option<String>,
    /// The subscription to deploy to
    #[arg(long, value_name = "ID")]
    subscription_id: Option<String>,
    /// The resource group to deploy to
    #[arg(long, value_name = "NAME")]
    resource_group: Option<String>,
    /// The location of that group, or of a deployment above a group
    #[arg(long, value_name = "NAME")]
    location: Option<String>,
    /// The name of the deployment
    #[arg(long, value_name = "NAME")]
    deployment_name: Option<String>,
}

impl ContextFlags {
    /// What `tricep.environments` says about `file`, with each flag in place of its setting.
    pub(super) fn for_file(&self, db: &Database, file: File) -> Context {
        self.over(Context::of(db, file))
    }

    fn over(&self, base: Context) -> Context {
        Context {
            tenant_id: self.tenant_id.clone().or(base.tenant_id),
            management_group_id: self
                .management_group_id
                .clone()
                .or(base.management_group_id),
            subscription_id: self.subscription_id.clone().or(base.subscription_id),
            resource_group: self.resource_group.clone().or(base.resource_group),
            location: self.location.clone().or(base.location),
            deployment_name: self.deployment_name.clone().or(base.deployment_name),
        }
    }
}

/// As in the official program, every failure gives the status 1.
pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Status {
    let status = write_or_validate(batch, arguments).unwrap_or_else(complain);
    status.min(Status::Findings)
}

fn write_or_validate(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let path = absolute(&arguments.file)?;
    let is_parameter_file = source(&batch.db, &path)?.kind(&batch.db) == FileKind::Parameters;
    ensure!(
        is_parameter_file,
        "{} is not a .bicepparam file",
        shown(&path)
    );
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
    let (entries, accepted) = judge(db, file, arguments.reporting, verdict);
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
        Mode::Validate => validate(db, &target, &snapshot),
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

fn validate(db: &Database, target: &Path, snapshot: &Value) -> Result<Status> {
    let advice = "write it with --mode overwrite";
    let stored = source(db, target)
        .with_context(|| format!("there is no snapshot to validate; {advice}"))?;
    let stored: Value = from_arm_json(stored.text(db)).unwrap_or_default();
    let Some(changes) = changes(&stored, snapshot) else {
        bail!("{} is not a snapshot; {advice}", shown(target));
    };
    if changes.is_empty() {
        return Ok(Status::Success);
    }
    print(anstream::stdout(), listing(changes)?)?;
    bail!(
        "the resources differ from {}; if that is meant, {advice}",
        shown(target)
    )
}

/// The changes by scope, as what-if lists them.
fn listing(mut changes: Vec<Change<'_>>) -> Result<String> {
    changes.sort_by_key(|change| split_id(change.id).0);
    let mut text = String::new();
    for group in changes.chunk_by(|left, right| split_id(left.id).0 == split_id(right.id).0) {
        writeln!(text, "Scope: {}\n", printable(split_id(group[0].id).0))?;
        for change in group {
            let (sign, style) = marker(change.old, change.new);
            writeln!(
                text,
                "  {style}{sign} {}{style:#}",
                printable(split_id(change.id).1)
            )?;
            for difference in change.differences() {
                let (sign, style) = marker(difference.old.as_ref(), difference.new.as_ref());
                let values = difference
                    .old
                    .iter()
                    .chain(&difference.new)
                    .map(|it| it.to_json());
                // The listing ends up in a pipeline's log.
                let is_secret = change.is_secret(&difference.path);
                let spelt = |value: Value| match value {
                    Value::String(_) if is_secret => "<secret>".to_owned(),
                    _ => value.to_string(),
                };
                let values: Vec<String> = values.map(spelt).collect();
                let line = printable(&format!("{}: {}", difference.path, values.join(" => ")));
                writeln!(text, "    {style}{sign}{style:#} {line}")?;
            }
            text.push('\n');
        }
    }
    Ok(text)
}

fn marker<T>(old: Option<T>, new: Option<T>) -> (char, Style) {
    match (old, new) {
        (None, _) => ('+', AnsiColor::Green.on_default()),
        (_, None) => ('-', AnsiColor::Red.on_default()),
        _ => ('~', AnsiColor::Magenta.on_default()),
    }
}

/// The scope, and the resource within it.
fn split_id(id: &str) -> (&str, &str) {
    if !id.starts_with('/') {
        return ("<unknown>", id);
    }
    if let Some((scope, resource)) = id.rsplit_once("/providers/") {
        return (if scope.is_empty() { "/" } else { scope }, resource);
    }
    // A resource group.
    let start = id.find("/resourceGroups/").unwrap_or(0);
    (&id[..start], &id[start + 1..])
}
