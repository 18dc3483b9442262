//! What `check` and `build` report: the linter, the final list of a file's diagnostics, and the
//! outputs that those diagnostics allow. Also what `plan`, `test` and `console` compute.

pub mod build;
pub mod diagnostics;
pub mod inputs;
pub mod lints;
pub mod offline;
