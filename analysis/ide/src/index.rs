//! The little that searches must know of every file in the workspace, so that only the files that matter are analysed.

use std::ffi::OsStr;
use std::path::Path;

use rowan::TextRange;
use rustc_hash::FxHashSet;
use tricep_syntax::ast::Element;
use tricep_syntax::{SyntaxKind, literals};

use tricep_analysis::builtins::loads_file;
use tricep_analysis::config::config;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{DeclKind, Name, declaration_kind};
use tricep_analysis::resolve::{Purpose, check_spelling, locate};

/// The files that a search may have to look at. It is asked only when another file can see the symbol.
pub trait Workspace {
    fn files(&self) -> Result<Vec<File>, Failure>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The workspace's files are still being listed. Ask again later.
    AwaitsWorkspace,
    /// With the reason, for the user.
    Refused(String),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub(super) names: Vec<DeclaredName>,
    pub(super) paths: Vec<WrittenPath>,
    /// Whether the path of some `load*` call is not among `paths`, since only inference can tell it.
    pub(super) has_computed_paths: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct DeclaredName {
    pub(super) name: Name,
    pub(super) kind: DeclKind,
    pub(super) range: TextRange,
    pub(super) is_exported: bool,
}

/// A relative path, whether or not it leads anywhere, or a reference that `moduleAliasesMock` maps to a file.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct WrittenPath {
    pub(super) text: Name,
    pub(super) range: TextRange,
    pub(super) target: Box<Path>,
    /// For a statement, the real path of `target`. Loaded files are not looked at, so theirs is `target` itself.
    real_target: Box<Path>,
    /// The statement whose path it is; `None` for the argument of a `load*` function.
    pub(super) statement: Option<DeclKind>,
}

/// Parses by itself and drops the tree: the trees and bodies of a whole workspace would take gigabytes.
#[salsa::tracked]
pub fn summary(db: &dyn Db, file: File) -> Summary {
    let parse = tricep_syntax::parse(file.text(db), file.language(db));
    let mut summary = Summary::default();
    let mut pending = vec![Element::root(&parse)];
    while let Some(node) = pending.pop() {
        let (kind, name) = (declaration_kind(node.kind()), || {
            node.child(SyntaxKind::Ident)
        });
        let path = match kind {
            Some(kind) if has_path(kind) => node.child(SyntaxKind::StringExpr),
            None if node.kind() == SyntaxKind::CallExpr
                && name().is_some_and(|name| loads_file(name.text())) =>
            {
                node.child(SyntaxKind::ArgList)
                    .and_then(|list| list.children().nth(1))
            }
            _ => None,
        };
        let written = path.and_then(|path| written_path(db, file, path, kind));
        summary.has_computed_paths |= kind.is_none() && path.is_some() && written.is_none();
        summary.paths.extend(written);
        if let Some(kind) = kind.filter(|kind| is_listed(*kind))
            && let Some(name) = name()
        {
            let is_exported =
                matches!(kind, DeclKind::Type | DeclKind::Var | DeclKind::Func) && has_export(node);
            summary.names.push(DeclaredName {
                name: name.text().into(),
                kind,
                range: name.range(),
                is_exported,
            });
        }
        pending.extend(
            node.children_with_trivia()
                .filter(|child| !child.is_token()),
        );
    }
    summary.names.sort_by_key(|name| name.range.start());
    summary.paths.sort_by_key(|path| path.range.start());
    summary.names.shrink_to_fit();
    summary
}

impl WrittenPath {
    pub(super) fn new(
        db: &dyn Db,
        file: File,
        text: &str,
        range: TextRange,
        statement: Option<DeclKind>,
    ) -> Option<Self> {
        let is_alias = text.starts_with("br/") && text.contains(':');
        let is_mocked = is_alias && !config(db, file).mocked_aliases.is_empty();
        let target = if is_mocked && statement.is_some() {
            let found = locate(db, file, text, Purpose::Module).ok()?;
            found.path(db).to_owned()
        } else {
            // This also leaves out registry references, which hold a colon.
            check_spelling(text).ok()?;
            file.sibling(db, text)
        };
        let real_target = match statement {
            Some(_) => File::at(db, &target).real_path(db),
            None => &target,
        };
        Some(WrittenPath {
            text: text.into(),
            range,
            real_target: real_target.into(),
            target: target.into(),
            statement,
        })
    }
}

impl Workspace for Vec<File> {
    fn files(&self) -> Result<Vec<File>, Failure> {
        Ok(self.clone())
    }
}

/// Each path in the other `files` that leads to `target`.
pub(super) fn paths_to<'db>(
    db: &'db dyn Db,
    files: &[File],
    target: File,
) -> impl Iterator<Item = (File, &'db WrittenPath)> {
    let (wanted, real) = (
        target.path(db).as_os_str(),
        target.real_path(db).as_os_str(),
    );
    let others = files.iter().copied().filter(move |file| *file != target);
    others.flat_map(move |file| {
        summary(db, file)
            .paths
            .iter()
            .filter(move |it| it.target.as_os_str() == wanted || it.real_target.as_os_str() == real)
            .map(move |it| (file, it))
    })
}

/// Those of `files` that reach `root` in at most `steps` statements with a path, however that is spelt.
pub(super) fn dependants(db: &dyn Db, files: &[File], root: File, steps: usize) -> Vec<File> {
    let mut rest: Vec<File> = files.iter().copied().filter(|file| *file != root).collect();
    let mut found = Vec::new();
    let mut newest = vec![root];
    for _ in 0..steps {
        let wanted: FxHashSet<&OsStr> = newest
            .iter()
            .map(|file| file.real_path(db).as_os_str())
            .collect();
        let is_wanted = |path: &WrittenPath| {
            path.statement.is_some() && wanted.contains(path.real_target.as_os_str())
        };
        newest = rest
            .extract_if(.., |file| summary(db, *file).paths.iter().any(is_wanted))
            .collect();
        if newest.is_empty() {
            break;
        }
        found.extend(&newest);
    }
    found
}

fn has_path(kind: DeclKind) -> bool {
    use DeclKind::*;
    matches!(kind, Module | Test | Import | Using | Extends | Extension)
}

fn is_listed(kind: DeclKind) -> bool {
    use DeclKind::*;
    matches!(
        kind,
        Param | Var | Type | Func | Resource | Module | Output | Test | Assert | ParamValue
    )
}

fn has_export(declaration: Element<'_>) -> bool {
    let decorators = declaration
        .children()
        .filter(|it| it.kind() == SyntaxKind::Decorator);
    let mut names =
        decorators.filter_map(|it| it.child(SyntaxKind::CallExpr)?.child(SyntaxKind::Ident));
    names.any(|name| name.text() == "export")
}

fn written_path(
    db: &dyn Db,
    file: File,
    string: Element<'_>,
    statement: Option<DeclKind>,
) -> Option<WrittenPath> {
    let text = literals::string(string.child(SyntaxKind::String)?.text());
    WrittenPath::new(db, file, &text, string.range(), statement)
}
