//! Signature help.

use tower_lsp::lsp_types::request::SignatureHelpRequest;
use tower_lsp::lsp_types::*;
use tricep_ide::signature_help::{self, Overload};

use crate::lsp::{Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.capabilities.signature_help_provider = Some(SignatureHelpOptions {
        trigger_characters: Some(vec!["(".into(), ",".into()]),
        retrigger_characters: Some(vec![")".into()]),
        ..Default::default()
    });
    router.on::<SignatureHelpRequest>(signature_help);
}

fn signature_help(
    snapshot: &Snapshot,
    params: SignatureHelpParams,
) -> Result<Option<SignatureHelp>> {
    let (file, offset) = snapshot.cursor(&params.text_document_position_params);
    let Some(help) = signature_help::signature_help(&snapshot.db, file, offset) else {
        return Ok(None);
    };
    let signatures = help
        .overloads
        .iter()
        .map(|it| signature(snapshot, it, &help.documentation))
        .collect();
    let active_parameter = help.overloads[help.active]
        .active_parameter
        .map(|it| it as u32);
    Ok(Some(SignatureHelp {
        signatures,
        active_signature: Some(help.active as u32),
        active_parameter,
    }))
}

fn signature(snapshot: &Snapshot, overload: &Overload, markdown: &str) -> SignatureInformation {
    let documentation = |markdown: &str| {
        let is_shown = !markdown.is_empty();
        is_shown.then(|| {
            snapshot.documentation(markdown.to_owned(), |it| {
                settings(it)?.documentation_format.as_ref()
            })
        })
    };
    let takes_offsets = snapshot.supports(|it| {
        settings(it.text_document.as_ref()?)?
            .parameter_information
            .as_ref()?
            .label_offset_support
    });
    let takes_active =
        snapshot.supports(|it| settings(it.text_document.as_ref()?)?.active_parameter_support);
    // These offsets count UTF-16 units, whatever was agreed for positions.
    let units = |bytes: usize| overload.label[..bytes].encode_utf16().count() as u32;
    let parameters = overload
        .parameters
        .iter()
        .map(|parameter| ParameterInformation {
            label: match takes_offsets {
                true => ParameterLabel::LabelOffsets([
                    units(parameter.range.start),
                    units(parameter.range.end),
                ]),
                false => ParameterLabel::Simple(overload.label[parameter.range.clone()].to_owned()),
            },
            documentation: documentation(&parameter.documentation),
        });
    SignatureInformation {
        label: overload.label.clone(),
        documentation: documentation(markdown),
        // The protocol cannot say that no parameter is active: the first would be.
        parameters: Some(
            parameters
                .filter(|_| overload.active_parameter.is_some())
                .collect(),
        ),
        active_parameter: overload
            .active_parameter
            .filter(|_| takes_active)
            .map(|it| it as u32),
    }
}

fn settings(client: &TextDocumentClientCapabilities) -> Option<&SignatureInformationSettings> {
    client
        .signature_help
        .as_ref()?
        .signature_information
        .as_ref()
}
