//! Pairs brackets before parsing, so that no error inside a pair can reach beyond it.
//!
//! Layout never matters where brackets balance. Where they don't, indentation tells which one was left open.

use crate::SyntaxKind::{self, *};
use crate::grammar::starts_declaration;
use crate::parser::Lexeme;

/// Sets `Lexeme::extent` of each opening bracket and of each string piece that opens a hole.
pub(crate) fn pair(text: &str, lexemes: &mut [Lexeme]) {
    if pair_balanced(text, lexemes) {
        return;
    }
    let mut index = 0;
    while index < lexemes.len() {
        index = match lexemes[index].extent {
            Extent::Closed(end) => end as usize,
            _ if opens(lexemes[index].kind) => pair_by_layout(text, lexemes, index),
            _ => index + 1,
        };
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    None,
    /// With the index of the closing bracket.
    Closed(u32),
    /// With the index of the first lexeme that is no longer inside.
    Unclosed(u32),
}

pub(crate) fn closes(kind: SyntaxKind) -> bool {
    matches!(
        kind,
        RightBrace | RightBracket | RightParen | StringMiddle | StringEnd
    )
}

fn opens(kind: SyntaxKind) -> bool {
    matches!(
        kind,
        LeftBrace | LeftBracket | LeftParen | StringStart | StringMiddle
    )
}

fn is_pair(opening: SyntaxKind, closing: SyntaxKind) -> bool {
    matches!(
        (opening, closing),
        (LeftBrace, RightBrace)
            | (LeftBracket, RightBracket)
            | (LeftParen, RightParen)
            | (StringStart | StringMiddle, StringMiddle | StringEnd)
    )
}

/// Pairs the brackets that hold nothing unbalanced. Returns whether that is all of them.
fn pair_balanced(text: &str, lexemes: &mut [Lexeme]) -> bool {
    let mut open: Vec<usize> = Vec::new();
    let mut is_balanced = true;
    let mut last_outermost = None;
    for index in 0..lexemes.len() {
        let Lexeme {
            kind, starts_line, ..
        } = lexemes[index];
        let is_problem = match open.last() {
            Some(&last) if closes(kind) && is_pair(lexemes[last].kind, kind) => {
                lexemes[last].extent = Extent::Closed(index as u32);
                open.pop();
                last_outermost = open.is_empty().then_some(last);
                false
            }
            Some(_) if closes(kind) => true,
            // A bracket too many: the pair before it probably closed too early.
            None if closes(kind) => {
                if let Some(opening) = last_outermost.take() {
                    lexemes[opening].extent = Extent::None;
                }
                true
            }
            // Only a nested resource and a function's parameter look like a declaration, and are none.
            Some(&last) if starts_line && kind == Ident && lexemes[last].kind != LeftParen => {
                starts_declaration(text, &lexemes[index..])
                    && lexemes[index].text(text) != "resource"
            }
            _ => false,
        };
        if is_problem {
            is_balanced = false;
            open.clear();
        }
        if opens(kind) {
            open.push(index);
        }
    }
    is_balanced && open.is_empty()
}

/// Pairs the bracket at `start` and all inside it. Returns the index after them.
fn pair_by_layout(text: &str, lexemes: &mut [Lexeme], start: usize) -> usize {
    let mut open = vec![start];
    let mut line_start = start;
    let mut index = start + 1;
    loop {
        let lexeme = lexemes[index];
        let mut kept = open.len();
        if lexeme.kind == End {
            kept = 0;
        } else if lexeme.starts_line {
            line_start = index;
            while kept > 0
                && is_outside(text, &lexemes[index..], &lexemes[open[kept - 1]], kept == 1)
            {
                kept -= 1;
            }
        }
        let partner = closes(lexeme.kind)
            .then(|| partner(lexemes, &open[..kept], index, line_start))
            .flatten();
        for unclosed in open.drain(partner.map_or(kept, |position| position + 1)..) {
            lexemes[unclosed].extent = Extent::Unclosed(index as u32);
        }
        if let Some(opening) = partner.and_then(|_| open.pop()) {
            lexemes[opening].extent = Extent::Closed(index as u32);
        }
        if open.is_empty() {
            return index;
        }
        if opens(lexeme.kind) {
            open.push(index);
        }
        index += 1;
    }
}

/// Whether `line` is indented too little to lie inside `bracket`.
fn is_outside(text: &str, line: &[Lexeme], bracket: &Lexeme, is_outermost: bool) -> bool {
    let first = line[0];
    match first.kind {
        _ if bracket.kind.is_string_piece() => false,
        _ if closes(first.kind) => first.indent < bracket.indent && !is_outermost,
        Question | Colon | Pipe | Comma => false,
        _ if first.indent > bracket.indent => false,
        At => true,
        _ => !is_outermost && bracket.indent > 0 || starts_declaration(text, line),
    }
}

/// The position in `open` of the bracket that `closing` closes, unless it is a stray one.
fn partner(lexemes: &[Lexeme], open: &[usize], closing: usize, line_start: usize) -> Option<usize> {
    /// Bounds the search, which a stray bracket would otherwise repeat over the whole stack.
    const REACH: usize = 8;
    let kind = lexemes[closing].kind;
    if kind.is_string_piece() {
        return open
            .iter()
            .rposition(|&opening| lexemes[opening].kind.is_string_piece());
    }
    for (position, &opening) in open.iter().enumerate().rev().take(REACH) {
        if is_pair(lexemes[opening].kind, kind) {
            let is_too_deep =
                closing == line_start && lexemes[closing].indent > lexemes[opening].indent;
            return (!is_too_deep).then_some(position);
        }
        let spans_lines = opening < line_start && !closes(lexemes[line_start].kind);
        if spans_lines || lexemes[opening].kind.is_string_piece() {
            break;
        }
    }
    None
}
