//! The `max-*` lints.

use crate::lints::FileContext;
use tricep_analysis::hir::{Anchor, Decl};

/// Reports the first of the declarations if there are too many, so that one directive can silence it.
pub(in crate::lints) fn at_most<'db>(
    context: &mut FileContext<'db>,
    limit: usize,
    what: &str,
    mut declarations: impl Iterator<Item = Decl<'db>>,
) {
    if let Some(first) = declarations.next()
        && let count = 1 + declarations.count()
        && count > limit
    {
        let message = format!(
            "This file has {count} {what}, and Azure refuses a template with more than {limit}."
        );
        context.report(first.at(Anchor::Name), message);
    }
}
