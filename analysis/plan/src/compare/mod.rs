//! How two plans differ: for a review, for the editor, and as the proof that an edit keeps what is deployed.
//!
//! An [`Inventory`] is what a plan deploys, without its modules and without a database, so the two sides may come from
//! different revisions. [`compare`] pairs the resources of two inventories, and gives a [`Comparison`] with a [`Change`]
//! for each pair that differs and each resource that has no partner.
//!
//! Resources are paired by id, whatever module declares them, so moving code is no change. Those that are left are
//! paired by their declaration, which finds a changed id. Values are compared by `Value::fingerprint`, which sees the
//! content of a secret. The values in the result still conceal it.
//!
//! The order of deployment is not compared. Azure ends in the same state either way, and a missing dependency is a
//! finding of its own.

mod differences;
mod inventory;
mod text;

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::deployment::ONLY_IF_NOT_EXISTS;

pub use self::differences::{Difference, differences};
pub use self::inventory::{Entry, Inventory};
pub use self::text::Line;
use crate::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    /// By kind, and mostly in the order of the templates.
    pub resources: Vec<Change>,
    /// Each path starts with an output's name.
    pub outputs: Vec<Difference>,
    /// The number of resources that are the same on both sides.
    pub unchanged: usize,
    /// What either plan leaves out, where a change would go unseen.
    pub omissions: Vec<String>,
}

/// One resource that differs. At least one side is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub kind: ChangeKind,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    /// Empty unless both sides are there.
    pub differences: Vec<Difference>,
    /// `@onlyIfNotExists` keeps the new body from a resource that exists already.
    pub is_swallowed: bool,
    /// The resource of the only side is there on the other side too, written by another declaration.
    pub is_written_elsewhere: bool,
    /// The sides are two environments, so neither takes the other's place.
    pub is_between_environments: bool,
}

/// From the one that most needs a reviewer's eye to the one that needs it least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ChangeKind {
    /// The id has changed, so this is a new resource, and the old one is left behind.
    Replaced,
    /// It is no longer declared, which does not delete it.
    Removed,
    Added,
    Changed,
}

impl Comparison {
    /// Whether both sides deploy the same resources and give the same outputs.
    pub fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.outputs.is_empty()
    }

    pub fn count(&self, kind: ChangeKind) -> usize {
        self.resources.iter().filter(|it| it.kind == kind).count()
    }
}

impl Change {
    /// The new side, or else the old one.
    pub fn entry(&self) -> &Entry {
        let entry = self.new.as_ref().or(self.old.as_ref());
        entry.expect("a change has a side")
    }
}

/// What deploying `new` changes, where `old` was deployed.
pub fn compare(old: &Inventory, new: &Inventory) -> Comparison {
    let mut pairing = Pairing::new(old, new);
    // Several writes may have one id, as when one module creates a resource and another updates it.
    let unchanged = pairing.by(|it| Some((it.id?, it.content))).len()
        + pairing.by(|it| it.extension_key(it.content)).len();
    let mut same_id = pairing.by(|it| Some((it.id?, &it.entry.path)));
    same_id.extend(pairing.by(|it| it.id));
    same_id.extend(pairing.by(|it| it.extension_key(&it.entry.path)));

    let (old_ids, new_ids) = (ids(old), ids(new));
    let is_on_both_sides = |id: &u64| old_ids.contains(id) && new_ids.contains(id);
    let type_of_moved = |it: &Side<'_>| {
        let id = it.id.filter(|id| !is_on_both_sides(id));
        id.map(|_| it.entry.type_name.to_ascii_lowercase())
    };
    let mut other_id = pairing.by(|it| Some((type_of_moved(it)?, it.declaration()?)));
    other_id.extend(pairing.by(|it| Some((type_of_moved(it)?, it.content))));
    // One server goes and another comes. That loses the data, whatever else was edited along with the name.
    let [gone, come] = [&pairing.old, &pairing.new].map(|side| {
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        for name in side.iter().filter_map(type_of_moved) {
            *counts.entry(name).or_default() += 1;
        }
        counts
    });
    let is_only_store = |name: &String| {
        text::data_store(name).is_some() && gone.get(name) == Some(&1) && come.get(name) == Some(&1)
    };
    other_id.extend(pairing.by(|it| type_of_moved(it).filter(is_only_store)));

    let mut changes = pairing.unpaired();
    for change in &mut changes {
        let id = change.entry().id_key();
        change.is_written_elsewhere = id.is_some_and(|id| is_on_both_sides(&id));
    }
    for (old, new) in same_id {
        let mut change = change(ChangeKind::Changed, Some(old), Some(new));
        let changes_body = change.differences.iter().any(Difference::is_in_body);
        change.is_swallowed = changes_body && is_only_created(new);
        changes.push(change);
    }
    for (old, new) in other_id {
        changes.push(change(ChangeKind::Replaced, Some(old), Some(new)));
    }
    finish(old, new, changes, unchanged)
}

/// How the environment `new` differs from `old`. Their ids differ as a rule, so the declaration counts first.
pub fn compare_environments(old: &Inventory, new: &Inventory) -> Comparison {
    let mut pairing = Pairing::new(old, new);
    let type_of = |it: &Side<'_>| it.entry.type_name.to_ascii_lowercase();
    // An item that only one loop has would shift the indices of the others.
    let mut pairs = pairing.by(|it| Some((type_of(it), it.name?, it.entry.symbols())));
    pairs.extend(pairing.by(|it| Some((type_of(it), it.declaration()?))));
    pairs.extend(pairing.by(|it| Some((type_of(it), it.name?))));

    let (mut changes, mut unchanged) = (pairing.unpaired(), 0);
    for (old, new) in pairs {
        let mut change = change(ChangeKind::Changed, Some(old), Some(new));
        let names = [old, new].map(|it| Value::object([("name", it.name.clone())]));
        let renamed = differences(Some(&names[0]), Some(&names[1]));
        change.differences.splice(..0, renamed);
        if change.differences.is_empty() {
            unchanged += 1;
        } else {
            changes.push(change);
        }
    }
    for change in &mut changes {
        change.is_between_environments = true;
    }
    finish(old, new, changes, unchanged)
}

