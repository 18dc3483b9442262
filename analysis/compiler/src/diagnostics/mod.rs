//! All that is wrong with a file, as the user sees it.
//!
//! The layers below report a [`Finding`], which is anchored to an id in a declaration and so
//! survives edits elsewhere. A [`Diagnostic`] is the finished form, with a range in the text and
//! the severity that the user configured. The editor and the command line both get theirs from
//! here.
//!
//! [`diagnostics`] takes a file through these steps:
//!
//! 1. It collects what belongs to no declaration: errors of syntax, encoding and configuration.
//! 2. It collects the findings of inference and of `checks` for each declaration, then those of the
//!    whole file. If none is an error, it adds the errors of building the template.
//! 3. It adds the findings of the lints, and the suppressions that suppress nothing.
//! 4. It gives each a range, applies levels and suppressions, sorts them, and caps their number.
//!
//! What must stay true:
//!
//! - Declarations are visited in `dependency_order`, before anything else asks for their types.
//!   Each query then finds its inputs memoised, and the stack stays shallow.
//! - [`has_errors`] agrees with [`diagnostics`]. It is a query of its own, which runs only the
//!   lints that are errors, because every file asks it of each module that it uses.
//! - Nothing on this path waits for a plan. [`planned_diagnostics`] is asked for separately.
//!
//! Ranges are added last because nearly every keystroke changes them. Were they part of the
//! findings, a new line at the top would have the whole file checked again.

mod configuration;
mod documentation;
mod fixes;
mod levels;
mod overriding;
mod planned;
mod suppression;
mod undeployed;
mod unused;

use rowan::TextRange;
use tricep_codes::{self as codes, Code};

use self::configuration::configuration_diagnostics;
pub use self::documentation::{documentation_url, explanation, summary};
pub use self::fixes::{rule_fixes, safe_fixes, unsafe_fixes};
use self::levels::Levels;
use self::overriding::overridden;
pub use self::overriding::{is_overridable, overrides_needing_template};
pub(crate) use self::planned::is_harmless_to_plan;
pub use self::planned::{
    LocatedFinding, all_diagnostics, findings_at_origins, plan_diagnostics, planned_diagnostics,
    planned_findings, safe_planned_fix,
};
pub use self::suppression::Suppressions;
pub use self::unused::{UNUSED_SUPPRESSION, UnusedSuppression, unused_suppressions};
use crate::lints;
use tricep_analysis::checks;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
pub use tricep_analysis::finding::Severity;
use tricep_analysis::finding::{Finding, Origin};
use tricep_analysis::hir::{Decl, DeclKind, syntax_errors};
use tricep_analysis::infer::findings_if_over_budget;
use tricep_analysis::limits;
use tricep_analysis::resolve::{dependency_order, link};
use tricep_analysis::secrets::reported_findings;
use tricep_analysis::types::annotations;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub range: TextRange,
    pub message: String,
    pub related: Vec<Related>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Related {
    pub file: File,
    pub range: TextRange,
    pub message: String,
}

/// Sorted by position.
#[salsa::tracked(returns(deref))]
pub fn diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let _span = tracing::info_span!("diagnostics", file = ?file.path(db)).entered();
    let levels = Levels::of(db, file);
    let mut all = without_declaration(db, file);
    all.extend(findings(db, file).map(|finding| located(db, finding)));
    all.extend(
        unused_suppressions(db, file)
            .into_iter()
            .map(|it| Diagnostic {
                code: UNUSED_SUPPRESSION,
                severity: Severity::Hint,
                range: it.range,
                message: it.message,
                related: Vec::new(),
            }),
    );
    all.retain_mut(|it| {
        levels
            .shown(&it.code, it.severity, it.range)
            .map(|severity| it.severity = severity)
            .is_some()
    });
    all.sort_by(|a, b| {
        (a.range.start(), a.code, &a.message).cmp(&(b.range.start(), b.code, &b.message))
    });
    all.dedup();
    if all.len() > limits::FILE_DIAGNOSTICS {
        shortened(all)
    } else {
        all
    }
}

/// The most severe of `all`, after a note on how many are left out.
fn shortened(mut all: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let message = format!(
        "This file has {} diagnostics. Only {} are shown.",
        all.len(),
        limits::FILE_DIAGNOSTICS
    );
    all.sort_by_key(|it| {
        (
            it.severity != Severity::Error,
            it.severity != Severity::Warning,
        )
    });
    all.truncate(limits::FILE_DIAGNOSTICS);
    all.sort_by_key(|it| it.range.start());
    let notice = plain(codes::LIMIT_EXCEEDED, TextRange::default(), &message);
    all.insert(0, notice.with_severity(Severity::Info));
    all
}

/// Whether the file cannot be built.
pub fn has_errors(db: &dyn Db, file: File) -> bool {
    checks::lacks_using(db, file) || has_errors_as_target(db, file)
}

