//! Azure's limit on the assertions of a template.

use crate::lints::shared::limits::at_most;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "max-asserts",
    documentation: "
More than 32 assertions in one file.

Azure refuses such a template. Join related conditions with `&&`.",
    bad: "
assert check1 = true
// ...
assert check33 = true",
    good: "assert checks = true && true",
    check: Check::File(check),
    ..Lint::ERROR
};

fn check(context: &mut FileContext<'_>) {
    at_most(context, 32, "assertions", context.of_kind(DeclKind::Assert));
}
