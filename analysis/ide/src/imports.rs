//! The names that other files of the workspace export, and the edit that imports one.

use rowan::{TextRange, TextSize};
use tricep_syntax::quote;

use super::index::{paths_to, summary};
use tricep_analysis::builtins::{decorators, function};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{CHANGES_LANGUAGE_VERSION, must_stay_classic};
use tricep_analysis::edit::{TextEdit, indentation_at, line_ending, past_comment, starts_line};
use tricep_analysis::files::{File, FileKind, relative_path};
use tricep_analysis::hir::{Decl, DeclKind, Expr, Name, declarations, declarations_of};
use tricep_analysis::resolve::link;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Importable {
    pub name: Name,
    /// `Type`, `Var` or `Func`.
    pub kind: DeclKind,
    pub file: File,
}

/// What `file` exports. This reads the index, so the file is not analysed.
#[salsa::tracked(returns(deref))]
pub fn importable(db: &dyn Db, file: File) -> Vec<Importable> {
    if file.kind(db) != FileKind::Bicep || !file.text(db).contains("export") {
        return Vec::new();
    }
    let exported = summary(db, file).names.iter().filter(|it| it.is_exported);
    exported
        .map(|it| Importable {
            name: it.name.clone(),
            kind: it.kind,
            file,
        })
        .collect()
}

impl Importable {
    /// Whether `file` lacks it, and can import it without an obvious cycle or a hidden function.
    pub(crate) fn is_of_use_to(&self, db: &dyn Db, file: File) -> bool {
        self.file != file
            && !hides_builtin(db, file, &self.name)
            && !self
                .imports_in(db, file)
                .any(|it| it.header(db).target.as_ref() == Some(&self.name))
            && !paths_to(db, &[self.file], file).any(|(_, path)| path.statement.is_some())
    }

    /// Joins the list in `file` that already imports from there, or else adds a statement above `used_at`.
    pub fn edit(&self, db: &dyn Db, file: File, used_at: TextSize) -> TextEdit {
        let (text, ending) = (file.text(db), line_ending(db, file));
        if let Some(last) = self.imports_in(db, file).last() {
            let range = last.source(db).full;
            let separator = if starts_line(db, file, range.start()) {
                [ending, indentation_at(db, file, range.start())].concat()
            } else {
                ", ".into()
            };
            return TextEdit::insert(file, range.end(), format!("{separator}{}", self.name));
        }
        let path = quote(&relative_path(file.path(db), self.file.path(db)));
        let statement = format!("import {{ {} }} from {path}", self.name);
        let statements = declarations(db, file)
            .iter()
            .filter(|it| it.parent(db).is_none());
        let is_above = |decl: &&Decl<'_>| {
            let end = decl.source(db).full.end();
            end < used_at && text[TextRange::new(end, used_at)].contains(['\n', '\r'])
        };
        let last_import = statements
            .clone()
            .filter(|it| it.kind(db) == DeclKind::Import)
            .filter(is_above)
            .last();
        match last_import.or_else(|| {
            statements
                .take_while(|it| is_preamble(it.kind(db)) && is_above(it))
                .last()
        }) {
            Some(last) => {
                let gap = ending.repeat(if last_import.is_some() { 1 } else { 2 });
                TextEdit::insert(
                    file,
                    past_comment(db, file, last.source(db).full.end()),
                    gap + &statement,
                )
            }
            None => TextEdit::insert(file, 0.into(), format!("{statement}{ending}{ending}")),
        }
    }

    /// The names that `file` imports from the same file as this.
    fn imports_in<'db>(&self, db: &'db dyn Db, file: File) -> impl Iterator<Item = Decl<'db>> {
        let names = declarations_of(db, file, DeclKind::ImportedName);
        names.filter(move |&it| link(db, it).file() == Some(self.file))
    }
}

/// Whether a new `name` in `file` would take the place of a built-in function, decorator or namespace that it uses.
pub(crate) fn hides_builtin(db: &dyn Db, file: File, name: &str) -> bool {
    let is_namespace = name == "az" || name == "sys";
    let is_builtin = function(name).is_some() || decorators().iter().any(|it| it.name == name);
    let is_use = |node: &Expr| match node {
        Expr::Call(call) => call.receiver.is_none() && call.name.text == name,
        _ => false,
    };
    let mut bodies = declarations(db, file).iter().map(|it| it.body(db));
    is_namespace || (is_builtin && bodies.any(|it| it.exprs.values().any(is_use)))
}

/// What else a first import does to `file`, as the end of a title. Mostly empty.
pub(crate) fn side_effect(db: &dyn Db, file: File) -> String {
    if must_stay_classic(db, file) {
        return format!(", {CHANGES_LANGUAGE_VERSION}");
    }
    String::new()
}

fn is_preamble(kind: DeclKind) -> bool {
    matches!(
        kind,
        DeclKind::TargetScope
            | DeclKind::Metadata
            | DeclKind::Using
            | DeclKind::Extends
            | DeclKind::Extension
    )
}
