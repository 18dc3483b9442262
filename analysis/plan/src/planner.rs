//! One deployment from start to end: its parameters, variables and outputs, and how its failures are recorded.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::StrExt;
use tricep_analysis::arm::eval::{
    Budget, Causes, Error, ErrorKind, Evaluated, Evaluator, Host, Schema, Scope, Settings, Unknown,
    Value, id_function, resource_id,
};
use tricep_analysis::arm::{
    DEPLOYMENT_TYPE, Expression, LanguageVersion, Loop, Template, is_read_function,
};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::ONLY_IF_NOT_EXISTS;
use tricep_analysis::files::File;
use tricep_analysis::hir::Name;

use crate::dependencies::Directory;
use crate::expand::{Instance, LoopKey};
use crate::reads::Reads;
use crate::{
    Binding, Certainty, Context, Deployment, DeploymentId, Failure, FailureKind, Gap, Live,
    LiveError, Plan, Request, ResourceId, SecretTexts, Stage, Subject,
};

const OUTPUT_FAILED: &str = "DeploymentOutputEvaluationFailed";

/// What all the deployments of one plan share.
pub(crate) struct Planner<'p> {
    /// `None` where the template names no files.
    pub(crate) db: Option<&'p dyn Db>,
    pub(crate) context: &'p Context,
    pub(crate) live: &'p mut dyn Live,
    pub(crate) budget: &'p Budget<'p>,
    pub(crate) plan: Plan,
    pub(crate) is_for_findings: bool,
    /// The last write so far of each resource, by the `key` of its id.
    pub(crate) written: FxHashMap<u64, ResourceId>,
}

pub(crate) struct Argument {
    pub(crate) name: Name,
    pub(crate) value: Value,
    pub(crate) causes: Causes,
}

/// All that a deployment starts with.
pub(crate) struct Start<'t> {
    pub(crate) template: &'t Template,
    pub(crate) file: Option<File>,
    pub(crate) call: Option<ResourceId>,
    pub(crate) name: Value,
    pub(crate) scope: Scope,
    pub(crate) location: Option<Value>,
    pub(crate) arguments: Vec<Argument>,
    /// Those of the outermost deployment, by alias. Of two for one extension, the later one counts.
    pub(crate) extension_configs: Vec<(Name, Value)>,
    /// Unknowns that the caller has put into the template, which reads them as these variables.
    pub(crate) captured: Vec<(Name, Value)>,
    pub(crate) unassigned: Unassigned,
    pub(crate) settings: Settings,
    /// Whether it takes a secret or a module's output to know that this deployment runs.
    pub(crate) is_late: bool,
    pub(crate) round: u32,
}

/// What a parameter without an argument is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unassigned {
    Default,
    Unknown,
}

/// The state of one deployment while it is planned. It is the host of that deployment's evaluator.
pub(crate) struct Frame<'f, 'p> {
    pub(crate) planner: &'f mut Planner<'p>,
    pub(crate) id: DeploymentId,
    pub(crate) template: &'f Template,
    pub(crate) scope_id: Value,
    pub(crate) record_id: Value,
    /// What `resourceGroup()` and its like have given, by their names.
    pub(crate) surroundings: Vec<(Name, Value)>,
    pub(crate) location: Option<Value>,
    pub(crate) stage: Stage,
    pub(crate) is_late: bool,
    /// The round of the request that started it.
    pub(crate) first_round: u32,
    /// One for each of the deployment's resources.
    pub(crate) instances: Vec<Instance<'f>>,
    pub(crate) directory: Directory,
    pub(crate) reads: Reads,
    /// How many times `newGuid` was called.
    pub(crate) fresh_values: u32,
    /// The loops so far whose count is unknown.
    pub(crate) unknown_loops: Vec<LoopKey>,
    pub(crate) has_failed: bool,
    /// A variable's error comes up again wherever it is used, and one in a loop with each item.
    reported: FxHashSet<(Option<tricep_analysis::arm::SourceRef>, String)>,
}

/// How a deployment ended.
pub(crate) struct Outcome {
    pub(crate) id: DeploymentId,
    pub(crate) has_failed: bool,
}

