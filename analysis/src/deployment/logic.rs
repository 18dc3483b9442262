//! Propositions as binary decision diagrams, in which equivalent ones are the same value.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Diagrams can grow exponentially. Past this much work, nothing is proved.
const STEPS: usize = 20_000;
const ATOMS: u32 = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Claim {
    Always(bool),
    /// A position in `Logic::decisions`.
    Decision(usize),
}

#[derive(Default)]
pub(super) struct Logic {
    /// An atom, and what holds if it is true and if it is false.
    decisions: IndexSet<(u32, Claim, Claim), FxBuildHasher>,
    choices: FxHashMap<[Claim; 3], Claim>,
    atoms: u32,
}

impl Logic {
    /// A new proposition that is independent of all others.
    pub(super) fn atom(&mut self) -> Claim {
        self.atoms += 1;
        self.decision(self.atoms, Claim::Always(true), Claim::Always(false))
    }

    pub(super) fn not(&mut self, claim: Claim) -> Claim {
        self.choose(claim, Claim::Always(false), Claim::Always(true))
    }

    pub(super) fn and(&mut self, left: Claim, right: Claim) -> Claim {
        self.choose(left, right, Claim::Always(false))
    }

    pub(super) fn or(&mut self, left: Claim, right: Claim) -> Claim {
        self.choose(left, Claim::Always(true), right)
    }

    pub(super) fn excludes(&mut self, left: Claim, right: Claim) -> bool {
        self.and(left, right) == Claim::Always(false) && !self.is_exhausted()
    }

    /// `condition ? then : otherwise`.
    pub(super) fn choose(&mut self, condition: Claim, then: Claim, otherwise: Claim) -> Claim {
        let claims = [condition, then, otherwise];
        match condition {
            Claim::Always(true) => return then,
            Claim::Always(false) => return otherwise,
            Claim::Decision(_) if then == otherwise || self.is_exhausted() => return then,
            Claim::Decision(_) => {}
        }
        if let Some(&known) = self.choices.get(&claims) {
            return known;
        }
        let parts = claims.map(|claim| match claim {
            Claim::Always(_) => (0, claim, claim),
            Claim::Decision(position) => self.decisions[position],
        });
        let atom = parts.iter().map(|part| part.0).max().unwrap_or_default();
        let [if_true, if_false] = [true, false].map(|value| {
            let [condition, then, otherwise] = [0, 1, 2].map(|at| match parts[at] {
                (top, if_true, if_false) if top == atom => [if_false, if_true][usize::from(value)],
                _ => claims[at],
            });
            self.choose(condition, then, otherwise)
        });
        let result = self.decision(atom, if_true, if_false);
        self.choices.insert(claims, result);
        result
    }

    fn decision(&mut self, atom: u32, if_true: Claim, if_false: Claim) -> Claim {
        if if_true == if_false {
            if_true
        } else {
            Claim::Decision(self.decisions.insert_full((atom, if_true, if_false)).0)
        }
    }

    fn is_exhausted(&self) -> bool {
        self.choices.len() > STEPS || self.atoms > ATOMS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_truth_tables() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut logic = Logic::default();
        let mut claims =
            Vec::from([0xAAAA_u16, 0xCCCC, 0xF0F0, 0xFF00].map(|table| (logic.atom(), table)));
        claims.extend([(Claim::Always(true), u16::MAX), (Claim::Always(false), 0)]);
        for _ in 0..300 {
            let [a, b, c] = [(); 3].map(|()| claims[random.usize(..claims.len())]);
            assert_eq!(logic.excludes(a.0, b.0), a.1 & b.1 == 0);
            claims.push((logic.choose(a.0, b.0, c.0), (a.1 & b.1) | (!a.1 & c.1)));
        }
    }
}
