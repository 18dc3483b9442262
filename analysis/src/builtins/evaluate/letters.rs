//! .NET's view of text: lengths in UTF-16 units, one-to-one case mapping, and the invariant culture's order.

use std::cmp::Ordering;
use std::sync::LazyLock;

use icu_collator::CollatorBorrowed;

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

pub(crate) fn same_ignoring_case(left: &str, right: &str) -> bool {
    if left.is_ascii() && right.is_ascii() {
        return left.eq_ignore_ascii_case(right);
    }
    left.chars()
        .map(upper_letter)
        .eq(right.chars().map(upper_letter))
}

/// Unicode's default dictionary order: by letter, then by accent, then lower case first.
pub(super) fn collate(left: &str, right: &str) -> Ordering {
    static COLLATOR: LazyLock<CollatorBorrowed<'static>> = LazyLock::new(|| {
        CollatorBorrowed::try_new(Default::default(), Default::default())
            .expect("the root collation is compiled in")
    });
    COLLATOR.compare(left, right)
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
