//! Which resource or module an expression stands for, and the chain of a resource's parents.
//!
//! Loops are the hard part. If `accounts` is a loop with `name: 'a${i}'`, that name means nothing
//! outside the loop until an index is given for `i`. A [`Reference`] to `accounts[2]` holds the
//! index, and [`Reference::carry`] attaches it to any expression that is taken out of `accounts`.

use crate::db::Db;
use crate::hir::{Decl, DeclKind, Expr, ExprId};
use crate::infer::certain_literal;
use crate::resolve::{ExprRef, KnownValues, Part, bindings, cycle_error};
use crate::types::Kind;

/// A resource or module. For a loop, one of its items, or all of them if there is no index.
#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Reference<'db> {
    pub target: Decl<'db>,
    pub index: Option<ExprRef<'db>>,
}

/// The resource or module that `expr` stands for: `a`, `a[i]`, `a::b` or `a!`, or a variable that holds one of those.
pub(crate) fn denoted<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    expr: ExprId,
) -> Option<Reference<'db>> {
    let direct = |at: ExprRef<'db>| {
        let (target, index) = bindings(db, at.decl).indexed(at.decl.body(db), at.expr)?;
        let is_deployed = matches!(target.kind(db), DeclKind::Resource | DeclKind::Module);
        (is_deployed && (index.is_none() || target.header(db).is_loop)).then(|| Reference {
            target,
            index: index.map(|index| at.with_expr(index)),
        })
    };
    let at = decl.expr_ref(expr);
    if let Some(reference) = direct(at) {
        return Some(reference);
    }
    let source = resolve_with_types(db, at);
    if let Some(reference) = direct(source) {
        return Some(reference);
    }
    // An item of a loop that a variable holds.
    let Expr::Index { base, index, .. } = *source.node(db) else {
        return None;
    };
    let whole = direct(resolve_with_types(db, source.with_expr(base)))?;
    (whole.index.is_none() && whole.target.header(db).is_loop).then(|| Reference {
        index: Some(source.with_expr(index)),
        ..whole
    })
}

/// `resolve_value`, also past the indexes that only inference can compute, such as `sizes[count - 1]`.
pub(super) fn resolve_with_types<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> ExprRef<'db> {
    at.resolve_value_with(db, &InferredConstants(db))
}

struct InferredConstants<'db>(&'db dyn Db);

impl<'db> KnownValues<'db> for InferredConstants<'db> {
    fn constant_key(&self, index: ExprRef<'db>) -> Option<Part> {
        match certain_literal(self.0, index)?.kind(self.0) {
            Kind::IntLiteral(position) => Some(Part::Position(*position)),
            Kind::StringLiteral(name) => Some(Part::Property(name.clone())),
            _ => None,
        }
    }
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

impl<'db> Reference<'db> {
    /// `value`, an expression found in the target, as the holder of this reference sees it: in the
    /// iteration that `index` picks. `None` if it needs an index and this has none.
    pub(crate) fn carry(&self, db: &'db dyn Db, value: ExprRef<'db>) -> Option<ExprRef<'db>> {
        let index = match value.iteration(db) {
            Some(index) => self.carry(db, index)?,
            None if value.decl == self.target && value.uses_own_loop(db) => self.index?,
            None => return Some(value.decl.expr_ref(value.expr)),
        };
        value.in_iteration(db, index)
    }

    /// This reference, found in the target of `via`, as the holder of `via` sees it. An index that
    /// cannot be carried there is dropped, which leaves the whole loop.
    pub fn through(&self, db: &'db dyn Db, via: &Reference<'db>) -> Reference<'db> {
        Reference {
            target: self.target,
            index: self.index.and_then(|index| via.carry(db, index)),
        }
    }

    /// The value of one of the target's top-level properties, such as `name`.
    pub fn field(&self, db: &'db dyn Db, name: &str) -> Option<ExprRef<'db>> {
        let value = self.target.body(db).field(name)?;
        self.carry(db, self.target.expr_ref(value))
    }
}
