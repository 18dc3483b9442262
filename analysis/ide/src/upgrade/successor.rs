//! Guessing what took the place of a removed property, from the words of names and descriptions.

use std::collections::BTreeSet;

use tricep_analysis::edit::singular;
use tricep_analysis::types::Property;

use super::interfaces::Side;

/// How alike two names, or two descriptions, must be. 1 is the same words.
const LEAST_LIKENESS: f64 = 0.6;
const LEAST_LIKENESS_OF_DESCRIPTIONS: f64 = 0.75;
/// Between candidates that are about as alike, the one of the same type wins.
const SAME_TYPE_BONUS: f64 = 0.05;
/// So many names and descriptions have these that they say little.
const WEAK_WORDS: [&str; 22] = [
    "a",
    "an",
    "and",
    "be",
    "config",
    "configuration",
    "enable",
    "enabled",
    "for",
    "id",
    "if",
    "is",
    "name",
    "of",
    "optional",
    "or",
    "required",
    "resource",
    "setting",
    "the",
    "this",
    "to",
];

/// The path, inside `new`, of the likeliest heir of `removed`, which `old` had.
///
/// It is a property that `old` lacked: at the same level, or one level further in.
pub(super) fn successor<'db>(
    removed: &Property<'db>,
    old: Side<'db>,
    new: Side<'db>,
) -> Option<String> {
    let before = old.all_properties();
    let mut candidates = Vec::new();
    for (name, property) in new.all_properties() {
        if property.is_read_only() && !removed.is_read_only() {
            continue;
        }
        let inner_before = match before.get(name) {
            Some(earlier) => old.inside(earlier).all_properties(),
            None => {
                candidates.push((name.to_owned(), property));
                Default::default()
            }
        };
        // An object that had no listed properties has gained a type, and no new properties.
        if before.contains_key(name) && inner_before.is_empty() {
            continue;
        }
        let items = if property.ty.non_null(new.db).item(new.db).is_some() {
            "[]"
        } else {
            ""
        };
        for (inner_name, inner) in new.inside(property).all_properties() {
            if !inner_before.contains_key(inner_name) {
                candidates.push((format!("{name}{items}.{inner_name}"), inner));
            }
        }
    }

    let mut best: Option<(f64, String)> = None;
    for (path, candidate) in candidates {
        let mut score = likeness(&removed.name, &path);
        if removed.name.eq_ignore_ascii_case(&candidate.name)
            && weight(&words(&removed.name)) >= 1.0
        {
            score = score.max(0.9);
        }
        if let Some((old_text, new_text)) = removed
            .description
            .as_ref()
            .zip(candidate.description.as_ref())
        {
            let described = likeness(old_text, new_text);
            if described >= LEAST_LIKENESS_OF_DESCRIPTIONS {
                score = score.max(described);
            }
        }
        if score < LEAST_LIKENESS {
            continue;
        }
        if removed.ty.non_null(old.db).base(old.db) == candidate.ty.non_null(new.db).base(new.db) {
            score += SAME_TYPE_BONUS;
        }
        if best.as_ref().is_none_or(|(highest, _)| score > *highest) {
            best = Some((score, path));
        }
    }
    best.map(|(_, path)| path)
}

/// The Sørensen–Dice coefficient of their words.
fn likeness(left: &str, right: &str) -> f64 {
    let (left, right) = (words(left), words(right));
    let shared = weight(&(&left & &right));
    // Weak words alone prove nothing.
    if shared < 1.0 {
        return 0.0;
    }
    2.0 * shared / (weight(&left) + weight(&right))
}

fn weight(words: &BTreeSet<String>) -> f64 {
    let of = |word: &String| {
        if WEAK_WORDS.contains(&word.as_str()) {
            0.2
        } else {
            1.0
        }
    };
    words.iter().map(of).sum()
}

/// In lower case and in the singular: `subnetResourceIds` has `subnet`, `resource` and `id`.
fn words(text: &str) -> BTreeSet<String> {
    let (mut spaced, mut follows_lower) = (String::new(), false);
    for character in text.chars() {
        if character.is_uppercase() && follows_lower {
            spaced.push(' ');
        }
        follows_lower = character.is_lowercase() || character.is_numeric();
        spaced.extend(character.to_lowercase());
    }
    let all = spaced
        .split(|it: char| !it.is_alphanumeric())
        .filter(|it| !it.is_empty());
    let stem = |word: &str| {
        if WEAK_WORDS.contains(&word) {
            word.to_owned()
        } else {
            singular(word)
        }
    };
    all.map(stem).collect()
}
