//! Results are pinned to what the official compiler's evaluator gives, where it has the function.

use serde_json::{Value, json};

use super::{EvalError, apply_higher_order, parse_json};
use crate::builtins::{arm_function, functions, table};

/// Each line is `name(ARGUMENTS) => RESULT` in lenient JSON. `fails` and `unsupported` are the two kinds of error.
#[track_caller]
fn check(cases: &str) {
    for case in cases.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (name, rest) = case.split_once('(').unwrap();
        let (args, wanted) = rest.rsplit_once(") => ").unwrap();
        let found = match call(name, parse_json(&format!("[{args}]")).unwrap()) {
            Ok(value) => value.to_string(),
            Err(error) => if error.is_unsupported {
                "unsupported"
            } else {
                "fails"
            }
            .to_owned(),
        };
        assert_eq!(
            found,
            parse_json(wanted).map_or(wanted.to_owned(), |value| value.to_string()),
            "{case}"
        );
    }
}

fn call(name: &str, args: Value) -> Result<Value, EvalError> {
    arm_function(name).unwrap().evaluate.unwrap()(args.as_array().unwrap())
}

#[test]
fn hashes() {
    check(
        "uniqueString('') => 'aaaaaaaaaaaaa'
        uniqueString('a') => 'eveiun73364hy'
        uniqueString('abcd', 'efg') => '3sstyw2usxljg'
        uniqueString('abcdefghijklm', 'é😀') => 'tft2brwqwejty'
        guid('a') => '3703365d-5a9f-59b4-bca7-b9681389e4c1'
        guid('a', 'b') => '2d796349-8c7e-55ec-9624-54ece82ed031'",
    );
}

#[test]
fn conversions() {
    check(
        r#"string(true) => 'True'
        string(null) => fails
        string([1, true, null, {a: 'é<'}]) => '[1,true,null,{"a":"é<"}]'
        string([1.0, 1e3, 1e21, 0.00001]) => '[1.0,1000.0,1E+21,1E-05]'
        int(' +5 ') => 5
        int('1.0') => fails
        bool(' TRUE ') => true
        bool('1') => fails
        bool(2) => true
        array(null) => [null]
        json('{a: 0x10, /* c */ "b": [1,]}') => {a: 16, b: [1]}
        json('"a\nb"') => 'a\nb'
        json('/* " */ ["\\"\t", // \'\n1]') => ['"\t', 1]
        json('{"a":1}}') => {a: 1}
        json('{"a": 1 "b": 2}') => fails
        json('{"a": [1, 2 // c') => {a: [1, 2]}
        json('{"a": "b') => fails
        json('[1, ') => fails
        json('{') => fails
        json('[017, 1e999]') => [15, 'Infinity']
        json('{a: undefined, b: 1}') => {b: 1}
        json('09') => fails
        json('True') => fails
        json('') => fails"#,
    );
}

#[test]
fn formats() {
    check(
        r#"format('{0} {1} {2} {3} {4}', true, null, [1], {a: 1}, 1.0) => "True  [1] {'a':1} 1"
        format('{0:N0} {0:D9} {0:x} {0:X8} {0:F1}', 1234567) => '1,234,567 001234567 12d687 0012D687 1234567.0'
        format('{0,3}|{0,-3}|{{{0}}} {0:D3} {0:00} {1:D3}', -5, 'a') => ' -5|-5 |{-5} -005 -05 a'
        format('{0:C} {1:C0} {0:P} {1:p1}', 1234, -1235) => '¤1,234.00 (¤1,235) 123,400.00 % -123,500.0 %'
        format('{0:E} {1:e2} {2:E0} {3:E1}', 1234, -1235, 0, 995) => '1.234000E+003 -1.24e+003 0E+000 1.0E+003'
        format('{0:#,##0} {0:0.00} {0:00000,0} {0:#.#}', 1234) => '1,234 1234.00 001,234 1234'
        format('{0:#}|{0:#.00}|{1:000.0#}|{2:b8} {2:R} {2:G2}', 0, -5, 5) => '|.00|-005.0|00000101 5 5'
        format('{0:0 kB}|{1:(###) ###-##}|{1:0,.0}|{1:0.0e+00}', 1, 98765) => '1 kB|() 987-65|98.8|9.9e+04'
        format('{0:0;(0);none} {1:0;(0);none} {1:$0} {0:#}', 0, -3) => 'none (3) -$3 '
        format('{0:F1} {0:0.0} {0:P0} {0:E1} {1:N1} {1:G3}', 0.25, -9999.96) => '0.2 0.3 25 % 2.5E-001 -10,000.0 -1E+04'
        format('{0:D}', 0.5) => fails
        format('{0:Q}', 1) => fails
        format('{1}', 'a') => fails
        format('{ 0}', 'a') => fails
        format('a}') => fails"#,
    );
}

