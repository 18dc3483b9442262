//! Charging the work of checking to the `Budget`, so that no file takes unbounded time.
//!
//! Every expression passes through `pay_for_expectation` on the way in and `pay_for_use` on the way
//! out. Once the budget is exhausted they give `any` and the error type, so the other rules stop
//! without testing the budget themselves. `infer` then reports the error. The prices are in
//! `types::cost`.

use tricep_codes as codes;

use super::{Checker, infer};
use crate::builtins::{self, Value};
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::finding::Finding;
use crate::hir::{Anchor, Expr, ExprId};
use crate::limits;
use crate::resolve::{dependency_order, link};
use crate::types::{Kind, Ty, annotations};

/// A computed value stays in memory, as a literal type.
const FOLDED_BYTES_PER_STEP: usize = 8;

/// `None` if checking all of `file` takes at most `limits::FILE_STEPS`.
///
/// Otherwise, the findings up to the declaration that passed the limit, and an error that says so.
/// Callers must then not run any query over all the file's declarations.
#[salsa::tracked]
pub fn findings_if_over_budget<'db>(db: &'db dyn Db, file: File) -> Option<Vec<Finding<'db>>> {
    let order = dependency_order(db, file);
    let mut spent = 0;
    for (position, &decl) in order.iter().enumerate() {
        let linked = link(db, decl).file();
        let source = linked.filter(|it| it.kind(db) != FileKind::Json);
        let (message, checked) =
            if source.is_some_and(|it| findings_if_over_budget(db, it).is_some()) {
                let message = "The file that this refers to is too large to check. Split it.";
                (message, &order[..position])
            } else {
                if !decl.body(db).types.is_empty() {
                    spent += annotations(db, decl).budget.spent();
                }
                spent += infer(db, decl).budget.spent();
                if spent <= limits::FILE_STEPS {
                    continue;
                }
                let message = "This file uses large values or types too often, so checking stops \
                           here. Split the file.";
                (message, &order[..=position])
            };
        let mut findings = Vec::new();
        for &decl in checked {
            findings.extend_from_slice(&annotations(db, decl).findings);
            let inference = infer(db, decl);
            if inference.shows_values {
                // Which values are secret cannot be known without the rest of the file.
                findings.extend(super::redacted_findings(db, decl, super::Redaction::All));
            } else {
                findings.extend_from_slice(&inference.findings);
            }
        }
        let place = decl.at(Anchor::Name);
        findings.push(Finding::new(codes::LIMIT_EXCEEDED, place, message));
        return Some(findings);
    }
    None
}

/// The cost of keeping a computed value in memory as a literal type.
pub(super) fn value_cost(value: &Value) -> usize {
    builtins::footprint(value) / FOLDED_BYTES_PER_STEP
}

impl<'db> Checker<'db> {
    /// The expectation to hand on to the parts of `expr`.
    pub(super) fn pay_for_expectation(&mut self, expr: ExprId, expected: Ty<'db>) -> Ty<'db> {
        let cost = match self.body[expr] {
            _ if self.budget.is_exhausted() => 0,
            Expr::Str(_) | Expr::Int(_) | Expr::Name(_) | Expr::Member { .. } => 0,
            _ => expected.expectation_cost(self.db),
        };
        if self.budget.try_spend(cost) {
            expected
        } else {
            Ty::Any
        }
    }

    /// The type to record for `expr`.
    pub(super) fn pay_for_use(&mut self, expr: ExprId, ty: Ty<'db>) -> Ty<'db> {
        if !self.budget.is_exhausted() && self.budget.try_spend(self.use_cost(expr, ty)) {
            ty
        } else {
            Ty::Error
        }
    }

    /// The values of `types`, if all are known while compiling.
    pub(super) fn constants(&mut self, types: &[Ty<'db>]) -> Option<Vec<Value>> {
        // Spares building a large value only to find that the next is unknown.
        if !types.iter().all(|ty| ty.may_be_constant(self.db)) {
            return None;
        }
        let mut values = Vec::with_capacity(types.len());
        for ty in types {
            let (value, steps) = ty.constant_with_cost(self.db);
            if !self.budget.try_spend(steps) {
                return None;
            }
            values.push(value?);
        }
        Some(values)
    }

    pub(super) fn pay_for_text(&mut self, text: &str) {
        self.budget.spend(text.len() / FOLDED_BYTES_PER_STEP);
    }

    pub(super) fn pay_for_value(&mut self, value: &Value) {
        self.budget.spend(value_cost(value));
    }

    fn use_cost(&self, expr: ExprId, ty: Ty<'db>) -> usize {
        let cost = ty.use_cost(self.db);
        // The parts of a literal have paid already.
        let is_literal = matches!(
            self.body[expr],
            Expr::Str(_) | Expr::Array(_) | Expr::Object(_)
        );
        if cost == 0 || is_literal {
            return 0;
        }
        let Some(access) = self.body.access_into(expr) else {
            return cost;
        };
        if self.body.named_access(access).is_some() {
            return ty.total_cost(self.db);
        }
        let picks_position = match self.body[access] {
            Expr::Index { index, .. } => matches!(self.body[index], Expr::Int(_)),
            _ => false,
        };
        if picks_position && matches!(ty.kind(self.db), Kind::Tuple(_)) {
            return 0;
        }
        cost
    }
}
