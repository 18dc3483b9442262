//! Intervals, for the range of an integer and the length of a string or array.

/// Both ends are inclusive. `None` means that there is no bound, or that none is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub min: Option<i64>,
    pub max: Option<i64>,
}

impl Bounds {
    pub const NONE: Bounds = Bounds {
        min: None,
        max: None,
    };

    pub(crate) fn at_least(min: i64) -> Bounds {
        Bounds {
            min: Some(min),
            max: None,
        }
    }

    pub fn exactly(value: i64) -> Bounds {
        Bounds {
            min: Some(value),
            max: Some(value),
        }
    }

    /// The smallest bounds that include both.
    pub fn span(self, other: Bounds) -> Bounds {
        Bounds {
            min: self.min.zip(other.min).map(|(left, right)| left.min(right)),
            max: self.max.zip(other.max).map(|(left, right)| left.max(right)),
        }
    }

    /// The length of two strings or arrays joined.
    pub fn joined(self, other: Bounds) -> Bounds {
        let min = match (self.min, other.min) {
            (Some(left), Some(right)) => Some(left.saturating_add(right)),
            (left, right) => left.or(right),
        };
        let max = match (self.max, other.max) {
            (Some(left), Some(right)) => left.checked_add(right),
            _ => None,
        };
        Bounds { min, max }
    }

    pub fn contains(self, value: i64) -> bool {
        self.min.is_none_or(|min| min <= value) && self.max.is_none_or(|max| value <= max)
    }
}
