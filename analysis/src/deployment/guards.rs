//! Proves from the conditions around an expression that it is not null.
//!
//! In `isUsed ? vault.properties : null`, where `vault` has `if (isUsed)`, the checker warns that
//! `vault` may be null. To drop that warning, the conditions and the statement "`vault` is null" are
//! turned into formulas, and `logic` shows that they contradict each other.
//!
//! A fact about a value that cannot be derived from its parts becomes an atom, a variable that may
//! be true or false. It is combined with what holds for any value: null is empty, is not true, and
//! has no properties. Every real deployment satisfies those formulas, so a proof is never wrong. At
//! worst none is found, and the warning stays.

use rustc_hash::FxHashMap;

use super::logic::{Formula, Logic};
use super::terms::{Term, TermId, Terms};
use crate::db::Db;
use crate::hir::{BinaryOp, Decl, DeclKind, Expr, ExprId};

/// Whatever lies deeper is a fact that nothing is known about.
const MAX_DEPTH: usize = 96;

/// Whether `expr` is not null wherever it is evaluated, given the ternaries, `&&` and `||` around it and the `if` of its
/// declaration. For a resource or module: whether it is deployed then, which is always so if it has no condition.
pub fn is_guarded<'db>(db: &'db dyn Db, decl: Decl<'db>, expr: ExprId) -> bool {
    let body = decl.body(db);
    let mut prover = Prover {
        db,
        terms: Terms::new(db),
        logic: Logic::default(),
        formulas: FxHashMap::default(),
        literals: FxHashMap::default(),
        depth: 0,
    };
    let mut assumed = decl.parent(db).map_or(Formula::Constant(true), |parent| {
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
            let condition = prover.terms.of(decl.expr_ref(condition));
            let condition = prover.formula(Fact::True, condition);
            let known = if holds {
                condition
            } else {
                prover.logic.not(condition)
            };
            assumed = prover.logic.and(assumed, known);
        }
    }
    let value = prover.terms.of(decl.expr_ref(expr));
    let is_null = prover.formula(Fact::Null, value);
    prover.logic.excludes(assumed, is_null)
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
    formulas: FxHashMap<(Fact, TermId), Formula>,
    /// That a term equals one of the literals that it has been compared with so far.
    literals: FxHashMap<TermId, Formula>,
    depth: usize,
}

impl<'db> Prover<'db> {
    /// The `if` of a resource or module, and those of the resources that it is nested in.
    fn conditions(&mut self, decl: Decl<'db>, iteration: Option<TermId>) -> Formula {
        let index = iteration.and_then(|it| self.terms.spelling(it));
        let mut all = Formula::Constant(true);
        for outer in
            std::iter::successors(Some(decl), |inner| inner.parent(self.db)).collect::<Vec<_>>()
        {
            if let Some(condition) = outer.body(self.db).condition() {
                let mut condition = outer.expr_ref(condition);
                if let Some(index) = index.filter(|_| outer == decl) {
                    let Some(picked) = condition.in_iteration(self.db, index) else {
                        return self.logic.atom();
                    };
                    condition = picked;
                }
                let condition = self.terms.of(condition);
                let holds = self.formula(Fact::True, condition);
                all = self.logic.and(all, holds);
            }
        }
        all
    }

    fn formula(&mut self, fact: Fact, term: TermId) -> Formula {
        if let Some(&formula) = self.formulas.get(&(fact, term)) {
            return formula;
        }
        self.depth += 1;
        let formula = if self.depth > MAX_DEPTH {
            self.logic.atom()
        } else {
            self.derive(fact, term)
        };
        self.depth -= 1;
        self.formulas.insert((fact, term), formula);
        formula
    }

    fn derive(&mut self, fact: Fact, term: TermId) -> Formula {
        let shape = self.terms.get(term).clone();
        if let Term::Call(name, args) = &shape {
            let choice = match (*name, &**args) {
                ("if", &[condition, then, otherwise]) => {
                    Some((self.formula(Fact::True, condition), then, otherwise))
                }
                ("coalesce", &[first, second]) => {
                    Some((self.formula(Fact::Null, first), second, first))
                }
                _ => None,
            };
            if let Some((condition, then, otherwise)) = choice {
                let (then, otherwise) = (self.formula(fact, then), self.formula(fact, otherwise));
                return self.logic.choose(condition, then, otherwise);
            }
        }
        match (fact, shape) {
            (Fact::Null, Term::Access(base, _)) if self.terms.is_certain(term) => {
                self.formula(Fact::Null, base)
            }
            (Fact::Null, shape) => self.is_null(shape),
            (Fact::True, Term::Bool(value)) => Formula::Constant(value),
            (Fact::True, Term::Call(name, args)) => self.true_call(name, &args),
            (Fact::True, _) => self.atom_implying_value(term),
            (Fact::Empty, Term::Str(text)) => Formula::Constant(text.is_empty()),
            (Fact::Empty, Term::Empty(_)) => Formula::Constant(true),
            (Fact::Empty, _) => {
                let has_items = self.atom_implying_value(term);
                self.logic.not(has_items)
            }
            (Fact::Equal(other), _) if other == term => Formula::Constant(true),
            (Fact::Equal(other), _) if !self.is_literal(other) => self.logic.atom(),
            (Fact::Equal(_), _) if self.is_literal(term) => Formula::Constant(false),
            (Fact::Equal(other), _) => self.equals_literal(term, other),
        }
    }

