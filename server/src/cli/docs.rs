//! `tricep docs generate`: a module's README.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use tricep_analysis::config::config;
use tricep_analysis::db::Database;
use tricep_analysis::files::{Content, File, FileKind, Folder, is_source};
use tricep_compiler::build;
use tricep_compiler::inputs::inputs;
use tricep_ide::readme::{is_generated, readme};

use super::batch::{Batch, Inputs, absolute, ensure_kind, shown};
use super::build::diagnose_build;
use super::destination::Destination;
use super::report::{Entry, Report, Reporting, Stream, printable};
use super::restore::Restoring;
use super::{Status, print};

const NO_TEMPLATES: &str = "Tricep writes one standard page, and has no custom page templates";

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Write a module's README from its parameters, types, outputs, resources and examples
    Generate(Arguments),
}

#[derive(clap::Args)]
#[group(id = "Documenting")]
pub(super) struct Arguments {
    /// The modules
    #[arg(value_name = "FILE", required_unless_present = "pattern")]
    files: Vec<PathBuf>,
    /// Take the files that match a glob, such as './modules/*/main.bicep'
    #[arg(long, value_name = "GLOB", conflicts_with = "stdout")]
    pattern: Vec<String>,
    #[command(flatten)]
    destination: Destination,
    /// Change nothing: list the pages that are missing or out of date, and exit with 1 if there are any
    #[arg(long, conflicts_with_all = ["stdout", "force"])]
    check: bool,
    /// Also replace a page that was written by hand or by another tool
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    restoring: Restoring,
    /// The official program's flags for its page templates, which get a refusal of their own.
    #[arg(long, hide = true, aliases = ["custom-template-value-file-path", "template-file", "template-root"])]
    custom_template_value: Vec<String>,
}

/// The diagnostics of `file` and its modules, and its page unless they forbid one.
pub(super) fn page(
    db: &Database,
    file: File,
    reporting: Reporting,
) -> Result<(Vec<Entry>, Option<String>)> {
    ensure_kind(db, file, FileKind::Bicep)?;
    ensure!(
        !config(db, file).has_page_template,
        "{NO_TEMPLATES}; remove `documentation.template.file` from the configuration of {}, or use Microsoft's Bicep CLI for it",
        shown(file.path(db))
    );
    let (entries, template) = diagnose_build(db, file, reporting, build::template(db, file));
    Ok((entries, template.map(|it| readme(db, file, &it))))
}

pub(super) fn generate(batch: &mut Batch, mut arguments: Arguments) -> Result<Status> {
    ensure!(
        arguments.custom_template_value.is_empty(),
        "{NO_TEMPLATES}; leave out the flags for them, or use Microsoft's Bicep CLI"
    );
    if let Some(folder) = arguments.files.iter().find(|it| it.is_dir()) {
        bail!(
            "{} is a folder; name a .bicep file, or many with --pattern '**/main.bicep'",
            folder.display()
        );
    }
    let inputs = Inputs {
        paths: std::mem::take(&mut arguments.files),
        pattern: std::mem::take(&mut arguments.pattern),
    };
    let paths = inputs.matches(|path| FileKind::of(path) == Some(FileKind::Bicep))?;
    if paths.is_empty() {
        anstream::eprintln!("No .bicep file matches, so nothing was written.");
        return Ok(Status::Success);
    }
    arguments.check_outputs(&batch.db, &inputs, &paths)?;
    arguments.restoring.restore(batch, &paths)?;

    let (mut report, mut outdated) = (Report::new(arguments.reporting), String::new());
    for result in batch.map(&paths, |db, file| arguments.document(db, file)) {
        report.add(result.map(|(entries, complaint)| {
            outdated.extend(complaint.map(|it| printable(&it) + "\n"));
            entries
        }));
    }
    let status = report.print(Stream::Stderr)?;
    print(std::io::stdout(), &outdated)?;
    Ok(if outdated.is_empty() {
        status
    } else {
        Status::Findings
    })
}

impl Arguments {
    fn check_outputs(&mut self, db: &Database, inputs: &Inputs, paths: &[PathBuf]) -> Result<()> {
        let beside = |path: &PathBuf| default_path(db, File::at(db, path));
        let defaults: Vec<PathBuf> = paths.iter().map(beside).collect();
        let mut modules = rustc_hash::FxHashMap::default();
        for (path, default) in paths.iter().zip(&defaults) {
            if let Some(other) = modules.insert(default, path) {
                bail!(
                    "{} and {} would both be documented in {}; take one module a folder",
                    shown(other),
                    shown(path),
                    shown(default)
                );
            }
        }
        self.destination.check_outputs(inputs, &defaults)
    }

    /// Gives the diagnostics and, under `--check`, what is wrong with the page.
    fn document(&self, db: &Database, file: File) -> Result<(Vec<Entry>, Option<String>)> {
        let (entries, page) = page(db, file, self.reporting)?;
        let Some(page) = page else {
            return Ok((entries, None));
        };
        let default = default_path(db, file);
        if self.destination.stdout {
            self.destination.write(&default, page.as_bytes())?;
            return Ok((entries, None));
        }
        let path = absolute(&self.destination.path(&default))?;
        let existing = File::at(db, &path);
        // Git may have changed the line endings.
        if existing.text(db).lines().eq(page.lines()) {
            return Ok((entries, None));
        }
        if self.check {
            let state = match existing.content(db) {
                Content::Missing => "is missing",
                _ if is_generated(existing.text(db)) => "is out of date",
                _ => "was not generated by Tricep",
            };
            return Ok((entries, Some(format!("{} {state}", shown(&path)))));
        }
        self.ensure_replaceable(db, file, existing)?;
        let uses_crlf = existing.text(db).contains("\r\n");
        let page = if uses_crlf {
            page.replace('\n', "\r\n")
        } else {
            page
        };
        self.destination.write(&default, page.as_bytes())?;
        Ok((entries, None))
    }

    fn ensure_replaceable(&self, db: &Database, module: File, existing: File) -> Result<()> {
        let (path, name) = (existing.path(db), shown(existing.path(db)));
        if let Some(other) = other_spelling(db, path).filter(|_| !self.force && !path.exists()) {
            bail!(
                "{name} was not written, because it would collide with {other} on Windows and macOS; rename that"
            );
        }
        // A device or a pipe holds nothing to lose.
        if !path.is_file() {
            return Ok(());
        }
        let is_same = |input: &File| input.real_path(db) == existing.real_path(db);
        ensure!(
            !is_source(path) && !inputs(db, module).iter().any(is_same),
            "{name} was left alone, because it is Bicep source or an input of the module"
        );
        ensure!(
            self.force || existing.exists(db) && is_generated(existing.text(db)),
            "{name} was left alone, because it seems to be written by hand; --force replaces it"
        );
        Ok(())
    }
}

fn default_path(db: &Database, module: File) -> PathBuf {
    let name = config(db, module).page_name.as_deref();
    module.sibling(db, name.unwrap_or("README.md"))
}

/// The name of a file beside `path` that differs from it only in the letter case, as `readme.md` does.
fn other_spelling(db: &Database, path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?;
    let mut entries = Folder::at(db, path.parent()?).entries(db)?.iter();
    let other = entries.find(|it| it.name.eq_ignore_ascii_case(name))?;
    Some(other.name.to_string())
}
