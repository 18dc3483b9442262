//! Which resource or module an expression denotes, and how to carry an expression out of its declaration's loop.

use crate::db::Db;
use crate::hir::{Decl, DeclKind, Entry, Expr, ExprId};
use crate::infer::infer;
use crate::resolve::{bindings, cycle_error};
use crate::types::Kind;

/// How many loops an index is followed through, and how many variables a resource or a scope.
const DEPTH: usize = 64;

/// An expression of any declaration, as seen from the one that was asked about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Operand<'db> {
    pub decl: Decl<'db>,
    pub expr: ExprId,
    /// Which turn of the loop of `decl` is meant. `None` if `expr` does not use that loop's variables,
    /// or if `decl` is the declaration that was asked about.
    pub iteration: Option<Box<Operand<'db>>>,
}

/// A resource or module. For a loop, one of its items, or all of them if there is no index.
#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Reference<'db> {
    pub target: Decl<'db>,
    pub index: Option<Operand<'db>>,
}

/// The resource or module that `expr` stands for: `a`, `a[i]`, `a::b` or `a!`, or a variable that holds one of those.
pub fn denoted<'db>(db: &'db dyn Db, decl: Decl<'db>, expr: ExprId) -> Option<Reference<'db>> {
    let direct = |operand: &Operand<'db>| {
        let (target, index) =
            bindings(db, operand.decl).indexed(operand.decl.body(db), operand.expr)?;
        let is_deployed = matches!(target.kind(db), DeclKind::Resource | DeclKind::Module);
        (is_deployed && (index.is_none() || target.header(db).is_loop)).then(|| Reference {
            target,
            index: index.map(|index| operand.part(db, index)),
        })
    };
    let written = Operand::new(decl, expr);
    if let Some(reference) = direct(&written) {
        return Some(reference);
    }
    let source = written.source(db);
    direct(&source).or_else(|| {
        let Expr::Index { base, index, .. } = source.decl.body(db)[source.expr] else {
            return None;
        };
        let whole = direct(&source.part(db, base).source(db))?;
        (whole.index.is_none() && whole.target.header(db).is_loop).then(|| Reference {
            index: Some(source.part(db, index)),
            ..whole
        })
    })
}

/// The resource that this one is nested in, or that its `parent` property names. Never leads in a circle.
#[salsa::tracked(returns(as_ref))]
pub fn parent<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Reference<'db>> {
    if decl.kind(db) != DeclKind::Resource || cycle_error(db, decl).is_some() {
        return None;
    }
    match decl.parent(db) {
        Some(target) => Some(Reference {
            target,
            index: None,
        }),
        None => denoted(db, decl, decl.body(db).field("parent")?)
            .filter(|it| it.target.kind(db) == DeclKind::Resource),
    }
}

/// The parent, its parent and so on, each with its index as seen from `decl`.
pub fn ancestors<'db>(db: &'db dyn Db, decl: Decl<'db>) -> impl Iterator<Item = Reference<'db>> {
    std::iter::successors(parent(db, decl).cloned(), move |child| {
        Some(parent(db, child.target)?.through(db, child))
    })
}

impl<'db> Operand<'db> {
    pub fn new(decl: Decl<'db>, expr: ExprId) -> Operand<'db> {
        Operand {
            decl,
            expr,
            iteration: None,
        }
    }

    /// Takes what was worked out for `via.target` to the declaration that holds `via`.
    /// `None` if it needs a turn of that target's loop and `via` names none.
    pub fn through(&self, db: &'db dyn Db, via: &Reference<'db>) -> Option<Operand<'db>> {
        let iteration = match &self.iteration {
            Some(iteration) => iteration.through(db, via)?,
            None if self.decl == via.target && uses_own_loop(db, self.decl, self.expr) => {
                via.index.clone()?
            }
            None => return Some(self.clone()),
        };
        let depth = std::iter::successors(Some(&iteration), |it| it.iteration.as_deref()).count();
        (depth < DEPTH).then(|| Operand {
            iteration: Some(Box::new(iteration)),
            ..Operand::new(self.decl, self.expr)
        })
    }

