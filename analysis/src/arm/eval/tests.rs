use serde_json::json;

use super::*;
use crate::arm::{Template, parse_expression, read_template};

/// Gives three kinds of unknown, and a secret.
struct Azure;

impl Host for Azure {
    fn call(&mut self, _: &mut Evaluator<'_>, name: &str, args: &[Value]) -> Evaluated {
        let unknown = Unknown::call(name, args);
        let scope = Scope::ResourceGroup {
            subscription: Unknown::call("sub", &[]).with(Facts::GUID).into(),
            name: "shop".into(),
        };
        Ok(match name {
            "text" => unknown.with(Facts::of(Kind::String)).into(),
            "flag" => unknown.with(Facts::of(Kind::Bool)).into(),
            "secret" => Unknown::call("parameters", &["password".into()]).concealing(&args[0]),
            _ => return id_function(name, args, Some(&scope)).unwrap_or(Ok(unknown.into())),
        })
    }
}

const SETTINGS: Settings = Settings {
    quotes_values: true,
    is_lenient: true,
    conceals_secrets: true,
    conceals_defaults: true,
    uses_guesses: false,
    ignores_allowed_values: false,
    is_observed: false,
};

fn evaluate_in(template: &Template, host: &mut dyn Host, text: &str) -> Evaluated {
    let budget = Budget::new(16 << 20, &|| {});
    Evaluator::new(template, &budget, SETTINGS).evaluate(host, &parse_expression(text).unwrap())
}

fn evaluate(text: &str) -> Evaluated {
    evaluate_in(&Template::default(), &mut Azure, text)
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let shown = evaluate(text).map_or_else(|error| error.message, |value| value.to_string());
        assert_eq!(shown, *expected, "{text}");
    }
}

#[test]
fn a_partly_known_string_keeps_its_length_and_its_known_pieces() {
    check(&[
        (
            "format('kv-{0}', uniqueString(text()))",
            "'kv-<13 characters>'",
        ),
        ("length(concat('kv-', uniqueString(text())))", "16"),
        (
            "take(concat('abc', uniqueString(text())), 5)",
            "'abc<2 characters>'",
        ),
        ("take(concat('abc', text()), 2)", "'ab'"),
        ("toLower(concat('AB', guid(text())))", "'ab<36 characters>'"),
        (
            "replace(concat('a-', guid(text())), '-', '')",
            "'a<32 characters>'",
        ),
        ("startsWith(concat('Abc', text()), 'aB')", "true"),
        ("empty(concat('a', text()))", "false"),
        ("split(resourceId('A.B/c', text()), '/')[7]", "'c'"),
        (
            "equals(last(split(resourceId('A.B/c', text()), '/')), text())",
            "true",
        ),
        ("split(concat('a/', text()), '/')[5]", "<unknown>"),
        ("format('{0,20}', uniqueString(text()))", "<unknown>"),
    ]);
}

#[test]
fn equal_expressions_are_equal_values() {
    check(&[
        ("equals(anything().a, anything().a)", "true"),
        ("equals(anything().a, anything().b)", "<unknown>"),
        (
            "equals(format('a{0}', text()), concat('a', text()))",
            "true",
        ),
        ("equals(concat('a', text()), concat('b', text()))", "false"),
        ("equals(uniqueString(text()), 'short')", "false"),
        ("equals(text(), null())", "false"),
        ("equals(anything(), null())", "<unknown>"),
    ]);
}

#[test]
fn containers_keep_their_shape_around_unknowns() {
    check(&[
        ("length(concat(createArray(text()), createArray(1)))", "2"),
        (
            "union(createObject('a', anything()), createObject('b', 1)).b",
            "1",
        ),
        (
            "union(createObject('a', 1), createObject('a', anything())).a",
            "<unknown>",
        ),
        (
            "length(union(createArray(text()), createArray(text())))",
            "1",
        ),
        (
            "length(union(createArray(text()), createArray('a')))",
            "<unknown>",
        ),
        (
            "map(createArray(text(), 'b'), lambda('x', lambdaVariables('x')))[1]",
            "'b'",
        ),
        (
            "filter(createArray(1, 2), lambda('x', flag()))",
            "<unknown>",
        ),
        ("createObject(text(), 1, 'b', 2).b", "2"),
        ("tryGet(createObject('a', text()), 'b')", "null"),
    ]);
}

#[test]
fn an_error_counts_only_where_it_is_certainly_reached() {
    check(&[
        ("if(true(), 1, div(1, 0))", "1"),
        ("if(flag(), 1, div(1, 0))", "<unknown>"),
        ("and(flag(), createArray()[0], false())", "false"),
        ("coalesce(text(), fail('never'))", "<unknown>"),
        ("parameters(text())", "<unknown>"),
        (
            "variables(flag())",
            "`variables` takes one name, as a string.",
        ),
        (
            "coalesce(null(), fail('no name'))",
            "It reaches a call of `fail`: 'no name'",
        ),
        (
            "createObject('size', text()).sku",
            "The object has no property 'sku'. It has 'size'.",
        ),
    ]);
}

