//! Names that break the rule of their resource type.
//!
//! A name may be only partly known. It is reported only if no value of its unknown pieces can save it: its length is
//! out of bounds anyway, or it fails the rule even with the most harmless letters in their place.

use std::sync::{LazyLock, OnceLock};

use regex_lite::Regex;
use rustc_hash::FxHashMap;
use tricep_analysis::arm::eval::{Alphabet, Value};

use super::{Finding, INVALID_RESOURCE_NAME};
use crate::{Plan, Resource, ResourceId, Subject};

/// Written by `scripts/naming-rules`.
const TABLE: &str = include_str!("../../../data/naming-rules.tsv");
/// Each rule allows one of these at every position.
pub(super) const HARMLESS: [char; 3] = ['a', '0', 'A'];
const GUID_ALPHABET: Alphabet = Alphabet::of("0123456789abcdefABCDEF-{}()");

pub(super) struct Rule {
    pub(super) min_length: usize,
    pub(super) max_length: usize,
    /// The whole name must match it.
    pattern: Pattern,
    /// No part of the name may match it.
    forbidden: Pattern,
    pub(super) is_guid: bool,
    /// Where a name must be unique, such as `global` or `resource group`. Empty if that is not known.
    pub(super) scope: &'static str,
}

struct Pattern {
    text: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

/// By the type in lower case.
static RULES: LazyLock<FxHashMap<&str, Rule>> =
    LazyLock::new(|| TABLE.lines().filter_map(parse_rule).collect());

fn parse_rule(line: &'static str) -> Option<(&'static str, Rule)> {
    let cells: Vec<&str> = line.split('\t').collect();
    let [type_name, min, max, pattern, forbidden, kind, scope] = cells[..] else {
        return None;
    };
    let rule = Rule {
        min_length: min.parse().unwrap_or(0),
        max_length: max.parse().unwrap_or(usize::MAX),
        pattern: Pattern::new(pattern),
        forbidden: Pattern::new(forbidden),
        is_guid: kind == "guid",
        scope,
    };
    Some((type_name, rule))
}

pub(super) fn rule_for(type_name: &str) -> Option<&'static Rule> {
    RULES.get(type_name.to_ascii_lowercase().as_str())
}

pub(super) fn is_child_type(type_name: &str) -> bool {
    type_name.matches('/').count() > 1
}

pub(super) fn is_globally_unique(type_name: &str) -> bool {
    !is_child_type(type_name) && rule_for(type_name).is_some_and(|rule| rule.scope == "global")
}

/// Without the names of its parents.
pub(super) fn own_name(resource: &Resource) -> Value {
    let levels = resource.type_name.matches('/').count();
    let mut names = resource.name.segments();
    // Otherwise an unknown piece hides a slash, which the id has accounted for.
    if names.len() != levels {
        names = resource.id.segments();
    }
    names.pop().unwrap_or_default()
}

/// For a message: the name if any of it is known, and otherwise the type.
pub(super) fn described_resource(resource: &Resource) -> String {
    let name = own_name(resource);
    if name.pieces().iter().any(Value::is_known) {
        return name.quoted();
    }
    format!("a `{}`", resource.type_name)
}

pub(super) fn check(plan: &Plan, id: ResourceId) -> Option<Finding> {
    let resource = &plan[id];
    let rule = rule_for(&resource.type_name)?;
    let name = own_name(resource);
    let complaint = rule.complaint(&name, &resource.type_name)?;
    let message = format!("The name {} {complaint}.", name.quoted());
    Some(Finding::new(
        INVALID_RESOURCE_NAME,
        plan,
        Subject::Name(id),
        message,
    ))
}

impl Rule {
    /// The end of a sentence that starts with the name.
    fn complaint(&self, name: &Value, type_name: &str) -> Option<String> {
        if self.is_guid {
            return (!self.may_be_guid(name)).then(|| {
                format!("is not a GUID, which a `{type_name}` needs. `guid(...)` makes one")
            });
        }
        let facts = name.text_facts();
        let is_exact = facts.exact_length().is_some();
        if facts.min_length > self.max_length {
            let bound = if is_exact { "" } else { "at least " };
            return Some(format!(
                "has {bound}{} characters, and the limit for a `{type_name}` is {}",
                facts.min_length, self.max_length
            ));
        }
        if facts.max_length < self.min_length {
            return Some(format!(
                "is too short: a `{type_name}` needs at least {} characters",
                self.min_length
            ));
        }
        let filler = HARMLESS
            .into_iter()
            .find(|&it| self.allows(&String::from_iter([it; 3])))?;
        let text = self.most_harmless(name, filler)?;
        if self.allows(&text) {
            return None;
        }
        let flaw = self.flaw(&text, filler)?;
        Some(format!("{flaw}, which is not allowed for a `{type_name}`"))
    }

