//! Known values outside the suggestions of an open enum.

use rustc_hash::FxHashSet;

use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::{DeclKind, Expr};
use tricep_analysis::types::{Kind, Ty, list};

pub(super) static LINT: Lint = Lint {
    code: "value-not-recommended",
    is_official: false,
    documentation: "
A known value that is not among the suggestions of an open enum.

Such a value is valid, so the rule is off unless you want each one looked at. It covers `@recommended`, `@openEnum`,
`'a' | string`, and the open enums in Azure's resource types.",
    bad: "
@recommended(['win10', 'linux'])
param os string = 'win11'",
    good: "
@recommended(['win10', 'linux'])
param os string = 'win10'",
    check: Check::Declaration(&KINDS, check),
    ..Lint::OFF
};

const KINDS: [DeclKind; 7] = {
    use DeclKind::*;
    [Param, ParamValue, Var, Func, Resource, Module, Output]
};

fn check(context: &mut Context<'_>) {
    let (db, body, inference) = (context.db, context.body, context.inference);
    for expr in body
        .value
        .into_iter()
        .flat_map(|value| body.descendants(value))
    {
        // Literals are judged part by part, and comparing with a value does not choose it.
        let is_container = matches!(
            body[expr],
            Expr::Array(_)
                | Expr::Object(_)
                | Expr::Ternary { .. }
                | Expr::For { .. }
                | Expr::If { .. }
        );
        let is_operand = body.parent(expr).is_some_and(|outer| match body[outer] {
            Expr::Binary { op, .. } => op != tricep_analysis::hir::BinaryOp::Coalesce,
            Expr::NonNull(_) => true,
            _ => inference.builtin(outer).is_some(),
        });
        if let Some(expected) = inference
            .expected(expr)
            .filter(|_| !is_container && !is_operand)
            && let Some(suggestions) = passed_over(
                context,
                inference.ty(expr),
                expected,
                &mut FxHashSet::default(),
            )
        {
            let suggestions = list(suggestions.iter().map(|it| it.display(db)));
            context.report(
                expr,
                format!("This gives a value that is accepted but not suggested. The suggestions are {suggestions}."),
            );
        }
    }
}

/// The suggestions that some known part of `given` is not among.
fn passed_over<'db>(
    context: &Context<'db>,
    given: Ty<'db>,
    expected: Ty<'db>,
    seen: &mut FxHashSet<(Ty<'db>, Ty<'db>)>,
) -> Option<Vec<Ty<'db>>> {
    let db = context.db;
    let expected = expected.non_null(db);
    if given == expected
        || seen.len() > tricep_analysis::limits::VALUE_DEPTH
        || !seen.insert((given, expected))
    {
        return None;
    }
    match given.kind(db) {
        Kind::StringLiteral(_) | Kind::IntLiteral(_) => {
            let choices = expected
                .choices(db)
                .filter(|it| it.is_open && given.fits(db, expected))?;
            choices
                .values
                .iter()
                .all(|it| it.kind(db) != given.kind(db))
                .then_some(choices.values)
        }
        Kind::Tuple(items) => items
            .iter()
            .find_map(|&it| passed_over(context, it, expected.item(db)?, seen)),
        Kind::Object(object) if !object.lenient => object
            .properties()
            .iter()
            .find_map(|it| passed_over(context, it.ty, expected.property(db, &it.name)?.ty, seen)),
        _ => None,
    }
}
