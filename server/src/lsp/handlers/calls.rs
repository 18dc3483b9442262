//! The call hierarchy, and the lens above a module that counts its callers.

use serde_json::json;
use tower_lsp::lsp_types::request::{
    CallHierarchyIncomingCalls, CallHierarchyOutgoingCalls, CallHierarchyPrepare, CodeLensRequest,
};
use tower_lsp::lsp_types::*;
use tricep_analysis::files::{File, FileKind};
use tricep_ide::calls::{self, Callable};
use tricep_syntax::TextRange;

use crate::lsp::{Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.capabilities.call_hierarchy_provider = Some(true.into());
    router.capabilities.code_lens_provider = Some(CodeLensOptions {
        resolve_provider: None,
    });
    router.on::<CallHierarchyPrepare>(prepare);
    router.on::<CallHierarchyIncomingCalls>(incoming);
    router.on::<CallHierarchyOutgoingCalls>(outgoing);
    router.on_background::<CodeLensRequest>(lenses);
}

fn prepare(
    snapshot: &Snapshot,
    params: CallHierarchyPrepareParams,
) -> Result<Option<Vec<CallHierarchyItem>>> {
    let (file, offset) = snapshot.cursor(&params.text_document_position_params);
    Ok(Some(vec![item(
        snapshot,
        calls::callable_at(&snapshot.db, file, offset),
    )]))
}

fn incoming(
    snapshot: &Snapshot,
    params: CallHierarchyIncomingCallsParams,
) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
    let db = &snapshot.db;
    let Some(callee) = callable(snapshot, &params.item) else {
        return Ok(None);
    };
    let all = calls::incoming(db, callee, snapshot)?
        .into_iter()
        .map(|(caller, calls)| CallHierarchyIncomingCall {
            from: item(snapshot, caller),
            from_ranges: ranges(snapshot, caller.target(db).file, calls),
        });
    Ok(Some(all.collect()))
}

fn outgoing(
    snapshot: &Snapshot,
    params: CallHierarchyOutgoingCallsParams,
) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
    let db = &snapshot.db;
    let Some(caller) = callable(snapshot, &params.item) else {
        return Ok(None);
    };
    let all = calls::outgoing(db, caller)
        .into_iter()
        .map(|(callee, calls)| CallHierarchyOutgoingCall {
            to: item(snapshot, callee),
            from_ranges: ranges(snapshot, caller.target(db).file, calls),
        });
    Ok(Some(all.collect()))
}

fn lenses(snapshot: &Snapshot, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
    let file = snapshot.file(&params.text_document.uri);
    if file.kind(&snapshot.db) != FileKind::Bicep
        || snapshot.settings.get("codeLens.callers") == Some(false)
    {
        return Ok(None);
    }
    let callers = calls::callers(&snapshot.db, file, snapshot)?;
    let locations: Vec<Location> = callers
        .into_iter()
        .map(|(file, range)| snapshot.location(file, range))
        .collect();
    let title = match locations.len() {
        0 => return Ok(Some(Vec::new())),
        1 => "1 caller".to_owned(),
        count => format!("{count} callers"),
    };
    let arguments = vec![
        json!(params.text_document.uri),
        json!(Position::default()),
        json!(locations),
    ];
    let command = Command::new(title, "tricep.showReferences".to_owned(), Some(arguments));
    Ok(Some(vec![CodeLens {
        range: Range::default(),
        command: Some(command),
        data: None,
    }]))
}

fn item(snapshot: &Snapshot, callable: Callable<'_>) -> CallHierarchyItem {
    let (db, target) = (&snapshot.db, callable.target(&snapshot.db));
    let path = snapshot.short_path(target.file);
    let (name, kind, detail) = match callable {
        Callable::File(_) => (path, SymbolKind::MODULE, None),
        Callable::Function(decl) => (decl.name(db).to_string(), SymbolKind::FUNCTION, Some(path)),
    };
    CallHierarchyItem {
        name,
        kind,
        tags: None,
        detail,
        uri: snapshot.uri(target.file),
        range: snapshot.range(target.file, target.whole),
        selection_range: snapshot.range(target.file, target.name),
        data: None,
    }
}

/// By name, because the file may have been edited since the editor got the item.
fn callable<'db>(snapshot: &'db Snapshot, item: &CallHierarchyItem) -> Option<Callable<'db>> {
    let (db, file) = (&snapshot.db, snapshot.file(&item.uri));
    match item.kind {
        SymbolKind::FUNCTION => tricep_analysis::resolve::symbols(db, file)
            .global(&item.name)
            .map(Callable::Function),
        _ => Some(Callable::File(file)),
    }
}

fn ranges(snapshot: &Snapshot, file: File, ranges: Vec<TextRange>) -> Vec<Range> {
    ranges
        .into_iter()
        .map(|range| snapshot.range(file, range))
        .collect()
}
