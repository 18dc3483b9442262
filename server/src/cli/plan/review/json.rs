//! Reviews for programs. `docs/review.md` describes the keys.

use serde_json::{Value as Json, json};
use tricep_plan::compare::{Change, Comparison, Difference, Entry};

use super::{Base, History, Review};

pub(super) fn render(reviews: &[Review]) -> Json {
    reviews.iter().map(review).collect()
}

fn review(review: &Review) -> Json {
    let (revision, old_file) = match &review.base {
        Base::Environment(other) => (None, Some(other)),
        Base::Revision { name, history } => match history {
            History::Kept | History::Deleted => (Some(name), Some(&review.file)),
            History::Created => (Some(name), None),
            History::MovedFrom(old) => (Some(name), Some(old)),
        },
    };
    let nothing = Comparison::default();
    let comparison = review.comparison.as_ref().unwrap_or(&nothing);
    let not_compared = comparison
        .omissions
        .iter()
        .chain(review.comparison.as_ref().err());
    json!({
        "file": review.file,
        "oldFile": old_file,
        "revision": revision,
        "changed": review.may_differ(),
        "resources": comparison.resources.iter().map(change).collect::<Json>(),
        "unchanged": comparison.unchanged,
        "outputs": differences(&comparison.outputs),
        "notCompared": not_compared.collect::<Vec<&String>>(),
        "diagnostics": review.diagnostics,
    })
}

fn change(change: &Change) -> Json {
    json!({
        "kind": change.kind.as_str(),
        "old": change.old.as_ref().map(entry),
        "new": change.new.as_ref().map(entry),
        "differences": differences(&change.differences),
        "swallowed": change.is_swallowed,
        "note": change.note(),
    })
}

/// Without the body, which could show on one side what is a secret on the other.
fn entry(entry: &Entry) -> Json {
    json!({
        "id": entry.id.to_json(),
        "type": entry.type_name.as_str(),
        "name": entry.name.to_json(),
        "path": entry.path,
    })
}

/// A side that lacks the property has no key, since null is a value.
fn differences(differences: &[Difference]) -> Json {
    let describe = |difference: &Difference| {
        let mut json = json!({ "path": difference.path });
        for (key, side) in [("old", &difference.old), ("new", &difference.new)] {
            if let Some(value) = side {
                json[key] = value.to_json();
            }
        }
        json
    };
    differences.iter().map(describe).collect()
}
