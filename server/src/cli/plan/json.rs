//! A plan for programs. `docs/plan.md` describes its keys.

use serde_json::{Map, Value as Json, json};
use tricep_analysis::db::Db;
use tricep_plan::{Plan, ResourceId, SecretTexts};

use super::Planned;
use crate::cli::batch::shown;
use crate::cli::report::{Entry, entries_as_json};

/// A file with errors has no plan.
pub(super) fn render(
    db: &dyn Db,
    name: &str,
    planned: Option<&Planned>,
    entries: &[Entry],
) -> Json {
    let mut document = json!({
        "file": name,
        "complete": false,
        "resources": [],
        "outputs": {},
        "unknownInputs": [],
        "notPlanned": [],
        "diagnostics": entries_as_json(entries),
    });
    let Some(Planned { plan, notes }) = planned else {
        return document;
    };
    document["complete"] = (!plan.is_cut_short && plan.gaps.is_empty()).into();
    let secrets = SecretTexts::of(db, plan);
    let written = plan.written().into_iter();
    document["resources"] = written.map(|id| resource(db, plan, &secrets, id)).collect();
    let outputs = plan[Plan::ROOT].outputs.iter();
    let outputs = outputs.map(|it| (it.name.to_string(), secrets.hide(&it.value).to_json()));
    document["outputs"] = outputs.collect::<Map<String, Json>>().into();
    document["unknownInputs"] = notes.as_slice().into();
    document["notPlanned"] = plan.omissions().into();
    document
}

fn resource(db: &dyn Db, plan: &Plan, secrets: &SecretTexts, id: ResourceId) -> Json {
    let resource = &plan[id];
    let file = plan[resource.deployment].file;
    json!({
        "id": resource.id.to_json(),
        "type": resource.type_name.as_str(),
        "name": resource.name.to_json(),
        "apiVersion": resource.api_version.to_json(),
        "scope": resource.scope.id().to_json(),
        "extension": resource.extension.as_deref(),
        "file": file.map(|it| shown(it.path(db))),
        "path": plan.symbols(id),
        "certain": plan.is_certain(id),
        "options": resource.options.to_json(),
        "body": secrets.hide(&plan.redacted_body(db, id)).to_json(),
    })
}
