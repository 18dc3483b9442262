//! Whether the plan view shows a change since `HEAD`, which is the state before any edit.
//!
//! A template is planned twice: with its defaults, where most values are known, and with every parameter unknown, where
//! every branch counts. Each plan is that of a parameter file outside the workspace, which no edit sees.

use std::path::PathBuf;

use serde_json::{Value, json};
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, FileKind, relative_path};
use tricep_analysis::hir::{DeclKind, declarations_of};
use tricep_tests::poll;

use super::edits::{FRESH_NAME, Renamed};
use super::server::{Server, document};

pub(super) struct Oracle {
    /// The parameter file.
    path: PathBuf,
    /// Empty for one of the user's own.
    text: String,
}

impl Oracle {
    /// None if the file has errors, or if Azure would reject it.
    pub(super) fn all_of(server: &mut Server<'_>, db: &Database, root: File) -> Vec<Oracle> {
        let mut sources = vec![(root.path(db).to_owned(), String::new())];
        if root.kind(db) == FileKind::Bicep {
            sources = parameter_files(server, db, root);
        }
        let oracle = |(path, text)| {
            let oracle = Oracle { path, text };
            let view = oracle.view(server);
            (view["error"].is_null() && !fails(&view)).then_some(oracle)
        };
        sources.into_iter().filter_map(oracle).collect()
    }

    fn view(&self, server: &mut Server<'_>) -> Value {
        let params = json!({ "textDocument": document(&self.path), "since": "HEAD" });
        poll(
            || server.editor.request("tricep/plan", params.clone()),
            |it| !text(&it["summary"]).ends_with("comparing with HEAD"),
        )
    }

    /// What is different now.
    pub(super) fn objection(
        &self,
        server: &mut Server<'_>,
        renamed: Option<&Renamed>,
    ) -> Option<String> {
        let mut view = self.view(server);
        // A parameter that was renamed stays the same unknown.
        let assignment = renamed.map(|it| format!("\nparam {} ", it.name));
        if let Some(old) =
            assignment.filter(|it| view["error"].is_string() && self.text.contains(it))
        {
            let text = self.text.replace(&old, &format!("\nparam {FRESH_NAME} "));
            server.set_text(&self.path, &text);
            view = self.view(server);
        }
        if let Some(error) = view["error"].as_str() {
            return Some(format!("There is no plan any more: {error}"));
        }
        if fails(&view) {
            return Some(format!("It fails now: {}", view["nodes"][0]));
        }
        let summary = text(&view["summary"]);
        if summary.ends_with("no changes since HEAD") {
            return None;
        }
        assert!(summary.ends_with("since HEAD"), "{}", view["nodes"][0]);
        let name = renamed.filter(|it| it.is_in_plan).map(|it| &*it.name);
        let mut lines = Vec::new();
        for node in descendants(&view["nodes"]) {
            let differences = children(node).filter(|it| it["kind"] == "change");
            let differences: Vec<&str> = differences.map(|it| text(&it["label"])).collect();
            let is_excused = name.is_some_and(|name| match node["change"].as_str() {
                Some("added" | "removed") => false,
                Some(_) => {
                    differences.iter().all(|it| is_respelt(it, name))
                        && !self.body(server, node).contains(FRESH_NAME)
                }
                // The names of outputs and of their properties are for the caller, whose plan is compared too.
                None => differences
                    .iter()
                    .all(|it| is_respelt(it, name) || has_namesake(it, &differences, name)),
            });
            if !is_excused && (node["change"].is_string() || !differences.is_empty()) {
                lines.push(format!("{} {}", text(&node["change"]), node["label"]));
                lines.extend(differences.iter().map(|it| format!("    {it}")));
            }
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// It spells out only what is known.
    fn body(&self, server: &mut Server<'_>, node: &Value) -> String {
        let params = json!({ "textDocument": document(&self.path), "key": node["key"] });
        server.editor.request("tricep/planBody", params).to_string()
    }
}

/// Writes one that leaves the required parameters unknown, and one that leaves them all unknown.
fn parameter_files(server: &Server<'_>, db: &Database, template: File) -> Vec<(PathBuf, String)> {
    let (project, mut files) = (server.editor.project, Vec::new());
    let template_path = template.path(db);
    let own_name = template_path.strip_prefix(&project.root).unwrap().display();
    for keeps_defaults in [true, false] {
        let name = format!("oracles/{own_name}.{keeps_defaults}.bicepparam");
        let path = project.path(&name);
        let mut text = format!("using '{}'\n", relative_path(&path, template_path));
        for decl in declarations_of(db, template, DeclKind::Param) {
            if !keeps_defaults || decl.body(db).value.is_none() {
                let name = decl.name(db);
                text += &format!("param {name} = externalInput('parameter', '{name}')\n");
            }
        }
        project.write(&name, &text);
        files.push((path, text));
    }
    files.dedup_by(|left, right| left.1 == right.1);
    files
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn children(node: &Value) -> impl Iterator<Item = &Value> {
    node["children"].as_array().into_iter().flatten()
}

fn descendants(nodes: &Value) -> Vec<&Value> {
    let mut all = Vec::from_iter(nodes.as_array().into_iter().flatten());
    let mut next = 0;
    while let Some(&node) = all.get(next) {
        all.extend(children(node));
        next += 1;
    }
    all
}

fn fails(view: &Value) -> bool {
    children(&view["nodes"][0]).any(|it| it["description"] == "deployment-fails")
}

/// Whether `path: old => new` differs only in the name of a property that is read from an unknown.
fn is_respelt(difference: &str, name: &str) -> bool {
    let sides = difference.split_once(": ").map_or("", |it| it.1);
    // A lambda has an arrow too.
    let mut arrows = sides.match_indices(" => ");
    sides == "<secret> => <another secret>"
        || arrows.any(|(at, arrow)| is_same_but_for(name, &sides[..at], &sides[at + arrow.len()..]))
}

/// Whether `difference` is one half of an output that has gone and come under the new name.
fn has_namesake(difference: &str, all: &[&str], name: &str) -> bool {
    let mut others = all.iter().filter(|&&it| it != difference);
    others.any(|it| is_same_but_for(name, difference, it) || is_same_but_for(name, it, difference))
}

/// A long text is cut off, and so only its start can be compared.
fn is_same_but_for(name: &str, old: &str, new: &str) -> bool {
    let new = new.replace(FRESH_NAME, name);
    if !old.ends_with('…') && !new.ends_with('…') {
        return old == new;
    }
    let shortest = old.chars().count().min(new.chars().count());
    let pairs = old.chars().zip(new.chars());
    let mut whole = pairs.take(shortest.saturating_sub(FRESH_NAME.len() + 1));
    whole.all(|(old, new)| old == new)
}
