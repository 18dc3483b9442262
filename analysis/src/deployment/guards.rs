//! Whether the conditions around an expression prove that it is not null.
//!
//! Each fact about a value is an atom, joined with what must hold for any value: null is empty, and is not true, and
//! has no properties. So every real deployment satisfies the claims made here, and a proof is sound.

use rustc_hash::FxHashMap;

use super::logic::{Claim, Logic};
use super::terms::{Term, TermId, Terms};
use crate::db::Db;
use crate::hir::{BinaryOp, Decl, DeclKind, Expr, ExprId};

/// Whatever lies deeper is a fact that nothing is known about.
const DEPTH: usize = 96;

/// Whether `expr` is not null wherever it is evaluated, given the ternaries, `&&` and `||` around it and the `if` of its
/// declaration. For a resource or module: whether it is deployed then, which is always so if it has no condition.
pub fn is_guarded<'db>(db: &'db dyn Db, decl: Decl<'db>, expr: ExprId) -> bool {
    let body = decl.body(db);
    let mut prover = Prover {
        db,
        terms: Terms::new(db),
        logic: Logic::default(),
        claims: FxHashMap::default(),
        literals: FxHashMap::default(),
        depth: 0,
    };
    let mut given = decl.parent(db).map_or(Claim::Always(true), |parent| {
        prover.conditions(parent, None)
    });
    for (inner, outer) in body.ancestors(expr).zip(body.ancestors(expr).skip(1)) {
        let (condition, holds) = match body[outer] {
            Expr::Ternary {
                condition, then, ..
            } => (condition, inner == then),
            Expr::If { condition, .. }
            | Expr::Binary {
                op: BinaryOp::And,
                left: condition,
                ..
            } => (condition, true),
            Expr::Binary {
                op: BinaryOp::Or,
                left,
                ..
            } => (left, false),
            _ => continue,
        };
        if inner != condition {
            let condition = prover.terms.of(decl.written(condition));
            let condition = prover.claim(Fact::True, condition);
            let known = if holds {
                condition
            } else {
                prover.logic.not(condition)
            };
            given = prover.logic.and(given, known);
        }
    }
    let value = prover.terms.of(decl.written(expr));
    let is_null = prover.claim(Fact::Null, value);
    prover.logic.excludes(given, is_null)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Fact {
    Null,
    True,
    Empty,
    /// Equal to this term, which is a literal unless neither is.
    Equal(TermId),
}

struct Prover<'db> {
    db: &'db dyn Db,
    terms: Terms<'db>,
    logic: Logic,
    claims: FxHashMap<(Fact, TermId), Claim>,
    /// That a term equals one of the literals that it has been compared with so far.
    literals: FxHashMap<TermId, Claim>,
    depth: usize,
}

impl<'db> Prover<'db> {
    /// The `if` of a resource or module, and those of the resources that it is nested in.
    fn conditions(&mut self, decl: Decl<'db>, iteration: Option<TermId>) -> Claim {
        let index = iteration.and_then(|it| self.terms.spelling(it));
        let mut all = Claim::Always(true);
        for outer in
            std::iter::successors(Some(decl), |inner| inner.parent(self.db)).collect::<Vec<_>>()
        {
            if let Some(condition) = outer.body(self.db).condition() {
                let mut condition = outer.written(condition);
                if let Some(index) = index.filter(|_| outer == decl) {
                    let Some(picked) = condition.in_iteration(self.db, index) else {
                        return self.logic.atom();
                    };
                    condition = picked;
                }
                let condition = self.terms.of(condition);
                let holds = self.claim(Fact::True, condition);
                all = self.logic.and(all, holds);
            }
        }
        all
    }

    fn claim(&mut self, fact: Fact, term: TermId) -> Claim {
        if let Some(&claim) = self.claims.get(&(fact, term)) {
            return claim;
        }
        self.depth += 1;
        let claim = if self.depth > DEPTH {
            self.logic.atom()
        } else {
            self.derive(fact, term)
        };
        self.depth -= 1;
        self.claims.insert((fact, term), claim);
        claim
    }

    fn derive(&mut self, fact: Fact, term: TermId) -> Claim {
        let shape = self.terms.get(term).clone();
        if let Term::Call(name, args) = &shape {
            let choice = match (*name, &**args) {
                ("if", &[condition, then, otherwise]) => {
                    Some((self.claim(Fact::True, condition), then, otherwise))
                }
                ("coalesce", &[first, second]) => {
                    Some((self.claim(Fact::Null, first), second, first))
                }
                _ => None,
            };
            if let Some((condition, then, otherwise)) = choice {
                let (then, otherwise) = (self.claim(fact, then), self.claim(fact, otherwise));
                return self.logic.choose(condition, then, otherwise);
            }
        }
        match (fact, shape) {
            (Fact::Null, Term::Access(base, _)) if self.terms.is_certain(term) => {
                self.claim(Fact::Null, base)
            }
            (Fact::Null, shape) => self.null(shape),
            (Fact::True, Term::Bool(value)) => Claim::Always(value),
            (Fact::True, Term::Call(name, args)) => self.true_call(name, &args),
            (Fact::True, _) => self.needs_value(term),
            (Fact::Empty, Term::Str(text)) => Claim::Always(text.is_empty()),
            (Fact::Empty, Term::Empty(_)) => Claim::Always(true),
            (Fact::Empty, _) => {
                let has_items = self.needs_value(term);
                self.logic.not(has_items)
            }
            (Fact::Equal(other), _) if other == term => Claim::Always(true),
            (Fact::Equal(other), _) if !self.is_literal(other) => self.logic.atom(),
            (Fact::Equal(_), _) if self.is_literal(term) => Claim::Always(false),
            (Fact::Equal(other), _) => self.equals_literal(term, other),
        }
    }

