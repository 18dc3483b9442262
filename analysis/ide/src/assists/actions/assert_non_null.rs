//! Tells the checker with `!` that a value is never null.
//!
//! ```bicep
//! param settings { size: int }?
//! output size int = settings.$0size
//! ```
//! Add `!`, since it is never null
//! ```bicep
//! param settings { size: int }?
//! output size int = settings!.size
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_analysis::edit::TextEdit;
use tricep_analysis::finding::FixHint;
use tricep_analysis::hir::Expr;
use tricep_codes as codes;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (db, file, (place, fix_hint)) = (cx.db, cx.file, problem.fix_hint()?);
    let body = place.decl.body(db);
    let value = match *fix_hint {
        FixHint::AssertNonNull(value) => value,
        FixHint::SafeAccess(access) if problem.diagnostic.code == codes::POSSIBLY_NULL_ACCESS => {
            body.access(access)?.0
        }
        _ => return None,
    };
    let range = place.decl.at(value).outer_range(db);
    let is_grouped = range != place.decl.at(value).range(db);
    let needs_group = !is_grouped
        && matches!(
            body[value],
            Expr::Unary { .. } | Expr::Binary { .. } | Expr::Ternary { .. }
        );
    cx.offer(
        Kind::Fix,
        "Add `!`, since it is never null",
        || match needs_group {
            true => vec![
                TextEdit::insert(file, range.start(), "("),
                TextEdit::insert(file, range.end(), ")!"),
            ],
            false => vec![TextEdit::insert(file, range.end(), "!")],
        },
    )
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::check;

    #[test]
    fn it_covers_the_whole_value() {
        check(
            "Add `!`",
            "param a int?\noutput b int = $0a ?? a",
            "param a int?\noutput b int = (a ?? a)!",
        );
        check(
            "Add `!`",
            "param a int?\noutput b int = ($0a ?? a)",
            "param a int?\noutput b int = (a ?? a)!",
        );
    }
}
