//! A type that nothing describes.

use crate::lints::shared::descriptions;
use crate::lints::{Check, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "use-description-types",
    documentation: "
A type without a `@description`, or with a blank one.

Editors show the description wherever the name is used. A union with `@discriminator` is described by its members.",
    bad: "type size = 1 | 2",
    good: "
@description('The number of cores.')
type size = 1 | 2",
    check: Check::Declaration(&[DeclKind::Type], descriptions::check_declaration),
    ..Lint::OFF
};