#[test]
fn strings_count_utf16_and_differ_on_case() {
    check(
        "length('😀') => 2
        indexOf('😀ABC', 'b') => 3
        lastIndexOf('abAB', 'a') => 2
        lastIndexOf('abc', '') => 2
        contains('ABC', 'b') => false
        startsWith('ABC', 'a') => true
        replace('aAa', 'a', 'b') => 'bAb'
        replace('a', '', 'b') => fails
        toUpper('ßéǆıſ') => 'ßÉǄıS'
        toLower('İΑΣ') => 'İασ'
        substring('😀bc', 2, 1) => 'b'
        substring('abc', 3) => ''
        substring('abc', 1, 5) => fails
        first('') => ''
        last('ab') => 'b'
        skip('abc', -1) => 'abc'
        split('a,b;;c', [',', ';', ';;']) => ['a', 'b', '', 'c']
        split('abc', '') => ['abc']
        split('a b', []) => ['a', 'b']
        concat('a', 1, true) => 'a1True'
        join([1, true, 'a'], ',') => '1,True,a'
        padLeft(5, 3, '0') => '005'
        padLeft('a', 17) => fails
        like('aXbYa', 'a*b*a') => true
        like('a', 'a*a') => false
        like('', '***') => true",
    );
}

#[test]
fn collections() {
    check(
        "union({a: {x: 1}, b: [1], c: 1}, {A: {y: 2}, b: [2], c: null}) => {A: {x: 1, y: 2}, b: [2], c: 1}
        union({a: {x: 1}, b: 1}, {a: {X: 2, y: null}}) => {b: 1, a: {X: 2, y: null}}
        union([1, 1, 'a'], ['A', 1, {a: 1, b: 2}, {b: 2, a: 1}]) => [1, 'a', 'A', {a: 1, b: 2}, {b: 2, a: 1}]
        union({a: 1, b: null}, {a: 'x', b: []}) => {a: 'x', b: []}
        union({a: {b: 1}}, {a: {b: []}}) => fails
        union({}, []) => fails
        shallowMerge([{a: {x: 1}, b: 1, c: 1}, {A: {y: 1}, c: null}]) => {a: {y: 1}, b: 1, c: null}
        intersection([1, 1, 2, 3], [3, 1]) => [1, 3]
        intersection({a: 1, b: {x: 1}, c: 2}, {A: 1, b: {x: 1, y: 2}, c: 2}) => {c: 2}
        objectKeys({b: 1, A: 2, a1: 3, '_': 1, C: 1}) => ['A', 'a1', 'b', 'C', '_']
        items({b: 1, a: 2}) => [{key: 'a', value: 2}, {key: 'b', value: 1}]
        contains({A: 1}, 'a') => true
        contains(['A'], 'a') => false
        first([]) => null
        take([1, 2], 5) => [1, 2]
        flatten([[1], [[2]]]) => [1, [2]]
        empty(null) => true
        range(-2, 3) => [-2, -1, 0]
        range(0, 10001) => fails
        max([]) => fails
        min(3, 1, 2) => 1",
    );
}

#[test]
fn operators() {
    check(
        "div(-7, 2) => -3
        mod(-7, 2) => -1
        div(1, 0) => fails
        add(9223372036854775807, 1) => fails
        equals(1.0, 1) => false
        equals({a: 1}, {A: 1}) => false
        less('a', 'B') => true
        less('A', 'a') => false
        less('_', '1') => true
        less('é', 'f') => true
        less('résumé', 'resumes') => true
        less('Ω', 'z') => false
        coalesce(null, false, 1) => false
        tryGet({a: {b: 1}}, 'A', 'b') => 1
        tryGet({}, 'a', 'b') => null
        tryGet({a: {}}, 'a', 'b') => fails
        tryGet([1], -1) => null
        indexFromEnd([1, 2], 1) => 2
        indexFromEnd([1, 2], 0) => fails
        tryIndexFromEnd([1], 2) => null
        createObject('a', 1) => {a: 1}",
    );
}

