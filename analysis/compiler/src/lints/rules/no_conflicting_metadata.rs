//! Two descriptions of one thing.

use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::{Fix, delete_item};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Expr, ExprId};

pub(super) static LINT: Lint = Lint {
    code: "no-conflicting-metadata",
    documentation: "
A `description` in `@metadata` beside a `@description`.

Only the decorator's text reaches the template. The fix removes the other.",
    bad: "
@description('The name of the site.')
@metadata({ owner: 'web', description: 'A name.' })
param name string",
    good: "
@description('The name of the site.')
@metadata({ owner: 'web' })
param name string",
    check: Check::Expr(&[Form::Call], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    let body = context.body;
    if let Expr::Call(call) = &body[expr]
        && call.name.text == "metadata"
        && let [object] = *call.args
        && let Some(key) = body
            .property(object, "description")
            .and_then(|value| body.key_of(value))
        && let mut lists = body
            .type_members()
            .map(|member| &member.decorators)
            .chain([&body.decorators])
        && lists
            .any(|list| list.contains(&expr) && body.find_decorator(list, "description").is_some())
    {
        context.report(
            key,
            "`@description` replaces this text in the template. Keep only one of the two.",
        );
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let edit = delete_item(
        db,
        finding.place.decl.file(db),
        finding.place.property_range(db)?,
    );
    Some(Fix::safe("Remove this description", [edit]))
}
