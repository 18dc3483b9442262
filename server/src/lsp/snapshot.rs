//! All that a handler may know: the database and the editor's state at one moment.
//!
//! The main loop makes a `Snapshot` for each piece of work. What stays the same from `initialize`
//! to the end, such as the editor's capabilities, is shared between them as the `Session`.
//!
//! The next edit waits until every snapshot is dropped. Queries notice that and stop by themselves;
//! a long loop that runs none must call `stop_if_cancelled`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use salsa::Database as _;
use tower_lsp::lsp_types::*;
use tricep_analysis::db::Database;
use tricep_analysis::files::File;
use tricep_ide::index::{Failure, Workspace};
use tricep_syntax::ColumnUnit;

use super::closed_files::KeptReports;
use super::documents::{Document, Documents};
use super::environments::Environments;
use super::planned::Planned;
use super::publish::Delivered;
use super::tracked_disk::TrackedDisk;
use super::{Error, Host, Result, Router, UserSettings, handlers, uri};
use crate::threads::locked;

/// The next edit waits until it is dropped, so slow work that runs no queries belongs in [`Host::spawn`].
/// Its conversions to and from the protocol's types are in `convert.rs`.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub db: Database,
    pub(super) disk: Arc<TrackedDisk>,
    pub settings: Arc<UserSettings>,
    pub(super) session: Arc<Session>,
    pub(super) documents: Arc<Documents>,
    pub(super) roots: Arc<Vec<PathBuf>>,
    pub(super) workspace: Option<Arc<[PathBuf]>>,
}

/// What lasts from `initialize` to the end.
pub(super) struct Session {
    pub(super) host: Host,
    pub(super) router: Router,
    pub(super) encoding: ColumnUnit,
    pub(super) first_roots: Vec<PathBuf>,
    pub(super) delivered: Delivered,
    pub(super) kept_reports: KeptReports,
    pub(super) planned: Planned,
    pub(super) environments: Environments,
    pub(super) is_indexed: AtomicBool,
    last_listed: Mutex<Option<Listed>>,
}

struct Listed {
    paths: Arc<[PathBuf]>,
    files: Vec<File>,
}

impl Snapshot {
    pub(crate) fn host(&self) -> &Host {
        &self.session.host
    }

    pub(crate) fn capabilities(&self) -> &ClientCapabilities {
        &self.session.router.client
    }

    /// Whether the editor has a capability: `supports(|it| it.workspace.as_ref()?.apply_edit)`.
    pub(crate) fn supports(
        &self,
        capability: impl FnOnce(&ClientCapabilities) -> Option<bool>,
    ) -> bool {
        self.session.supports(capability)
    }

    /// The workspace's folders.
    pub(crate) fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// The editor's version of the file, if it is open.
    pub(crate) fn version(&self, file: File) -> Option<i32> {
        self.document(file).map(|document| document.version)
    }

    /// The most recently edited first.
    pub(crate) fn open_files(&self) -> Vec<File> {
        let mut documents: Vec<&Document> = self.documents.values().collect();
        documents.sort_by_key(|document| std::cmp::Reverse(document.edit));
        documents.iter().map(|document| document.file).collect()
    }

    /// Every `.bicep` and `.bicepparam` file of the workspace, and every open one, sorted by path.
    /// Pass the error on with `?`, and the request runs again when the list is ready.
    pub(crate) fn workspace_files(&self) -> Result<Vec<File>> {
        let listed = self.workspace.as_ref().ok_or(Error::AwaitsWorkspace)?;
        let (db, mut files) = (&self.db, self.listed_files(listed));
        for (path, document) in self
            .documents
            .iter()
            .filter(|(_, document)| self.is_source(document.file))
        {
            if let Err(position) = files.binary_search_by(|file| file.path(db).cmp(path)) {
                files.insert(position, document.file);
            }
        }
        files.retain(|file| file.exists(db));
        Ok(files)
    }

