//! Runs the lints that are on, in one pass over each declaration.

use super::shared::open_enums::OpenEnums;
use super::{ALL, Check, Form, Lint};
use tricep_analysis::config::config;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::finding::{Finding, Place, Severity};
use tricep_analysis::hir::{Anchor, Body, Decl, DeclKind, declarations, declarations_of};
use tricep_analysis::infer::{Inference, infer};
use tricep_analysis::resolve::{Bindings, bindings};

/// What a lint sees of one declaration.
pub struct Context<'db> {
    pub db: &'db dyn Db,
    pub decl: Decl<'db>,
    pub kind: DeclKind,
    pub body: &'db Body,
    pub bindings: &'db Bindings<'db>,
    pub inference: &'db Inference<'db>,
    pub(super) open_enums: OpenEnums<'db>,
    reports: Reports<'db>,
}

pub struct FileContext<'db> {
    pub db: &'db dyn Db,
    pub file: File,
    pub declarations: &'db [Decl<'db>],
    reports: Reports<'db>,
}

/// What the lints that are on have found. Ask for the compiler's findings first, which infers in a safe order.
pub fn findings<'db>(db: &'db dyn Db, file: File) -> impl Iterator<Item = &'db Finding<'db>> {
    let each = declarations(db, file)
        .iter()
        .flat_map(move |&decl| declaration_findings(db, decl));
    each.chain(file_findings(db, file))
}

/// Runs only the lints that are errors.
pub(crate) fn error_findings<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    Selection::of(db, file, Severity::Error).check_all(db, file)
}

/// What `lint` finds, as errors, whatever the configuration says of it.
pub fn forced_findings<'db>(db: &'db dyn Db, file: File, lint: &Lint) -> Vec<Finding<'db>> {
    Selection::with(|it| (it.code == lint.code).then_some(Severity::Error)).check_all(db, file)
}

impl<'db> Context<'db> {
    /// For a fix that has to repeat the reasoning of its lint.
    pub fn new(db: &'db dyn Db, decl: Decl<'db>) -> Context<'db> {
        let (body, bindings, inference) = (decl.body(db), bindings(db, decl), infer(db, decl));
        Context {
            db,
            decl,
            kind: decl.kind(db),
            body,
            bindings,
            inference,
            open_enums: OpenEnums::default(),
            reports: Reports::default(),
        }
    }

    /// Returns the finding, so that a related place or a fix hint can be added.
    pub fn report(
        &mut self,
        at: impl Into<Anchor>,
        message: impl Into<String>,
    ) -> &mut Finding<'db> {
        self.reports.add(self.decl.at(at), message.into())
    }

    /// For a problem that shows here but lies in another declaration of the same file.
    pub(crate) fn report_at(
        &mut self,
        place: Place<'db>,
        message: impl Into<String>,
    ) -> &mut Finding<'db> {
        self.reports.add(place, message.into())
    }

    pub fn file(&self) -> File {
        self.decl.file(self.db)
    }
}

impl<'db> FileContext<'db> {
    pub fn report(&mut self, place: Place<'db>, message: impl Into<String>) -> &mut Finding<'db> {
        self.reports.add(place, message.into())
    }

    pub(crate) fn of_kind(&self, kind: DeclKind) -> impl Iterator<Item = Decl<'db>> + use<'db> {
        declarations_of(self.db, self.file, kind)
    }
}

#[salsa::tracked(returns(deref))]
fn declaration_findings<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Finding<'db>> {
    selection(db, decl.file(db)).check_declaration(db, decl)
}

#[salsa::tracked(returns(deref))]
fn file_findings<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    selection(db, file).check_file(db, file)
}

#[salsa::tracked]
fn selection(db: &dyn Db, file: File) -> Selection {
    Selection::of(db, file, Severity::Hint)
}

/// The lints to run, by what they are called with.
#[derive(Default, PartialEq, Eq)]
struct Selection {
    by_form: [Vec<Active>; Form::COUNT],
    declaration: Vec<Active>,
    file: Vec<Active>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Active {
    /// In `ALL`.
    position: usize,
    severity: Severity,
}

#[derive(Default)]
struct Reports<'db> {
    running: Option<Active>,
    findings: Vec<Finding<'db>>,
}

impl Selection {
    fn of(db: &dyn Db, file: File, least: Severity) -> Selection {
        let config = config(db, file);
        Selection::with(|lint| lint.level(config).filter(|severity| *severity >= least))
    }

    fn with(level: impl Fn(&Lint) -> Option<Severity>) -> Selection {
        let mut selection = Selection::default();
        for (position, lint) in ALL.iter().enumerate() {
            let Some(severity) = level(lint) else {
                continue;
            };
            let active = Active { position, severity };
            match lint.check {
                Check::Expr(forms, _) => forms
                    .iter()
                    .for_each(|&form| selection.by_form[form as usize].push(active)),
                Check::Declaration(..) => selection.declaration.push(active),
                Check::File(_) => selection.file.push(active),
                Check::Elsewhere => {}
            }
        }
        selection
    }

    fn check_all<'db>(&self, db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
        let mut findings = self.check_file(db, file);
        for &decl in declarations(db, file) {
            findings.extend(self.check_declaration(db, decl));
        }
        findings
    }

    fn check_declaration<'db>(&self, db: &'db dyn Db, decl: Decl<'db>) -> Vec<Finding<'db>> {
        let (kind, mut context) = (decl.kind(db), None);
        for &active in &self.declaration {
            if let Check::Declaration(kinds, check) = active.lint().check
                && kinds.contains(&kind)
            {
                let context = context.get_or_insert_with(|| Context::new(db, decl));
                context.reports.running = Some(active);
                check(context);
            }
        }
        if self.by_form.iter().any(|lints| !lints.is_empty()) {
            let context = context.get_or_insert_with(|| Context::new(db, decl));
            for (id, expr) in context.body.exprs.iter() {
                for &active in Form::of(expr).map_or(&[][..], |form| &self.by_form[form as usize]) {
                    if let Check::Expr(_, check) = active.lint().check {
                        context.reports.running = Some(active);
                        check(context, id);
                    }
                }
            }
        }
        context
            .map(|context| context.reports.findings)
            .unwrap_or_default()
    }

    fn check_file<'db>(&self, db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
        let mut context = FileContext {
            db,
            file,
            declarations: declarations(db, file),
            reports: Reports::default(),
        };
        for &active in &self.file {
            if let Check::File(check) = active.lint().check {
                context.reports.running = Some(active);
                check(&mut context);
            }
        }
        context.reports.findings
    }
}

impl Active {
    fn lint(self) -> &'static Lint {
        ALL[self.position]
    }
}

impl<'db> Reports<'db> {
    fn add(&mut self, place: Place<'db>, message: String) -> &mut Finding<'db> {
        let running = self.running.expect("only a running lint reports");
        let finding = Finding::new(running.lint().as_code(), place, message);
        self.findings
            .push_mut(finding.with_severity(running.severity))
    }
}
