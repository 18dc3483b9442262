//! The values of `--parameters`, in the forms that the Azure CLI takes. No error quotes a value: it may be a secret.

use std::sync::Arc;

use serde_json::Value as Json;
use tricep_analysis::arm::eval::{Schema, Unknown, Value};
use tricep_analysis::arm::{Template, TemplateError, source_template};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::Name;
use tricep_analysis::spelling::closest;
use tricep_analysis::template::{field, from_arm_json};
use tricep_plan::Unplannable;
use tricep_syntax::is_identifier;

use super::{Obstacle, obstacle};

/// One value of `--parameters`.
pub enum Given {
    /// `NAME=VALUE`. `label` stands for a name that may be the start of a secret, such as one in Base64.
    Assignment {
        label: String,
        name: String,
        text: String,
    },
    /// The text of a JSON parameter file. `label` names it in errors.
    Json { label: String, text: String },
}

impl Given {
    pub(super) fn is_whole_file(&self) -> bool {
        matches!(self, Given::Json { .. })
    }
}

pub(super) struct Arguments {
    template: Arc<Template>,
    /// Of two for one parameter, the later one counts.
    pub(super) values: Vec<(Name, Value)>,
    pub(super) extension_configs: Vec<(Name, Value)>,
    pub(super) notes: Vec<String>,
}

impl Arguments {
    pub(super) fn new(db: &dyn Db, file: File) -> Result<Arguments, Obstacle> {
        let template = source_template(db, file).clone().map_err(|reason| {
            let reason = match reason {
                TemplateError::Bicep(finding) => Unplannable::Finding(finding),
                TemplateError::Json(reason) => Unplannable::Malformed(file, reason),
            };
            obstacle(db, reason)
        })?;
        Ok(Arguments {
            template,
            values: Vec::new(),
            extension_configs: Vec::new(),
            notes: Vec::new(),
        })
    }

    pub(super) fn add(&mut self, given: &Given) -> Result<(), String> {
        match given {
            Given::Assignment { label, name, text } => {
                let value = self.typed_value(label, name, text)?;
                self.values.push((name.into(), value));
                Ok(())
            }
            Given::Json { label, text } => self
                .add_file(text)
                .map_err(|reason| format!("{label} is not a parameter file: {reason}")),
        }
    }

    /// Gives an unknown to each parameter that has neither a value nor a default.
    pub(super) fn leave_required_unknown(&mut self) {
        for (name, definition) in self.template.parameters.named() {
            let schema = Schema::new(&self.template, definition);
            let mut given = self.values.iter();
            let has_value = given.any(|(given, _)| given.eq_ignore_ascii_case(name));
            if has_value || schema.is_nullable() || schema.own("defaultValue").is_some() {
                continue;
            }
            self.values.push((name.into(), unknown(name).into()));
            let note = format!("The parameter `{name}` has no value.");
            self.notes.push(note);
        }
    }

    /// The parameter's type decides how the text is read.
    fn typed_value(&self, label: &str, name: &str, text: &str) -> Result<Value, String> {
        let parameters = &self.template.parameters;
        let mut declared = parameters.named();
        let Some((_, definition)) = declared.find(|(it, _)| it.eq_ignore_ascii_case(name)) else {
            let meant = closest(name, parameters.named().map(|(name, _)| name));
            return Err(match meant {
                Some(meant) => {
                    format!("the template has no parameter `{name}`; did you mean `{meant}`?")
                }
                None => format!("{label} names no parameter of the template"),
            });
        };
        let schema = Schema::new(&self.template, definition);
        let type_name = schema.type_name().unwrap_or_default().to_ascii_lowercase();
        let (parsed, wanted) = match type_name.trim_start_matches("secure") {
            "string" => return Ok(text.into()),
            "int" => (text.trim().parse().ok().map(Value::Int), "a whole number"),
            "bool" => {
                let parsed = text.trim().to_ascii_lowercase().parse().ok();
                (parsed.map(Value::Bool), "true or false")
            }
            "array" => (json(text, Json::is_array), "a JSON array"),
            "object" => (json(text, Json::is_object), "a JSON object"),
            _ => {
                let parsed = serde_json::from_str::<Json>(text);
                return Ok(parsed.map_or_else(|_| text.into(), |it| Value::from(&it)));
            }
        };
        parsed.ok_or_else(|| format!("the value of the parameter `{name}` must be {wanted}"))
    }

    fn add_file(&mut self, text: &str) -> Result<(), String> {
        let root: Json = from_arm_json(text)?;
        let schema = field(&root, "$schema").and_then(Json::as_str);
        if schema.is_some_and(|it| it.to_ascii_lowercase().contains("deploymenttemplate")) {
            return Err("it is a template".into());
        }
        let configs = field(&root, "extensionConfigs").and_then(Json::as_object);
        for (alias, config) in configs.into_iter().flatten() {
            self.extension_configs.push((alias.into(), config.into()));
        }
        // The entries may also stand alone, without the object around them.
        let entries = field(&root, "parameters").unwrap_or(&root);
        let Some(entries) = entries.as_object() else {
            return Err("it must hold an object with `parameters`".into());
        };
        for (name, entry) in entries {
            if ["$schema", "contentVersion"].contains(&name.as_str()) && entry.is_string() {
                continue;
            }
            let value = self.entry_value(name, entry)?;
            self.values.push((name.into(), value));
        }
        Ok(())
    }

    fn entry_value(&mut self, name: &str, entry: &Json) -> Result<Value, String> {
        if let Some(value) = field(entry, "value") {
            if value.as_str().is_some_and(is_placeholder) {
                let note = format!("The value of `{name}` is a placeholder that a tool fills in.");
                self.notes.push(note);
                return Ok(unknown(name).into());
            }
            return Ok(value.into());
        }
        if field(entry, "reference").is_some() {
            return Ok(unknown(name).secret().into());
        }
        // What `build-params` writes for an external input.
        if field(entry, "expression").is_some() {
            return Ok(unknown(name).into());
        }
        Err(format!(
            "`{name}` must be an object with a `value` or a `reference`"
        ))
    }
}

fn unknown(name: &str) -> Unknown {
    Unknown::call("parameters", &[name.into()])
}

fn json(text: &str, is_wanted: fn(&Json) -> bool) -> Option<Value> {
    let parsed: Json = from_arm_json(text).ok()?;
    is_wanted(&parsed).then(|| Value::from(&parsed))
}

/// `${NAME}` or `${NAME=default}`, which the Azure Developer CLI replaces before it deploys.
fn is_placeholder(text: &str) -> bool {
    let inner = text.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
    let name = inner.and_then(|it| it.split(['=', ':', '}']).next());
    name.is_some_and(is_identifier)
}
