//! `tricep upgrade`: newer versions of registry modules and of resources' APIs, with what each changes.
//!
//! Upgrades are judged one at a time, in two forks of the database: `accepted` has those that
//! passed, and `tried` has one more. So each report shows the effect of one version alone. The
//! files are written at the end, each once.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use tricep_analysis::catalog;
use tricep_analysis::config::config;
use tricep_analysis::db::{Database, Db};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::resolve::artifact::{RegistryReference, newer_tag};
use tricep_ide::upgrade::{Upgradable, is_version, new_problems, report, upgradables};

use super::batch::{Batch, Inputs, ensure_not_json, shown, source};
use super::report::{counted, printable_lines};
use super::restore::Restoring;
use super::{Status, complain, print};
use crate::registry::{Policy, list_tags};
use crate::write;

#[derive(clap::Args)]
#[group(id = "Upgrading")]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Upgrade only registry modules
    #[arg(long, conflicts_with = "api_versions")]
    modules: bool,
    /// Upgrade only API versions
    #[arg(long)]
    api_versions: bool,
    /// Upgrade only this: a symbolic name, a resource type, or the end of a module's path
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Take this version in place of the newest
    #[arg(long, value_name = "VERSION", requires = "only")]
    to: Option<String>,
    /// Change nothing: only show what would change
    #[arg(long)]
    dry_run: bool,
    /// Also make the upgrades that bring new problems or replace a resource
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    restoring: Restoring,
}

struct Upgrader<'a> {
    arguments: &'a Arguments,
    accepted: Database,
    tried: Batch,
    parameter_files: Vec<PathBuf>,
    /// By registry and repository.
    tags: FxHashMap<(String, String), Result<Vec<String>, String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Current,
    Upgraded,
    HeldBack,
}

pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    if let Some(version) = &arguments.to {
        ensure!(
            is_version(version),
            "--to takes a tag or an API version, such as 1.2.0"
        );
    }
    let paths = arguments.inputs.find()?;
    let parameter_files = parameter_files(&batch.db, &paths);
    arguments
        .restoring
        .restore(batch, &[&paths[..], &parameter_files].concat())?;

    let (mut status, mut all) = (Status::Success, Vec::new());
    for found in batch.map(&paths, |db, file| {
        ensure_not_json(db, file).map(|()| upgradables(db, file))
    }) {
        match found {
            Ok(found) => all.extend(found.into_iter().filter(|it| arguments.selects(it))),
            Err(error) => status = complain(error),
        }
    }
    if let Some(name) = arguments
        .only
        .iter()
        .find(|name| !all.iter().any(|it| is_named(it, name)))
    {
        bail!("no resource or registry module in these files matches `{name}`");
    }

    let mut upgrader = Upgrader {
        arguments: &arguments,
        accepted: batch.db.fork(),
        tried: Batch {
            db: batch.db.fork(),
        },
        parameter_files,
        tags: FxHashMap::default(),
    };
    let (mut outcomes, mut changed) = (Vec::new(), IndexSet::new());
    for upgradable in &all {
        match upgrader.upgrade(upgradable) {
            Ok(outcome) => {
                changed.extend((outcome == Outcome::Upgraded).then_some(&upgradable.path));
                outcomes.push((&upgradable.path, outcome));
            }
            Err(error) => {
                status = complain(error.context(format!("cannot upgrade {}", label(upgradable))))
            }
        }
        // Whatever happened, the next one starts from what was accepted.
        let text = File::at(&upgrader.accepted, &upgradable.path)
            .text(&upgrader.accepted)
            .into();
        File::edit(&mut upgrader.tried.db, &upgradable.path, text);
    }
    for path in changed.into_iter().filter(|_| !arguments.dry_run) {
        let text = File::at(&upgrader.accepted, path).text(&upgrader.accepted);
        if let Err(error) = write::rewrite(&batch.db, source(&batch.db, path)?, text) {
            status = complain(error);
            outcomes.retain(|(file, outcome)| *file != path || *outcome != Outcome::Upgraded);
        }
    }
    let outcomes: Vec<Outcome> = outcomes.into_iter().map(|(_, outcome)| outcome).collect();
    let has_modules = all.iter().any(|it| it.module.is_some());
    if has_modules && arguments.to.is_none() && !arguments.asks_registries() {
        anstream::eprintln!(
            "No registry was asked, so modules may have newer versions than are known here."
        );
    }
    arguments.summarise(&outcomes);
    let is_held_back = outcomes.contains(&Outcome::HeldBack);
    Ok(status.max(if is_held_back {
        Status::Findings
    } else {
        Status::Success
    }))
}

impl Arguments {
    fn selects(&self, upgradable: &Upgradable) -> bool {
        let is_other_kind = if upgradable.module.is_some() {
            self.api_versions
        } else {
            self.modules
        };
        !is_other_kind
            && (self.only.is_empty() || self.only.iter().any(|name| is_named(upgradable, name)))
    }

    fn asks_registries(&self) -> bool {
        !Policy::from_environment().is_offline && !self.restoring.no_restore
    }

