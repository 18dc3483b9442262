//! A secret that a module's deployment would record in the history.

use crate::lints::shared::secrets::{describe, revealed_secrets};
use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::hir::{Body, DeclKind, Expr, ExprId, Name};
use tricep_analysis::interface::linked_interface;
use tricep_analysis::secrets::{Secret, SecretKind, is_credential_name};

pub(super) static LINT: Lint = Lint {
    code: "secret-reaches-parameter",
    is_official: false,
    documentation: "
A secret that is passed to a module's parameter without `@secure()`.

Each module is a deployment of its own, and anyone who can read the deployment history can read its plain parameters.
Secrets are followed as for `secret-reaches-output`. Mark the parameter as secure, or the property of its type that
takes the secret, or let the module fetch the secret itself.

Ids and whole groups of settings are often `@secure()` only to keep them out of logs. So such a value is reported only
if it, or the parameter that takes it, is named like a credential.",
    bad: "
@secure()
param key string

module app 'app.bicep' = { params: { connection: 'key=${key}' } }

//- app.bicep
param connection string",
    good: "
//- app.bicep
@secure()
param connection string",
    check: Check::Declaration(&[DeclKind::Module], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let (db, body) = (context.db, context.body);
    let (Some(params), Some(interface)) =
        (body.field("params"), linked_interface(db, context.decl))
    else {
        return;
    };
    for (name, key, value) in body.properties(params) {
        let parameter = interface.params.property(db, name);
        let secret: Option<&Secret<'_>> =
            revealed_secrets(context, value).find(|it| is_credential(db, it, name));
        if let Some(secret) = secret
            && parameter.is_some_and(|it| !it.contains_secrets(db))
        {
            let message = format!(
                "`{name}` is given {}. The deployment history shows a module's parameters unless they are `@secure()`.",
                describe(context, secret)
            );
            context.report(key, message);
        }
    }
}

fn is_credential<'db>(db: &'db dyn Db, secret: &Secret<'db>, parameter: &str) -> bool {
    match secret.kind {
        SecretKind::ListResult | SecretKind::SensitiveProperty => true,
        SecretKind::SecureValue => {
            let read: Option<&Name> = last_name(secret.origin.decl.body(db), secret.origin.expr);
            is_credential_name(parameter) || read.is_some_and(|it| is_credential_name(it))
        }
        // `getSecret` for a plain parameter is an error already.
        SecretKind::KeyVaultReference => false,
    }
}

/// The last name in the chain of accesses that goes through `start`: `password` for the `login` of `login.password`.
fn last_name(body: &Body, start: ExprId) -> Option<&Name> {
    let chain = std::iter::successors(Some(start), |&it| body.access_into(it));
    let names = chain.filter_map(|it| match &body[it] {
        Expr::Name(name) => Some(name),
        Expr::Local(local) => Some(&body[*local].name.text),
        Expr::Member { name, .. } => Some(&name.text),
        Expr::Index { index, .. } => body.string(*index),
        _ => None,
    });
    names.last()
}
