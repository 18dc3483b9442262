//! Declarations that share a name, and statements that a file may hold only once.

use std::hash::Hash;

use tricep_codes::{self as codes, Code};

use super::clashes;
use crate::db::Db;
use crate::deployment::{Naming, naming};
use crate::files::File;
use crate::finding::Finding;
use crate::hir::{Anchor, Decl, DeclKind, declarations};
use crate::resolve::{imported, link};
use crate::types::{Provider, extensions};

pub(super) fn find<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let mut findings = same_names(db, file);
    findings.extend(names_differing_in_case(db, file));
    findings.extend(repeated_statements(db, file));
    findings.extend(repeated_imports(db, file));
    findings.extend(repeated_unreadable_imports(db, file));
    findings.extend(repeated_extensions(db, file));
    findings
}

fn same_names<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let key = |decl: Decl<'db>| Some((namespace(db, decl)?, decl.name(db)));
    let mut findings = Vec::new();
    for (decl, other) in clashes_by(db, file, key) {
        let (code, what) = match decl.kind(db) {
            DeclKind::Output => (codes::DUPLICATE_OUTPUT, "output"),
            DeclKind::Metadata => (codes::DUPLICATE_OUTPUT, "metadata"),
            _ => (codes::DUPLICATE_NAME, "declaration"),
        };
        let name = decl.name(db);
        let message = format!("Another {what} is also called `{name}`. Rename or remove one.");
        findings.push(duplicate(code, decl, other, message));
    }
    findings
}

fn names_differing_in_case<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let key = |decl: Decl<'db>| Some((section(db, decl)?, decl.name(db).to_ascii_lowercase()));
    let mut findings = Vec::new();
    for (decl, other) in clashes_by(db, file, key) {
        let (name, other_name) = (decl.name(db), other.name(db));
        if name == other_name {
            continue;
        }
        // A classic template lists its resources in an array, without their symbols.
        if section(db, decl) == Some(DeclKind::Resource) && naming(db, file) == Naming::Classic {
            continue;
        }
        let message =
            format!("Templates ignore case, so `{name}` and `{other_name}` would be one name.");
        findings.push(duplicate(
            codes::NAMES_DIFFER_ONLY_IN_CASE,
            decl,
            other,
            message,
        ));
    }
    findings
}

fn repeated_statements<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let key = |decl: Decl<'db>| once_per_file(decl.kind(db));
    let mut findings = Vec::new();
    for (decl, other) in clashes_by(db, file, key) {
        if let Some((code, keyword)) = key(decl) {
            let message = format!("A file can have only one `{keyword}`.");
            findings.push(duplicate(code, decl, other, message));
        }
    }
    findings
}

fn repeated_imports<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let key = |decl: Decl<'db>| match decl.kind(db) {
        DeclKind::ImportedName => imported(db, decl),
        _ => None,
    };
    let mut findings = Vec::new();
    for (decl, other) in clashes_by(db, file, key) {
        let other_name = other.name(db);
        // Under one name, they have been reported by `same_names`.
        if decl.name(db) != other_name {
            let message = format!("The same export is also imported as `{other_name}`. Keep one.");
            findings.push(duplicate(codes::DUPLICATE_IMPORT, decl, other, message));
        }
    }
    findings
}

/// The same name twice from the same path is a mistake whatever that file turns out to hold.
fn repeated_unreadable_imports<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let key = |decl: Decl<'db>| {
        if decl.kind(db) != DeclKind::ImportedName || link(db, decl).file().is_some() {
            return None;
        }
        let path = decl.parent(db)?.header(db).target.as_ref()?;
        Some((path, decl.header(db).target.as_ref()?))
    };
    let mut findings = Vec::new();
    for (decl, other) in clashes_by(db, file, key) {
        let other_name = other.name(db);
        if decl.name(db) != other_name {
            let message = format!("The same export is also imported as `{other_name}`. Keep one.");
            // Official quirk: until the file can be read, this has the code of a repeated name.
            findings.push(duplicate(codes::DUPLICATE_NAME, decl, other, message));
        }
    }
    findings
}

fn repeated_extensions<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let singletons = extensions(db, file)
        .iter()
        .filter_map(|it| Some((*it.provider.as_ref().ok()?, it.decl?)))
        .filter(|&(provider, _)| is_singleton(provider));
    let mut findings = Vec::new();
    for (decl, other) in clashes(singletons) {
        let message = "This extension can be declared only once in a file.".to_owned();
        findings.push(duplicate(codes::DUPLICATE_EXTENSION, decl, other, message));
    }
    findings
}

/// The [`clashes`] among the file's declarations that have a key.
fn clashes_by<'db, K: Hash + Eq>(
    db: &'db dyn Db,
    file: File,
    key: impl Fn(Decl<'db>) -> Option<K>,
) -> Vec<(Decl<'db>, Decl<'db>)> {
    let decls = declarations(db, file).iter();
    clashes(decls.filter_map(|&decl| Some((key(decl)?, decl))))
}

fn duplicate<'db>(code: Code, decl: Decl<'db>, other: Decl<'db>, message: String) -> Finding<'db> {
    let mut finding = Finding::new(code, decl.at(Anchor::Name), message);
    finding.point_to(other.at(Anchor::Name), "The other one.");
    finding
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

/// For a statement that a file may hold only once, the code for a second one, and its keyword.
fn once_per_file(kind: DeclKind) -> Option<(Code, &'static str)> {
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
