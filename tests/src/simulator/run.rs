//! One template's deployment: its plan, the order of its resources, nested deployments and their records.

use serde_json::{Map, Value, json};
use tricep_analysis::arm::{DEPLOYMENT_TYPE, Evaluator, read_loop, read_template_value};

use super::limits::{self, MAX_NAME_CHARACTERS, MAX_RESOURCES, own_properties};
use super::parameters::{is_secure, validate};
use super::{Cloud, GROUP, SUBSCRIPTION, id_in};

/// The members of a resource that are for Resource Manager, not for the provider.
const DIRECTIONS: [&str; 12] = [
    "@options",
    "apiVersion",
    "condition",
    "copy",
    "dependsOn",
    "existing",
    "metadata",
    "name",
    "resourceGroup",
    "scope",
    "subscriptionId",
    "type",
];

pub(super) struct Run<'a> {
    pub(super) cloud: &'a mut Cloud,
    /// As it was at the start, which is when a GET that waits for nothing may happen.
    pub(super) at_start: Cloud,
    pub(super) scope: &'a str,
    pub(super) name: &'a str,
    pub(super) template: &'a Value,
    pub(super) given: Map<String, Value>,
    pub(super) instances: Vec<Instance<'a>>,
    /// Whether `reference` and its kin may be called: only in `properties` and in outputs.
    pub(super) is_runtime: bool,
}

/// A resource, or one turn of its loop.
#[derive(Clone)]
pub(super) struct Instance<'a> {
    pub(super) definition: &'a Value,
    /// `r` or `r[0]`. Empty in a classic template.
    pub(super) symbol: String,
    pub(super) id: String,
    pub(super) is_active: bool,
    index: Option<i64>,
    scope: String,
    state: State,
}

#[derive(Clone)]
enum State {
    Waiting,
    Running,
    /// With the `properties` of the answer to its PUT.
    Done(Value),
}

impl<'a> Run<'a> {
    /// Gives the outputs as the record holds them.
    pub(super) fn deploy(
        cloud: &'a mut Cloud,
        scope: &'a str,
        name: &'a str,
        template: &'a Value,
        given: Map<String, Value>,
    ) -> Result<Map<String, Value>, String> {
        let id = id_in(scope, DEPLOYMENT_TYPE, name)?;
        let location = (!scope.contains("/resourcegroups/")).then_some(cloud.location);
        if name.len() > MAX_NAME_CHARACTERS {
            return Err(format!("the name `{name}` is too long"));
        }
        if name != "main"
            && cloud
                .history
                .get(&id)
                .is_some_and(|old| old["location"].as_str() != location)
        {
            return Err(format!("the name `{name}` is bound to another location"));
        }
        cloud.step()?;
        let is_shown = |(name, _): &(&String, &Value)| !is_secure(&template["parameters"][name]);
        let shown: Map<String, Value> = given
            .iter()
            .filter(is_shown)
            .map(|(name, it)| (name.clone(), it.clone()))
            .collect();
        let mut record = json!({ "location": location, "properties": { "provisioningState": "Failed", "parameters": shown } });
        cloud.history.insert(id.clone(), record.clone());
        let at_start = cloud.clone();
        let mut run = Run {
            cloud,
            at_start,
            scope,
            name,
            template,
            given,
            instances: Vec::new(),
            is_runtime: false,
        };
        let outputs = run.all()?;
        run.cloud.step()?;
        record["properties"]["provisioningState"] = "Succeeded".into();
        record["properties"]["outputs"] = outputs.clone().into();
        run.cloud.history.insert(id, record);
        Ok(outputs)
    }

    /// Evaluates a part of the template, in this turn of a resource's loop.
    pub(super) fn value(&mut self, part: &Value, index: Option<i64>) -> Result<Value, String> {
        let mut evaluator = Evaluator::default();
        evaluator
            .copy_indices
            .extend(index.map(|index| ("".into(), index)));
        evaluator
            .evaluate(self, &read_template_value(part)?)
            .map_err(|error| error.message)
    }

