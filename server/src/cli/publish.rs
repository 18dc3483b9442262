//! `tricep publish`: builds a module and pushes it to a registry.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;
use tricep_analysis::config::config;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::resolve::artifact::{Artifact, RegistryReference, Version, local_files};
use tricep_analysis::template;
use tricep_compiler::build;

use super::Status;
use super::batch::{self, Batch};
use super::report::{Report, Reporting, Stream};
use super::restore::Restoring;
use crate::registry::{self, Module, Policy, source};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A Bicep file or an ARM template
    file: PathBuf,
    /// Where to publish it, such as br:team.azurecr.io/modules/net:1.2.0
    #[arg(long, value_name = "REFERENCE")]
    target: String,
    /// A link to the module's documentation
    #[arg(long, alias = "documentationUri", value_name = "URL")]
    documentation_uri: Option<reqwest::Url>,
    /// Also publish the Bicep source, for go to definition
    #[arg(long)]
    with_source: bool,
    /// Replace the version if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    restoring: Restoring,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let (policy, path) = (
        Policy::from_environment(),
        batch::absolute(&arguments.file)?,
    );
    let file = batch::source(&batch.db, &path)?;
    let target = target(batch, &policy, file, &arguments.target)?;
    policy.ensure_online()?;
    let text = match file.kind(&batch.db) {
        FileKind::Parameters => {
            bail!("a parameter file cannot be published; name a Bicep file or an ARM template")
        }
        FileKind::Json => {
            ensure!(
                !arguments.with_source,
                "an ARM template has no source to publish; leave out --with-source"
            );
            let read = template::template(&batch.db, file).as_ref();
            read.map_err(|reason| {
                anyhow!("{} is not an ARM template: {reason}", batch::shown(&path))
            })?;
            file.text(&batch.db).to_owned()
        }
        FileKind::Bicep => {
            arguments
                .restoring
                .restore(batch, std::slice::from_ref(&path))?;
            let Some(text) = build(batch, file, arguments.reporting)? else {
                return Ok(Status::Findings);
            };
            text
        }
    };
    let db = &batch.db;
    super::types::ensure_types_were_intact(db)?;
    let parsed: Value = template::from_arm_json(&text).unwrap_or_default();
    let module = Module {
        description: template::metadata(&parsed, "description")
            .and_then(Value::as_str)
            .map(str::to_owned),
        documentation: arguments.documentation_uri.map(String::from),
        source: arguments
            .with_source
            .then(|| source::pack(db, &local_files(db, &[file])))
            .transpose()?,
        template: text.into_bytes(),
    };
    let shown = Artifact::Registry(target.clone());
    let sign_in = config(db, file).cloud.sign_in();
    registry::publish(&policy, sign_in.as_ref(), &target, &module, arguments.force)
        .with_context(|| format!("cannot publish {shown}"))?;
    anstream::eprintln!("Published {shown}");
    Ok(Status::Success)
}

/// Prints the file's diagnostics. `None` if they forbid publishing it.
fn build(batch: &Batch, file: File, reporting: Reporting) -> Result<Option<String>> {
    let (entries, text) =
        super::build::diagnose_build(&batch.db, file, reporting, build::template(&batch.db, file));
    let mut report = Report::new(reporting);
    report.add(Ok(entries));
    report.print(Stream::Stderr).map(|_| text)
}

fn target(batch: &Batch, policy: &Policy, file: File, text: &str) -> Result<RegistryReference> {
    match Artifact::parse(&batch.db, file, text)
        .map_err(|problem| anyhow!("--target: {}", problem.message))?
    {
        Some(Artifact::Registry(
            target @ RegistryReference {
                version: Version::Tag(_),
                ..
            },
        )) => {
            // The user chose a host that they typed, but the repository chose the host behind an alias.
            if !text.starts_with("br:") {
                policy.ensure_trusted(&target.registry)?;
            }
            Ok(target)
        }
        _ => bail!(
            "--target must be a registry reference with a tag, such as br:team.azurecr.io/modules/net:1.2.0"
        ),
    }
}
