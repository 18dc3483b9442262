//! A secure value passed on to a parameter that is not.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::is_inside_nameof;
use tricep_analysis::hir::{Decl, DeclKind};
use tricep_analysis::interface::assigned_parameter;
use tricep_analysis::resolve::{bindings, cycle_error};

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
    if assigned_parameter(db, context.decl).is_none_or(|param| param.ty.holds_secrets(db)) {
        return;
    }
    for (expr, target) in context.bindings.values() {
        if let Some(secret) = secret_behind(db, target)
            .filter(|_| !is_inside_nameof(context.body, context.inference, expr))
        {
            let (secret, name) = (secret.name(db), context.decl.name(db));
            context.report(
                expr,
                format!("`{secret}` is secure and `{name}` is not, so the history will show it."),
            );
        }
    }
}

/// The secure parameter that `decl` is, or that this variable uses.
#[salsa::tracked(returns(copy))]
fn secret_behind<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Decl<'db>> {
    match decl.kind(db) {
        DeclKind::ParamValue => assigned_parameter(db, decl)?
            .ty
            .is_secure(db)
            .then_some(decl),
        DeclKind::Var if cycle_error(db, decl).is_none() => bindings(db, decl)
            .values()
            .find_map(|(_, target)| secret_behind(db, target)),
        _ => None,
    }
}
