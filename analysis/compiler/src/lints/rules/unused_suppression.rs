//! Directives that suppress nothing. `diagnostics::unused` reports them.

use crate::lints::Lint;
use tricep_analysis::finding::Severity;
use tricep_codes::Tags;

pub(crate) const LINT: Lint = Lint {
    code: "unused-suppression",
    tags: Tags::UNNECESSARY,
    default_level: Some(Severity::Hint),
    is_official: false,
    documentation: "
A code in a directive that suppresses nothing.

Left alone are unknown codes, rules that are off or that depend on the date, a download or git, files with errors, and
null warnings that only Tricep's guards drop, since the official compiler still gives them. The fix removes the code.",
    bad: "
#disable-next-line BCP318
output greeting string = 'hello'",
    good: "output greeting string = 'hello'",
    ..Lint::WARNING
};
