//! How a resource's body differs from that in the file's *baseline*, an earlier version of it.
//!
//! `@onlyIfNotExists` never updates a resource, so an edit to its body silently does nothing, and a
//! lint warns of that. Resources are matched between the versions by type, name, parent and scope,
//! and not by symbol. Their bodies are then compared by fingerprint, property by property.

use rustc_hash::FxHashMap;

use super::fingerprint::{Fingerprints, LoopItem, OtherVersion};
use crate::db::Db;
use crate::files::File;
use crate::hir::{Anchor, Decl, DeclKind, Entry, Expr, Name, declarations};
use crate::resolve::artifact::local_files;
use crate::resolve::{ExprRef, cycle_error};

/// Past either of these, an object that differs counts as one change, and is not looked into.
const MAX_DEPTH: usize = 16;
const MAX_CHANGES: usize = 100;

/// Not sent to the provider, or else part of what makes it the same resource.
const NOT_STATE: [&str; 4] = ["name", "parent", "scope", "dependsOn"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The nearest property that is written in the resource itself, or else its name.
    pub anchor: Anchor,
    /// With dots, from the top of the body.
    pub path: String,
    pub kind: ChangeKind,
    /// Only where a parameter is left to its default.
    pub is_by_default: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Changed,
    Removed,
}

/// Whether anything would compare `file` with its baseline, told without parsing it.
pub fn needs_baseline(db: &dyn Db, file: File) -> bool {
    file.text(db).contains(super::ONLY_IF_NOT_EXISTS)
}

/// Whether `file` uses a local file with `@onlyIfNotExists`, so that its plan is compared with that of its baseline.
/// It parses all that the file uses.
pub fn may_pass_to_skipped_write(db: &dyn Db, file: File) -> bool {
    let mut used = local_files(db, &[file]).into_iter();
    used.any(|it| it != file && needs_baseline(db, it))
}

/// Empty for a resource that the baseline lacks, and while either version has a syntax error in it.
pub fn changes<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Vec<Change> {
    let Some(baseline) = resource.file(db).baseline(db) else {
        return Vec::new();
    };
    let mut changes = compare(db, resource, baseline, false);
    let mut by_default = compare(db, resource, baseline, true);
    by_default.retain(|it| changes.iter().all(|known| known.anchor != it.anchor));
    changes.extend(by_default);
    changes
}

fn compare<'db>(
    db: &'db dyn Db,
    resource: Decl<'db>,
    baseline: File,
    with_defaults: bool,
) -> Vec<Change> {
    let [backward, forward] = [baseline, resource.file(db)].map(|other| OtherVersion {
        other,
        with_defaults,
    });
    let mut changes = Vec::new();
    for (now, object) in instances(db, resource, backward) {
        let earlier = resources_by_identity(db, baseline, forward).get(&now.identity(resource));
        // Several can have one identity under conditions. A body that equals any of them is no edit.
        let differences = earlier.into_iter().flatten().filter_map(|&(old, item)| {
            let (before, old_object) = instance(db, old, forward, item)?;
            let mut comparison = Comparison {
                now,
                before,
                resource,
                path: Vec::new(),
                changes: Vec::new(),
            };
            comparison.values(object, old_object, Anchor::Name);
            Some(comparison.changes)
        });
        changes.extend(differences.min_by_key(Vec::len).into_iter().flatten());
    }
    changes
}

/// Resources, each with its item if it is a loop over a literal array.
type Instances<'db> = Vec<(Decl<'db>, Option<ExprRef<'db>>)>;

#[salsa::tracked]
fn resources_by_identity<'db>(
    db: &'db dyn Db,
    file: File,
    against: OtherVersion,
) -> FxHashMap<u64, Instances<'db>> {
    let mut resources: FxHashMap<u64, Instances<'db>> = FxHashMap::default();
    let is_deployed =
        |decl: &&Decl<'db>| decl.kind(db) == DeclKind::Resource && !decl.header(db).is_existing;
    for &decl in declarations(db, file).iter().filter(is_deployed) {
        for (values, _) in instances(db, decl, against) {
            resources
                .entry(values.identity(decl))
                .or_default()
                .push((decl, values.loop_item.map(|loop_item| loop_item.item)));
        }
    }
    resources
}

