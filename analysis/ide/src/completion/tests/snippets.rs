//! Generated snippets.

use expect_test::expect;

use super::*;

fn check_snippet(fixture: &str, label: &str, expected: Expect) {
    let fixture = Fixture::new(fixture);
    let item = at(&fixture, fixture.cursor(), None)
        .items
        .into_iter()
        .find(|item| item.label == label);
    let Some(Item {
        insert: Insert::Snippet(snippet),
        ..
    }) = item
    else {
        panic!("no snippet is called {label}")
    };
    expected.assert_eq(&snippet.marked().replace('\t', "  "));
}

#[test]
fn required_properties_use_what_the_file_declares() {
    let module = "param location string\nmodule m 'm.bicep' = $0\n//- m.bicep\nparam optional int = 1\n\
                  param size 's' | 'l'\nparam location string\n@minValue(3)\nparam count int\nparam nested { on: bool, list: int[] }";
    check_snippet(
        module,
        "required-properties",
        expect![[r#"
        {
          params: {
            location: ${1:location}
            size: ${2|'s','l'|}
            count: ${3:3}
            nested: {
              on: ${4:false}
              list: [${5}]
            }
          }
        }"#]],
    );
    check_snippet(
        "param a { b: int, c: string, d: int } = {\n  d: 1\n  $0\n}",
        "required-properties",
        expect![[r#"
            b: ${1:0}
            c: '${2}'"#]],
    );
    check_snippet(
        "param a int\nparam b string\n//- a.bicepparam\nusing 'main.bicep'\n$0",
        "required-parameters",
        expect![[r#"
            param a = ${1:0}
            param b = '${2}'"#]],
    );
}

#[test]
fn each_variant_has_its_own() {
    let fixture =
        "@discriminator('kind')\nparam a { kind: 'cat', lives: int } | { kind: 'dog' } = $0";
    check(
        fixture,
        expect!["required-properties-cat required-properties-dog {}"],
    );
    check_snippet(
        fixture,
        "required-properties-cat",
        expect![[r#"
        {
          kind: 'cat'
          lives: ${1:0}
        }"#]],
    );
}

#[test]
fn loops_and_conditions() {
    check(
        &format!("{VAULT} existing = $0"),
        expect!["required-properties {} if for for-indexed for-filtered"],
    );
    check(
        &format!("{VAULT} existing = [for a in []: $0]"),
        expect!["required-properties {} if"],
    );
    check_snippet(
        &format!("{VAULT} existing = $0"),
        "for-filtered",
        expect![[r#"
        [for ${1:item} in ${2:items}: if (${3:condition}) {
          name: ${4:''}
        }]"#]],
    );
    check_applied(
        "module m 'a.bicep' = i$0{}",
        "if",
        expect!["module m 'a.bicep' = if (condition) {}"],
    );
    check_snippet(
        "var a = $0",
        "for-indexed",
        expect!["[for (${1:item}, ${2:index}) in ${3:items}: ${1:item}]"],
    );
    check("var a = { b: $0 }", expect![""]);
    check_snippet(
        "var a = filter([], $0)",
        "item =>",
        expect!["${1:item} => ${1:item}"],
    );
}

#[test]
fn text_from_the_user_stays_text() {
    check_snippet(
        r"param a { '$1\\': '\${b}', c: 'd,e' | 'f|g', h: '}$' | string } = $0",
        "required-properties",
        expect![[r#"
            {
              '\$1\\\\': '\\\${b}'
              c: ${1|'d\,e','f\|g'|}
              h: ${2:'\}\$'}
            }"#]],
    );
}

#[test]
fn recursive_and_vast_types_give_small_snippets() {
    let levels: String = (0..30)
        .map(|n| {
            format!(
                "type t{n} = {{ a: t{0}, b: t{0}, c: t{0}, d: t{0} }}\n",
                n + 1
            )
        })
        .collect();
    let template = r##"{"$schema": "deploymentTemplate.json#", "languageVersion": "2.0", "resources": {},
        "definitions": {"ring": {"type": "object", "properties": {"next": {"$ref": "#/definitions/ring"}}}},
        "parameters": {"a": {"$ref": "#/definitions/ring"}}}"##;
    for (fixture, has_snippet) in [
        ("type a = { b: { c: a } }\nparam p a = $0".to_owned(), false),
        (
            "type a = { b: (a?)[], c: a? }\nparam p a = $0".to_owned(),
            true,
        ),
        (format!("{levels}type t30 = int\nparam p t0 = $0"), true),
        (
            format!("module m 'a.json' = $0\n//- a.json\n{template}"),
            true,
        ),
    ] {
        let fixture = Fixture::new(&fixture);
        let completions = at(&fixture, fixture.cursor(), None);
        assert_eq!(
            completions
                .items
                .iter()
                .any(|item| item.label == "required-properties"),
            has_snippet
        );
        assert!(
            completions
                .items
                .iter()
                .all(|item| applied(&fixture, &completions, item).len() < 8000)
        );
    }
}

#[test]
fn a_typed_bracket_matches_no_item() {
    for text in [
        "type t = $0",
        "param a array = $0",
        "import $0",
        &format!("{VAULT} = $0"),
    ] {
        let fixture = Fixture::new(text);
        let items = at(&fixture, fixture.cursor(), None).items;
        assert!(
            items.iter().any(|item| item.label.starts_with(['{', '['])),
            "{text}"
        );
        assert!(
            !items.iter().any(|item| item
                .filter
                .as_deref()
                .unwrap_or(&item.label)
                .contains(['{', '['])),
            "{text}"
        );
    }
}
