//! Azure's limit on the outputs of a template.

use crate::lints::shared::limits::at_most;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "max-outputs",
    documentation: "
More than 64 outputs in one file.

Azure refuses such a template. Return related values in one object or array.",
    bad: "
output name1 string = 'a'
// ...
output name65 string = 'z'",
    good: "output names string[] = ['a', 'z']",
    check: Check::File(check),
    ..Lint::ERROR
};

fn check(context: &mut FileContext<'_>) {
    at_most(context, 64, "outputs", context.of_kind(DeclKind::Output));
}
