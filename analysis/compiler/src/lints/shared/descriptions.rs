//! The `use-description-*` lints.

use crate::lints::Context;
use tricep_analysis::hir::{Anchor, DeclKind, ExprId};

pub(in crate::lints) fn check_declaration(context: &mut Context<'_>) {
    let name = context.decl.name(context.db);
    let is_tagged_union =
        context.kind == DeclKind::Type && context.body.decorator("discriminator").is_some();
    if !name.is_empty() && !is_tagged_union {
        require(context, &context.body.decorators, name, Anchor::Name);
    }
}

pub(in crate::lints) fn require(
    context: &mut Context<'_>,
    decorators: &[ExprId],
    name: &str,
    at: Anchor,
) {
    let is_blank = |&text: &ExprId| {
        context
            .body
            .string(text)
            .is_some_and(|text| text.trim().is_empty())
    };
    match context.body.find_decorator(decorators, "description") {
        None => {
            _ = context.report(
                at,
                format!("Nothing says what `{name}` is for. Add `@description('...')`."),
            )
        }
        Some((decorator, call)) if call.args.first().is_some_and(is_blank) => {
            context.report(decorator, format!("The description of `{name}` is blank."));
        }
        Some(_) => {}
    }
}
