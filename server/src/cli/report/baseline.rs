//! A baseline: the diagnostics that a project has accepted for now, so that `check` reports only new ones.
//!
//! The file has a line for each, sorted, so that two branches seldom conflict in it. An entry stands for one diagnostic,
//! and one that occurs twice has two.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tricep_analysis::config;
use tricep_analysis::db::Database;
use tricep_analysis::files::{Content, File, relative_path};
use tricep_analysis::template::{from_arm_json, has_comments};

use super::{Entry, Report, sort_and_dedup};
use crate::cli::batch::{shown, source};
use crate::write;

const VERSION: u32 = 1;

pub(in crate::cli) struct Baseline {
    path: PathBuf,
    findings: Vec<Accepted>,
}

#[derive(Deserialize)]
struct Stored {
    version: u32,
    findings: Vec<Accepted>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Accepted {
    /// From the baseline's folder, with forward slashes.
    file: String,
    code: String,
    declaration: String,
    text: String,
}

/// What became of a baseline's entries for the files that were checked.
pub(in crate::cli) struct Tally {
    pub(in crate::cli) matched: usize,
    pub(in crate::cli) gone: usize,
}

impl Baseline {
    /// `path` is absolute. If it `is_for_update`, a file that is missing or empty has no entries.
    pub(in crate::cli) fn read(
        db: &Database,
        path: &Path,
        is_for_update: bool,
    ) -> Result<Baseline> {
        let (file, path) = (File::at(db, path), path.to_owned());
        let is_missing = *file.content(db) == Content::Missing;
        if is_missing || file.exists(db) && file.text(db).trim().is_empty() {
            let name = shown(&path);
            ensure!(
                is_for_update,
                "there is no baseline in {name}; write it with --update-baseline"
            );
            let findings = Vec::new();
            return Ok(Baseline { path, findings });
        }
        let text = source(db, &path)?.text(db);
        let stored: Stored = from_arm_json(text)
            .map_err(anyhow::Error::msg)
            .with_context(|| format!("{} is not a baseline; mend it or delete it", shown(&path)))?;
        if stored.version != VERSION {
            bail!("{} was written by another version of Tricep", shown(&path));
        }
        ensure!(
            !(is_for_update && has_comments(text)),
            "{} was left alone, because it has comments, which would be lost",
            shown(&path)
        );
        let findings = stored.findings;
        Ok(Baseline { path, findings })
    }

    /// Takes the report's diagnostics in place of those of the `checked` files and of files that are gone. Gives the
    /// number of entries.
    pub(in crate::cli) fn update(
        &mut self,
        report: &mut Report,
        checked: &[PathBuf],
    ) -> Result<usize> {
        ensure!(
            !report.has_failed,
            "{} was left alone, because not all files could be checked",
            shown(&self.path)
        );
        sort_and_dedup(&mut report.entries);
        let checked = self.names(checked, report);
        let exists = |it: &Accepted| self.path.with_file_name(&it.file).exists();
        let others = self
            .findings
            .iter()
            .filter(|it| !checked.contains(&it.file) && exists(it));
        let mut findings: Vec<Accepted> = others.cloned().collect();
        findings.extend(report.entries.iter().map(|entry| self.accepted(entry)));
        findings.sort();

        let mut lines = Vec::new();
        for finding in &findings {
            lines.push(format!("\n    {}", serde_json::to_string(finding)?));
        }
        let lines = lines.join(",");
        let text = format!("{{\n  \"version\": {VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n");
        write::atomically(&self.path, text.as_bytes())?;
        self.findings = findings;
        Ok(self.findings.len())
    }

    /// Takes what it has accepted out of the report.
    pub(in crate::cli) fn filter(&self, report: &mut Report, checked: &[PathBuf]) -> Tally {
        let checked = self.names(checked, report);
        let mut left: BTreeMap<&Accepted, usize> = BTreeMap::new();
        for finding in self.findings.iter().filter(|it| checked.contains(&it.file)) {
            *left.entry(finding).or_default() += 1;
        }
        sort_and_dedup(&mut report.entries);
        let count = report.entries.len();
        report
            .entries
            .retain(|entry| match left.get_mut(&self.accepted(entry)) {
                Some(left @ 1..) => {
                    *left -= 1;
                    false
                }
                _ => true,
            });
        Tally {
            matched: count - report.entries.len(),
            gone: left.values().sum(),
        }
    }

    /// The files that were checked, with the configurations that apply to them.
    fn names(&self, checked: &[PathBuf], report: &Report) -> FxHashSet<String> {
        let folders: FxHashSet<&Path> = checked.iter().filter_map(|it| it.parent()).collect();
        let configurations = folders.into_iter().filter_map(|folder| {
            let mut candidates = folder.ancestors().map(|it| it.join(config::FILE_NAME));
            candidates.find(|it| it.exists())
        });
        let extended = report
            .entries
            .iter()
            .filter_map(configuration)
            .map(Path::to_owned);
        let all = checked
            .iter()
            .cloned()
            .chain(configurations)
            .chain(extended);
        all.map(|it| relative_path(&self.path, &it)).collect()
    }

    fn accepted(&self, entry: &Entry) -> Accepted {
        let code = entry.code.name().to_owned();
        match configuration(entry) {
            Some(path) => Accepted {
                file: relative_path(&self.path, path),
                code,
                declaration: Default::default(),
                // Without the place, which changes with every edit above it.
                text: entry
                    .message
                    .split_once(": ")
                    .map_or("", |it| it.1)
                    .to_owned(),
            },
            None => Accepted {
                file: relative_path(&self.path, &entry.span.path),
                code,
                declaration: entry.identity.declaration.clone(),
                text: entry.identity.text.clone(),
            },
        }
    }
}

/// The file that a warning about a setting belongs to. It is shown in whichever source file comes first.
fn configuration(entry: &Entry) -> Option<&Path> {
    let (span, _) = entry.related.first()?;
    (entry.code == tricep_codes::INVALID_SETTING).then_some(&span.path)
}
