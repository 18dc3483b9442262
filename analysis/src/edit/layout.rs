//! Inserting lines that look like the rest of their file.

use rowan::{TextRange, TextSize};
use tricep_syntax::{DirectiveKind, SyntaxKind, SyntaxNode};

use super::TextEdit;
use crate::db::Db;
use crate::files::File;
use crate::hir::{line_index, parse};

pub fn line_ending(db: &dyn Db, file: File) -> &'static str {
    line_index(db, file).line_ending().as_str()
}

/// One level of indentation: that of the file's first bracket that ends a line, or else two spaces.
pub fn indent_unit(db: &dyn Db, file: File) -> &str {
    let lines = file
        .text(db)
        .split(['\n', '\r'])
        .filter(|line| !line.is_empty());
    let opened = lines
        .clone()
        .zip(lines.skip(1))
        .filter(|(line, _)| line.trim_end().ends_with(['{', '[']));
    let mut steps =
        opened.filter_map(|(outer, inner)| indentation(inner).strip_prefix(indentation(outer)));
    steps.find(|step| !step.is_empty()).unwrap_or("  ")
}

/// The white space that starts the line of `offset`.
pub fn indentation_at(db: &dyn Db, file: File, offset: TextSize) -> &str {
    indentation(&file.text(db)[usize::from(line_start(db, file, offset))..])
}

/// Puts `text` on a line of its own, indented alike, above the line of `offset` and above its `#disable-next-line`.
pub fn insert_line_above(db: &dyn Db, file: File, offset: TextSize, text: &str) -> TextEdit {
    let line = [
        indentation_at(db, file, offset),
        text,
        line_ending(db, file),
    ]
    .concat();
    TextEdit::insert(file, start_with_directive(db, file, offset), line)
}

/// Puts a `decorator` such as `@secure()` before the declaration or type property that starts at `offset`.
pub fn insert_decorator(db: &dyn Db, file: File, offset: TextSize, decorator: &str) -> TextEdit {
    if starts_line(db, file, offset) {
        return insert_line_above(db, file, offset, decorator);
    }
    let line_break = [
        line_ending(db, file),
        indentation_at(db, file, offset),
        indent_unit(db, file),
    ]
    .concat();
    // A line break separates items, and may not follow a comma.
    let before = file.text(db)[..offset.into()].trim_end_matches([' ', '\t']);
    let separator = TextRange::new(
        TextSize::of(before.strip_suffix(',').unwrap_or(before)),
        offset,
    );
    TextEdit::replace(
        file,
        separator,
        format!("{line_break}{decorator}{line_break}"),
    )
}

/// Puts a property or an item before the one that starts at `offset`, on its own line if that has one.
pub fn insert_item(db: &dyn Db, file: File, offset: TextSize, item: &str) -> TextEdit {
    if starts_line(db, file, offset) {
        insert_line_above(db, file, offset, item)
    } else {
        TextEdit::insert(file, offset, format!("{item}, "))
    }
}

/// Adds items at the end of an array, an object or an import list. `items` is given the indentation of their lines.
pub fn append(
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

/// Whether only white space stands before `offset` on its line.
pub fn starts_line(db: &dyn Db, file: File, offset: TextSize) -> bool {
    file.text(db)[TextRange::new(line_start(db, file, offset), offset)]
        .trim_start()
        .is_empty()
}

/// The start of the line of `offset`, or of the `#disable-next-line` above it.
pub(crate) fn start_with_directive(db: &dyn Db, file: File, offset: TextSize) -> TextSize {
    let (lines, directives) = (line_index(db, file), parse(db, file).directives());
    let last = directives[..directives.partition_point(|it| it.range.start() < offset)].last();
    let above = last.filter(|it| {
        it.kind == DirectiveKind::DisableNextLine
            && lines.line(it.range.start()) + 1 == lines.line(offset)
    });
    line_start(db, file, above.map_or(offset, |it| it.range.start()))
}

pub fn line_start(db: &dyn Db, file: File, offset: TextSize) -> TextSize {
    let lines = line_index(db, file);
    lines.line_range(lines.line(offset)).start()
}

/// The end of the line of `offset` if no more than a `//` comment follows there, or else `offset`.
pub fn past_comment(db: &dyn Db, file: File, offset: TextSize) -> TextSize {
    let lines = line_index(db, file);
    let end = lines.line_range(lines.line(offset)).end().max(offset);
    let rest = file.text(db)[TextRange::new(offset, end)].trim_start();
    if rest.is_empty() || rest.starts_with("//") {
        end
    } else {
        offset
    }
}

/// The start of the line of `offset`, or of the comments and the `#disable-next-line` directly above it.
pub fn start_with_comments(db: &dyn Db, file: File, offset: TextSize) -> TextSize {
    let (lines, mut start) = (line_index(db, file), offset);
    let first = parse(db, file)
        .syntax()
        .token_at_offset(offset)
        .right_biased();
    let earlier = std::iter::successors(first, |token| token.prev_token()).skip(1);
    for token in
        earlier.filter(|it| !matches!(it.kind(), SyntaxKind::Whitespace | SyntaxKind::Newline))
    {
        let range = token.text_range();
        let is_remark = token.kind().is_comment()
            || token
                .text()
                .starts_with(DirectiveKind::DisableNextLine.text());
        if !is_remark
            || !starts_line(db, file, range.start())
            || lines.line(range.end()) + 1 < lines.line(start)
        {
            break;
        }
        start = range.start();
    }
    if starts_line(db, file, start) {
        line_start(db, file, start)
    } else {
        start
    }
}

/// Whether a comment or a directive lies inside `node`.
pub fn has_comments(node: &SyntaxNode) -> bool {
    node.descendants_with_tokens()
        .any(|it| it.kind().is_comment() || it.kind() == SyntaxKind::Directive)
}

/// The text of `node` for a line that is indented by `margin`. Strings and comments stay as they are.
pub fn reindented(db: &dyn Db, file: File, node: &SyntaxNode, margin: &str) -> String {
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

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
