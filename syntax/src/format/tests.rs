//! Tests of the formatter.

use expect_test::{Expect, expect};

use super::*;
use crate::testing::{SAMPLE, assert_formats_faithfully, damaged_sample, deep_declarations};
use crate::{Language, MAX_DEPTH, parse};

fn formatted(text: &str, options: &FormatOptions) -> String {
    format(&parse(text, Language::Bicep), options)
}

fn check(text: &str, expected: Expect) {
    let options = FormatOptions {
        width: 40,
        ..FormatOptions::default()
    };
    let once = formatted(text, &options);
    expected.assert_eq(&once);
    assert_eq!(formatted(&once, &options), once);
}

#[test]
fn formatted_code_stays_as_it_is() {
    assert_eq!(formatted(SAMPLE, &FormatOptions::default()), SAMPLE);
}

#[test]
fn the_comma_after_the_last_parameter_goes() {
    check(
        "func f(a int,\n) int => a\nfunc g(\na int, // first\nb int, // last\n) int => a",
        expect![[r#"
            func f(a int) int => a
            func g(
              a int,
              // first
              b int
              // last
            ) int => a
        "#]],
    );
}

#[test]
fn collections_break_when_wide_or_when_written_broken() {
    check(
        "\n\nvar a={b:1,c:[ 1,2, ]}\n\n\n\nvar d=[\n1]\nvar e={f:'some rather long text',g:[1,2],h:{\n}}",
        expect![[r#"
            var a = { b: 1, c: [1, 2] }

            var d = [
              1
            ]
            var e = {
              f: 'some rather long text'
              g: [1, 2]
              h: {}
            }
        "#]],
    );
}

#[test]
fn a_last_collection_stays_beside_the_arguments_that_fit() {
    check(
        "var a = f(b,{\nc:1})\nvar d = map(e,f=>[\ng])\nvar h = f(aLongFirstArgument,aLongSecondArgument,{\nc:1})\nvar i = f({\nj:1},{})",
        expect![[r#"
            var a = f(b, {
              c: 1
            })
            var d = map(e, f => [
              g
            ])
            var h = f(
              aLongFirstArgument,
              aLongSecondArgument,
              {
                c: 1
              }
            )
            var i = f(
              {
                j: 1
              },
              {}
            )
        "#]],
    );
}

#[test]
fn ternaries_unions_loops_and_functions_break() {
    let text = "var a = b ? {\nc: 1} : someCondition ? 'a long first value' : 'a long second one'
type d = ('a long first value'|'a long second one')[]
type e = [int, 'a long first value'|'a long second one']
var f = [for g in h: {\ni: g}]
func j(k int) string => 'a value too long for the line'";
    check(
        text,
        expect![[r#"
        var a = b
          ? {
              c: 1
            }
          : someCondition
              ? 'a long first value'
              : 'a long second one'
        type d = (
          | 'a long first value'
          | 'a long second one')[]
        type e = [
          int
          'a long first value'
            | 'a long second one'
        ]
        var f = [
          for g in h: {
            i: g
          }
        ]
        func j(k int) string =>
          'a value too long for the line'
    "#]],
    );
}

#[test]
fn comments_keep_their_places() {
    let text = "var a = min(1,\n2\n// b\n)\nvar c = f(\n// d\n)\nvar e = [/* f */1/* g */,2]// h
type i = // j\n| 'k' // l\n| 'n'\nvar o = {// p\n}\n\n\n  #disable-next-line   q  /* r\n\n s */";
    check(
        text,
        expect![[r#"
        var a = min(
          1,
          2
          // b
        )
        var c = f(
          // d
        )
        var e = [/* f */ 1 /* g */, 2] // h
        type i = // j
          | 'k' // l
          | 'n'
        var o = {
          // p
        }

        #disable-next-line q /* r

         s */
    "#]],
    );
}

#[test]
fn an_object_that_breaks_for_its_width_joins_its_call_at_once() {
    check(
        "var a = map(b, c => { first: c.first, second: c.second })",
        expect![[r#"
            var a = map(b, c => {
              first: c.first
              second: c.second
            })
        "#]],
    );
}

#[test]
fn mixed_line_endings_settle_on_the_first_that_stays() {
    check(
        "\r\n/* a\nb */\r\nvar c = 1\r\n",
        expect!["/* a\nb */\nvar c = 1\n"],
    );
}

#[test]
fn an_error_that_another_on_its_line_hides_still_protects_its_declaration() {
    for junk in ["^?", "'a' ?", "? 1", "(1,,2)"] {
        let text = format!("var a=[\n#disable-next-line {junk}\n]\n");
        assert_eq!(formatted(&text, &FormatOptions::default()), text);
    }
}

#[test]
fn a_suppressed_line_is_not_broken() {
    let line = "var a = { first: 'some long text', second: 'more' }\n";
    let options = FormatOptions {
        width: 40,
        ..FormatOptions::default()
    };
    let lines = |directive: &str| {
        formatted(&format!("{directive} BCP036\n{line}{line}"), &options)
            .lines()
            .count()
    };
    assert_eq!(
        (lines("#disable-next-line"), lines("#disable-diagnostics")),
        (1 + 1 + 4, 1 + 4 + 4)
    );
}

#[test]
fn a_broken_declaration_is_left_alone() {
    check(
        "var a={\n      b:  1 +\n}\nvar c=1\nwhat  is   this\nvar d=skip('${ e }',2)",
        expect![[r#"
        var a={
              b:  1 +
        }
        var c = 1
        what  is   this
        var d = skip('${ e }', 2)
    "#]],
    );
}

#[test]
fn a_broken_union_does_not_break_the_type_arguments_around_it() {
    check(
        "type a = b<'a long first value'|'a long second one'>",
        expect![[r#"
        type a = b<
          | 'a long first value'
          | 'a long second one'>
    "#]],
    );
}

#[test]
fn trailing_block_comments_count_towards_the_width() {
    check(
        "var a = [1] /* a rather long comment about it */\nvar b = [1] // a rather long comment about it",
        expect![[r#"
            var a = [
              1
            ] /* a rather long comment about it */
            var b = [1] // a rather long comment about it
        "#]],
    );
}

#[test]
fn settings_apply_outside_strings() {
    let text = "var a = [\r\n'''\r\nb'''\r\n]";
    let default = FormatOptions::default();
    assert_eq!(
        formatted(text, &default),
        "var a = [\r\n  '''\r\nb'''\r\n]\r\n"
    );
    assert_eq!(
        formatted(
            text,
            &FormatOptions {
                indent_size: 1,
                ..default
            }
        ),
        "var a = [\r\n '''\r\nb'''\r\n]\r\n"
    );
    let options = FormatOptions {
        indent_kind: IndentKind::Tab,
        newline_kind: Some(LineEnding::Lf),
        insert_final_newline: false,
        ..default
    };
    assert_eq!(formatted(text, &options), "var a = [\n\t'''\r\nb'''\n]");
}

#[test]
fn the_deepest_trees_fit_the_stack() {
    let run = || {
        for text in deep_declarations(MAX_DEPTH - 2) {
            assert!(
                parse(
                    &formatted(&text, &FormatOptions::default()),
                    Language::Bicep
                )
                .errors()
                .is_empty()
            );
        }
    };
    std::thread::Builder::new()
        .stack_size(4 << 20)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_file_that_would_grow_past_the_limit_is_left_alone() {
    let text = format!("var a = {}{}\n", "[\n".repeat(100), "]".repeat(100));
    assert_eq!(
        formatted(
            &text,
            &FormatOptions {
                indent_size: 1000,
                ..FormatOptions::default()
            }
        ),
        text
    );
}

#[test]
fn a_union_may_be_broken_wherever_a_type_stands() {
    let text =
        "var a U = 1\nparam b U = 1\nparam c U\noutput d U = 1\ntype e = U\nfunc f(x U, y U) U => 1
type g = { p: U, *: U }\ntype h = [U, U]\ntype i = (U)[]\ntype j = resourceInput<U>\ntype k = e[U]";
    for (union, width) in [
        ("'one' | 'two'", 5),
        ("| 'one'", 5),
        ("/* c */ | 'one' | 'two'", 20),
    ] {
        let text = text.replace('U', union);
        assert_formats_faithfully(
            &text,
            Language::Bicep,
            &FormatOptions {
                width,
                ..FormatOptions::default()
            },
        );
    }
}

#[test]
fn formatting_loses_nothing_and_is_idempotent() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let text = damaged_sample(|limit| random.usize(..limit));
        let options = FormatOptions {
            width: random.usize(..130),
            ..FormatOptions::default()
        };
        assert_formats_faithfully(&text, Language::Bicep, &options);
    }
}

#[test]
fn a_comment_may_stand_between_any_two_tokens() {
    let tokens = parse(SAMPLE, Language::Bicep)
        .syntax()
        .descendants_with_tokens()
        .filter_map(|it| it.into_token());
    for (token, width) in tokens.zip([20, 120, 60].into_iter().cycle()) {
        let (head, tail) = SAMPLE.split_at(token.text_range().start().into());
        for comment in [" /* c */", " // c\n", "\n\n// c\n\n", "\n/* c */ "] {
            let options = FormatOptions {
                width,
                ..FormatOptions::default()
            };
            assert_formats_faithfully(&format!("{head}{comment}{tail}"), Language::Bicep, &options);
        }
    }
}

#[test]
fn the_head_of_a_loop_stays_below_its_directive() {
    let text = "#disable-next-line BCP318\nvar a = [for i in range(0, b.c): {\n  d: i\n}]\n";
    assert_eq!(formatted(text, &FormatOptions::default()), text);
}
