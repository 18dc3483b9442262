//! Support for the integration tests and benchmarks.

mod connection;
mod editor;
pub mod invariants;
pub mod plan_invariants;
mod project;
pub mod simulator;

pub use self::connection::{Connection, read_message};
pub use self::editor::{Editor, error_codes, poll, pulling, usual_capabilities};
pub use self::project::{Output, Project};
