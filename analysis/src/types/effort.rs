//! What it costs to work with a type, and how much of that a declaration can afford.
//!
//! Each use of a wide type takes time, and often memory, in proportion to its width, so thousands of uses of one with
//! thousands of members would never end. A file's total is shared equally, since a running total would make each
//! declaration depend on all before it.

use super::{Kind, OUTPUTS, Ty};
use crate::db::Db;
use crate::files::File;
use crate::hir::{Decl, declarations};

/// Up to this many members are free.
pub(super) const NARROW: usize = 64;
/// To look a property up, or to compare two names, costs about as much as this many members of a union.
const NAME_STEPS: usize = 8;
/// A copy of a property also stays in memory.
const COPY_STEPS: usize = 16;

/// What lies inside a type, worked out when it is interned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Contents {
    bulk: u32,
    size: u32,
    /// False if it surely holds nothing secure.
    may_hold_secrets: bool,
    holds_outputs: bool,
}

/// What is left of one declaration's share of a limit.
pub struct Allowance {
    pub left: usize,
}

impl Allowance {
    pub fn of<'db>(db: &'db dyn Db, decl: Decl<'db>, file_total: usize) -> Allowance {
        // Work in proportion to the declaration's own text is always affordable.
        let body = decl.body(db);
        Allowance {
            left: file_total / shares(db, decl.file(db))
                + NARROW * (body.exprs.len() + body.types.len()),
        }
    }

    /// Takes `steps` if that many are left.
    pub fn affords(&mut self, steps: usize) -> bool {
        self.left
            .checked_sub(steps)
            .map(|left| self.left = left)
            .is_some()
    }

    /// Whether `count` names may be searched for a misspelt one, or listed.
    pub fn affords_names(&mut self, count: usize) -> bool {
        count <= NARROW || self.affords(count * NAME_STEPS)
    }
}

/// Rounded up, so that a new declaration hardly ever changes the others' shares.
#[salsa::tracked(returns(copy))]
fn shares(db: &dyn Db, file: File) -> usize {
    declarations(db, file).len().next_power_of_two().max(16)
}

impl<'db> Ty<'db> {
    /// The steps that one pass over its own members takes.
    pub fn width(self, db: &'db dyn Db) -> usize {
        if let Ty::Interned(interned) = self {
            interned.kind(db).width()
        } else {
            0
        }
    }

    /// The widths of the type and of all that is inside it.
    pub fn bulk(self, db: &'db dyn Db) -> usize {
        self.contents(db).bulk as usize
    }

    /// How many parts it has when written out, at every level.
    pub(super) fn size(self, db: &'db dyn Db) -> usize {
        self.contents(db).size as usize
    }

    /// Whether it is a module's `outputs`, or has them inside.
    pub fn holds_outputs(self, db: &'db dyn Db) -> bool {
        self.contents(db).holds_outputs
    }

    /// The steps that copying the properties of an object takes, however few they are.
    pub fn copying_steps(self, db: &'db dyn Db) -> usize {
        self.unhinted(db)
            .objects(db)
            .iter()
            .map(|object| object.properties().len() * COPY_STEPS)
            .sum()
    }

    pub(super) fn may_hold_secrets(self, db: &'db dyn Db) -> bool {
        self.contents(db).may_hold_secrets
    }

    fn contents(self, db: &'db dyn Db) -> Contents {
        match self {
            Ty::Interned(interned) => interned.contents(db),
            Ty::Hinted(_) => Contents {
                bulk: self.unhinted(db).contents(db).bulk,
                ..Contents::default()
            },
            // To look inside these would compute them.
            Ty::Catalog(..) | Ty::Deferred(_) => Contents {
                may_hold_secrets: true,
                ..Contents::default()
            },
            _ => Contents::default(),
        }
    }
}

impl<'db> Kind<'db> {
    pub(super) fn contents(&self, db: &'db dyn Db) -> Contents {
        let holds_outputs =
            matches!(self, Kind::Object(object) if object.name.as_deref() == Some(OUTPUTS));
        let mut all = Contents {
            bulk: self.width() as u32,
            size: 0,
            may_hold_secrets: self.is_marked_secure(),
            holds_outputs,
        };
        self.for_each_part(|part| {
            let part = part.contents(db);
            all.bulk = all.bulk.saturating_add(part.bulk);
            all.size = all.size.saturating_add(part.size).saturating_add(1);
            all.may_hold_secrets |= part.may_hold_secrets;
            all.holds_outputs |= part.holds_outputs;
        });
        all
    }

    fn width(&self) -> usize {
        let (members, steps) = match self {
            Kind::Tuple(members) | Kind::Union(members) => (members.len(), 1),
            Kind::Object(object) => (object.properties().len(), NAME_STEPS),
            Kind::Tagged(tagged) => (tagged.variants.len(), NAME_STEPS),
            Kind::StringLiteral(text) => (text.len() / NARROW, 1),
            _ => (0, 0),
        };
        if members > NARROW { members * steps } else { 0 }
    }
}
