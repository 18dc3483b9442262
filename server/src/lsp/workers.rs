//! Threads that stay ready for work. The pool grows when all are busy, so a slow job never holds up a quick one.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use crossbeam_channel::{Receiver, Sender, unbounded};

use crate::threads;

/// One for an edit's diagnostics, and one for the request that follows it.
const AT_START: usize = 2;
/// Their stacks count against a limit on address space.
const AT_MOST: usize = 16;

type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Workers {
    queue: (Sender<Job>, Receiver<Job>),
    count: usize,
    /// Workers less unfinished jobs.
    spare: Arc<AtomicIsize>,
}

impl Workers {
    pub(super) fn new() -> Workers {
        let mut workers = Workers {
            queue: unbounded(),
            count: 0,
            spare: Arc::default(),
        };
        (0..AT_START).for_each(|_| workers.grow());
        workers
    }

    pub(super) fn run(&mut self, job: impl FnOnce() + Send + 'static) {
        _ = self.queue.0.send(Box::new(job));
        if self.spare.fetch_sub(1, Ordering::Relaxed) <= 0 && self.count < AT_MOST {
            self.grow();
        }
    }

    fn grow(&mut self) {
        let (jobs, spare) = (self.queue.1.clone(), self.spare.clone());
        self.count += 1;
        spare.fetch_add(1, Ordering::Relaxed);
        threads::spawn("worker", move || {
            for job in jobs {
                // Cancellation ends a job by unwinding, and the panic hook has reported anything worse.
                _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(job));
                spare.fetch_add(1, Ordering::Relaxed);
            }
        });
    }
}
