//! Each `load*` function, on a workspace in memory.

use expect_test::{Expect, expect};
use serde_json::Value;

use super::{load, load_notice};
use crate::testing::Fixture;

/// Calls `function` with each list of arguments, beside a file `data/file` that holds `content`.
fn check(function: &str, content: impl AsRef<[u8]>, calls: &[&[&str]], expect: Expect) {
    let fixture = Fixture::new(
        "//- main.bicep\n//- data/B.txt\n//- data/a[1].tar.gz\n//- data/inner/c.txt\n",
    );
    fixture
        .system
        .write(&Fixture::path("data/file"), content.as_ref());
    let line = |args: &&[&str]| {
        let args: Vec<Value> = args.iter().copied().map(Value::from).collect();
        let notice = load_notice(&fixture.db, fixture.file, function, &args)
            .map_or("", |notice| notice.code);
        match load(&fixture.db, fixture.file, function, &args) {
            Ok(value) => format!("{notice}{value}\n"),
            Err(fault) => format!("{} at {}: {}\n", fault.code, fault.argument, fault.message),
        }
    };
    expect.assert_eq(&calls.iter().map(line).collect::<String>());
}

const FILE: &str = "data/file";

#[test]
fn text_is_decoded_as_named_unless_it_has_a_mark() {
    let calls: &[&[&str]] = &[
        &[FILE],
        &[FILE, "iso-8859-1"],
        &[FILE, "us-ascii"],
        &[FILE, "utf-16"],
    ];
    check(
        "loadTextContent",
        b"a\xe9\r\n",
        calls,
        expect![[r#"
        invalid-encoding"a�\r\n"
        "aé\r\n"
        invalid-encoding"a?\r\n"
        "਍"
    "#]],
    );
    check(
        "loadTextContent",
        b"\xff\xfea\0\xe9\0",
        calls,
        expect![[r#"
        "aé"
        BCP185"aé"
        BCP185"aé"
        "aé"
    "#]],
    );
}

#[test]
fn paths_must_name_a_file() {
    check(
        "loadFileAsBase64",
        b"\xef\xbb\xbf\xff",
        &[&[FILE], &["data"], &["none"], &[""], &["/a"], &["C:\\a"]],
        expect![[r#"
        "77u//w=="
        BCP275 at 0: `data` is a folder. Name a file in it.
        BCP091 at 0: There is no file `none`. A path starts from this file's folder.
        BCP050 at 0: The path is empty. Name a file, such as `./storage.bicep`.
        BCP051 at 0: Write the path from this file's folder, without the first `/`.
        BCP051 at 0: Write the path from this file's folder, without a drive letter.
    "#]],
    );
}

#[test]
fn limits_are_exact() {
    for (function, letter, limit) in [
        ("loadTextContent", "é", 131_072),
        ("loadFileAsBase64", "a", 98_304),
    ] {
        for (count, code) in [(limit, None), (limit + 1, Some("BCP184"))] {
            let fixture = Fixture::new("");
            fixture
                .system
                .write(&Fixture::path(FILE), letter.repeat(count));
            assert_eq!(
                load(&fixture.db, fixture.file, function, &[FILE.into()])
                    .err()
                    .map(|it| it.code),
                code
            );
        }
    }
}

#[test]
fn json_paths_are_lenient() {
    let json =
        "\u{feff}// note\n{'a-b': 1, \"$schema\": 2, list: [{n: 'x]', p: 1}, {n: 'y', p: 5},]}";
    let paths = [
        "a-b",
        "$schema",
        "$.list[*].n",
        ".list[?(@.p > 3)].n",
        "list[?(@.n == 'x]')].p",
        "..p",
        "list.[0]",
    ];
    let calls: Vec<[&str; 2]> = paths
        .iter()
        .chain(&["$", ".", "$.", "List", "list["])
        .map(|it| [FILE, it])
        .collect();
    check(
        "loadJsonContent",
        json,
        &calls.iter().map(|it| &it[..]).collect::<Vec<_>>(),
        expect![[r#"
        1
        2
        ["x]","y"]
        "y"
        1
        [1,5]
        {"n":"x]","p":1}
        {"a-b":1,"$schema":2,"list":[{"n":"x]","p":1},{"n":"y","p":5}]}
        BCP235 at 1: This is not a JSONPath, such as `$.a.b[0]` or `.items[?(@.size > 3)].name`.
        BCP235 at 1: This is not a JSONPath, such as `$.a.b[0]` or `.items[?(@.size > 3)].name`.
        BCP235 at 1: Nothing in the file is at this JSONPath. Names are case-sensitive.
        BCP235 at 1: This is not a JSONPath, such as `$.a.b[0]` or `.items[?(@.size > 3)].name`.
    "#]],
    );
    check(
        "loadJsonContent",
        "{\n  'a': }",
        &[&[FILE]],
        expect![[r#"
        BCP186 at 0: The JSON is malformed at line 2, column 8.
    "#]],
    );
}

#[test]
fn yaml_scalars_get_the_official_types() {
    let yaml = "a: [yes, True, ~, 0x1F, 1_000, -0, 007, 1.5, '1', !!str 2, 1.2.3, inf]\nb:\n1: &x {q: 1}\nc: *x\nd: |\n  text\n";
    check(
        "loadYamlContent",
        yaml,
        &[&[FILE], &[FILE, "c.q"]],
        expect![[r#"
        {"a":["yes",true,null,31,1000,0,7.0,1.5,"1","2","1.2.3","inf"],"b":"","1":{"q":1},"c":{"q":1},"d":"text\n"}
        1
    "#]],
    );
}

#[test]
fn bad_yaml_names_the_place() {
    check(
        "loadYamlContent",
        "a: 1\nb: x\0y\nc: 2\n",
        &[&[FILE]],
        expect![[r#"
        BCP340 at 0: The YAML cannot be read at line 2: it holds the character U+0000.
    "#]],
    );
    check(
        "loadYamlContent",
        "a: 1\na: 2\n",
        &[&[FILE]],
        expect![[r#"
        BCP340 at 0: The YAML cannot be read at line 2, column 1: this key is repeated.
    "#]],
    );
    check(
        "loadYamlContent",
        "a: 1\n---\nb: 2\n",
        &[&[FILE]],
        expect![[r#"
        BCP340 at 0: The YAML cannot be read at line 3, column 2: only one document is allowed.
    "#]],
    );
    check(
        "loadYamlContent",
        "a: [1\n",
        &[&[FILE]],
        expect![[r#"
        BCP340 at 0: The YAML cannot be read at line 2, column 1: while parsing a flow sequence, expected ',' or ']'.
    "#]],
    );
    check(
        "loadYamlContent",
        "a: &a [*a]\n",
        &[&[FILE]],
        expect![[r#"
        BCP340 at 0: The YAML cannot be read at line 1, column 8: an alias lies inside its anchor.
    "#]],
    );
}

#[test]
fn yaml_cannot_grow_without_bound() {
    let doubling: String = (1..40)
        .map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}]\n", n - 1))
        .collect();
    check(
        "loadYamlContent",
        format!("k0: &k0 {}\n{doubling}", "x".repeat(1000)),
        &[&[FILE]],
        expect![[r#"
        BCP340 at 0: The value is over the 4 MiB that Tricep will compute.
    "#]],
    );
    check(
        "loadYamlContent",
        "- ".repeat(5000),
        &[&[FILE]],
        expect![[r#"
        BCP340 at 0: The YAML cannot be read at line 1, column 1027: it is nested too deeply.
    "#]],
    );
}

#[test]
fn folders_list_their_own_files() {
    let calls: &[&[&str]] = &[
        &["./data"],
        &["data/", "a[1].*"],
        &["data/inner/..", "?.txt"],
        &["."],
        &[FILE],
        &["none"],
    ];
    check(
        "loadDirectoryFileInfo",
        "",
        calls,
        expect![[r#"
        [{"relativePath":"data/a[1].tar.gz","baseName":"a[1].tar.gz","extension":".gz"},{"relativePath":"data/B.txt","baseName":"B.txt","extension":".txt"},{"relativePath":"data/file","baseName":"file","extension":""}]
        [{"relativePath":"data/a[1].tar.gz","baseName":"a[1].tar.gz","extension":".gz"}]
        [{"relativePath":"data/B.txt","baseName":"B.txt","extension":".txt"}]
        [{"relativePath":"main.bicep","baseName":"main.bicep","extension":".bicep"}]
        BCP430 at 0: `data/file` is a file, but a folder is needed here.
        BCP428 at 0: There is no readable folder at `none`.
    "#]],
    );
}
