//! Quotes around a name that needs none.

use rowan::TextRange;
use tricep_syntax::is_identifier;

use crate::lints::shared::reported_expr;
use crate::lints::{Check, Context, Form, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::{Fix, TextEdit};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Entry, Expr, ExprId};

pub(super) static LINT: Lint = Lint {
    code: "prefer-unquoted-property-names",
    documentation: "
A quoted property name that is a plain identifier, in an object or in brackets.

The fix removes the quotes.",
    bad: "
var sku = { 'tier': 'Free' }
var tier = sku['tier']",
    good: "
var sku = { tier: 'Free' }
var tier = sku.tier",
    check: Check::Expr(&[Form::Object, Form::Index], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>, expr: ExprId) {
    let body = context.body;
    let plain = |key: ExprId| body.string(key).filter(|name| is_identifier(name));
    if let Expr::Index {
        index,
        from_end: false,
        safe,
        ..
    } = body[expr]
        && let Some(name) = plain(index)
    {
        context.report(
            index,
            format!("Write this as `.{}{name}`.", if safe { "?" } else { "" }),
        );
    }
    for entry in body.entries(expr) {
        if let Entry::Property {
            key, quoted: true, ..
        } = *entry
            && let Some(name) = plain(key)
        {
            context.report(key, format!("`{name}` needs no quotes."));
        }
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let (decl, key) = (finding.place.decl, reported_expr(finding)?);
    let body = decl.body(db);
    let (name, outer) = (body.string(key)?, body.parent(key)?);
    let Some((base, safe)) = body.access(outer) else {
        return Some(Fix::safe(
            "Remove the quotes",
            [finding.place.replace(db, name.as_str())],
        ));
    };
    let brackets = TextRange::new(
        decl.at(base).outer_range(db).end(),
        decl.source(db).range(outer).end(),
    );
    let access = format!(".{}{name}", if safe { "?" } else { "" });
    let (title, edit) = (
        format!("Write `{access}`"),
        TextEdit::replace(decl.file(db), brackets, access),
    );
    (!decl.at(outer).has_comment(db)).then(|| Fix::safe(title, [edit]))
}
