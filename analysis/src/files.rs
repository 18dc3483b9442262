//! Files and folders as salsa inputs, read on first use and keyed by normalised path.
//!
//! `File::at` gives the one [`File`] for a path, whether or not anything is there, and reads it through `System` the first
//! time. So no list of a project's files is needed beforehand, and a query that missed a file is woken when it appears.
//!
//! Nothing here watches the disk. Whoever learns of a change calls `reload`, or `edit` for an editor's text.
//! A path is normalised without following links, so one file on the disk may be several `File`s: see `File::real_path`.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::panic::AssertUnwindSafe;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use salsa::{Durability, Setter};
use tricep_syntax::Language;

use crate::db::{Db, FolderEntry, Settings};

/// See `db::with_gc_epoch`. A renewal costs about as much as checking the open files once.
const EDITS_PER_RENEWAL: u32 = 500;

/// The memory for a byte of Bicep, for a byte of any other file, and for a path, as measured on real projects.
const SOURCE_FOOTPRINT: usize = 48;
const DATA_FOOTPRINT: usize = 4;
const PATH_FOOTPRINT: usize = 1024;

/// A path that someone asked for. A missing file is an input too, so that creating it wakes those who asked.
#[salsa::input(debug)]
pub struct File {
    #[returns(deref)]
    pub path: PathBuf,
    /// The extension decides. Anything unknown, such as an untitled buffer, is Bicep.
    #[returns(copy)]
    pub kind: FileKind,
    pub content: Content,
    /// Whether it has been given a text that is not the disk's, such as an editor's.
    #[default]
    #[returns(copy)]
    pub is_buffer: bool,
    /// An earlier version to compare with. It has the same path, and is not in the table of paths.
    #[default]
    #[returns(copy)]
    pub baseline: Option<File>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// Valid UTF-8, as it was stored: a byte order mark is still there.
    Text(Arc<str>),
    Bytes(Arc<[u8]>),
    Missing,
    Folder,
    /// With the reason.
    Unreadable(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Bicep,
    Parameters,
    Json,
}

impl FileKind {
    /// By the extension, in any letter case.
    pub fn of(path: &Path) -> Option<FileKind> {
        let extension = path.extension()?;
        let is = |name: &str| extension.eq_ignore_ascii_case(name);
        match () {
            _ if is("bicep") => Some(FileKind::Bicep),
            _ if is("bicepparam") => Some(FileKind::Parameters),
            _ if is("json") || is("jsonc") || is("arm") => Some(FileKind::Json),
            _ => None,
        }
    }

    /// The usual one, without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            FileKind::Bicep => "bicep",
            FileKind::Parameters => "bicepparam",
            FileKind::Json => "json",
        }
    }
}

/// Whether the extension is `.bicep` or `.bicepparam`.
pub fn is_source(path: &Path) -> bool {
    FileKind::of(path).is_some_and(|kind| kind != FileKind::Json)
}

#[salsa::input(debug)]
pub struct Folder {
    /// Sorted by name, or `None` if the folder cannot be listed.
    #[returns(as_deref)]
    pub entries: Option<Vec<FolderEntry>>,
}

/// The table of paths that all clones of a database share.
#[derive(Default)]
pub struct Files {
    files: AssertUnwindSafe<DashMap<PathBuf, File, FxBuildHasher>>,
    folders: AssertUnwindSafe<DashMap<PathBuf, Folder, FxBuildHasher>>,
    edits: AtomicU32,
    footprint: AtomicUsize,
}

impl Files {
    /// The sum of `Content::footprint` over the files that were read from the disk.
    pub fn footprint(&self) -> usize {
        self.footprint.load(Ordering::Relaxed)
    }
}

impl File {
    /// The file at an absolute `path`, whether or not it exists.
    pub fn at(db: &dyn Db, path: &Path) -> File {
        File::known(db, path).unwrap_or_else(|| {
            let content = Content::read(db, path);
            let sum = &db.files().footprint;
            sum.fetch_add(content.footprint(path), Ordering::Relaxed);
            File::register(db, path, content, Durability::MEDIUM)
        })
    }

    /// The file at `path`, if anyone has asked for it.
    pub fn known(db: &dyn Db, path: &Path) -> Option<File> {
        db.files().files.get(&normalise(path)).map(|entry| *entry)
    }

    pub fn all_known(db: &dyn Db) -> Vec<File> {
        db.files().files.iter().map(|entry| *entry).collect()
    }

