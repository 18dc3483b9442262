//! An expression of any declaration, as a value that can be passed around.
//!
//! An `ExprId` means something only in its own body. An [`ExprRef`] adds the declaration and, for
//! an expression that is seen from outside its loop, which iteration is meant. `values.rs` and
//! `sources.rs` answer where its value comes from.

use super::{bindings, cycle_error};
use crate::db::Db;
use crate::finding::Place;
use crate::hir::{Call, Decl, DeclKind, Expr, ExprId, LocalId};

/// How many loops an index is followed through.
const MAX_NESTED_ITERATIONS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct ExprRef<'db> {
    pub decl: Decl<'db>,
    pub expr: ExprId,
    /// Which iteration of the loop of `decl` is meant, where it is seen from outside, as in `accounts[i + 1].name`.
    iteration: Option<Iteration<'db>>,
}

/// Interned, so that `ExprRef` can hold another and stay `Copy`.
#[salsa::interned(debug)]
struct Iteration<'db> {
    #[returns(copy)]
    index: ExprRef<'db>,
}

impl<'db> ExprRef<'db> {
    pub fn node(self, db: &'db dyn Db) -> &'db Expr {
        &self.decl.body(db)[self.expr]
    }

    /// Another expression of the same declaration, in the same iteration of its loop.
    pub fn with_expr(self, expr: ExprId) -> ExprRef<'db> {
        ExprRef { expr, ..self }
    }

    /// The index that picks the iteration. `None` inside the loop itself, and if the expression is the same in each.
    pub(crate) fn iteration(self, db: &'db dyn Db) -> Option<ExprRef<'db>> {
        let index = self.iteration?.index(db);
        self.uses_own_loop(db).then_some(index)
    }

    /// This expression in the iteration `index` of its declaration's loop. `None` if that nests too deeply.
    pub(crate) fn in_iteration(self, db: &'db dyn Db, index: ExprRef<'db>) -> Option<ExprRef<'db>> {
        if !self.uses_own_loop(db) {
            return Some(self.decl.expr_ref(self.expr));
        }
        let depth = std::iter::successors(Some(index), |it| it.iteration(db)).count();
        (depth < MAX_NESTED_ITERATIONS).then(|| ExprRef {
            iteration: Some(Iteration::new(db, index)),
            ..self
        })
    }

    /// Whether it uses the item or the index of the loop that is its declaration's value.
    pub(crate) fn uses_own_loop(self, db: &'db dyn Db) -> bool {
        let body = self.decl.body(db);
        let is_own = |inner: ExprId| match body[inner] {
            Expr::Local(local) => body[local].binder == body.value,
            _ => false,
        };
        body.value != Some(self.expr) && body.descendants(self.expr).any(is_own)
    }

    /// The local variables that it uses and does not bind itself.
    pub fn free_locals(self, db: &'db dyn Db) -> impl Iterator<Item = LocalId> {
        let body = self.decl.body(db);
        body.descendants(self.expr)
            .filter_map(move |inner| match body[inner] {
                // Children have smaller ids than their parents, so a larger one lies outside.
                Expr::Local(local) if body[local].binder.is_none_or(|it| it > self.expr) => {
                    Some(local)
                }
                _ => None,
            })
    }

    /// Whether this is the `n` of `array[^n]`.
    pub(crate) fn counts_from_end(self, db: &'db dyn Db) -> bool {
        let body = self.decl.body(db);
        body.parent(self.expr).is_some_and(|access| {
            matches!(body[access], Expr::Index { index, from_end: true, .. } if index == self.expr)
        })
    }

    pub fn place(self) -> Place<'db> {
        self.decl.at(self.expr)
    }

    /// The source text. It reads offsets, so a memoised rule must not ask for it.
    pub fn text(self, db: &'db dyn Db) -> &'db str {
        &self.decl.file(db).text(db)[self.decl.source(db).range(self.expr)]
    }

    /// The call, if it is one of a built-in function, with or without its namespace.
    pub fn builtin_call(self, db: &'db dyn Db) -> Option<&'db Call> {
        let Expr::Call(call) = self.node(db) else {
            return None;
        };
        if call.hidden_by.is_some() {
            return None;
        }
        if let Some(receiver) = call.receiver {
            let receiver = self.with_expr(receiver).node(db);
            if !matches!(receiver, Expr::Name(name) if name == "az" || name == "sys") {
                return None;
            }
        }
        // A declaration of the file hides a function or a namespace of the same name.
        let first_name = call.receiver.unwrap_or(self.expr);
        let is_shadowed = bindings(db, self.decl).value(first_name).is_some();
        (!is_shadowed).then_some(call)
    }

    /// The value of the variable that this names.
    pub fn variable_value(self, db: &'db dyn Db) -> Option<ExprRef<'db>> {
        let Expr::Name(_) = self.node(db) else {
            return None;
        };
        let variable = bindings(db, self.decl).value(self.expr)?;
        if variable.kind(db) != DeclKind::Var || cycle_error(db, variable).is_some() {
            return None;
        }
        Some(variable.expr_ref(variable.body(db).value?))
    }
}

impl<'db> Decl<'db> {
    /// A reference to an expression of this declaration, in no particular iteration of its loop.
    pub fn expr_ref(self, expr: ExprId) -> ExprRef<'db> {
        ExprRef {
            decl: self,
            expr,
            iteration: None,
        }
    }
}
