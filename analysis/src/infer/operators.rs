//! Unary, binary and ternary operators.
//!
//! Constant operands are folded with the ARM function that the operator compiles to, so that the
//! checker computes what a deployment would.

use tricep_codes as codes;

use super::{Checker, position};
use crate::builtins::{Value, arm_function};
use crate::hir::{BinaryOp, Expr, ExprId, UnaryOp};
use crate::types::{Bounds, Kind, Ty};

impl<'db> Checker<'db> {
    pub(super) fn infer_unary(&mut self, expr: ExprId, op: UnaryOp, operand: ExprId) -> Ty<'db> {
        let db = self.db;
        let (wanted, sign) = if op == UnaryOp::Not {
            (Ty::Bool, '!')
        } else {
            (Ty::Int, '-')
        };
        let ty = self.infer_expr(operand, wanted);
        if !self.operand_type(expr, ty).fits(db, wanted) {
            return self.error(
                codes::INVALID_OPERAND,
                expr,
                format!(
                    "`{sign}` needs `{}`, but this is `{}`.",
                    wanted.display(db),
                    self.display_redacted(ty)
                ),
            );
        }
        self.warn_if_nullable(operand, ty, wanted);
        match ty.kind(db) {
            Kind::Error => Ty::Error,
            Kind::BoolLiteral(value) => Ty::new(db, Kind::BoolLiteral(!value)),
            Kind::IntLiteral(value) => Ty::new(db, Kind::IntLiteral(value.saturating_neg())),
            Kind::Int { range } => Ty::int_in(db, negated(*range)),
            Kind::Bool { .. } => ty,
            _ => wanted,
        }
    }

    pub(super) fn infer_binary(
        &mut self,
        expr: ExprId,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        expected: Ty<'db>,
    ) -> Ty<'db> {
        use BinaryOp::*;
        let db = self.db;
        let (accepted, hint): (&[Ty<'db>], Ty<'db>) = match op {
            Coalesce => (&[Ty::Any], expected),
            Equal | NotEqual => (&[Ty::Any], Ty::Any),
            Or | And => (&[Ty::Bool], Ty::Bool),
            EqualIgnoringCase | NotEqualIgnoringCase => (&[Ty::String], Ty::String),
            Less | LessOrEqual | Greater | GreaterOrEqual => (&[Ty::Int, Ty::String], Ty::Any),
            Add | Subtract | Multiply | Divide | Remainder => (&[Ty::Int], Ty::Int),
        };
        let is_equality = matches!(
            op,
            Equal | NotEqual | EqualIgnoringCase | NotEqualIgnoringCase
        );
        let first = self.infer_expr(left, hint);
        // Each side of a comparison is expected to be like the other, so that the editor can
        // complete the values of an enum after `sku ==`.
        let is_like_first = is_equality || (op == Coalesce && hint == Ty::Any);
        let expected_right = if is_like_first {
            first.hint_or_self(db).non_null(db)
        } else {
            hint
        };
        let second = self.infer_expr(right, expected_right);
        if is_equality
            && second != Ty::Error
            && !matches!(self.body[right], Expr::Str(_) | Expr::Int(_))
        {
            self.result.expected[position(left)] = second.hint_or_self(db);
        }
        if first == Ty::Error || second == Ty::Error {
            return Ty::Error;
        }
        let fits = |wanted: &&Ty<'db>| {
            [first, second]
                .iter()
                .all(|&ty| self.operand_type(expr, ty).fits(db, **wanted))
        };
        let Some(&wanted) = accepted.iter().find(fits) else {
            let hint = if op == Add && first.fits(db, Ty::String) {
                " To join strings, write `'${a}${b}'`."
            } else {
                ""
            };
            let message = format!(
                "`{}` cannot combine `{}` with `{}`.{hint}",
                op.text(),
                self.display_redacted(first),
                self.display_redacted(second)
            );
            return self.error(codes::INVALID_OPERANDS, expr, message);
        };
        if wanted != Ty::Any {
            self.warn_if_nullable(left, first, wanted);
            self.warn_if_nullable(right, second, wanted);
        }
        self.fold_binary(expr, op, first, second)
            .unwrap_or_else(|| self.binary_result(op, first.non_null(db), second))
    }

    pub(super) fn infer_ternary(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
        expected: Ty<'db>,
    ) -> Ty<'db> {
        let test = self.infer_expr(condition, Ty::Bool);
        let branches = [
            self.infer_expr(then, expected),
            self.infer_expr(otherwise, expected),
        ];
        if test == Ty::Error
            || branches.contains(&Ty::Error)
            || !self.check_condition(condition, test)
        {
            return Ty::Error;
        }
        match test.as_bool(self.db) {
            Some(true) => branches[0],
            Some(false) => branches[1],
            None => Ty::union(self.db, branches),
        }
    }

    /// The type that an operand of `expr` is checked with. In a branch of a ternary, the condition
    /// may have ruled out null, so null is removed here and only gets a warning.
    fn operand_type(&self, expr: ExprId, ty: Ty<'db>) -> Ty<'db> {
        let is_branch = |inner: ExprId| match self.body.parent(inner).map(|it| &self.body[it]) {
            Some(&Expr::Ternary { condition, .. }) => condition != inner,
            _ => false,
        };
        if ty.is_nullable(self.db) && self.body.ancestors(expr).any(is_branch) {
            ty.non_null(self.db)
        } else {
            ty
        }
    }

    /// The result, where the operands' types decide it. `None` leaves it to `binary_result`.
    fn fold_binary(
        &mut self,
        expr: ExprId,
        op: BinaryOp,
        first: Ty<'db>,
        second: Ty<'db>,
    ) -> Option<Ty<'db>> {
        use BinaryOp::*;
        let db = self.db;
        let truth = |value: bool| Ty::new(db, Kind::BoolLiteral(value));
        match op {
            Coalesce if first == Ty::Null => return Some(second),
            Coalesce if *first.kind(db) == Kind::Any => {
                return Some(
                    Ty::union(
                        db,
                        [first.hint_or_self(db).non_null(db), second.hint_or_self(db)],
                    )
                    .as_hint(db),
                );
            }
            Coalesce => return (!first.is_nullable(db)).then_some(first),
            And if [first, second].contains(&truth(false)) => return Some(truth(false)),
            Or if [first, second].contains(&truth(true)) => return Some(truth(true)),
            _ => {}
        }
        let mut operands = self.constants(&[first, second])?;
        if matches!(op, EqualIgnoringCase | NotEqualIgnoringCase) {
            let lower = arm_function("toLower")?.evaluate?;
            for operand in &mut operands {
                *operand = lower(std::slice::from_ref(operand)).unwrap_or(Value::Null);
            }
        }
        let value = self.evaluate_constants(
            expr,
            op.text(),
            arm_function(op.arm_function())?.evaluate?,
            &operands,
        )?;
        Some(if matches!(op, NotEqual | NotEqualIgnoringCase) {
            truth(value == false)
        } else {
            Ty::from_value(db, &value)
        })
    }

    /// The type of a result whose value is not known. `first` is without null.
    fn binary_result(&self, op: BinaryOp, first: Ty<'db>, second: Ty<'db>) -> Ty<'db> {
        use BinaryOp::*;
        let db = self.db;
        let loose = [first, second]
            .iter()
            .any(|ty| matches!(ty.kind(db), Kind::Bool { loose: true }));
        let sum = |left: Bounds, right: Bounds| Bounds {
            min: left
                .min
                .zip(right.min)
                .and_then(|(left, right)| left.checked_add(right)),
            max: left
                .max
                .zip(right.max)
                .and_then(|(left, right)| left.checked_add(right)),
        };
        match op {
            Coalesce => Ty::union(db, [first, second]),
            Add => Ty::int_in(db, sum(first.range(db), second.range(db))),
            Subtract => Ty::int_in(db, sum(first.range(db), negated(second.range(db)))),
            Multiply | Divide | Remainder => Ty::Int,
            _ => Ty::new(db, Kind::Bool { loose }),
        }
    }
}

fn negated(range: Bounds) -> Bounds {
    Bounds {
        min: range.max.and_then(i64::checked_neg),
        max: range.min.and_then(i64::checked_neg),
    }
}
