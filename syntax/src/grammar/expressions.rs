//! Expressions. A rule that finds nothing it can read reports that, and takes no token.

use rowan::TextRange;
use tricep_codes as codes;

use super::declarations::{declaration, stray_decorators};
use super::{List, comma_separated, decorators, items, key, literal_word, name};
use crate::SyntaxKind::*;
use crate::literals;
use crate::parser::Parser;

/// Whether an object may hold nested resources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Body {
    Plain,
    Resource,
}

pub(super) fn expression(parser: &mut Parser) {
    parser.nested(|parser| {
        let marker = parser.start();
        binary(parser, 0);
        if parser.upcoming() != Question || !parser.may_extend_chain() {
            return;
        }
        parser.bump();
        expression(parser);
        if parser.upcoming() == Colon {
            parser.bump();
            expression(parser);
        } else {
            parser.expected(
                codes::EXPECTED_CHARACTER,
                "`:` and the value for a false condition",
            );
        }
        parser.finish(marker, TernaryExpr);
    });
}

/// What follows `=>`, which may start on a later line.
pub(super) fn arrow_body(parser: &mut Parser) {
    if !parser.before_declaration() {
        parser.skip_newlines();
    }
    expression(parser);
}

/// A value with the accesses, calls and `!` that follow it.
pub(super) fn access_chain(parser: &mut Parser) {
    let marker = parser.start();
    if !primary(parser) {
        return;
    }
    while matches!(parser.current(), Dot | LeftBracket | DoubleColon | Bang)
        && parser.may_extend_chain()
    {
        let kind = match parser.current() {
            Dot => member(parser),
            LeftBracket => {
                parser.bracketed(index);
                IndexExpr
            }
            DoubleColon => {
                parser.bump();
                name(
                    parser,
                    codes::EXPECTED_MEMBER_NAME,
                    "the name of a nested resource",
                );
                ChildExpr
            }
            _ => {
                parser.bump();
                NonNullExpr
            }
        };
        parser.finish(marker, kind);
    }
}

/// Reads an integer, a string, `true`, `false` or `null`, if one is there.
pub(super) fn literal(parser: &mut Parser) -> bool {
    let kind = match parser.current() {
        String | StringStart => {
            string(parser);
            return true;
        }
        Int => Some(Int),
        Ident => literal_word(parser.text()),
        _ => None,
    };
    let Some(kind) = kind else { return false };
    if kind == Int && literals::integer(parser.text(), parser.is_after_negation()).is_none() {
        parser.error(
            codes::INTEGER_TOO_LARGE,
            "This number does not fit a signed 64-bit integer.",
        );
    }
    let marker = parser.start();
    parser.bump_as(kind);
    parser.finish(marker, Literal);
    true
}

pub(super) fn string(parser: &mut Parser) {
    let marker = parser.start();
    while matches!(parser.upcoming(), StringStart | StringMiddle) {
        parser.hole(|parser| {
            parser.skip_newlines();
            expression(parser);
            if !parser.at(End) {
                parser.expected(
                    codes::EXTRA_TEXT_IN_INTERPOLATION,
                    "`}` after the one expression that `${...}` holds",
                );
            }
        });
        if parser.upcoming() != StringMiddle {
            break;
        }
    }
    if matches!(parser.upcoming(), String | StringEnd) {
        parser.bump();
    }
    parser.finish(marker, StringExpr);
}

pub(super) fn object(parser: &mut Parser, body: Body) {
    if !parser.at(LeftBrace) {
        parser.expected(codes::EXPECTED_CHARACTER, "`{`");
        return;
    }
    let marker = parser.start();
    items(parser, |parser| entry(parser, body));
    parser.finish(marker, ObjectExpr);
}

