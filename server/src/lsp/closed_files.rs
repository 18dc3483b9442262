//! The diagnostics of the files that are not open, in memory that does not grow with the workspace.
//!
//! A small workspace is checked in the server's database, which remembers all that it computes. A
//! large one is checked in scratch databases, one after the other, each dropped when it is over its
//! budget. Only the reports are kept, with the `Reads` of the database that made them. A change to
//! any of those paths outdates all of its reports, which is coarse, but cannot miss a dependency.
//!
//! A scratch database lives on a thread of its own, so no edit waits for it to stop or to be freed.

use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use salsa::{CancellationToken, Database as _};
use tricep_analysis::db::{FolderEntry, System};
use tricep_analysis::files::{Content, File};

use super::Snapshot;
use super::publish::Report;
use super::tracked_disk::TrackedDisk;
use crate::memory::{Budget, budget_bytes};
use crate::threads::{self, locked};

/// A workspace that fits in this many budgets is small.
const SMALL: usize = 2;
/// How long an edit may wait for the worker that waits for a scratch database.
const POLL: Duration = Duration::from_micros(250);

/// One pass over the closed files.
pub(super) struct ClosedFiles<'a> {
    snapshot: &'a Snapshot,
    is_small: bool,
    scratch: Option<Scratch>,
}

/// What is left of the scratch databases.
#[derive(Default)]
pub(super) struct KeptReports {
    /// By the file in the server's database.
    reports: Mutex<FxHashMap<File, Kept>>,
    /// Those that are not outdated.
    reads: Mutex<Vec<Arc<Reads>>>,
}

#[derive(Clone)]
struct Kept {
    fingerprint: u64,
    /// As JSON, which is a fraction of the size.
    items: Arc<[u8]>,
    reads: Arc<Reads>,
}

/// The files and folders that one scratch database has asked for, whether or not they exist.
#[derive(Default)]
struct Reads {
    /// The hashes of their paths. A collision only costs a needless check.
    paths: Mutex<FxHashSet<u64>>,
    is_outdated: AtomicBool,
}

/// The handle of a scratch database's thread, which ends when this is dropped.
struct Scratch {
    paths: Sender<PathBuf>,
    /// Each with whether the budget is spent.
    reports: Receiver<(Report, bool)>,
    cancellation: CancellationToken,
    reads: Arc<Reads>,
}

/// The disk with the open documents laid over it.
struct Overlay {
    disk: Arc<TrackedDisk>,
    buffers: FxHashMap<PathBuf, Arc<str>>,
    reads: Arc<Reads>,
}

impl<'a> ClosedFiles<'a> {
    /// `files` are all those of the workspace.
    pub(super) fn new(snapshot: &'a Snapshot, files: &[File]) -> ClosedFiles<'a> {
        let db = &snapshot.db;
        let footprints = files.iter().map(|it| it.content(db).footprint(it.path(db)));
        ClosedFiles {
            snapshot,
            is_small: footprints.sum::<usize>() <= SMALL * budget_bytes(),
            scratch: None,
        }
    }

    /// The file's report, unless it has the fingerprint that the editor knows.
    pub(super) fn report(&mut self, file: File, known: Option<u64>) -> Option<Report> {
        let is_news = |fingerprint: u64| known != Some(fingerprint);
        let snapshot = self.snapshot;
        snapshot.stop_if_cancelled();
        let report = if self.is_small {
            Report::with_new_plan(snapshot, file)
        } else if let Some(kept) = snapshot.session.kept_reports.current(file) {
            return is_news(kept.fingerprint).then(|| Report {
                items: serde_json::from_slice(&kept.items).expect("they were written as JSON"),
                fingerprint: kept.fingerprint,
            });
        } else {
            self.check_in_scratch(file)
        };
        is_news(report.fingerprint).then_some(report)
    }

    fn check_in_scratch(&mut self, file: File) -> Report {
        let snapshot = self.snapshot;
        let scratch = self.scratch.get_or_insert_with(|| Scratch::start(snapshot));
        let (report, is_spent) = scratch.check(snapshot, file);
        let items = serde_json::to_vec(&report.items).expect("diagnostics have a form in JSON");
        let kept = Kept {
            fingerprint: report.fingerprint,
            items: items.into(),
            reads: scratch.reads.clone(),
        };
        locked(&snapshot.session.kept_reports.reports).insert(file, kept);
        if is_spent {
            self.scratch = None;
        }
        report
    }
}

impl KeptReports {
    /// For when what is at `path` changes, on the disk or in the editor.
    pub(super) fn outdate(&self, path: &Path) {
        let hash = FxBuildHasher.hash_one(path);
        self.outdate_where(|reads| locked(&reads.paths).contains(&hash));
    }

    /// For a change that no path stands for.
    pub(super) fn outdate_all(&self) {
        self.outdate_where(|_| true);
    }

    pub(super) fn forget(&self, file: File) {
        locked(&self.reports).remove(&file);
    }

    fn outdate_where(&self, is_affected: impl Fn(&Reads) -> bool) {
        let mut all = locked(&self.reads);
        all.retain(|reads| Arc::strong_count(reads) > 1);
        for reads in all.extract_if(.., |reads| is_affected(reads)) {
            reads.is_outdated.store(true, Ordering::Relaxed);
        }
    }

    fn current(&self, file: File) -> Option<Kept> {
        let kept = locked(&self.reports).get(&file).cloned();
        kept.filter(|it| !it.reads.is_outdated.load(Ordering::Relaxed))
    }
}

impl Scratch {
    fn start(snapshot: &Snapshot) -> Scratch {
        let reads = Arc::<Reads>::default();
        locked(&snapshot.session.kept_reports.reads).push(reads.clone());
        let mut buffers = FxHashMap::default();
        for (path, document) in snapshot.documents.iter() {
            if let Content::Text(text) = document.file.content(&snapshot.db) {
                buffers.insert(path.clone(), text.clone());
            }
        }
        let overlay = Overlay {
            disk: snapshot.disk.clone(),
            buffers,
            reads: reads.clone(),
        };
        let mut own = snapshot.clone();
        own.db = snapshot.db.with_system(Arc::new(overlay));
        let cancellation = own.db.cancellation_token();
        let ((paths, asked), (answers, reports)) = (unbounded::<PathBuf>(), unbounded());
        threads::spawn("closed files", move || {
            // Half, since the index is in memory too, and a change to one file costs all of this work again.
            let budget = Budget::new(budget_bytes() / 2);
            for path in asked {
                let check = || Report::from_scratch(&own, File::at(&own.db, &path));
                let report = budget.spend(&own.db, check);
                _ = answers.send((report, budget.is_spent(&own.db)));
            }
        });
        Scratch {
            paths,
            reports,
            cancellation,
            reads,
        }
    }

    fn check(&self, snapshot: &Snapshot, file: File) -> (Report, bool) {
        _ = self.paths.send(file.path(&snapshot.db).to_owned());
        loop {
            match self.reports.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => snapshot.stop_if_cancelled(),
                answer => return answer.expect("the thread lives as long as its handle"),
            }
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.cancellation.cancel();
    }
}

impl Overlay {
    fn record(&self, path: &Path) {
        locked(&self.reads.paths).insert(FxBuildHasher.hash_one(path));
    }
}

impl System for Overlay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.record(path);
        match self.buffers.get(path) {
            Some(text) => Ok(text.as_bytes().to_vec()),
            None => self.disk.read(path),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        self.record(folder);
        self.disk.list(folder)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.disk.real_path(path)
    }

    fn home(&self) -> Option<PathBuf> {
        self.disk.home()
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.disk.variable(name)
    }
}
