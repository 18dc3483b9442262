//! Writes downloads into the module cache.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tricep_analysis::resolve::artifact::METADATA_NAME;

use super::source;
use crate::write::swap_in;

/// The files of one artifact.
pub(super) struct Entry {
    pub(super) content: Vec<u8>,
    /// By name.
    pub(super) companions: Vec<(&'static str, Vec<u8>)>,
    /// `None` if the entry must not look complete to the official tools.
    pub(super) metadata: Option<Vec<u8>>,
}

/// Each file appears whole. The content follows its companions, and `metadata`, by which the official tools know a
/// finished entry, comes last. So an entry is as complete as it looks, whenever the process is killed.
pub(super) fn store(root: &Path, content_path: &Path, entry: &Entry) -> Result<()> {
    let folder = content_path.parent().unwrap_or(root);
    // A repository can put the cache among its own files, and so could aim a link in it anywhere.
    let has_link = folder
        .ancestors()
        .take_while(|it| *it != root)
        .any(Path::is_symlink);
    ensure!(
        !has_link,
        "its folder in the cache, {}, lies behind a symbolic link",
        folder.display()
    );
    // Not `write::atomically`, which would write to where a link leads.
    let replace = |path: &Path, bytes: &[u8]| swap_in(path, bytes, None);
    let write = || {
        fs::create_dir_all(folder)?;
        ignore_absence(fs::remove_file(folder.join(METADATA_NAME)))?;
        ignore_absence(fs::remove_file(folder.join(source::ARCHIVE_NAME)))?;
        entry
            .companions
            .iter()
            .try_for_each(|(name, bytes)| replace(&folder.join(name), bytes))?;
        replace(content_path, &entry.content)?;
        match &entry.metadata {
            Some(metadata) => replace(&folder.join(METADATA_NAME), metadata),
            None => Ok(()),
        }
    };
    write().with_context(|| format!("cannot write to {}", folder.display()))
}

fn ignore_absence(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        if error.kind() == ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}
