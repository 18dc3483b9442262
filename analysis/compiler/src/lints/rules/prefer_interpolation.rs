//! Strings joined with `concat`.

use crate::lints::shared::reported_expr;
use crate::lints::shared::strings::Pieces;
use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Expr, ExprId};
use tricep_analysis::types::Kind;

pub(super) static LINT: Lint = Lint {
    code: "prefer-interpolation",
    documentation: "
A call of `concat` that joins strings.

Interpolation shows the shape of the result. The fix rewrites the call. Where an argument might be null or is neither a
string nor an integer, it is offered only in the editor.",
    bad: "
param name string

var vault = concat('kv-', name, '-dev')",
    good: "
param name string

var vault = 'kv-${name}-dev'",
    check: Check::Expr(&[Form::Call], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    if joined(context, expr).is_some() {
        context.report(expr, "Join strings by interpolation, as in `'a-${b}'`.");
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let context = Context::new(db, finding.place.decl);
    let call = reported_expr(finding)?;
    let (mut parts, mut pending) = (Vec::new(), vec![call]);
    while let Some(part) = pending.pop() {
        match joined(&context, part) {
            Some(arguments) => pending.extend(arguments.iter().rev()),
            None => parts.push(part),
        }
    }
    let text = Pieces::of(context.body, &parts)
        .source(db, context.decl)
        .filter(|_| !finding.place.has_comment(db))?;
    let is_int = |part: ExprId| {
        matches!(
            context.ty(part).kind(db),
            Kind::Int { .. } | Kind::IntLiteral(_)
        )
    };
    // A string of many lines would become one long line of escapes.
    let is_safe = |&part: &ExprId| {
        (context.is_string(part) || is_int(part)) && !context.decl.at(part).text(db).contains('\n')
    };
    // Unlike the call, an interpolation may be a constant, and a constant key has to exist.
    let around = context.body.parent(call).map(|it| &context.body[it]);
    let is_key = matches!(around, Some(&Expr::Index { index, .. }) if index == call);
    let edits = vec![finding.place.replace(db, text)];
    Some(Fix {
        title: "Use interpolation".into(),
        edits,
        is_safe: !is_key && parts.iter().all(is_safe),
    })
}

fn joined<'db>(context: &Context<'db>, expr: ExprId) -> Option<&'db [ExprId]> {
    let call = context.builtin_call(expr, "concat")?;
    (call.args.len() > 1 && context.is_string(expr)).then_some(&call.args)
}
