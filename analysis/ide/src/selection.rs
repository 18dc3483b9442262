//! The ever larger pieces of code around a position.

use rowan::{TextRange, TextSize};
use tricep_syntax::SyntaxKind;
use tricep_syntax::ast::Element;

use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::parse;
use tricep_analysis::limits::ANSWER_DEPTH;

/// Outermost first, starting with the whole file unless there are too many. Each lies strictly inside the one before.
pub fn selection_ranges(db: &dyn Db, file: File, offset: TextSize) -> Vec<TextRange> {
    let mut ranges = Vec::new();
    let mut next = Some(Element::root(parse(db, file)));
    while let Some(element) = next {
        ranges.push(element.range());
        ranges.extend(contents(element).filter(|range| range.contains_inclusive(offset)));
        let touching = element
            .children_with_trivia()
            .filter(|child| child.range().contains_inclusive(offset));
        let is_word =
            |child: &Element<'_>| child.kind() < SyntaxKind::LeftBrace || !child.is_token();
        let is_blank = |child: &Element<'_>| {
            matches!(child.kind(), SyntaxKind::Whitespace | SyntaxKind::Newline)
        };
        next = touching
            .filter(|child| is_word(child) && !is_blank(child))
            .last();
    }
    ranges.dedup_by(|inner, outer| inner == outer || !outer.contains_range(*inner));
    ranges.drain(..ranges.len().saturating_sub(2 * ANSWER_DEPTH));
    ranges
}

/// What lies between the quotes or brackets of `element`.
fn contents(element: Element<'_>) -> Option<TextRange> {
    use SyntaxKind::*;
    if element.kind() == String {
        let quote = if element.text().starts_with("'''") {
            "'''"
        } else {
            "'"
        };
        let inner = element.text().strip_prefix(quote)?.strip_suffix(quote)?;
        return Some(TextRange::at(
            element.range().start() + TextSize::of(quote),
            TextSize::of(inner),
        ));
    }
    let mut children = element.children();
    children
        .next()
        .filter(|first| matches!(first.kind(), LeftBrace | LeftBracket | LeftParen))?;
    let inner =
        children.filter(|child| !matches!(child.kind(), RightBrace | RightBracket | RightParen));
    inner.map(Element::range).reduce(TextRange::cover)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use tricep_analysis::testing::Fixture;

    #[test]
    fn selections_grow_through_contents_and_brackets() {
        let fixture = Fixture::new("var a = { b: f('te$0xt', 1), c: 2 } // note");
        let ranges = selection_ranges(&fixture.db, fixture.file, fixture.cursor());
        let shown: String = ranges
            .iter()
            .rev()
            .map(|it| fixture.file.text(&fixture.db)[*it].to_owned() + "\n")
            .collect();
        expect![[r#"
            text
            'text'
            'text', 1
            ('text', 1)
            f('text', 1)
            b: f('text', 1)
            b: f('text', 1), c: 2
            { b: f('text', 1), c: 2 }
            var a = { b: f('text', 1), c: 2 }
            var a = { b: f('text', 1), c: 2 } // note
        "#]]
        .assert_eq(&shown);
    }
}
