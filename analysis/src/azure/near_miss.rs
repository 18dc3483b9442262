//! Tells a typo from a value that a list merely lacks.
//!
//! A *slip* is one character too many, too few or wrong, or two that changed places. Being one slip from a listed value
//! proves little, since `Standard_D2s_v5` is that near to `Standard_D2s_v6` and to `Standard_D2ds_v5`. So it matters
//! where the slip lies. Another number is never a typo, and among codes, another letter is one only inside a word.
//!
//! `crate::spelling` is bolder, because it guesses only after a name has turned out to be wrong.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{REGION, ValueList, list, lists};

/// Nearly anything is one slip from a shorter value.
const MIN_LENGTH: usize = 4;
/// A run of this many letters is a word. One letter fewer will do in a value of `LONG_VALUE` characters.
const WORD_LENGTH: usize = 5;
const LONG_VALUE: usize = 8;

/// What the values of a list are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Names, which only a number sets one character apart.
    Words,
    /// Perhaps codes, in which each letter has a meaning. This is the choice for a list of which nothing is known.
    Codes,
    /// Random digits.
    Guid,
}

/// How a written value differs from a known one: it has `written` where that has `known`.
struct Slip<'a> {
    /// What the known value has before and after the difference.
    before: &'a str,
    after: &'a str,
    known: &'a str,
    written: &'a str,
}

/// The one of `known` that `written` is probably a typo of. The letter case never counts.
pub fn near_miss<'a>(
    written: &str,
    known: impl IntoIterator<Item = &'a str>,
    spelling: Spelling,
) -> Option<&'a str> {
    let mut best: Option<(bool, &str)> = None;
    for value in known {
        if value.eq_ignore_ascii_case(written) {
            return None;
        }
        let Some(slip) = Slip::between(written, value) else {
            continue;
        };
        if (spelling != Spelling::Guid && slip.is_other_number()) || slip.is_space_after_comma() {
            return None;
        }
        let is_typo = match spelling {
            Spelling::Words => slip.is_swap() || !slip.is_in_acronym(),
            Spelling::Codes => slip.is_typo_in_code(),
            // Some sibling roles differ only in their last digit.
            Spelling::Guid => !(slip.after.is_empty() && slip.is_replacement()),
        };
        if is_typo && value.chars().count() >= MIN_LENGTH {
            // `Standard_D2sv5` lacks a character of `Standard_D2s_v5`, rather than has a wrong one in `Standard_D2_v5`.
            let is_replacement = slip.is_replacement();
            if best.is_none_or(|(was_replacement, _)| was_replacement && !is_replacement) {
                best = Some((is_replacement, value));
            }
        }
    }
    best.map(|(_, value)| value)
}

/// Whether `written` is a typo in any of Azure's lists. It is quick enough to ask of every string, which spares nearly
/// all of them the search for where they go.
pub fn is_near_any_list(written: &str) -> bool {
    let length = written.chars().take(*LONGEST + 2).count();
    if length + 1 < MIN_LENGTH || length > *LONGEST + 1 {
        return false;
    }
    if written.contains(' ') && list(REGION).is_some_and(|it| it.near_miss(written).is_some()) {
        return true;
    }
    let characters = character_set(written);
    let mut asked: Option<&str> = None;
    let keys = (length - 1..=length + 1).flat_map(|length| ends(written, length));
    for candidate in keys.filter_map(|key| BY_END.get(&key)).flatten() {
        // A slip takes away at most one character and brings at most one.
        if (candidate.characters ^ characters).count_ones() <= 2
            && asked != Some(candidate.list.name)
            && Slip::between(written, candidate.value).is_some()
        {
            if candidate.list.near_miss(written).is_some() {
                return true;
            }
            asked = Some(candidate.list.name);
        }
    }
    false
}

/// Parses and indexes the lists now, which takes half a millisecond, so that the first check need not.
pub fn preload() {
    LazyLock::force(&LONGEST);
}

struct Candidate {
    characters: u64,
    value: &'static str,
    list: &'static ValueList,
}

/// The length of a value, whether its last character is meant or its first, and that character.
type End = (usize, bool, Option<char>);

/// A slip leaves at least one end of a value as it is.
static BY_END: LazyLock<FxHashMap<End, Vec<Candidate>>> = LazyLock::new(|| {
    let mut by_end: FxHashMap<End, Vec<Candidate>> = FxHashMap::default();
    for list in lists() {
        for value in list.entries.iter().map(|entry| entry.value) {
            let characters = character_set(value);
            for key in ends(value, value.chars().count()) {
                by_end.entry(key).or_default().push(Candidate {
                    characters,
                    value,
                    list,
                });
            }
        }
    }
    by_end
});

static LONGEST: LazyLock<usize> = LazyLock::new(|| BY_END.keys().map(|it| it.0).max().unwrap_or(0));

