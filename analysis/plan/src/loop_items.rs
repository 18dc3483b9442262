//! The id of an item of a loop, where its index or the loop's count is unknown.
//!
//! A template with symbolic names reads such an item as `reference(format('zones[{0}]', index))`. Left like that, the
//! value would depend on the symbol and on the template's language version, and two plans that deploy the same would
//! differ.

use tricep_analysis::arm::eval::{Unknown, Value};

use crate::planner::Frame;

/// It serves only to spell a read.
#[derive(Clone)]
pub(crate) struct LoopItem {
    pub(crate) id: Value,
    pub(crate) api_version: Value,
}

impl Frame<'_, '_> {
    /// `None` unless `label` is the symbol of a loop with an index.
    pub(crate) fn loop_item(&self, label: &Value) -> Option<LoopItem> {
        let (symbol, index) = match label.pieces() {
            [Value::String(text)] => {
                let (symbol, digits) = text.strip_suffix(']')?.split_once('[')?;
                (symbol, Value::Int(digits.parse().ok()?))
            }
            [start, index, end] if end.as_str() == Some("]") => {
                (start.as_str()?.strip_suffix('[')?, index.clone())
            }
            _ => return None,
        };
        let plan = &self.planner.plan;
        let items = self.with_symbol(symbol)?;
        let first = &plan[*items.first()?];
        let id = match first.index.as_ref().filter(|it| !it.is_known()) {
            Some(any) => substituted(&first.id, any, &index).unwrap_or_else(|| first.id.clone()),
            None => {
                let ids: Vec<Value> = items.iter().map(|&it| plan[it].id.clone()).collect();
                Unknown::access(&ids.into(), &index).into()
            }
        };
        let api_version = first.api_version.clone();
        Some(LoopItem { id, api_version })
    }
}

/// `value` with `new` in place of the unknown `old`. `None` if it does not hold that.
fn substituted(value: &Value, old: &Value, new: &Value) -> Option<Value> {
    let unknown = value.as_unknown()?;
    if value.identity() == old.identity() {
        return Some(new.clone());
    }
    let each = |parts: &[Value]| {
        let changed = parts.iter().map(|it| substituted(it, old, new));
        let changed: Vec<Option<Value>> = changed.collect();
        let is_changed = changed.iter().any(Option::is_some);
        let pairs = changed.into_iter().zip(parts);
        is_changed.then(|| Vec::from_iter(pairs.map(|(new, old)| new.unwrap_or(old.clone()))))
    };
    if value.pieces().len() > 1 {
        let as_text = |piece: Value| match piece {
            Value::Int(number) => number.to_string().as_str().into(),
            piece => piece,
        };
        let pieces: Vec<Value> = each(value.pieces())?.into_iter().map(as_text).collect();
        return Some(Value::concatenated(&pieces));
    }
    if let Some((base, key)) = unknown.as_access() {
        let parts = each(&[base.clone(), key.clone()])?;
        return Some(Unknown::access(&parts[0], &parts[1]).into());
    }
    let (function, args) = unknown.as_call()?;
    Some(Unknown::call(function, &each(args)?).into())
}
