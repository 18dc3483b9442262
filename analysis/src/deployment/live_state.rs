//! The part of a live resource that `@onlyIfModified` watches for drift.
//!
//! The template hashes the resource's state, to see whether it was changed from outside. Only what
//! is writable, readable and not secret may go into that hash. Each template carries the list of
//! those parts, and some types are endless. So the type is walked one level deeper at a time, and
//! the deepest selection that is small enough is kept.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::catalog::{CatalogType, Property, PropertyFlags, Shape};
use crate::hir::Name;

/// Roughly the length of the list in a template. It does not bind the first levels.
const MAX_CHARACTERS: usize = 3500;
const FIRST_LEVELS: usize = 3;
const MAX_LEVELS: usize = 10;

/// These identify the resource, or change with every write.
const NOT_STATE: [&str; 6] = ["id", "name", "type", "apiVersion", "etag", "eTag"];

/// Which parts of a value count. What holds for an array holds for each of its items.
#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub enum Watched {
    Whole,
    /// A secret, or a property that a GET does not return.
    Unreadable,
    /// Left out for another reason, such as being read-only.
    Ignored,
    Members {
        named: Vec<(Name, Watched)>,
        others: Box<Watched>,
    },
}

impl Watched {
    pub(crate) fn member(&self, name: &str) -> &Watched {
        let Watched::Members { named, others } = self else {
            return self;
        };
        let found = named.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map_or(others, |(_, member)| member)
    }

    /// The member `name`, to change it alone.
    pub(crate) fn member_mut(&mut self, name: &str) -> &mut Watched {
        let (named, others) = self.opened();
        let position = named
            .iter()
            .position(|(key, _)| key.eq_ignore_ascii_case(name));
        let position = position.unwrap_or_else(|| {
            named.push((name.into(), others.clone()));
            named.len() - 1
        });
        &mut named[position].1
    }

    /// Each member that is named, and what stands for the others.
    pub(crate) fn members_mut(&mut self) -> impl Iterator<Item = &mut Watched> {
        let (named, others) = self.opened();
        named.iter_mut().map(|(_, member)| member).chain([others])
    }

    fn opened(&mut self) -> (&mut Vec<(Name, Watched)>, &mut Watched) {
        if !matches!(self, Watched::Members { .. }) {
            *self = Watched::Members {
                named: Vec::new(),
                others: Box::new(self.clone()),
            };
        }
        match self {
            Watched::Members { named, others } => (named, others),
            _ => unreachable!("it was just opened"),
        }
    }

    /// Watches nothing, but still tells what is unreadable.
    pub(crate) fn only_unreadable(&self) -> Watched {
        let Watched::Members { named, others } = self else {
            let is_unreadable = *self == Watched::Unreadable;
            return if is_unreadable {
                Watched::Unreadable
            } else {
                Watched::Ignored
            };
        };
        let named = named
            .iter()
            .map(|(name, it)| (name.clone(), it.only_unreadable()));
        Watched::of_members(named.collect(), others.only_unreadable())
    }

    /// Without the members that `others` covers.
    fn of_members(mut named: Vec<(Name, Watched)>, others: Watched) -> Watched {
        named.retain(|(_, member)| *member != others);
        Watched::Members {
            named,
            others: Box::new(others),
        }
    }

    /// How many levels of objects are watched in part.
    pub(crate) fn depth(&self) -> usize {
        let Watched::Members { named, others } = self else {
            return 0;
        };
        let depths = named.iter().map(|(_, member)| member.depth());
        1 + depths.fold(others.depth(), usize::max)
    }

    fn characters(&self) -> usize {
        let Watched::Members { named, others } = self else {
            return 1;
        };
        let members = named
            .iter()
            .map(|(name, it)| name.len() + 6 + it.characters());
        8 + others.characters() + members.sum::<usize>()
    }
}

/// Below some level everything counts, which can only cause a needless write, unless a secret may
/// lie there. `tag` picks the variant of a tagged body.
pub(crate) fn watched_state(body: CatalogType, tag: Option<&str>) -> Watched {
    let mut types = objects(&[body]);
    if let Shape::Discriminated { variants, .. } = body.shape()
        && let Some(&(_, variant)) = variants.iter().find(|(name, _)| Some(*name) == tag)
    {
        types = vec![body, variant];
    }
    let mut selector = Selector::default();
    let mut best = Watched::Ignored;
    for levels in FIRST_LEVELS..=MAX_LEVELS {
        selector.hit_depth_limit = false;
        let named = selector.members(&types, levels, &NOT_STATE);
        let watched = Watched::of_members(named, Watched::Ignored);
        if levels > FIRST_LEVELS && watched.characters() > MAX_CHARACTERS {
            break;
        }
        best = watched;
        if !selector.hit_depth_limit {
            break;
        }
    }
    best
}

fn array_item(shape: &Shape) -> Option<CatalogType> {
    match shape {
        Shape::Array { item, .. } => Some(*item),
        _ => None,
    }
}

fn other_members(shape: &Shape) -> Option<CatalogType> {
    match shape {
        Shape::Object { additional, .. } => *additional,
        _ => None,
    }
}

