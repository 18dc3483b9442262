//! The edits that a server offers in a file, and that claim to keep the deployment.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use serde_json::{Value, json};
use tricep_analysis::db::Database;
use tricep_analysis::files::File;
use tricep_analysis::hir::{DeclKind, declarations, line_index};
use tricep_compiler::diagnostics::shown_findings;
use tricep_compiler::lints;
use tricep_ide::symbol::{MentionSite, mentions};
use tricep_syntax::{ColumnUnit, TextRange, TextSize};

use super::server::{Server, document};
use crate::sweep::edits::selections;

pub(super) const FRESH_NAME: &str = "freshName";
/// So many places are asked about at once, which spares the server most of its waking up.
const BATCH: usize = 64;

pub(super) struct Edit {
    /// Such as `Extract a variable`.
    pub(super) kind: String,
    pub(super) place: TextRange,
    /// A `WorkspaceEdit`.
    pub(super) change: Value,
    pub(super) renamed: Option<Renamed>,
}

pub(super) struct Renamed {
    pub(super) name: String,
    /// It is a property or an output, whose name a plan spells out.
    pub(super) is_in_plan: bool,
}

struct Search<'s, 'a> {
    server: &'s mut Server<'a>,
    db: &'s Database,
    file: File,
    /// Of each kind.
    most: usize,
    counts: BTreeMap<String, usize>,
    seen: HashSet<String>,
    found: Vec<Edit>,
}

/// At `most` so many of each kind.
pub(super) fn all(
    server: &mut Server<'_>,
    db: &Database,
    file: File,
    most: usize,
    random: &mut Rng,
) -> Vec<Edit> {
    let mut search = Search {
        server,
        db,
        file,
        most,
        counts: BTreeMap::new(),
        seen: HashSet::new(),
        found: Vec::new(),
    };
    search.renames(random);
    search.safe_fixes(random);
    search.actions(&[TextRange::default()], "source");
    let mut places = Vec::from_iter(selections(db, file));
    random.shuffle(&mut places);
    for places in places.chunks(BATCH) {
        search.actions(places, "refactor");
    }
    search.found
}

impl Search<'_, '_> {
    fn renames(&mut self, random: &mut Rng) {
        let db = self.db;
        let decls = declarations(db, self.file).iter();
        let mut names = Vec::from_iter(decls.flat_map(|&decl| mentions(db, decl)));
        random.shuffle(&mut names);
        for mention in names {
            let is_in_plan = match mention.site {
                MentionSite::Name => mention.decl.kind(db) == DeclKind::Output,
                MentionSite::Local(_) => false,
                MentionSite::TypeMember(..) => true,
                _ => continue,
            };
            if self.has_enough("Rename") {
                return;
            }
            let params = json!({
                "textDocument": document(self.file.path(db)),
                "position": self.position(mention.range.start()),
                "newName": FRESH_NAME,
            });
            if let Ok(change) = self
                .server
                .editor
                .try_request("textDocument/rename", params)
            {
                let name = mention.name.to_owned();
                let renamed = Some(Renamed { name, is_in_plan });
                self.add("Rename", mention.range, change, renamed);
            }
        }
    }

    /// The protocol does not say which fixes are safe, so they are picked by their titles.
    fn safe_fixes(&mut self, random: &mut Rng) {
        let mut findings = Vec::from_iter(shown_findings(self.db, self.file));
        random.shuffle(&mut findings);
        for finding in findings {
            let kind = format!("Fix {}", finding.code);
            if !self.has_enough(&kind)
                && let Some(fix) = lints::fix(self.db, finding).filter(|it| it.is_safe)
            {
                let place = finding.place.range(self.db);
                let mut offered = self.offered(&[place], "quickfix").into_iter();
                if let Some((_, action)) = offered.find(|(_, it)| it["title"] == *fix.title) {
                    self.resolve(&kind, place, action);
                }
            }
        }
    }

    fn actions(&mut self, places: &[TextRange], group: &str) {
        for (place, action) in self.offered(places, group) {
            let title = action["title"].as_str().unwrap();
            // These say in their titles what they change.
            let is_a_change = ["Add `@", "Update ", "Upgrade "]
                .iter()
                .any(|it| title.starts_with(it));
            let kind = title.split(" `").next().unwrap().to_owned();
            if !is_a_change && !self.has_enough(&kind) {
                self.resolve(&kind, place, action);
            }
        }
    }

    fn offered(&mut self, places: &[TextRange], group: &str) -> Vec<(TextRange, Value)> {
        let mut requests = Vec::new();
        for place in places {
            let params = json!({
                "textDocument": document(self.file.path(self.db)),
                "range": { "start": self.position(place.start()), "end": self.position(place.end()) },
                "context": { "diagnostics": [], "only": [group] },
            });
            requests.push(self.server.editor.begin("textDocument/codeAction", params));
        }
        let mut offered = Vec::new();
        for (&place, request) in places.iter().zip(requests) {
            if let Value::Array(actions) = self.server.editor.answer(request).unwrap() {
                offered.extend(actions.into_iter().map(|it| (place, it)));
            }
        }
        offered
    }

    /// The server may still refuse an action that it has offered.
    fn resolve(&mut self, kind: &str, place: TextRange, action: Value) {
        if let Ok(mut action) = self.server.editor.try_request("codeAction/resolve", action) {
            self.add(kind, place, action["edit"].take(), None);
        }
    }

    fn add(&mut self, kind: &str, place: TextRange, change: Value, renamed: Option<Renamed>) {
        if !change.is_null() && self.seen.insert(change.to_string()) {
            *self.counts.entry(kind.to_owned()).or_default() += 1;
            self.found.push(Edit {
                kind: kind.to_owned(),
                place,
                change,
                renamed,
            });
        }
    }

    fn has_enough(&self, kind: &str) -> bool {
        self.counts.get(kind).is_some_and(|&it| it >= self.most)
    }

    fn position(&self, offset: TextSize) -> Value {
        let position = line_index(self.db, self.file).position(offset, ColumnUnit::Utf16);
        json!({ "line": position.line, "character": position.column })
    }
}
