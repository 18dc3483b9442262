//! A variable that nothing describes.

use crate::lints::shared::descriptions;
use crate::lints::{Check, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "use-description-vars",
    documentation: "
A variable without a `@description`, or with a blank one.

Editors show the description wherever the name is used.",
    bad: "var days = 30",
    good: "
@description('How long logs are kept.')
var days = 30",
    check: Check::Declaration(&[DeclKind::Var], descriptions::check_declaration),
    ..Lint::OFF
};
