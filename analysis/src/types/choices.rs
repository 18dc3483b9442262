//! Enums. `'a' | 'b'` is a closed one; `'a' | 'b' | string` is open, and only suggests its
//! literals.

use super::{Kind, StringType, Ty};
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

    /// Whether it is a union whose string literals only suggest a value.
    pub(super) fn suggests_text(self, db: &'db dyn Db) -> bool {
        let is_open =
            |it: &Ty<'db>| matches!(it.kind(db), Kind::String(text) if text.has_suggestions);
        matches!(self.kind(db), Kind::Union(members) if members.iter().any(is_open))
    }

    /// This type as that of a value: without the literals that only suggest one. A value with
    /// suggestions goes wherever one without them does.
    pub(crate) fn without_suggestions(self, db: &'db dyn Db) -> Ty<'db> {
        let Kind::Union(members) = self.kind(db) else {
            return self;
        };
        let (mut range, mut has_open_text) = (None, false);
        for member in members.iter() {
            match member.kind(db) {
                Kind::Int { range: bounds } => range = Some(*bounds),
                Kind::String(text) => has_open_text |= text.has_suggestions,
                _ => {}
            }
        }
        if range.is_none() && !has_open_text {
            return self;
        }
        let kept = members.iter().filter_map(|&member| match member.kind(db) {
            Kind::IntLiteral(value) if range.is_some_and(|it| it.contains(*value)) => None,
            Kind::StringLiteral(_) if has_open_text => None,
            Kind::String(text) if text.has_suggestions => {
                let plain = StringType {
                    has_suggestions: false,
                    ..text.clone()
                };
                Some(Ty::new(db, Kind::String(plain)))
            }
            _ => Some(member),
        });
        Ty::union(db, kept)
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
