//! `tricep build`, and what it shares with `build-params`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::interface::using;
use tricep_analysis::resolve::artifact::local_files;
use tricep_analysis::resolve::link;
use tricep_codes as codes;
use tricep_compiler::build::{self, Failure, UsedTemplate};
use tricep_compiler::diagnostics::{Severity, diagnostics, overrides_needing_template};

use super::Status;
use super::batch::{Batch, Inputs, absolute, shown};
use super::destination::Destination;
use super::report::{Entry, Report, Reporting, Stream};
use super::restore::Restoring;
use super::stdin::Stdin;
use crate::build_output::{self, Target};
use crate::write;

#[derive(clap::Args)]
#[group(id = "Building")]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    stdin: Stdin,
    #[command(flatten)]
    pub(super) destination: Destination,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    restoring: Restoring,
    /// Replace an output file of the same kind even if it may be written by hand
    #[arg(long)]
    force: bool,
    #[arg(skip)]
    pub(super) own_template: OwnTemplate,
}

/// What becomes of the template that a parameter file is for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum OwnTemplate {
    #[default]
    Omitted,
    InOutput,
    BesideOutput,
}

pub(super) fn run(batch: &mut Batch, mut arguments: Arguments) -> Result<Status> {
    let paths = arguments.prepare(batch, FileKind::Bicep)?;
    arguments.build_each(batch, &paths, FileKind::Bicep, |db, file| {
        Ok(build::template(db, file))
    })
}

impl Arguments {
    /// The inputs, with their modules restored. Folders and patterns give the files of this kind.
    pub(super) fn prepare(&mut self, batch: &mut Batch, kind: FileKind) -> Result<Vec<PathBuf>> {
        let extension = kind.extension();
        ensure!(
            !self.inputs.paths.is_empty() || !self.inputs.pattern.is_empty(),
            "name the .{extension} files to build, or a folder or a --pattern"
        );
        let is_piped = self.stdin.read(batch, &mut self.inputs, extension)?;
        self.destination.stdout |= is_piped && self.destination.is_default();
        let paths = self
            .inputs
            .find_where(|path| FileKind::of(path) == Some(kind))?;
        self.destination.check_outputs(
            &self.inputs,
            &paths.iter().map(|path| beside(path)).collect::<Vec<_>>(),
        )?;
        self.restoring.restore_bounded(batch, &paths)?;
        Ok(paths)
    }

    /// Reports each file's diagnostics, and writes its output unless one of them forbids it.
    pub(super) fn build_each(
        &self,
        batch: &mut Batch,
        paths: &[PathBuf],
        kind: FileKind,
        output: impl Fn(&Database, File) -> Result<Result<String, Box<Failure>>> + Sync,
    ) -> Result<Status> {
        let build = |db: &Database, file: File| {
            require_kind(db, file, kind)?;
            let default = beside(file.path(db));
            let mut template = None;
            let built = output(db, file)?.and_then(|text| {
                if self.own_template == OwnTemplate::BesideOutput {
                    template = own_template(db, file)?;
                }
                Ok(text)
            });
            let (mut entries, mut text) = diagnose_build(db, file, self.reporting, built);
            if kind == FileKind::Parameters && self.own_template == OwnTemplate::Omitted {
                let warnings = overrides_needing_template(db, file);
                entries.extend(self.reporting.entries(db, file, &warnings));
                text.take_if(|_| self.reporting.deny_warnings && !warnings.is_empty());
            }
            let Some(text) = text else {
                return Ok(entries);
            };

            super::types::ensure_types_were_intact(db)?;
            let path = self.destination.path(&default);
            let is_named = self.destination.outfile.is_some();
            self.ensure_replaceable(db, file, &text, &path, is_named)?;
            let template_path = path.with_extension("template.json");
            if let Some((source, template)) = &template {
                self.ensure_replaceable(db, *source, template, &template_path, false)?;
            }
            self.destination
                .write(&default, format!("{text}\n").as_bytes())?;
            if kind == FileKind::Parameters && !self.destination.stdout {
                build_output::remember_built(&absolute(&path)?, &text);
            }
            if let Some((_, template)) = template {
                write::atomically(&template_path, (template + "\n").as_bytes())?;
            }
            Ok(entries)
        };
        let mut report = Report::new(self.reporting);
        batch
            .map_bounded(paths, build)
            .into_iter()
            .for_each(|entries| report.add(entries));
        report.print(Stream::Stderr)
    }

    fn ensure_replaceable(
        &self,
        db: &Database,
        file: File,
        output: &str,
        path: &Path,
        is_named: bool,
    ) -> Result<()> {
        if self.destination.stdout {
            return Ok(());
        }
        let path = absolute(path)?;
        let target = if self.force || is_named {
            Target::Named
        } else {
            Target::Default
        };
        let ensure =
            |target: Target| build_output::ensure_replaceable(db, file, output, &path, target);
        ensure(target).map_err(|reason| {
            let other_way: &str = match ensure(Target::Named) {
                Ok(()) => ", or replace it with --force",
                Err(_) => "",
            };
            anyhow!(
                "{} was left alone, because {reason}; name another file with --outfile{other_way}",
                shown(&path)
            )
        })
    }
}

/// The diagnostics of `file` and its local modules, and what was `built` of it unless they forbid using that.
pub(super) fn diagnose_build(
    db: &Database,
    file: File,
    reporting: Reporting,
    built: Result<String, Box<Failure>>,
) -> (Vec<Entry>, Option<String>) {
    let (mut entries, mut has_warnings) = (Vec::new(), false);
    for source in local_files(db, &[file])
        .into_iter()
        .filter(|it| it.kind(db) != FileKind::Json)
    {
        let mut found = diagnostics(db, source).to_vec();
        // A parameter file needs no `using` to be extended.
        found.retain(|it| source == file || it.code != codes::MISSING_USING);
        entries.extend(reporting.entries(db, source, &found));
        has_warnings |= diagnostics(db, source)
            .iter()
            .any(|it| it.severity == Severity::Warning);
    }
    let text = built.map_err(|failure| {
        entries.extend(reporting.entries(db, failure.file, &[failure.diagnostic]))
    });
    (
        entries,
        text.ok()
            .filter(|_| !(reporting.deny_warnings && has_warnings)),
    )
}

/// The file that the parameter file is `using`, and its template with the overridden lists relaxed.
fn own_template(db: &Database, file: File) -> Result<Option<(File, String)>, Box<Failure>> {
    let source = using(db, file).and_then(|statement| link(db, statement).file());
    match build::used_template(db, file)? {
        UsedTemplate::Json(template) => Ok(source.map(|source| (source, template))),
        UsedTemplate::None | UsedTemplate::Spec(_) => Ok(None),
    }
}

/// Where the output of `source` goes by default.
pub(crate) fn beside(source: &Path) -> PathBuf {
    source.with_extension("json")
}

fn require_kind(db: &Database, file: File, kind: FileKind) -> Result<()> {
    let advice = match file.kind(db) {
        FileKind::Bicep => "is a template: use `build`",
        FileKind::Parameters => "is a parameter file: use `build-params`",
        FileKind::Json => "is JSON already",
    };
    ensure!(file.kind(db) == kind, "{} {advice}", shown(file.path(db)));
    Ok(())
}