    fn summarise(&self, outcomes: &[Outcome]) {
        let count = |wanted| outcomes.iter().filter(|it| **it == wanted).count();
        let verb = if self.dry_run { "Would make" } else { "Made" };
        let mut summary = format!("{verb} {}", counted(count(Outcome::Upgraded), "upgrade"));
        summary += &format!("; {} up to date", count(Outcome::Current));
        if count(Outcome::HeldBack) > 0 {
            summary += &format!(
                "; {} held back, which --force takes too",
                count(Outcome::HeldBack)
            );
        }
        anstream::eprintln!("{summary}.");
    }
}

impl Upgrader<'_> {
    /// Prints its report.
    fn upgrade(&mut self, upgradable: &Upgradable) -> Result<Outcome> {
        let versions = self.candidates(upgradable)?;
        let Some(newest) = versions.first() else {
            return Ok(Outcome::Current);
        };
        // Of a resource's newer versions, take the newest that still checks.
        let mut is_sound = |version: &&String| {
            upgradable.set_version(&mut self.tried.db, version);
            new_problems(&self.accepted, &self.tried.db, upgradable).is_empty()
        };
        let may_choose = versions.len() > 1 && !self.arguments.force;
        let sound = if may_choose {
            versions.iter().find(&mut is_sound)
        } else {
            None
        };
        let version = sound.unwrap_or(newest);

        upgradable.set_version(&mut self.tried.db, version);
        if upgradable.module.is_some() {
            let paths = std::slice::from_ref(&upgradable.path);
            self.arguments.restoring.restore(&mut self.tried, paths)?;
            upgradable
                .require_module(&self.tried.db)
                .map_err(anyhow::Error::msg)?;
        }
        let report = report(
            &self.accepted,
            &self.tried.db,
            upgradable,
            &self.parameter_files,
        );
        let objection = report.objection().filter(|_| !self.arguments.force);
        let mut text = format!("{}: {} => {version}", label(upgradable), upgradable.version);
        if let Some(objection) = objection {
            text += &format!(" is held back, because {objection}");
        } else if version != newest {
            text += &format!(", since {newest} brings new problems");
        }
        let text = format!("{text}\n{report}\n");
        print(io::stdout(), printable_lines(&text))?;
        if objection.is_some() {
            return Ok(Outcome::HeldBack);
        }
        upgradable.set_version(&mut self.accepted, version);
        Ok(Outcome::Upgraded)
    }

    /// Newest first.
    fn candidates(&mut self, upgradable: &Upgradable) -> Result<Vec<String>> {
        if let Some(version) = &self.arguments.to {
            let is_known = upgradable.module.is_some()
                || catalog::azure(&self.accepted)
                    .resource(&upgradable.subject, version)
                    .is_some();
            ensure!(
                is_known,
                "its type has no version {version}; `tricep schema` lists them"
            );
            return Ok(Vec::from_iter(
                (*version != upgradable.version).then(|| version.clone()),
            ));
        }
        match &upgradable.module {
            Some(module) if self.arguments.asks_registries() => {
                let tags = self.tags(&Policy::from_environment(), upgradable, module)?;
                Ok(Vec::from_iter(newer_tag(&upgradable.version, tags)))
            }
            _ => Ok(upgradable.newer_versions(&self.accepted)),
        }
    }

    fn tags(
        &mut self,
        policy: &Policy,
        upgradable: &Upgradable,
        module: &RegistryReference,
    ) -> Result<Vec<String>> {
        let db = &self.accepted;
        let key = (module.registry.clone(), module.repository.clone());
        let tags = self.tags.entry(key).or_insert_with(|| {
            let sign_in = config(db, File::at(db, &upgradable.path)).cloud.sign_in();
            list_tags(policy, sign_in.as_ref(), module).map_err(|error| format!("{error:#}"))
        });
        tags.clone()
            .map_err(anyhow::Error::msg)
            .context("cannot list its versions")
    }
}

/// Those among `paths`, and those beside any of them.
fn parameter_files(db: &Database, paths: &[PathBuf]) -> Vec<PathBuf> {
    let folders: IndexSet<&Path> = paths.iter().filter_map(|path| path.parent()).collect();
    folders
        .into_iter()
        .flat_map(|folder| File::all_in(db, folder, &[FileKind::Parameters]))
        .map(|file| file.path(db).to_owned())
        .collect()
}

fn is_named(upgradable: &Upgradable, name: &str) -> bool {
    let (subject, wanted) = (upgradable.subject.to_lowercase(), name.to_lowercase());
    let start = subject.strip_suffix(&wanted);
    upgradable.name == name || start.is_some_and(|it| it.is_empty() || it.ends_with(['/', ':']))
}

fn label(upgradable: &Upgradable) -> String {
    let Upgradable {
        path,
        line,
        name,
        subject,
        ..
    } = upgradable;
    let separator = if name.is_empty() { "" } else { " " };
    format!("{}:{line}: {name}{separator}{subject}", shown(path))
}
