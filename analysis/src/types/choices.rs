//! Enums. `'a' | 'b'` is a closed one; `'a' | 'b' | string` is open, and only suggests its
//! literals.

use super::{Kind, Ty};
use crate::db::Db;

/// The literals that a type lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choices<'db> {
    /// In the author's order.
    pub values: Vec<Ty<'db>>,
    /// Whether other values are accepted too, which makes these suggestions.
    pub is_open: bool,
}

impl<'db> Ty<'db> {
    /// Whether it is one string or one integer, as an enum lists them.
    pub(super) fn is_choice(self, db: &'db dyn Db) -> bool {
        matches!(self.kind(db), Kind::StringLiteral(_) | Kind::IntLiteral(_))
    }

    /// `None` unless the type lists string or integer literals.
    pub fn choices(self, db: &'db dyn Db) -> Option<Choices<'db>> {
        let members = self.members(db);
        let values: Vec<Ty<'db>> = members
            .iter()
            .copied()
            .filter(|member| member.is_choice(db))
            .collect();
        let base = values.first()?.base(db);
        let is_open = members
            .iter()
            .any(|member| !member.is_choice(db) && member.base(db) == base);
        Some(Choices { values, is_open })
    }
}
