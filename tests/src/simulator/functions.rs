//! The template functions that depend on the deployment.

use serde_json::{Value, json};
use tricep_analysis::arm::{Evaluated, Evaluator, Expression, Host, read_template_value};
use tricep_analysis::builtins::EvalError;

use super::run::Run;
use super::{SUBSCRIPTION, TENANT, id_in, limits};

impl Host for Run<'_> {
    fn call(&mut self, _: &mut Evaluator, name: &str, args: &[Value]) -> Evaluated {
        if name == limits::LIMITED_STRING {
            return limits::limited_string(&args[0]).map_err(EvalError::new);
        }
        let args: Vec<&str> = args.iter().filter_map(Value::as_str).collect();
        self.function(&name.to_lowercase(), &args)
            .map_err(EvalError::new)
    }
}

impl Run<'_> {
    pub(super) fn parameter(&mut self, name: &str) -> Result<Value, String> {
        let schema = self.template["parameters"]
            .get(name)
            .ok_or_else(|| format!("there is no parameter `{name}`"))?;
        self.given
            .get(name)
            .cloned()
            .map_or_else(|| self.value(&schema["defaultValue"], None), Ok)
    }

    pub(super) fn function(&mut self, name: &str, args: &[&str]) -> Result<Value, String> {
        let id = |scope: &str, type_name: &str, names: &[&str]| {
            id_in(scope, type_name, &names.join("/")).map(Value::from)
        };
        let is_in = |level: &str| self.scope.split('/').any(|part| part == level);
        match (name, args) {
            ("parameters", [name]) => self.parameter(name),
            ("variables", [name]) => self.variable(name),
            ("deployment", []) if is_in("resourcegroups") => Ok(json!({ "name": self.name })),
            ("deployment", []) => Ok(json!({ "name": self.name, "location": self.cloud.location })),
            ("resourcegroup", []) if is_in("resourcegroups") => {
                Ok(json!({ "id": self.scope, "location": "westeurope" }))
            }
            ("managementgroup", []) if is_in("managementgroups") => Ok(json!({ "id": self.scope })),
            ("subscription", []) if is_in("subscriptions") => {
                Ok(json!({ "id": SUBSCRIPTION, "subscriptionId": "one" }))
            }
            ("resourcegroup" | "managementgroup" | "subscription", []) => {
                Err(format!("this scope has no `{name}()`"))
            }
            ("resourceid", [type_name, names @ ..]) => id(self.scope, type_name, names),
            ("subscriptionresourceid", [type_name, names @ ..]) => {
                id(SUBSCRIPTION, type_name, names)
            }
            ("tenantresourceid", [type_name, names @ ..]) => id(TENANT, type_name, names),
            ("extensionresourceid", [scope, type_name, names @ ..]) => id(scope, type_name, names),
            _ if !self.is_runtime => Err(format!("`{name}` cannot stand here")),
            ("reference", [target]) => self.answer(target),
            ("reference", [target, _]) => Ok(self.fetch(target)?["properties"].clone()),
            ("reference", [target, _, _]) => self.full(target),
            ("references", [name, extent @ ..]) => {
                let items = self
                    .instances
                    .iter()
                    .filter(|it| it.is_active && it.definition["copy"]["name"] == *name);
                let symbols: Vec<String> = items.map(|it| it.symbol.clone()).collect();
                symbols
                    .iter()
                    .map(|it| {
                        if extent.is_empty() {
                            self.answer(it)
                        } else {
                            self.full(it)
                        }
                    })
                    .collect()
            }
            ("listkeys", [target, _]) => Ok(
                json!({ "keys": [{ "value": format!("key of {}", self.fetch(target)?["name"]) }] }),
            ),
            _ => Err(format!("`{name}` is not simulated")),
        }
    }

    fn variable(&mut self, name: &str) -> Result<Value, String> {
        let mut variables = read_template_value(&self.template["variables"])?;
        limits::limit_strings(&mut variables);
        let Expression::Object(all) = variables else {
            return Err("there are no variables".into());
        };
        let was_runtime = std::mem::take(&mut self.is_runtime);
        let value = match all
            .get(name)
            .ok_or_else(|| format!("there is no variable `{name}`"))?
        {
            Expression::Loop(repeated) => Evaluator::default().repeat(self, name, repeated),
            value => Evaluator::default().evaluate(self, value),
        };
        self.is_runtime = was_runtime;
        value.map_err(|error| error.message)
    }
}
