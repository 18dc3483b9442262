//! Where values go, so that renaming a property changes every key and read that must agree, or is refused.
//!
//! Types cannot say this alone: after `concat`, or in an `array` parameter, a value has no type but still has its keys.
//! So this module follows the values themselves. A [`Shape`](shapes::Shape) stands for all objects or arrays that one
//! literal, call, declared type or piece of JSON can make, and a [`Value`] is the set of shapes that an expression may
//! have. `trace` computes these sets for some files, across modules, functions and parameter files, and repeats until
//! they stop growing. On its way it notes each [`Use`] of a value for which keys matter.
//!
//! This file turns those uses into ties for one name. A read ties together the keys of all shapes that reach it. A use
//! that no edit can follow, such as sending the value to Azure, ties them to a [`Pin`], which refuses the rename.
//!
//! The sets may be too large but never too small: all calls of a function or a module share its parameters, and all
//! items of an array are taken together. Whatever is not understood pins the keys that go into it.
//!
//! `ExprRef::sources` answers the opposite question, for one expression within its file and without types. Asking it
//! at every read would repeat most of the work, and would not see declared types, callers or parameter files.

mod functions;
mod shapes;
mod trace;

use rustc_hash::FxHashSet;

use self::shapes::{Shapes, Value};
use super::identity::{Identities, Pin};
use super::{Identity, Tie};
use crate::index::Failure;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::finding::Place;
use tricep_analysis::hir::Name;

/// Something that is done with a value at some place, and that depends on its keys.
enum Use {
    /// Reads or tests a property. `is_written` says that its name stands right there, where a rename can change it.
    Read {
        value: Value,
        name: Name,
        is_written: bool,
    },
    /// Merges or compares two values, or checks one against a type, so their keys must go on matching.
    Match(Value, Value, Depth),
    /// Takes the keys where no rename can follow them.
    Escape(Value, Pin, Depth),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Depth {
    OwnKeys,
    NestedKeys,
}

/// The ties between properties called `old`, which is to become `new`. `files` must hold all that they link to.
pub(super) fn ties<'db>(
    db: &'db dyn Db,
    files: &[File],
    old: &str,
    new: &str,
) -> Result<Vec<Tie<'db>>, Failure> {
    let (shapes, uses) = trace::trace(db, files)?;
    let mut collector = Collector {
        old,
        new,
        shapes,
        matched: FxHashSet::default(),
        escaped: Value::new(),
        ties: Vec::new(),
    };
    for (place, usage) in uses {
        match usage {
            Use::Read {
                value,
                name,
                is_written,
            } => collector.read(place, &value, &name, is_written),
            Use::Match(left, right, depth) => collector.matching(place, left, right, depth)?,
            Use::Escape(value, pin, Depth::OwnKeys) => collector.pin(place, &value, pin),
            Use::Escape(value, pin, Depth::NestedKeys) => collector.pin_nested(place, value, pin),
        }
        collector.shapes.check_budget()?;
    }
    Ok(collector.ties)
}

struct Collector<'a, 'db> {
    old: &'a str,
    new: &'a str,
    shapes: Shapes<'db>,
    matched: FxHashSet<(Value, Value, Depth)>,
    /// The shapes whose keys are pinned at every depth already.
    escaped: Value,
    ties: Vec<Tie<'db>>,
}

/// What the keys of a value mean for the rename.
#[derive(Default)]
struct Keys<'db> {
    /// The keys that have the old name.
    renamed: Identities<'db>,
    /// Why a read of the old name from this value could not simply get the new one.
    pins: Identities<'db>,
}

impl<'db> Collector<'_, 'db> {
    fn read(&mut self, place: Place<'db>, value: &Value, name: &str, is_written: bool) {
        if name == self.old && is_written {
            let keys = self.keys(place, value);
            let read = std::iter::once(Identity::Read(place));
            self.tie(place, read.chain(keys.renamed).chain(keys.pins));
        } else if name.eq_ignore_ascii_case(self.old) {
            let pin = if is_written {
                Pin::OtherLetterCase
            } else {
                Pin::ComputedRead
            };
            self.pin(place, value, pin);
        } else if name.eq_ignore_ascii_case(self.new) {
            self.pin(place, value, Pin::NewNameIsRead);
        }
    }

    fn matching(
        &mut self,
        place: Place<'db>,
        left: Value,
        right: Value,
        depth: Depth,
    ) -> Result<(), Failure> {
        let mut pending = vec![(left, right)];
        while let Some((left, right)) = pending.pop() {
            self.shapes.check_budget()?;
            let both: Value = &left | &right;
            if left.is_empty()
                || right.is_empty()
                || both.iter().all(|id| self.shapes.is_fixed(*id))
                || !self.matched.insert((left.clone(), right.clone(), depth))
            {
                continue;
            }
            let (left_keys, right_keys) = (self.keys(place, &left), self.keys(place, &right));
            if !left_keys.is_empty() && !right_keys.is_empty() {
                let renamed = left_keys.renamed.into_iter().chain(right_keys.renamed);
                self.tie(place, renamed.chain(left_keys.pins).chain(right_keys.pins));
            }
            if depth == Depth::OwnKeys {
                continue;
            }
            let shapes = &mut self.shapes;
            pending.push((shapes.items(&left), shapes.items(&right)));
            pending.push((shapes.other_values(&left), shapes.other_values(&right)));
            for name in shapes.names(&both) {
                pending.push((shapes.field(&left, &name), shapes.field(&right, &name)));
            }
        }
        Ok(())
    }

    fn pin(&mut self, place: Place<'db>, value: &Value, pin: Pin) {
        let renamed = self.keys(place, value).renamed;
        if !renamed.is_empty() {
            let pinned = Identity::Pinned(pin, place);
            self.tie(place, renamed.into_iter().chain([pinned]));
        }
    }

    fn pin_nested(&mut self, place: Place<'db>, mut level: Value, pin: Pin) {
        while !level.is_empty() {
            level.retain(|id| !self.shapes.is_fixed(*id) && self.escaped.insert(*id));
            self.pin(place, &level, pin);
            level = &self.shapes.all_values(&level) | &self.shapes.items(&level);
        }
    }

    /// Resource Manager ignores letter case in keys, so this does too.
    fn keys(&mut self, place: Place<'db>, value: &Value) -> Keys<'db> {
        let mut keys = Keys::default();
        for id in self.shapes.key_owners(value) {
            let shape = self.shapes.get(id);
            let namesakes = shape.fields_named(self.old);
            for field in namesakes {
                if field.name == self.old || matches!(field.key, Identity::JsonKey(_)) {
                    keys.renamed.push(field.key.clone());
                } else {
                    keys.pins
                        .push(Identity::Pinned(Pin::OtherLetterCase, place));
                }
            }
            if namesakes.is_empty()
                && let Some(origin) = shape.unknown_keys
            {
                keys.pins.push(Identity::Pinned(Pin::UnknownKeys, origin));
            }
            if !self.new.eq_ignore_ascii_case(self.old) && !shape.fields_named(self.new).is_empty()
            {
                keys.pins.push(Identity::Pinned(Pin::NewNameIsTaken, place));
            }
        }
        keys
    }

    fn tie(&mut self, place: Place<'db>, identities: impl Iterator<Item = Identity<'db>>) {
        self.ties.push(Tie {
            identities: identities.collect(),
            place,
            mention: None,
        });
    }
}

impl Keys<'_> {
    fn is_empty(&self) -> bool {
        self.renamed.is_empty() && self.pins.is_empty()
    }
}
