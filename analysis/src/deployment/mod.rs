//! The model of how a file deploys: where each resource lives, what it waits for, and which values
//! exist only once the deployment runs.
//!
//! Bicep lets an author write `account.id` and `account.properties.primaryEndpoints` alike, but
//! Azure Resource Manager treats them very differently. It first works out every resource's id,
//! condition, loop and dependencies, and only then deploys anything. The id is known in the first
//! phase. The endpoints are a *runtime value*, known only in the second. Types say nothing of this,
//! so this module answers such questions, on top of `infer`.
//!
//! The types to know first:
//!
//! - [`Reference`]: a resource or module of the file, with the index that picks an item of its
//!   loop. Parents, scopes and dependencies are all made of these.
//! - [`Scope`]: the tenant, group, subscription or other resource that a resource lives in.
//! - [`RuntimeRead`]: an expression that needs a runtime value, and why it does.
//! - [`Naming`]: whether the template is *classic*, and names resources by id, or *symbolic*
//!   (`languageVersion` 2.0), and names them by their symbols. Many answers depend on it.
//!
//! Take `var url = account.properties.primaryEndpoints.blob`, which a resource `site` uses.
//! [`runtime_reads`] finds the read of `account.properties`. A template's variables cannot hold
//! that, so [`is_inlined`] holds for `url`, and each use repeats the expression. [`dependencies`]
//! looks through `url`, and makes `site` wait for `account`. If `site` has `url` in its name,
//! `checks` reports that the value comes too late. Otherwise `arm` asks [`Read::form`] whether to
//! take it from the response to the account's PUT, or from a separate GET.
//!
//! What must stay true:
//!
//! - Nothing is reported from here. The checks, the lints, the editor and the template ask the same
//!   queries, so that they cannot disagree about a file.
//! - The queries also run on half-typed code. One that follows references asks
//!   `resolve::cycle_error` first, and gives up on a declaration that is in a cycle.
//! - A proof is one-sided. [`is_guarded`], [`same_value`] and [`same_scope`] return `true` only
//!   when that holds in every deployment, and `false` means "not known".
//!
//! Most answers are memoised for one declaration. One graph of the whole deployment would be
//! simpler to read, but each edit would have to build it again.

mod changes;
mod depends_on;
mod fingerprint;
mod guards;
mod id_types;
mod identity;
mod indirect;
mod live_state;
mod logic;
mod missing_properties;
mod module_name;
mod overrides;
mod reads;
mod reference;
mod runtime;
mod scopes;
mod symbolic;
mod targets;
mod terms;
#[cfg(test)]
mod tests;
mod write_policy;

pub use self::changes::{Change, ChangeKind, changes, may_pass_to_skipped_write, needs_baseline};
pub use self::depends_on::{Naming, dependencies};
pub use self::fingerprint::same_value;
pub use self::guards::is_guarded;
pub use self::identity::{Identity, identity, same_scope};
pub use self::indirect::can_become_map;
pub(crate) use self::indirect::{
    IndirectRead, deployed_source, has_identity_form, holds_identities, indirect_read, is_direct,
    is_missing_from_value, is_structural_use, maps_identities, merged_sources, names_scope,
    uses_whole_resource,
};
pub use self::live_state::Watched;
pub(crate) use self::live_state::watched_state;
pub use self::missing_properties::{Missing, MissingCause, Partial};
pub use self::module_name::generated_name_prefix;
pub use self::overrides::{ConstraintPath, PathStep, rejecting_constraints};
pub use self::reads::{Availability, Read, ReadForm, ReadSource, has_get};
pub(crate) use self::reference::denoted;
pub use self::reference::{Reference, ancestors, parent};
pub use self::runtime::{RuntimeCause, RuntimeRead, is_inlined, is_inside_nameof, runtime_reads};
pub(crate) use self::runtime::{has_runtime_guard, is_omitted_from_template};
pub use self::scopes::{Scope, scope};
pub(crate) use self::scopes::{ScopeError, called_scope, declared_scope};
pub use self::symbolic::{
    CHANGES_LANGUAGE_VERSION, depends_on_language_version, must_stay_classic, naming, needs_symbols,
};
pub(crate) use self::symbolic::{ENGINE_FEATURES, is_symbolic_by_dialect};
pub use self::targets::{ReadByName, possible_targets, target};
pub(crate) use self::targets::{read_by_name, reference_call};
pub(crate) use self::write_policy::{
    HOLDS_A_SECRET, ReadById, UNKNOWN_TYPE, read_by_id, read_from_put_response, unreadable,
    uses_apply_deployment,
};
pub use self::write_policy::{
    ModifiedOptions, ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, Obstacle, WritePolicy, modified_options,
    watched, write_policy,
};
