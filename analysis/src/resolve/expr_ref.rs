//! An expression together with its declaration, and the way from it through variables to where its value is written.

use smallvec::SmallVec;

use super::{bindings, cycle_error};
use crate::db::Db;
use crate::finding::Place;
use crate::hir::{Body, Call, Decl, DeclKind, Entry, Expr, ExprId, Name};

/// Objects that pick from each other can make the way exponentially long.
const MAX_STEPS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct ExprRef<'db> {
    pub decl: Decl<'db>,
    pub expr: ExprId,
}

impl<'db> ExprRef<'db> {
    pub fn node(self, db: &'db dyn Db) -> &'db Expr {
        &self.decl.body(db)[self.expr]
    }

    /// Another expression of the same declaration.
    pub fn with_expr(self, expr: ExprId) -> ExprRef<'db> {
        ExprRef {
            decl: self.decl,
            expr,
        }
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
        let is_namespace = |it: ExprId| matches!(self.with_expr(it).node(db), Expr::Name(name) if name == "az" || name == "sys");
        let is_plain = call.hidden_by.is_none() && call.receiver.is_none_or(is_namespace);
        (is_plain
            && bindings(db, self.decl)
                .value(call.receiver.unwrap_or(self.expr))
                .is_none())
        .then_some(call)
    }

    /// The value of the variable that this names.
    pub fn variable_value(self, db: &'db dyn Db) -> Option<ExprRef<'db>> {
        let Expr::Name(_) = self.node(db) else {
            return None;
        };
        let decl = bindings(db, self.decl)
            .value(self.expr)
            .filter(|it| it.kind(db) == DeclKind::Var)?;
        Some(
            decl.written(
                decl.body(db)
                    .value
                    .filter(|_| cycle_error(db, decl).is_none())?,
            ),
        )
    }

    /// Where the value is written: past `!`, variables, and properties picked from object literals.
    pub fn resolve_value(self, db: &'db dyn Db) -> ExprRef<'db> {
        self.followed_with(db, |_| None)
    }

    /// Like `resolve_value`, and past each other name, local or not, that `known` gives a value.
    pub fn followed_with(
        self,
        db: &'db dyn Db,
        known: impl Fn(ExprRef<'db>) -> Option<ExprRef<'db>>,
    ) -> ExprRef<'db> {
        let (mut reached, mut at) = (self, self);
        let mut picks: SmallVec<[&Name; 4]> = SmallVec::new();
        for _ in 0..MAX_STEPS {
            if picks.is_empty() {
                reached = at;
            }
            let body = at.decl.body(db);
            let next = match (&body[at.expr], body.named_access(at.expr)) {
                (_, Some((base, name))) => {
                    picks.push(name);
                    Some(at.with_expr(base))
                }
                (Expr::NonNull(operand), _) => Some(at.with_expr(*operand)),
                (Expr::Name(_) | Expr::Local(_), _) => at.variable_value(db).or_else(|| known(at)),
                (Expr::Object(_), _) => picks
                    .pop()
                    .and_then(|name| pick(body, at.expr, name))
                    .map(|it| at.with_expr(it)),
                _ => None,
            };
            let Some(next) = next else { break };
            at = next;
        }
        reached
    }
}

impl<'db> Decl<'db> {
    pub fn written(self, expr: ExprId) -> ExprRef<'db> {
        ExprRef { decl: self, expr }
    }
}

/// The value of `name`, unless a later spread or computed key may replace it.
fn pick(body: &Body, object: ExprId, name: &str) -> Option<ExprId> {
    for entry in body.entries(object).iter().rev() {
        let Entry::Property { key, value, .. } = *entry else {
            return None;
        };
        if body.string(key)? == name {
            return Some(value);
        }
    }
    None
}