    fn may_be_guid(&self, name: &Value) -> bool {
        if let Some(text) = name.as_str() {
            return self.allows(text);
        }
        let facts = name.text_facts();
        let mut known = name.pieces().iter().filter_map(Value::as_str);
        facts.min_length <= self.max_length
            && facts.max_length >= self.min_length
            && known.all(|piece| GUID_ALPHABET.includes(Alphabet::of(piece)))
    }

    /// The name with `filler` for each unknown piece. That need not be a value that the piece can have: it only
    /// has to leave the blame to the known ones.
    fn most_harmless(&self, name: &Value, filler: char) -> Option<String> {
        let mut text = String::new();
        for piece in name.pieces() {
            match piece {
                Value::String(known) => text += known,
                Value::Unknown(_) => text.push(filler),
                _ => return None,
            }
        }
        // In the rules `\w` is any script's letter, and in this engine only one of ASCII.
        if self.pattern.text.contains("\\w") {
            text = text.replace(|it: char| !it.is_ascii(), "a");
        }
        Some(text)
    }

    pub(super) fn allows(&self, text: &str) -> bool {
        self.pattern.regex().is_none_or(|it| it.is_match(text))
            && self.forbidden.regex().is_none_or(|it| !it.is_match(text))
    }

    /// What is wrong with `text`, found by trying its characters in harmless surroundings.
    fn flaw(&self, text: &str, filler: char) -> Option<String> {
        let allows = |letters: [char; 3]| self.allows(&String::from_iter(letters));
        if let Some(letter) = text.chars().find(|&it| !allows([filler, it, filler])) {
            return Some(format!("holds {}", described(letter)));
        }
        let (first, last) = (text.chars().next()?, text.chars().next_back()?);
        if !allows([first, filler, filler]) {
            return Some(format!("starts with {}", described(first)));
        }
        if !allows([filler, filler, last]) {
            return Some(format!("ends with {}", described(last)));
        }
        let found = self.forbidden.regex()?.find(text)?;
        Some(format!("holds `{}`", found.as_str()))
    }
}

impl Pattern {
    fn new(text: &'static str) -> Pattern {
        Pattern {
            text,
            compiled: OnceLock::new(),
        }
    }

    /// `None` if the rule has no such pattern.
    fn regex(&self) -> Option<&Regex> {
        let compile = || Regex::new(self.text).ok().filter(|_| !self.text.is_empty());
        self.compiled.get_or_init(compile).as_ref()
    }
}

fn described(letter: char) -> String {
    match letter {
        ' ' => "a space".to_owned(),
        '`' => "a backtick".to_owned(),
        _ if letter.is_ascii_digit() => "a digit".to_owned(),
        _ if letter.is_ascii_uppercase() => format!("the capital `{letter}`"),
        _ => format!("`{}`", letter.escape_debug()),
    }
}

#[cfg(test)]
mod tests {
    use tricep_analysis::arm::eval::{Facts, Kind, Unknown};

    use super::*;

    #[test]
    fn each_rule_compiles_and_allows_a_harmless_letter() {
        assert_eq!(RULES.len(), TABLE.lines().count() - 1);
        for (type_name, rule) in RULES.iter() {
            for pattern in [&rule.pattern, &rule.forbidden] {
                assert_eq!(pattern.regex().is_none(), pattern.text.is_empty());
            }
            let allows = |&it: &char| rule.allows(&String::from_iter([it; 3]));
            assert!(rule.is_guid || HARMLESS.iter().any(allows), "{type_name}");
        }
    }

    #[test]
    fn a_valid_name_stays_unreported_whichever_part_is_unknown() {
        let mut random = fastrand::Rng::with_seed(7);
        let unknown = Value::from(Unknown::call("x", &[]).with(Facts::of(Kind::String)));
        let (mut valid, mut invalid) = (0, 0);
        for (type_name, rule) in RULES.iter() {
            for _ in 0..20 {
                let length = random.usize(1..10);
                let letters = (0..length).filter_map(|_| random.choice(b"aaab01Z-_."));
                let name: String = letters.map(|&it| char::from(it)).collect();
                if !rule.allows(&name) || !(rule.min_length..=rule.max_length).contains(&length) {
                    let complaint = rule.complaint(&name.as_str().into(), type_name);
                    assert!(complaint.is_some(), "{type_name} {name}");
                    invalid += 1;
                    continue;
                }
                let start = random.usize(..=length);
                let end = random.usize(start..=length);
                let pieces = [name[..start].into(), unknown.clone(), name[end..].into()];
                let partly_known = Value::concatenated(&pieces);
                assert_eq!(rule.complaint(&partly_known, type_name), None, "{name}");
                valid += 1;
            }
        }
        assert!(valid > 1000 && invalid > 1000);
    }
}
