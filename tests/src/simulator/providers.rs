//! Resource providers. They add defaults, normalise values, stamp read-only fields, and answer a PUT with less than a GET.

use serde_json::{Value, json};

use super::Cloud;

#[derive(Clone, Debug)]
pub struct Stored {
    /// In lower case.
    pub type_name: String,
    /// The body of the last PUT, with defaults and normalised.
    pub written: Value,
    pub has_failed: bool,
}

const NETWORKS: &str = "microsoft.network/virtualnetworks";
const SUBNETS: &str = "microsoft.network/virtualnetworks/subnets";
const SECURITY_GROUPS: &str = "microsoft.network/networksecuritygroups";
const ACCOUNTS: &str = "microsoft.storage/storageaccounts";
const DATABASES: &str = "microsoft.dbformysql/flexibleservers";

impl Cloud {
    /// Replaces the resource, and gives the `properties` of the answer.
    pub(super) fn put(
        &mut self,
        id: &str,
        type_name: &str,
        mut written: Value,
    ) -> Result<Value, String> {
        if let Some(holder) =
            holder(id, type_name).filter(|holder| !self.resources.contains_key(*holder))
        {
            return Err(format!("`{id}` was written before `{holder}`"));
        }
        self.step()?;
        normalise(type_name, &mut written);
        let outcome = self.step();
        let stored = Stored {
            type_name: type_name.to_owned(),
            written: written.clone(),
            has_failed: outcome.is_err(),
        };
        self.resources.insert(id.to_owned(), stored);
        self.puts.push(id.to_owned());
        outcome?;
        let is_terse = type_name == DATABASES;
        Ok(if is_terse {
            written
        } else {
            self.get(id).unwrap_or_default()
        }["properties"]
            .clone())
    }

    /// A GET on behalf of a template. Resource Manager refuses to hand over what has failed.
    pub(super) fn read(&self, id: &str) -> Result<Option<Value>, String> {
        let stored = self.resources.get(id);
        let parent = stored.and_then(|it| holder(id, &it.type_name));
        if parent.is_some_and(|it| !self.resources.contains_key(it)) {
            return Ok(None);
        }
        let found = self.get(id);
        let state = found
            .as_ref()
            .and_then(|it| it["properties"]["provisioningState"].as_str());
        match state {
            Some(state @ ("Failed" | "Canceled")) => {
                Err(format!("`{id}` cannot be read in the state {state}"))
            }
            _ => Ok(found),
        }
    }

    /// The stamps differ from one GET to the next.
    fn get(&self, id: &str) -> Option<Value> {
        let Some(stored) = self.resources.get(id) else {
            return self.history.get(id).cloned();
        };
        let (name, mut whole) = (id.rsplit('/').next()?, stored.written.clone());
        let stamp = format!("stamp {}", self.clock);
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
        let subnets = self
            .resources
            .iter()
            .filter(|(_, it)| it.type_name == SUBNETS);
        match stored.type_name.as_str() {
            NETWORKS => {
                let own = subnets.filter(|(subnet, _)| holder(subnet, SUBNETS) == Some(id));
                properties["subnets"] = own.filter_map(|(subnet, _)| self.get(subnet)).collect();
                properties["resourceGuid"] = stamp.into();
            }
            SECURITY_GROUPS => {
                let users = subnets
                    .filter(|(_, it)| it.written["properties"]["networkSecurityGroup"]["id"] == id);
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
                properties["fullyQualifiedDomainName"] = format!("{name}.mysql.example").into()
            }
            _ => {}
        }
        Some(whole)
    }
}

/// The parent of a child, or the resource that an extension resource is attached to.
fn holder<'a>(id: &'a str, type_name: &str) -> Option<&'a str> {
    if type_name.matches('/').count() > 1 {
        return Some(id.rsplit_once('/')?.0.rsplit_once('/')?.0);
    }
    let (scope, _) = id.rsplit_once("/providers/")?;
    (scope.contains("/resourcegroups/") && scope != super::GROUP).then_some(scope)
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
