//! The errors of `@onlyIfModified` and of `@onlyIfNotExists(condition)`.

use tricep_codes as codes;

use super::Context;
use crate::builtins::is_list_function;
use crate::db::Db;
use crate::deployment::{
    self, ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, ReadById, WritePolicy, has_get, runtime_reads,
    target, write_policy,
};
use crate::edit::{Fix, delete_item, read_by_symbol};
use crate::finding::{Finding, Severity};
use crate::hir::{Anchor, Decl, DeclKind, Entry, Expr, ExprId};
use crate::infer::{TargetSyntax, infer};
use crate::resolve::ExprRef;
use crate::resolve::artifact::Artifact;
use crate::secrets::secrets_in;
use crate::types::resource_of;

pub(super) fn check(context: &mut Context<'_>) {
    let (db, decl, findings) = (context.db, context.decl, &mut context.findings);
    if decl.kind(db) == DeclKind::Resource {
        findings.extend(modified(db, decl));
        findings.extend(not_exists(db, decl));
    }
    if let Some((expr, problem)) = wrong_options(db, decl) {
        let code = codes::INVALID_ONLY_IF_MODIFIED;
        findings.push(Finding::new(code, decl.at(expr), problem));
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
        _ if !has_get(db, decl) => "this type has no GET, so its live state cannot be seen",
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

/// What the type of the argument of `@onlyIfModified` cannot rule out.
fn wrong_options<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<(ExprId, &'static str)> {
    let body = decl.body(db);
    let is_module = decl.kind(db) == DeclKind::Module;
    if !is_module && decl.kind(db) != DeclKind::Resource {
        return None;
    }
    let (decorator, call) = body.decorator(ONLY_IF_MODIFIED)?;
    let argument = call.args.first().copied();
    if let Some(argument) = argument {
        let is_named = |entry: &Entry| matches!(*entry, Entry::Property { key, .. } if body.string(key).is_some());
        let is_written_out = match &body[argument] {
            Expr::Object(entries) => entries.iter().all(is_named),
            _ => infer(db, decl).ty(argument).objects(db).is_empty(),
        };
        if !is_written_out {
            return Some((
                argument,
                "Write the options of `@onlyIfModified` out here, each by its name.",
            ));
        }
    }
    let option = |name: &str| body.property(argument?, name);
    if let Some(version) = option("secretsVersion")
        && !secrets_in(db, decl.expr_ref(version)).is_empty()
    {
        let problem = "`secretsVersion` is computed from a secret, and a digest of it in the deployment history \
                       would let others test guesses. Use a number or a date that you change with the secret.";
        return Some((version, problem));
    }
    let Some(types) = option("types") else {
        let problem = "On a module call, `@onlyIfModified` needs the resource types that it applies to, \
                       as in `{ types: ['Microsoft.Storage/storageAccounts'] }`.";
        return is_module.then_some((decorator, problem));
    };
    if !is_module {
        return Some((types, "`types` is only for a module call."));
    }
    if let Some(Artifact::TemplateSpec(_)) = Artifact::linked_by(db, decl) {
        let problem =
            "A template spec is linked and not copied, so `@onlyIfModified` cannot change it.";
        return Some((decorator, problem));
    }
    let problem =
        "`types` is a list of resource types, each written out and without an API version.";
    let Expr::Array(items) = &body[types] else {
        return Some((types, problem));
    };
    let is_wrong = |&it: &ExprId| body.string(it).is_none_or(|text| text.contains('@'));
    Some((items.iter().copied().find(is_wrong)?, problem))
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
    let mut severity = Severity::Error;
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
        let resource = match deployment::read_by_id(db, call)? {
            ReadById::Compared(_) => return None,
            ReadById::Ambiguous(resource) => resource,
            ReadById::Unknown(resource) => {
                severity = Severity::Warning;
                resource
            }
        };
        format!(
            "This may ask for the answer to the PUT of `{}`, which `@onlyIfModified` makes in a nested deployment or \
             not at all. It may also read another type, so give it the right API version.",
            resource.name(db)
        )
    };
    Some(Finding::new(codes::READ_DOES_NOT_WAIT, call.place(), message).with_severity(severity))
}
