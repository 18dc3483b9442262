//! Keeping a declaration within its share of `limits::CHECKING_STEPS`. What it cannot afford is not checked.

use super::Checker;
use crate::db::Db;
use crate::finding::{Finding, Severity};
use crate::hir::{Expr, ExprId};
use crate::types::{Kind, Ty};

impl<'db> Checker<'db> {
    /// `ty`, or `any` if it is too large for what its place may do with it.
    pub(super) fn affordable(&mut self, expr: ExprId, ty: Ty<'db>) -> Ty<'db> {
        let bulk = ty.bulk(self.db);
        if bulk == 0 || self.is_cheap(expr, ty) {
            ty
        } else {
            self.paid_for(expr, ty, bulk)
        }
    }

    /// `ty`, or `any` if there are not that many `steps` left.
    pub(super) fn paid_for(&mut self, expr: ExprId, ty: Ty<'db>, steps: usize) -> Ty<'db> {
        if self.steps.affords(steps) {
            return ty;
        }
        // As `any`, a secret would pass the rules that guard it, and an output would be built without its `.value`.
        if ty.holds_outputs(self.db) || ty.holds_secrets(self.db) {
            let message = "This is too large to check here, and secure values and a module's `outputs` must be. \
                           Split the declaration or the file.";
            return self.error("limit-exceeded", expr, message);
        }
        self.skip(expr);
        Ty::Any
    }

    /// `expected`, or `any` if it is too large to hand on to the parts of `expr`.
    pub(super) fn affordable_expectation(&mut self, expr: ExprId, expected: Ty<'db>) -> Ty<'db> {
        let is_leaf = matches!(
            self.body[expr],
            Expr::Str(_) | Expr::Int(_) | Expr::Name(_) | Expr::Member { .. }
        );
        if is_leaf || self.steps.affords(steps_to_open(self.db, expected)) {
            return expected;
        }
        self.skip(expr);
        Ty::Any
    }

    pub(super) fn skip(&mut self, expr: ExprId) {
        self.skipped.get_or_insert(expr);
    }

    /// Last of all, since findings are taken back while the members of a union are tried.
    pub(super) fn report_skipped(&mut self) {
        if let Some(expr) = self.skipped {
            let message = "This is too large to check in full here. In a file with fewer declarations, more is checked.";
            self.report(Finding::new(
                "limit-exceeded",
                Severity::Info,
                self.decl.at(expr),
                message,
            ));
        }
    }

    /// A literal has paid for its parts, and to pick one member by name or position costs nothing.
    fn is_cheap(&self, expr: ExprId, ty: Ty<'db>) -> bool {
        let picked = self.body.access_into(expr);
        match (&self.body[expr], ty.kind(self.db)) {
            (Expr::Str(_) | Expr::Array(_) | Expr::Object(_), _) => true,
            (_, Kind::Object(_)) => picked.is_some_and(|it| self.body.named_access(it).is_some()),
            (_, Kind::Tuple(_)) => picked.is_some_and(
                |it| matches!(self.body[it], Expr::Index { index, .. } if matches!(self.body[index], Expr::Int(_))),
            ),
            _ => false,
        }
    }
}

/// The type of a property or an item is only looked up, but the variant that a literal picks is copied.
fn steps_to_open<'db>(db: &'db dyn Db, expected: Ty<'db>) -> usize {
    let bulk = expected.bulk(db);
    if bulk == 0 || matches!(expected.kind(db), Kind::Union(members) if members.len() > 2) {
        return bulk;
    }
    let ty = expected.non_null(db);
    match ty.kind(db) {
        Kind::Object(_) | Kind::Array { .. } => 0,
        Kind::Tagged(tagged) if ty.width(db) == 0 => {
            tagged.variants.iter().map(|(_, it)| it.width(db)).sum()
        }
        _ => bulk,
    }
}
