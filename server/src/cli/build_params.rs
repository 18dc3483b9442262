//! `tricep build-params`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use serde_json::json;
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::interface::using;
use tricep_analysis::resolve::link;
use tricep_compiler::build::{self, Environment, Failure, with_overrides};

use super::Status;
use super::batch::{Batch, absolute, shown};
use super::build::OwnTemplate;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    building: super::build::Arguments,
    /// Fail unless this is the template that the parameter file is `using`
    #[arg(long, value_name = "FILE")]
    bicep_file: Option<PathBuf>,
    /// With --stdout, print only the JSON parameter file
    #[arg(long, requires = "stdout")]
    no_template: bool,
    /// Also write NAME.template.json, with any overridden @allowed relaxed
    #[arg(long = "with-template", conflicts_with = "stdout")]
    writes_template: bool,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let Arguments {
        mut building,
        bicep_file,
        no_template,
        writes_template,
    } = arguments;
    // Standard input implies `--stdout`, so this comes first.
    let paths = building.prepare(batch, FileKind::Parameters)?;
    if writes_template {
        ensure!(
            !building.destination.stdout,
            "--with-template needs --outfile or --outdir when the input is `-`"
        );
        building.own_template = OwnTemplate::BesideOutput;
    } else if building.destination.stdout && !no_template {
        building.own_template = OwnTemplate::InOutput;
    }
    for path in &paths {
        let file = File::at(&batch.db, path);
        if file.exists(&batch.db)
            && let Some(text) = with_overrides(&batch.db, file).map_err(|reason| anyhow!(reason))?
        {
            File::edit(&mut batch.db, path, text.into());
        }
    }
    let expected = bicep_file.as_deref().map(absolute).transpose()?;
    building.build_each(batch, &paths, FileKind::Parameters, |db, file| {
        let used = using(db, file).and_then(|statement| link(db, statement).file());
        if let (Some(used), Some(expected)) = (used.map(|used| used.path(db)), &expected) {
            let (file, wrong) = (shown(file.path(db)), shown(expected));
            ensure!(
                used == expected,
                "{file} is using {}, but --bicep-file names {wrong}",
                shown(used)
            );
        }
        Ok(if no_template {
            build::parameters(db, file, Environment::Read).map(|json| in_ascii(&json))
        } else if building.destination.stdout {
            with_template(db, file)
        } else {
            build::parameters(db, file, Environment::Read)
        })
    })
}

/// The same JSON with escapes for all else, since Windows shells and Python decode a pipe by the system's code page.
fn in_ascii(json: &str) -> String {
    let mut ascii = String::with_capacity(json.len());
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(byte.into()),
            _ => ascii += &format!("\\u{unit:04x}"),
        }
    }
    ascii
}

/// The form in which the Azure CLI reads both from standard output.
fn with_template(db: &Database, file: File) -> Result<String, Box<Failure>> {
    let parameters = build::parameters(db, file, Environment::Read)?;
    let (template, spec) = build::used_template(db, file)?.into_parts();
    Ok(
        json!({"parametersJson": parameters, "templateJson": template, "templateSpecId": spec})
            .to_string(),
    )
}
