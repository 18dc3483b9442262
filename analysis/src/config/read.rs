//! Lays one file's sections over a configuration. Objects merge, anything else replaces, and `null` is left out.

use std::path::{Path, PathBuf};

use jsonc_parser::ast::{self, ObjectProp};
use jsonc_parser::common::Ranged;
use serde_json::Value;
use tricep_codes::{self as codes, Code};
use tricep_syntax::{FormatOptions, IndentKind, LineEnding};

use super::chain::{Layer, problem};
use super::keys::{Key, RuleKeys, misspelt_keys};
use super::version::{OFFICIAL_VERSION, VersionConstraint};
use super::{Config, ConfigProblem, ExtensionAlias, TemplateSpecAlias, settings};
use crate::db::Db;
use crate::files::{File, normalise};
use crate::finding::Severity;

/// A file with more problems than this is not a configuration file at all.
const MAX_PROBLEMS: usize = 20;
/// A larger `indentSize` counts as this, so that formatting cannot exhaust the memory.
const WIDEST_INDENT: usize = 1000;

pub(super) fn apply(
    db: &dyn Db,
    layer: &Layer<'_>,
    config: &mut Config,
    problems: &mut Vec<ConfigProblem>,
) {
    let mut reader = Reader {
        db,
        file: layer.file,
        problems,
    };
    for (name, section) in present(&layer.root.properties) {
        match name {
            "analyzers" => reader.analyzers(section, config),
            "cacheRootDirectory" => config.cache_root = reader.folder(section),
            "cloud" => reader.cloud(section, config),
            "documentation" => reader.documentation(section, config),
            "experimentalFeaturesEnabled" => {
                // The official tools ignore features that they don't know, whatever the value.
                let features = reader.members(section).into_iter();
                let features = features
                    .filter_map(|(name, it)| Some((name.into(), it.value.as_boolean_lit()?.value)));
                config.features.extend(features);
            }
            "extensions" => {
                for (name, entry) in reader.all_members(section) {
                    let alias = ExtensionAlias {
                        reference: reader.text(entry),
                        declared_in: Some(layer.file),
                    };
                    config.extensions.insert(name.into(), alias);
                }
            }
            "formatting" => reader.formatting(section, &mut config.formatting),
            "implicitExtensions" => config.implicit_extensions = reader.texts(section),
            "moduleAliases" => reader.module_aliases(section, config),
            "moduleAliasesMock" => reader.mocked_aliases(section, config),
            "tricep" => reader.own_settings(section, config),
            _ => {}
        }
    }
    for (key, reason) in misspelt_keys(layer).iter().take(MAX_PROBLEMS) {
        problems.push(key.warning(db, reason));
    }
}

/// An unmet constraint is only a warning, even on the command line: Tricep is no version of the official compiler, and
/// comes in only one.
pub(super) fn read_version(
    db: &dyn Db,
    layers: &[Layer<'_>],
    config: &mut Config,
) -> Option<ConfigProblem> {
    let (file, entry) = nearest_entry(layers, "bicep", "version")?;
    let at = |code: Code, reason: &str| problem(db, file, entry.value.range(), code, reason);
    config.version = text_of(&entry.value).and_then(|text| VersionConstraint::parse(&text));
    let Some(constraint) = &config.version else {
        return Some(at(
            codes::CONFIG_INVALID,
            r#"`version` must be a string such as "0.49.2", ">=0.40" or ">=0.40, <1""#,
        ));
    };
    if constraint.allows(OFFICIAL_VERSION) {
        return None;
    }
    let reason = format!("Tricep follows Bicep {OFFICIAL_VERSION}, which this `version` rules out");
    Some(ConfigProblem {
        severity: Severity::Warning,
        ..at(codes::VERSION_CONSTRAINT, &reason)
    })
}

/// `section.key` in the first of the layers that sets it.
pub(super) fn nearest_entry<'a>(
    layers: &'a [Layer<'a>],
    section: &str,
    key: &str,
) -> Option<(File, Entry<'a>)> {
    layers.iter().find_map(|layer| {
        // As in `apply`, every section of that name counts, and the last value wins.
        let sections = present(&layer.root.properties).filter(|(name, _)| *name == section);
        let objects = sections.filter_map(|(_, it)| it.value.as_object());
        let members = objects.flat_map(|it| present(&it.properties));
        let (_, entry) = members.filter(|(name, _)| *name == key).last()?;
        Some((layer.file, entry))
    })
}

pub(super) type Entry<'a> = &'a ObjectProp<'a>;

/// A value of the wrong type is recorded as an error, and read as an empty one.
pub(super) struct Reader<'a> {
    pub(super) db: &'a dyn Db,
    pub(super) file: File,
    problems: &'a mut Vec<ConfigProblem>,
}

