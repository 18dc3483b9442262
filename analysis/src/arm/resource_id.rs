//! The value of `resourceId` and its kin, where their arguments name the whole scope.

use serde_json::Value;

use super::Evaluated;
use crate::builtins::EvalError;

/// `None` unless `function` is one of the five that make an id.
pub(super) fn resource_id(function: &str, args: &[Value]) -> Option<Evaluated> {
    let kind = function
        .to_ascii_lowercase()
        .strip_suffix("resourceid")?
        .to_owned();
    let id = args
        .iter()
        .map(Value::as_str)
        .collect::<Option<Vec<&str>>>()
        .and_then(|args| {
            // An extension's holder is an id, which has slashes just as a type does.
            let skipped = usize::from(kind == "extension");
            let (place, rest) = args.split_at(
                skipped
                    + args
                        .get(skipped..)?
                        .iter()
                        .position(|it| it.contains('/'))?,
            );
            Some(scope(&kind, place)? + &within_scope(rest[0], &rest[1..])?)
        });
    let needs = "the ids of its scope, a type, and one name for each level of that type";
    Some(
        id.map(Value::from)
            .ok_or_else(|| EvalError::new(format!("`{function}` needs {needs}."))),
    )
}

fn scope(kind: &str, place: &[&str]) -> Option<String> {
    Some(match (kind, place) {
        ("tenant", []) => String::new(),
        ("extension", [holder]) => holder.trim_end_matches('/').to_owned(),
        ("managementgroup", [name]) => {
            format!("/providers/Microsoft.Management/managementGroups/{name}")
        }
        ("subscription", [id]) => format!("/subscriptions/{id}"),
        ("", [subscription, group]) => {
            format!("/subscriptions/{subscription}/resourceGroups/{group}")
        }
        _ => return None,
    })
}

fn within_scope(ty: &str, names: &[&str]) -> Option<String> {
    let (provider, levels) = ty.trim_matches('/').split_once('/')?;
    let path: String = levels
        .split('/')
        .zip(names)
        .map(|(level, name)| format!("/{level}/{name}"))
        .collect();
    (levels.split('/').count() == names.len()).then(|| format!("/providers/{provider}{path}"))
}
