//! A string that only wraps another.

use crate::lints::shared::reported_expr;
use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::runtime_reads;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Body, DeclKind, Expr, ExprId};
use tricep_analysis::types::Kind;

pub(super) static LINT: Lint = Lint {
    code: "simplify-interpolation",
    documentation: "
A value of the form `'${text}'`, where `text` is already a string.

The fix removes the wrapping. It is offered only in the editor where the wrapping might have a purpose: around a
resource's property, which can be null after all, or around a choice of literals, whose type it widens.",
    bad: "
param name string

var label = '${name}'",
    good: "
param name string

var label = name",
    check: Check::Expr(&[Form::Interpolation], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    let body = context.body;
    let is_declared_value = || body.value == Some(expr) && context.kind != DeclKind::Func;
    if only_hole(body, expr).is_some_and(|hole| context.is_string(hole))
        && (is_declared_value() || body.key_of(expr).is_some())
    {
        context.report(
            expr,
            "The value inside is already a string. Write it without `'${` and `}'`.",
        );
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let (context, expr) = (
        Context::new(db, finding.place.decl),
        reported_expr(finding)?,
    );
    let hole = only_hole(context.body, expr).filter(|_| !finding.place.has_comment(db))?;
    let is_runtime = runtime_reads(db, context.decl)
        .iter()
        .any(|read| context.body.is_within(read.expr, hole));
    let is_widened = !matches!(context.ty(hole).kind(db), Kind::String(_))
        && context.ty(hole) != context.ty(expr);
    let edits = vec![finding.place.replace(db, context.decl.at(hole).text(db))];
    Some(Fix {
        title: "Remove the interpolation".into(),
        edits,
        is_safe: !is_runtime && !is_widened,
    })
}

fn only_hole(body: &Body, expr: ExprId) -> Option<ExprId> {
    match &body[expr] {
        Expr::Interpolation { segments, holes }
            if holes.len() == 1 && segments.iter().all(|it| it.is_empty()) =>
        {
            Some(holes[0])
        }
        _ => None,
    }
}
