//! Runs `test` statements: plans each one's template with its `params`, and looks at that template's assertions.
//!
//! A test is planned with its secrets revealed, so that an assertion about one can be decided. Nothing but the verdicts
//! is taken from that plan. If one is false, a second plan that conceals secrets gives the values for the report.

use indexmap::IndexMap;
use tricep_analysis::arm::lower_test_arguments;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, DeclKind, Expr, ExprId, Name, declarations_of, line_index};
use tricep_analysis::resolve::link;
use tricep_analysis::secrets::hides_values_in_messages;
use tricep_plan::{
    Certainty, Context, Failure, Offline, Options, Plan, Subject, Value, plan_file, plan_template,
};

use super::{errors_of, obstacle};

pub struct TestResult {
    pub name: Name,
    pub outcome: Outcome,
}

pub enum Outcome {
    Passed,
    Failed {
        failed: Vec<FailedAssertion>,
        total: usize,
    },
    /// It could not be decided, for this reason.
    Skipped(String),
}

pub struct FailedAssertion {
    pub name: Name,
    pub file: File,
    /// Counted from 1.
    pub line: u32,
    /// The condition on one line. `None` if it involves a secret, which it may spell out.
    pub condition: Option<String>,
    /// The parts of the condition, each with its value.
    pub values: Vec<(String, Value)>,
}

pub fn has_tests(db: &dyn Db, file: File) -> bool {
    declarations_of(db, file, DeclKind::Test).next().is_some()
}