    fn null(&mut self, shape: Term<'db>) -> Claim {
        let is_deployed =
            |decl: Decl<'db>| matches!(decl.kind(self.db), DeclKind::Resource | DeclKind::Module);
        let is_loop = |decl: Decl<'db>| is_deployed(decl) && decl.header(self.db).is_loop;
        match shape {
            Term::Null => Claim::Always(true),
            Term::Bool(_) | Term::Int(_) | Term::Str(_) | Term::Empty(_) | Term::Collection(_) => {
                Claim::Always(false)
            }
            Term::Call("interpolation" | "createArray", _) => Claim::Always(false),
            Term::Symbol(decl) if is_loop(decl) => Claim::Always(false),
            Term::Symbol(decl) if is_deployed(decl) => self.absent(decl, None),
            Term::Access(base, key) => match *self.terms.get(base) {
                Term::Symbol(decl) if is_loop(decl) => self.absent(decl, Some(key)),
                _ => {
                    let has_value = self.needs_value(base);
                    self.logic.not(has_value)
                }
            },
            _ => self.logic.atom(),
        }
    }

    fn absent(&mut self, decl: Decl<'db>, iteration: Option<TermId>) -> Claim {
        let mut is_there = self.conditions(decl, iteration);
        if decl.body(self.db).decorator("nullIfNotFound").is_some() {
            let is_found = self.logic.atom();
            is_there = self.logic.and(is_there, is_found);
        }
        self.logic.not(is_there)
    }

    fn true_call(&mut self, name: &str, args: &[TermId]) -> Claim {
        match (name, args) {
            ("not", &[operand]) => {
                let operand = self.claim(Fact::True, operand);
                self.logic.not(operand)
            }
            ("and" | "or", &[left, right]) => {
                let (left, right) = (self.claim(Fact::True, left), self.claim(Fact::True, right));
                if name == "and" {
                    self.logic.and(left, right)
                } else {
                    self.logic.or(left, right)
                }
            }
            ("empty", &[value]) => self.claim(Fact::Empty, value),
            ("equals", &[left, right]) => self.equal(left, right),
            ("contains", &[container, _]) => self.needs_value(container),
            ("greater", &[left, right]) | ("less", &[right, left])
                if self.counted(left, right).is_some() =>
            {
                let is_empty = self.equal(left, right);
                self.logic.not(is_empty)
            }
            _ => self.logic.atom(),
        }
    }

    fn equal(&mut self, left: TermId, right: TermId) -> Claim {
        let is_turned = if self.is_literal(left) == self.is_literal(right) {
            left > right
        } else {
            self.is_literal(left)
        };
        let (value, other) = if is_turned {
            (right, left)
        } else {
            (left, right)
        };
        match (self.counted(value, other), self.terms.get(other)) {
            (Some(counted), _) => self.claim(Fact::Empty, counted),
            (_, Term::Null) => self.claim(Fact::Null, value),
            (_, Term::Bool(true)) => self.claim(Fact::True, value),
            _ if *self.terms.get(value) == Term::Null => self.claim(Fact::Null, other),
            _ => self.claim(Fact::Equal(other), value),
        }
    }

    fn equals_literal(&mut self, term: TermId, literal: TermId) -> Claim {
        let mut is_equal = self.needs_value(term);
        if matches!(self.terms.get(literal), Term::Str(text) if !text.is_empty()) {
            let is_empty = self.claim(Fact::Empty, term);
            is_equal = self.logic.choose(is_empty, Claim::Always(false), is_equal);
        }
        let is_another = self
            .literals
            .get(&term)
            .copied()
            .unwrap_or(Claim::Always(false));
        self.literals
            .insert(term, self.logic.or(is_another, is_equal));
        self.logic
            .choose(is_another, Claim::Always(false), is_equal)
    }

    /// A new fact that can hold only if `term` is not null.
    fn needs_value(&mut self, term: TermId) -> Claim {
        let (is_null, fact) = (self.claim(Fact::Null, term), self.logic.atom());
        self.logic.choose(is_null, Claim::Always(false), fact)
    }

    /// The `x` of `length(x)` compared with zero.
    fn counted(&self, length: TermId, zero: TermId) -> Option<TermId> {
        match (self.terms.get(length), self.terms.get(zero)) {
            (Term::Call("length", args), Term::Int(0)) => args.first().copied(),
            _ => None,
        }
    }

    fn is_literal(&self, term: TermId) -> bool {
        matches!(
            self.terms.get(term),
            Term::Null | Term::Bool(_) | Term::Int(_) | Term::Str(_) | Term::Empty(_)
        )
    }
}
