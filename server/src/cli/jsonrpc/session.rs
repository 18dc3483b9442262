//! The database between requests.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tricep_analysis::arm::EXTERNAL_INPUTS_VARIABLE;
use tricep_analysis::catalog;
use tricep_analysis::db::{FolderEntry, Storage, System};
use tricep_analysis::files::{File, Folder};
use tricep_compiler::build::OVERRIDES_VARIABLE;

use crate::cli::batch::Batch;
use crate::cli::config_option::ConfigOptions;
use crate::disk::Disk;
use crate::lsp::tracked_disk::TrackedDisk;

/// With more paths than this the session starts anew, which bounds its memory and the search for changes.
const MAX_PATHS: usize = 1000;

pub(super) struct Session<'a> {
    config: &'a ConfigOptions,
    warm: Option<(Batch, Arc<TrackedDisk>)>,
}

/// The disk, with the values that one request gives to its parameter file.
#[derive(Default)]
pub(super) struct Supplied {
    /// A JSON object.
    pub(super) overrides: Option<String>,
    /// A JSON array.
    pub(super) external_inputs: Option<String>,
}

impl<'a> Session<'a> {
    /// Fails if `config` names a file that cannot be read.
    pub(super) fn new(config: &'a ConfigOptions) -> Result<Session<'a>> {
        let mut session = Session { config, warm: None };
        session.batch()?;
        Ok(session)
    }

    /// The kept database, which agrees with the disk again.
    pub(super) fn batch(&mut self) -> Result<&mut Batch> {
        if let Some((mut batch, disk)) = self.warm.take() {
            if refresh(&mut batch, &disk) {
                return Ok(&mut self.warm.insert((batch, disk)).0);
            }
            std::thread::spawn(move || drop(batch));
        }
        let disk = Arc::new(TrackedDisk::default());
        let batch = Batch::on(disk.clone(), self.config)?;
        Ok(&mut self.warm.insert((batch, disk)).0)
    }

    /// A database for one request, so that its values, which may be secrets, reach no other.
    pub(super) fn batch_with(&self, supplied: Supplied) -> Result<Batch> {
        Batch::on(Arc::new(supplied), self.config)
    }

    pub(super) fn forget_all(&mut self) {
        self.warm = None;
    }
}

/// Reads again what may have changed. Returns whether the database is still of use.
fn refresh(batch: &mut Batch, disk: &TrackedDisk) -> bool {
    if disk.path_count() > MAX_PATHS || catalog::azure(&batch.db).is_damaged() {
        return false;
    }
    let changed = disk.changed();
    if catalog::installed_path(disk).is_some_and(|it| changed.contains(&it)) {
        return false;
    }
    let mut has_folder = false;
    for path in changed.into_iter().chain(disk.read_while_new()) {
        has_folder |= !path.is_file();
        if let Some(file) = File::known(&batch.db, &path) {
            file.reload(&mut batch.db);
        }
    }
    if has_folder {
        Folder::reload_all(&mut batch.db);
    }
    true
}

impl System for Supplied {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Disk.read(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Storage>> {
        Disk.open(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        Disk.list(folder)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Disk.real_path(path)
    }

    fn home(&self) -> Option<PathBuf> {
        Disk.home()
    }

    fn program_folder(&self) -> Option<PathBuf> {
        Disk.program_folder()
    }

    fn variable(&self, name: &str) -> Option<String> {
        match name {
            OVERRIDES_VARIABLE => self.overrides.clone(),
            EXTERNAL_INPUTS_VARIABLE => self.external_inputs.clone(),
            _ => Disk.variable(name),
        }
    }
}
