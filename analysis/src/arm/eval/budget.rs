//! The bound on the time, memory and stack that evaluation takes.

use std::cell::Cell;

use super::{Error, Evaluated};
use crate::limits;

/// How much work passes between two checks for cancellation.
const CHECK_INTERVAL: usize = 64 << 10;

/// Work is counted in bytes that are built or copied. All the evaluators of one job share a budget.
pub struct Budget<'a> {
    limit: Cell<usize>,
    spent: Cell<usize>,
    depth: Cell<usize>,
    /// Unwinds if the result is no longer wanted.
    check_cancelled: &'a dyn Fn(),
}

impl<'a> Budget<'a> {
    pub fn new(limit: usize, check_cancelled: &'a dyn Fn()) -> Budget<'a> {
        Budget {
            limit: Cell::new(limit),
            spent: Cell::new(0),
            depth: Cell::new(0),
            check_cancelled,
        }
    }

    pub fn spend(&self, work: usize) -> Evaluated<()> {
        let before = self.spent.get();
        let after = before.saturating_add(work);
        self.spent.set(after);
        if before / CHECK_INTERVAL != after / CHECK_INTERVAL {
            (self.check_cancelled)();
        }
        if after > self.limit.get() {
            return Err(Error::exhausted());
        }
        Ok(())
    }

    /// Allows this much more work from now on, whatever was left.
    pub fn renew(&self, work: usize) {
        self.limit.set(self.spent.get().saturating_add(work));
    }

    pub fn spent(&self) -> usize {
        self.spent.get()
    }

    /// Pays for one step of a recursion, and runs it unless the recursion is too deep.
    pub fn descend<T>(&self, step: impl FnOnce() -> Evaluated<T>) -> Evaluated<T> {
        self.spend(limits::EVALUATION_STEP)?;
        let depth = self.depth.get();
        if depth >= limits::EXPRESSION_DEPTH {
            return Err(Error::unsupported("The calls nest too deeply."));
        }
        self.depth.set(depth + 1);
        let result = step();
        self.depth.set(depth);
        result
    }
}