/// Whether other files cannot use this one. A parameter file needs no `using` to be extended.
#[salsa::tracked(returns(copy))]
fn has_errors_as_target(db: &dyn Db, file: File) -> bool {
    if file.kind(db) == FileKind::Json {
        return false;
    }
    let levels = Levels::of(db, file);
    let is_error = |finding: &Finding<'_>| levels.of_finding(db, finding) == Some(Severity::Error);
    without_declaration(db, file)
        .iter()
        .filter(|it| it.code != codes::MISSING_USING)
        .any(|it| levels.shown(&it.code, it.severity, it.range) == Some(Severity::Error))
        || compiler_findings(db, file).any(is_error)
        || lints::error_findings(db, file).iter().any(is_error)
        || (levels.shown(&UNUSED_SUPPRESSION, Severity::Hint, TextRange::default())
            == Some(Severity::Error)
            && diagnostics(db, file)
                .iter()
                .any(|it| it.severity == Severity::Error && it.code != codes::MISSING_USING))
}

/// What every rule found, before levels and suppression.
pub fn findings<'db>(db: &'db dyn Db, file: File) -> impl Iterator<Item = &'db Finding<'db>> {
    let compiler: Vec<&Finding<'db>> = compiler_findings(db, file).collect();
    let is_linted = findings_if_over_budget(db, file).is_none();
    let lints = is_linted.then(|| lints::findings(db, file));
    compiler.into_iter().chain(lints.into_iter().flatten())
}

/// Those of `findings` that the user sees.
pub fn shown_findings<'db>(db: &'db dyn Db, file: File) -> impl Iterator<Item = &'db Finding<'db>> {
    let levels = Levels::of(db, file);
    findings(db, file).filter(move |finding| levels.of_finding(db, finding).is_some())
}

/// What all but the lints found.
pub fn compiler_findings<'db>(
    db: &'db dyn Db,
    file: File,
) -> impl Iterator<Item = &'db Finding<'db>> {
    if let Some(findings) = findings_if_over_budget(db, file) {
        return Vec::from_iter(findings).into_iter();
    }
    let computed = if file.kind(db) == FileKind::Parameters {
        tricep_analysis::arm::assignment_findings(db, file)
    } else {
        &[]
    };
    let own = dependency_order(db, file)
        .iter()
        .flat_map(move |&decl| declaration_findings(db, decl));
    // Gathered first, since only this order keeps the queries of the rest shallow.
    let all = own
        .collect::<Vec<_>>()
        .into_iter()
        .chain(checks::of_file(db, file))
        .chain(computed);
    let shown = all.map(|finding| overridden(db, finding).unwrap_or(finding));
    let mut shown = Vec::from_iter(shown);
    // Code with errors lowers to something meaningless.
    let is_sound =
        syntax_errors(db, file).is_empty() && shown.iter().all(|it| it.severity != Severity::Error);
    if is_sound {
        shown.extend(tricep_analysis::arm::build_errors(db, file));
    }
    shown.into_iter()
}

#[salsa::tracked(returns(deref))]
fn declaration_findings<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Finding<'db>> {
    let mut findings = reported_findings(db, decl);
    findings.retain(|finding| !checks::is_disproved(db, finding));
    // An error in the other file may be why it seems to lack an export.
    if decl.kind(db) != DeclKind::ImportedName
        || !link(db, decl)
            .file()
            .is_some_and(|file| has_errors(db, file))
    {
        findings.extend(checks::of_declaration(db, decl));
        findings.extend(tricep_analysis::arm::incomplete_values(db, decl));
    }
    if !decl.body(db).types.is_empty() {
        findings.extend_from_slice(&annotations(db, decl).findings);
    }
    if let (Some(path), Some(target)) = (decl.body(db).target, link(db, decl).file())
        && has_errors_as_target(db, target)
    {
        let what = if decl.kind(db) == DeclKind::Module {
            "module"
        } else {
            "file"
        };
        let finding = Finding::new(
            codes::MODULE_HAS_ERRORS,
            decl.at(path),
            format!("This {what} has errors of its own. Open it to see them."),
        );
        findings.push(Finding {
            related: Some((Origin::Json(target), format!("The {what}."))),
            ..finding
        });
    }
    findings
}

/// What is wrong with the syntax, the encoding or the configuration.
fn without_declaration(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let mut all: Vec<Diagnostic> = syntax_errors(db, file)
        .iter()
        .map(|error| plain(error.code, error.range, &error.message))
        .collect();
    all.extend(configuration_diagnostics(db, file));
    if file.is_misencoded(db) {
        let message = "This file is neither UTF-8 nor UTF-16 with a byte order mark, so some characters cannot be read. Save it as UTF-8.";
        all.push(plain(
            codes::INVALID_ENCODING,
            TextRange::default(),
            message,
        ));
    }
    if checks::lacks_using(db, file) {
        let message = "A parameter file must name its template, as in `using 'main.bicep'`, or say `using none`.";
        all.push(plain(codes::MISSING_USING, TextRange::default(), message));
    }
    all
}

impl Diagnostic {
    fn with_severity(self, severity: Severity) -> Diagnostic {
        Diagnostic { severity, ..self }
    }
}

/// A diagnostic at the level that its code has, with no related place.
fn plain(code: Code, range: TextRange, message: &str) -> Diagnostic {
    Diagnostic {
        code,
        severity: code.level,
        range,
        message: message.to_owned(),
        related: Vec::new(),
    }
}

pub fn located<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Diagnostic {
    let related = finding.related.iter().map(|(origin, message)| {
        let (file, range) = origin.location(db);
        Related {
            file,
            range,
            message: message.clone(),
        }
    });
    Diagnostic {
        code: finding.code,
        severity: finding.severity,
        range: finding.place.range(db),
        message: finding.message.clone(),
        related: related.collect(),
    }
}
