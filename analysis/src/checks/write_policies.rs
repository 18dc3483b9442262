//! The errors of `@onlyIfModified` and of `@onlyIfNotExists(condition)`.

use tricep_codes as codes;

use super::Context;
use crate::builtins::is_list_function;
use crate::db::Db;
use crate::deployment::{
    ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, WritePolicy, possible_targets, runtime_reads, target,
    write_policy,
};
use crate::edit::{Fix, delete_item, read_by_symbol};
use crate::finding::Finding;
use crate::hir::{Anchor, Decl, DeclKind, Expr};
use crate::infer::TargetSyntax;
use crate::resolve::ExprRef;
use crate::types::resource_of;

pub(super) fn check(context: &mut Context<'_>) {
    let (db, decl, findings) = (context.db, context.decl, &mut context.findings);
    if decl.kind(db) == DeclKind::Resource {
        findings.extend(modified(db, decl));
        findings.extend(not_exists(db, decl));
    }
    findings.extend(
        runtime_reads(db, decl)
            .iter()
            .filter_map(|read| read_by_id(db, decl.expr_ref(read.expr))),
    );
}

/// Why `@onlyIfModified` cannot stand on this resource, whatever other decorators it has.
pub fn why_not_comparable<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<&'static str> {
    let resource = resource_of(db, decl).as_ref().ok()?;
    Some(match () {
        _ if decl.header(db).is_existing => "an `existing` resource is never deployed",
        _ if !resource.is_azure() => {
            "only Azure's own resources can be looked up before they are deployed"
        }
        _ if resource
            .catalog
            .is_some_and(|it| it.readable_scopes().is_empty()) =>
        {
            "this type has no GET, so its live state cannot be seen"
        }
        _ if ["patch", "waitUntil"]
            .iter()
            .any(|name| decl.body(db).decorator(name).is_some()) =>
        {
            "`@patch` and `@waitUntil` cannot be moved into the nested deployment that writes the resource"
        }
        _ if decl.body(db).uses_this() => {
            "a body that uses `this` depends on the very state that it would be compared with"
        }
        _ => return None,
    })
}

pub fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let (decl, Anchor::Expr(expr)) = (finding.place.decl, finding.place.anchor) else {
        return None;
    };
    match (finding.code, &decl.body(db)[expr]) {
        (codes::READ_DOES_NOT_WAIT, Expr::Call(call)) => {
            let edit = read_by_symbol(
                db,
                decl.expr_ref(expr),
                &target(db, decl.expr_ref(*call.args.first()?))?,
            )?;
            Some(Fix::manual(format!("Write `{}`", edit.text), [edit]))
        }
        (codes::INVALID_ONLY_IF_MODIFIED | codes::INVALID_ONLY_IF_NOT_EXISTS, Expr::Call(call))
            if decl.body(db).decorators.contains(&expr) =>
        {
            let decorator = finding.place.node(db).parent()?.text_range();
            Some(Fix::manual(
                format!("Remove `@{}`", call.name.text),
                [delete_item(db, decl.file(db), decorator)],
            ))
        }
        _ => None,
    }
}

fn modified<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Finding<'db>> {
    let (expr, _) = decl.body(db).decorator(ONLY_IF_MODIFIED)?;
    let clash = decl
        .body(db)
        .decorator(ONLY_IF_NOT_EXISTS)
        .map(|_| "`@onlyIfNotExists` skips the resource even when it is modified");
    let reason = why_not_comparable(db, decl).or(clash)?;
    Some(Finding::new(
        codes::INVALID_ONLY_IF_MODIFIED,
        decl.at(expr),
        format!("`@onlyIfModified` cannot stand here: {reason}."),
    ))
}

fn not_exists<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Finding<'db>> {
    let body = decl.body(db);
    let (expr, call) = body.decorator(ONLY_IF_NOT_EXISTS)?;
    let condition = *call.args.first()?;
    let late = runtime_reads(db, decl)
        .iter()
        .find(|read| body.is_within(read.expr, condition));
    let (at, message) = match late {
        Some(read) => (
            read.expr,
            "The condition of `@onlyIfNotExists` must be known when the deployment starts, and this is not.",
        ),
        None if decl.header(db).is_existing => (
            expr,
            "An `existing` resource is never deployed, so there is nothing to skip.",
        ),
        None if !resource_of(db, decl).as_ref().ok()?.is_azure() => (
            expr,
            "`@onlyIfNotExists` takes a condition only on Azure's own resources.",
        ),
        None => return None,
    };
    Some(Finding::new(
        codes::INVALID_ONLY_IF_NOT_EXISTS,
        decl.at(at),
        message,
    ))
}

fn read_by_id<'db>(db: &'db dyn Db, call: ExprRef<'db>) -> Option<Finding<'db>> {
    let written = call
        .builtin_call(db)
        .filter(|it| it.name.text == "reference" || is_list_function(&it.name.text))?;
    let argument = call.with_expr(*written.args.first()?);
    let message = if let Some(named) =
        target(db, argument).filter(|it| it.syntax == TargetSyntax::Symbol)
    {
        let resource = named.declared?;
        let WritePolicy::IfMissing { condition: Some(_) } = write_policy(db, resource) else {
            return None;
        };
        format!(
            "`{}` is deployed as one of two twins, and this string names only one of them. Use the symbol itself.",
            resource.name(db)
        )
    } else {
        // With an API version, the read waits for the resource's stand-in.
        if written.args.len() > 1 {
            return None;
        }
        let mut targets = possible_targets(db, argument).into_iter();
        format!(
            "Without an API version this asks for the answer to the PUT of `{}`, which `@onlyIfModified` makes in a \
             nested deployment or not at all. Read it through its symbol.",
            targets.find(|&it| is_compared(db, it))?.name(db)
        )
    };
    Some(Finding::new(
        codes::READ_DOES_NOT_WAIT,
        call.place(),
        message,
    ))
}

fn is_compared<'db>(db: &'db dyn Db, resource: Decl<'db>) -> bool {
    matches!(write_policy(db, resource), WritePolicy::IfModified { .. })
}
