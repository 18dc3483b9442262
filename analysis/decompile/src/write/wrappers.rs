//! The last resort for a resource that Bicep cannot declare, such as one whose `scope` or API version is a parameter.
//!
//! It becomes a nested deployment whose template takes the resource's members as a parameter, and deploys them as they
//! are. Secrets go in parameters of their own, since a deployment's record shows the others.

use serde_json::{Value, json};
use tricep_analysis::arm::eval::Kind;
use tricep_analysis::arm::{Expression, Object, call, object};
use tricep_analysis::resolve::TargetScope;

use super::{Declaration, Writer};
use crate::read::Resource;
use crate::read::values::{index_of, is_comment};

impl Writer<'_> {
    /// For a deployment that the template did not have.
    pub(super) fn deployment_name(&self, position: usize) -> Expression {
        let unique = call("uniqueString", [call("deployment", []).get("name")]);
        let prefix: String = self.outlines[position].symbol.chars().take(40).collect();
        let mut parts = vec![format!("{prefix}-").as_str().into(), unique];
        let repeat = &self.template.resources[position].repeat;
        parts.extend(repeat.iter().flat_map(|it| ["-".into(), index_of(it.id)]));
        call("concat", parts)
    }

    pub(super) fn wrapper_members(
        &mut self,
        position: usize,
        resource: &Resource<'_>,
        before: &mut Vec<Declaration>,
    ) -> Vec<String> {
        let settled = self.outlines[position]
            .api_version
            .as_deref()
            .map(Expression::from);
        let reason = match settled {
            None => Some("whose API version is computed"),
            Some(_) if self.has_opaque_scope(resource) => Some("whose `scope` may be anything"),
            // The checker has refused it, and the warning has its words.
            Some(_) => None,
        };
        if resource.is_existing {
            let reason = reason.unwrap_or("like this one");
            self.refuse(format!("Bicep cannot refer to a resource {reason}."));
        }
        if let Some(reason) = reason {
            self.warn(format!("Bicep cannot declare a resource {reason}, so it has become a nested deployment of just this resource."));
        }
        let mut passed = Object::default();
        for (key, value) in [
            ("apiVersion", &settled.or(resource.api_version.clone())),
            ("scope", &resource.scope),
            ("subscriptionId", &resource.subscription),
            ("resourceGroup", &resource.group),
            ("name", &Some(resource.name.clone())),
        ] {
            passed
                .0
                .extend(value.clone().map(|value| (key.into(), value)));
        }
        passed
            .0
            .extend(self.whole_body(position, resource, before).0);
        let mut secrets = Vec::new();
        let mut members = self.member_reads(
            &mut passed,
            &call("parameters", ["resource".into()]),
            &mut secrets,
        );
        if let Some(members) = members.as_object_mut() {
            members.shift_insert(0, "type".to_owned(), resource.type_name.as_str().into());
        }
        let mut parameters = json!({ "resource": { "type": "object" } });
        let mut arguments = Object::default();
        arguments.push("resource", object([("value", passed.into())]));
        for (number, secret) in secrets.into_iter().enumerate() {
            let name = format!("secret{number}");
            let (type_name, value) = match self.template.kind(&secret) {
                Some(Kind::String) => ("securestring", secret),
                _ => ("secureObject", object([("value", secret)])),
            };
            parameters[&name] = json!({ "type": type_name });
            arguments.push(name.as_str(), object([("value", value)]));
        }
        let schema = format!(
            "https://schema.management.azure.com/schemas/2019-04-01{}#",
            self.template.scope.schema()
        );
        let template = resource.json.derived_from(json!({
            "$schema": self.template.json.text("$schema").unwrap_or(&schema),
            "contentVersion": "1.0.0.0",
            "parameters": parameters,
            "resources": [members],
        }));
        let mut body = Object::default();
        body.push("name", self.deployment_name(position));
        if self.template.scope != TargetScope::ResourceGroup {
            body.push("location", call("deployment", []).get("location"));
        }
        let properties = [
            ("mode", "Incremental".into()),
            (
                "expressionEvaluationOptions",
                object([("scope", "inner".into())]),
            ),
            (
                "template",
                self.template_variable(position, &template, before),
            ),
            ("parameters", arguments.into()),
        ];
        body.push("properties", object(properties));
        self.members(&body, true)
    }

    fn member_reads(
        &self,
        members: &mut Object,
        path: &Expression,
        secrets: &mut Vec<Expression>,
    ) -> Value {
        let mut reads = json!({});
        for (key, value) in &mut members.0 {
            if let Some(name) = key.as_str() {
                reads[name] = self.read_of(value, path.clone().get(name), secrets);
            }
        }
        reads
    }

    /// The JSON that reads `value` from `path`. Any secret in it is moved to `secrets`.
    fn read_of(
        &self,
        value: &mut Expression,
        path: Expression,
        secrets: &mut Vec<Expression>,
    ) -> Value {
        let is_plain = |(key, _): &(Expression, Expression)| {
            is_comment(key)
                || key
                    .as_str()
                    .is_some_and(|it| !it.starts_with('[') && !it.eq_ignore_ascii_case("copy"))
        };
        if !self.template.may_be_secret(value) {
            return format!("[{path}]").into();
        }
        match value {
            Expression::Object(members) if members.0.iter().all(is_plain) => {
                self.member_reads(members, &path, secrets)
            }
            Expression::Array(items) => {
                let items = items.iter_mut().filter(|it| !is_comment(it)).zip(0..);
                items
                    .map(|(item, index)| {
                        self.read_of(item, path.clone().get(Expression::Int(index)), secrets)
                    })
                    .collect()
            }
            _ => {
                let unwrapping = if self.template.kind(value) == Some(Kind::String) {
                    ""
                } else {
                    ".value"
                };
                secrets.push(std::mem::take(value));
                format!("[parameters('secret{}'){unwrapping}]", secrets.len() - 1).into()
            }
        }
    }
}
