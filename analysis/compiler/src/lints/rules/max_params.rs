//! Azure's limit on the parameters of a template.

use crate::lints::shared::limits::at_most;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "max-params",
    documentation: "
More than 256 parameters in one file.

Azure refuses such a template. Take related values in one object or array.",
    bad: "
param name1 string
// ...
param name257 string",
    good: "param names string[]",
    check: Check::File(check),
    ..Lint::ERROR
};

fn check(context: &mut FileContext<'_>) {
    at_most(context, 256, "parameters", context.of_kind(DeclKind::Param));
}