/// Picks the watched parts of a type, down to a given number of levels.
#[derive(Default)]
struct Selector {
    /// Something was not opened only because no levels were left, so a deeper walk may do better.
    hit_depth_limit: bool,
    reaches_secret: FxHashMap<CatalogType, bool>,
}

impl Selector {
    /// For a value of any of `types`.
    fn value(&mut self, types: &[CatalogType], levels: usize) -> Watched {
        // An array of arrays is rare enough to be taken whole.
        let item_or_self = |ty: CatalogType| array_item(ty.shape()).unwrap_or(ty);
        let variants = objects(&Vec::from_iter(
            objects(types).into_iter().map(item_or_self),
        ));
        if variants.iter().any(|it| it.is_sensitive()) {
            return Watched::Unreadable;
        }
        let is_object = |it: &CatalogType| {
            matches!(
                it.shape(),
                Shape::Object { .. } | Shape::Discriminated { .. }
            )
        };
        let can_be_opened = !variants.is_empty() && variants.iter().all(is_object);
        if !can_be_opened || levels == 0 {
            self.hit_depth_limit |= can_be_opened;
            let mut reaches_secret = |ty: CatalogType| {
                let memo = self.reaches_secret.entry(ty);
                *memo.or_insert_with(|| ty.reaches_secret())
            };
            if variants.iter().any(|&it| reaches_secret(it)) {
                return Watched::Ignored;
            }
            return Watched::Whole;
        }
        let named = self.members(&variants, levels, &[]);
        let values = Vec::from_iter(variants.iter().filter_map(|it| other_members(it.shape())));
        let others = (!values.is_empty()).then(|| self.value(&values, levels - 1));
        let mut all = named.iter().map(|(_, member)| member).chain(&others);
        if all.all(|it| *it == Watched::Whole) {
            return Watched::Whole;
        }
        Watched::of_members(named, others.unwrap_or(Watched::Ignored))
    }

    fn members(
        &mut self,
        objects: &[CatalogType],
        levels: usize,
        skipped: &[&str],
    ) -> Vec<(Name, Watched)> {
        // Resource Manager ignores the letter case of names.
        let mut by_name: IndexMap<String, Vec<&Property>> = IndexMap::new();
        for property in objects.iter().flat_map(|it| it.properties()) {
            if !skipped.contains(&property.name) {
                let name = property.name.to_ascii_lowercase();
                by_name.entry(name).or_default().push(property);
            }
        }
        let mut members = Vec::new();
        for variants in by_name.into_values() {
            let are_all = |flags| variants.iter().all(|it| it.flags.intersects(flags));
            let is_secret = |it: &&Property| it.flags.contains(PropertyFlags::HOLDS_SECRET);
            let watched = if are_all(PropertyFlags::READ_ONLY) {
                Watched::Ignored
            } else if are_all(PropertyFlags::UNCOMPARABLE) || variants.iter().any(is_secret) {
                Watched::Unreadable
            } else {
                self.value(&Vec::from_iter(variants.iter().map(|it| it.ty)), levels - 1)
            };
            members.push((Name::new_static(variants[0].name), watched));
        }
        members
    }
}

/// `types` with unions opened, without null, and with the variants of each tagged union after it.
fn objects(types: &[CatalogType]) -> Vec<CatalogType> {
    let opened = types.iter().flat_map(|ty| match ty.shape() {
        Shape::Union(members) => *members,
        _ => std::slice::from_ref(ty),
    });
    let mut all = indexmap::IndexSet::<CatalogType>::new();
    for &ty in opened.filter(|ty| *ty.shape() != Shape::Null) {
        all.insert(ty);
        if let Shape::Discriminated { variants, .. } = ty.shape() {
            all.extend(variants.iter().map(|&(_, variant)| variant));
        }
    }
    all.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(watched: &Watched, prefix: &str) -> Vec<String> {
        match watched {
            Watched::Whole => vec![prefix.to_owned()],
            Watched::Unreadable | Watched::Ignored => Vec::new(),
            Watched::Members { named, .. } => named
                .iter()
                .flat_map(|(name, it)| paths(it, &format!("{prefix}.{name}")))
                .collect(),
        }
    }

    #[test]
    fn only_what_is_writable_and_readable_is_watched() {
        let of = |name: &str, version: &str| {
            paths(
                &watched_state(
                    crate::catalog::embedded()
                        .resource(name, version)
                        .unwrap()
                        .body(),
                    None,
                ),
                "",
            )
        };
        expect_test::expect![[r#"
            [
                ".properties.securityPolicyConfigurations",
                ".tags",
                ".location",
            ]
        "#]]
        .assert_debug_eq(&of(
            "Microsoft.ServiceNetworking/trafficControllers",
            "2025-01-01",
        ));
        let server = of("Microsoft.DBforMySQL/flexibleServers", "2023-12-30");
        assert!(server.contains(&".properties.backup.backupRetentionDays".to_owned()));
        assert!(
            !server
                .iter()
                .any(|it| it.contains("Password") || it.contains("earliestRestoreDate")),
            "{server:?}"
        );
    }
}
