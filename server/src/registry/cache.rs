//! Writes downloads into the module cache.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::source;

/// The files of one artifact.
pub(super) struct Entry {
    pub(super) content: Vec<u8>,
    /// By name.
    pub(super) companions: Vec<(&'static str, Vec<u8>)>,
}

/// Each file appears whole, and the content comes last. So an entry that has its content is complete, whenever the
/// process is killed and however many write it at once.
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
    let write = || {
        fs::create_dir_all(folder)?;
        ignore_absence(fs::remove_file(folder.join(source::ARCHIVE_NAME)))?;
        entry
            .companions
            .iter()
            .try_for_each(|(name, bytes)| replace(&folder.join(name), bytes))?;
        replace(content_path, &entry.content)
    };
    write().with_context(|| format!("cannot write to {}", folder.display()))
}

/// Unlike `write::atomically`, this replaces a link instead of writing to where it leads.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::Builder::new()
        .prefix(".tricep-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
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
