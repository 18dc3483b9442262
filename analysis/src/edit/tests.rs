use super::*;
use crate::testing::Fixture;

/// Also with CRLF.
fn check(before: &str, after: &str, edit: impl Fn(&Fixture) -> TextEdit) {
    for ending in ["\n", "\r\n"] {
        let fixture = Fixture::new(&before.replace('\n', ending));
        assert_eq!(
            apply(&fixture.db, fixture.file, &[edit(&fixture)]),
            after.replace('\n', ending)
        );
    }
}

#[test]
fn an_item_goes_with_its_comma_or_its_line() {
    let delete = |it: &Fixture| {
        delete_item(
            &it.db,
            it.file,
            TextRange::new(it.cursors[0], it.cursors[1]),
        )
    };
    for (before, after) in [
        ("var a = [$01$0, 2]", "var a = [2]"),
        ("var a = [1, $02$0]", "var a = [1]"),
        ("var a = { b: 1, $0c: 2$0 }", "var a = { b: 1 }"),
        ("var a = [\n  1, $02$0\n  3\n]", "var a = [\n  1\n  3\n]"),
        ("var a = [\n  $01$0\n\n  2\n]", "var a = [\n  2\n]"),
        ("var a = [\n  1\n\n  $02$0\n]", "var a = [\n  1\n]"),
        (
            "var a = 1\n\n$0var b = 2$0\n\nvar c = 3\n",
            "var a = 1\n\nvar c = 3\n",
        ),
        ("var a = 1\n\n$0var b = 2$0", "var a = 1\n"),
        (
            "#disable-next-line BCP081\n$0var b = 2$0\nvar c = 3\n",
            "var c = 3\n",
        ),
        ("$0var b = 2$0 // why\n", "// why\n"),
    ] {
        check(before, after, delete);
    }
}

#[test]
fn a_decorator_gets_a_line_of_its_own() {
    let insert = |it: &Fixture| insert_decorator(&it.db, it.file, it.cursor(), "@secure()");
    check(
        "type t = {\n\t$0a: string\n}",
        "type t = {\n\t@secure()\n\ta: string\n}",
        insert,
    );
    check(
        "#disable-next-line x\n$0param a string",
        "@secure()\n#disable-next-line x\nparam a string",
        insert,
    );
    check(
        "type t = { a: int, $0b: string }\n",
        "type t = { a: int\n  @secure()\n  b: string }\n",
        insert,
    );
    check(
        "type t = {$0a: string }\n",
        "type t = {\n  @secure()\n  a: string }\n",
        insert,
    );
}

#[test]
fn the_indent_is_the_one_that_the_file_uses() {
    let fixture = Fixture::new("/*\n * a comment\n */\nvar a = {\n    b: 1\n}");
    assert_eq!(indent_unit(&fixture.db, fixture.file), "    ");
}
