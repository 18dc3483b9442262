//! `tricep console`: evaluates expressions from a terminal or a pipe.

mod terminal;

use std::ffi::OsString;
use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, FileKind};
use tricep_compiler::offline::Prepared;
use tricep_compiler::offline::console::{Console, EntryError, Reader};

use super::batch::{Batch, absolute, shown, source};
use super::plan_inputs::{ContextFlags, ParameterFlags, ensure_no_assignment, explain};
use super::report::{Report, Reporting, Stream, printable, printable_lines};
use super::restore::Restoring;
use super::{Status, print};

/// The empty scope of a console without a file. It exists only in memory, in the current folder.
const EMPTY_SCOPE: &str = "(console).bicep";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A .bicep file whose names to use, or a .bicepparam file for those of its template, with its values
    file: Option<PathBuf>,
    /// Refused here, because clap would quote what may be a secret that lacks its `--parameters`.
    #[arg(hide = true)]
    surplus: Vec<OsString>,
    #[command(flatten)]
    parameters: ParameterFlags,
    #[command(flatten)]
    context: ContextFlags,
    #[command(flatten)]
    restoring: Restoring,
}

struct Session<'a> {
    db: &'a mut Database,
    console: Console,
}

/// As in the official program, an error in an entry leaves the status at 0.
pub(super) fn run(batch: &mut Batch, arguments: Arguments) -> Result<Status> {
    ensure!(
        arguments.surplus.is_empty(),
        "the console takes one file; put --parameters before a parameter's value"
    );
    let file = match &arguments.file {
        Some(path) => {
            ensure_no_assignment(path)?;
            let path = absolute(path)?;
            let paths = std::slice::from_ref(&path);
            arguments.restoring.restore(batch, paths)?;
            source(&batch.db, &path)?
        }
        None => {
            let has_values = !arguments.parameters.is_empty();
            ensure!(!has_values, "--parameters needs a file, named before it");
            File::edit(&mut batch.db, &absolute(Path::new(EMPTY_SCOPE))?, "".into())
        }
    };
    let db = &batch.db;
    let given = arguments.parameters.read(db)?;
    let prepared = match Prepared::new(db, file, arguments.context.for_file(db, file), &given) {
        Ok(prepared) => prepared,
        Err(obstacle) => {
            let mut report = Report::new(Reporting::default());
            report.add(explain(db, file, Reporting::default(), obstacle));
            return report.print(Stream::Stderr);
        }
    };
    ensure!(
        prepared.template.kind(db) == FileKind::Bicep,
        "the console needs the source of a template, and {} is JSON",
        shown(prepared.template.path(db))
    );
    let session = Session {
        console: Console::new(db, prepared),
        db: &mut batch.db,
    };
    if io::stdin().is_terminal() {
        terminal::run(session)?;
    } else {
        read_pipe(session)?;
    }
    Ok(Status::Success)
}

/// Each entry is answered before the next is read, so that a program can hold a dialogue.
fn read_pipe(mut session: Session<'_>) -> Result<()> {
    let mut reader = Reader::default();
    for line in io::stdin().lock().split(b'\n') {
        let line = line.context("cannot read standard input")?;
        let line = String::from_utf8(line).context("standard input is not UTF-8")?;
        let line = line.trim_start_matches('\u{feff}').trim_end_matches('\r');
        if let Some(entry) = reader.push(line) {
            session.answer(&entry)?;
        }
    }
    for entry in reader.finish() {
        session.answer(&entry)?;
    }
    Ok(())
}

impl Session<'_> {
    fn answer(&mut self, entry: &str) -> Result<()> {
        let text: String = match self.console.run(self.db, entry) {
            Ok(value) => printable_lines(&value.unwrap_or_default()),
            Err(errors) => errors.iter().map(|it| underlined(entry, it)).collect(),
        };
        print(io::stdout(), text)
    }
}

/// The line on which the error starts, and below it `~~~~ message`.
fn underlined(entry: &str, error: &EntryError) -> String {
    let (start, end) = (error.range.start, error.range.end);
    let line_start = entry[..start].rfind('\n').map_or(0, |it| it + 1);
    let line_end = entry[start..]
        .find('\n')
        .map_or(entry.len(), |it| start + it);
    let visible = |text: &str| printable(&text.replace('\t', " "));
    let width = |text: &str| visible(text).chars().count();
    format!(
        "{}\n{}{} {}\n",
        visible(&entry[line_start..line_end]),
        " ".repeat(width(&entry[line_start..start])),
        "~".repeat(width(&entry[start..end.min(line_end)]).max(1)),
        printable(&error.message),
    )
}
