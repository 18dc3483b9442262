//! Which tags of a module are newer than another.

use super::{PUBLIC_REGISTRY, RegistryReference, Version, cached_tags, public_modules};
use crate::db::Db;
use crate::files::File;

/// The newest tag that is known without the network, if it is newer than that of `reference`: from the index for a
/// public module, and from the cache for any other.
pub fn known_newer_tag(db: &dyn Db, from: File, reference: &RegistryReference) -> Option<String> {
    let Version::Tag(tag) = &reference.version else {
        return None;
    };
    if reference.registry != PUBLIC_REGISTRY {
        return newer_tag(
            tag,
            cached_tags(db, from, &reference.registry, &reference.repository),
        );
    }
    let (path, modules) = (
        reference.repository.strip_prefix("bicep/")?,
        public_modules(db),
    );
    let module = &modules[modules.binary_search_by_key(&path, |it| &it.path).ok()?];
    newer_tag(tag, module.versions.iter().map(|it| it.tag.clone()))
}

/// The greatest of `tags` that is greater than `current` and of its form.
///
/// So `1.2.0` never gives way to `latest` or `2.0.0-beta`, and a moving `v1` only to such as `v2`.
pub fn newer_tag(current: &str, tags: impl IntoIterator<Item = String>) -> Option<String> {
    let (has_prefix, numbers) = parse(current)?;
    let ranked = tags.into_iter().filter_map(|tag| {
        let (other_prefix, others) = parse(&tag)?;
        let is_alike = other_prefix == has_prefix && others.len() == numbers.len();
        (is_alike && others > numbers).then_some((others, tag))
    });
    ranked.max().map(|(_, tag)| tag)
}

/// Whether it starts with `v`, and its numbers.
fn parse(tag: &str) -> Option<(bool, Vec<u64>)> {
    let digits = tag.strip_prefix('v').unwrap_or(tag);
    let is_number = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
    let numbers = digits
        .split('.')
        .map(|part| Some(part).filter(is_number)?.parse().ok());
    Some((digits != tag, numbers.collect::<Option<_>>()?))
}
