//! Parsing again only the declarations around an edit.
//!
//! The *window* that is parsed again holds the edit and every old error, so all outside it is clean. At each end it
//! takes in one more untouched declaration, a *guard*, which shows that the edit has no effect beyond it:
//!
//! - The grammar looks ahead only into the next declaration, and a stray bracket reaches back only to the last pair. So
//!   the first guard must hold a pair of brackets.
//! - An open string, comment or bracket may run on to any distance. So the last guard must come out as it was.
//!
//! If it does not, the whole text is parsed. Either way the result equals that of [`crate::parse`].

use std::ops::Range;

use rowan::{GreenNode, TextRange, TextSize};

use crate::ast::Element;
use crate::brackets::closes;
use crate::tree_builder::Green;
use crate::{Language, MAX_BYTES, Parse, Parsed, Size, SyntaxKind, parse_text};

/// What one parse of a file leaves for the next.
#[derive(Default)]
pub struct ParseCache {
    text: String,
    last: Option<(Parse, Size)>,
}

/// Some children of the old root.
struct Window {
    children: Range<usize>,
    range: TextRange,
    /// Whether the last child is a guard. Otherwise it is the last of the file.
    has_last_guard: bool,
}

impl ParseCache {
    /// The same result as [`crate::parse`]. Declarations far from the change keep their nodes.
    pub fn parse(&mut self, text: &str, language: Language) -> Parse {
        let (parse, size) = self.reparse(text, language).unwrap_or_else(|| {
            let Parsed { parse, size, .. } = parse_text(text, language);
            (parse, size)
        });
        text.clone_into(&mut self.text);
        self.last = Some((parse.clone(), size));
        parse
    }

    fn reparse(&self, text: &str, language: Language) -> Option<(Parse, Size)> {
        let (old, old_size) = self.last.as_ref()?;
        if old.language != language || old.given_up_at.is_some() || text.len() > MAX_BYTES {
            return None;
        }
        let errors = old.errors.iter().map(|error| error.range.start());
        let troubles = errors.chain(old.breaks.iter().copied());
        let dirty = troubles.fold(replaced(&self.text, text), TextRange::cover_offset);
        let window = Window::around(old, dirty);
        let (start, old_end) = (window.range.start(), window.range.end());
        let end = TextSize::of(text) - (TextSize::of(&self.text) - old_end);
        let Parsed {
            parse: mut new,
            size,
            is_recovering,
        } = parse_text(&text[TextRange::new(start, end)], language);
        // The window's old content is counted again, so the sum only shows when the limits need a closer look.
        let size = Size {
            tokens: old_size.tokens + size.tokens,
            declarations: old_size.declarations + size.declarations,
        };
        if new.given_up_at.is_some() || size.excess().is_some() {
            return None;
        }
        if window.has_last_guard {
            let guard = Element::root(&new).children_with_trivia().last()?;
            let is_same =
                new.green.children().last() == old.green.children().nth(window.children.end - 1);
            if !is_same || is_recovering || new.has_error_in(guard.range()) {
                return None;
            }
        }

        new.green = splice(&old.green, window.children, &new.green);
        new.errors.iter_mut().for_each(|it| it.range += start);
        new.breaks.iter_mut().for_each(|it| *it += start);
        let before = old.directives.iter().filter(|it| it.range.start() < start);
        let inside = new.directives.iter().map(|it| it.moved(0.into(), start));
        let after = old
            .directives
            .iter()
            .filter(|it| it.range.start() >= old_end);
        let after = after.map(|it| it.moved(old_end, end));
        new.directives = before.cloned().chain(inside).chain(after).collect();
        Some((new, size))
    }
}

impl Window {
    fn around(parse: &Parse, dirty: TextRange) -> Window {
        let root = Element::root(parse);
        let all: Vec<Element<'_>> = root.children_with_trivia().collect();
        // The line break before the first guard tells its indentation.
        let first = all.array_windows().rposition(|[line_break, guard]| {
            guard.range().end() < dirty.start()
                && line_break.kind() == SyntaxKind::Newline
                && has_closing_bracket(*guard)
        });
        let last = all
            .iter()
            .position(|it| it.range().start() > dirty.end() && it.kind().is_declaration());
        let start = first.map_or(0.into(), |it| all[it].range().start());
        let end = last.map_or(root, |it| all[it]).range().end();
        Window {
            children: first.unwrap_or(0)..last.map_or(all.len(), |it| it + 1),
            range: TextRange::new(start, end),
            has_last_guard: last.is_some(),
        }
    }
}

