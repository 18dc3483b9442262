//! Formatting of a document or a range. The project's `bicepconfig.json` decides the style, not the editor's options.

use tower_lsp::lsp_types::request::{Formatting, RangeFormatting};
use tower_lsp::lsp_types::{
    DocumentFormattingParams, DocumentRangeFormattingParams, OneOf, TextEdit,
};
use tricep_analysis::config::config;
use tricep_analysis::files::File;
use tricep_analysis::hir::parse;
use tricep_syntax::{TextRange, TextSize, format};

use crate::lsp::{Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.capabilities.document_formatting_provider = Some(OneOf::Left(true));
    router.capabilities.document_range_formatting_provider = Some(OneOf::Left(true));
    router.on::<Formatting>(document);
    router.on::<RangeFormatting>(range);
}

fn document(
    snapshot: &Snapshot,
    params: DocumentFormattingParams,
) -> Result<Option<Vec<TextEdit>>> {
    Ok(edits(
        snapshot,
        snapshot.file(&params.text_document.uri),
        |_| true,
    ))
}

/// Formats the lines that the range touches.
fn range(
    snapshot: &Snapshot,
    params: DocumentRangeFormattingParams,
) -> Result<Option<Vec<TextEdit>>> {
    let file = snapshot.file(&params.text_document.uri);
    let positions = snapshot.positions(file);
    let (range, lines) = (positions.text_range(params.range), positions.lines);
    // A selection of whole lines ends at the start of the next one.
    let last = range
        .end()
        .checked_sub(1.into())
        .filter(|_| !range.is_empty())
        .unwrap_or(range.end());
    let touched = lines
        .line_range(lines.line(range.start()))
        .cover(lines.line_range(lines.line(last)));
    Ok(edits(snapshot, file, |edit| {
        touched.contains_inclusive(edit.end()) && (edit.is_empty() || edit.end() > touched.start())
    }))
}

fn edits(
    snapshot: &Snapshot,
    file: File,
    is_wanted: impl Fn(TextRange) -> bool,
) -> Option<Vec<TextEdit>> {
    let db = &snapshot.db;
    let config = config(db, file);
    // With a broken configuration the style is unknown. The file's diagnostics say so.
    if !snapshot.is_source(file) || config.error().is_some() {
        return None;
    }
    let formatted = format(parse(db, file), &config.formatting);
    let positions = snapshot.positions(file);
    let wanted = differences(file.text(db), &formatted)
        .into_iter()
        .filter(|(range, _)| is_wanted(*range));
    Some(
        wanted
            .map(|(range, text)| positions.text_edit(range, text))
            .collect(),
    )
}

/// Small edits keep the cursor, folds and marks in place. The formatter only changes white space, commas and a
/// union's first `|`, so the two texts align in one pass, where a general diff would be quadratic in a file whose
/// every line moves.
fn differences<'a>(old: &str, new: &'a str) -> Vec<(TextRange, &'a str)> {
    let is_gap = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b',' | b'|');
    let gap_end = |text: &str, at: usize| {
        at + text.as_bytes()[at..]
            .iter()
            .take_while(|byte| is_gap(byte))
            .count()
    };
    let (mut edits, mut old_at, mut new_at) = (Vec::new(), 0, 0);
    loop {
        let (mut old_end, mut new_end) = (gap_end(old, old_at), gap_end(new, new_at));
        let next = old[old_end..]
            .chars()
            .next()
            .filter(|next| new[new_end..].starts_with(*next));
        if next.is_none() {
            (old_end, new_end) = (old.len(), new.len());
        }
        let (before, after) = (&old[old_at..old_end], &new[new_at..new_end]);
        if before != after {
            let mut shared = before
                .bytes()
                .zip(after.bytes())
                .take_while(|(a, b)| a == b && is_gap(a))
                .count();
            // No position lies inside a CRLF.
            shared -= usize::from(before[..shared].ends_with('\r'));
            let range = TextRange::new(
                TextSize::new((old_at + shared) as u32),
                TextSize::new(old_end as u32),
            );
            edits.push((range, &after[shared..]));
        }
        let Some(next) = next else { return edits };
        (old_at, new_at) = (old_end + next.len_utf8(), new_end + next.len_utf8());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_gaps_that_differ_are_edited() {
        let edits = differences("var a  = [1,2]\n", "var a = [1, 2]\n");
        let edits: Vec<_> = edits
            .into_iter()
            .map(|(range, text)| (std::ops::Range::<usize>::from(range), text))
            .collect();
        assert_eq!(edits, [(6..7, ""), (12..12, " ")]);
        assert_eq!(
            differences("type a = | 1\nvar b=2", "type a = 1\nvar b =2").len(),
            2
        );
    }

    #[test]
    fn edits_turn_any_text_into_any_other() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["a", "é", "è", " ", "\n", "\r\n", "\r", ","];
        for _ in 0..2000 {
            let mut text = || {
                (0..random.usize(..8))
                    .map(|_| pieces[random.usize(..pieces.len())])
                    .collect::<String>()
            };
            let (old, new) = (text(), text());
            let mut edited = old.clone();
            for (range, text) in differences(&old, &new).into_iter().rev() {
                let splits_break = |at: TextSize| {
                    old[..at.into()].ends_with('\r') && old[at.into()..].starts_with('\n')
                };
                assert!(
                    !splits_break(range.start()) && !splits_break(range.end()),
                    "{old:?} {new:?}"
                );
                edited.replace_range(std::ops::Range::<usize>::from(range), text);
            }
            assert_eq!(edited, new, "{old:?}");
        }
    }
}
