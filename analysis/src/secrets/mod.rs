//! Whether a secret reaches an expression, and from what. Lints, `@onlyIfModified`, refactorings and everything that
//! shows a value ask here, so that they agree.
//!
//! A value can be secret for two reasons, which are found in opposite directions.
//!
//! - It is *computed from* a secret: a `@secure()` value, the result of a `list*` function, or a property that Azure
//!   marks as sensitive. [`secrets_in`] follows these forward, through variables, loops, lambdas and the properties of
//!   resources. Each [`Secret`] says where it came from, and its [`Exposure`] how much of it the value gives away.
//! - It *goes to* a place that takes a secret, such as a secure parameter or the value of a Key Vault secret.
//!   [`goes_to_secure_place`] follows those places backward.
//!
//! The checker knows many values as literal types, so a hover or a message could spell a secret out. [`hides_values`]
//! and [`hides_values_in_messages`] name the declarations in which they must not, and [`reported_findings`] applies that.
//!
//! All of this reads inferred types, so inference cannot ask for it. It stays within one file: what crosses into or out
//! of a module is secret if the module's interface says so.

mod defaults;
mod destinations;
mod flow;
mod names;
mod origins;
mod redaction;
mod secret;
#[cfg(test)]
mod tests;

pub use self::defaults::{default_spells_secret, json_default_spells_secret};
pub use self::destinations::goes_to_secure_place;
pub use self::flow::{is_computed_from_secret, secrets_in};
pub use self::names::{is_credential_name, is_secret_name, is_secret_property};
pub use self::origins::{SecretKind, list_function};
pub use self::redaction::{
    hides_value_at, hides_values, hides_values_in_messages, parts_of_secrets, reported_findings,
    spelled_secrets,
};
pub use self::secret::{Exposure, Secret};
