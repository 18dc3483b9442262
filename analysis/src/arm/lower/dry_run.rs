//! Finds build errors without building, so that `check` and the editor can report them on every
//! edit.
//!
//! A dry run lowers one declaration with the very code that a build uses, and throws the result
//! away. Where that code copies an expression from another declaration, such as an inlined variable
//! or the name of a resource, the dry run takes the memoised `Estimate` of that expression instead.
//! So an edit lowers only what it changed, and the time is linear even where the template would
//! grow exponentially. Modules are not embedded and files are not loaded again.
//!
//! The sizes that this adds up are estimates. When they come near a limit, the real build gives the
//! verdict.

use super::{DeclContext, Lowering};
use crate::arm::assignments::assignments;
use crate::arm::{BuildError, Environment, Expression, Template, call, template_text};
use crate::db::{Db, with_gc_epoch};
use crate::deployment::is_inlined;
use crate::files::{File, FileKind};
use crate::finding::Finding;
use crate::hir::{Decl, DeclKind, ExprId, declarations, declarations_of};
use crate::limits;
use crate::resolve::{dependency_order, link};
use crate::template::LIST_OUTPUTS;

/// How far below a limit an estimate must be to be trusted. Most of the difference is indentation.
const SIZE_MARGIN: usize = 8;
const DEPTH_MARGIN: usize = 2;

/// With the margin, this is the longest document that can be loaded.
const ASSUMED_LOAD_SIZE: usize = (1 << 20) / SIZE_MARGIN;

/// Which of its two lowerings an expression is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Value,
    /// See `indirect.rs`.
    Identity,
}

pub(super) struct DryRun<'db> {
    decl: Decl<'db>,
    /// The bytes that other declarations would add.
    copied_size: usize,
    deepest: usize,
}

/// What lowering a declaration or an expression would cost, and the error that it would meet.
#[derive(Clone, Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
struct Estimate<'db> {
    error: Option<BuildError<'db>>,
    size: usize,
    depth: usize,
    /// Whether it lists a module's secure outputs, which changes how they are read.
    lists_outputs: bool,
}

/// Why a file that has no other errors cannot be built: the first reason in each declaration.
#[salsa::tracked(returns(deref))]
pub fn build_errors<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let mut errors: Vec<BuildError<'db>> = Vec::new();
    match file.kind(db) {
        FileKind::Json => {}
        FileKind::Parameters => {
            errors.extend(assignments(db, file, Environment::Read).build_error.clone());
        }
        FileKind::Bicep => {
            let mut total = Estimate::default();
            for &decl in dependency_order(db, file) {
                let estimate = declaration_estimate(db, decl);
                errors.extend(estimate.error.clone());
                total.size = total.size.saturating_add(estimate.size);
                total.depth = total.depth.max(estimate.depth);
            }
            errors.extend(json_import_error(db, file));
            let is_near_a_limit = total.size > limits::INLINED_BYTES / SIZE_MARGIN
                || total.depth > limits::EXPRESSION_DEPTH / DEPTH_MARGIN
                || template_size(db, file) > limits::TEMPLATE_BYTES / SIZE_MARGIN;
            if errors.is_empty() && is_near_a_limit {
                errors.extend(template_text(db, file).as_ref().err().cloned());
            }
        }
    }
    // An error in another file is reported there, and makes an error of the path that leads to it.
    errors.retain(|error| error.place.decl.file(db) == file);
    errors.into_iter().map(|error| *error).collect()
}

/// Roughly the length of the file's template, with those of its modules.
#[salsa::tracked(returns(copy))]
fn template_size(db: &dyn Db, file: File) -> usize {
    if file.kind(db) == FileKind::Json {
        return file.text(db).len();
    }
    let own = declarations(db, file)
        .iter()
        .map(|&decl| declaration_estimate(db, decl).size);
    let modules = declarations_of(db, file, DeclKind::Module)
        .filter_map(|module| link(db, module).file())
        .map(|module| template_size(db, module));
    own.chain(modules).fold(0, usize::saturating_add)
}

/// What is imported from Bicep is checked in its own file, but nothing checks an ARM template.
fn json_import_error<'db>(db: &'db dyn Db, file: File) -> Option<BuildError<'db>> {
    declarations_of(db, file, DeclKind::Import)
        .filter_map(|import| link(db, import).file())
        .find(|imported| imported.kind(db) == FileKind::Json)?;
    let mut lowering = Lowering::new(db, file);
    lowering.add_imports(&mut Template::default());
    lowering.finish(()).err()
}

#[salsa::tracked]
fn declaration_estimate<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Estimate<'db> {
    let mut lowering = Lowering::for_dry_run(db, decl);
    let context = &DeclContext::of(db, decl);
    match decl.kind(db) {
        DeclKind::Resource | DeclKind::Module => _ = lowering.lower_deployed(context),
        DeclKind::Var if is_inlined(db, decl) => {}
        _ => lowering.add_declaration(context, &mut Template::default(), &mut Vec::new()),
    }
    lowering.into_estimate()
}

#[salsa::tracked]
fn expression_estimate<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    expr: ExprId,
    form: Form,
) -> Estimate<'db> {
    let mut lowering = Lowering::for_dry_run(db, decl);
    let context = &DeclContext::of(db, decl);
    let value = match form {
        Form::Value => lowering.expression(context, expr),
        Form::Identity => lowering.identity_form(context, expr),
    };
    Estimate {
        lists_outputs: super::reads::lists_outputs(&value),
        ..lowering.into_estimate()
    }
}

impl<'db> Lowering<'db> {
    /// It knows no names for imports and loaded files, since those depend on offsets and would undo
    /// the memoising.
    fn for_dry_run(db: &'db dyn Db, decl: Decl<'db>) -> Lowering<'db> {
        let dry_run = DryRun {
            decl,
            copied_size: 0,
            deepest: 0,
        };
        Lowering {
            dry_run: Some(dry_run),
            ..Lowering::without_names(with_gc_epoch(db), decl.file(db))
        }
    }

    /// In a dry run, something to stand for `expr` if it belongs to another declaration. Its cost
    /// is counted.
    pub(super) fn dry_run_placeholder(
        &mut self,
        context: &DeclContext<'db>,
        expr: ExprId,
        form: Form,
    ) -> Option<Expression> {
        let dry_run = self.dry_run.as_mut()?;
        if context.decl == dry_run.decl {
            dry_run.deepest = dry_run.deepest.max(self.depth);
            return None;
        }
        let estimate = expression_estimate(self.db, context.decl, expr, form);
        dry_run.copied_size = dry_run.copied_size.saturating_add(estimate.size);
        dry_run.deepest = dry_run.deepest.max(self.depth + estimate.depth);
        if let Some(error) = &estimate.error {
            self.fail((**error).clone());
        }
        Some(if estimate.lists_outputs {
            call(LIST_OUTPUTS, [])
        } else {
            call("null", [])
        })
    }

    /// Counts a call of a `load*` function, without loading the file again.
    pub(super) fn count_load(&mut self) {
        if let Some(dry_run) = &mut self.dry_run {
            dry_run.copied_size = dry_run.copied_size.saturating_add(ASSUMED_LOAD_SIZE);
        }
    }

    fn into_estimate(self) -> Estimate<'db> {
        let Some(dry_run) = self.dry_run else {
            return Estimate::default();
        };
        Estimate {
            error: self.build_error,
            size: self.size.saturating_add(dry_run.copied_size),
            depth: dry_run.deepest,
            lists_outputs: false,
        }
    }
}
