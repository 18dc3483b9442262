//! The parameters or the variables of a template, by name.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use smol_str::StrExt;

use super::{Causes, Error, Value};
use crate::arm::{Expression, Object};
use crate::hir::Name;

/// Parameters or variables, each computed at most once.
#[derive(Default)]
pub(super) struct Slots<'a> {
    positions: FxHashMap<Name, usize>,
    /// Only for a template that spells a name in two ways.
    lower_case_positions: OnceCell<FxHashMap<Name, usize>>,
    pub(super) states: Vec<State<'a>>,
}

#[derive(Clone)]
pub(super) enum State<'a> {
    /// With a variable's value, or a parameter's schema.
    Waiting(&'a Expression),
    Running,
    Done(Value, Causes),
    Failed(Box<Error>),
}

impl<'a> Slots<'a> {
    pub(super) fn of(section: &'a Object) -> Slots<'a> {
        let mut slots = Slots::default();
        slots.positions.reserve(section.0.len());
        slots.states.reserve(section.0.len());
        for (name, definition) in section.named() {
            slots.set(name, State::Waiting(definition));
        }
        slots
    }

    /// Letter case matters only between names that differ in nothing else, which a parameter file may have.
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        if let Some(&position) = self.positions.get(name) {
            return Some(position);
        }
        let positions = self.lower_case_positions.get_or_init(|| {
            let mut all: Vec<(&Name, &usize)> = self.positions.iter().collect();
            all.sort_unstable_by_key(|(_, position)| **position);
            let lowered =
                |(name, &position): (&Name, &usize)| (name.to_lowercase_smolstr(), position);
            all.into_iter().map(lowered).collect()
        });
        positions.get(&name.to_lowercase_smolstr()).copied()
    }

    pub(super) fn set(&mut self, name: &str, state: State<'a>) {
        if let Some(&position) = self.positions.get(name) {
            self.states[position] = state;
            return;
        }
        let position = self.states.len();
        self.positions.insert(name.into(), position);
        self.lower_case_positions.take();
        self.states.push(state);
    }
}
