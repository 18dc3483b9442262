//! The level at which a diagnostic is shown, once the configuration and the directives have had their say.

use rowan::TextRange;
use tricep_codes::MISSING_ENVIRONMENT_VARIABLE;

use super::Suppressions;
use crate::lints;
use tricep_analysis::config::{Config, config};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::finding::{Finding, Severity};

pub(super) struct Levels<'db> {
    config: &'db Config,
    suppressions: Suppressions<'db>,
}

impl<'db> Levels<'db> {
    pub(super) fn of(db: &'db dyn Db, file: File) -> Levels<'db> {
        Levels {
            config: config(db, file),
            suppressions: Suppressions::of(db, file),
        }
    }

    /// `None` if it is off or suppressed. Nothing silences an error of the compiler, but for a missing environment
    /// variable, on which a build fails anyway.
    pub(super) fn shown(
        &self,
        code: &str,
        severity: Severity,
        range: TextRange,
    ) -> Option<Severity> {
        let level = match lints::find(code) {
            Some(lint) => lint.level(self.config),
            None if code == MISSING_ENVIRONMENT_VARIABLE.name()
                && self.config.allows_unset_variables() =>
            {
                self.config.warning_level(code).flatten()
            }
            None if severity == Severity::Error => return Some(severity),
            None => self.config.warning_level(code).unwrap_or(Some(severity)),
        };
        level.filter(|_| self.suppressions.covering(code, range.start()).is_none())
    }

    pub(super) fn of_finding(&self, db: &dyn Db, finding: &Finding<'_>) -> Option<Severity> {
        self.shown(&finding.code, finding.severity, finding.place.range(db))
    }
}
