//! The path `-`, which stands for a file whose text comes from standard input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use salsa::Setter;
use tricep_analysis::files::File;
use tricep_analysis::limits::FILE_BYTES;

use super::batch::{Batch, Inputs, absolute, shown};

#[derive(Default, clap::Args)]
pub(super) struct Stdin {
    /// The file that the path `-` stands for, which gives its kind, modules and configuration
    #[arg(long, value_name = "FILE")]
    stdin_filename: Option<PathBuf>,
}

impl Stdin {
    /// If the input is `-`, gives its file the text of standard input and puts that file's path in its place. Tells
    /// whether it was. `extension` is that of a file without a name.
    pub(super) fn read(
        &self,
        batch: &mut Batch,
        inputs: &mut Inputs,
        extension: &str,
    ) -> Result<bool> {
        if !inputs.paths.iter().any(|it| it == Path::new("-")) {
            ensure!(
                self.stdin_filename.is_none(),
                "--stdin-filename needs the path `-`"
            );
            return Ok(false);
        }
        ensure!(
            inputs.paths.len() == 1 && inputs.pattern.is_empty(),
            "the path `-` must be the only input"
        );
        let unnamed = || Path::new("stdin").with_extension(extension);
        let path = absolute(&self.stdin_filename.clone().unwrap_or_else(unnamed))?;
        ensure!(!path.is_dir(), "{} is a folder, not a file", shown(&path));

        let mut bytes = Vec::new();
        let read = io::stdin().take(FILE_BYTES + 1).read_to_end(&mut bytes);
        read.context("cannot read standard input")?;
        ensure!(
            bytes.len() as u64 <= FILE_BYTES,
            "standard input is larger than the limit of {} MiB",
            FILE_BYTES >> 20
        );
        let file = File::at(&batch.db, &path);
        file.set_content(&mut batch.db).to(bytes.into());
        file.set_is_buffer(&mut batch.db).to(true);
        inputs.paths = vec![path];
        Ok(true)
    }
}
