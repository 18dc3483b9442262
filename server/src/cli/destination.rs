//! Where a command's output goes: `--stdout`, `--outfile`, `--outdir`, or beside its source.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::{Inputs, absolute, shown};
use crate::write;

#[derive(clap::Args)]
#[group(multiple = false)]
pub(crate) struct Destination {
    /// Print the output, and write no file
    #[arg(long)]
    pub stdout: bool,
    /// Write the output to this file
    #[arg(long, value_name = "FILE")]
    pub outfile: Option<PathBuf>,
    /// Write the output into this folder
    #[arg(long, value_name = "FOLDER")]
    pub outdir: Option<PathBuf>,
    /// The folder that `outdir` mirrors.
    #[arg(skip)]
    mirrored: Option<PathBuf>,
}

impl Destination {
    pub(crate) fn is_default(&self) -> bool {
        !self.stdout && self.outfile.is_none() && self.outdir.is_none()
    }

    /// Refuses a run whose outputs, given by their `default` paths, would run together or overwrite each other.
    pub(crate) fn check_outputs(&mut self, inputs: &Inputs, defaults: &[PathBuf]) -> Result<()> {
        self.mirrored = inputs.shared_folder()?;
        let count = defaults.len();
        ensure!(
            count == 1 || !self.stdout,
            "--stdout takes one input file, but there are {count}"
        );
        ensure!(
            count == 1 || self.outfile.is_none(),
            "--outfile takes one input file, but there are {count}"
        );
        let mut taken = FxHashMap::default();
        for default in defaults {
            let path = self.path(default);
            if let Some(other) = taken.insert(path.clone(), default) {
                bail!(
                    "{} and {} would both be written to {}",
                    shown(other),
                    shown(default),
                    path.display()
                );
            }
        }
        Ok(())
    }

    /// For a command that rewrites its `inputs`: the output of one must not replace another.
    pub(super) fn ensure_inputs_are_kept(&self, inputs: &[PathBuf]) -> Result<()> {
        if self.outdir.is_none() {
            return Ok(());
        }
        let all: FxHashSet<&PathBuf> = inputs.iter().collect();
        for input in inputs {
            let target: PathBuf = absolute(&self.path(input))?;
            ensure!(
                target == *input || !all.contains(&target),
                "{} is an input, and would be replaced by {}; choose another --outdir",
                shown(&target),
                shown(input)
            );
        }
        Ok(())
    }

    /// `default` is the path that the output has when no flag is given.
    pub(crate) fn write(&self, default: &Path, bytes: &[u8]) -> Result<()> {
        if self.stdout {
            return super::print(std::io::stdout(), bytes);
        }
        write::creating_folders(&self.path(default), bytes)
    }

    pub(crate) fn path(&self, default: &Path) -> PathBuf {
        match (&self.outfile, &self.outdir) {
            (Some(file), _) => file.clone(),
            (None, Some(folder)) => match self
                .mirrored
                .as_ref()
                .and_then(|it| default.strip_prefix(it).ok())
            {
                Some(below) => folder.join(below),
                None => folder.join(default.file_name().unwrap_or_default()),
            },
            (None, None) => default.to_owned(),
        }
    }
}
