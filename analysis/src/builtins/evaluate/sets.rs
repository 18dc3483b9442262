//! Functions that merge, compare and list arrays and objects.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::convert::json_text;
use super::operators::same;
use super::{
    EvalError, Evaluated, Object, array_at, bounded, each, items_as, kind_of, letters, object_at,
    value_at,
};

pub(crate) fn distinct(args: &[Value]) -> Evaluated {
    Ok(without_repeats(array_at(args, 0)?.iter()))
}

pub(crate) fn union(args: &[Value]) -> Evaluated {
    if value_at(args, 0)?.is_array() {
        // Official quirk: items are compared as text, so objects whose keys differ in order are both kept.
        let mut seen = FxHashSet::default();
        let items = each(args, array_at)?.into_iter().flatten();
        let kept = items.filter(|item| seen.insert(json_text(item)));
        return bounded(kept.cloned().collect::<Value>());
    }
    bounded(merge(Object::new(), &each(args, object_at)?)?)
}

pub(crate) fn intersection(args: &[Value]) -> Evaluated {
    if let Value::Array(first) = value_at(args, 0)? {
        let sets: Vec<FxHashSet<&Value>> = each(args, array_at)?
            .into_iter()
            .map(FxHashSet::from_iter)
            .collect();
        return Ok(without_repeats(
            first
                .iter()
                .filter(|item| sets.iter().all(|set| set.contains(item))),
        ));
    }
    let objects = each(args, object_at)?;
    let mut shared = objects[0].clone();
    shared.retain(|key, value| {
        objects
            .iter()
            .all(|object| object.get(key).is_some_and(|other| same(value, other)))
    });
    Ok(shared.into())
}

pub(crate) fn shallow_merge(args: &[Value]) -> Evaluated {
    let mut merged: IndexMap<String, (&String, &Value)> = IndexMap::new();
    for (key, value) in items_as(args, "an object", Value::as_object)?
        .into_iter()
        .flatten()
    {
        merged.entry(letters::upper(key)).or_insert((key, value)).1 = value;
    }
    Ok(merged
        .into_values()
        .map(|(key, value)| (key, value.clone()))
        .collect())
}

pub(crate) fn items(args: &[Value]) -> Evaluated {
    let entry = |(key, value)| json!({ "key": key, "value": value });
    bounded(
        sorted(object_at(args, 0)?)
            .into_iter()
            .map(entry)
            .collect::<Value>(),
    )
}

pub(crate) fn object_keys(args: &[Value]) -> Evaluated {
    Ok(sorted(object_at(args, 0)?)
        .into_iter()
        .map(|(key, _)| key.as_str())
        .collect())
}

fn without_repeats<'a>(items: impl Iterator<Item = &'a Value>) -> Value {
    let mut seen = FxHashSet::default();
    items.filter(|item| seen.insert(*item)).cloned().collect()
}

/// A property of the object that `merge` is building.
struct Member {
    /// Its position in the result.
    rank: usize,
    key: String,
    value: Value,
}

/// Keys match in any letter case. A key of a later object takes that spelling, and moves to the end.
fn merge(first: Object, others: &[&Object]) -> Result<Object, EvalError> {
    // By key in upper case, under which one object can have several.
    let mut members: FxHashMap<String, Vec<Member>> = FxHashMap::default();
    let mut ranks = 0..;
    for ((key, value), rank) in first.into_iter().zip(&mut ranks) {
        let alike = members.entry(letters::upper(&key)).or_default();
        alike.push(Member { rank, key, value });
    }
    for later in others {
        // All are removed first, so that two keys of one object never replace each other.
        let replaced: Vec<Option<Member>> = later
            .keys()
            .map(|key| members.remove(&letters::upper(key))?.pop())
            .collect();
        for (((key, new), old), rank) in later.iter().zip(replaced).zip(&mut ranks) {
            let value = merge_value(old.map_or(Value::Null, |old| old.value), new)?;
            let alike = members.entry(letters::upper(key)).or_default();
            alike.push(Member {
                rank,
                key: key.clone(),
                value,
            });
        }
    }
    let mut members: Vec<Member> = members.into_values().flatten().collect();
    members.sort_unstable_by_key(|member| member.rank);
    Ok(members.into_iter().map(|it| (it.key, it.value)).collect())
}

fn merge_value(old: Value, new: &Value) -> Evaluated {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => Ok(merge(old, &[new])?.into()),
        (old, Value::Null) => Ok(old),
        (old, _) if may_replace(&old, new) => Ok(new.clone()),
        (old, _) => Err(EvalError::new(format!(
            "A property is {} in one object and {} in a later one, which cannot be merged.",
            kind_of(&old),
            kind_of(new)
        ))),
    }
}

/// An object or an array gives way only to its own kind. Anything replaces `null`.
fn may_replace(old: &Value, new: &Value) -> bool {
    old.is_null() || (old.is_object() == new.is_object() && old.is_array() == new.is_array())
}

fn sorted(object: &Object) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = object.iter().collect();
    entries.sort_by_cached_key(|(key, _)| letters::upper(key).encode_utf16().collect::<Vec<u16>>());
    entries
}
