//! Types in a form that can be shown. A literal type spells its value out, which must not happen to a secret.

use tricep_analysis::db::Db;
use tricep_analysis::hir::{Decl, ExprId};
use tricep_analysis::secrets::hides_value_at;
pub(super) use tricep_analysis::secrets::hides_values;
use tricep_analysis::types::Ty;

/// `ty`, which was inferred in `decl`, in a form that can be shown.
pub(super) fn showable<'db>(db: &'db dyn Db, decl: Decl<'db>, ty: Ty<'db>) -> Ty<'db> {
    if hides_values(db, decl) {
        without_values(db, ty)
    } else {
        ty.hint_or_self(db)
    }
}

/// Like `showable`, for the type of `expr` or of a variable that it binds.
pub(super) fn showable_at<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    expr: Option<ExprId>,
    ty: Ty<'db>,
) -> Ty<'db> {
    if expr.is_some_and(|expr| hides_value_at(db, decl.expr_ref(expr))) {
        without_values(db, ty)
    } else {
        showable(db, decl, ty)
    }
}

pub(super) fn without_values<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Ty<'db> {
    ty.hint_or_self(db).base(db).unwrap_or(Ty::Any)
}
