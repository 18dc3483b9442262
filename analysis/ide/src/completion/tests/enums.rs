//! Open and closed enums.

use expect_test::expect;

use super::*;

const SPELLINGS: [&str; 3] = [
    "@recommended(['win10', 'linux'])\ntype os = string",
    "type os = 'win10' | 'linux' | string",
    "@openEnum()\ntype os = 'win10' | 'linux'",
];

const PLACES: [&str; 18] = [
    "param a os = §",
    "param a os? \noutput b os? = §",
    "param a os[] = [§]",
    "param a os[] = [\n  'other'\n  §\n]",
    "param a [int, os] = [1, §]",
    "param a { b: { c: os } } = { b: { c: § } }",
    "param a { *: os } = {\n  b: §\n}",
    "func f(a int, b os) int => a\nvar a = f(1, §)",
    "func f(b os) int => 1\nvar a = f(§)",
    "param a os = true ? § : 'x'",
    "param a os = true\n  ? 'x'\n  : §",
    "param a os\nvar b = a == §",
    "param a os\nvar b = § != a",
    "param a os?\noutput b os = a ?? §",
    "param a os[]\nvar b = contains(a, §)",
    "output a os[] = [for i in range(0, 2): §]",
    "module m 'm.bicep' = {\n  params: {\n    a: §\n  }\n}\n//- m.bicep\nDECLARATION\nparam a os",
    "//- main.bicepparam\nusing 'm.bicep'\nparam a = §\n//- m.bicep\nDECLARATION\nparam a os",
];

#[test]
fn suggestions_come_first_in_every_spelling_and_place() {
    for (spelling, place) in SPELLINGS
        .iter()
        .flat_map(|spelling| PLACES.map(|place| (spelling, place)))
    {
        for typed in ["$0", "w$0", "'$0'", "'w$0'"] {
            let text = format!(
                "{spelling}\n{}",
                place.replace('§', typed).replace("DECLARATION", spelling)
            );
            let fixture = Fixture::new(&text);
            let completions = at(&fixture, fixture.cursor(), None);
            let first: Vec<_> = completions
                .items
                .iter()
                .take(2)
                .map(|it| (&*it.label, it.kind, it.detail.as_deref()))
                .collect();
            let suggested = |label| (label, ItemKind::Value, Some("suggested value"));
            assert_eq!(
                first,
                [suggested("'win10'"), suggested("'linux'")],
                "in\n{text}"
            );
            let item = &completions.items[0];
            assert!(
                item.filter
                    .as_deref()
                    .unwrap_or(&item.label)
                    .starts_with(typed.split('$').next().unwrap())
            );
            let clean = Fixture::new(&text.replace(typed, "'win10'$0"));
            assert_eq!(
                applied(&fixture, &completions, item),
                clean.file.text(&clean.db)
            );
        }
    }
}

#[test]
fn closed_enums_say_so() {
    let is_allowed = |it: &Item<'_>| {
        it.kind == ItemKind::Allowed && it.detail.as_deref() == Some("allowed value")
    };
    assert_eq!(
        labels_where("@allowed(['b', 'a'])\nparam a string = $0", is_allowed),
        "'b' 'a'"
    );
    assert_eq!(labels_where("param a 3 | -1 = $0", is_allowed), "3 -1");
    check(
        "targetScope = $0",
        expect!["'resourceGroup' 'subscription' 'managementGroup' 'tenant'"],
    );
}

#[test]
fn azure_has_open_enums_too() {
    let fixture = format!("{VAULT} = {{\n  properties: {{\n    sku: {{ family: '$0' }}\n  }}\n}}");
    assert_eq!(
        labels_where(&fixture, |item| item.kind == ItemKind::Value),
        "'A'"
    );
}

