//! Whether a file's template names its resources by id (classic) or by symbol (symbolic).
//!
//! The author rarely chooses. A template is classic until the file uses something that only
//! `languageVersion` 2.0 has, such as a type declaration. One declaration can thus change how all
//! the resources are written, which is why refactorings ask [`needs_symbols`].

use super::write_policy::reads_that_a_get_breaks;
use super::{
    Naming, ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, RuntimeCause, read_by_name, runtime_reads, target,
};
use crate::builtins::{Targets, decorators};
use crate::config::config;
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::hir::{Body, Decl, DeclKind, Expr, TypeExpr, declarations};
use crate::infer::{ReferenceCall, TargetSyntax};
use crate::interface::linked_interface;
use crate::resolve::ExprRef;
use crate::template::DEPLOYMENT_TYPE;
use crate::types::{Ty, azure_resource, declared_type};

/// The experimental features that need a preview of Resource Manager's engine.
pub(crate) const ENGINE_FEATURES: [&str; 8] = [
    "assertions",
    "deployCommands",
    "localDeploy",
    "moduleExtensionConfigs",
    "resourceInfoCodegen",
    "runtimeValuesInTagsAndSku",
    "userDefinedConstraints",
    "waitUntil",
];

/// Symbolic, which is `languageVersion` 2.0 or later, as soon as the file uses anything that a classic template lacks.
#[salsa::tracked(returns(copy))]
pub fn naming(db: &dyn Db, file: File) -> Naming {
    let is_symbolic = has_symbolic_feature(db, file)
        || declarations(db, file)
            .iter()
            .any(|&decl| needs_symbols(db, decl));
    if is_symbolic {
        Naming::Symbolic
    } else {
        Naming::Classic
    }
}

/// A clause for the title of an edit that switches a file which `depends_on_language_version` or `must_stay_classic`.
pub const CHANGES_LANGUAGE_VERSION: &str = "which changes the template's languageVersion";

/// Whether something in the file may work under only one [`Naming`], or mean something else under the other.
pub fn depends_on_language_version(db: &dyn Db, file: File) -> bool {
    declarations(db, file).iter().any(|&decl| {
        let is_deployed = decl.kind(db) == DeclKind::Resource && !decl.header(db).is_existing;
        let resource = is_deployed.then(|| azure_resource(db, decl)).flatten();
        let mut reads = runtime_reads(db, decl).iter();
        // A nested template is by default evaluated in the outer scope only in a classic template.
        resource.is_some_and(|it| it.name.eq_ignore_ascii_case(DEPLOYMENT_TYPE))
            || reads.any(|it| may_read_by_name(db, decl.expr_ref(it.expr)))
            // A classic template reads everything with a GET.
            || !reads_that_a_get_breaks(db, decl).is_empty()
    })
}

/// Whether the file is classic, and might deploy otherwise as a symbolic template. That reads every `existing` resource,
/// also one whose reads a guard spares.
pub fn must_stay_classic(db: &dyn Db, file: File) -> bool {
    let mut all = declarations(db, file).iter();
    file.kind(db) == FileKind::Bicep
        && naming(db, file) == Naming::Classic
        && (all.any(|it| it.header(db).is_existing) || depends_on_language_version(db, file))
}

/// Whether `call` may find its resource by a name, as only a classic template does, or by a symbol.
fn may_read_by_name<'db>(db: &'db dyn Db, call: ExprRef<'db>) -> bool {
    let written = call.builtin_call(db);
    let Some(&argument) = written.and_then(|it| it.args.first()) else {
        return false;
    };
    read_by_name(db, call).is_some()
        || match target(db, call.with_expr(argument)) {
            Some(target) => target.syntax == TargetSyntax::Symbol,
            None => ReferenceCall::at(db, call).is_some_and(|it| it.version.is_none()),
        }
}

fn has_symbolic_feature(db: &dyn Db, file: File) -> bool {
    ENGINE_FEATURES
        .iter()
        .chain(&["symbolicNameCodegen"])
        .any(|feature| config(db, file).feature(feature))
}

/// Whether only the dialect's decorators make the file symbolic. Its `existing` resources are then left out and read by
/// id, as they would be without those decorators: a symbolic template rejects two with one id, and fails on a missing one
/// even if a guard spares the read.
#[salsa::tracked(returns(copy))]
pub(crate) fn is_symbolic_by_dialect(db: &dyn Db, file: File) -> bool {
    let decls = declarations(db, file);
    decls.iter().any(|&decl| has_dialect_policy(db, decl))
        && !has_symbolic_feature(db, file)
        && !decls.iter().any(|&decl| standard_needs_symbols(db, decl))
}

fn has_dialect_policy<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let names = [ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS];
    decl.kind(db) == DeclKind::Resource
        && names
            .into_iter()
            .any(|name| is_dialect(decl.body(db), name))
}

/// Whether `body` has the decorator `name`, in a form that standard Bicep lacks.
fn is_dialect(body: &Body, name: &str) -> bool {
    body.decorator(name).is_some_and(|(_, call)| {
        name == ONLY_IF_MODIFIED || (name == ONLY_IF_NOT_EXISTS && !call.args.is_empty())
    })
}

/// Whether this declaration alone makes its file symbolic.
pub fn needs_symbols<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    has_dialect_policy(db, decl) || standard_needs_symbols(db, decl)
}

/// [`needs_symbols`], leaving the dialect's decorators aside.
fn standard_needs_symbols<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let body = decl.body(db);
    let is_declared = match decl.kind(db) {
        DeclKind::Type
        | DeclKind::Func
        | DeclKind::Extension
        | DeclKind::ImportedName
        | DeclKind::ImportedAll => true,
        DeclKind::Var => body.annotation.is_some(),
        DeclKind::Output => match declared_type(db, decl).hint_or_self(db) {
            Ty::Catalog(ty, _) => ty.reaches_sensitive(),
            ty => ty.is_secure(db),
        },
        DeclKind::Module => {
            body.field("name").is_none()
                || linked_interface(db, decl).is_some_and(|it| it.outputs.contains_secrets(db))
        }
        DeclKind::Resource => {
            // What only a resource can take becomes its `@options`, apart from `@patch`.
            decorators()
                .iter()
                .filter(|it| it.targets == Targets::RESOURCE && it.name != "patch")
                .filter(|it| !is_dialect(body, it.name))
                .any(|it| body.decorator(it.name).is_some())
                || body.uses_this()
                || decl.header(db).is_existing && body.field("dependsOn").is_some()
        }
        _ => false,
    };
    is_declared || body.types.values().any(is_beyond_classic) || reads_whole_loop(db, decl)
}

/// Whether a classic template, which has only plain types such as `string`, cannot express this.
fn is_beyond_classic(ty: &TypeExpr) -> bool {
    use TypeExpr::*;
    matches!(ty, Object(_) | Tuple(_) | Array(_) | Union(_) | Nullable(_))
}

/// Whether it reads a loop of resources or modules without an index, outside `dependsOn`.
fn reads_whole_loop<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let body = decl.body(db);
    let is_waited_for = |expr| body.is_within(expr, body.field("dependsOn"));
    runtime_reads(db, decl)
        .iter()
        .any(|it| matches!(it.cause, RuntimeCause::Collection(_)) && !is_waited_for(it.expr))
}

impl Body {
    /// Whether it calls `this.exists()` or `this.existingResource()`. The name is reserved, so it means nothing else.
    pub(crate) fn uses_this(&self) -> bool {
        let is_this = |node: &Expr| matches!(node, Expr::Name(name) if name == "this");
        self.exprs.values().any(is_this)
    }
}
