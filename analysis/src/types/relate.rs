//! Whether a value of one type is the right kind of thing for another.
//!
//! This test is shallow and reports nothing, so it is cheap enough for choosing an overload.
//! `infer::assign` checks properties, items, lengths and ranges.

use super::{Handle, Kind, StringType, Ty};
use crate::db::Db;

/// Up to this many members, comparing two unions pair by pair is fast enough.
const MAX_SMALL_UNION: usize = 16;

impl<'db> Ty<'db> {
    /// Whether a value of this type has the form that `target` asks for. Any object fits any object
    /// type.
    pub fn fits(self, db: &'db dyn Db, target: Ty<'db>) -> bool {
        self == target || fits(db, self, target)
    }
}

fn fits<'db>(db: &'db dyn Db, source: Ty<'db>, target: Ty<'db>) -> bool {
    let source = source.without_suggestions(db);
    match (source.kind(db), target.kind(db)) {
        (Kind::Any | Kind::Error | Kind::Never, _) | (_, Kind::Any | Kind::Error) => true,
        (Kind::Union(members), Kind::Union(wanted)) if members.len() > MAX_SMALL_UNION => {
            large_union_fits(db, members, target, wanted)
        }
        (Kind::Union(members), _) => members.iter().all(|member| member.fits(db, target)),
        (Kind::Bool { .. }, Kind::Union(wanted)) if covers_bool(db, wanted) => true,
        (_, Kind::Union(wanted)) => {
            target.lists(db, source) || wanted.iter().any(|&member| fits(db, source, member))
        }
        (Kind::Null, Kind::Null)
        | (Kind::Bool { .. } | Kind::BoolLiteral(_), Kind::Bool { .. })
        | (Kind::Int { .. } | Kind::IntLiteral(_), Kind::Int { .. })
        | (Kind::String(_) | Kind::StringLiteral(_), Kind::String(_))
        | (Kind::Array { .. } | Kind::Tuple(_), Kind::Array { .. } | Kind::Tuple(_))
        | (
            Kind::Object(_) | Kind::Tagged(_) | Kind::Resource(_) | Kind::Module(_),
            Kind::Object(_) | Kind::Tagged(_),
        ) => true,
        (Kind::Bool { loose }, Kind::BoolLiteral(_))
        | (Kind::String(StringType { loose, .. }), Kind::StringLiteral(_)) => *loose,
        (Kind::Int { range, .. }, Kind::IntLiteral(value)) => range.contains(*value),
        (given @ (Kind::BoolLiteral(_) | Kind::IntLiteral(_) | Kind::StringLiteral(_)), wanted) => {
            given == wanted
        }
        (Kind::Resource(given), Kind::Resource(wanted)) => {
            given.name.eq_ignore_ascii_case(&wanted.name)
        }
        (Kind::Resource(given), Kind::Handle(Handle::Parent(name))) => {
            given.name.eq_ignore_ascii_case(name)
        }
        (Kind::Resource(_) | Kind::Module(_), Kind::Handle(Handle::Scope | Handle::Dependency)) => {
            true
        }
        // Official quirk: `dependsOn` takes a scope such as `resourceGroup()`, and ignores it.
        (Kind::Object(object), Kind::Handle(Handle::Scope | Handle::Dependency)) => {
            object.scope.is_some()
        }
        (Kind::Array { item, .. }, Kind::Handle(Handle::Dependency)) => {
            item.members(db).iter().all(|it| {
                matches!(
                    it.kind(db),
                    Kind::Resource(_) | Kind::Module(_) | Kind::Null
                )
            })
        }
        _ => false,
    }
}

fn covers_bool<'db>(db: &'db dyn Db, members: &[Ty<'db>]) -> bool {
    [true, false].iter().all(|&value| {
        members
            .iter()
            .any(|member| member.as_bool(db) == Some(value))
    })
}

/// Whether all `members` fit the union `target`, whose members are `wanted`. Literals are looked up
/// in a set, so that comparing two long enums is not quadratic.
fn large_union_fits<'db>(
    db: &'db dyn Db,
    members: &[Ty<'db>],
    target: Ty<'db>,
    wanted: &[Ty<'db>],
) -> bool {
    #[expect(
        clippy::mutable_key_type,
        reason = "a catalog is hashed by its address, not by its caches"
    )]
    let listed: rustc_hash::FxHashSet<&Kind<'db>> = wanted.iter().map(|ty| ty.kind(db)).collect();
    let broad: Vec<Ty<'db>> = wanted
        .iter()
        .copied()
        .filter(|it| !it.is_choice(db))
        .collect();
    members.iter().all(|&member| {
        listed.contains(member.kind(db))
            || broad.iter().any(|&it| member.fits(db, it))
            || (!member.is_choice(db) && member.fits(db, target))
    })
}
