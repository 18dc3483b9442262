//! What can be exported, and what can be imported into which kind of file.

use tricep_codes as codes;

use super::{Context, clashes};
use crate::builtins::{self, FunctionFlags};
use crate::db::Db;
use crate::deployment::is_inside_nameof;
use crate::files::FileKind;
use crate::finding::FixHint;
use crate::hir::{Anchor, Decl, DeclKind, Expr, ExprId};
use crate::infer::infer;
use crate::interface::interface;
use crate::resolve::{Export, bindings, cycle_error, exported_through, exports, imported, link};
use crate::spelling::closest;
use crate::types::list;

pub(super) fn check(context: &mut Context<'_>) {
    let header = context.decl.header(context.db);
    match context.kind {
        DeclKind::ImportedName if header.target.is_none() && !header.is_broken => {
            let message = "The name of an export must be a plain string, without `${...}`.";
            context.report(codes::NOT_A_CONSTANT, Anchor::Whole, message);
        }
        DeclKind::ImportedName | DeclKind::ImportedAll => check_import(context),
        DeclKind::Var | DeclKind::Func if header.is_exported => check_export(context),
        _ => {}
    }
}

fn check_export(context: &mut Context<'_>) {
    let db = context.db;
    let Some(input) = deployment_input(db, context.decl) else {
        return;
    };
    let Some((decorator, _)) = context.body.decorator("export") else {
        return;
    };
    let message = format!(
        "This depends on `{}`, which exists only in a deployment of this file, so it cannot be exported.",
        input.name(db)
    );
    context
        .report(codes::EXPORT_NEEDS_DEPLOYMENT, decorator, message)
        .point_to(input.at(Anchor::Name), "Declared here.");
}

fn check_import(context: &mut Context<'_>) {
    let db = context.db;
    let Some(source) = link(db, context.decl).file() else {
        return;
    };
    let is_template = source.kind(db) == FileKind::Json;
    if is_template && interface(db, source).is_none() {
        // The error is reported on the path.
        return;
    }
    let is_named = context.kind == DeclKind::ImportedName;
    let wanted = context.decl.header(db).target.as_ref();
    let all = exports(db, source);
    let taken: Vec<_> = all
        .iter()
        .filter(|export| !is_named || Some(&export.name) == wanted)
        .collect();

    if taken.is_empty() {
        if is_named
            && let Some(wanted) = wanted
            && !wanted.is_empty()
        {
            let names: Vec<&str> = all.iter().map(|export| export.name.as_str()).collect();
            report_unknown_export(context, wanted, &names);
        }
        return;
    }
    if is_template {
        check_ambiguous_exports(context, &taken);
    }
    if context.file.kind(db) == FileKind::Parameters {
        check_usable_in_parameter_file(context, &taken);
    }
}

fn report_unknown_export(context: &mut Context<'_>, wanted: &str, exported: &[&str]) {
    let guess = closest(wanted, exported.iter().copied());
    let hint = match guess {
        Some(guess) => format!("Did you mean `{guess}`?"),
        None if exported.is_empty() => "Nothing in it has `@export()`.".into(),
        None => format!("It exports {}.", list(exported)),
    };
    let has_alias = context.decl.name(context.db).as_str() != wanted;
    let message = format!("That file does not export `{wanted}`. {hint}");
    let finding = context.report(codes::UNKNOWN_EXPORT, Anchor::Name, message);
    if !has_alias {
        finding.fix_hint = guess.map(|guess| FixHint::Respell(guess.into()));
    }
}

/// An ARM template can export things of different kinds under one name.
fn check_ambiguous_exports(context: &mut Context<'_>, taken: &[&Export<'_>]) {
    let repeated = clashes(taken.iter().map(|export| (&export.name, &export.name)));
    let Some((name, _)) = repeated.first() else {
        return;
    };
    let code = match context.kind {
        DeclKind::ImportedName => codes::AMBIGUOUS_IMPORT,
        _ => codes::AMBIGUOUS_WILDCARD_IMPORT,
    };
    let message = format!("That template exports several things called `{name}`.");
    context.report(code, Anchor::Name, message);
}

/// Reports the first export that needs a deployment.
fn check_usable_in_parameter_file<'db>(context: &mut Context<'db>, taken: &[&Export<'db>]) {
    for export in taken {
        if let Some(decl) = export.decl
            && let Some(function) = azure_function(context.db, decl)
        {
            let name = &export.name;
            let message = format!(
                "`{name}` calls `{function}`, which needs a deployment. A parameter file is built without one."
            );
            context.report(codes::IMPORT_NEEDS_DEPLOYMENT, Anchor::Name, message);
            return;
        }
    }
}

/// A parameter, resource or module that a variable or function uses, directly or not.
#[salsa::tracked(returns(copy))]
fn deployment_input<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Decl<'db>> {
    if cycle_error(db, decl).is_some() {
        return None;
    }
    for (expr, target) in bindings(db, decl).values() {
        if is_inside_nameof(decl.body(db), infer(db, decl), expr) {
            continue;
        }
        let input = match target.kind(db) {
            DeclKind::Param | DeclKind::Resource | DeclKind::Module => Some(target),
            DeclKind::Var | DeclKind::Func => deployment_input(db, target),
            _ => None,
        };
        if input.is_some() {
            return input;
        }
    }
    None
}

/// A function that parameter files lack and that a variable or function calls, directly or not.
#[salsa::tracked(returns(copy))]
fn azure_function<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<&'static str> {
    if !matches!(decl.kind(db), DeclKind::Var | DeclKind::Func) || cycle_error(db, decl).is_some() {
        return None;
    }
    let body = decl.body(db);
    let bindings = bindings(db, decl);
    let inference = infer(db, decl);
    let of_export = |export: Option<&Export<'db>>| azure_function(db, export?.decl?);
    body.exprs.iter().find_map(|(expr, _)| {
        if let Some(function) = inference.builtin(expr).and_then(builtins::function) {
            let needs_deployment = function.flags.contains(FunctionFlags::BICEP_ONLY)
                && !is_complete_id(db, decl, expr);
            return needs_deployment.then_some(function.name);
        }
        let target = bindings.value(expr)?;
        match target.kind(db) {
            DeclKind::ImportedName => of_export(imported(db, target)),
            DeclKind::ImportedAll => {
                let outer = body.parent(expr)?;
                let name = if let Expr::Call(call) = &body[outer] {
                    &call.name.text
                } else {
                    body.named_access(outer)?.1
                };
                of_export(exported_through(db, target, name))
            }
            _ => azure_function(db, target),
        }
    })
}

/// Whether a call builds an id from its arguments alone, because they name every scope above the type.
fn is_complete_id(db: &dyn Db, decl: Decl<'_>, expr: ExprId) -> bool {
    let Expr::Call(call) = &decl.body(db)[expr] else {
        return false;
    };
    let scopes = match call.name.text.as_str() {
        "tenantResourceId" | "extensionResourceId" => 0,
        "subscriptionResourceId" | "managementGroupResourceId" => 1,
        "resourceId" => 2,
        _ => return false,
    };
    let is_type = |&arg: &ExprId| {
        infer(db, decl)
            .ty(arg)
            .as_str(db)
            .is_some_and(|text| text.contains('/'))
    };
    !call.args.iter().take(scopes).any(is_type)
}
