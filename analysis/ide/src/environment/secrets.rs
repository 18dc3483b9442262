//! Hides the values that are secret because of where they go.
//!
//! The evaluator conceals what is declared as secure, from there on. But a password may also start as a plain variable
//! or parameter, and only become a secret three modules later. So the texts that end up in a secret place are collected
//! from the whole plan, and a value that holds one of them is hidden wherever it is met.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::arm::eval::Members;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, Entry, Expr, ExprId, Name};
use tricep_analysis::secrets::is_secret_name;
use tricep_plan::{DeploymentId, Kind, Plan, SecretTexts, Value, concealed};

use super::calls::Call;
use super::planned;

/// A shorter text would turn up inside others by chance, so it hides only a value that equals it.
const SHORTEST_PART: usize = 6;

#[derive(Default, PartialEq, Eq)]
pub struct Secrets {
    texts: FxHashSet<Name>,
    /// What the plan view hides, so that a hover shows no more than that.
    of_plan: SecretTexts,
}

/// Those of the plan of `root`.
#[salsa::tracked(lru = 16)]
pub fn secrets_of(db: &dyn Db, root: File) -> Arc<Secrets> {
    let mut secrets = Secrets::default();
    if let Ok(planned) = planned(db, root) {
        let plan = &planned.plan;
        for id in plan.written() {
            db.unwind_if_revision_cancelled();
            secrets.add_hidden(&plan[id].body, &plan.redacted_body(db, id));
        }
        secrets.add_arguments(db, plan);
        secrets.of_plan = SecretTexts::of(db, plan);
    }
    Arc::new(secrets)
}

impl Secrets {
    /// `value` in a form that can be shown. `name` is that of the property or the declaration that has it.
    pub(super) fn showable(&self, name: &str, value: &Value) -> Value {
        self.of_plan.hide(&self.hide(name, value))
    }

    fn hide(&self, name: &str, value: &Value) -> Value {
        let is_text = !matches!(value.kind(), Some(Kind::Bool | Kind::Int));
        if is_text && is_secret_name(name) {
            return concealed(value);
        }
        if let Some(items) = value.as_array() {
            let items = items.iter().map(|it| self.hide("", it));
            return items.collect::<Vec<Value>>().into();
        }
        if let Some(members) = value.as_object() {
            let members = members.iter();
            let members = members.map(|(key, it)| (key.clone(), self.hide(key, it)));
            return members.collect::<Members>().into();
        }
        let mut texts = value.pieces().iter().filter_map(Value::as_str);
        if texts.any(|text| self.is_in(text)) {
            return concealed(value);
        }
        value.clone()
    }

    fn is_in(&self, text: &str) -> bool {
        let mut long = self.texts.iter().filter(|it| it.len() >= SHORTEST_PART);
        self.texts.contains(text) || long.any(|it| text.contains(it.as_str()))
    }

    /// Adds the texts in `plain` that `hidden`, which is the same value, has as secrets.
    fn add_hidden(&mut self, plain: &Value, hidden: &Value) {
        if !hidden.has_secret() {
            return;
        }
        if let Value::String(text) = plain {
            self.texts.insert(text.clone());
        }
        for (position, item) in plain.as_array().into_iter().flatten().enumerate() {
            let items = hidden.as_array();
            self.add_hidden(
                item,
                items.and_then(|it| it.get(position)).unwrap_or(hidden),
            );
        }
        for (key, member) in plain.as_object().into_iter().flatten() {
            self.add_hidden(member, member_of(hidden, key));
        }
    }

    /// Adds what Bicep files pass to the secure parameters of their modules.
    fn add_arguments(&mut self, db: &dyn Db, plan: &Plan) {
        let mut callers: FxHashMap<DeploymentId, Call<'_, '_>> = FxHashMap::default();
        for deployment in &plan.deployments {
            let parameters = &deployment.parameters;
            if let Some(call) = deployment.call.map(|it| &plan[it])
                && parameters.iter().any(|it| it.value.has_secret())
                && let Some(module) = call.source.map(|it| it.decl(db))
                && let Some(params) = module.body(db).field("params")
            {
                let caller = callers
                    .entry(call.deployment)
                    .or_insert_with(|| Call::new(db, plan, call.deployment, None));
                let received = parameters.iter().map(|it| (&*it.name, it.value.clone()));
                self.add_passed(db, caller, module, params, &Value::object(received));
            }
        }
    }

    /// `received` is what the module made of the value of `expr`.
    fn add_passed<'db>(
        &mut self,
        db: &'db dyn Db,
        caller: &Call<'_, 'db>,
        module: Decl<'db>,
        expr: ExprId,
        received: &Value,
    ) {
        if !received.has_secret() {
            return;
        }
        let body = module.body(db);
        // What is spread has no fixed positions, so each item is held against all that arrived.
        let items = received.as_array();
        let items = items.unwrap_or(std::slice::from_ref(received));
        let mut parts: Vec<(ExprId, &Value)> = Vec::new();
        match &body[expr] {
            Expr::Object(entries) => {
                for entry in entries {
                    parts.push(match *entry {
                        Entry::Property { key, value, .. } => match body.string(key) {
                            Some(name) => (value, member_of(received, name)),
                            None => (value, received),
                        },
                        Entry::Spread(operand) => (operand, received),
                    });
                }
            }
            Expr::Array(written) => {
                for &part in written {
                    parts.extend(items.iter().map(|item| (part, item)));
                }
            }
            &Expr::For { body: inner, .. } => parts.extend(items.iter().map(|it| (inner, it))),
            &Expr::Ternary {
                then, otherwise, ..
            } => parts.extend([(then, received), (otherwise, received)]),
            &Expr::Spread(operand) => {
                for value in caller.values(module, operand) {
                    for item in value.as_array().unwrap_or_default() {
                        self.add_hidden(item, received);
                    }
                }
            }
            _ => {
                for value in caller.values(module, expr) {
                    self.add_hidden(&value, received);
                }
            }
        }
        for (part, received) in parts {
            db.unwind_if_revision_cancelled();
            self.add_passed(db, caller, module, part, received);
        }
    }
}

/// Each member of an object that is secret as a whole is a secret.
fn member_of<'v>(hidden: &'v Value, key: &str) -> &'v Value {
    match hidden.as_object() {
        Some(_) => hidden.member(key).unwrap_or(&Value::Null),
        None => hidden,
    }
}
