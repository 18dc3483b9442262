//! The editor's features, as functions from the database and a position to plain data.
//!
//! Each feature is one module. None knows the Language Server Protocol: positions are byte offsets,
//! and the server converts them and the results. So a feature is tested with a fixture and no
//! process, and nothing in the compiler depends on this crate.
//!
//! Start with [`symbol`]. A [`symbol::Mention`] is a name as it is written at one place, and its
//! `symbol` method says what that stands for. For a hover over `sku` in `plan.sku`,
//! [`symbol::mention_at`] finds the mention, the types that inference recorded tell which property
//! it is, and [`hover`] describes that in Markdown. Go to definition, references and rename start
//! from the same mention, so they agree on what a name means.
//!
//! What must stay true:
//!
//! - A feature asks `tricep-analysis` what code means, and has no rules of Bicep of its own.
//! - The code is usually half typed. A feature gives what it can, or nothing, and does not panic.
//! - Nothing is changed here. Renames and [`assists`] return edits, which the editor applies.
//! - A newer edit cancels a request by unwinding, so a feature keeps no state outside the database.
//! - Searches of the workspace read a small summary of each file first, and analyse only the files
//!   that can matter.

pub mod assists;
pub mod calls;
pub mod completion;
pub mod definition;
pub mod describe;
pub mod environment;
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
pub mod readme;
pub mod references;
mod regressions;
pub mod rename;
pub mod schema;
mod search;
mod secrets;
pub mod selection;
pub mod semantic_tokens;
pub mod signature_help;
pub mod symbol;
#[cfg(test)]
mod testing;
pub mod upgrade;
pub mod workspace_symbols;
