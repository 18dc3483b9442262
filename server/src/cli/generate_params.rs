//! `tricep generate-params`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use tricep_analysis::db::Database;
use tricep_analysis::files::{Content, File, FileKind};
use tricep_compiler::build::{Wanted, bicep_placeholders, json_placeholders, require_sound};
use tricep_compiler::diagnostics::diagnostics;

use super::Status;
use super::batch::{Batch, absolute, ensure_kind, shown, source};
use super::destination::Destination;
use super::report::{Report, Reporting, Stream};
use super::restore::Restoring;
use crate::write::encode_like;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The .bicep file whose parameters to list
    file: PathBuf,
    #[command(flatten)]
    destination: Destination,
    /// The kind of parameter file
    #[arg(
        long,
        value_name = "FORMAT",
        ignore_case = true,
        default_value = "json"
    )]
    output_format: Format,
    /// Which parameters to list
    #[arg(
        long,
        value_name = "WHICH",
        ignore_case = true,
        default_value = "requiredonly"
    )]
    include_params: Included,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    restoring: Restoring,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Json,
    Bicepparam,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Included {
    #[value(name = "requiredonly")]
    Required,
    All,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let Arguments {
        destination,
        output_format,
        reporting,
        ..
    } = &arguments;
    let path = absolute(&arguments.file)?;
    arguments
        .restoring
        .restore(batch, std::slice::from_ref(&path))?;
    let (db, default) = (&batch.db, output_format.beside(&path));
    let file = source(db, &path)?;
    ensure_kind(db, file, FileKind::Bicep)?;
    let mut report = Report::new(*reporting);
    report.add(Ok(reporting.entries(db, file, diagnostics(db, file))));
    let status = report.print(Stream::Stderr)?;
    if status == Status::Success && require_sound(db, file).is_ok() {
        let wanted = if arguments.include_params == Included::All {
            Wanted::All
        } else {
            Wanted::Required
        };
        let output = File::at(db, &absolute(&destination.path(&default))?);
        let text = output_format.text(db, file, output, destination.stdout, wanted)?;
        let bytes = if destination.stdout {
            text.into_bytes()
        } else {
            encode_like(db, output, &text)?
        };
        destination.write(&default, &bytes)?;
    }
    Ok(status)
}

impl Format {
    pub(crate) fn beside(self, template: &Path) -> PathBuf {
        template.with_extension(if self == Format::Json {
            "parameters.json"
        } else {
            "bicepparam"
        })
    }

    /// The new content of `output`, which keeps what it has unless `is_fresh`.
    pub(crate) fn text(
        self,
        db: &Database,
        template: File,
        output: File,
        is_fresh: bool,
        wanted: Wanted,
    ) -> Result<String> {
        let left_alone = |reason: &str| {
            anyhow!(
                "{} was left alone, because {reason}",
                shown(output.path(db))
            )
        };
        let text = match (self, output.content(db)) {
            (_, Content::Unreadable(reason)) if !is_fresh => {
                Err(format!("it cannot be read: {reason}"))
            }
            _ if !is_fresh && output == template => Err("it is the template".into()),
            (_, Content::Text(_))
                if !is_fresh && FileKind::of(output.path(db)) == Some(FileKind::Bicep) =>
            {
                Err("it is a template".into())
            }
            (Format::Json, _) => {
                json_placeholders(db, template, (!is_fresh).then_some(output), wanted)
            }
            (Format::Bicepparam, _) => bicep_placeholders(db, template, output, is_fresh, wanted),
        };
        text.map_err(|reason| left_alone(&reason))
    }
}
