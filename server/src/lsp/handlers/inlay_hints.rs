//! Inlay hints.

use tower_lsp::lsp_types::request::InlayHintRequest;
use tower_lsp::lsp_types::{InlayHint, InlayHintKind, InlayHintParams, OneOf};
use tricep_ide::inlay_hints::{Hint, HintKind, inlay_hints};

use crate::lsp::{Result, Router, Snapshot};

/// Each kind's setting, and whether it is on by default.
const SETTINGS: [(HintKind, &str, bool); 4] = [
    (HintKind::Value, "inlayHints.values", false),
    (HintKind::Type, "inlayHints.types", false),
    (HintKind::Reminder, "inlayHints.onlyIfNotExists", true),
    (HintKind::Role, "inlayHints.roles", true),
];

pub(super) fn register(router: &mut Router) {
    router.capabilities.inlay_hint_provider = Some(OneOf::Left(true));
    router.on::<InlayHintRequest>(hints);
}

fn hints(snapshot: &Snapshot, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
    let file = snapshot.file(&params.text_document.uri);
    let positions = snapshot.positions(file);
    let wanted = SETTINGS
        .iter()
        .filter(|(_, key, default)| snapshot.settings.get(key).unwrap_or(*default));
    let wanted: Vec<HintKind> = wanted.map(|(kind, ..)| *kind).collect();
    let hint = |hint: Hint| InlayHint {
        position: positions.position(hint.offset),
        label: hint.label.into(),
        kind: (hint.kind == HintKind::Type).then_some(InlayHintKind::TYPE),
        text_edits: None,
        tooltip: None,
        padding_left: Some(true),
        padding_right: None,
        data: None,
    };
    let within = positions.text_range(params.range);
    let mut hints = inlay_hints(&snapshot.db, file, within, &wanted);
    if snapshot.settings.get("inlayHints.plan") != Some(false)
        && let Some(of_plan) = snapshot.session.environments.hints(file)
    {
        of_plan.add_to(&snapshot.db, file, within, &mut hints);
    }
    Ok(Some(hints.into_iter().map(hint).collect()))
}
