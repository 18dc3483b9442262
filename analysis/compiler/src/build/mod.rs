//! The outputs of `build`, `build-params` and `generate-params`. A file with errors has none.

#[cfg(test)]
mod feature_tests;
#[cfg(test)]
mod import_tests;
mod overrides;
mod placeholders;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use self::overrides::{OVERRIDES_VARIABLE, with_overrides};
pub use self::placeholders::{Wanted, bicep_placeholders, json_placeholders};
use crate::diagnostics::{Diagnostic, Severity, diagnostics, has_errors, located};
pub use tricep_analysis::arm::Environment;
use tricep_analysis::arm::{JsonText, parameter_file, template_text, with_allowed_overridden};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::declarations;
use tricep_analysis::interface::using;
use tricep_analysis::resolve::artifact::Artifact;
use tricep_analysis::resolve::link;

/// The first reason why there is no output. It may lie in a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub file: File,
    pub diagnostic: Diagnostic,
}

impl Failure {
    pub fn of<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Failure {
        Failure {
            file: finding.place.decl.file(db),
            diagnostic: located(db, finding),
        }
    }
}

/// What a parameter file is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UsedTemplate {
    /// `using none`.
    None,
    Json(String),
    /// The resource id of a template spec.
    Spec(String),
}

impl UsedTemplate {
    /// The JSON and the id of the template spec, of which at most one is there.
    pub fn into_parts(self) -> (Option<String>, Option<String>) {
        match self {
            UsedTemplate::None => (None, None),
            UsedTemplate::Json(template) => (Some(template), None),
            UsedTemplate::Spec(id) => (None, Some(id)),
        }
    }
}

/// The ARM template of a `.bicep` file, without a final line break.
pub fn template(db: &dyn Db, file: File) -> Result<String, Box<Failure>> {
    Ok(sound_template(db, file)?.written())
}

/// The JSON parameter file of a `.bicepparam` file.
pub fn parameters(
    db: &dyn Db,
    file: File,
    environment: Environment,
) -> Result<String, Box<Failure>> {
    require_sound(db, file)?;
    parameter_file(db, file, environment)
        .map_err(|build_error| Box::new(Failure::of(db, &build_error)))
}

/// The template to deploy with the `.bicepparam` file.
pub fn used_template(db: &dyn Db, file: File) -> Result<UsedTemplate, Box<Failure>> {
    let Some(statement) = using(db, file) else {
        return Ok(UsedTemplate::None);
    };
    match (
        Artifact::linked_by(db, statement),
        link(db, statement).file(),
    ) {
        (Some(Artifact::TemplateSpec(spec)), _) => Ok(UsedTemplate::Spec(spec.resource_id())),
        (_, Some(used)) => {
            let text = with_allowed_overridden(
                db,
                declarations(db, file).iter().copied(),
                sound_template(db, used)?,
            );
            Ok(UsedTemplate::Json(
                text.map_err(|build_error| Box::new(Failure::of(db, &build_error)))?
                    .written(),
            ))
        }
        (_, None) => Ok(UsedTemplate::None),
    }
}

/// Fails with the first of the file's errors.
pub fn require_sound(db: &dyn Db, file: File) -> Result<(), Box<Failure>> {
    let all = if has_errors(db, file) {
        diagnostics(db, file)
    } else {
        &[]
    };
    let first = all
        .iter()
        .find(|diagnostic| diagnostic.severity == Severity::Error);
    first.map_or(Ok(()), |first| {
        Err(Box::new(Failure {
            file,
            diagnostic: first.clone(),
        }))
    })
}

fn sound_template(db: &dyn Db, file: File) -> Result<&Arc<JsonText>, Box<Failure>> {
    require_sound(db, file)?;
    template_text(db, file)
        .as_ref()
        .map_err(|build_error| Box::new(Failure::of(db, build_error)))
}
