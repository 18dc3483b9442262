//! Folding and selection ranges.

use tower_lsp::lsp_types::request::{FoldingRangeRequest, SelectionRangeRequest};
use tower_lsp::lsp_types::*;
use tricep_ide::folding::{Fold, FoldKind, folds};
use tricep_ide::selection::selection_ranges;

use crate::lsp::{Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.capabilities.folding_range_provider = Some(true.into());
    router.capabilities.selection_range_provider = Some(true.into());
    router.on::<FoldingRangeRequest>(folding);
    router.on::<SelectionRangeRequest>(selection);
}

fn folding(snapshot: &Snapshot, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
    let range = |fold: Fold| FoldingRange {
        start_line: fold.first,
        end_line: fold.last,
        kind: match fold.kind {
            FoldKind::Code => None,
            FoldKind::Comment => Some(FoldingRangeKind::Comment),
            FoldKind::Imports => Some(FoldingRangeKind::Imports),
            FoldKind::Region => Some(FoldingRangeKind::Region),
        },
        ..Default::default()
    };
    Ok(Some(
        folds(&snapshot.db, snapshot.file(&params.text_document.uri))
            .into_iter()
            .map(range)
            .collect(),
    ))
}

fn selection(
    snapshot: &Snapshot,
    params: SelectionRangeParams,
) -> Result<Option<Vec<SelectionRange>>> {
    let file = snapshot.file(&params.text_document.uri);
    let positions = snapshot.positions(file);
    let around = |position: Position| {
        selection_ranges(&snapshot.db, file, positions.offset(position))
            .into_iter()
            .fold(None, |parent, range| {
                Some(SelectionRange {
                    range: positions.range(range),
                    parent: parent.map(Box::new),
                })
            })
    };
    Ok(params.positions.into_iter().map(around).collect())
}
