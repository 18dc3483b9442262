//! The module cache, laid out as the official tools lay it out so that both can use one.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::de::IgnoredAny;

use super::{Artifact, TemplateSpecReference, Version};
use crate::catalog;
use crate::config::config;
use crate::db::Db;
use crate::files::{File, FileKind, Folder};
use crate::hir::{DeclKind, declarations};
use crate::resolve::links::purpose;
use crate::resolve::paths::mocked;
use crate::resolve::{Purpose, locate};

/// The file that marks a cache entry as finished.
pub const METADATA_NAME: &str = "metadata";

/// An artifact that a file needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub artifact: Artifact,
    pub is_extension: bool,
    /// The `main.json` or `types.tgz` in the cache; `None` if there is no folder for a cache.
    pub file: Option<File>,
    pub referrer: File,
}

/// The artifacts that `roots` and the local files behind them refer to, each once.
pub fn dependencies(db: &dyn Db, roots: &[File]) -> Vec<Dependency> {
    let mut listed = FxHashSet::default();
    let artifacts = local_files(db, roots)
        .into_iter()
        .flat_map(|file| &references(db, file).0);
    artifacts
        .filter(|it| listed.insert((&it.artifact, it.file)))
        .cloned()
        .collect()
}

/// `roots` and the local files behind them, each once.
pub fn local_files(db: &dyn Db, roots: &[File]) -> Vec<File> {
    let mut seen: FxHashSet<File> = roots.iter().copied().collect();
    let mut pending: Vec<File> = roots.iter().rev().copied().collect();
    let mut found = Vec::new();
    while let Some(file) = pending.pop() {
        found.push(file);
        pending.extend(
            references(db, file)
                .1
                .iter()
                .filter(|&&file| seen.insert(file)),
        );
    }
    found
}

/// The `dependencies` that a restore would download.
pub fn uncached(db: &dyn Db, roots: &[File]) -> Vec<Dependency> {
    let mut dependencies = dependencies(db, roots);
    dependencies.retain(|dependency| !dependency.file.is_some_and(|file| is_restored(db, file)));
    dependencies
}

/// Whether the cache's `main.json` or `types.tgz` is there, and whole. The official tools write it in place, so an
/// interrupted restore leaves a part of it, without the `metadata` that they write last.
#[salsa::tracked(returns(copy))]
pub(crate) fn is_restored(db: &dyn Db, content: File) -> bool {
    if !content.exists(db) {
        return false;
    }
    if File::at(db, &content.sibling(db, METADATA_NAME)).exists(db) {
        return true;
    }
    if content.kind(db) == FileKind::Json {
        serde_json::from_str::<IgnoredAny>(content.text(db)).is_ok()
    } else {
        catalog::extension(db, content).is_ok()
    }
}

/// The paths of the cached artifacts of `registry`, sorted.
pub fn cached_repositories(db: &dyn Db, from: File, registry: &str) -> Vec<String> {
    let Some(root) = &config(db, from).cache_root else {
        return Vec::new();
    };
    subfolders(db, &registry_folder(root, registry))
        .map(|name| name.replace('$', "/"))
        .collect()
}

pub fn cached_tags(db: &dyn Db, from: File, registry: &str, repository: &str) -> Vec<String> {
    let Some(root) = &config(db, from).cache_root else {
        return Vec::new();
    };
    let folder = repository_folder(root, registry, repository);
    subfolders(db, &folder)
        .filter_map(|name| Some(name.split_once('$')?.0.to_owned()))
        .collect()
}

impl Artifact {
    /// Where the artifact's content is or will be. A template spec's file holds the whole resource, with the
    /// template under `properties.mainTemplate`.
    pub(crate) fn cached_file(&self, db: &dyn Db, from: File, purpose: Purpose) -> Option<File> {
        let name = if purpose == Purpose::Extension {
            "types.tgz"
        } else {
            "main.json"
        };
        Some(File::at(
            db,
            &self
                .folder(config(db, from).cache_root.as_ref()?)
                .join(name),
        ))
    }

    fn folder(&self, root: &Path) -> PathBuf {
        match self {
            Artifact::Registry(reference) => {
                repository_folder(root, &reference.registry, &reference.repository).join(
                    match &reference.version {
                        Version::Tag(tag) => format!("{tag}${}", capitals(tag)),
                        Version::Digest(digest) => digest.replace(':', "#"),
                    },
                )
            }
            Artifact::TemplateSpec(TemplateSpecReference {
                subscription,
                resource_group,
                name,
                version,
            }) => {
                let parts = ["ts", subscription, resource_group, name, version];
                parts.iter().fold(root.to_owned(), |folder, part| {
                    folder.join(part.to_lowercase())
                })
            }
        }
    }
}

