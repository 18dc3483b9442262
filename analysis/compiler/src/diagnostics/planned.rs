//! The diagnostics that take a plan to find. They are kept apart from the others, which must never wait for one.

use rowan::TextRange;
use tricep_analysis::config::config;
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::{Finding, Place};
use tricep_analysis::hir::line_index;
use tricep_analysis::interface::extended;
use tricep_analysis::limits;
use tricep_codes as codes;
use tricep_plan::{FINDING_CODES, Plan};

use super::undeployed::undeployed_values;
use super::{Diagnostic, Related, Severity, Suppressions, diagnostics, has_errors};
use crate::lints;
use crate::lints::planned::{Report, report, reports, reports_of};

/// Whether the file has no errors, apart from environment variables that are not set, which a plan takes as unknown.
pub(crate) fn can_be_planned(db: &dyn Db, file: File) -> bool {
    lacks_only_variables(db, file, false)
}

fn lacks_only_variables(db: &dyn Db, file: File, is_base: bool) -> bool {
    if !has_errors(db, file) {
        return true;
    }
    if file.kind(db) != FileKind::Parameters {
        return false;
    }
    let mut errors = diagnostics(db, file)
        .iter()
        .filter(|it| it.severity == Severity::Error);
    errors.all(|error| is_harmless_to_plan(db, file, error, is_base))
        && extended(db, file).is_none_or(|base| lacks_only_variables(db, base, true))
}

/// Whether `file` can be planned despite this error. The caller must also look at the file that it extends.
pub(crate) fn is_harmless_to_plan(
    db: &dyn Db,
    file: File,
    error: &Diagnostic,
    is_base: bool,
) -> bool {
    if file.kind(db) != FileKind::Parameters {
        return false;
    }
    match error.code {
        // The variable, and what refers to a declaration with an error.
        codes::MISSING_ENVIRONMENT_VARIABLE | codes::INVALID_REFERENCE => true,
        // A file that is only extended needs no `using`.
        codes::MISSING_USING => is_base,
        codes::MODULE_HAS_ERRORS => error
            .related
            .iter()
            .all(|it| Some(it.file) == extended(db, file)),
        _ => false,
    }
}

/// `diagnostics` and `planned_diagnostics` together, sorted by position.
pub fn all_diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let mut all = [diagnostics(db, file), planned_diagnostics(db, file)].concat();
    all.sort_by_key(|it| it.range.start());
    all
}

/// What the plan of this file finds, less what the files that it uses report themselves.
pub fn planned_diagnostics(db: &dyn Db, file: File) -> &[Diagnostic] {
    &shown(db, file).diagnostics
}

/// The finding behind each of `planned_diagnostics`, in the same order, for its fixes.
pub fn planned_findings<'db>(db: &'db dyn Db, file: File) -> &'db [Finding<'db>] {
    &shown(db, file).findings
}

/// The first fix of a plan's finding that is safe and lies in `file`. Two at once could close a cycle.
pub fn safe_planned_fix(db: &dyn Db, file: File) -> Option<Fix> {
    planned_findings(db, file)
        .iter()
        .filter_map(|finding| lints::fix(db, finding))
        .find(|fix| fix.is_safe && fix.edits.iter().all(|edit| edit.file == file))
}

/// All the findings of a plan that the caller has made of `root`, each with the file that it is shown in.
/// One without a place, as in a JSON template, stands at the start of `root`.
pub fn plan_diagnostics(db: &dyn Db, root: File, plan: &Plan) -> Vec<(File, Diagnostic)> {
    let mut all = Vec::new();
    for report in reports_of(db, root, plan) {
        let place = if report.is_inherited {
            report.origin
        } else {
            report.home
        };
        let file = place.map_or(root, |it| it.decl.file(db));
        let entry = diagnostic(db, file, &report, place).map(|it| (file, it));
        all.extend(entry.filter(|it| !all.contains(it)));
    }
    all
}

/// A finding of a plan, as it is shown at the expression that fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocatedFinding {
    pub finding: tricep_plan::Finding,
    pub file: File,
    pub diagnostic: Diagnostic,
}