/// In the order of the file. An error inside a test skips that test, and any other error skips them all.
pub fn run_tests(db: &dyn Db, file: File, context: &Context) -> Vec<TestResult> {
    let tests: Vec<Decl<'_>> = declarations_of(db, file, DeclKind::Test).collect();
    let mut sound = tests.clone();
    for error in errors_of(db, file) {
        let holds_error = |test: &Decl<'_>| test.source(db).whole.contains_range(error.range);
        if tests.iter().any(holds_error) {
            sound.retain(|test| !holds_error(test));
        } else {
            sound.clear();
        }
    }
    let runner = Runner::new(db, file, &sound, context);
    let mut results = Vec::new();
    for test in tests {
        let outcome = match &runner {
            _ if !sound.contains(&test) => Err("The errors above keep it from running.".into()),
            Ok(runner) => runner.run(test),
            Err(reason) => Err(reason.clone()),
        };
        results.push(TestResult {
            name: test.name(db).clone(),
            outcome: outcome.unwrap_or_else(Outcome::Skipped),
        });
    }
    results
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Secrets {
    Revealed,
    Concealed,
}

struct Runner<'a, 'db> {
    db: &'db dyn Db,
    context: &'a Context,
    /// Plans of the test file, in which each test's `params` is an output.
    revealed: Plan,
    concealed: Plan,
}

impl<'a, 'db> Runner<'a, 'db> {
    fn new(
        db: &'db dyn Db,
        file: File,
        tests: &[Decl<'db>],
        context: &'a Context,
    ) -> Result<Self, String> {
        let template = lower_test_arguments(db, file, tests).map_err(|error| error.message)?;
        let plan =
            |secrets| plan_template(&template, None, &options(context, secrets), &mut Offline);
        Ok(Runner {
            db,
            context,
            revealed: plan(Secrets::Revealed),
            concealed: plan(Secrets::Concealed),
        })
    }

    fn run(&self, test: Decl<'db>) -> Result<Outcome, String> {
        let plan = self.plan(test, Secrets::Revealed)?;
        if let Some(failure) = first_failure(&plan) {
            // The same failure with its values, unless it takes a secret to find it.
            let concealed = self.plan(test, Secrets::Concealed)?;
            let mut failures = concealed.failures.iter();
            let same =
                failures.find(|it| it.deployment == Plan::ROOT && it.subject == failure.subject);
            return Err(match same {
                Some(failure) => describe(&concealed, failure),
                None => "The template fails, for a reason that involves a secret.".into(),
            });
        }
        let asserts = &plan[Plan::ROOT].asserts;
        if asserts.iter().all(|it| it.value != Value::Bool(false)) {
            return match asserts.iter().find(|it| !it.value.is_known()) {
                Some(open) => Err(format!(
                    "The assertion `{}` depends on a value that only Azure knows.",
                    open.name
                )),
                None => Ok(Outcome::Passed),
            };
        }
        let concealed = self.plan(test, Secrets::Concealed)?;
        let false_ones = asserts.iter().filter(|it| it.value == Value::Bool(false));
        Ok(Outcome::Failed {
            failed: false_ones
                .filter_map(|it| self.explain(&concealed, &it.name))
                .collect(),
            total: asserts.len(),
        })
    }

    fn plan(&self, test: Decl<'db>, secrets: Secrets) -> Result<Plan, String> {
        let db = self.db;
        let template = link(db, test).file().ok_or("Its template is missing.")?;
        let options = Options {
            parameters: self.arguments(test, secrets)?,
            is_observed: secrets == Secrets::Concealed,
            ..options(self.context, secrets)
        };
        let plan = plan_file(db, template, &options, &mut Offline);
        let plan = plan.map_err(|reason| obstacle(db, reason).summary())?;
        if plan.is_cut_short {
            return Err("It takes more work than Tricep will do.".into());
        }
        Ok(plan)
    }

    fn arguments(&self, test: Decl<'db>, secrets: Secrets) -> Result<Vec<(Name, Value)>, String> {
        let plan = match secrets {
            Secrets::Revealed => &self.revealed,
            Secrets::Concealed => &self.concealed,
        };
        let name = test.name(self.db);
        let output = plan[Plan::ROOT].outputs.iter().find(|it| it.name == *name);
        match output.map(|it| &it.value) {
            Some(Value::Null) => return Ok(Vec::new()),
            Some(Value::Object(members)) => return Ok(Vec::from_iter((***members).clone())),
            _ => {}
        }
        let mut failures = self.concealed.failures.iter();
        let failure = failures.find(|it| it.subject == Subject::Output(name.clone()));
        let reason = failure.map_or(String::new(), |it| format!(" {}", it.message));
        Err(format!("Its `params` cannot be computed.{reason}"))
    }

    fn explain(&self, plan: &Plan, name: &Name) -> Option<FailedAssertion> {
        let (db, file) = (self.db, plan[Plan::ROOT].file?);
        let decl = declarations_of(db, file, DeclKind::Assert).find(|it| it.name(db) == name)?;
        let condition = decl.body(db).value?;
        let observed = plan[Plan::ROOT].observed.iter();
        let observed: Vec<(ExprId, &Value)> = observed
            .filter(|(source, _)| source.decl(db) == decl)
            .filter_map(|(source, value)| Some((source.expr?, value)))
            .collect();
        let mut assertion = FailedAssertion {
            name: name.clone(),
            file,
            line: line_index(db, file).line(decl.source(db).name.start()) + 1,
            condition: None,
            values: Vec::new(),
        };
        let verdict = plan[Plan::ROOT]
            .asserts
            .iter()
            .find(|it| it.name == *name)?;
        if verdict.value.has_secret()
            || observed.iter().any(|(_, value)| value.has_secret())
            || hides_values_in_messages(db, decl)
        {
            return Some(assertion);
        }
        let text = |expr: ExprId| {
            let lines = decl.expr_ref(expr).text(db).lines().map(str::trim);
            lines.collect::<Vec<&str>>().join(" ")
        };
        // A later value replaces an earlier one, which was computed before the deployment's reads.
        let mut values = IndexMap::new();
        for (expr, value) in observed {
            if expr != condition && is_worth_showing(db, decl, expr) {
                values.insert(text(expr), value.clone());
            }
        }
        assertion.condition = Some(text(condition));
        assertion.values = values.into_iter().collect();
        Some(assertion)
    }
}

fn options(context: &Context, secrets: Secrets) -> Options {
    Options {
        context: context.clone(),
        reveals_secrets: secrets == Secrets::Revealed,
        ..Options::default()
    }
}

/// As in the official program, only the tested template counts, and not its modules.
fn first_failure(plan: &Plan) -> Option<&Failure> {
    let mut failures = plan.failures.iter();
    failures.find(|it| it.deployment == Plan::ROOT && it.certainty == Certainty::Always)
}

fn describe(plan: &Plan, failure: &Failure) -> String {
    let path = plan.path(failure.deployment, &failure.subject);
    format!("It fails in {path}: {}", failure.message)
}

/// Of `settings.sku.name` only the whole is shown. What reads a lambda's variable has no single value.
fn is_worth_showing<'db>(db: &'db dyn Db, decl: Decl<'db>, expr: ExprId) -> bool {
    let body = decl.body(db);
    body.access_into(expr).is_none()
        && !matches!(
            body[expr],
            Expr::Lambda { .. } | Expr::Array(_) | Expr::Object(_)
        )
        && decl.expr_ref(expr).free_locals(db).next().is_none()
}