/// The resources that one declaration deploys, each as a way to hash its values, and its body. A
/// loop over a literal array gives one for each item, so that adding an item edits none.
fn instances<'db>(
    db: &'db dyn Db,
    resource: Decl<'db>,
    against: OtherVersion,
) -> Vec<(Fingerprints<'db>, ExprRef<'db>)> {
    let body = resource.body(db);
    if let Some(&Expr::For {
        iterable, index, ..
    }) = body.value.map(|value| &body[value])
        && let array = (Fingerprints {
            db,
            against: Some(against),
            loop_item: None,
        })
        .resolve_value(resource.expr_ref(iterable))
        && let Expr::Array(items) = array.node(db)
    {
        let all = Vec::from_iter(
            items
                .iter()
                .filter_map(|&item| instance(db, resource, against, Some(array.with_expr(item)))),
        );
        // Items that are told apart by their position cannot be matched by name.
        let is_named_by_index = body.field("name").is_some_and(|name| {
            body.descendants(name)
                .any(|it| index.is_some_and(|index| body[it] == Expr::Local(index)))
        });
        if !is_named_by_index {
            return all;
        }
    }
    Vec::from_iter(instance(db, resource, against, None))
}

fn instance<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    against: OtherVersion,
    item: Option<ExprRef<'db>>,
) -> Option<(Fingerprints<'db>, ExprRef<'db>)> {
    let body = decl.body(db);
    let loop_item = match (&body[body.value?], item) {
        (Expr::For { item: local, .. }, Some(item)) => Some(LoopItem {
            decl,
            local: *local,
            item,
        }),
        _ => None,
    };
    let object = body
        .object()
        .filter(|_| !decl.header(db).is_broken && cycle_error(db, decl).is_none())?;
    Some((
        Fingerprints {
            db,
            against: Some(against),
            loop_item,
        },
        decl.expr_ref(object),
    ))
}

struct Comparison<'db> {
    now: Fingerprints<'db>,
    before: Fingerprints<'db>,
    resource: Decl<'db>,
    path: Vec<&'db str>,
    changes: Vec<Change>,
}

impl<'db> Comparison<'db> {
    fn values(&mut self, new: ExprRef<'db>, old: ExprRef<'db>, anchor: Anchor) {
        if self.now.of(new) == self.before.of(old) {
            return;
        }
        let (new, old) = (self.now.resolve_value(new), self.before.resolve_value(old));
        let is_shallow = self.path.len() < MAX_DEPTH && self.changes.len() < MAX_CHANGES;
        let (Some(added), Some(mut removed), true) =
            (self.properties(new), self.properties(old), is_shallow)
        else {
            return self.record(anchor, ChangeKind::Changed);
        };
        for (name, (key, value)) in added {
            let anchor = if key.decl == self.resource {
                key.expr.into()
            } else {
                anchor
            };
            self.path.push(name);
            match removed.swap_remove(name) {
                Some((_, earlier)) => self.values(value, earlier, anchor),
                None => self.record(anchor, ChangeKind::Added),
            }
            self.path.pop();
        }
        for (name, _) in removed {
            self.path.push(name);
            self.record(anchor, ChangeKind::Removed);
            self.path.pop();
        }
    }

    /// The key and value of each property, if `object` is a literal whose keys are all plain.
    fn properties(
        &self,
        object: ExprRef<'db>,
    ) -> Option<indexmap::IndexMap<&'db Name, (ExprRef<'db>, ExprRef<'db>)>> {
        let (body, Expr::Object(entries)) =
            (object.decl.body(self.now.db), object.node(self.now.db))
        else {
            return None;
        };
        let property = |entry: &Entry| match *entry {
            Entry::Property { key, value, .. } => Some((
                body.string(key)?,
                (object.with_expr(key), object.with_expr(value)),
            )),
            Entry::Spread(_) => None,
        };
        let is_state = |name: &Name| !self.path.is_empty() || !NOT_STATE.contains(&name.as_str());
        entries
            .iter()
            .map(property)
            .filter(|it| it.is_none_or(|(name, _)| is_state(name)))
            .collect()
    }

    fn record(&mut self, anchor: Anchor, kind: ChangeKind) {
        let is_by_default = self.now.against.is_some_and(|it| it.with_defaults);
        self.changes.push(Change {
            anchor,
            path: self.path.join("."),
            kind,
            is_by_default,
        });
    }
}
