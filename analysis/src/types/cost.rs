//! What it costs to work with a type, in the steps of a `Budget`.
//!
//! A short file can build a huge type and use it many times, so work is priced by the size of the
//! type. Small types are free, which keeps ordinary files far from any limit. `infer::spending`
//! does the charging.

use super::{Kind, Ty};
use crate::db::Db;

/// Up to this many members are free.
pub(super) const MAX_FREE_MEMBERS: usize = 64;
/// Looking up a property in order to check it.
const LOOKUP_STEPS: usize = 8;
/// A copy of a property also stays in memory.
const COPY_STEPS: usize = 16;
const TEXT_BYTES_PER_STEP: usize = 64;

/// What lies inside a type, worked out when it is interned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Contents {
    total_cost: u32,
    node_count: u32,
    /// False if it surely holds nothing secure.
    may_hold_secrets: bool,
}

impl<'db> Ty<'db> {
    /// One pass over its own members, items or properties.
    pub(crate) fn own_cost(self, db: &'db dyn Db) -> usize {
        match self {
            Ty::Interned(interned) => interned.kind(db).own_cost(),
            _ => 0,
        }
    }

    /// One pass over its members and items at every level. It stops at objects, whose properties
    /// are paid for when they are read.
    pub(crate) fn total_cost(self, db: &'db dyn Db) -> usize {
        self.contents(db).total_cost as usize
    }

    /// Handing a value of this type to an operator or a function, which may list the properties of
    /// an object.
    pub(crate) fn use_cost(self, db: &'db dyn Db) -> usize {
        let ty = self.hint_or_self(db);
        let Ty::Interned(interned) = ty else {
            return 0;
        };
        let members_cost: usize = match interned.kind(db) {
            Kind::Union(members) => members.iter().map(|member| member.own_cost(db)).sum(),
            kind => kind.own_cost(),
        };
        ty.total_cost(db) + members_cost / LOOKUP_STEPS
    }

    /// Finding out what is expected of the parts of a literal, where this type is expected of the
    /// whole.
    pub(crate) fn expectation_cost(self, db: &'db dyn Db) -> usize {
        let Ty::Interned(interned) = self else {
            return 0;
        };
        match interned.kind(db) {
            Kind::Object(_) | Kind::Array { .. } => 0,
            Kind::Union(members) if members.len() == 2 && members.contains(&Ty::Null) => {
                self.non_null(db).expectation_cost(db)
            }
            // The variant that the literal picks is copied.
            Kind::Tagged(tagged) => {
                let variants = tagged.variants.iter().map(|(_, it)| it.own_cost(db));
                self.own_cost(db) + variants.max().unwrap_or(0)
            }
            _ => self.total_cost(db),
        }
    }

    /// Assigning a value of this type to `target`, without the levels below.
    pub(crate) fn assignment_cost(self, db: &'db dyn Db, target: Ty<'db>) -> usize {
        if *target.kind(db) == Kind::Any || target.lists(db, self) {
            return 1;
        }
        1 + self.own_cost(db) + target.own_cost(db)
    }

    /// Copying the properties of an object, however few they are.
    pub(crate) fn copy_cost(self, db: &'db dyn Db) -> usize {
        let objects = self.hint_or_self(db).objects(db);
        let count: usize = objects.iter().map(|it| it.properties().len()).sum();
        count * COPY_STEPS
    }

    /// How many parts it has when written out, at every level.
    pub(super) fn node_count(self, db: &'db dyn Db) -> usize {
        self.contents(db).node_count as usize
    }

    pub(super) fn may_hold_secrets(self, db: &'db dyn Db) -> bool {
        self.contents(db).may_hold_secrets
    }

    fn contents(self, db: &'db dyn Db) -> Contents {
        match self {
            Ty::Interned(interned) => interned.contents(db),
            Ty::Hinted(_) => Contents {
                total_cost: self.hint_or_self(db).contents(db).total_cost,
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
        let mut all = Contents {
            total_cost: self.own_cost() as u32,
            node_count: 0,
            may_hold_secrets: self.is_marked_secure(),
        };
        self.for_each_part(|part| {
            let part = part.contents(db);
            all.total_cost = all.total_cost.saturating_add(part.total_cost);
            all.node_count = all.node_count.saturating_add(part.node_count);
            all.node_count = all.node_count.saturating_add(1);
            all.may_hold_secrets |= part.may_hold_secrets;
        });
        match self {
            Kind::Object(_) => all.total_cost = 0,
            Kind::Tagged(_) => all.total_cost = self.own_cost() as u32,
            _ => {}
        }
        all
    }

    fn own_cost(&self) -> usize {
        let (count, steps_each) = match self {
            Kind::Tuple(members) | Kind::Union(members) => (members.len(), 1),
            Kind::Object(object) => (object.properties().len(), LOOKUP_STEPS),
            Kind::Tagged(tagged) => (tagged.variants.len(), LOOKUP_STEPS),
            Kind::StringLiteral(text) => (text.len() / TEXT_BYTES_PER_STEP, 1),
            _ => (0, 0),
        };
        if count > MAX_FREE_MEMBERS {
            count * steps_each
        } else {
            0
        }
    }
}