/// The artifacts and the local Bicep files that `file` itself names.
#[salsa::tracked]
fn references(db: &dyn Db, file: File) -> (Vec<Dependency>, Vec<File>) {
    let (mut artifacts, mut files) = (Vec::new(), Vec::new());
    let declarations = if file.kind(db) == FileKind::Json {
        &[]
    } else {
        declarations(db, file)
    };
    let mut add = |text: &str, purpose: Purpose| {
        if let Some(found) = mocked(db, file, text, purpose) {
            return files.extend(found);
        }
        let is_extension = purpose == Purpose::Extension;
        let alias = if is_extension {
            config(db, file).extensions.get(text)
        } else {
            None
        };
        match Artifact::parse(db, file, alias.map_or(text, |alias| &alias.reference)) {
            Ok(Some(artifact)) => {
                let cached = artifact.cached_file(db, file, purpose);
                artifacts.push(Dependency {
                    artifact,
                    is_extension,
                    file: cached,
                    referrer: file,
                });
            }
            Ok(None) if !is_extension => files.extend(locate(db, file, text, purpose)),
            _ => {}
        }
    };
    for decl in declarations {
        let Some(purpose) = purpose(decl.kind(db))
            .or((decl.kind(db) == DeclKind::Extension).then_some(Purpose::Extension))
        else {
            continue;
        };
        decl.header(db)
            .target
            .iter()
            .for_each(|text| add(text, purpose));
    }
    if file.kind(db) == FileKind::Bicep {
        config(db, file)
            .implicit_extensions
            .iter()
            .for_each(|name| add(name, Purpose::Extension));
    }
    (artifacts, files)
}

fn registry_folder(root: &Path, registry: &str) -> PathBuf {
    root.join("br")
        .join(registry.to_ascii_lowercase().replace([':', '/', '\\'], "$"))
}

fn repository_folder(root: &Path, registry: &str, repository: &str) -> PathBuf {
    registry_folder(root, registry).join(repository.replace(['/', '\\'], "$"))
}

/// A bit for each capital letter, in hexadecimal. Tags that differ in case must differ on any file system.
fn capitals(tag: &str) -> String {
    match tag.bytes().rev().fold(0_u128, |bits, byte| {
        bits << 1 | u128::from(byte.is_ascii_uppercase())
    }) {
        0 => String::new(),
        bits => format!("{bits:x}"),
    }
}

fn subfolders<'db>(db: &'db dyn Db, folder: &Path) -> impl Iterator<Item = &'db str> + use<'db> {
    let entries = Folder::at(db, folder).entries(db).unwrap_or_default();
    entries
        .iter()
        .filter(|entry| entry.is_folder)
        .map(|entry| &*entry.name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    const PROJECT: &str = r#"
//- main.bicepparam
using 'main.bicep'
//- main.bicep
extension graph
import {a} from 'br:a.io/types:1'
module cached 'br:a.io/x/y:Vv' = {}
module local 'inner.bicep' = {}
//- inner.bicep
module cycle 'main.bicep' = {}
module again 'br:A.io/types:1' = {}
module broken 'br:a.io' = {}
module deep 'br/public:deep:2' = {}
//- bicepconfig.json
{"extensions": {"graph": "br:a.io/graph:3"}}
//- ~/.bicep/br/a.io/x$y/Vv$1/main.json
{}
"#;

    #[test]
    fn lists_what_is_missing_through_local_files() {
        let fixture = Fixture::new(PROJECT);
        let missing = uncached(&fixture.db, &[fixture.file]);
        let shown: Vec<_> = missing
            .iter()
            .map(|it| format!("{} {}", it.artifact, it.is_extension))
            .collect();
        assert_eq!(
            shown,
            [
                "br:a.io/graph:3 true",
                "br:a.io/types:1 false",
                "br:mcr.microsoft.com/bicep/deep:2 false"
            ]
        );
    }

    #[test]
    fn lists_what_is_cached() {
        let fixture = Fixture::new(PROJECT);
        assert_eq!(
            cached_repositories(&fixture.db, fixture.file, "A.io"),
            ["x/y"]
        );
        assert_eq!(
            cached_tags(&fixture.db, fixture.file, "a.io", "x/y"),
            ["Vv"]
        );
    }

    #[test]
    fn no_reference_leaves_the_cache() {
        let fixture = Fixture::new("");
        let pieces = [
            "/", "..", ".", "a", "b.io", ":", "1", "\\", "@", "é", "/x:1", "/a/b:",
        ];
        let starts = [
            "br:",
            "br:a.io/",
            "br/public:",
            "ts:00000000-0000-0000-0000-000000000000/",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut valid = 0;
        for start in starts.iter().cycle().take(20_000) {
            let rest: String = (0..random.usize(1..6))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            if let Ok(Some(artifact)) =
                Artifact::parse(&fixture.db, fixture.file, &format!("{start}{rest}"))
            {
                let folder = crate::files::normalise(&artifact.folder(Path::new("cache")));
                let depth = if start.starts_with("br") { 5 } else { 6 };
                assert!(
                    folder.starts_with("cache") && folder.iter().count() == depth,
                    "{start}{rest}"
                );
                valid += 1;
            }
        }
        assert!(valid > 100);
    }
}