    /// Gives `path` the text of an editor's buffer.
    pub fn edit(db: &mut dyn Db, path: &Path, text: Arc<str>) -> File {
        let content = Content::Text(text);
        let file = File::known(db, path)
            .unwrap_or_else(|| File::register(db, path, content.clone(), Durability::LOW));
        if !file.is_buffer(db) {
            file.set_is_buffer(db).to(true);
        }
        if *file.content(db) != content {
            file.set_content(db)
                .with_durability(Durability::LOW)
                .to(content);
            let edits = db.files().edits.fetch_add(1, Ordering::Relaxed) + 1;
            if edits.is_multiple_of(EDITS_PER_RENEWAL) {
                Settings::get(db)
                    .set_gc_epoch(db)
                    .to(edits / EDITS_PER_RENEWAL);
            }
        }
        file
    }

    /// Reads the file from the disk again. Returns whether it changed.
    pub fn reload(self, db: &mut dyn Db) -> bool {
        db.buffer_caches().forget(self);
        let content = Content::read(db, self.path(db));
        let changed = *self.content(db) != content;
        if changed {
            self.set_content(db)
                .with_durability(Durability::MEDIUM)
                .to(content);
        }
        changed
    }

    /// Whether `reload` would change it. Not for use in a query.
    pub fn differs_from_disk(self, db: &dyn Db) -> bool {
        *self.content(db) != Content::read(db, self.path(db))
    }

    /// Equal for all paths to one file on the disk: through symbolic links, or in another letter case where the
    /// disk ignores that. Only for comparing, since the paths inside a file start from the folder that it was named in.
    pub fn real_path(self, db: &dyn Db) -> &Path {
        real_path(db, self)
    }

    /// Sets or removes the baseline. Returns whether it changed.
    pub fn compare_with(self, db: &mut dyn Db, earlier: Option<Content>) -> bool {
        match (self.baseline(db), earlier) {
            (None, None) => return false,
            (Some(baseline), Some(content)) if *baseline.content(db) == content => return false,
            (Some(baseline), Some(content)) => _ = baseline.set_content(db).to(content),
            (_, content) => {
                let baseline = content
                    .map(|content| File::new(db, self.path(db).to_owned(), self.kind(db), content));
                self.set_baseline(db).to(baseline);
            }
        }
        true
    }

    /// The last part of its path, for a message.
    pub fn name(self, db: &dyn Db) -> Cow<'_, str> {
        self.path(db)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
    }

    /// The files directly in `folder` that are of one of these kinds, sorted by name.
    pub fn all_in(db: &dyn Db, folder: &Path, kinds: &[FileKind]) -> Vec<File> {
        let mut files = Vec::new();
        for entry in Folder::at(db, folder).entries(db).unwrap_or_default() {
            let kind = FileKind::of(Path::new(&entry.name));
            if !entry.is_folder && kind.is_some_and(|kind| kinds.contains(&kind)) {
                files.push(File::at(db, &folder.join(&entry.name)));
            }
        }
        files
    }

    pub fn language(self, db: &dyn Db) -> Language {
        if self.kind(db) == FileKind::Parameters {
            Language::Parameters
        } else {
            Language::Bicep
        }
    }

    pub fn exists(self, db: &dyn Db) -> bool {
        matches!(self.content(db), Content::Text(_) | Content::Bytes(_))
    }

    /// The file's text without a byte order mark; empty if it has none. All offsets count bytes of this.
    pub fn text(self, db: &dyn Db) -> &str {
        match self.content(db) {
            Content::Text(text) => text.strip_prefix('\u{feff}').unwrap_or(text),
            Content::Bytes(_) => &decoded(db, self).0,
            Content::Missing | Content::Folder | Content::Unreadable(_) => "",
        }
    }

    /// Whether the file is neither UTF-8 nor UTF-16 with a byte order mark, so that `text` is not what it says.
    pub fn is_misencoded(self, db: &dyn Db) -> bool {
        is_of_wider_units(self.text(db))
            || matches!(self.content(db), Content::Bytes(_)) && decoded(db, self).1
    }

    pub fn bytes(self, db: &dyn Db) -> &[u8] {
        match self.content(db) {
            Content::Text(text) => text.as_bytes(),
            Content::Bytes(bytes) => bytes,
            Content::Missing | Content::Folder | Content::Unreadable(_) => &[],
        }
    }

    /// Gives `other` this file's buffer and baseline, if it has any. The rest `other` can read for itself.
    pub(crate) fn hand_over(self, db: &dyn Db, other: &mut dyn Db) {
        let baseline = self.baseline(db).map(|it| it.content(db).clone());
        if self.is_buffer(db) || baseline.is_some() {
            let content = self.content(db).clone();
            let copy = File::register(other, self.path(db), content, Durability::MEDIUM);
            copy.set_is_buffer(other).to(self.is_buffer(db));
            copy.compare_with(other, baseline);
        }
    }

    /// The path that `relative` names from this file's folder.
    pub fn sibling(self, db: &dyn Db, relative: &str) -> PathBuf {
        normalise(&self.path(db).with_file_name(relative))
    }

    fn register(db: &dyn Db, path: &Path, content: Content, durability: Durability) -> File {
        let path = normalise(path);
        let create = || {
            let kind = FileKind::of(&path).unwrap_or(FileKind::Bicep);
            File::builder(path.clone(), kind, content)
                .durability(durability)
                .path_durability(Durability::HIGH)
                .kind_durability(Durability::HIGH)
                .new(db)
        };
        *db.files().files.entry(path.clone()).or_insert_with(create)
    }
}

