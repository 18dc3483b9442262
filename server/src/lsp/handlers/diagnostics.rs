//! Diagnostics for editors that ask for them, of one document or of the workspace.

use rustc_hash::FxHashMap;
use tower_lsp::lsp_types::request::{DocumentDiagnosticRequest, WorkspaceDiagnosticRequest};
use tower_lsp::lsp_types::*;

use crate::lsp::closed_files::ClosedFiles;
use crate::lsp::publish::Report;
use crate::lsp::{Error, Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    let client = &router.client;
    let text_document = client.text_document.as_ref();
    if text_document.is_none_or(|it| it.diagnostic.is_none()) {
        return;
    }
    // An editor that cannot be told to pull again, such as Neovim 0.11, would keep an error that a change in another
    // file has fixed. It is not invited to pull, so it gets each diagnostic once, by push.
    let abilities = client.workspace.as_ref();
    if abilities.and_then(|it| it.diagnostic.as_ref()?.refresh_support) == Some(true) {
        router.capabilities.diagnostic_provider =
            Some(DiagnosticServerCapabilities::Options(DiagnosticOptions {
                identifier: Some("tricep".to_owned()),
                inter_file_dependencies: true,
                workspace_diagnostics: router.settings.checks_workspace(),
                work_done_progress_options: Default::default(),
            }));
    }
    router.on::<DocumentDiagnosticRequest>(document);
    router.on_background::<WorkspaceDiagnosticRequest>(workspace);
}

fn document(
    snapshot: &Snapshot,
    params: DocumentDiagnosticParams,
) -> Result<DocumentDiagnosticReportResult> {
    let file = snapshot.file(&params.text_document.uri);
    // The plan's findings follow by a refresh, where there will be one.
    let report = if snapshot.session.pulls() && snapshot.version(file).is_some() {
        Report::of(snapshot, file)
    } else {
        Report::with_new_plan(snapshot, file)
    };
    if snapshot.session.pulls() {
        snapshot.session.delivered.record(snapshot, file, &report);
    }
    let result_id = report.fingerprint.to_string();
    let report = if params.previous_result_id.as_ref() == Some(&result_id) {
        DocumentDiagnosticReport::Unchanged(RelatedUnchangedDocumentDiagnosticReport {
            related_documents: None,
            unchanged_document_diagnostic_report: UnchangedDocumentDiagnosticReport { result_id },
        })
    } else {
        let full = FullDocumentDiagnosticReport {
            result_id: Some(result_id),
            items: report.items,
        };
        DocumentDiagnosticReport::Full(RelatedFullDocumentDiagnosticReport {
            related_documents: None,
            full_document_diagnostic_report: full,
        })
    };
    Ok(report.into())
}

/// Reports the closed files whose diagnostics the editor lacks. It asks for the open ones one by one.
fn workspace(
    snapshot: &Snapshot,
    params: WorkspaceDiagnosticParams,
) -> Result<WorkspaceDiagnosticReportResult> {
    let is_repeat = !params.previous_result_ids.is_empty();
    let mut previous: FxHashMap<_, _> = params
        .previous_result_ids
        .into_iter()
        .map(|it| (snapshot.file(&it.uri), it))
        .collect();
    let was_turned_off = snapshot.session.router.settings.checks_workspace()
        && !snapshot.settings.checks_workspace();
    let files = if was_turned_off {
        Vec::new()
    } else {
        snapshot.workspace_files()?
    };
    let mut items = Vec::new();
    let mut add = |uri, result_id, diagnostics| {
        items.push(WorkspaceDocumentDiagnosticReport::Full(
            WorkspaceFullDocumentDiagnosticReport {
                uri,
                version: None,
                full_document_diagnostic_report: FullDocumentDiagnosticReport {
                    result_id,
                    items: diagnostics,
                },
            },
        ));
    };
    let mut closed = ClosedFiles::new(snapshot, &files);
    for file in files
        .into_iter()
        .filter(|file| snapshot.version(*file).is_none())
    {
        let known = previous.remove(&file).and_then(|it| it.value.parse().ok());
        if let Some(report) = closed.report(file, known) {
            let result_id = report.fingerprint.to_string();
            add(snapshot.uri(file), Some(result_id), report.items);
        }
    }
    for (file, old) in previous {
        if snapshot.version(file).is_none() && old.value != GONE {
            add(old.uri, Some(GONE.to_owned()), Vec::new());
        }
    }
    // Editors ask again as soon as they have an answer, so "nothing new" would keep an idle server busy.
    if items.is_empty() && is_repeat {
        return Err(Error::AwaitsChange);
    }
    Ok(WorkspaceDiagnosticReport { items }.into())
}

/// The result of a file that is no longer checked.
const GONE: &str = "gone";
