//! Silences a warning on one line.
//!
//! ```bicep
//! param settings { size: int }?
//! output sizes array = [
//!   settings.$0size
//! ]
//! ```
//! Disable `BCP318` for this line
//! ```bicep
//! param settings { size: int }?
//! output sizes array = [
//!   #disable-next-line BCP318
//!   settings.size
//! ]
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use crate::assists::source::disable_next_line;
use tricep_compiler::diagnostics::UNUSED_SUPPRESSION;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (code, offset) = (problem.diagnostic.code, problem.diagnostic.range.start());
    if !problem.is_suppressible() || code == UNUSED_SUPPRESSION {
        return None;
    }
    let edit = disable_next_line(cx.db, cx.file, offset, &code)?;
    cx.offer(Kind::Fix, format!("Disable `{code}` for this line"), || {
        vec![edit]
    })
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    const TITLE: &str = "Disable `BCP318` for this line";

    #[test]
    fn it_joins_the_directive_above() {
        check(
            TITLE,
            "param a { b: int }?\n#disable-next-line BCP081 // why\noutput c int = a.$0b",
            "param a { b: int }?\n#disable-next-line BCP081 BCP318 // why\noutput c int = a.b",
        );
    }

    #[test]
    fn it_never_enters_a_string_or_a_comment() {
        check_absent(
            TITLE,
            "param a { b: int }?\noutput c string = $'''\n${a.$0b}\n'''",
        );
        check_absent(
            TITLE,
            "param a { b: int }?\noutput c array = ['''\ntext''', a.$0b]",
        );
        check_absent(
            TITLE,
            "param a { b: int }?\n/* one\ntwo */ output c int = a.$0b",
        );
    }

    #[test]
    fn an_error_cannot_be_disabled() {
        check_absent("Disable", "output a int = $0'x'");
    }
}
