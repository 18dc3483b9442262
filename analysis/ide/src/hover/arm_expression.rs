//! The hover section that shows what an expression becomes in the template.

use super::{Hover, markdown};
use tricep_analysis::arm::expression_text;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::DeclKind::{ImportedName, Param, Var};
use tricep_analysis::hir::{Expr, decl_at};
use tricep_analysis::resolve::bindings;
use tricep_analysis::secrets::{hides_value_at, hides_values};

/// In characters. Inlining can make an expression far longer than a hover can show.
const LENGTH: usize = 2000;

/// Adds to `hover` the ARM form of the reference, access or call at `offset`.
pub fn with_arm_expression(
    db: &dyn Db,
    file: File,
    offset: rowan::TextSize,
    hover: Hover,
) -> Hover {
    let text = decl_at(db, file, offset)
        .filter(|_| file.kind(db) == FileKind::Bicep)
        .and_then(|decl| {
            let (body, expr) = (decl.body(db), decl.source(db).expr_at(offset)?);
            let is_in_value = body.ancestors(expr).last() == body.value;
            let is_computed = match body[expr] {
                // A resource before `.id`, or after `parent:`, is no value of its own.
                Expr::Name(_) => bindings(db, decl)
                    .value(expr)
                    .is_some_and(|it| matches!(it.kind(db), Param | Var | ImportedName)),
                Expr::Local(_) | Expr::Member { .. } | Expr::Call(_) => true,
                _ => false,
            };
            let shows_secret = || hides_values(db, decl) || hides_value_at(db, decl.expr_ref(expr));
            (is_in_value && is_computed && !shows_secret())
                .then(|| expression_text(db, decl, expr))?
        });
    let Some(text) = text else { return hover };
    let shown = markdown::shortened(&format!("[{text}]"), LENGTH);
    let section = ["In the template:".to_owned(), markdown::code(&shown)];
    Hover {
        markdown: markdown::paragraphs([hover.markdown].into_iter().chain(section)),
        ..hover
    }
}
