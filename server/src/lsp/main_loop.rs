//! The thread that owns the database and the open documents. It applies changes in order and starts all other work.
//!
//! Everything that can change the server's state arrives as an `Event`. Other work gets a
//! `Snapshot` and runs on another thread, so the loop is always free for the next keystroke.
//!
//! Before a change is applied, `begin_change` stops all work on the old state. Nothing runs beside
//! a change, so nothing stale is published. A request that has only just started gets a moment to
//! finish first, or a fast typist would never see an answer.
//!
//! Work that no request asked for is noted in `Due`. Open files are checked as soon as the queue is
//! empty, and the rest waits for a pause in the user's activity.

mod subscriptions;

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use futures::channel::oneshot;
use ropey::Rope;
use salsa::{Database as _, Setter};
use serde_json::Value;
use tower_lsp::lsp_types::*;
use tricep_analysis::catalog;
use tricep_analysis::db::{Database, Settings};
use tricep_analysis::files::{File, Folder};

use super::baselines::Baselines;
use super::documents::{self, Document, Documents};
use super::requests::{Request, Retry};
use super::snapshot::Session;
use super::tracked_disk::TrackedDisk;
use super::workers::Workers;
use super::workspace::{Scan, Workspace};
use super::{Client, Host, Snapshot, UserSettings, publish, uri};
use crate::registry::{self, Outcome};
use crate::threads;

/// How long after its start a request may hold up a change. Nearly all finish well within it, so a fast typist still
/// gets each answer.
const GRACE: Duration = Duration::from_millis(100);
/// The pause in the user's activity after which background work starts.
const QUIET: Duration = Duration::from_millis(200);

pub(super) enum Event {
    Initialize(Box<Session>),
    Initialized,
    Open(TextDocumentItem),
    Change(DidChangeTextDocumentParams),
    Close(Url),
    Request(Request),
    Retry(Request, Retry),
    Reload(Vec<PathBuf>),
    Folders(WorkspaceFoldersChangeEvent),
    /// The new settings, or `None` if the editor must be asked for them.
    Configure(Option<Value>),
    Watching,
    Scanned(Scan),
    CatalogChanged,
    EnvironmentChosen,
    Restored(Vec<Outcome>),
    Shutdown(oneshot::Sender<()>),
    /// The sender is dropped when the last message has been written.
    Exit(Sender<()>),
}

pub(super) fn start(client: Client, overrides: Vec<(String, Value)>) -> Host {
    let (sender, events) = unbounded();
    threads::spawn("main loop", move || {
        // Made while the editor is still sending `initialize`.
        let (disk, workers) = (Arc::new(TrackedDisk::default()), Workers::new());
        let mut db = Database::new(disk.clone());
        Settings::get(&db).set_overrides(&mut db).to(overrides);
        let session = loop {
            match events.recv() {
                Ok(Event::Initialize(session)) => break Arc::from(session),
                Ok(Event::Exit(_)) | Err(_) => return,
                Ok(_) => {}
            }
        };
        MainLoop::new(db, disk, workers, session).run(&events);
    });
    Host::new(client, sender)
}

struct MainLoop {
    db: Database,
    disk: Arc<TrackedDisk>,
    workers: Workers,
    session: Arc<Session>,
    settings: Arc<UserSettings>,
    documents: Arc<Documents>,
    baselines: Baselines,
    workspace: Workspace,
    edits: u64,
    /// Each request that a user waits for holds a sender, so the receiver learns when all have been answered.
    unanswered: (Sender<()>, Receiver<()>),
    grace_ends: Instant,
    awaiting_scan: Vec<Request>,
    /// These cannot use a scan that is already under way, since it may have passed a file before that changed.
    awaiting_own_scan: Vec<Request>,
    awaiting_change: Vec<Request>,
    quiet_at: Option<Instant>,
    due: Due,
    is_shut_down: bool,
}

