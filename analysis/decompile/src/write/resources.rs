//! `resource` declarations, and what modules share with them: loops, conditions and decorators.

use tricep_analysis::arm::{DEPLOYMENT_TYPE, Expression, Object, call};
use tricep_syntax::quote;

use super::expressions::{block, constant};
use super::{Declaration, Form, Place, Writer};
use crate::Problem;
use crate::identity::{Depth, Node};
use crate::read::values::{arguments_of, literal};
use crate::read::{Json, Resource};

/// Templates may spell these in any case, also for a type that the catalog lacks.
const USUAL_KEYS: [&str; 8] = [
    "location",
    "tags",
    "sku",
    "kind",
    "identity",
    "plan",
    "zones",
    "properties",
];

impl Writer<'_> {
    /// Bicep needs a constant. `None` if there is none to be had.
    pub(super) fn api_version(&mut self, position: usize) -> Result<Option<String>, Problem> {
        let resource = &self.template.resources[position];
        let Some(written) = &resource.api_version else {
            return self.profile_version(position).map(Some);
        };
        if let Some(version) = self.template.constant_text(written) {
            return Ok(Some(version));
        }
        let default = self.template.text(written, Depth::Defaults);
        let resolved = self.template.resolve(written, Depth::Variables);
        let asks_azure = resolved.any(&|it| arguments_of(it, "providers").is_some());
        let newest = self.settings.catalog.versions(&resource.type_name).first();
        let newest = newest.filter(|_| asks_azure).map(|it| it.api_version());
        let Some(version) = default.as_str().or(newest) else {
            return Ok(None);
        };
        let line = resource
            .json
            .get("apiVersion")
            .map_or(&resource.json.line, |it| &it.line);
        let message =
            format!("Bicep cannot compute an API version, so this one is now always {version}.");
        self.warnings.push(line.problem(message));
        Ok(Some(version.to_owned()))
    }

    fn profile_version(&mut self, position: usize) -> Result<String, Problem> {
        let Resource {
            json, type_name, ..
        } = &self.template.resources[position];
        let Some(profile) = self.template.json.text("apiProfile") else {
            return Err(json.line.problem("This resource has no `apiVersion`."));
        };
        let date = profile.get(.."2020-01-01".len()).unwrap_or(profile);
        let versions = self
            .settings
            .catalog
            .versions(type_name)
            .iter()
            .map(|it| it.api_version());
        let earlier = versions
            .clone()
            .find(|it| it.len() == date.len() && *it <= date);
        let version = earlier.or(versions.clone().next_back()).unwrap_or(date);
        self.warnings.push(json.line.problem(format!(
            "Bicep has no `apiProfile`, so this `{type_name}` now has the API version {version}. Check that your cloud offers it."
        )));
        Ok(version.to_owned())
    }

    /// The resource or module, after any variable that it needs.
    pub(super) fn resource_declarations(&mut self, position: usize) -> Vec<Declaration> {
        let resource = self.template.resources[position].clone();
        let place = Place::new(&resource.json.line, Some(Node::Resource(position)), true);
        self.at(place, |writer| {
            let mut declarations = Vec::new();
            let text = writer.resource(position, &resource, &mut declarations);
            declarations.push(Declaration {
                resource: Some(position),
                ..Declaration::new(&resource.json.line, &resource.comments, text)
            });
            declarations
        })
    }

    fn resource(
        &mut self,
        position: usize,
        resource: &Resource<'_>,
        before: &mut Vec<Declaration>,
    ) -> String {
        let decorators = self.resource_decorators(position, resource);
        if let Some(repeat) = &resource.repeat {
            self.open_loop(repeat.id, &repeat.count, false);
        }
        let outline = &self.outlines[position];
        let symbol = outline.symbol.clone();
        let (keyword, target, mut lines) = match outline.form {
            Form::Module(path, interface) if resource.is_elsewhere() => {
                let deployment = Resource {
                    name: self.deployment_name(position),
                    body: Object::default(),
                    ..resource.clone()
                };
                (
                    "module",
                    path.to_owned(),
                    self.module_members(&deployment, interface),
                )
            }
            Form::Module(path, interface) => (
                "module",
                path.to_owned(),
                self.module_members(resource, interface),
            ),
            Form::Wrapped => self.wrapper(position, resource, before),
            Form::Extension(alias) => {
                let version = outline.api_version.as_deref().unwrap_or_default();
                let alias = self.symbol("extensions", alias);
                let target = format!("{alias}:{}@{version}", resource.type_name);
                let target = target.trim_end_matches('@').to_owned();
                ("resource", target, self.members(&resource.body, true))
            }
            Form::Resource => {
                let type_name = &resource.type_name;
                let target = format!(
                    "{type_name}@{}",
                    outline.api_version.as_deref().unwrap_or_default()
                );
                (
                    "resource",
                    target,
                    self.resource_members(position, resource, before),
                )
            }
        };
        let condition = resource
            .condition
            .as_ref()
            .map(|it| format!("if ({}) ", self.text(it)));
        lines.extend(self.depends_on(position));
        let mut value = condition.unwrap_or_default() + &block("{", lines.into_iter(), "}");
        if let Some(repeat) = &resource.repeat {
            let (variables, array) = self.close_loop(&repeat.count);
            value = format!("[for {variables} in {array}: {value}]");
        }
        let existing = if resource.is_existing {
            " existing"
        } else {
            ""
        };
        format!(
            "{decorators}{keyword} {symbol} {}{existing} = {value}",
            quote(&target)
        )
    }

    fn resource_decorators(&mut self, position: usize, resource: &Resource<'_>) -> String {
        let mut text = String::new();
        let metadata = resource
            .json
            .get("metadata")
            .filter(|_| !self.outlines[position].is_added);
        if let Some(description) = metadata.and_then(|it| it.text("description")) {
            text += &self.decorator("description", &constant(&description.into()));
        }
        let written = resource
            .repeat
            .as_ref()
            .and_then(|it| it.batch_size.as_ref());
        let size = written.map(|it| self.template.resolve(it, Depth::Defaults).into_owned());
        if let Some(size) = size.or(self.graph.serial.contains(&position).then_some(1.into())) {
            let is_fixed = written.is_none_or(|it| self.template.constant_text(it).is_some());
            let digits = self
                .template
                .constant_text(&size)
                .filter(|it| it.parse::<u32>().is_ok());
            let digits = digits.unwrap_or("1".to_owned());
            if !is_fixed {
                self.warn(format!(
                    "Bicep cannot compute the size of a batch, so it is now always {digits}."
                ));
            }
            text += &self.decorator("batchSize", &digits);
        }
        for (name, arguments) in resource.options.named() {
            let Expression::Array(arguments) = arguments else {
                continue;
            };
            let arguments: Vec<String> = arguments.iter().map(|it| self.text(it)).collect();
            text += &self.decorator(name, &arguments.join(", "));
        }
        text
    }

    pub(super) fn decorator(&self, name: &str, arguments: &str) -> String {
        format!("@{}({arguments})\n", self.qualified(name))
    }

    fn resource_members(
        &mut self,
        position: usize,
        resource: &Resource<'_>,
        before: &mut Vec<Declaration>,
    ) -> Vec<String> {
        let mut lines = Vec::new();
        let mut name = resource.name.clone();
        let mut body = self.whole_body(position, resource, before);
        if let Some(parent) = self.outlines[position]
            .parent
            .clone()
            .or_else(|| self.added_parent(position))
        {
            lines.push(format!("\nparent: {}", self.target_symbol(&parent)));
            name = self
                .template
                .name_segments(resource)
                .and_then(|mut it| it.pop())
                .unwrap_or(name);
        } else if resource.has_type(DEPLOYMENT_TYPE)
            && !resource.is_existing
            && resource.scope.is_none()
        {
            // Only a deployment has these as properties.
            for (key, value) in [
                ("resourceGroup", &resource.group),
                ("subscriptionId", &resource.subscription),
            ] {
                body.0
                    .splice(..0, value.clone().map(|value| (key.into(), value)));
            }
        } else {
            lines.extend(self.scope_member(resource));
        }
        lines.push(format!("\nname: {}", self.text(&name)));
        lines.extend(self.members(&body, true));
        lines
    }

    /// With the usual keys spelt as usual, and with any nested template that has the inner scope.
    pub(super) fn whole_body(
        &mut self,
        position: usize,
        resource: &Resource<'_>,
        before: &mut Vec<Declaration>,
    ) -> Object {
        let mut body = respelt(&resource.body);
        let written = resource
            .json
            .get("properties")
            .and_then(|it| it.get("template"));
        if let Some(written) =
            written.filter(|_| resource.nested.as_ref().is_some_and(|it| it.was_inner))
            && let Some((_, Expression::Object(properties))) = body.0.last_mut()
        {
            properties.push(
                "template",
                self.template_variable(position, written, before),
            );
        }
        body
    }

    pub(super) fn scope_member(&mut self, resource: &Resource<'_>) -> Option<String> {
        let holder = self.template.holder_id(resource);
        if self.template.is_own_scope(&holder) {
            return None;
        }
        // The checker refuses this, and so the resource is written in another form.
        let scope = self.scope_text(&holder).unwrap_or("0".to_owned());
        Some(format!("\nscope: {scope}"))
    }

    /// Written inside a resource, the strings of a template would get an escape that nothing takes off again.
    pub(super) fn template_variable(
        &mut self,
        position: usize,
        template: &Json,
        before: &mut Vec<Declaration>,
    ) -> Expression {
        let symbol = self.invent(&format!("{}Template", self.outlines[position].symbol), "");
        let text = format!("var {symbol} = {}", constant(&literal(template, |it| it)));
        before.push(Declaration::new(&template.line, &[], text));
        call(crate::read::values::UNDECLARED, [symbol.as_str().into()])
    }
}

fn respelt(body: &Object) -> Object {
    let mut body = body.clone();
    for (key, _) in &mut body.0 {
        let usual = key
            .as_str()
            .and_then(|key| USUAL_KEYS.iter().find(|it| it.eq_ignore_ascii_case(key)));
        if let Some(&usual) = usual {
            *key = usual.into();
        }
    }
    body
}
