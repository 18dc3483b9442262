//! The outline of a file, and the search for symbols in the workspace.

use tower_lsp::lsp_types::request::{DocumentSymbolRequest, WorkspaceSymbolRequest};
use tower_lsp::lsp_types::*;
use tricep_analysis::hir::DeclKind;
use tricep_ide::outline::{Item, outline};
use tricep_ide::workspace_symbols::workspace_symbols;

use crate::lsp::{Positions, Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.capabilities.document_symbol_provider = Some(OneOf::Left(true));
    router.capabilities.workspace_symbol_provider = Some(OneOf::Left(true));
    router.on::<DocumentSymbolRequest>(document);
    router.on::<WorkspaceSymbolRequest>(workspace);
}

fn document(
    snapshot: &Snapshot,
    params: DocumentSymbolParams,
) -> Result<Option<DocumentSymbolResponse>> {
    let file = snapshot.file(&params.text_document.uri);
    let (items, positions) = (outline(&snapshot.db, file), snapshot.positions(file));
    if snapshot.supports(|it| {
        it.text_document
            .as_ref()?
            .document_symbol
            .as_ref()?
            .hierarchical_document_symbol_support
    }) {
        return Ok(Some(nested(&positions, items).into()));
    }
    let mut flat = Vec::new();
    let mut pending: Vec<(&Item<'_>, Option<&str>)> =
        items.iter().rev().map(|item| (item, None)).collect();
    while let Some((item, container)) = pending.pop() {
        let location = Location::new(
            params.text_document.uri.clone(),
            positions.range(item.whole),
        );
        flat.push(information(
            item.name,
            item.kind,
            location,
            container.map(str::to_owned),
        ));
        pending.extend(
            item.children
                .iter()
                .rev()
                .map(|child| (child, Some(item.name))),
        );
    }
    Ok(Some(flat.into()))
}

fn workspace(
    snapshot: &Snapshot,
    params: WorkspaceSymbolParams,
) -> Result<Option<WorkspaceSymbolResponse>> {
    let found = workspace_symbols(&snapshot.db, &snapshot.workspace_files()?, &params.query)
        .into_iter()
        .map(|it| {
            information(
                it.name,
                Some(it.kind),
                snapshot.location(it.file, it.range),
                Some(snapshot.short_path(it.file)),
            )
        });
    Ok(Some(WorkspaceSymbolResponse::Flat(found.collect())))
}

#[expect(deprecated, reason = "the protocol's type has no default")]
fn nested(positions: &Positions<'_>, items: Vec<Item<'_>>) -> Vec<DocumentSymbol> {
    let symbol = |item: Item<'_>| DocumentSymbol {
        name: item.name.to_owned(),
        detail: Some(item.detail).filter(|detail| !detail.is_empty()),
        kind: symbol_kind(item.kind),
        tags: None,
        deprecated: None,
        range: positions.range(item.whole),
        selection_range: positions.range(item.name_range),
        children: (!item.children.is_empty()).then(|| nested(positions, item.children)),
    };
    items.into_iter().map(symbol).collect()
}

#[expect(deprecated, reason = "the protocol's type has no default")]
fn information(
    name: &str,
    kind: Option<DeclKind>,
    location: Location,
    container: Option<String>,
) -> SymbolInformation {
    let (name, kind) = (name.to_owned(), symbol_kind(kind));
    SymbolInformation {
        name,
        kind,
        tags: None,
        deprecated: None,
        location,
        container_name: container,
    }
}

/// Only kinds from the protocol's first version, which every editor knows.
fn symbol_kind(kind: Option<DeclKind>) -> SymbolKind {
    match kind {
        None => SymbolKind::PROPERTY,
        Some(DeclKind::Param | DeclKind::ParamValue) => SymbolKind::FIELD,
        Some(DeclKind::Var | DeclKind::ImportedName) => SymbolKind::VARIABLE,
        Some(DeclKind::Type) => SymbolKind::INTERFACE,
        Some(DeclKind::Func) => SymbolKind::FUNCTION,
        Some(DeclKind::Resource) => SymbolKind::CLASS,
        Some(DeclKind::Module | DeclKind::Test) => SymbolKind::MODULE,
        Some(DeclKind::Output) => SymbolKind::PROPERTY,
        Some(DeclKind::Metadata | DeclKind::TargetScope) => SymbolKind::CONSTANT,
        Some(DeclKind::Assert) => SymbolKind::BOOLEAN,
        Some(DeclKind::Import | DeclKind::Using | DeclKind::Extends) => SymbolKind::FILE,
        Some(DeclKind::ImportedAll | DeclKind::Extension | DeclKind::ExtensionConfig) => {
            SymbolKind::NAMESPACE
        }
    }
}
