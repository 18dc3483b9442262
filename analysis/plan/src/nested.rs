//! Module calls and other nested deployments: their arguments, their templates, and the records that they leave.

use std::sync::Arc;

use tricep_analysis::arm::eval::{
    Alphabet, Causes, Error, ErrorKind, Evaluated, Evaluator, Members, Scope, Unknown, Value,
};
use tricep_analysis::arm::{
    Expression, Module, Template, has_inner_scope, read_template, source_template, write,
};
use tricep_analysis::hir::Name;

use crate::context::{DEPLOYMENT_NAME_ALPHABET, MAX_DEPLOYMENT_NAME};
use crate::dependencies::key;
use crate::planner::{Argument, Frame, Start, Unassigned};
use crate::redact::concealed_members;
use crate::{Binding, Certainty, Deployment, FailureKind, ResourceId, Subject};

const INVALID_DEPLOYMENT: &str = "InvalidDeployment";
/// Every file of a project gets a plan for its findings, so each must cost far less than the budget allows.
const MAX_DEPTH_FOR_FINDINGS: usize = 6;
const MAX_MODULES_FOR_FINDINGS: usize = 2000;

/// A nested deployment's template, with the unknowns that its caller has put into it.
struct Computed {
    template: Template,
    captured: Vec<(Name, Value)>,
}

