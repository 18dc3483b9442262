//! A parameter that nothing describes.

use crate::lints::shared::descriptions;
use crate::lints::{Check, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "use-description-params",
    documentation: "
A parameter without a `@description`, or with a blank one.

Editors show the description wherever the name is used.",
    bad: "param replicas int",
    good: "
@description('How many copies to run.')
param replicas int",
    check: Check::Declaration(&[DeclKind::Param], descriptions::check_declaration),
    ..Lint::OFF
};
