//! Resource providers. They add defaults, normalise values, stamp read-only fields, and answer a PUT with less than a GET.

use serde_json::{Value, json};
use tricep_plan::Resource;

use super::View;

#[derive(Clone, Debug)]
pub struct Stored {
    /// In lower case.
    pub type_name: String,
    /// The body of the last PUT, with defaults and normalised.
    pub written: Value,
    pub has_failed: bool,
}

/// What all the resource providers of a cloud do. `clock` differs from one write to the next.
pub trait Providers {
    /// The resource without which there can be none with this id. Both ids are in lower case.
    fn required_parent<'a>(&self, id: &'a str) -> Option<&'a str>;

    /// 1 if a child may be written at the same time as its parent.
    fn rounds_of_grace(&self) -> u32 {
        0
    }

    /// Whether the complete mode is told of this resource, and so may delete it.
    fn is_listed(&self, _resource: &Stored) -> bool {
        true
    }

    /// What a PUT of this resource leaves.
    fn store(&self, resource: &Resource) -> Value;

    fn answer_put(&self, id: &str, resources: &View<'_, Stored>, clock: u64) -> Value;

    fn get(&self, id: &str, resources: &View<'_, Stored>, clock: u64) -> Option<Value>;

    /// The result of an action such as `listKeys`.
    fn list(&self, resource: &Value) -> Value;
}

/// Providers with the habits that make it hard to tell whether a resource has changed.
pub(super) struct Realistic;

const NETWORKS: &str = "microsoft.network/virtualnetworks";
const SUBNETS: &str = "microsoft.network/virtualnetworks/subnets";
const SECURITY_GROUPS: &str = "microsoft.network/networksecuritygroups";
const ACCOUNTS: &str = "microsoft.storage/storageaccounts";
const SITES: &str = "microsoft.web/sites";
const LOCKS: &str = "microsoft.authorization/locks";
const DATABASES: &str = "microsoft.dbformysql/flexibleservers";

impl Providers for Realistic {
    /// The parent of a child, or the resource that an extension resource is attached to.
    fn required_parent<'a>(&self, id: &'a str) -> Option<&'a str> {
        let (scope, path) = id.rsplit_once("/providers/")?;
        if path.matches('/').count() > 2 {
            return Some(id.rsplit_once('/')?.0.rsplit_once('/')?.0);
        }
        (scope.contains("/resourcegroups/") && scope.contains("/providers/")).then_some(scope)
    }

    fn store(&self, resource: &Resource) -> Value {
        let mut body = resource.body.to_json();
        normalise(&resource.type_name.to_lowercase(), &mut body);
        body
    }

    fn answer_put(&self, id: &str, resources: &View<'_, Stored>, clock: u64) -> Value {
        match resources.get(&id.to_lowercase()) {
            Some(stored) if stored.type_name == DATABASES => stored.written.clone(),
            _ => self.get(id, resources, clock).unwrap_or_default(),
        }
    }

    fn list(&self, resource: &Value) -> Value {
        json!({ "keys": [{ "value": format!("key of {}", resource["name"]) }] })
    }

    /// The stamps differ from one GET to the next.
    fn get(&self, id: &str, resources: &View<'_, Stored>, clock: u64) -> Option<Value> {
        let key = id.to_lowercase();
        let stored = resources.get(&key)?;
        let (name, mut whole) = (id.rsplit('/').next()?, stored.written.clone());
        let stamp = format!("stamp {clock}");
        whole["id"] = id.into();
        whole["name"] = name.into();
        whole["etag"] = stamp.clone().into();
        let properties = &mut whole["properties"];
        properties["provisioningState"] = if stored.has_failed {
            "Failed"
        } else {
            "Succeeded"
        }
        .into();
        let subnets = resources
            .entries()
            .filter(|(_, it)| it.type_name == SUBNETS);
        match stored.type_name.as_str() {
            NETWORKS => {
                let own = subnets.filter(|(subnet, _)| self.required_parent(subnet) == Some(&key));
                properties["subnets"] = own
                    .filter_map(|(subnet, _)| self.get(subnet, resources, clock))
                    .collect();
                properties["resourceGuid"] = stamp.into();
            }
            SECURITY_GROUPS => {
                let users = subnets.filter(|(_, it)| {
                    let group = it.written["properties"]["networkSecurityGroup"]["id"].as_str();
                    group.is_some_and(|group| group.eq_ignore_ascii_case(id))
                });
                properties["subnets"] = users.map(|(subnet, _)| json!({ "id": subnet })).collect();
                for rule in properties["securityRules"]
                    .as_array_mut()
                    .into_iter()
                    .flatten()
                {
                    rule["etag"] = stamp.clone().into();
                    rule["properties"]["provisioningState"] = stamp.clone().into();
                }
            }
            ACCOUNTS => {
                properties["primaryEndpoints"] =
                    json!({ "blob": format!("https://{name}.blob.example/") });
                properties["lastGeoFailoverTime"] = stamp.into();
            }
            DATABASES => {
                properties["fullyQualifiedDomainName"] = format!("{name}.mysql.example").into();
                properties["administratorLoginPassword"] = Value::Null;
            }
            SITES => properties["siteConfig"] = json!({ "appSettings": null }),
            // Its type does not say that this is left out.
            LOCKS => properties["owners"] = Value::Null,
            _ => {}
        }
        Some(whole)
    }
}

fn normalise(type_name: &str, body: &mut Value) {
    drop_nulls(body);
    if let Some(location) = body["location"].as_str() {
        body["location"] = location.to_lowercase().replace(' ', "").into();
    }
    let defaults = match type_name {
        ACCOUNTS => json!({ "accessTier": "Hot", "minimumTlsVersion": "TLS1_0" }),
        NETWORKS => json!({ "enableDdosProtection": false }),
        SECURITY_GROUPS => json!({ "securityRules": [] }),
        _ => json!({}),
    };
    for (name, value) in defaults.as_object().into_iter().flatten() {
        if body["properties"][name].is_null() {
            body["properties"][name] = value.clone();
        }
    }
    if let Some(Value::Array(rules)) = body.pointer_mut("/properties/securityRules") {
        rules.sort_by_key(|rule| rule["properties"]["priority"].as_i64());
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
