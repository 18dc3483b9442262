//! Every resource and module call of a plan as a flat list, for a graph.

use serde::Serialize;
use tower_lsp::lsp_types::Location;
use tricep_compiler::diagnostics::{LocatedFinding, Severity};
use tricep_plan::{ResourceId, scope_heading};

use super::Annotated;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Instance {
    key: String,
    path: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    module: Option<String>,
    kind: &'static str,
    name: String,
    r#type: String,
    scope: String,
    status: &'static str,
    depends_on: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
    findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<&'static str>,
}

#[derive(Serialize)]
struct Finding {
    code: &'static str,
    level: &'static str,
    message: String,
}

impl Annotated<'_> {
    pub(super) fn instances(&self) -> Vec<Instance> {
        let all = (0..self.planned.plan.resources.len()).map(ResourceId);
        all.map(|id| self.instance(id)).collect()
    }

    fn instance(&self, id: ResourceId) -> Instance {
        self.snapshot.stop_if_cancelled();
        let plan = &self.planned.plan;
        let resource = &plan[id];
        let key = |id: ResourceId| self.keys[id.0].clone();
        let mut path: Vec<String> = plan.outwards(id).map(|it| plan[it].label()).collect();
        path.reverse();
        let status = if !resource.is_active() {
            "skipped"
        } else if resource.is_existing {
            "existing"
        } else if plan.is_certain(id) {
            "deployed"
        } else {
            "unknown"
        };
        Instance {
            key: key(id),
            path,
            module: plan[resource.deployment].call.map(key),
            kind: if resource.is_module() {
                "module"
            } else {
                "resource"
            },
            name: super::tree::name(&resource.name),
            r#type: resource.type_name.to_string(),
            scope: scope_heading(&resource.scope, resource.extension.as_deref()),
            status,
            depends_on: resource.depends_on.iter().copied().map(key).collect(),
            location: self.resource_location(id),
            findings: self.findings_of(id).map(Finding::new).collect(),
            change: self.changes.get(&id).map(|it| it.kind.as_str()),
        }
    }
}

impl Finding {
    fn new(found: &LocatedFinding) -> Finding {
        Finding {
            code: found.finding.code,
            level: match found.diagnostic.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Info | Severity::Hint => "info",
            },
            message: found.finding.message.clone(),
        }
    }
}
