//! A property of a type that nothing describes.

use crate::lints::shared::descriptions;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::{DeclKind, TypeExpr};

pub(super) static LINT: Lint = Lint {
    code: "use-description-type-properties",
    documentation: "
A property of a declared type without a `@description`, or with a blank one.

Editors show the description wherever the property is set or read. The `*` entry counts as a property.",
    bad: "
type subnet = {
  prefix: string
}",
    good: "
type subnet = {
  @description('The range of addresses.')
  prefix: string
}",
    check: Check::Declaration(&[DeclKind::Type], check),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>) {
    for ty in context.body.types.values() {
        let TypeExpr::Object(members) = ty else {
            continue;
        };
        for member in members {
            let (name, at) = member
                .name
                .as_ref()
                .map_or(("*", member.ty.into()), |it| (&it.text, it.span.into()));
            descriptions::require(context, &member.decorators, name, at);
        }
    }
}