    /// Another expression of the same declaration, in the same turn of its loop.
    pub(super) fn part(&self, db: &'db dyn Db, expr: ExprId) -> Operand<'db> {
        let iteration = self
            .iteration
            .clone()
            .filter(|_| uses_own_loop(db, self.decl, expr));
        Operand {
            decl: self.decl,
            expr,
            iteration,
        }
    }

    /// Where the value is written out: past `!`, variables, and accesses into literal objects and arrays.
    pub fn source(self, db: &'db dyn Db) -> Operand<'db> {
        self.source_within(db, &mut DEPTH.clone())
    }

    fn source_within(mut self, db: &'db dyn Db, budget: &mut usize) -> Operand<'db> {
        while let Some(left) = budget.checked_sub(1) {
            *budget = left;
            match self.step(db, budget) {
                Some(next) => self = next,
                None => break,
            }
        }
        self
    }

    /// The value of `name` in this object literal, unless a later spread has that property too.
    fn member(&self, db: &'db dyn Db, name: &str) -> Option<Operand<'db>> {
        let (body, inference) = (self.decl.body(db), infer(db, self.decl));
        let value = body.property(self.expr, name)?;
        let replaces = |entry: &Entry| match *entry {
            Entry::Spread(operand) => {
                operand > value
                    && inference
                        .ty(operand)
                        .non_null(db)
                        .property(db, name)
                        .is_some()
            }
            Entry::Property { .. } => false,
        };
        (!body.entries(self.expr).iter().any(replaces)).then(|| self.part(db, value))
    }

    fn step(&self, db: &'db dyn Db, budget: &mut usize) -> Option<Operand<'db>> {
        let body = self.decl.body(db);
        match &body[self.expr] {
            Expr::NonNull(operand) => Some(self.part(db, *operand)),
            Expr::Name(_) => {
                let variable = bindings(db, self.decl)
                    .value(self.expr)
                    .filter(|it| it.kind(db) == DeclKind::Var)?;
                Some(Operand::new(
                    variable,
                    variable
                        .body(db)
                        .value
                        .filter(|_| cycle_error(db, variable).is_none())?,
                ))
            }
            Expr::Member { base, name, .. } => self
                .part(db, *base)
                .source_within(db, budget)
                .member(db, &name.text),
            &Expr::Index {
                base,
                index,
                from_end: false,
                ..
            } => {
                let base = self.part(db, base).source_within(db, budget);
                let holder = base.decl.body(db);
                let part = match (&holder[base.expr], infer(db, self.decl).ty(index).kind(db)) {
                    (Expr::For { body: item, .. }, _) if holder.value == Some(base.expr) => {
                        let turn = Reference {
                            target: base.decl,
                            index: Some(self.part(db, index)),
                        };
                        return Operand::new(base.decl, *item).through(db, &turn);
                    }
                    (Expr::Array(items), Kind::IntLiteral(position)) => {
                        let has_spread = items
                            .iter()
                            .any(|&item| matches!(holder[item], Expr::Spread(_)));
                        *items
                            .get(usize::try_from(*position).ok()?)
                            .filter(|_| !has_spread)?
                    }
                    (_, Kind::StringLiteral(name)) => return base.member(db, name),
                    _ => return None,
                };
                Some(base.part(db, part))
            }
            _ => None,
        }
    }
}

impl<'db> Reference<'db> {
    /// See `Operand::through`. An index that cannot be carried is dropped, which leaves the whole loop.
    pub fn through(&self, db: &'db dyn Db, via: &Reference<'db>) -> Reference<'db> {
        Reference {
            target: self.target,
            index: self.index.as_ref().and_then(|index| index.through(db, via)),
        }
    }

    /// The value of one of the target's top-level properties, such as `name`.
    pub fn field(&self, db: &'db dyn Db, name: &str) -> Option<Operand<'db>> {
        Operand::new(self.target, self.target.body(db).field(name)?).through(db, self)
    }
}

fn uses_own_loop(db: &dyn Db, decl: Decl<'_>, expr: ExprId) -> bool {
    let body = decl.body(db);
    let is_own = |inner: ExprId| matches!(body[inner], Expr::Local(local) if body[local].binder == body.value);
    body.value != Some(expr) && body.descendants(expr).any(is_own)
}