impl<'f> Frame<'f, '_> {
    /// The `properties` of a nested deployment, whose arguments are set aside in its `Instance`.
    pub(crate) fn module_properties(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        id: ResourceId,
        properties: &'f Expression,
    ) -> Evaluated {
        let Expression::Object(properties) = properties else {
            let (computed, causes) = evaluator.traced(|it| it.evaluate(self, properties));
            let computed = computed?;
            let entries = computed.member("parameters").unwrap_or(&Value::Null);
            self.instance(id).arguments = listed_arguments(evaluator, entries, causes)?;
            // Arguments may be secrets, which only the nested template can tell.
            let mut members = computed.as_object().cloned().unwrap_or_default();
            members.retain(|key, _| !key.eq_ignore_ascii_case("parameters"));
            return Ok(members.into());
        };
        let is_inner = has_inner_scope(
            properties.field("expressionEvaluationOptions"),
            self.template.language,
        );
        let mut evaluated = Members::default();
        self.instance(id).arguments = Some(Vec::new());
        for (key, expression) in properties.named() {
            if key.eq_ignore_ascii_case("parameters") {
                self.instance(id).arguments = None;
                self.instance(id).arguments = self.arguments(evaluator, id, expression)?;
                continue;
            }
            let is_own_template =
                is_inner && matches!(expression, Expression::Object(_) | Expression::Null);
            if !(is_own_template && key.eq_ignore_ascii_case("template")) {
                evaluated.insert(key.into(), evaluator.evaluate(self, expression)?);
            }
        }
        Ok(evaluated.into())
    }

    /// `None` if not even their names are known.
    fn arguments(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        id: ResourceId,
        parameters: &Expression,
    ) -> Evaluated<Option<Vec<Argument>>> {
        let mut arguments = Vec::new();
        // One at a time where that is possible, so that each has its own causes and fails alone.
        if let Expression::Object(entries) = parameters
            && entries.named().count() == entries.0.len()
        {
            for (name, entry) in entries.named() {
                let (result, causes) = evaluator.traced(|evaluator| {
                    let entry = evaluator.evaluate(self, entry)?;
                    argument_value(evaluator, &entry)
                });
                let value = self.recover(Subject::Resource(id), result)?;
                arguments.push(Argument {
                    name: name.into(),
                    value,
                    causes,
                });
            }
            return Ok(Some(arguments));
        }
        let (entries, causes) = evaluator.traced(|evaluator| evaluator.evaluate(self, parameters));
        listed_arguments(evaluator, &entries?, causes)
    }

    /// Gives the round in which the nested deployment is done, or `None` if it has failed.
    pub(crate) fn run_module(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        id: ResourceId,
        round: u32,
    ) -> Evaluated<Option<u32>> {
        // The check compares the call with each deployment around it.
        let depth = self.planner.plan.trail(self.id).count();
        self.planner.budget.spend(depth * size_of::<Deployment>())?;
        self.check_module_call(id);
        let count = self.planner.plan.deployments.len();
        let is_far = depth >= MAX_DEPTH_FOR_FINDINGS || count > MAX_MODULES_FOR_FINDINGS;
        if self.planner.is_for_findings && is_far {
            return Ok(Some(round));
        }
        if self.planner.live.deploys() && self.instance(id).has_failed {
            return Ok(None);
        }
        let computed;
        let shared: Arc<Template>;
        let mut settings = evaluator.settings;
        let (mut file, mut captured) = (None, Vec::new());
        let template = match &self.instance(id).definition.module {
            Some(Module::Inline(inline)) => inline.template().map_err(malformed),
            Some(Module::File {
                file: module,
                overrides_allowed,
            }) => {
                file = Some(*module);
                settings.ignores_allowed_values |= overrides_allowed;
                match self.planner.db.map(|db| source_template(db, *module)) {
                    Some(Ok(template)) => {
                        shared = template.clone();
                        Ok(&*shared)
                    }
                    _ => Err(Error::unsupported("The module cannot be built.")),
                }
            }
            None => match self.computed_template(id) {
                Ok(result) => {
                    (computed, captured) = (result.template, result.captured);
                    Ok(&computed)
                }
                Err(error) => Err(error),
            },
        };
        let arguments = self.instance(id).arguments.take();
        if let (Err(_), Some(arguments)) = (&template, &arguments) {
            self.keep_arguments(id, arguments);
        }
        let call = &self.planner.plan[id];
        let outcome = template.map(|template| Start {
            template,
            file,
            call: Some(id),
            name: call.name.clone(),
            scope: call.scope.clone(),
            location: call.body.member("location").cloned(),
            unassigned: if arguments.is_some() {
                Unassigned::Default
            } else {
                Unassigned::Unknown
            },
            arguments: arguments.unwrap_or_default(),
            extension_configs: Vec::new(),
            captured,
            settings,
            is_late: self.is_late || call.causes.is_late,
            round,
        });
        let budget = self.planner.budget;
        let outcome = match outcome.and_then(|start| budget.descend(|| self.planner.deploy(start)))
        {
            Ok(outcome) => outcome,
            Err(error) => {
                let has_failed = error.kind == ErrorKind::Fails;
                self.recover(Subject::Resource(id), Err(error))?;
                return Ok((!has_failed).then_some(round));
            }
        };
        self.has_failed |= outcome.has_failed;
        let nested = &self.planner.plan[outcome.id];
        let last_round = nested.last_round;
        if self.planner.live.deploys() {
            self.instance(id).response = Some(record(nested));
        }
        Ok((!outcome.has_failed).then_some(last_round))
    }

    /// Puts the arguments of a call that cannot be planned into its body, so that a comparison sees them. They are
    /// hidden, since only the template can tell which are secure.
    fn keep_arguments(&mut self, id: ResourceId, arguments: &[Argument]) {
        let body: &mut Value = &mut self.planner.plan[id].body;
        let mut members: Members = body.as_object().cloned().unwrap_or_default();
        let mut keyed = members.iter_mut();
        if let Some((_, properties)) = keyed.find(|(key, _)| key.eq_ignore_ascii_case("properties"))
            && let Some(mut inner) = properties.as_object().cloned()
        {
            let values = arguments
                .iter()
                .map(|it| (it.name.as_str(), it.value.clone()));
            inner.insert(
                "parameters".into(),
                concealed_members(&Value::object(values)),
            );
            *properties = inner.into();
            *body = members.into();
        }
    }

    /// The template of a nested deployment that is declared as a resource, or has the outer scope.
    ///
    /// With the outer scope, the caller has evaluated the template like any other property, and the result is deployed.
    fn computed_template(&mut self, id: ResourceId) -> Evaluated<Computed> {
        let evaluated = self.planner.plan[id].body.member("properties");
        let evaluated = evaluated.and_then(|it| it.member("template")).cloned();
        let written = match self.instance(id).definition.body.field("properties") {
            Some(Expression::Object(properties)) => properties.field("template"),
            _ => None,
        };
        let mut captured: Vec<(Name, Value)> = Vec::new();
        let text = match (evaluated, written) {
            (Some(template @ Value::Object(_)), _) => {
                let mut capture = |unknown: &Value| {
                    let name = format!("$outer{}", captured.len());
                    captured.push((name.as_str().into(), unknown.clone()));
                    format!("[variables('{name}')]")
                };
                template.to_json_with(&mut capture).to_string()
            }
            (None, Some(template @ Expression::Object(_))) if let Ok(text) = write(template) => {
                text.written()
            }
            _ => {
                return Err(Error::unsupported(
                    "The template of this deployment is not known offline.",
                ));
            }
        };
        self.planner.budget.spend(8 * text.len())?;
        let template = read_template(&text).map_err(|reason| {
            if captured.is_empty() {
                malformed(&reason)
            } else {
                Error::unsupported("The template of this deployment is not known offline.")
            }
        })?;
        Ok(Computed { template, captured })
    }

    /// What Resource Manager checks when it is asked to start a nested deployment.
    fn check_module_call(&mut self, id: ResourceId) {
        let plan = &self.planner.plan;
        let call = &plan[id];
        let name = std::fmt::from_fn(|out| out.write_str(&call.name.quoted()));
        let length = call.name.facts().min_length;
        // The documented rule lacks `=`, but modules that are deployed regularly use it.
        let alphabet = DEPLOYMENT_NAME_ALPHABET.union(Alphabet::of("="));
        // One of those starts a name with a tab.
        let is_allowed = |piece: &str| {
            !piece.is_ascii() || alphabet.includes(Alphabet::of(piece.trim_start_matches('\t')))
        };
        let mode = call
            .body
            .member("properties")
            .and_then(|it| it.member("mode")?.as_str());
        let callers = plan.trail(self.id).map(|it| plan[it].deployment);
        let is_same = |left: &Value, right: &Value| !left.has_secret() && key(left) == key(right);
        let active = callers.chain([self.id]).find(|&it| {
            let other = &plan[it];
            is_same(&other.name, &call.name) && is_same(&other.scope.id(), &call.scope.id())
        });

        let mut kind = FailureKind::Invalid;
        let mut error = if length > MAX_DEPLOYMENT_NAME {
            let more = if call.name.facts().exact_length().is_some() {
                ""
            } else {
                " or more"
            };
            let message = format!(
                "The deployment name {name} has {length} characters{more}, and the limit is {MAX_DEPLOYMENT_NAME}."
            );
            Error::with_code(INVALID_DEPLOYMENT, message)
        } else if !call
            .name
            .pieces()
            .iter()
            .filter_map(Value::as_str)
            .all(is_allowed)
        {
            let message =
                format!("The deployment name {name} may hold only letters, digits and `-_.()`.");
            Error::with_code(INVALID_DEPLOYMENT, message)
        } else if mode.is_some_and(|mode| mode.eq_ignore_ascii_case("Complete")) {
            Error::with_code(
                "InvalidNestedDeploymentMode",
                "A nested deployment cannot use the complete mode.",
            )
        } else if let Some(active) = active {
            kind = FailureKind::DeploymentActive(active);
            let message = format!(
                "The deployment {name} is started from one with the same name and scope, which is still running."
            );
            Error::with_code("DeploymentActive", message)
        } else if !matches!(call.scope, Scope::ResourceGroup { .. })
            && call.body.member("location").is_none()
        {
            let definition = self.instances[self.position(id)].definition;
            Error::new(match definition.identity.get("resourceGroup") {
                Some(_) => "The name of the resource group that this goes to is empty.",
                None => "A deployment above a resource group needs a `location`.",
            })
        } else {
            return;
        };
        error.causes = call.causes;
        self.record(kind, Subject::Name(id), error, Certainty::Always);
    }
}

