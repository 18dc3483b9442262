//! A secret in the deployment history that the official rule overlooks.

use crate::lints::shared::secrets::{
    self, describe, is_secure_output, mark_output_secure, revealed_secrets,
};
use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::{DeclKind, ExprId};
use tricep_analysis::secrets::{Secret, secrets_in};
use tricep_analysis::types::declared_type;

pub(super) static LINT: Lint = Lint {
    code: "secret-reaches-output",
    is_official: false,
    documentation: "
An output without `@secure()` that gives away a secret in a way that `outputs-should-not-contain-secrets` overlooks.

The secret may come through variables, loops, lambdas or a parameter's default, from a `list*` function of one resource
of a loop, from a property that Azure marks as sensitive, or from a property of a resource that was set to a secret. A
value that only depends on a secret, such as `empty(password)`, is not reported, nor one that the name of a resource or
module shows already. Anyone who can read the deployment history can read its outputs, so leave the secret out, or mark
the output as secure, which is the fix in the editor.",
    bad: "
@secure()
param key string

var settings = { user: 'app', connection: base64(key) }

output connection string = settings.connection",
    good: "
@secure()
param key string

var settings = { user: 'app', connection: base64(key) }

@secure()
output connection string = settings.connection",
    check: Check::Declaration(&[DeclKind::Output], check),
    fix: Some(mark_output_secure),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let (db, decl) = (context.db, context.decl);
    let Some(value) = context.body.value else {
        return;
    };
    if is_secure_output(context) || declared_type(db, decl).contains_secrets(db) {
        return;
    }
    let Some(secret) = revealed_secrets(context, value).next() else {
        return;
    };
    // One warning for an output is enough, and a suppression of the official rule must keep working.
    let is_reported_officially = !secrets::named_secrets(context, value).is_empty()
        || secrets::is_named_like_password(context);
    if is_reported_officially {
        return;
    }
    let message = format!(
        "This output holds {}. The deployment history shows outputs unless they are `@secure()`.",
        describe(context, secret)
    );
    context.report(entry_point(context, secret, value), message);
}

/// The innermost part of the output that gives the secret away.
fn entry_point<'db>(context: &Context<'db>, secret: &Secret<'db>, value: ExprId) -> ExprId {
    let has_it = |&expr: &ExprId| {
        let found = secrets_in(context.db, context.decl.expr_ref(expr));
        context.body.access_into(expr).is_none()
            && found
                .iter()
                .any(|it| it.origin == secret.origin && it.is_revealed())
    };
    let mut parts = context.body.descendants(value);
    parts.find(has_it).unwrap_or(value)
}
