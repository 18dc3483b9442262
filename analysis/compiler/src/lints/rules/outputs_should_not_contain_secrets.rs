//! A secret in the deployment history.

use crate::lints::shared::contains_ignoring_case;
use crate::lints::shared::secrets::{mark_secure, secrets_in};
use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Anchor, DeclKind};
use tricep_analysis::types::{Kind, declared_type};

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
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let (db, decl) = (context.db, context.decl);
    if context.body.decorator("secure").is_some() || declared_type(db, decl).is_secure(db) {
        return;
    }
    let advice = "The deployment history shows outputs unless they are `@secure()`.";
    if contains_ignoring_case(decl.name(db), "password") {
        context.report(
            Anchor::Name,
            format!("By its name, this output holds a password. {advice}"),
        );
    }
    for (expr, secret) in context
        .body
        .value
        .map(|value| secrets_in(context, value))
        .unwrap_or_default()
    {
        context.report(expr, format!("This output uses {secret}. {advice}"));
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let ty = declared_type(db, finding.place.decl).non_null(db);
    matches!(ty.kind(db), Kind::String(_) | Kind::Object(_))
        .then(|| mark_secure(db, finding.place.decl))
}
