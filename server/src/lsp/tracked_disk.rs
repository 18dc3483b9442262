//! The disk, with a record of what was read, so that changes can be found without the editor's help.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use tricep_analysis::db::{FolderEntry, System};

use crate::disk::Disk;
use crate::threads::locked;

/// The coarsest clock of a file system. Within one of its ticks, a file can change and keep its stamp.
const CLOCK_TICK: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct TrackedDisk {
    /// Files and listed folders, as they were just before they were last read.
    stamps: Mutex<BTreeMap<PathBuf, Stamp>>,
    /// Those that had just been written then.
    new: Mutex<BTreeSet<PathBuf>>,
    /// Those whose stamp a later read has replaced. Whoever read them earlier has yet to learn of the change.
    overtaken: Mutex<BTreeSet<PathBuf>>,
}

/// `None` for a path with nothing there. Otherwise when it was last changed, and its length.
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
    pub(crate) fn changed(&self) -> Vec<PathBuf> {
        let known = locked(&self.stamps).clone();
        let is_changed = |(path, old): &(PathBuf, Stamp)| stamp(path) != *old;
        let mut changed = std::mem::take(&mut *locked(&self.overtaken));
        changed.extend(known.into_iter().filter(is_changed).map(|(path, _)| path));
        changed.iter().for_each(|path| _ = self.restamp(path));
        changed.into_iter().collect()
    }

    /// Takes note that all who have read `path` are about to learn of a change, so that `changed` need not tell it.
    pub(super) fn acknowledge(&self, path: &Path) {
        if locked(&self.stamps).contains_key(path) {
            self.restamp(path);
            locked(&self.overtaken).remove(path);
        }
    }

    /// The paths that may have changed since they were read, although their stamps have not.
    pub(crate) fn read_while_new(&self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut locked(&self.new))
    }

    pub(crate) fn path_count(&self) -> usize {
        locked(&self.stamps).len()
    }

    fn record(&self, path: &Path) {
        if self.restamp(path) {
            locked(&self.overtaken).insert(path.to_owned());
        }
    }

    /// Returns whether it had another stamp.
    fn restamp(&self, path: &Path) -> bool {
        let stamp = stamp(path);
        let changed = stamp.and_then(|(time, _)| time);
        if changed.is_some_and(|time| time.elapsed().unwrap_or_default() < CLOCK_TICK) {
            locked(&self.new).insert(path.to_owned());
        }
        let old = locked(&self.stamps).insert(path.to_owned(), stamp);
        old.is_some_and(|old| old != stamp)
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

    fn program_folder(&self) -> Option<PathBuf> {
        Disk.program_folder()
    }

    fn variable(&self, name: &str) -> Option<String> {
        Disk.variable(name)
    }
}

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path)
        .ok()
        .map(|metadata| (change_time(&metadata), metadata.len()))
}

/// Unlike the time of modification, it cannot be kept by `cp -p` or set by an archive.
#[cfg(unix)]
fn change_time(metadata: &fs::Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let seconds = metadata.ctime().try_into().ok()?;
    let nanoseconds = metadata.ctime_nsec().try_into().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))
}

#[cfg(not(unix))]
fn change_time(metadata: &fs::Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}
