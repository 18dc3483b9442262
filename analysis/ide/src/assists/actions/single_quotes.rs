//! Turns a string in double quotes into one of Bicep's.
//!
//! ```bicep
//! output greeting string = $0"it's here"
//! ```
//! Use single quotes
//! ```bicep
//! output greeting string = 'it\'s here'
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_analysis::edit::TextEdit;
use tricep_codes as codes;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (file, range) = (
        cx.file,
        Some(problem.diagnostic)
            .filter(|it| it.code == codes::DOUBLE_QUOTES)?
            .range,
    );
    let content = file.text(cx.db)[range]
        .strip_prefix('"')?
        .strip_suffix('"')?;
    // There is no telling which language's escapes were meant, or whether a quote lies in a `${...}`.
    if content.contains('\\') || (content.contains("${") && content.contains('\'')) {
        return None;
    }
    let edit = TextEdit::replace(file, range, format!("'{}'", content.replace('\'', "\\'")));
    cx.offer(Kind::PreferredFix, "Use single quotes", || vec![edit])
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn a_hole_stays_one_and_an_escape_is_not_guessed_at() {
        check(
            "Use single",
            "param a int\nvar b = $0\"n${a}\"",
            "param a int\nvar b = 'n${a}'",
        );
        check_absent("Use single", "var b = $0\"C:\\new\"");
        check_absent("Use single", "var b = $0\"open");
    }
}
