//! Renaming symbols, and following files and folders that the editor moves.

use std::path::PathBuf;

use tower_lsp::lsp_types::request::{PrepareRenameRequest, Rename, WillRenameFiles};
use tower_lsp::lsp_types::*;
use tricep_analysis::edit;
use tricep_ide::{moves, rename};

use crate::lsp::{Result, Router, Snapshot, uri};

pub(super) fn register(router: &mut Router) {
    // The protocol allows options only for an editor that prepares.
    let prepares = router
        .client
        .text_document
        .as_ref()
        .and_then(|it| it.rename.as_ref()?.prepare_support);
    router.capabilities.rename_provider = Some(match prepares {
        Some(true) => OneOf::Right(RenameOptions {
            prepare_provider: prepares,
            work_done_progress_options: Default::default(),
        }),
        _ => OneOf::Left(true),
    });
    // Any file can be the argument of `loadTextContent`.
    let pattern = FileOperationPattern {
        glob: "**/*".to_owned(),
        ..Default::default()
    };
    let filters = vec![FileOperationFilter {
        scheme: Some("file".to_owned()),
        pattern,
    }];
    let operations = router
        .capabilities
        .workspace
        .get_or_insert_default()
        .file_operations
        .get_or_insert_default();
    operations.will_rename = Some(FileOperationRegistrationOptions { filters });
    operations.did_rename = operations.will_rename.clone();
    router.on::<PrepareRenameRequest>(prepare);
    router.on_workspace_edit::<Rename>(rename);
    router.on_workspace_edit::<WillRenameFiles>(will_rename_files);
}

fn prepare(
    snapshot: &Snapshot,
    params: TextDocumentPositionParams,
) -> Result<Option<PrepareRenameResponse>> {
    let (file, offset) = snapshot.cursor(&params);
    let (range, placeholder) = rename::prepare(&snapshot.db, file, offset)?;
    Ok(Some(PrepareRenameResponse::RangeWithPlaceholder {
        range: snapshot.range(file, range),
        placeholder,
    }))
}

fn rename(snapshot: &Snapshot, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
    let (file, offset) = snapshot.cursor(&params.text_document_position);
    workspace_edit(
        snapshot,
        rename::rename(&snapshot.db, file, offset, &params.new_name, snapshot)?,
    )
}

fn will_rename_files(
    snapshot: &Snapshot,
    params: RenameFilesParams,
) -> Result<Option<WorkspaceEdit>> {
    let path = |uri: &str| uri::to_file_path(&uri.parse().ok()?);
    let moves = params
        .files
        .iter()
        .filter_map(|it| path(&it.old_uri).zip(path(&it.new_uri)));
    let moves: Vec<(PathBuf, PathBuf)> = moves.collect();
    workspace_edit(
        snapshot,
        moves::path_edits(&snapshot.db, &snapshot.workspace_files()?, &moves),
    )
}

fn workspace_edit(
    snapshot: &Snapshot,
    edits: Vec<edit::TextEdit>,
) -> Result<Option<WorkspaceEdit>> {
    (!edits.is_empty())
        .then(|| snapshot.workspace_edit(edits))
        .transpose()
}
