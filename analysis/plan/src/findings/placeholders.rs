//! Parameter values that a pipeline fills in before it deploys, such as `'{{ .vault.name }}'`.
//!
//! Azure never sees such a value, so nothing that follows from it is worth a warning.

use std::sync::LazyLock;

use regex_lite::Regex;
use rustc_hash::FxHashMap;
use tricep_analysis::arm::eval::Value;

use super::Finding;
use crate::Plan;

/// `{{ name }}`, `#{name}`, `#_name_#`, `__name__`, `$(name)` and `${name}`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{[^{}]+\}\}|#\{[^{}]+\}|#_\w+_#|\b__[A-Za-z][\w.]*__\b|\$\([\w.]+\)|\$\{\w+([=:][^{}]*)?\}")
        .expect("the pattern is valid")
});

/// Drops the findings that a parameter with a placeholder leads to.
pub(super) fn drop_findings(plan: &Plan, findings: &mut Vec<Finding>) {
    let parameters = &plan[Plan::ROOT].parameters;
    let mut verdicts = FxHashMap::default();
    findings.retain(|finding| {
        !finding.causes.parameters().any(|position| {
            *verdicts.entry(position).or_insert_with(|| {
                let parameter = parameters.get(position);
                parameter.is_some_and(|it| has_placeholder(&it.value))
            })
        })
    });
}

fn has_placeholder(value: &Value) -> bool {
    if let Some(items) = value.as_array() {
        return items.iter().any(has_placeholder);
    }
    if let Some(members) = value.as_object() {
        return members.values().any(has_placeholder);
    }
    value.as_str().is_some_and(|it| PLACEHOLDER.is_match(it))
}
