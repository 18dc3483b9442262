//! One file a feature. Each has a `register`, which announces its capability and names its handlers.

mod build;
mod calls;
mod code_actions;
mod completion;
mod definition;
mod deploy;
mod diagnostics;
mod environments;
mod formatting;
mod graph;
mod hover;
mod inlay_hints;
mod paste;
mod plan_view;
mod references;
mod rename;
mod restore;
mod semantic_tokens;
mod signature_help;
mod structure;
mod symbols;
mod test_requests;
mod types;
mod upgrade;

use tower_lsp::lsp_types::TextDocumentIdentifier;

pub(super) use self::deploy::Builds;
pub(super) use self::restore::policy as restore_policy;
use super::Router;

/// The parameters of our own requests about a whole document.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct DocumentParams {
    text_document: TextDocumentIdentifier,
}

pub(super) fn register(router: &mut Router) {
    calls::register(router);
    code_actions::register(router);
    build::register(router);
    completion::register(router);
    definition::register(router);
    deploy::register(router);
    diagnostics::register(router);
    environments::register(router);
    test_requests::register(router);
    formatting::register(router);
    graph::register(router);
    hover::register(router);
    inlay_hints::register(router);
    plan_view::register(router);
    paste::register(router);
    references::register(router);
    rename::register(router);
    restore::register(router);
    semantic_tokens::register(router);
    signature_help::register(router);
    structure::register(router);
    symbols::register(router);
    types::register(router);
    upgrade::register(router);
}
