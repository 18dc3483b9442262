//! What names and paths refer to.

pub mod artifact;
mod expr_ref;
mod graph;
mod imports;
mod links;
mod names;
mod paths;
mod scope;
mod sources;
mod values;

pub use self::expr_ref::ExprRef;
pub use self::graph::{CycleError, cycle_error, dependency_order, is_recursive, reachable};
pub use self::imports::{Export, exported_through, exports, imported};
pub use self::links::{Link, link, linked_files};
pub use self::names::{BUILT_IN_TYPES, Bindings, Symbols, bindings, symbols};
pub use self::paths::check_spelling;
pub use self::paths::{PathFault, Purpose, locate};
pub use self::scope::{TargetScope, target_scope};
pub use self::sources::ValueSource;
pub use self::values::{KnownValues, Part};
