//! `bicep.version`: the versions of the official compiler that a project says it supports.

use std::cmp::Ordering::{self, Equal, Greater, Less};

/// The version of the official compiler whose behaviour Tricep follows.
pub const OFFICIAL_VERSION: &str = "0.49.2";

/// Each with the outcomes of comparing that it accepts. Longer ones come first.
const OPERATORS: [(&str, &[Ordering]); 6] = [
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    (">", &[Greater]),
    ("<", &[Less]),
    ("=", &[Equal]),
    ("", &[Equal]),
];

/// `None` unless `constraint` is one comparison, or a lower and an upper bound with a comma between.
pub(super) fn satisfies(version: &str, constraint: &str) -> Option<bool> {
    let comparisons: Vec<_> = constraint
        .split(',')
        .map(comparison)
        .collect::<Option<_>>()?;
    let has_bound = |side: Ordering| comparisons.iter().any(|(accepted, _)| accepted[0] == side);
    let is_valid =
        comparisons.len() == 1 || (comparisons.len() == 2 && has_bound(Greater) && has_bound(Less));
    let version = numbers(version).filter(|_| is_valid)?;
    Some(
        comparisons
            .iter()
            .all(|(accepted, bound)| accepted.contains(&version.cmp(bound))),
    )
}

fn comparison(text: &str) -> Option<(&'static [Ordering], [u32; 3])> {
    let (accepted, rest) = OPERATORS
        .iter()
        .find_map(|&(sign, it)| Some((it, text.trim().strip_prefix(sign)?)))?;
    Some((accepted, numbers(rest.trim())?))
}

/// A part that is left out is 0, not a wildcard.
fn numbers(text: &str) -> Option<[u32; 3]> {
    let mut numbers = [0; 3];
    for (position, part) in text.split('.').enumerate() {
        *numbers.get_mut(position)? = part
            .parse()
            .ok()
            .filter(|number: &u32| number.to_string() == part)?;
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::satisfies;

    #[test]
    fn constraints() {
        let met = ["1.10.0", "=1.10", " >= 1.2 , < 2 ", "<2,>1.9.9", "<=1.10.0"];
        let unmet = ["1", "1.10.1", ">1.10", ">=1.2, <1.10"];
        let invalid = [
            "",
            "1.*",
            "^1.2",
            "v1",
            "01.2",
            "+1",
            "1.2.3.4",
            "1-rc",
            ">1, >0",
            "=1, <2",
            ">0, <2, <3",
            ">1,",
        ];
        for (texts, expected) in [
            (&met[..], Some(true)),
            (&unmet[..], Some(false)),
            (&invalid[..], None),
        ] {
            texts
                .iter()
                .for_each(|text| assert_eq!(satisfies("1.10.0", text), expected, "{text}"));
        }
    }
}