/// Like `plan_diagnostics`, but each stands at its origin, wherever its cause lies.
pub fn findings_at_origins(db: &dyn Db, root: File, plan: &Plan) -> Vec<LocatedFinding> {
    let mut all = Vec::new();
    for finding in tricep_plan::findings(db, plan) {
        let report = report(db, root, plan, &finding);
        let place = report.origin.or(report.home);
        let file = place.map_or(root, |it| it.decl.file(db));
        let configured = if report.is_inherited { file } else { root };
        if let Some(diagnostic) = diagnostic(db, configured, &report, place) {
            all.push(LocatedFinding {
                finding,
                file,
                diagnostic,
            });
        }
    }
    all
}

#[derive(Default, PartialEq, Eq, salsa::SalsaValue)]
struct Shown<'db> {
    diagnostics: Vec<Diagnostic>,
    findings: Vec<Finding<'db>>,
}

#[salsa::tracked]
fn shown<'db>(db: &'db dyn Db, file: File) -> Shown<'db> {
    let mut shown = Shown::default();
    for report in own_reports(db, file).take(limits::DECLARATION_FINDINGS) {
        if let Some(home) = report.home
            && let Some(diagnostic) = diagnostic(db, file, report, report.home)
        {
            let finding = Finding::new(diagnostic.code, home, &report.message)
                .with_severity(diagnostic.severity);
            shown.findings.push(finding);
            shown.diagnostics.push(diagnostic);
        }
    }
    for (finding, diagnostic) in undeployed_values(db, file) {
        shown.findings.push(finding);
        shown.diagnostics.push(diagnostic);
    }
    shown
}

fn own_reports<'db>(db: &'db dyn Db, file: File) -> impl Iterator<Item = &'db Report<'db>> {
    let is_wanted = FINDING_CODES.iter().any(|it| level(db, file, it).is_some());
    let is_planned = is_wanted && file.kind(db) != FileKind::Json && can_be_planned(db, file);
    let all = if is_planned { reports(db, file) } else { &[] };
    all.iter().filter(|report| !report.is_inherited)
}

fn level(db: &dyn Db, file: File, code: &str) -> Option<Severity> {
    lints::find(code)?.level(config(db, file))
}

/// The report as it is shown at `place` in `file`. A directive at any of its places suppresses it.
fn diagnostic<'db>(
    db: &'db dyn Db,
    file: File,
    report: &Report<'db>,
    place: Option<Place<'db>>,
) -> Option<Diagnostic> {
    let severity = level(db, file, report.code)?;
    let origin = report.origin.map(|it| (it, "It happens here."));
    let stops = report.stops.iter().map(|(it, note)| (*it, note.as_str()));
    let stops: Vec<(Place<'db>, &str)> = origin.into_iter().chain(stops).collect();
    let is_suppressed = |it: Place<'db>| {
        let suppressions = Suppressions::of(db, it.decl.file(db));
        suppressions
            .covering(report.code, it.range(db).start())
            .is_some()
    };
    let mut places = stops.iter().map(|(it, _)| *it).chain(report.home);
    if places.any(is_suppressed) {
        return None;
    }

    let mut seen = Vec::from_iter(place);
    let mut related = Vec::new();
    for (stop, note) in stops {
        if !seen.contains(&stop) {
            seen.push(stop);
            related.push(Related {
                file: stop.decl.file(db),
                range: stop.range(db),
                message: note.to_owned(),
            });
        }
    }
    Some(Diagnostic {
        code: lints::find(report.code)?.as_code(),
        severity,
        range: place.map_or(TextRange::default(), |it| it.range(db)),
        message: message(db, report, place),
        related,
    })
}

/// Names the origin unless the message is shown there, since some editors and formats leave out related places.
fn message<'db>(db: &'db dyn Db, report: &Report<'db>, place: Option<Place<'db>>) -> String {
    let elsewhere = report.origin.filter(|&it| Some(it) != place);
    let mut location = Vec::new();
    if let Some(origin) = elsewhere {
        let file = origin.decl.file(db);
        let name = file.name(db);
        let line = line_index(db, file).line(origin.range(db).start()) + 1;
        location.push(format!("at {name}:{line}"));
    }
    if (elsewhere.is_some() || report.is_in_json) && !report.path.is_empty() {
        location.push(format!("in {}", report.path));
    }
    if location.is_empty() {
        return report.message.clone();
    }
    format!("{} It happens {}.", report.message, location.join(", "))
}
