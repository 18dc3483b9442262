//! Propositional logic, on reduced ordered binary decision diagrams (BDDs).
//!
//! A formula is a chain of questions: "is this atom true? Then the result is that formula, else
//! this other one". Atoms are always asked in the same order, and equal nodes are stored once. So
//! two equivalent formulas are the same value, and a contradiction is literally `Constant(false)`.
//! `guards` uses that to prove that a condition and "this value is null" cannot both hold.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Diagrams can grow exponentially. Past this much work, nothing is proved.
const MAX_STEPS: usize = 20_000;
const MAX_ATOMS: u32 = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Formula {
    Constant(bool),
    /// A position in `Logic::decisions`.
    Decision(usize),
}

/// One question. Its two results ask only about atoms with lower numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decision {
    atom: u32,
    if_true: Formula,
    if_false: Formula,
}

#[derive(Default)]
pub(super) struct Logic {
    decisions: IndexSet<Decision, FxBuildHasher>,
    /// The results of `choose`. Without them it would take exponential time.
    choices: FxHashMap<[Formula; 3], Formula>,
    atoms: u32,
}

impl Logic {
    /// A new proposition that is independent of all others.
    pub(super) fn atom(&mut self) -> Formula {
        self.atoms += 1;
        self.decision(
            self.atoms,
            Formula::Constant(true),
            Formula::Constant(false),
        )
    }

    pub(super) fn not(&mut self, formula: Formula) -> Formula {
        self.choose(formula, Formula::Constant(false), Formula::Constant(true))
    }

    pub(super) fn and(&mut self, left: Formula, right: Formula) -> Formula {
        self.choose(left, right, Formula::Constant(false))
    }

    pub(super) fn or(&mut self, left: Formula, right: Formula) -> Formula {
        self.choose(left, Formula::Constant(true), right)
    }

    /// Whether it is proved that the two cannot both be true.
    pub(super) fn excludes(&mut self, left: Formula, right: Formula) -> bool {
        self.and(left, right) == Formula::Constant(false) && !self.is_exhausted()
    }

    /// `condition ? then : otherwise`.
    pub(super) fn choose(
        &mut self,
        condition: Formula,
        then: Formula,
        otherwise: Formula,
    ) -> Formula {
        let operands = [condition, then, otherwise];
        match condition {
            Formula::Constant(true) => return then,
            Formula::Constant(false) => return otherwise,
            Formula::Decision(_) if then == otherwise || self.is_exhausted() => return then,
            Formula::Decision(_) => {}
        }
        if let Some(&known) = self.choices.get(&operands) {
            return known;
        }

        // Split on the first atom that any of the three asks about, and solve the two halves.
        let atom = self
            .first_atom(condition)
            .max(self.first_atom(then))
            .max(self.first_atom(otherwise));
        let if_true = self.choose_given(operands, atom, true);
        let if_false = self.choose_given(operands, atom, false);
        let result = self.decision(atom, if_true, if_false);
        self.choices.insert(operands, result);
        result
    }

    /// `choose` on its three operands, once `atom` is known to have `value`.
    fn choose_given(&mut self, operands: [Formula; 3], atom: u32, value: bool) -> Formula {
        let [condition, then, otherwise] = operands.map(|it| self.restrict(it, atom, value));
        self.choose(condition, then, otherwise)
    }

    /// What is left of `formula` once `atom` has `value`. No atom in it may be higher than `atom`.
    fn restrict(&self, formula: Formula, atom: u32, value: bool) -> Formula {
        let Formula::Decision(position) = formula else {
            return formula;
        };
        let decision = self.decisions[position];
        if decision.atom != atom {
            return formula;
        }
        if value {
            decision.if_true
        } else {
            decision.if_false
        }
    }

    /// Atoms are numbered from 1, so a constant has 0.
    fn first_atom(&self, formula: Formula) -> u32 {
        match formula {
            Formula::Constant(_) => 0,
            Formula::Decision(position) => self.decisions[position].atom,
        }
    }

    fn decision(&mut self, atom: u32, if_true: Formula, if_false: Formula) -> Formula {
        if if_true == if_false {
            return if_true;
        }
        let decision = Decision {
            atom,
            if_true,
            if_false,
        };
        let (position, _) = self.decisions.insert_full(decision);
        Formula::Decision(position)
    }

    fn is_exhausted(&self) -> bool {
        self.choices.len() > MAX_STEPS || self.atoms > MAX_ATOMS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_truth_tables() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut logic = Logic::default();
        let mut formulas =
            Vec::from([0xAAAA_u16, 0xCCCC, 0xF0F0, 0xFF00].map(|table| (logic.atom(), table)));
        formulas.extend([
            (Formula::Constant(true), u16::MAX),
            (Formula::Constant(false), 0),
        ]);
        for _ in 0..300 {
            let [a, b, c] = [(); 3].map(|()| formulas[random.usize(..formulas.len())]);
            assert_eq!(logic.excludes(a.0, b.0), a.1 & b.1 == 0);
            formulas.push((logic.choose(a.0, b.0, c.0), (a.1 & b.1) | (!a.1 & c.1)));
        }
    }
}
