//! Type expressions.

use tricep_codes as codes;

use super::{decorators, expressions, items, key};
use crate::SyntaxKind::{self, *};
use crate::parser::Parser;

pub(super) fn type_expression(parser: &mut Parser) {
    parser.nested(|parser| {
        let marker = parser.start();
        if parser.upcoming() != Pipe {
            unary(parser);
        }
        if parser.upcoming() == Pipe {
            while parser.upcoming() == Pipe {
                // Official quirk: a union goes on over blank lines, but not over a line of comment.
                if let Some(comment) = parser.comment_line() {
                    let message = "A comment on its own line ends a union. Move it to the end of a member's line.";
                    parser.error_at(comment, codes::EXPECTED_DECLARATION, message);
                }
                parser.bump();
                unary(parser);
            }
            parser.finish(marker, UnionType);
        }
    });
}

fn unary(parser: &mut Parser) {
    if !matches!(parser.current(), Bang | Minus) {
        return access_chain(parser);
    }
    let marker = parser.start();
    parser.bump_prefix();
    parser.nested(access_chain);
    parser.finish(marker, UnaryType);
}

fn access_chain(parser: &mut Parser) {
    let marker = parser.start();
    let Some(kind) = primary(parser) else { return };
    parser.finish(marker, kind);
    while matches!(parser.current(), Dot | LeftBracket | Question | Bang)
        && parser.may_extend_chain()
    {
        let kind = match parser.current() {
            Dot => {
                parser.bump();
                _ = parser.eat(Ident)
                    || parser.eat(Star)
                    || parser.expected(codes::EXPECTED_MEMBER_NAME, "a property's name or `*`");
                if arguments(parser) {
                    GenericType
                } else {
                    MemberType
                }
            }
            LeftBracket => index(parser),
            suffix => {
                parser.bump();
                if suffix == Question {
                    NullableType
                } else {
                    NonNullType
                }
            }
        };
        parser.finish(marker, kind);
    }
}

/// Returns the kind of what it read, for the caller to wrap.
fn primary(parser: &mut Parser) -> Option<SyntaxKind> {
    if expressions::literal(parser) {
        return Some(LiteralType);
    }
    Some(match parser.current() {
        Ident if parser.text() == "resource" && !matches!(parser.second(), Less | Dot) => {
            parser.bump_as(Keyword);
            if parser.at_string() {
                let marker = parser.start();
                expressions::string(parser);
                parser.finish(marker, LiteralType);
            }
            ResourceType
        }
        Ident => {
            parser.bump();
            if arguments(parser) {
                GenericType
            } else {
                NameType
            }
        }
        LeftBrace => {
            items(parser, property);
            ObjectType
        }
        LeftBracket => {
            items(parser, |parser| {
                let marker = parser.start();
                decorators(parser);
                type_expression(parser);
                parser.finish(marker, TupleItem);
            });
            TupleType
        }
        LeftParen => {
            parser.bracketed(|parser| {
                parser.skip_newlines();
                type_expression(parser);
                parser.skip_newlines();
            });
            ParenType
        }
        _ => {
            parser.expected(
                codes::EXPECTED_TYPE,
                "a type such as `string`, `int`, `bool`, `object` or `array`",
            );
            return None;
        }
    })
}

fn index(parser: &mut Parser) -> SyntaxKind {
    let mut kind = ArrayType;
    parser.bracketed(|parser| {
        if !parser.at(End) {
            kind = IndexType;
            if !parser.eat(Star) {
                type_expression(parser);
            }
        }
    });
    kind
}

fn arguments(parser: &mut Parser) -> bool {
    let marker = parser.start();
    if !parser.eat(Less) {
        return false;
    }
    let mut has_more = parser.upcoming() != Greater;
    while has_more {
        if !parser.before_declaration() {
            parser.skip_newlines();
        }
        type_expression(parser);
        has_more = parser.eat(Comma);
    }
    if parser.upcoming() == Greater {
        parser.bump();
    } else {
        parser.expected(
            if parser.at_line_end() {
                codes::EXPECTED_CHARACTER
            } else {
                codes::EXPECTED_SEPARATOR
            },
            "`>`",
        );
    }
    parser.finish(marker, TypeArgList);
    true
}

fn property(parser: &mut Parser) {
    let marker = parser.start();
    decorators(parser);
    if (parser.eat(Star) || key(parser, codes::EXPECTED_TYPE_MEMBER))
        && parser.expect(Colon, "`:` and the property's type")
    {
        type_expression(parser);
    }
    parser.finish(marker, TypeProperty);
}