impl Planner<'_> {
    /// Fails only if the budget runs out.
    pub(crate) fn deploy(&mut self, start: Start<'_>) -> Evaluated<Outcome> {
        let id = DeploymentId(self.plan.deployments.len());
        let template = start.template;
        self.plan.deployments.push(Deployment {
            call: start.call,
            file: start.file,
            name: start.name.clone(),
            scope: start.scope.clone(),
            parameters: Vec::with_capacity(template.parameters.0.len()),
            variables: Vec::with_capacity(template.variables.0.len()),
            outputs: Vec::new(),
            asserts: Vec::new(),
            extensions: Vec::new(),
            resources: Vec::new(),
            output_reads: Vec::new(),
            observed: Vec::new(),
            observed_in_validation: 0,
            last_round: start.round,
        });
        if let Some(call) = start.call {
            self.plan[call].nested = Some(id);
        }
        // Only now, so that even a plan that is cut short has its outermost deployment.
        let declarations = template.parameters.0.len() + template.variables.0.len();
        self.budget
            .spend(size_of::<Deployment>() + declarations * size_of::<Binding>())?;
        let mut evaluator = Evaluator::new(template, self.budget, start.settings);
        let scope_id = start.scope.id();
        let mut frame = Frame {
            planner: self,
            id,
            template,
            record_id: resource_id(
                &scope_id,
                DEPLOYMENT_TYPE,
                std::slice::from_ref(&start.name),
            ),
            scope_id,
            surroundings: Vec::new(),
            location: start.location.clone(),
            stage: Stage::Validation,
            is_late: start.is_late,
            first_round: start.round,
            instances: Vec::with_capacity(template.resources.len()),
            directory: Directory::default(),
            reads: Reads::default(),
            fresh_values: 0,
            unknown_loops: Vec::new(),
            has_failed: false,
            reported: FxHashSet::default(),
        };
        let result = frame.validate_and_run(&mut evaluator, start);
        let has_failed = frame.has_failed;
        self.plan[id].observed = evaluator.observed;
        result.map(|()| Outcome { id, has_failed })
    }
}

