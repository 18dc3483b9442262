//! Resource types and their API versions. There are thousands, so the search happens here and not in the editor.

use tricep_syntax::{SyntaxKind, SyntaxNode, quote};

use super::search::{holds_in_order, words};
use super::starting_points::STARTING_POINTS;
use super::{Completer, Item, ItemKind};
use tricep_analysis::builtins;
use tricep_analysis::catalog::{self, Catalog, is_stable};
use tricep_analysis::deployment;
use tricep_analysis::hir::Decl;
use tricep_analysis::types::{Resource, extensions, resource_of};

const MAX_TYPES: usize = 50;
/// This many of the starting points come first among the matches.
const FAVOURED_TYPES: usize = 30;

impl<'db> Completer<'_, 'db> {
    pub(super) fn resource_types(&mut self, holder: &SyntaxNode) {
        let db = self.db;
        let decl = self
            .decl_of(holder)
            .filter(|_| holder.kind() == SyntaxKind::ResourceDecl);
        let outer = decl
            .and_then(|decl| decl.parent(db))
            .map(|parent| resource_of(db, parent).as_ref());
        let Ok(outer) = outer.transpose() else { return };
        let written = self.cursor.written();
        let (alias, qualified) = written
            .split_once(':')
            .map_or((None, &*written), |(alias, rest)| (Some(alias), rest));
        let catalogs = self.catalogs(alias);
        let full = |name: &str| {
            outer.map_or_else(|| name.to_owned(), |outer| format!("{}/{name}", outer.name))
        };
        // Before the `@`, a name that is not known is being changed.
        let is_settled = |name: &str| {
            self.cursor.typed().contains('@') || catalogs.iter().any(|it| it.has_type(&full(name)))
        };
        match qualified.split_once('@') {
            Some((name, _)) if is_settled(name) => {
                let before = written.split('@').next().unwrap_or_default();
                catalogs
                    .iter()
                    .for_each(|catalog| self.versions(catalog, &full(name), before));
            }
            _ => {
                let parent = outer.or_else(|| self.declared_parent(decl?));
                let prefix = alias.map_or(String::new(), |alias| format!("{alias}:"));
                self.type_names(&catalogs, parent, outer.is_some(), &prefix);
            }
        }
    }

    /// In an argument of `resourceId` and its like that can be the type, unless another argument is.
    pub(super) fn types_in_id(
        &mut self,
        function: &str,
        list: &SyntaxNode,
        position: usize,
    ) -> Option<()> {
        let overloads = builtins::function(function)
            .filter(|it| it.name.to_lowercase().ends_with("resourceid"))?
            .overloads;
        overloads.iter().find(|it| {
            it.params
                .get(position)
                .is_some_and(|it| it.name == "resourceType")
        })?;
        let catalog = catalog::azure(self.db);
        let mut others = list
            .children()
            .filter(|it| !it.text_range().contains_inclusive(self.cursor.offset));
        if others.any(|it| catalog.has_type(it.to_string().trim_matches('\''))) {
            return None;
        }
        for (name, _) in self.search_types(&[catalog], Some) {
            self.add_string(self.found(name, ItemKind::Type), &quote(name));
        }
        Some(())
    }

    fn catalogs(&self, alias: Option<&str>) -> Vec<&'static Catalog> {
        let named = extensions(self.db, self.file)
            .iter()
            .filter(|it| alias.is_none_or(|alias| it.name == alias));
        named
            .filter_map(|it| it.provider.as_ref().ok()?.catalog(self.db))
            .collect()
    }

    /// The resource that the `parent` property names.
    fn declared_parent(&self, decl: Decl<'db>) -> Option<&'db Resource<'db>> {
        resource_of(self.db, deployment::parent(self.db, decl)?.target)
            .as_ref()
            .ok()
    }

    fn versions(&mut self, catalog: &'static Catalog, name: &str, before: &str) {
        let preferred = catalog.preferred_version(name).map(|it| it.api_version());
        for version in catalog
            .versions(name)
            .iter()
            .map(|it| it.api_version())
            .filter(|it| !it.is_empty())
        {
            let detail = (Some(version) == preferred && is_stable(version))
                .then(|| "newest stable".to_owned());
            let item = Item {
                detail,
                ..Item::new(version, ItemKind::Value)
            };
            self.add_string(item, &quote(&format!("{before}@{version}")));
        }
    }

    fn type_names(
        &mut self,
        catalogs: &[&'static Catalog],
        parent: Option<&Resource<'db>>,
        is_nested: bool,
        prefix: &str,
    ) {
        let is_child = |name: &str| {
            parent.is_none_or(|it| {
                name.rsplit_once('/')
                    .is_some_and(|(owner, _)| owner.eq_ignore_ascii_case(&it.name))
            })
        };
        let shown = |name: &'static str| if is_nested { last_segment(name) } else { name };
        for (name, catalog) in
            self.search_types(catalogs, |name| is_child(name).then(|| shown(name)))
        {
            // A child is best deployed with the version of its parent, which a nested one inherits.
            let inherited = parent
                .map(|it| it.version.as_str())
                .filter(|it| catalog.resource(name, it).is_some());
            let version = inherited
                .or_else(|| Some(catalog.preferred_version(name)?.api_version()))
                .unwrap_or_default();
            let text = match version.is_empty() || (is_nested && inherited.is_some()) {
                true => format!("{prefix}{}", shown(name)),
                false => format!("{prefix}{}@{version}", shown(name)),
            };
            self.add_string(
                self.found(shown(name), ItemKind::Type).detailed(version),
                &quote(&text),
            );
        }
    }

    /// The types that match what was typed, the best first. `label` gives the text to match, or leaves a type out.
    fn search_types(
        &mut self,
        catalogs: &[&'static Catalog],
        label: impl Fn(&'static str) -> Option<&'static str>,
    ) -> Vec<(&'static str, &'static Catalog)> {
        let words = words(self.cursor.typed().rsplit(':').next().unwrap_or_default());
        let all = catalogs.iter().flat_map(|&catalog| {
            catalog
                .type_names()
                .iter()
                .map(move |&name| (catalog, name))
        });
        let mut found: Vec<_> = all
            .filter(|&(_, name)| label(name).is_some_and(|label| holds_in_order(label, &words)))
            .map(|(catalog, name)| (distance(name, &words), name, catalog))
            .collect();
        if found.len() > MAX_TYPES {
            found.select_nth_unstable_by_key(MAX_TYPES, |&(distance, name, _)| (distance, name));
            found.truncate(MAX_TYPES);
        }
        found.sort_unstable_by_key(|&(distance, name, _)| (distance, name));
        self.result.is_incomplete = true;
        found
            .into_iter()
            .map(|(_, name, catalog)| (name, catalog))
            .collect()
    }
}

fn last_segment(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// Lower is better: a common type, a good match in the type's own name, few parents, a short name.
fn distance(name: &str, words: &[&str]) -> (usize, u8, usize, usize) {
    let (own, word) = (
        last_segment(name),
        words.last().copied().unwrap_or_default(),
    );
    let mismatch = match own
        .get(..word.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(word))
    {
        true => u8::from(own.len() > word.len()),
        false => 2 + u8::from(!holds_in_order(own, &[word])),
    };
    let popularity = STARTING_POINTS
        .iter()
        .take(FAVOURED_TYPES)
        .position(|it| it.type_name == name)
        .unwrap_or(FAVOURED_TYPES);
    (
        popularity,
        mismatch,
        name.bytes().filter(|it| *it == b'/').count(),
        name.len(),
    )
}
