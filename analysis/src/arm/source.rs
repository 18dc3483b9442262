//! Where a part of a template comes from, and the form of a file that keeps this for the planner.

use std::sync::Arc;

use super::lower::lower_with_sources;
use super::read_template::read_template;
use super::{BuildError, Expression, Template, template_text};
use crate::builtins::is_list_function;
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::finding::Place;
use crate::hir::{Anchor, Decl, ExprId, declarations};

/// A declaration, or an expression in one. It holds no offset, so it stays the same while only the
/// layout changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceRef {
    pub file: File,
    /// Among the file's `declarations`.
    pub(super) position: u32,
    pub expr: Option<ExprId>,
}

impl SourceRef {
    pub fn decl<'db>(self, db: &'db dyn Db) -> Decl<'db> {
        declarations(db, self.file)[self.position as usize]
    }

    /// The expression, or else the declaration's name.
    pub fn place<'db>(self, db: &'db dyn Db) -> Place<'db> {
        self.decl(db)
            .at(self.expr.map_or(Anchor::Name, Anchor::Expr))
    }
}

/// Why a file has no form that can be evaluated.
#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub enum TemplateError<'db> {
    Bicep(BuildError<'db>),
    Json(String),
}

/// A file as a `Template`, in which modules are references to their own files. All its callers
/// share it.
///
/// A Bicep file must have no errors. Its calls and accesses are `Located`, and the dialect's write
/// policies are only `options`, so that each resource stands there as it was written.
#[salsa::tracked]
pub fn source_template<'db>(
    db: &'db dyn Db,
    file: File,
) -> Result<Arc<Template>, TemplateError<'db>> {
    if file.kind(db) != FileKind::Json {
        let template = lower_with_sources(db, file);
        return template.map(Arc::new).map_err(TemplateError::Bicep);
    }
    // This has checked the file's size.
    if let Err(reason) = crate::template::template(db, file) {
        return Err(TemplateError::Json(reason.clone()));
    }
    let template = read_template(file.text(db)).or_else(|reason| match template_text(db, file) {
        Ok(strict) => read_template(&strict.written()),
        Err(_) => Err(reason),
    });
    template.map(Arc::new).map_err(TemplateError::Json)
}

impl Expression {
    pub(super) fn unlocated(&self) -> &Expression {
        match self {
            Expression::Located(located) => located.1.unlocated(),
            _ => self,
        }
    }

    /// Whether this is a call that asks Azure about a resource.
    pub fn is_read(&self) -> bool {
        matches!(self, Expression::Call(name, _) if is_read_function(name))
    }
}

/// `reference`, `references`, and `list*`, in any letter case.
pub fn is_read_function(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    (name.starts_with("reference") || is_list_function(&name)) && !name.contains('.')
}
