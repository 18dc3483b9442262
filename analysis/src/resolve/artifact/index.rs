//! The index of public modules, as the server last downloaded it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::PUBLIC_REGISTRY;
use crate::catalog::data_folder;
use crate::config::config;
use crate::db::{Db, System};
use crate::files::File;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicModule {
    /// What follows `br/public:`, such as `avm/res/key-vault/vault`.
    pub path: String,
    /// Newest first.
    pub versions: Vec<PublicVersion>,
}

/// The description and the address are other people's text: escape them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct PublicVersion {
    #[serde(skip)]
    pub tag: String,
    pub description: Option<String>,
    #[serde(rename = "documentationUri")]
    pub documentation: Option<String>,
}

/// Sorted by path. Empty until the index has been downloaded.
#[salsa::tracked(returns(deref))]
pub fn public_modules(db: &dyn Db) -> Vec<PublicModule> {
    let file = public_index_path(db.system()).map(|path| File::at(db, &path));
    file.and_then(|file| parse_public_index(file.text(db)).ok())
        .unwrap_or_default()
}

/// Whether the index is of use to `file`. This reads the text, so that a reference counts while it is being typed.
pub fn mentions_public_registry(db: &dyn Db, file: File) -> bool {
    let aliases = config(db, file).registry_aliases.iter();
    let public = aliases.filter(|(_, alias)| alias.registry.as_deref() == Some(PUBLIC_REGISTRY));
    let mut starts = public
        .map(|(name, _)| format!("'br/{name}:"))
        .chain([format!("'br:{PUBLIC_REGISTRY}/")]);
    starts.any(|start| file.text(db).contains(&start))
}

pub fn public_index_path(system: &dyn System) -> Option<PathBuf> {
    Some(data_folder(system)?.join("public-modules.json"))
}

pub fn parse_public_index(text: &str) -> serde_json::Result<Vec<PublicModule>> {
    let mut modules: Vec<_> = serde_json::from_str::<Vec<Entry>>(text)?
        .into_iter()
        .map(Entry::into_module)
        .collect();
    modules.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(modules)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    module_name: String,
    tags: Vec<String>,
    #[serde(default)]
    properties: BTreeMap<String, PublicVersion>,
}

impl Entry {
    fn into_module(mut self) -> PublicModule {
        self.tags.sort_by_cached_key(|tag| {
            tag.split('.')
                .map(|it| it.parse::<u64>().ok())
                .collect::<Vec<_>>()
        });
        let version = |tag: String| PublicVersion {
            tag: tag.clone(),
            ..self.properties.remove(&tag).unwrap_or_default()
        };
        PublicModule {
            path: self.module_name,
            versions: self.tags.into_iter().rev().map(version).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn the_public_registry_is_mentioned_by_name_or_through_any_alias() {
        let aliases = r#"{"moduleAliases": {"br": {"avm": {"registry": "mcr.microsoft.com"}, "own": {"registry": "a.io"}}}}"#;
        let is_mentioned = |start| {
            let fixture = Fixture::new(&format!(
                "module m '{start}\n//- bicepconfig.json\n{aliases}"
            ));
            mentions_public_registry(&fixture.db, fixture.file)
        };
        assert!(
            ["br/public:", "br/avm:", "br:mcr.microsoft.com/"]
                .into_iter()
                .all(is_mentioned)
        );
        assert!(
            !["br/own:", "br/publicity:", "mcr.microsoft.com/an-image"]
                .into_iter()
                .any(is_mentioned)
        );
    }

    #[test]
    fn versions_come_newest_first() {
        let fixture = Fixture::new(
            r#"
//- ~/.tricep/public-modules.json
[{"moduleName": "b", "tags": []},
 {"moduleName": "a", "tags": ["0.10.0", "0.9.1", "1.0.0"], "properties": {"1.0.0": {"description": "A vault"}}}]
"#,
        );
        let [first, _] = public_modules(&fixture.db) else {
            panic!("two modules")
        };
        let versions: Vec<_> = first
            .versions
            .iter()
            .map(|it| (&*it.tag, it.description.as_deref()))
            .collect();
        assert_eq!(
            versions,
            [
                ("1.0.0", Some("A vault")),
                ("0.10.0", None),
                ("0.9.1", None)
            ]
        );
    }
}