#[test]
fn encodings_and_uris() {
    check(
        r#"base64ToString('Y Q==') => 'a'
        base64ToString('YQ') => fails
        dataUri('é') => 'data:text/plain;charset=utf-8;base64,w6k='
        dataUri({a: 1}) => 'data:application/json;charset=utf-8;base64,eyJhIjoxfQ=='
        dataUriToString('data:;base64,SGVsbG8=') => 'Hello'
        uriComponent('a b!*~-_.é/') => 'a%20b%21%2A~-_.%C3%A9%2F'
        uriComponentToString('a+b%20%zz%C3%A9') => 'a b %zzé'
        uri('http://A.example/a/b', 'c d') => 'http://a.example/a/c%20d'
        uri('https://a.example:443/a/', '/c/../é?x=a b%20%41#f') => 'https://a.example/%C3%A9?x=a%20b%20A#f'
        uri('https://a.example/a/', "x%2Fz|?q='{}'") => "https://a.example/a/x%2Fz%7C?q='%7B%7D'"
        uri('sb://A.example', 'x') => 'sb://a.example/x'
        uri('a.example', 'x') => fails
        uri('https://a.example/my files/', 'x') => fails
        dataUri(null) => fails
        buildUri({scheme: 'https', host: 'a.example', path: 'é x%2F'}) => 'https://a.example/é x%2F'
        parseUri('https://a.example:81/p?q') => {scheme: 'https', host: 'a.example', port: 81, path: '/p', query: '?q'}
        parseUri('https://a.example/') => {scheme: 'https', host: 'a.example', port: null}
        buildUri({scheme: 'https', host: 'a.example', port: 81, path: 'p', query: 'q'}) => 'https://a.example:81/p?q'"#,
    );
}

#[test]
fn dates() {
    check(
        "dateTimeAdd('2020-01-31T10:00:00Z', 'P1M') => '2020-03-01T10:00:00Z'
        dateTimeAdd('2020-01-31 10:00:00Z', 'P1Y') => '2021-01-30T10:00:00Z'
        dateTimeAdd('20200131T100000Z', '-P1DT1.5S') => '2020-01-30T09:59:58Z'
        dateTimeAdd('01/31/2020 10:00:00', 'PT1H') => '2020-01-31T11:00:00Z'
        dateTimeAdd('01/31/2020', 'PT1H') => '2020-01-31T01:00:00Z'
        dateTimeAdd('2020-01-31T10:00:00+02:00', 'PT1H') => '2020-01-31T11:00:00Z'
        dateTimeAdd('2020-01-31T10:00:00+02:00', 'P13M', 'u') => '2021-03-01 08:00:00Z'
        dateTimeAdd('2020-01-31', 'PT13H', 'o') => '2020-01-31T13:00:00.0000000+00:00'
        dateTimeAdd('2020-01-31', 'PT13H', 'yy MMM dddd h tt fff.FFF \"d\" Z') => '20 Jan Friday 1 PM 000 d Z'
        dateTimeAdd('March 5, 2021 2:07 PM', 'PT1H') => '2021-03-05T15:07:00Z'
        dateTimeAdd('3/5/21', 'P1D') => '2021-03-06T00:00:00Z'
        dateTimeAdd('2020-01-31', 'P1W') => fails
        dateTimeAdd('9999-12-31', 'P1D') => fails
        dateTimeFromEpoch(1683040573) => '2023-05-02T15:16:13Z'
        dateTimeToEpoch('2023-05-02T15:16:13+01:00') => 1683036973
        dateTimeToEpoch('soon') => fails",
    );
}

#[test]
fn addresses() {
    check(
        "cidrSubnet('10.144.0.0/20', 24, 15) => '10.144.15.0/24'
        cidrSubnet('10.144.0.0/20', 24, 16) => fails
        cidrSubnet('fd00::/48', 64, 3) => 'fd00:0:0:3::/64'
        cidrSubnet('::/0', 0, 0) => '::/0'
        cidrHost('10.0.0.0/24', 253) => '10.0.0.254'
        cidrHost('10.0.0.0/24', 254) => fails
        cidrHost('10.0.0.0/31', 0) => fails
        cidrHost('10.2.0.0/24', -2) => '10.1.255.255'
        cidrSubnet('172.20.5.0', 24, 1) => '172.20.1.0/24'
        cidrSubnet('10.9.7/255.255.255.0', 25, 1) => '10.9.0.128/25'
        cidrHost('fd00::/120', 253) => 'fd00::fe'
        cidrHost('fd00::/120', 254) => fails
        cidrHost('fdad:3236:5555::/52', 0) => 'fdad:3236:5555::1'",
    );
    let wanted = json!({
        "network": "10.144.0.0", "netmask": "255.255.240.0", "broadcast": "10.144.15.255",
        "firstUsable": "10.144.0.1", "lastUsable": "10.144.15.254", "cidr": 20,
    });
    assert_eq!(call("parseCidr", json!(["10.144.0.5/20"])), Ok(wanted));
}

