//! One template's deployment: its plan, the order of its resources, nested deployments and their records.

use serde_json::{Map, Value, json};
use tricep_analysis::arm::{
    DEPLOYMENT_TYPE, Evaluator, Expression, read_loop, read_template_value,
};

use super::limits::{self, MAX_NAME_CHARACTERS, MAX_RESOURCES, own_properties};
use super::parameters::{is_secure, validate};
use super::reads::Read;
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
    /// Whether it is `existing`, and left out because nothing reads it or depends on it.
    pub(super) is_dropped: bool,
    pub(super) index: Option<i64>,
    /// The reads that are made before it is written.
    pub(super) reads: Vec<Read>,
    /// The positions of the instances that its `dependsOn` and its batch make it wait for.
    pub(super) awaited: Vec<usize>,
    scope: String,
    state: State,
}

#[derive(Clone)]
enum State {
    Waiting,
    Running,
    /// With the `properties` of the answer to its PUT, or why it or one of its dependencies failed.
    Done(Result<Value, String>),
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
        // A template that is rejected leaves the earlier record as it was.
        let output_reads = run.validate()?;
        run.cloud.history.insert(id.clone(), record.clone());
        run.deploy_resources()?;
        let outputs = run.outputs(&output_reads)?;
        // A deployment without resources makes no request that could fail.
        if !run.instances.is_empty() {
            run.cloud.step()?;
        }
        record["properties"]["provisioningState"] = "Succeeded".into();
        record["properties"]["outputs"] = outputs.clone().into();
        run.cloud.history.insert(id, record);
        Ok(outputs)
    }

    /// Evaluates a part of the template, in this turn of a resource's loop.
    pub(super) fn value(&mut self, part: &Value, index: Option<i64>) -> Result<Value, String> {
        let mut expression = read_template_value(part)?;
        limits::limit_strings(&mut expression);
        evaluator_at(index)
            .evaluate(self, &expression)
            .map_err(|error| error.message)
    }

    /// Deploys the instance after all that it depends on, unless that has happened, and gives the answer to its PUT.
    pub(super) fn finish(&mut self, position: usize) -> Result<Value, String> {
        let instance = &mut self.instances[position];
        match &instance.state {
            State::Running => return Err(format!("`{}` depends on itself", instance.id)),
            State::Done(result) => return result.clone(),
            State::Waiting => instance.state = State::Running,
        }
        let instance = instance.clone();
        let was_runtime = std::mem::take(&mut self.is_runtime);
        let result = self.run_instance(instance);
        self.is_runtime = was_runtime;
        self.instances[position].state = State::Done(result.clone());
        result
    }

    fn run_instance(&mut self, mut instance: Instance<'a>) -> Result<Value, String> {
        // Also under a false condition: its dependants inherit its dependencies.
        self.cloud.random.shuffle(&mut instance.awaited);
        for &other in &instance.awaited {
            self.finish(other)?;
        }
        if !instance.is_active {
            return Ok(Value::Null);
        }
        if !instance.is_existing() {
            self.make_reads(&instance.reads)?;
            return self.write(&instance);
        }
        match self.cloud.read(&instance.id)? {
            None if !instance.has_option("nullIfNotFound") => {
                Err(format!("`{}` was not found", instance.id))
            }
            _ => Ok(Value::Null),
        }
    }

    /// All that is checked before anything runs. Gives the reads of the outputs.
    fn validate(&mut self) -> Result<Vec<Read>, String> {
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
        let mut output_reads = Vec::new();
        for (_, output) in template["outputs"].as_object().into_iter().flatten() {
            output_reads.extend(self.reads_in(&output_value(output)?, None));
        }
        self.link(&output_reads)?;
        Ok(output_reads)
    }

    /// A failure stops only what waits for the resource that failed.
    fn deploy_resources(&mut self) -> Result<(), String> {
        let mut order: Vec<usize> = (0..self.instances.len()).collect();
        order.retain(|&position| self.instances[position].is_present());
        self.cloud.random.shuffle(&mut order);
        let mut outcome = Ok(());
        for position in order {
            let result = self.finish(position).map(drop);
            outcome = outcome.and(result);
        }
        outcome
    }

    fn outputs(&mut self, reads: &[Read]) -> Result<Map<String, Value>, String> {
        self.make_reads(reads)?;
        self.is_runtime = true;
        let template = self.template;
        let mut outputs = Map::new();
        for (name, output) in template["outputs"].as_object().into_iter().flatten() {
            let mut expression = output_value(output)?;
            limits::limit_strings(&mut expression);
            let value = Evaluator::default()
                .evaluate(self, &expression)
                .map_err(|error| error.message)?;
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
                let symbol =
                    index.map_or_else(|| symbol.to_owned(), |index| format!("{symbol}[{index}]"));
                let (scope, id) = match self.locate(definition, index) {
                    Ok(found) => found,
                    Err(error) if is_active => return Err(error),
                    // Under a false condition, a name need not be computable.
                    Err(_) => (String::new(), format!("unnamed {}", self.instances.len())),
                };
                let mut reads = Vec::new();
                if is_active {
                    reads = self.reads_in(&read_template_value(own_properties(definition))?, index);
                }
                self.instances.push(Instance {
                    definition,
                    symbol,
                    id,
                    is_active,
                    is_dropped: false,
                    index,
                    reads,
                    awaited: Vec::new(),
                    scope,
                    state: State::Waiting,
                });
            }
        }
        let deployed = self.instances.iter().filter(|it| !it.is_existing());
        if deployed.count() as i64 > MAX_RESOURCES {
            return Err(format!("there are more than {MAX_RESOURCES} resources"));
        }
        Ok(())
    }

    /// The scope and the id of a resource.
    fn locate(
        &mut self,
        definition: &Value,
        index: Option<i64>,
    ) -> Result<(String, String), String> {
        let own_scope = self.scope;
        let mut text = |name: &str| -> Result<Option<String>, String> {
            let value = self.value(&definition[name], index)?;
            Ok(value.as_str().map(str::to_lowercase))
        };
        let name = text("name")?.unwrap_or_default();
        let type_name = text("type")?.unwrap_or_default();
        let scope = match (text("scope")?, text("resourceGroup")?) {
            (Some(scope), _) => scope.trim_end_matches('/').to_owned(),
            (None, Some(group)) => format!("{SUBSCRIPTION}/resourcegroups/{group}"),
            (None, None) => own_scope.to_owned(),
        };
        let id = id_in(&scope, &type_name, &name)?;
        Ok((scope, id))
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
        if instance.has_option("onlyIfNotExists") && self.cloud.read(id)?.is_some() {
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
    /// Whether the deployment writes or fetches it.
    pub(super) fn is_present(&self) -> bool {
        self.is_active && !self.is_dropped
    }

    pub(super) fn is_existing(&self) -> bool {
        self.definition["existing"] == true
    }

    pub(super) fn has_option(&self, name: &str) -> bool {
        self.definition["@options"].get(name).is_some()
    }
}

/// An evaluator for this turn of a resource's loop.
pub(super) fn evaluator_at(index: Option<i64>) -> Evaluator {
    let mut evaluator = Evaluator::default();
    evaluator
        .copy_indices
        .extend(index.map(|index| ("".into(), index)));
    evaluator
}

fn output_value(output: &Value) -> Result<Expression, String> {
    match output.get("copy") {
        Some(copy) => read_loop(copy),
        None => read_template_value(&output["value"]),
    }
}
