//! A secret in the deployment history that the official rule overlooks.

use crate::lints::shared::secrets::{self, is_secure_output, mark_output_secure};
use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::{DeclKind, ExprId, declarations};
use tricep_analysis::infer::infer;
use tricep_analysis::secrets::{Secret, secrets_in};
use tricep_analysis::types::{Ty, declared_type};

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
    let all = secrets_in(db, decl.expr_ref(value));
    let mut revealed = all.iter().filter(|it| it.is_revealed());
    let Some(secret) = revealed.find(|it| !is_in_a_name(context, it)) else {
        return;
    };
    // One warning for an output is enough, and a suppression of the official rule must keep working.
    let is_reported_officially = !secrets::secrets_in(context, value).is_empty()
        || decl.name(db).to_ascii_lowercase().contains("password");
    if is_reported_officially {
        return;
    }
    let through = if secret.origin.decl == decl {
        String::new()
    } else {
        format!(", through `{}`", secret.origin.decl.name(db))
    };
    let message = format!(
        "This output holds {}{through}. The deployment history shows outputs unless they are `@secure()`.",
        secret.kind.description()
    );
    context.report(entry_point(context, secret, value), message);
}

/// Azure shows the names of resources and deployments to all, so an output can give no more away.
fn is_in_a_name<'db>(context: &Context<'db>, secret: &Secret<'db>) -> bool {
    let db = context.db;
    // A name that uses one part of an object, or of the result of `list*`, says nothing about the other parts.
    let origin_type = infer(db, secret.origin.decl).ty(secret.origin.expr);
    if origin_type.non_null(db).base(db) != Some(Ty::String) {
        return false;
    }
    let is_same = |it: &Secret<'db>| it.origin == secret.origin && it.is_revealed();
    declarations(db, context.file())
        .iter()
        .filter(|decl| matches!(decl.kind(db), DeclKind::Resource | DeclKind::Module))
        .filter_map(|decl| Some(decl.expr_ref(decl.body(db).field("name")?)))
        .any(|name| secrets_in(db, name).iter().any(is_same))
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
