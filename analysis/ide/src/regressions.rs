//! The diagnostics that an edit adds, found by checking the file in two databases.

use rustc_hash::FxHashMap;
use tricep_codes::{Code, Tags};
use tricep_compiler::diagnostics::{Diagnostic, Severity};

/// The errors, and the compiler's findings from the level `least`, that `after` has and `before` lacks.
pub(crate) fn added<'a>(
    before: &[Diagnostic],
    after: &'a [Diagnostic],
    least: Severity,
) -> Vec<&'a Diagnostic> {
    let counts = |it: &&Diagnostic| {
        it.severity == Severity::Error || (it.severity >= least && !it.code.has(Tags::RULE))
    };
    // Messages name types and versions, which the edits may change, so they are matched by their code.
    let mut known: FxHashMap<Code, usize> = FxHashMap::default();
    for diagnostic in before.iter().filter(counts) {
        *known.entry(diagnostic.code).or_default() += 1;
    }
    // Those that read the same as before use up their code's count first.
    let mut candidates: Vec<&Diagnostic> = after.iter().filter(counts).collect();
    candidates.sort_by_cached_key(|it| !before.iter().any(|old| old.message == it.message));
    candidates.retain(|it| {
        let left = known.entry(it.code).or_default();
        let is_new = *left == 0;
        *left = left.saturating_sub(1);
        is_new
    });
    candidates.sort_by_key(|it| it.range.start());
    candidates
}
