//! The expressions at which a secret enters a file.

use super::Exposure;
use crate::builtins::is_list_function;
use crate::db::Db;
use crate::hir::{Body, DeclKind, Expr, ExprId, Name};
use crate::infer::{Callee, Inference, infer};
use crate::interface::assigned_parameter;
use crate::resolve::{ExprRef, bindings};
use crate::types::{Flags, Kind, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub enum SecretKind {
    /// A parameter, a module's output or a property that is marked `@secure()`.
    SecureValue,
    /// The result of `listKeys` or another `list*` function.
    ListResult,
    /// A property that Azure's types mark as sensitive.
    SensitiveProperty,
    /// The result of `getSecret`.
    KeyVaultReference,
}

impl SecretKind {
    /// A noun phrase for a message.
    pub fn description(self) -> &'static str {
        match self {
            SecretKind::SecureValue => "a secure value",
            SecretKind::ListResult => "the result of a `list*()` function",
            SecretKind::SensitiveProperty => "a sensitive property",
            SecretKind::KeyVaultReference => "a secret of a key vault",
        }
    }
}

/// The function's name, if `expr` calls one of Azure's `list*` functions. A user's `func listNames` is not one.
pub fn list_function<'db>(
    body: &'db Body,
    inference: &Inference<'_>,
    expr: ExprId,
) -> Option<&'db Name> {
    let Expr::Call(call) = &body[expr] else {
        return None;
    };
    if !is_list_function(&call.name.text) {
        return None;
    }
    match inference.callee(expr)? {
        Callee::Builtin { .. } | Callee::Method { .. } => Some(&call.name.text),
        Callee::Decorator(_) | Callee::User(_) => None,
    }
}

/// The secret that `at` is or holds in its own right, whatever its operands are.
pub(super) fn origin<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<(SecretKind, Exposure)> {
    let (body, inference) = (at.decl.body(db), infer(db, at.decl));
    match &body[at.expr] {
        Expr::Call(_) if list_function(body, inference, at.expr).is_some() => {
            Some((SecretKind::ListResult, Exposure::Whole))
        }
        Expr::Call(call) if call.name.text == "getSecret" => {
            Some((SecretKind::KeyVaultReference, Exposure::Whole))
        }
        Expr::Name(_) if is_secure_parameter(db, at) => {
            Some((SecretKind::SecureValue, Exposure::Whole))
        }
        Expr::Name(_) | Expr::Local(_) | Expr::Member { .. } | Expr::Index { .. } => {
            origin_by_type(db, at)
        }
        Expr::Call(_) if matches!(inference.callee(at.expr), Some(Callee::User(_))) => {
            origin_by_type(db, at)
        }
        _ => None,
    }
}

/// Whether `at` names a secure parameter whose type does not say so: a `param` of a parameter file, or one with a list
/// of allowed values.
fn is_secure_parameter<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let Some(target) = bindings(db, at.decl).value(at.expr) else {
        return false;
    };
    match target.kind(db) {
        DeclKind::Param => target.body(db).decorator("secure").is_some(),
        DeclKind::ParamValue => assigned_parameter(db, target)
            .is_some_and(|it| it.flags.contains(Flags::SECURE) || it.ty.is_secure(db)),
        _ => false,
    }
}

fn origin_by_type<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<(SecretKind, Exposure)> {
    let ty = infer(db, at.decl).ty(at.expr).hint_or_self(db);
    // If a part is picked, the type of that part decides, and a search of the whole type would be wasted.
    let is_used_whole = at.decl.body(db).access_into(at.expr).is_none();
    if let Ty::Catalog(catalog_type, _) = ty.non_null(db) {
        let exposure = if ty.is_secure(db) {
            Exposure::Whole
        } else if is_used_whole && catalog_type.reaches_sensitive() {
            Exposure::Possible
        } else {
            return None;
        };
        return Some((SecretKind::SensitiveProperty, exposure));
    }
    if ty.is_secure(db) {
        return Some((SecretKind::SecureValue, Exposure::Whole));
    }
    let holds_secrets = is_used_whole && !is_deployed_symbol(db, ty) && ty.contains_secrets(db);
    holds_secrets.then_some((SecretKind::SecureValue, Exposure::Typed))
}

/// As in `dependsOn: [app]`, which passes on none of the secrets of `app`.
fn is_deployed_symbol<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    let single = ty.non_null(db).item(db).unwrap_or(ty);
    matches!(
        single.non_null(db).kind(db),
        Kind::Resource(_) | Kind::Module(_)
    )
}
