//! The last resort for a resource that Bicep cannot declare, such as one whose `scope` or API version is a parameter.
//!
//! It becomes a call of a JSON module that takes the resource's members as a parameter, and deploys them as they
//! are. A fragment can have no modules, so it holds that template in a variable. Secrets go in parameters of their own, since a deployment's record shows the others.

use std::path::Path;

use serde_json::{Value, json};
use tricep_analysis::arm::eval::Kind;
use tricep_analysis::arm::{
    DEPLOYMENT_API_VERSION, DEPLOYMENT_TYPE, Expression, Object, call, object,
};
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, relative_path};
use tricep_analysis::resolve::TargetScope;

use super::{Declaration, Writer};
use crate::Output;
use crate::read::Resource;
use crate::read::values::{index_of, is_comment};

/// The JSON modules of one Bicep file.
pub(crate) struct JsonModules<'a> {
    pub(crate) db: &'a mut Database,
    pub(crate) caller: &'a Path,
    pub(crate) added: Vec<Output>,
}

impl JsonModules<'_> {
    /// Gives the path from the caller. Equal templates share a file, and no other file is replaced, since it may be an
    /// input.
    fn add(&mut self, type_name: &str, template: &Value) -> String {
        let text = format!("{template:#}\n");
        let word = type_name.rsplit('/').next().unwrap_or_default().chars();
        let word: String = word.filter(char::is_ascii_alphanumeric).take(64).collect();
        let stem = format!("nested_{}", word.to_ascii_lowercase());
        let numbered = (2..).map(|number| format!("{stem}_{number}.json"));
        let names = [format!("{stem}.json")].into_iter().chain(numbered);
        let path = names
            .map(|it| self.caller.with_file_name(it))
            .find(|path| {
                let file = File::at(self.db, path);
                !file.exists(self.db) || *file.text(self.db) == *text
            })
            .unwrap_or_default();
        File::edit(self.db, &path, text.as_str().into());
        let relative = relative_path(self.caller, &path);
        self.added.push(Output { path, text });
        relative
    }
}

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

    /// The keyword, the path or the type, and the members of the declaration.
    pub(super) fn wrapper(
        &mut self,
        position: usize,
        resource: &Resource<'_>,
        before: &mut Vec<Declaration>,
    ) -> (&'static str, String, Vec<String>) {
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
        arguments.push("resource", passed);
        for (number, secret) in secrets.into_iter().enumerate() {
            let name = format!("secret{number}");
            let (type_name, value) = match self.template.kind(&secret) {
                Some(Kind::String) => ("securestring", secret),
                _ => ("secureObject", object([("value", secret)])),
            };
            parameters[&name] = json!({ "type": type_name });
            arguments.push(name.as_str(), value);
        }
        let template = json!({
            "$schema": self.template.scope.schema_url(),
            "contentVersion": "1.0.0.0",
            "parameters": parameters,
            "resources": [members],
        });
        let mut body = Object::default();
        body.push("name", self.deployment_name(position));
        if let Some(modules) = &mut self.json_modules {
            let path = modules.add(&resource.type_name, &template);
            body.push("params", arguments);
            return ("module", path, self.members(&body, true));
        }
        let template = resource.json.derived_from(template);
        for (_, argument) in &mut arguments.0 {
            *argument = object([("value", std::mem::take(argument))]);
        }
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
        let target = format!("{DEPLOYMENT_TYPE}@{DEPLOYMENT_API_VERSION}");
        ("resource", target, self.members(&body, true))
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
