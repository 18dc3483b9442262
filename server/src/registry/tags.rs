//! Asking a registry which versions of a module it has.

use anyhow::Result;
use tricep_analysis::config::SignIn;
use tricep_analysis::resolve::artifact::RegistryReference;

use super::oci::Registry;
use super::{Policy, http};

/// In no particular order. As with a restore, the host comes from a file, and so must be a trusted one.
pub(crate) fn list_tags(
    policy: &Policy,
    sign_in: Option<&SignIn>,
    module: &RegistryReference,
) -> Result<Vec<String>> {
    policy.ensure_online()?;
    policy.ensure_trusted(&module.registry)?;
    let registry = Registry::new(policy, sign_in, &module.registry);
    http::block_on(registry.tags(module))?
}