/// Reads the object of a resource or module, with its condition, if one is there.
pub(super) fn deployment_body(parser: &mut Parser, body: Body) -> bool {
    let marker = parser.start();
    if parser.eat_keyword("if") {
        if parser.at(LeftParen) {
            parenthesised(parser);
        } else {
            parser.expected(codes::EXPECTED_CHARACTER, "a condition in parentheses");
            parser.skip_while(|parser| !parser.at(Newline) && !parser.at(LeftBrace));
        }
        object(parser, body);
        parser.finish(marker, IfExpr);
    } else if parser.at(LeftBrace) {
        object(parser, body);
    } else {
        return false;
    }
    true
}

/// `deployment` is set for the loop of a resource or module.
pub(super) fn for_loop(parser: &mut Parser, deployment: Option<Body>) {
    let marker = parser.start();
    parser.bracketed(|parser| {
        parser.skip_newlines();
        if !parser.eat_keyword("for") {
            parser.expected(codes::EXPECTED_KEYWORD, "`for`");
            return;
        }
        loop_variables(parser);
        _ = parser.eat_keyword("in") || parser.expected(codes::EXPECTED_KEYWORD, "`in`");
        expression(parser);
        parser.expect(Colon, "`:` and the loop's body");
        match deployment {
            Some(body) => {
                _ = deployment_body(parser, body)
                    || parser.expected(codes::EXPECTED_LOOP_BODY, "a body: `{` or `if`")
            }
            None => expression(parser),
        }
        parser.skip_newlines();
    });
    parser.finish(marker, ForExpr);
}

fn loop_variables(parser: &mut Parser) {
    if parser.at(LeftParen) {
        if variables(parser) != 2 {
            parser.error(
                codes::INVALID_LOOP_VARIABLES,
                "A loop's parentheses hold two names, as in `(item, index)`.",
            );
        }
    } else if parser.at(Ident) && (parser.text() != "in" || parser.second_text() == "in") {
        variable(parser);
    } else {
        parser.expected(
            codes::EXPECTED_LOOP_VARIABLE,
            "a name for the item, or `(item, index)`",
        );
    }
}

/// Returns how many there are.
fn variables(parser: &mut Parser) -> usize {
    let marker = parser.start();
    let mut count = 0;
    comma_separated(parser, List::Parameters, |parser| {
        count += usize::from(variable(parser))
    });
    parser.finish(marker, ParamList);
    count
}

fn variable(parser: &mut Parser) -> bool {
    let marker = parser.start();
    let found = name(parser, codes::EXPECTED_VARIABLE_NAME, "a variable's name");
    parser.finish(marker, Param);
    found
}

fn binary(parser: &mut Parser, weaker: u8) {
    let marker = parser.start();
    unary(parser);
    while let Some(precedence) = parser
        .current()
        .precedence()
        .filter(|&precedence| precedence > weaker)
        && parser.may_extend_chain()
    {
        parser.bump();
        parser.nested(|parser| binary(parser, precedence));
        parser.finish(marker, BinaryExpr);
    }
}

fn unary(parser: &mut Parser) {
    if !matches!(parser.current(), Bang | Minus) {
        return access_chain(parser);
    }
    let marker = parser.start();
    parser.bump_prefix();
    parser.nested(access_chain);
    parser.finish(marker, UnaryExpr);
}

fn primary(parser: &mut Parser) -> bool {
    if literal(parser) {
        return true;
    }
    if parser.is_in_hole() && matches!(parser.current(), LeftBrace | LeftBracket) {
        parser.error(
            codes::LITERAL_IN_INTERPOLATION,
            "An object or array cannot be written inside `${...}`. Put it in a variable.",
        );
    }
    let marker = parser.start();
    match parser.current() {
        Ident if parser.second() == Arrow => lambda(parser),
        Ident => {
            parser.bump();
            let kind = if arguments(parser) {
                CallExpr
            } else {
                NameExpr
            };
            parser.finish(marker, kind);
        }
        LeftParen if parser.after_bracket() == Arrow => lambda(parser),
        LeftParen => parenthesised(parser),
        LeftBrace => object(parser, Body::Plain),
        LeftBracket if parser.second_text() == "for" => for_loop(parser, None),
        LeftBracket => {
            items(parser, |parser| {
                if parser.at(Ellipsis) {
                    spread(parser)
                } else {
                    expression(parser)
                }
            });
            parser.finish(marker, ArrayExpr);
        }
        _ => {
            parser.expected(codes::EXPECTED_EXPRESSION, "a value");
            parser.skip_while(|parser| parser.at(Unknown));
            return false;
        }
    }
    true
}

