//! An output that nothing describes.

use crate::lints::shared::descriptions;
use crate::lints::{Check, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "use-description-outputs",
    documentation: "
An output without a `@description`, or with a blank one.

Editors show the description wherever the name is used.",
    bad: "output region string = resourceGroup().location",
    good: "
@description('Where the resources are.')
output region string = resourceGroup().location",
    check: Check::Declaration(&[DeclKind::Output], descriptions::check_declaration),
    ..Lint::OFF
};
