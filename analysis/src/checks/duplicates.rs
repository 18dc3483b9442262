//! Declarations that share a name, and statements that a file may hold only once.

use tricep_codes::{self as codes, Code};

use super::clashes;
use crate::db::Db;
use crate::deployment::{Naming, naming};
use crate::files::File;
use crate::finding::Finding;
use crate::hir::{Anchor, Decl, DeclKind, declarations};
use crate::resolve::imported;
use crate::types::{Provider, extensions};

pub(super) fn find<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let decls = declarations(db, file);
    let mut findings = Vec::new();
    let mut report = |code: Code, (decl, other): (Decl<'db>, Decl<'db>), message: String| {
        let finding = findings.push_mut(Finding::new(code, decl.at(Anchor::Name), message));
        finding.point_to(other.at(Anchor::Name), "The other one.");
    };
    for pair @ (decl, _) in clashes(
        decls
            .iter()
            .filter_map(|&it| Some(((namespace(db, it)?, it.name(db)), it))),
    ) {
        let (code, what) = match decl.kind(db) {
            DeclKind::Output => (codes::DUPLICATE_OUTPUT, "output"),
            DeclKind::Metadata => (codes::DUPLICATE_OUTPUT, "metadata"),
            _ => (codes::DUPLICATE_NAME, "declaration"),
        };
        report(
            code,
            pair,
            format!(
                "Another {what} is also called `{}`. Rename or remove one.",
                decl.name(db)
            ),
        );
    }
    let folded = |decl: Decl<'db>| Some((section(db, decl)?, decl.name(db).to_ascii_lowercase()));
    for pair @ (decl, other) in
        clashes(decls.iter().filter_map(|&decl| Some((folded(decl)?, decl))))
    {
        let (name, other) = (decl.name(db), other.name(db));
        let is_key = || {
            section(db, decl) != Some(DeclKind::Resource) || naming(db, file) == Naming::Symbolic
        };
        if name != other && is_key() {
            report(
                codes::NAMES_DIFFER_ONLY_IN_CASE,
                pair,
                format!("Templates ignore case, so `{name}` and `{other}` would be one name."),
            );
        }
    }
    for pair @ (decl, _) in clashes(
        decls
            .iter()
            .filter_map(|&decl| Some((single(decl.kind(db))?, decl))),
    ) {
        if let Some((code, keyword)) = single(decl.kind(db)) {
            report(code, pair, format!("A file can have only one `{keyword}`."));
        }
    }
    let imports = decls
        .iter()
        .filter(|decl| decl.kind(db) == DeclKind::ImportedName);
    for pair @ (decl, other) in
        clashes(imports.filter_map(|&decl| Some((imported(db, decl)?, decl))))
    {
        if decl.name(db) != other.name(db) {
            report(
                codes::DUPLICATE_IMPORT,
                pair,
                format!(
                    "The same export is also imported as `{}`. Keep one.",
                    other.name(db)
                ),
            );
        }
    }
    let declared = extensions(db, file)
        .iter()
        .filter_map(|it| Some((*it.provider.as_ref().ok()?, it.decl?)));
    for pair in clashes(declared.filter(|&(provider, _)| is_singleton(provider))) {
        report(
            codes::DUPLICATE_EXTENSION,
            pair,
            "This extension can be declared only once in a file.".into(),
        );
    }
    findings
}

/// Where a name must be unique.
#[derive(PartialEq, Eq, Hash)]
enum Namespace<'db> {
    Symbols,
    NestedIn(Decl<'db>),
    Own(DeclKind),
}

fn namespace<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Namespace<'db>> {
    match (decl.kind(db), decl.parent(db)) {
        _ if decl.name(db).is_empty() => None,
        (DeclKind::Resource, Some(parent)) => Some(Namespace::NestedIn(parent)),
        (kind @ (DeclKind::Output | DeclKind::Metadata | DeclKind::ExtensionConfig), _) => {
            Some(Namespace::Own(kind))
        }
        (kind, _) => (decl.is_symbol(db) || kind == DeclKind::Assert).then_some(Namespace::Symbols),
    }
}

/// The section of the template that has the declaration's name as a key.
fn section(db: &dyn Db, decl: Decl<'_>) -> Option<DeclKind> {
    match decl.kind(db) {
        DeclKind::ImportedName => imported(db, decl).map(|export| export.kind),
        kind @ (DeclKind::Param
        | DeclKind::Var
        | DeclKind::Output
        | DeclKind::Type
        | DeclKind::Func) => Some(kind),
        DeclKind::Resource | DeclKind::Module if decl.parent(db).is_none() => {
            Some(DeclKind::Resource)
        }
        _ => None,
    }
}

fn single(kind: DeclKind) -> Option<(Code, &'static str)> {
    match kind {
        DeclKind::TargetScope => Some((codes::DUPLICATE_TARGET_SCOPE, "targetScope")),
        DeclKind::Using => Some((codes::DUPLICATE_USING, "using")),
        DeclKind::Extends => Some((codes::DUPLICATE_EXTENDS, "extends")),
        _ => None,
    }
}

fn is_singleton(provider: Provider) -> bool {
    match provider {
        Provider::Sys | Provider::Az => true,
        Provider::Kubernetes | Provider::Unloaded => false,
        Provider::Package(catalog) => catalog.settings().is_singleton,
    }
}
