//! `tricep test`. Scripts read the lines that start with a mark in brackets, and the totals, so those are the official ones.

use std::io;

use anyhow::{Result, ensure};
use tricep_analysis::config::config;
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, FileKind};
use tricep_compiler::offline::{FailedAssertion, Outcome, TestResult, has_tests, run_tests};

use super::batch::{Batch, Inputs, absolute, ensure_kind, shown};
use super::build::diagnose_build;
use super::plan_inputs::ContextFlags;
use super::report::{Entry, Report, Reporting, Stream, printable};
use super::restore::Restoring;
use super::{Status, print};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    context: ContextFlags,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    restoring: Restoring,
}

#[derive(Default)]
struct Totals {
    passed: usize,
    skipped: usize,
    failed: usize,
}

pub(super) fn run(batch: &mut Batch, arguments: &Arguments) -> Result<Status> {
    let named = arguments.inputs.paths.iter().map(|path| absolute(path));
    let named = named.collect::<Result<Vec<_>>>()?;
    let mut paths = arguments.inputs.find()?;
    paths.retain(|path| named.contains(path) || has_tests(&batch.db, File::at(&batch.db, path)));
    ensure!(!paths.is_empty(), "found no file with a `test` statement");
    arguments.restoring.restore(batch, &paths)?;

    let mut report = Report::new(arguments.reporting);
    let mut files = Vec::new();
    let outcomes = batch.map(&paths, |db, file| run_file(db, file, arguments));
    for (path, outcome) in paths.iter().zip(outcomes) {
        report.add(outcome.map(|(entries, results)| {
            files.push((path, results));
            entries
        }));
    }
    let status = report.print(Stream::Stderr)?;

    let mut totals = Totals::default();
    for (path, results) in files {
        if paths.len() > 1 {
            print(io::stdout(), format!("In {}:\n", printable(&shown(path))))?;
        }
        for result in results {
            totals.add(&batch.db, result)?;
        }
    }
    totals.conclude(status)
}

fn run_file(
    db: &Database,
    file: File,
    arguments: &Arguments,
) -> Result<(Vec<Entry>, Vec<TestResult>)> {
    let name = shown(file.path(db));
    ensure_kind(db, file, FileKind::Bicep)?;
    let config = config(db, file);
    // A broken configuration is reported with the diagnostics.
    ensure!(
        config.feature("testFramework") || config.error().is_some(),
        "cannot test {name}: turn on `testFramework` under `experimentalFeaturesEnabled` in bicepconfig.json"
    );
    let (entries, _) = diagnose_build(db, file, arguments.reporting, Ok(String::new()));
    let context = arguments.context.for_file(db, file);
    Ok((entries, run_tests(db, file, &context)))
}

impl Totals {
    fn add(&mut self, db: &Database, result: TestResult) -> Result<()> {
        let name = &result.name;
        match result.outcome {
            Outcome::Passed => {
                self.passed += 1;
                print(io::stdout(), format!("[✓] Evaluation {name} Passed!\n"))
            }
            Outcome::Skipped(reason) => {
                // Official quirk: a skipped test counts as failed too.
                self.skipped += 1;
                self.failed += 1;
                let reason = printable(&reason);
                let text = format!("[-] Evaluation {name} Skipped!\nReason: {reason}\n");
                print(io::stderr(), text)
            }
            Outcome::Failed { failed, total } => {
                self.failed += 1;
                let count = failed.len();
                let mut text =
                    format!("[✗] Evaluation {name} Failed at {count} / {total} assertions!\n");
                text.extend(failed.iter().map(|assertion| explanation(db, assertion)));
                print(io::stderr(), text)
            }
        }
    }

    /// `status` is that of the diagnostics.
    fn conclude(&self, status: Status) -> Result<Status> {
        let Totals {
            passed,
            skipped,
            failed,
        } = self;
        if *failed == 0 {
            if status == Status::Success {
                print(io::stdout(), format!("All {passed} evaluations passed!\n"))?;
            }
            return Ok(status);
        }
        let total = passed + failed;
        let summary = format!(
            "Evaluation Summary: Failure!\nTotal: {total} - Success: {passed} - Skipped: {skipped} - Failed: {failed}\n"
        );
        print(io::stderr(), summary)?;
        Ok(Status::Findings)
    }
}

fn explanation(db: &Database, assertion: &FailedAssertion) -> String {
    let hidden = "it involves a secret, so its values are not shown";
    let condition = assertion.condition.as_deref().unwrap_or(hidden);
    let place = format!("{}:{}", shown(assertion.file.path(db)), assertion.line);
    let mut text = format!("\t[✗] Assertion {} failed!\n", assertion.name);
    text += &format!("\t    {}\n", printable(&format!("{place}: {condition}")));
    for (part, value) in &assertion.values {
        let line = printable(&format!("{part} is {}", value.quoted()));
        text += &format!("\t      {line}\n");
    }
    text
}
