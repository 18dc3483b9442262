//! `tricep graph`: the deployment graph as Mermaid.

use std::io;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use tricep_analysis::files::FileKind;
use tricep_analysis::hir::parse;
use tricep_ide::graph::graph;

use super::batch::{Batch, absolute, shown};
use super::{Status, print};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A .bicep file
    file: PathBuf,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    let path = absolute(&arguments.file)?;
    let drawn = batch.map(std::slice::from_ref(&path), |db, file| {
        ensure!(
            file.kind(db) == FileKind::Bicep,
            "{} declares no resources: name a .bicep file",
            shown(&path)
        );
        Ok((
            graph(db, file).mermaid(db),
            parse(db, file).errors().is_empty(),
        ))
    });
    let (diagram, is_whole) = drawn.into_iter().next().expect("a result for each path")?;
    print(io::stdout(), diagram)?;
    if !is_whole {
        anstream::eprintln!(
            "The graph may be incomplete, because the file has syntax errors. Run `tricep check`."
        );
    }
    Ok(if is_whole {
        Status::Success
    } else {
        Status::Findings
    })
}
