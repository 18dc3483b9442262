//! `bicep.version`: the versions of the official compiler that a project says it supports.

/// The version of the official compiler whose behaviour Tricep follows.
pub const OFFICIAL_VERSION: &str = "0.49.2";

/// The major, minor and patch numbers. They are wider than what is parsed, so that each has a successor.
type Version = [u64; 3];

const FIRST: Version = [0; 3];
const BEYOND_LAST: Version = [u64::MAX; 3];

/// A range of versions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VersionConstraint {
    /// As it was written.
    pub text: String,
    start: Version,
    end: Version,
}

impl VersionConstraint {
    /// `None` unless `text` is one comparison, or a lower and an upper bound with a comma between.
    pub(super) fn parse(text: &str) -> Option<VersionConstraint> {
        let (start, end) = match text.split_once(',') {
            None => comparison(text)?,
            Some((first, second)) => match (comparison(first)?, comparison(second)?) {
                ((start, BEYOND_LAST), (FIRST, end)) | ((FIRST, end), (start, BEYOND_LAST)) => {
                    (start, end)
                }
                _ => return None,
            },
        };
        Some(VersionConstraint {
            text: text.to_owned(),
            start,
            end,
        })
    }

    /// The first version in the range.
    pub fn start(&self) -> impl Ord + use<> {
        self.start
    }

    /// The first version after the range.
    pub fn end(&self) -> impl Ord + use<> {
        self.end
    }

    /// Whether some version meets both.
    pub fn overlaps(&self, other: &VersionConstraint) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }

    /// Whether every version that `other` allows meets this. `None` allows all.
    pub fn includes(&self, other: Option<&VersionConstraint>) -> bool {
        let (start, end) = other.map_or((FIRST, BEYOND_LAST), |other| (other.start, other.end));
        self.start <= start && end <= self.end
    }

    pub(super) fn allows(&self, version: &str) -> bool {
        numbers(version).is_some_and(|version| (self.start..self.end).contains(&version))
    }
}

/// The start and the end of the versions that pass it.
fn comparison(text: &str) -> Option<(Version, Version)> {
    let text = text.trim();
    let operand = text.trim_start_matches(['<', '>', '=']);
    let operator = text.strip_suffix(operand)?;
    let version = numbers(operand.trim())?;
    let next = [version[0], version[1], version[2] + 1];
    match operator {
        ">=" => Some((version, BEYOND_LAST)),
        ">" => Some((next, BEYOND_LAST)),
        "<=" => Some((FIRST, next)),
        "<" => Some((FIRST, version)),
        "=" | "" => Some((version, next)),
        _ => None,
    }
}

/// A part that is left out is 0, not a wildcard.
fn numbers(text: &str) -> Option<Version> {
    let mut numbers = FIRST;
    for (position, part) in text.split('.').enumerate() {
        let number: u32 = part.parse().ok()?;
        if number.to_string() != part {
            return None;
        }
        *numbers.get_mut(position)? = number.into();
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::VersionConstraint;

    fn satisfies(version: &str, constraint: &str) -> Option<bool> {
        Some(VersionConstraint::parse(constraint)?.allows(version))
    }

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
