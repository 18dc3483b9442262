//! `tricep types`: which catalog of Azure's resource types is in use, and how to get a newer one.

use std::io;
use std::path::PathBuf;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tricep_analysis::catalog;
use tricep_analysis::db::Db;

use super::batch::Batch;
use super::{Status, print};
use crate::disk::Disk;
use crate::registry::Policy;
use crate::types_update::{DEFAULT_SOURCE, set_aside_unusable, update};

#[derive(clap::Subcommand)]
pub(super) enum Arguments {
    /// Import Microsoft's newest resource types, with their descriptions
    Update {
        /// A path or URL of bicep-langserver.zip, or of the package or assembly Azure.Bicep.Types.Az
        #[arg(default_value = DEFAULT_SOURCE)]
        source: String,
        /// Write the catalog to this file, in place of ~/.tricep/azure.catalog
        #[arg(long, value_name = "FILE")]
        outfile: Option<PathBuf>,
    },
    /// Say which resource types are in use
    Status {
        /// Print a JSON object
        #[arg(long)]
        json: bool,
    },
}

pub(super) fn run(arguments: Arguments) -> Result<Status> {
    let text = match arguments {
        Arguments::Update { source, outfile } => {
            let style = ProgressStyle::with_template("{msg:12} {bar:40} {pos}%")?;
            let bar = ProgressBar::new(100)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear);
            update(
                &Policy::from_environment(),
                &source,
                outfile,
                &|stage, percentage| {
                    bar.set_message(stage);
                    bar.set_position(percentage.into());
                },
            )?
        }
        Arguments::Status { json } => status(json),
    };
    print(io::stdout(), text + "\n").map(|()| Status::Success)
}

/// Damage in an installed catalog is found only when its block is read, and leaves those types unchecked.
pub(super) fn ensure_types_were_intact(db: &dyn Db) -> Result<()> {
    if !catalog::azure(db).is_damaged() {
        return Ok(());
    }
    let advice = match is_installed_in_use() {
        true => "run the command again",
        false => "install Tricep again",
    };
    bail!("the installed resource types are damaged, so the result cannot be trusted; {advice}")
}

/// Whether the user's own catalog is the newest, and not the one beside or inside the program.
fn is_installed_in_use() -> bool {
    catalog::installed(&Disk).is_ok_and(|it| it == Some(catalog::newest(&Disk)))
}

/// For the end of a run, when any damage that affected it has come to light.
pub(super) fn warn_of_unusable_catalog(batch: &Batch) {
    warn(set_aside_unusable(&Disk, |_| {
        !(catalog::azure(&batch.db).is_damaged() && is_installed_in_use())
    }));
}

fn status(as_json: bool) -> String {
    warn(set_aside_unusable(&Disk, |installed| {
        installed.verify().is_ok()
    }));
    let in_use = catalog::newest(&Disk);
    let (version, has_descriptions) = (
        in_use.settings().version,
        in_use.settings().has_descriptions,
    );
    let path = if is_installed_in_use() {
        catalog::installed_path(&Disk)
    } else {
        catalog::bundled_path(&Disk).filter(|_| in_use != catalog::embedded())
    };
    let path = path.map(|path| path.display().to_string());
    let types = in_use.type_names().len();
    let versions: usize = in_use
        .type_names()
        .iter()
        .map(|name| in_use.versions(name).len())
        .sum();
    if as_json {
        let status = serde_json::json!({
            "version": version, "path": path, "descriptions": has_descriptions, "types": types, "apiVersions": versions,
        });
        return status.to_string();
    }
    let lines = [
        format!("Version:       {version}"),
        format!(
            "From:          {}",
            path.as_deref().unwrap_or("the built-in catalog")
        ),
        format!("Types:         {types}, in {versions} API versions"),
        format!(
            "Descriptions:  {}",
            if has_descriptions {
                "yes"
            } else {
                "no; `tricep types update` gets them"
            }
        ),
    ];
    lines.join("\n")
}

fn warn(message: Option<String>) {
    if let Some(message) = message {
        anstream::eprintln!("warning: {message}");
    }
}
