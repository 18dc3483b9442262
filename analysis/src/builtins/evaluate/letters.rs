//! .NET's view of text: lengths in UTF-16 units, one-to-one case mapping, and the invariant culture's order.

use std::cmp::Ordering;

pub(crate) fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

pub(super) fn slice(text: &str, start: usize, count: usize) -> String {
    let units = text.encode_utf16().skip(start).take(count);
    char::decode_utf16(units)
        .map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER))
        .collect()
}

/// Also the form in which strings are compared when case is ignored. The length does not change.
pub(crate) fn upper(text: &str) -> String {
    text.chars().map(upper_letter).collect()
}

pub(super) fn lower(text: &str) -> String {
    text.chars()
        .map(|letter| single(letter.to_lowercase()).unwrap_or(letter))
        .collect()
}

pub(super) fn same_ignoring_case(left: &str, right: &str) -> bool {
    left.chars()
        .map(upper_letter)
        .eq(right.chars().map(upper_letter))
}

/// Dictionary order, with lower case first in a tie. `None` if that would take the Unicode collation tables.
pub(super) fn collate(left: &str, right: &str) -> Option<Ordering> {
    const ORDER: &str =
        "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
    let key = |text: &str| {
        let letters: Option<Vec<usize>> = text
            .chars()
            .map(|letter| ORDER.find(letter.to_ascii_lowercase()))
            .collect();
        Some((
            letters?,
            text.chars().map(char::is_uppercase).collect::<Vec<bool>>(),
        ))
    };
    if left == right {
        Some(Ordering::Equal)
    } else {
        Some(key(left)?.cmp(&key(right)?))
    }
}

fn upper_letter(letter: char) -> char {
    // The invariant culture keeps the Turkish dotless i apart from the Latin one.
    if letter == 'ı' {
        letter
    } else {
        single(letter.to_uppercase()).unwrap_or(letter)
    }
}

fn single(mut letters: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if letters.len() == 1 {
        letters.next()
    } else {
        None
    }
}
