//! Guessing the name that was meant.

use crate::limits::SPELLING_CANDIDATES;

/// The candidate nearest to `name`, if one is near enough to be a typo. It decides between pairs of official codes,
/// such as BCP057 and BCP082, so the thresholds are part of what we promise.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let candidates: Vec<&str> = candidates
        .into_iter()
        .take(SPELLING_CANDIDATES + 1)
        .collect();
    if candidates.len() > SPELLING_CANDIDATES {
        return None;
    }
    let length = name.chars().count();
    let lowered = name.to_lowercase();
    let most_distance = length / 3;
    let most_length_change = most_distance.min(2);
    let distance = |candidate: &'a str| {
        let candidate_length = candidate.chars().count();
        if candidate == name
            || candidate_length.abs_diff(length) > most_length_change
            || length > 256
        {
            return None;
        }
        let distance = strsim::levenshtein(&lowered, &candidate.to_lowercase());
        (distance == 0 || (candidate_length >= 3 && distance <= most_distance))
            .then_some((distance, candidate))
    };
    candidates
        .into_iter()
        .filter_map(distance)
        .min()
        .map(|(_, candidate)| candidate)
}
