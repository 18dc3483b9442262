//! The state as a request finds it.
//!
//! The planner sends requests one at a time, while Resource Manager sends at once all that are ready. Each request
//! therefore has a round, and a read must not see what was written in its own round or in a later one.

use std::collections::BTreeMap;

/// What each write of the running deployment has replaced, with the round of that write.
pub(super) struct Journal<T>(BTreeMap<String, Vec<(u32, Option<T>)>>);

/// The entries of a map as they were before a round.
pub struct View<'a, T> {
    current: &'a BTreeMap<String, T>,
    journal: &'a Journal<T>,
    round: u32,
}

impl<T> Journal<T> {
    pub(super) fn new() -> Journal<T> {
        Journal(BTreeMap::new())
    }

    pub(super) fn write(&mut self, map: &mut BTreeMap<String, T>, id: &str, value: T, round: u32) {
        let replaced = map.insert(id.to_owned(), value);
        let writes = self.0.entry(id.to_owned()).or_default();
        writes.push((round, replaced));
    }

    pub(super) fn before<'a>(
        &'a self,
        current: &'a BTreeMap<String, T>,
        round: u32,
    ) -> View<'a, T> {
        View {
            current,
            journal: self,
            round,
        }
    }
}

impl<'a, T> View<'a, T> {
    pub fn get(&self, id: &str) -> Option<&'a T> {
        let mut writes = self.journal.0.get(id).into_iter().flatten();
        match writes.find(|(round, _)| *round >= self.round) {
            Some((_, replaced)) => replaced.as_ref(),
            None => self.current.get(id),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a str, &'a T)> {
        let ids = self.current.keys();
        ids.filter_map(|id| Some((id.as_str(), self.get(id)?)))
    }
}
