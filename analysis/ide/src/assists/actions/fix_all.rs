//! Applies every fix that keeps what is deployed. Editors run it on saving, so what is not used yet is not removed.
//!
//! ```bicep
//! $0output first object? = json('null')
//! output second object? = json('null')
//! ```
//! Apply all safe fixes
//! ```bicep
//! output first object? = null
//! output second object? = null
//! ```

use crate::assists::Kind;
use crate::assists::context::Context;
use tricep_analysis::edit::TextEdit;
use tricep_codes::Tags;
use tricep_compiler::diagnostics::{diagnostics, safe_fixes, safe_planned_fix};

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    let unused: Vec<_> = diagnostics(cx.db, cx.file)
        .iter()
        .filter(|it| it.code.has(Tags::UNNECESSARY))
        .collect();
    let removes_unused =
        |edit: &TextEdit| unused.iter().any(|it| edit.range.contains_range(it.range));
    let fixes = safe_fixes(cx.db, cx.file)
        .into_iter()
        .filter(|fix| !fix.edits.iter().any(removes_unused));
    let mut edits: Vec<TextEdit> = fixes.flat_map(|fix| fix.edits).collect();
    // Another fix may rewrite the same `dependsOn`, so that of a race waits for its turn.
    if edits.is_empty() && cx.request.uses_plan {
        edits = safe_planned_fix(cx.db, cx.file)?.edits;
    }
    edits.first()?;
    cx.offer(Kind::FixAll, "Apply all safe fixes", || edits)
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::check;

    #[test]
    fn a_variable_that_was_just_written_survives() {
        check(
            "Apply all",
            "$0var soon = 1\noutput a int? = json('null')",
            "var soon = 1\noutput a int? = null",
        );
    }
}
