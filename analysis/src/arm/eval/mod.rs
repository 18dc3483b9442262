//! Computes a template's expressions as Resource Manager would, with values that may be partly unknown.
//!
//! Plans, parameter files and the tests' simulator all use this one evaluator. There are three types to know:
//!
//! - A [`Value`] is JSON in which any part may be an [`Unknown`]: an expression that only Azure can compute, with the
//!   [`Facts`] that hold for it anyway. Two unknowns that come from equal expressions are the same value.
//! - An [`Evaluator`] holds one template's parameters, variables and functions, and walks its expressions.
//! - A [`Host`] answers every function that depends on something else, such as `resourceGroup` or `reference`.
//!
//! A call whose arguments are all known goes to its entry in `builtins`, which knows nothing of unknowns. Where a
//! function only moves its arguments around, as `concat` and `format` do, it gets stand-ins for the unknown parts, which
//! are put back in its result. So each function is written once. Any other call with an unknown argument is unknown.
//!
//! Three things must stay true:
//!
//! - What is called known is what a deployment that succeeds would compute, and an error is one that it would meet.
//!   An error in a branch that may not be taken is therefore dropped.
//! - A secret is an unknown. Nothing that prints a value can reach its content, so no message or output can show it.
//! - All work is paid from a [`Budget`], which also notices cancellation.

mod budget;
mod control;
mod error;
mod evaluator;
mod facts;
mod fingerprint;
mod functions;
mod handles;
mod ids;
mod lambdas;
mod schema;
mod show;
mod slots;
#[cfg(test)]
mod tests;
mod text;
mod unknown;
mod validate;
mod value;

pub use self::budget::Budget;
pub use self::error::{Causes, Error, ErrorKind, Evaluated};
pub use self::evaluator::{Evaluator, Host, Settings};
pub use self::facts::{Alphabet, Facts, Kind};
pub use self::functions::are_equal;
pub use self::ids::{Scope, id_function, resource_id};
pub use self::schema::Schema;
pub use self::unknown::Unknown;
pub use self::value::{Members, Value};
