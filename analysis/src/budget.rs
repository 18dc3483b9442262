//! The bound on the work of checking.
//!
//! Each use of a wide type takes time, and often memory, in proportion to its width. Thousands of uses of a type with
//! thousands of members would never end, so the checker counts its work in *steps*, each about one visit to one member
//! of a union. `types::cost` has the prices.
//!
//! Every declaration gets the same `Budget`, whatever else is in its file, so its result depends only on itself and on
//! what it refers to. A declaration that runs out gets one error, and no value is ever passed unchecked. The sum over
//! a file has a ceiling too, which `infer::findings_if_over_budget` applies from outside the rules.
//!
//! Sharing one total among the declarations was decided against: adding a declaration would change how others are
//! checked.

use tricep_codes as codes;

use crate::finding::{Finding, Place};
use crate::limits::{DECLARATION_STEPS, SPELLING_CANDIDATES};

/// Comparing two names for a misspelling.
const SPELLING_STEPS: usize = 8;

/// The steps that one declaration has taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Budget {
    spent: usize,
}

impl Budget {
    /// Counts work that is done in any case.
    pub(crate) fn spend(&mut self, steps: usize) {
        self.spent = self.spent.saturating_add(steps);
    }

    /// Counts work before it is done. Once this returns false it always does, and the caller must skip the work.
    #[must_use]
    pub(crate) fn try_spend(&mut self, steps: usize) -> bool {
        self.spend(steps);
        !self.is_exhausted()
    }

    /// Whether `count` names may be searched for a misspelt one, or listed in a message.
    #[must_use]
    pub(crate) fn try_search_names(&mut self, count: usize) -> bool {
        count <= SPELLING_CANDIDATES && self.try_spend(count * SPELLING_STEPS)
    }

    /// Gives up on the declaration.
    pub(crate) fn exhaust(&mut self) {
        self.spend(DECLARATION_STEPS + 1);
    }

    pub(crate) fn is_exhausted(self) -> bool {
        self.spent > DECLARATION_STEPS
    }

    /// Work that was refused is not counted.
    pub(crate) fn spent(self) -> usize {
        self.spent.min(DECLARATION_STEPS)
    }

    /// The error for a declaration that has run out.
    pub(crate) fn error(self, place: Place<'_>) -> Option<Finding<'_>> {
        let message = "This declaration uses values or types that are too large to check. \
                       Split it, or use smaller parts of them.";
        self.is_exhausted()
            .then(|| Finding::new(codes::LIMIT_EXCEEDED, place, message))
    }
}
