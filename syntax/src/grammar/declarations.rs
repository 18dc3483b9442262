//! Files and their declarations.

use rowan::TextRange;
use tricep_codes::{self as codes, Code};

use super::expressions::{self, Body, expression};
use super::types::type_expression;
use super::{List, comma_separated, decorators, items, name};
use crate::Language;
use crate::SyntaxKind::{self, *};
use crate::brackets::closes;
use crate::parser::{Lexeme, Parser};
use crate::tree_builder::Marker;

pub(crate) fn file(parser: &mut Parser, language: Language) {
    while parser.next_item() {
        let marker = parser.start();
        let last_decorator = decorators(parser);
        match declaration_kind(parser.text(), language).filter(|_| parser.at(Ident)) {
            Some(kind) => declaration(parser, marker, kind),
            None if parser.at(End) => stray_decorators(parser, marker, last_decorator),
            None => {
                parser.finish(marker, StrayDecorators);
                unknown_declaration(parser, language);
            }
        }
    }
}

/// Whether `line` starts like a declaration, and unlike any property or expression.
pub(crate) fn starts_declaration(text: &str, line: &[Lexeme]) -> bool {
    let [
        first @ Lexeme { kind: Ident, .. },
        second @ Lexeme {
            starts_line: false, ..
        },
        ..,
    ] = line
    else {
        return false;
    };
    if !matches!(second.kind, Ident | String | Assign | LeftBrace | Star) {
        return false;
    }
    let word = first.text(text);
    match declaration_kind(word, Language::Bicep)
        .or_else(|| declaration_kind(word, Language::Parameters))
    {
        Some(TargetScopeDecl) => second.kind == Assign,
        Some(ImportDecl) => matches!(second.kind, LeftBrace | Star),

        Some(ResourceDecl | ModuleDecl | TestDecl | ExtensionDecl | UsingDecl | ExtendsDecl) => {
            matches!(second.kind, Ident | String)
        }
        Some(_) => second.kind == Ident,
        None => false,
    }
}

/// Reads from the keyword on. `marker` stands before the decorators.
pub(super) fn declaration(parser: &mut Parser, marker: Marker, kind: SyntaxKind) {
    let indent = parser.indent();
    parser.bump_as(Keyword);
    match kind {
        TargetScopeDecl => assignment(parser),
        MetadataDecl => named(
            parser,
            codes::EXPECTED_METADATA_NAME,
            "a name for the metadata",
            assignment,
        ),
        ParamDecl => named(
            parser,
            codes::EXPECTED_PARAMETER_NAME,
            "a name for the parameter",
            parameter,
        ),
        ParamValueDecl => named(
            parser,
            codes::EXPECTED_PARAMETER_NAME,
            "the name of a parameter",
            assignment,
        ),
        VarDecl => named(
            parser,
            codes::EXPECTED_VARIABLE_NAME,
            "a name for the variable",
            variable,
        ),
        TypeDecl => named(
            parser,
            codes::EXPECTED_TYPE_NAME,
            "a name for the type",
            type_alias,
        ),
        FuncDecl => named(
            parser,
            codes::EXPECTED_VARIABLE_NAME,
            "a name for the function",
            function,
        ),
        ResourceDecl => named(
            parser,
            codes::EXPECTED_RESOURCE_NAME,
            "a name for the resource",
            resource,
        ),
        ModuleDecl => named(
            parser,
            codes::EXPECTED_MODULE_NAME,
            "a name for the module",
            module,
        ),
        TestDecl => named(
            parser,
            codes::EXPECTED_TEST_NAME,
            "a name for the test",
            test,
        ),
        OutputDecl => named(
            parser,
            codes::EXPECTED_OUTPUT_NAME,
            "a name for the output",
            output,
        ),
        AssertDecl => named(
            parser,
            codes::EXPECTED_ASSERTION_NAME,
            "a name for the assertion",
            assignment,
        ),
        ExtensionConfigDecl => named(
            parser,
            codes::EXPECTED_ALIAS,
            "the alias of an extension",
            extension_config,
        ),
        ImportDecl => import(parser),
        ExtensionDecl => extension(parser),
        UsingDecl => using(parser),
        _ => target(
            parser,
            codes::EXPECTED_EXTENDS_PATH,
            "the path of a parameter file, in quotes",
        ),
    }
    if !parser.at_line_end() {
        parser.expected(codes::EXPECTED_NEW_LINE, "a new line after the declaration");
    }
    if parser.is_recovering() {
        parser.skip_lines_deeper_than(indent);
    }
    parser.finish(marker, kind);
}

