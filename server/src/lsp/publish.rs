//! The background work that keeps the editor current: diagnostics of open files, and the check of the whole workspace.
//!
//! A `Report` is one file's diagnostics in the protocol's form. Editors get it in one of two ways:
//! it is pushed to them, or they pull it. `Delivered` remembers what the editor has for each file,
//! so that one that pulls is told to ask again only when its copy is out of date.
//!
//! Planning a deployment may take long, so open files are first reported without a new plan, and
//! again if the plan changes the result. A panic in analysis becomes a diagnostic of that file,
//! which would otherwise look clean.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use tower_lsp::lsp_types::notification::{Notification, PublishDiagnostics};
use tower_lsp::lsp_types::request::{
    CodeLensRefresh, InlayHintRefreshRequest, SemanticTokensRefresh, WorkspaceDiagnosticRefresh,
};
use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, PublishDiagnosticsParams, Url};
use tricep_analysis::files::File;
use tricep_compiler::diagnostics::{diagnostics, planned_diagnostics};

use super::closed_files::ClosedFiles;
use super::snapshot::Session;
use super::{Snapshot, environments};
use crate::threads::{Interruption, guard, locked};

/// What the editor has for each file.
#[derive(Default)]
pub(super) struct Delivered(Mutex<FxHashMap<File, Delivery>>);

/// A file's diagnostics in the protocol's form.
pub(super) struct Report {
    pub(super) items: Vec<Diagnostic>,
    /// Equal for equal items.
    pub(super) fingerprint: u64,
}

#[derive(PartialEq)]
struct Delivery {
    uri: Url,
    version: Option<i32>,
    fingerprint: u64,
}

/// Tells the editor that a template's preview or a graph may be out of date.
enum RefreshViews {}

impl Notification for RefreshViews {
    type Params = ();
    const METHOD: &'static str = "tricep/refreshViews";
}

/// The edited file goes first, and those that may depend on it follow.
pub(super) fn check_open_files(snapshot: &Snapshot) {
    let files = open_sources(snapshot);
    deliver(snapshot, &files, Report::of);
    for hook in &snapshot.session.router.check_hooks {
        files
            .iter()
            .for_each(|file| run_hook(snapshot, *hook, *file));
    }
}

/// Sends the diagnostics again where a plan changes them.
pub(super) fn plan_open_files(snapshot: &Snapshot) {
    let files = open_sources(snapshot);
    environments::refresh(snapshot, &files);
    for &file in &files {
        deliver(snapshot, &[file], Report::with_new_plan);
    }
    environments::compare_environments(snapshot, &files);
}

fn open_sources(snapshot: &Snapshot) -> Vec<File> {
    let mut files = snapshot.open_files();
    files.retain(|file| snapshot.is_source(*file));
    files
}

/// Pushes each file's report, or has the editor ask again if one differs from what it has.
fn deliver(snapshot: &Snapshot, files: &[File], report_of: fn(&Snapshot, File) -> Report) {
    let session = &snapshot.session;
    let mut may_refresh = true;
    for &file in files {
        let report = report_of(snapshot, file);
        if !session.pulls() {
            push(snapshot, file, report);
        } else if may_refresh && session.delivered.is_outdated(snapshot, file, &report) {
            may_refresh = false;
            session
                .host
                .client
                .request::<WorkspaceDiagnosticRefresh>((), |_| {});
        }
    }
}

