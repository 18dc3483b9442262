//! Assignment of a value with bounds: the length of a string or array, the range of an integer, and
//! the pattern of a string.
//!
//! A value whose own bounds lie wholly outside the target's is certainly wrong. One whose bounds
//! only reach outside gets a warning.

use std::sync::LazyLock;

use dashmap::DashMap;
use regex_lite::Regex;
use tricep_codes::{self as codes, Code};

use super::assign::{Assignment, Destination, Source, Strictness};
use crate::finding::Severity;
use crate::hir::Name;
use crate::types::{Bounds, StringType, Ty};

/// A quantity that a type can bound, with the code for each way to miss the bounds.
struct Measure {
    /// What a message calls it.
    subject: &'static str,
    too_high: Code,
    too_low: Code,
    may_be_too_high: Code,
    may_be_too_low: Code,
}

const LENGTH: Measure = Measure {
    subject: "The length",
    too_high: codes::VALUE_TOO_LONG,
    too_low: codes::VALUE_TOO_SHORT,
    may_be_too_high: codes::VALUE_MAY_BE_TOO_LONG,
    may_be_too_low: codes::VALUE_MAY_BE_TOO_SHORT,
};
const VALUE: Measure = Measure {
    subject: "The value",
    too_high: codes::VALUE_TOO_LARGE,
    too_low: codes::VALUE_TOO_SMALL,
    may_be_too_high: codes::VALUE_MAY_BE_TOO_LARGE,
    may_be_too_low: codes::VALUE_MAY_BE_TOO_SMALL,
};

impl<'db> Assignment<'_, 'db> {
    pub(super) fn check_text(
        &mut self,
        source: Source<'db>,
        text: &StringType,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        self.check_length(source, text.length, target, destination);
        if let (Some(pattern), Some(given)) = (&text.pattern, source.ty.as_str(self.checker.db))
            && !matches_pattern(pattern, given)
        {
            let message = format!("This text must match the pattern `{pattern}`.");
            self.report(
                codes::PATTERN_MISMATCH,
                self.limit_severity(target, destination),
                source.expr,
                destination,
                message,
                None,
            );
        }
    }

    pub(super) fn check_length(
        &mut self,
        source: Source<'db>,
        wanted: Bounds,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        if wanted != Bounds::NONE {
            self.check_bounds(
                source,
                source.ty.length(self.checker.db),
                wanted,
                LENGTH,
                target,
                destination,
            );
        }
    }

    pub(super) fn check_range(
        &mut self,
        source: Source<'db>,
        wanted: Bounds,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        self.check_bounds(
            source,
            source.ty.range(self.checker.db),
            wanted,
            VALUE,
            target,
            destination,
        );
    }

    fn check_bounds(
        &mut self,
        source: Source<'db>,
        given: Bounds,
        wanted: Bounds,
        measure: Measure,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        let what = measure.subject;
        let above = |value: Option<i64>| value.zip(wanted.max).filter(|(value, max)| value > max);
        let below = |value: Option<i64>| value.zip(wanted.min).filter(|(value, min)| value < min);
        let is_exact = given.min == given.max;
        let certain = self.limit_severity(target, destination);
        let mut report = |code: Code,
                          severity: Severity,
                          limit: &str,
                          (value, bound): (i64, i64),
                          verb: &str| {
            let message = if !destination.is_secure && self.checker.may_show_plain_value() {
                let verb = if is_exact { "it is" } else { verb };
                format!("{what} must be {limit} {bound}, but {verb} {value}.")
            } else {
                format!("{what} must be {limit} {bound}.")
            };
            self.report(code, severity, source.expr, destination, message, None);
        };
        if let Some(pair) = above(given.min) {
            return report(measure.too_high, certain, "at most", pair, "it is at least");
        }
        if let Some(pair) = below(given.max) {
            return report(measure.too_low, certain, "at least", pair, "it is at most");
        }
        let uncertain = Severity::Warning;
        if let Some(pair) = below(given.min) {
            report(
                measure.may_be_too_low,
                uncertain,
                "at least",
                pair,
                "it can be",
            );
        }
        if let Some(pair) = above(given.max) {
            report(
                measure.may_be_too_high,
                uncertain,
                "at most",
                pair,
                "it can be",
            );
        }
    }

    /// The severity of breaking a limit. It goes by the type even for a strict destination: a
    /// resource's name must be a string, but the provider's limits on its length may be wrong.
    fn limit_severity(&self, target: Ty<'db>, destination: Destination<'db>) -> Severity {
        let strictness = if destination.strictness == Strictness::Strict {
            Strictness::ByType
        } else {
            destination.strictness
        };
        self.severity(target, destination.with_strictness(strictness))
    }
}

/// A pattern that `regex_lite` cannot compile, such as one with look-around, accepts anything.
fn matches_pattern(pattern: &Name, text: &str) -> bool {
    static COMPILED: LazyLock<DashMap<Name, Option<Regex>>> = LazyLock::new(DashMap::new);
    // In `regex_lite`, classes such as `\w` are ASCII only. The patterns assume Unicode.
    if !text.is_ascii() {
        return true;
    }
    let entry = COMPILED.entry(pattern.clone());
    let regex = entry.or_insert_with(|| Regex::new(pattern).ok());
    regex.as_ref().is_none_or(|it| it.is_match(text))
}
