//! Unary, binary and ternary operators.

use tricep_codes as codes;

use super::{Checker, position};
use crate::builtins::{Value, arm_function};
use crate::hir::{BinaryOp, Expr, ExprId, UnaryOp};
use crate::types::{Bounds, Kind, Ty};

impl<'db> Checker<'db> {
    pub(super) fn unary(&mut self, expr: ExprId, op: UnaryOp, operand: ExprId) -> Ty<'db> {
        let db = self.db;
        let (wanted, sign) = if op == UnaryOp::Not {
            (Ty::Bool, '!')
        } else {
            (Ty::Int, '-')
        };
        let ty = self.expr(operand, wanted);
        if !self.operand(expr, ty).fits(db, wanted) {
            return self.error(
                codes::INVALID_OPERAND,
                expr,
                format!(
                    "`{sign}` needs `{}`, but this is `{}`.",
                    wanted.display(db),
                    self.shown(ty)
                ),
            );
        }
        self.maybe_null(operand, ty, wanted);
        match ty.kind(db) {
            Kind::Error => Ty::Error,
            Kind::BoolLiteral(value) => Ty::new(db, Kind::BoolLiteral(!value)),
            Kind::IntLiteral(value) => Ty::new(db, Kind::IntLiteral(value.saturating_neg())),
            Kind::Int { range } => Ty::int_in(db, negated(*range)),
            Kind::Bool { .. } => ty,
            _ => wanted,
        }
    }

    pub(super) fn binary(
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
        let first = self.expr(left, hint);
        let is_like_first = is_equality || (op == Coalesce && hint == Ty::Any);
        let second = self.expr(
            right,
            if is_like_first {
                first.unhinted(db).non_null(db)
            } else {
                hint
            },
        );
        if is_equality
            && second != Ty::Error
            && !matches!(self.body[right], Expr::Str(_) | Expr::Int(_))
        {
            self.result.expected[position(left)] = second.unhinted(db);
        }
        if first == Ty::Error || second == Ty::Error {
            return Ty::Error;
        }
        let fits = |wanted: &&Ty<'db>| {
            [first, second]
                .iter()
                .all(|&ty| self.operand(expr, ty).fits(db, **wanted))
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
                self.shown(first),
                self.shown(second)
            );
            return self.error(codes::INVALID_OPERANDS, expr, message);
        };
        if wanted != Ty::Any {
            self.maybe_null(left, first, wanted);
            self.maybe_null(right, second, wanted);
        }
        self.folded(expr, op, first, second)
            .unwrap_or_else(|| self.unfolded(op, first.non_null(db), second))
    }

    pub(super) fn ternary(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
        expected: Ty<'db>,
    ) -> Ty<'db> {
        let test = self.expr(condition, Ty::Bool);
        let branches = [self.expr(then, expected), self.expr(otherwise, expected)];
        if test == Ty::Error || branches.contains(&Ty::Error) || !self.condition(condition, test) {
            return Ty::Error;
        }
        match test.as_bool(self.db) {
            Some(is_true) => branches[usize::from(!is_true)],
            None => Ty::union(self.db, branches),
        }
    }

    /// In a ternary's branch a nullable operand may have been tested, so there it gets a warning and not an error.
    fn operand(&self, expr: ExprId, ty: Ty<'db>) -> Ty<'db> {
        let is_branch = |inner: ExprId| {
            self.body
                .parent(inner)
                .is_some_and(|outer| matches!(self.body[outer], Expr::Ternary { condition, .. } if condition != inner))
        };
        if ty.is_nullable(self.db) && self.body.ancestors(expr).any(is_branch) {
            ty.non_null(self.db)
        } else {
            ty
        }
    }

    fn folded(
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
                    Ty::union(db, [first.unhinted(db).non_null(db), second.unhinted(db)])
                        .as_hint(db),
                );
            }
            Coalesce => return (!first.is_nullable(db)).then_some(first),
            And | Or if [first, second].contains(&truth(op == Or)) => return Some(truth(op == Or)),
            _ => {}
        }
        let mut operands = self.constants(&[first, second])?;
        if matches!(op, EqualIgnoringCase | NotEqualIgnoringCase) {
            let lower = arm_function("toLower")?.evaluate?;
            for operand in &mut operands {
                *operand = lower(std::slice::from_ref(operand)).unwrap_or(Value::Null);
            }
        }
        let value = self.evaluated(
            expr,
            op.text(),
            arm_function(op.arm_function())?.evaluate?,
            &operands,
        )?;
        Some(if matches!(op, NotEqual | NotEqualIgnoringCase) {
            truth(value == false)
        } else {
            Ty::of_value(db, &value)
        })
    }

    fn unfolded(&self, op: BinaryOp, first: Ty<'db>, second: Ty<'db>) -> Ty<'db> {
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
