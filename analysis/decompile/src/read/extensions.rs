//! The extensions of a template, such as Kubernetes and Microsoft Graph, and their resources.
//!
//! Language version 2.2 renamed `imports` to `extensions`, `import` to `extension` and `provider` to `name`.

use tricep_analysis::arm::{Expression, Object};

use super::{Json, Reader, Resource, Template};
use crate::Problem;

/// Every Bicep file has these.
const IMPLICIT_PROVIDERS: [&str; 2] = ["AzureResourceManager", "System"];
const OWNER_KEYS: [&str; 2] = ["import", "extension"];

#[derive(Clone)]
pub(crate) struct Extension<'j> {
    pub(crate) alias: &'j str,
    pub(crate) provider: &'j str,
    pub(crate) json: &'j Json,
    pub(crate) config: Option<Expression>,
}

impl Extension<'_> {
    pub(crate) fn is_implicit(&self) -> bool {
        IMPLICIT_PROVIDERS.contains(&self.provider)
    }
}

impl<'j> Template<'j> {
    /// The extension that deploys `resource`, unless Azure does.
    pub(super) fn owner_of(&self, resource: &Json) -> Option<&Extension<'j>> {
        self.named_by(resource).filter(|it| !it.is_implicit())
    }

    fn named_by(&self, resource: &Json) -> Option<&Extension<'j>> {
        let alias = OWNER_KEYS.iter().find_map(|key| resource.text(key))?;
        let mut extensions = self.extensions.iter();
        extensions.find(|it| it.alias.eq_ignore_ascii_case(alias))
    }

    /// Gives a resource that names an extension the type and the body that Bicep writes for it.
    pub(super) fn unwrap_for_extension(&self, resource: &mut Resource<'j>) -> Result<(), Problem> {
        let Some(extension) = self.named_by(resource.json) else {
            return Ok(());
        };
        for key in OWNER_KEYS {
            resource.body.remove(key);
        }
        if extension.is_implicit() {
            return Ok(());
        }
        resource.extension = Some(extension.alias);
        if let Some((name, version)) = resource.type_name.clone().split_once('@') {
            (resource.type_name, resource.api_version) = (name.to_owned(), Some(version.into()));
        }
        resource.api_version.get_or_insert("".into());
        resource.body = match resource.body.remove("properties") {
            Some(Expression::Object(properties)) => properties,
            None => Object::default(),
            Some(_) => {
                let message =
                    "Bicep cannot compute all `properties` of an extension's resource at once.";
                return Err(resource.json.line.problem(message));
            }
        };
        Ok(())
    }
}

impl Reader<'_> {
    pub(super) fn extensions<'j>(
        &mut self,
        template: &'j Json,
    ) -> Result<Vec<Extension<'j>>, Problem> {
        let mut extensions = Vec::new();
        for (section, provider_key) in [("imports", "provider"), ("extensions", "name")] {
            for (alias, json) in template.section(section) {
                let config = match json.get("config") {
                    Some(settings) if section == "extensions" => Some(self.defaults(settings)?),
                    _ => self.optional(json, "config")?,
                };
                extensions.push(Extension {
                    alias,
                    provider: json.text(provider_key).unwrap_or_default(),
                    json,
                    config,
                });
            }
        }
        Ok(extensions)
    }

    fn defaults(&mut self, settings: &Json) -> Result<Expression, Problem> {
        let mut defaults = Object::default();
        for (name, setting) in settings.members() {
            if let Some(value) = self.optional(setting, "defaultValue")? {
                defaults.push(name.as_str(), value);
            }
        }
        Ok(defaults.into())
    }
}
