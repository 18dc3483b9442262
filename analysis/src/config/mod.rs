//! `bicepconfig.json`: the nearest one, over those that it extends, over the defaults.

mod chain;
mod cloud;
mod edit;
mod environments;
mod keys;
mod read;
mod read_cloud;
mod settings;
#[cfg(test)]
mod tests;
mod version;

use std::collections::BTreeMap;
use std::path::PathBuf;

use rowan::TextRange;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};
use tricep_codes::{self as codes, Code};
use tricep_syntax::FormatOptions;

pub use self::cloud::{Cloud, Credential, ManagedIdentity, SignIn};
pub use self::edit::with_level;
pub use self::keys::{Key, RuleKeys};
pub use self::settings::{is_compiler_code, level_name, parse_override};
pub use self::version::{OFFICIAL_VERSION, VersionConstraint};
use crate::db::{Db, Settings};
use crate::files::{Content, File};
use crate::finding::Severity;

pub const FILE_NAME: &str = "bicepconfig.json";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// The nearest `bicepconfig.json`.
    pub source: Option<File>,
    /// After an `error`, everything else holds its default.
    pub problems: Vec<ConfigProblem>,
    pub linter_enabled: bool,
    /// `tricep.dialect` is `portable`: only what the official compiler accepts is valid.
    pub is_portable: bool,
    pub fresh_reads: bool,
    pub always_deploy: bool,
    /// `tricep.environments`: where each parameter file is deployed, by its path and then by keys such as `location`.
    pub environments: BTreeMap<PathBuf, BTreeMap<&'static str, String>>,
    pub formatting: FormatOptions,
    /// `documentation.output.file`, the name of a module's generated README.
    pub page_name: Option<String>,
    /// Whether `documentation.template.file` asks for a page of the user's own design.
    pub has_page_template: bool,
    /// For `br/NAME:`.
    pub registry_aliases: BTreeMap<String, RegistryAlias>,
    /// The folders that stand in for registry aliases.
    pub mocked_aliases: BTreeMap<String, PathBuf>,
    /// For `ts/NAME:`.
    pub template_spec_aliases: BTreeMap<String, TemplateSpecAlias>,
    /// For `extension NAME`.
    pub extensions: BTreeMap<String, ExtensionAlias>,
    pub implicit_extensions: Vec<String>,
    /// `cacheRootDirectory`, or else `~/.bicep`; `None` without a home folder.
    pub cache_root: Option<PathBuf>,
    pub cloud: Cloud,
    /// `bicep.version`.
    pub version: Option<VersionConstraint>,
    /// The rules that the files name, whether or not they exist.
    pub rule_keys: Vec<RuleKeys>,
    features: Vec<(String, bool)>,
    rules: FxHashMap<String, Rule>,
    warnings: FxHashMap<String, Level>,
}

/// `None` is off.
pub type Level = Option<Severity>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigProblem {
    pub code: Code,
    pub severity: Severity,
    /// It names the file, the line and the column, so that it can be shown on the Bicep file.
    pub message: String,
    pub file: File,
    pub range: TextRange,
}