/// Reads and indexes every file of the workspace, and pushes the diagnostics of closed ones if the user wants them.
pub(super) fn check_workspace(snapshot: &Snapshot, paths: &Arc<[PathBuf]>) {
    let session = &snapshot.session;
    let is_first = !paths.is_empty() && !session.is_indexed.load(Ordering::Relaxed);
    let progress = is_first.then(|| session.host.client.progress("Indexing Bicep files"));
    let pushes = !session.pulls() && snapshot.settings.checks_workspace();
    let mut closed = pushes.then(|| ClosedFiles::new(snapshot, &snapshot.listed_files(paths)));
    let mut covered: FxHashSet<File> = snapshot.open_files().into_iter().collect();
    for (done, path) in paths.iter().enumerate() {
        snapshot.stop_if_cancelled();
        if let Some(progress) = progress.as_ref().filter(|_| done % 100 == 0) {
            progress.report(
                format!("{done} of {}", paths.len()),
                Some((100 * done / paths.len()) as u32),
            );
        }
        let file = File::at(&snapshot.db, path);
        session
            .router
            .index_hooks
            .iter()
            .for_each(|hook| run_hook(snapshot, *hook, file));
        if let Some(closed) = &mut closed
            && file.exists(&snapshot.db)
            && covered.insert(file)
            && let Some(report) = closed.report(file, session.delivered.fingerprint(file))
        {
            push(snapshot, file, report);
        }
    }
    session.is_indexed.store(true, Ordering::Relaxed);
    let gone: Vec<File> = locked(&session.delivered.0)
        .keys()
        .filter(|it| !covered.contains(it))
        .copied()
        .collect();
    gone.into_iter().for_each(|file| withdraw(session, file));
}

/// Clears the diagnostics of a file that is no longer checked.
pub(super) fn withdraw(session: &Session, file: File) {
    session.planned.forget(file);
    session.kept_reports.forget(file);
    session.environments.forget(file);
    let delivery = locked(&session.delivered.0).remove(&file);
    if let Some(Delivery { uri, .. }) = delivery.filter(|_| !session.pulls()) {
        clear(session, uri);
    }
}

/// Has the editor ask again for what it shows in documents that did not themselves change.
pub(super) fn refresh_decorations(session: &Session) {
    let (client, offered) = (&session.host.client, &session.router.capabilities);
    if session.supports(|it| it.experimental.as_ref()?["tricepRefreshViews"].as_bool()) {
        client.notify::<RefreshViews>(());
    }
    let Some(workspace) = &session.router.client.workspace else {
        return;
    };
    let can = |is_offered: bool, refresh_support: Option<bool>| {
        is_offered && refresh_support == Some(true)
    };
    refresh_inlay_hints(session);
    if can(
        offered.code_lens_provider.is_some(),
        workspace
            .code_lens
            .as_ref()
            .and_then(|it| it.refresh_support),
    ) {
        client.request::<CodeLensRefresh>((), |_| {});
    }
    let tokens = workspace
        .semantic_tokens
        .as_ref()
        .and_then(|it| it.refresh_support);
    if can(offered.semantic_tokens_provider.is_some(), tokens) {
        client.request::<SemanticTokensRefresh>((), |_| {});
    }
}

pub(super) fn refresh_inlay_hints(session: &Session) {
    if session.supports(|it| it.workspace.as_ref()?.inlay_hint.as_ref()?.refresh_support) {
        let client = &session.host.client;
        client.request::<InlayHintRefreshRequest>((), |_| {});
    }
}

impl Report {
    /// With what is left of the findings of the last plan.
    pub(super) fn of(snapshot: &Snapshot, file: File) -> Report {
        Report::after(snapshot, file, || {})
    }

    /// Plans the file first, which may take long.
    pub(super) fn with_new_plan(snapshot: &Snapshot, file: File) -> Report {
        Report::after(snapshot, file, || {
            snapshot.session.planned.update(snapshot, file)
        })
    }

    /// With a new plan, and without what the session remembers, so `snapshot` may have a database of its own.
    pub(super) fn from_scratch(snapshot: &Snapshot, file: File) -> Report {
        Report::guarded(|| {
            let found = diagnostics(&snapshot.db, file).iter();
            let found = found.chain(planned_diagnostics(&snapshot.db, file));
            found.map(|it| snapshot.diagnostic(file, it)).collect()
        })
    }

