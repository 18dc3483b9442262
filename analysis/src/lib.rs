//! Tree to meaning. Knows nothing of LSP or tokio, and reaches the disk only through `db::System`.

pub mod arm;
pub mod azure;
mod budget;
pub mod builtins;
pub mod catalog;
pub mod checks;
pub mod config;
pub mod db;
pub mod deployment;
pub mod edit;
pub mod effects;
pub mod files;
pub mod finding;
pub mod hir;
pub mod infer;
pub mod interface;
pub mod limits;
pub mod portability;
pub mod resolve;
pub mod secrets;
pub mod spelling;
pub mod suggestions;
pub mod template;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod types;
