//! What `plan`, `test` and `console` compute: the values of a deployment, without Azure.
//!
//! All three get their values from the planner in `tricep_plan`, so they agree with each other and with the editor.
//! This module prepares the planner's input and picks from its result. It decides whether a file is sound enough to
//! plan, reads the values that were given on the command line, runs `test` statements, and keeps a console's
//! declarations. Printing is left to the caller.
//!
//! Every value that leaves this module comes from a plan that conceals secrets, and no error quotes a given value.

mod arguments;
mod assertions;
pub mod console;
mod json_parameters;

use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::interface::{extended, using};
use tricep_analysis::resolve::artifact::local_files;
use tricep_analysis::resolve::link;
use tricep_codes as codes;
use tricep_plan::{Offline, Options, Plan, Unplannable, plan_file};

use self::arguments::Arguments;
pub use self::arguments::Given;
pub use self::assertions::{FailedAssertion, Outcome, TestResult, has_tests, run_tests};
use self::json_parameters::parameter_json;
pub use self::json_parameters::{PARAMETERS_FOLDER, template_of_json};
use crate::build::Failure;
use crate::diagnostics::{
    Diagnostic, Severity, diagnostics, findings, has_errors, is_harmless_to_plan,
};

/// Why a file has no plan.
#[derive(Debug)]
pub enum Obstacle {
    Errors(Vec<Failure>),
    /// A clause that follows the file's name.
    Unusable(String),
}

/// A file that can be planned, with all that goes into its plan.
pub struct Prepared {
    /// For a JSON parameter file this is its template, and the values are among the options.
    pub file: File,
    pub template: File,
    pub options: Options,
    /// Sentences about the inputs that have no value, and are unknown in the plan.
    pub notes: Vec<String>,
}

/// The template that `file` is, or that it is `using`.
pub(crate) fn template_of(db: &dyn Db, file: File) -> Option<File> {
    if file.kind(db) != FileKind::Parameters {
        return Some(file);
    }
    link(db, using(db, file)?).file()
}

/// Whether `file` is a parameter file that names no template, like one that others extend.
pub fn is_base_file(db: &dyn Db, file: File) -> bool {
    file.kind(db) == FileKind::Parameters
        && using(db, file).is_none_or(|statement| statement.body(db).target.is_none())
}

impl Prepared {
    pub fn new(
        db: &dyn Db,
        file: File,
        context: tricep_plan::Context,
        given: &[Given],
    ) -> Result<Prepared, Obstacle> {
        let json = template_of_json(db, file).map(|template| {
            let label = "it".to_owned();
            let text = file.text(db).to_owned();
            (template, Given::Json { label, text })
        });
        let (file, own) = json.map_or((file, None), |(template, own)| (template, Some(own)));
        let given: Vec<&Given> = own.iter().chain(given).collect();
        let mut notes = require_plannable(db, file, !given.is_empty())?;
        let Some(template) = template_of(db, file) else {
            return Err(obstacle(db, Unplannable::NoTemplate));
        };
        let mut arguments = Arguments::new(db, template)?;
        for argument in &given {
            arguments.add(argument).map_err(Obstacle::Unusable)?;
        }
        // A parameter file that lacks a value is a mistake. Without one, the values are simply not chosen yet.
        let has_parameter_file = file != template || given.iter().any(|it| it.is_whole_file());
        if !has_parameter_file {
            arguments.leave_required_unknown();
        }
        notes.extend(arguments.notes);
        let options = Options {
            context,
            parameters: arguments.values,
            extension_configs: arguments.extension_configs,
            ..Options::default()
        };
        Ok(Prepared {
            file,
            template,
            options,
            notes,
        })
    }

    /// With the context that `tricep.environments` gives the file, and no further values.
    pub fn as_configured(db: &dyn Db, file: File) -> Result<Prepared, Obstacle> {
        Prepared::new(db, file, tricep_plan::Context::of(db, file), &[])
    }

    pub fn plan(&self, db: &dyn Db) -> Result<Plan, Obstacle> {
        plan_file(db, self.file, &self.options, &mut Offline).map_err(|it| obstacle(db, it))
    }
}

impl Obstacle {
    /// One sentence, where there is no room for diagnostics.
    pub fn summary(&self) -> String {
        match self {
            Obstacle::Errors(errors) => errors[0].diagnostic.message.clone(),
            Obstacle::Unusable(reason) => format!("The file cannot be used: {reason}."),
        }
    }
}

fn obstacle<'db>(db: &'db dyn Db, reason: Unplannable<'db>) -> Obstacle {
    match reason {
        Unplannable::NoTemplate => Obstacle::Unusable("it is not `using` a template".into()),
        Unplannable::Malformed(file, _) if parameter_json(db, file).is_some() => {
            Obstacle::Unusable(
                "its template is not known; name that, and pass this file with --parameters".into(),
            )
        }
        Unplannable::Malformed(_, reason) => {
            Obstacle::Unusable(format!("it is not a deployment template: {reason}"))
        }
        Unplannable::Finding(finding) => Obstacle::Errors(vec![Failure::of(db, &finding)]),
    }
}

/// Gives a note for each environment variable that is not set. The errors that only follow from those do not count.
fn require_plannable(
    db: &dyn Db,
    root: File,
    has_overrides: bool,
) -> Result<Vec<String>, Obstacle> {
    let (mut notes, mut errors) = (Vec::new(), Vec::new());
    for file in std::iter::successors(Some(root), |&it| extended(db, it)) {
        notes.extend(unset_variable_notes(db, file));
    }
    notes.sort();
    notes.dedup();
    if !has_errors(db, root) {
        return Ok(notes);
    }
    for file in local_files(db, &[root]) {
        if !has_errors(db, file) {
            continue;
        }
        for diagnostic in errors_of(db, file) {
            // The planner reports the parameters that the overrides leave missing.
            let is_harmless = is_harmless_to_plan(db, file, diagnostic, file != root)
                || has_overrides && diagnostic.code == codes::MISSING_PARAMETER;
            if !is_harmless {
                let diagnostic = diagnostic.clone();
                errors.push(Failure { file, diagnostic });
            }
        }
    }
    if !errors.is_empty() {
        return Err(Obstacle::Errors(errors));
    }
    Ok(notes)
}

fn errors_of(db: &dyn Db, file: File) -> impl Iterator<Item = &Diagnostic> {
    let all = diagnostics(db, file).iter();
    all.filter(|it| it.severity == Severity::Error)
}

/// From the findings, since the configuration may have turned their diagnostics off.
fn unset_variable_notes(db: &dyn Db, file: File) -> impl Iterator<Item = String> {
    let is_parameter_file = file.kind(db) == FileKind::Parameters;
    let all = is_parameter_file
        .then(|| findings(db, file))
        .into_iter()
        .flatten();
    let unset = all.filter(|it| it.code == codes::MISSING_ENVIRONMENT_VARIABLE);
    unset.map(move |it| format!("The environment variable {} is not set.", it.place.text(db)))
}
