//! Diagnostics on the command line: gathered from many files, then printed in one of several formats.
//!
//! The thread that checked a file turns its diagnostics into `Entry` values, which need no
//! database. A `Report` gathers them, prints each once, sorted by file and position, and gives the
//! exit status.
//!
//! Messages and file names hold users' text. `printable` keeps that from steering a terminal, or
//! from being obeyed as a command by a CI system that reads the log.

mod baseline;
mod excerpt;
mod fixes;
mod identity;
mod json;
mod lines;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::line_index;
use tricep_codes::Code;
use tricep_compiler::diagnostics::{Diagnostic, Severity};
use tricep_plan::Plan;
use tricep_syntax::{ColumnUnit, TextRange};

pub(super) use self::baseline::Baseline;
use self::fixes::{Suggestion, suggestions};
use self::identity::Identity;
use super::{Status, complain, official, print};

/// The flags of every command that prints diagnostics.
#[derive(Clone, Copy, Default, clap::Args)]
pub(crate) struct Reporting {
    /// How to print diagnostics
    #[arg(
        long,
        value_name = "FORMAT",
        ignore_case = true,
        default_value = "default"
    )]
    pub diagnostics_format: Format,
    /// Exit with 1 on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// With excerpts of the source
    #[default]
    Default,
    /// One line each
    Concise,
    /// One JSON array
    Json,
    /// A SARIF 2.1.0 log
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// What `Default` means under the name `bicep`.
    #[value(skip)]
    Official,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    Stdout,
    /// For a command whose product may go to standard output.
    Stderr,
}

pub(crate) struct Report {
    reporting: Reporting,
    entries: Vec<Entry>,
    has_failed: bool,
}

/// A diagnostic that needs no database any more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    span: Span,
    code: Code,
    severity: Severity,
    message: String,
    related: Vec<(Span, String)>,
    /// With colour codes. Empty unless the format shows excerpts.
    excerpt: String,
    identity: Identity,
    /// Empty unless the format is one for programs.
    fixes: Vec<Suggestion>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    path: PathBuf,
    start: Point,
    /// Just past the last character.
    end: Point,
}

/// Both count from 1, and columns count UTF-16 units.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
struct Point {
    line: u32,
    column: u32,
}

impl Reporting {
    /// Call it on the thread that did the file's work.
    pub(crate) fn entries(self, db: &dyn Db, file: File, diagnostics: &[Diagnostic]) -> Vec<Entry> {
        let has_excerpts = self.format() == Format::Default;
        let has_fixes = matches!(self.format(), Format::Json | Format::Sarif);
        let fixes = has_fixes.then(|| suggestions(db, file, diagnostics));
        let mut fixes = fixes.into_iter().flatten();
        let entry = |diagnostic: &Diagnostic| Entry {
            identity: Identity::of(db, file, diagnostic.range),
            fixes: fixes.next().unwrap_or_default(),
            span: Span::new(db, file, diagnostic.range),
            code: diagnostic.code,
            severity: diagnostic.severity,
            message: diagnostic.message.clone(),
            related: diagnostic
                .related
                .iter()
                .map(|it| (Span::new(db, it.file, it.range), it.message.clone()))
                .collect(),
            excerpt: if has_excerpts {
                excerpt::render(db, file, diagnostic)
            } else {
                String::new()
            },
        };
        diagnostics.iter().map(entry).collect()
    }

    fn format(self) -> Format {
        match self.diagnostics_format {
            Format::Default if official::is_standing_in() => Format::Official,
            format => format,
        }
    }
}

impl Report {
    pub(crate) fn new(reporting: Reporting) -> Report {
        Report {
            reporting,
            entries: Vec::new(),
            has_failed: false,
        }
    }

    /// A failure is printed at once, and counts towards the status.
    pub(crate) fn add(&mut self, entries: Result<Vec<Entry>>) {
        match entries {
            Ok(entries) => self.entries.extend(entries),
            Err(error) => self.has_failed = complain(error) == Status::Failure,
        }
    }

