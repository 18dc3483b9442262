//! Hides the secrets in a plan that neither a type nor a property's name gives away.
//!
//! A password that is hidden where it is set is often spelt out again in a connection string. So the texts of all
//! secrets are collected from the whole plan, and a value that holds one is hidden too.

use rustc_hash::FxHashSet;
use tricep_analysis::arm::eval::Members;
use tricep_analysis::db::Db;
use tricep_analysis::hir::Name;
use tricep_analysis::secrets::is_secret_name;

use crate::{Kind, Plan, Value, concealed};

/// A shorter text would turn up inside others by chance.
const SHORTEST: usize = 6;

/// What stands before a secret in a connection string.
const CREDENTIALS: [&str; 5] = ["accesskey=", "accountkey=", "password=", "pwd=", "secret="];

/// The known texts of a plan's secrets.
#[derive(Default, PartialEq, Eq)]
pub struct SecretTexts(FxHashSet<Name>);

impl SecretTexts {
    pub fn of(db: &dyn Db, plan: &Plan) -> SecretTexts {
        let mut texts = SecretTexts::default();
        let written = plan.written();
        for &id in &written {
            texts.add(&plan.redacted_body(db, id));
        }
        for deployment in &plan.deployments {
            for binding in deployment.parameters.iter().chain(&deployment.outputs) {
                if is_secret_setting(&binding.name, &binding.value) {
                    texts.add(&concealed(&binding.value));
                } else {
                    texts.add(&binding.value);
                }
            }
        }
        // Vaults also keep the names of resources, which are shown anyway, and stand in many ids.
        for name in written.iter().filter_map(|&id| plan[id].name.as_str()) {
            for segment in name.split('/') {
                texts.0.remove(segment);
            }
        }
        texts
    }

    /// A secure object is left out, since most of its texts are as plain as a location.
    fn add(&mut self, value: &Value) {
        if !value.has_secret() {
            return;
        }
        let text = value.concealed_text().filter(|it| it.len() >= SHORTEST);
        self.0.extend(text.map(Name::from));
        let members = value.as_object().into_iter().flat_map(Members::values);
        for inner in value.as_array().into_iter().flatten().chain(members) {
            self.add(inner);
        }
    }

    /// `value`, which is an output or a redacted body, in a form that can be shown.
    pub fn hide(&self, value: &Value) -> Value {
        if let Some(items) = value.as_array() {
            let items = items.iter().map(|it| self.hide(it));
            return items.collect::<Vec<Value>>().into();
        }
        if let Some(members) = value.as_object() {
            // As in `{ name: 'DB_PASSWORD', value: '...' }`.
            let setting = value.member("name").and_then(Value::as_str);
            let shown = |(key, member): (&Name, &Value)| {
                let name = setting.filter(|_| key == "value").unwrap_or(key);
                let shown = if is_secret_setting(name, member) {
                    concealed(member)
                } else {
                    self.hide(member)
                };
                (key.clone(), shown)
            };
            return members.iter().map(shown).collect::<Members>().into();
        }
        if self.is_in(value) {
            return concealed(value);
        }
        value.clone()
    }

    /// Also in the expression that an unknown is written as.
    fn is_in(&self, value: &Value) -> bool {
        let holds = |text: &str| self.0.iter().any(|it| text.contains(it.as_str()));
        let mut known = value.pieces().iter().filter_map(Value::as_str);
        known.any(|text| holds(text) || has_credential(text))
            || !self.0.is_empty() && !value.is_known() && holds(&value.to_expression().to_string())
    }
}

/// A reference to a vault only says where the secret is kept.
fn is_secret_setting(name: &str, value: &Value) -> bool {
    let start = value.pieces().first().and_then(Value::as_str);
    value.kind() == Some(Kind::String)
        && start.is_some_and(|it| !it.starts_with("@Microsoft.KeyVault("))
        && is_secret_name(name)
}

/// In a script, what follows is usually a variable.
fn has_credential(text: &str) -> bool {
    let is_set = |rest: &str| rest.starts_with(|it: char| !";$\"'{%& \r\n".contains(it));
    let text = text.to_ascii_lowercase();
    let mut found = CREDENTIALS.iter().flat_map(|key| text.match_indices(key));
    found.any(|(start, key)| is_set(&text[start + key.len()..]))
}
