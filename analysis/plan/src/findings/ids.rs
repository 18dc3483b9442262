//! Questions about resource ids that are only partly known.

use std::hash::{BuildHasher, Hash};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use tricep_analysis::arm::Expression;
use tricep_analysis::arm::eval::{Value, are_equal};

use crate::ResourceId;

/// An id in lower case, cut at its slashes.
pub(super) struct Id {
    segments: Vec<Value>,
    /// For each segment, a hash of the id up to its end.
    keys: Vec<u64>,
}

impl Id {
    pub(super) fn of(id: &Value) -> Id {
        let segments = id.with_case(false).segments();
        let mut keys = Vec::with_capacity(segments.len());
        for segment in &segments {
            keys.push(FxBuildHasher.hash_one((keys.last(), segment.identity())));
        }
        Id { segments, keys }
    }

    /// The same for ids that are certainly equal.
    pub(super) fn key(&self) -> u64 {
        self.keys.last().copied().unwrap_or_default()
    }

    pub(super) fn parent(&self) -> Id {
        let length = self.segments.len().saturating_sub(2);
        Id {
            segments: self.segments[..length].to_vec(),
            keys: self.keys[..length].to_vec(),
        }
    }

    /// The keys of the id's beginnings, longest first. Among them are those of its parents and of its scope.
    pub(super) fn holder_keys(&self) -> impl Iterator<Item = u64> {
        // An id goes in pairs of segments.
        self.keys.iter().rev().step_by(2).skip(1).copied()
    }

    /// Whether the two cannot be the same.
    pub(super) fn differs_from(&self, other: &Id) -> bool {
        let pairs = || self.segments.iter().zip(&other.segments);
        let shared = pairs().take_while(|(a, b)| a.identity() == b.identity());
        let start = shared.count();
        match (self.segments.get(start), other.segments.get(start)) {
            (None, None) => false,
            _ if self.segments.len() == other.segments.len() => {
                pairs().any(|(a, b)| are_equal(a, b) == Some(false))
            }
            (Some(own), Some(others)) => are_equal(own, others) == Some(false),
            _ => true,
        }
    }

    /// Whether it is certainly the same in each item of a loop whose count is unknown.
    pub(super) fn is_same_in_each_item(&self) -> bool {
        let mut pieces = self.segments.iter().flat_map(Value::pieces);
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
