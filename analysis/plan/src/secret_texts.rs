//! Hides the secrets in a plan that neither a type nor a property's name gives away.
//!
//! A password that is hidden where it is set is often spelt out again in a connection string. So the texts of all
//! secrets are collected from the whole plan, and a value that holds one is hidden too.

use rustc_hash::FxHashSet;
use tricep_analysis::arm::eval::{Members, Unknown};
use tricep_analysis::db::Db;
use tricep_analysis::hir::Name;
use tricep_analysis::secrets::is_secret_name;

use crate::{Plan, Value, concealed};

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
            if members.keys().any(|key| self.is_in(key)) {
                return concealed(value);
            }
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
        let mut known = value.pieces().iter().filter_map(Value::as_str);
        if known.any(|text| self.is_in(text) || has_credential(text)) {
            return concealed(value);
        }
        self.hide_operands(value).unwrap_or_else(|| value.clone())
    }

    /// Whether a parameter with this name and value holds anything that `hide` hides.
    pub(crate) fn hides_parameter(&self, name: &str, value: &Value) -> bool {
        self.hide(&Value::object([(name, value.clone())]))
            .has_secret()
    }

    /// An unknown is written as its expression, which spells out its operands. `None` if those hold no secret.
    fn hide_operands(&self, value: &Value) -> Option<Value> {
        let hide_all = |operands: &[Value]| {
            let hidden: Vec<Value> = operands.iter().map(|it| self.hide(it)).collect();
            (hidden != operands).then_some(hidden)
        };
        let unknown: &Unknown = value.as_unknown()?;
        if let Some((function, args)) = unknown.as_call() {
            return Some(Unknown::call(function, &hide_all(args)?).into());
        }
        if let Some((base, key)) = unknown.as_access() {
            let hidden: Vec<Value> = hide_all(&[base.clone(), key.clone()])?;
            return Some(Unknown::access(&hidden[0], &hidden[1]).into());
        }
        match value.pieces() {
            [only] if std::ptr::eq(only, value) => None,
            pieces => Some(Value::concatenated(&hide_all(pieces)?)),
        }
    }

    fn is_in(&self, text: &str) -> bool {
        self.0.iter().any(|it| text.contains(it.as_str()))
    }

    /// Takes each secret out of the values that `message` quotes, also where one is cut short.
    pub(crate) fn hide_in_message(&self, message: &mut String) {
        // What comes before the first value is the message's own wording.
        let mut values: String = message.split_off(message.find('\'').unwrap_or(message.len()));
        let mut texts: Vec<String> = self
            .0
            .iter()
            .map(|it| Value::String(it.clone()).to_string())
            .collect();
        // One may hold another.
        texts.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        for quoted in &texts {
            let text: &str = &quoted[1..quoted.len() - 1];
            values = values.replace(text, "<secret>");
            if let Some((before, after)) = values.split_once('…')
                && let Some(start) = (0..before.len())
                    .find(|&start| before.get(start..).is_some_and(|end| text.starts_with(end)))
            {
                values = format!("{}…{after}", &before[..start]);
            }
        }
        *message += &values;
    }
}

fn is_secret_setting(name: &str, value: &Value) -> bool {
    is_secret_name(name) && spells_text(value)
}

/// Whether a string's own text is written out, at least in part. A reference to a vault only says where it is kept.
fn spells_text(value: &Value) -> bool {
    match value.as_unknown().and_then(Unknown::as_call) {
        Some(("if", [_, choices @ ..]) | ("coalesce", choices)) => choices.iter().any(spells_text),
        _ => {
            let mut known = value.pieces().iter().filter_map(Value::as_str);
            known
                .next()
                .is_some_and(|it| !it.starts_with("@Microsoft.KeyVault("))
        }
    }
}

/// In a script, what follows is usually a variable.
fn has_credential(text: &str) -> bool {
    let is_set = |rest: &str| rest.starts_with(|it: char| !";$\"'{%& \r\n".contains(it));
    let text = text.to_ascii_lowercase();
    let mut found = CREDENTIALS.iter().flat_map(|key| text.match_indices(key));
    found.any(|(start, key)| is_set(&text[start + key.len()..]))
}
