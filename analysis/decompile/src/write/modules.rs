//! Nested deployments as modules.

use tricep_analysis::arm::{Expression, Object, call};
use tricep_analysis::resolve::TargetScope;

use super::existing::Need;
use super::expressions::{Precedence, block};
use super::{Interface, Writer};
use crate::identity::Address;
use crate::read::values::{arguments_of, is_comment};
use crate::read::{Resource, Template};

/// What a module can say of a deployment, or can do without.
const MEMBERS: [&str; 4] = ["location", "identity", "tags", "properties"];
const PROPERTIES: [&str; 5] = [
    "mode",
    "template",
    "parameters",
    "expressionEvaluationOptions",
    "debugSetting",
];

/// Whether a module can say all that this deployment does.
fn fits_module(template: &Template<'_>, resource: &Resource<'_>) -> bool {
    let Some(Expression::Object(properties)) = resource.body.field("properties") else {
        return false;
    };
    let has_only = |members: &Object, known: &[&str]| {
        let is_known = |key: &str| known.iter().any(|it| it.eq_ignore_ascii_case(key));
        members
            .0
            .iter()
            .all(|(key, _)| is_comment(key) || key.as_str().is_some_and(is_known))
    };
    let mode = properties
        .field("mode")
        .map(|it| template.constant_text(it));
    let is_incremental =
        mode.is_none_or(|it| it.is_some_and(|it| it.eq_ignore_ascii_case("Incremental")));
    let are_arguments_plain = match properties.field("parameters") {
        None | Some(Expression::Null) => true,
        Some(Expression::Object(entries)) => entries
            .0
            .iter()
            .all(|(key, _)| is_comment(key) || key.as_str().is_some()),
        Some(_) => false,
    };
    has_only(&resource.body, &MEMBERS)
        && has_only(properties, &PROPERTIES)
        && is_incremental
        && are_arguments_plain
}

/// The scope of the module that this resource can become.
pub(crate) fn module_scope(
    template: &Template<'_>,
    resource: &Resource<'_>,
) -> Option<TargetScope> {
    let nested = resource.nested.as_ref();
    let nested = nested.filter(|_| resource.is_elsewhere() || fits_module(template, resource))?;
    // A nested template's own `$schema` is often wrong, and Resource Manager goes by the deployment.
    match template.address(&template.holder_id(resource)) {
        Address::Tenant => Some(TargetScope::Tenant),
        Address::ManagementGroup(_) => Some(TargetScope::ManagementGroup),
        Address::Subscription(_) => Some(TargetScope::Subscription),
        Address::Group { .. } => Some(TargetScope::ResourceGroup),
        Address::Resource { .. } => None,
        // No other scope of a deployment is given as text, but for the tenant's `/`.
        Address::Unknown => {
            let own = TargetScope::of_schema(nested.template.text("$schema").unwrap_or_default());
            (own != TargetScope::Tenant).then_some(TargetScope::ManagementGroup)
        }
    }
}

impl Writer<'_> {
    pub(super) fn module_members(
        &mut self,
        resource: &Resource<'_>,
        interface: &Interface,
    ) -> Vec<String> {
        let mut lines = vec![format!("\nname: {}", self.text(&resource.name))];
        match resource
            .scope
            .as_ref()
            .filter(|_| self.has_opaque_scope(resource))
        {
            Some(id) => {
                let name = call("last", [call("split", [id.clone(), "/".into()])]);
                lines.push(format!(
                    "\nscope: {}",
                    self.plain_call("managementGroup", &[name])
                ));
            }
            None => lines.extend(self.scope_member(resource)),
        }
        if let Some(identity) = resource.body.field("identity") {
            lines.push(format!("\nidentity: {}", self.text(identity)));
        }
        for (key, value) in [
            ("tags", resource.body.field("tags")),
            ("debugSetting", resource.property("debugSetting")),
        ] {
            if value.is_some() {
                self.warn(format!(
                    "A module has no `{key}`, so the record of this deployment loses it."
                ));
            }
        }
        // In a resource group, the record lies with the group.
        let is_above_groups =
            module_scope(&self.template, resource) != Some(TargetScope::ResourceGroup);
        if is_above_groups && resource.own_location().is_some() {
            self.warn(
                "A module has no `location`, so the record of this deployment is now kept where its caller's is. \
                 Azure refuses a name whose earlier record lies elsewhere.",
            );
        }
        let mut entries = Object::default();
        if let Some(nested) = &resource.nested {
            if let Some(Expression::Object(own)) = resource.property("parameters") {
                entries
                    .0
                    .extend(own.0.iter().filter(|(key, _)| nested.takes(key)).cloned());
            }
            for (name, value) in &nested.captured {
                entries.push(
                    name.as_str(),
                    tricep_analysis::arm::object([("value", value.clone())]),
                );
            }
        }
        let mut arguments = Vec::new();
        for (key, entry) in entries.0 {
            match key.as_str() {
                Some(name) => {
                    let symbol =
                        tricep_syntax::property_key(interface.parameter(name).unwrap_or(name));
                    arguments.push(format!("\n{symbol}: {}", self.argument(&entry, true)));
                }
                None => arguments.extend(self.members(&Object(vec![(key, entry)]), false)),
            }
        }
        if !arguments.is_empty() {
            lines.push(format!(
                "\nparams: {}",
                block("{", arguments.into_iter(), "}")
            ));
        }
        lines
    }

    /// The value that an entry of `parameters` passes.
    fn argument(&mut self, entry: &Expression, allows_loops: bool) -> String {
        if let Some([condition, then, otherwise]) = arguments_of(entry, "if") {
            let condition = self.code(condition).operand(Precedence::Or);
            let [then, otherwise] = [then, otherwise].map(|it| self.argument(it, false));
            return format!("{condition} ? {then} : {otherwise}");
        }
        let Expression::Object(members) = entry else {
            return self.text(&entry.clone().get("value"));
        };
        match members.field("reference") {
            Some(Expression::Object(reference)) => self.secret(reference),
            _ => self.property_value(
                members.field("value").unwrap_or(&Expression::Null),
                allows_loops,
            ),
        }
    }

    fn secret(&mut self, reference: &Object) -> String {
        let id = match reference.field("keyVault") {
            Some(Expression::Object(vault)) => vault.field("id").cloned().unwrap_or_default(),
            other => other.cloned().unwrap_or_default().get("id"),
        };
        let part = |index: i64| call("split", [id.clone(), "/".into()]).get(index);
        let spelt_out = call(
            "resourceId",
            [
                part(2),
                part(4),
                "Microsoft.KeyVault/vaults".into(),
                part(8),
            ],
        );
        let vault = self
            .find_or_add(&id, Need::Symbol)
            .or_else(|| self.find_or_add(&spelt_out, Need::Symbol));
        let args = ["secretName", "secretVersion"]
            .into_iter()
            .filter_map(|key| reference.field(key));
        let args: Vec<String> = args.map(|it| self.text(it)).collect();
        // Without a vault the checker refuses this, and so the deployment stays a resource.
        let vault = vault.map_or("null".to_owned(), |it| self.target_symbol(&it));
        format!("{vault}.getSecret({})", args.join(", "))
    }
}
