//! The grammar, as recursive descent. This file has the rules that declarations, expressions and types share.

mod declarations;
mod expressions;
#[cfg(test)]
mod tests;
mod types;

use rowan::TextRange;
use tricep_codes::{self as codes, Code};

pub(crate) use self::declarations::{file, starts_declaration};
use crate::SyntaxKind::{self, *};
use crate::parser::Parser;

/// The bracket of an object, array or import: items stand on their own lines, or on one line with commas.
fn items(parser: &mut Parser, item: impl Fn(&mut Parser)) {
    let least_indent = parser.indent().saturating_add(2);
    parser.bracketed(|parser| {
        while parser.next_item() {
            let indent = parser.indent().max(least_indent);
            item(parser);
            if !parser.at_line_end() && !parser.at(Comma) {
                parser.expected(codes::EXPECTED_SEPARATOR, "`,` or a new line");
                parser.skip_while(|parser| !parser.at(Newline) && !parser.at(Comma));
            }
            if parser.is_recovering() && parser.at(Newline) {
                parser.skip_lines_deeper_than(indent);
            }
            if parser.at(Comma) {
                if parser.is_last_on_line() {
                    parser.error(
                        codes::COMMA_BEFORE_NEW_LINE,
                        "Remove this comma: a new line already separates items.",
                    );
                }
                parser.bump();
            }
        }
    });
}

/// What stands in a pair of parentheses. Only parameters may end with a comma.
#[derive(Clone, Copy, PartialEq, Eq)]
enum List {
    Arguments,
    Parameters,
}

/// The parentheses of a call, function or lambda: commas separate items, and lines may break around them.
fn comma_separated(parser: &mut Parser, list: List, mut item: impl FnMut(&mut Parser)) {
    parser.bracketed(|parser| {
        let mut has_more = parser.next_item();
        while has_more {
            item(parser);
            if !parser.at_line_end() && !parser.at(Comma) {
                parser.expected(codes::EXPECTED_SEPARATOR, "`,` or `)`");
                parser.skip_while(|parser| !parser.at(Newline) && !parser.at(Comma));
            }
            has_more = !parser.at(End);
            if has_more && !parser.eat(Comma) {
                parser.error(
                    codes::EXPECTED_COMMA,
                    "End this line with `,` to separate it from the next item.",
                );
                if parser.upcoming() == Comma {
                    parser.bump();
                }
            }
            has_more &= parser.next_item() || list == List::Arguments;
        }
    });
}

/// Returns the range of the last one.
fn decorators(parser: &mut Parser) -> Option<TextRange> {
    let mut last = None;
    while parser.at(At) {
        let (marker, start) = (parser.start(), parser.offset());
        parser.bump();
        if parser.at(Ident) {
            parser.nested(expressions::access_chain);
        } else {
            parser.expected(
                codes::EXPECTED_DECORATOR,
                "a decorator such as `description(...)`",
            );
        }
        if !parser.at_line_end() {
            parser.expected(codes::EXPECTED_NEW_LINE, "a new line after the decorator");
            parser.skip_while(|parser| !parser.at(Newline) && !parser.before_declaration());
        }
        parser.finish(marker, Decorator);
        last = Some(parser.previous_end().cover_offset(start));
        parser.next_item();
    }
    last
}

/// A word other than `true`, `false` and `null`.
fn name(parser: &mut Parser, code: Code, description: &str) -> bool {
    let found = parser.at(Ident) && literal_word(parser.text()).is_none();
    if found {
        parser.bump();
    }
    found || parser.expected(code, description)
}

/// The key of a property, in an object or an object type. Skips the item if there is none.
fn key(parser: &mut Parser, code: Code) -> bool {
    if parser.at_string() {
        expressions::string(parser);
    } else if !name(parser, code, "a property's name") {
        parser.skip_while(|parser| !parser.at(Newline) && !parser.at(Comma));
        return false;
    }
    true
}

fn literal_word(word: &str) -> Option<SyntaxKind> {
    match word {
        "true" => Some(True),
        "false" => Some(False),
        "null" => Some(Null),
        _ => None,
    }
}
