//! `tricep decompile` and `tricep decompile-params`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tricep_decompile::{Decompiled, Problem, decompile, decompile_parameters};

use super::Status;
use super::batch::{Batch, absolute, ensure_well_encoded, shown, source};
use super::destination::Destination;
use super::report::printable;
use crate::write;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The JSON file. The Bicep is written beside it
    file: PathBuf,
    #[command(flatten)]
    destination: Destination,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub(super) struct ParameterArguments {
    #[command(flatten)]
    shared: Arguments,
    /// The template that the parameters are for, to name in `using`
    #[arg(long, value_name = "FILE")]
    bicep_file: Option<PathBuf>,
}

pub(super) fn run(batch: &Batch, arguments: &Arguments) -> Result<Status> {
    convert(batch, arguments, "bicep", |path, text, output| {
        decompile(&batch.db, path, text, output)
    })
}

pub(super) fn run_for_parameters(batch: &Batch, arguments: &ParameterArguments) -> Result<Status> {
    let template = arguments.bicep_file.as_deref().map(absolute).transpose()?;
    convert(
        batch,
        &arguments.shared,
        "bicepparam",
        |path, text, output| {
            decompile_parameters(&batch.db, path, text, output, template.as_deref())
        },
    )
}

fn convert(
    batch: &Batch,
    arguments: &Arguments,
    extension: &str,
    decompile: impl FnOnce(&Path, &str, &Path) -> Result<Decompiled, Problem>,
) -> Result<Status> {
    let (db, destination) = (&batch.db, &arguments.destination);
    let path = absolute(&arguments.file)?;
    let file = source(db, &path)?;
    ensure_well_encoded(db, file)?;
    let output = absolute(&destination.path(&path.with_extension(extension)))?;
    // The checker takes the kind of a file from its extension, and `--outfile` may have any.
    let mut result = match decompile(&path, file.text(db), &output.with_extension(extension)) {
        Ok(result) => result,
        Err(problem) => {
            report("Error", &problem);
            return Ok(Status::Findings);
        }
    };
    result.files[0].path = output;
    for warning in &result.warnings {
        report("Warning", warning);
    }
    if destination.stdout {
        let mut text = result.files[0].text.clone();
        for module in &result.files[1..] {
            text += &format!("\n// {}\n{}", printable(&shown(&module.path)), module.text);
        }
        return super::print(std::io::stdout(), text).map(|()| Status::Success);
    }
    let mut status = Status::Success;
    for output in result
        .files
        .iter()
        .filter(|it| it.path.symlink_metadata().is_ok())
    {
        let is_input = same_file::is_same_file(&output.path, &path).unwrap_or(false);
        ensure!(
            !is_input,
            "{} is the input, so it was left alone",
            shown(&path)
        );
        ensure!(!output.path.is_dir(), "{} is a folder", shown(&output.path));
        if !arguments.force {
            super::complain(anyhow::anyhow!(
                "{} exists; pass --force to replace it",
                shown(&output.path)
            ));
            status = Status::Findings;
        }
    }
    // The main file goes last, so that it never names a module that is missing.
    for output in result
        .files
        .iter()
        .rev()
        .filter(|_| status == Status::Success)
    {
        write::creating_folders(&output.path, output.text.as_bytes())?;
    }
    Ok(status)
}

fn report(level: &str, problem: &Problem) {
    let Problem {
        path,
        line,
        message,
    } = problem;
    let text = format!("{}({line}) : {level}: {message}", shown(path));
    anstream::eprintln!("{}", printable(&text));
}
