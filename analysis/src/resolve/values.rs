//! Where a value is written, when one expression certainly gives it.
//!
//! `ExprRef::resolve_value` walks from a use towards the definition. An access such as `sizes.large[0]` is taken apart
//! first: its keys wait on a stack while the walk goes on with `sizes`, and each object or array literal that the walk
//! meets takes one key off again. The answer is the last expression that was reached with an empty stack.
//!
//! The walk never guesses. It stops at a choice, at a call, and at a spread or a computed key that may replace the
//! wanted property. `sources.rs` goes on from there, and lists every possibility.
//!
//! It reads no types, because inference itself asks. A caller that knows more passes that in as `KnownValues`.

use smallvec::SmallVec;

use super::ExprRef;
use crate::db::Db;
use crate::hir::{Entry, Expr, ExprId, LocalId, Name};

/// Objects that pick from each other can make the way exponentially long.
const MAX_STEPS: usize = 256;

/// One step from an object or an array to something in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Property(Name),
    Position(i64),
    /// Any item or property, as with a computed key.
    Any,
}

impl Part {
    /// Whether both may pick the same thing. Resource Manager ignores the letter case of keys.
    pub(crate) fn overlaps(&self, other: &Part) -> bool {
        match (self, other) {
            (Part::Property(one), Part::Property(other)) => one.eq_ignore_ascii_case(other),
            _ => self == other || *self == Part::Any || *other == Part::Any,
        }
    }
}

/// What a caller knows beyond the source text.
pub trait KnownValues<'db> {
    /// The expression that a parameter or a local variable stands for.
    fn value_of(&self, _name: ExprRef<'db>) -> Option<ExprRef<'db>> {
        None
    }

    /// The constant value of an index that is not written as a literal.
    fn constant_key(&self, _index: ExprRef<'db>) -> Option<Part> {
        None
    }
}

struct OnlySource;

impl KnownValues<'_> for OnlySource {}

impl<'db> ExprRef<'db> {
    /// Where the value is written: past `!`, variables, and accesses into object literals, array literals and the loops
    /// of variables. It is `self` if there is no such place.
    pub fn resolve_value(self, db: &'db dyn Db) -> ExprRef<'db> {
        self.resolve_value_with(db, &OnlySource)
    }

    pub(crate) fn resolve_value_with(
        self,
        db: &'db dyn Db,
        known: &dyn KnownValues<'db>,
    ) -> ExprRef<'db> {
        Resolver::new(db, known).resolve(self)
    }

    /// What this index picks.
    pub(super) fn as_key(self, db: &'db dyn Db) -> Part {
        Resolver::new(db, &OnlySource).part(&Key::Index(self))
    }
}