impl Reader<'_> {
    fn analyzers(&mut self, section: Entry<'_>, config: &mut Config) {
        let Some(core) = self.member(section, "core") else {
            return;
        };
        for (name, entry) in self.members(core) {
            match name {
                "enabled" => config.linter_enabled = self.flag(entry),
                "rules" => self
                    .members(entry)
                    .into_iter()
                    .for_each(|(code, rule)| self.rule(code, rule, config)),
                _ => {}
            }
        }
    }

    fn rule(&mut self, code: &str, entry: Entry<'_>, config: &mut Config) {
        let key = Key::of(self.file, entry);
        if key.is_comment() {
            return;
        }
        let Some(object) = entry.value.as_object() else {
            return self.ignore(
                entry,
                r#"a rule's settings must be an object, such as { "level": "off" }"#,
            );
        };
        let options = present(&object.properties).map(|(_, option)| Key::of(self.file, option));
        config.rule_keys.push(RuleKeys {
            code: key,
            options: options.collect(),
        });
        let rule = config.rules.entry(code.into()).or_default();
        for (name, option) in present(&object.properties) {
            let value = Value::from(option.value.clone());
            match (name, settings::level(&value)) {
                ("level", Ok(level)) => rule.level = Some(level),
                ("level", Err(reason)) => self.ignore(option, &reason),
                _ => _ = rule.options.insert(name.into(), value),
            }
        }
    }

    fn formatting(&mut self, section: Entry<'_>, options: &mut FormatOptions) {
        const INDENTS: &[(&str, IndentKind)] =
            &[("Space", IndentKind::Space), ("Tab", IndentKind::Tab)];
        const ENDINGS: &[(&str, LineEnding)] = &[
            ("LF", LineEnding::Lf),
            ("CRLF", LineEnding::CrLf),
            ("CR", LineEnding::Cr),
        ];
        for (name, entry) in self.members(section) {
            match name {
                "indentKind" => {
                    options.indent_kind = self.choice(entry, INDENTS).unwrap_or(options.indent_kind)
                }
                "newlineKind" => options.newline_kind = self.choice(entry, ENDINGS),
                "insertFinalNewline" => options.insert_final_newline = self.flag(entry),
                "indentSize" => options.indent_size = self.count(entry).min(WIDEST_INDENT),
                "width" => options.width = self.count(entry),
                _ => {}
            }
        }
    }

    fn module_aliases(&mut self, section: Entry<'_>, config: &mut Config) {
        for (scheme, aliases) in self.members(section) {
            for (name, entry) in self.members(aliases) {
                match scheme {
                    "br" => {
                        let alias = config.registry_aliases.entry(name.into()).or_default();
                        self.parts(
                            entry,
                            [
                                ("registry", &mut alias.registry),
                                ("modulePath", &mut alias.module_path),
                            ],
                        );
                    }
                    "ts" => {
                        let TemplateSpecAlias {
                            subscription,
                            resource_group,
                        } = config.template_spec_aliases.entry(name.into()).or_default();
                        self.parts(
                            entry,
                            [
                                ("subscription", subscription),
                                ("resourceGroup", resource_group),
                            ],
                        );
                    }
                    _ => {}
                }
            }
        }
    }

    fn mocked_aliases(&mut self, section: Entry<'_>, config: &mut Config) {
        let Some(aliases) = self.member(section, "br") else {
            return;
        };
        for (name, alias) in self.members(aliases) {
            match self
                .members(alias)
                .into_iter()
                .find(|(key, _)| matches!(*key, "mapToFilePath" | "fileSystem"))
            {
                Some((_, path)) => config
                    .mocked_aliases
                    .extend(self.folder(path).map(|folder| (name.into(), folder))),
                None => self.ignore(
                    alias,
                    "a mocked alias needs `mapToFilePath`, the folder of its modules",
                ),
            }
        }
    }

    fn documentation(&mut self, section: Entry<'_>, config: &mut Config) {
        let template = self.member(section, "template");
        if let Some(file) = template.and_then(|it| self.member(it, "file")) {
            config.has_page_template = text_of(&file.value).is_some_and(|it| !it.is_empty());
        }
        if let Some(template) = template
            && let Some(values) = self.member(template, "values")
        {
            let reason = "`values` can no longer be set here; pass them to the command that writes the documentation";
            self.report(values, codes::CONFIG_INVALID, Severity::Error, reason);
        }
        if let Some(output) = self.member(section, "output")
            && let Some(file) = self.member(output, "file")
        {
            let name = self.text(file);
            if name.contains(['/', '\\']) || name == "." || name == ".." {
                let reason = "`file` must be a file name without a folder, such as README.md";
                self.report(file, codes::CONFIG_INVALID, Severity::Error, reason);
            }
            config.page_name = Some(name).filter(|it| !it.is_empty());
        }
    }

    /// Fills each slot from the string of that name, if the object has one.
    pub(super) fn parts(&mut self, entry: Entry<'_>, slots: [(&str, &mut Option<String>); 2]) {
        let members = self.members(entry);
        for (key, slot) in slots {
            if let Some((_, member)) = members
                .iter()
                .rfind(|(name, _)| name.eq_ignore_ascii_case(key))
            {
                *slot = Some(self.text(member));
            }
        }
    }

    fn own_settings(&mut self, section: Entry<'_>, config: &mut Config) {
        for (name, entry) in self.members(section) {
            let leaves = match name {
                "environments" => {
                    self.environments(entry, config);
                    continue;
                }
                "diagnostics" => self
                    .members(entry)
                    .into_iter()
                    .map(|(it, leaf)| (format!("{name}.{it}"), leaf))
                    .collect(),
                _ => vec![(name.to_owned(), entry)],
            };
            for (key, leaf) in leaves {
                if let Err(reason) = settings::apply(config, &key, &leaf.value.clone().into()) {
                    self.ignore(leaf, &reason);
                }
            }
        }
    }

    fn folder(&mut self, entry: Entry<'_>) -> Option<PathBuf> {
        let path = self.text(entry);
        let path = match Path::new(&path).strip_prefix("~") {
            Ok(inside_home) => self.db.system().home()?.join(inside_home),
            Err(_) => self.file.path(self.db).parent()?.join(path),
        };
        Some(normalise(&path))
    }

    /// Without the notes that people write in place of comments. An alias such as `"_x": {}` is none.
    pub(super) fn members<'e>(&mut self, entry: Entry<'e>) -> Vec<(&'e str, Entry<'e>)> {
        let mut members = self.all_members(entry);
        members.retain(|(_, it)| {
            it.value.as_object().is_some() || !Key::of(self.file, it).is_comment()
        });
        members
    }

    fn all_members<'e>(&mut self, entry: Entry<'e>) -> Vec<(&'e str, Entry<'e>)> {
        let members = entry
            .value
            .as_object()
            .map(|object| present(&object.properties).collect());
        self.expect(entry, "an object", members)
    }

    pub(super) fn member<'e>(&mut self, entry: Entry<'e>, key: &str) -> Option<Entry<'e>> {
        let (_, member) = self
            .members(entry)
            .into_iter()
            .find(|(name, _)| *name == key)?;
        Some(member)
    }

    fn flag(&mut self, entry: Entry<'_>) -> bool {
        self.expect(
            entry,
            "true or false",
            entry.value.as_boolean_lit().map(|flag| flag.value),
        )
    }

    /// A negative number counts as 0.
    fn count(&mut self, entry: Entry<'_>) -> usize {
        let number = entry
            .value
            .as_number_lit()
            .and_then(|number| number.value.parse::<i32>().ok());
        usize::try_from(self.expect(entry, "a whole number", number)).unwrap_or(0)
    }

    fn choice<T: Copy>(&mut self, entry: Entry<'_>, choices: &[(&str, T)]) -> Option<T> {
        let text = text_of(&entry.value).unwrap_or_default();
        let found = chosen(choices, &text).map(Some);
        self.expect(entry, &format!("one of {}", names_of(choices)), found)
    }

    pub(super) fn text(&mut self, entry: Entry<'_>) -> String {
        self.expect(entry, "a string", text_of(&entry.value))
    }

    pub(super) fn texts(&mut self, entry: Entry<'_>) -> Vec<String> {
        let texts = entry
            .value
            .as_array()
            .and_then(|array| array.elements.iter().map(text_of).collect());
        self.expect(entry, "an array of strings", texts)
    }

    pub(super) fn expect<T: Default>(
        &mut self,
        entry: Entry<'_>,
        wanted: &str,
        found: Option<T>,
    ) -> T {
        if found.is_none() {
            self.report(
                entry,
                codes::CONFIG_INVALID,
                Severity::Error,
                &format!("`{}` must be {wanted}", entry.name.as_str()),
            );
        }
        found.unwrap_or_default()
    }

    /// For what the official tools pass over in silence, which must not stop a build here.
    pub(super) fn ignore(&mut self, entry: Entry<'_>, reason: &str) {
        self.report(entry, codes::INVALID_SETTING, Severity::Warning, reason);
    }

    fn report(&mut self, entry: Entry<'_>, code: Code, severity: Severity, reason: &str) {
        if self
            .problems
            .iter()
            .filter(|problem| problem.severity == severity)
            .count()
            < MAX_PROBLEMS
        {
            self.problems.push(ConfigProblem {
                severity,
                ..problem(self.db, self.file, entry.value.range(), code, reason)
            });
        }
    }
}

pub(super) fn present<'a>(
    entries: &'a [ObjectProp<'a>],
) -> impl Iterator<Item = (&'a str, Entry<'a>)> {
    entries
        .iter()
        .filter(|entry| entry.value.as_null_keyword().is_none())
        .map(|entry| (entry.name.as_str(), entry))
}

pub(super) fn chosen<T: Copy>(choices: &[(&str, T)], text: &str) -> Option<T> {
    let (_, value) = choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(text))?;
    Some(*value)
}

pub(super) fn names_of<T>(choices: &[(&str, T)]) -> String {
    let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
    names.join(", ")
}

fn text_of(value: &ast::Value<'_>) -> Option<String> {
    value.as_string_lit().map(|text| text.value.to_string())
}
