//! A plan for people: the resources by scope, with each child under its parent.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use tricep_analysis::builtins::{Layout, bicep_text};
use tricep_analysis::db::Db;
use tricep_plan::{Plan, Resource, ResourceId, Scope, Value};

use super::Planned;
use crate::cli::report::{counted, printable};

pub(super) fn render(
    db: &dyn Db,
    name: &str,
    planned: &Planned,
    findings: usize,
    shows_bodies: bool,
) -> String {
    let plan = &planned.plan;
    let mut tree = Tree {
        db,
        plan,
        shows_bodies,
        children: FxHashMap::default(),
        text: String::new(),
    };
    tree.line(0, &format!("Plan of {name}"));
    let written = plan.written();
    for resources in by_scope(plan, &written).values() {
        tree.scope(resources);
    }
    let outputs = plan[Plan::ROOT].outputs.iter();
    let outputs = outputs.map(|it| format!("{} = {}", it.name, tree.value(&it.value)));
    let outputs: Vec<String> = outputs.collect();
    tree.section("Outputs", &outputs);
    tree.section("Unknown inputs", &planned.notes);
    tree.section("Not planned", &plan.omissions());

    let mut summary = counted(written.len(), "resource");
    let uncertain = written.iter().filter(|&&it| !plan.is_certain(it)).count();
    if uncertain > 0 {
        summary += &format!(" ({uncertain} uncertain)");
    }
    tree.line(0, "");
    let findings = counted(findings, "finding");
    tree.line(0, &format!("Planned {summary}, with {findings}."));
    tree.text
}

/// In the order in which the scopes first appear. The resources of an extension are a scope of their own.
fn by_scope(plan: &Plan, written: &[ResourceId]) -> IndexMap<u64, Vec<ResourceId>> {
    let mut scopes: IndexMap<u64, Vec<ResourceId>> = IndexMap::new();
    for &id in written {
        let key = match &plan[id].extension {
            Some(alias) => Value::from(alias.as_str()),
            None => plan[id].scope.id().with_case(false),
        };
        scopes.entry(key.identity()).or_default().push(id);
    }
    scopes
}

struct Tree<'a> {
    db: &'a dyn Db,
    plan: &'a Plan,
    shows_bodies: bool,
    children: FxHashMap<ResourceId, Vec<ResourceId>>,
    text: String,
}

impl Tree<'_> {
    fn scope(&mut self, resources: &[ResourceId]) {
        let plan = self.plan;
        self.line(0, "");
        self.line(0, &heading(&plan[resources[0]]));
        let keys: Vec<Vec<u64>> = resources.iter().map(|&it| id_key(&plan[it])).collect();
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
        for root in roots {
            self.resource(root, 1);
        }
    }

    fn resource(&mut self, id: ResourceId, depth: usize) {
        let (plan, resource) = (self.plan, &self.plan[id]);
        let sign = if plan.is_certain(id) { '+' } else { '?' };
        let mut line = format!("{sign} {}", resource.type_name);
        if self.shows_bodies
            && let Some(version) = resource.api_version.as_str()
        {
            line += &format!("@{version}");
        }
        if resource.extension.is_none() {
            line += &format!(" {}", resource.name);
        }
        let symbols = plan.symbols(id);
        if !symbols.is_empty() {
            line += &format!("  ({})", symbols.join(" > "));
        }
        for (option, arguments) in resource.options.as_object().into_iter().flatten() {
            let arguments = arguments.as_array().unwrap_or_default().iter();
            let arguments: Vec<String> = arguments.map(Value::quoted).collect();
            line += &format!(" @{option}({})", arguments.join(", "));
        }
        line += uncertainty(plan, id);
        self.line(depth, &line);
        if self.shows_bodies {
            let body = self.value(&plan.redacted_body(self.db, id));
            self.lines(depth + 1, &body);
        }
        for child in self.children.remove(&id).unwrap_or_default() {
            self.resource(child, depth + 1);
        }
    }

    fn value(&self, value: &Value) -> String {
        if self.shows_bodies {
            bicep_text(value, Layout::Indented)
        } else {
            value.quoted()
        }
    }

    fn section(&mut self, title: &str, items: &[String]) {
        if items.is_empty() {
            return;
        }
        self.line(0, "");
        self.line(0, title);
        for item in items {
            self.lines(1, item);
        }
    }

    fn lines(&mut self, depth: usize, text: &str) {
        for line in text.split('\n') {
            self.line(depth, line);
        }
    }

    fn line(&mut self, depth: usize, line: &str) {
        self.text += &"  ".repeat(depth);
        self.text += &printable(line);
        self.text.push('\n');
    }
}

/// The same for each spelling of the resource's id, with a number for each segment.
fn id_key(resource: &Resource) -> Vec<u64> {
    let segments = resource.id.with_case(false).segments();
    segments.iter().map(Value::identity).collect()
}

fn heading(resource: &Resource) -> String {
    if let Some(alias) = &resource.extension {
        return format!("Extension {alias}");
    }
    // The length of an unknown subscription's id would tell nothing.
    let name = |value: &Value| match value.pieces() {
        [Value::Unknown(_)] if !value.has_secret() => "<unknown>".to_owned(),
        _ => value.to_string(),
    };
    match &resource.scope {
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

fn uncertainty(plan: &Plan, id: ResourceId) -> &'static str {
    let mut outwards = std::iter::once(id).chain(plan.trail(plan[id].deployment));
    if plan.is_certain(id) {
        ""
    } else if outwards.any(|it| plan[it].count.as_ref().is_some_and(|it| !it.is_known())) {
        ", for each item of an unknown loop"
    } else {
        ", if an unknown condition holds"
    }
}
