//! The workspace's list of Bicep files, and the scans of the disk that keep it and the files in use current.
//!
//! An editor that watches files tells us of most changes inside the workspace. The rest are found by a scan, which
//! runs on a worker after the user has done something, and never in an idle server.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Client;
use super::tracked_disk::TrackedDisk;
use crate::disk::find_sources;
use tricep_analysis::files::is_source;

/// A scan counts as current for this long, or for `REST_FACTOR` times as long as it took.
const SHORTEST_REST: Duration = Duration::from_secs(1);
const REST_FACTOR: u32 = 20;

pub(super) struct Workspace {
    pub(super) roots: Arc<Vec<PathBuf>>,
    /// Whether the editor has agreed to report changes under the roots.
    pub(super) is_watched: bool,
    /// Sorted, or `None` before the first scan.
    files: Option<Arc<[PathBuf]>>,
    is_list_outdated: bool,
    is_scanning: bool,
    current_until: Instant,
}

pub(super) struct Scan {
    files: Option<Arc<[PathBuf]>>,
    pub(super) changed: Vec<PathBuf>,
    took: Duration,
}

impl Workspace {
    pub(super) fn new(roots: Vec<PathBuf>) -> Workspace {
        Workspace {
            roots: Arc::new(roots),
            is_watched: false,
            files: None,
            is_list_outdated: true,
            is_scanning: false,
            current_until: Instant::now(),
        }
    }

    /// The list as last found, which is good enough for background work.
    pub(super) fn known_files(&self) -> Option<Arc<[PathBuf]>> {
        self.files.clone()
    }

    /// The list, if it and its files' contents can be trusted for a rename.
    pub(super) fn current_files(&self) -> Option<Arc<[PathBuf]>> {
        let is_current =
            !self.is_list_outdated && (self.is_watched || Instant::now() < self.current_until);
        self.files.clone().filter(|_| is_current)
    }

    pub(super) fn next_scan(&self) -> Instant {
        if self.is_list_outdated {
            Instant::now()
        } else {
            self.current_until
        }
    }

    pub(super) fn change_roots(&mut self, added: Vec<PathBuf>, removed: &[PathBuf]) {
        let roots = Arc::make_mut(&mut self.roots);
        roots.retain(|root| !removed.contains(root));
        roots.extend(added);
        self.is_list_outdated = true;
    }

    /// Makes the next scan list the files, even if the editor watches them.
    pub(super) fn distrust_list(&mut self) {
        self.is_list_outdated = true;
    }

    /// Takes note that something happened at `path`.
    pub(super) fn notice(&mut self, path: &Path) {
        if self.is_list_outdated || !self.roots.iter().any(|root| path.starts_with(root)) {
            return;
        }
        let files = self.files.as_deref().unwrap_or_default();
        let next = files.get(files.partition_point(|file| **file < *path));
        let is_listed = next.is_some_and(|file| file.starts_with(path));
        self.is_list_outdated = if is_source(path) {
            is_listed != path.exists()
        } else {
            is_listed || path.ends_with(".gitignore") || path.ends_with(".ignore") || path.is_dir()
        };
    }

    /// The work of a scan, unless one is under way.
    pub(super) fn begin_scan(
        &mut self,
        disk: Arc<TrackedDisk>,
        client: Client,
    ) -> Option<impl FnOnce() -> Scan + use<>> {
        if std::mem::replace(&mut self.is_scanning, true) {
            return None;
        }
        let (roots, is_watched) = (self.roots.clone(), self.is_watched);
        let is_first = self.files.is_none() && !roots.is_empty();
        let must_list = std::mem::take(&mut self.is_list_outdated) || !is_watched;
        // Until the scan ends, requests that need the list wait.
        let previous = if must_list { self.files.take() } else { None };
        Some(move || {
            let started = Instant::now();
            let _progress = is_first.then(|| client.progress("Finding Bicep files"));
            let files = must_list.then(|| {
                let mut files: Vec<PathBuf> = roots
                    .iter()
                    .flat_map(|root| find_sources(root, 1))
                    .flatten()
                    .collect();
                files.sort();
                files.dedup();
                Arc::<[PathBuf]>::from(files)
            });
            let mut changed = disk.changed();
            if let (Some(previous), Some(files)) = (previous, &files) {
                let absent = |from: &[PathBuf], path: &PathBuf| from.binary_search(path).is_err();
                changed.extend(files.iter().filter(|path| absent(&previous, path)).cloned());
                changed.extend(previous.iter().filter(|path| absent(files, path)).cloned());
            }
            Scan {
                files,
                changed,
                took: started.elapsed(),
            }
        })
    }

    /// Returns whether the scan made a new list.
    pub(super) fn end_scan(&mut self, scan: &Scan) -> bool {
        self.is_scanning = false;
        self.current_until = Instant::now() + SHORTEST_REST.max(scan.took * REST_FACTOR);
        self.files = scan.files.clone().or(self.files.take());
        scan.files.is_some()
    }
}
