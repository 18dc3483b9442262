//! `tricep plan`: what each file would deploy, and what would fail, without Azure.

mod json;
mod review;
mod tree;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, FileKind};
use tricep_compiler::diagnostics::plan_diagnostics;
use tricep_compiler::offline::{Given, Prepared, is_base_file};
use tricep_plan::Plan;

use super::batch::{Batch, Inputs, absolute, shown};
use super::plan_inputs::{ContextFlags, ParameterFlags, ensure_no_assignment, explain};
use super::report::{self, Entry, Report, Reporting, Stream};
use super::restore::Restoring;
use super::{Status, complain, print};

const NOTHING_TO_PLAN: &str =
    "found no .bicepparam file that is `using` a template; to plan a template, name it";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Parameter files, folders to search for them, and Bicep or JSON templates [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    parameters: ParameterFlags,
    /// Show how each plan differs from that of this git revision
    #[arg(long, value_name = "REV", group = "comparison")]
    since: Option<String>,
    /// Show how each plan differs from that of another environment
    #[arg(long, value_name = "FILE", group = "comparison")]
    against: Option<PathBuf>,
    /// Exit with 1 if --since or --against finds a change
    #[arg(long, requires = "comparison")]
    exit_code: bool,
    /// How to print the plans, or their changes
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
    /// Show the whole body of each resource, or of each added one
    #[arg(long)]
    bodies: bool,
    #[command(flatten)]
    context: ContextFlags,
    /// How to print errors and findings, on standard error
    #[arg(
        long,
        value_name = "FORMAT",
        ignore_case = true,
        default_value = "default"
    )]
    diagnostics_format: report::Format,
    #[command(flatten)]
    restoring: Restoring,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people
    #[value(alias = "tree")]
    Text,
    /// One array with an object for each file
    Json,
    /// The changes, as a comment on a pull request
    Markdown,
}

/// A file's plan, with the sentences about its unknown inputs.
struct Planned {
    plan: Plan,
    notes: Vec<String>,
}

/// What comes of planning a file. One with errors has no plan.
struct Attempt {
    planned: Option<Planned>,
    entries: Vec<Entry>,
    status: Status,
}

/// What is printed for one file.
struct Rendered {
    tree: Option<String>,
    json: Option<serde_json::Value>,
    entries: Vec<Entry>,
    status: Status,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let given = arguments.parameters.read(&batch.db)?;
    let paths = find(&batch.db, &arguments)?;
    arguments.restoring.restore_bounded(batch, &paths)?;
    if arguments.since.is_some() || arguments.against.is_some() {
        return review::run(batch, &arguments, &paths, &given);
    }
    ensure!(!paths.is_empty(), NOTHING_TO_PLAN);
    ensure!(
        arguments.format != Format::Markdown,
        "--format markdown shows changes, so it needs --since or --against"
    );

    let mut report = Report::new(arguments.reporting());
    let (mut trees, mut documents, mut status) = (Vec::new(), Vec::new(), Status::Success);
    for result in batch.map_bounded(&paths, |db, file| arguments.render(db, file, &given)) {
        match result {
            Ok(rendered) => {
                trees.extend(rendered.tree);
                documents.extend(rendered.json);
                report.add(Ok(rendered.entries));
                status = status.max(rendered.status);
            }
            Err(error) => status = complain(error),
        }
    }
    if arguments.format == Format::Json {
        print(io::stdout(), report::printable_json(&documents.into()))?;
    } else {
        print(io::stdout(), trees.join("\n"))?;
    }
    Ok(status.max(report.print(Stream::Stderr)?))
}

/// The files that are named, and those in folders that are `using` a template.
fn find(db: &Database, arguments: &Arguments) -> Result<Vec<PathBuf>> {
    let mut named = Vec::new();
    for path in &arguments.paths {
        ensure_no_assignment(path)?;
        named.push(absolute(path)?);
    }
    let is_one_file = matches!(named.as_slice(), [only] if !only.is_dir());
    ensure!(
        is_one_file || arguments.parameters.is_empty(),
        "--parameters needs exactly one file to plan, named before it"
    );
    let mut paths = arguments.inputs().find()?;
    paths.retain(|path| {
        named.contains(path) || is_parameter_file(path) && !is_base_file(db, File::at(db, path))
    });
    Ok(paths)
}

fn is_parameter_file(path: &Path) -> bool {
    FileKind::of(path) == Some(FileKind::Parameters)
}

impl Arguments {
    fn inputs(&self) -> Inputs {
        Inputs {
            paths: self.paths.clone(),
            pattern: Vec::new(),
        }
    }

    fn reporting(&self) -> Reporting {
        Reporting {
            diagnostics_format: self.diagnostics_format,
            ..Reporting::default()
        }
    }

    fn attempt(&self, db: &Database, file: File, given: &[Given]) -> Result<Attempt> {
        let prepared = Prepared::new(db, file, self.context.for_file(db, file), given);
        let planned = prepared.and_then(|prepared| {
            let plan = prepared.plan(db)?;
            let notes = prepared.notes;
            Ok((prepared.file, Planned { plan, notes }))
        });
        let reporting = self.reporting();
        let (planned, entries) = match planned {
            Ok((root, planned)) => {
                let findings = plan_diagnostics(db, root, &planned.plan).into_iter();
                let entries = findings.flat_map(|(file, it)| reporting.entries(db, file, &[it]));
                (Some(planned), entries.collect())
            }
            Err(obstacle) => (None, explain(db, file, reporting, obstacle)?),
        };
        let status = match &planned {
            Some(planned) if planned.plan.is_cut_short => Status::Failure,
            _ if !entries.is_empty() => Status::Findings,
            _ => Status::Success,
        };
        Ok(Attempt {
            planned,
            entries,
            status,
        })
    }

    fn render(&self, db: &Database, file: File, given: &[Given]) -> Result<Rendered> {
        let Attempt {
            planned,
            entries,
            status,
        } = self.attempt(db, file, given)?;
        let name = shown(file.path(db));
        let (tree, json) = if self.format == Format::Json {
            let document = json::render(db, &name, planned.as_ref(), &entries);
            (None, Some(document))
        } else {
            let tree = |it| tree::render(db, &name, it, entries.len(), self.bodies);
            (planned.as_ref().map(tree), None)
        };
        Ok(Rendered {
            tree,
            json,
            entries,
            status,
        })
    }
}
