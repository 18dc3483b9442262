//! The disk, with a record of what was read, so that changes can be found without the editor's help.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;
use std::{fs, io};

use tricep_analysis::db::{FolderEntry, System};

use crate::disk::Disk;
use crate::threads::locked;

#[derive(Default)]
pub(super) struct TrackedDisk {
    /// Files and listed folders, as they were just before they were last read.
    stamps: Mutex<BTreeMap<PathBuf, Stamp>>,
}

/// `None` for a path with nothing there.
type Stamp = Option<(Option<SystemTime>, u64)>;

impl TrackedDisk {
    /// The paths read so far that a change to `path` can affect: itself, those below it, and the folders above it.
    pub(super) fn affected_by(&self, path: &Path) -> Vec<PathBuf> {
        let stamps = locked(&self.stamps);
        let below = stamps
            .range::<Path, _>((Bound::Included(path), Bound::Unbounded))
            .map(|(known, _)| &**known);
        let above = path
            .ancestors()
            .skip(1)
            .filter(|folder| stamps.contains_key(*folder));
        below
            .take_while(|known| known.starts_with(path))
            .chain(above)
            .map(Path::to_owned)
            .collect()
    }

    /// The paths that differ from when they were read. Each change is told once.
    pub(super) fn changed(&self) -> Vec<PathBuf> {
        let known = locked(&self.stamps).clone();
        let is_changed = |(path, old): &(PathBuf, Stamp)| stamp(path) != *old;
        known
            .into_iter()
            .filter(is_changed)
            .map(|(path, _)| path)
            .inspect(|path| self.record(path))
            .collect()
    }

    fn record(&self, path: &Path) {
        let stamp = stamp(path);
        locked(&self.stamps).insert(path.to_owned(), stamp);
    }
}

/// `open` keeps its default, which reads the whole file. A server runs for days, and Windows would not let
/// `tricep types update` replace a catalog that it held open.
impl System for TrackedDisk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.record(path);
        Disk.read(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        self.record(folder);
        Disk.list(folder)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Disk.real_path(path)
    }

    fn home(&self) -> Option<PathBuf> {
        Disk.home()
    }

    fn variable(&self, name: &str) -> Option<String> {
        Disk.variable(name)
    }
}

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path)
        .ok()
        .map(|metadata| (metadata.modified().ok(), metadata.len()))
}
