//! The fix that a rule of the linter or of the dialect brings along.
//!
//! ```bicep
//! output nothing object? = $0json('null')
//! ```
//! Write `null`
//! ```bicep
//! output nothing object? = null
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_compiler::diagnostics::rule_fixes;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    for fix in rule_fixes(cx.db, problem.finding?) {
        match problem.diagnostic.code.name() {
            // A caller may still pass it.
            "no-unused-params" => cx.offer_narrowing(Kind::Fix, fix.title, || fix.edits),
            _ => cx.offer(
                if fix.is_safe {
                    Kind::PreferredFix
                } else {
                    Kind::Fix
                },
                fix.title,
                || fix.edits,
            ),
        };
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_refused};

    #[test]
    fn a_parameter_stays_while_it_is_passed() {
        let with = |values: &str| {
            format!("param $0a int = 1\n//- p.bicepparam\nusing 'main.bicep'\n{values}")
        };
        check("Remove `a`", &with(""), "");
        check_refused("Remove `a`", &with("param a = 2"));
    }
}
