//! The `no-unused-*` lints.

use rustc_hash::FxHashSet;
use tricep_syntax::SyntaxKind;
use tricep_syntax::ast::Element;

use crate::lints::FileContext;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{
    CHANGES_LANGUAGE_VERSION, depends_on_language_version, needs_symbols,
};
use tricep_analysis::edit::{Fix, delete_declaration};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Anchor, Decl, DeclKind, declarations, parse, syntax_errors};
use tricep_analysis::infer::type_of;
use tricep_analysis::resolve::{bindings, cycle_error, link};
use tricep_analysis::types::Ty;

/// Reports the unused declarations of these kinds.
pub(in crate::lints) fn report(
    context: &mut FileContext<'_>,
    kinds: &[DeclKind],
    message: impl Fn(&str) -> String,
) {
    let db = context.db;
    for decl in unused(db, context.file)
        .iter()
        .filter(|decl| kinds.contains(&decl.kind(db)))
    {
        context.report(decl.at(Anchor::Name), message(decl.name(db)));
    }
}

/// It is safe if the declaration `has_no_effect`, and its template keeps its `languageVersion` without it.
pub(in crate::lints) fn removal(db: &dyn Db, decl: Decl<'_>, has_no_effect: bool) -> Fix {
    let file = decl.file(db);
    let keeps_version = !needs_symbols(db, decl) || keeps_language_version(db, file);
    let mut title = format!("Remove `{}`", decl.name(db));
    let mut others = declarations(db, file).iter().filter(|it| **it != decl);
    if !keeps_version
        && !others.any(|&it| needs_symbols(db, it))
        && depends_on_language_version(db, file)
    {
        title += &format!(", {CHANGES_LANGUAGE_VERSION}");
    }
    Fix {
        title,
        edits: vec![delete_declaration(db, decl)],
        is_safe: has_no_effect && keeps_version,
    }
}

/// Whether the template has the same `languageVersion` once all unused declarations are gone.
#[salsa::tracked(returns(copy))]
fn keeps_language_version(db: &dyn Db, file: File) -> bool {
    let unused: FxHashSet<&Decl<'_>> = unused(db, file).iter().collect();
    let mut kept = declarations(db, file)
        .iter()
        .filter(|decl| !unused.contains(decl));
    file.kind(db) == FileKind::Parameters || kept.any(|&decl| needs_symbols(db, decl))
}

/// The declarations that have no effect of their own, and that nothing refers to.
#[salsa::tracked(returns(deref))]
fn unused<'db>(db: &'db dyn Db, file: File) -> Vec<Decl<'db>> {
    let all = declarations(db, file);
    let mut used: FxHashSet<Decl<'db>> =
        FxHashSet::with_capacity_and_hasher(all.len(), Default::default());
    for &decl in all {
        let bindings = bindings(db, decl);
        used.extend(
            bindings
                .values()
                .map(|(_, target)| target)
                .chain(bindings.types().map(|(_, target)| target)),
        );
        used.extend(decl.parent(db));
    }
    let is_idle = |decl: &Decl<'db>| match decl.kind(db) {
        DeclKind::Param => true,
        DeclKind::ImportedName | DeclKind::ImportedAll => {
            let is_readable =
                |file: File| file.kind(db) == FileKind::Json || syntax_errors(db, file).is_empty();
            type_of(db, *decl) != Ty::Error && link(db, *decl).file().is_some_and(is_readable)
        }
        DeclKind::Var | DeclKind::Type => {
            !decl.header(db).is_exported && cycle_error(db, *decl).is_none()
        }
        DeclKind::Resource => decl.header(db).is_existing && decl.parent(db).is_none(),
        _ => false,
    };
    let mut unused: Vec<Decl<'db>> = all
        .iter()
        .copied()
        .filter(|decl| !used.contains(decl) && decl.is_symbol(db) && is_idle(decl))
        .collect();
    if !unused.is_empty() && !syntax_errors(db, file).is_empty() {
        let skipped = skipped_words(db, file);
        unused.retain(|decl| !skipped.contains(decl.name(db).as_str()));
    }
    unused
}

/// The names in code that the parser could not read, which may well be uses.
fn skipped_words(db: &dyn Db, file: File) -> FxHashSet<&str> {
    let parse = parse(db, file);
    let (mut words, mut pending) = (FxHashSet::default(), vec![Element::root(parse)]);
    while let Some(node) = pending.pop() {
        let children = node.children_with_trivia();
        match node.kind() {
            SyntaxKind::Error => words.extend(
                children
                    .filter(|it| it.kind() == SyntaxKind::Ident)
                    .map(Element::text),
            ),
            _ => pending.extend(
                children.filter(|it| !it.kind().is_declaration() || parse.has_error_in(it.range())),
            ),
        }
    }
    words
}