    fn after(snapshot: &Snapshot, file: File, prepare: impl Fn()) -> Report {
        Report::guarded(|| {
            if !snapshot.is_source(file) {
                return Vec::new();
            }
            prepare();
            let found = diagnostics(&snapshot.db, file).iter();
            let mut items: Vec<Diagnostic> =
                found.map(|it| snapshot.diagnostic(file, it)).collect();
            items.extend(snapshot.session.planned.diagnostics(snapshot, file));
            // A finding that holds in every environment is among the file's own.
            let of_environment = &snapshot.session.environments.diagnostics;
            for item in of_environment.diagnostics(snapshot, file) {
                let is_same = |it: &Diagnostic| it.range == item.range && it.code == item.code;
                if !items.iter().any(is_same) {
                    items.push(item);
                }
            }
            items
        })
    }

    /// A panic in analysis becomes a diagnostic, so that the user never mistakes the file for a clean one.
    fn guarded(collect: impl Fn() -> Vec<Diagnostic>) -> Report {
        let items = match guard(collect) {
            Ok(items) => items,
            Err(Interruption::Cancelled) => cancel(),
            Err(Interruption::Panicked(message)) => vec![Diagnostic {
                severity: Some(DiagnosticSeverity::ERROR),
                source: Some("tricep".to_owned()),
                message: format!("A bug in Tricep stopped the check of this file: {message}"),
                ..Diagnostic::default()
            }],
        };
        Report {
            fingerprint: FxBuildHasher.hash_one(serde_json::to_vec(&items).ok()),
            items,
        }
    }
}

impl Delivered {
    pub(super) fn record(&self, snapshot: &Snapshot, file: File, report: &Report) {
        locked(&self.0).insert(file, Delivery::of(snapshot, file, report));
    }

    fn fingerprint(&self, file: File) -> Option<u64> {
        locked(&self.0).get(&file).map(|it| it.fingerprint)
    }

    /// Whether the editor has other diagnostics for this same version. After an edit it asks by itself.
    fn is_outdated(&self, snapshot: &Snapshot, file: File, report: &Report) -> bool {
        let is_outdated = |old: &Delivery| {
            old.version == snapshot.version(file) && old.fingerprint != report.fingerprint
        };
        locked(&self.0).get(&file).is_some_and(is_outdated)
    }
}

impl Delivery {
    fn of(snapshot: &Snapshot, file: File, report: &Report) -> Delivery {
        Delivery {
            uri: snapshot.uri(file),
            version: snapshot.version(file),
            fingerprint: report.fingerprint,
        }
    }
}

fn push(snapshot: &Snapshot, file: File, report: Report) {
    let delivery = Delivery::of(snapshot, file, &report);
    let mut delivered = locked(&snapshot.session.delivered.0);
    let is_news = match delivered.get(&file) {
        Some(old) => *old != delivery,
        None => delivery.version.is_some() || !report.items.is_empty(),
    };
    if is_news {
        // To the editor, its own spelling of a file that it opens may name another file than ours did.
        if let Some(old) = delivered.get(&file).filter(|old| old.uri != delivery.uri) {
            clear(&snapshot.session, old.uri.clone());
        }
        let params =
            PublishDiagnosticsParams::new(delivery.uri.clone(), report.items, delivery.version);
        snapshot.host().client.notify::<PublishDiagnostics>(params);
        delivered.insert(file, delivery);
    }
}

fn clear(session: &Session, uri: Url) {
    session
        .host
        .client
        .notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, Vec::new(), None));
}

/// A panic costs this file only.
pub(super) fn run_hook(snapshot: &Snapshot, hook: fn(&Snapshot, File), file: File) {
    if guard(|| hook(snapshot, file)) == Err(Interruption::Cancelled) {
        cancel();
    }
}

/// Passes on a cancellation that a guard caught.
fn cancel() -> ! {
    std::panic::resume_unwind(Box::new(salsa::Cancelled::PendingWrite))
}
