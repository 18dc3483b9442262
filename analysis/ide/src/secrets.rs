//! Which values must not be shown. A literal type spells its value out, so types need this care too.

use rustc_hash::FxHashSet;

use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, Expr, ExprId};
use tricep_analysis::infer::{
    carries_value, infer, may_know_secrets, reached_by_loads, with_users,
};
use tricep_analysis::resolve::{bindings, reachable};
use tricep_analysis::types::{Ty, declared_type};

/// Whether no value that is computed in `decl` may be shown.
pub(super) fn hides_values<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    may_know_secrets(db, decl) || loaded_secrets(db, decl.file(db)).contains(&decl)
}

/// Also true inside a value that is passed as secure, and for a part that is read from one.
pub(super) fn is_secret<'db>(db: &'db dyn Db, decl: Decl<'db>, expr: ExprId) -> bool {
    let (body, inference) = (decl.body(db), infer(db, decl));
    let mut bases =
        std::iter::successors(Some(expr), |it| Some(body.unasserted(body.access(*it)?.0))).skip(1);
    may_know_secrets(db, decl)
        || bases.any(|base| inference.ty(base).is_secure(db))
        || body
            .ancestors(expr)
            .any(|outer| inference.expected(outer).is_some_and(|it| it.is_secure(db)))
}

/// `ty`, which was inferred in `decl`, in a form that can be shown.
pub(super) fn showable<'db>(db: &'db dyn Db, decl: Decl<'db>, ty: Ty<'db>) -> Ty<'db> {
    if hides_values(db, decl) {
        without_values(db, ty)
    } else {
        ty.unhinted(db)
    }
}

/// Like `showable`, for the type of `expr` or of a variable that it binds.
pub(super) fn showable_at<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    expr: Option<ExprId>,
    ty: Ty<'db>,
) -> Ty<'db> {
    if expr.is_some_and(|expr| is_secret(db, decl, expr)) {
        without_values(db, ty)
    } else {
        showable(db, decl, ty)
    }
}

pub(super) fn without_values<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Ty<'db> {
    ty.unhinted(db).base(db).unwrap_or(Ty::Any)
}

/// The variables through which the content of a file reaches a secure value, and all that use those.
/// Only a declaration that such content reaches is inferred for this.
#[salsa::tracked]
fn loaded_secrets<'db>(db: &'db dyn Db, file: File) -> FxHashSet<Decl<'db>> {
    let reached = reached_by_loads(db, file);
    let is_source = move |decl: &Decl<'db>| carries_value(db, *decl) && reached.contains(decl);
    let sources = |decl: Decl<'db>| {
        bindings(db, decl)
            .values()
            .filter(move |(_, target)| is_source(target))
    };
    let passed = reached
        .iter()
        .flat_map(|&decl| sources(decl).filter(move |it| is_passed_as_secret(db, decl, it.0)));
    // What is exported may be a secret to any importer.
    let is_declared =
        |it: &Decl<'db>| it.header(db).is_exported || declared_type(db, *it).holds_secrets(db);
    let declared = reached
        .iter()
        .copied()
        .filter(|it| is_source(it) && is_declared(it));
    with_users(
        db,
        file,
        reachable(passed.map(|it| it.1).chain(declared), |decl| {
            sources(decl).map(|it| it.1)
        }),
    )
}

/// Also true for an object with a secure property, but not for the value of a plain property beside that one.
fn is_passed_as_secret<'db>(db: &'db dyn Db, decl: Decl<'db>, expr: ExprId) -> bool {
    let (body, inference) = (decl.body(db), infer(db, decl));
    let mut whole_value = body
        .ancestors(expr)
        .take_while(|&it| !matches!(body[it], Expr::Object(_)));
    is_secret(db, decl, expr)
        || whole_value.any(|it| {
            inference
                .expected(it)
                .is_some_and(|it| it.holds_secrets(db))
        })
}
