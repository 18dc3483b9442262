//! Building unions and taking them apart. A nullable type is a union with `null`.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Interned, Kind, MAX_FREE_MEMBERS, Ty};
use crate::db::Db;

impl<'db> Ty<'db> {
    /// The union of `types`, flattened and without duplicates. The error type and `any` absorb the
    /// rest. A literal is kept beside its base type, since `'a' | string` is an open enum.
    pub fn union(db: &'db dyn Db, types: impl IntoIterator<Item = Ty<'db>>) -> Ty<'db> {
        let mut types: SmallVec<[Ty<'db>; 4]> =
            types.into_iter().map(|ty| ty.resolved(db)).collect();
        if let [first, rest @ ..] = &*types
            && rest.iter().all(|other| other == first)
        {
            return *first;
        }
        // Among suggestions, a literal that is a real value would be taken for one more of them.
        let has_real_text = |ty: &Ty<'db>| {
            let members = ty.without_suggestions(db).members(db);
            members.iter().any(|it| it.as_str(db).is_some())
        };
        if types.iter().any(|ty| ty.suggests_text(db)) && types.iter().any(has_real_text) {
            types = types.iter().map(|ty| ty.without_suggestions(db)).collect();
        }
        let mut members: IndexSet<Ty<'db>, FxBuildHasher> =
            types.iter().flat_map(|ty| ty.members(db)).collect();
        if members.contains(&Ty::Error) {
            return Ty::Error;
        }
        if members.iter().any(|member| *member.kind(db) == Kind::Any) {
            return Ty::Any;
        }
        if members
            .iter()
            .any(|member| matches!(member.kind(db), Kind::Array { item: Ty::Any, .. }))
        {
            members.retain(|member| !matches!(member.kind(db), Kind::Tuple(_)));
        }
        match members.len() {
            0 => Ty::Never,
            1 => members[0],
            _ => Ty::new(db, Kind::Union(members.into_iter().collect())),
        }
    }

    /// Like `union`, but if hinted types make the result `any`, it keeps the union of their hints.
    pub(crate) fn hinted_union(db: &'db dyn Db, types: Vec<Ty<'db>>) -> Ty<'db> {
        let union = Ty::union(db, types.iter().copied());
        if union != Ty::Any {
            return union;
        }
        Ty::union(db, types.iter().map(|ty| ty.hint_or_self(db))).as_hint(db)
    }

    /// The members of a union, none for `never`, or else the type itself.
    pub fn members(self, db: &'db dyn Db) -> SmallVec<[Ty<'db>; 4]> {
        match self.kind(db) {
            Kind::Union(members) => SmallVec::from_slice(members),
            Kind::Never => SmallVec::new(),
            Kind::Null => smallvec![Ty::Null],
            _ => smallvec![self.resolved(db)],
        }
    }

    /// Whether this is a union with exactly that member.
    pub fn lists(self, db: &'db dyn Db, member: Ty<'db>) -> bool {
        let Kind::Union(members) = self.kind(db) else {
            return false;
        };
        match self.resolved(db) {
            Ty::Interned(union) if members.len() > MAX_FREE_MEMBERS => {
                member_set(db, union).contains(&member)
            }
            _ => members.contains(&member),
        }
    }

    pub fn is_nullable(self, db: &'db dyn Db) -> bool {
        self.lists(db, Ty::Null)
    }

    pub(crate) fn or_null(self, db: &'db dyn Db) -> Ty<'db> {
        if self.is_nullable(db) {
            self
        } else {
            Ty::union(db, [self, Ty::Null])
        }
    }

    /// This type without null. `null` alone stays as it is.
    pub fn non_null(self, db: &'db dyn Db) -> Ty<'db> {
        if !self.is_nullable(db) {
            return self.resolved(db);
        }
        Ty::union(
            db,
            self.members(db)
                .into_iter()
                .filter(|member| *member != Ty::Null),
        )
    }

    /// The plain type that holds all values of this one: `string` for `'a'`, `array` for a tuple.
    /// A union has one only if its members, apart from null, agree.
    pub fn base(self, db: &'db dyn Db) -> Option<Ty<'db>> {
        match self.kind(db) {
            Kind::Bool { .. } | Kind::BoolLiteral(_) => Some(Ty::Bool),
            Kind::Int { .. } | Kind::IntLiteral(_) => Some(Ty::Int),
            Kind::String(_) | Kind::StringLiteral(_) => Some(Ty::String),
            Kind::Array { .. } | Kind::Tuple(_) => Some(Ty::Array),
            Kind::Object(_) | Kind::Tagged(_) => Some(Ty::Object),
            Kind::Union(members) => {
                let mut bases = members
                    .iter()
                    .filter(|member| **member != Ty::Null)
                    .map(|member| member.base(db));
                let first = bases.next()??;
                bases.all(|base| base == Some(first)).then_some(first)
            }
            _ => None,
        }
    }
}

#[salsa::tracked]
fn member_set<'db>(db: &'db dyn Db, union: Interned<'db>) -> FxHashSet<Ty<'db>> {
    Ty::Interned(union).members(db).into_iter().collect()
}
