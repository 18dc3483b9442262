//! What an action sees, and how it offers itself.

use rowan::{TextRange, TextSize};

use super::{Assist, Kind, Request, Resolve, trial};
use crate::index::dependants;
use tricep_analysis::config::config;
use tricep_analysis::db::Db;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::{Finding, FixHint, Place};
use tricep_analysis::hir::{Decl, decl_at};
use tricep_compiler::diagnostics::{Diagnostic, Severity};
use tricep_compiler::lints;

/// The result only serves `?`.
pub(super) type Action = fn(&mut Context<'_, '_>) -> Option<()>;
pub(super) type FixAction = for<'db> fn(&mut Context<'_, 'db>, Problem<'db>) -> Option<()>;

pub(super) struct Context<'a, 'db> {
    pub(super) db: &'db dyn Db,
    pub(super) file: File,
    /// The selection, without the white space at its ends.
    pub(super) range: TextRange,
    /// The declaration where the selection starts, unless it has a syntax error.
    pub(super) decl: Option<Decl<'db>>,
    pub(super) request: &'a Request<'a>,
    fixing: Option<&'db Diagnostic>,
    offered: Vec<Assist<'db>>,
}

/// A diagnostic at the cursor, with the finding behind it unless it is a syntax error.
#[derive(Clone, Copy)]
pub(super) struct Problem<'db> {
    pub(super) diagnostic: &'db Diagnostic,
    pub(super) finding: Option<&'db Finding<'db>>,
}

impl<'a, 'db> Context<'a, 'db> {
    pub(super) fn new(db: &'db dyn Db, request: &'a Request<'a>) -> Self {
        let (file, selected) = (request.file, &request.file.text(db)[request.range]);
        let start = request.range.start() + TextSize::of(selected.trim_end())
            - TextSize::of(selected.trim());
        let range = TextRange::at(start, TextSize::of(selected.trim()));
        let is_source = file.kind(db) != FileKind::Json;
        let decl = is_source
            .then(|| decl_at(db, file, start))
            .flatten()
            .filter(|it| !it.header(db).is_broken);
        Context {
            db,
            file,
            range,
            decl,
            request,
            fixing: None,
            offered: Vec::new(),
        }
    }

    pub(super) fn offer(
        &mut self,
        kind: Kind,
        title: impl Into<String>,
        edits: impl FnOnce() -> Vec<TextEdit>,
    ) -> Option<()> {
        self.add(kind, title.into(), || Ok(edits()))
    }

    /// For an action that code far away can make wrong. Its edits are tried, and refused if they add an error.
    pub(super) fn offer_tried(
        &mut self,
        kind: Kind,
        title: impl Into<String>,
        edits: impl FnOnce() -> Vec<TextEdit>,
    ) -> Option<()> {
        let (db, file) = (self.db, self.file);
        self.offer_costly(kind, title, || {
            trial::without_new_errors(db, &[file], edits())
        })
    }

    /// For an action after which the file accepts less. The files that use it are part of the trial.
    pub(super) fn offer_narrowing(
        &mut self,
        kind: Kind,
        title: impl Into<String>,
        edits: impl FnOnce() -> Vec<TextEdit>,
    ) -> Option<()> {
        let (db, file, workspace) = (self.db, self.file, self.request.workspace);
        self.offer_costly(kind, title, || {
            // An exported type constrains the callers of the modules that import it.
            let watched = [vec![file], dependants(db, &workspace(), file, 2)].concat();
            trial::without_new_errors(db, &watched, edits())
        })
    }

    /// For an action that learns only by checking the file again whether it can be done.
    pub(super) fn offer_costly(
        &mut self,
        kind: Kind,
        title: impl Into<String>,
        edits: impl FnOnce() -> Result<Vec<TextEdit>, String>,
    ) -> Option<()> {
        if self.request.resolve == Resolve::Cheap {
            return None;
        }
        self.add(kind, title.into(), edits)
    }

    /// Whether `file` is the user's own source, and not a template or a download in the module cache.
    pub(super) fn is_editable(&self, file: File) -> bool {
        is_editable(self.db, self.file, file)
    }

    /// Whether only standard Bicep may be written into `file`.
    pub(super) fn is_portable(&self, file: File) -> bool {
        config(self.db, file).is_portable
    }

    pub(super) fn fix(&mut self, problems: &[Problem<'db>], actions: &[FixAction]) {
        for &problem in problems {
            self.fixing = Some(problem.diagnostic);
            actions.iter().for_each(|action| _ = action(self, problem));
        }
        self.fixing = None;
    }

    pub(super) fn finish(self) -> Vec<Assist<'db>> {
        self.offered
    }

    fn add(
        &mut self,
        kind: Kind,
        title: String,
        edits: impl FnOnce() -> Result<Vec<TextEdit>, String>,
    ) -> Option<()> {
        if !(self.request.wants)(kind) || self.offered.iter().any(|it| it.title == title) {
            return None;
        }
        let is_asked_for = match self.request.resolve {
            Resolve::None => false,
            Resolve::One(chosen) => chosen == title,
            Resolve::All | Resolve::Cheap => true,
        };
        self.offered.push(Assist {
            kind,
            title,
            fixes_problem: self.fixing,
            edits: is_asked_for.then(edits),
        });
        Some(())
    }
}

impl<'db> Problem<'db> {
    pub(super) fn fix_hint(self) -> Option<(Place<'db>, &'db FixHint)> {
        Some((self.finding?.place, self.finding?.fix_hint.as_ref()?))
    }

    /// Whether a directive can silence it. A diagnostic of the whole file has no line to put one above.
    pub(super) fn is_suppressible(self) -> bool {
        let Diagnostic {
            code,
            severity,
            range,
            ..
        } = *self.diagnostic;
        (severity != Severity::Error || lints::find(&code).is_some())
            && range != TextRange::default()
    }
}

/// Whether `file` is neither a template nor in the module cache of `user`.
pub(super) fn is_editable(db: &dyn Db, user: File, file: File) -> bool {
    let cache = config(db, user).cache_root.as_ref();
    file.kind(db) != FileKind::Json && !cache.is_some_and(|cache| file.path(db).starts_with(cache))
}
