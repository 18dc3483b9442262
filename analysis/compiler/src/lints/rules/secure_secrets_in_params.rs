//! A parameter that looks like a secret and is not treated as one.

use crate::lints::shared::secrets::mark_secure;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Anchor, DeclKind};
use tricep_analysis::types::declared_type;

pub(super) static LINT: Lint = Lint {
    code: "secure-secrets-in-params",
    documentation: "
A string or object parameter without `@secure()` whose name suggests a secret, or whose default is secure.

The deployment history shows its value. A name counts if it holds `password`, `pwd`, `secret`, `accountKey` or
`acctKey`, unless it only points to a secret, as `secretName` and `secretUri` do. The fix in the editor adds the decorator.",
    bad: "param adminPassword string",
    good: "
@secure()
param adminPassword string",
    check: Check::Declaration(&[DeclKind::Param], check),
    fix: Some(fix),
    ..Lint::WARNING
};

const SECRETS: [&str; 5] = ["password", "pwd", "secret", "accountkey", "acctkey"];
const POINTERS: [&str; 5] = [
    "secretname",
    "secreturi",
    "secreturl",
    "secretversion",
    "secretpermissions",
];

fn check(context: &mut Context<'_>) {
    let (db, body) = (context.db, context.body);
    let name = context.decl.name(db).to_ascii_lowercase();
    let holds = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let reason = match () {
        _ if holds(&SECRETS) && !holds(&POINTERS) => "By its name, this is a secret.",
        _ if body
            .value
            .is_some_and(|default| context.ty(default).is_secure(db)) =>
        {
            "Its default is a secure value."
        }
        _ => return,
    };
    let ty = declared_type(db, context.decl);
    let is_textual = context.is_string_type(ty) || ty.as_object(db).is_some();
    if is_textual && !ty.is_secure(db) && body.decorator("secure").is_none() {
        context.report(
            Anchor::Name,
            format!("{reason} Add `@secure()` to keep it out of the deployment history."),
        );
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    Some(mark_secure(db, finding.place.decl))
}
