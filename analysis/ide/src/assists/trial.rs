//! Trying edits in a fork of the database, to learn what they would do to the diagnostics.

use tricep_analysis::db::{Database, Db};
use tricep_analysis::edit::{TextEdit, apply};
use tricep_analysis::files::{File, FileKind};
use tricep_compiler::diagnostics::{Severity, diagnostics};

use crate::regressions;

pub(super) struct Trial<'db> {
    db: &'db dyn Db,
    fork: Database,
}

/// `edits`, unless they give a `watched` file or one that they change an error that it lacked.
pub(super) fn without_new_errors(
    db: &dyn Db,
    watched: &[File],
    edits: Vec<TextEdit>,
) -> Result<Vec<TextEdit>, String> {
    match Trial::new(db).new_problem(watched, &edits, Severity::Error) {
        Some(problem) => Err(format!(
            "Nothing was changed, because it would add an error. {problem}"
        )),
        None => Ok(edits),
    }
}

impl<'db> Trial<'db> {
    pub(super) fn new(db: &'db dyn Db) -> Trial<'db> {
        Trial {
            db,
            fork: db.fork(),
        }
    }

    /// The first error, or finding of the compiler from the level `least`, that `edits` add to an edited or `watched` file.
    pub(super) fn new_problem(
        &mut self,
        watched: &[File],
        edits: &[TextEdit],
        least: Severity,
    ) -> Option<String> {
        let db = self.db;
        db.unwind_if_revision_cancelled();
        // A module's own error says more than its caller's does, so the caller comes last.
        let others: indexmap::IndexSet<File> = edits
            .iter()
            .map(|edit| edit.file)
            .filter(|it| !watched.contains(it))
            .collect();
        let copy = |it: File| {
            (
                it,
                File::edit(&mut self.fork, it.path(db), apply(db, it, edits).into()),
            )
        };
        let mut pairs: Vec<(File, File)> = others
            .into_iter()
            .chain(watched.iter().copied())
            .map(copy)
            .collect();
        pairs.retain(|(it, _)| it.kind(db) != FileKind::Json);
        pairs.into_iter().find_map(|(before, after)| {
            let (old, new) = (diagnostics(db, before), diagnostics(&self.fork, after));
            let problem = *regressions::added(old, new, least).first()?;
            let name = before.name(db);
            Some(format!("{} in {name}: {}", problem.code, problem.message))
        })
    }
}
