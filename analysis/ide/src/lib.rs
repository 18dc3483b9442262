//! Editor features: one module each, returning plain data. `symbol` says what stands at a position, for all of them.

pub mod assists;
pub mod calls;
pub mod completion;
pub mod definition;
pub mod describe;
pub mod folding;
pub mod graph;
pub mod hover;
pub mod imports;
pub mod index;
pub mod inlay_hints;
mod json;
pub mod links;
pub mod markdown;
pub mod moves;
pub mod outline;
pub mod references;
pub mod rename;
mod search;
mod secrets;
pub mod selection;
pub mod semantic_tokens;
pub mod signature_help;
pub mod symbol;
#[cfg(test)]
mod testing;
pub mod workspace_symbols;
