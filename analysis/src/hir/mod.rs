//! The high-level intermediate representation: a file as a list of declarations.
//!
//! A syntax tree changes with every keystroke, because each node knows its offset. Analysing it
//! directly would mean analysing the whole file after each edit. So each statement is lowered to a
//! [`Decl`], a salsa struct whose identity is its kind and name, with three fields that change
//! independently:
//!
//! - the [`Header`], which is all that other declarations need to know of it;
//! - the [`Body`], which holds its expressions and types in arenas, where they refer to each other
//!   by [`ExprId`] and [`TypeId`];
//! - the [`SourceMap`], which gives each of those ids its range in the text.
//!
//! A body holds no offsets. Inserting a line therefore changes only the source maps below it, and
//! salsa reuses every result that was computed from the bodies. For that to hold, a memoised query
//! must not read a source map: it names a position with an [`Anchor`], which becomes a range only
//! when a diagnostic is shown.
//!
//! Lowering accepts any tree. What is missing from the text becomes `Expr::Missing`, so later
//! stages need no separate path for broken code.

mod body;
mod lower;
mod source_map;
mod traversal;

use std::sync::Arc;

use smol_str::SmolStr;

pub use self::body::*;
pub use self::lower::BufferCaches;
pub use self::lower::declaration_kind;
pub use self::lower::{
    decl_at, declarations, declarations_of, directives, line_index, parse, syntax_errors,
};
pub use self::source_map::{Anchor, SourceMap, SpanId};
use crate::db::Db;
use crate::files::File;

pub type Name = SmolStr;

#[salsa::tracked(debug)]
pub struct Decl<'db> {
    #[returns(copy)]
    pub file: File,
    #[returns(copy)]
    pub kind: DeclKind,
    /// Empty for statements without a name, and where it was left out. For an extension or an import, the alias if any.
    pub name: Name,
    /// The resource that a nested resource is written in, or the `import` statement of an imported name.
    #[returns(copy)]
    pub parent: Option<Decl<'db>>,
    #[tracked]
    pub header: Header,
    #[tracked]
    #[returns(deref)]
    pub body: Arc<Body>,
    #[tracked]
    pub source: SourceMap,
}

impl<'db> Decl<'db> {
    /// This declaration, then each that it is written in.
    pub fn outwards(self, db: &'db dyn Db) -> impl Iterator<Item = Decl<'db>> + Clone {
        std::iter::successors(Some(self), move |decl| decl.parent(db))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeclKind {
    TargetScope,
    Metadata,
    Param,
    Var,
    Type,
    Func,
    Resource,
    Module,
    Output,
    Assert,
    Test,
    /// A whole `import ... from` statement. Its names are the declarations that have it as their parent.
    Import,
    /// `a` or `a as b` between the braces of an import.
    ImportedName,
    /// `* as name` in an import.
    ImportedAll,
    Extension,
    Using,
    Extends,
    /// `param name = value` in a parameter file.
    ParamValue,
    ExtensionConfig,
}

impl DeclKind {
    /// Whether it is a name that an `import` brings.
    pub fn is_imported(self) -> bool {
        matches!(self, DeclKind::ImportedName | DeclKind::ImportedAll)
    }
}

/// What other declarations may know of this one without reading its body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The value of `Body::target` where that is a plain string, or an extension's bare name.
    /// For an `ImportedName`, the exported name.
    pub target: Option<Name>,
    pub is_existing: bool,
    /// A resource or module whose value is a `for`.
    pub is_loop: bool,
    /// A resource or module with an `if`, inside a loop or not.
    pub is_conditional: bool,
    /// Has `@export()` or `@sys.export()`.
    pub is_exported: bool,
    /// A syntax error lies inside this declaration.
    pub is_broken: bool,
}
