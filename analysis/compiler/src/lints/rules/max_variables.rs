//! Azure's limit on the variables of a template.

use crate::lints::shared::limits::at_most;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::files::FileKind;
use tricep_analysis::hir::{Decl, DeclKind};
use tricep_analysis::resolve::Export;
use tricep_analysis::resolve::{exports, imported, link};

pub(super) static LINT: Lint = Lint {
    code: "max-variables",
    documentation: "
More than 512 variables in one file, counting imported ones.

Azure refuses such a template. Keep related values in one object or array.",
    bad: "
var name1 = 'a'
// ...
var name513 = 'z'",
    good: "var names = ['a', 'z']",
    check: Check::File(check),
    ..Lint::ERROR
};

fn check(context: &mut FileContext<'_>) {
    let db = context.db;
    if context.file.kind(db) == FileKind::Bicep {
        let all = context.declarations.iter();
        at_most(
            context,
            512,
            "variables",
            all.flat_map(|&decl| std::iter::repeat_n(decl, variables(db, decl))),
        );
    }
}

/// How many variables the declaration puts into the template.
fn variables(db: &dyn Db, decl: Decl<'_>) -> usize {
    let is_variable = |export: &&Export<'_>| export.kind == DeclKind::Var;
    match decl.kind(db) {
        DeclKind::Var => 1,
        DeclKind::ImportedName => imported(db, decl).filter(is_variable).into_iter().count(),
        DeclKind::ImportedAll => link(db, decl)
            .file()
            .map_or(0, |it| exports(db, it).iter().filter(is_variable).count()),
        _ => 0,
    }
}
