//! Lengths, ranges and patterns.

use std::sync::LazyLock;

use dashmap::DashMap;
use regex_lite::Regex;
use tricep_codes::{self as codes, Code};

use super::assign::{Assignment, Destination, Source, Strictness};
use crate::finding::Severity;
use crate::hir::Name;
use crate::types::{Bounds, Text, Ty};

/// What is bounded, and the codes for a measure that is surely too high, surely too low, perhaps too low and perhaps too high.
type Measure = (&'static str, [Code; 4]);

const LENGTH: Measure = (
    "The length",
    [
        codes::VALUE_TOO_LONG,
        codes::VALUE_TOO_SHORT,
        codes::VALUE_MAY_BE_TOO_SHORT,
        codes::VALUE_MAY_BE_TOO_LONG,
    ],
);
const VALUE: Measure = (
    "The value",
    [
        codes::VALUE_TOO_LARGE,
        codes::VALUE_TOO_SMALL,
        codes::VALUE_MAY_BE_TOO_SMALL,
        codes::VALUE_MAY_BE_TOO_LARGE,
    ],
);

impl<'db> Assignment<'_, 'db> {
    pub(super) fn check_text(
        &mut self,
        source: Source<'db>,
        text: &Text,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        self.check_length(source, text.length, target, destination);
        if let (Some(pattern), Some(given)) = (&text.pattern, source.ty.as_str(self.checker.db))
            && !matches(pattern, given)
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
        (what, codes): Measure,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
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
            return report(codes[0], certain, "at most", pair, "it is at least");
        }
        if let Some(pair) = below(given.max) {
            return report(codes[1], certain, "at least", pair, "it is at most");
        }
        below(given.min)
            .into_iter()
            .for_each(|pair| report(codes[2], Severity::Warning, "at least", pair, "it can be"));
        above(given.max)
            .into_iter()
            .for_each(|pair| report(codes[3], Severity::Warning, "at most", pair, "it can be"));
    }

    /// A provider's limits may be wrong even where the form of the value is certain, as for a resource's name.
    fn limit_severity(&self, target: Ty<'db>, destination: Destination<'db>) -> Severity {
        let strictness = if destination.strictness == Strictness::Strict {
            Strictness::ByType
        } else {
            destination.strictness
        };
        self.severity(
            target,
            Destination {
                strictness,
                ..destination
            },
        )
    }
}

/// A pattern that needs more than this library has, such as look-around, is not checked.
fn matches(pattern: &Name, text: &str) -> bool {
    static COMPILED: LazyLock<DashMap<Name, Option<Regex>>> = LazyLock::new(DashMap::new);
    // The library's classes are ASCII only, while those of the patterns' authors are not.
    !text.is_ascii()
        || COMPILED
            .entry(pattern.clone())
            .or_insert_with(|| Regex::new(pattern).ok())
            .as_ref()
            .is_none_or(|it| it.is_match(text))
}
