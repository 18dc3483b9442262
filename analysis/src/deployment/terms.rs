//! Expressions with their variables written out, so that two spellings of one value are one term.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::db::Db;
use crate::hir::{BinaryOp, Decl, DeclKind, Expr, ExprId, LocalId, Name, UnaryOp};
use crate::infer::infer;
use crate::resolve::{bindings, cycle_error};
use crate::types::{Flags, Kind, Ty};

/// Whatever lies deeper is an unknown value.
const DEPTH: usize = 96;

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
    Collection(Spot<'db>),
    /// A parameter, an import, a resource or a module.
    Symbol(Decl<'db>),
    /// With or without `?`, which changes no value that exists.
    Access(TermId, TermId),
    /// A built-in function. Operators are the functions behind them.
    Call(&'static str, Vec<TermId>),
    /// A lambda's or a function's parameter, or the index of a loop.
    Local(Decl<'db>, LocalId),
    Unknown(Spot<'db>),
}

/// An expression, with the turn of its declaration's loop if that is not the current one.
pub(super) type Spot<'db> = (Decl<'db>, ExprId, Option<TermId>);

pub(super) struct Terms<'db> {
    db: &'db dyn Db,
    terms: IndexSet<Term<'db>, FxBuildHasher>,
    known: FxHashMap<Spot<'db>, TermId>,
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
            certain: FxHashSet::default(),
            depth: 0,
        }
    }

    pub(super) fn get(&self, term: TermId) -> &Term<'db> {
        &self.terms[term]
    }

    /// Whether an access is null only if its base is.
    pub(super) fn is_certain(&self, access: TermId) -> bool {
        self.certain.contains(&access)
    }

    fn add(&mut self, term: Term<'db>) -> TermId {
        self.terms.insert_full(term).0
    }

    pub(super) fn of(&mut self, spot: Spot<'db>) -> TermId {
        if let Some(&term) = self.known.get(&spot) {
            return term;
        }
        self.depth += 1;
        let term = if self.depth > DEPTH {
            None
        } else {
            self.convert(spot)
        };
        self.depth -= 1;
        let term = term.unwrap_or_else(|| self.add(Term::Unknown(spot)));
        self.known.insert(spot, term);
        if is_always_there(self.db, spot.0, spot.1) {
            self.certain.insert(term);
        }
        term
    }

    fn convert(&mut self, spot @ (decl, expr, turn): Spot<'db>) -> Option<TermId> {
        let (db, body) = (self.db, decl.body(self.db));
        let mut parts = |exprs: &[ExprId]| {
            exprs
                .iter()
                .map(|&it| self.of((decl, it, turn)))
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
            Expr::Object(_) | Expr::For { .. } => Term::Collection(spot),
            Expr::Interpolation { segments, holes } => {
                let mut args = parts(holes);
                args.extend(
                    segments
                        .iter()
                        .map(|segment| self.add(Term::Str(segment.clone()))),
                );
                Term::Call("interpolation", args)
            }
            Expr::NonNull(operand) => return Some(parts(&[*operand])[0]),
            Expr::Name(_) | Expr::Child { .. } => match bindings(db, decl).value(expr)? {
                variable
                    if variable.kind(db) == DeclKind::Var
                        && cycle_error(db, variable).is_none() =>
                {
                    return Some(self.of((variable, variable.body(db).value?, None)));
                }
                symbol => Term::Symbol(symbol),
            },
            Expr::Local(local) => return Some(self.local(decl, *local, turn)),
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
    fn local(&mut self, decl: Decl<'db>, local: LocalId, turn: Option<TermId>) -> TermId {
        let body = decl.body(self.db);
        let binder = body[local].binder;
        let Some(&Expr::For { item, iterable, .. }) = binder.map(|binder| &body[binder]) else {
            return self.add(Term::Local(decl, local));
        };
        let index = turn
            .filter(|_| binder == body.value)
            .unwrap_or_else(|| self.add(Term::Local(decl, item)));
        if local != item {
            return index;
        }
        let array = self.of((decl, iterable, turn));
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

/// Azure's own types are not exact enough for this.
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