fn finish(
    old: &Inventory,
    new: &Inventory,
    mut resources: Vec<Change>,
    unchanged: usize,
) -> Comparison {
    // What a plan lacks that stopped early may lie beyond that point.
    resources.retain(|it| {
        (it.old.is_some() || !old.is_cut_short) && (it.new.is_some() || !new.is_cut_short)
    });
    resources.sort_by_key(|change| {
        let entry = change.entry();
        // Of the new ids, those that lose data come first, and a parent before the children that it takes along.
        let rank = (change.kind == ChangeKind::Replaced).then(|| {
            let depth = entry.type_name.matches('/').count();
            (text::data_store(&entry.type_name).is_none(), depth)
        });
        (change.kind, rank, entry.position)
    });
    let mut seen = FxHashSet::default();
    let omissions = new.omissions.iter().chain(&old.omissions);
    Comparison {
        resources,
        outputs: if old.is_cut_short || new.is_cut_short {
            Vec::new()
        } else {
            differences(Some(&old.outputs), Some(&new.outputs))
        },
        unchanged,
        omissions: omissions.filter(|&it| seen.insert(it)).cloned().collect(),
    }
}

fn change(kind: ChangeKind, old: Option<&Entry>, new: Option<&Entry>) -> Change {
    let differences = match (old, new) {
        (Some(old), Some(new)) => differences(Some(&old.content()), Some(&new.content())),
        _ => Vec::new(),
    };
    Change {
        kind,
        old: old.cloned(),
        new: new.cloned(),
        differences,
        is_swallowed: false,
        is_written_elsewhere: false,
        is_between_environments: false,
    }
}

fn ids(inventory: &Inventory) -> FxHashSet<u64> {
    let resources = inventory.resources.iter();
    resources.filter_map(Entry::id_key).collect()
}

/// Whether it has `@onlyIfNotExists`, with no condition or a true one.
fn is_only_created(entry: &Entry) -> bool {
    let arguments = entry.options.member(ONLY_IF_NOT_EXISTS);
    matches!(
        arguments.and_then(Value::as_array),
        Some([] | [Value::Bool(true)])
    )
}

/// The resources of both sides that have no partner yet.
struct Pairing<'a> {
    old: Vec<Side<'a>>,
    new: Vec<Side<'a>>,
}

/// A resource with its fingerprints. That of an extension has neither an id nor a name.
struct Side<'a> {
    entry: &'a Entry,
    id: Option<u64>,
    name: Option<u64>,
    content: u64,
}

impl<'a> Side<'a> {
    /// `None` in a JSON template without symbols.
    fn declaration(&self) -> Option<&'a [String]> {
        Some(self.entry.path.as_slice()).filter(|path| !path.is_empty())
    }

    fn extension_key<K>(&self, key: K) -> Option<(&'a str, K)> {
        self.id.is_none().then_some((&self.entry.type_name, key))
    }
}

impl<'a> Pairing<'a> {
    fn new(old: &'a Inventory, new: &'a Inventory) -> Pairing<'a> {
        let side = |entry: &'a Entry| Side {
            entry,
            id: entry.id_key(),
            name: entry.id_key().map(|_| entry.name.id_fingerprint()),
            content: entry.content().fingerprint(),
        };
        Pairing {
            old: old.resources.iter().map(side).collect(),
            new: new.resources.iter().map(side).collect(),
        }
    }

    fn by<K: Hash + Eq>(
        &mut self,
        key: impl Fn(&Side<'a>) -> Option<K>,
    ) -> Vec<(&'a Entry, &'a Entry)> {
        let pairs = take_pairs(&mut self.old, &mut self.new, key).into_iter();
        pairs.map(|(old, new)| (old.entry, new.entry)).collect()
    }

    fn unpaired(&self) -> Vec<Change> {
        let removed = self.old.iter();
        let removed = removed.map(|it| change(ChangeKind::Removed, Some(it.entry), None));
        let added = self.new.iter();
        let added = added.map(|it| change(ChangeKind::Added, None, Some(it.entry)));
        removed.chain(added).collect()
    }
}

/// Takes out the items that have the same key on both sides, and pairs them in order.
pub(crate) fn take_pairs<T, K: Hash + Eq>(
    old: &mut Vec<T>,
    new: &mut Vec<T>,
    key: impl Fn(&T) -> Option<K>,
) -> Vec<(T, T)> {
    let mut positions: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
    for (position, item) in old.iter().enumerate() {
        if let Some(key) = key(item) {
            positions.entry(key).or_default().push_back(position);
        }
    }
    let mut waiting: Vec<Option<T>> = old.drain(..).map(Some).collect();
    let mut pairs = Vec::new();
    for item in std::mem::take(new) {
        let position = key(&item).and_then(|key| positions.get_mut(&key)?.pop_front());
        match position.and_then(|position| waiting[position].take()) {
            Some(partner) => pairs.push((partner, item)),
            None => new.push(item),
        }
    }
    old.extend(waiting.into_iter().flatten());
    pairs
}
