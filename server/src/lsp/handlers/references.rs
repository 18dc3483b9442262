//! References, highlights, and the index that makes searches of the workspace quick.

use tower_lsp::lsp_types::request::{DocumentHighlightRequest, References};
use tower_lsp::lsp_types::*;
use tricep_ide::index::summary;
use tricep_ide::references::{self, Reference};

use crate::lsp::{Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.capabilities.references_provider = Some(OneOf::Left(true));
    router.capabilities.document_highlight_provider = Some(OneOf::Left(true));
    router.on::<References>(references);
    router.on::<DocumentHighlightRequest>(highlights);
    router.on_index(|snapshot, file| {
        // An open file changes with each key, and its summary is needed only when a search starts in another.
        if snapshot.version(file).is_none() {
            summary(&snapshot.db, file);
        }
    });
}

fn references(snapshot: &Snapshot, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
    let (file, offset) = snapshot.cursor(&params.text_document_position);
    let mut found = references::references(&snapshot.db, file, offset, snapshot)?;
    found.retain(|it| params.context.include_declaration || !it.is_declaration);
    let by_file = found
        .chunk_by(|left, right| left.file == right.file)
        .flat_map(|same| {
            let (uri, positions) = (snapshot.uri(same[0].file), snapshot.positions(same[0].file));
            same.iter()
                .map(move |it| Location::new(uri.clone(), positions.range(it.range)))
        });
    Ok(Some(by_file.collect()))
}

fn highlights(
    snapshot: &Snapshot,
    params: DocumentHighlightParams,
) -> Result<Option<Vec<DocumentHighlight>>> {
    let (file, offset) = snapshot.cursor(&params.text_document_position_params);
    let positions = snapshot.positions(file);
    let highlight = |it: Reference| DocumentHighlight {
        range: positions.range(it.range),
        kind: Some(if it.is_declaration {
            DocumentHighlightKind::WRITE
        } else {
            DocumentHighlightKind::READ
        }),
    };
    Ok(Some(
        references::highlights(&snapshot.db, file, offset)
            .into_iter()
            .map(highlight)
            .collect(),
    ))
}
