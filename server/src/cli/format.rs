//! `tricep format`.

use anyhow::Result;
use clap::ValueEnum;
use tricep_analysis::config::config;
use tricep_analysis::db::Database;
use tricep_analysis::files::File;
use tricep_analysis::hir::parse;
use tricep_compiler::diagnostics::{Diagnostic, Severity};
use tricep_syntax::{FormatOptions, IndentKind, LineEnding, TextRange, format};

use super::batch::{Batch, Inputs, ensure_not_json, shown};
use super::destination::Destination;
use super::report::{Entry, Report, Reporting, Stream, printable};
use super::stdin::Stdin;
use super::{Status, complain, print};
use crate::write;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Change nothing: list the files that are not formatted, and exit with 1 if there are any
    #[arg(long, conflicts_with = "Destination")]
    check: bool,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    stdin: Stdin,
    /// The line ending; `auto` keeps each file's own
    #[arg(long, alias = "newline", ignore_case = true, value_name = "KIND")]
    newline_kind: Option<Newline>,
    /// Whether to indent with spaces or tabs
    #[arg(long, alias = "indentKind", ignore_case = true, value_name = "KIND")]
    indent_kind: Option<Indent>,
    /// How many spaces make one level
    #[arg(long, alias = "indentSize", value_name = "COUNT", value_parser = clap::value_parser!(u16).range(..=1000))]
    indent_size: Option<u16>,
    /// End each file with a line break; `--insert-final-newline false` for none
    #[arg(
        long,
        alias = "insertFinalNewline",
        value_name = "BOOL",
        ignore_case = true
    )]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    insert_final_newline: Option<bool>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Newline {
    Auto,
    Lf,
    Crlf,
    Cr,
}

#[derive(Clone, Copy, ValueEnum)]
enum Indent {
    Space,
    Tab,
}

struct Outcome {
    is_changed: bool,
    problems: Vec<Entry>,
}

pub(super) fn run(batch: &mut Batch, mut arguments: Arguments) -> Result<Status> {
    let is_piped = arguments
        .stdin
        .read(batch, &mut arguments.inputs, "bicep")?;
    arguments.destination.stdout |=
        is_piped && !arguments.check && arguments.destination.is_default();
    let paths = arguments.inputs.find()?;
    arguments
        .destination
        .check_outputs(&arguments.inputs, &paths)?;
    arguments.destination.ensure_inputs_are_kept(&paths)?;
    let (mut status, mut report, mut unformatted) = (
        Status::Success,
        Report::new(Reporting::default()),
        String::new(),
    );
    for (path, outcome) in paths
        .iter()
        .zip(batch.map_bounded(&paths, |db, file| format_file(db, file, &arguments)))
    {
        match outcome {
            Ok(outcome) => {
                if outcome.is_changed && arguments.check {
                    unformatted += &format!("{} is not formatted\n", printable(&shown(path)));
                    status = status.max(Status::Findings);
                }
                report.add(Ok(outcome.problems));
            }
            Err(error) => status = complain(error),
        }
    }
    print(std::io::stdout(), unformatted)?;
    Ok(status.max(report.print(Stream::Stderr)?))
}

fn format_file(db: &Database, file: File, arguments: &Arguments) -> Result<Outcome> {
    ensure_not_json(db, file)?;
    let (parse, config) = (parse(db, file), config(db, file));
    let problem = |code, range, message: &str| Diagnostic {
        code,
        severity: Severity::Error,
        range,
        message: message.to_owned(),
        related: Vec::new(),
    };
    if let Some(broken) = config.error() {
        let problems = Reporting::default().entries(
            db,
            file,
            &[problem(broken.code, TextRange::default(), &broken.message)],
        );
        return Ok(Outcome {
            is_changed: false,
            problems,
        });
    }
    let formatted = format(parse, &arguments.options(config.formatting));
    let (bytes, is_changed) = (
        write::encode_like(db, file, &formatted)?,
        formatted != file.text(db),
    );
    let destination = &arguments.destination;
    if !destination.is_default() {
        destination.write(
            file.path(db),
            if destination.stdout {
                formatted.as_bytes()
            } else {
                &bytes
            },
        )?;
    } else if is_changed && !arguments.check {
        write::rewrite(db, file, &formatted)?;
    }
    let problems: Vec<_> = parse
        .errors()
        .iter()
        .map(|error| problem(error.code, error.range, &error.message))
        .collect();
    Ok(Outcome {
        is_changed,
        problems: Reporting::default().entries(db, file, &problems),
    })
}

impl Arguments {
    fn options(&self, configured: FormatOptions) -> FormatOptions {
        FormatOptions {
            newline_kind: self
                .newline_kind
                .map_or(configured.newline_kind, |kind| match kind {
                    Newline::Auto => None,
                    Newline::Lf => Some(LineEnding::Lf),
                    Newline::Crlf => Some(LineEnding::CrLf),
                    Newline::Cr => Some(LineEnding::Cr),
                }),
            indent_kind: self
                .indent_kind
                .map_or(configured.indent_kind, |kind| match kind {
                    Indent::Space => IndentKind::Space,
                    Indent::Tab => IndentKind::Tab,
                }),
            indent_size: self.indent_size.map_or(configured.indent_size, usize::from),
            insert_final_newline: self
                .insert_final_newline
                .unwrap_or(configured.insert_final_newline),
            ..configured
        }
    }
}
