//! Tests of the lexer and the grammar, through `parse`.

use expect_test::{Expect, expect};

use crate::ast::Element;
use crate::testing::{SAMPLE, assert_lossless, damaged_sample, deep_declarations};
use crate::{DirectiveKind, Language, LineIndex, MAX_DEPTH, MAX_ERRORS, Parse, SyntaxKind, parse};

fn outline(element: Element<'_>) -> String {
    if element.is_token() || matches!(element.kind(), SyntaxKind::Literal | SyntaxKind::NameExpr) {
        return element.children().next().unwrap_or(element).text().into();
    }
    format!(
        "{:?}‹{}›",
        element.kind(),
        element
            .children()
            .map(outline)
            .collect::<Vec<_>>()
            .join(" ")
    )
}

/// Shows each declaration's tree, then the errors.
fn check(text: &str, expected: Expect) {
    let parse = parse(text, Language::Bicep);
    let lines = LineIndex::new(text);
    let trees = Element::root(&parse)
        .children()
        .map(|node| outline(node) + "\n");
    let errors = parse.errors().iter().map(|it| {
        format!(
            "{}: {} {}\n",
            lines.line(it.range.start()),
            it.code,
            it.message
        )
    });
    expected.assert_eq(&trees.chain(errors).collect::<String>());
}

fn codes(parse: &Parse) -> Vec<&'static str> {
    parse
        .errors()
        .iter()
        .map(|error| error.code.name())
        .collect()
}

fn declaration_count(parse: &Parse) -> usize {
    Element::root(parse)
        .children()
        .filter(|node| node.kind().is_declaration())
        .count()
}

#[test]
fn the_whole_grammar_parses_with_any_line_ending_and_indentation() {
    let flat: String = SAMPLE
        .split_inclusive('\n')
        .map(|line| line.trim_start_matches(' '))
        .collect();
    for text in [
        SAMPLE.into(),
        flat,
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.replace('\n', "\r"),
        SAMPLE.replace("  ", "\t"),
    ] {
        let parse = parse(&text, Language::Bicep);
        assert_eq!((codes(&parse), declaration_count(&parse)), (vec![], 19));
    }
}

#[test]
fn parameter_files_have_their_own_declarations() {
    let text = "using none with { a: 1 }\nextends 'a.bicepparam'\nparam a = 1\nextensionConfig b with {}\noutput c int = 1";
    let parse = parse(text, Language::Parameters);
    assert_eq!(
        (codes(&parse), declaration_count(&parse)),
        (vec!["BCP337"], 4)
    );
}

#[test]
fn parameters_may_end_with_a_comma_but_arguments_may_not() {
    let codes = |text| codes(&parse(text, Language::Bicep));
    for valid in [
        "func f(\n  a int,\n  b int, // last\n) int => a",
        "var a = (b,) => b",
        "var a = [for (b, c,) in d: b]",
    ] {
        assert_eq!(codes(valid), [""; 0], "{valid}");
    }
    assert_eq!(codes("func f(a int,,) int => a"), ["BCP015"]);
    assert_eq!(codes("var a = f(b,\n)"), ["BCP009"]);
}

