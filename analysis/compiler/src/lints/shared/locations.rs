//! The parameters and expressions that decide where resources are created.

use crate::lints::Context;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Body, DeclKind, Expr, ExprId, Name, declarations_of};
use tricep_analysis::resolve::{bindings, link};

/// The location parameters of the module that is being declared.
pub(in crate::lints) fn module_locations<'db>(context: &Context<'db>) -> &'db [Name] {
    let file = link(context.db, context.decl)
        .file()
        .filter(|file| file.kind(context.db) == FileKind::Bicep);
    file.map_or(&[], |file| location_params(context.db, file))
}

/// The function of `resourceGroup().location` or `deployment().location`.
pub(in crate::lints) fn ambient_location(body: &Body, expr: ExprId) -> Option<&Name> {
    let Expr::Member { base, name, .. } = &body[expr] else {
        return None;
    };
    let Expr::Call(call) = &body[*base] else {
        return None;
    };
    let is_azure = call
        .receiver
        .is_none_or(|receiver| matches!(&body[receiver], Expr::Name(name) if name == "az"));
    let is_ambient = is_azure
        && call.args.is_empty()
        && matches!(&*call.name.text, "resourceGroup" | "deployment");
    (name.text == "location" && is_ambient).then_some(&call.name.text)
}

/// The parameters that default to the ambient location, or have some default and are used in a resource's `location`.
#[salsa::tracked(returns(deref))]
fn location_params(db: &dyn Db, file: File) -> Vec<Name> {
    let mut used = rustc_hash::FxHashSet::default();
    for resource in declarations_of(db, file, DeclKind::Resource) {
        let (body, bindings) = (resource.body(db), bindings(db, resource));
        let parts = body
            .field("location")
            .into_iter()
            .flat_map(|location| body.descendants(location));
        used.extend(parts.filter_map(|part| bindings.value(part)));
    }
    let is_ambient = |body: &Body| {
        body.exprs
            .iter()
            .any(|(expr, _)| ambient_location(body, expr).is_some())
    };
    declarations_of(db, file, DeclKind::Param)
        .filter(|param| {
            param.body(db).value.is_some() && (used.contains(param) || is_ambient(param.body(db)))
        })
        .map(|param| param.name(db).clone())
        .collect()
}
