//! A project as it is at a git revision, to be planned beside the one on the disk.
//!
//! A [`Revision`] is a `System` that reads the repository's files from a commit, so nothing is checked out. Files keep
//! their paths. What git does not hold comes from the disk: the module cache, and ignored files that a build generates.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use git2::{Delta, DiffFile, DiffFindOptions, DiffOptions, FileMode, Oid, Repository};
use tricep_analysis::config::{self, config};
use tricep_analysis::db::{Database, FolderEntry, Storage, System};
use tricep_analysis::files::{Content, File, normalise};
use tricep_analysis::limits::FILE_BYTES;
use tricep_compiler::offline::{Given, Prepared, is_base_file};
use tricep_plan::Context;
use tricep_plan::compare::Inventory;

use crate::disk::Disk;
use crate::git::{self, plain};
use crate::threads::locked;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub(crate) struct Revision {
    repository: Mutex<Repository>,
    /// The work tree, spelt as the path that it was found from.
    root: PathBuf,
    tree: Oid,
    /// The module cache, which may lie in the work tree without being ignored.
    cache: Option<PathBuf>,
}

/// What a revision has at a path.
enum Found {
    File(Vec<u8>),
    Folder(Vec<FolderEntry>),
    Nothing,
    /// Git does not hold it, so the disk answers for this path.
    OnDisk(PathBuf),
}

impl Revision {
    /// `name` in the repository that holds the absolute `path`, which need not exist any more.
    pub(crate) fn find(db: &Database, path: &Path, name: &str) -> Result<Arc<Revision>> {
        let (repository, root) = git::repository_of(path)?;
        let tree = git::tree_at(&repository, name)?.id();
        let inside: PathBuf = if path.is_dir() {
            path.join(config::FILE_NAME)
        } else {
            path.to_owned()
        };
        Ok(Arc::new(Revision {
            repository: Mutex::new(repository),
            root,
            tree,
            cache: config(db, File::at(db, &inside)).cache_root.clone(),
        }))
    }

    /// The same for revisions with the same files.
    pub(crate) fn id(&self) -> Oid {
        self.tree
    }

    /// A database with the settings of `db`, and the files of this revision.
    pub(crate) fn database(self: &Arc<Self>, db: &Database) -> Database {
        db.with_system(self.clone())
    }

    /// The source files of this revision that are not on the disk, each with its new path if git takes it to have moved.
    pub(crate) fn missing_files(&self) -> Result<Vec<(PathBuf, Option<PathBuf>)>> {
        let repository = locked(&self.repository);
        let tree = repository.find_tree(self.tree).map_err(plain)?;
        let mut options = DiffOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true);
        options.pathspec("*.bicep")?.pathspec("*.bicepparam")?;
        let diff = repository.diff_tree_to_workdir(Some(&tree), Some(&mut options));
        let mut diff = diff.map_err(plain)?;
        let mut moves = DiffFindOptions::new();
        moves.renames(true).for_untracked(true);
        diff.find_similar(Some(&mut moves)).map_err(plain)?;

        let path = |file: DiffFile<'_>| Some(normalise(&self.root.join(file.path()?)));
        let missing_files = diff.deltas().filter_map(|delta| match delta.status() {
            Delta::Deleted => Some((path(delta.old_file())?, None)),
            Delta::Renamed => Some((path(delta.old_file())?, path(delta.new_file()))),
            _ => None,
        });
        Ok(missing_files.collect())
    }

    fn look_up(&self, path: &Path, links: usize) -> Result<Found> {
        let Ok(relative) = path.strip_prefix(&self.root) else {
            return Ok(Found::OnDisk(path.to_owned()));
        };
        let repository = locked(&self.repository);
        let mut object = repository.find_object(self.tree, None).map_err(plain)?;
        let mut components = relative.components();
        let mut reached = self.root.clone();
        while let Some(name) = components.next() {
            reached.push(name);
            let tree = object.as_tree();
            let entry = tree.and_then(|tree| tree.get_path(name.as_ref()).ok());
            let Some(entry) = entry else {
                // The disk may know the file in another letter case.
                let stored = Disk.real_path(path).filter(|it| is_other_case(it, path));
                if let Some(stored) = stored {
                    drop(object);
                    drop(repository);
                    return self.look_up(&stored, links);
                }
                let is_cached = self.cache.as_ref().is_some_and(|it| path.starts_with(it));
                return Ok(match repository.is_path_ignored(relative) {
                    _ if is_cached => Found::OnDisk(path.to_owned()),
                    Ok(true) => Found::OnDisk(path.to_owned()),
                    _ => Found::Nothing,
                });
            };
            if entry.filemode() == i32::from(FileMode::Commit) {
                return submodule(&reached, entry.id())?.look_up(path, links);
            }
            object = entry.to_object(&repository).map_err(plain)?;
            if entry.filemode() == i32::from(FileMode::Link) {
                if links == MAX_LINKS {
                    bail!("its path runs through a loop of symbolic links");
                }
                let target = object.peel_to_blob().map_err(plain)?.content().to_vec();
                let target = reached.with_file_name(&*String::from_utf8_lossy(&target));
                drop(object);
                drop(repository);
                return self.look_up(&normalise(&target.join(components)), links + 1);
            }
        }
        if let Some(blob) = object.as_blob() {
            if blob.size() as u64 > FILE_BYTES {
                bail!("it was larger than the limit of {} MiB", FILE_BYTES >> 20);
            }
            return Ok(Found::File(git::checked_out(&repository, relative, blob)));
        }
        let entries = object
            .as_tree()
            .into_iter()
            .flatten()
            .map(|it| FolderEntry {
                name: String::from_utf8_lossy(it.name_bytes()).into_owned(),
                is_folder: it.kind() != Some(git2::ObjectType::Blob),
            });
        Ok(Found::Folder(entries.collect()))
    }

    fn at(&self, path: &Path) -> io::Result<Found> {
        self.look_up(path, 0).map_err(io::Error::other)
    }
}

