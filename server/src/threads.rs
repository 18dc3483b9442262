//! Threads that can run analysis, and the guard that keeps a panic to one piece of work.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, JoinHandle};

use salsa::Cancelled;

/// Queries nest as deeply as the code that they read.
pub(crate) const STACK_BYTES: usize = 16 << 20;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Interruption {
    /// A write to the database is waiting, or the client lost interest.
    Cancelled,
    /// With the panic's message.
    Panicked(String),
}

pub(crate) fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    let builder = thread::Builder::new()
        .name(name.to_owned())
        .stack_size(STACK_BYTES);
    builder
        .spawn(work)
        .expect("the system has room for a thread")
}

/// Runs `work`, and runs it again if it was only waiting for a query that another thread gave up.
pub(crate) fn guard<T>(mut work: impl FnMut() -> T) -> Result<T, Interruption> {
    for _ in 0..8 {
        let payload = match catch_unwind(AssertUnwindSafe(&mut work)) {
            Ok(value) => return Ok(value),
            Err(payload) => payload,
        };
        match payload.downcast_ref::<Cancelled>() {
            Some(Cancelled::PropagatedPanic) => {}
            Some(_) => return Err(Interruption::Cancelled),
            None => {
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
                return Err(Interruption::Panicked(
                    text.unwrap_or("no message").to_owned(),
                ));
            }
        }
    }
    Err(Interruption::Panicked("another thread panicked".to_owned()))
}

/// Locks data that stays consistent even if a holder panicked.
pub(crate) fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
