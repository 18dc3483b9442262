//! A workspace in memory and other fixtures, for tests here and in other crates.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rowan::TextSize;
use rustc_hash::FxHashSet;

use crate::catalog::{ResourceType, Shape};
use crate::db::{Database, FolderEntry, System};
use crate::files::File;

/// Files written as one string. A line `//- name` starts a file, the first is `main.bicep` unless it is named,
/// and `$0` marks the cursor. A second `$0` ends a selection. Names under `~/` lie in the home folder.
pub struct Fixture {
    pub db: Database,
    pub system: Arc<MemorySystem>,
    /// In the order written.
    pub files: Vec<File>,
    /// The file with the cursor, or else the first.
    pub file: File,
    pub cursors: Vec<TextSize>,
}

#[derive(Default)]
pub struct MemorySystem {
    files: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
    variables: Mutex<BTreeMap<String, String>>,
    /// Other paths to files or folders, each with the real one.
    aliases: Mutex<BTreeMap<PathBuf, PathBuf>>,
}

impl Fixture {
    pub fn new(text: &str) -> Fixture {
        Fixture::with_database(text, |system| Database::new(system))
    }

    pub fn with_database(
        text: &str,
        database: impl FnOnce(Arc<MemorySystem>) -> Database,
    ) -> Fixture {
        let mut parts: Vec<(&str, String)> = Vec::new();
        for line in text
            .strip_prefix('\n')
            .unwrap_or(text)
            .split_inclusive('\n')
        {
            match (line.strip_prefix("//- "), parts.last_mut()) {
                (Some(name), _) => parts.push((name.trim(), String::new())),
                (None, Some((_, text))) => text.push_str(line),
                (None, None) => parts.push(("main.bicep", line.to_owned())),
            }
        }
        if parts.is_empty() {
            parts.push(("main.bicep", String::new()));
        }
        let system = Arc::new(MemorySystem::default());
        for (name, text) in &parts {
            system.write(&Fixture::path(name), text.replace("$0", ""));
        }
        let db = database(system.clone());
        let files: Vec<File> = parts
            .iter()
            .map(|(name, _)| File::at(&db, &Fixture::path(name)))
            .collect();
        let current = parts
            .iter()
            .position(|(_, text)| text.contains("$0"))
            .unwrap_or(0);
        let marks = parts[current].1.match_indices("$0").enumerate();
        let cursors = marks
            .map(|(before, (offset, _))| TextSize::new((offset - 2 * before) as u32))
            .collect();
        Fixture {
            db,
            system,
            file: files[current],
            files,
            cursors,
        }
    }

    pub fn path(name: &str) -> PathBuf {
        name.strip_prefix("~/").map_or_else(
            || Path::new("/project").join(name),
            |name| Path::new("/home").join(name),
        )
    }

    pub fn named(&self, name: &str) -> File {
        File::at(&self.db, &Fixture::path(name))
    }

    pub fn cursor(&self) -> TextSize {
        self.cursors[0]
    }

    pub fn edit(&mut self, name: &str, text: &str) -> File {
        File::edit(&mut self.db, &Fixture::path(name), text.into())
    }
}

impl MemorySystem {
    pub fn write(&self, path: &Path, bytes: impl Into<Vec<u8>>) {
        locked(&self.files).insert(path.to_owned(), bytes.into());
    }

    pub fn remove(&self, path: &Path) {
        locked(&self.files).remove(path);
    }

    /// Makes `alias` lead to `real`, as a symbolic link does, or another letter case on Windows and macOS.
    pub fn add_alias(&self, alias: &Path, real: &Path) {
        locked(&self.aliases).insert(alias.to_owned(), real.to_owned());
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        for (alias, real) in locked(&self.aliases).iter() {
            if let Ok(rest) = path.strip_prefix(alias) {
                return real.iter().chain(rest).collect();
            }
        }
        path.to_owned()
    }

    pub fn set_variable(&self, name: &str, value: &str) {
        locked(&self.variables).insert(name.to_owned(), value.to_owned());
    }
}

impl System for MemorySystem {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let found = locked(&self.files).get(&self.resolve(path)).cloned();
        found.ok_or_else(|| {
            if self.list(path).is_ok() {
                ErrorKind::IsADirectory
            } else {
                ErrorKind::NotFound
            }
            .into()
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let entry = |path: &PathBuf| {
            let mut parts = path.strip_prefix(folder).ok()?.iter();
            Some(FolderEntry {
                name: parts.next()?.to_string_lossy().into_owned(),
                is_folder: parts.next().is_some(),
            })
        };
        let mut entries: Vec<FolderEntry> = locked(&self.files).keys().filter_map(entry).collect();
        entries.dedup();
        if entries.is_empty() {
            Err(ErrorKind::NotFound.into())
        } else {
            Ok(entries)
        }
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Some(self.resolve(path))
    }

    fn home(&self) -> Option<PathBuf> {
        Some(Fixture::path("~/"))
    }

    fn variable(&self, name: &str) -> Option<String> {
        locked(&self.variables).get(name).cloned()
    }

    fn today(&self) -> jiff::civil::Date {
        jiff::civil::date(2026, 1, 1)
    }
}

/// Decodes every type that `resources` lead to.
pub fn decode_all(resources: impl Iterator<Item = ResourceType>) {
    let mut pending = Vec::new();
    for resource in resources {
        pending.push(resource.body());
        pending.extend(
            resource
                .functions()
                .iter()
                .flat_map(|it| it.input.into_iter().chain([it.output])),
        );
    }
    let mut seen = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        match *ty.shape() {
            _ if !seen.insert(ty) => {}
            Shape::Array { item, .. } => pending.push(item),
            Shape::Object {
                properties,
                additional,
                ..
            } => pending.extend(properties.iter().map(|it| it.ty).chain(additional)),
            Shape::Discriminated {
                base_properties,
                variants,
                ..
            } => {
                pending.extend(
                    base_properties
                        .iter()
                        .map(|it| it.ty)
                        .chain(variants.iter().map(|it| it.1)),
                );
            }
            Shape::Union(members) => {
                assert!(
                    !members
                        .iter()
                        .any(|member| matches!(member.shape(), Shape::Union(_)))
                );
                pending.extend(members);
            }
            _ => {}
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
