//! The nodes of the plan view. Every text in them is plain, and only a tooltip has more than one line.

use std::cell::LazyCell;

use indexmap::IndexMap;
use serde::Serialize;
use tower_lsp::lsp_types::Location;
use tricep_analysis::limits::ANSWER_DEPTH;
use tricep_plan::compare::{Change, ChangeKind};
use tricep_plan::{Outline, Plan, ResourceId, SecretTexts, Subject, Value, scope_heading};

use super::Annotated;
use crate::cli::report::printable;

/// Of one resource. The body shows the rest.
const LISTED_DIFFERENCES: usize = 50;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Node {
    key: String,
    kind: &'static str,
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tooltip: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_body: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_uncertain: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<&'static str>,
    children: Vec<Node>,
}

impl Node {
    fn new(key: String, kind: &'static str, label: &str) -> Node {
        Node {
            key,
            kind,
            label: printable(label),
            ..Node::default()
        }
    }

    pub(super) fn note(key: String, text: &str) -> Node {
        Node::new(key, "note", text)
    }

    fn section(title: &str, children: Vec<Node>) -> Option<Node> {
        (!children.is_empty()).then(|| Node {
            children,
            ..Node::new(format!("section:{title}"), "section", title)
        })
    }

    fn notes(title: &str, sentences: &[String]) -> Option<Node> {
        let each = sentences.iter().enumerate();
        let each = each.map(|(number, text)| Node::note(format!("note:{title}:{number}"), text));
        Node::section(title, each.collect())
    }
}

impl Annotated<'_> {
    pub(super) fn nodes(&self) -> Vec<Node> {
        let mut nodes = Vec::from_iter(Node::section("Findings", self.finding_nodes()));
        for (heading, children) in self.scopes() {
            nodes.push(Node {
                children,
                ..Node::new(format!("scope:{heading}"), "scope", &heading)
            });
        }
        nodes.extend(Node::section("Outputs", self.outputs()));
        nodes.extend(Node::notes("Unknown inputs", &self.planned.notes));
        nodes.extend(Node::notes("Not planned", &self.planned.plan.omissions()));
        nodes
    }

    fn finding_nodes(&self) -> Vec<Node> {
        let mut nodes = Vec::new();
        for (number, found) in self.findings.iter().enumerate() {
            let finding = &found.finding;
            let path = self.planned.plan.path(finding.deployment, &finding.subject);
            nodes.push(Node {
                description: Some(finding.code.to_owned()),
                tooltip: Some(format!("{}\nIn {path}.", finding.message)),
                location: Some(self.snapshot.location(found.file, found.diagnostic.range)),
                ..Node::new(format!("finding:{number}"), "finding", &finding.message)
            });
        }
        nodes
    }

    /// By heading. Two scopes whose names are both unknown share one.
    fn scopes(&self) -> IndexMap<String, Vec<Node>> {
        let plan = &self.planned.plan;
        let outline = Outline::of(plan);
        let mut scopes: IndexMap<String, Vec<Node>> = IndexMap::new();
        for &id in outline.scopes.iter().flatten() {
            let heading = scope_heading(&plan[id].scope, plan[id].extension.as_deref());
            self.add_resource(&outline, id, 1, scopes.entry(heading).or_default());
        }
        let changes = self.comparison.iter().flat_map(|it| &it.resources);
        let removed = changes.filter(|it| it.kind == ChangeKind::Removed);
        for (number, change) in removed.enumerate() {
            let old = change.entry();
            let key = format!("removed:{number}");
            let node = Node {
                description: Some(description(&old.type_name, &old.path)),
                change: Some(change.kind.as_str()),
                children: change_nodes(&key, change),
                ..Node::new(key, "resource", &name(&old.name))
            };
            let heading = scope_heading(&old.scope, old.extension.as_deref());
            scopes.entry(heading).or_default().push(node);
        }
        scopes
    }

    fn add_resource(&self, outline: &Outline, id: ResourceId, depth: usize, to: &mut Vec<Node>) {
        self.snapshot.stop_if_cancelled();
        let (plan, key) = (&self.planned.plan, &self.keys[id.0]);
        let resource = &plan[id];
        let change = self.changes.get(&id);
        let label = match resource.extension {
            Some(_) => resource.label(),
            None => name(&resource.name),
        };
        let mut node = Node {
            description: Some(description(&resource.type_name, &plan.symbols(id))),
            tooltip: Some(details(plan, id).join("\n")),
            location: self.resource_location(id),
            has_body: true,
            is_uncertain: !plan.is_certain(id),
            findings: Some(self.findings_of(id).count()).filter(|&count| count > 0),
            change: change.map(|it| it.kind.as_str()),
            children: change.map_or(Vec::new(), |it| change_nodes(key, it)),
            ..Node::new(key.clone(), "resource", &label)
        };
        let mut children = Vec::new();
        for &child in outline.children(id) {
            self.add_resource(outline, child, depth + 1, &mut children);
        }
        if depth < ANSWER_DEPTH {
            node.children.append(&mut children);
        }
        to.push(node);
        to.append(&mut children);
    }

    fn outputs(&self) -> Vec<Node> {
        let mut nodes = Vec::new();
        let plan = &self.planned.plan;
        let secrets = LazyCell::new(|| SecretTexts::of(&self.snapshot.db, plan));
        for output in &plan[Plan::ROOT].outputs {
            nodes.push(Node {
                description: Some(printable(&secrets.hide(&output.value).quoted())),
                location: self.location(Plan::ROOT, &Subject::Output(output.name.clone())),
                has_body: true,
                ..Node::new(output_key(&output.name), "output", &output.name)
            });
        }
        let differences = self.comparison.iter().flat_map(|it| &it.outputs);
        for (number, difference) in differences.enumerate() {
            let key = format!("change:outputs:{number}");
            nodes.push(Node::new(key, "change", &difference.to_string()));
        }
        nodes
    }
}

