//! Keeping a declaration within its share of `limits::CHECKING_STEPS`. What it cannot afford is not checked.

use super::Checker;
use crate::finding::{Finding, Severity};
use crate::hir::{Expr, ExprId};
use crate::types::{Kind, Ty};

impl<'db> Checker<'db> {
    /// `ty`, or `any` if it is too large for what its place may do with it.
    pub(super) fn affordable(&mut self, expr: ExprId, ty: Ty<'db>) -> Ty<'db> {
        let bulk = ty.bulk(self.db);
        if bulk == 0 || self.is_cheap(expr, ty) || self.steps.affords(bulk) {
            return ty;
        }
        // As `any`, a secret would pass the rules that guard it.
        if ty.holds_secrets(self.db) {
            return self.error("limit-exceeded", expr, "This secure value is too large to check in so large a file.");
        }
        self.skip(expr);
        Ty::Any
    }

    /// Says, once in a declaration, that something is not checked.
    pub(super) fn skip(&mut self, expr: ExprId) {
        if !std::mem::replace(&mut self.has_skipped, true) {
            let message =
                "This is too large to check in full here. In a file with fewer declarations, more is checked.";
            self.report(Finding::new("limit-exceeded", Severity::Info, self.decl.at(expr), message));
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
