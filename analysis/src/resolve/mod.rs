//! What names and paths refer to.
//!
//! `hir` gives each declaration a body in which a name is only text. This module links those names
//! to declarations and paths to files, finds the cycles among both, and follows a value back to the
//! expression that gives it. It knows no types: inference is built on it.
//!
//! The types to know first:
//!
//! - [`Symbols`]: the names that a file declares. [`Bindings`]: the declaration that each name in
//!   one body refers to. The variables of loops and lambdas are resolved already, by `hir`.
//! - [`Link`]: the file that a module, an import or a `using` leads to, or why there is none.
//! - [`ExprRef`]: an expression together with its declaration, so that it can be handed around.
//!
//! Take `sizes.large`, after `import { sizes } from 'shared.bicep'`. [`bindings`] looks `sizes` up
//! in [`symbols`], and finds the imported name. [`link`] turns the statement's path into a file, by
//! way of [`locate`]. [`imported`] then picks the variable from that file's [`exports`], and
//! inference takes its type from there.
//!
//! What must stay true:
//!
//! - Following a [`Link::File`] never leads back to the same file, and a walk along references ends
//!   if it stops at each declaration that has a [`cycle_error`]. Later layers rely on both to
//!   recurse without a set of visited nodes. Only a recursive type is a legal cycle, which
//!   [`is_recursive`] tells.
//! - An unknown name is no error here. It is absent from the bindings, as a built-in name is, and
//!   inference tells the two apart.
//! - Nothing is downloaded. A registry reference leads to a place in the module cache, which the
//!   server fills.
//!
//! Cycles are found up front, by an iterative pass, and not by letting a query run into itself.
//! That pass also gives [`dependency_order`], in which a long chain of variables can be inferred
//! without a deep stack.

pub mod artifact;
mod expr_ref;
mod graph;
mod imports;
mod links;
mod names;
mod paths;
mod scope;
mod sources;
mod transfers;
mod values;

pub use self::expr_ref::ExprRef;
pub(crate) use self::graph::is_recursive;
pub use self::graph::{CycleError, cycle_error, dependency_order, reachable};
pub use self::imports::{Export, exported_through, exports, imported};
pub use self::links::{Link, link, linked_files};
pub use self::names::{BUILT_IN_TYPES, Bindings, Symbols, bindings, symbols};
pub use self::paths::check_spelling;
pub use self::paths::{PathError, Purpose, locate};
pub use self::scope::{TargetScope, target_scope};
pub use self::sources::ValueSource;
pub(crate) use self::transfers::{LambdaSource, Transfer, call_transfers, lambda_input};
pub use self::values::{KnownValues, Part};
