//! `tricep schema`: what a resource type or a module takes and gives.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::parse;
use tricep_analysis::resolve::{Purpose, locate};
use tricep_ide::schema::{self, Listing, Schema};
use tricep_syntax::quote;

use super::batch::{Batch, absolute, shown, source};
use super::report::{printable_json, printable_lines};
use super::restore::Restoring;
use super::{Status, print};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A resource type with or without its @VERSION, a .bicep or JSON file, or a br: or ts: reference
    #[arg(value_name = "TYPE|MODULE")]
    subject: String,
    /// Show only this property or parameter, such as properties.networkAcls
    #[arg(long, value_name = "PATH")]
    property: Option<String>,
    /// How many levels of objects to open
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=32))]
    depth: u8,
    /// Also show a resource's read-only properties
    #[arg(long)]
    read_only: bool,
    /// How to print it
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    restoring: Restoring,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let schema = arguments.schema(batch)?;
    let text = match arguments.format {
        Format::Json => printable_json(&schema.to_json()),
        Format::Text => printable_lines(&schema.to_string()),
    };
    print(io::stdout(), text).map(|()| Status::Success)
}

impl Arguments {
    fn schema(&self, batch: &mut Batch) -> Result<Schema> {
        let subject = self.subject.trim_matches('\'');
        let listing = Listing {
            path: self.property.as_deref().unwrap_or_default(),
            depth: self.depth.into(),
            has_read_only: self.read_only,
        };
        let is_reference = ["br:", "br/", "ts:", "ts/"]
            .iter()
            .any(|start| subject.starts_with(start) && subject.contains(':'));
        let schema = if is_reference {
            let module = self.registry_module(batch, subject)?;
            schema::of_module(&batch.db, module, subject, listing)
        } else if FileKind::of(Path::new(subject)).is_some() {
            let module = self.local_module(batch, subject)?;
            schema::of_module(&batch.db, module, subject, listing)
        } else {
            let caller = File::at(&batch.db, &caller_path()?);
            schema::of_resource_type(&batch.db, caller, subject, listing)
        };
        schema.map_err(|reason| anyhow!(reason))
    }

    fn registry_module(&self, batch: &mut Batch, reference: &str) -> Result<File> {
        let (path, call) = (
            caller_path()?,
            format!("module m {} = {{}}", quote(reference)),
        );
        let caller = File::edit(&mut batch.db, &path, call.into());
        self.restoring.restore(batch, &[path])?;
        locate(&batch.db, caller, reference, Purpose::Module).map_err(|it| anyhow!(it.message))
    }

    fn local_module(&self, batch: &mut Batch, name: &str) -> Result<File> {
        let path = absolute(Path::new(name))?;
        // Its types may come from a registry.
        self.restoring.restore(batch, std::slice::from_ref(&path))?;
        let (db, file) = (&batch.db, source(&batch.db, &path)?);
        match file.kind(db) {
            FileKind::Parameters => {
                bail!("{} is a parameter file; name its template", shown(&path))
            }
            FileKind::Bicep if !parse(db, file).errors().is_empty() => anstream::eprintln!(
                "The schema may be incomplete, because the file has syntax errors. Run `tricep check`."
            ),
            _ => {}
        }
        Ok(file)
    }
}

/// A file that is never written. Names are resolved as it would see them: under the current folder's configuration.
fn caller_path() -> Result<PathBuf> {
    absolute(Path::new(".tricep-schema.bicep"))
}