/// A missing part is an error only where the alias is used.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegistryAlias {
    pub registry: Option<String>,
    pub module_path: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TemplateSpecAlias {
    pub subscription: Option<String>,
    pub resource_group: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExtensionAlias {
    /// `builtin:`, a registry reference, or a path.
    pub reference: String,
    /// The file that a path starts from; `None` for the defaults.
    pub declared_in: Option<File>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Rule {
    level: Option<Level>,
    options: Map<String, Value>,
}

/// The configuration that applies to `file`. All files under one `bicepconfig.json` share the value.
pub fn config(db: &dyn Db, file: File) -> &Config {
    match nearest(db, file) {
        Some(source) => config_in(db, *source),
        None => unconfigured(db),
    }
}

/// The `bicepconfig.json` that applies to `file`, then those that it extends.
pub fn config_files(db: &dyn Db, file: File) -> Vec<File> {
    let Some(source) = *nearest(db, file) else {
        return Vec::new();
    };
    match chain::layers(db, source) {
        Ok(layers) => layers.iter().map(|layer| layer.file).collect(),
        Err(_) => vec![source],
    }
}

impl Config {
    /// The error that left every setting at its default. The default style might then rewrite every line of a file.
    pub fn error(&self) -> Option<&ConfigProblem> {
        self.problems.iter().find(|problem| problem.is_fatal())
    }

    /// Whether `experimentalFeaturesEnabled` turns `name` on.
    pub fn feature(&self, name: &str) -> bool {
        self.features
            .iter()
            .rev()
            .find(|(feature, _)| feature.eq_ignore_ascii_case(name))
            .is_some_and(|(_, on)| *on)
    }

    /// `None` if the rule keeps its default level.
    pub fn rule_level(&self, code: &str) -> Option<Level> {
        self.rules.get(code)?.level
    }

    pub fn rule_option(&self, code: &str, key: &str) -> Option<&Value> {
        self.rules.get(code)?.options.get(key)
    }

    /// The level that `tricep.diagnostics` gives a compiler warning.
    pub fn warning_level(&self, code: &str) -> Option<Level> {
        self.warnings.get(code).copied()
    }

    /// Whether an environment variable that is not set is an error only in a build.
    pub fn allows_unset_variables(&self) -> bool {
        let level = self.warning_level(tricep_codes::MISSING_ENVIRONMENT_VARIABLE.name());
        level.is_some_and(|level| level != Some(Severity::Error))
    }

    fn defaults(home: Option<PathBuf>) -> Config {
        let public = RegistryAlias {
            registry: Some("mcr.microsoft.com".into()),
            module_path: Some("bicep".into()),
        };
        let built_in = |name: &str| {
            (
                name.into(),
                ExtensionAlias {
                    reference: "builtin:".into(),
                    declared_in: None,
                },
            )
        };
        Config {
            source: None,
            problems: Vec::new(),
            linter_enabled: true,
            is_portable: false,
            fresh_reads: true,
            always_deploy: false,
            environments: BTreeMap::new(),
            formatting: FormatOptions::default(),
            page_name: None,
            has_page_template: false,
            registry_aliases: [("public".into(), public)].into(),
            mocked_aliases: BTreeMap::new(),
            template_spec_aliases: BTreeMap::new(),
            extensions: ["az", "kubernetes"].map(built_in).into(),
            implicit_extensions: vec!["az".into()],
            cache_root: home.map(|home| home.join(".bicep")),
            cloud: Cloud::defaults(),
            version: None,
            rule_keys: Vec::new(),
            features: Vec::new(),
            rules: FxHashMap::default(),
            warnings: FxHashMap::default(),
        }
    }

    fn overridden(mut self, db: &dyn Db) -> Config {
        for (key, value) in Settings::get(db).overrides(db) {
            // `parse_override` has already refused the bad ones.
            _ = settings::apply(&mut self, key, value);
        }
        self
    }
}

impl ConfigProblem {
    /// Whether the file cannot be understood. An untrusted cloud stops a build too, but the other settings still hold.
    fn is_fatal(&self) -> bool {
        self.severity == Severity::Error
            && !matches!(
                self.code,
                codes::UNTRUSTED_CLOUD | codes::INVALID_TRUSTED_CLOUDS
            )
    }
}

#[salsa::tracked]
fn nearest(db: &dyn Db, file: File) -> Option<File> {
    if let Some(path) = Settings::get(db).config_file(db) {
        return Some(File::at(db, path));
    }
    let mut candidates = file
        .path(db)
        .ancestors()
        .skip(1)
        .map(|folder| File::at(db, &folder.join(FILE_NAME)));
    candidates
        .find(|candidate| !matches!(candidate.content(db), Content::Missing | Content::Folder))
}

#[salsa::tracked]
fn config_in(db: &dyn Db, source: File) -> Config {
    let mut config = Config::defaults(db.system().home());
    let mut problems = Vec::new();
    match chain::layers(db, source) {
        Ok(layers) => {
            layers
                .iter()
                .rev()
                .for_each(|layer| read::apply(db, layer, &mut config, &mut problems));
            problems.extend(
                layers
                    .iter()
                    .filter_map(|layer| chain::check_encoding(db, layer.file)),
            );
            problems.extend(read_cloud::check_profile(db, &layers, &mut config.cloud));
            problems.extend(read::read_version(db, &layers, &mut config));
        }
        Err(problem) => problems.push(problem),
    }
    if problems.iter().any(ConfigProblem::is_fatal) {
        config = Config::defaults(db.system().home());
    }
    Config {
        source: Some(source),
        problems,
        ..config
    }
    .overridden(db)
}

#[salsa::tracked]
fn unconfigured(db: &dyn Db) -> Config {
    Config::defaults(db.system().home()).overridden(db)
}
