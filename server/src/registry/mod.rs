//! Everything that uses the network. Nothing here runs, or is set up, until something must be downloaded.

mod azure;
mod cache;
mod credentials;
pub(crate) mod http;
mod oci;
mod policy;
pub(crate) mod public_index;
mod restore;
mod session;
pub(crate) mod source;
mod tags;
mod template_spec;

pub(crate) use self::oci::{Module, publish};
pub(crate) use self::policy::Policy;
pub(crate) use self::restore::{Job, Outcome, restore};
pub(crate) use self::restore::{record_failures, record_outcomes};
pub(crate) use self::tags::list_tags;
