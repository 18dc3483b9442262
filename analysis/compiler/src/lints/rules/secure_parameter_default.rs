//! A secret that is written in the file.

use rowan::TextRange;

use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::{Fix, TextEdit};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{DeclKind, Expr};

pub(super) static LINT: Lint = Lint {
    code: "secure-parameter-default",
    documentation: "
A default of a secure parameter, unless it is empty, uses `newGuid()` or is another secure parameter.

Anyone who can read the file or the deployment history can read a default. The fix in the editor removes it, after which
callers must pass a value.",
    bad: "
@secure()
param password string = 'P@ssw0rd'",
    good: "
@secure()
param password string",
    check: Check::Declaration(&[DeclKind::Param], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let (db, body) = (context.db, context.body);
    let Some(default) = body.value.filter(|_| body.decorator("secure").is_some()) else {
        return;
    };
    let is_harmless = match &body[default] {
        Expr::Missing => true,
        Expr::Str(text) => text.is_empty(),
        Expr::Object(entries) if entries.is_empty() => true,
        Expr::Name(_) => context.ty(default).is_secure(db),
        _ => body
            .descendants(default)
            .any(|part| context.builtin_call(part, "newGuid").is_some()),
    };
    if !is_harmless {
        context.report(
            default,
            "Anyone who can read the template can work out this default. Remove it, or make it empty.",
        );
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let decl = finding.place.decl;
    let range = TextRange::new(
        decl.at(decl.body(db).annotation?).outer_range(db).end(),
        decl.source(db).whole.end(),
    );
    Some(Fix::manual(
        "Remove the default",
        [TextEdit::delete(decl.file(db), range)],
    ))
}
