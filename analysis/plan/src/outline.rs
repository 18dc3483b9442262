//! The written resources as people look for them: by scope, with each child under its parent.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::{Plan, ResourceId, Scope, Value};

#[derive(Debug, Default)]
pub struct Outline {
    /// For each scope, in the order in which they first appear, the resources that have no parent in the plan. The
    /// resources of an extension are a scope of their own.
    pub scopes: Vec<Vec<ResourceId>>,
    children: FxHashMap<ResourceId, Vec<ResourceId>>,
}

impl Outline {
    pub fn of(plan: &Plan) -> Outline {
        let mut by_scope: IndexMap<u64, Vec<ResourceId>> = IndexMap::new();
        for id in plan.written() {
            let key = match &plan[id].extension {
                Some(alias) => Value::from(alias.as_str()),
                None => plan[id].scope.id().with_case(false),
            };
            by_scope.entry(key.identity()).or_default().push(id);
        }
        let mut outline = Outline::default();
        for resources in by_scope.values() {
            outline.add_scope(plan, resources);
        }
        outline
    }

    pub fn children(&self, id: ResourceId) -> &[ResourceId] {
        self.children.get(&id).map_or(&[], Vec::as_slice)
    }

    fn add_scope(&mut self, plan: &Plan, resources: &[ResourceId]) {
        let keys: Vec<Vec<u64>> = resources
            .iter()
            .map(|&it| plan[it].id.prefix_keys().into_vec())
            .collect();
        // Of several writes of one resource, a child goes under the last before it, or else under the first.
        let mut by_key: FxHashMap<&[u64], ResourceId> = FxHashMap::default();
        for (&id, key) in resources.iter().zip(&keys) {
            by_key.entry(key).or_insert(id);
        }
        let mut roots = Vec::new();
        for (&id, key) in resources.iter().zip(&keys) {
            // The id of a child, and that of a lock or a role assignment, starts with its parent's.
            let mut prefixes = (1..key.len()).rev().map(|length| &key[..length]);
            match prefixes.find_map(|prefix| by_key.get(prefix)) {
                Some(&parent) => self.children.entry(parent).or_default().push(id),
                None => roots.push(id),
            }
            by_key.insert(key, id);
        }
        self.scopes.push(roots);
    }
}

/// Such as `Resource group 'shop' in subscription <unknown>`. `extension` is the alias of the resource's, if any.
pub fn scope_heading(scope: &Scope, extension: Option<&str>) -> String {
    if let Some(alias) = extension {
        return format!("Extension {alias}");
    }
    // The length of an unknown subscription's id would tell nothing.
    let name = |value: &Value| match value.pieces() {
        [Value::Unknown(_)] if !value.has_secret() => "<unknown>".to_owned(),
        _ => value.to_string(),
    };
    match scope {
        Scope::Tenant => "Tenant".to_owned(),
        Scope::ManagementGroup { name: group } => format!("Management group {}", name(group)),
        Scope::Subscription { id } => format!("Subscription {}", name(id)),
        Scope::ResourceGroup {
            subscription,
            name: group,
        } => format!(
            "Resource group {} in subscription {}",
            name(group),
            name(subscription)
        ),
    }
}

impl Plan {
    /// When the resource is deployed, unless that is certain.
    pub fn uncertainty(&self, id: ResourceId) -> Option<&'static str> {
        if self.is_certain(id) {
            None
        } else if self.outwards(id).any(|it| self[it].has_unknown_count()) {
            Some("for each item of an unknown loop")
        } else {
            Some("if an unknown condition holds")
        }
    }
}
