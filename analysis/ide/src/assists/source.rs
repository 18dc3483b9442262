//! Pieces of source text that several actions write, in the layout of the file that they go into.

use rowan::TextSize;
use tricep_syntax::{DirectiveKind, SyntaxKind, SyntaxNode};

use tricep_analysis::db::Db;
use tricep_analysis::edit::{TextEdit, indentation_at, insert_line_above, line_start};
use tricep_analysis::files::File;
use tricep_analysis::hir::parse;
use tricep_compiler::diagnostics::Suppressions;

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
