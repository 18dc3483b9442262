//! References to registries and template specs. Only the cache and the downloaded index are read, never the network.

use indexmap::IndexMap;
use tricep_syntax::quote;

use super::search::{holds_in_order, words};
use super::{Completer, Item, ItemKind, Rank, Subject};
use tricep_analysis::config::config;
use tricep_analysis::resolve::Purpose;
use tricep_analysis::resolve::artifact::{
    PUBLIC_REGISTRY, PublicModule, cached_repositories, cached_tags, public_modules,
};

/// The folder of the public registry that `br/public:` stands for, and that its index describes.
const PUBLIC_FOLDER: &str = "bicep/";
const MAX_MODULES: usize = 100;

/// The part of a reference that is settled: `written` stands for `folder` in `registry`.
struct Root<'a> {
    written: &'a str,
    registry: &'a str,
    folder: String,
}

impl<'db> Completer<'_, 'db> {
    /// Returns whether `written` is a reference, and so no path.
    pub(super) fn artifacts(&mut self, written: &str, purpose: Purpose) -> bool {
        let config = config(self.db, self.file);
        let Some((scheme, rest)) = written.split_once(':') else {
            self.schemes(written, purpose);
            return false;
        };
        if let Some(alias) = scheme
            .strip_prefix("br/")
            .and_then(|name| config.registry_aliases.get(name))
        {
            let path = alias
                .module_path
                .as_deref()
                .unwrap_or_default()
                .trim_matches('/');
            let folder = if path.is_empty() {
                String::new()
            } else {
                format!("{path}/")
            };
            let registry = alias.registry.as_deref().unwrap_or_default();
            self.repositories(
                &Root {
                    written: &written[..=scheme.len()],
                    registry,
                    folder,
                },
                rest,
            );
        } else if let ("br", Some((registry, path))) = (scheme, rest.split_once('/')) {
            let written = &written[..written.len() - path.len()];
            self.repositories(
                &Root {
                    written,
                    registry,
                    folder: String::new(),
                },
                path,
            );
        } else if scheme == "br" {
            let mut hosts: Vec<&str> = config
                .registry_aliases
                .values()
                .filter_map(|it| it.registry.as_deref())
                .collect();
            hosts.sort_unstable();
            hosts.dedup();
            hosts
                .into_iter()
                .for_each(|it| self.partial(Item::new(it, ItemKind::Folder), &format!("br:{it}/")));
        }
        true
    }

    fn schemes(&mut self, written: &str, purpose: Purpose) {
        let config = config(self.db, self.file);
        let mut schemes: Vec<(String, &str)> = config
            .registry_aliases
            .keys()
            .map(|name| (format!("br/{name}:"), "registry alias"))
            .collect();
        schemes.push(("br:".into(), "registry"));
        if purpose != Purpose::Extension {
            schemes.extend(
                config
                    .template_spec_aliases
                    .keys()
                    .map(|it| (format!("ts/{it}:"), "template spec alias")),
            );
            schemes.push(("ts:".into(), "template spec"));
            schemes.extend(
                config
                    .template_spec_aliases
                    .is_empty()
                    .then(|| ("ts/".into(), "template spec alias")),
            );
        }
        for (scheme, detail) in schemes
            .into_iter()
            .filter(|(scheme, _)| scheme.starts_with(written))
        {
            self.partial(
                Item::new(&scheme, ItemKind::Folder)
                    .ranked(Rank::Unlikely)
                    .detailed(detail),
                &scheme,
            );
        }
    }

    fn repositories(&mut self, root: &Root<'_>, path: &str) {
        let db = self.db;
        let public = if root.registry == PUBLIC_REGISTRY {
            public_modules(db)
        } else {
            &[]
        };
        if let Some((name, _)) = path.split_once(':') {
            return self.tags(root, name, public);
        }
        let mut all: IndexMap<String, Option<&'db PublicModule>> = public
            .iter()
            .map(|module| (format!("{PUBLIC_FOLDER}{}", module.path), Some(module)))
            .collect();
        cached_repositories(db, self.file, root.registry)
            .into_iter()
            .for_each(|it| _ = all.entry(it).or_default());
        let words = words(path);
        let inside = all
            .iter()
            .filter_map(|(name, module)| Some((name.strip_prefix(&root.folder)?, *module)));
        let mut found: Vec<_> = inside
            .filter(|(name, _)| holds_in_order(name, &words))
            .collect();
        // A module comes before its children.
        found.sort_by_key(|(name, _)| name.matches('/').count());
        self.result.is_incomplete = true;
        for (name, module) in found.into_iter().take(MAX_MODULES) {
            let item = self.found(name, ItemKind::Module);
            match module.and_then(|module| module.versions.first()) {
                Some(newest) => {
                    let item = Item {
                        subject: newest.description.as_deref().map(Subject::Text),
                        ..item
                    };
                    self.add_string(
                        item.detailed(&newest.tag),
                        &quote(&format!("{}{name}:{}", root.written, newest.tag)),
                    );
                }
                None => self.partial(item.detailed("cached"), &format!("{}{name}:", root.written)),
            }
        }
    }

    fn tags(&mut self, root: &Root<'_>, name: &str, public: &'db [PublicModule]) {
        let repository = format!("{}{name}", root.folder);
        let module = public
            .iter()
            .find(|it| repository.strip_prefix(PUBLIC_FOLDER) == Some(&it.path));
        let listed = module
            .iter()
            .flat_map(|it| &it.versions)
            .map(|it| (it.tag.clone(), it.description.as_deref()));
        let mut tags: IndexMap<String, Option<&'db str>> = listed.collect();
        let cached = cached_tags(self.db, self.file, root.registry, &repository);
        cached
            .iter()
            .for_each(|tag| _ = tags.entry(tag.clone()).or_default());
        tags.sort_by_cached_key(|tag, _| {
            std::cmp::Reverse(
                tag.split('.')
                    .map(|part| part.parse::<u64>().ok())
                    .collect::<Vec<_>>(),
            )
        });
        for (tag, description) in tags {
            let (detail, subject) = (
                cached.contains(&tag).then(|| "cached".into()),
                description.map(Subject::Text),
            );
            let text = quote(&format!("{}{name}:{tag}", root.written));
            self.add_string(
                Item {
                    detail,
                    subject,
                    ..Item::new(tag, ItemKind::Value)
                },
                &text,
            );
        }
    }
}
