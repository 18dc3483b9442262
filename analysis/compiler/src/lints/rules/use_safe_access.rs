//! Reads of a property that may be absent.

use rowan::TextRange;

use crate::lints::shared::reported_expr;
use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::same_value;
use tricep_analysis::edit::make_safe;
use tricep_analysis::edit::{Fix, TextEdit};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Expr, ExprId};
use tricep_analysis::types::Ty;

pub(super) static LINT: Lint = Lint {
    code: "use-safe-access",
    documentation: "
A test with `contains` that `.?` and `??` can replace, or a plain read of a property that may be absent.

Reading an absent property fails the deployment, while `.?` gives null. The fixes are offered in the editor, because `??`
also replaces a value that is present and null.",
    bad: "
param site { tier: string? }

var tier = contains(site, 'tier') ? site.tier : 'Free'",
    good: "
param site { tier: string? }

var tier = site.?tier ?? 'Free'",
    check: Check::Expr(&[Form::Member, Form::Index, Form::Ternary], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    let (db, body) = (context.db, context.body);
    if tested_access(context, expr).is_some() {
        context.report(
            expr,
            "This is shorter with `.?` and `??`, as in `a.?b ?? c`.",
        );
    } else if let Some((base, name)) = body.named_access(expr)
        && body.access(expr) == Some((base, false))
        && context.ty(expr).is_nullable(db)
        && let Some(property) = context
            .ty(base)
            .as_object(db)
            .and_then(|object| object.property(name))
        && property.ty.is_nullable(db)
        && body
            .parent(expr)
            .is_none_or(|outer| body[outer] != Expr::NonNull(expr))
    {
        context.report(
            expr,
            format!("`{name}` may be absent, which fails the deployment. Read it with `.?`."),
        );
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let (context, expr) = (
        Context::new(db, finding.place.decl),
        reported_expr(finding)?,
    );
    let (decl, body) = (context.decl, context.body);
    let Some((access, otherwise)) = tested_access(&context, expr) else {
        let is_tested = body
            .parent(expr)
            .and_then(|outer| tested_access(&context, outer))
            .is_some_and(|it| it.0 == expr);
        return (!is_tested).then_some(Fix::manual("Use safe access", make_safe(db, decl, expr)));
    };
    // Of an array or a string, `contains` looks for a value and not for a key.
    let (container, _) = body.access(access)?;
    if matches!(context.ty(container).base(db), Some(Ty::Array | Ty::String)) {
        return None;
    }
    let value = context.ty(access);
    let may_be_null = value.is_nullable(db) || value.base(db).is_none();
    let title = if may_be_null && body[otherwise] != Expr::Null {
        "Use `.?` and `??`, which also replaces a null"
    } else {
        "Use `.?` and `??`"
    };
    let range = |expr: ExprId| decl.at(expr).outer_range(db);
    let (whole, file) = (decl.source(db).range(expr), context.file());
    let is_bare = range(otherwise) == decl.source(db).range(otherwise);
    let needs_parentheses = is_bare && matches!(body[otherwise], Expr::Ternary { .. });
    let (open, close) = if needs_parentheses {
        (" ?? (", ")")
    } else {
        (" ?? ", "")
    };
    let edits = [
        TextEdit::delete(file, TextRange::new(whole.start(), range(access).start())),
        TextEdit::replace(
            file,
            TextRange::new(range(access).end(), range(otherwise).start()),
            open,
        ),
        TextEdit::insert(file, whole.end(), close),
    ];
    let edits = edits.into_iter().chain(make_safe(db, decl, access));
    (!finding.place.has_comment(db)).then(|| Fix::manual(title, edits))
}

/// The two branches of `contains(a, 'b') ? a.b : c`.
fn tested_access(context: &Context<'_>, expr: ExprId) -> Option<(ExprId, ExprId)> {
    let body = context.body;
    let Expr::Ternary {
        condition,
        then,
        otherwise,
    } = body[expr]
    else {
        return None;
    };
    let [container, key] = *context.builtin_call(condition, "contains")?.args else {
        return None;
    };
    let (base, _) = body.access(then)?;
    let is_same = |left: ExprId, right: ExprId| {
        same_value(
            context.db,
            context.decl.expr_ref(left),
            context.decl.expr_ref(right),
        )
    };
    let is_key = match &body[then] {
        Expr::Member { name, .. } => body.string(key) == Some(&name.text),
        Expr::Index { index, .. } => is_same(*index, key),
        _ => false,
    };
    (is_key && is_same(base, container)).then_some((then, otherwise))
}
