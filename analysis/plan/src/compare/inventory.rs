//! What a plan deploys, as data that outlives its database.

use tricep_analysis::arm::eval::{Members, Unknown};
use tricep_analysis::db::Db;
use tricep_analysis::hir::Name;

use crate::{Plan, ResourceId, Scope, SecretTexts, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inventory {
    pub resources: Vec<Entry>,
    /// An object.
    pub outputs: Value,
    /// See `Plan::omissions`.
    pub omissions: Vec<String>,
    /// See `Plan::is_cut_short`.
    pub is_cut_short: bool,
}

/// One write. A module call is one only if its own resources could not be planned, or if it deletes others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// In the plan that it comes from.
    pub resource: ResourceId,
    /// In its inventory.
    pub position: usize,
    /// See `Plan::symbols`.
    pub path: Vec<String>,
    pub id: Value,
    pub type_name: Name,
    pub name: Value,
    pub scope: Scope,
    pub extension: Option<Name>,
    /// The configuration of that extension, which says where the resource goes. Null without one.
    pub extension_config: Value,
    pub api_version: Value,
    /// See `Plan::redacted_body`.
    pub body: Value,
    pub options: Value,
    /// `true`, or all the unknown conditions on it and on the modules around it.
    pub condition: Value,
    /// `1`, or the product of the unknown counts of the loops around it.
    pub count: Value,
}

impl Inventory {
    pub fn of(db: &dyn Db, plan: &Plan) -> Inventory {
        let mut written = plan.written();
        written.extend((0..plan.resources.len()).map(ResourceId).filter(|&id| {
            let call = &plan[id];
            call.is_module()
                && call.is_written()
                && (call.nested.is_none() || is_complete_mode(&call.body))
        }));
        let secrets = SecretTexts::of(db, plan);
        let entries = written.into_iter().enumerate();
        let entries = entries.map(|(position, id)| Entry::new(db, plan, &secrets, id, position));
        let outputs = plan[Plan::ROOT].outputs.iter();
        Inventory {
            resources: entries.collect(),
            outputs: Value::object(outputs.map(|it| (it.name.as_str(), secrets.hide(&it.value)))),
            omissions: plan.omissions(),
            is_cut_short: plan.is_cut_short,
        }
    }
}

/// Nothing is deployed.
impl Default for Inventory {
    fn default() -> Inventory {
        Inventory {
            resources: Vec::new(),
            outputs: Value::object([]),
            omissions: Vec::new(),
            is_cut_short: false,
        }
    }
}

impl Entry {
    fn new(
        db: &dyn Db,
        plan: &Plan,
        secrets: &SecretTexts,
        id: ResourceId,
        position: usize,
    ) -> Entry {
        let resource = &plan[id];
        let (mut conditions, mut counts) = (Vec::new(), Vec::new());
        for outer in plan.outwards(id) {
            add_conditions(&plan[outer].condition, &mut conditions);
            counts.extend(plan[outer].count.clone().filter(|it| !it.is_known()));
        }
        // It makes no difference which of them stand on a module.
        conditions.sort_by_cached_key(|it| it.to_json().to_string());
        conditions.dedup_by_key(|it| it.fingerprint());
        let alias: Option<&str> = resource.extension.as_deref();
        let config: Option<&Value> = alias.and_then(|it| plan[resource.deployment].extension(it));
        Entry {
            resource: id,
            position,
            path: plan.symbols(id),
            id: resource.id.clone(),
            type_name: resource.type_name.clone(),
            name: resource.name.clone(),
            scope: resource.scope.clone(),
            extension: resource.extension.clone(),
            extension_config: config.map(|it| secrets.hide(it)).unwrap_or_default(),
            api_version: resource.api_version.clone(),
            body: secrets.hide(&plan.redacted_body(db, id)),
            options: resource.options.clone(),
            condition: combined("and", &conditions).unwrap_or(Value::Bool(true)),
            count: combined("mul", &counts).unwrap_or(Value::Int(1)),
        }
    }

    /// `None` for the resource of an extension, which has no id.
    pub(super) fn id_key(&self) -> Option<u64> {
        self.extension.is_none().then(|| self.id.id_fingerprint())
    }

    /// Its path without the indices of loops.
    pub(super) fn symbols(&self) -> Vec<&str> {
        let labels = self.path.iter();
        labels.filter_map(|it| it.split('[').next()).collect()
    }

    /// All that is compared once two resources are paired. What is not part of the request has an `@` before its name.
    pub fn content(&self) -> Value {
        let mut members = Members::default();
        if self.extension.is_none() {
            members.insert("apiVersion".into(), self.api_version.clone());
        }
        for (key, value) in self.body.as_object().into_iter().flatten() {
            // A description stays in the template.
            if key != "metadata" {
                members.insert(key.clone(), value.clone());
            }
        }
        for (option, arguments) in self.options.as_object().into_iter().flatten() {
            members.insert(format!("@{option}").into(), arguments.clone());
        }
        if self.extension_config.facts().max_length > 0 && !self.extension_config.is_null() {
            members.insert("@extension".into(), self.extension_config.clone());
        }
        for (key, value) in [("@condition", &self.condition), ("@count", &self.count)] {
            if !value.is_known() {
                members.insert(key.into(), value.clone());
            }
        }
        members.into()
    }
}

/// Whether a deployment with this body deletes the resources that its template lacks.
pub(super) fn is_complete_mode(body: &Value) -> bool {
    let mode = body.member("properties").and_then(|it| it.member("mode"));
    mode.and_then(Value::as_str)
        .is_some_and(|it| it.eq_ignore_ascii_case("complete"))
}

fn add_conditions(condition: &Value, all: &mut Vec<Value>) {
    match condition.as_unknown().map(Unknown::as_call) {
        None => {}
        Some(Some(("and", operands))) => {
            for operand in operands {
                add_conditions(operand, all);
            }
        }
        Some(_) => all.push(condition.clone()),
    }
}

fn combined(function: &str, operands: &[Value]) -> Option<Value> {
    match operands {
        [] => None,
        [only] => Some(only.clone()),
        _ => Some(Unknown::call(function, operands).into()),
    }
}