fn lambda(parser: &mut Parser) {
    let marker = parser.start();
    if parser.at(LeftParen) {
        variables(parser);
    } else {
        variable(parser);
    }
    parser.eat(Arrow);
    arrow_body(parser);
    parser.finish(marker, LambdaExpr);
}

fn parenthesised(parser: &mut Parser) {
    let marker = parser.start();
    let opening = TextRange::at(parser.offset(), 1.into());
    let mut has_line_break = false;
    parser.bracketed(|parser| {
        has_line_break = parser.is_before_newline();
        parser.skip_newlines();
        let is_empty = matches!(parser.current(), End | Comma);
        if !is_empty {
            expression(parser);
            has_line_break |= parser.is_before_newline();
            parser.skip_newlines();
        }
        if is_empty || parser.at(Comma) {
            parser.error(
                codes::INVALID_PARENTHESES,
                "Parentheses hold one value. For a list, use `[...]`.",
            );
        }
    });
    // Official quirk: a line break beside the value counts as a second value.
    if has_line_break {
        let message =
            "A value in parentheses must start on the line of `(` and end on the line of `)`.";
        parser.error_at(opening, codes::INVALID_PARENTHESES, message);
    }
    parser.finish(marker, ParenExpr);
}

fn arguments(parser: &mut Parser) -> bool {
    let found = parser.at(LeftParen);
    if found {
        let marker = parser.start();
        comma_separated(parser, List::Arguments, expression);
        parser.finish(marker, ArgList);
    }
    found
}

fn member(parser: &mut Parser) -> crate::SyntaxKind {
    parser.bump();
    if parser.eat(Question) && parser.at(Ident) && parser.second() == LeftParen {
        parser.error(
            codes::SAFE_CALL,
            "`.?` cannot call a function. Use `.`, under a condition if need be.",
        );
    }
    name(
        parser,
        codes::EXPECTED_MEMBER_NAME,
        "the name of a property or function",
    );
    if arguments(parser) {
        CallExpr
    } else {
        MemberExpr
    }
}

fn index(parser: &mut Parser) {
    parser.eat(Question);
    parser.eat(Caret);
    if parser.at(End) {
        parser.expected(
            codes::EMPTY_INDEX,
            "an index or a property's name in quotes",
        );
    } else {
        expression(parser);
    }
}

fn entry(parser: &mut Parser, body: Body) {
    let marker = parser.start();
    let last_decorator = decorators(parser);
    if body == Body::Resource
        && parser.at_word("resource")
        && matches!(parser.second(), Ident | String)
    {
        return parser.nested(|parser| declaration(parser, marker, ResourceDecl));
    }
    stray_decorators(parser, marker, last_decorator);
    if parser.at(End) {
        return;
    }
    if parser.at(Ellipsis) {
        return spread(parser);
    }
    let marker = parser.start();
    if key(parser, codes::EXPECTED_PROPERTY_NAME) {
        if parser.expect(Colon, "`:` after the property's name") || !parser.at_line_end() {
            parser.skip_while(|parser| parser.is_recovering() && parser.at(Assign));
            expression(parser);
        }
        parser.finish(marker, Property);
    }
}

fn spread(parser: &mut Parser) {
    let marker = parser.start();
    parser.bump();
    expression(parser);
    parser.finish(marker, Spread);
}
