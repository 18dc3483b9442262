//! When a literal type is certain to be the deployed value.
//!
//! The checker has to agree with the official one, which gives `{ on: false, ...overrides }.on` the type `false`. So
//! whoever leaves a value out of a template on the strength of its type asks here.

use rustc_hash::FxHashSet;

use super::infer;
use crate::builtins::{ResultRule, function};
use crate::db::Db;
use crate::hir::{DeclKind, Expr, ExprId};
use crate::resolve::{ExprRef, bindings};
use crate::types::{Kind, Ty};

/// The type of `value`, if that is a literal and nothing that is decided later can make the value another.
pub fn certain_literal<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> Option<Ty<'db>> {
    let ty: Ty<'db> = infer(db, value.decl).ty(value.expr);
    (is_literal(db, ty) && is_fixed_by_source(db, value)).then_some(ty)
}

fn is_literal<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    matches!(
        ty.kind(db),
        Kind::BoolLiteral(_) | Kind::IntLiteral(_) | Kind::StringLiteral(_)
    )
}

/// Whether it has a literal type that no value can escape: one that is declared, or the length of a tuple.
fn is_enforced<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let type_of = |expr: ExprId| infer(db, at.decl).ty(expr);
    if !is_literal(db, type_of(at.expr)) {
        return false;
    }
    if let Expr::Call(_) = at.node(db) {
        return at.builtin_call(db).is_none_or(|call| {
            let is_tuple = |&it: &ExprId| matches!(type_of(it).kind(db), Kind::Tuple(_));
            call.name.text == "length" && call.args.iter().all(is_tuple)
        });
    }
    let mut root: ExprRef<'db> = at;
    while let Some((base, _)) = root.decl.body(db).access(root.expr) {
        root = root.with_expr(base);
    }
    root = root.resolve_value(db);
    let named = bindings(db, root.decl).value(root.expr);
    named.is_some_and(|it| it.kind(db) == DeclKind::Param)
}

fn is_fixed_by_source<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> bool {
    let mut pending: Vec<ExprRef<'db>> = vec![value];
    let mut seen: FxHashSet<ExprRef<'db>> = FxHashSet::default();
    while let Some(next) = pending.pop() {
        let at: ExprRef<'db> = next.resolve_value(db);
        if !seen.insert(at) || is_enforced(db, at) {
            continue;
        }
        let is_fixed: bool = match at.node(db) {
            // Neither a namespace nor an export can depend on an input.
            Expr::Name(_) => {
                let named = bindings(db, at.decl).value(at.expr);
                named.is_none_or(|it| it.kind(db).is_imported())
            }
            // What a lambda or a loop gives counts only if it runs.
            Expr::Lambda { .. } | Expr::Local(_) => false,
            Expr::Call(_) => match at.builtin_call(db).and_then(|it| function(&it.name.text)) {
                Some(it) if it.result == ResultRule::NameOfInput => continue,
                Some(it) => it.evaluate.is_some() || matches!(it.result, ResultRule::Loaded(_)),
                None => false,
            },
            _ => true,
        };
        if !is_fixed {
            return false;
        }
        at.node(db)
            .for_each_child(|it| pending.push(at.with_expr(it)));
    }
    true
}
