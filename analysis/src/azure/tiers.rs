//! Whether a size contradicts the tier beside it.

use super::ValueList;

impl ValueList {
    /// The tier that `size` belongs to, if it is known to lie outside `tier`.
    pub fn contradicting_tier(&self, size: &str, tier: &str) -> Option<&'static str> {
        let own = self.find(size)?.detail;
        let is_known = self.entries.iter().any(|it| may_agree(it.detail, tier));
        let has_both = !own.is_empty() && !tier.is_empty();
        (has_both && is_known && !may_agree(own, tier)).then_some(own)
    }
}

/// App Service is loose about its tiers: `P1mv3` is in `PremiumMV3`, but is written with `PremiumV3` and `Premium` too.
fn may_agree(left: &str, right: &str) -> bool {
    let (left, right) = (left.to_ascii_lowercase(), right.to_ascii_lowercase());
    let ((left, first), (right, second)) = (split_generation(&left), split_generation(&right));
    left == right && first.zip(second).is_none_or(|(a, b)| a == b)
}

/// `premiummv3` is the family `premium` in the generation 3.
fn split_generation(tier: &str) -> (&str, Option<u8>) {
    let parts = tier.rsplit_once('v');
    match parts.and_then(|(start, end)| Some((start, end.parse().ok()?))) {
        Some((start, generation)) => {
            let mut families = ["premium", "isolated"].into_iter();
            let family = families.find(|it| start.starts_with(it));
            (family.unwrap_or(start), Some(generation))
        }
        None => (tier, None),
    }
}