/// A key that waits for its object or array.
enum Key<'db> {
    Name(&'db Name),
    Index(ExprRef<'db>),
}

enum Lookup<'db> {
    Found(ExprRef<'db>),
    Absent,
    Unknown,
}

struct Resolver<'db, 'a> {
    db: &'db dyn Db,
    known: &'a dyn KnownValues<'db>,
    steps_left: usize,
}

impl<'db, 'a> Resolver<'db, 'a> {
    fn new(db: &'db dyn Db, known: &'a dyn KnownValues<'db>) -> Self {
        Resolver {
            db,
            known,
            steps_left: MAX_STEPS,
        }
    }

    fn resolve(&mut self, start: ExprRef<'db>) -> ExprRef<'db> {
        let mut keys = SmallVec::new();
        let mut reached = start;
        let mut at = start;
        while let Some(next) = self.step(at, &mut keys) {
            at = next;
            if keys.is_empty() {
                reached = at;
            }
        }
        reached
    }

    fn step(
        &mut self,
        at: ExprRef<'db>,
        keys: &mut SmallVec<[Key<'db>; 4]>,
    ) -> Option<ExprRef<'db>> {
        let db = self.db;
        self.steps_left = self.steps_left.checked_sub(1)?;
        match at.node(db) {
            Expr::NonNull(operand) => Some(at.with_expr(*operand)),
            Expr::Name(_) => at.variable_value(db).or_else(|| self.known.value_of(at)),
            Expr::Local(local) => self
                .known
                .value_of(at)
                .or_else(|| self.loop_variable(at, *local, keys)),
            Expr::Member { base, name, .. } => {
                keys.push(Key::Name(&name.text));
                Some(at.with_expr(*base))
            }
            Expr::Index {
                base,
                index,
                from_end: false,
                ..
            } => {
                keys.push(Key::Index(at.with_expr(*index)));
                Some(at.with_expr(*base))
            }
            Expr::Object(_) => {
                let Part::Property(name) = self.part(&keys.pop()?) else {
                    return None;
                };
                match self.property(at, &name) {
                    Lookup::Found(value) => Some(value),
                    Lookup::Absent | Lookup::Unknown => None,
                }
            }
            Expr::Array(items) => {
                let Part::Position(position) = self.part(&keys.pop()?) else {
                    return None;
                };
                item_at(db, at, items, position)
            }
            Expr::For { body, .. } if at.decl.body(db).value == Some(at.expr) => {
                let Key::Index(mut index) = keys.pop()? else {
                    return None;
                };
                if index.iteration(db).is_some() {
                    index = self.resolve(index);
                }
                // Indexes that are computed from indexes would multiply along a chain of loops.
                if index.iteration(db).is_some() {
                    return None;
                }
                at.with_expr(*body).in_iteration(db, index)
            }
            _ => None,
        }
    }

    /// In a known iteration, a loop's index is that iteration, and its item is the array at that index.
    fn loop_variable(
        &self,
        at: ExprRef<'db>,
        local: LocalId,
        keys: &mut SmallVec<[Key<'db>; 4]>,
    ) -> Option<ExprRef<'db>> {
        let db = self.db;
        let index = at.iteration(db).filter(|it| !it.counts_from_end(db))?;
        let body = at.decl.body(db);
        let binder = body[local].binder.filter(|&it| body.value == Some(it))?;
        let Expr::For { item, iterable, .. } = body[binder] else {
            return None;
        };
        if local != item {
            return Some(index);
        }
        keys.push(Key::Index(index));
        Some(at.decl.expr_ref(iterable))
    }

    fn part(&mut self, key: &Key<'db>) -> Part {
        let index = match key {
            Key::Name(name) => return Part::Property((*name).clone()),
            Key::Index(index) => self.resolve(*index),
        };
        match index.node(self.db) {
            Expr::Str(name) => Part::Property(name.clone()),
            Expr::Int(position) => Part::Position(*position),
            _ => self.known.constant_key(index).unwrap_or(Part::Any),
        }
    }

    /// The value of `name` in `object`, where the last entry that has it wins.
    fn property(&mut self, object: ExprRef<'db>, name: &str) -> Lookup<'db> {
        let body = object.decl.body(self.db);
        for entry in body.entries(object.expr).iter().rev() {
            let lookup = match *entry {
                Entry::Property { key, value, .. } => match body.string(key) {
                    Some(key) if key == name => Lookup::Found(object.with_expr(value)),
                    // Resource Manager ignores the letter case of keys.
                    Some(key) if !key.eq_ignore_ascii_case(name) => Lookup::Absent,
                    _ => Lookup::Unknown,
                },
                Entry::Spread(operand) => self.spread_property(object.with_expr(operand), name),
            };
            if !matches!(lookup, Lookup::Absent) {
                return lookup;
            }
        }
        Lookup::Absent
    }

    fn spread_property(&mut self, operand: ExprRef<'db>, name: &str) -> Lookup<'db> {
        let spread = self.resolve(operand);
        if self.steps_left == 0 {
            return Lookup::Unknown;
        }
        match *spread.node(self.db) {
            Expr::Object(_) => self.property(spread, name),
            Expr::Ternary {
                then, otherwise, ..
            } => {
                let is_absent = [then, otherwise].into_iter().all(|branch| {
                    let lookup = self.spread_property(spread.with_expr(branch), name);
                    matches!(lookup, Lookup::Absent)
                });
                if is_absent {
                    Lookup::Absent
                } else {
                    Lookup::Unknown
                }
            }
            _ => Lookup::Unknown,
        }
    }
}

/// The item at `position` of an array literal, unless a spread before it may move it.
pub(super) fn item_at<'db>(
    db: &'db dyn Db,
    array: ExprRef<'db>,
    items: &[ExprId],
    position: i64,
) -> Option<ExprRef<'db>> {
    let position = usize::try_from(position).ok()?;
    let body = array.decl.body(db);
    let is_spread = |&item: &ExprId| matches!(body[item], Expr::Spread(_));
    if items.get(..=position)?.iter().any(is_spread) {
        return None;
    }
    Some(array.with_expr(items[position]))
}