#[test]
fn lambdas() {
    let apply = |name, values: Value, lambda: fn(&[Value]) -> Value| {
        let mut call = |index, args: &[Value]| {
            Ok(if index == 0 {
                lambda(args)
            } else {
                args[0].clone()
            })
        };
        apply_higher_order(name, values.as_array().unwrap(), &mut call)
            .unwrap()
            .ok()
    };
    assert_eq!(
        apply("map", json!([["a"]]), |args| args.into()),
        Some(json!([["a", 0]]))
    );
    assert_eq!(
        apply("filter", json!([[5, 6]]), |args| (args[1] == 1).into()),
        Some(json!([6]))
    );
    assert_eq!(
        apply("reduce", json!([["a"], "z"]), |args| args.into()),
        Some(json!(["z", "a", 0]))
    );
    assert_eq!(
        apply("mapValues", json!([{ "a": 1 }]), |args| args.into()),
        Some(json!({ "a": [1] }))
    );
    assert_eq!(
        apply("groupBy", json!([["a", "A"]]), |args| args[0].clone()),
        Some(json!({ "a": ["a", "A"] }))
    );
    assert_eq!(
        apply("toObject", json!([["a", "A"]]), |args| args[0].clone()),
        None
    );
    let pairs = json!([[[1, "a"], [0, "b"], [1, "c"], [0, "d"]]]);
    let sorted = apply("sort", pairs, |args| {
        (args[0][0].as_i64() <= args[1][0].as_i64()).into()
    });
    assert_eq!(
        sorted,
        Some(json!([[0, "b"], [0, "d"], [1, "a"], [1, "c"]]))
    );
    assert_eq!(
        apply("reduce", json!([vec![0; 600], 0]), |args| json!([args[0]])),
        None
    );
}

#[test]
fn values_cannot_outgrow_the_limit() {
    let big = "a".repeat(3 << 20);
    let calls = [
        ("concat", json!([[big], [big]])),
        ("replace", json!([big, "a", big])),
        ("join", json!([vec![1; 10_000], big])),
        ("format", json!(["{0}{0}", big])),
        ("format", json!(["{0,2000000000}", 1])),
        ("createArray", json!([big, big])),
    ];
    for (name, args) in calls {
        assert!(
            call(name, args).is_err_and(|error| error.is_unsupported),
            "{name}"
        );
    }
}

#[test]
fn no_arguments_cause_a_panic_or_appear_in_a_message() {
    let texts = [
        "",
        "hunter2",
        "{0:hunter2}",
        "😀%",
        "::/0",
        "0.0.0.0/32",
        "a://hunter2",
        "0001-01-01",
        "-P9999Y",
        "'",
    ];
    let mut pool = vec![
        json!(null),
        json!(true),
        json!(0.5),
        json!([]),
        json!([["hunter2"]]),
        json!({ "hunter2": 1 }),
    ];
    pool.extend(
        texts
            .map(Value::from)
            .into_iter()
            .chain([0, 1, -1, 128, i64::MAX, i64::MIN].map(Value::from)),
    );
    let mut random = fastrand::Rng::with_seed(1);
    for evaluate in functions()
        .chain(table::operators::FUNCTIONS)
        .filter_map(|function| function.evaluate)
    {
        for _ in 0..2000 {
            let args: Vec<Value> = (0..random.usize(..4))
                .map(|_| pool[random.usize(..pool.len())].clone())
                .collect();
            assert!(
                !evaluate(&args).is_err_and(|error| error.message.contains("hunter2")),
                "{args:?}"
            );
        }
    }
}

#[test]
fn azure_limits_the_text_that_some_functions_build() {
    let half = "é".repeat(65_536);
    assert!(call("concat", json!([half, half])).is_ok());
    assert!(call("string", json!([[half, half]])).is_ok());
    for (name, args) in [
        ("concat", json!([half, half, "x"])),
        ("format", json!(["{0}-{0}", half])),
        ("replace", json!([half, "é", "abc"])),
        ("base64", json!([half])),
        ("guid", json!([half, half])),
        ("uniqueString", json!([half, half])),
    ] {
        assert!(!call(name, args).unwrap_err().is_unsupported, "{name}");
    }
}
