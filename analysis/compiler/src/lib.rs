//! What `check` and `build` report: the linter, the final list of a file's diagnostics, and the
//! outputs that those diagnostics allow.

pub mod build;
pub mod diagnostics;
pub mod lints;
