//! What must hold for every row of the tables.

use rustc_hash::FxHashSet;

use super::{
    Arity, Expectation, FunctionFlags, LambdaInput, Layout, Namespace, Param, Spec, arm_function,
    bicep_text, decorators, function, functions,
};
use crate::resolve::{LambdaSource, lambda_input};

#[test]
fn names_are_unique_whatever_their_case() {
    let mut seen = FxHashSet::default();
    let all = functions()
        .chain(super::table::operators::FUNCTIONS)
        .map(|it| it.name);
    for name in all.chain(decorators().iter().map(|it| it.name)) {
        assert!(seen.insert(name.to_lowercase()), "{name}");
    }
}

#[test]
fn everything_is_described_and_optional_parameters_come_last() {
    let signatures = functions().flat_map(|it| {
        it.overloads
            .iter()
            .map(|overload| (it.name, it.doc, overload.params))
    });
    for (name, doc, params) in
        signatures.chain(decorators().iter().map(|it| (it.name, it.doc, it.params)))
    {
        assert!(
            doc.ends_with('.') && params.iter().all(|param| param.doc.ends_with('.')),
            "{name}"
        );
        let may_follow = |before: &Param, after: &Param| match before.arity {
            Arity::Required => true,
            Arity::Optional => after.arity == Arity::Optional,
            Arity::Variadic { .. } => false,
        };
        assert!(params.is_sorted_by(may_follow), "{name}");
    }
}

#[test]
fn only_templates_ignore_case_and_have_operators() {
    assert!(function("TOLOWER").is_none() && function("add").is_none());
    assert_eq!(arm_function("TOLOWER").unwrap().name, "toLower");
    assert_eq!(arm_function("CreateObject").unwrap().name, "createObject");
}

#[test]
fn every_list_function_is_one_runtime_entry() {
    for list in [
        function("list"),
        function("listKeys"),
        arm_function("ListSecrets"),
    ]
    .map(Option::unwrap)
    {
        assert_eq!((list.name, list.namespace), ("list*", Namespace::Az));
        assert!(list.flags.contains(FunctionFlags::RUNTIME));
    }
}

#[test]
fn a_lambda_parameter_has_a_rule_for_each_of_its_inputs() {
    for function in functions() {
        for param in function.overloads.iter().flat_map(|it| it.params) {
            let Spec::Lambda { params, .. } = param.spec else {
                continue;
            };
            let has_rule = matches!(param.expectation, Expectation::Lambda(inputs, _) if inputs.len() == params.len());
            assert!(
                has_rule && function.evaluate_with_lambdas.is_some(),
                "{}",
                function.name
            );
        }
    }
}

#[test]
fn values_are_printed_as_bicep() {
    let value = serde_json::json!({ "a": [1, "it's ${x}", 0.5], "b-c": {}, "d": { "e": null } });
    assert_eq!(
        bicep_text(&value, Layout::OneLine),
        r"{ a: [1, 'it\'s \${x}', json('0.5')], 'b-c': {}, d: { e: null } }"
    );
    assert_eq!(
        bicep_text(&serde_json::json!([{ "a": [] }, true]), Layout::Indented),
        "[\n  {\n    a: []\n  }\n  true\n]"
    );
}

/// `resolve` lies below the tables, so it has a list of its own.
#[test]
fn values_are_traced_into_lambdas_as_they_are_typed() {
    for function in functions() {
        for param in function.overloads.iter().flat_map(|it| it.params) {
            let Expectation::Lambda(inputs, _) = param.expectation else {
                continue;
            };
            for (position, input) in inputs.iter().enumerate() {
                let source = match input {
                    LambdaInput::Item | LambdaInput::PropertyValue => Some(LambdaSource::Item),
                    LambdaInput::Accumulator => Some(LambdaSource::Accumulator),
                    LambdaInput::Index => None,
                };
                assert!(
                    lambda_input(function.name, position) == source,
                    "{}",
                    function.name
                );
            }
        }
    }
}
