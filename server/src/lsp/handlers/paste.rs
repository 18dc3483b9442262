//! `tricep/pasteAsBicep`: JSON from the clipboard as Bicep. The editor inserts it.

use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::TextDocumentPositionParams;
use tricep_decompile::{PasteKind, paste};

use crate::lsp::{Error, Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.custom("tricep/pasteAsBicep", paste_as_bicep);
}

#[derive(Deserialize)]
struct Params {
    #[serde(flatten)]
    place: TextDocumentPositionParams,
    text: String,
}

#[derive(Serialize)]
struct Pasted {
    text: String,
    kind: &'static str,
    warnings: Vec<String>,
}

fn paste_as_bicep(snapshot: &Snapshot, params: Params) -> Result<Option<Pasted>> {
    let (file, offset) = snapshot.cursor(&params.place);
    let pasted = paste(&snapshot.db, file, offset, &params.text);
    let pasted = pasted
        .map_err(|problem| Error::Refused(format!("The JSON cannot be converted, at {problem}")))?;
    Ok(pasted.map(|it| Pasted {
        text: it.text,
        kind: match it.kind {
            PasteKind::Template => "template",
            PasteKind::Resources => "resources",
            PasteKind::Value => "value",
        },
        warnings: it.warnings.iter().map(ToString::to_string).collect(),
    }))
}