/// The warning about a change, and the properties that differ.
fn change_nodes(owner: &str, change: &Change) -> Vec<Node> {
    let note = change.note();
    let mut nodes = Vec::from_iter(note.map(|it| Node::note(format!("note:{owner}"), &it)));
    if let (Some(old), Some(new)) = (&change.old, &change.new)
        && change.kind == ChangeKind::Replaced
    {
        let mut sides = [old, new].map(|it| it.name.quoted());
        let mut part = "name";
        if sides[0] == sides[1] {
            (part, sides) = ("id", [old, new].map(|it| it.id.to_string()));
        }
        let label = format!("{part}: {} => {}", sides[0], sides[1]);
        nodes.push(Node::new(format!("change:{owner}:id"), "change", &label));
    }
    let differences = change.differences.iter().take(LISTED_DIFFERENCES);
    for (number, difference) in differences.enumerate() {
        let key = format!("change:{owner}:{number}");
        nodes.push(Node::new(key, "change", &difference.to_string()));
    }
    if change.differences.len() > LISTED_DIFFERENCES {
        let rest = change.differences.len() - LISTED_DIFFERENCES;
        let key = format!("change:{owner}:rest");
        nodes.push(Node::note(key, &format!("and {rest} more")));
    }
    nodes
}

pub(super) fn output_key(name: &str) -> String {
    format!("output:{name}")
}

/// Without the quotes that a message would give it.
pub(super) fn name(name: &Value) -> String {
    let text = name.quoted();
    let bare = text.strip_prefix('\'').unwrap_or(&text);
    bare.strip_suffix('\'').unwrap_or(bare).to_owned()
}

fn description(type_name: &str, symbols: &[String]) -> String {
    if symbols.is_empty() {
        return printable(type_name);
    }
    printable(&format!("{type_name}  ({})", symbols.join(" > ")))
}

/// The lines about a resource that its body does not have.
pub(super) fn details(plan: &Plan, id: ResourceId) -> Vec<String> {
    let resource = &plan[id];
    let mut lines = vec![match resource.api_version.as_str() {
        Some(version) => format!("{}@{version}", resource.type_name),
        None => resource.type_name.to_string(),
    }];
    if resource.extension.is_none() {
        lines.push(format!("name: {}", resource.name));
        lines.push(format!("id: {}", resource.id));
    }
    lines.extend(resource.decorators());
    lines.extend(plan.uncertainty(id).map(|it| format!("Deployed {it}.")));
    lines.iter().map(|it| printable(it)).collect()
}
