//! Modules and extensions in registries, and template specs: their references, and their places in the cache.

mod cache;
mod index;
mod reference;
mod versions;

use std::fmt;

pub(crate) use self::cache::is_restored;
pub use self::cache::{
    Dependency, METADATA_NAME, cached_repositories, cached_tags, dependencies, local_files,
    uncached,
};
pub use self::index::{
    PublicModule, PublicVersion, mentions_public_registry, parse_public_index, public_index_path,
    public_modules,
};
pub use self::versions::{known_newer_tag, newer_tag};

/// The registry behind `br/public:`.
pub const PUBLIC_REGISTRY: &str = "mcr.microsoft.com";

/// A valid reference, with its alias expanded. No part of it can leave a folder or change a URL's meaning.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Artifact {
    Registry(RegistryReference),
    TemplateSpec(TemplateSpecReference),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RegistryReference {
    /// A lower-case host, perhaps with a port.
    pub registry: String,
    pub repository: String,
    pub version: Version,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Version {
    Tag(String),
    /// With its `sha256:`.
    Digest(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TemplateSpecReference {
    pub subscription: String,
    pub resource_group: String,
    pub name: String,
    pub version: String,
}

impl TemplateSpecReference {
    pub fn resource_id(&self) -> String {
        let Self {
            subscription,
            resource_group,
            name,
            version,
        } = self;
        let group = format!("/subscriptions/{subscription}/resourceGroups/{resource_group}");
        format!("{group}/providers/Microsoft.Resources/templateSpecs/{name}/versions/{version}")
    }
}

impl fmt::Display for Artifact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Artifact::Registry(RegistryReference {
                registry,
                repository,
                version,
            }) => match version {
                Version::Tag(tag) => write!(formatter, "br:{registry}/{repository}:{tag}"),
                Version::Digest(digest) => write!(formatter, "br:{registry}/{repository}@{digest}"),
            },
            Artifact::TemplateSpec(TemplateSpecReference {
                subscription,
                resource_group,
                name,
                version,
            }) => {
                write!(
                    formatter,
                    "ts:{subscription}/{resource_group}/{name}:{version}"
                )
            }
        }
    }
}
