//! Hover.

use tower_lsp::lsp_types::request::HoverRequest;
use tower_lsp::lsp_types::{
    Hover, HoverContents, HoverParams, MarkedString, MarkupKind, TextDocumentClientCapabilities,
};

use crate::lsp::{Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.capabilities.hover_provider = Some(true.into());
    router.on::<HoverRequest>(hover);
}

fn hover(snapshot: &Snapshot, params: HoverParams) -> Result<Option<Hover>> {
    let (file, offset) = snapshot.cursor(&params.text_document_position_params);
    let mut hover = tricep_ide::hover::hover(&snapshot.db, file, offset);
    if snapshot.settings.get("hover.armExpression") == Some(true) {
        hover = hover
            .map(|hover| tricep_ide::hover::with_arm_expression(&snapshot.db, file, offset, hover));
    }
    let samples = snapshot.session.environments.samples(file);
    if !samples.is_empty() {
        hover = tricep_ide::environment::with_values(&snapshot.db, file, offset, &samples, hover);
    }
    // An editor that lists no formats knows only the older form, a string of Markdown.
    let knows_markup = snapshot.supports(|it| Some(formats(it.text_document.as_ref()?).is_some()));
    Ok(hover.map(|hover| Hover {
        range: Some(snapshot.range(file, hover.range)),
        contents: match knows_markup {
            true => HoverContents::Markup(snapshot.markup(hover.markdown, formats)),
            false => HoverContents::Scalar(MarkedString::String(hover.markdown)),
        },
    }))
}

fn formats(client: &TextDocumentClientCapabilities) -> Option<&Vec<MarkupKind>> {
    client.hover.as_ref()?.content_format.as_ref()
}
