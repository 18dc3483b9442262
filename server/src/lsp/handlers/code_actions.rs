//! Code actions. Their edits wait for `codeAction/resolve` if the editor can ask for them later.

use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::request::{CodeActionRequest, CodeActionResolveRequest};
use tower_lsp::lsp_types::*;
use tricep_analysis::edit;
use tricep_ide::assists::{Assist, Kind, Request, Resolve, assists};

use crate::lsp::{Error, Result, Router, Snapshot};

/// What it takes to find an action again.
#[derive(Serialize, Deserialize)]
struct Origin {
    uri: Url,
    version: Option<i32>,
    range: Range,
}

pub(super) fn register(router: &mut Router) {
    let kinds = [
        Kind::Fix,
        Kind::Extract,
        Kind::Inline,
        Kind::Rewrite,
        Kind::Source,
        Kind::FixAll,
        Kind::OrganizeImports,
    ];
    let options = CodeActionOptions {
        code_action_kinds: Some(kinds.map(|kind| kind.name().into()).into()),
        resolve_provider: Some(true),
        work_done_progress_options: Default::default(),
    };
    // An editor without this takes only commands, which cannot carry edits.
    let client = router
        .client
        .text_document
        .as_ref()
        .and_then(|it| it.code_action.as_ref());
    let takes_actions = client.is_some_and(|it| it.code_action_literal_support.is_some());
    router.capabilities.code_action_provider =
        takes_actions.then_some(CodeActionProviderCapability::Options(options));
    // Editors ask by themselves whenever the cursor moves, and the next key must not wait for that.
    router.on_background::<CodeActionRequest>(list);
    router.on::<CodeActionResolveRequest>(resolve);
}

fn list(snapshot: &Snapshot, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
    let CodeActionParams {
        text_document: TextDocumentIdentifier { uri },
        range,
        context,
        ..
    } = params;
    let is_automatic = context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC);
    let wants = |kind: Kind| match context.only.as_deref() {
        // No editor shows actions on the whole file unless the user asks.
        None | Some([]) => !(is_automatic && is_within(kind.name(), "source")),
        Some(only) => only
            .iter()
            .any(|wanted| is_within(kind.name(), wanted.as_str())),
    };
    let is_lazy = snapshot.supports(|it| {
        let actions = it.text_document.as_ref()?.code_action.as_ref()?;
        Some(
            actions.data_support?
                && actions
                    .resolve_support
                    .as_ref()?
                    .properties
                    .iter()
                    .any(|it| it == "edit"),
        )
    });
    let resolve = match () {
        _ if is_lazy => Resolve::None,
        _ if is_automatic => Resolve::Cheap,
        _ => Resolve::All,
    };
    let file = snapshot.file(&uri);
    let origin = Origin {
        uri,
        version: snapshot.version(file),
        range,
    };
    let data = is_lazy.then(|| serde_json::to_value(&origin)).transpose()?;
    let marks_preferred = !snapshot.supports(|it| {
        Some(
            !it.text_document
                .as_ref()?
                .code_action
                .as_ref()?
                .is_preferred_support?,
        )
    });
    let mut actions = Vec::new();
    for assist in find(snapshot, &origin, &wants, resolve) {
        let edit = assist.edits.map(|edits| workspace_edit(snapshot, edits));
        let edit = match edit.transpose() {
            Err(Error::Refused(_)) => continue,
            edit => edit?,
        };
        actions.push(CodeActionOrCommand::CodeAction(CodeAction {
            edit,
            title: assist.title,
            kind: Some(assist.kind.name().into()),
            diagnostics: assist
                .fixes_problem
                .map(|diagnostic| vec![snapshot.diagnostic(file, diagnostic)]),
            is_preferred: (marks_preferred && assist.kind == Kind::PreferredFix).then_some(true),
            data: data.clone(),
            ..CodeAction::default()
        }));
    }
    if wants(Kind::Rewrite) {
        let upgrades = super::upgrade::actions(snapshot, &origin.uri, range)?;
        actions.extend(upgrades.into_iter().map(CodeActionOrCommand::CodeAction));
    }
    Ok(Some(actions))
}

fn resolve(snapshot: &Snapshot, mut action: CodeAction) -> Result<CodeAction> {
    let Some(data) = action.data.as_ref().filter(|_| action.edit.is_none()) else {
        return Ok(action);
    };
    let origin = Origin::deserialize(data)?;
    let outdated = || {
        Error::Refused(
            "The file has changed since this action was offered. Ask for it again.".into(),
        )
    };
    if snapshot.version(snapshot.file(&origin.uri)) != origin.version {
        return Err(outdated());
    }
    let wants = |kind: Kind| {
        action
            .kind
            .as_ref()
            .is_none_or(|chosen| chosen.as_str() == kind.name())
    };
    let found = find(snapshot, &origin, &wants, Resolve::One(&action.title));
    action.edit = Some(workspace_edit(
        snapshot,
        found
            .into_iter()
            .find_map(|it| it.edits)
            .ok_or_else(outdated)?,
    )?);
    Ok(action)
}

fn find<'db>(
    snapshot: &'db Snapshot,
    origin: &Origin,
    wants: &dyn Fn(Kind) -> bool,
    resolve: Resolve<'_>,
) -> Vec<Assist<'db>> {
    let file = snapshot.file(&origin.uri);
    let request = Request {
        file,
        range: snapshot.positions(file).text_range(origin.range),
        wants,
        resolve,
        can_create_files: snapshot.can_create_files(),
        uses_plan: snapshot.session.planned.has_findings(file),
        roots: snapshot.roots(),
        workspace: &|| {
            snapshot
                .indexed_files()
                .chain(snapshot.open_files())
                .collect()
        },
    };
    assists(&snapshot.db, &request)
}

fn workspace_edit(
    snapshot: &Snapshot,
    edits: std::result::Result<Vec<edit::TextEdit>, String>,
) -> Result<WorkspaceEdit> {
    snapshot.workspace_edit(edits.map_err(Error::Refused)?)
}

/// Kinds form a tree: `refactor.extract` lies within `refactor`, and everything within the empty kind.
fn is_within(kind: &str, group: &str) -> bool {
    group.is_empty()
        || kind
            .strip_prefix(group)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