impl Folder {
    pub fn at(db: &dyn Db, path: &Path) -> Folder {
        let create = || {
            Folder::builder(list(db, path))
                .durability(Durability::MEDIUM)
                .new(db)
        };
        *db.files()
            .folders
            .entry(normalise(path))
            .or_insert_with(create)
    }

    /// Lists again every folder that a query has listed.
    pub fn reload_all(db: &mut dyn Db) {
        let known: Vec<(PathBuf, Folder)> = db
            .files()
            .folders
            .iter()
            .map(|it| (it.key().clone(), *it))
            .collect();
        for (path, folder) in known {
            let entries = list(db, &path);
            if folder.entries(db) != entries.as_deref() {
                folder.set_entries(db).to(entries);
            }
        }
    }
}

/// UTF-16 without a byte order mark, and UTF-32, decode without an error, but with zeros between the letters.
pub(crate) fn is_of_wider_units(text: &str) -> bool {
    text.chars().take(2).any(|character| character == '\0')
}

/// Removes `.` and `..` without asking the disk, as Bicep does for the paths in a file.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// How many parts two paths start with alike.
pub fn shared_parts(left: &Path, right: &Path) -> usize {
    left.iter()
        .zip(right)
        .take_while(|(left, right)| left == right)
        .count()
}

/// How the file `from` names `to`, with forward slashes.
pub fn relative_path(from: &Path, to: &Path) -> String {
    let folder: &Path = from.parent().unwrap_or(Path::new(""));
    let shared = shared_parts(folder, to);
    let up = folder.iter().skip(shared).map(|_| "..".into());
    let down = to.iter().skip(shared).map(|part| part.to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Content {
        String::from_utf8(bytes).map_or_else(
            |error| Content::Bytes(error.into_bytes().into()),
            |it| Content::Text(it.into()),
        )
    }
}

impl Content {
    /// Roughly how many bytes of memory a database needs for the file at `path` once that has been checked.
    pub fn footprint(&self, path: &Path) -> usize {
        let length = match self {
            Content::Text(text) => text.len(),
            Content::Bytes(bytes) => bytes.len(),
            Content::Missing | Content::Folder | Content::Unreadable(_) => 0,
        };
        let factor = if is_source(path) {
            SOURCE_FOOTPRINT
        } else {
            DATA_FOOTPRINT
        };
        PATH_FOOTPRINT + factor * length
    }

    fn read(db: &dyn Db, path: &Path) -> Content {
        match db.system().read(&normalise(path)) {
            Ok(bytes) => bytes.into(),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => Content::Missing,
                ErrorKind::IsADirectory => Content::Folder,
                _ => Content::Unreadable(error.to_string()),
            },
        }
    }
}

#[salsa::tracked(returns(deref))]
fn real_path(db: &dyn Db, file: File) -> PathBuf {
    // Depending on the content makes this run again when a link comes to lead elsewhere.
    file.content(db);
    let path = file.path(db);
    db.system()
        .real_path(path)
        .unwrap_or_else(|| path.to_owned())
}

#[salsa::tracked]
fn decoded(db: &dyn Db, file: File) -> (String, bool) {
    let (text, _, replaced) = encoding_rs::UTF_8.decode(file.bytes(db));
    (text.into_owned(), replaced)
}

fn list(db: &dyn Db, path: &Path) -> Option<Vec<FolderEntry>> {
    let mut entries = db.system().list(path).ok()?;
    entries.sort();
    Some(entries)
}
