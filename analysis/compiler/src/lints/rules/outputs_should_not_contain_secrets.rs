//! A secret in the deployment history.

use crate::lints::shared::secrets::{
    is_named_like_password, is_secure_output, mark_output_secure, named_secrets,
};
use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::{Anchor, DeclKind};

pub(super) static LINT: Lint = Lint {
    code: "outputs-should-not-contain-secrets",
    documentation: "
An output without `@secure()` that uses a secure value or a `list*` function, or has `password` in its name.

Anyone who can read the deployment history can read its outputs. Leave the secret out and return the id of its resource,
or mark the output as secure, which is the fix in the editor.",
    bad: "
@secure()
param key string

output connection string = 'key=${key}'",
    good: "
@secure()
param key string

@secure()
output connection string = 'key=${key}'",
    check: Check::Declaration(&[DeclKind::Output], check),
    fix: Some(mark_output_secure),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    if is_secure_output(context) {
        return;
    }
    let advice = "The deployment history shows outputs unless they are `@secure()`.";
    if is_named_like_password(context) {
        context.report(
            Anchor::Name,
            format!("By its name, this output holds a password. {advice}"),
        );
    }
    for (expr, secret) in context
        .body
        .value
        .map(|value| named_secrets(context, value))
        .unwrap_or_default()
    {
        context.report(expr, format!("This output uses {secret}. {advice}"));
    }
}
