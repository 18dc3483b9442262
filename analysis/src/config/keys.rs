//! The keys that `bicepconfig.json` may hold, and the search for misspelt ones.
//!
//! The official tools skip an unknown key in silence, and real files hold many: comments, the settings of other tools,
//! and those of older or newer compilers. So a key is reported only if it is close to one that its section knows, or
//! belongs to another section. Rules are checked by the linter, which alone knows them: see [`RuleKeys`].

use jsonc_parser::ast::{Object, ObjectProp};
use jsonc_parser::common::{Range, Ranged};
use tricep_codes as codes;

use super::ConfigProblem;
use super::chain::{Layer, problem};
use crate::db::Db;
use crate::files::File;
use crate::finding::Severity;

/// A key as a file wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub name: String,
    file: File,
    start: usize,
    end: usize,
}

/// An entry of `analyzers.core.rules`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleKeys {
    pub code: Key,
    /// `level` among them.
    pub options: Vec<Key>,
}

struct Section {
    /// `*` stands for a name that the user chose.
    path: &'static [&'static str],
    keys: &'static [&'static str],
    /// Those that an older compiler knew. They are neither reported nor suggested.
    retired: &'static [&'static str],
    ignores_case: bool,
}

const fn section(path: &'static [&'static str], keys: &'static [&'static str]) -> Section {
    Section {
        path,
        keys,
        retired: &[],
        ignores_case: false,
    }
}

const SECTIONS: &[Section] = &[
    Section {
        retired: &[
            "extensionAliases",
            "implicitProviders",
            "providerAliases",
            "providers",
        ],
        ..section(
            &[],
            &[
                "analyzers",
                "bicep",
                "cacheRootDirectory",
                "cloud",
                "documentation",
                "experimentalFeaturesEnabled",
                "experimentalFeaturesWarning",
                "extends",
                "extensions",
                "formatting",
                "implicitExtensions",
                "moduleAliases",
                "moduleAliasesMock",
                "tricep",
            ],
        )
    },
    section(&["analyzers"], &["core"]),
    section(&["analyzers", "core"], &["enabled", "rules", "verbose"]),
    section(&["bicep"], &["version"]),
    section(
        &["cloud"],
        &[
            "credentialOptions",
            "credentialPrecedence",
            "currentProfile",
            "profiles",
        ],
    ),
    section(&["cloud", "credentialOptions"], &["managedIdentity"]),
    Section {
        ignores_case: true,
        ..section(
            &["cloud", "credentialOptions", "managedIdentity"],
            &["clientId", "resourceId", "type"],
        )
    },
    Section {
        ignores_case: true,
        ..section(
            &["cloud", "profiles", "*"],
            &["activeDirectoryAuthority", "resourceManagerEndpoint"],
        )
    },
    Section {
        ignores_case: true,
        retired: &[
            "extensibility",
            "extensionRegistry",
            "moduleIdentity",
            "resourceDerivedTypes",
            "userDefinedFunctions",
            "userDefinedTypes",
        ],
        ..section(
            &["experimentalFeaturesEnabled"],
            &[
                "assertions",
                "azExtensionConfig",
                "deployCommands",
                "legacyFormatter",
                "localDeploy",
                "moduleExtensionConfigs",
                "patch",
                "resourceInfoCodegen",
                "resourceTypedParamsAndOutputs",
                "runtimeValuesInTagsAndSku",
                "sourceMapping",
                "symbolicNameCodegen",
                "testFramework",
                "userDefinedConstraints",
                "waitUntil",
            ],
        )
    },
    section(
        &["formatting"],
        &[
            "indentKind",
            "indentSize",
            "insertFinalNewline",
            "newlineKind",
            "width",
        ],
    ),
    section(&["moduleAliases"], &["br", "ts"]),
    Section {
        ignores_case: true,
        ..section(&["moduleAliases", "br", "*"], &["modulePath", "registry"])
    },
    Section {
        ignores_case: true,
        ..section(
            &["moduleAliases", "ts", "*"],
            &["resourceGroup", "subscription"],
        )
    },
];

/// Keys that are often put at the wrong depth, and where they belong.
const MISPLACED: &[(&str, &str)] = &[
    ("core", "analyzers"),
    ("rules", "analyzers.core"),
    ("credentialPrecedence", "cloud"),
    ("currentProfile", "cloud"),
    ("alwaysDeploy", "tricep"),
    ("dialect", "tricep"),
    ("freshReads", "tricep"),
];

impl Key {
    pub(super) fn of(file: File, entry: &ObjectProp<'_>) -> Key {
        let Range { start, end } = entry.name.range();
        Key {
            name: entry.name.as_str().to_owned(),
            file,
            start,
            end,
        }
    }

    /// Whether it is one of the keys that people write in place of a comment, such as `//` or `_note`.
    pub fn is_comment(&self) -> bool {
        !self.name.starts_with(char::is_alphanumeric) || self.name.eq_ignore_ascii_case("comment")
    }

    /// The one of `known` that this is a misspelling of, if any.
    pub fn meant<'a>(&self, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        // No known key is this long, and the distance costs the product of the lengths.
        if self.is_comment() || self.name.len() > 100 {
            return None;
        }
        let name = self.name.to_lowercase();
        let mut near = Vec::new();
        for candidate in known {
            let lowered = candidate.to_lowercase();
            let distance = strsim::osa_distance(&name, &lowered);
            let is_cut_short = name.len() >= 6 && lowered.starts_with(&name);
            if distance <= name.len() / 3 || is_cut_short {
                near.push((distance, candidate));
            }
        }
        near.into_iter().min().map(|(_, candidate)| candidate)
    }

    /// The warning that this key has no effect.
    pub fn warning(&self, db: &dyn Db, reason: &str) -> ConfigProblem {
        let range = Range::new(self.start, self.end);
        ConfigProblem {
            severity: Severity::Warning,
            ..problem(db, self.file, range, codes::INVALID_SETTING, reason)
        }
    }
}

/// The misspelt and misplaced keys of one file, each with the reason.
pub(super) fn misspelt_keys(layer: &Layer<'_>) -> Vec<(Key, String)> {
    let mut found = Vec::new();
    for section in SECTIONS {
        for object in objects_at(&layer.root, section.path) {
            for entry in &object.properties {
                let key = Key::of(layer.file, entry);
                if let Some(reason) = section.complaint(&key) {
                    found.push((key, reason));
                }
            }
        }
    }
    found
}

impl Section {
    fn complaint(&self, key: &Key) -> Option<String> {
        let name = &key.name;
        let is_same =
            |known: &&str| known == name || (self.ignores_case && known.eq_ignore_ascii_case(name));
        if self.keys.iter().chain(self.retired).any(is_same) {
            return None;
        }
        if let Some((_, home)) = MISPLACED.iter().find(|(known, _)| known == name) {
            return Some(format!(
                "`{name}` has no effect here; move it into `{home}`"
            ));
        }
        let meant = key.meant(self.keys.iter().copied())?;
        Some(format!("`{name}` is not a setting; write `{meant}`"))
    }
}

fn objects_at<'a, 'text>(root: &'a Object<'text>, path: &[&str]) -> Vec<&'a Object<'text>> {
    let mut objects = vec![root];
    for &step in path {
        objects = objects
            .into_iter()
            .flat_map(|object| &object.properties)
            .filter(|entry| step == "*" || entry.name.as_str() == step)
            .filter_map(|entry| entry.value.as_object())
            .collect();
    }
    objects
}
