//! Reading, writing and evaluating agree with each other.

use serde_json::{Value, json};

use super::eval::{self, Budget, Error, Evaluated, Evaluator, Host, Settings, id_function};
use super::*;

struct Azure;

impl Host for Azure {
    fn call(&mut self, _: &mut Evaluator<'_>, name: &str, args: &[eval::Value]) -> Evaluated {
        id_function(name, args, None).unwrap_or_else(|| Err(Error::new(format!("no {name}"))))
    }
}

fn evaluate(part: Value) -> Result<Value, String> {
    let (template, budget) = (Template::default(), Budget::new(1 << 20, &|| {}));
    let mut evaluator = Evaluator::new(&template, &budget, Settings::default());
    match evaluator.evaluate(&mut Azure, &read_template_value(&part)?) {
        Ok(value) => Ok(value.to_json()),
        Err(error) => Err(error.message),
    }
}

fn random_text(random: &mut fastrand::Rng) -> String {
    let pieces = [
        "[", "]", "'", "\"", "\\", "\n", "copy", "a", "é", " ", "{0}", "$", "1",
    ];
    (0..random.usize(..4))
        .filter_map(|_| random.choice(pieces))
        .collect()
}

fn random_value(random: &mut fastrand::Rng, depth: usize) -> Value {
    match random.usize(..if depth == 0 { 4 } else { 6 }) {
        0 => json!([null, true, false, 1.5])[random.usize(..4)].clone(),
        1 => (random.i64(..) >> random.u32(..64)).into(),
        2 | 3 => random_text(random).into(),
        4 => (0..random.usize(..3))
            .map(|_| random_value(random, depth - 1))
            .collect(),
        _ => (0..random.usize(..3))
            .map(|_| (random_text(random), random_value(random, depth - 1)))
            .collect(),
    }
}

#[test]
fn any_value_survives_being_written_as_json_or_as_an_expression() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..2000 {
        let value = random_value(&mut random, 3);
        for expression in [
            Expression::from(&value),
            Expression::from(&value).into_call(),
        ] {
            let text = write(&expression).unwrap().written();
            assert_eq!(
                evaluate(serde_json::from_str(&text).unwrap()),
                Ok(value.clone()),
                "{text}"
            );
        }
    }
}

#[test]
fn damaged_expressions_are_refused_or_keep_their_meaning() {
    let whole = "if(a.b(-1, 'it''s')[0].é, createObject('k', null()), createArray(true()))";
    for (cut, letter) in whole.char_indices() {
        for text in [
            whole[..cut].to_owned(),
            whole[..cut].to_owned() + &whole[cut + letter.len_utf8()..],
        ] {
            if let Ok(parsed) = parse_expression(&text) {
                assert_eq!(parse_expression(&parsed.to_string()), Ok(parsed), "{text}");
            }
        }
    }
    assert_eq!(parse_expression(whole).unwrap().to_string(), whole);
    assert_eq!(
        parse_expression("f(1 2)").unwrap_err(),
        "an expression needs `,` after 4 characters"
    );
    assert!(
        parse_expression(&format!("f(){}", ".a".repeat(100_000)))
            .unwrap_err()
            .contains("levels deep")
    );
}

#[test]
fn only_what_decides_the_result_is_evaluated() {
    let lazy = json!([
        "[if(true(), 1, f())]",
        "[AND(false(), f())]",
        "[or(true(), f())]",
        "[coalesce(null(), 2, f())]"
    ]);
    assert_eq!(evaluate(lazy), Ok(json!([1, false, true, 2])));
    assert_eq!(evaluate(json!("[and(true(), f())]")), Err("no f".into()));
}

#[test]
fn loops_and_lambdas_bind_their_variables() {
    let input = "[map(range(0, 2), lambda('x', add(lambdaVariables('x'), copyIndex('a', 10))))]";
    assert_eq!(
        evaluate(json!({"copy": [{"name": "a", "count": 2, "input": input}]})),
        Ok(json!({"a": [[10, 11], [11, 12]]}))
    );
}

#[test]
fn loops_and_lambdas_ignore_letter_case_and_a_count_may_be_quoted() {
    let input = "[MAP(createArray(5), Lambda('x', add(lambdaVariables('X'), COPYINDEX('A'))))]";
    assert_eq!(
        evaluate(json!({"Copy": [{"Name": "a", "Count": "2", "Input": input}]})),
        Ok(json!({"a": [[5], [6]]}))
    );
}

#[test]
fn ids_are_built_for_each_scope() {
    let ids = json!([
        "[resourceId('s', 'g', 'A/b/c', 'x', 'y')]",
        "[managementGroupResourceId('h', 'A/b', 'x')]",
        "[subscriptionResourceId('t', 'A/b', 'x')]",
        "[extensionResourceId(tenantResourceId('A/b', 'x'), 'C/d', 'y')]",
    ]);
    let expected = json!([
        "/subscriptions/s/resourceGroups/g/providers/A/b/x/c/y",
        "/providers/Microsoft.Management/managementGroups/h/providers/A/b/x",
        "/subscriptions/t/providers/A/b/x",
        "/providers/A/b/x/providers/C/d/y",
    ]);
    assert_eq!(evaluate(ids), Ok(expected));
    assert!(
        evaluate(json!("[tenantResourceId('A/b/c', 'x')]"))
            .unwrap_err()
            .contains("one name for each level")
    );
}