    /// Prints each entry once, sorted by file and position. The official form always goes to standard error.
    pub(crate) fn print(&mut self, stream: Stream) -> Result<Status> {
        sort_and_dedup(&mut self.entries);
        let format = self.reporting.format();
        let each = |line: fn(&Entry) -> String| self.entries.iter().map(line).collect::<String>();
        let text = match format {
            Format::Default => each(|entry| format!("{}\n\n", entry.excerpt)),
            Format::Concise => each(lines::concise),
            Format::Github => each(lines::github),
            Format::Official => each(lines::official),
            Format::Json => printable_json(&json::plain(&self.entries)),
            Format::Sarif => printable_json(&json::sarif(&self.entries, !self.has_failed)),
        };
        let text = without_log_commands(text);
        if stream == Stream::Stderr || format == Format::Official {
            print(anstream::stderr().lock(), text)?;
        } else if format == Format::Default {
            // Stripped here in one piece, which the stream would do with a write for each stretch between colours.
            match anstream::AutoStream::choice(&std::io::stdout()) {
                anstream::ColorChoice::Never => print(
                    std::io::stdout(),
                    anstream::adapter::strip_str(&text).to_string(),
                )?,
                _ => print(anstream::stdout().lock(), text)?,
            }
        } else {
            print(std::io::stdout(), text)?;
        }
        let is_denied = self.reporting.deny_warnings && self.count(Severity::Warning) > 0;
        Ok(match () {
            _ if self.has_failed => Status::Failure,
            _ if is_denied || self.count(Severity::Error) > 0 => Status::Findings,
            _ => Status::Success,
        })
    }

    /// A last line on standard error, in the formats that people read.
    pub(crate) fn summarise(&self, files: usize) {
        if matches!(self.reporting.format(), Format::Default | Format::Concise) && !self.has_failed
        {
            let errors = counted(self.count(Severity::Error), "error");
            let warnings = counted(self.count(Severity::Warning), "warning");
            anstream::eprintln!("Checked {}: {errors}, {warnings}.", counted(files, "file"));
        }
    }

    fn count(&self, severity: Severity) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.severity == severity)
            .count()
    }
}

/// Sorts the entries, and leaves each once.
pub(super) fn sort_and_dedup(entries: &mut Vec<Entry>) {
    entries.sort();
    // A build fails on an error that the configuration has lowered, and then has it at both levels.
    entries.dedup_by(|next, kept| {
        let is_same = (&next.span, next.code, &next.message, &next.related)
            == (&kept.span, kept.code, &kept.message, &kept.related);
        if is_same {
            std::mem::swap(next, kept);
        }
        is_same
    });
    drop_repeated_settings(entries);
}

/// A warning about a setting comes with every file that the setting applies to. The first is enough.
fn drop_repeated_settings(entries: &mut Vec<Entry>) {
    let mut seen = BTreeSet::new();
    entries.retain(|entry| {
        entry.code != tricep_codes::INVALID_SETTING
            || seen.insert((entry.message.clone(), entry.related.clone()))
    });
}

/// Such as `no errors` or `1 error`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

/// Such as `4 resources (1 uncertain)`.
pub(crate) fn counted_resources(plan: &Plan) -> String {
    let written = plan.written();
    let mut summary = counted(written.len(), "resource");
    let uncertain = written.iter().filter(|&&it| !plan.is_certain(it)).count();
    if uncertain > 0 {
        summary += &format!(" ({uncertain} uncertain)");
    }
    summary
}

/// As `--diagnostics-format json` prints them.
pub(super) fn entries_as_json(entries: &[Entry]) -> serde_json::Value {
    json::plain(entries)
}

/// Indented JSON that cannot steer a terminal. JSON itself escapes only the control characters below the space.
pub(super) fn printable_json(value: &serde_json::Value) -> String {
    let mut printable = String::new();
    for character in format!("{value:#}\n").chars() {
        if character.is_control() && character != '\n' {
            printable += &format!("\\u{:04x}", u32::from(character));
        } else {
            printable.push(character);
        }
    }
    without_log_commands(printable)
}

/// Text from a user's file or its name, made unable to steer a terminal or to start a line of its own.
pub(crate) fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            printable.extend(character.escape_default())
        } else {
            printable.push(character)
        }
    }
    without_log_commands(printable)
}

/// `printable` for each line, with a line break after each.
pub(super) fn printable_lines(text: &str) -> String {
    text.lines().map(|line| printable(line) + "\n").collect()
}

/// Azure Pipelines and GitHub Actions obey these marks anywhere in a line of a log. In JSON the escape means the same.
fn without_log_commands(text: String) -> String {
    if text.contains("##") {
        text.replace("##vso[", r"#\u0023vso[")
            .replace("##[", r"#\u0023[")
    } else {
        text
    }
}

impl Span {
    fn new(db: &dyn Db, file: File, range: TextRange) -> Span {
        let point = |offset| {
            let position = line_index(db, file).position(offset, ColumnUnit::Utf16);
            Point {
                line: position.line + 1,
                column: position.column + 1,
            }
        };
        Span {
            path: file.path(db).to_owned(),
            start: point(range.start()),
            end: point(range.end()),
        }
    }
}

fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "info",
        Severity::Hint => "hint",
    }
}
