//! When a database has grown so large that work on many files should go on in a new one.
//!
//! The size is estimated from the files that were read, since the allocator cannot tell one database from another.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use tricep_analysis::db::{Database, Db};

/// The footprint of about 600 real files. Two databases are alive while one takes over from the other.
const BYTES: usize = 160 << 20;

/// How large one database may grow.
pub(crate) struct Budget {
    limit: AtomicUsize,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget::new(budget_bytes())
    }
}

impl Budget {
    pub(crate) fn new(bytes: usize) -> Budget {
        Budget {
            limit: bytes.into(),
        }
    }

    pub(crate) fn is_spent(&self, db: &Database) -> bool {
        db.files().footprint() > self.limit.load(Ordering::Relaxed)
    }

    /// Runs the work on one file. If that alone needs most of the budget, the budget grows: its neighbours are likely
    /// to use the same modules, and each would check them all again.
    pub(crate) fn spend<T>(&self, db: &Database, work: impl FnOnce() -> T) -> T {
        let before = db.files().footprint();
        let result = work();
        let needed = db.files().footprint() - before;
        self.limit.fetch_max(needed + needed / 2, Ordering::Relaxed);
        result
    }
}

/// Tests lower it, so that a small project counts as a large one.
pub(crate) fn budget_bytes() -> usize {
    static CHOSEN: LazyLock<Option<usize>> =
        LazyLock::new(|| std::env::var("TRICEP_TEST_BUDGET").ok()?.parse().ok());
    CHOSEN.unwrap_or(BYTES)
}
