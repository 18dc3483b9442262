//! The one error that a directive can turn into a warning: a value that a module's closed list lacks.

use super::{Diagnostic, Suppressions, plain};
use tricep_analysis::config::config;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::rejecting_constraints;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::{Finding, FixHint};
use tricep_analysis::hir::{DeclKind, declarations, directives};
use tricep_analysis::secrets::reported_findings;
use tricep_codes::{self as codes, Code, Tags};

pub(crate) const OVERRIDDEN: Code = crate::lints::ALLOWED_VALUE_OVERRIDDEN.as_code();

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub(super) struct Override<'db> {
    pub(super) error: Finding<'db>,
    /// What is shown instead.
    replacement: Finding<'db>,
}

/// Whether a `#disable-next-line` with this finding's code would override it.
pub fn is_overridable<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> bool {
    !config(db, finding.place.decl.file(db)).is_portable
        && !rejecting_constraints(db, finding).is_empty()
}

/// What takes the place of this error, if a directive is there to override it.
pub(super) fn overridden<'db>(db: &'db dyn Db, error: &Finding<'db>) -> Option<&'db Finding<'db>> {
    let Some(FixHint::NotAllowed { .. }) = error.fix_hint else {
        return None;
    };
    overrides(db, error.place.decl.file(db))
        .iter()
        .find(|it| it.error == *error)
        .map(|it| &it.replacement)
}

#[salsa::tracked(returns(deref))]
pub(super) fn overrides<'db>(db: &'db dyn Db, file: File) -> Vec<Override<'db>> {
    let codes = directives(db, file)
        .iter()
        .flat_map(|directive| &directive.codes);
    if !codes.into_iter().any(|code| is_membership_code(&code.text)) {
        return Vec::new();
    }
    let suppressions = Suppressions::of(db, file);
    let callers = declarations(db, file)
        .iter()
        .filter(|it| matches!(it.kind(db), DeclKind::Module | DeclKind::ParamValue));
    let overridden = |error: &Finding<'db>| {
        let Some(FixHint::NotAllowed { value, allowed, .. }) = &error.fix_hint else {
            return None;
        };
        let directive = suppressions.above(error.place.range(db).start())?;
        directive
            .codes
            .iter()
            .find(|code| is_membership_code(&code.text))?;
        if rejecting_constraints(db, error).is_empty() {
            return None;
        }
        if config(db, file).is_portable {
            let mut replacement = error.clone();
            replacement.message +=
                " The directive does not override it, because `tricep.dialect` is `portable`.";
            return Some(Override {
                error: error.clone(),
                replacement,
            });
        }
        let effect = match file.kind(db) {
            FileKind::Parameters => {
                "the template that `build-params` returns with these parameters"
            }
            _ => "this call's copy of the module",
        };
        let message = format!(
            "An error is suppressed here: `{value}` is not allowed, only {allowed}. The build drops that constraint from {effect}."
        );
        let replacement = Finding {
            related: error.related.clone(),
            ..Finding::new(OVERRIDDEN, error.place, message)
        };
        Some(Override {
            error: error.clone(),
            replacement,
        })
    };
    callers
        .flat_map(|&decl| reported_findings(db, decl))
        .filter_map(|error| overridden(&error))
        .collect()
}

pub(super) fn is_membership_code(code: &str) -> bool {
    codes::find(code).is_some_and(|entry| entry.code.has(Tags::OVERRIDABLE))
}

/// For a parameter file that is built without its template: a warning at each value that the plain template rejects.
pub fn overrides_needing_template(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let message = "Resource Manager rejects this value unless the template is relaxed for it, and that of `tricep build` \
                   is not. Write the right one with `tricep build-params --with-template`.";
    let overridden = overrides(db, file)
        .iter()
        .filter(|it| it.replacement.code == OVERRIDDEN);
    overridden
        .map(|it| {
            plain(
                codes::OVERRIDE_NEEDS_TEMPLATE,
                it.error.place.range(db),
                message,
            )
        })
        .collect()
}
