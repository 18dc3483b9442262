//! `tricep/deployCommand`: builds a template, and gives the `az` command that previews or deploys it.
//!
//! The server never runs the command. The editor types it into a terminal, where the user reads it first.
//!
//! `az` is given JSON, since Microsoft's compiler, which it would call for Bicep, does not know the dialect. The files go
//! to a private folder that lasts as long as the server. Parameters that may hold a secret are not written at all: the
//! command pipes them from `tricep build-params`, which also reads the terminal's environment variables and not ours.

mod shell;
mod target;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Context as _;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tower_lsp::lsp_types::TextDocumentIdentifier;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::declarations;
use tricep_analysis::interface::extended;
use tricep_analysis::resolve::target_scope;
use tricep_analysis::secrets::hides_values;
use tricep_compiler::build::{self, Environment, Failure, UsedTemplate};
use tricep_compiler::inputs::inputs;
use tricep_compiler::offline::Prepared;
use tricep_ide::environment;
use tricep_plan::Context;

use self::shell::Shell;
use self::target::Target;
use super::build::explain;
use super::plan_view::describe;
use crate::cli::report::printable;
use crate::lsp::environments::Selection;
use crate::lsp::{Error, Result, Router, Snapshot};
use crate::threads::locked;

const ENVIRONMENT: &str = "environment";

pub(super) fn register(router: &mut Router) {
    router.custom("tricep/deployCommand", deploy_command);
}

