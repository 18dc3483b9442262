//! `json('null')`, from before Bicep had `null`.

use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::ExprId;

pub(super) static LINT: Lint = Lint {
    code: "simplify-json-null",
    documentation: "
A call of `json('null')`.

The keyword `null` is the same value. The fix writes it.",
    bad: "var nothing = json('null')",
    good: "var nothing = null",
    check: Check::Expr(&[Form::Call], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    if let Some(call) = context.builtin_call(expr, "json")
        && let [argument] = *call.args
        && context
            .body
            .string(argument)
            .is_some_and(|text| text.trim().eq_ignore_ascii_case("null"))
    {
        context.report(expr, "This is a long way to write `null`.");
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    Some(Fix::safe(
        "Write `null`",
        [finding.place.replace(db, "null")],
    ))
}
