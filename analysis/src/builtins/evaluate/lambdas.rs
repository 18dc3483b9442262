//! The functions that take lambdas. The caller evaluates the lambdas' bodies.

use indexmap::IndexMap;
use serde_json::Value;

use super::{
    EvalError, Evaluated, Object, array_at, bounded, check_size, fits, kind_of, letters, object_at,
    value_at,
};
use crate::builtins::arm_function;
use crate::builtins::signature::CallLambda;

/// Evaluates the function `name`, in any letter case; `None` if it takes no lambda.
///
/// `values` are the arguments that are not lambdas. `call` gets the lambda's index among the lambdas, and every
/// argument that it could name. Where `toObject` or `groupBy` has no second lambda, `call(1, [item])` returns the item.
pub(crate) fn apply_higher_order(
    name: &str,
    values: &[Value],
    call: CallLambda<'_>,
) -> Option<Evaluated> {
    let function = arm_function(name)?.evaluate_with_lambdas?;
    Some(function(values, call).and_then(bounded))
}

pub(crate) fn map(args: &[Value], call: CallLambda<'_>) -> Evaluated {
    let mut size = 0;
    let items = array_at(args, 0)?.iter().enumerate();
    items
        .map(|(index, item)| counted(call(0, &[item.clone(), index.into()])?, &mut size))
        .collect()
}

pub(crate) fn filter(args: &[Value], call: CallLambda<'_>) -> Evaluated {
    let mut kept = Vec::new();
    for (index, item) in array_at(args, 0)?.iter().enumerate() {
        if test(call, &[item.clone(), index.into()])? {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}

pub(crate) fn reduce(args: &[Value], call: CallLambda<'_>) -> Evaluated {
    let mut items = array_at(args, 0)?.iter().enumerate();
    items.try_fold(value_at(args, 1)?.clone(), |sum, (index, item)| {
        bounded(call(0, &[sum, item.clone(), index.into()])?)
    })
}

pub(crate) fn map_values(args: &[Value], call: CallLambda<'_>) -> Evaluated {
    let mut mapped = Object::new();
    let mut size = 0;
    for (key, value) in object_at(args, 0)? {
        let result = call(0, std::slice::from_ref(value))?;
        mapped.insert(key.clone(), counted(result, &mut size)?);
    }
    Ok(mapped.into())
}

pub(crate) fn to_object(args: &[Value], call: CallLambda<'_>) -> Evaluated {
    let mut object = Object::new();
    for (key, values) in groups(args, call)? {
        let Ok([value]) = <[Value; 1]>::try_from(values) else {
            return Err(EvalError::new(
                "Two items have the same key, ignoring letter case; `groupBy` allows that.",
            ));
        };
        object.insert(key, value);
    }
    Ok(object.into())
}

pub(crate) fn group_by(args: &[Value], call: CallLambda<'_>) -> Evaluated {
    Ok(groups(args, call)?.into_iter().collect())
}

pub(crate) fn sort(args: &[Value], call: CallLambda<'_>) -> Evaluated {
    let sorted = merge_sort(array_at(args, 0)?, call)?;
    Ok(sorted.into_iter().cloned().collect())
}

fn groups(args: &[Value], call: CallLambda<'_>) -> Result<Vec<(String, Vec<Value>)>, EvalError> {
    let mut groups: IndexMap<String, (String, Vec<Value>)> = IndexMap::new();
    let mut size = 0;
    for item in array_at(args, 0)?.chunks(1) {
        let key = counted(call(0, item)?, &mut size)?;
        let key = key.as_str().ok_or_else(|| wrong_result(&key, "a string"))?;
        let value = counted(call(1, item)?, &mut size)?;
        groups
            .entry(letters::upper(key))
            .or_insert_with(|| (key.to_owned(), Vec::new()))
            .1
            .push(value);
    }
    Ok(groups.into_values().collect())
}

/// A stable merge sort. The standard one cannot fail, and may panic when the lambda is not an order.
fn merge_sort<'a>(items: &'a [Value], call: CallLambda<'_>) -> Result<Vec<&'a Value>, EvalError> {
    if items.len() < 2 {
        return Ok(items.iter().collect());
    }
    let (left, right) = items.split_at(items.len() / 2);
    let (mut left, mut right) = (
        merge_sort(left, call)?.into_iter().peekable(),
        merge_sort(right, call)?.into_iter().peekable(),
    );
    let mut sorted = Vec::with_capacity(items.len());
    while let (Some(&early), Some(&late)) = (left.peek(), right.peek()) {
        let overtakes = test(call, &[late.clone(), early.clone()])?
            && !test(call, &[early.clone(), late.clone()])?;
        sorted.extend(if overtakes { right.next() } else { left.next() });
    }
    sorted.extend(left.chain(right));
    Ok(sorted)
}

fn test(call: CallLambda<'_>, args: &[Value]) -> Result<bool, EvalError> {
    let result = call(0, args)?;
    result
        .as_bool()
        .ok_or_else(|| wrong_result(&result, "a boolean"))
}

/// Stops a result from growing far past the limit before it is complete.
fn counted(value: Value, size: &mut usize) -> Evaluated {
    *size += check_size(&value)?;
    fits(*size).map(|()| value)
}

fn wrong_result(result: &Value, wanted: &str) -> EvalError {
    EvalError::new(format!(
        "The lambda must return {wanted}, but it returned {}.",
        kind_of(result)
    ))
}
