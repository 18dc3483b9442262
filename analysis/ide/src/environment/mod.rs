//! What a file's code comes to in one environment: values, final names, and what is not deployed.
//!
//! An *environment* is a parameter file that is `using` a template, or a JSON one whose template can be told. It
//! *reaches* each file of that deployment.
//! [`reaching`] finds the environments of a file, and [`planned`] plans one of them with the value of every expression
//! recorded. All the other features here only read that plan, so one plan serves all the files of a deployment.
//!
//! Planning may take long, and reading a plan does not. So the features take a finished [`Planned`], and the caller
//! decides when there is time to make one.
//!
//! A module is deployed once for each call, and an expression in a loop is computed once for each item. So a piece of
//! source has many values, which `calls` collects. Each must pass through [`Secrets`] before it is shown.

mod calls;
mod hints;
mod hover;
mod reach;
mod secrets;
mod skipped;

use std::sync::Arc;

use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_compiler::diagnostics::{LocatedFinding, findings_at_origins};
use tricep_compiler::offline::{Obstacle, Prepared, template_of_json};
use tricep_plan::Plan;

pub use self::hints::Hints;
pub use self::hover::{Sample, with_values};
pub use self::reach::{is_environment, reaching};
pub use self::secrets::{Secrets, secrets_of};
pub use self::skipped::{Skipped, skipped};

/// The plan of an environment, or of a template with its defaults.
#[derive(Debug, PartialEq, Eq)]
pub struct Planned {
    pub root: File,
    pub template: File,
    pub plan: Plan,
    /// Sentences about the inputs that have no value.
    pub notes: Vec<String>,
}

/// Only the latest few are kept, since a plan may take megabytes.
#[salsa::tracked(lru = 16, no_eq)]
pub fn planned(db: &dyn Db, root: File) -> Result<Arc<Planned>, Arc<Obstacle>> {
    let mut prepared = Prepared::as_configured(db, root)?;
    prepared.options.is_observed = true;
    Ok(Arc::new(Planned {
        root,
        template: prepared.template,
        plan: prepared.plan(db)?,
        notes: prepared.notes,
    }))
}

/// Each finding of the plan, at the expression that fails.
#[salsa::tracked(lru = 16, returns(deref))]
pub fn findings(db: &dyn Db, root: File) -> Vec<LocatedFinding> {
    match planned(db, root) {
        Ok(planned) => findings_at_origins(
            db,
            template_of_json(db, root).unwrap_or(root),
            &planned.plan,
        ),
        Err(_) => Vec::new(),
    }
}

/// Such as `prod` for `prod.bicepparam`. If another of `all` has the same file name, its folders tell it apart.
pub fn name(db: &dyn Db, environment: File, all: &[File]) -> String {
    let parts = |file: File| -> Vec<String> {
        let path = file.path(db).with_extension("");
        let each = path.iter().rev();
        each.map(|it| it.to_string_lossy().into_owned()).collect()
    };
    let mut own = parts(environment);
    let mut shared = 0;
    for &other in all.iter().filter(|&&it| it != environment) {
        let pairs = own.iter().zip(parts(other));
        shared = shared.max(pairs.take_while(|(a, b)| *a == b).count());
    }
    own.truncate(shared + 1);
    own.reverse();
    own.join("/")
}
