//! The part of a live resource that `@onlyIfModified` watches for drift.
//!
//! The template hashes the resource's state, to see whether it was changed from outside. Only what
//! is writable, readable and not sensitive may go into that hash, and the expression that picks
//! those parts must fit Resource Manager's limit on length. So the type is walked one level deeper
//! at a time, and the deepest selection that fits and holds no secret is kept.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::catalog::{CatalogType, Property, PropertyFlags, Shape};
use crate::hir::Name;

/// Resource Manager allows 24,576 characters in an expression, and the hashing needs some for itself.
const MAX_CHARACTERS: usize = 20_000;
/// Upper bounds on the text that reads the resource, that picks a member apart from its name, and that maps a list.
const READ_COST: usize = 64;
const MEMBER_COST: usize = 14;
const LIST_COST: usize = 128;
const MAX_LEVELS: usize = 10;

/// These identify the resource, or change with every write.
const NOT_STATE: [&str; 6] = ["id", "name", "type", "apiVersion", "etag", "eTag"];

/// Which parts of a value count.
#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub enum Watched {
    Whole,
    Members(Vec<(Name, Watched)>),
    /// This of each item of an array.
    Items(Box<Watched>),
    /// The keys of a dictionary, and this of each value.
    Entries(Box<Watched>),
}

/// Some types are endless, so below some level everything counts. That can only cause a needless write. `None` if no
/// level both fits an expression and leaves out all that is sensitive. `tag` picks the variant of a tagged body.
pub(super) fn watched_state(body: CatalogType, tag: Option<&str>) -> Option<Watched> {
    let mut types = objects(&[body]);
    if let Shape::Discriminated { variants, .. } = body.shape()
        && let Some(&(_, variant)) = variants.iter().find(|(name, _)| Some(*name) == tag)
    {
        types = vec![body, variant];
    }
    let mut selector = Selector::default();
    let mut best = None;
    for levels in 1..=MAX_LEVELS {
        selector.budget = MAX_CHARACTERS;
        selector.hit_depth_limit = false;
        selector.includes_secret = false;
        let members = selector.members(&types, levels, READ_COST, &NOT_STATE);
        let Some((members, _)) = members else { break };
        if !selector.includes_secret {
            best = Some(Watched::Members(members));
        }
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

fn dictionary_value(shape: &Shape) -> Option<CatalogType> {
    match shape {
        Shape::Object {
            properties: [],
            additional,
            ..
        } => *additional,
        _ => None,
    }
}

fn has_fixed_properties(shape: &Shape) -> bool {
    matches!(
        shape,
        Shape::Object {
            additional: None,
            ..
        } | Shape::Discriminated { .. }
    )
}

/// Picks the watched parts of a type, down to a given number of levels.
#[derive(Default)]
struct Selector {
    /// In characters of the expression.
    budget: usize,
    /// Something was taken whole only because no levels were left, so a deeper walk may do better.
    hit_depth_limit: bool,
    /// Something sensitive was taken whole.
    includes_secret: bool,
    sensitive: FxHashMap<CatalogType, bool>,
}

impl Selector {
    /// For a value of any of `types`, whose reading takes `cost` characters. `None` once the budget is spent.
    fn value(&mut self, types: &[CatalogType], levels: usize, cost: usize) -> Option<Watched> {
        let budget_before = self.budget;
        if let Some(parts) = self.parts(types, levels, cost)? {
            return Some(parts);
        }
        // The value is watched whole, so what was spent on its parts is given back.
        self.budget = budget_before.checked_sub(cost)?;
        for &ty in types {
            let is_sensitive = self
                .sensitive
                .entry(ty)
                .or_insert_with(|| ty.reaches_sensitive());
            self.includes_secret |= *is_sensitive;
        }
        Some(Watched::Whole)
    }

    /// The watched parts of a value. `None` once the budget is spent, and `Some(None)` if the value
    /// is watched whole.
    fn parts(
        &mut self,
        types: &[CatalogType],
        levels: usize,
        cost: usize,
    ) -> Option<Option<Watched>> {
        let variants = objects(types);
        if variants.is_empty() {
            return Some(None);
        }
        let shapes = || variants.iter().map(|it| it.shape());
        let items: Option<Vec<CatalogType>> = shapes().map(array_item).collect();
        let values: Option<Vec<CatalogType>> = shapes().map(dictionary_value).collect();
        let is_record = shapes().all(has_fixed_properties);

        if levels == 0 {
            self.hit_depth_limit |= is_record || items.is_some() || values.is_some();
            return Some(None);
        }
        if let Some(items) = items {
            return Some(self.list(&items, levels, cost)?.map(Watched::Items));
        }
        if let Some(values) = values {
            return Some(self.list(&values, levels, cost)?.map(Watched::Entries));
        }
        if is_record {
            let (members, is_all) = self.members(&variants, levels, cost, &[])?;
            return Some((!is_all).then_some(Watched::Members(members)));
        }
        Some(None)
    }

    /// What is watched of each item of an array or dictionary. `None` once the budget is spent, and
    /// `Some(None)` if the items are watched whole.
    fn list(
        &mut self,
        items: &[CatalogType],
        levels: usize,
        cost: usize,
    ) -> Option<Option<Box<Watched>>> {
        self.budget = self.budget.checked_sub(cost + LIST_COST)?;
        if items.iter().any(|item| item.is_sensitive()) {
            return Some(Some(Box::new(Watched::Members(Vec::new()))));
        }
        match self.value(items, levels - 1, READ_COST)? {
            Watched::Whole => Some(None),
            parts => Some(Some(Box::new(parts))),
        }
    }

    /// The members that are watched, and whether those are all of them, each one whole.
    fn members(
        &mut self,
        objects: &[CatalogType],
        levels: usize,
        cost: usize,
        skipped: &[&str],
    ) -> Option<(Vec<(Name, Watched)>, bool)> {
        let mut by_name: IndexMap<&'static str, Vec<&Property>> = IndexMap::new();
        for property in objects
            .iter()
            .flat_map(|it| it.properties())
            .filter(|it| !skipped.contains(&it.name))
        {
            by_name.entry(property.name).or_default().push(property);
        }
        let (mut members, mut is_all) = (Vec::new(), true);
        for (name, variants) in by_name {
            let is_hidden = |it: &&Property| {
                it.flags
                    .intersects(PropertyFlags::READ_ONLY | PropertyFlags::WRITE_ONLY)
            };
            if variants.iter().all(is_hidden) || variants.iter().any(|it| it.ty.is_sensitive()) {
                is_all = false;
                continue;
            }
            let types = Vec::from_iter(variants.iter().map(|it| it.ty));
            let watched = self.value(&types, levels - 1, cost + MEMBER_COST + name.len())?;
            is_all &= watched == Watched::Whole;
            members.push((Name::new_static(name), watched));
        }
        self.budget = self.budget.checked_sub(MEMBER_COST + 2)?;
        Some((members, is_all))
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
            Watched::Members(members) => members
                .iter()
                .flat_map(|(name, it)| paths(it, &format!("{prefix}.{name}")))
                .collect(),
            Watched::Items(inner) | Watched::Entries(inner) => paths(inner, &format!("{prefix}[]")),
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
                )
                .unwrap(),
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
