//! Whether a file's template names its resources by id or by symbol.

use super::{Naming, RuntimeCause, runtime_reads};
use crate::builtins::{Targets, decorators};
use crate::config::config;
use crate::db::Db;
use crate::files::File;
use crate::hir::{Decl, DeclKind, TypeExpr, declarations};
use crate::interface::linked_interface;
use crate::types::declared_type;

/// The experimental features that need a preview of Resource Manager's engine.
pub const ENGINE_FEATURES: [&str; 6] = [
    "assertions",
    "deployCommands",
    "moduleExtensionConfigs",
    "patch",
    "userDefinedConstraints",
    "waitUntil",
];

/// Symbolic, which is `languageVersion` 2.0 or later, as soon as the file uses anything that a classic template lacks.
#[salsa::tracked(returns(copy))]
pub fn naming(db: &dyn Db, file: File) -> Naming {
    let is_on = |feature: &&str| config(db, file).feature(feature);
    let is_symbolic = ENGINE_FEATURES
        .iter()
        .chain(&["symbolicNameCodegen", "localDeploy"])
        .any(is_on)
        || declarations(db, file)
            .iter()
            .any(|&decl| needs_symbols(db, decl));
    if is_symbolic {
        Naming::Symbolic
    } else {
        Naming::Classic
    }
}

/// Whether this declaration alone makes its file symbolic.
pub fn needs_symbols<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let body = decl.body(db);
    let is_declared = match decl.kind(db) {
        DeclKind::Type
        | DeclKind::Func
        | DeclKind::Extension
        | DeclKind::ImportedName
        | DeclKind::ImportedAll => true,
        DeclKind::Var => body.annotation.is_some(),
        DeclKind::Output => declared_type(db, decl).is_secure(db),
        DeclKind::Module => {
            body.field("name").is_none()
                || linked_interface(db, decl).is_some_and(|it| it.outputs.holds_secrets(db))
        }
        DeclKind::Resource => {
            // What only a resource can take becomes its `@options`, or further resources.
            decorators()
                .iter()
                .any(|it| it.targets == Targets::RESOURCE && body.decorator(it.name).is_some())
                || decl.header(db).is_existing && body.field("dependsOn").is_some()
        }
        _ => false,
    };
    is_declared || body.types.values().any(is_elaborate) || reads_whole_loop(db, decl)
}

fn is_elaborate(ty: &TypeExpr) -> bool {
    use TypeExpr::*;
    matches!(ty, Object(_) | Tuple(_) | Array(_) | Union(_) | Nullable(_))
}

fn reads_whole_loop<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let body = decl.body(db);
    let is_waited_for = |expr| body.is_within(expr, body.field("dependsOn"));
    runtime_reads(db, decl)
        .iter()
        .any(|it| matches!(it.cause, RuntimeCause::Collection(_)) && !is_waited_for(it.expr))
}
