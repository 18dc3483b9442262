//! The real disk and environment, and the search for Bicep files.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use ignore::{WalkBuilder, WalkState};
use tricep_analysis::db::{FolderEntry, Storage, System};
use tricep_analysis::files::is_source;
use tricep_analysis::limits::FILE_BYTES;

pub struct Disk;

impl System for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (file, length) = open_regular(path)?;
        let too_large = || {
            io::Error::other(format!(
                "it is larger than the limit of {} MiB",
                FILE_BYTES >> 20
            ))
        };
        if length > FILE_BYTES {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(length as usize + 1);
        file.take(FILE_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > FILE_BYTES {
            Err(too_large())
        } else {
            Ok(bytes)
        }
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Storage>> {
        Ok(Box::new(open_regular(path)?.0))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let describe = |entry: fs::DirEntry| {
            let kind = entry.file_type().ok()?;
            let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            Some(FolderEntry {
                name: entry.file_name().into_string().ok()?,
                is_folder,
            })
        };
        Ok(fs::read_dir(folder)?
            .flatten()
            .filter_map(describe)
            .collect())
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        fs::canonicalize(path).ok()
    }

    fn home(&self) -> Option<PathBuf> {
        env::home_dir().filter(|home| home.is_absolute())
    }

    fn program_folder(&self) -> Option<PathBuf> {
        let program = self.real_path(&env::current_exe().ok()?)?;
        program.parent().map(Path::to_owned)
    }

    fn variable(&self, name: &str) -> Option<String> {
        env::var(name).ok()
    }
}

/// A regular file, with its length.
fn open_regular(path: &Path) -> io::Result<(fs::File, u64)> {
    // Asked before opening, because opening a pipe waits for a writer.
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    if !metadata.is_file() {
        return Err(io::Error::other(
            "it is a device, a pipe or a socket, not a regular file",
        ));
    }
    if runs_in_a_loop(path) {
        return Err(io::Error::other(
            "its path runs through a loop of symbolic links",
        ));
    }
    Ok((fs::File::open(path)?, metadata.len()))
}

/// Through such a loop a file has endless paths, so a cycle of modules would never meet the same one twice.
fn runs_in_a_loop(path: &Path) -> bool {
    path.ancestors().skip(1).any(|folder| {
        let mut namesakes = folder
            .ancestors()
            .skip(1)
            .filter(|above| above.file_name() == folder.file_name());
        namesakes.any(|above| same_file::is_same_file(above, folder).unwrap_or(false))
    })
}

/// The source files under `folder` that no `.gitignore` or `.ignore` excludes. Links to folders are not followed.
/// They come in no particular order.
pub fn find_sources(
    folder: &Path,
    threads: usize,
) -> impl Iterator<Item = Result<PathBuf, ignore::Error>> + use<> {
    let reads_rules = folder.ancestors().all(has_readable_rules);
    // Hidden folders count: projects keep templates in `.azure` and `.github`.
    let walk = WalkBuilder::new(folder)
        .hidden(false)
        .require_git(false)
        .git_ignore(reads_rules)
        .ignore(reads_rules)
        .parents(reads_rules)
        .filter_entry(|entry| {
            let is_folder = entry.file_type().is_some_and(|it| it.is_dir());
            let is_foreign = entry.file_name() == ".git" || entry.file_name() == "node_modules";
            entry.depth() == 0 || !is_folder || !is_foreign && has_readable_rules(entry.path())
        })
        .threads(threads)
        .build_parallel();
    let is_file = |entry: &ignore::DirEntry| {
        entry.file_type().is_some_and(|it| it.is_file()) || entry.path().is_file()
    };
    let (found, all) = crossbeam_channel::unbounded();
    walk.run(|| {
        Box::new(|entry| {
            if entry
                .as_ref()
                .map_or(true, |entry| is_source(entry.path()) && is_file(entry))
            {
                _ = found.send(entry.map(ignore::DirEntry::into_path));
            }
            WalkState::Continue
        })
    });
    all.into_iter()
}

/// The walk would read a device or a pipe under one of these names without end.
fn has_readable_rules(folder: &Path) -> bool {
    let is_special =
        |name| fs::metadata(folder.join(name)).is_ok_and(|it| !it.is_file() && !it.is_dir());
    ![".gitignore", ".ignore"].into_iter().any(is_special)
}
