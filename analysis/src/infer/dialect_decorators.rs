//! The rules of the dialect's decorators `@recommended` and `@openEnum`, which suggest values
//! without forbidding others.

use tricep_codes as codes;

use super::Checker;
use super::assign::{Destination, Role};
use super::decorators::Subject;
use crate::finding::Severity;
use crate::hir::{Call, Expr, ExprId};
use crate::types::{Kind, Ty, constrained};

impl<'db> Checker<'db> {
    pub(super) fn check_dialect_decorator(
        &mut self,
        expr: ExprId,
        call: &Call,
        subject: Subject<'db>,
    ) {
        let (db, body) = (self.db, self.body);
        // On an array, these decorators describe the items.
        let described = |ty: Ty<'db>| ty.non_null(db).item(db).unwrap_or(ty).non_null(db);
        let has = |name: &str| body.find_decorator(subject.decorators, name).is_some();
        let (name, ty) = (call.name.text.as_str(), described(subject.ty));
        if !matches!(name, "recommended" | "recommend" | "openEnum") || ty == Ty::Error {
            return;
        }
        let is_string_or_int = matches!(ty.base(db), Some(Ty::String | Ty::Int));
        let is_untyped_array = *ty.kind(db) == Kind::Any && ty != subject.ty;
        let message = match name {
            _ if has("allowed") => {
                format!(
                    "`@{name}` accepts other values and `@allowed` forbids them. Keep one of the \
                     two."
                )
            }
            "recommend" if has("recommended") => {
                "`@recommend` is another name for `@recommended`. Keep one of the two.".into()
            }
            "openEnum" if ty.choices(db).is_none() || ty.base(db).is_none() => {
                format!(
                    "`@openEnum` needs a type that lists strings or integers, such as `'a' | \
                     'b'`, not `{}`.",
                    ty.display(db)
                )
            }
            "openEnum" => return,
            _ if !is_string_or_int && !is_untyped_array => {
                format!(
                    "`@{name}` is for strings, integers and arrays of them, not for `{}`.",
                    subject.ty.display(db)
                )
            }
            _ => match &body[call.args[0]] {
                Expr::Array(values) if !values.is_empty() => {
                    return self.check_suggestions(
                        values,
                        described(constrained(db, body, subject.decorators, subject.ty)),
                    );
                }
                _ => format!("`@{name}` needs at least one value to suggest."),
            },
        };
        self.error(codes::INVALID_OPEN_ENUM, expr, message);
    }

    /// Each suggestion must be a value that the declaration would accept without being listed.
    fn check_suggestions(&mut self, values: &[ExprId], open: Ty<'db>) {
        let db = self.db;
        let first = self
            .result
            .ty(values[0])
            .base(db)
            .filter(|base| *base == Ty::Int)
            .unwrap_or(Ty::String);
        let base = open
            .members(db)
            .into_iter()
            .find(|it| it.choices(db).is_none() && *it != Ty::Any)
            .unwrap_or(first);
        let reported = self.result.findings.len();
        for &value in values {
            self.assign(value, base, Destination::new(Role::Item));
        }
        for finding in &mut self.result.findings[reported..] {
            (finding.code, finding.severity) = (codes::INVALID_OPEN_ENUM, Severity::Error);
        }
    }
}