impl<'f> Frame<'f, '_> {
    fn validate_and_run(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        start: Start<'_>,
    ) -> Evaluated<()> {
        self.check_section_sizes();
        self.check_language_version();
        for (name, value) in &start.captured {
            evaluator.set_variable(name, value.clone());
        }
        self.bind_parameters(evaluator, &start)?;
        self.configure_extensions(evaluator, &start)?;
        self.compute_variables(evaluator)?;
        self.expand(evaluator)?;
        self.find_output_reads(evaluator)?;
        let order = self.order();
        if self.is_stopped() || !self.announce_start() {
            return Ok(());
        }

        self.planner.plan[self.id].observed_in_validation = evaluator.observed.len();
        self.stage = Stage::Run;
        self.run(evaluator, &order)?;
        if !self.is_stopped() {
            self.stage = Stage::Outputs;
            self.compute_outputs(evaluator)?;
        }
        if self.planner.live.deploys() {
            self.announce_end();
        }
        Ok(())
    }

    pub(crate) fn deployment(&self) -> &Deployment {
        &self.planner.plan[self.id]
    }

    /// Offline, the plan goes on after a failure.
    fn is_stopped(&self) -> bool {
        self.has_failed && self.planner.live.deploys()
    }

    fn announce_start(&mut self) -> bool {
        let Planner { live, plan, .. } = &mut *self.planner;
        let call = plan[self.id].call;
        let request = Request {
            id: &self.record_id,
            api_version: call.map_or(&Value::Null, |call| &plan[call].api_version),
            round: self.first_round,
        };
        let Err(error) = live.start(&request, plan, self.id) else {
            return true;
        };
        self.record_refusal(Subject::Template, error);
        false
    }

    fn announce_end(&mut self) {
        let record = crate::nested::record(self.deployment());
        let Planner { live, plan, .. } = &mut *self.planner;
        if let Err(error) = live.finish(&self.record_id, plan, self.id, &record, self.has_failed) {
            self.stage = Stage::Run;
            self.record_refusal(Subject::Template, error);
        }
    }

    pub(crate) fn record_refusal(&mut self, subject: Subject, error: LiveError) {
        self.record(
            FailureKind::Refused,
            subject,
            error.into(),
            Certainty::Always,
        );
    }

    fn check_section_sizes(&mut self) {
        let template = self.template;
        let sections = [
            ("parameters", &template.parameters, 256),
            ("variables", &template.variables, 512),
            ("outputs", &template.outputs, 64),
        ];
        for (noun, section, limit) in sections {
            let count = section.0.len();
            if count > limit {
                let message = format!("The template has {count} {noun}, and the limit is {limit}.");
                self.fail(Subject::Template, Error::new(message));
            }
        }
    }

    /// The compiler chooses a version that fits, so only a JSON template can be wrong.
    fn check_language_version(&mut self) {
        if self.template.language != LanguageVersion::V1 {
            return;
        }
        let mut from_json = self
            .template
            .resources
            .iter()
            .filter(|it| it.source.is_none());
        if from_json.any(|it| it.options.field(ONLY_IF_NOT_EXISTS).is_some()) {
            let message = "`onlyIfNotExists` needs a template with a `languageVersion`.";
            self.fail(Subject::Template, Error::new(message));
        }
    }

    fn bind_parameters(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        start: &Start<'_>,
    ) -> Evaluated<()> {
        let template = self.template;
        let mut arguments: FxHashMap<Name, &Argument> = FxHashMap::default();
        arguments.extend(
            start
                .arguments
                .iter()
                .map(|it| (it.name.to_lowercase_smolstr(), it)),
        );
        let mut defaulted = FxHashSet::default();
        // All arguments come first, since a default may read any other parameter.
        for (position, (name, definition)) in template.parameters.named().enumerate() {
            let schema = Schema::new(template, definition);
            let spelling = || Unknown::call("parameters", &[name.into()]);
            let given = arguments
                .remove(&name.to_lowercase_smolstr())
                .filter(|it| !it.value.is_null());
            let (value, mut causes) = match given {
                Some(argument) => (argument.value.clone(), argument.causes),
                None if start.unassigned == Unassigned::Default => {
                    defaulted.insert(name);
                    continue;
                }
                None => {
                    let unknown = spelling().distinguished_by(self.record_id.identity());
                    (unknown.into(), Causes::default())
                }
            };
            if start.call.is_none() {
                causes |= Causes::parameter(position);
            }
            let (bound, read) = evaluator.traced(|evaluator| {
                evaluator.add_causes(causes);
                let value = evaluator.conceal(&value, schema, &spelling)?;
                self.validate_parameter(evaluator, name, &value, schema, "The parameter")?;
                // An unknown that is null would give way to the default, which fits the schema too.
                Ok(match value {
                    Value::Unknown(_) => value.assuming(evaluator.facts_of(self, schema)),
                    _ => value,
                })
            });
            let value = self.recover(Subject::Parameter(name.into()), bound)?;
            evaluator.set_parameter(name, value, read);
        }
        for extra in &start.arguments {
            if arguments.contains_key(&extra.name.to_lowercase_smolstr()) {
                let mut error =
                    Error::new(format!("The template has no parameter `{}`.", extra.name));
                error.causes = extra.causes;
                self.fail(Subject::Parameter(extra.name.clone()), error);
            }
        }

        for (name, definition) in template.parameters.named() {
            let schema = Schema::new(template, definition);
            let is_default = defaulted.contains(name);
            let (result, causes) = evaluator.traced(|evaluator| {
                let value = evaluator.parameter(self, name)?;
                if is_default {
                    self.validate_parameter(evaluator, name, &value, schema, "The default of")?;
                }
                Ok(value)
            });
            let value = self.recover(Subject::Parameter(name.into()), result)?;
            evaluator.set_parameter(name, value.clone(), causes);
            let binding = binding(name, value, Some(schema), causes);
            self.planner.plan[self.id].parameters.push(binding);
        }
        Ok(())
    }

    /// The message does not quote a value that looks like a secret.
    fn validate_parameter(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        name: &str,
        value: &Value,
        schema: Schema<'f>,
        subject: &str,
    ) -> Evaluated<()> {
        let subject = format_args!("{subject} `{name}`");
        let Err(mut error) = evaluator.validate(self, value, schema, subject) else {
            return Ok(());
        };
        if !value.has_secret() && SecretTexts::default().hides_parameter(name, value) {
            let quotes_values = std::mem::take(&mut evaluator.settings.quotes_values);
            if let Err(vague) = evaluator.validate(self, value, schema, subject) {
                error.message = vague.message;
            }
            evaluator.settings.quotes_values = quotes_values;
        }
        Err(error)
    }

    /// Resource Manager computes them all, even those that nothing uses.
    fn compute_variables(&mut self, evaluator: &mut Evaluator<'f>) -> Evaluated<()> {
        let reads_input = |it: &Expression| matches!(it, Expression::Call(name, _) if name == "parameters" || name == "variables");
        let skips_constants = self.planner.is_for_findings && self.id != Plan::ROOT;
        for (name, definition) in self.template.variables.named() {
            if skips_constants && !definition.any(&reads_input) {
                continue;
            }
            let (result, causes) = evaluator.traced(|evaluator| evaluator.variable(self, name));
            let has_failed = result.is_err();
            let value = self.recover(Subject::Variable(name.into()), result)?;
            if has_failed {
                evaluator.set_variable(name, value.clone());
            }
            let binding = binding(name, value, None, causes);
            self.planner.plan[self.id].variables.push(binding);
        }
        Ok(())
    }

    /// The reads in outputs are checked and made like any other, but an output's own error comes only at the end.
    fn find_output_reads(&mut self, evaluator: &mut Evaluator<'f>) -> Evaluated<()> {
        evaluator.enter_resource("", None);
        for (name, definition) in self.template.outputs.named() {
            if !definition.any(&Expression::is_read) {
                continue;
            }
            self.reads.open(Subject::Output(name.into()));
            let result = self.output_value(evaluator, Schema::new(self.template, definition));
            self.reads.close();
            if let Err(error) = result
                && error.kind == ErrorKind::Exhausted
            {
                return Err(error);
            }
        }
        Ok(())
    }

    fn compute_outputs(&mut self, evaluator: &mut Evaluator<'f>) -> Evaluated<()> {
        let template = self.template;
        evaluator.enter_resource("", None);
        for (name, definition) in template.outputs.named() {
            let schema = Schema::new(template, definition);
            let subject = Subject::Output(name.into());
            self.reads.open(subject.clone());
            let (mut result, causes) = evaluator.traced(|evaluator| {
                let Some(value) = self.output_value(evaluator, schema)? else {
                    return Ok(None);
                };
                let spelling = || Unknown::call("outputs", &[name.into()]);
                let value = evaluator.conceal(&value, schema, &spelling)?;
                evaluator.validate(self, &value, schema, format_args!("The output `{name}`"))?;
                Ok(Some(value.assuming(schema.facts())))
            });
            self.reads.close();
            if let Err(error) = &mut result {
                error.code = OUTPUT_FAILED.into();
            }
            let Some(result) = result.transpose() else {
                continue;
            };
            let value = self.recover(subject, result)?;
            self.planner.budget.spend(value.size())?;
            let binding = binding(name, value, Some(schema), causes);
            self.planner.plan[self.id].outputs.push(binding);
        }
        for (name, condition) in template.asserts.named() {
            let subject = Subject::Assert(name.into());
            self.reads.open(subject.clone());
            let (result, causes) =
                evaluator.traced(|evaluator| evaluator.condition(self, condition));
            self.reads.close();
            let value = self.recover(subject, result)?;
            self.planner.plan[self.id]
                .asserts
                .push(binding(name, value, None, causes));
        }
        Ok(())
    }

    /// `None` if the output's condition is false.
    fn output_value(
        &mut self,
        evaluator: &mut Evaluator<'f>,
        output: Schema<'f>,
    ) -> Evaluated<Option<Value>> {
        if let Some(condition) = output.own("condition") {
            match evaluator.condition(self, condition)? {
                Value::Bool(true) => {}
                Value::Bool(false) => return Ok(None),
                _ => return Ok(Some(self.opaque())),
            }
        }
        let Some(Expression::Object(copy)) = output.own("copy") else {
            let value = output.own("value").unwrap_or(&Expression::Null);
            return evaluator.evaluate_member(self, "value", value).map(Some);
        };
        let [count, input] =
            ["count", "input"].map(|key| copy.field(key).cloned().unwrap_or_default());
        let repeated = Expression::Loop(Box::new(Loop { count, input }));
        evaluator.evaluate(self, &repeated).map(Some)
    }

    /// The value, or else an unknown in its place once the error is recorded. Only a spent budget is passed on.
    pub(crate) fn recover(&mut self, subject: Subject, result: Evaluated) -> Evaluated {
        let error = match result {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        // In JSON a read is enough to wait for its target, and the expression may have stopped before one.
        if let Subject::Resource(id) = subject
            && self.stage == Stage::Validation
        {
            let resource = &mut self.planner.plan[id];
            resource.has_unknown_dependencies |= resource.source.is_none();
        }
        match error.kind {
            ErrorKind::Fails => self.fail(subject, error),
            ErrorKind::Unsupported => self.note_gap(subject, error.message),
            ErrorKind::Exhausted => return Err(error),
        }
        Ok(self.opaque())
    }

    /// An unknown that equals no other.
    pub(crate) fn opaque(&mut self) -> Value {
        self.fresh_values += 1;
        let difference = (self.id, self.fresh_values);
        Unknown::call("unknown", &[])
            .distinguished_by(difference)
            .into()
    }

    pub(crate) fn note_gap(&mut self, subject: Subject, message: impl Into<String>) {
        self.planner.plan.gaps.push(Gap {
            deployment: self.id,
            subject,
            message: message.into(),
        });
    }

    pub(crate) fn fail(&mut self, subject: Subject, error: Box<Error>) {
        self.record(FailureKind::Invalid, subject, error, Certainty::Always);
    }

    /// `certainty` is that of the failure if its subject is deployed.
    #[expect(clippy::boxed_local, reason = "errors are made in boxes")]
    pub(crate) fn record(
        &mut self,
        kind: FailureKind,
        subject: Subject,
        mut error: Box<Error>,
        certainty: Certainty,
    ) {
        let plan = &self.planner.plan;
        let is_guessed = |it: ResourceId| plan[it].causes.is_guessed;
        if error.causes.is_guessed
            || subject.resource().is_some_and(is_guessed)
            || plan.trail(self.id).any(is_guessed)
        {
            return;
        }
        self.has_failed = true;
        let resource = subject.resource().map(|it| &plan[it]);
        let source = error.source.or(resource.and_then(|it| it.source));
        if let Some(resource) = subject.resource() {
            let position = self.position(resource);
            self.instances[position].has_failed = true;
        }
        if kind != FailureKind::Refused && !self.reported.insert((source, error.message.clone())) {
            return;
        }
        let is_deployed = match subject.resource().or(self.deployment().call) {
            Some(resource) => plan.is_certain(resource),
            None => true,
        };
        error.causes.is_late |= self.is_late || resource.is_some_and(|it| it.causes.is_late);
        self.planner.plan.failures.push(Failure {
            kind,
            code: error.code,
            message: error.message,
            deployment: self.id,
            subject,
            source: error.source,
            stage: self.stage,
            certainty: certainty.max(if is_deployed {
                Certainty::Always
            } else {
                Certainty::IfDeployed
            }),
            causes: error.causes,
        });
    }
}

fn binding(name: &str, value: Value, schema: Option<Schema<'_>>, causes: Causes) -> Binding {
    Binding {
        name: name.into(),
        value,
        type_name: schema
            .and_then(Schema::type_name)
            .unwrap_or_default()
            .into(),
        causes,
    }
}

impl Host for Frame<'_, '_> {
    fn call(&mut self, evaluator: &mut Evaluator<'_>, name: &str, args: &[Value]) -> Evaluated {
        for arg in args {
            self.planner.budget.spend(arg.size())?;
        }
        let Planner { live, plan, .. } = &mut *self.planner;
        let scope = &plan[self.id].scope;
        if let Some(id) = id_function(name, args, Some(scope)) {
            return id;
        }
        if is_read_function(name) {
            return self.read_function(evaluator, name, args);
        }
        let lower_name = name.to_ascii_lowercase_smolstr();
        if let Some(answer) = live.function(&lower_name, args, scope)? {
            return Ok(answer);
        }
        if lower_name == "target" {
            return self.read_own_target(args);
        }
        if lower_name == "extensions"
            && let Some(extension) = self.extension_function(args)
        {
            return Ok(extension);
        }
        self.context_function(name, &lower_name, args)
    }
}
