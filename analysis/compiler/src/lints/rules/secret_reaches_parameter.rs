//! A secret that a module's deployment would record in the history.

use crate::lints::shared::secrets::{describe, revealed_secret};
use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::DeclKind;
use tricep_analysis::interface::linked_interface;
use tricep_analysis::secrets::SecretKind;

pub(super) static LINT: Lint = Lint {
    code: "secret-reaches-parameter",
    is_official: false,
    documentation: "
A secret that is passed to a module's parameter without `@secure()`.

Each module is a deployment of its own, and anyone who can read the deployment history can read its plain parameters.
Secrets are followed as for `secret-reaches-output`. Mark the parameter as secure, or the property of its type that
takes the secret, or let the module fetch the secret itself.",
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
        // `getSecret` for a plain parameter is an error already.
        if let Some(secret) = revealed_secret(context, value)
            && secret.kind != SecretKind::KeyVaultReference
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
