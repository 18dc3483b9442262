//! `tricep/plan` and `tricep/planBody`: a plan as a tree that an editor only has to draw.
//!
//! Both may have to make the plan, so they are background requests, which the next edit interrupts at once.

mod instances;
mod tree;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp::lsp_types::{Location, TextDocumentIdentifier, Url};
use tricep_analysis::builtins::{Layout, bicep_text};
use tricep_analysis::files::File;
use tricep_compiler::diagnostics::LocatedFinding;
use tricep_compiler::offline::Obstacle;
use tricep_ide::environment::{self, Planned, is_environment};
use tricep_plan::compare::{Change, Comparison, Inventory, compare};
use tricep_plan::{Plan, ResourceId, SecretTexts, Subject};

use self::instances::Instance;
use self::tree::Node;
use super::build::explain;
use super::environments::Environment;
use crate::cli::report::{counted, counted_resources, printable};
use crate::lsp::environments::{Earlier, Selection};
use crate::lsp::{Error, Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.custom_background("tricep/plan", view);
    router.custom_background("tricep/planBody", body);
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ViewParams {
    text_document: TextDocumentIdentifier,
    since: Option<String>,
    #[serde(default)]
    instances: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BodyParams {
    text_document: TextDocumentIdentifier,
    key: String,
}

#[derive(Serialize)]
struct View {
    root: Url,
    environment: Option<Environment>,
    title: String,
    summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    template: Option<Url>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instances: Option<Vec<Instance>>,
    nodes: Vec<Node>,
}

/// A plan with all that the tree and the instances say about it.
struct Annotated<'a> {
    snapshot: &'a Snapshot,
    planned: &'a Planned,
    /// By `ResourceId`.
    keys: Vec<String>,
    findings: &'a [LocatedFinding],
    comparison: Option<&'a Comparison>,
    changes: FxHashMap<ResourceId, &'a Change>,
}

fn view(snapshot: &Snapshot, params: ViewParams) -> Result<View> {
    let db = &snapshot.db;
    let (root, selection) = root_of(snapshot, &params.text_document)?;
    let mut view = View {
        root: snapshot.uri(root),
        environment: is_environment(db, root).then(|| Environment::new(snapshot, &selection, root)),
        title: format!("Plan of {}", printable(&snapshot.short_path(root))),
        summary: "no plan".to_owned(),
        error: None,
        template: None,
        instances: None,
        nodes: Vec::new(),
    };
    let planned = match plan_of(snapshot, root) {
        Ok(planned) => planned,
        Err(reason) => {
            view.error = Some(reason);
            return Ok(view);
        }
    };
    let plan = &planned.plan;
    let earlier = &snapshot.session.environments.earlier;
    let since = params.since.as_deref();
    let since = since.map(|name| (printable(name), earlier.get(snapshot, root, name)));
    let comparison = match &since {
        Some((_, Earlier::Planned(old))) => Some(compare(old, &Inventory::of(db, plan))),
        _ => None,
    };
    let changes = comparison.iter().flat_map(|it| &it.resources);
    let changes = changes.filter_map(|it| Some((it.new.as_ref()?.resource, it)));
    let annotated = Annotated {
        snapshot,
        planned,
        keys: keys(plan),
        findings: environment::findings(db, root),
        comparison: comparison.as_ref(),
        changes: changes.collect(),
    };
    view.template = Some(snapshot.uri(planned.template));
    view.summary = annotated.summary();
    view.nodes = annotated.nodes();
    view.instances = params.instances.then(|| annotated.instances());
    match (&since, &comparison) {
        (Some((name, _)), Some(comparison)) => {
            let count = comparison.resources.len() + comparison.outputs.len();
            view.summary += &format!(", {} since {name}", counted(count, "change"));
        }
        (Some((name, Earlier::Failed(reason))), _) => {
            let text = format!("It cannot be compared with {name}: {reason}");
            view.nodes.insert(0, Node::note("note:since".into(), &text));
        }
        (Some((name, _)), _) => view.summary += &format!(", comparing with {name}"),
        (None, _) => {}
    }
    Ok(view)
}

fn body(snapshot: &Snapshot, params: BodyParams) -> Result<Value> {
    let (root, _) = root_of(snapshot, &params.text_document)?;
    let plan = &plan_of(snapshot, root).map_err(Error::Refused)?.plan;
    let secrets = SecretTexts::of(&snapshot.db, plan);
    let outputs = plan[Plan::ROOT].outputs.iter();
    let mut outputs = outputs.filter(|it| tree::output_key(&it.name) == params.key);
    if let Some(output) = outputs.next() {
        let value = bicep_text(&secrets.hide(&output.value), Layout::Indented);
        return Ok(json!({ "text": format!("// output {}\n{value}\n", printable(&output.name)) }));
    }
    let position = keys(plan).iter().position(|it| *it == params.key);
    let Some(id) = position.map(ResourceId).filter(|&it| plan[it].is_written()) else {
        return Err(Error::Refused(
            "The plan no longer deploys this resource.".to_owned(),
        ));
    };
    let mut text = String::new();
    for line in tree::details(plan, id) {
        text += &format!("// {line}\n");
    }
    text += &bicep_text(
        &secrets.hide(&plan.redacted_body(&snapshot.db, id)),
        Layout::Indented,
    );
    Ok(json!({ "text": text + "\n" }))
}

/// The document's active environment, or else the document itself.
fn root_of(snapshot: &Snapshot, document: &TextDocumentIdentifier) -> Result<(File, Selection)> {
    let file = snapshot.file(&document.uri);
    if !file.exists(&snapshot.db) {
        let name = snapshot.short_path(file);
        return Err(Error::Refused(format!("{name} cannot be read.")));
    }
    let selection = snapshot.selection(file)?;
    Ok((selection.active.unwrap_or(file), selection))
}

fn plan_of(snapshot: &Snapshot, root: File) -> std::result::Result<&Arc<Planned>, String> {
    let planned = environment::planned(&snapshot.db, root).as_ref();
    planned.map_err(|obstacle| describe(snapshot, obstacle))
}

/// One sentence, with the place of the error.
pub(super) fn describe(snapshot: &Snapshot, obstacle: &Obstacle) -> String {
    match obstacle {
        // An error in a module is also one in each file that leads to it, and those come first.
        Obstacle::Errors(errors) => {
            let mut each = errors.iter();
            let cause = each.find(|it| it.diagnostic.code != tricep_codes::MODULE_HAS_ERRORS);
            explain(snapshot, cause.unwrap_or(&errors[0]))
        }
        Obstacle::Unusable(_) => obstacle.summary(),
    }
}

/// For each resource, a text that no other has. It is made of symbols, so it outlasts a change of name.
fn keys(plan: &Plan) -> Vec<String> {
    let mut keys: Vec<String> = Vec::with_capacity(plan.resources.len());
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    for resource in &plan.resources {
        // A module call comes before all that is in it.
        let call = plan[resource.deployment].call;
        let outer = call.map_or("", |call| &keys[call.0]);
        let mut key = format!("{outer}/{}", resource.label());
        let count = uses.entry(key.clone()).or_default();
        *count += 1;
        if *count > 1 {
            key += &format!("#{count}");
        }
        keys.push(key);
    }
    keys
}

impl Annotated<'_> {
    fn summary(&self) -> String {
        let summary = counted_resources(&self.planned.plan);
        format!("{summary}, {}", counted(self.findings.len(), "finding"))
    }

    fn findings_of(&self, id: ResourceId) -> impl Iterator<Item = &LocatedFinding> {
        let plan = &self.planned.plan;
        self.findings.iter().filter(move |it| {
            let resource = it.finding.subject.resource();
            resource.or(plan[it.finding.deployment].call) == Some(id)
        })
    }

    fn resource_location(&self, id: ResourceId) -> Option<Location> {
        self.location(self.planned.plan[id].deployment, &Subject::Resource(id))
    }

    fn location(
        &self,
        deployment: tricep_plan::DeploymentId,
        subject: &Subject,
    ) -> Option<Location> {
        let db = &self.snapshot.db;
        let place = self.planned.plan.place_of(db, deployment, subject)?;
        Some(self.snapshot.location(place.decl.file(db), place.range(db)))
    }
}
