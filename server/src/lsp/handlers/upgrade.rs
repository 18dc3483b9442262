//! The actions that upgrade a module or an API version, and the command `tricep.showUpgrade`, which they run.
//!
//! The report may need a download and two plans, so it is made on a thread of its own, in forks of
//! the database. It opens as a text file, which any editor can show.

use std::path::PathBuf;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::*;
use tricep_analysis::catalog::data_folder;
use tricep_analysis::db::{Database, Db};
use tricep_analysis::files::{File, FileKind};
use tricep_ide::upgrade::{Upgradable, is_version, report};

use crate::disk::Disk;
use crate::lsp::{Error, Host, Result, Router, Snapshot};
use crate::registry::{self, Job, Policy};
use crate::threads::{Interruption, guard};
use crate::write;

const COMMAND: &str = "tricep.showUpgrade";

/// The command's argument. It names both versions, since the file may have either by the time that it runs.
#[derive(Serialize, Deserialize)]
struct Upgrade {
    uri: Url,
    position: usize,
    subject: String,
    from: String,
    to: String,
}

pub(super) fn register(router: &mut Router) {
    router.command(COMMAND, show_upgrade);
}

/// Empty unless `range` lies in a type or a path that has a newer version.
pub(super) fn actions(snapshot: &Snapshot, uri: &Url, range: Range) -> Result<Vec<CodeAction>> {
    let (db, file) = (&snapshot.db, snapshot.file(uri));
    let Some(upgradable) = Upgradable::at(db, file, snapshot.positions(file).text_range(range))
    else {
        return Ok(Vec::new());
    };
    let Some(to) = upgradable.newer_versions(db).into_iter().next() else {
        return Ok(Vec::new());
    };
    let edit = snapshot.workspace_edit(Vec::from_iter(upgradable.edit(db, &to)))?;
    let titles = [
        format!("Upgrade to {to}, and show what changes"),
        format!("Show what upgrading to {to} would change"),
    ];
    let argument = serde_json::to_value(Upgrade {
        uri: uri.clone(),
        position: upgradable.position,
        subject: upgradable.subject,
        from: upgradable.version,
        to,
    })?;
    let action = |(title, edit): (String, Option<WorkspaceEdit>)| CodeAction {
        kind: Some(CodeActionKind::REFACTOR_REWRITE),
        command: Some(Command::new(
            title.clone(),
            COMMAND.to_owned(),
            Some(vec![argument.clone()]),
        )),
        title,
        edit,
        ..CodeAction::default()
    };
    Ok(titles
        .into_iter()
        .zip([Some(edit), None])
        .map(action)
        .collect())
}

fn show_upgrade(snapshot: &Snapshot, arguments: Vec<Value>) -> Result<Value> {
    let upgrade: Upgrade =
        serde_json::from_value(arguments.into_iter().next().unwrap_or_default())?;
    let db = &snapshot.db;
    let upgradable = Upgradable::numbered(db, snapshot.file(&upgrade.uri), upgrade.position)
        .filter(|it| {
            it.subject == upgrade.subject && is_version(&upgrade.from) && is_version(&upgrade.to)
        })
        .ok_or_else(|| {
            Error::Refused(
                "The file has changed since this action was offered. Ask for it again.".into(),
            )
        })?;
    let mut parameter_files: Vec<PathBuf> = snapshot
        .workspace_files()?
        .into_iter()
        .filter(|file| file.kind(db) == FileKind::Parameters)
        .map(|file| file.path(db).to_owned())
        .collect();
    parameter_files.sort();
    let (mut old, mut new, policy) = (db.fork(), db.fork(), super::restore::policy(snapshot));
    let opens_documents =
        snapshot.supports(|it| Some(it.window.as_ref()?.show_document.as_ref()?.support));
    snapshot.host().spawn(move |host| {
        let _progress = host.client.progress("Comparing the two versions");
        let text = guard(|| {
            for (db, version) in [(&mut old, &upgrade.from), (&mut new, &upgrade.to)] {
                upgradable.set_version(db, version);
                restore(host, &policy, db, &upgradable)?;
            }
            let Upgrade {
                subject, from, to, ..
            } = &upgrade;
            let report = report(&old, &new, &upgradable, &parameter_files);
            Ok(format!("{subject}: {from} => {to}\n{report}"))
        });
        let text = text.unwrap_or_else(|interruption| match interruption {
            Interruption::Panicked(message) => {
                anyhow::bail!("a bug in Tricep stopped it: {message}")
            }
            Interruption::Cancelled => anyhow::bail!("it was cancelled"),
        });
        if let Err(error) = text.and_then(|text| show(host, text, opens_documents)) {
            let message = format!("Cannot compare the two versions: {error:#}");
            host.client.show_message(MessageType::ERROR, message);
        }
    });
    Ok(Value::Null)
}

/// Fails unless the module of `upgradable` is in the cache afterwards.
fn restore(
    host: &Host,
    policy: &Policy,
    db: &mut Database,
    upgradable: &Upgradable,
) -> anyhow::Result<()> {
    let jobs = Job::for_missing(db, File::at(db, &upgradable.path));
    if !jobs.is_empty() && !policy.is_offline {
        let outcomes = registry::restore(policy, &jobs, &|_| {})?;
        registry::record_outcomes(db, &outcomes);
        host.restored(outcomes);
    }
    upgradable.require_module(db).map_err(anyhow::Error::msg)
}

fn show(host: &Host, text: String, opens_documents: bool) -> anyhow::Result<()> {
    if !opens_documents {
        host.client.show_message(MessageType::INFO, text);
        return Ok(());
    }
    let folder = data_folder(&Disk).context("there is no home folder to keep the report in")?;
    let path = folder.join("upgrade.txt");
    write::creating_folders(&path, text.as_bytes())?;
    let params = ShowDocumentParams {
        uri: Url::from_file_path(&path)
            .ok()
            .context("the report's path is not absolute")?,
        external: None,
        take_focus: Some(true),
        selection: None,
    };
    let client = host.client.clone();
    host.client.request::<ShowDocument>(params, move |answer| {
        if !answer.is_some_and(|it| it.success) {
            client.show_message(MessageType::INFO, text);
        }
    });
    Ok(())
}
