//! Expressions taken apart into the operators and functions that the prover of `guards.rs` reasons about.
//!
//! Each value is first followed to where it is written, so two spellings of one value are one term.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::db::Db;
use crate::hir::{BinaryOp, Decl, Expr, ExprId, LocalId, Name, UnaryOp};
use crate::infer::infer;
use crate::resolve::{ExprRef, bindings};
use crate::types::{Flags, Kind, Ty};

/// Whatever lies deeper is an unknown value.
const MAX_DEPTH: usize = 96;

pub(super) type TermId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term<'db> {
    Null,
    Bool(bool),
    Int(i64),
    Str(Name),
    /// `[]` or `{}`, by its opening bracket.
    Empty(char),
    /// A loop, or any other object that is written out.
    Collection(ExprRef<'db>),
    /// A parameter, an import, a resource or a module.
    Symbol(Decl<'db>),
    /// With or without `?`, which changes no value that exists.
    Access(TermId, TermId),
    /// A built-in function. Operators are the functions behind them.
    Call(&'static str, Vec<TermId>),
    /// A lambda's or a function's parameter, or the index of a loop.
    Local(Decl<'db>, LocalId),
    Unknown(ExprRef<'db>),
}

/// Interns terms, so that equal values have equal ids.
pub(super) struct Terms<'db> {
    db: &'db dyn Db,
    terms: IndexSet<Term<'db>, FxBuildHasher>,
    known: FxHashMap<ExprRef<'db>, TermId>,
    /// The first expression that gave each term.
    spellings: FxHashMap<TermId, ExprRef<'db>>,
    /// The accesses to properties that every value of the base's type has.
    certain: FxHashSet<TermId>,
    depth: usize,
}

impl<'db> Terms<'db> {
    pub(super) fn new(db: &'db dyn Db) -> Terms<'db> {
        Terms {
            db,
            terms: IndexSet::default(),
            known: FxHashMap::default(),
            spellings: FxHashMap::default(),
            certain: FxHashSet::default(),
            depth: 0,
        }
    }

    pub(super) fn get(&self, term: TermId) -> &Term<'db> {
        &self.terms[term]
    }

    pub(super) fn spelling(&self, term: TermId) -> Option<ExprRef<'db>> {
        self.spellings.get(&term).copied()
    }

    /// Whether an access is null only if its base is.
    pub(super) fn is_certain(&self, access: TermId) -> bool {
        self.certain.contains(&access)
    }

    fn add(&mut self, term: Term<'db>) -> TermId {
        self.terms.insert_full(term).0
    }

    pub(super) fn of(&mut self, at: ExprRef<'db>) -> TermId {
        let at = at.resolve_value(self.db);
        if let Some(&term) = self.known.get(&at) {
            return term;
        }
        self.depth += 1;
        let term = if self.depth > MAX_DEPTH {
            None
        } else {
            self.convert(at)
        };
        self.depth -= 1;
        let term = term.unwrap_or_else(|| self.add(Term::Unknown(at)));
        self.known.insert(at, term);
        self.spellings.entry(term).or_insert(at);
        if is_always_there(self.db, at.decl, at.expr) {
            self.certain.insert(term);
        }
        term
    }

    fn convert(&mut self, at: ExprRef<'db>) -> Option<TermId> {
        let (decl, expr) = (at.decl, at.expr);
        let (db, body) = (self.db, decl.body(self.db));
        let mut parts = |exprs: &[ExprId]| {
            exprs
                .iter()
                .map(|&it| self.of(at.with_expr(it)))
                .collect::<Vec<TermId>>()
        };
        let term = match &body[expr] {
            Expr::Null => Term::Null,
            Expr::Bool(value) => Term::Bool(*value),
            Expr::Int(value) => Term::Int(*value),
            Expr::Str(text) => Term::Str(text.clone()),
            Expr::Array(items) if items.is_empty() => Term::Empty('['),
            Expr::Object(entries) if entries.is_empty() => Term::Empty('{'),
            Expr::Array(items) => Term::Call("createArray", parts(items)),
            Expr::Object(_) | Expr::For { .. } => Term::Collection(at),
            Expr::Interpolation { segments, holes } => {
                let mut args = parts(holes);
                args.extend(
                    segments
                        .iter()
                        .map(|segment| self.add(Term::Str(segment.clone()))),
                );
                Term::Call("interpolation", args)
            }
            Expr::Name(_) | Expr::Child { .. } => Term::Symbol(bindings(db, decl).value(expr)?),
            Expr::Local(local) => return Some(self.local(at, *local)),
            Expr::Member { base, name, .. } => {
                Term::Access(parts(&[*base])[0], self.add(Term::Str(name.text.clone())))
            }
            Expr::Index {
                base,
                index,
                from_end: false,
                ..
            } => Term::Access(parts(&[*base])[0], parts(&[*index])[0]),
            Expr::Unary {
                op: UnaryOp::Not,
                operand,
            } => Term::Call("not", parts(&[*operand])),
            &Expr::Binary {
                op: op @ (BinaryOp::Equal | BinaryOp::NotEqual),
                left,
                right,
            } if body[right] == Expr::Bool(false) && is_boolean(db, decl, left) => {
                let flag = parts(&[left]);
                if op == BinaryOp::NotEqual {
                    return Some(flag[0]);
                }
                Term::Call("not", flag)
            }
            Expr::Binary { op, left, right } => {
                let operands = parts(&[*left, *right]);
                self.operator(*op, operands)
            }
            Expr::Ternary {
                condition,
                then,
                otherwise,
            } => Term::Call("if", parts(&[*condition, *then, *otherwise])),
            Expr::Call(call) => match (infer(db, decl).builtin(expr), parts(&call.args)) {
                (Some("any"), args) => return args.first().copied(),
                (Some("list*" | "nameof") | None, _) => return None,
                (Some(name), args) => Term::Call(name, args),
            },
            _ => return None,
        };
        Some(self.add(term))
    }

    fn operator(&mut self, op: BinaryOp, mut operands: Vec<TermId>) -> Term<'db> {
        if matches!(
            op,
            BinaryOp::EqualIgnoringCase | BinaryOp::NotEqualIgnoringCase
        ) {
            operands = operands
                .into_iter()
                .map(|operand| self.add(Term::Call("toLower", vec![operand])))
                .collect();
        }
        let call = Term::Call(op.arm_function(), operands);
        match op {
            BinaryOp::NotEqual | BinaryOp::NotEqualIgnoringCase => {
                Term::Call("not", vec![self.add(call)])
            }
            _ => call,
        }
    }

    /// A loop's item is its array at its index, which lets two loops over one array agree.
    fn local(&mut self, at: ExprRef<'db>, local: LocalId) -> TermId {
        let decl = at.decl;
        let body = decl.body(self.db);
        let binder = body[local].binder;
        let Some(&Expr::For { item, iterable, .. }) = binder.map(|binder| &body[binder]) else {
            return self.add(Term::Local(decl, local));
        };
        let index = match at.iteration(self.db) {
            Some(index) => self.of(index),
            None => self.add(Term::Local(decl, item)),
        };
        if local != item {
            return index;
        }
        let array = self.of(at.with_expr(iterable));
        match self.get(array) {
            Term::Call("range", args)
                if args
                    .first()
                    .is_some_and(|&start| *self.get(start) == Term::Int(0)) =>
            {
                index
            }
            _ => self.add(Term::Access(array, index)),
        }
    }
}

fn is_boolean(db: &dyn Db, decl: Decl<'_>, expr: ExprId) -> bool {
    let ty = infer(db, decl).ty(expr);
    ty.base(db) == Some(Ty::Bool) && !ty.is_nullable(db)
}

/// Whether `access` reads a property that is required and never null. Azure's resource types are
/// not exact enough to promise that, so they never count.
fn is_always_there(db: &dyn Db, decl: Decl<'_>, access: ExprId) -> bool {
    let property = decl.body(db).named_access(access).and_then(|(base, name)| {
        infer(db, decl)
            .ty(base)
            .non_null(db)
            .body(db)
            .as_object(db)
            .filter(|object| !object.lenient)?
            .property(name)
    });
    property.is_some_and(|it| {
        it.flags.intersects(Flags::REQUIRED | Flags::READ_ONLY)
            && *it.ty.kind(db) != Kind::Any
            && !it.ty.is_nullable(db)
    })
}
