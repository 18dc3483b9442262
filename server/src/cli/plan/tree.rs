//! A plan for people: the resources by scope, with each child under its parent.

use tricep_analysis::builtins::{Layout, bicep_text};
use tricep_analysis::db::Db;
use tricep_plan::{Outline, Plan, ResourceId, SecretTexts, Value, scope_heading};

use super::Planned;
use crate::cli::report::{counted, counted_resources, printable};

pub(super) fn render(
    db: &dyn Db,
    name: &str,
    planned: &Planned,
    findings: usize,
    shows_bodies: bool,
) -> String {
    let plan = &planned.plan;
    let outline = Outline::of(plan);
    let mut tree = Tree {
        db,
        plan,
        secrets: SecretTexts::of(db, plan),
        shows_bodies,
        outline: &outline,
        text: String::new(),
    };
    tree.line(0, &format!("Plan of {name}"));
    for roots in &outline.scopes {
        tree.scope(roots);
    }
    let outputs = plan[Plan::ROOT].outputs.iter();
    let outputs = outputs.map(|it| format!("{} = {}", it.name, tree.value(&it.value)));
    let outputs: Vec<String> = outputs.collect();
    tree.section("Outputs", &outputs);
    tree.section("Unknown inputs", &planned.notes);
    tree.section("Not planned", &plan.omissions());

    let summary = counted_resources(plan);
    tree.line(0, "");
    let findings = counted(findings, "finding");
    tree.line(0, &format!("Planned {summary}, with {findings}."));
    tree.text
}

struct Tree<'a> {
    db: &'a dyn Db,
    plan: &'a Plan,
    secrets: SecretTexts,
    shows_bodies: bool,
    outline: &'a Outline,
    text: String,
}

impl Tree<'_> {
    fn scope(&mut self, roots: &[ResourceId]) {
        let first = &self.plan[roots[0]];
        self.line(0, "");
        self.line(0, &scope_heading(&first.scope, first.extension.as_deref()));
        for &root in roots {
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
        for decorator in resource.decorators() {
            line += &format!(" {decorator}");
        }
        if let Some(when) = plan.uncertainty(id) {
            line += &format!(", {when}");
        }
        self.line(depth, &line);
        if self.shows_bodies {
            let body = self.value(&plan.redacted_body(self.db, id));
            self.lines(depth + 1, &body);
        }
        for &child in self.outline.children(id) {
            self.resource(child, depth + 1);
        }
    }

    fn value(&self, value: &Value) -> String {
        let value = &self.secrets.hide(value);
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
