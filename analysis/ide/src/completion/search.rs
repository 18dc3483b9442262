//! Searching a list that is too long to send.

use rowan::TextRange;

use super::{Completer, Item, ItemKind};

impl<'db> Completer<'_, 'db> {
    /// An item that the search has matched. Its filter starts with what was typed, so that no editor drops it again.
    pub(super) fn found(&self, label: &str, kind: ItemKind) -> Item<'db> {
        let typed =
            &self.cursor.text[TextRange::new(self.cursor.range.start(), self.cursor.offset)];
        Item {
            filter: Some(format!("{typed}{label}")),
            ..Item::new(label, kind)
        }
    }
}

/// The runs of letters and digits in `query`.
pub(super) fn words(query: &str) -> Vec<&str> {
    query
        .split(|it: char| !it.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect()
}

/// Whether each of `words` occurs in `text` after the one before it, in any letter case.
pub(super) fn holds_in_order(text: &str, words: &[&str]) -> bool {
    let after = |rest: &'_ [u8], word: &[u8]| {
        let initial = word[0] | 0x20;
        let starts = |part: &[u8]| part[0] | 0x20 == initial && part.eq_ignore_ascii_case(word);
        rest.windows(word.len())
            .position(starts)
            .map(|start| start + word.len())
    };
    words
        .iter()
        .try_fold(0, |done, word| {
            Some(done + after(&text.as_bytes()[done..], word.as_bytes())?)
        })
        .is_some()
}