fn has_closing_bracket(element: Element<'_>) -> bool {
    closes(element.kind()) || element.children().any(has_closing_bracket)
}

/// The part of `old` that differs from `new`. It may cut characters.
fn replaced(old: &str, new: &str) -> TextRange {
    /// Whole blocks are compared many times faster than single bytes.
    const BLOCK: usize = 64;
    let length = |(old, new): (&[u8], &[u8])| (old == new).then_some(old.len());
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let (mut start, mut tail) = (0, 0);
    for size in [BLOCK, 1] {
        let pairs = old[start..].chunks(size).zip(new[start..].chunks(size));
        start += pairs.map_while(length).sum::<usize>();
    }
    for size in [BLOCK, 1] {
        let [old, new] = [old, new].map(|text| text[start..text.len() - tail].rchunks(size));
        tail += old.zip(new).map_while(length).sum::<usize>();
    }
    TextRange::new((start as u32).into(), ((old.len() - tail) as u32).into())
}

/// `old` with the children of `new` in place of `children`. Those that came out the same keep their old nodes.
fn splice(old: &GreenNode, children: Range<usize>, new: &GreenNode) -> GreenNode {
    let replaced = || old.children().take(children.end).skip(children.start);
    let same_before = replaced()
        .zip(new.children())
        .take_while(|(old, new)| old == new);
    let before = same_before.count();
    let rests = replaced()
        .skip(before)
        .rev()
        .zip(new.children().skip(before).rev());
    let after = rests.take_while(|(old, new)| old == new).count();
    let changed = new
        .children()
        .take(new.children().len() - after)
        .skip(before);
    old.splice_children(
        children.start + before..children.end - after,
        changed.map(|child| -> Green { child.to_owned() }),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{SAMPLE, damage};

    #[test]
    fn an_edit_keeps_the_nodes_of_the_other_declarations() {
        let mut cache = ParseCache::default();
        let [before, after] = [
            "var a = 1\nvar b = [2]\nvar y = 3\nvar z = 4\n",
            "var a = 1\nvar b = [2]\nvar new = (\nvar y = 3\nvar z = 4\n",
        ]
        .map(|text| cache.parse(text, Language::Bicep));
        let nodes = |parse: &Parse| {
            let nodes = parse.green().children().filter_map(|it| it.into_node());
            nodes.map(std::ptr::from_ref).collect::<Vec<_>>()
        };
        let (before, after) = (nodes(&before), nodes(&after));
        assert_eq!(before, [after[0], after[1], after[3], after[4]]);
    }

    #[test]
    fn the_result_never_depends_on_earlier_texts() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut cache = ParseCache::default();
        let indented = SAMPLE.replace("\nvar", "\n   var");
        let (mut text, mut partial) = (String::new(), 0);
        for round in 0..2000 {
            match random.u8(..6) {
                0 | 1 => SAMPLE.clone_into(&mut text),
                2 => text.clone_from(&indented),
                _ => {}
            }
            damage(&mut text, |limit| random.usize(..limit));
            partial += usize::from(cache.reparse(&text, Language::Bicep).is_some());
            let expected = crate::parse(&text, Language::Bicep);
            assert!(
                cache.parse(&text, Language::Bicep) == expected,
                "{round}: {text}"
            );
        }
        assert!(partial > 1000, "{partial}");
    }

    #[test]
    fn the_limit_on_declarations_holds_for_the_whole_text() {
        let mut cache = ParseCache::default();
        let full = "var a = []\n".repeat(crate::MAX_DECLARATIONS);
        assert!(!cache.parse(&full, Language::Bicep).is_too_large());
        assert!(
            cache
                .parse(&(full + "var b = 1"), Language::Bicep)
                .is_too_large()
        );
    }
}