/// Work that is waiting for its moment.
#[derive(Default)]
struct Due {
    /// Diagnostics of the open files, as soon as the queue is empty.
    check: bool,
    /// The rest wait for a quiet moment.
    start_hooks: bool,
    plan: bool,
    scan: bool,
    check_workspace: bool,
    refresh: bool,
}

impl MainLoop {
    fn new(
        db: Database,
        disk: Arc<TrackedDisk>,
        workers: Workers,
        session: Arc<Session>,
    ) -> MainLoop {
        MainLoop {
            db,
            disk,
            workers,
            settings: Arc::new(session.router.settings.clone()),
            documents: Arc::default(),
            baselines: Baselines::default(),
            workspace: Workspace::new(session.first_roots.clone()),
            session,
            edits: 0,
            unanswered: bounded(0),
            grace_ends: Instant::now(),
            awaiting_scan: Vec::new(),
            awaiting_own_scan: Vec::new(),
            awaiting_change: Vec::new(),
            quiet_at: None,
            due: Due::default(),
            is_shut_down: false,
        }
    }

    fn run(mut self, events: &Receiver<Event>) {
        loop {
            let event = match self.quiet_at.or(self.baselines.next_look()) {
                Some(deadline) => events.recv_deadline(deadline).ok(),
                None => events.recv().ok(),
            };
            if let Some(Event::Exit(_done)) = event {
                self.let_requests_finish();
                self.session.environments.builds.remove_all();
                return self.session.host.client.close();
            }
            // The panic hook has reported it, and one lost message is better than a dead server.
            _ = catch_unwind(AssertUnwindSafe(|| match event {
                Some(event) => self.handle(event),
                None => self.use_quiet_moment(),
            }));
            if self.due.check && events.is_empty() {
                self.due.check = false;
                let snapshot = self.snapshot();
                self.workers
                    .run(move || publish::check_open_files(&snapshot));
            }
        }
    }

    fn handle(&mut self, event: Event) {
        if !matches!(event, Event::Retry(..) | Event::Scanned(_)) {
            self.due.scan = true;
            self.quiet_at = Some(Instant::now() + QUIET);
        }
        match event {
            Event::Initialize(_) | Event::Exit(_) => {}
            Event::Initialized => self.subscribe(),
            Event::Open(item) => self.set_text(item.uri, item.version, Rope::from_str(&item.text)),
            Event::Change(params) => self.change(params),
            Event::Close(uri) => self.close(&uri),
            Event::Request(mut request) => {
                request.edits_before = self.edits;
                self.dispatch(request);
            }
            Event::Retry(request, when) => self.retry(request, when),
            Event::Reload(paths) => {
                paths.iter().for_each(|path| self.workspace.notice(path));
                self.reload(
                    paths
                        .iter()
                        .flat_map(|path| self.disk.affected_by(path))
                        .collect(),
                );
            }
            Event::Folders(change) => {
                let paths = |list: &[WorkspaceFolder]| {
                    list.iter()
                        .filter_map(|it| uri::to_file_path(&it.uri))
                        .collect()
                };
                let removed: Vec<PathBuf> = paths(&change.removed);
                self.workspace.change_roots(paths(&change.added), &removed);
            }
            Event::Configure(None) => self.ask_for_settings(),
            Event::Configure(Some(section)) => self.configure(section),
            Event::Watching => self.workspace.is_watched = true,
            Event::Scanned(scan) => self.end_scan(scan),
            Event::CatalogChanged => self.reload_catalog(),
            Event::EnvironmentChosen => {
                self.begin_change();
                self.quiet_at = Some(Instant::now());
            }
            Event::Restored(outcomes) => {
                self.begin_change();
                let failures = |db: &Database| Settings::get(db).restore_failures(db).clone();
                let before = failures(&self.db);
                registry::record_failures(&mut self.db, &outcomes);
                if failures(&self.db) != before {
                    self.session.kept_reports.outdate_all();
                }
                self.due.refresh = true;
                self.reload(
                    outcomes
                        .into_iter()
                        .filter_map(|outcome| outcome.job.path)
                        .collect(),
                );
            }
            Event::Shutdown(done) => {
                self.let_requests_finish();
                self.db.trigger_cancellation();
                (self.due, self.quiet_at, self.is_shut_down) = (Due::default(), None, true);
                self.awaiting_scan
                    .drain(..)
                    .chain(self.awaiting_own_scan.drain(..))
                    .chain(self.awaiting_change.drain(..))
                    .for_each(Request::refuse_at_shutdown);
                _ = done.send(());
            }
        }
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot {
            db: self.db.clone(),
            disk: self.disk.clone(),
            settings: self.settings.clone(),
            session: self.session.clone(),
            documents: self.documents.clone(),
            roots: self.workspace.roots.clone(),
            workspace: self.workspace.current_files(),
        }
    }