/// A folder for each command that was given, so that none changes under a terminal that is still open.
#[derive(Default)]
pub(in crate::lsp) struct Builds(Mutex<Vec<TempDir>>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    text_document: TextDocumentIdentifier,
    action: Action,
    shell: Option<String>,
    answers: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Action {
    WhatIf,
    Deploy,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Questions {
        questions: Vec<Question>,
    },
    Command {
        command: String,
        cwd: PathBuf,
        title: String,
    },
}

#[derive(Serialize)]
struct Question {
    key: &'static str,
    prompt: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    choices: Option<Vec<Choice>>,
}

#[derive(Serialize)]
struct Choice {
    label: String,
    value: String,
}

fn deploy_command(snapshot: &Snapshot, params: Params) -> Result<Answer> {
    let (db, answers) = (&snapshot.db, params.answers.unwrap_or_default());
    let file = snapshot.file(&params.text_document.uri);
    if params.text_document.uri.scheme() != "file" || !snapshot.is_source(file) {
        let reason = "Only a .bicep or .bicepparam file on the disk can be deployed.";
        return Err(Error::Refused(reason.to_owned()));
    }
    let selection = snapshot.selection(file)?;
    let Some(root) = root_of(snapshot, file, &selection, answers.get(ENVIRONMENT)) else {
        let questions = vec![which_environment(snapshot, &selection)];
        return Ok(Answer::Questions { questions });
    };
    let context = Context::of(db, root);
    let prepared = Prepared::new(db, root, context.clone(), &[]);
    let prepared = prepared.map_err(|obstacle| Error::Refused(describe(snapshot, &obstacle)))?;
    require_saved(snapshot, root)?;
    let is_json = prepared.file != root;
    if is_json {
        require_saved(snapshot, prepared.file)?;
        // `az` would deploy a placeholder as it stands.
        if let Some(note) = prepared.notes.first() {
            return Err(Error::Refused(format!("{note} Deploy with that tool.")));
        }
    }
    let target = Target::new(target_scope(db, prepared.template), &context, &answers)?;
    if !target.questions.is_empty() {
        let questions = target.questions;
        return Ok(Answer::Questions { questions });
    }

    let (verb, title) = match params.action {
        Action::WhatIf => ("what-if", "What-if"),
        Action::Deploy => ("create", "Deploy"),
    };
    let mut words = ["az", "deployment", target.command, verb]
        .map(String::from)
        .to_vec();
    words.extend(target.flags);
    let refused = |failure: Box<Failure>| Error::Refused(explain(snapshot, &failure));
    let folder = private_folder()?;
    match template(snapshot, prepared.file, params.action).map_err(refused)? {
        UsedTemplate::Json(text) => {
            // `az` names the deployment after this file.
            let path = write(&folder, prepared.template.path(db), "json", &text)?;
            words.extend(["--template-file".to_owned(), path]);
        }
        UsedTemplate::Spec(id) => words.extend(["--template-spec".to_owned(), id]),
        UsedTemplate::None => return Err(Error::Refused("It is not `using` a template.".into())),
    }
    let shell = Shell::named(params.shell.as_deref());
    let mut command = String::new();
    if is_json || root.kind(db) == FileKind::Parameters {
        let source = if is_json {
            root.path(db).to_string_lossy().into_owned()
        } else if may_hold_secret(db, root) {
            command = shell.line(&parameters_command(root.path(db))?)? + " | ";
            "-".to_owned()
        } else {
            let text = build::parameters(db, root, Environment::Read).map_err(refused)?;
            write(&folder, root.path(db), "parameters.json", &text)?
        };
        words.extend(["--parameters".to_owned(), format!("@{source}")]);
    }
    command += &shell.line(&words)?;
    let name = environment::name(db, root, &selection.all);
    locked(&snapshot.session.environments.builds.0).push(folder);
    Ok(Answer::Command {
        command,
        cwd: root.path(db).parent().unwrap_or(Path::new("")).to_owned(),
        title: format!("{title}: {}", printable(&name)),
    })
}

/// `None` if the user must say which environment is meant.
fn root_of(
    snapshot: &Snapshot,
    file: File,
    selection: &Selection,
    answer: Option<&String>,
) -> Option<File> {
    if let Some(answer) = answer {
        let mut all = selection.all.iter().copied();
        return all.find(|&it| snapshot.uri(it).as_str() == answer);
    }
    let is_alone = selection.all.is_empty() || selection.all.contains(&file);
    let is_meant_alone = is_alone || selection.is_chosen;
    selection.active.or(is_meant_alone.then_some(file))
}

fn which_environment(snapshot: &Snapshot, selection: &Selection) -> Question {
    let choice = |&file: &File| Choice {
        label: snapshot.short_path(file),
        value: snapshot.uri(file).into(),
    };
    Question {
        key: ENVIRONMENT,
        prompt: "The environment",
        choices: Some(selection.all.iter().map(choice).collect()),
    }
}

/// What is deployed should be what is on the disk, and can be committed.
fn require_saved(snapshot: &Snapshot, root: File) -> Result<()> {
    snapshot.require_current_inputs(root)?;
    let mut open = inputs(&snapshot.db, root)
        .into_iter()
        .filter(|&it| snapshot.version(it).is_some());
    open.try_for_each(|file| snapshot.require_saved(file))
}

fn template(
    snapshot: &Snapshot,
    root: File,
    action: Action,
) -> std::result::Result<UsedTemplate, Box<Failure>> {
    let build = |db: &dyn Db, root: File| match root.kind(db) {
        FileKind::Parameters => build::used_template(db, root),
        _ => build::template(db, root).map(UsedTemplate::Json),
    };
    if action == Action::Deploy {
        return build(&snapshot.db, root);
    }
    // What-if cannot see a resource under `@onlyIfModified`, which is written by a nested deployment.
    let mut fork = snapshot.db.fork();
    fork.override_setting("alwaysDeploy", true.into());
    let built = build(&fork, File::at(&fork, root.path(&snapshot.db)));
    built.map_err(|mut failure| {
        failure.file = File::at(&snapshot.db, failure.file.path(&fork));
        failure
    })
}

/// Whether a parameter file has a secure value, or reads an environment variable.
fn may_hold_secret(db: &dyn Db, root: File) -> bool {
    let mut files = std::iter::successors(Some(root), |&file| extended(db, file));
    files.any(|file| {
        let mut each = declarations(db, file).iter();
        each.any(|&decl| hides_values(db, decl))
    })
}

fn parameters_command(path: &Path) -> anyhow::Result<Vec<String>> {
    let program = std::env::current_exe().context("cannot find Tricep's own program")?;
    let (program, path) = (program.to_string_lossy(), path.to_string_lossy());
    let words = [&program, "build-params", &path, "--stdout", "--no-template"];
    Ok(words.map(String::from).to_vec())
}

fn private_folder() -> anyhow::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("tricep-").tempdir();
    folder.context("cannot create a temporary folder")
}

/// Writes a file that is named after `source`, and gives its path.
///
/// The name has only what a deployment's name may have. On Windows `az` is also a batch file, to which PowerShell passes
/// a word such as `a&b` without its quotes.
fn write(folder: &TempDir, source: &Path, extension: &str, text: &str) -> anyhow::Result<String> {
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let stem = stem.replace(
        |it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it),
        "-",
    );
    let path = folder.path().join(format!("{stem}.{extension}"));
    fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path.to_string_lossy().into_owned())
}

impl Builds {
    pub(in crate::lsp) fn remove_all(&self) {
        locked(&self.0).clear();
    }
}