fn malformed(reason: &str) -> Box<Error> {
    Error::new(format!("The nested template is malformed: {reason}."))
}

/// The arguments in a deployment's computed `parameters`.
fn listed_arguments(
    evaluator: &Evaluator<'_>,
    entries: &Value,
    causes: Causes,
) -> Evaluated<Option<Vec<Argument>>> {
    let mut arguments = Vec::new();
    if entries.as_unknown().is_some() {
        return Ok(None);
    }
    for (name, entry) in entries.as_object().into_iter().flatten() {
        let value = argument_value(evaluator, entry)?;
        arguments.push(Argument {
            name: name.clone(),
            value,
            causes,
        });
    }
    Ok(Some(arguments))
}

/// What an entry of a deployment's `parameters`, or an extension's setting, passes: its `value`, or the secret that it
/// refers to.
pub(crate) fn argument_value(evaluator: &Evaluator<'_>, entry: &Value) -> Evaluated {
    if let Some(value) = entry.member("value") {
        return Ok(value.clone());
    }
    if let Some(reference) = entry
        .member("reference")
        .or(entry.member("keyVaultReference"))
    {
        let vault = reference.member("keyVault").and_then(|it| it.member("id"));
        let parts = [
            vault,
            reference.member("secretName"),
            reference.member("secretVersion"),
        ];
        let parts: Vec<Value> = parts.into_iter().flatten().cloned().collect();
        return Ok(Unknown::call("getSecret", &parts).secret().into());
    }
    Ok(match entry.as_unknown().map(Unknown::as_call) {
        Some(Some(("if", [condition, then, otherwise]))) => {
            let then = argument_value(evaluator, then)?;
            evaluator.either(condition, then, argument_value(evaluator, otherwise)?)?
        }
        Some(_) => Unknown::access(entry, &"value".into()).into(),
        None => Value::Null,
    })
}

/// What a GET of a deployment that has succeeded gives.
pub(crate) fn record(deployment: &Deployment) -> Value {
    let mut properties = vec![("provisioningState", "Succeeded".into())];
    for (key, bindings) in [
        ("parameters", &deployment.parameters),
        ("outputs", &deployment.outputs),
    ] {
        if !bindings.is_empty() {
            properties.push((key, recorded(bindings)));
        }
    }
    Value::object([
        ("name", deployment.name.clone()),
        ("properties", Value::object(properties)),
    ])
}

/// Parameters or outputs as a deployment's record holds them: without the values of secure ones, and without nulls.
pub(crate) fn recorded(bindings: &[Binding]) -> Value {
    let entry = |binding: &Binding| {
        let type_name = match binding.type_name.to_ascii_lowercase().as_str() {
            "securestring" => "SecureString",
            "secureobject" => "SecureObject",
            "string" => "String",
            "int" => "Int",
            "bool" => "Bool",
            "array" => "Array",
            _ => "Object",
        };
        // A null that comes from a guess may well be a value, so reading it must not fail.
        let has_value = !binding.value.is_null() || binding.causes.is_guessed;
        let is_shown = has_value && !type_name.starts_with("Secure");
        let value = is_shown.then(|| ("value", binding.value.clone()));
        Value::object([("type", type_name.into())].into_iter().chain(value))
    };
    Value::object(bindings.iter().map(|it| (it.name.as_str(), entry(it))))
}