#[test]
fn an_unclosed_quote_is_closed_and_what_follows_is_kept() {
    check_applied(
        "func f(a 'x' | 'y') int => 1\nvar a = f('$0)",
        "'y'",
        expect!["var a = f('y')"],
    );
    check_applied(
        "param a { b: 'x' | 'y', c: string } = { b: '$0, c: 'z' }",
        "'y'",
        expect!["param a { b: 'x' | 'y', c: string } = { b: 'y', c: 'z' }"],
    );
    check_applied(
        r"param a 'it\'s' | '\${x}' = $0",
        r"'\${x}'",
        expect![[r#"param a 'it\'s' | '\${x}' = '\${x}'"#]],
    );
}

#[test]
fn nothing_is_offered_after_a_finished_value() {
    assert_eq!(
        labels_where("param a 'x' | string = 'other'$0", |_| true),
        ""
    );
    assert_eq!(labels_where("param a 10 | int = 1$0", |_| true), "10");
}

#[test]
fn a_typed_character_opens_the_list_only_where_it_helps() {
    let count = |text: &str| {
        let fixture = Fixture::new(text);
        at(
            &fixture,
            fixture.cursor(),
            text.split("$0").next().unwrap().chars().last(),
        )
        .items
        .len()
    };
    assert_eq!(count("param a 'x' | 'y' = $0"), 2);
    assert_eq!(count("param a 'x' | 'y' = '$0'"), 2);
    assert_eq!(count("var a = { b: 1 }\nvar c = a.?$0"), 1);
    for quiet in [
        "var a = $0",
        "var a $0",
        "var a = {\n  b:$0\n}",
        "var a = 1 /$0",
        "var a = true ?$0",
        "var a = 1\n $0",
    ] {
        assert_eq!(count(quiet), 0, "{quiet}");
    }
    assert_eq!(count("module m 'a.bicep'$0\n//- a.bicep\n"), 0);
}

#[test]
fn secret_values_are_not_spelt_out() {
    let template = "\n//- main.bicep\n@secure()\nparam key object\nparam other bool";
    for use_of_key in [
        "key.$0",
        "key.a == $0",
        "key == { $0 }",
        "k$0",
        "map([key.a], it => $0)",
    ] {
        let text = format!(
            "//- main.bicepparam\nusing 'main.bicep'\nparam key = {{ a: 'hunter2' }}\nparam other = {use_of_key}{template}"
        );
        let fixture = Fixture::new(&text);
        for item in at(&fixture, fixture.cursor(), None).items {
            let shown = (
                &item.label,
                &item.detail,
                &item.insert,
                item.documentation(&fixture.db, fixture.file),
            );
            assert!(
                !format!("{shown:?}").contains("hunter2"),
                "{use_of_key}: {shown:?}"
            );
        }
    }
}

#[test]
fn loaded_values_that_become_secret_are_not_spelt_out() {
    let rest = "\nvar loaded = loadJsonContent('keys.json')\n//- keys.json\n{\"key\": \"hunter2\"}\n//- m.bicep\n@secure()\nparam key string";
    for start in [
        "//- main.bicepparam\nusing 'm.bicep'\nparam key = loaded.$0",
        "module m 'm.bicep' = { params: { key: loaded.$0 } }",
    ] {
        assert!(
            !documentation(&format!("{start}{rest}"), "key").contains("hunter2"),
            "{start}"
        );
    }
}

#[test]
fn suggestions_survive_in_a_built_module_and_describe_the_items_of_an_array() {
    let suggested = |fixture: &str| {
        labels_where(fixture, |it| {
            it.detail.as_deref() == Some("suggested value")
        })
    };
    let template = r#"{"$schema": "deploymentTemplate.json#", "resources": [], "parameters": {
        "os": {"type": "string", "metadata": {"_bicep_autocomplete_suggestions": ["win10", "linux"]}}}}"#;
    let call = "module m 'm.json' = { params: { os: $0 } }";
    assert_eq!(
        suggested(&format!("{call}\n//- m.json\n{template}")),
        "'win10' 'linux'"
    );
    assert_eq!(
        suggested("@recommended([443, 80])\nparam ports int[] = [$0]"),
        "443 80"
    );
    assert_eq!(
        suggested("@recommended(['b', 'a'])\nparam names array = ['$0']"),
        "'b' 'a'"
    );
}