#[test]
fn nothing_shows_a_secret() {
    let uses = [
        "secret('hunter2')",
        "concat('a', toUpper(secret('hunter2')))",
        "length(secret('hunter2'))",
        "equals(secret('hunter2'), 'guess')",
        "uniqueString(secret('hunter2'))",
        "fail(secret('hunter2'))",
        "createObject('a', 1)[secret('hunter2')]",
        "secret(createObject('hunter2', 'hunter2')).other",
        "secret(createObject('key', 'hunter2')).key",
        "resourceId('A.B/c', secret('hunter2'))",
    ];
    for text in uses {
        let show = |text: &str| match evaluate(text) {
            Ok(value) => format!("{value} {value:?} {}", value.to_json()),
            Err(error) => error.message,
        };
        assert_eq!(
            show(text),
            show(&text.replace("hunter2", "Other/one")),
            "{text}"
        );
    }
}

#[test]
fn work_and_depth_are_bounded() {
    let doubling = "reduce(range(0, 200), anything(), lambda('a', 'i', \
                    concat(lambdaVariables('a'), lambdaVariables('a'))))";
    assert!(evaluate(doubling).unwrap().to_json().to_string().len() < 1 << 20);
    let cube = "map(range(0, 999), lambda('a', length(map(range(0, 999), lambda('b', \
                length(range(0, 999)))))))";
    assert_eq!(evaluate(cube).unwrap_err().kind, ErrorKind::Exhausted);
}

#[test]
fn a_function_checks_its_arguments_and_a_variable_may_not_need_itself() {
    let template = json!({
        "variables": { "a": "[variables('B')]", "b": "[variables('a')]" },
        "functions": [{ "namespace": "my", "members": { "twice": {
            "parameters": [{ "name": "n", "type": "int", "maxValue": 5 }],
            "output": { "type": "int", "value": "[mul(parameters('n'), 2)]" },
        }}}],
    });
    let template = read_template(&template.to_string()).unwrap();
    let run = |text| evaluate_in(&template, &mut Azure, text).map_err(|error| error.message);
    assert_eq!(run("my.twice(4)"), Ok(8.into()));
    assert_eq!(
        run("my.twice(6)").unwrap_err(),
        "The argument `n` of `twice` must be at most 5, but it is 6."
    );
    assert_eq!(
        run("variables('a')").unwrap_err(),
        "The variable `a` depends on itself."
    );
}

/// Gives `text(n)` and `flag(n)` real values.
struct Deployed {
    texts: [&'static str; 2],
    flag: bool,
}

impl Host for Deployed {
    fn call(&mut self, _: &mut Evaluator<'_>, name: &str, args: &[Value]) -> Evaluated {
        Ok(match (name, args) {
            ("text", [Value::Int(which)]) => self.texts[*which as usize].into(),
            _ => self.flag.into(),
        })
    }
}

fn random_text(random: &mut fastrand::Rng, depth: usize) -> String {
    const LEAVES: [&str; 7] = ["text(0)", "text(1)", "''", "'a-B'", "'x/y'", "'-'", "' a'"];
    if depth == 0 {
        return LEAVES[random.usize(..LEAVES.len())].to_owned();
    }
    let [a, b] = [(); 2].map(|()| {
        let depth = random.usize(..depth);
        random_text(random, depth)
    });
    let count = random.usize(..16);
    match random.usize(..20) {
        0 => format!("concat({a}, {b})"),
        1 => format!("format('{{1}}-{{0}}', {a}, {b})"),
        2 => format!("uniqueString({a})"),
        3 => format!("guid({a})"),
        4 => format!("take({a}, {count})"),
        5 => format!("toLower({a})"),
        6 => format!("toUpper({a})"),
        7 => format!("replace({a}, '-', '')"),
        8 => format!("replace({a}, 'a-', {b})"),
        9 => format!("last(split({a}, '/'))"),
        10 => format!("substring({a}, {}, {count})", count % 2),
        11 => format!("if(flag(), {a}, {b})"),
        12 => format!("if(equals({a}, {b}), 'same', 'other')"),
        13 => format!("string(length({a}))"),
        14 => format!("if(empty({a}), 'none', {b})"),
        15 => format!("string(startsWith({a}, 'a'))"),
        16 => format!("string(contains({a}, '-'))"),
        17 => format!("join(union(createArray({a}), createArray({b})), '/')"),
        18 => format!("trim({a})"),
        _ => format!("union(createObject('k', {a}), createObject('k', {b})).k"),
    }
}

#[test]
fn what_is_known_of_a_value_holds_whatever_the_unknowns_are() {
    const TEXTS: [&str; 6] = ["", "a", "a-B", "x/y", " É-", "-"];
    let mut random = fastrand::Rng::with_seed(17);
    for _ in 0..3000 {
        let text = random_text(&mut random, 4);
        let mut deployed = Deployed {
            texts: [(); 2].map(|()| TEXTS[random.usize(..TEXTS.len())]),
            flag: random.bool(),
        };
        let real = evaluate_in(&Template::default(), &mut deployed, &text);
        match (evaluate(&text), real) {
            (Ok(planned), Ok(real)) => {
                assert_ne!(
                    are_equal(&planned, &real),
                    Some(false),
                    "{text}: {planned} and {real}"
                );
                let (planned, real) = (planned.facts(), real.facts());
                assert_eq!(planned.both(real), real, "{text}");
            }
            (Err(error), Ok(real)) => panic!("{text} gives {real}, not: {}", error.message),
            (_, Err(_)) => {}
        }
    }
}
