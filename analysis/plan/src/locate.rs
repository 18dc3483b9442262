//! Where in the source a part of a plan comes from.

use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{Anchor, Decl, DeclKind, declarations, declarations_of};

use crate::{DeploymentId, Failure, Plan, ResourceId, Subject};

impl Plan {
    /// The expression or the declaration that fails. Inside a JSON module it is the nearest call in a Bicep file.
    /// `None` if there is no such call.
    pub fn place<'db>(&self, db: &'db dyn Db, failure: &Failure) -> Option<Place<'db>> {
        match failure.source {
            Some(source) => Some(source.place(db)),
            None => self.place_of(db, failure.deployment, &failure.subject),
        }
    }

    /// The place of a parameter is that of its argument, if a Bicep file passes one.
    pub fn place_of<'db>(
        &self,
        db: &'db dyn Db,
        deployment: DeploymentId,
        subject: &Subject,
    ) -> Option<Place<'db>> {
        let call = self[deployment].call.and_then(|call| self[call].source);
        let file = self[deployment]
            .file
            .filter(|file| file.kind(db) == FileKind::Bicep);
        let declared =
            |kind: DeclKind, name: &str| Some(declaration(db, file?, kind, name)?.at(Anchor::Name));
        let own = match subject {
            Subject::Template => {
                file.and_then(|file| Some(declarations(db, file).first()?.at(Anchor::Name)))
            }
            Subject::Parameter(name) => {
                let passed = call.and_then(|call| argument(db, call.decl(db), name));
                passed.or_else(|| declared(DeclKind::Param, name))
            }
            Subject::Variable(name) => declared(DeclKind::Var, name),
            Subject::Output(name) => declared(DeclKind::Output, name),
            Subject::Assert(name) => declared(DeclKind::Assert, name),
            Subject::Resource(id) => self[*id].source.map(|source| source.place(db)),
            Subject::Name(id) => self[*id].source.map(|source| {
                let decl = source.decl(db);
                decl.at(decl
                    .body(db)
                    .field("name")
                    .map_or(Anchor::Name, Anchor::Expr))
            }),
        };
        let nearest_call = || self.trail(deployment).find_map(|call| self[call].source);
        own.or_else(|| Some(nearest_call()?.place(db)))
    }

    /// The way to a part of the plan, from the outside in: ``module `network`, resource `subnets[2]` ``.
    pub fn path(&self, deployment: DeploymentId, subject: &Subject) -> String {
        let calls = self.trail(deployment);
        let mut steps: Vec<String> = calls
            .map(|call| format!("module `{}`", self[call].label()))
            .collect();
        steps.reverse();
        steps.extend(match subject {
            Subject::Template => None,
            Subject::Parameter(name) => Some(format!("parameter `{name}`")),
            Subject::Variable(name) => Some(format!("variable `{name}`")),
            Subject::Output(name) => Some(format!("output `{name}`")),
            Subject::Assert(name) => Some(format!("assertion `{name}`")),
            Subject::Resource(id) | Subject::Name(id) => {
                let noun = if self[*id].is_module() {
                    "module"
                } else {
                    "resource"
                };
                Some(format!("{noun} `{}`", self[*id].label()))
            }
        });
        if steps.is_empty() {
            return "the template".to_owned();
        }
        steps.join(", ")
    }

    /// The symbols of the modules that lead to a resource, and then its own. A JSON template may have none.
    pub fn symbols(&self, id: ResourceId) -> Vec<String> {
        let named = self.outwards(id).filter(|&it| !self[it].symbol.is_empty());
        let mut symbols: Vec<String> = named.map(|it| self[it].label()).collect();
        symbols.reverse();
        symbols
    }

    /// A sentence for each part that the plan leaves out.
    pub fn omissions(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        for gap in &self.gaps {
            let path = self.path(gap.deployment, &gap.subject);
            sentences.push(format!("In {path}: {}", gap.message));
        }
        if self.is_cut_short {
            let sentence = "The plan stopped early, because it takes more work than Tricep will do. Any part may be missing.";
            sentences.push(sentence.to_owned());
        }
        sentences
    }
}

fn declaration<'db>(db: &'db dyn Db, file: File, kind: DeclKind, name: &str) -> Option<Decl<'db>> {
    declarations_of(db, file, kind).find(|decl| decl.name(db).eq_ignore_ascii_case(name))
}

fn argument<'db>(db: &'db dyn Db, module: Decl<'db>, name: &str) -> Option<Place<'db>> {
    let body = module.body(db);
    let mut passed = body.properties(body.field("params")?);
    let (_, _, value) = passed.find(|(key, ..)| key.eq_ignore_ascii_case(name))?;
    Some(module.at(value))
}
