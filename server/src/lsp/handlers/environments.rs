//! `tricep/environments` and `tricep/chooseEnvironment`.

use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::{TextDocumentIdentifier, Url};
use tricep_analysis::files::File;
use tricep_ide::environment::{self, is_environment};

use super::DocumentParams;
use crate::lsp::environments::{Choice, Selection};
use crate::lsp::main_loop::Event;
use crate::lsp::{Error, Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.custom_background("tricep/environments", list);
    router.custom("tricep/chooseEnvironment", choose);
}

#[derive(Serialize)]
pub(super) struct Environment {
    uri: Url,
    pub(super) name: String,
    path: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Environments {
    environments: Vec<Environment>,
    active: Option<Environment>,
    is_automatic: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    choices: Option<Vec<Choice>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChooseParams {
    text_document: TextDocumentIdentifier,
    environment: Option<Url>,
}

impl Environment {
    pub(super) fn new(snapshot: &Snapshot, selection: &Selection, file: File) -> Environment {
        Environment {
            uri: snapshot.uri(file),
            name: environment::name(&snapshot.db, file, &selection.all),
            path: snapshot.short_path(file),
        }
    }
}

fn list(snapshot: &Snapshot, params: DocumentParams) -> Result<Environments> {
    let selection = snapshot.selection(snapshot.file(&params.text_document.uri))?;
    let described = |file: File| Environment::new(snapshot, &selection, file);
    Ok(Environments {
        environments: selection.all.iter().copied().map(described).collect(),
        active: selection.active.map(described),
        is_automatic: selection.active.is_some() && !selection.is_chosen,
        choices: None,
    })
}

fn choose(snapshot: &Snapshot, params: ChooseParams) -> Result<Environments> {
    let (db, state) = (&snapshot.db, &snapshot.session.environments);
    let text_document = params.text_document;
    let selection = snapshot.selection(snapshot.file(&text_document.uri))?;
    match params.environment.map(|uri| snapshot.file(&uri)) {
        Some(chosen) if is_environment(db, chosen) => {
            state.choose(chosen.path(db).to_owned(), true)
        }
        Some(other) => {
            return Err(Error::Refused(format!(
                "{} is not a parameter file whose template is known.",
                snapshot.short_path(other)
            )));
        }
        None => {
            for file in selection.all {
                state.choose(file.path(db).to_owned(), false);
            }
        }
    }
    let answer = list(snapshot, DocumentParams { text_document });
    snapshot.host().send(Event::EnvironmentChosen);
    Ok(Environments {
        choices: Some(state.choices()),
        ..answer?
    })
}
