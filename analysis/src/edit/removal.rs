//! Deleting a piece of code with the separators and lines that only it needed. Comments beside it stay.

use rowan::{TextLen, TextRange};

use super::TextEdit;
use super::layout::{indentation_at, line_ending, start_with_directive, starts_line};
use crate::db::Db;
use crate::files::File;
use crate::hir::{Decl, ExprId};

/// With its decorators.
pub fn delete_declaration(db: &dyn Db, decl: Decl<'_>) -> TextEdit {
    delete_item(db, decl.file(db), decl.source(db).full)
}

/// Puts `replacement`, or nothing, in the place of a decorator. Its comments go on lines above that, apart from those
/// in the part that the caller has `moved`.
pub fn replace_decorator(
    db: &dyn Db,
    decl: Decl<'_>,
    decorator: ExprId,
    moved: Option<TextRange>,
    replacement: Option<String>,
) -> Option<TextEdit> {
    let (file, node) = (decl.file(db), decl.at(decorator).node(db).parent()?);
    let comments = node
        .descendants_with_tokens()
        .filter(|it| it.kind().is_comment())
        .filter(|it| !moved.is_some_and(|moved| moved.contains_range(it.text_range())));
    let lines: Vec<String> = comments
        .map(|it| it.to_string())
        .chain(replacement)
        .collect();
    let range = node.text_range();
    if lines.is_empty() {
        return Some(delete_item(db, file, range));
    }
    let separator = [
        line_ending(db, file),
        indentation_at(db, file, range.start()),
    ]
    .concat();
    Some(TextEdit::replace(file, range, lines.join(&separator)))
}

/// Deletes a declaration, a decorator, a property or an item of a list, with its comma or its line.
pub fn delete_item(db: &dyn Db, file: File, item: TextRange) -> TextEdit {
    const BLANKS: [char; 2] = [' ', '\t'];
    let text = file.text(db);
    let (before, after) = (
        &text[..item.start().into()],
        text[item.end().into()..].trim_start_matches(BLANKS),
    );
    let between = |before: &str, after: &str| {
        TextEdit::delete(
            file,
            TextRange::new(before.text_len(), text.text_len() - after.text_len()),
        )
    };
    let past_comma = after
        .strip_prefix(',')
        .map(|rest| rest.trim_start_matches(BLANKS));
    let rest = past_comma.unwrap_or(after);
    let next_line = past_line_break(rest).or(rest.is_empty().then_some(rest));
    match next_line {
        Some(below) if starts_line(db, file, item.start()) => {
            let above = &text[..start_with_directive(db, file, item.start()).into()];
            let (above, below) = without_spare_blank_line(above, below);
            between(above, below)
        }
        _ => match before.trim_end_matches(BLANKS).strip_suffix(',') {
            Some(before) if past_comma.is_none() || next_line.is_some() => {
                between(before, &text[item.end().into()..])
            }
            _ => between(before, rest),
        },
    }
}

/// Once the lines between them are gone, a blank line may stand beside another, a bracket, or an end of the file.
fn without_spare_blank_line<'a>(above: &'a str, below: &'a str) -> (&'a str, &'a str) {
    let blank_above = before_line_break(above).filter(|rest| before_line_break(rest).is_some());
    let opens = above.is_empty() || above.trim_end().ends_with(['{', '[']);
    let closes = below.is_empty() || below.trim_start().starts_with(['}', ']']);
    match (blank_above, past_line_break(below)) {
        (blank_above, Some(below)) if opens || blank_above.is_some() => (above, below),
        (Some(above), None) if closes => (above, below),
        _ => (above, below),
    }
}

fn past_line_break(text: &str) -> Option<&str> {
    text.strip_prefix("\r\n")
        .or_else(|| text.strip_prefix(['\n', '\r']))
}

fn before_line_break(text: &str) -> Option<&str> {
    text.strip_suffix("\r\n")
        .or_else(|| text.strip_suffix(['\n', '\r']))
}
