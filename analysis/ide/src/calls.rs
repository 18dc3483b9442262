//! Who calls whom, among files and functions. A file calls its modules, and the functions used outside any function.

use indexmap::IndexMap;
use rowan::{TextRange, TextSize};

use super::definition::Target;
use super::index::{Failure, Workspace, paths_to};
use super::references::all_mentions;
use super::symbol::{Mention, MentionSite, Symbol, mention_at, mentions, mentions_named};
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Decl, DeclKind, decl_at, declarations};
use tricep_analysis::resolve::{imported, link};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callable<'db> {
    File(File),
    Function(Decl<'db>),
}

/// The other end of each call, with the ranges in the caller.
pub type Calls<'db> = IndexMap<Callable<'db>, Vec<TextRange>>;

/// The function or module that is named at `offset`, or else the function or file that it lies in.
pub fn callable_at(db: &dyn Db, file: File, offset: TextSize) -> Callable<'_> {
    let named = mention_at(db, file, offset).and_then(|mention| match mention.symbol(db)? {
        Symbol::Declaration(decl) if deploys(decl.kind(db)) => {
            link(db, decl).file().map(Callable::File)
        }
        _ => called(db, &mention),
    });
    named
        .or_else(|| Some(caller(db, decl_at(db, file, offset)?)))
        .unwrap_or(Callable::File(file))
}

pub fn incoming<'db>(
    db: &'db dyn Db,
    callee: Callable<'db>,
    workspace: &dyn Workspace,
) -> Result<Calls<'db>, Failure> {
    Ok(match callee {
        Callable::File(file) => grouped(
            callers(db, file, workspace)?
                .into_iter()
                .map(|(file, range)| (Callable::File(file), range)),
        ),
        Callable::Function(decl) => {
            let name = mentions_named(db, decl, decl.name(db))
                .into_iter()
                .find(|it| it.site == MentionSite::Name);
            let all = name
                .map(|name| all_mentions(db, name, workspace))
                .transpose()?
                .unwrap_or_default();
            grouped(
                all.iter()
                    .filter(|it| matches!(it.site, MentionSite::Expr(_)))
                    .map(|it| (caller(db, it.decl), it.range)),
            )
        }
    })
}

pub fn outgoing<'db>(db: &'db dyn Db, from: Callable<'db>) -> Calls<'db> {
    let file = from.target(db).file;
    let decls = if file.kind(db) == FileKind::Json {
        &[]
    } else {
        declarations(db, file)
    };
    let all = decls
        .iter()
        .filter(|decl| caller(db, **decl) == from)
        .flat_map(|&decl| mentions(db, decl));
    let calls =
        all.filter(|mention| matches!(mention.site, MentionSite::Expr(_) | MentionSite::Target));
    grouped(calls.filter_map(|mention| Some((called(db, &mention)?, mention.range))))
}

/// The paths of the modules, tests and parameter files that deploy `file`.
pub fn callers(
    db: &dyn Db,
    file: File,
    workspace: &dyn Workspace,
) -> Result<Vec<(File, TextRange)>, Failure> {
    let files = workspace.files()?;
    let paths = paths_to(db, &files, file).filter(|(_, path)| path.statement.is_some_and(deploys));
    Ok(paths.map(|(caller, path)| (caller, path.range)).collect())
}

impl<'db> Callable<'db> {
    pub fn target(self, db: &'db dyn Db) -> Target {
        match self {
            Callable::File(file) => Target::file(file),
            Callable::Function(decl) => Target::declaration(db, decl),
        }
    }
}

fn deploys(kind: DeclKind) -> bool {
    matches!(kind, DeclKind::Module | DeclKind::Test | DeclKind::Using)
}

fn caller<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Callable<'db> {
    if decl.kind(db) == DeclKind::Func {
        Callable::Function(decl)
    } else {
        Callable::File(decl.file(db))
    }
}

fn called<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Option<Callable<'db>> {
    let decl = match mention.symbol(db)? {
        Symbol::File(file)
            if mention.site == MentionSite::Target && deploys(mention.decl.kind(db)) =>
        {
            return Some(Callable::File(file));
        }
        Symbol::Declaration(decl) if decl.kind(db) == DeclKind::ImportedName => {
            imported(db, decl)?.decl?
        }
        Symbol::Declaration(decl) => decl,
        Symbol::Export(export) => export.decl?,
        _ => return None,
    };
    (decl.kind(db) == DeclKind::Func).then_some(Callable::Function(decl))
}

fn grouped<'db>(calls: impl Iterator<Item = (Callable<'db>, TextRange)>) -> Calls<'db> {
    let mut grouped = Calls::new();
    calls.for_each(|(callable, range)| grouped.entry(callable).or_default().push(range));
    grouped
}
