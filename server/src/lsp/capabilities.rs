//! The parameters of `initialize`, adjusted so that lsp-types reads them as the protocol means them.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp::lsp_types::{ClientCapabilities, MarkupKind, ResourceOperationKind};

const MARKUP_LISTS: [&str; 3] = [
    "/textDocument/hover/contentFormat",
    "/textDocument/completion/completionItem/documentationFormat",
    "/textDocument/signatureHelp/signatureInformation/documentationFormat",
];

/// The protocol forbids failing on a value that a later version adds, but lsp-types does. So such a value is dropped,
/// and a capability that is still unreadable counts as absent.
pub(super) fn make_readable(initialize: &mut Value) {
    let Some(params) = initialize.as_object_mut() else {
        return;
    };
    params.remove("trace");
    let Some(capabilities) = params.get_mut("capabilities") else {
        return;
    };
    // This version reads the capability under a misspelt name.
    if let Some(Value::Object(workspace)) = capabilities.get_mut("workspace")
        && let Some(diagnostics) = workspace.remove("diagnostics")
    {
        workspace.insert("diagnostic".to_owned(), diagnostics);
    }
    MARKUP_LISTS
        .iter()
        .for_each(|list| keep_known::<MarkupKind>(capabilities.pointer_mut(list)));
    if let Some(Value::Object(edit)) = capabilities.pointer_mut("/workspace/workspaceEdit") {
        keep_known::<ResourceOperationKind>(edit.get_mut("resourceOperations"));
        edit.remove("failureHandling");
    }
    let is_readable = |capabilities: &Value| ClientCapabilities::deserialize(capabilities).is_ok();
    if !is_readable(capabilities)
        && let Some(groups) = capabilities.as_object_mut()
    {
        groups.retain(|name, group| {
            let Some(features) = group.as_object_mut() else {
                return false;
            };
            features.retain(|feature, value| is_readable(&json!({ name: { feature: value } })));
            true
        });
    }
}

fn keep_known<T: DeserializeOwned>(list: Option<&mut Value>) {
    if let Some(Value::Array(values)) = list {
        values.retain(|value| T::deserialize(value).is_ok());
    }
}
