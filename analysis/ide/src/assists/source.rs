//! Pieces of source text that several actions write, in the layout of the file that they go into.

use rowan::{TextRange, TextSize};
use tricep_syntax::{DirectiveKind, SyntaxKind, SyntaxNode};

use tricep_analysis::db::Db;
use tricep_analysis::edit::{
    TextEdit, indent_unit, indentation_at, insert_line_above, line_ending, line_start, starts_line,
};
use tricep_analysis::files::File;
use tricep_analysis::hir::parse;
use tricep_compiler::diagnostics::Suppressions;

/// Adds items at the end of an array, an object or an import list. `items` is given the indentation of their lines.
pub(super) fn append(
    db: &dyn Db,
    file: File,
    list: &SyntaxNode,
    items: impl FnOnce(&str) -> Vec<String>,
) -> TextEdit {
    let (ending, range) = (line_ending(db, file), list.text_range());
    let (open, close) = (
        range.start() + TextSize::new(1),
        range.end() - TextSize::new(1),
    );
    let (last, outer) = (
        list.last_child().map(|it| it.text_range()),
        indentation_at(db, file, range.start()),
    );
    if let Some(last) = last.filter(|_| !starts_line(db, file, close)) {
        let added = items(indentation_at(db, file, last.end())).join(", ");
        return TextEdit::insert(file, last.end(), format!(", {added}"));
    }
    let margin = match last.filter(|last| starts_line(db, file, last.start())) {
        Some(last) => indentation_at(db, file, last.start()).to_owned(),
        None => [outer, indent_unit(db, file)].concat(),
    };
    let lines: String = items(&margin)
        .iter()
        .map(|item| [&margin, item.as_str(), ending].concat())
        .collect();
    if starts_line(db, file, close) {
        return TextEdit::insert(file, line_start(db, file, close), lines);
    }
    let kept = TextSize::of(file.text(db)[TextRange::new(open, close)].trim_end());
    TextEdit::replace(
        file,
        TextRange::new(open + kept, close),
        [ending, &lines, outer].concat(),
    )
}

/// Names `code` in a `#disable-next-line` for the line of `offset`. `None` if that line starts in a string or comment.
pub(super) fn disable_next_line(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    code: &str,
) -> Option<TextEdit> {
    if let Some(directive) = Suppressions::of(db, file).above(offset) {
        return Some(TextEdit::insert(
            file,
            directive.range.end(),
            format!(" {code}"),
        ));
    }
    let start = line_start(db, file, offset);
    let token = parse(db, file)
        .syntax()
        .token_at_offset(start)
        .right_biased()?;
    let is_in_comment = token.kind().is_comment() && token.text_range().start() < start;
    let is_in_string = token
        .parent_ancestors()
        .any(|it| it.kind() == SyntaxKind::StringExpr && it.text_range().start() < start);
    let directive = format!("{} {code}", DirectiveKind::DisableNextLine.text());
    (!is_in_comment && !is_in_string).then(|| insert_line_above(db, file, offset, &directive))
}

/// The text of `node` for a line that is indented by `margin`. Strings and comments stay as they are.
pub(super) fn reindented(db: &dyn Db, file: File, node: &SyntaxNode, margin: &str) -> String {
    let old = indentation_at(db, file, node.text_range().start());
    let mut text = String::new();
    for token in node
        .descendants_with_tokens()
        .filter_map(|it| it.into_token())
    {
        match token
            .text()
            .rfind(['\n', '\r'])
            .filter(|_| token.kind() == SyntaxKind::Newline)
        {
            Some(last) => {
                let (above, own) = token.text().split_at(last + 1);
                text.extend([above, margin, own.strip_prefix(old).unwrap_or("")]);
            }
            None => text.push_str(token.text()),
        }
    }
    text
}