#[test]
fn operators_bind_by_precedence() {
    check(
        "var a = b ?? c || d && e == f < g + h * -i.j! - k\n  ? l\n  : m ? n : o",
        expect![[r#"
        VarDecl‹var a = TernaryExpr‹BinaryExpr‹b ?? BinaryExpr‹c || BinaryExpr‹d && BinaryExpr‹e == BinaryExpr‹f < BinaryExpr‹BinaryExpr‹g + BinaryExpr‹h * UnaryExpr‹- NonNullExpr‹MemberExpr‹i . j› !›››› - k›››››› ? l : TernaryExpr‹m ? n : o›››
    "#]],
    );
}

#[test]
fn half_typed_code_keeps_its_enclosing_nodes() {
    check(
        "var a = b.\nvar c = {\n  d: \n  e\n  f: g(1, \n}\n@\nparam h string = 'x${i.\nvar j = [for k in ]",
        expect![[r#"
            VarDecl‹var a = MemberExpr‹b .››
            VarDecl‹var c = ObjectExpr‹{ Property‹d :› Property‹e› Property‹f : CallExpr‹g ArgList‹( 1 ,››› }››
            ParamDecl‹Decorator‹@› param h NameType‹string› = StringExpr‹'x${ MemberExpr‹i .›››
            VarDecl‹var j = ForExpr‹[ for Param‹k› in ]››
            0: BCP020 Expected the name of a property or function, but the line ends.
            2: BCP009 Expected a value, but the line ends.
            3: BCP018 Expected `:` after the property's name, but the line ends.
            5: BCP009 Expected a value, but found `}`.
            6: BCP123 Expected a decorator such as `description(...)`, but the line ends.
            7: BCP004 This string is not closed. End it with `}` and `'` on the same line.
            8: BCP009 Expected a value, but found `]`.
        "#]],
    );
}

#[test]
fn a_missing_brace_is_blamed_on_its_own_object() {
    check(
        "var a = {\n  b: {\n    c: 1\n  d: 2\n}\nresource e 'f' = {\n  g: 1\n\nresource h 'i' = {}",
        expect![[r#"
        VarDecl‹var a = ObjectExpr‹{ Property‹b : ObjectExpr‹{ Property‹c : 1››› Property‹d : 2› }››
        ResourceDecl‹resource e StringExpr‹'f'› = ObjectExpr‹{ Property‹g : 1›››
        ResourceDecl‹resource h StringExpr‹'i'› = ObjectExpr‹{ }››
        2: BCP018 `}` is missing: an earlier `{` is still open.
        6: BCP018 `}` is missing: an earlier `{` is still open.
    "#]],
    );
}

#[test]
fn a_brace_too_many_does_not_end_the_declaration() {
    check(
        "var a = {\n  b\n    c: 1\n  }\n  d: 2\n}\nvar e = 1",
        expect![[r#"
        VarDecl‹var a = ObjectExpr‹{ Property‹b› Error‹c : 1 }› Property‹d : 2› }››
        VarDecl‹var e = 1›
        1: BCP018 Expected `:` after the property's name, but the line ends.
    "#]],
    );
}

#[test]
fn one_typo_gives_one_error_and_spares_the_next_declaration() {
    let long_name = format!("var {} = 1", "a".repeat(256));
    let typos = [
        ("var a = 1 ☕", "BCP001"),
        ("var a = 1 #disable-next-line b", "BCP001"),
        ("resource a 'b = {\n  name: 'c'\n}", "BCP004"),
        ("var a = f('b, c)", "BCP004"),
        ("var a = '${b", "BCP004"),
        (r"var a = '\d'", "BCP006"),
        ("resorce a 'b' = {\n  name: 'c'\n}", "BCP007"),
        ("param a int 1", "BCP008"),
        ("var a = !!b", "BCP009"),
        ("var a = f(\n  1,\n)", "BCP009"),
        ("var a = 9223372036854775808", "BCP010"),
        ("var a = 1 -9223372036854775808", "BCP010"),
        ("var a = [for b c: 1]", "BCP012"),
        ("param", "BCP013"),
        ("var true = 1", "BCP015"),
        ("var a = f(1", "BCP018"),
        ("var a = {\n  b = 1\n}", "BCP018"),
        ("var a = [\n  {\n    b: 1\n]", "BCP018"),
        ("var a = 1)", "BCP019"),
        ("@secure() param a string", "BCP019"),
        ("var a = b.", "BCP020"),
        ("var a = { 1: 2 }", "BCP022"),
        (&long_name, "BCP024"),
        ("var a = '${b c}'", "BCP064"),
        ("resource a = {}", "BCP068"),
        ("var a = '${f([])}'", "BCP087"),
        ("module a = {}", "BCP097"),
        ("var a = \"b c\"", "BCP103"),
        ("var a = b[]", "BCP117"),
        ("resource a 'b' = c", "BCP118"),
        ("var a = {\n  @description('')\n}", "BCP132"),
        (r"var a = '\u{110000}'", "BCP133"),
        ("resource a 'b' = {\n  @sys.batchSize(1)\n}", "BCP153"),
        ("module a 'b' = [for c in d: e]", "BCP167"),
        ("#disable-next-line", "BCP226"),
        ("var a = [1 2]", "BCP236"),
        ("var a = f(\n  1\n  2\n)", "BCP237"),
        ("var a = [\n  1,\n  2\n]", "BCP238"),
        ("var a = (1, 2)", "BCP243"),
        ("var a = (\n  1)", "BCP243"),
        ("var a = (b\n  ? 1\n  : 2\n)", "BCP243"),
        ("var a = $'''${f(\n  1\n)}'''", "BCP004"),
        ("type a =\n  | 1 // Fine.\n  // Not fine.\n  | 2", "BCP007"),
        ("var a = [for (b) in c: 1]", "BCP249"),
        ("output a = 1", "BCP279"),
        ("type a = { 1: int }", "BCP317"),
        ("var a = b.?c()", "BCP322"),
        ("import { 'a' } from 'b'", "BCP375"),
    ];
    for (typo, code) in typos {
        let parse = parse(&format!("{typo}\nvar next = 1\n"), Language::Bicep);
        assert_eq!(codes(&parse), [code], "{typo}");
        let last = Element::root(&parse).children().last().unwrap();
        assert_eq!(outline(last), "VarDecl‹var next = 1›", "{typo}");
        assert!(!parse.has_error_in(last.range()), "{typo}");
    }
}

#[test]
fn the_file_may_end_anywhere() {
    for (text, code) in [
        ("/* a", "BCP002"),
        ("var a = 'b", "BCP003"),
        ("var a = '\\", "BCP005"),
        ("var a = '''b", "BCP140"),
    ] {
        assert_eq!(codes(&parse(text, Language::Bicep)), [code]);
    }
    for (end, _) in SAMPLE.char_indices() {
        assert_eq!(
            parse(&SAMPLE[..end], Language::Bicep).green().to_string(),
            SAMPLE[..end]
        );
    }
}

#[test]
fn directives_know_their_codes() {
    let text = "  #restore-diagnostics a-b\tBCP1 // c\n";
    let parse = parse(text, Language::Bicep);
    let [directive] = parse.directives() else {
        panic!("{parse:?}")
    };
    assert_eq!(directive.kind, DirectiveKind::RestoreDiagnostics);
    assert_eq!(&text[directive.range], "#restore-diagnostics a-b\tBCP1");
    assert_eq!(
        directive
            .codes
            .iter()
            .map(|code| &text[code.range])
            .collect::<Vec<_>>(),
        ["a-b", "BCP1"]
    );
}

#[test]
fn depth_is_capped() {
    for text in deep_declarations(MAX_DEPTH - 2) {
        assert_eq!(
            codes(&parse(&text, Language::Bicep)),
            [""; 0],
            "{}",
            &text[..30]
        );
    }
    for text in deep_declarations(20 * MAX_DEPTH) {
        let parse = parse(&format!("{text}var next = 1"), Language::Bicep);
        assert_eq!(
            (codes(&parse), declaration_count(&parse)),
            (vec!["nesting-too-deep"], 2),
            "{}",
            &text[..30]
        );
    }
}

#[test]
fn size_is_capped() {
    let names = format!(
        "import {{ {} }} from 'a'",
        "a,".repeat(crate::MAX_DECLARATIONS)
    );
    for text in [
        " ".repeat(crate::MAX_BYTES + 1),
        "[".repeat(crate::MAX_TOKENS + 1),
        names,
    ] {
        let parse = parse(&text, Language::Bicep);
        assert_eq!(codes(&parse), ["limit-exceeded"]);
        assert!(
            parse.green().to_string() == text
                && parse.syntax().descendants_with_tokens().count() == 3
        );
    }
}

#[test]
fn errors_are_capped_and_the_rest_counts_as_broken() {
    let parse = parse(&"var a\n".repeat(MAX_ERRORS + 5), Language::Bicep);
    assert_eq!(parse.errors().len(), MAX_ERRORS);
    assert!(
        Element::root(&parse)
            .children()
            .all(|node| parse.has_error_in(node.range()))
    );
}

#[test]
fn any_text_gives_a_lossless_tree_with_tight_nodes() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let text = damaged_sample(|limit| random.usize(..limit));
        assert_lossless(
            &text,
            if random.u8(..8) == 0 {
                Language::Parameters
            } else {
                Language::Bicep
            },
        );
    }
}