    /// The files under the workspace's folders that are loaded, in no order. None until the index is ready, so this
    /// never waits.
    pub(crate) fn indexed_files(&self) -> impl Iterator<Item = File> {
        let is_ready = self.session.is_indexed.load(Ordering::Relaxed);
        let known = if is_ready {
            File::all_known(&self.db)
        } else {
            Vec::new()
        };
        known.into_iter().filter(|file| {
            self.roots
                .iter()
                .any(|root| file.path(&self.db).starts_with(root))
        })
    }

    /// For a long loop that runs no query. Queries do this by themselves.
    pub(crate) fn stop_if_cancelled(&self) {
        self.db.unwind_if_revision_cancelled();
    }

    /// Editors may also open JSON files with us, whose text then counts for the files that read them.
    pub(super) fn is_source(&self, file: File) -> bool {
        file.kind(&self.db) != tricep_analysis::files::FileKind::Json
    }

    pub(super) fn document(&self, file: File) -> Option<&Document> {
        self.documents.get(file.path(&self.db))
    }

    /// Looking up thousands of paths takes longer than the search that needs them, so it is done once for each list.
    pub(super) fn listed_files(&self, paths: &Arc<[PathBuf]>) -> Vec<File> {
        let last = || locked(&self.session.last_listed);
        if let Some(listed) = last()
            .as_ref()
            .filter(|listed| Arc::ptr_eq(&listed.paths, paths))
        {
            return listed.files.clone();
        }
        let read = |path: &PathBuf| {
            self.stop_if_cancelled();
            File::at(&self.db, path)
        };
        let files: Vec<File> = paths.iter().map(read).collect();
        *last() = Some(Listed {
            paths: paths.clone(),
            files: files.clone(),
        });
        files
    }
}

impl Workspace for Snapshot {
    fn files(&self) -> std::result::Result<Vec<File>, Failure> {
        self.workspace_files().map_err(|_| Failure::AwaitsWorkspace)
    }
}

impl Session {
    pub(super) fn new(host: Host, params: InitializeParams) -> Session {
        let client = params.capabilities;
        host.client.set_shows_progress(
            client.window.as_ref().and_then(|it| it.work_done_progress) == Some(true),
        );
        let offered = client
            .general
            .as_ref()
            .and_then(|it| it.position_encodings.as_deref())
            .unwrap_or_default();
        let (encoding, name) = match offered.contains(&PositionEncodingKind::UTF8) {
            true => (ColumnUnit::Utf8, PositionEncodingKind::UTF8),
            false => (ColumnUnit::Utf16, PositionEncodingKind::UTF16),
        };
        let folders = params
            .workspace_folders
            .unwrap_or_default()
            .into_iter()
            .map(|folder| folder.uri);
        let mut first_roots: Vec<PathBuf> =
            folders.filter_map(|uri| uri::to_file_path(&uri)).collect();
        if first_roots.is_empty() {
            #[expect(deprecated, reason = "old editors name their folder only so")]
            let root_path = params
                .root_path
                .map(PathBuf::from)
                .filter(|path| path.is_absolute());
            let root_uri = params.root_uri.or(root_path.as_deref().map(uri::from_path));
            first_roots.extend(root_uri.as_ref().and_then(uri::to_file_path));
        }
        let settings = UserSettings::new(params.initialization_options.unwrap_or_default());
        let environments = Environments::new(&settings);
        let mut router = Router::new(base_capabilities(name), client, settings);
        handlers::register(&mut router);
        Session {
            host,
            router,
            encoding,
            first_roots,
            delivered: Delivered::default(),
            kept_reports: KeptReports::default(),
            planned: Planned::default(),
            environments,
            is_indexed: false.into(),
            last_listed: Mutex::default(),
        }
    }

    pub(super) fn supports(
        &self,
        capability: impl FnOnce(&ClientCapabilities) -> Option<bool>,
    ) -> bool {
        capability(&self.router.client) == Some(true)
    }

    /// Whether the editor asks for diagnostics. If so, none are pushed.
    pub(super) fn pulls(&self) -> bool {
        self.router.capabilities.diagnostic_provider.is_some()
    }
}

fn base_capabilities(encoding: PositionEncodingKind) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(OneOf::Left(true)),
    };
    ServerCapabilities {
        position_encoding: Some(encoding),
        text_document_sync: Some(sync.into()),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            file_operations: None,
        }),
        ..Default::default()
    }
}