    /// Deploys the instance after all that it depends on, unless that has happened, and gives the answer to its PUT.
    pub(super) fn finish(&mut self, position: usize) -> Result<Value, String> {
        match std::mem::replace(&mut self.instances[position].state, State::Running) {
            State::Running => {
                return Err(format!(
                    "`{}` depends on itself",
                    self.instances[position].id
                ));
            }
            State::Done(answer) => {
                self.instances[position].state = State::Done(answer.clone());
                return Ok(answer);
            }
            State::Waiting => {}
        }
        let (instance, was_runtime) = (
            self.instances[position].clone(),
            std::mem::take(&mut self.is_runtime),
        );
        let mut awaited = self.dependencies(position)?;
        self.cloud.random.shuffle(&mut awaited);
        awaited
            .into_iter()
            .try_for_each(|other| self.deploy_if_active(other))?;
        let answer = if instance.is_existing() {
            Value::Null
        } else {
            self.write(&instance)?
        };
        (self.instances[position].state, self.is_runtime) =
            (State::Done(answer.clone()), was_runtime);
        Ok(answer)
    }

    fn all(&mut self) -> Result<Map<String, Value>, String> {
        let template = self.template;
        limits::check(template)?;
        if let Some(name) = self
            .given
            .keys()
            .find(|name| template["parameters"].get(name).is_none())
        {
            return Err(format!("there is no parameter `{name}`"));
        }
        for (name, schema) in template["parameters"].as_object().into_iter().flatten() {
            validate(&self.parameter(name)?, schema, template)
                .map_err(|reason| format!("parameter `{name}`: {reason}"))?;
        }
        self.plan()?;
        let mut order: Vec<usize> = (0..self.instances.len()).collect();
        self.cloud.random.shuffle(&mut order);
        order
            .into_iter()
            .try_for_each(|position| self.deploy_if_active(position))?;
        self.is_runtime = true;
        // A false condition does not keep a resource's reads from being made.
        for instance in self.instances.clone().iter().filter(|it| !it.is_active) {
            self.value(own_properties(instance.definition), instance.index)?;
        }
        let mut outputs = Map::new();
        for (name, output) in template["outputs"].as_object().into_iter().flatten() {
            let value = match output.get("copy") {
                Some(copy) => Evaluator::default()
                    .evaluate(self, &read_loop(copy)?)
                    .map_err(|error| error.message)?,
                None => self.value(&output["value"], None)?,
            };
            validate(&value, output, template)
                .map_err(|reason| format!("output `{name}`: {reason}"))?;
            outputs.insert(name.clone(), json!({ "value": value }));
        }
        Ok(outputs)
    }

    fn plan(&mut self) -> Result<(), String> {
        let definitions: Vec<(&str, &'a Value)> = match &self.template["resources"] {
            Value::Object(named) => named
                .iter()
                .map(|(symbol, it)| (symbol.as_str(), it))
                .collect(),
            listed => listed
                .as_array()
                .into_iter()
                .flatten()
                .map(|it| ("", it))
                .collect(),
        };
        for (symbol, definition) in definitions {
            let count = self.value(&definition["copy"]["count"], None)?.as_i64();
            if count.is_some_and(|count| !(0..=MAX_RESOURCES).contains(&count)) {
                return Err(format!(
                    "the count of `{symbol}` is not from 0 to {MAX_RESOURCES}"
                ));
            }
            if count.is_some_and(|count| {
                count > 0 && definition["copy"]["batchSize"].as_i64() > Some(count)
            }) {
                return Err(format!("a batch of `{symbol}` is larger than its loop"));
            }
            for index in count.map_or(vec![None], |count| (0..count).map(Some).collect()) {
                let is_active = self.value(&definition["condition"], index)? != false;
                let mut text = |name: &str| {
                    Ok::<_, String>(
                        self.value(&definition[name], index)?
                            .as_str()
                            .map(str::to_lowercase),
                    )
                };
                let (name, type_name) = (
                    text("name")?.unwrap_or_default(),
                    text("type")?.unwrap_or_default(),
                );
                let scope = match (text("scope")?, text("resourceGroup")?) {
                    (Some(scope), _) => scope.trim_end_matches('/').to_owned(),
                    (None, Some(group)) => format!("{SUBSCRIPTION}/resourcegroups/{group}"),
                    (None, None) => self.scope.to_owned(),
                };
                let id = id_in(&scope, &type_name, &name)?;
                if is_active
                    && self
                        .instances
                        .iter()
                        .any(|other| other.is_active && other.id == id)
                {
                    return Err(format!("`{id}` is in the template twice"));
                }
                let symbol =
                    index.map_or_else(|| symbol.to_owned(), |index| format!("{symbol}[{index}]"));
                self.instances.push(Instance {
                    definition,
                    symbol,
                    id,
                    is_active,
                    index,
                    scope,
                    state: State::Waiting,
                });
            }
        }
        if self.instances.len() as i64 > MAX_RESOURCES {
            return Err(format!("there are more than {MAX_RESOURCES} resources"));
        }
        Ok(())
    }

