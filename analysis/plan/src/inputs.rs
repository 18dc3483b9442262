//! The ways into the planner: from a parameter file, from a template's file, and from a template in memory.

use rustc_hash::FxHashMap;
use tricep_analysis::arm::eval::{Budget, Causes, Scope, Settings, Value};
use tricep_analysis::arm::{
    Template, TemplateError, overrides_allowed, parameter_values, source_template,
};
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Name, declarations};
use tricep_analysis::interface::using;
use tricep_analysis::limits;
use tricep_analysis::resolve::link;

use crate::planner::{Argument, Planner, Start, Unassigned};
use crate::{Context, Live, Plan, SecretTexts};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub context: Context,
    /// Values for parameters. They replace those of a parameter file.
    pub parameters: Vec<(Name, Value)>,
    /// The `extensionConfigs` of a JSON parameter file. They replace those of a `.bicepparam` file.
    pub extension_configs: Vec<(Name, Value)>,
    /// Each parameter without a value is unknown, even if it has a default. So the plan holds for every caller.
    pub is_for_any_parameters: bool,
    /// Secrets are plain values. Nothing of such a plan may be shown but whether its assertions hold.
    pub reveals_secrets: bool,
    /// Gives what the official `snapshot` gives, where that is less careful than a plan. A resource that the plan
    /// writes is taken to read back exactly as it was written, and the default of a secure parameter is shown.
    pub is_snapshot: bool,
    /// Makes a snapshot hide all that other plans hide.
    pub hides_written_secrets: bool,
    /// Saves time by leaving out what hardly any finding comes from: a module's own modules if it is unknown whether
    /// they are deployed, its unused constants, and modules past a certain depth or number.
    pub is_for_findings: bool,
    /// Fills `Deployment::observed` for each deployment of a Bicep file.
    pub is_observed: bool,
}

/// Why there is no plan at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unplannable<'db> {
    /// The parameter file has `using none`, or its template is missing.
    NoTemplate,
    /// The file cannot be built, or a value of the parameter file cannot be computed.
    Finding(Box<Finding<'db>>),
    /// The reason why this JSON file is no template.
    Malformed(File, String),
}

/// The plan of a `.bicepparam` file, or of a Bicep or JSON template.
///
/// The files must have no errors, apart from environment variables that are not set, which are unknown here. With other
/// errors the plan is meaningless. The work unwinds when salsa cancels it.
pub fn plan_file<'db>(
    db: &'db dyn Db,
    file: File,
    options: &Options,
    live: &mut dyn Live,
) -> Result<Plan, Unplannable<'db>> {
    let _span = tracing::info_span!("plan", file = ?file.path(db)).entered();
    let check_cancelled = || db.unwind_if_revision_cancelled();
    let budget = Budget::new(limits::PLAN_WORK, &check_cancelled);
    let is_parameter_file = file.kind(db) == FileKind::Parameters;
    let template_file = if is_parameter_file {
        let used = using(db, file).and_then(|statement| link(db, statement).file());
        used.ok_or(Unplannable::NoTemplate)?
    } else {
        file
    };
    let template = source_template(db, template_file)
        .as_ref()
        .map_err(|reason| match reason {
            TemplateError::Bicep(finding) => Unplannable::Finding(finding.clone()),
            TemplateError::Json(reason) => Unplannable::Malformed(template_file, reason.clone()),
        })?;
    let mut start = outermost(template, options, live);
    start.file = Some(template_file);
    // A snapshot is kept beside the source, so it may repeat that, but must not give away a pipeline's variables.
    let mut hides_all: bool = options.hides_written_secrets;
    if is_parameter_file {
        let secure = start.settings.conceals_secrets.then_some(&**template);
        let given = parameter_values(db, file, secure, &budget).map_err(Unplannable::Finding)?;
        start.arguments.splice(..0, arguments(&given.values));
        start.extension_configs.splice(..0, given.extension_configs);
        hides_all |= given.uses_environment;
        start.settings.ignores_allowed_values = declarations(db, file)
            .iter()
            .any(|&decl| overrides_allowed(db, decl));
    }
    start.settings.conceals_defaults |= hides_all;
    let mut plan = run(Some(db), start, options, live, &budget);
    if plan.failures.iter().any(|it| it.message.contains('\'')) {
        let secrets = SecretTexts::of(db, &plan);
        for failure in &mut plan.failures {
            secrets.hide_in_message(&mut failure.message);
        }
    }
    if options.is_snapshot && hides_all {
        let secrets = SecretTexts::of(db, &plan);
        for id in plan.written() {
            plan[id].body = secrets.hide(&plan.redacted_body(db, id));
        }
        for output in &mut plan[Plan::ROOT].outputs {
            output.value = secrets.hide(&output.value);
        }
    }
    Ok(plan)
}

/// The plan of a template that holds all its modules. `scope` replaces what the context and the template say.
pub fn plan_template(
    template: &Template,
    scope: Option<Scope>,
    options: &Options,
    live: &mut dyn Live,
) -> Plan {
    let budget = Budget::new(limits::PLAN_WORK, &|| {});
    let mut start = outermost(template, options, live);
    start.scope = scope.unwrap_or(start.scope);
    run(None, start, options, live, &budget)
}

fn arguments(values: &[(Name, Value)]) -> impl Iterator<Item = Argument> {
    values.iter().map(|(name, value)| Argument {
        name: name.clone(),
        value: value.clone(),
        causes: Causes::default(),
    })
}

fn outermost<'t>(template: &'t Template, options: &Options, live: &dyn Live) -> Start<'t> {
    let conceals_secrets = !options.reveals_secrets && !live.deploys();
    Start {
        template,
        file: None,
        call: None,
        name: options.context.name(),
        scope: options.context.scope(template.scope),
        location: None,
        arguments: arguments(&options.parameters).collect(),
        extension_configs: options.extension_configs.clone(),
        captured: Vec::new(),
        unassigned: if options.is_for_any_parameters {
            Unassigned::Unknown
        } else {
            Unassigned::Default
        },
        settings: Settings {
            quotes_values: conceals_secrets,
            is_lenient: true,
            conceals_secrets,
            conceals_defaults: !options.is_snapshot,
            uses_guesses: options.is_snapshot,
            ignores_allowed_values: false,
            is_observed: options.is_observed,
        },
        is_late: false,
        round: 0,
    }
}

fn run<'p>(
    db: Option<&'p dyn Db>,
    mut start: Start<'_>,
    options: &'p Options,
    live: &'p mut dyn Live,
    budget: &'p Budget<'p>,
) -> Plan {
    if !matches!(start.scope, Scope::ResourceGroup { .. }) {
        start.location = Some(options.context.deployment_location());
    }
    let mut planner = Planner {
        db,
        context: &options.context,
        live,
        budget,
        plan: Plan::default(),
        is_for_findings: options.is_for_findings,
        written: FxHashMap::default(),
    };
    planner.plan.is_cut_short = planner.deploy(start).is_err();
    planner.plan
}
