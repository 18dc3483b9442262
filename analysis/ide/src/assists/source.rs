//! Pieces of source text that several actions write, in the layout of the file that they go into.

use rowan::TextSize;
use tricep_syntax::{DirectiveKind, SyntaxKind};

use tricep_analysis::db::Db;
use tricep_analysis::edit::{TextEdit, insert_line_above, line_start};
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
