//! Each `load*` function, on a workspace in memory.

use expect_test::{Expect, expect};
use serde_json::{Value, json};

use super::{load, load_notices};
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
        let notices = load_notices(&fixture.db, fixture.file, function, &args);
        let notice: String = notices.iter().map(|notice| notice.code.name()).collect();
        match load(&fixture.db, fixture.file, function, &args) {
            Ok(value) => format!("{notice}{value}\n"),
            Err(error) => format!("{} at {}: {}\n", error.code, error.argument, error.message),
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
                    .map(|it| it.code.name()),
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
    let yaml = "a: [yes, True, ~, 0x1F, 1_000, -0, 1.5, '1', !!str 2, 1.2.3, inf]\nb:\n1: &x {q: 1}\nc: *x\nd: |\n  text\n";
    check(
        "loadYamlContent",
        yaml,
        &[&[FILE], &[FILE, "c.q"]],
        expect![[r#"
        {"a":["yes",true,null,31,1000,0,1.5,"1","2","1.2.3","inf"],"b":null,"1":{"q":1},"c":{"q":1},"d":"text"}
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
        &["data/inner/../", "?.txt"],
        &["./"],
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
        BCP086 at 0: A path cannot end with a space or a dot.
        BCP430 at 0: `data/file` is a file, but a folder is needed here.
        BCP428 at 0: There is no readable folder at `none`.
    "#]],
    );
}

/// The value of a file that loads, and the text of each warning about it.
fn read(function: &str, content: &str, query: &str) -> (Value, Vec<String>) {
    let fixture = Fixture::new("");
    fixture.system.write(&Fixture::path(FILE), content);
    let args = [FILE.into(), query.into()];
    let value = load(&fixture.db, fixture.file, function, &args).expect(content);
    let notices = load_notices(&fixture.db, fixture.file, function, &args);
    (value, notices.into_iter().map(|it| it.message).collect())
}

#[test]
fn yaml_gives_the_values_that_were_meant() {
    let sizes = "s: &s {cpu: 1, ram: 2}\nl: &l {cpu: 8, gpu: 1}\n";
    for (yaml, wanted) in [
        ("v:\n  cpu: 4\n  <<: *s", json!({"cpu": 4, "ram": 2})),
        ("v: {<<: *s, cpu: 4}", json!({"cpu": 4, "ram": 2})),
        ("v: {<<: [*s, *l]}", json!({"cpu": 1, "ram": 2, "gpu": 1})),
        ("v: {'<<': *s}", json!({"<<": {"cpu": 1, "ram": 2}})),
        (
            "v:\n  é:\n  b: {c: }\n  d:",
            json!({"é": null, "b": {"c": ""}, "d": null}),
        ),
        (
            "v:\n  é: é\n  b: [é, {c}]",
            json!({"é": "é", "b": ["é", {"c": ""}]}),
        ),
        (
            "v: {007: a, True: b, ~: c}",
            json!({"007": "a", "True": "b", "~": "c"}),
        ),
        (
            "v: [-0x10, 0b101, 2_0.5, fALSE, 0x-1]",
            json!([-16, 5, 20.5, false, "0x-1"]),
        ),
        ("v: [+, -, a -, '-]']", json!(["+", "-", "a -", "-]"])),
        ("v:\n- |\n  80\n- |\n  end\n", json!(["80\n", "end"])),
        ("v: 1\n---\n", json!(1)),
    ] {
        let found = read("loadYamlContent", &format!("{sizes}{yaml}"), "v");
        assert_eq!(found, (wanted, Vec::new()), "{yaml}");
    }
}

#[test]
fn what_is_dropped_or_changed_gets_a_warning() {
    let (json, yaml) = ("loadJsonContent", "loadYamlContent");
    for (function, content, warning) in [
        (json, "[1]\n[2]", "At line 2 of this file, more text"),
        (json, "[1]]", "At line 1 of this file, more text"),
        (json, "[1,\n[2\n", "At line 2 of this file, the text ends"),
        (
            json,
            "{a: 1,\na: 2}",
            "At line 2 of this file, a key is repeated",
        ),
        (
            json,
            "[0443]",
            "At line 1 of this file, a number starts with 0",
        ),
        (
            json,
            "[1e999]",
            "At line 1 of this file, a value is read as infinity",
        ),
        (
            yaml,
            "a: 1\n---\nb: 2",
            "At line 3 of this file, another YAML",
        ),
        (
            yaml,
            "a: 1\npin: 0042",
            "At line 2 of this file, a value is read as a decimal",
        ),
        (
            yaml,
            "id: 111222333444555666777",
            "At line 1 of this file, an integer",
        ),
    ] {
        let (_, warnings) = read(function, content, "");
        assert_eq!(warnings.len(), 1, "{content}");
        assert!(warnings[0].starts_with(warning), "{warnings:?}");
    }
    let (_, warnings) = read(json, "{a: 0, a: 0, b: 0.5} // done\n", "");
    assert!(warnings.is_empty(), "{warnings:?}");
}

#[test]
fn filters_take_the_older_operators() {
    let json = "{vms: [{id: 1, 'os-name': 'Linux'}, {id: 2, 'os-name': 'a/b)'}, {id: 3}], id: 0}";
    for (query, wanted) in [
        ("vms[?(@.os-name =~ /^LIN/i)].id", json!(1)),
        (
            r"vms[?(@.os-name =~ /\/b[)]/ || @.id === 3)].id",
            json!([2, 3]),
        ),
        ("vms[?(@.os-name <> 'Linux')].id", json!(2)),
        ("vms[?(@.id > $.id && @.id !== 2)].id", json!([1, 3])),
        ("..id", json!([1, 2, 3, 0])),
    ] {
        assert_eq!(read("loadJsonContent", json, query).0, wanted, "{query}");
    }
}

#[test]
fn any_json_value_is_read_back() {
    fn generate(rng: &mut fastrand::Rng, depth: usize) -> Value {
        let text = |rng: &mut fastrand::Rng| -> String {
            (0..rng.usize(..4)).map(|_| rng.char(..)).collect()
        };
        match rng.usize(..if depth < 3 { 6 } else { 4 }) {
            0 => rng.i64(..).into(),
            1 => (rng.f64() * 10f64.powi(rng.i32(-30..30))).into(),
            2 => text(rng).into(),
            3 => rng.choice([None, Some(true), Some(false)]).flatten().into(),
            4 => (0..rng.usize(..4))
                .map(|_| generate(rng, depth + 1))
                .collect(),
            _ => (0..rng.usize(..4))
                .map(|_| (text(rng), generate(rng, depth + 1)))
                .collect(),
        }
    }
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let value = generate(&mut rng, 0);
        let found = read("loadJsonContent", &format!("{value:#}"), "");
        assert_eq!(found, (value, Vec::new()));
    }
}