    /// An `existing` resource counts only when it is read.
    fn deploy_if_active(&mut self, position: usize) -> Result<(), String> {
        let instance = &self.instances[position];
        if instance.is_active && !instance.is_existing() {
            self.finish(position).map(drop)
        } else {
            Ok(())
        }
    }

    fn dependencies(&mut self, position: usize) -> Result<Vec<usize>, String> {
        let Instance {
            definition, index, ..
        } = self.instances[position];
        let mut awaited = Vec::new();
        for entry in self
            .value(&definition["dependsOn"], index)?
            .as_array()
            .into_iter()
            .flatten()
        {
            let name = entry.as_str().unwrap_or_default();
            let is_named = |it: &Instance<'_>| {
                it.symbol == name
                    || it.id.eq_ignore_ascii_case(name)
                    || it.definition["copy"]["name"] == name
            };
            let found: Vec<usize> = (0..self.instances.len())
                .filter(|&it| is_named(&self.instances[it]))
                .collect();
            if found.is_empty() && self.template["resources"].get(name).is_none() {
                return Err(format!(
                    "`dependsOn` names `{name}`, which is not in the template"
                ));
            }
            awaited.extend(found);
        }
        if let Some((size, index)) = definition["copy"]["batchSize"].as_i64().zip(index) {
            let first = position - index as usize;
            awaited.extend(first..first + (index - index % size) as usize);
        }
        Ok(awaited)
    }

    fn write(&mut self, instance: &Instance<'a>) -> Result<Value, String> {
        let (definition, id) = (instance.definition, &instance.id);
        let type_name = definition["type"]
            .as_str()
            .unwrap_or_default()
            .to_lowercase();
        if type_name.eq_ignore_ascii_case(DEPLOYMENT_TYPE) {
            return self.nest(instance);
        }
        self.cloud.declared.insert(id.clone());
        // Whatever arguments the option has.
        if definition["@options"].get("onlyIfNotExists").is_some()
            && self.cloud.resources.contains_key(id)
        {
            return Ok(json!({}));
        }
        let mut members = definition.as_object().cloned().unwrap_or_default();
        members.retain(|name, _| !DIRECTIONS.contains(&name.as_str()));
        let properties = members.shift_remove("properties").unwrap_or_default();
        let mut body = self.value(&members.into(), instance.index)?;
        self.is_runtime = true;
        body["properties"] = self.value(&properties, instance.index)?;
        self.cloud.put(id, &type_name, body)
    }

    fn nest(&mut self, instance: &Instance<'a>) -> Result<Value, String> {
        let (definition, properties) = (instance.definition, &instance.definition["properties"]);
        let is_in_group = instance.scope.contains("/resourcegroups/");
        if self
            .value(&definition["location"], instance.index)?
            .is_null()
            != is_in_group
        {
            return Err(
                "a deployment has a location exactly when it is above a resource group".into(),
            );
        }
        if is_in_group
            && instance.scope != GROUP
            && !self.cloud.resources.contains_key(&instance.scope)
        {
            return Err(format!("there is no `{}` to deploy to", instance.scope));
        }
        if properties["expressionEvaluationOptions"]["scope"] != "inner" {
            return Err("only templates with the inner scope are simulated".into());
        }
        if properties["mode"] != "Incremental" {
            return Err("the mode of a nested deployment must be Incremental".into());
        }
        self.is_runtime = true;
        let arguments = self.value(&properties["parameters"], instance.index)?;
        let given = arguments
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, it)| (name.clone(), it["value"].clone()));
        let name = instance.id.rsplit('/').next().unwrap_or_default();
        let outputs = Run::deploy(
            self.cloud,
            &instance.scope,
            name,
            &properties["template"],
            given.collect(),
        )?;
        Ok(json!({ "outputs": outputs }))
    }
}

impl Instance<'_> {
    pub(super) fn is_done(&self) -> bool {
        matches!(self.state, State::Done(_))
    }

    pub(super) fn is_existing(&self) -> bool {
        self.definition["existing"] == true
    }
}
