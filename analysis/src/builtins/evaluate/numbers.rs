//! Arithmetic on 64-bit integers, where overflow is an error.

use serde_json::Value;

use super::{EvalError, Evaluated, each, int_at, items_as, value_at};

/// Azure refuses a longer `range`.
const MAX_RANGE_LENGTH: i64 = 10_000;

pub(crate) fn add(args: &[Value]) -> Evaluated {
    arithmetic(args, i64::checked_add)
}

pub(crate) fn subtract(args: &[Value]) -> Evaluated {
    arithmetic(args, i64::checked_sub)
}

pub(crate) fn multiply(args: &[Value]) -> Evaluated {
    arithmetic(args, i64::checked_mul)
}

pub(crate) fn divide(args: &[Value]) -> Evaluated {
    arithmetic(args, i64::checked_div)
}

pub(crate) fn remainder(args: &[Value]) -> Evaluated {
    arithmetic(args, i64::checked_rem)
}

pub(crate) fn min(args: &[Value]) -> Evaluated {
    extreme(args, i64::min)
}

pub(crate) fn max(args: &[Value]) -> Evaluated {
    extreme(args, i64::max)
}

pub(crate) fn range(args: &[Value]) -> Evaluated {
    let (start, count) = (int_at(args, 0)?, int_at(args, 1)?);
    if !(0..=MAX_RANGE_LENGTH).contains(&count) {
        return Err(EvalError::new(format!(
            "The count must be from 0 to {MAX_RANGE_LENGTH}."
        )));
    }
    if i32::try_from(start).is_err() || start + count - 1 > i32::MAX.into() {
        return Err(EvalError::new(
            "Every integer of the range must fit in 32 bits.",
        ));
    }
    Ok((start..start + count).collect())
}

fn arithmetic(args: &[Value], operation: fn(i64, i64) -> Option<i64>) -> Evaluated {
    let (left, right) = (int_at(args, 0)?, int_at(args, 1)?);
    let message = if right == 0 {
        "The divisor must not be zero."
    } else {
        "The result does not fit in 64 bits."
    };
    operation(left, right)
        .map(Value::from)
        .ok_or_else(|| EvalError::new(message))
}

fn extreme(args: &[Value], pick: fn(i64, i64) -> i64) -> Evaluated {
    let is_array = value_at(args, 0)?.is_array();
    let numbers = if is_array {
        items_as(args, "an integer", Value::as_i64)?
    } else {
        each(args, int_at)?
    };
    numbers
        .into_iter()
        .reduce(pick)
        .map(Value::from)
        .ok_or_else(|| EvalError::new("The array must not be empty."))
}
