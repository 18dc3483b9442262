//! How the built-in functions pass on their arguments, or parts of them.
//!
//! Bicep and templates have the same functions, so whoever follows a value through either reads this one table, in
//! whichever direction.

use super::values::Part;

/// One way in which a part of `operand` becomes a part of the expression around it.
#[derive(Clone, Debug)]
pub(crate) struct Transfer<T> {
    pub(crate) operand: T,
    /// Where the part lies in the operand.
    pub(crate) from: Vec<Part>,
    /// Where it lies in the result.
    pub(crate) to: Vec<Part>,
    /// What moves is each item or property below `from`. A property keeps its name, but an item may get another position.
    pub(crate) is_merged: bool,
}

/// What a lambda's parameter is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LambdaSource {
    /// Any item or property of the call's first argument.
    Item,
    /// What the call would return so far.
    Accumulator,
}

impl<T> Transfer<T> {
    pub(crate) fn new(operand: T, from: &[Part], to: &[Part]) -> Transfer<T> {
        Transfer {
            operand,
            from: from.to_vec(),
            to: to.to_vec(),
            is_merged: false,
        }
    }

    fn merged(operand: T, from: &[Part]) -> Transfer<T> {
        Transfer {
            is_merged: true,
            ..Transfer::new(operand, from, &[])
        }
    }

    /// Where the part at `path` of the result lies in the operand, if it may come from there.
    pub(crate) fn backward(&self, path: &[Part]) -> Option<Vec<Part>> {
        let (place, inside) = path.split_at_checked(self.to.len())?;
        if !place.iter().zip(&self.to).all(|(a, b)| a.overlaps(b)) {
            return None;
        }
        let mut path = [&self.from, inside].concat();
        if self.is_merged
            && let key @ Part::Position(_) = path.get_mut(self.from.len())?
        {
            *key = Part::Any;
        }
        Some(path)
    }
}

/// What a call of `function` passes on. Empty if it computes something new.
pub(crate) fn call_transfers<T: Copy>(
    function: &str,
    args: &[T],
    lambda_body: impl Fn(T) -> Option<T>,
) -> Vec<Transfer<T>> {
    const WHOLE: &[Part] = &[];
    const ITEM: &[Part] = &[Part::Any];
    const INNER_ITEM: &[Part] = &[Part::Any, Part::Any];
    let Some(&first) = args.first() else {
        return Vec::new();
    };
    let result_of = |position: usize| lambda_body(*args.get(position)?);
    let one = |operand: T, from: &[Part], to: &[Part]| vec![Transfer::new(operand, from, to)];
    let each = |operands: &[Option<T>], to: &[Part]| {
        let present = operands.iter().flatten();
        present.map(|&it| Transfer::new(it, WHOLE, to)).collect()
    };
    match function.to_ascii_lowercase().as_str() {
        "any" => one(first, WHOLE, WHOLE),
        "first" | "last" => one(first, ITEM, WHOLE),
        "filter" | "sort" | "take" | "skip" | "distinct" => one(first, ITEM, ITEM),
        // The argument is either the array or its only item.
        "array" => [one(first, ITEM, ITEM), one(first, WHOLE, ITEM)].concat(),
        "concat" | "union" | "intersection" => {
            args.iter().map(|&it| Transfer::merged(it, WHOLE)).collect()
        }
        "shallowmerge" => vec![Transfer::merged(first, ITEM)],
        "flatten" => one(first, INNER_ITEM, ITEM),
        "map" | "mapvalues" => each(&[result_of(1)], ITEM),
        "toobject" if args.len() > 2 => each(&[result_of(2)], ITEM),
        "toobject" => one(first, ITEM, ITEM),
        "groupby" if args.len() > 2 => each(&[result_of(2)], INNER_ITEM),
        "groupby" => one(first, ITEM, INNER_ITEM),
        "items" => one(first, ITEM, &[Part::Any, Part::Property("value".into())]),
        "reduce" => each(&[result_of(2), args.get(1).copied()], WHOLE),
        _ => Vec::new(),
    }
}

/// What `function` gives to the parameter at `position` of its lambdas. `None` for an index.
pub(crate) fn lambda_input(function: &str, position: usize) -> Option<LambdaSource> {
    match (function.to_ascii_lowercase().as_str(), position) {
        ("reduce", 0) => Some(LambdaSource::Accumulator),
        ("reduce" | "sort", 1) | (_, 0) => Some(LambdaSource::Item),
        _ => None,
    }
}