/// Wraps and reports the decorators since `marker`, if there are any.
pub(super) fn stray_decorators(parser: &mut Parser, marker: Marker, last: Option<TextRange>) {
    let Some(last) = last else { return };
    parser.finish(marker, StrayDecorators);
    let callee = parser
        .source(last)
        .split('(')
        .next()
        .and_then(|callee| callee.rsplit(['@', '.']).next());
    let (code, subject) = match callee {
        Some("batchSize") => (codes::EXPECTED_LOOP_AFTER_DECORATOR, "a resource or module"),
        Some("allowed") => (codes::EXPECTED_PARAMETER_AFTER_DECORATOR, "a parameter"),
        Some(
            "secure" | "minLength" | "maxLength" | "minValue" | "maxValue" | "metadata" | "sealed"
            | "discriminator",
        ) => (
            codes::EXPECTED_TYPED_DECLARATION,
            "a parameter, output or type",
        ),
        _ => (codes::DECORATOR_WITHOUT_DECLARATION, "a declaration"),
    };
    parser.error_at(
        last,
        code,
        &format!("This decorator has nothing to decorate. Put {subject} below it, or remove it."),
    );
}

fn declaration_kind(keyword: &str, language: Language) -> Option<SyntaxKind> {
    Some(match (keyword, language) {
        ("var", _) => VarDecl,
        ("type", _) => TypeDecl,
        ("import", _) => ImportDecl,
        ("param", Language::Bicep) => ParamDecl,
        ("resource", Language::Bicep) => ResourceDecl,
        ("module", Language::Bicep) => ModuleDecl,
        ("output", Language::Bicep) => OutputDecl,
        ("func", Language::Bicep) => FuncDecl,
        ("metadata", Language::Bicep) => MetadataDecl,
        ("targetScope", Language::Bicep) => TargetScopeDecl,
        ("extension", _) => ExtensionDecl,
        ("test", Language::Bicep) => TestDecl,
        ("assert", Language::Bicep) => AssertDecl,
        ("param", Language::Parameters) => ParamValueDecl,
        ("using", Language::Parameters) => UsingDecl,
        ("extends", Language::Parameters) => ExtendsDecl,
        ("extensionConfig", Language::Parameters) => ExtensionConfigDecl,
        _ => return None,
    })
}

fn unknown_declaration(parser: &mut Parser, language: Language) {
    match language {
        Language::Bicep => parser.expected(
            codes::EXPECTED_DECLARATION,
            "a declaration such as `param`, `var`, `resource` or `module`",
        ),
        Language::Parameters => parser.expected(
            codes::INVALID_PARAMETER_FILE_DECLARATION,
            "`using`, `extends`, `import`, `param`, `var` or `type`",
        ),
    };
    let indent = parser.indent();
    parser.skip_while(|parser| {
        let is_next = parser.indent() == 0 && !closes(parser.upcoming());
        !parser.at(Newline)
            || !(is_next || parser.before_declaration() && parser.indent() <= indent)
    });
}

fn named(parser: &mut Parser, code: Code, description: &str, rest: fn(&mut Parser)) {
    if !name(parser, code, description) {
        parser.skip_while(|parser| matches!(parser.current(), Int | Unknown));
    }
    rest(parser);
}

fn assignment(parser: &mut Parser) {
    if equals_sign(parser) {
        expression(parser);
    }
}

/// Returns whether a value follows, with or without the sign.
fn equals_sign(parser: &mut Parser) -> bool {
    if parser.expect(Assign, "`=`") {
        return true;
    }
    parser.skip_while(|parser| {
        !matches!(parser.current(), Newline | Assign | LeftBrace | LeftBracket)
    });
    parser.eat(Assign) || !parser.at_line_end()
}

fn parameter(parser: &mut Parser) {
    type_expression(parser);
    if !parser.at_line_end() {
        if !parser.at(Assign) {
            parser.expected(
                codes::EXPECTED_DEFAULT_VALUE,
                "`=` and a default value, or a new line",
            );
        }
        assignment(parser);
    }
}

fn variable(parser: &mut Parser) {
    if !parser.at(Assign) && !parser.at_line_end() {
        type_expression(parser);
    }
    assignment(parser);
}

fn output(parser: &mut Parser) {
    type_expression(parser);
    assignment(parser);
}

fn type_alias(parser: &mut Parser) {
    if equals_sign(parser) {
        type_expression(parser);
    }
}

