//! The language server and the command line, with the disk, git and the network. Holds no Bicep logic.

mod build_output;
pub mod cli;
pub mod disk;
mod git;
mod logging;
pub mod lsp;
mod memory;
mod registry;
mod revision;
mod threads;
mod types_update;
mod write;
