//! The salsa database, and the one trait through which analysis sees the outside world.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use salsa::Setter;
use tricep_codes::Code;

use crate::catalog::{self, Catalog};
use crate::files::{Content, File, Files};
use crate::hir::BufferCaches;

/// The disk and the environment. The server implements it for real, and tests in memory.
pub trait System: Send + Sync + std::panic::RefUnwindSafe {
    /// Reads a regular file. Folders, devices, pipes and files over `limits::FILE_BYTES` are errors.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    /// Opens a large file that is read in pieces.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Storage>> {
        Ok(Box::new(io::Cursor::new(self.read(path)?)))
    }
    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>>;
    /// The one path of an existing file or folder: without symbolic links, and in the letter case that is stored.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;
    fn home(&self) -> Option<PathBuf>;
    /// The folder of the running program, in which a release keeps its data.
    fn program_folder(&self) -> Option<PathBuf> {
        None
    }
    fn variable(&self, name: &str) -> Option<String>;
    /// In UTC. Queries that ask are not woken at midnight.
    fn today(&self) -> jiff::civil::Date {
        jiff::tz::Offset::UTC
            .to_datetime(jiff::Timestamp::now())
            .date()
    }
}

pub trait Storage: io::Read + io::Seek + Send {}

impl<T: io::Read + io::Seek + Send> Storage for T {}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FolderEntry {
    pub name: String,
    pub is_folder: bool,
}

#[salsa::db]
pub trait Db: salsa::Database {
    fn system(&self) -> &dyn System;
    fn files(&self) -> &Files;
    fn buffer_caches(&self) -> &BufferCaches;
    /// A database of its own with the same texts and settings, in which edits can be tried. Not for use in a query.
    fn fork(&self) -> Database;
}

/// Cloning is cheap and gives a snapshot for another thread. A write cancels, and waits for, every clone.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    system: Arc<dyn System>,
    files: Arc<Files>,
    buffer_caches: Arc<BufferCaches>,
}

impl Database {
    pub fn new(system: Arc<dyn System>) -> Self {
        Self::with_storage(system, salsa::Storage::default())
    }

    /// A database that tells `observe` what salsa does, for tests of which queries ran.
    pub fn observed(
        system: Arc<dyn System>,
        observe: Box<dyn Fn(salsa::Event) + Send + Sync>,
    ) -> Self {
        Self::with_storage(system, salsa::Storage::new(Some(observe)))
    }

    /// A database of its own with the same settings, which reads its files from `system`. Not for use in a query.
    pub fn with_system(&self, system: Arc<dyn System>) -> Database {
        let mut other = Database::new(system);
        let (from, to) = (Settings::get(self), Settings::get(&other));
        to.set_overrides(&mut other)
            .to(from.overrides(self).clone());
        to.set_config_file(&mut other)
            .to(from.config_file(self).clone());
        to.set_restore_failures(&mut other)
            .to(from.restore_failures(self).clone());
        to.set_inherited_catalog(&mut other)
            .to(Some(catalog::azure(self)));
        other
    }

    /// A database with the same settings, buffers and baselines, which has read and computed nothing else. Salsa frees
    /// no input and few results, so this is how memory is won back. A `File` of one database means nothing in another.
    pub fn renewed(&self) -> Database {
        let mut other = self.with_system(self.system.clone());
        for file in File::all_known(self) {
            file.hand_over(self, &mut other);
        }
        other
    }

    /// Overrides one of Tricep's settings as `--config KEY=VALUE` does, after any that the user gave.
    pub fn override_setting(&mut self, key: &str, value: serde_json::Value) {
        let settings = Settings::get(self);
        let mut overrides = settings.overrides(self).clone();
        overrides.push((key.to_owned(), value));
        settings.set_overrides(self).to(overrides);
    }

    fn with_storage(system: Arc<dyn System>, storage: salsa::Storage<Self>) -> Self {
        let db = Self {
            storage,
            system,
            files: Arc::default(),
            buffer_caches: Arc::default(),
        };
        _ = Settings::builder(Vec::new(), 0)
            .durability(salsa::Durability::HIGH)
            .new(&db);
        db
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn system(&self) -> &dyn System {
        &*self.system
    }

    fn files(&self) -> &Files {
        &self.files
    }

    fn buffer_caches(&self) -> &BufferCaches {
        &self.buffer_caches
    }

    fn fork(&self) -> Database {
        let mut fork = self.with_system(self.system.clone());
        for file in File::all_known(self) {
            if let Content::Text(text) = file.content(self) {
                File::edit(&mut fork, file.path(self), text.clone());
            }
        }
        fork
    }
}

/// Pass the database through this to intern a value, so that the query runs again after every few hundred edits.
///
/// Salsa 0.29 reuses the slot of a dead value only at the end of its list, and moves a live value away from there only
/// when that is interned again. Without renewals one live value blocks all reuse, and each keystroke leaks its types.
pub(crate) fn with_gc_epoch(db: &dyn Db) -> &dyn Db {
    Settings::get(db).gc_epoch(db);
    db
}

/// What the user chose for the whole run.
#[salsa::input(singleton)]
pub struct Settings {
    /// `--config KEY=VALUE` pairs, which override the `tricep` section of every `bicepconfig.json`.
    pub overrides: Vec<(String, serde_json::Value)>,
    /// Raised when a newer catalog of resource types is installed, to wake the queries that read the old one.
    #[returns(copy)]
    pub catalog_generation: u32,
    /// `--config FILE`, which applies in place of every `bicepconfig.json`.
    #[default]
    pub config_file: Option<PathBuf>,
    /// For each artifact that could not be downloaded, by its full reference: a diagnostic code and the reason.
    #[default]
    pub restore_failures: BTreeMap<String, (Code, String)>,
    /// See `with_gc_epoch`.
    #[default]
    #[returns(copy)]
    pub gc_epoch: u32,
    /// Set in a fork, since a catalog that is opened stays in memory for good.
    #[default]
    #[returns(copy)]
    pub inherited_catalog: Option<&'static Catalog>,
}
