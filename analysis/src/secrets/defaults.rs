//! Defaults that spell out a secret, though their parameter is not declared as secure.
//!
//! That is a mistake, but a README or a schema must not spread it.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::destinations::secure_places;
use super::names::is_secret_name;
use super::redaction::spelled_secrets;
use crate::db::Db;
use crate::files::File;
use crate::hir::{Decl, ExprId};
use crate::infer::findings_if_over_budget;
use crate::resolve::{bindings, dependency_order};

/// Whether a string in the default of `parameter` is named like a secret, or is given where one is asked for.
pub fn default_spells_secret<'db>(db: &'db dyn Db, parameter: Decl<'db>) -> bool {
    let (body, file) = (parameter.body(db), parameter.file(db));
    let is_spelled = |value: ExprId| body.string(value).is_some_and(|it| !it.is_empty());
    let is_secret_parameter =
        is_secret_name(parameter.name(db)) || passed_as_secrets(db, file).contains(&parameter);
    (is_secret_parameter && body.value.is_some_and(is_spelled))
        || body.exprs.iter().any(|(expr, _)| {
            let mut properties = body.properties(expr);
            properties.any(|(name, _, value)| is_secret_name(name) && is_spelled(value))
                || spelled_secrets(db, file).contains(&parameter.expr_ref(expr))
        })
}

/// The same for the default of a JSON template's parameter, where only names tell.
pub fn json_default_spells_secret(name: &str, value: &Value) -> bool {
    match value {
        Value::String(text) => is_secret_name(name) && !text.is_empty() && !text.starts_with('['),
        Value::Array(items) => items.iter().any(|it| json_default_spells_secret("", it)),
        Value::Object(members) => members
            .iter()
            .any(|(name, it)| json_default_spells_secret(name, it)),
        _ => false,
    }
}

/// The declarations whose whole value goes to a secure place. One that is only a part, as a server's name is of a
/// connection string, is no secret.
#[salsa::tracked]
fn passed_as_secrets<'db>(db: &'db dyn Db, file: File) -> FxHashSet<Decl<'db>> {
    let mut passed = FxHashSet::default();
    if findings_if_over_budget(db, file).is_some() {
        return passed;
    }
    for &decl in dependency_order(db, file) {
        for &place in secure_places(db, decl) {
            let source = decl.expr_ref(place).resolve_value(db);
            passed.extend(bindings(db, source.decl).value(source.expr));
        }
    }
    passed
}
