//! The language server and the command line, with the disk, git and the network. Holds no Bicep logic.

mod build_output;
pub mod cli;
pub mod disk;
mod git;
mod logging;
pub mod lsp;
mod memory;
pub mod registry;
mod revision;
pub mod threads;
pub mod types_update;
pub mod write;
