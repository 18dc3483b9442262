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
        DeclKind::ImportedName | DeclKind::ImportedAll => _ = import(context),
        DeclKind::Var | DeclKind::Func if header.is_exported => export(context),
        _ => {}
    }
}

fn export(context: &mut Context<'_>) {
    let db = context.db;
    if let (Some(local), Some((decorator, _))) = (
        deployment_input(db, context.decl),
        context.body.decorator("export"),
    ) {
        let message = format!(
            "This depends on `{}`, which exists only in a deployment of this file, so it cannot be exported.",
            local.name(db)
        );
        context
            .report(codes::EXPORT_NEEDS_DEPLOYMENT, decorator, message)
            .point_to(local.at(Anchor::Name), "Declared here.");
    }
}

fn import(context: &mut Context<'_>) -> Option<()> {
    let (db, decl) = (context.db, context.decl);
    let source = link(db, decl)
        .file()
        .filter(|&file| file.kind(db) != FileKind::Json || interface(db, file).is_some())?;
    let (all, wanted) = (exports(db, source), decl.header(db).target.as_ref());
    let is_named = context.kind == DeclKind::ImportedName;
    let taken = || {
        all.iter()
            .filter(|export| !is_named || Some(&export.name) == wanted)
    };
    if is_named && taken().next().is_none() {
        let wanted = wanted.filter(|name| !name.is_empty())?;
        let guess = closest(wanted, all.iter().map(|export| export.name.as_str()));
        let hint = match guess {
            Some(guess) => format!("Did you mean `{guess}`?"),
            None if all.is_empty() => "Nothing in it has `@export()`.".into(),
            None => format!(
                "It exports {}.",
                list(all.iter().map(|export| &export.name))
            ),
        };
        let finding = context.report(
            codes::UNKNOWN_EXPORT,
            Anchor::Name,
            format!("That file does not export `{wanted}`. {hint}"),
        );
        finding.fix_hint = guess
            .filter(|_| decl.name(db) == wanted)
            .map(|guess| FixHint::Respell(guess.into()));
    }
    if source.kind(db) == FileKind::Json
        && let Some((name, _)) = clashes(taken().map(|export| (&export.name, &export.name))).first()
    {
        let code = if is_named {
            codes::AMBIGUOUS_IMPORT
        } else {
            codes::AMBIGUOUS_WILDCARD_IMPORT
        };
        context.report(
            code,
            Anchor::Name,
            format!("That template exports several things called `{name}`."),
        );
    }
    if context.file.kind(db) == FileKind::Parameters {
        let (name, function) =
            taken().find_map(|export| Some((&export.name, azure_function(db, export.decl?)?)))?;
        let message = format!(
            "`{name}` calls `{function}`, which needs a deployment. A parameter file is built without one."
        );
        context.report(codes::IMPORT_NEEDS_DEPLOYMENT, Anchor::Name, message);
    }
    Some(())
}

/// A parameter, resource or module that a variable or function uses, directly or not.
#[salsa::tracked(returns(copy))]
fn deployment_input<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Decl<'db>> {
    let is_evaluated = |expr| {
        cycle_error(db, decl).is_none() && !is_inside_nameof(decl.body(db), infer(db, decl), expr)
    };
    bindings(db, decl)
        .values()
        .filter(|&(expr, _)| is_evaluated(expr))
        .find_map(|(_, target)| match target.kind(db) {
            DeclKind::Param | DeclKind::Resource | DeclKind::Module => Some(target),
            DeclKind::Var | DeclKind::Func => deployment_input(db, target),
            _ => None,
        })
}

/// A function that parameter files lack and that a variable or function calls, directly or not.
#[salsa::tracked(returns(copy))]
fn azure_function<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<&'static str> {
    if !matches!(decl.kind(db), DeclKind::Var | DeclKind::Func) || cycle_error(db, decl).is_some() {
        return None;
    }
    let (body, bindings, inference) = (decl.body(db), bindings(db, decl), infer(db, decl));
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
