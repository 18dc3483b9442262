//! Questions about resource ids that are only partly known.

use std::hash::Hash;

use indexmap::IndexMap;
use tricep_analysis::arm::Expression;
use tricep_analysis::arm::eval::{Value, are_equal};

use crate::ResourceId;

/// An id in any letter case, cut at its slashes.
pub(super) struct Id<'a> {
    /// It may go on after the last of `keys`.
    text: &'a Value,
    /// For each segment, a hash of the id up to its end.
    keys: Vec<u64>,
}

impl<'a> Id<'a> {
    pub(super) fn of(text: &'a Value) -> Id<'a> {
        let keys = text.prefix_keys().into_vec();
        Id { text, keys }
    }

    fn segments(&self) -> Vec<Value> {
        let mut segments = self.text.with_case(false).segments();
        segments.truncate(self.keys.len());
        segments
    }

    /// The same for ids that are certainly equal.
    pub(super) fn key(&self) -> u64 {
        self.keys.last().copied().unwrap_or_default()
    }

    pub(super) fn parent(&self) -> Id<'a> {
        let length = self.keys.len().saturating_sub(2);
        Id {
            text: self.text,
            keys: self.keys[..length].to_vec(),
        }
    }

    /// The keys of the id's beginnings, longest first. Among them are those of its parents and of its scope.
    pub(super) fn holder_keys(&self) -> impl Iterator<Item = u64> {
        // An id goes in pairs of segments.
        self.keys.iter().rev().step_by(2).skip(1).copied()
    }

    /// Whether the two cannot be the same.
    pub(super) fn differs_from(&self, other: &Id<'_>) -> bool {
        if self.key() == other.key() {
            return false;
        }
        let (own, others) = (self.segments(), other.segments());
        let pairs = || own.iter().zip(&others);
        let shared = pairs().take_while(|(a, b)| a.identity() == b.identity());
        let start = shared.count();
        match (own.get(start), others.get(start)) {
            (None, None) => false,
            _ if own.len() == others.len() => pairs().any(|(a, b)| are_equal(a, b) == Some(false)),
            (Some(own), Some(others)) => are_equal(own, others) == Some(false),
            _ => true,
        }
    }

    /// Whether it is certainly the same in each item of a loop whose count is unknown.
    pub(super) fn is_same_in_each_item(&self) -> bool {
        let segments = self.segments();
        let mut pieces = segments.iter().flat_map(Value::pieces);
        pieces.all(|piece| !piece.has_secret() && !piece.to_expression().any(&may_vary))
    }
}

/// Any call but those whose result is decided by the arguments that it shows. `deployment()` shows none, for one.
fn may_vary(expression: &Expression) -> bool {
    const STEADY: &str = "coalesce concat createArray empty equals first format guid if last not parameters replace \
        resourceGroup split string subscription substring take toLower toUpper trim tryGet uniqueString";
    let Expression::Call(name, _) = expression else {
        return false;
    };
    !STEADY.split(' ').any(|it| it.eq_ignore_ascii_case(name))
}

/// The resources that share a key, in the order given.
pub(super) fn grouped<K: Hash + Eq>(
    resources: impl IntoIterator<Item = ResourceId>,
    key: impl Fn(ResourceId) -> Option<K>,
) -> IndexMap<K, Vec<ResourceId>> {
    let mut groups: IndexMap<K, Vec<ResourceId>> = IndexMap::new();
    for id in resources {
        if let Some(key) = key(id) {
            groups.entry(key).or_default().push(id);
        }
    }
    groups
}
