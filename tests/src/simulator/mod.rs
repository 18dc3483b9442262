//! A model of Azure Resource Manager that runs emitted templates. `docs/dialect.md` lists what it assumes.
//!
//! Where the real order is not defined, it takes a random one or the least helpful one.

mod functions;
mod graph;
mod limits;
mod parameters;
mod providers;
mod reads;
mod run;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

pub use self::providers::Stored;
use self::run::Run;

pub const SUBSCRIPTION: &str = "/subscriptions/one";
pub const GROUP: &str = "/subscriptions/one/resourcegroups/main";
pub const MANAGEMENT_GROUP: &str = "/providers/microsoft.management/managementgroups/top";
pub const TENANT: &str = "";

/// Ids are in lower case throughout.
#[derive(Clone)]
pub struct Cloud {
    pub resources: BTreeMap<String, Stored>,
    /// The record of each deployment, as a GET gives it.
    pub history: BTreeMap<String, Value>,
    /// What the last deployment wrote, in order.
    pub puts: Vec<String>,
    /// What the last deployment deleted.
    pub deleted: Vec<String>,
    /// Makes one step of the next deployment fail, after this many others. Whatever does not wait for it goes on.
    pub fail_after: Option<usize>,
    /// Where deployments above a resource group keep their records.
    pub location: &'static str,
    random: fastrand::Rng,
    clock: u64,
    /// What the running deployment has declared, at any depth.
    declared: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Incremental,
    /// Deletes whatever the group holds and the template does not declare, as a stack can too.
    Complete,
}

impl Cloud {
    pub fn new(seed: u64) -> Cloud {
        Cloud {
            resources: BTreeMap::new(),
            history: BTreeMap::new(),
            puts: Vec::new(),
            deleted: Vec::new(),
            fail_after: None,
            location: "westeurope",
            random: fastrand::Rng::with_seed(seed),
            clock: 0,
            declared: BTreeSet::new(),
        }
    }

    /// Takes the value of each parameter, and gives that of each output.
    pub fn deploy(
        &mut self,
        scope: &str,
        template: &Value,
        parameters: &Value,
        mode: Mode,
    ) -> Result<Value, String> {
        (self.puts, self.deleted, self.declared) = Default::default();
        let given = parameters.as_object().cloned().unwrap_or_default();
        let outputs = Run::deploy(self, scope, "main", template, given);
        self.fail_after = None;
        let outputs: Map<String, Value> = outputs?
            .into_iter()
            .map(|(name, it)| (name, it["value"].clone()))
            .collect();
        if mode == Mode::Complete {
            let is_spare =
                |id: &&String| id.starts_with(&format!("{scope}/")) && !self.declared.contains(*id);
            self.deleted = self.resources.keys().filter(is_spare).cloned().collect();
            self.deleted.clone().iter().for_each(|id| self.delete(id));
        }
        Ok(outputs.into())
    }

    /// With its children and extension resources.
    pub fn delete(&mut self, id: &str) {
        self.resources
            .retain(|other, _| other != id && !other.starts_with(&format!("{id}/")));
    }

    /// What is left when all that a provider computes is ignored.
    pub fn writable_state(&self) -> BTreeMap<&str, (&Value, bool)> {
        self.resources
            .iter()
            .map(|(id, stored)| (id.as_str(), (&stored.written, stored.has_failed)))
            .collect()
    }

    /// Counts down to the failure that was asked for.
    fn step(&mut self) -> Result<(), String> {
        self.clock += 1;
        match &mut self.fail_after {
            Some(0) => {
                self.fail_after = None;
                return Err("a request was made to fail".into());
            }
            Some(left) => *left -= 1,
            None => {}
        }
        Ok(())
    }
}

/// The id of a resource in `scope`, from its full type and its name with slashes.
fn id_in(scope: &str, type_name: &str, name: &str) -> Result<String, String> {
    let (namespace, types) = type_name
        .split_once('/')
        .ok_or_else(|| format!("`{type_name}` is no type"))?;
    if types.split('/').count() != name.split('/').count() {
        return Err(format!(
            "`{name}` has the wrong number of segments for `{type_name}`"
        ));
    }
    let path: String = types
        .split('/')
        .zip(name.split('/'))
        .map(|(kind, name)| format!("/{kind}/{name}"))
        .collect();
    let is_group = type_name.eq_ignore_ascii_case("Microsoft.Resources/resourceGroups");
    Ok(if is_group {
        format!("{scope}{path}")
    } else {
        format!("{scope}/providers/{namespace}{path}")
    }
    .to_lowercase())
}
