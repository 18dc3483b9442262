//! Going to a definition, to a type's definition, and along a path.

use tower_lsp::lsp_types::request::{DocumentLinkRequest, GotoDefinition, GotoTypeDefinition};
use tower_lsp::lsp_types::*;
use tricep_analysis::files::{File, FileKind};
use tricep_ide::definition::{self, Definitions, Target};
use tricep_ide::links::links;

use crate::lsp::{Result, Router, Snapshot};
use crate::registry::source::entry_point;

pub(super) fn register(router: &mut Router) {
    router.capabilities.definition_provider = Some(OneOf::Left(true));
    router.capabilities.type_definition_provider = Some(true.into());
    router.capabilities.document_link_provider = Some(DocumentLinkOptions {
        resolve_provider: None,
        work_done_progress_options: Default::default(),
    });
    router.on::<GotoDefinition>(definition);
    router.on::<GotoTypeDefinition>(type_definition);
    router.on_background::<DocumentLinkRequest>(document_links);
}

fn definition(
    snapshot: &Snapshot,
    params: GotoDefinitionParams,
) -> Result<Option<GotoDefinitionResponse>> {
    let (file, offset) = snapshot.cursor(&params.text_document_position_params);
    let takes_links = snapshot.supports(|it| it.text_document.as_ref()?.definition?.link_support);
    let found = definition::definition(&snapshot.db, file, offset, &|template| {
        published_source(snapshot, template)
    });
    Ok(found.map(|found| response(snapshot, file, found, takes_links)))
}

fn type_definition(
    snapshot: &Snapshot,
    params: GotoDefinitionParams,
) -> Result<Option<GotoDefinitionResponse>> {
    let (file, offset) = snapshot.cursor(&params.text_document_position_params);
    let takes_links =
        snapshot.supports(|it| it.text_document.as_ref()?.type_definition?.link_support);
    Ok(definition::type_definition(&snapshot.db, file, offset)
        .map(|found| response(snapshot, file, found, takes_links)))
}

fn document_links(
    snapshot: &Snapshot,
    params: DocumentLinkParams,
) -> Result<Option<Vec<DocumentLink>>> {
    let file = snapshot.file(&params.text_document.uri);
    let link = |(range, target)| DocumentLink {
        range: snapshot.range(file, range),
        target: Some(snapshot.uri(target)),
        tooltip: None,
        data: None,
    };
    Ok(Some(
        links(&snapshot.db, file).into_iter().map(link).collect(),
    ))
}

fn published_source(snapshot: &Snapshot, template: File) -> Option<File> {
    let db = &snapshot.db;
    let path = (template.kind(db) == FileKind::Json).then(|| entry_point(template.path(db)))??;
    Some(File::at(db, &path))
}

fn response(
    snapshot: &Snapshot,
    file: File,
    found: Definitions,
    takes_links: bool,
) -> GotoDefinitionResponse {
    if !takes_links {
        return found
            .targets
            .iter()
            .map(|it| snapshot.location(it.file, it.name))
            .collect::<Vec<_>>()
            .into();
    }
    let link = |target: &Target| LocationLink {
        origin_selection_range: Some(snapshot.range(file, found.from)),
        target_uri: snapshot.uri(target.file),
        target_range: snapshot.range(target.file, target.whole),
        target_selection_range: snapshot.range(target.file, target.name),
    };
    found.targets.iter().map(link).collect::<Vec<_>>().into()
}