    /// Stops all work on the present state. Nothing runs beside a change, so nothing stale is ever published.
    fn begin_change(&mut self) {
        self.let_requests_finish();
        self.db.trigger_cancellation();
        self.session.environments.forget_samples();
        (self.due.check, self.due.plan, self.due.check_workspace) = (true, true, true);
        self.quiet_at = Some(Instant::now() + QUIET);
    }

    fn let_requests_finish(&mut self) {
        let (sender, answered) = mem::replace(&mut self.unanswered, bounded(0));
        drop(sender);
        _ = answered.recv_deadline(self.grace_ends);
    }

    fn dispatch(&mut self, request: Request) {
        let is_awaited = !self.session.router.is_background(&request.method);
        if is_awaited {
            self.grace_ends = Instant::now() + GRACE;
        }
        let unanswered = is_awaited.then(|| self.unanswered.0.clone());
        let mut snapshot = self.snapshot();
        if self.needs_own_scan(&request) {
            snapshot.workspace = None;
        }
        self.workers.run(move || {
            request.run(snapshot);
            drop(unanswered);
        });
    }

    fn needs_own_scan(&self, request: &Request) -> bool {
        self.session.router.edits_workspace(&request.method) && !request.has_own_scan
    }

    fn retry(&mut self, request: Request, when: Retry) {
        let document = request
            .document()
            .and_then(|path| self.documents.get(&path));
        if document.is_some_and(|document| document.edit > request.edits_before) {
            return request.refuse_as_outdated();
        }
        match when {
            _ if request.is_cancelled() => {}
            _ if self.is_shut_down => request.refuse_at_shutdown(),
            Retry::AfterScan if self.needs_own_scan(&request) => {
                self.awaiting_own_scan.push(request);
                self.workspace.distrust_list();
                self.begin_scan();
            }
            Retry::AfterScan if self.workspace.current_files().is_none() => {
                self.awaiting_scan.push(request);
                self.begin_scan();
            }
            Retry::Now
                if self.due.check_workspace
                    && self.session.router.is_background(&request.method) =>
            {
                self.awaiting_change.push(request);
            }
            Retry::AfterChange => self.awaiting_change.push(request),
            Retry::Now | Retry::AfterScan => self.dispatch(request),
        }
    }

    fn configure(&mut self, section: Value) {
        let settings = self.settings.with(section);
        if settings != *self.settings {
            self.begin_change();
            self.settings = Arc::new(settings);
            self.due.refresh = true;
        }
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        let Some(document) = self.documents.get(&uri::to_path(&uri)) else {
            return;
        };
        let (uri, mut text) = (document.uri.clone(), document.text.clone());
        params
            .content_changes
            .iter()
            .for_each(|change| documents::apply(&mut text, change, self.session.encoding));
        self.set_text(uri, version, text);
        // Hints and lenses in the other documents may depend on this one.
        self.due.refresh |= self.documents.len() > 1;
    }

    fn set_text(&mut self, uri: Url, version: i32, text: Rope) {
        let (path, content): (_, Arc<str>) = (uri::to_path(&uri), String::from(&text).into());
        self.begin_change();
        self.edits += 1;
        self.session.kept_reports.outdate(&path);
        let file = File::edit(&mut self.db, &path, content.clone());
        self.baselines.edited(&mut self.db, file, content);
        Arc::make_mut(&mut self.documents).insert(
            path,
            Document {
                uri,
                version,
                file,
                text,
                edit: self.edits,
            },
        );
    }

