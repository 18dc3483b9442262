//! Turns a template into a checked Bicep file, and each of its nested templates into another.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::catalog;
use tricep_analysis::config::config;
use tricep_analysis::db::{Database, Db};
use tricep_analysis::files::{File, relative_path};
use tricep_analysis::hir::parse;
use tricep_analysis::resolve::TargetScope;
use tricep_syntax::{FormatOptions, Parse, format};

use crate::names::resource_name;
use crate::read::{Json, Resource, Template};
use crate::repair::{Remaining, repair};
use crate::write::{Form, Interface, JsonModules, Settings, Writer, module_scope};
use crate::{Output, Problem};

/// A Bicep file that has no errors.
pub(crate) struct Converted {
    pub(crate) file: File,
    pub(crate) interface: Interface,
    /// Among the `Converter`'s files.
    modules: Vec<usize>,
    json_modules: Vec<Output>,
    warnings: Vec<Problem>,
}

/// The files of a result, apart from the database, so that another thread can format them.
pub(crate) struct Drafts {
    bicep: Vec<(PathBuf, Parse, FormatOptions)>,
    json: Vec<Output>,
}

impl Drafts {
    pub(crate) fn formatted(&self) -> Vec<Output> {
        let bicep = self.bicep.iter().map(|(path, parse, options)| Output {
            path: path.clone(),
            text: format(parse, options),
        });
        bicep.chain(self.json.iter().cloned()).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Idiomatic,
    /// Ids, reads and nested templates with the outer scope stay as they were written.
    Literal,
    /// For a part of a file, which can have no modules and may use what it does not declare.
    Fragment,
}

pub(crate) struct Converter<'a> {
    /// A fork that holds the new files.
    pub(crate) db: Database,
    pub(crate) files: Vec<Converted>,
    style: Style,
    source: &'a Path,
    output: &'a Path,
    /// A template that is nested several times becomes one file.
    by_content: FxHashMap<(String, TargetScope), usize>,
    /// In lower case, as some disks compare them.
    taken_paths: FxHashSet<String>,
}

