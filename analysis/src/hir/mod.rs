//! A file as declarations, each with its own arenas. Bodies hold no offsets, so moving one changes only its source map.

mod body;
mod lower;
mod source_map;

use smol_str::SmolStr;

pub use self::body::*;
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
    pub body: Body,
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
