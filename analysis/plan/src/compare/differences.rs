//! The properties in which two values differ.

use tricep_analysis::arm::eval::Members;

use super::take_pairs;
use crate::{Value, concealed};

/// One innermost value that differs. At least one side is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Such as `properties.rules[2].port`. An index is that of the new side, unless only the old one has the item.
    pub path: String,
    pub old: Option<Value>,
    pub new: Option<Value>,
}

impl Difference {
    /// Whether it is in what is sent to the resource, and not in when or how that is sent.
    pub fn is_in_body(&self) -> bool {
        !self.path.starts_with('@') && self.path != "apiVersion"
    }
}

/// If a side is absent, each innermost value of the other is a difference.
pub fn differences(old: Option<&Value>, new: Option<&Value>) -> Vec<Difference> {
    let mut found = Vec::new();
    compare(String::new(), old, new, &mut found);
    found
}

fn compare(path: String, old: Option<&Value>, new: Option<&Value>, found: &mut Vec<Difference>) {
    if let (Some(old), Some(new)) = (old, new)
        && old.fingerprint() == new.fingerprint()
    {
        return;
    }
    let count_before = found.len();
    let sides = || old.into_iter().chain(new);
    if sides().all(|it| it.as_object().is_some()) {
        let [old, new] = [old, new].map(|side| side.and_then(Value::as_object));
        compare_members(&path, old, new, found);
    } else if sides().all(|it| it.as_array().is_some()) {
        let [old, new] = [old, new].map(|side| side.and_then(Value::as_array).unwrap_or_default());
        compare_items(&path, old, new, found);
    }
    if found.len() > count_before {
        return;
    }
    // What is a secret on one side may well have been one on the other, where nothing said so.
    let is_secret = sides().any(|it| it.as_unknown().is_some() && it.has_secret());
    let shown = |value: &Value| {
        if is_secret && !value.has_secret() {
            return concealed(value);
        }
        value.clone()
    };
    found.push(Difference {
        path,
        old: old.map(shown),
        new: new.map(shown),
    });
}

fn compare_members(
    path: &str,
    old: Option<&Members>,
    new: Option<&Members>,
    found: &mut Vec<Difference>,
) {
    let is_gone = |key: &&_| !new.is_some_and(|new| new.contains_key(*key));
    let gone = old.into_iter().flat_map(Members::keys).filter(is_gone);
    for key in new.into_iter().flat_map(Members::keys).chain(gone) {
        let inner = if path.is_empty() {
            key.to_string()
        } else {
            format!("{path}.{key}")
        };
        let [old, new] = [old, new].map(|side| side.and_then(|it| it.get(key)));
        compare(inner, old, new, found);
    }
}

/// Pairs items by their content and then by their name, so that one new rule does not change all those after it.
fn compare_items(path: &str, old: &[Value], new: &[Value], found: &mut Vec<Difference>) {
    let [mut old_left, mut new_left] =
        [old, new].map(|side| side.iter().enumerate().collect::<Vec<_>>());
    let name = |&(_, item): &(usize, &Value)| item.member("name").map(Value::fingerprint);
    let mut pairs = take_pairs(&mut old_left, &mut new_left, |it| Some(it.1.fingerprint()));
    pairs.extend(take_pairs(&mut old_left, &mut new_left, name));
    pairs.extend(take_pairs(&mut old_left, &mut new_left, |_| Some(())));
    pairs.sort_by_key(|(_, new)| new.0);

    // The order of an array can matter, so items that changed places are compared by position.
    if !pairs.is_sorted_by_key(|(old, _)| old.0) {
        for index in 0..old.len().max(new.len()) {
            let inner = format!("{path}[{index}]");
            compare(inner, old.get(index), new.get(index), found);
        }
        return;
    }
    let mut items = Vec::new();
    items.extend(old_left.iter().map(|it| (it.0, Some(it.1), None)));
    items.extend(new_left.iter().map(|it| (it.0, None, Some(it.1))));
    for (old, new) in pairs {
        items.push((new.0, Some(old.1), Some(new.1)));
    }
    items.sort_by_key(|it| it.0);
    for (index, old, new) in items {
        compare(format!("{path}[{index}]"), old, new, found);
    }
}