impl<'a> Converter<'a> {
    pub(crate) fn new(
        db: &dyn Db,
        style: Style,
        source: &'a Path,
        output: &'a Path,
    ) -> Converter<'a> {
        Converter {
            db: db.fork(),
            files: Vec::new(),
            style,
            source,
            output,
            by_content: FxHashMap::default(),
            taken_paths: [output.to_string_lossy().to_lowercase()]
                .into_iter()
                .collect(),
        }
    }

    /// Gives the position of the main file.
    pub(crate) fn convert_main(&mut self, json: &Json) -> Result<usize, Problem> {
        let scope = TargetScope::of_schema(json.text("$schema").unwrap_or_default());
        self.convert(json, scope, self.output)
    }

    /// The file at `main` and the modules that it uses, with their warnings.
    pub(crate) fn results(&self, main: usize) -> (Drafts, Vec<Problem>) {
        let (mut order, mut position) = (vec![main], 0);
        while let Some(&current) = order.get(position) {
            for module in &self.files[current].modules {
                if !order.contains(module) {
                    order.push(*module);
                }
            }
            position += 1;
        }
        let files = order.iter().map(|&it| &self.files[it]);
        let bicep = files.clone().map(|&Converted { file, .. }| {
            let (path, options) = (file.path(&self.db), config(&self.db, file).formatting);
            (path.to_owned(), parse(&self.db, file).clone(), options)
        });
        let mut seen = FxHashSet::default();
        let json = files.clone().flat_map(|it| &it.json_modules);
        let drafts = Drafts {
            bicep: bicep.collect(),
            json: json.filter(|it| seen.insert(&it.path)).cloned().collect(),
        };
        (drafts, files.flat_map(|it| it.warnings.clone()).collect())
    }

    fn convert(&mut self, json: &Json, scope: TargetScope, path: &Path) -> Result<usize, Problem> {
        let is_fragment = self.style == Style::Fragment;
        let mut warnings = Vec::new();
        let mut template = Template::read(json, scope, is_fragment, &mut warnings)?;
        let mut modules = Vec::new();
        for resource in &template.resources {
            modules.push(self.module(&template, resource, path)?);
        }
        let file = File::edit(&mut self.db, path, "".into());
        let settings = Settings {
            has_assertions: config(&self.db, file).feature("assertions"),
            catalog: catalog::azure(&self.db),
            is_literal: self.style == Style::Literal,
        };
        let resources = template.resources.iter();
        let can_fall_back: Vec<bool> = resources.map(|it| it.extension.is_none()).collect();
        let (mut wrapped, mut fallbacks) = (FxHashSet::default(), FxHashMap::default());
        loop {
            let forms = modules
                .iter()
                .enumerate()
                .map(|(position, module)| match module {
                    Some((file, path)) => Form::Module(path, &self.files[*file].interface),
                    None if wrapped.contains(&position) => Form::Wrapped,
                    None => {
                        let extension = template.resources[position].extension;
                        extension.map_or(Form::Resource, Form::Extension)
                    }
                });
            let forms: Vec<Form<'_>> = forms.collect();
            let json_modules = (!is_fragment).then_some(JsonModules {
                db: &mut self.db,
                caller: path,
                added: Vec::new(),
            });
            let mut written = Writer::write(template, &forms, &settings, json_modules)?;
            let (file, errors) = repair(&mut self.db, path, written.text());
            // What a fragment leaves undeclared is an error only where it stands alone.
            let Some(error) = errors.first().filter(|_| !is_fragment) else {
                warnings.append(&mut written.warnings);
                warnings.extend(fallbacks.into_values());
                self.files.push(Converted {
                    file,
                    interface: written.interface,
                    modules: modules.into_iter().flatten().map(|it| it.0).collect(),
                    json_modules: written.json_modules,
                    warnings,
                });
                return Ok(self.files.len() - 1);
            };
            tracing::debug!(
                error = error.message,
                text = file.text(&self.db),
                "cannot repair"
            );
            // A module falls back to a deployment resource, and a resource to a deployment around it. All that have the
            // same error do so in one round, and other errors may follow from that one.
            let mut changed = FxHashSet::default();
            for alike in errors.iter().filter(|it| it.code == error.code) {
                let declaration = written.declarations.get(alike.declaration);
                let position = declaration.and_then(|it| it.resource);
                let Some((declaration, position)) = declaration.zip(position) else {
                    continue;
                };
                if can_fall_back.get(position) != Some(&true) || changed.contains(&position) {
                    continue;
                }
                let result = match modules[position].take() {
                    Some(_) => "stays a deployment resource",
                    None if wrapped.insert(position) => {
                        "has become a nested deployment of just this resource"
                    }
                    None => continue,
                };
                changed.insert(position);
                let message = fallback_message(alike, result);
                fallbacks.insert(position, declaration.line.problem(message));
            }
            if changed.is_empty() {
                let declaration = written.declarations.get(error.declaration);
                let line = declaration.map_or(&json.line, |it| &it.line);
                return Err(line.problem(format!("Bicep cannot express this: {}", error.message)));
            }
            template = Template::read(json, scope, is_fragment, &mut Vec::new())?;
        }
    }

    /// The file of the module that `resource` can become, and its path from `caller`.
    fn module(
        &mut self,
        template: &Template<'_>,
        resource: &Resource<'_>,
        caller: &Path,
    ) -> Result<Option<(usize, String)>, Problem> {
        let nested = resource.nested.as_ref().filter(|it| match self.style {
            Style::Idiomatic => true,
            Style::Literal => it.was_inner,
            Style::Fragment => false,
        });
        let Some((nested, scope)) = nested.zip(module_scope(template, resource)) else {
            return Ok(None);
        };
        let key = (nested.template.to_value().to_string(), scope);
        let position = match self.by_content.get(&key) {
            Some(&known) => known,
            None => {
                let path = self.module_path(template, resource, &nested.template);
                let position = self.convert(&nested.template, scope, &path)?;
                self.by_content.insert(key, position);
                position
            }
        };
        let path = self.files[position].file.path(&self.db);
        Ok(Some((position, relative_path(caller, path))))
    }

    /// A linked template keeps its place below the main file. A nested one is named after its deployment.
    fn module_path(
        &mut self,
        template: &Template<'_>,
        resource: &Resource<'_>,
        nested: &Json,
    ) -> PathBuf {
        let linked = &*nested.line.path;
        let relative = if linked == &*resource.json.line.path {
            let name = resource.name.as_str().filter(|_| resource.symbol.is_none());
            let name = name.map_or_else(|| resource_name(resource, template).0, str::to_owned);
            let name = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
            PathBuf::from(format!("nested_{}", &name[..name.len().min(64)]))
        } else {
            let below = self
                .source
                .parent()
                .and_then(|it| linked.strip_prefix(it).ok());
            below
                .or(linked.file_name().map(Path::new))
                .unwrap_or(linked)
                .with_extension("")
        };
        let stem = self
            .output
            .with_file_name(relative)
            .to_string_lossy()
            .into_owned();
        let numbered = (2..).map(|number| format!("{stem}_{number}.bicep"));
        let mut paths = [format!("{stem}.bicep")].into_iter().chain(numbered);
        paths
            .find(|it| self.taken_paths.insert(it.to_lowercase()))
            .unwrap_or_default()
            .into()
    }
}

fn fallback_message(error: &Remaining, result: &str) -> String {
    let advice = match error.code {
        Some(code) if code == tricep_codes::INVALID_RESOURCE_SCOPE => {
            " If the template is for another scope, correct its `$schema` and decompile again."
        }
        _ => "",
    };
    format!(
        "Bicep refuses the usual form, so this {result}: {}{advice}",
        error.message
    )
}