fn function(parser: &mut Parser) {
    if !parser.at(LeftParen) {
        parser.expected(
            codes::EXPECTED_CHARACTER,
            "`(` and the function's parameters",
        );
        return;
    }
    let list = parser.start();
    comma_separated(parser, List::Parameters, |parser| {
        let marker = parser.start();
        if name(parser, codes::EXPECTED_VARIABLE_NAME, "a parameter's name") {
            type_expression(parser);
        }
        parser.finish(marker, Param);
    });
    parser.finish(list, ParamList);
    type_expression(parser);
    if parser.expect(Arrow, "`=>` and the function's body") {
        expressions::arrow_body(parser);
    }
}

fn resource(parser: &mut Parser) {
    target(
        parser,
        codes::EXPECTED_RESOURCE_TYPE,
        "a resource type in quotes, such as `'Microsoft.Web/sites@2024-04-01'`",
    );
    parser.eat_keyword("existing");
    deployment(parser, Body::Resource);
}

fn module(parser: &mut Parser) {
    target(
        parser,
        codes::EXPECTED_MODULE_PATH,
        "the module's path in quotes, such as `'storage.bicep'`",
    );
    deployment(parser, Body::Plain);
}

fn deployment(parser: &mut Parser, body: Body) {
    if !equals_sign(parser) {
        return;
    }
    if parser.text() == "if" {
        parser.skip_newlines();
    }
    if parser.at(LeftBracket) {
        expressions::for_loop(parser, Some(body));
    } else if !expressions::deployment_body(parser, body) {
        parser.expected(codes::EXPECTED_BODY, "a body: `{`, `if` or `[for`");
    }
}

fn test(parser: &mut Parser) {
    target(
        parser,
        codes::EXPECTED_TEST_PATH,
        "the path of the file to test, in quotes",
    );
    if equals_sign(parser) {
        expressions::object(parser, Body::Plain);
    }
}

fn target(parser: &mut Parser, code: Code, description: &str) {
    if parser.at_string() {
        expressions::string(parser);
    } else {
        parser.expected(code, description);
    }
}

fn import(parser: &mut Parser) {
    let marker = parser.start();
    if parser.at(LeftBrace) {
        items(parser, import_item);
        parser.finish(marker, ImportList);
    } else if parser.eat(Star) {
        if !as_clause(parser) {
            parser.expected(codes::EXPECTED_KEYWORD, "`as` and a name for the imports");
        }
        parser.finish(marker, ImportAll);
    } else {
        parser.expected(
            codes::EXPECTED_IMPORT_LIST,
            "names in braces, or `* as name`",
        );
    }
    if parser.eat_keyword("from")
        || parser.expected(codes::EXPECTED_KEYWORD, "`from`")
        || parser.at_string()
    {
        target(
            parser,
            codes::EXPECTED_MODULE_PATH,
            "the path to import from, in quotes",
        );
    }
}

fn import_item(parser: &mut Parser) {
    let marker = parser.start();
    if parser.at_string() {
        expressions::string(parser);
        if !as_clause(parser) {
            parser.error(
                codes::QUOTED_IMPORT_WITHOUT_ALIAS,
                "A quoted name needs an alias. Add `as name`.",
            );
        }
    } else if name(parser, codes::EXPECTED_IMPORTED_NAME, "an exported name") {
        as_clause(parser);
    }
    parser.finish(marker, ImportItem);
}

fn extension(parser: &mut Parser) {
    if !parser.eat(Ident) {
        target(
            parser,
            codes::EXPECTED_EXTENSION,
            "an extension's name, or its address in quotes",
        );
    }
    let is_configured = with_clause(parser);
    if !as_clause(parser) && !parser.at_line_end() {
        parser.expected(
            if is_configured {
                codes::EXPECTED_KEYWORD
            } else {
                codes::EXPECTED_EXTENSION_CLAUSE
            },
            "`with`, then `as`, or a new line",
        );
    }
}

fn extension_config(parser: &mut Parser) {
    if !with_clause(parser) {
        parser.expected(
            codes::EXPECTED_KEYWORD,
            "`with` and the extension's settings",
        );
    }
}

fn using(parser: &mut Parser) {
    if !parser.eat_keyword("none") {
        target(
            parser,
            codes::EXPECTED_USING_PATH,
            "the path of a Bicep file in quotes, or `none`",
        );
    }
    with_clause(parser);
}

fn with_clause(parser: &mut Parser) -> bool {
    let marker = parser.start();
    let found = parser.eat_keyword("with");
    if found {
        expressions::object(parser, Body::Plain);
        parser.finish(marker, WithClause);
    }
    found
}

fn as_clause(parser: &mut Parser) -> bool {
    let marker = parser.start();
    let found = parser.eat_keyword("as");
    if found {
        name(parser, codes::EXPECTED_ALIAS, "a name after `as`");
        parser.finish(marker, AsClause);
    }
    found
}
