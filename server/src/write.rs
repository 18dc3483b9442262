//! The one way in which files are written: whole or not at all.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;

/// Gives a source file new text, in the encoding that it has.
pub(crate) fn rewrite(db: &dyn Db, file: File, text: &str) -> Result<()> {
    let path = file.path(db);
    let bytes = encode_like(db, file, text)?;
    // It has the new text already if this run has also met it through a link.
    let is_as_read = db
        .system()
        .read(path)
        .is_ok_and(|current| current == file.bytes(db) || current == bytes);
    ensure!(
        is_as_read,
        "{} changed while Tricep worked on it, so it was left alone",
        path.display()
    );
    atomically(path, &bytes)
}

/// `text` with the encoding and byte order mark of `file`. Refuses a file that could not be read exactly.
pub(crate) fn encode_like(db: &dyn Db, file: File, text: &str) -> Result<Vec<u8>> {
    ensure!(
        !file.is_misencoded(db),
        "{} is neither UTF-8 nor UTF-16 with a byte order mark, so it was left alone; save it as UTF-8",
        file.path(db).display()
    );
    let units = || std::iter::once(0xfeff).chain(text.encode_utf16());
    Ok(match file.bytes(db) {
        [0xff, 0xfe, ..] => units().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => units().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf, ..] => ["\u{feff}", text].concat().into_bytes(),
        _ => text.into(),
    })
}

/// Creates or replaces the file at `path`, keeping its permissions and any symbolic link that leads to it.
pub(crate) fn atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

/// Like `atomically`, for a file whose folder may not exist yet.
pub(crate) fn creating_folders(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create the folder {}", folder.display()))?;
    }
    atomically(path, bytes)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    match &existing {
        // A device or a pipe, such as `/dev/stdout`, must stay what it is.
        Some(metadata) if !metadata.is_file() => return fs::write(path, bytes),
        Some(metadata) if metadata.permissions().readonly() => {
            return Err(io::Error::new(
                ErrorKind::PermissionDenied,
                "the file is read-only",
            ));
        }
        _ => {}
    }
    let target = follow_links(std::path::absolute(path)?)?;
    swap_in(&target, bytes, existing.as_ref())
}

/// Writes a draft beside `path` and renames it over whatever is there, also a link. It takes the owner and the
/// permissions of `like`.
pub(crate) fn swap_in(path: &Path, bytes: &[u8], like: Option<&fs::Metadata>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::Builder::new()
        .prefix(".tricep-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(metadata) = like {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and root is who would otherwise take it from its owner.
            _ = fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        }
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(mut path: PathBuf) -> io::Result<PathBuf> {
    for _ in 0..40 {
        let Ok(target) = fs::read_link(&path) else {
            return Ok(path);
        };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}