fn is_other_case(stored: &Path, path: &Path) -> bool {
    stored != path && stored.as_os_str().eq_ignore_ascii_case(path)
}

fn submodule(folder: &Path, commit: Oid) -> Result<Revision> {
    let repository = Repository::open(folder).map_err(plain)?;
    let tree = git::tree_at(&repository, &commit.to_string())?.id();
    Ok(Revision {
        repository: Mutex::new(repository),
        root: folder.to_owned(),
        tree,
        cache: None,
    })
}

impl System for Revision {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.at(path)? {
            Found::File(bytes) => Ok(bytes),
            Found::Folder(_) => Err(ErrorKind::IsADirectory.into()),
            Found::Nothing => Err(ErrorKind::NotFound.into()),
            Found::OnDisk(path) => Disk.read(&path),
        }
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Storage>> {
        match self.at(path)? {
            Found::OnDisk(path) => Disk.open(&path),
            _ => Ok(Box::new(io::Cursor::new(self.read(path)?))),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        match self.at(folder)? {
            Found::Folder(entries) => Ok(entries),
            Found::File(_) | Found::Nothing => Err(ErrorKind::NotFound.into()),
            Found::OnDisk(folder) => Disk.list(&folder),
        }
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Disk.real_path(path)
    }

    fn home(&self) -> Option<PathBuf> {
        Disk.home()
    }

    fn variable(&self, name: &str) -> Option<String> {
        Disk.variable(name)
    }
}

/// Where the file at `path` was deployed in `earlier`, the database of a revision.
pub(crate) fn context_at(earlier: &Database, path: &Path, today: Context) -> Context {
    comparable(Context::of(earlier, File::at(earlier, path)), today)
}

/// The context to plan a revision in. To add a setting to `tricep.environments`, or to drop one, changes nothing in
/// Azure. So what was set `then` counts only for a setting that `today` has too.
pub(crate) fn comparable(then: Context, today: Context) -> Context {
    let pick = |today: Option<String>, then: Option<String>| today.map(|it| then.unwrap_or(it));
    Context {
        tenant_id: pick(today.tenant_id, then.tenant_id),
        management_group_id: pick(today.management_group_id, then.management_group_id),
        subscription_id: pick(today.subscription_id, then.subscription_id),
        resource_group: pick(today.resource_group, then.resource_group),
        location: pick(today.location, then.location),
        deployment_name: pick(today.deployment_name, then.deployment_name),
    }
}

/// What the file at `path` deployed in `earlier`, the database of a revision. `None` if it deployed nothing then.
pub(crate) fn inventory_at(
    earlier: &Database,
    path: &Path,
    context: &Context,
    given: &[Given],
) -> Result<Option<Inventory>> {
    let file = File::at(earlier, path);
    if *file.content(earlier) == Content::Missing || is_base_file(earlier, file) {
        return Ok(None);
    }
    let prepared = Prepared::new(earlier, file, context.clone(), given);
    match prepared.and_then(|it| it.plan(earlier)) {
        Ok(plan) => Ok(Some(Inventory::of(earlier, &plan))),
        Err(obstacle) => bail!(obstacle.summary()),
    }
}
