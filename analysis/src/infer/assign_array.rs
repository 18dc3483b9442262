//! Assignment of an array's items. Its length is checked in `assign_scalar`.

use super::assign::{Assignment, Destination, Role, Source};
use crate::finding::Severity;
use crate::hir::{Expr, ExprId};
use crate::types::{Kind, Ty};

/// How to report an error in the properties, length or range of an item.
#[derive(Clone, Copy, PartialEq, Eq)]
enum InnerErrors {
    Keep,
    /// The official compiler does not look inside this item. A file that it accepts must build
    /// here too, so what we find there is only a warning.
    Downgrade,
}

impl<'db> Assignment<'_, 'db> {
    /// Checks each item of `source`. `wanted` gives the type for the item at a position.
    pub(super) fn check_items(
        &mut self,
        source: Source<'db>,
        wanted: impl Fn(usize) -> Ty<'db>,
        destination: Destination<'db>,
    ) {
        let kind = source.ty.kind(self.checker.db);
        let written = self.written_expr(source);

        // Official quirk: in an argument or a call's result, an item is checked in depth only if
        // it is the only one.
        let is_call_result = matches!(written, Some(Expr::Call(_)));
        let has_several_items = matches!(kind, Kind::Tuple(items) if items.len() > 1);
        let inner_errors = if (self.is_argument || is_call_result) && has_several_items {
            InnerErrors::Downgrade
        } else {
            InnerErrors::Keep
        };

        match (written, kind) {
            (Some(Expr::Array(items)), _) => {
                self.check_array_literal(items, wanted, destination, inner_errors)
            }
            (Some(Expr::For { body, .. }), _) => {
                self.check(self.source(*body), wanted(0), destination)
            }
            (_, Kind::Tuple(items)) => {
                for (index, &item) in items.iter().enumerate() {
                    self.check_item(source.part(item), wanted(index), destination, inner_errors);
                }
            }
            (_, Kind::Array { item, .. }) => self.check(source.part(*item), wanted(0), destination),
            _ => {}
        }
    }

    fn check_array_literal(
        &mut self,
        items: &[ExprId],
        wanted: impl Fn(usize) -> Ty<'db>,
        destination: Destination<'db>,
        inner_errors: InnerErrors,
    ) {
        let as_item = destination.with_role(Role::Item);
        let as_spread = destination.with_role(Role::Spread);
        let mut position = 0;
        for &item in items {
            let source = self.source(item);
            if !matches!(self.written_expr(source), Some(Expr::Spread(_))) {
                self.check_item(source, wanted(position), as_item, inner_errors);
                position += 1;
            } else if let Kind::Tuple(spread) = source.ty.kind(self.checker.db) {
                for &ty in spread {
                    self.check_item(source.part(ty), wanted(position), as_spread, inner_errors);
                    position += 1;
                }
            } else {
                // Official quirk: the items of a spread are checked in depth only if it is a tuple.
                let ty = self.checker.item_of(source.ty).unwrap_or(Ty::Any);
                self.check_item(
                    source.part(ty),
                    wanted(position),
                    as_spread,
                    InnerErrors::Downgrade,
                );
                position += 1;
            }
        }
    }

    fn check_item(
        &mut self,
        item: Source<'db>,
        target: Ty<'db>,
        destination: Destination<'db>,
        inner_errors: InnerErrors,
    ) {
        let db = self.checker.db;
        let reported = self.checker.result.findings.len();
        self.check(item, target, destination);
        if inner_errors == InnerErrors::Keep {
            return;
        }
        // An item of the wrong kind altogether is an error for the official compiler too.
        let has_right_kind = item.ty == Ty::Null || item.ty.non_null(db).fits(db, target);
        if !has_right_kind {
            return;
        }
        for finding in &mut self.checker.result.findings[reported..] {
            if finding.code.is_numbered() {
                finding.severity = Severity::Warning;
            }
        }
    }
}