fn ends(text: &str, length: usize) -> [End; 2] {
    let [first, last] = [text.chars().next(), text.chars().next_back()];
    [(false, first), (true, last)]
        .map(|(is_last, it)| (length, is_last, it.map(|it| it.to_ascii_lowercase())))
}

/// A bit for each character that occurs. Some share a bit.
fn character_set(text: &str) -> u64 {
    let bit = |it: char| 1 << (it.to_ascii_lowercase() as u32 % u64::BITS);
    text.chars().fold(0, |set, it| set | bit(it))
}

/// How many bytes two runs of characters start with alike.
fn shared_length(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    let pairs = left.zip(right);
    let shared = pairs.take_while(|(left, right)| left.eq_ignore_ascii_case(right));
    shared.map(|(letter, _)| letter.len_utf8()).sum()
}

impl<'a> Slip<'a> {
    fn between(written: &'a str, known: &'a str) -> Option<Slip<'a>> {
        if written.len().abs_diff(known.len()) > char::MAX.len_utf8() {
            return None;
        }
        let start = shared_length(written.chars(), known.chars());
        let (before, known) = known.split_at(start);
        let written = &written[start..];
        let end = shared_length(written.chars().rev(), known.chars().rev());
        let (known, after) = known.split_at(known.len() - end);
        let slip = Slip {
            before,
            after,
            known,
            written: &written[..written.len() - end],
        };
        let is_single = |text: &str| text.chars().nth(1).is_none();
        let is_same = slip.known.is_empty() && slip.written.is_empty();
        let is_one_character = is_single(slip.known) && is_single(slip.written) && !is_same;
        (is_one_character || slip.is_swap()).then_some(slip)
    }

    fn is_swap(&self) -> bool {
        self.known.len() == self.written.len()
            && self.known.chars().count() == 2
            && shared_length(self.known.chars(), self.written.chars().rev()) == self.known.len()
    }

    fn is_replacement(&self) -> bool {
        self.known.chars().count() == 1 && !self.written.is_empty()
    }

    /// Whether capitals change beside a capital, as from `UPI Reader` to `DUPI Reader`.
    fn is_in_acronym(&self) -> bool {
        let mut following = self.after.chars().take(2);
        let precedes_capitals = !self.after.is_empty() && following.all(char::is_uppercase);
        self.changed().all(char::is_uppercase)
            && (precedes_capitals || self.before.ends_with(char::is_uppercase))
    }

    fn changed(&self) -> impl Iterator<Item = char> {
        self.known.chars().chain(self.written.chars())
    }

    /// Azure's types spell `SystemAssigned, UserAssigned` both ways, and its services take either.
    fn is_space_after_comma(&self) -> bool {
        self.before.ends_with(',') && self.changed().all(|it| it == ' ')
    }

    fn is_doubling(&self) -> bool {
        let previous = self.before.chars().next_back().into_iter();
        self.known.is_empty() && shared_length(previous, self.written.chars()) > 0
    }

    /// No size or region jumps from generation 3 to 33, so that is not just another number. 1 to 11 may happen.
    fn is_other_number(&self) -> bool {
        let doubles_generation = self.is_doubling()
            && self.after.is_empty()
            && self.written != "1"
            && (self.before.chars().nth_back(1)).is_some_and(char::is_alphabetic);
        self.changed().all(|it| it.is_ascii_digit()) && !doubles_generation
    }

    fn is_typo_in_code(&self) -> bool {
        let is_letter_for_zero = self.known == "0" && self.written.eq_ignore_ascii_case("o");
        let is_punctuation = self.changed().all(|it| !it.is_alphanumeric());
        self.is_swap()
            || (self.is_doubling() && self.after.is_empty())
            || is_letter_for_zero
            || is_punctuation
            || self.is_in_word()
    }

    /// `Standard` is a word. The `RAGRS` or the `alds` after it are not, and neither is the `B` of `ZoneB`.
    fn is_in_word(&self) -> bool {
        let lead = self.before.trim_end_matches(char::is_alphabetic);
        let rest = self.after.trim_start_matches(char::is_alphabetic);
        let start = &self.before[lead.len()..];
        let end = &self.after[..self.after.len() - rest.len()];
        let letters = format!("{start}{}{end}", self.known);

        let follows_number = lead.ends_with(|it: char| it.is_ascii_digit());
        let is_abbreviation = !lead.is_empty() && !letters.contains(char::is_lowercase);
        let is_lone_capital = start.ends_with(char::is_lowercase)
            && !end.starts_with(char::is_lowercase)
            && self.changed().all(char::is_uppercase);
        let whole = lead.len() + letters.len() + rest.len();
        let needed = WORD_LENGTH - usize::from(whole >= LONG_VALUE);
        letters.chars().all(char::is_alphabetic)
            && letters.chars().count() >= needed
            && !(follows_number || is_abbreviation || is_lone_capital)
    }
}
