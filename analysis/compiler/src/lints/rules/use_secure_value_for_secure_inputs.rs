//! A secret that reaches a resource unprotected.

use crate::lints::shared::secrets::list_function;
use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::deployment::runtime_reads;
use tricep_analysis::hir::{BinaryOp, DeclKind, Expr, ExprId};
use tricep_analysis::types::{Kind, Ty};

pub(super) static LINT: Lint = Lint {
    code: "use-secure-value-for-secure-inputs",
    documentation: "
A value that is not secure, given to a property that the resource's type marks as sensitive.

It stands in the template or in the deployment history for all to read. Pass it in a `@secure()` parameter.",
    bad: "
param password string

resource machine 'Microsoft.Compute/virtualMachines@2024-07-01' = {
  name: 'machine'
  location: resourceGroup().location
  properties: { osProfile: { adminPassword: password } }
}",
    good: "
@secure()
param password string

resource machine 'Microsoft.Compute/virtualMachines@2024-07-01' = {
  name: 'machine'
  location: resourceGroup().location
  properties: { osProfile: { adminPassword: password } }
}",
    check: Check::Expr(&[Form::Object], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    let db = context.db;
    if context.kind != DeclKind::Resource {
        return;
    }
    for (name, _, value) in context.body.properties(expr) {
        if context
            .inference
            .expected(value)
            .is_some_and(|ty| ty.is_secure(db))
            && !is_protected(context, value)
        {
            context.report(
                value,
                format!("`{name}` is a secret. Give it the value of a `@secure()` parameter."),
            );
        }
    }
}

/// A value that is made with a secret, is empty, or has an unknown type gets the benefit of the doubt. One that is read
/// during the deployment does not stand in this template.
fn is_protected(context: &Context<'_>, value: ExprId) -> bool {
    let (db, body) = (context.db, context.body);
    let is_read_late = runtime_reads(db, context.decl)
        .iter()
        .any(|read| body.is_within(read.expr, Some(value)));
    if is_read_late {
        return true;
    }
    if let Expr::Binary {
        op: BinaryOp::Coalesce,
        left,
        right,
    } = body[value]
    {
        return is_protected(context, left) && is_protected(context, right);
    }
    let is_protected = |ty: &Ty<'_>| match ty.kind(db) {
        Kind::Null | Kind::Error | Kind::Any => true,
        Kind::StringLiteral(text) => text.is_empty(),
        _ => ty.is_secure(db),
    };
    let uses_secret = |context: &Context<'_>, value: ExprId| {
        let is_secret = |part: ExprId| {
            let is_secure = context.ty(part).is_secure(db)
                && !is_interpolation(context, part)
                && !is_optional_hole(context, part);
            is_secure || list_function(context, part).is_some()
        };
        context.body.descendants(value).any(is_secret)
    };
    let source = context.decl.expr_ref(value).resolve_value(db);
    let is_protected_by_type =
        !is_interpolation(context, value) && context.ty(value).members(db).iter().all(is_protected);
    is_protected_by_type || uses_secret(&Context::new(db, source.decl), source.expr)
}

/// Whether `expr` fills a `${}` and may be null, which leaves only the plain text around it.
fn is_optional_hole(context: &Context<'_>, expr: ExprId) -> bool {
    let parent = context.body.parent(expr);
    parent.is_some_and(|it| is_interpolation(context, it))
        && context.ty(expr).is_nullable(context.db)
}

/// Its type is secure if that of any hole is, so its holes are judged instead.
fn is_interpolation(context: &Context<'_>, expr: ExprId) -> bool {
    matches!(context.body[expr], Expr::Interpolation { .. })
}
