//! A variable that nothing uses.

use crate::lints::shared::unused;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::Fix;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{DeclKind, Expr, ExprId};
use tricep_analysis::infer::{Callee, infer};
use tricep_codes::Tags;

pub(super) static LINT: Lint = Lint {
    code: "no-unused-vars",
    tags: Tags::ALWAYS_DETECTED.union(Tags::UNNECESSARY),
    documentation: "
A variable that is neither used nor exported.

The fix removes it. Azure evaluates every variable, so one that calls `fail` or a `func` may be there to stop a bad
deployment: its fix is offered only in the editor.",
    bad: "
var prefix = 'app'
var suffix = 'dev'

output name string = prefix",
    good: "
var prefix = 'app'

output name string = prefix",
    check: Check::File(check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut FileContext<'_>) {
    unused::report(context, &[DeclKind::Var], |name| {
        format!("Nothing uses `{name}`.")
    });
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let decl = finding.place.decl;
    let (body, inference) = (decl.body(db), infer(db, decl));
    let may_fail = |(expr, _): (ExprId, &Expr)| {
        matches!(
            inference.callee(expr),
            Some(Callee::User(_) | Callee::Builtin { name: "fail", .. })
        )
    };
    Some(unused::removal(db, decl, !body.exprs.iter().any(may_fail)))
}
