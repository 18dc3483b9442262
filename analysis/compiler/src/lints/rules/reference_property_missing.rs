//! Properties that the result of `reference()` cannot have.

use rowan::TextRange;
use tricep_syntax::{is_identifier, quote};

use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{MissingCause, Read, ReadSource};
use tricep_analysis::edit::{Fix, TextEdit, extend_reference};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Expr, ExprId};

pub(super) static LINT: Lint = Lint {
    code: "reference-property-missing",
    is_official: false,
    documentation: "
A property that the result of `reference()` cannot have.

That is `location`, `identity` and the like without `'Full'`; a member of `properties` straight on a `'Full'` result; a
write-only property; or a name that the type lacks in that API version. The fix adds `'Full'`, inserts or drops
`.properties`, or respells the name.",
    bad: "
var id = resourceId('Microsoft.Storage/storageAccounts', 'logs')

output region string = reference(id, '2025-01-01').location",
    good: "
var id = resourceId('Microsoft.Storage/storageAccounts', 'logs')

output region string = reference(id, '2025-01-01', 'Full').location",
    check: Check::Expr(&[Form::Member, Form::Index], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    let db = context.db;
    if context.body.access_into(expr).is_none()
        && let Some(read) = Read::around(db, context.decl.expr_ref(expr))
        && let Some(missing) = read
            .missing(db)
            .filter(|it| read.steps[it.step].decl == context.decl)
    {
        context.report_at(
            read.access_place(db, missing.step),
            missing.message(db, &read),
        );
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let (decl, body) = (finding.place.decl, finding.place.decl.body(db));
    let range = decl.source(db).range(finding.place.anchor);
    let is_it = |&(expr, _): &(ExprId, &Expr)| {
        body.access(expr).is_some() && decl.source(db).range(expr).contains_range(range)
    };
    let (access, node) = body.exprs.iter().find(is_it)?;
    let read = Read::around(db, decl.expr_ref(access))?;
    let (missing, ReadSource::Call(call)) = (read.missing(db)?, &read.source) else {
        return None;
    };
    let after_base = decl.at(body.access(access)?.0).outer_range(db).end();
    let (title, edit) = match missing.cause {
        // Other reads of a variable would break.
        MissingCause::NeedsFull if call.call.decl == decl => (
            "Add `'Full'`".to_owned(),
            extend_reference(db, call, ", 'Full'")?,
        ),
        MissingCause::NeedsProperties => (
            "Insert `.properties`".to_owned(),
            TextEdit::insert(decl.file(db), after_base, ".properties"),
        ),
        MissingCause::SpareProperties => {
            let spare = TextRange::new(after_base, decl.source(db).range(access).end());
            (
                "Drop `.properties`".to_owned(),
                TextEdit::delete(decl.file(db), spare),
            )
        }
        MissingCause::Unknown { guess: Some(guess) } => {
            let text = if matches!(node, Expr::Index { .. }) {
                quote(&guess)
            } else {
                is_identifier(&guess).then(|| guess.to_string())?
            };
            (
                format!("Change to `{guess}`"),
                finding.place.replace(db, text),
            )
        }
        _ => return None,
    };
    Some(Fix::manual(title, [edit]))
}
