//! Drops the warnings that a value may be null, where a condition around it shows that it is not.
//!
//! Inference does not narrow types by conditions. It warns, and `deployment::is_guarded` is asked
//! afterwards, so that only the few places with a warning pay for a proof.

use tricep_codes as codes;

use crate::db::Db;
use crate::deployment::is_guarded;
use crate::finding::{Finding, FixHint, Severity};
use crate::hir::{BinaryOp, Body, Expr, ExprId};

/// Whether this is a warning that a value may be null, in a place that is evaluated only when it is not.
pub fn is_disproved<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> bool {
    let decl = finding.place.decl;
    let value = match (finding.code, &finding.fix_hint) {
        (codes::POSSIBLY_NULL_ACCESS, Some(FixHint::SafeAccess(access))) => {
            decl.body(db).access(*access).map(|(base, _)| base)
        }
        (
            codes::POSSIBLY_NULL_VALUE | codes::POSSIBLY_ABSENT_CALL,
            Some(FixHint::AssertNonNull(value)),
        ) => Some(*value),
        _ => None,
    };
    // Official quirk: without any guard the warning stays, even if a constant disproves it.
    finding.severity == Severity::Warning
        && value.is_some_and(|it| has_guard(decl.body(db), it) && is_guarded(db, decl, it))
}

/// Whether any condition stands around or inside `value`.
fn has_guard(body: &Body, value: ExprId) -> bool {
    body.ancestors(value)
        .chain(body.descendants(value))
        .any(|expr| {
            matches!(
                body[expr],
                Expr::Ternary { .. }
                    | Expr::If { .. }
                    | Expr::Binary {
                        op: BinaryOp::And | BinaryOp::Or,
                        ..
                    }
            )
        })
}
