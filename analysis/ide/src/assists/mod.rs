//! Code actions. Each is one file under `actions`, headed by an example that is also its test.
//!
//! Editors ask at every move of the cursor, so an action only decides whether it applies, and leaves its edits to a
//! closure that runs when they are wanted.

mod actions;
mod context;
pub mod eject;
mod enums;
mod extraction;
mod source;
#[cfg(test)]
mod tests;
mod trial;

use std::path::PathBuf;

use rowan::TextRange;

use self::context::{Context, Problem};
use tricep_analysis::db::Db;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::File;
use tricep_analysis::hir::line_index;
use tricep_compiler::diagnostics::{
    Diagnostic, diagnostics, findings, planned_diagnostics, planned_findings,
};

/// A selection can cover thousands of diagnostics, and no menu can show fixes for them all.
const MAX_PROBLEMS: usize = 16;

pub struct Request<'a> {
    pub file: File,
    pub range: TextRange,
    /// Whether actions of a kind are wanted.
    pub wants: &'a dyn Fn(Kind) -> bool,
    pub resolve: Resolve<'a>,
    pub can_create_files: bool,
    /// Whether the findings of the file's plan get their fixes. That plans the file, which may take long.
    pub uses_plan: bool,
    /// The workspace's folders.
    pub roots: &'a [PathBuf],
    /// The workspace's files, which are asked for only to find an export or the users of a file.
    pub workspace: &'a dyn Fn() -> Vec<File>,
}

/// Which actions get their edits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resolve<'a> {
    None,
    /// The one with this title.
    One(&'a str),
    All,
    /// All, but those actions are left out that need the whole file checked again.
    Cheap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Fix,
    /// The fix that is nearly always the right one.
    PreferredFix,
    Extract,
    Inline,
    Rewrite,
    FixAll,
    OrganizeImports,
    /// Any other action on the whole file.
    Source,
}

#[derive(Clone, Debug)]
pub struct Assist<'db> {
    pub kind: Kind,
    /// Unique among the actions of one answer.
    pub title: String,
    pub fixes_problem: Option<&'db Diagnostic>,
    /// `None` unless they were asked for. The error says why the action turned out to be wrong here.
    pub edits: Option<Result<Vec<TextEdit>, String>>,
}

/// Fixes come first, then refactorings, ways to silence a warning, and actions on the whole file.
pub fn assists<'db>(db: &'db dyn Db, request: &Request<'_>) -> Vec<Assist<'db>> {
    let mut cx = Context::new(db, request);
    if !cx.is_editable(request.file) {
        return Vec::new();
    }
    let problems = if (request.wants)(Kind::Fix) {
        problems(db, request)
    } else {
        Vec::new()
    };
    cx.fix(&problems, actions::FIXES);
    actions::REFACTORINGS
        .iter()
        .for_each(|action| _ = action(&mut cx));
    cx.fix(&problems, actions::SUPPRESSIONS);
    for (_, action) in actions::SOURCE_ACTIONS
        .iter()
        .filter(|(kind, _)| (request.wants)(*kind))
    {
        action(&mut cx);
    }
    cx.finish()
}

impl Kind {
    /// Its name in the protocol.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Fix | Kind::PreferredFix => "quickfix",
            Kind::Extract => "refactor.extract",
            Kind::Inline => "refactor.inline",
            Kind::Rewrite => "refactor.rewrite",
            Kind::FixAll => "source.fixAll",
            Kind::OrganizeImports => "source.organizeImports",
            Kind::Source => "source",
        }
    }
}

/// The diagnostics that touch the selection, innermost first, and then the others that start on its line.
fn problems<'db>(db: &'db dyn Db, request: &Request<'_>) -> Vec<Problem<'db>> {
    let (file, range) = (request.file, request.range);
    let lines = line_index(db, file);
    let line = lines.line_range(lines.line(range.start()));
    let touches = |it: &Diagnostic| it.range.intersect(range).is_some();
    let mut all: Vec<Problem<'db>> = Vec::new();
    all.extend(diagnostics(db, file).iter().map(|diagnostic| Problem {
        diagnostic,
        finding: None,
    }));
    if request.uses_plan {
        let planned = planned_diagnostics(db, file)
            .iter()
            .zip(planned_findings(db, file));
        all.extend(planned.map(|(diagnostic, finding)| Problem {
            diagnostic,
            finding: Some(finding),
        }));
    }
    let is_near = |it: &Diagnostic| touches(it) || line.contains_inclusive(it.range.start());
    let mut problems: Vec<Problem<'db>> = all
        .into_iter()
        .filter(|it| is_near(it.diagnostic))
        .collect();
    if problems.is_empty() {
        return problems;
    }
    problems.sort_by_key(|it| (!touches(it.diagnostic), it.diagnostic.range.len()));
    problems.truncate(MAX_PROBLEMS);
    for finding in findings(db, file) {
        let is_shown_as = |it: &Diagnostic| {
            it.code == finding.code
                && it.message == finding.message
                && it.range == finding.place.range(db)
        };
        if let Some(problem) = problems.iter_mut().find(|it| is_shown_as(it.diagnostic)) {
            problem.finding = Some(finding);
        }
    }
    problems
}
