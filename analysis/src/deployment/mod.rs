//! How a file deploys: parents, scopes, dependencies, and which values exist only once the deployment runs.
//! The checks, the linter and the template all read this one model.

mod changes;
mod depends_on;
mod fingerprint;
mod guards;
mod identity;
mod indirect;
mod live_state;
mod logic;
mod module_name;
mod overrides;
mod passed;
mod read_faults;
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

pub use self::changes::{Change, ChangeKind, changes, needs_baseline};
pub use self::depends_on::{Naming, dependencies};
pub use self::fingerprint::same_value;
pub use self::guards::is_guarded;
pub use self::identity::{Identity, identity, same_scope};
pub use self::indirect::{
    IndirectRead, can_be_mapped, has_identity_form, holds_identities, indirect_read,
    indirect_reads, maps_identities,
};
pub use self::live_state::Watched;
pub use self::module_name::generated_name_prefix;
pub use self::overrides::{ConstraintPath, PathStep, rejecting_constraints};
pub use self::passed::passed_without_name;
pub use self::read_faults::{Absence, Missing, Partial};
pub use self::reads::{Read, ReadForm, ReadSource};
pub use self::reference::{Reference, ancestors, denoted, parent};
pub use self::runtime::{
    RuntimeCause, RuntimeRead, has_late_guard, is_inlined, is_inside_nameof,
    is_omitted_from_template, runtime_reads,
};
pub use self::scopes::{Scope, ScopeFault, called_scope, scope, written_scope};
pub use self::symbolic::{ENGINE_FEATURES, is_symbolic_by_dialect, naming, needs_symbols};
pub use self::targets::{ReadByName, possible_targets, read_by_name, reference_call, target};
pub use self::write_policy::{
    ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, Obstacle, WritePolicy, uses_apply_deployment, watched,
    write_policy,
};