    fn is_null(&mut self, shape: Term<'db>) -> Formula {
        let is_deployed =
            |decl: Decl<'db>| matches!(decl.kind(self.db), DeclKind::Resource | DeclKind::Module);
        let is_loop = |decl: Decl<'db>| is_deployed(decl) && decl.header(self.db).is_loop;
        match shape {
            Term::Null => Formula::Constant(true),
            Term::Bool(_) | Term::Int(_) | Term::Str(_) | Term::Empty(_) | Term::Collection(_) => {
                Formula::Constant(false)
            }
            Term::Call("interpolation" | "createArray", _) => Formula::Constant(false),
            Term::Symbol(decl) if is_loop(decl) => Formula::Constant(false),
            Term::Symbol(decl) if is_deployed(decl) => self.is_absent(decl, None),
            Term::Access(base, key) => match *self.terms.get(base) {
                Term::Symbol(decl) if is_loop(decl) => self.is_absent(decl, Some(key)),
                _ => {
                    let has_value = self.atom_implying_value(base);
                    self.logic.not(has_value)
                }
            },
            _ => self.logic.atom(),
        }
    }

    fn is_absent(&mut self, decl: Decl<'db>, iteration: Option<TermId>) -> Formula {
        let mut is_there = self.conditions(decl, iteration);
        if decl.body(self.db).decorator("nullIfNotFound").is_some() {
            let is_found = self.logic.atom();
            is_there = self.logic.and(is_there, is_found);
        }
        self.logic.not(is_there)
    }

    fn true_call(&mut self, name: &str, args: &[TermId]) -> Formula {
        match (name, args) {
            ("not", &[operand]) => {
                let operand = self.formula(Fact::True, operand);
                self.logic.not(operand)
            }
            ("and" | "or", &[left, right]) => {
                let (left, right) = (
                    self.formula(Fact::True, left),
                    self.formula(Fact::True, right),
                );
                if name == "and" {
                    self.logic.and(left, right)
                } else {
                    self.logic.or(left, right)
                }
            }
            ("empty", &[value]) => self.formula(Fact::Empty, value),
            ("equals", &[left, right]) => self.equal(left, right),
            ("contains", &[container, _]) => self.atom_implying_value(container),
            ("greater", &[left, right]) | ("less", &[right, left])
                if self.length_compared_with_zero(left, right).is_some() =>
            {
                let is_empty = self.equal(left, right);
                self.logic.not(is_empty)
            }
            _ => self.logic.atom(),
        }
    }

    fn equal(&mut self, left: TermId, right: TermId) -> Formula {
        let should_swap = if self.is_literal(left) == self.is_literal(right) {
            left > right
        } else {
            self.is_literal(left)
        };
        let (value, other) = if should_swap {
            (right, left)
        } else {
            (left, right)
        };
        match (
            self.length_compared_with_zero(value, other),
            self.terms.get(other),
        ) {
            (Some(counted), _) => self.formula(Fact::Empty, counted),
            (_, Term::Null) => self.formula(Fact::Null, value),
            (_, Term::Bool(true)) => self.formula(Fact::True, value),
            _ if *self.terms.get(value) == Term::Null => self.formula(Fact::Null, other),
            _ => self.formula(Fact::Equal(other), value),
        }
    }

    fn equals_literal(&mut self, term: TermId, literal: TermId) -> Formula {
        let mut is_equal = self.atom_implying_value(term);
        if matches!(self.terms.get(literal), Term::Str(text) if !text.is_empty()) {
            let is_empty = self.formula(Fact::Empty, term);
            is_equal = self
                .logic
                .choose(is_empty, Formula::Constant(false), is_equal);
        }
        let is_another = self
            .literals
            .get(&term)
            .copied()
            .unwrap_or(Formula::Constant(false));
        self.literals
            .insert(term, self.logic.or(is_another, is_equal));
        self.logic
            .choose(is_another, Formula::Constant(false), is_equal)
    }

    /// A new fact that can hold only if `term` is not null.
    fn atom_implying_value(&mut self, term: TermId) -> Formula {
        let (is_null, fact) = (self.formula(Fact::Null, term), self.logic.atom());
        self.logic.choose(is_null, Formula::Constant(false), fact)
    }

    /// The `x` of `length(x)` compared with zero.
    fn length_compared_with_zero(&self, length: TermId, zero: TermId) -> Option<TermId> {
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