    fn close(&mut self, uri: &Url) {
        let path = uri::to_path(uri);
        self.begin_change();
        if let Some(document) = Arc::make_mut(&mut self.documents).remove(&path) {
            self.disk.acknowledge(&path);
            self.session.kept_reports.outdate(&path);
            self.due.refresh |= document.file.reload(&mut self.db);
            self.baselines.closed(&mut self.db, document.file);
            self.workspace.notice(&path);
            publish::withdraw(&self.session, document.file);
        }
    }

    /// An open document's text stays the editor's.
    fn reload(&mut self, mut paths: Vec<PathBuf>) {
        paths.retain(|path| !self.documents.contains_key(path));
        if paths.is_empty() {
            return;
        }
        self.begin_change();
        paths.sort();
        paths.dedup();
        for path in &paths {
            self.disk.acknowledge(path);
            self.session.kept_reports.outdate(path);
            self.due.refresh |= match File::known(&self.db, path) {
                Some(file) => file.reload(&mut self.db),
                // A folder that was listed, or a new file of the workspace.
                None => true,
            };
        }
        Folder::reload_all(&mut self.db);
        if catalog::installed_path(&*self.disk).is_some_and(|path| paths.contains(&path)) {
            self.reload_catalog();
        }
    }

    fn reload_catalog(&mut self) {
        self.begin_change();
        let settings = Settings::get(&self.db);
        let generation = settings.catalog_generation(&self.db) + 1;
        settings.set_catalog_generation(&mut self.db).to(generation);
        self.session.kept_reports.outdate_all();
        self.due.refresh = true;
    }

    fn begin_scan(&mut self) {
        let host = self.session.host.clone();
        if let Some(scan) = self
            .workspace
            .begin_scan(self.disk.clone(), host.client.clone())
        {
            self.due.scan = false;
            for mut request in self.awaiting_own_scan.drain(..) {
                request.has_own_scan = true;
                self.awaiting_scan.push(request);
            }
            self.workers.run(move || host.send(Event::Scanned(scan())));
        }
    }

    fn end_scan(&mut self, scan: Scan) {
        self.due.check_workspace |= self.workspace.end_scan(&scan);
        if let Some(files) = self.workspace.known_files() {
            self.due.plan |= self.session.environments.set_workspace(&files);
        }
        self.reload(scan.changed);
        mem::take(&mut self.awaiting_scan)
            .into_iter()
            .for_each(|request| self.retry(request, Retry::AfterScan));
        if !self.awaiting_own_scan.is_empty() {
            self.begin_scan();
        }
        self.quiet_at.get_or_insert_with(Instant::now);
    }

    fn use_quiet_moment(&mut self) {
        self.quiet_at = None;
        for (file, baseline) in self.baselines.moved(&self.db) {
            self.begin_change();
            file.compare_with(&mut self.db, Some(baseline));
        }
        if mem::take(&mut self.due.start_hooks) {
            self.session
                .router
                .start_hooks
                .iter()
                .for_each(|hook| hook(&self.snapshot()));
        }
        if mem::take(&mut self.due.plan) {
            let snapshot = self.snapshot();
            self.workers
                .run(move || publish::plan_open_files(&snapshot));
        }
        if mem::take(&mut self.due.refresh) {
            publish::refresh_decorations(&self.session);
        }
        if self.due.check_workspace
            && let Some(files) = self.workspace.known_files()
        {
            self.due.check_workspace = false;
            let snapshot = self.snapshot();
            self.workers
                .run(move || publish::check_workspace(&snapshot, &files));
            mem::take(&mut self.awaiting_change)
                .into_iter()
                .for_each(|request| self.retry(request, Retry::Now));
        }
        if self.due.scan {
            match self.workspace.next_scan() {
                later if later > Instant::now() => self.quiet_at = Some(later),
                _ => self.begin_scan(),
            }
        }
    }
}
