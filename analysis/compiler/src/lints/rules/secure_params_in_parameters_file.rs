//! A secure value passed on to a parameter that is not.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::is_inside_nameof;
use tricep_analysis::hir::{Decl, DeclKind};
use tricep_analysis::interface::assigned_parameter;
use tricep_analysis::resolve::{ExprRef, bindings};
use tricep_analysis::secrets::secrets_in;

pub(super) static LINT: Lint = Lint {
    code: "secure-params-in-parameters-file",
    documentation: "
A value in a parameter file that uses a secure parameter, and is given to one that is not secure.

The deployment history shows that value. Mark the second parameter as secure too.",
    bad: "
//- main.bicepparam
using 'main.bicep'

param password = readEnvironmentVariable('PASSWORD', '')
param connection = 'user=app;password=${password}'

//- main.bicep
@secure()
param password string
param connection string",
    good: "
//- main.bicepparam
using 'main.bicep'

param password = readEnvironmentVariable('PASSWORD', '')
param connection = 'user=app'",
    check: Check::Declaration(&[DeclKind::ParamValue], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let db = context.db;
    if assigned_parameter(db, context.decl).is_none_or(|param| param.ty.contains_secrets(db)) {
        return;
    }
    for (expr, _) in context.bindings.values() {
        let Some(secret) = secure_parameter_behind(db, context.decl.expr_ref(expr)) else {
            continue;
        };
        if !is_inside_nameof(context.body, context.inference, expr) {
            let (secret, name) = (secret.name(db), context.decl.name(db));
            context.report(
                expr,
                format!("`{secret}` is secure and `{name}` is not, so the history will show it."),
            );
        }
    }
}

/// The secure parameter that `name` is, or that this variable uses.
fn secure_parameter_behind<'db>(db: &'db dyn Db, name: ExprRef<'db>) -> Option<Decl<'db>> {
    secrets_in(db, name).iter().find_map(|secret| {
        let named = bindings(db, secret.origin.decl).value(secret.origin.expr)?;
        let is_secure = named.kind(db) == DeclKind::ParamValue
            && assigned_parameter(db, named)?.ty.is_secure(db);
        is_secure.then_some(named)
    })
}
