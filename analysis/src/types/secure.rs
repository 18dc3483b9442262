//! Whether a type is marked as a secret, or has one inside.

use super::{Kind, Object, StringType, Ty};
use crate::db::Db;

impl<'db> Ty<'db> {
    /// Whether the value itself is marked `@secure()`, or as sensitive by Azure.
    pub fn is_secure(self, db: &'db dyn Db) -> bool {
        match self.kind(db) {
            Kind::Union(members) => {
                self.may_hold_secrets(db) && members.iter().any(|member| member.is_secure(db))
            }
            kind => kind.is_marked_secure(),
        }
    }

    /// Whether a secure value can lie anywhere inside. Types from the catalog count only at the
    /// top.
    pub fn contains_secrets(self, db: &'db dyn Db) -> bool {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![self];
        while let Some(ty) = pending.pop() {
            if ty.is_secure(db) {
                return true;
            }
            if !matches!(ty, Ty::Catalog(..)) && ty.may_hold_secrets(db) && seen.insert(ty) {
                ty.kind(db).for_each_part(|part| pending.push(part));
            }
        }
        false
    }
}

impl Kind<'_> {
    pub(super) fn is_marked_secure(&self) -> bool {
        match self {
            Kind::String(StringType { secure, .. }) | Kind::Object(Object { secure, .. }) => {
                *secure
            }
            Kind::Tagged(tagged) => tagged.secure,
            _ => false,
        }
    }
}
