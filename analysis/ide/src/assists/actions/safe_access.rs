//! Reads a property that may be missing with `.?`, which gives null in that case.
//!
//! ```bicep
//! var listener = { port: 443 }
//! output host string? = contains(listener, 'host') ? listener.$0host : null
//! ```
//! Read it with `.?`
//! ```bicep
//! var listener = { port: 443 }
//! output host string? = contains(listener, 'host') ? listener.?host : null
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_analysis::edit::make_safe;
use tricep_analysis::finding::FixHint;
use tricep_analysis::hir::Expr;
use tricep_compiler::diagnostics::Severity;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (place, &FixHint::SafeAccess(access)) = problem.fix_hint()? else {
        return None;
    };
    let edit = make_safe(cx.db, place.decl, access)?;
    let title = format!(
        "Read it with `{}?`",
        if matches!(place.decl.body(cx.db)[access], Expr::Index { .. }) {
            '['
        } else {
            '.'
        }
    );
    match problem.finding?.severity {
        Severity::Error => cx.offer(Kind::PreferredFix, title, || vec![edit]),
        // Some places take no value that may be null.
        _ => cx.offer_tried(Kind::Fix, title, || vec![edit]),
    }
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::check;
    use tricep_analysis::testing::Fixture;
    use tricep_compiler::diagnostics::diagnostics;

    #[test]
    fn the_error_says_when_a_guard_is_of_no_use() {
        for (value, is_guarded) in [("contains(a, 'c') ? a.c : 0", true), ("a.c", false)] {
            let Fixture { db, file, .. } =
                Fixture::new(&format!("var a = {{ b: 1 }}\noutput d int = {value}"));
            let error = diagnostics(&db, file)
                .iter()
                .find(|it| it.code == "BCP053")
                .expect(value);
            assert_eq!(
                error.message.contains("`contains` guard"),
                is_guarded,
                "{}",
                error.message
            );
        }
    }

    #[test]
    fn an_index_is_made_safe_too() {
        check(
            "Read it with `[?`",
            "param a int[]?\nvar b = a[$00]",
            "param a int[]?\nvar b = a[?0]",
        );
    }
}
